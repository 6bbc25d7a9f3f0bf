use std::io::Write;

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::{Cli, Exit, Failure};

/// Print a completion script for a shell
#[derive(Args)]
#[command(after_help = "Example:\n  tieout completions bash > ~/.local/share/bash-completion/completions/tieout")]
pub struct Completions {
    /// The shell to write it for
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<Exit, Failure> {
        // The generator panics on a failed write, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "tieout", &mut script);
        std::io::stdout().write_all(&script)?;
        Ok(Exit::Success)
    }
}
