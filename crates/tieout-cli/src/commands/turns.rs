//! Runs the turns given on the command line, for `ask` and `sql`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use tieout::internal::Format;
use tieout::{Conversation, Options, Reply};

use crate::flags::SourceFlags;
use crate::render::{self, BOLD};
use crate::{Exit, Failure};

#[derive(Args)]
pub struct ExportFlags {
    /// Also write the answers to a .xlsx (with live formulas), .md or .csv file. May be given several times
    #[arg(long, value_name = "FILE", value_parser = export_file)]
    export: Vec<PathBuf>,
    /// Also save the conversation, for `tieout replay`
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
}

fn export_file(name: &str) -> Result<PathBuf, tieout::Reason> {
    Format::of(name.as_ref()).map(|_| name.into())
}

pub struct Turns<'a> {
    pub sources: &'a SourceFlags,
    pub options: Options,
    pub texts: &'a [String],
    pub json: bool,
    pub explain: bool,
}

impl Turns<'_> {
    pub fn run(
        &self,
        files: &ExportFlags,
        mut take: impl FnMut(&mut Conversation, &str) -> Reply,
    ) -> Result<Exit, Failure> {
        let opened = self.sources.open(&self.options).and_then(|sources| Conversation::new(&sources, &self.options));
        // A program that reads JSON gets a line for each question, even if no source can be read.
        let mut conversation = if self.json { opened } else { Ok(opened?) };
        let mut out = anstream::stdout();
        let mut exit = Exit::Success;
        for (index, text) in self.texts.iter().enumerate() {
            let reply = match &mut conversation {
                Ok(conversation) => take(conversation, text),
                Err(reason) => tieout::internal::failed(text, reason.clone()),
            };
            if self.json {
                writeln!(std::io::stdout(), "{}", serde_json::to_string(&reply)?)?;
            } else {
                if self.texts.len() > 1 {
                    let gap = if index > 0 { "\n" } else { "" };
                    writeln!(out, "{gap}{BOLD}> {}{BOLD:#}", render::harmless(text))?;
                }
                render::reply(&mut out, &reply, usize::MAX)?;
                reply.reasoning.iter().filter(|_| self.explain).try_for_each(|how| render::reasoning(&mut out, how))?;
            }
            exit = exit.max(Exit::of(&reply));
        }
        if let Ok(conversation) = &conversation {
            files.export.iter().try_for_each(|file| conversation.export(file))?;
            files.save.iter().try_for_each(|file| conversation.save(file))?;
        }
        Ok(exit)
    }
}
