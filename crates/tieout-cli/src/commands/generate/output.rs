//! Writes each conversation as soon as it is made, so that a run that stops loses nothing.

use std::collections::BTreeSet;
use std::fmt;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::ValueEnum;
use serde_json::{Value, json};
use tieout::Sources;
use tieout_core::{Catalog, Outcome, Turn};
use tieout_llm::Writer;

use super::Exercise;
use crate::Failure;

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    /// A conversation with its answers, for `tieout eval`
    Eval,
    /// The messages of one turn, for fine-tuning a model
    Chat,
}

pub struct Output {
    format: Format,
    out: Box<dyn Write>,
    catalog: Arc<Catalog>,
    /// As the set names them.
    sources: Vec<String>,
    conversations: usize,
    turns: usize,
    unanswerable: usize,
    paraphrased: usize,
}

impl Output {
    pub fn new(format: Format, file: Option<&Path>, named: &[PathBuf], sources: &Sources) -> Result<Output, Failure> {
        let catalog = tieout::internal::catalog(sources).clone();
        let out: Box<dyn Write> = match file {
            Some(file) => Box::new(File::create_new(file).map_err(|error| {
                format!("{}: {error}. Give --output a new file in a folder that exists", file.display())
            })?),
            None => Box::new(io::stdout()),
        };
        let sources = names(named, file, &catalog)?;
        Ok(Output { format, out, catalog, sources, conversations: 0, turns: 0, unanswerable: 0, paraphrased: 0 })
    }

    pub fn conversations(&self) -> usize {
        self.conversations
    }

    pub fn write(&mut self, exercises: &[Exercise], writer: &Writer) -> io::Result<()> {
        let Some(first) = exercises.first() else { return Ok(()) };
        self.conversations += 1;
        self.turns += exercises.len();
        self.unanswerable += exercises.iter().filter(|exercise| exercise.turn.outcome.is_none()).count();
        self.paraphrased += exercises.iter().filter(|exercise| exercise.original.is_some()).count();
        let lines = match self.format {
            Format::Eval => {
                let (id, turns) = (self.conversations.to_string(), exercises.iter().map(scored).collect::<Value>());
                vec![json!({"id": id, "kind": first.kind, "sources": self.sources, "turns": turns})]
            }
            Format::Chat => {
                let turns: Vec<Turn> = exercises.iter().map(|exercise| exercise.turn.clone()).collect();
                let lesson = |(place, turn): (usize, &Turn)| {
                    let program = turn.plan.as_ref().map(|plan| &plan.program);
                    json!({"messages": writer.lesson(&self.catalog, &turns[..place], &turn.question, program)})
                };
                turns.iter().enumerate().map(lesson).collect()
            }
        };
        self.out.write_all(lines.iter().map(|line| format!("{line}\n")).collect::<String>().as_bytes())
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Output { conversations, turns, unanswerable, paraphrased, .. } = self;
        write!(f, "Conversations: {conversations}. Turns: {turns}. Unanswerable: {unanswerable}.")?;
        if *paraphrased > 0 { write!(f, " Paraphrased: {paraphrased}.") } else { Ok(()) }
    }
}

fn scored(Exercise { kind, turn, original }: &Exercise) -> Value {
    let mut line = json!({"q": turn.question, "kind": kind, "expect": turn.outcome.as_ref().map(Outcome::to_json)});
    if let Some(plan) = &turn.plan {
        (line["reading"], line["how"]) = (json!(plan.program.text), json!(plan.program.sql()));
    }
    if let Some(original) = original {
        line["original"] = json!(original);
    }
    line
}

/// Files relative to the set, and databases as the catalog names them, which is without a password.
fn names(named: &[PathBuf], set: Option<&Path>, catalog: &Catalog) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for source in named.iter().map(|source| source.to_string_lossy()) {
        let path = match source.split_once("://") {
            Some(("sqlite" | "file", path)) => path,
            Some(_) => continue,
            None => &source,
        };
        names.push(set.map_or(Ok(path.into()), |set| seen_from(set, Path::new(path)))?);
    }
    let sources: BTreeSet<&str> = catalog.tables.iter().map(|table| &*table.source).collect();
    names.extend(sources.into_iter().filter(|source| source.contains("://")).map(String::from));
    Ok(names)
}

/// The source keeps its own name even if it is a link, since that names its table.
fn seen_from(set: &Path, source: &Path) -> io::Result<String> {
    let (set, source) = (set.canonicalize()?, std::path::absolute(source)?);
    let source = match source.parent().zip(source.file_name()) {
        Some((folder, name)) => folder.canonicalize()?.join(name),
        None => source.canonicalize()?,
    };
    let shared = set.components().zip(source.components()).take_while(|(a, b)| a == b).count();
    let ups = if shared == 0 { 0 } else { set.components().count().saturating_sub(shared + 1) };
    let path: PathBuf = std::iter::repeat_n("..".as_ref(), ups).chain(source.iter().skip(shared)).collect();
    Ok(if path.as_os_str().is_empty() { ".".into() } else { path.to_string_lossy().into() })
}
