//! What a model is shown of the data and the conversation, cut to a budget of tokens.

mod budget;
mod filings;
mod glossary;
mod links;
mod passages;
mod tables;
mod topic;

use tieout_core::program::identifier;
use tieout_core::{Catalog, Outcome, Turn, Value};

pub use self::budget::estimate;
use self::budget::{cost, first_within, section};
use self::passages::Passage;
pub use self::passages::{Figure, Focus};
use self::tables::Tables;
use self::topic::Topic;
use crate::Share;
use crate::prompts::filled;

const MOST_TURNS: usize = 10;
const MOST_RESULT_ROWS: usize = 12;
const LONGEST_CELL: usize = 120;

pub struct Context<'a> {
    catalog: &'a Catalog,
    question: &'a str,
    history: &'a [Turn],
    share: Share,
    topic: Topic,
}

/// Lines of the data, for a model that is to read them itself.
pub struct Reading {
    pub prompt: String,
    passages: Vec<Passage>,
    /// Nearest first.
    pub shown: Vec<usize>,
}

impl Reading {
    pub fn figures(&self) -> Vec<&Figure> {
        self.shown.iter().flat_map(|&index| &self.passages[index].figures).collect()
    }
}

impl<'a> Context<'a> {
    pub fn new(catalog: &'a Catalog, question: &'a str, history: &'a [Turn], share: Share) -> Context<'a> {
        let earlier = history.iter().rev().map(|turn| turn.question.as_str());
        Context { catalog, question, history, share, topic: Topic::new(std::iter::once(question).chain(earlier)) }
    }

    /// The prompt from which to write SQL.
    pub fn for_sql(&self, tokens: usize, focus: &Focus) -> String {
        self.prompt(self.data_for_sql(tokens.saturating_sub(estimate(self.question) + 20), focus), &[])
    }

    /// What varies most comes last, so that servers can reuse the rest.
    pub fn data_for_sql(&self, tokens: usize, focus: &Focus) -> String {
        let turns = self.turns(tokens * 3 / 10);
        let glossary = first_within(tokens / 10, glossary::lines(self.catalog, &self.topic));
        let shares_values = self.share > Share::Schema;
        let links = if shares_values { links::find(self.catalog, &self.topic) } else { Vec::new() };
        let heading = "Values that the question may mean:";
        let linked = section(tokens / 8, heading, links.iter().map(|link| link.line.clone()));
        let guides = first_within(tokens / 2, self.guides());
        let left = tokens.saturating_sub(cost(&turns) + cost(&glossary) + cost(&linked) + cost(&guides));

        let retrieves =
            shares_values && (!self.catalog.reports.is_empty() || self.catalog.filings.is_some() || !focus.is_all());
        let for_tables = if retrieves { left * 3 / 5 } else { left };
        let holders: Vec<usize> = links.iter().map(|link| link.table).collect();
        let tables =
            Tables { catalog: self.catalog, topic: &self.topic, share: self.share }.lines(for_tables, &holders);
        let retrieved = if retrieves { self.retrieved(left.saturating_sub(cost(&tables)), focus) } else { Vec::new() };
        block(&[tables, guides, retrieved, linked, glossary, turns].concat())
    }

    /// The prompt from which to answer without SQL.
    pub fn for_reading(&self, tokens: usize, focus: &Focus, numbered: bool) -> Reading {
        let latest =
            self.history.iter().rev().take(MOST_TURNS).map(|turn| format!("Earlier question: {}", turn.question));
        let mut earlier = first_within(tokens / 4, latest);
        earlier.reverse();
        let tokens = tokens.saturating_sub(estimate(self.question) + cost(&earlier) + 20);
        let passages = self.passages(focus, false);
        let shown = passages::nearest(&passages, &self.topic, focus, tokens);
        Reading { prompt: self.prompt(block(&passages::lines(&passages, &shown, numbered)), &earlier), passages, shown }
    }

    fn passages(&self, focus: &Focus, for_sql: bool) -> Vec<Passage> {
        let mut passages = passages::of_reports(self.catalog, for_sql);
        if !for_sql || !focus.is_all() {
            passages.extend(passages::of_tables(self.catalog, focus));
        }
        passages
    }

    fn prompt(&self, data: String, earlier: &[String]) -> String {
        format!(
            "{data}{}Question: {}",
            earlier.iter().map(|line| format!("{line}\n")).collect::<String>(),
            self.question
        )
    }

    /// How to query the shapes whose tables do not explain themselves.
    fn guides(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(report) = self.catalog.reports.first() {
            let (facts, text) = (identifier(&report.name), identifier(&report.sentence_table()));
            lines.push(filled("guide.report", &[("facts", &facts), ("text", &text)]));
        }
        if let Some(filings) = &self.catalog.filings {
            lines.extend(
                filled("guide.filings", &[("fact", &identifier(&filings.fact_table))]).lines().map(String::from),
            );
        }
        for report in self.catalog.reports.iter().filter(|_| self.share > Share::Schema) {
            let entity = report.entity.as_ref().map(|entity| format!(" of {entity}")).unwrap_or_default();
            let quarter = report.period.quarter.filter(|_| report.period.months != Some(12));
            let quarter = quarter.map(|quarter| format!(" quarter {quarter} of")).unwrap_or_default();
            let year = report.period.year.map(|year| format!(" for{quarter} fiscal {year}")).unwrap_or_default();
            lines.push(format!("{} is the report{entity}{year}.", identifier(&report.name)));
        }
        lines
    }

    fn retrieved(&self, tokens: usize, focus: &Focus) -> Vec<String> {
        let passages = self.passages(focus, true);
        let for_filings = if passages.is_empty() { tokens } else { tokens / 3 };
        let of_filings = self.catalog.filings.iter().flat_map(|filings| filings::lines(filings, &self.topic));
        let mut lines = first_within(for_filings, of_filings);
        let heading = match self.catalog.reports.first() {
            Some(report) => filled("guide.report_lines", &[("facts", &identifier(&report.name))]),
            None => "The rows and fields that matter:".into(),
        };
        let left = tokens.saturating_sub(cost(&lines));
        let chosen = passages::nearest(&passages, &self.topic, focus, left.saturating_sub(estimate(&heading) + 1));
        lines.extend(section(left, &heading, passages::lines(&passages, &chosen, false)));
        lines
    }

    /// The latest turns that fit, each with its program and result if there is room for them.
    fn turns(&self, tokens: usize) -> Vec<String> {
        let mut lines = Vec::new();
        for turn in self.history.iter().rev().take(MOST_TURNS) {
            let question = format!("Earlier question: {}", shortened(&turn.question, 600));
            // The built-in planner's programs hold values that it found in the data.
            let is_shared = |plan: &&tieout_core::Plan| {
                self.share > Share::Schema || matches!(plan.program.node, tieout_core::program::Node::Sql(_))
            };
            let plan = turn.plan.as_ref().filter(|_| turn.outcome.is_some()).filter(is_shared);
            let sql = plan.map(|plan| format!("Its query: {}", one_line(&plan.program.sql())));
            let reading = plan.map(|plan| format!("It was read as: {}", plan.program.text));
            let result = turn.outcome.as_ref().filter(|_| self.share > Share::Schema);
            let result = result.map(|outcome| format!("Its result: {}", result_rows(outcome).join("; ")));
            let with = |program: &Option<String>| {
                [Some(&question), program.as_ref(), result.as_ref()].into_iter().flatten().cloned().collect()
            };
            let forms: [Vec<String>; 3] = [with(&sql), with(&reading), vec![question.clone()]];
            let Some(form) = forms.into_iter().find(|form| cost(form) + cost(&lines) <= tokens) else { break };
            lines.splice(0..0, form);
        }
        lines
    }
}

/// A query on one line. A comment would swallow the rest of it, so whole-line comments go.
fn one_line(sql: &str) -> String {
    sql.lines().map(str::trim).filter(|line| !line.starts_with("--")).collect::<Vec<_>>().join(" ")
}

pub fn block(lines: &[String]) -> String {
    if lines.is_empty() { String::new() } else { format!("<data>\n{}\n</data>\n", inert(lines)) }
}

/// Lines from a source, with nothing that could end their block, open a fence or pass for a chat's own marks.
pub fn inert(lines: &[String]) -> String {
    let inert = |line: &String| {
        line.replace(char::is_control, " ").replace("```", "'''").replace("<|", "< |").replace("</", "< /")
    };
    lines.iter().map(inert).collect::<Vec<_>>().join("\n")
}

pub fn shortened(text: &str, most: usize) -> String {
    let text = text.replace(char::is_control, " ");
    text.char_indices().nth(most).map_or(text.clone(), |(end, _)| format!("{}…", &text[..end]))
}

fn printed(value: &Value) -> String {
    match value {
        Value::Null => "NULL".into(),
        // Twelve digits hide the noise of floating point.
        Value::Number(number) if number.fract() != 0.0 => {
            format!("{number:.11e}").parse().unwrap_or(*number).to_string()
        }
        other => shortened(&other.to_string(), LONGEST_CELL),
    }
}

fn printed_rows(rows: impl Iterator<Item = Vec<Value>>) -> impl Iterator<Item = String> {
    rows.map(|row| row.iter().take(60).map(printed).collect::<Vec<_>>().join(" | "))
}

/// The first rows of a result.
pub fn result_rows(outcome: &Outcome) -> Vec<String> {
    let mut lines = first_within(400, printed_rows(outcome.rows.iter().take(MOST_RESULT_ROWS).cloned()));
    match outcome.rows.len() - lines.len() {
        0 if lines.is_empty() => lines.push("no rows".into()),
        0 => {}
        more => lines.push(format!("and {more} more rows")),
    }
    lines
}
