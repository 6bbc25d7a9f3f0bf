//! Lays out the tie-out workbook. Text is always written as a string, so it never becomes a formula.

use chrono::{Datelike, NaiveDateTime};
use rust_xlsxwriter::{Format, FormatAlign, Formula, Workbook, Worksheet, XlsxError};
use tieout_core::{Unit, Value};

use super::block::{Block, ROWS_SHEET};
use super::entry::Entry;
use super::formulas::{STEPS_SHEET, Step, Support, Writer};
use super::text;
use crate::saved::{Fingerprint, fingerprints};
use crate::{Answer, Conversation, Reason, ReasonKind, Reply};

/// A longer or wider answer gets a sheet of its own.
const MOST_ROWS_IN_PLACE: usize = 200;
const LONGEST_TEXT: usize = 32_767;
const CITED: u32 = 0xFF_E9A0;
const HEADING: u32 = 0xF1_F0EB;

type Written = Result<(), XlsxError>;

pub fn bytes(conversation: &Conversation) -> Result<Vec<u8>, Reason> {
    let mut support = Support::default();
    let mut answers = Vec::new();
    for (turn, reply) in conversation.turns().iter().zip(conversation.replies()) {
        let mut writer =
            Writer { support: &mut support, catalog: conversation.sources().catalog(), run: conversation.run() };
        let answered = turn.plan.as_ref().zip(turn.outcome.as_ref());
        answers
            .push((reply, answered.map(|(plan, outcome)| writer.entries(&plan.program, outcome)).unwrap_or_default()));
    }
    let sources = fingerprints(conversation.sources().basis())?;
    lay_out(&answers, &support, &sources)
        .map_err(|error| ReasonKind::Limit.because(format!("The workbook failed: {error}")))
}

fn lay_out(
    answers: &[(&Reply, Vec<Vec<Entry>>)],
    support: &Support,
    sources: &[Fingerprint],
) -> Result<Vec<u8>, XlsxError> {
    let mut sheets = answer_sheets(answers)?;
    if !support.steps.is_empty() {
        sheets.push(steps_sheet(&support.steps)?);
    }
    if !support.blocks.is_empty() {
        sheets.push(rows_sheet(&support.blocks)?);
    }
    let mut listed = headed("Sources", &[("Source", 50), ("SHA-256", 70)])?;
    for (row, Fingerprint { source, sha256 }) in (1..).zip(sources) {
        texts(&mut listed, row, 0, &[source, sha256.as_deref().unwrap_or_default()], &Format::new())?;
    }
    let mut workbook = Workbook::new();
    sheets.into_iter().chain([listed]).for_each(|sheet| workbook.push_worksheet(sheet));
    workbook.save_to_buffer()
}

fn answer_sheets(answers: &[(&Reply, Vec<Vec<Entry>>)]) -> Result<Vec<Worksheet>, XlsxError> {
    let columns = [("#", 4), ("Question", 42), ("Item", 20), ("Answer", 20), ("Unit", 9), ("Reading", 50)];
    let mut sheet = headed("Answers", &[&columns[..], &[("Notes", 40), ("Evidence", 40), ("SQL", 60)]].concat())?;
    let (mut row, mut apart) = (1, Vec::new());
    let (top, wrapped) =
        (Format::new().set_align(FormatAlign::Top), Format::new().set_align(FormatAlign::Top).set_text_wrap());
    for (number, (reply, entries)) in (1u32..).zip(answers) {
        sheet.write_number_with_format(row, 0, number, &top)?;
        texts(&mut sheet, row, 1, &[&reply.question], &wrapped)?;
        let unit = reply.answer.as_ref().map_or(&Unit::None, |answer| &answer.printed.unit);
        let reading = reply.reading.as_deref().unwrap_or_default();
        texts(&mut sheet, row, 4, &[unit.name().unwrap_or_default(), reading], &wrapped)?;
        let details = [&text::notes(reply), &text::evidence(reply), reply.sql.as_deref().unwrap_or_default()];
        texts(&mut sheet, row, 6, &details, &top)?;
        let is_large = entries.len() > MOST_ROWS_IN_PLACE || entries.iter().any(|cells| cells.len() > 2);
        match &reply.answer {
            None => texts(&mut sheet, row, 3, &["no answer"], &top)?,
            Some(answer) if entries.is_empty() => texts(&mut sheet, row, 3, &[&answer.text], &top)?,
            Some(answer) if is_large => {
                texts(&mut sheet, row, 3, &[&format!("see the sheet Answer {number}")], &top)?;
                apart.push(result_sheet(number, answer, entries)?);
            }
            Some(_) => {
                for (row, cells) in (row..).zip(entries) {
                    for ((column, unit), cell) in [(3, unit), (2, &Unit::None)].into_iter().zip(cells.iter().rev()) {
                        entry(
                            &mut sheet,
                            row,
                            column,
                            cell,
                            unit,
                            if column == 3 { top.clone().set_bold() } else { top.clone() },
                        )?;
                    }
                }
                row += entries.len() as u32 - 1;
            }
        }
        row += 1;
    }
    apart.insert(0, sheet);
    Ok(apart)
}

fn result_sheet(number: u32, answer: &Answer, entries: &[Vec<Entry>]) -> Result<Worksheet, XlsxError> {
    let columns: Vec<_> = answer.printed.outcome.columns.iter().map(|name| (name.as_str(), 18)).collect();
    let mut sheet = headed(&format!("Answer {number}"), &columns)?;
    for (row, cells) in (1..).zip(entries) {
        (0..)
            .zip(cells)
            .try_for_each(|(column, cell)| entry(&mut sheet, row, column, cell, &Unit::None, Format::new()))?;
    }
    Ok(sheet)
}

fn steps_sheet(steps: &[Step]) -> Result<Worksheet, XlsxError> {
    let mut sheet = headed(STEPS_SHEET, &[("Step", 80), ("Value", 20), ("SQL", 80)])?;
    for (row, step) in (1..).zip(steps) {
        texts(&mut sheet, row, 0, &[&step.text, "", &step.sql], &Format::new())?;
        entry(&mut sheet, row, 1, &step.entry, &step.unit, Format::new())?;
    }
    Ok(sheet)
}

fn rows_sheet(blocks: &[Block]) -> Result<Worksheet, XlsxError> {
    let mut sheet = Worksheet::new();
    let width = blocks.iter().map(|block| block.rows.names.len() + 1).max().unwrap_or(1);
    sheet.set_name(ROWS_SHEET)?.set_column_width(0, 34)?.set_column_range_width(1, width as u16, 15)?;
    let lit = || Format::new().set_background_color(CITED);
    for block @ Block { rows, worked, .. } in blocks {
        texts(&mut sheet, block.top, 0, &[&block.title], &Format::new().set_bold())?;
        let last = (!worked.is_empty()).then_some("For this row");
        let header: Vec<&str> =
            ["Source"].into_iter().chain(rows.names.iter().map(String::as_str)).chain(last).collect();
        texts(&mut sheet, block.top + 1, 0, &header, &heading())?;
        for (index, (place, values)) in rows.places.iter().zip(&rows.values).enumerate() {
            let row = block.row(index);
            texts(&mut sheet, row, 0, &[place], &Format::new())?;
            for (column, (value, unit)) in values.iter().zip(&rows.units).enumerate() {
                let format = if rows.cited.contains(&column) { lit() } else { Format::new() };
                entry(&mut sheet, row, column as u16 + 1, &Entry::plain(value.clone()), unit, format)?;
            }
            if let Some(worked) = worked.get(index) {
                entry(&mut sheet, row, values.len() as u16 + 1, worked, &Unit::None, lit())?;
            }
        }
    }
    Ok(sheet)
}

fn heading() -> Format {
    Format::new().set_bold().set_background_color(HEADING)
}

/// A sheet with these column names and widths.
fn headed(name: &str, columns: &[(&str, u16)]) -> Result<Worksheet, XlsxError> {
    let mut sheet = Worksheet::new();
    sheet.set_name(name)?.set_freeze_panes(1, 0)?;
    for (column, (name, width)) in (0..).zip(columns) {
        texts(sheet.set_column_width(column, *width)?, 0, column, &[name], &heading())?;
    }
    Ok(sheet)
}

fn texts(sheet: &mut Worksheet, row: u32, first: u16, texts: &[&str], format: &Format) -> Written {
    for (column, text) in (first..).zip(texts) {
        sheet.write_string_with_format(row, column, &text[..text.floor_char_boundary(LONGEST_TEXT)], format)?;
    }
    Ok(())
}

fn entry(sheet: &mut Worksheet, row: u32, column: u16, entry: &Entry, unit: &Unit, format: Format) -> Written {
    let format = format.set_num_format(number_format(&entry.value, unit));
    match (&entry.formula, &entry.value) {
        (Some(formula), value) => {
            let result =
                if let Value::Bool(truth) = value { truth.to_string().to_uppercase() } else { value.to_string() };
            // Brackets around the whole are the only ones that a formula can start with.
            let formula = formula.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(formula);
            sheet.write_formula_with_format(row, column, Formula::new(formula).set_result(result), &format).map(drop)
        }
        (None, Value::Null) => Ok(()),
        (None, Value::Bool(truth)) => sheet.write_boolean_with_format(row, column, *truth, &format).map(drop),
        (None, value) => match value.as_number().or_else(|| serial(value)) {
            Some(number) => sheet.write_number_with_format(row, column, number, &format).map(drop),
            None => texts(sheet, row, column, &[&value.to_string()], &format),
        },
    }
}

/// A date as a spreadsheet counts days, which it does rightly only after 1900.
fn serial(value: &Value) -> Option<f64> {
    const DAYS_TO_1970: f64 = 25_569.0;
    let time: NaiveDateTime = if let Value::Time(time) = value { *time } else { value.as_date()?.into() };
    (time.year() > 1900).then(|| DAYS_TO_1970 + time.and_utc().timestamp() as f64 / 86_400.0)
}

fn number_format(value: &Value, unit: &Unit) -> &'static str {
    match (value, unit) {
        (Value::Date(_), _) => "yyyy-mm-dd",
        (Value::Time(_), _) => "yyyy-mm-dd hh:mm:ss",
        (Value::Number(_), Unit::Percent) => "0.00%",
        (Value::Number(_), Unit::Currency(_)) => "#,##0.00",
        (Value::Number(number), _) if number.abs() >= 1e4 && number.fract() != 0.0 => "#,##0.00",
        (Value::Number(number), _) if number.abs() >= 1e4 => "#,##0",
        _ => "General",
    }
}
