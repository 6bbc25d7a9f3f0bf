//! CRT-QA (Zhang et al., 2023) in its published layout, its exact match, and the scores for answerability.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tieout_core::{Catalog, SourceError, Table};

use crate::answerability::Answerability;

const UNANSWERABLE: &str = "unanswerable.json";

/// One table, and the questions about it. Each stands alone.
#[derive(Debug, Clone)]
pub struct Page {
    pub table: Table,
    pub cases: Vec<Case>,
}

impl Page {
    pub fn catalog(&self) -> Catalog {
        Catalog { tables: vec![self.table.clone()], ..Catalog::default() }
    }
}

#[derive(Debug, Clone)]
pub struct Case {
    pub id: String,
    pub question: String,
    /// `None` where the table cannot answer.
    pub answer: Option<String>,
    /// Such as "Directness: Implicit" and "Operation: Filter".
    pub labels: Vec<String>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(rename = "Question name")]
    question: String,
    #[serde(rename = "Tittle", alias = "Title")]
    title: Option<String>,
    #[serde(rename = "Answer")]
    answer: Option<Value>,
    #[serde(rename = "csv file")]
    file: Option<String>,
    id: Option<String>,
    #[serde(flatten)]
    labels: Map<String, Value>,
}

/// Reads the questions of `folder/<split>.json`, such as `dataset`, and those of `unanswerable.json` if it is there.
pub fn load(folder: &Path, split: &str) -> Result<Vec<Page>, SourceError> {
    let path = folder.join(format!("{}.json", split.trim_end_matches(".json")));
    let mut by_file: BTreeMap<String, Vec<Entry>> = read_json(&path)?;
    if let Some(entry) = by_file.values().flatten().find(|entry| entry.answer.is_none()) {
        return Err(failed(&path, format!("\"{}\" has no Answer", entry.question)));
    }
    let path = folder.join(UNANSWERABLE);
    if path.exists() {
        for mut entry in read_json::<Vec<Entry>>(&path)? {
            let file = entry.file.take().ok_or_else(|| failed(&path, "an entry has no \"csv file\""))?;
            by_file.entry(file).or_default().push(Entry { answer: None, ..entry });
        }
    }
    by_file.into_iter().map(|(file, entries)| page(folder, &file, entries)).collect()
}

fn failed(path: &Path, problem: impl std::fmt::Display) -> SourceError {
    SourceError::new(path.display().to_string(), problem)
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, SourceError> {
    let fix = "Give the folder that holds CRT-QA's dataset.json and all_csv";
    let text = std::fs::read_to_string(path).map_err(|error| failed(path, error).fix(fix))?;
    serde_json::from_str(&text).map_err(|error| failed(path, error))
}

fn page(folder: &Path, file: &str, entries: Vec<Entry>) -> Result<Page, SourceError> {
    let path = folder.join("all_csv").join(file);
    let text = std::fs::read_to_string(&path).map_err(|error| failed(&path, error))?;
    let mut rows = text.lines().filter(|line| !line.is_empty()).map(|line| line.split('#').map(String::from).collect());
    let header = rows.next().ok_or_else(|| failed(&path, "the table is empty"))?;
    let mut table = tieout_read::table_from_rows("t", file, header, rows.collect());
    table.title = entries.iter().find_map(|entry| entry.title.clone());
    let case = |(index, entry): (usize, Entry)| Case {
        id: entry.id.unwrap_or_else(|| format!("{file}#{index}")),
        question: entry.question,
        answer: entry.answer.as_ref().map(text_of),
        labels: labels(&entry.labels),
    };
    Ok(Page { table, cases: entries.into_iter().enumerate().map(case).collect() })
}

fn labels(fields: &Map<String, Value>) -> Vec<String> {
    let label = |(key, value): (&String, &Value)| match value {
        Value::Object(step) => Some((text_of(step.get("type")?), text_of(step.get("name")?))),
        Value::String(text) if key.starts_with("step") => Some(("Step".into(), text.clone())),
        Value::String(text) => Some((key.clone(), text.clone())),
        _ => None,
    };
    let named = fields.iter().filter_map(label).filter(|(_, name)| !name.trim().is_empty());
    let mut labels: Vec<String> = named.map(|(kind, name)| format!("{}: {}", kind.trim(), name.trim())).collect();
    labels.sort();
    labels.dedup();
    labels
}

fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Bool(truth) => if *truth { "yes" } else { "no" }.into(),
        other => other.to_string(),
    }
}

/// Exact match of an answer's value with a label, but for case, punctuation, the order of a list, and rounding.
pub fn matches(value: &Value, is_percent: bool, label: &str) -> bool {
    let items: Vec<Value> = match value {
        Value::Array(items) => {
            items.iter().flat_map(|item| item.as_array().cloned().unwrap_or(vec![item.clone()])).collect()
        }
        Value::Object(series) => series.keys().map(|key| key.as_str().into()).collect(),
        Value::String(text) if !same(value, is_percent, label) => parts(text).into_iter().map(Value::from).collect(),
        single => return same(single, is_percent, label),
    };
    if let [only] = items.as_slice() {
        return same(only, is_percent, label);
    }
    let wanted = parts(label);
    !items.is_empty()
        && items.iter().all(|item| wanted.iter().any(|part| same(item, is_percent, part)))
        && wanted.iter().all(|part| items.iter().any(|item| same(item, is_percent, part)))
}

fn parts(list: &str) -> Vec<&str> {
    list.split(", ").flat_map(|part| part.split(" and ")).filter(|part| !part.trim().is_empty()).collect()
}

fn same(value: &Value, is_percent: bool, label: &str) -> bool {
    let text = text_of(value);
    let (Some(got), Some(want)) = (Figure::of(&text), Figure::of(label)) else {
        return words(&text) == words(label);
    };
    let is_near = |number: f64| (number - want.number).abs() <= want.rounding + 1e-9;
    is_near(got.number) || !got.percent && (want.percent || is_percent) && is_near(got.number * 100.0)
}

fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

struct Figure {
    number: f64,
    percent: bool,
    /// Half a unit in the last place. A figure of one or two digits is taken to be exact to two decimals.
    rounding: f64,
}

impl Figure {
    fn of(text: &str) -> Option<Figure> {
        let text = text.trim().trim_end_matches('.');
        let digits = text.trim_end_matches('%').trim().replace([',', '$'], "");
        let number = digits.parse::<f64>().ok().filter(|number| number.is_finite())?;
        let places = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
        let significant = digits.trim_start_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count();
        let places = if significant > 2 { places } else { places.max(2) };
        Some(Figure { number, percent: text.ends_with('%'), rounding: 0.5 * 10f64.powi(-places) })
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Count {
    pub right: usize,
    pub of: usize,
}

impl Count {
    fn add(&mut self, right: bool) {
        self.right += usize::from(right);
        self.of += 1;
    }

    pub fn share(&self) -> f64 {
        self.right as f64 / self.of.max(1) as f64
    }
}

/// Exact match over the answerable questions, and how well they were told from the others.
#[derive(Debug, Clone, Default)]
pub struct Scores {
    pub all: Count,
    pub by_label: BTreeMap<String, Count>,
    /// A question was taken to be answerable if it got an answer.
    pub answerability: Answerability,
}

impl Scores {
    /// `given` is the value of the answer and whether it is a percentage. Returns whether the reply is right.
    pub fn add(&mut self, case: &Case, given: Option<(&Value, bool)>) -> bool {
        self.answerability.add(case.answer.is_some(), given.is_some());
        let Some(label) = &case.answer else { return given.is_none() };
        let right = given.is_some_and(|(value, is_percent)| matches(value, is_percent, label));
        self.all.add(right);
        case.labels.iter().for_each(|label| self.by_label.entry(label.clone()).or_default().add(right));
        right
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn exact_match_forgives_form_and_rounding_only() {
        for (value, label, is_match) in [
            (json!(true), "Yes", true),
            (json!("No."), "no", true),
            (json!("yes, it is"), "Yes", false),
            (json!(0.375), "37.5%", true),
            (json!("37.5 %"), "37.5%", true),
            (json!(0.375), "37.5", false),
            (json!(1.94481), "1.945", true),
            (json!(2.4), "2", false),
            (json!(0.54), "0.5", false),
            (json!(-2), "2", false),
            (json!("1-0"), "1 - 0", true),
            (json!(["b", "a"]), "a and b", true),
            (json!("b, a"), "a, b", true),
            (json!(["a"]), "a, b", false),
            (json!(["yes", "no"]), "yes", false),
            (json!([]), "a", false),
            (json!({"kilkenny": 4}), "Kilkenny", true),
        ] {
            assert_eq!(matches(&value, false, label), is_match, "{value} and {label}");
        }
    }

    #[test]
    fn the_published_layout_loads_and_scores() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, text: String| std::fs::write(folder.path().join(name), text).unwrap();
        std::fs::create_dir(folder.path().join("all_csv")).unwrap();
        write("all_csv/1.csv", "team#goals\n\"reds#3\nblues#1\n".into());
        let step = json!({"type": "Operation", "name": "Filter", "detail": ""});
        let entry =
            json!({"Question name": "Goals?", "Tittle": "cup", "Answer": 4, "Directness": "Explicit", "step1": step});
        write("dataset.json", json!({"1.csv": [entry]}).to_string());
        write(UNANSWERABLE, json!([{"csv file": "1.csv", "Question name": "Why?"}]).to_string());

        let pages = load(folder.path(), "dataset").unwrap();
        let Page { table, cases } = &pages[0];
        assert_eq!((table.rows, table.title.as_deref()), (2, Some("cup")));
        assert_eq!(cases[0].labels, ["Directness: Explicit", "Operation: Filter"]);

        let mut scores = Scores::default();
        assert!(scores.add(&cases[0], Some((&json!(4), false))));
        assert!(!scores.add(&cases[1], Some((&json!(4), false))));
        assert_eq!((scores.all, scores.answerability.accuracy()), (Count { right: 1, of: 1 }, 0.5));
    }
}
