//! ConvFinQA and FinQA in their published layouts: one page of a report, and questions with programs.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::Value;
use tieout_core::{Report, SourceError};
use tieout_lang::Vector;
use tieout_read::report::{Block, from_blocks};

use super::steps::Steps;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Benchmark {
    ConvFinQa,
    FinQa,
}

impl Benchmark {
    pub fn name(self) -> &'static str {
        match self {
            Benchmark::ConvFinQa => "convfinqa",
            Benchmark::FinQa => "finqa",
        }
    }
}

/// A conversation about a page. FinQA's have one turn.
#[derive(Debug, Clone)]
pub struct Record {
    pub benchmark: Benchmark,
    pub id: String,
    pub page: Page,
    pub turns: Vec<Turn>,
    /// The files with a record for each turn repeat the turns before it, and score only the last.
    pub is_one_turn: bool,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Page {
    #[serde(default)]
    pub filename: String,
    pre_text: Vec<String>,
    post_text: Vec<String>,
    pub table: Vec<Vec<String>>,
}

#[derive(Debug, Clone)]
pub struct Turn {
    pub question: String,
    /// Empty, with a null answer, in a test split.
    pub program: Steps,
    pub answer: Value,
    /// In a hybrid conversation, which of its two questions the turn comes from.
    pub part: Option<u8>,
}

#[derive(Deserialize)]
struct Published {
    id: String,
    #[serde(flatten)]
    page: Page,
    qa: Option<Single>,
    annotation: Option<Annotation>,
}

#[derive(Deserialize)]
struct Single {
    question: String,
    #[serde(default)]
    program: String,
    #[serde(default)]
    exe_ans: Value,
}

#[derive(Deserialize)]
struct Annotation {
    #[serde(default)]
    dialogue_break: Vec<String>,
    cur_dial: Option<Vec<String>>,
    #[serde(default)]
    turn_program: Vec<String>,
    #[serde(default)]
    exe_ans_list: Vec<Value>,
    #[serde(default)]
    qa_split: Vec<u8>,
}

pub(super) fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, SourceError> {
    let failed = |problem: &dyn std::fmt::Display| SourceError::new(path.display().to_string(), problem);
    let text = std::fs::read_to_string(path).map_err(|error| failed(&error))?;
    serde_json::from_str(&text).map_err(|error| failed(&error).fix("Give a split as its authors publish it"))
}

pub fn load(path: &Path, benchmark: Benchmark) -> Result<Vec<Record>, SourceError> {
    let record = |Published { id, page, qa, annotation }| {
        let is_one_turn = matches!(annotation, Some(Annotation { cur_dial: Some(_), .. }));
        let turns = match benchmark {
            Benchmark::ConvFinQa => annotation.map(|annotation| dialogue(annotation, id.starts_with("Double"))),
            Benchmark::FinQa => qa.map(|qa| {
                vec![Turn {
                    question: mend(&qa.question),
                    program: Steps::parse(&qa.program),
                    answer: qa.exe_ans,
                    part: None,
                }]
            }),
        };
        let missing = || SourceError::new(path.display().to_string(), "it has no questions of this benchmark").at(&id);
        Ok(Record {
            turns: turns.filter(|turns| !turns.is_empty()).ok_or_else(missing)?,
            benchmark,
            id,
            page,
            is_one_turn,
        })
    };
    read_json::<Vec<Published>>(path)?.into_iter().map(record).collect()
}

fn dialogue(annotation: Annotation, is_hybrid: bool) -> Vec<Turn> {
    let turn = |(at, question): (usize, &String)| Turn {
        question: mend(question),
        program: annotation.turn_program.get(at).map(|program| Steps::parse(program)).unwrap_or_default(),
        answer: annotation.exe_ans_list.get(at).cloned().unwrap_or_default(),
        part: annotation.qa_split.get(at).copied().filter(|_| is_hybrid),
    };
    annotation.cur_dial.as_ref().unwrap_or(&annotation.dialogue_break).iter().enumerate().map(turn).collect()
}

impl Page {
    pub fn report(&self) -> Report {
        let paragraphs = |sentences: &[String]| -> Vec<Block> {
            let sentences = sentences.iter().filter(|sentence| sentence.len() > 2);
            sentences.map(|sentence| Block::Paragraph { text: mend(sentence), page: None }).collect()
        };
        let row = |(number, row): (usize, &Vec<String>)| {
            row.iter().enumerate().map(|(column, cell)| mend_cell(cell, number, column)).collect()
        };
        let mut blocks = paragraphs(&self.pre_text);
        let mut rows: Vec<Vec<String>> = self.table.iter().enumerate().map(row).collect();
        if let Some(parted) = rows.first().and_then(|header| part_header(header)) {
            rows.splice(..1, parted);
        }
        blocks.push(Block::Table { rows, page: None });
        blocks.extend(paragraphs(&self.post_text));
        from_blocks("page", Arc::from(self.filename.as_str()), blocks)
    }
}

/// Undoes the published text's repeated numbers, and the code points that stand for its punctuation.
fn mend(text: &str) -> String {
    static DAMAGE: LazyLock<Regex> = LazyLock::new(|| {
        let parts = [
            r"(?<percent>%) \( [0-9.]* % \)",
            r"(?<negative>-[0-9.]+) \( [0-9.]+ \)",
            r"(?<apostrophe> 2019)(?<rest>s|t|reilly)(?-u:\b)",
            r" (?:201[cd]|201[34](?<glued>[a-z]{2}|[0-9] years)|f0b7|fffd)",
        ];
        Regex::new(&parts.join("|")).expect("a valid pattern")
    });
    let mended = DAMAGE.replace_all(text, |found: &Captures| {
        let part = |name| found.name(name).map_or("", |part| part.as_str());
        match (part("apostrophe"), part("percent"), part("negative")) {
            ("", "", "") => format!(" {}", part("glued")),
            ("", percent, negative) => format!("{percent}{negative}"),
            _ => format!("'{}", part("rest")),
        }
    });
    mended.into_owned()
}

/// Dashes were published as `2013` and `2014`, their code points.
fn mend_cell(cell: &str, row: usize, column: usize) -> String {
    const BEFORE_YEARS: [&str; 14] =
        ["in", "of", "for", "at", "the", "fiscal", "year", "due", "to", "and", "during", "through", "from", "after"];
    if row > 0 && column > 0 && ["2013", "2014"].contains(&cell.trim_matches(['$', '%', ' ', '(', ')'])) {
        return "—".into();
    }
    let cell = unglue(&mend(cell));
    let words: Vec<&str> = cell.split(' ').collect();
    let is_word = |at: usize| words.get(at).is_some_and(|word| word.starts_with(char::is_alphabetic));
    let is_dash = |at: usize| {
        (column == 0 && at > 0 && ["2013", "2014"].contains(&words[at]) && is_word(at - 1) && is_word(at + 1))
            && !BEFORE_YEARS.contains(&words[at - 1])
            && tieout_lang::month_number(words[at - 1]).is_none()
    };
    (0..words.len()).map(|at| if is_dash(at) { "—" } else { words[at] }).collect::<Vec<_>>().join(" ")
}

/// Cells lost their line breaks: `december 312013`, `approximatesquare feet`.
fn unglue(cell: &str) -> String {
    static DATE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?<day>(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* (?:\. )?[0-3]?[0-9]),?(?<year>(?:19|20)[0-9]{2})")
            .expect("a valid pattern")
    });
    fn split(word: &str, depth: usize) -> Option<String> {
        let is_word = |part: &str| {
            ["of", "to", "by"].contains(&part)
                || part.len() > 2
                    && !["able", "age", "ally", "ability", "less", "ion"].contains(&part)
                    && Vector::of(part).is_some()
        };
        if is_word(word) {
            return Some(word.into());
        }
        let mut heads = (2..word.len().saturating_sub(1)).rev().filter(|at| depth > 0 && is_word(&word[..*at]));
        heads.find_map(|at| Some(format!("{} {}", &word[..at], split(&word[at..], depth - 1)?)))
    }
    let part = |word: &str| {
        let may_be_glued =
            word.len() > 8 && word.bytes().all(|byte| byte.is_ascii_lowercase()) && !word.starts_with("non");
        let parts = may_be_glued.then(|| split(word, 1).or_else(|| split(word, 3).filter(|_| word.len() > 15)));
        parts.flatten().unwrap_or_else(|| word.into())
    };
    DATE.replace_all(cell, "$day , $year").split(' ').map(part).collect::<Vec<_>>().join(" ")
}

/// Some tables were published with their first row run into their header: `2008 $ 4716`.
fn part_header(header: &[String]) -> Option<[Vec<String>; 2]> {
    static JOINED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(.*[^$ ]) (\$ ?-?[0-9.]+(?: [mb]illion)?|-?[0-9.]+%|-?[0-9]+\.[0-9]+|[3-9][0-9]{2,}|[12][0-9]{2}|[0-9]{5,})$")
            .expect("a valid pattern")
    });
    let (label, cells) = header.split_first()?;
    let part = |cell: &String| JOINED.captures(cell).map(|found| (found[1].to_string(), found[2].to_string()));
    let parted = cells.iter().map(|cell| part(cell).unwrap_or_else(|| (cell.clone(), String::new())));
    let (names, values): (Vec<String>, Vec<String>) = parted.unzip();
    let is_joined = values.iter().filter(|value| !value.is_empty()).count() * 3 > cells.len() * 2;
    is_joined.then(|| [[vec![label.clone()], names].concat(), [vec![label.clone()], values].concat()])
}
