//! The `tieout` command: a thin layer over [`tieout::Conversation`].

mod commands;
mod flags;
mod model_flags;
mod render;

use std::ffi::OsString;
use std::io;

use clap::{Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  tieout ask sales.xlsx -q \"total sales in 2014\" -q \"just Germany\" -q \"as a share of the total?\"
  tieout chat orders.csv customers.csv
  tieout sql shop.sqlite -q \"SELECT COUNT(*) FROM orders\" --json
  tieout describe exports/

The exit status is 0 when every question was answered, 1 when some were not, and 2 on an error.";

/// Ask spreadsheets, reports and databases in plain English, and get answers tied to their cells
#[derive(Parser)]
#[command(name = "tieout", bin_name = "tieout", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Ask(commands::ask::Ask),
    Chat(commands::chat::Chat),
    Sql(commands::sql::Sql),
    Describe(commands::describe::Describe),
    Serve(commands::serve::Serve),
    Replay(commands::replay::ReplayCommand),
    Mcp(commands::mcp::Mcp),
    Diff(commands::diff::Diff),
    Timeline(commands::timeline::Timeline),
    Fetch(commands::fetch::Fetch),
    Eval(commands::eval::Eval),
    Generate(commands::generate::Generate),
    #[cfg(feature = "cluster")]
    #[command(subcommand)]
    Cluster(commands::cluster::Cluster),
    Completions(commands::completions::Completions),
}

/// How a command ended. The worst turn decides.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Success = 0,
    Unanswered = 1,
    Error = 2,
}

impl Exit {
    fn of(reply: &tieout::Reply) -> Exit {
        match reply.status {
            tieout::Status::Answered => Exit::Success,
            tieout::Status::Error => Exit::Error,
            _ => Exit::Unanswered,
        }
    }
}

/// What stops a command: an error that prints as its message.
type Failure = Box<dyn std::error::Error>;

/// Runs the command with these arguments, the first of which is its name, and gives its exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let command = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli.command,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { Exit::Error } else { Exit::Success } as u8;
        }
    };
    let ended = match command {
        Command::Ask(command) => command.run(),
        Command::Chat(command) => command.run(),
        Command::Sql(command) => command.run(),
        Command::Describe(command) => command.run(),
        Command::Serve(command) => command.run(),
        Command::Replay(command) => command.run(),
        Command::Mcp(command) => command.run(),
        Command::Diff(command) => command.run(),
        Command::Timeline(command) => command.run(),
        Command::Fetch(command) => command.run(),
        Command::Eval(command) => command.run(),
        Command::Generate(command) => command.run(),
        #[cfg(feature = "cluster")]
        Command::Cluster(command) => command.run(),
        Command::Completions(command) => command.run(),
    };
    ended.unwrap_or_else(report) as u8
}

fn report(failure: Failure) -> Exit {
    // The reader has all that it wants, as with `| head`.
    if failure.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return Exit::Success;
    }
    let _ = render::error(&mut anstream::stderr(), &failure.to_string());
    Exit::Error
}
