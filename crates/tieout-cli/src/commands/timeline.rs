use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use tieout_read::history::{self, TimelineOptions};

use crate::{Exit, Failure, render};

const EXAMPLES: &str = "\
Examples:
  tieout timeline history.xml --min-changes 3 > team.json
  bzcat dump.xml.bz2 | tieout timeline - --at-most 12 --out timelines/
  tieout ask team.json -q \"who was the coach in 2020?\"";

/// Build JSON timelines of infoboxes from a MediaWiki XML export with history
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Timeline {
    /// The export, or - for standard input
    export: PathBuf,
    /// Keep a revision when at least this many tracked fields differ from the last one kept
    #[arg(long, value_name = "N", default_value_t = 3)]
    min_changes: usize,
    /// The fields to track [default: all]
    #[arg(long, value_name = "FIELD,...", value_delimiter = ',')]
    fields: Vec<String>,
    /// Raise --min-changes until no more than this many snapshots are left
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..))]
    at_most: Option<u32>,
    /// Only the page with this title
    #[arg(long, value_name = "TITLE")]
    page: Option<String>,
    /// Write a file for each page to this folder, rather than one page to standard output
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Timeline {
    pub fn run(self) -> Result<Exit, Failure> {
        let name = self.export.display().to_string();
        let export: Box<dyn BufRead> = match name.as_str() {
            "-" => Box::new(io::stdin().lock()),
            _ => Box::new(BufReader::new(File::open(&self.export).map_err(|error| format!("{name}: {error}"))?)),
        };
        let at_most = self.at_most.map(|most| most as usize);
        let options = TimelineOptions { min_changes: self.min_changes, fields: self.fields, at_most, page: self.page };
        let (mut written, mut only) = (Vec::new(), None);
        history::timelines(&name, export, &options, |timeline| -> Result<(), Failure> {
            let history::Timeline { title, snapshots, revisions, reverted, implausible, min_changes } = timeline;
            let json = serde_json::to_string_pretty(&snapshots)? + "\n";
            match &self.out {
                Some(folder) => write(folder, &title, &json, &mut written)?,
                None if only.replace(json).is_some() => {
                    return Err(format!("{name} has several pages. Give --out DIR or --page TITLE").into());
                }
                None => {}
            }
            let (title, kept) = (render::harmless(&title), snapshots.len());
            let dropped = format!("{reverted} reverted and {implausible} implausible edits dropped");
            Ok(writeln!(
                io::stderr(),
                "{title}: {kept} snapshots of {revisions} revisions; {dropped}; --min-changes {min_changes}"
            )?)
        })?;
        match only {
            Some(json) => io::stdout().write_all(json.as_bytes())?,
            None if written.is_empty() => return Err(format!("{name}: no page with an infobox was found").into()),
            None => {}
        }
        Ok(Exit::Success)
    }
}

/// A title may hold anything, and two may differ only in case: each gets a plain name of its own.
fn write(folder: &Path, title: &str, json: &str, taken: &mut Vec<String>) -> Result<(), Failure> {
    let plain = title
        .chars()
        .take(60)
        .map(|c| if c.is_alphanumeric() || "-(),".contains(c) { c } else { '_' })
        .collect::<String>();
    let copies = taken.iter().filter(|other| **other == plain.to_lowercase()).count();
    let path = folder.join(if copies == 0 { format!("{plain}.json") } else { format!("{plain} ({copies}).json") });
    taken.push(plain.to_lowercase());
    let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, json));
    Ok(written.map_err(|error| format!("{}: {error}", path.display()))?)
}
