use clap::Args;
use tieout::Conversation;

use super::turns::{ExportFlags, Turns};
use crate::flags::{LimitFlags, SourceFlags};
use crate::{Exit, Failure};

const EXAMPLES: &str = "\
Examples:
  tieout sql sales.csv -q \"SELECT country, SUM(sales) FROM sales GROUP BY country\"
  tieout sql targets.csv postgres://ann@db.example.com/shop -q \"SELECT COUNT(*) FROM orders\" --json

`tieout describe` shows the names of the tables and columns.";

/// Run read-only SQL, and trace its result to cells
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Sql {
    /// A SELECT query. May be given several times
    #[arg(short, long = "query", value_name = "SQL", required = true, allow_hyphen_values = true)]
    queries: Vec<String>,
    /// Print one line of JSON a query
    #[arg(long)]
    json: bool,
    /// Also print the kinds of step that each answer took
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    files: ExportFlags,
    #[command(flatten)]
    sources: SourceFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

impl Sql {
    pub fn run(self) -> Result<Exit, Failure> {
        Turns {
            sources: &self.sources,
            options: self.limits.options(),
            texts: &self.queries,
            json: self.json,
            explain: self.explain,
        }
        .run(&self.files, Conversation::sql)
    }
}
