//! Trains the built-in planner's weights.

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(about = "Train the weights of tieout's built-in planner. Run it from the repository's root.")]
enum Command {
    #[command(subcommand)]
    /// Rebuild one planner's weights
    Train(Planner),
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
    let Command::Train(planner) = Command::parse();
    let result: Result<(), Box<dyn std::error::Error>> = match planner {
        Planner::Filings(training) => training.run(),
        Planner::History(training) => training.run(&mut std::io::stderr()),
        Planner::Reports(training) => training.run().map_err(Into::into),
        Planner::Tables(training) => training.run().map_err(Into::into),
    };
    if let Err(error) = &result {
        eprintln!("error: {error}");
    }
    ExitCode::from(u8::from(result.is_err()))
}
