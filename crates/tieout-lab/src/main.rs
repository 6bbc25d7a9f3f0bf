//! Trains the built-in planner's weights.

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(about = "Train the weights of tieout's built-in planner. Run it from the repository's root.")]
enum Command {
    #[command(subcommand)]
    /// Rebuild one planner's weights
    Train(Planner),
    /// List the table planner's candidates for a question, each with its rules
    Inspect(tieout_lab::tables::Inspection),
}

#[derive(Subcommand)]
enum Planner {
    /// SEC facts
    Filings(tieout_lab::filings::Training),
    /// Dated snapshots
    History(tieout_lab::history::Training),
    /// Financial reports
    Reports(tieout_lab::reports::TrainReports),
    /// Spreadsheets and databases
    Tables(tieout_lab::tables::Training),
}

fn main() -> ExitCode {
    let result: Result<(), Box<dyn std::error::Error>> = match Command::parse() {
        Command::Train(Planner::Filings(training)) => training.run(),
        Command::Train(Planner::History(training)) => training.run(&mut std::io::stderr()),
        Command::Train(Planner::Reports(training)) => training.run().map_err(Into::into),
        Command::Train(Planner::Tables(training)) => training.run().map_err(Into::into),
        Command::Inspect(inspection) => inspection.run().map_err(Into::into),
    };
    if let Err(error) = &result {
        eprintln!("error: {error}");
    }
    ExitCode::from(u8::from(result.is_err()))
}
