//! Prints replies and tables for people. Styles are dropped by the stream unless it is a terminal.

use std::io::{Result, Write};

use anstyle::{AnsiColor, Style};
use tieout::{Alternative, Answer, Evidence, Reasoning, Reply, Status};
use unicode_width::UnicodeWidthStr;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const DOUBT: Style = AnsiColor::Yellow.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();

const MOST_EVIDENCE: usize = 6;

/// Text from a source, with the control characters that could drive a terminal replaced.
pub fn harmless(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect()
}

pub fn error(out: &mut dyn Write, message: &str) -> Result<()> {
    writeln!(out, "{BAD}error:{BAD:#} {}", harmless(message))
}

/// A line with its label in the margin.
pub fn labelled(out: &mut dyn Write, label: &str, text: &str) -> Result<()> {
    writeln!(out, "  {DIM}{label:<8}{DIM:#} {}", harmless(text))
}

/// The answer, with at most `most_rows` of its rows, and how it came about.
pub fn reply(out: &mut dyn Write, reply: &Reply, most_rows: usize) -> Result<()> {
    if let Some(found) = &reply.answer {
        answer(out, found, most_rows)?;
        found.wording.iter().try_for_each(|wording| labelled(out, "in words", wording))?;
    }
    if let Some(reason) = &reply.reason {
        match reply.status {
            Status::Unanswerable => writeln!(out, "{DOUBT}No answer.{DOUBT:#} {}", harmless(&reason.message))?,
            Status::Unsure => writeln!(out, "{DOUBT}Not sure.{DOUBT:#} {}", harmless(&reason.message))?,
            _ => error(out, &reason.message)?,
        }
    }
    if let Some(reading) = reply.reading.as_ref().filter(|_| reply.planner.as_deref() != Some("user")) {
        labelled(out, "read as", reading)?;
    }
    for step in &reply.steps {
        labelled(out, "step", &format!("{} = {}", step.text, step.printed))?;
    }
    evidence(out, &reply.evidence, MOST_EVIDENCE)?;
    reply.notes.iter().try_for_each(|note| labelled(out, "note", note))?;
    if let Some(tokens) = reply.tokens.filter(|tokens| tokens.requests > 0) {
        let (input, output, cached) = (tokens.input, tokens.output, tokens.cached);
        labelled(
            out,
            "model",
            &format!("{input} tokens in and {output} out; {cached} of {} replies cached", tokens.requests),
        )?;
    }
    alternatives(out, &reply.alternatives)
}

/// The kinds of step that an answer took.
pub fn reasoning(out: &mut dyn Write, reasoning: &Reasoning) -> Result<()> {
    for step in &reasoning.steps {
        labelled(out, "how", &format!("{}: {}", step.kind, step.text))?;
    }
    reasoning.composition.iter().try_for_each(|composition| labelled(out, "composed", &format!("by {composition}")))
}

pub fn evidence(out: &mut dyn Write, evidence: &[Evidence], most: usize) -> Result<()> {
    evidence.iter().take(most).try_for_each(|entry| labelled(out, "from", &entry.to_string()))?;
    match evidence.len().saturating_sub(most) {
        0 => Ok(()),
        more => labelled(out, "from", &format!("{more} more places")),
    }
}

pub fn alternatives(out: &mut dyn Write, alternatives: &[Alternative]) -> Result<()> {
    for (number, alternative) in (1..).zip(alternatives) {
        let (reading, answer) = (harmless(&alternative.reading), harmless(&alternative.answer.text));
        let chance = alternative.confidence * 100.0;
        writeln!(out, "  {number}. {reading}: {BOLD}{answer}{BOLD:#} {DIM}({chance:.0}% likely){DIM:#}")?;
    }
    Ok(())
}

fn answer(out: &mut dyn Write, answer: &Answer, most_rows: usize) -> Result<()> {
    let (columns, rows) = tieout::internal::printed(answer);
    if rows.is_empty() || rows.len() == 1 && columns.len() == 1 {
        return writeln!(out, "{GOOD}{}{GOOD:#}", harmless(&answer.text));
    }
    table(out, columns, &rows[..rows.len().min(most_rows)])?;
    match rows.len().saturating_sub(most_rows) {
        0 => Ok(()),
        more => writeln!(out, "{DIM}and {more} more rows{DIM:#}"),
    }
}

/// Columns side by side, with numbers to the right.
pub fn table(out: &mut dyn Write, header: &[impl AsRef<str>], rows: &[Vec<String>]) -> Result<()> {
    let header: Vec<String> = header.iter().map(|name| harmless(name.as_ref())).collect();
    let rows: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(|cell| harmless(cell)).collect()).collect();
    let layout = |(column, name): (usize, &String)| {
        let cells = || rows.iter().map(move |row| &row[column]).filter(|cell| !cell.is_empty());
        (cells().chain([name]).map(|cell| cell.width()).max().unwrap_or(0), cells().all(|cell| is_figure(cell)))
    };
    let layouts: Vec<(usize, bool)> = header.iter().enumerate().map(layout).collect();
    let line = |cells: &[String]| {
        let padded = cells.iter().zip(&layouts).map(|(cell, (width, to_right))| {
            let padding = " ".repeat(width - cell.width());
            if *to_right { padding + cell } else { format!("{cell}{padding}") }
        });
        padded.collect::<Vec<_>>().join("  ").trim_end().to_string()
    };
    writeln!(out, "{BOLD}{}{BOLD:#}", line(&header))?;
    rows.iter().try_for_each(|row| writeln!(out, "{}", line(row)))
}

fn is_figure(cell: &str) -> bool {
    let digits = cell.trim_start_matches(['-', '$', '€', '£', '¥', '₹']).split(' ').next().unwrap_or_default();
    digits.starts_with(|c: char| c.is_ascii_digit()) && digits.chars().all(|c| c.is_ascii_digit() || ",.%".contains(c))
}
