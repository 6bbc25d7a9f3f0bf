mod editor;

use std::io::{self, IsTerminal, Write};

use clap::Args;
use tieout::{Conversation, Correction, Reply, Sources};

use crate::flags::{PlanFlags, SourceFlags};
use crate::render::{self, DIM};
use crate::{Exit, Failure};

const MOST_ROWS: usize = 30;

const COMMANDS: [(&str, &str); 13] = [
    ("/sql", "show the last answer's SQL, or with a query after it, run that"),
    ("/cells", "show every place that the last answer came from"),
    ("/explain", "show the kinds of step that the last answer took"),
    ("/rows", "show every row of the last answer"),
    ("/readings", "show other ways to read the last question"),
    ("/pick", "answer by another reading and remember it, as in /pick 2"),
    ("/fix", "answer by your own SQL and remember it, as in /fix SELECT ..."),
    ("/define", "define a term, as in /define net revenue = sales - refunds"),
    ("/export", "write the answers to a .xlsx, .md or .csv file, or to .json for replay"),
    ("/describe", "show the tables and their columns"),
    ("/new", "forget the conversation so far"),
    ("/help", "show this list"),
    ("/quit", "leave; so does Ctrl-D"),
];

/// Hold a conversation, with history and completion
#[derive(Args)]
#[command(after_help = "Example:\n  tieout chat sales.xlsx\n\nIn a chat, /help lists the commands.")]
pub struct Chat {
    /// Keep no history of questions on disk
    #[arg(long)]
    no_history: bool,
    #[command(flatten)]
    sources: SourceFlags,
    #[command(flatten)]
    planning: PlanFlags,
}

impl Chat {
    pub fn run(self) -> Result<Exit, Failure> {
        let options = self.planning.options()?;
        let sources = self.sources.open(&options)?;
        let mut session = Session { conversation: Conversation::new(&sources, &options)?, sources, last: None };
        let out = &mut anstream::stdout();
        if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
            for line in io::stdin().lines() {
                if !session.obey(out, line?.trim())? {
                    break;
                }
            }
            return Ok(Exit::Success);
        }
        // The editor takes Ctrl-C as a key, so the signal comes only while a turn runs.
        let canceller = session.conversation.canceller();
        ctrlc::set_handler(move || canceller.cancel())?;
        writeln!(out, "{DIM}Ask a question. Tab completes columns and values; /help lists the commands.{DIM:#}")?;
        let mut editor = editor::Editor::new(&session.sources, !self.no_history);
        while let Some(line) = editor.read_line()? {
            if !session.obey(out, line.trim())? {
                break;
            }
        }
        Ok(Exit::Success)
    }
}

struct Session {
    sources: Sources,
    conversation: Conversation,
    last: Option<Reply>,
}

impl Session {
    /// Acts on one line, and says whether to go on.
    fn obey(&mut self, out: &mut dyn Write, line: &str) -> io::Result<bool> {
        let (command, rest) = line.split_once(' ').map_or((line, ""), |(command, rest)| (command, rest.trim()));
        match (command, rest) {
            ("", _) => return Ok(true),
            ("/quit" | "/exit", _) | ("quit" | "exit", "") => return Ok(false),
            ("/help", _) => COMMANDS.iter().try_for_each(|(name, job)| writeln!(out, "  {name:<10} {job}"))?,
            ("/describe", _) => super::describe::print(out, &self.sources.describe())?,
            ("/new", _) => {
                self.conversation.reset();
                self.last = None;
                writeln!(out, "This is a new conversation.")?;
            }
            ("/sql", "") | ("/cells" | "/rows" | "/explain", _) => self.show_last(out, command)?,
            ("/sql", query) => self.take_turn(out, |conversation| conversation.sql(query))?,
            ("/readings", _) => match self.conversation.alternatives().as_slice() {
                [] => writeln!(out, "There are no readings to choose from.")?,
                alternatives => render::alternatives(out, alternatives)?,
            },
            ("/pick", number) => self.pick(out, number)?,
            ("/fix", sql) => self.correct(out, Correction::Sql { sql: sql.into() })?,
            ("/define", term) => {
                let (name, meaning) = term.split_once('=').unwrap_or_default();
                self.correct(out, Correction::Term { name: name.into(), meaning: meaning.into() })?;
            }
            ("/export", file) => match self.conversation.export(file) {
                Ok(()) => writeln!(out, "It is written.")?,
                Err(reason) => render::error(out, &reason.message)?,
            },
            _ if command.starts_with('/') => writeln!(out, "There is no such command. /help lists them.")?,
            _ if self.is_offered(line) => self.pick(out, line)?,
            _ => self.take_turn(out, |conversation| conversation.ask(line))?,
        }
        writeln!(out)?;
        Ok(true)
    }

    fn take_turn(&mut self, out: &mut dyn Write, take: impl FnOnce(&mut Conversation) -> Reply) -> io::Result<()> {
        let reply = self.last.insert(take(&mut self.conversation));
        render::reply(out, reply, MOST_ROWS)?;
        if reply.alternatives.is_empty() {
            Ok(())
        } else {
            writeln!(out, "  {DIM}Type a number to choose that reading, or ask in other words.{DIM:#}")
        }
    }

    /// Whether the line is the number of a reading that the last reply listed.
    fn is_offered(&self, line: &str) -> bool {
        let offered = self.last.as_ref().map_or(0, |reply| reply.alternatives.len());
        line.parse().is_ok_and(|number: usize| (1..=offered).contains(&number))
    }

    fn pick(&mut self, out: &mut dyn Write, number: &str) -> io::Result<()> {
        let position = number.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        match position.filter(|position| *position < self.conversation.alternatives().len()) {
            Some(alternative) => self.correct(out, Correction::Pick { alternative }),
            None => writeln!(out, "Give the number of a reading that /readings lists."),
        }
    }

    fn correct(&mut self, out: &mut dyn Write, correction: Correction) -> io::Result<()> {
        match self.conversation.correct(correction) {
            Ok(reply) => reply.map_or(Ok(()), |reply| self.take_turn(out, |_| reply))?,
            Err(reason) => return render::error(out, &reason.message),
        }
        writeln!(out, "  {DIM}It is remembered in tieout.toml.{DIM:#}")
    }

    fn show_last(&self, out: &mut dyn Write, command: &str) -> io::Result<()> {
        match (&self.last, command) {
            (Some(Reply { sql: Some(sql), .. }), "/sql") => writeln!(out, "{}", render::harmless(sql)),
            (Some(Reply { reasoning: Some(reasoning), .. }), "/explain") => render::reasoning(out, reasoning),
            (Some(reply), "/rows") if reply.answer.is_some() => render::reply(out, reply, usize::MAX),
            (Some(reply), "/cells") if !reply.evidence.is_empty() => {
                reply.evidence.iter().try_for_each(|entry| render::labelled(out, "from", &format!("{entry:#}")))
            }
            _ => writeln!(out, "There is nothing to show yet."),
        }
    }
}
