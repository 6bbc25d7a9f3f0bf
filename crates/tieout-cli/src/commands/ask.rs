use clap::Args;
use tieout::Conversation;

use super::turns::Turns;
use crate::flags::{PlanFlags, SourceFlags};
use crate::{Exit, Failure};

const EXAMPLES: &str = "\
Examples:
  tieout ask sales.xlsx -q \"total sales in 2014\" -q \"just Germany\" -q \"as a share of the total?\"
  tieout ask shop.sqlite -q \"which product sold the most?\" --json";

/// Answer questions in plain English
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Ask {
    /// A question. Several are one conversation
    #[arg(short, long = "question", value_name = "QUESTION", required = true, allow_hyphen_values = true)]
    questions: Vec<String>,
    /// Print one line of JSON a question
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sources: SourceFlags,
    #[command(flatten)]
    planning: PlanFlags,
}

impl Ask {
    pub fn run(self) -> Result<Exit, Failure> {
        Turns { sources: &self.sources, options: self.planning.options(), texts: &self.questions, json: self.json }
            .run(Conversation::ask)
    }
}
