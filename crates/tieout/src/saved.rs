//! Saved conversations, and their replay on newer files.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tieout_core::program::Node;
use tieout_core::{Catalog, Plan, Program, SourceError, Table};

use crate::basis::Basis;
use crate::corrections::unit_named;
use crate::{Conversation, Options, Reason, ReasonKind, Reply, Sources};

const FORMAT: &str = "tieout-conversation";
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct Saved {
    format: String,
    version: u64,
    sources: Vec<Fingerprint>,
    read_with: ReadWith,
    tables: Vec<SavedTable>,
    turns: Vec<SavedTurn>,
}

/// A source, and its content when it was saved. A database has no hash.
#[derive(Serialize, Deserialize)]
pub struct Fingerprint {
    pub source: String,
    pub sha256: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct ReadWith {
    day_first: Option<bool>,
    decimal_comma: Option<bool>,
    separator: Option<u8>,
    encoding: Option<String>,
    header_row: Option<u32>,
}

#[derive(Serialize, Deserialize)]
struct SavedTable {
    name: String,
    columns: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
struct SavedTurn {
    question: String,
    /// The question is a query that the user typed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_sql: bool,
    /// Unset where the question had no answer.
    answer: Option<SavedAnswer>,
}

#[derive(Serialize, Deserialize)]
struct SavedAnswer {
    value: Value,
    text: String,
    unit: Option<String>,
    scale: f64,
    reading: String,
    sql: String,
    confidence: f64,
    planner: Option<String>,
    /// The SQL selects a report's figures by position.
    by_position: bool,
}

/// A saved conversation, run again.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Replay {
    /// The sources whose content no saved source had.
    pub changed: Vec<String>,
    /// One for each saved turn.
    pub turns: Vec<Replayed>,
}

/// One turn of a [`Replay`]. It serializes to one line of `tieout replay --json`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Replayed {
    /// The reply now.
    #[serde(flatten)]
    pub reply: Reply,
    /// The saved value, if there was an answer.
    pub before: Option<Value>,
    /// The saved value as people write it.
    pub before_text: Option<String>,
    /// Whether the value differs, or an answer has come or gone.
    pub moved: bool,
}

impl Saved {
    pub fn of(conversation: &Conversation) -> Result<Saved, Reason> {
        let basis = conversation.sources().basis();
        let turn = |reply: &Reply| {
            let answer = reply.answer.as_ref().map(|answer| SavedAnswer {
                value: answer.value.clone(),
                text: answer.text.clone(),
                unit: answer.unit.clone(),
                scale: answer.scale,
                reading: reply.reading.clone().unwrap_or_default(),
                sql: reply.sql.clone().unwrap_or_default(),
                confidence: reply.confidence.unwrap_or(1.0),
                planner: reply.planner.clone(),
                by_position: reply.planner.as_deref() != Some("user") && conversation.reads_report(reply),
            });
            SavedTurn { question: reply.question.clone(), is_sql: reply.sql.as_ref() == Some(&reply.question), answer }
        };
        let Options { day_first, decimal_comma, separator, encoding, header_row, .. } = basis.options.clone();
        Ok(Saved {
            format: FORMAT.into(),
            version: VERSION,
            sources: fingerprints(basis)?,
            read_with: ReadWith { day_first, decimal_comma, separator, encoding, header_row },
            tables: basis
                .as_read
                .tables
                .iter()
                .map(|t| SavedTable { name: t.name.clone(), columns: names(t) })
                .collect(),
            turns: conversation.replies().iter().map(turn).collect(),
        })
    }

    fn load(file: &Path) -> Result<Saved, SourceError> {
        let fault = |problem: String| SourceError::new(file.to_string_lossy(), problem);
        let bytes = fs::read(file).map_err(|error| fault(format!("it cannot be read ({})", error.kind())))?;
        let json: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        if json["format"] != FORMAT {
            return Err(fault("it is not a saved conversation".into()).fix("Save one with tieout ask --save"));
        }
        if json["version"].as_u64().is_some_and(|version| version > VERSION) {
            return Err(fault(format!("it is of version {}", json["version"])).fix("Use a newer tieout"));
        }
        serde_json::from_value(json).map_err(|error| fault(format!("it is damaged ({error})")))
    }

    /// The saved sources, each from the working folder or else from beside the saved file.
    fn paths(&self, file: &Path) -> Vec<PathBuf> {
        let path = |Fingerprint { source, .. }: &Fingerprint| {
            let beside = file.with_file_name(source);
            if !Path::new(source).exists() && beside.exists() { beside } else { source.into() }
        };
        self.sources.iter().map(path).collect()
    }

    fn options(&self, given: &Options) -> Options {
        let (saved, mut options) = (&self.read_with, given.clone());
        options.day_first = options.day_first.or(saved.day_first);
        options.decimal_comma = options.decimal_comma.or(saved.decimal_comma);
        options.separator = options.separator.or(saved.separator);
        options.encoding = options.encoding.or(saved.encoding.clone());
        options.header_row = options.header_row.or(saved.header_row);
        options
    }

    /// Gives `sales_feb` the name `sales_jan` that the SQL uses, if no other new table shares as many of its columns.
    fn restore_names(&self, catalog: &mut Catalog) {
        let is_new = |table: &Table| table.scan.is_some() && self.tables.iter().all(|saved| saved.name != table.name);
        for saved in &self.tables {
            if catalog.table(&saved.name).is_some() {
                continue;
            }
            let shared = |table: &Table| names(table).intersection(&saved.columns).count();
            // Of equals, the first: tables of one file keep their order.
            let best = catalog.tables.iter_mut().rev().filter(|table| is_new(table)).max_by_key(|table| shared(table));
            if let Some(table) = best.filter(|table| shared(table) * 2 > saved.columns.len()) {
                table.name.clone_from(&saved.name);
            }
        }
    }
}

fn names(table: &Table) -> BTreeSet<String> {
    table.columns.iter().map(|column| column.name.clone()).collect()
}

/// Runs a saved conversation's programs on these sources, or with none on the sources that it was saved with.
///
/// ```
/// # use tieout::{Conversation, Options, Sources};
/// # let folder = tempfile::tempdir()?;
/// # let [january, february, saved] = ["jan.csv", "feb.csv", "saved.json"].map(|name| folder.path().join(name));
/// # std::fs::write(&january, "region,amount\nNorth,100\nSouth,70\n")?;
/// # std::fs::write(&february, "region,amount\nNorth,110\nSouth,70\n")?;
/// let options = Options::default();
/// let mut conversation = Conversation::new(&Sources::open([january], &options)?, &options)?;
/// conversation.sql("SELECT SUM(amount) FROM jan");
/// conversation.save(&saved)?;
///
/// let replay = tieout::replay(&saved, [february], &options)?;
/// assert!(replay.turns[0].moved);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// [`Source`](ReasonKind::Source) if the saved file or a source cannot be read.
pub fn replay(
    file: impl AsRef<Path>,
    sources: impl IntoIterator<Item = impl AsRef<Path>>,
    options: &Options,
) -> Result<Replay, Reason> {
    let saved = Saved::load(file.as_ref())?;
    let given: Vec<PathBuf> = sources.into_iter().map(|source| source.as_ref().into()).collect();
    let paths = if given.is_empty() { saved.paths(file.as_ref()) } else { given };
    let options = saved.options(options);
    let sources = Sources::open(paths, &options)?;
    let is_known = |now: &Fingerprint| saved.sources.iter().any(|then| then.sha256 == now.sha256);
    let changed: Vec<_> = fingerprints(sources.basis())?.into_iter().filter(|now| !is_known(now)).collect();

    let mut renamed = Catalog::clone(sources.catalog());
    saved.restore_names(&mut renamed);
    let mut programs = Conversation::new(&Sources::from_catalog(renamed), &options)?;
    let asks_again =
        |turn: &SavedTurn| turn.answer.as_ref().is_none_or(|answer| answer.by_position && !changed.is_empty());
    // Questions that are asked again need the ones before them asked too.
    let asked_count = saved.turns.iter().rposition(asks_again).map_or(0, |last| last + 1);
    let mut questions = Conversation::new(&sources, &options)?;
    let mut asked = saved.turns[..asked_count].iter().map(|turn| turn.ask(&mut questions));
    let replayed = saved.turns.iter().map(|turn| match (asked.next(), &turn.answer) {
        (Some(reply), _) if asks_again(turn) => turn.beside(reply),
        (_, Some(answer)) => turn.beside(answer.run(&turn.question, &mut programs)),
        (_, None) => turn.beside(Reply::declined(&turn.question, ReasonKind::Internal.because("It was not asked"))),
    });
    let turns = replayed.collect();
    Ok(Replay { turns, changed: changed.into_iter().map(|now| now.source).collect() })
}

impl SavedTurn {
    fn ask(&self, conversation: &mut Conversation) -> Reply {
        let mut reply = if self.is_sql { conversation.sql(&self.question) } else { conversation.ask(&self.question) };
        if let Some(answer) = self.answer.as_ref().filter(|answer| reply.reading.as_ref() != Some(&answer.reading)) {
            reply
                .notes
                .push(format!("It was asked again of the new report. Before, it was read as {}", answer.reading));
        }
        reply
    }

    fn beside(&self, reply: Reply) -> Replayed {
        let before = self.answer.as_ref().map(|answer| answer.value.clone());
        let moved = match (&before, &reply.answer) {
            (Some(before), Some(now)) => !is_same(before, &now.value),
            (before, now) => before.is_some() != now.is_some(),
        };
        Replayed { reply, before, before_text: self.answer.as_ref().map(|answer| answer.text.clone()), moved }
    }
}

impl SavedAnswer {
    fn run(&self, question: &str, conversation: &mut Conversation) -> Reply {
        let unit = unit_named(self.unit.as_deref().unwrap_or_default());
        let program = Program::new(Node::Sql(self.sql.clone()), &self.reading).measured_in(unit, self.scale);
        let mut reply = conversation.answer_with(question, Plan::new(program, self.confidence));
        // The query ran once, so it is the new files that do not fit it.
        if let Some(reason) = reply.reason.take_if(|reason| reason.kind == ReasonKind::Internal) {
            reply =
                Reply { sql: reply.sql, ..Reply::declined(question, ReasonKind::OutOfScope.because(reason.message)) };
        }
        Reply { planner: self.planner.clone(), ..reply }
    }
}

/// Equal but for the order of a list and the last digits of a float, both of which can differ between runs.
fn is_same(before: &Value, now: &Value) -> bool {
    fn sorted(items: &[Value]) -> Vec<&Value> {
        let mut items: Vec<_> = items.iter().collect();
        items.sort_by_cached_key(|item| item.to_string());
        items
    }
    match (before, now) {
        (Value::Number(a), Value::Number(b)) => a.as_f64().zip(b.as_f64()).is_some_and(|(a, b)| is_close(a, b)),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && sorted(a).into_iter().zip(sorted(b)).all(|(a, b)| is_same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(label, a)| b.get(label).is_some_and(|b| is_same(a, b)))
        }
        _ => before == now,
    }
}

fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-13 * a.abs().max(b.abs())
}

pub fn fingerprints(basis: &Basis) -> Result<Vec<Fingerprint>, Reason> {
    let mut found = Vec::new();
    for path in basis.paths.iter().filter(|path| path.exists()) {
        let source = basis.name_of(path).to_string_lossy().into_owned();
        let mut hasher = Sha256::new();
        hash(path, &mut hasher).map_err(|error| SourceError::new(&source, format!("it cannot be read ({error})")))?;
        found.push(Fingerprint {
            source,
            sha256: Some(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()),
        });
    }
    // A table names its database without the password.
    let databases: BTreeSet<&str> = basis.as_read.tables.iter().map(|table| &*table.source).collect();
    let databases = databases.into_iter().filter(|source| source.contains("://"));
    found.extend(databases.map(|source| Fingerprint { source: source.into(), sha256: None }));
    Ok(found)
}

/// A file's bytes, or the names and bytes of a folder's files in order.
fn hash(path: &Path, hasher: &mut Sha256) -> io::Result<()> {
    if path.is_dir() {
        let mut entries = fs::read_dir(path)?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
            if entry.file_type()?.is_dir() || entry.path().is_file() {
                hasher.update(entry.file_name().as_encoded_bytes());
                hash(&entry.path(), hasher)?;
            }
        }
        return Ok(());
    }
    let (mut file, mut buffer) = (File::open(path)?, vec![0; 1 << 16]);
    while let count @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
    }
    Ok(())
}
