use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use serde_json::{Map, Value};
use tieout::Options;
use tieout_read::history::{self, Change};

use crate::flags::ReadFlags;
use crate::render::{self, BOLD};
use crate::{Exit, Failure};

const EXAMPLES: &str = "\
Examples:
  tieout diff exports/                                  the last two snapshots
  tieout diff exports/ --from 2022 --to 2024-06-30
  tieout diff ledger.xlsx bank.csv --key Reference=Ref

The exit status is 0 whether or not they differ, and 2 on an error.";

/// Show what was added, dropped and changed between two dates, or between two tables
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Diff {
    /// A dated source, or two tables with a common key
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    /// The earlier day, month or year [default: the snapshot before --to]
    #[arg(long, value_name = "DATE")]
    from: Option<String>,
    /// The later day, month or year [default: the latest snapshot]
    #[arg(long, value_name = "DATE")]
    to: Option<String>,
    /// For two tables: the column to match rows on, or FIRST=SECOND where they name it differently. May be repeated
    #[arg(long, value_name = "COLUMN", conflicts_with_all = ["from", "to"])]
    key: Vec<String>,
    /// How many rows of each kind to show. JSON has them all
    #[arg(long, value_name = "N", default_value_t = 50)]
    rows: usize,
    /// Print one line of JSON for each table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: ReadFlags,
}

impl Diff {
    pub fn run(self) -> Result<Exit, Failure> {
        let options = tieout::internal::read_options(&self.reading.applied_to(Options::default()));
        let diffs = match &self.sources[..] {
            [first, second] if self.from.is_none() && self.to.is_none() => {
                vec![history::diff_tables(first, second, &self.key, &options)?]
            }
            _ if !self.key.is_empty() => {
                return Err("--key is for two tables. A dated source has its key found for it".into());
            }
            sources => history::diff_dates(sources, self.from.as_deref(), self.to.as_deref(), &options)?,
        };
        for diff in &diffs {
            if self.json {
                writeln!(io::stdout(), "{}", serde_json::to_string(diff)?)?;
            } else {
                self.print(&mut anstream::stdout(), diff)?;
            }
        }
        Ok(Exit::Success)
    }

    fn print(&self, out: &mut dyn Write, diff: &history::Diff) -> io::Result<()> {
        let (added, dropped, changed) =
            (diff.added.len(), diff.dropped.len(), diff.to.rows - diff.added.len() - diff.unchanged);
        let title = render::harmless(&format!("{} → {}", diff.from.name, diff.to.name));
        writeln!(
            out,
            "{BOLD}{title}{BOLD:#}: {added} added, {dropped} dropped, {changed} changed, {} unchanged",
            diff.unchanged
        )?;
        if !diff.key.is_empty() {
            render::labelled(out, "key", &diff.key.join(", "))?;
        }
        for side in [&diff.from, &diff.to].into_iter().filter(|side| !side.own_columns.is_empty()) {
            render::labelled(out, "columns", &format!("only in {}: {}", side.name, side.own_columns.join(", ")))?;
        }
        diff.notes.iter().try_for_each(|note| render::labelled(out, "note", note))?;
        for (heading, records) in [("Added", &diff.added), ("Dropped", &diff.dropped)] {
            let header: Vec<&str> = records.first().into_iter().flat_map(Map::keys).map(String::as_str).collect();
            self.section(out, heading, &header, records.iter().map(|record| record.values().map(text).collect()))?;
        }
        let change = |change: &Change| {
            let difference = change.difference.map_or(String::new(), |difference| format!("{difference:+}"));
            vec![text(&change.key), change.field.clone(), text(&change.from), text(&change.to), difference]
        };
        self.section(out, "Changed", &["key", "field", "from", "to", "difference"], diff.changed.iter().map(change))
    }

    fn section(
        &self,
        out: &mut dyn Write,
        heading: &str,
        header: &[&str],
        rows: impl ExactSizeIterator<Item = Vec<String>>,
    ) -> io::Result<()> {
        let count = rows.len();
        if count > 0 {
            writeln!(out, "\n{BOLD}{heading}{BOLD:#}")?;
            render::table(out, header, &rows.take(self.rows).collect::<Vec<_>>())?;
        }
        if count > self.rows {
            writeln!(out, "and {} more", count - self.rows)?;
        }
        Ok(())
    }
}

fn text(value: &Value) -> String {
    value.as_str().map(String::from).unwrap_or_else(|| if value.is_null() { String::new() } else { value.to_string() })
}
