use std::io::Write;

use clap::Args;
use tieout::{Conversation, Planner};

use super::turns::{ExportFlags, Turns};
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
    /// Also print the kinds of step that each answer took
    #[arg(long)]
    explain: bool,
    /// Print what a language model would be sent for each question, and send nothing
    #[arg(long, conflicts_with = "json")]
    print_prompt: bool,
    #[command(flatten)]
    files: ExportFlags,
    #[command(flatten)]
    sources: SourceFlags,
    #[command(flatten)]
    planning: PlanFlags,
}

impl Ask {
    pub fn run(self) -> Result<Exit, Failure> {
        if self.print_prompt {
            return self.print_prompts();
        }
        Turns {
            sources: &self.sources,
            options: self.planning.options()?,
            texts: &self.questions,
            json: self.json,
            explain: self.explain,
        }
        .run(&self.files, Conversation::ask)
    }

    /// The built-in planner answers each question, so that the next prompt has its turn.
    fn print_prompts(&self) -> Result<Exit, Failure> {
        let mut options = self.planning.options()?;
        options.planner = Planner::Builtin;
        let mut conversation = Conversation::new(&self.sources.open(&options)?, &options)?;
        for question in &self.questions {
            writeln!(std::io::stdout(), "{}", tieout::internal::prompt(&conversation, &options.model, question)?)?;
            conversation.ask(question);
        }
        Ok(Exit::Success)
    }
}
