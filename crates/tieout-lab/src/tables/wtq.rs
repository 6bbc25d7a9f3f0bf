//! WikiTableQuestions (Pasupat and Liang, 2015), in its published layout.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;
use tieout_core::SourceError;

use super::{Gold, Lesson, catalog_of, failed, read_text};
use crate::questions::label;

/// `split` is `train` or `dev`.
pub fn load(folder: &Path, split: &str) -> Result<Vec<Lesson>, SourceError> {
    let path = folder.join(format!("data/random-split-1-{split}.tsv"));
    let unescape = |text: &str| text.replace("\\n", "\n").replace("\\p", "|").replace("\\\\", "\\");
    let mut by_table: BTreeMap<String, Vec<Vec<(String, Gold)>>> = BTreeMap::new();
    for (number, line) in (1..).zip(read_text(&path)?.lines()).skip(1) {
        let [_, question, table, answer] = line.split('\t').collect::<Vec<_>>()[..] else {
            return Err(failed(&path, "expected four columns").at(format!("line {number}")));
        };
        let gold = Gold::Items(answer.split('|').map(unescape).collect());
        by_table.entry(table.into()).or_default().push(vec![(unescape(question), gold)]);
    }
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).flexible(true).escape(Some(b'\\')).double_quote(false);
    let lesson = |(file, dialogues): (String, _)| {
        let name = file.trim_start_matches("csv/").trim_end_matches(".csv").replace("-csv/", "_");
        Ok(Lesson { catalog: catalog_of(&folder.join(&file), &reader)?, name, dialogues })
    };
    by_table.into_iter().map(lesson).collect()
}

/// Whether an answer is the same set of items.
pub(super) fn matches(value: &Value, wanted: &[String]) -> bool {
    let given: Vec<&Value> = match value {
        Value::Array(items) => items.iter().collect(),
        Value::Object(_) | Value::Null => return false,
        single => vec![single],
    };
    let has_partner = |got: &&Value| wanted.iter().any(|want| same_item(got, want));
    given.iter().all(has_partner) && wanted.iter().all(|want| given.iter().any(|got| same_item(got, want)))
}

fn same_item(got: &Value, want: &str) -> bool {
    // The official scorer drops a trailing citation or remark in brackets.
    let bare = |text: &str| {
        label(&text.split(['[', '†', '*']).next().unwrap_or(text).split(" (").next().unwrap_or(text).into())
    };
    match got {
        Value::Number(number) => {
            let (got, first_word) =
                (number.as_f64().unwrap_or(f64::NAN), want.split_whitespace().next().unwrap_or(want));
            let has_unit = want.split_whitespace().skip(1).all(|word| !word.contains(|c: char| c.is_ascii_digit()));
            let parsed =
                tieout_read::cell::number(want).or_else(|| tieout_read::cell::number(first_word).filter(|_| has_unit));
            parsed.is_some_and(|parsed| (parsed.value - got).abs() < 1e-6)
        }
        Value::String(text) => {
            let is_that_day = || {
                tieout_read::cell::date(want)
                    .is_some_and(|(date, _)| text.len() >= 7 && date.to_string().starts_with(text.as_str()))
            };
            bare(text) == bare(want) && !bare(want).is_empty()
                || text == want
                || text.starts_with(['1', '2']) && is_that_day()
        }
        other => label(other) == label(&want.into()),
    }
}
