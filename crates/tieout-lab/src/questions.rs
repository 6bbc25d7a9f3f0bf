//! Question sets in tieout's own format, and the rules by which a reply is right.
//!
//! One line of a set is one conversation: `{id, kind, sources, turns: [{q, expect}]}`.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tieout_core::SourceError;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Words that a reader passes over when comparing labels.
const NOISE: [&str; 9] = ["the", "inc", "corp", "corporation", "co", "ltd", "plc", "fy", "fiscal"];

/// One conversation of a set.
#[derive(Debug, Clone, Deserialize)]
pub struct Dialogue {
    #[serde(default)]
    pub id: String,
    #[serde(default)]
    pub kind: String,
    /// Relative to the set in its file, and ready to open once loaded.
    pub sources: Vec<PathBuf>,
    pub turns: Vec<Question>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Question {
    pub q: String,
    /// Null where the question cannot be answered.
    #[serde(deserialize_with = "Value::deserialize")]
    pub expect: Value,
    /// An absolute one, in place of one part in a million.
    pub tolerance: Option<f64>,
    /// The expected number may lack the source's scale, or be a percentage without its sign.
    #[serde(default)]
    pub as_printed: bool,
    /// The code that gave the expected value. Training uses it to tell a right reading from a lucky one.
    #[serde(default)]
    pub how: Value,
}

/// Reads a set, and resolves its sources against its folder.
pub fn load(path: &Path) -> Result<Vec<Dialogue>, SourceError> {
    load_over(path, path.parent().unwrap_or(Path::new("")))
}

/// Reads a set whose sources are relative to `root`.
pub fn load_over(path: &Path, root: &Path) -> Result<Vec<Dialogue>, SourceError> {
    let failed = |problem: &dyn fmt::Display| SourceError::new(path.display().to_string(), problem);
    let text = std::fs::read_to_string(path).map_err(|error| failed(&error))?;
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter(|(_, line)| !line.trim().is_empty());
    let dialogue = |(number, line): (usize, &str)| {
        let mut dialogue: Dialogue = serde_json::from_str(line).map_err(|error| {
            let form = r#"Write each line as {"sources": ["a.csv"], "turns": [{"q": "...", "expect": 1}]}"#;
            failed(&error).at(format!("line {number}")).fix(form)
        })?;
        for source in dialogue.sources.iter_mut().filter(|source| !source.to_string_lossy().contains("://")) {
            *source = root.join(&source);
        }
        Ok(dialogue)
    };
    lines.map(dialogue).collect()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Right,
    /// No answer where there was one, or only doubt where there was none.
    Declined,
    /// Another answer than the expected one, or an error.
    Wrong,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["right", "declined", "wrong"][*self as usize])
    }
}

impl Question {
    /// Judges a reply in the JSON form of `tieout ask --json`.
    pub fn judge(&self, reply: &Value) -> Verdict {
        let answer = &reply["answer"];
        let scale = answer["scale"].as_f64().unwrap_or(1.0);
        match reply["status"].as_str() {
            Some("unanswerable") if self.expect.is_null() => Verdict::Right,
            Some("unanswerable" | "unsure") => Verdict::Declined,
            Some("answered") if self.accepts(&answer["value"], scale, answer["unit"] == "percent") => Verdict::Right,
            _ => Verdict::Wrong,
        }
    }

    /// Whether an answer's value is the expected one.
    pub fn accepts(&self, value: &Value, scale: f64, is_percent: bool) -> bool {
        let matches = |value: &Value| same(value, &self.expect, self.tolerance);
        let printed =
            |number: f64| matches(&(number / scale).into()) || is_percent && matches(&(number * 100.0).into());
        !self.expect.is_null() && (matches(value) || self.as_printed && value.as_f64().is_some_and(printed))
    }
}

/// Whether `got` is what was wanted. Lists, and the cells of a row, match in any order.
pub fn same(got: &Value, want: &Value, tolerance: Option<f64>) -> bool {
    match (got, want) {
        (_, Value::Object(wanted)) => pairs(got).is_some_and(|pairs| {
            let is_given = |(label, value): (&String, &Value)| {
                pairs.iter().any(|(k, v)| same(k, &label.as_str().into(), None) && same(v, value, tolerance))
            };
            pairs.len() == wanted.len() && wanted.iter().all(is_given)
        }),
        // Labels with their numbers, where only one of the two may have been asked for.
        (Value::Object(given), _) => {
            let labels: Value = given.keys().cloned().collect();
            let values: Value = given.values().cloned().collect();
            let rows: Value = given.iter().map(|(label, value)| serde_json::json!([label, value])).collect();
            [labels, values, rows].iter().any(|form| same(form, want, tolerance))
        }
        (Value::Array(_), _) | (_, Value::Array(_)) => {
            let mut left: Vec<&Value> = as_list(got).iter().collect();
            let mut take = |item| left.iter().position(|other| same(other, item, tolerance)).map(|at| left.remove(at));
            as_list(got).len() == as_list(want).len() && as_list(want).iter().all(|item| take(item).is_some())
        }
        _ => same_single(got, want, tolerance),
    }
}

fn as_list(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn pairs(value: &Value) -> Option<Vec<(Value, &Value)>> {
    match value {
        Value::Object(entries) => Some(entries.iter().map(|(label, value)| (label.as_str().into(), value)).collect()),
        Value::Array(rows) => rows
            .iter()
            .map(|row| row.as_array().filter(|row| row.len() == 2).map(|row| (row[0].clone(), &row[1])))
            .collect(),
        _ => None,
    }
}

fn same_single(got: &Value, want: &Value, tolerance: Option<f64>) -> bool {
    if let (Some(got), Some(want)) = (got.as_f64(), want.as_f64()) {
        let allowed = tolerance.unwrap_or((1e-6 * want.abs()).min(1e3));
        return (got - want).abs() <= allowed.max(1e-9 * want.abs()).max(1e-12);
    }
    let (got, want) = (label(got), label(want));
    let month = want.parse::<chrono::Month>().ok().filter(|month| month.name().len() == want.len());
    // A month may come with its year: "March 2024" or "2024-03".
    let is_year = |text: &str| text.len() == 4 && text.bytes().all(|byte| byte.is_ascii_digit());
    got == want
        || month.zip(got.split_once(' ')).is_some_and(|(month, (first, second))| {
            first == want && is_year(second) || is_year(first) && second == format!("{:02}", month.number_from_month())
        })
}

/// Text as a reader compares it: without case, accents, inner punctuation or a company's suffix.
pub fn label(value: &Value) -> String {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^-|\d+|\p{L}+|[+#-]+$").expect("a valid pattern"));
    let text = match value {
        Value::Bool(truth) => return if *truth { "yes" } else { "no" }.into(),
        Value::String(text) => text.clone(),
        Value::Number(number) => number.as_f64().unwrap_or_default().to_string(),
        _ => "none".into(),
    };
    let plain: String = text.trim().nfkd().filter(|c| !is_combining_mark(*c)).collect();
    let plain = plain.to_lowercase().replace('ß', "ss");
    let words: Vec<_> = WORD.find_iter(&plain).map(|word| word.as_str()).filter(|word| !NOISE.contains(word)).collect();
    if words.is_empty() { plain } else { words.join(" ") }
}

/// Counts of verdicts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    pub right: usize,
    pub declined: usize,
    pub wrong: usize,
}

impl Tally {
    pub fn add(&mut self, verdict: Verdict) {
        *[&mut self.right, &mut self.declined, &mut self.wrong][verdict as usize] += 1;
    }

    pub fn turns(&self) -> usize {
        self.right + self.declined + self.wrong
    }

    pub fn share(&self, verdict: Verdict) -> f64 {
        [self.right, self.declined, self.wrong][verdict as usize] as f64 / self.turns().max(1) as f64
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let share = |verdict| format!("{:.1}% {verdict}", self.share(verdict) * 100.0);
        write!(
            f,
            "{} of {} turns",
            [Verdict::Right, Verdict::Declined, Verdict::Wrong].map(share).join(", "),
            self.turns()
        )
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_match_as_a_reader_would_match_them() {
        for (got, want, is_same) in [
            (json!(1_000_000.5), json!(1_000_000), true),
            (json!(1.001), json!(1), false),
            (json!("The Nestlé Corp."), json!("nestle"), true),
            (json!("A+"), json!("A-"), false),
            (json!("-5"), json!("5"), false),
            (json!("2014"), json!(2014.0), true),
            (json!(true), json!("Yes"), true),
            (json!("2024-03"), json!("March"), true),
            (json!("2024-04"), json!("March"), false),
            (json!(["b", "a"]), json!(["a", "b"]), true),
            (json!(["a", "a"]), json!(["a", "b"]), false),
            (json!(["a", "b"]), json!("a"), false),
            (json!({"North": 3}), json!("north"), true),
            (json!({"North": 3}), json!(3), true),
            (json!([["North", 3]]), json!({"north": 3}), true),
            (json!({"North": 3, "South": 4}), json!({"North": 4, "South": 3}), false),
        ] {
            assert_eq!(same(&got, &want, None), is_same, "{got} and {want}");
        }
    }

    #[test]
    fn a_decline_is_right_only_where_there_is_no_answer() {
        let question =
            |expect: Value| Question { q: String::new(), expect, tolerance: None, as_printed: true, how: Value::Null };
        let answered = json!({"status": "answered", "answer": {"value": 2e6, "scale": 1e6}});
        assert_eq!(question(json!(2)).judge(&answered), Verdict::Right);
        assert_eq!(question(Value::Null).judge(&answered), Verdict::Wrong);
        assert_eq!(question(Value::Null).judge(&json!({"status": "unanswerable"})), Verdict::Right);
        assert_eq!(question(Value::Null).judge(&json!({"status": "unsure"})), Verdict::Declined);
        assert_eq!(question(json!(2)).judge(&json!({"status": "unanswerable"})), Verdict::Declined);
        assert_eq!(question(json!(2)).judge(&json!({"status": "error"})), Verdict::Wrong);
    }
}
