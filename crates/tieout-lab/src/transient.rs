//! TransientTables (Shankarampeta et al., 2025): its published layout, and its measures.
//!
//! The paper compares strings. tieout answers with values, so a value is first written in the label's own form: a number
//! with the label's decimals, scale word and unit, and a list in the label's order.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tieout_core::SourceError;

/// The set has no labels for the paper's kinds of reasoning, so the first pattern that a question matches names its kind.
const KINDS: [(&str, &str); 8] = [
    ("ratio", r"\bratio\b"),
    ("difference and comparison", r"longest|shortest|win percentage|more .* compared|more than|least number"),
    ("percentage", r"percentage"),
    ("difference", r"how long|duration|difference|how many years|how many .* (score|took|played|play|bowled|scored) "),
    ("comparison", r"^(did|has|was|does) |both|silver and|gold and|bronze and"),
    ("counting", r"how many"),
    ("minimum", r"lowest|first|best"),
    ("maximum", r"highest|most|last|max"),
];

#[derive(Debug, Clone)]
pub struct Entity {
    pub category: String,
    pub timeline: PathBuf,
    pub cases: Vec<Case>,
}

#[derive(Debug, Clone)]
pub struct Case {
    pub question: String,
    pub answer: String,
    /// The days of the snapshots that hold the answer, where the set names them.
    pub snapshots: Vec<String>,
}

/// The paper's contexts: which snapshots of its timeline a question is asked over.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Context {
    /// None
    ClosedBook,
    /// One, drawn for each question in the same way on every run
    Random,
    /// The last
    Latest,
    /// All
    Full,
    /// Those that the set names for the question
    Oracle,
}

/// A timeline cut down to a context, in a file that lasts as long as this does.
pub struct Excerpt {
    /// Empty where the context has no snapshot.
    pub sources: Vec<PathBuf>,
    _folder: tempfile::TempDir,
}

impl Entity {
    pub fn excerpt(&self, case: &Case, context: Context) -> Result<Excerpt, SourceError> {
        let failed = |error: &dyn fmt::Display| SourceError::new(self.timeline.display().to_string(), error);
        let text = std::fs::read_to_string(&self.timeline).map_err(|error| failed(&error))?;
        let mut snapshots: BTreeMap<String, Value> = serde_json::from_str(&text).map_err(|error| failed(&error))?;
        let (count, mut at) = (snapshots.len(), 0..);
        let drawn = fastrand::Rng::with_seed(case.question.bytes().map(u64::from).sum()).usize(..count.max(1));
        snapshots.retain(|stamp, _| match context {
            Context::ClosedBook => false,
            Context::Random => at.next() == Some(drawn),
            Context::Latest => at.next() == Some(count - 1),
            Context::Full => true,
            Context::Oracle => case.snapshots.iter().any(|day| stamp.starts_with(day)),
        });
        let folder = tempfile::tempdir().map_err(|error| failed(&error))?;
        let path = folder.path().join(self.timeline.file_name().unwrap_or_default());
        std::fs::write(&path, serde_json::json!(snapshots).to_string()).map_err(|error| failed(&error))?;
        Ok(Excerpt { sources: Vec::from_iter((!snapshots.is_empty()).then_some(path)), _folder: folder })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Row {
    category: String,
    entity: String,
    question: String,
    answer: String,
    #[serde(default, alias = "Tables", alias = "Timestamps", alias = "Oracle", alias = "Evidence")]
    snapshots: String,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// Reads `question-answer.csv` and finds each entity's file under `timelines`.
pub fn load(folder: &Path) -> Result<Vec<Entity>, SourceError> {
    static DAY: LazyLock<Regex> = LazyLock::new(|| pattern(r"\d{4}-\d\d-\d\d"));
    let path = folder.join("question-answer.csv");
    let failed = |error: csv::Error| {
        SourceError::new(path.display().to_string(), error).fix("Name a folder with question-answer.csv and timelines/")
    };
    let mut entities: BTreeMap<(String, String), Vec<Case>> = BTreeMap::new();
    for row in csv::Reader::from_path(&path).map_err(failed)?.deserialize() {
        let row: Row = row.map_err(failed)?;
        let snapshots = DAY.find_iter(&row.snapshots).map(|day| day.as_str().to_string()).collect();
        let case = Case { question: row.question.trim().into(), answer: row.answer, snapshots };
        entities.entry((row.category, row.entity)).or_default().push(case);
    }
    let entity = |((category, name), cases): ((String, String), _)| Entity {
        timeline: folder.join("timelines").join(&category).join(format!("{name}.json")),
        category,
        cases,
    };
    Ok(entities.into_iter().map(entity).collect())
}

impl Case {
    pub fn kind(&self) -> &'static str {
        static PATTERNS: LazyLock<[Regex; 8]> = LazyLock::new(|| KINDS.map(|(_, text)| pattern(text)));
        let question = self.question.split('?').next().unwrap_or("").to_lowercase();
        PATTERNS.iter().position(|pattern| pattern.is_match(&question)).map_or("extraction", |at| KINDS[at].0)
    }
}

/// Lower-case words and numbers, without articles or punctuation.
fn words(text: &str) -> Vec<String> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^-)?\d+(?:[.,]\d+)*|\p{L}+"));
    let text = text.trim().to_lowercase();
    WORD.find_iter(&text)
        .map(|word| word.as_str().to_string())
        .filter(|word| !matches!(word.as_str(), "a" | "an" | "the"))
        .collect()
}

/// The label if the number rounds to it, or else the number rounded as the label is. Percentages are labelled to one decimal.
fn number_as_labelled(number: f64, is_percent: bool, label: &str) -> Option<String> {
    static FIGURE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)^\s*\$?\s*(-?\d[\d,]*?(?:\.(\d+))?)\s*(million|billion|trillion)?(?:$|[^\d,.])")
    });
    let found = FIGURE.captures(label)?;
    let scale = found.get(3).and_then(|word| tieout_read::cell::scale_power(&word.as_str().to_lowercase()));
    let shown = number * if is_percent { 100.0 } else { 1.0 } / 10f64.powi(scale.map_or(0, i32::from));
    let places = found.get(2).map_or(0, |digits| digits.len() - usize::from(label.contains("0%") && digits.len() == 2));
    let (labelled, places) =
        (found[1].replace(',', "").parse::<f64>().ok()?, if found.get(2).is_none() { 2 } else { places });
    let agrees = (shown - labelled).abs() <= 0.5 * 10f64.powi(-(places as i32)) + 1e-9;
    Some(if agrees { label.into() } else { format!("{shown:.places$}") })
}

/// A value as text, in the form of a label.
pub fn written(value: &Value, is_percent: bool, label: &str) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(truth) if matches!(label.trim().to_lowercase().as_str(), "yes" | "no") => {
            if *truth { "yes" } else { "no" }.into()
        }
        Value::Number(number) => {
            number.as_f64().and_then(|n| number_as_labelled(n, is_percent, label)).unwrap_or(number.to_string())
        }
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            let mut items: Vec<String> = items.iter().map(|item| written(item, false, "")).collect();
            let starts = |item: &String| {
                label
                    .match_indices(item.as_str())
                    .map(|(at, _)| at)
                    .find(|at| *at == 0 || label[..*at].trim_end().ends_with(','))
            };
            items.sort_by_key(|item| starts(item).unwrap_or(usize::MAX));
            items.join(", ")
        }
        other => other.to_string(),
    }
}

fn label_words(label: &str) -> Vec<String> {
    static YEARS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\d{4}),"));
    words(&YEARS.replace_all(label, "$1 "))
}

pub fn is_exact(value: &Value, is_percent: bool, label: &str) -> bool {
    label_words(&written(value, is_percent, label)) == label_words(label)
}

/// Sums of each measure over some questions.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Scores {
    pub questions: usize,
    pub exact: f64,
    pub f1: f64,
    pub rouge_1: f64,
    pub rouge_l: f64,
    /// Of the questions whose snapshots the set names.
    pub with_snapshots: usize,
    pub precision: f64,
    pub recall: f64,
}

impl Scores {
    /// `cited` holds the days of the snapshots in the answer's evidence.
    pub fn add(&mut self, case: &Case, value: &Value, is_percent: bool, cited: &[String]) {
        let (got, want) = (label_words(&written(value, is_percent, &case.answer)), label_words(&case.answer));
        let harmonic =
            |shared: usize| if shared == 0 { 0.0 } else { 2.0 * shared as f64 / (got.len() + want.len()) as f64 };
        let mut left = want.clone();
        let shared = got
            .iter()
            .filter(|word| left.iter().position(|other| other == *word).map(|at| left.remove(at)).is_some())
            .count();
        self.questions += 1;
        self.exact += f64::from(got == want);
        self.f1 += harmonic(shared);
        self.rouge_1 += shared as f64 / want.len().max(1) as f64;
        self.rouge_l += longest_common(&got, &want) as f64 / want.len().max(1) as f64;
        if !case.snapshots.is_empty() {
            let right = cited.iter().filter(|day| case.snapshots.contains(day)).count() as f64;
            self.with_snapshots += 1;
            self.precision += right / cited.len().max(1) as f64;
            self.recall += right / case.snapshots.len() as f64;
        }
    }

    /// Each measure as a mean, from 0 to 100.
    pub fn means(&self) -> Scores {
        let (all, named) = (self.questions.max(1) as f64 / 100.0, self.with_snapshots.max(1) as f64 / 100.0);
        let [exact, f1, rouge_1, rouge_l] = [self.exact, self.f1, self.rouge_1, self.rouge_l].map(|sum| sum / all);
        Scores { exact, f1, rouge_1, rouge_l, precision: self.precision / named, recall: self.recall / named, ..*self }
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Scores { questions, exact, f1, rouge_1, rouge_l, with_snapshots, precision, recall } = self.means();
        write!(f, "EM {exact:.1}, F1 {f1:.1}, ROUGE-1 {rouge_1:.1}, ROUGE-L {rouge_l:.1} on {questions} questions")?;
        if with_snapshots > 0 {
            write!(f, "; snapshots: precision {precision:.1}, recall {recall:.1} on {with_snapshots}")?;
        }
        Ok(())
    }
}

fn longest_common(a: &[String], b: &[String]) -> usize {
    let mut lengths = vec![0; b.len() + 1];
    for word in a {
        let mut diagonal = 0;
        for (at, other) in b.iter().enumerate() {
            let length = if word == other { diagonal + 1 } else { lengths[at].max(lengths[at + 1]) };
            diagonal = std::mem::replace(&mut lengths[at + 1], length);
        }
    }
    lengths[b.len()]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_are_compared_in_the_form_of_the_label() {
        for (value, is_percent, label, is_same) in [
            (json!(132), false, "132 days", true),
            (json!(131), false, "132 days", false),
            (json!(0.07631), true, "7.60%", true),
            (json!(0.0772), true, "7.60%", false),
            (json!(4.071e8), false, "$407.1 million", true),
            (json!(0.4), false, "0", false),
            (json!(-1), false, "1", false),
            (json!(2002), false, "2002,2004", false),
            (json!([2004, 2002]), false, "2002,2004", true),
            (json!(["Ann Lee", "Bo"]), false, "Bo, Ann Lee", true),
            (json!(["Ann Lee", "Bo"]), false, "Bo", false),
            (json!(true), false, "Yes", true),
            (json!("remained the same"), false, "remained same", true),
        ] {
            assert_eq!(is_exact(&value, is_percent, label), is_same, "{value} and {label}");
        }
    }

    #[test]
    fn a_partly_right_answer_earns_part_of_each_measure() {
        let case = Case { question: String::new(), answer: "Bo, Ann Lee".into(), snapshots: vec!["2020-01-01".into()] };
        let mut scores = Scores::default();
        scores.add(&case, &json!("Ann Lee"), false, &["2020-01-01".into(), "2021-01-01".into()]);
        let expected =
            "EM 0.0, F1 80.0, ROUGE-1 66.7, ROUGE-L 66.7 on 1 questions; snapshots: precision 50.0, recall 100.0 on 1";
        assert_eq!(scores.to_string(), expected);
    }
}
