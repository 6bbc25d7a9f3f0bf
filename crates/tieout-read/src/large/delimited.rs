//! Opens a large delimited file: its layout from the first rows, and its types from all of them.

use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
use serde::{Deserialize, Serialize};
use tieout_core::{Additivity, Column, Kind, Origin, Place, Role, Shape, SourceError, Table, Unit, Value, a1};

use super::blocks::{self, Text};
use super::pass::{self, Findings, Numbered, Plan};
use super::scan::DelimitedScan;
use super::{Described, Heading, Raw, cache};
use crate::cell::Stated;
use crate::column::{Habits, Tally, counted};
use crate::delimited::{self, records::Records};
use crate::file::Stamp;
use crate::grid::Grid;
use crate::tidy::draft::{Draft, RawColumn};
use crate::tidy::sums::{Footing, footing};
use crate::tidy::{self, gather, totals};
use crate::{ReadOptions, SourceFile, encoding};

const HEAD_BYTES: usize = 1 << 17;

/// All that reading the file once has shown.
#[derive(Serialize, Deserialize)]
struct Surveyed {
    encoding: String,
    separator: u8,
    title: Option<String>,
    described: Described,
    found: Findings,
}

/// `None` where the file is better held: it has sections or periods across the top, and fits in memory.
pub(crate) fn read(file: &SourceFile, options: &ReadOptions) -> Result<Option<Vec<Table>>, SourceError> {
    let (file, stamp) = (&file.absolute(), &file.stamp()?);
    let surveyed = cache::remembered((file, stamp), options, || {
        survey((file, stamp), encoding::of(file, &file.head(HEAD_BYTES as u64)?, options)?, options)
    })?;
    let Some(Surveyed { encoding, separator, title, described, found }) = surveyed else { return Ok(None) };
    let tables = tables(Text::open((file, stamp), blocks::named(&encoding), options)?, separator, described, found);
    Ok(Some(tables.into_iter().map(|table| Table { title: title.clone(), ..table }).collect()))
}

fn survey(
    (file, stamp): (&SourceFile, &Stamp),
    encoding: &'static Encoding,
    options: &ReadOptions,
) -> Result<Option<Surveyed>, SourceError> {
    let text = Text::open((file, stamp), encoding, options)?;
    let start = if text.bytes(0..3)? == "\u{feff}".as_bytes() { 3 } else { 0 };
    let separator = delimited::separator(file, &text.decode(&text.bytes(start..HEAD_BYTES as u64)?).0, options)?;
    let head = text.block(start, HEAD_BYTES, separator)?;
    let grid = delimited::grid(file, &text.decode(&head).0, separator)?;
    let Some((draft, is_plain)) = tidy::head(file, &grid, options)? else { return Ok(None) };
    let cells = grid.rows.iter().map(Vec::len).sum::<usize>() as f64 * text.size as f64 / head.len() as f64;
    if !is_plain && cells <= options.limits.cells as f64 / 2.0 {
        return Ok(None);
    }
    let (mut plan, headings) = plan(&text, &head, start, (separator, options.limits.sample_rows), &grid, &draft);
    let (surveys, found) = pass::run(&text, &plan, options)?;
    // The first rows were ASCII, and later ones show that the file is not UTF-8.
    if let Some(misfit) = found.misfit.clone().filter(|_| encoding == UTF_8 && start == 0) {
        let actual = encoding::of(file, &text.bytes(misfit)?, options)?;
        if actual != UTF_8 {
            return survey((file, stamp), actual, options);
        }
    }
    let (habits, stated) =
        (Habits::new(&file.source, options, Some(separator)), draft.stated.clone().unwrap_or_default());
    let describe =
        |surveys, found: &Findings, stated: &Stated| Described::new(&headings, surveys, found.rows(), &habits, stated);
    let mut described = (describe(surveys, &found, &stated)?, found);
    plan.total = unlabelled_total(&described.0, &described.1);
    if plan.total.is_some() {
        let (surveys, found) = pass::run(&text, &plan, options)?;
        described = (describe(surveys, &found, &stated)?, found);
    }
    let (mut described, found) = described;
    described
        .remarks
        .splice(0..0, draft.remarks.iter().filter(|remark| !remark.starts_with(gather::NOT_A_ROW)).cloned());
    described.remarks.extend(found.notes.iter().map(|note| gather::not_a_row(note)));
    described.cautions.extend(found.short.map(|(count, first)| gather::too_few_fields(count, first)));
    described
        .cautions
        .extend(draft.columns.iter().all(|column| column.levels.is_empty()).then(|| gather::no_header("")));
    if !is_plain {
        described.cautions.push("The file is too large to tidy: any sections or periods stay as printed".into());
    }
    Ok(Some(Surveyed { encoding: encoding.name().into(), separator, title: draft.title.clone(), described, found }))
}

fn plan(
    text: &Text,
    head: &[u8],
    start: u64,
    (separator, sample_rows): (u8, u64),
    grid: &Grid,
    draft: &Draft,
) -> (Plan, Vec<Heading>) {
    let mut records = Records::new(head, separator);
    let (mut fields, mut last_line) = (Vec::new(), 0..0);
    for _ in 0..draft.first_row {
        let from = records.offset.min(head.len());
        if matches!(records.next(&mut fields), Ok(true)) {
            last_line = from..records.offset.min(head.len());
        }
    }
    let (line, _) = text.decode(&head[last_line.clone()]);
    let has_header = matches!(Records::new(line.as_bytes(), separator).next(&mut fields), Ok(true));
    let header: Vec<String> = fields.iter().filter(|_| has_header).map(|field| field.text(&line).into()).collect();
    let width = draft
        .columns
        .last()
        .map_or(1, |last| last.position + 1)
        .max(header.len())
        .max(grid.rows.get(draft.first_row).map_or(0, Vec::len));
    let mut headings = vec![Heading::default(); width];
    for column in &draft.columns {
        headings[column.position] = Heading { name: column.levels.join(" "), units: column.units.clone() };
    }
    let label = |column: &RawColumn| {
        let mut tally = Tally::default();
        column.cells.iter().take(200).for_each(|cell| tally.add_cell(cell));
        let is_label =
            (tally.texts.count + tally.dates.count) * 2 > tally.filled() && tally.blanks <= 1 + tally.filled() / 10;
        is_label.then_some((column.position, tally.texts.count > tally.dates.count))
    };
    let plan = Plan {
        sample_rows,
        separator,
        start: (start + last_line.end as u64, draft.first_row as u64),
        width,
        named: headings.iter().rposition(|heading| !heading.name.is_empty()).map_or(0, |last| last + 1),
        header,
        labels: draft.columns.iter().filter_map(label).collect(),
        total: None,
    };
    (plan, headings)
}

/// Each measure that adds up, with its figure in `row` and its sum over the table.
fn figures<'a>(
    described: &'a Described,
    row: &[Raw<'static>],
) -> impl Iterator<Item = (usize, f64, (f64, u64))> + use<'a> {
    let cells = described.layout.cells(&[row.to_vec()]);
    described.layout.parsers.iter().zip(&described.columns).enumerate().filter_map(move |(at, (parser, column))| {
        let adds_up = column.role == Role::Measure && column.additivity != Additivity::Rate;
        Some((at, cells.columns[at][0].as_number().filter(|_| adds_up)?, parser.sum))
    })
}

fn foots(column: &Column, figure: f64, (sum, count): (f64, u64)) -> bool {
    let step = if let Kind::Decimal(places) = column.kind { 10f64.powi(-i32::from(places)) } else { column.scale };
    footing(figure, sum, count, step) != Footing::Off
}

/// A row without a label that is the sum of all the others.
fn unlabelled_total(described: &Described, found: &Findings) -> Option<(u64, u64)> {
    let (place, row) = found.unlabelled.as_ref()?;
    let is_half =
        |(at, figure, (sum, count))| figure != 0.0 && foots(&described.columns[at], figure, (sum - figure, count));
    figures(described, row).any(is_half).then_some(*place)
}

fn tables(text: Text, separator: u8, mut described: Described, found: Findings) -> Vec<Table> {
    let file = text.file.clone();
    let apart = (!found.totals.is_empty()).then(|| totals_table(&file, &described, &found.totals));
    if let Some(apart) = &apart {
        described.remarks.push(format!("{} kept apart from the rest", counted(apart.rows, "printed total row")));
        described.remarks.extend(apart.cautions.iter().cloned());
        described.cautions.extend(apart.cautions.iter().cloned());
    }
    let layout = described.layout.clone();
    let scan = DelimitedScan {
        text: Arc::new(text),
        separator,
        layout,
        blocks: found.blocks.into(),
        skipped: found.skipped.into(),
    };
    std::iter::once(described.into_table(&file, &found.sample, Arc::new(scan))).chain(apart).collect()
}

fn totals_table(file: &SourceFile, described: &Described, totals: &[Numbered]) -> Table {
    let (records, rows): (Vec<u64>, Vec<Vec<Raw>>) = totals.iter().cloned().unzip();
    let positions: Vec<usize> = described.layout.parsers.iter().map(|parser| parser.position).collect();
    let values = described.layout.cells(&rows).columns.into_iter().take(positions.len());
    let column = |(like, values): (&Column, Vec<Value>)| {
        let own = Column::of(&like.name, like.unit.clone(), &values);
        (Column { role: if own.profile.distinct > 0 { like.role } else { own.role }, scale: like.scale, ..own }, values)
    };
    let mut columns: Vec<_> = described.columns.iter().zip(values).map(column).collect();
    // "Total" under a column of dates would be lost.
    let label =
        |row: usize| {
            let is_lost = |(at, _): &(usize, &usize)| columns[*at].1[row].is_null();
            let mut lost =
                positions.iter().enumerate().filter(is_lost).filter_map(|(_, &position)| rows[row].get(position));
            Value::from(lost.find_map(|raw| {
                if let Raw::Text(text) = raw { totals::label(text).map(|_| text.trim()) } else { None }
            }))
        };
    let labels: Vec<Value> = (0..rows.len()).map(label).collect();
    let is_free = columns.iter().all(|(column, _)| !column.name.eq_ignore_ascii_case(totals::LABEL));
    if is_free && labels.iter().any(|label| !label.is_null()) {
        columns.push((Column::of(totals::LABEL, Unit::None, &labels), labels));
    }
    // Either the last row is the grand total, or the rows are subtotals that add up to it.
    let fault = |(at, figure, sum): (usize, f64, (f64, u64))| {
        let together =
            rows.iter().flat_map(|row| figures(described, row)).filter(|own| own.0 == at).map(|own| own.1).sum();
        let column = &described.columns[at];
        let address = a1(*records.last()?, positions[at] as u32);
        let is_off = !foots(column, figure, sum) && !foots(column, together, sum);
        is_off.then(|| totals::fault(&column.name, &address, figure, sum.0))
    };
    let cautions =
        rows.last().into_iter().flat_map(|last| figures(described, last)).filter_map(fault).take(3).collect();
    let source = file.source.clone();
    let origin = move |row: u64, column: usize| {
        let place =
            Place::Cell { sheet: None, row: *records.get(row as usize)?, column: *positions.get(column)? as u32 };
        Some(Origin::new(source.clone(), place))
    };
    let table = Table::held(format!("{}_totals", file.name), file.source.clone(), columns, origin);
    Table { shape: Shape::Totals { of: file.name.clone() }, cautions, ..table }
}
