//! Turns benchmarks and question sets into conversations to learn from.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use tieout_core::{Report, SourceError};
use tieout_plan_reports::train::{Course, Expected, Lesson};
use tieout_plan_reports::{Answer, Calc, FigureId, Index, Units};
use tieout_read::report::{Block, from_blocks};

use super::hash;
use super::pages::{Benchmark, Record, Turn, read_json};
use super::steps::{Steps, number, printed_as};
use crate::questions;

/// Labels write a percentage both as `5%` and as `5`.
pub(super) const AS_PRINTED: &[Units] = &[Units::Printed, Units::Digits];

pub fn index_of(report: Report) -> Arc<Index> {
    Arc::new(Index::new(vec![Arc::new(report)]))
}

pub(super) fn course(index: &Arc<Index>, lessons: Vec<Lesson>, group: u64) -> Course {
    Course {
        index: index.clone(),
        lessons,
        hidden: Vec::new(),
        always_computes: false,
        weight: 1.0,
        judge_weight: if group.is_multiple_of(3) { 0.2 } else { 0.0 },
        group,
    }
}

pub(super) fn answer_json(answer: &Answer) -> Value {
    match answer {
        Answer::Number(number) => (*number).into(),
        Answer::Truth(truth) => (*truth).into(),
        Answer::Label(label) => label.as_str().into(),
        Answer::Series(points) => points.iter().cloned().collect(),
    }
}

pub(super) fn expected(value: &Value, tolerance: Option<f64>) -> Expected {
    let wanted = value.clone();
    match value.as_f64() {
        _ if value.is_null() => Expected::Unanswerable,
        Some(number) if !(1990.0..2040.0).contains(&number) || number.fract() != 0.0 => {
            Expected::Numbers(vec![(number, tolerance.unwrap_or(number.abs() * 1e-6))])
        }
        _ => Expected::Other(Arc::new(move |answer| match (answer, &wanted) {
            (Answer::Truth(truth), Value::Bool(wanted)) => truth == wanted,
            (Answer::Label(_), Value::String(_) | Value::Number(_)) | (Answer::Series(_), Value::Object(_)) => {
                questions::same(&answer_json(answer), &wanted, tolerance)
            }
            _ => false,
        })),
    }
}

pub(super) fn lesson(index: &Index, record: &Record, turn: &Turn) -> Lesson {
    let table = &record.page.table;
    let expected = match turn.answer.as_f64() {
        Some(answer) => {
            // A share that the label multiplies by 100 is the same share.
            let is_share = is_in_percent(&turn.program) && !turn.question.contains("100");
            Expected::Numbers([(answer, 6e-6)].into_iter().chain(is_share.then_some((answer / 100.0, 6e-8))).collect())
        }
        None => expected(&Value::Bool(turn.answer == "yes"), None),
    };
    let numbers = turn.program.operands(table).into_iter().filter_map(|token| number(&token));
    Lesson {
        question: turn.question.clone(),
        expected,
        units: AS_PRINTED,
        figures: Some(numbers.flat_map(|value| printed_as(index, value)).collect()),
        calc: turn.program.to_calc(index, table),
    }
}

/// The figures whose digits are in a text.
pub(super) fn figures_in(index: &Index, text: &str) -> Vec<FigureId> {
    let numbers = text.split(|c: char| !c.is_ascii_digit() && !",.".contains(c)).filter_map(number);
    numbers.flat_map(|value| printed_as(index, value)).collect()
}

fn is_in_percent(program: &Steps) -> bool {
    program.steps.len() > 1
        && program.steps.last().is_some_and(|last| last.operation == "multiply" && last.arguments[1] == "const_100")
}

pub(super) fn of_record(index: &Arc<Index>, record: &Record) -> Course {
    let lessons = record.turns.iter().map(|turn| lesson(index, record, turn)).collect();
    let course = course(index, lessons, hash(&record.page.filename));
    match record.benchmark {
        // Real conversations are scarce.
        Benchmark::ConvFinQa => Course { weight: 2.0, ..course },
        Benchmark::FinQa => Course { always_computes: true, judge_weight: 0.0, ..course },
    }
}

#[derive(Deserialize)]
struct TatPage {
    table: TatTable,
    paragraphs: Vec<TatParagraph>,
    questions: Vec<TatQuestion>,
}

#[derive(Deserialize)]
struct TatTable {
    uid: String,
    table: Vec<Vec<String>>,
}

#[derive(Deserialize)]
struct TatParagraph {
    text: String,
}

#[derive(Deserialize)]
struct TatQuestion {
    question: String,
    answer: Value,
    derivation: String,
    answer_type: String,
    scale: String,
}

/// A course for each page of TAT-QA, with those of its questions that a number or a label answers.
pub(super) fn tatqa(path: &Path) -> Result<Vec<Course>, SourceError> {
    let course = |page: TatPage| {
        let paragraph = |paragraph: &TatParagraph| Block::Paragraph { text: paragraph.text.clone(), page: None };
        // The table's place on its page is not given; it mostly follows the first short paragraphs.
        let lead = page.paragraphs.iter().position(|it| it.text.trim_end().ends_with(':')).map_or(1, |at| at + 1);
        let mut blocks: Vec<Block> = page.paragraphs.iter().map(paragraph).collect();
        blocks.insert(lead.min(blocks.len()), Block::Table { rows: page.table.table, page: None });
        let index = index_of(from_blocks("page", page.table.uid.as_str().into(), blocks));
        let lessons = page.questions.iter().filter_map(|question| tat_lesson(&index, question)).collect();
        Course { weight: 0.35, judge_weight: 0.0, ..course(&index, lessons, hash(&page.table.uid)) }
    };
    Ok(read_json::<Vec<TatPage>>(path)?.into_iter().map(course).collect())
}

fn tat_lesson(index: &Index, asked: &TatQuestion) -> Option<Lesson> {
    let figures_in = |text: &str| figures_in(index, text);
    let (expected, figures) = match (asked.answer_type.as_str(), asked.answer.as_array().map(Vec::as_slice)) {
        ("arithmetic", _) => {
            let answer = asked.answer.as_f64()?;
            let as_fraction = (asked.scale == "percent").then_some((answer / 100.0, 5.1e-5));
            (
                Expected::Numbers([(answer, 5.1e-3)].into_iter().chain(as_fraction).collect()),
                figures_in(&asked.derivation),
            )
        }
        ("span", Some([label])) if asked.derivation.contains(['<', '>']) => {
            (expected(label, None), figures_in(&asked.derivation))
        }
        ("span", Some([Value::String(span)]))
            if span.len() < 18 && !asked.question.starts_with("Wh") | asked.question.starts_with("What") =>
        {
            let figures = figures_in(span);
            let value = Calc::Figure(*figures.first()?).value(index, Units::Digits)?;
            let is_negative = span.contains(['(', '-']);
            (Expected::Numbers(vec![(if is_negative { -value.abs() } else { value.abs() }, 1e-9)]), figures)
        }
        _ => return None,
    };
    (!figures.is_empty()).then(|| Lesson {
        question: asked.question.clone(),
        expected,
        units: AS_PRINTED,
        figures: Some(figures),
        calc: None,
    })
}
