//! Sequential Question Answering (Iyyer et al., 2017), in its published layout.
//!
//! An answer is compared by the text of its cells, since a value does not say which of two equal cells it is.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use tieout_core::SourceError;

use super::{Gold, Lesson, catalog_of, failed, read_text};

#[derive(Deserialize)]
struct Row {
    position: usize,
    question: String,
    table_file: String,
    answer_text: String,
}

/// `split` is `train` or `dev`.
pub fn load(folder: &Path, split: &str) -> Result<Vec<Lesson>, SourceError> {
    let path = folder.join(format!("random-split-1-{split}.tsv"));
    let text = read_text(&path)?;
    let mut by_table: BTreeMap<String, Vec<Vec<(String, Gold)>>> = BTreeMap::new();
    for row in csv::ReaderBuilder::new().delimiter(b'\t').from_reader(text.as_bytes()).deserialize() {
        let row: Row = row.map_err(|error| failed(&path, error))?;
        let dialogues = by_table.entry(row.table_file).or_default();
        let turn = (row.question, Gold::Items(items(&row.answer_text)));
        match dialogues.last_mut().filter(|_| row.position > 0) {
            Some(dialogue) => dialogue.push(turn),
            None => dialogues.push(vec![turn]),
        }
    }
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).flexible(true);
    let lesson = |(file, dialogues): (String, _)| {
        let name = file.trim_start_matches("table_csv/").trim_end_matches(".csv").to_string();
        Ok(Lesson { catalog: catalog_of(&folder.join(&file), &reader)?, name, dialogues })
    };
    by_table.into_iter().map(lesson).collect()
}

/// The strings of a list as Python prints it.
fn items(list: &str) -> Vec<String> {
    static STRING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*""#).expect("a valid pattern"));
    let unquoted = |found: regex::Match| found.as_str()[1..found.len() - 1].replace("\\n", "\n").replace("\\'", "'");
    STRING.find_iter(list).map(unquoted).collect()
}
