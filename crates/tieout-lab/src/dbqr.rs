//! DBQR-QA's heuristic scorer, in which the JSON type of the gold answer picks the rule.

use std::cmp::Ordering;

use serde_json::Value;

use crate::questions::{Question, Verdict};

/// Judges a reply in the JSON form of `tieout ask --json`. A gold answer of null is never matched.
pub fn judge(question: &Question, reply: &Value) -> Verdict {
    match reply["status"].as_str() {
        Some("answered") if matches(&reply["answer"]["value"], &question.expect) => Verdict::Right,
        Some("unanswerable" | "unsure") => Verdict::Declined,
        _ => Verdict::Wrong,
    }
}

fn matches(got: &Value, gold: &Value) -> bool {
    match (got, gold) {
        (Value::Array(got), Value::Array(gold)) => {
            got.len() == gold.len()
                && sorted(got).into_iter().zip(sorted(gold)).all(|(got, gold)| matches_single(got, gold))
        }
        (Value::Object(got), Value::Object(gold)) => {
            got.len() == gold.len()
                && gold.iter().all(|(key, gold)| got.get(key).is_some_and(|got| matches_single(got, gold)))
        }
        _ => matches_single(got, gold),
    }
}

/// By raw value, before any change of case.
fn sorted(items: &[Value]) -> Vec<&Value> {
    let mut items: Vec<&Value> = items.iter().collect();
    items.sort_by(|a, b| match (a.as_f64(), b.as_f64()) {
        (Some(a), Some(b)) => a.total_cmp(&b),
        (Some(_), None) => Ordering::Less,
        (None, Some(_)) => Ordering::Greater,
        (None, None) => text(a).cmp(&text(b)),
    });
    items
}

/// The benchmark words a truth value as yes or no.
fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Bool(truth) => if *truth { "yes" } else { "no" }.into(),
        other => other.to_string(),
    }
}

fn matches_single(got: &Value, gold: &Value) -> bool {
    let written = got.as_str().map(str::trim);
    match gold {
        Value::String(_) | Value::Bool(_) => text(got).trim().to_lowercase() == text(gold).trim().to_lowercase(),
        Value::Number(gold) if gold.is_f64() => {
            let number = got.as_f64().or_else(|| written?.parse().ok());
            number.zip(gold.as_f64()).is_some_and(|(got, gold)| format!("{got:.2}") == format!("{gold:.2}"))
        }
        Value::Number(gold) => {
            let whole = got.as_f64().map(|number| number.trunc() as i64).or_else(|| written?.parse().ok());
            whole.is_some() && whole == gold.as_i64()
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::matches;

    #[test]
    fn the_type_of_the_gold_answer_picks_the_rule() {
        for (got, gold, is_right) in [
            (json!(" Higher "), json!("higher"), true),
            (json!("greater"), json!("higher"), false),
            (json!(3.9), json!(3), true),
            (json!("3"), json!(3), true),
            (json!("3.0"), json!(3), false),
            (json!(0.124), json!(0.12), true),
            (json!(2_000_000_000.5), json!(2_000_000_000.0), false),
            (json!(["b", "a"]), json!(["a", "b"]), true),
            (json!(["B", "a"]), json!(["a", "b"]), false),
            (json!("a"), json!(["a"]), false),
            (json!({"A": 1.004}), json!({"A": 1.0}), true),
            (json!({"a": 1}), json!({"A": 1}), false),
            (json!([[1]]), json!([[1]]), false),
            (json!(null), json!(null), false),
        ] {
            assert_eq!(matches(&got, &gold), is_right, "{got} and {gold}");
        }
    }
}
