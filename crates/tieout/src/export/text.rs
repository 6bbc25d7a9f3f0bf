//! Markdown and CSV. Text from users and sources is escaped, so that it never becomes markup or a formula.

use tieout_core::Value;

use crate::{Answer, Reply};

const MOST_PLACES: usize = 25;

pub fn markdown(replies: &[Reply]) -> String {
    replies.iter().map(section).collect::<Vec<_>>().join("\n")
}

fn section(reply: &Reply) -> String {
    let mut blocks = vec![format!("## {}", escaped(&reply.question))];
    blocks.extend(reply.answer.as_ref().map(answer));
    blocks.extend(reply.reason.iter().map(|reason| format!("**No answer.** {}", escaped(&reason.message))));
    let mut facts: Vec<(&str, String)> = reply.reading.iter().map(|reading| ("Read as", reading.clone())).collect();
    facts.extend(reply.steps.iter().map(|step| ("Step", format!("{} = {}", step.text, step.printed))));
    facts.extend(reply.evidence.iter().map(|evidence| ("From", evidence.to_string())));
    facts.extend(reply.notes.iter().map(|note| ("Note", note.clone())));
    if !facts.is_empty() {
        blocks.push(
            facts.iter().map(|(label, text)| format!("- {label}: {}", escaped(text))).collect::<Vec<_>>().join("\n"),
        );
    }
    blocks.extend(reply.sql.as_deref().map(fenced));
    blocks.join("\n\n") + "\n"
}

fn answer(answer: &Answer) -> String {
    let outcome = &answer.printed.outcome;
    if outcome.single().is_some() || outcome.rows.is_empty() {
        return format!("**{}**", escaped(&answer.text));
    }
    let line =
        |cells: &Vec<String>| format!("| {} |", cells.iter().map(|cell| escaped(cell)).collect::<Vec<_>>().join(" | "));
    let mut lines = vec![line(&outcome.columns), "|".to_string() + &"---|".repeat(outcome.columns.len())];
    lines.extend(answer.printed.rows().iter().map(line));
    lines.join("\n")
}

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.trim().chars() {
        if "\\`*_[]<>|#&~$".contains(c) {
            escaped.push('\\');
        }
        escaped.push(if c.is_control() { ' ' } else { c });
    }
    escaped
}

/// In a fence longer than any inside it.
fn fenced(sql: &str) -> String {
    let longest = sql.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}sql\n{sql}\n{fence}")
}

/// One record for each value of each answer.
pub fn csv(replies: &[Reply]) -> Result<Vec<u8>, csv::Error> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer
        .write_record(["turn", "question", "status", "item", "value", "unit", "reading", "sql", "evidence", "notes"])?;
    for (turn, reply) in (1..).zip(replies) {
        let status = serde_json::to_value(reply.status).unwrap_or_default();
        let unit = reply.answer.as_ref().and_then(|answer| answer.unit.as_deref());
        let mut details = [reply.reading.clone(), reply.sql.clone(), Some(evidence(reply)), Some(notes(reply))];
        for (item, value) in reply.answer.as_ref().map_or_else(|| vec![Default::default()], items) {
            let head = [
                Value::from(turn),
                reply.question.as_str().into(),
                status.as_str().into(),
                item.into(),
                value,
                unit.into(),
            ];
            // They are given once, as an answer may have many thousands of values.
            let tail = std::mem::take(&mut details).map(Value::from);
            writer.write_record(head.iter().chain(&tail).map(field))?;
        }
    }
    writer.into_inner().map_err(|error| error.into_error().into())
}

fn items(answer: &Answer) -> Vec<(String, Value)> {
    let outcome = &answer.printed.outcome;
    let of_row = |(number, row): (usize, &Vec<Value>)| match &row[..] {
        [value] => vec![(String::new(), value.clone())],
        [label, value] => vec![(label.to_string(), value.clone())],
        _ => outcome.columns.iter().map(|column| format!("row {number}: {column}")).zip(row.clone()).collect(),
    };
    let items: Vec<_> = (1..).zip(&outcome.rows).flat_map(of_row).collect();
    if items.is_empty() { vec![Default::default()] } else { items }
}

/// A spreadsheet would run text that starts like a formula, unless an apostrophe comes first.
fn field(value: &Value) -> String {
    match value {
        Value::Text(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => format!("'{text}"),
        other => other.to_string(),
    }
}

pub(super) fn evidence(reply: &Reply) -> String {
    crate::format::listed(reply.evidence.iter().map(ToString::to_string).collect(), "; ", MOST_PLACES)
}

/// The reason for no answer, and the notes.
pub(super) fn notes(reply: &Reply) -> String {
    let reason = reply.reason.iter().map(|reason| &reason.message);
    reason.chain(&reply.notes).cloned().collect::<Vec<_>>().join("; ")
}
