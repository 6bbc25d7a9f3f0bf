//! Sorts a table's cells into labels and values, and its rows into headers, captions and data.

use rustc_hash::FxHashSet;

use crate::report::document::{Cell, RawTable};
use crate::report::figure::{self, Figure};
use crate::report::stated::{Stated, is_only_statement};
use crate::report::time;
use crate::report::tokens::{is_mark, joined};
use crate::report::words;

#[derive(Debug)]
pub struct Entry {
    pub cell: Cell,
    pub figure: Option<Figure>,
    pub is_dash: bool,
}

impl Entry {
    fn new(cell: Cell) -> Entry {
        let dash = figure::of_dash(&cell.text);
        Entry { is_dash: dash.is_some(), figure: dash.or_else(|| figure::of_cell(&cell.text)), cell }
    }

    fn is_amount(&self) -> bool {
        self.figure.as_ref().is_some_and(|figure| !figure.year_like || !self.cell.tags.is_empty()) && !self.is_dash
    }

    fn year(&self) -> Option<i32> {
        self.figure.as_ref().filter(|figure| figure.year_like).map(|figure| figure.printed as i32)
    }

    fn is_blank(&self) -> bool {
        self.is_dash || words::BLANK.has(&self.cell.text.to_ascii_lowercase())
    }

    /// "5 years", "$1.20 - $1.35".
    fn starts_with_number(&self) -> bool {
        let text = self.cell.text.trim_start_matches(['$', '€', '£', '(', '-', '+', '~', ' ']);
        text.starts_with(|c: char| c.is_ascii_digit()) && !is_only_statement(&self.cell.text)
    }

    fn is_loose_amount(&self) -> bool {
        !self.cell.tags.is_empty() || self.starts_with_number() && time::read(&self.cell.text).when.is_empty()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RowKind {
    Header,
    /// A label alone.
    Caption,
    Data,
}

#[derive(Debug)]
pub struct Row {
    pub kind: RowKind,
    pub label: Cell,
    pub entries: Vec<Entry>,
}

/// Whether any row has an amount beside something else. Other tables only arrange text.
pub fn has_amounts(table: &RawTable) -> bool {
    let holds_amount = |cell: &Cell| {
        let entry = Entry::new(cell.clone());
        entry.figure.is_some() || cell.text.len() < 32 && entry.is_loose_amount()
    };
    table.rows.iter().any(|row| row.iter().skip(1).any(holds_amount))
}

pub fn sort(rows: Vec<Vec<Cell>>) -> Vec<Row> {
    let entries = |row| join_fragments(row).into_iter().map(Entry::new).collect::<Vec<_>>();
    let rows: Vec<Vec<Entry>> = rows.into_iter().map(entries).filter(|row| !row.is_empty()).collect();
    let stub = Stub::of(&rows);
    let mut rows: Vec<Row> = rows.into_iter().map(|row| stub.split(row)).collect();
    classify(&mut rows);
    join_wrapped(rows)
}

/// Puts currency signs, closing brackets and percent signs that have cells of their own back with their numbers.
fn join_fragments(row: Vec<Cell>) -> Vec<Cell> {
    let is_opening =
        |text: &str| matches!(text, "$" | "€" | "£" | "¥" | "(" | "$(" | "$ (" | "($" | "US$" | "C$" | "RMB");
    let is_closing = |text: &str| {
        let unit = text.trim_matches([')', ' ', '.']);
        matches!(unit, "" | "%" | "pts" | "pt" | "bps" | "bp" | "x" | "pp" | "ppt" | "ppts" | "million" | "billion")
    };
    let mut cells: Vec<Cell> = Vec::with_capacity(row.len());
    for cell in row {
        let is_number = cell.text.contains(|c: char| c.is_ascii_digit() || matches!(c, '-' | '–' | '—'));
        // A `%` after a year heads a column of its own.
        let after_number =
            |last: &Cell| figure::of_cell(&last.text).or(figure::of_dash(&last.text)).is_some_and(|f| !f.year_like);
        let is_first = cells.is_empty();
        match cells.last_mut() {
            Some(last) if is_opening(&last.text) && (is_number || cell.text == "(") => {
                let tags = cell.tags.iter().map(|(offset, tag)| (offset + last.text.len(), tag.clone())).collect();
                *last = Cell { text: format!("{}{}", last.text, cell.text), left: last.left, tags, ..cell };
            }
            Some(last) if is_closing(&cell.text) && after_number(last) => {
                last.text.push_str(&cell.text);
            }
            _ if is_rule(&cell.text) || is_letter_mark(&cell.text) && !is_first => {}
            _ => cells.push(cell),
        }
    }
    cells
}

fn is_rule(text: &str) -> bool {
    text.len() > 3 && text.bytes().all(|byte| matches!(byte, b'-' | b'=' | b'_' | b' ' | b'.'))
}

fn is_letter_mark(text: &str) -> bool {
    let inside = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    inside.is_some_and(|inside| is_mark(inside) && inside.starts_with(char::is_alphabetic))
}

/// The side of the table that holds the row labels.
struct Stub {
    left: f32,
    right: f32,
}

impl Stub {
    fn of(rows: &[Vec<Entry>]) -> Stub {
        let least = |edges: &mut dyn Iterator<Item = f32>| edges.fold(f32::INFINITY, f32::min);
        let has_amount = |row: &&Vec<Entry>| row.iter().any(Entry::is_amount);
        let has_amounts = rows.iter().any(|row| has_amount(&row));
        let data: Vec<&Vec<Entry>> = match has_amounts {
            true => rows.iter().filter(has_amount).collect(),
            false => rows.iter().collect(),
        };
        let left = least(&mut rows.iter().map(|row| row[0].cell.left));
        if data.iter().all(|row| row[0].is_amount() || row[0].is_dash) && (data.len() < 3 || data[0].len() == 1) {
            return Stub { left, right: left };
        }
        let is_value =
            |entry: &&Entry| entry.figure.is_some() || entry.starts_with_number() && entry.cell.text.len() < 32;
        let values = data.iter().flat_map(|row| row[1..].iter().filter(is_value));
        // Years beside the labels of many rows are part of them.
        let values =
            values.filter(|entry| data.len() < 4 || entry.year().is_none() || entry.is_amount() || !has_amounts);
        Stub { left, right: least(&mut values.map(|entry| entry.cell.left)) }
    }

    fn holds(&self, entry: &Entry, in_data: bool) -> bool {
        let starts_early = entry.cell.left < self.left + (self.right - self.left) / 3.0;
        // A year centred over narrow figures may end before they begin.
        let is_near = self.right - entry.cell.right < (entry.cell.right - entry.cell.left) * 2.0;
        starts_early || entry.cell.right <= self.right && !(is_near && !in_data && time::read(&entry.cell.text).pure)
    }

    fn split(&self, mut entries: Vec<Entry>) -> Row {
        let in_data = entries.iter().any(|entry| entry.is_amount() || entry.is_dash);
        let count = entries.iter().take_while(|entry| self.holds(entry, in_data)).count();
        let cells: Vec<Cell> = entries.drain(..count).map(|entry| entry.cell).collect();
        let text = joined(cells.iter().map(|cell| cell.text.as_str()));
        let mut label = Cell { text, ..cells.into_iter().next().unwrap_or_default() };
        label.indent += label.left - self.left;
        Row { kind: RowKind::Caption, label, entries }
    }
}

/// What the header rows so far have shown.
#[derive(Default)]
struct Seen {
    in_body: bool,
    after_header: bool,
    years_named: bool,
    headers: FxHashSet<String>,
}

fn classify(rows: &mut [Row]) {
    let mut seen = Seen::default();
    for index in 0..rows.len() {
        let row = &rows[index];
        if row.entries.is_empty() {
            continue;
        }
        let is_header = seen.is_header(row, rows.get(index + 1), index == 0);
        if is_header {
            seen.years_named |=
                row.entries.iter().any(|entry| time::read(&entry.cell.text).when.named_year().is_some());
            seen.headers.extend(row.entries.iter().map(|entry| entry.cell.text.clone()));
        }
        seen.in_body |= !is_header;
        seen.after_header = is_header;
        rows[index].kind = if is_header { RowKind::Header } else { RowKind::Data };
    }
}

impl Seen {
    fn is_header(&self, row: &Row, next: Option<&Row>, is_first: bool) -> bool {
        let (label, entries) = (&row.label.text, &row.entries);
        if entries.iter().any(Entry::is_amount) {
            return !self.in_body && is_footnote_row(row, next);
        }
        let is_unlabelled = label.is_empty() || Stated::read(label).has_scale();
        let label_fits = is_unlabelled || time::read(label).pure;
        if entries.iter().all(|entry| entry.is_loose_amount() || entry.is_blank()) {
            let tops_amounts = is_first && next.is_some_and(|next| next.entries.iter().any(Entry::is_amount));
            return !self.in_body && (label_fits || tops_amounts) && !entries.iter().all(Entry::is_blank);
        }
        let repeats = entries.iter().all(|entry| self.headers.contains(&entry.cell.text));
        let years: Vec<i32> = entries.iter().filter_map(Entry::year).collect();
        if !years.is_empty() && (self.in_body || self.years_named) {
            let in_sequence = years.len() > 1 && years.windows(2).all(|pair| pair[0].abs_diff(pair[1]) == 1);
            return is_unlabelled || in_sequence && (repeats || self.after_header || label_fits || years.len() > 2);
        }
        let names_a_period = |entry: &Entry| time::read(&entry.cell.text).when.months.is_some();
        !self.in_body
            || repeats
            || label_fits
            || entries.iter().any(names_a_period) && entries.iter().all(|entry| entry.cell.text.len() < 50)
    }
}

/// A header row whose only amounts are footnote marks: `2024 | (1) | 2023`.
fn is_footnote_row(row: &Row, next: Option<&Row>) -> bool {
    let is_footnote = |entry: &Entry| entry.cell.text.len() == 3 && entry.cell.text.starts_with('(');
    let names_columns = row.entries.iter().any(|entry| !entry.is_amount() && !entry.is_blank());
    next.is_some() && names_columns && row.entries.iter().filter(|entry| entry.is_amount()).all(is_footnote)
}

/// Joins the lines of a label that was printed on several rows.
fn join_wrapped(rows: Vec<Row>) -> Vec<Row> {
    let starts_upper = |row: &Row| row.label.text.starts_with(char::is_uppercase);
    let mut joined_rows: Vec<Row> = Vec::with_capacity(rows.len());
    for mut row in rows {
        let Some(last) = joined_rows.last_mut().filter(|last| last.kind != RowKind::Header) else {
            joined_rows.push(row);
            continue;
        };
        let above = &last.label.text;
        let first_word = row.label.text.trim_start_matches('(').split(' ').next().unwrap_or("");
        let is_lower = !first_word.is_empty()
            && !first_word.contains(char::is_uppercase)
            && first_word.starts_with(char::is_lowercase);
        let continues = is_lower && starts_upper(last) && !above.ends_with(':') && !is_only_statement(&row.label.text);
        let unfinished = above.ends_with([',', ';', '-']) && last.kind == RowKind::Caption
            || above
                .rsplit(' ')
                .next()
                .is_some_and(|word| words::CONNECTIVE.has(&word.to_ascii_lowercase()) && word != "A")
                && above.contains(' ')
            || row.label.text.starts_with(char::is_numeric) && time::ends_with_month(above)
            || above.matches('(').count() > above.matches(')').count();
        let joins = match (last.kind, row.kind) {
            (_, RowKind::Header) | (RowKind::Data, RowKind::Data) => false,
            (RowKind::Caption, RowKind::Data) if row.label.text.is_empty() => true,
            _ => continues || unfinished && !above.ends_with(':'),
        };
        if joins && above.len() < 600 {
            last.label.text = joined([above.as_str(), &row.label.text]);
            if row.kind == RowKind::Data {
                (last.kind, last.entries) = (row.kind, std::mem::take(&mut row.entries));
            }
        } else {
            joined_rows.push(row);
        }
    }
    joined_rows
}
