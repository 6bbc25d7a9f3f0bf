//! Runs the conversations in `tests/conversations/*.txt`, whose sources lie beside them.
//!
//! | Line | Meaning |
//! |---|---|
//! | `source a.csv b.csv` | Starts a conversation over these files or folders. `--guess` may be among them |
//! | `new` | Starts another conversation over the same sources |
//! | `> question`, `sql> SELECT ...` | A turn. The lines below it say what is expected |
//! | `100`, `North`, `["a","b"]`, `{"a":1}` | The value, as JSON or bare text. A number may be rounded |
//! | `! unanswerable out_of_scope` | No answer: the status and, optionally, the kind |
//! | `= reading` | The reading |
//! | `$ 18.7%` | The answer's text |
//! | `~ words` | Words in a note or in the reason |
//! | `@ B2 B4:B5` | All the evidence: cells, or else each entry as it prints, with ` \| ` between |
//!
//! The SQL of every answer must give the same value again. `TIEOUT_ONLY=name` runs the files whose names contain
//! `name`. `TIEOUT_REFRESH=1` rewrites the expectations that fail, and fills in bare `=`, `$` and `@` lines.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;
use tieout::{Conversation, Evidence, Options, Reply, Sources};

#[test]
fn conversations() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/conversations");
    let only = env::var("TIEOUT_ONLY").unwrap_or_default();
    let mut files: Vec<PathBuf> = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension() == Some("txt".as_ref()) && is_conversation(file));
    files.retain(|file| file.file_name().unwrap().to_string_lossy().contains(&only));
    files.sort();
    assert!(!files.is_empty(), "no conversation file matches {only:?}");
    let failures: Vec<String> = files.iter().flat_map(|file| run_file(file, &folder)).collect();
    assert!(failures.is_empty(), "{} failed:\n\n{}", failures.len(), failures.join("\n\n"));
}

/// A text file can also be a source.
fn is_conversation(file: &Path) -> bool {
    fs::read_to_string(file).is_ok_and(|text| text.lines().any(|line| line.starts_with("source ")))
}

fn run_file(file: &Path, folder: &Path) -> Vec<String> {
    let text = fs::read_to_string(file).unwrap();
    let name = file.file_name().unwrap().to_string_lossy();
    let mut runner = Runner { folder, session: None, reply: None };
    let (mut failures, mut refreshed) = (Vec::new(), String::new());
    let refresh = env::var_os("TIEOUT_REFRESH").is_some();
    let mut lines = text.lines().enumerate().peekable();
    while let Some((index, line)) = lines.next() {
        let mut fail = |problem: String| failures.push(format!("{name}:{}: {problem}", index + 1));
        let mut written = line.to_string();
        match runner.step(line) {
            Checked::Passed => {}
            Checked::Differs(actual) if refresh => written = actual,
            Checked::Differs(actual) => fail(format!("{}\n  expected {line}\n  got      {actual}", runner.context())),
            Checked::Failed(problem) => fail(format!("{}\n  {problem}", runner.context())),
        }
        if turn(line).is_some() && lines.peek().is_none_or(|(_, next)| !is_expectation(next)) {
            let actual = outcome(runner.reply.as_ref().unwrap());
            if refresh {
                written += &format!("\n{actual}")
            } else {
                fail(format!("{line}\n  expects nothing; got {actual}"))
            }
        }
        refreshed += &(written + "\n");
    }
    if refresh && refreshed != text {
        fs::write(file, refreshed).unwrap();
    }
    failures
}

/// The text of a turn, and whether it is SQL.
fn turn(line: &str) -> Option<(&str, bool)> {
    line.strip_prefix("> ").map(|question| (question, false)).or(line.strip_prefix("sql> ").map(|sql| (sql, true)))
}

fn is_expectation(line: &str) -> bool {
    !(line.is_empty() || line.starts_with('#') || line.starts_with("source ") || line == "new" || turn(line).is_some())
}

enum Checked {
    Passed,
    /// With the line that would pass.
    Differs(String),
    Failed(String),
}

struct Runner<'a> {
    folder: &'a Path,
    session: Option<(Sources, Conversation)>,
    reply: Option<Reply>,
}

impl Runner<'_> {
    fn step(&mut self, line: &str) -> Checked {
        if let Some(words) = line.strip_prefix("source ") {
            let mut options = Options::default();
            options.guess = words.split_whitespace().any(|word| word == "--guess");
            let paths = words.split_whitespace().filter(|word| *word != "--guess").map(|name| self.folder.join(name));
            let sources = Sources::open(paths, &options).unwrap_or_else(|error| panic!("{line}: {error}"));
            self.session = Some((sources.clone(), Conversation::new(&sources, &options).unwrap()));
        } else if line == "new" {
            self.session.as_mut().expect("a source comes first").1.reset();
        } else if let Some((text, is_sql)) = turn(line) {
            let (sources, conversation) = self.session.as_mut().expect("a source comes first");
            let reply = self.reply.insert(if is_sql { conversation.sql(text) } else { conversation.ask(text) });
            return if is_sql { Checked::Passed } else { check_contract(reply, sources) };
        } else if is_expectation(line) {
            return self.check(line);
        }
        Checked::Passed
    }

    fn check(&self, line: &str) -> Checked {
        let reply = self.reply.as_ref().expect("a turn comes before its expectations");
        let (sign, rest) = line.split_once(' ').unwrap_or((line, ""));
        let actual = match sign {
            "=" => format!("= {}", reply.reading.as_deref().unwrap_or_default()),
            "$" => format!("$ {}", reply.answer.as_ref().map_or("", |answer| &answer.text)),
            "@" => format!("@ {}", self.cited(&reply.evidence)),
            "~" => {
                let said: Vec<_> =
                    reply.notes.iter().chain(reply.reason.iter().map(|reason| &reason.message)).collect();
                let is_said = said.iter().any(|note| note.contains(rest));
                return if is_said { Checked::Passed } else { Checked::Failed(format!("{rest:?} is not in {said:?}")) };
            }
            "!" if outcome(reply).starts_with(line) => return Checked::Passed,
            _ => {
                let expected = serde_json::from_str(line).unwrap_or_else(|_| Value::from(line));
                if reply.answer.as_ref().is_some_and(|answer| same(&answer.value, &expected)) {
                    return Checked::Passed;
                }
                outcome(reply)
            }
        };
        if actual.trim_end() == line { Checked::Passed } else { Checked::Differs(actual) }
    }

    fn cited(&self, evidence: &[Evidence]) -> String {
        let folder = format!("{}{}", self.folder.display(), std::path::MAIN_SEPARATOR);
        let entry = |entry: &Evidence| match entry.cells.is_empty() {
            true => entry.to_string().replace(&folder, ""),
            false => entry.cells.join(" "),
        };
        evidence.iter().map(entry).collect::<Vec<_>>().join(" | ")
    }

    fn context(&self) -> String {
        let Some(reply) = &self.reply else { return String::new() };
        let said = reply.reason.iter().map(|reason| &reason.message).chain(&reply.reading);
        said.fold(format!("> {}", reply.question), |context, line| format!("{context}\n  ({line})"))
    }
}

fn check_contract(reply: &Reply, sources: &Sources) -> Checked {
    let (Some(answer), Some(sql)) = (&reply.answer, &reply.sql) else { return Checked::Passed };
    let again = Conversation::new(sources, &Options::default()).unwrap().sql(sql);
    if !again.answer.as_ref().is_some_and(|again| same(&again.value, &answer.value)) {
        return Checked::Failed(format!("its SQL gives {}: {sql}", outcome(&again)));
    }
    if reply.evidence.is_empty() { Checked::Failed(format!("no evidence: {sql}")) } else { Checked::Passed }
}

/// The line for a reply's value, or for its lack of one.
fn outcome(reply: &Reply) -> String {
    let name = |value: Value| value.as_str().unwrap().to_string();
    match (&reply.answer, &reply.reason) {
        (Some(answer), _) => match &answer.value {
            Value::String(text) if text.starts_with(char::is_alphabetic) && is_expectation(text) => text.clone(),
            other => other.to_string(),
        },
        (None, reason) => {
            let kind = serde_json::json!(reason.as_ref().unwrap().kind);
            format!("! {} {}", name(serde_json::json!(reply.status)), name(kind))
        }
    }
}

pub fn same(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Number(actual), Value::Number(expected)) => {
            let places = expected.to_string().split_once('.').map(|(_, decimals)| decimals.len() as i32);
            let rounding = places.filter(|places| *places >= 2).map_or(0.0, |places| 0.5 * 10f64.powi(-places));
            let (actual, expected) = (actual.as_f64().unwrap(), expected.as_f64().unwrap());
            (actual - expected).abs() <= rounding.max(1e-9 * expected.abs())
        }
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, b)| same(a, b))
        }
        (Value::Object(actual), Value::Object(expected)) => {
            actual.len() == expected.len() && actual.iter().all(|(k, a)| expected.get(k).is_some_and(|b| same(a, b)))
        }
        (Value::String(actual), Value::Number(expected)) => *actual == expected.to_string(),
        _ => actual == expected,
    }
}
