use clap::Args;

use crate::flags::{PlanFlags, SourceFlags};
use crate::{Exit, Failure};

/// Serve the tools describe, ask, sql and evidence to an agent, by MCP on standard input and output
#[derive(Args)]
#[command(after_help = "Example:\n  tieout mcp sales.xlsx shop.sqlite")]
pub struct Mcp {
    #[command(flatten)]
    sources: SourceFlags,
    #[command(flatten)]
    planning: PlanFlags,
}

impl Mcp {
    pub fn run(self) -> Result<Exit, Failure> {
        let options = self.planning.options()?;
        tieout_serve::serve_mcp(&self.sources.open(&options)?, &options)?;
        Ok(Exit::Success)
    }
}
