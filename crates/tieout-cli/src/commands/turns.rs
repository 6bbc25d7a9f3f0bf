//! Runs the turns given on the command line, for `ask` and `sql`.

use std::io::Write;

use tieout::{Conversation, Options, Reply, Status};

use crate::flags::SourceFlags;
use crate::render::{self, BOLD};
use crate::{Exit, Failure};

pub struct Turns<'a> {
    pub sources: &'a SourceFlags,
    pub options: Options,
    pub texts: &'a [String],
    pub json: bool,
}

impl Turns<'_> {
    pub fn run(&self, mut take: impl FnMut(&mut Conversation, &str) -> Reply) -> Result<Exit, Failure> {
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
            }
            exit = exit.max(match reply.status {
                Status::Answered => Exit::Success,
                Status::Error => Exit::Error,
                _ => Exit::Unanswered,
            });
        }
        Ok(exit)
    }
}
