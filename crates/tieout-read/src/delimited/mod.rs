//! CSV, TSV and their kin.

pub(crate) mod records;

use rustc_hash::FxHashMap;
use tieout_core::SourceError;

use self::records::Records;
use crate::column::Habits;
use crate::grid::{Cell, Grid};
use crate::{ReadOptions, SourceFile, large, tidy};

pub(crate) fn read(file: &SourceFile, options: &ReadOptions) -> Result<tidy::Found, SourceError> {
    if file.size()? > options.limits.held_bytes
        && let Some(tables) = large::delimited::read(file, options)?
    {
        return Ok(tables.into());
    }
    let text = file.text(options)?;
    let separator = separator(file, &text, options)?;
    let grid = grid(file, &text, separator)?;
    tidy::tables(file, &[grid], &Habits::new(&file.source, options, Some(separator)), options)
}

pub(crate) fn grid(file: &SourceFile, text: &str, separator: u8) -> Result<Grid, SourceError> {
    let mut grid = Grid::default();
    let mut records = Records::new(text.as_bytes(), separator);
    let mut fields = Vec::new();
    while records.next(&mut fields).map_err(|_| open_quote(file, grid.rows.len() as u64))? {
        let mut row: Vec<Cell> = fields.iter().map(|field| Cell::from_text(&field.text(text))).collect();
        // Excel's note of the separator, and the fence around a table copied from a chat.
        if row.first().and_then(Cell::text).is_some_and(|text| text.starts_with("sep=") || text.starts_with("```")) {
            row.clear();
        }
        grid.rows.push(row);
    }
    Ok(grid)
}

pub(crate) fn open_quote(file: &SourceFile, row: u64) -> SourceError {
    let fix = "Close the quote, or double it if it is part of the text";
    file.error("a quote opens and never closes").at(format!("row {}", row + 1)).fix(fix)
}

/// The separator that splits the most rows into the same number of fields.
pub(crate) fn separator(file: &SourceFile, text: &str, options: &ReadOptions) -> Result<u8, SourceError> {
    let head = &text.as_bytes()[..text.len().min(1 << 16)];
    if head.iter().filter(|&&byte| byte < 9).count() > 8 + head.len() / 10 {
        return Err(file.error("it holds binary data, not text").fix("Check its extension, or name its --encoding"));
    }
    let declared = match head.strip_prefix(b"\"").unwrap_or(head) {
        [b's', b'e', b'p', b'=', separator, ..] => Some(*separator),
        _ => None,
    };
    if let Some(separator) = options.separator.or(declared) {
        let is_usable = separator.is_ascii() && !b"\"\r\n".contains(&separator);
        let fix = "Give --separator one ASCII character, or tab";
        return if is_usable { Ok(separator) } else { Err(file.error("its separator cannot be used").fix(fix)) };
    }
    // On a tie the later wins: commas are the likeliest to be mere text.
    let best =
        [b',', b'|', b';', b'\t'].map(|separator| (fit(head, separator), separator)).into_iter().max_by_key(|c| c.0);
    let usual = if matches!(file.extension.as_str(), "tsv" | "tab") { b'\t' } else { b',' };
    Ok(match best {
        Some((rows, separator)) if rows > 0 => separator,
        // One column of numbers such as 12,5 under a header.
        _ if is_one_column_of_numbers(text) => b';',
        _ => usual,
    })
}

/// How many rows have the usual number of fields, where that is more than one and some row can be their header.
fn fit(head: &[u8], separator: u8) -> usize {
    let mut records = Records::new(head, separator);
    let (mut fields, mut widths) = (Vec::new(), FxHashMap::<usize, usize>::default());
    let (mut rows, mut has_words) = (0, false);
    let mut start = 0;
    while rows < 200 && matches!(records.next(&mut fields), Ok(true)) {
        let line = &head[start..records.offset.min(head.len())];
        start = records.offset;
        rows += usize::from(!line.trim_ascii().is_empty());
        if fields.len() > 1 {
            *widths.entry(fields.len()).or_default() += 1;
            has_words |= fields.len() > 2 || rows == 1 || line.iter().any(u8::is_ascii_alphabetic);
        }
    }
    let is_common = widths.values().sum::<usize>() * 4 > rows;
    widths.into_values().max().filter(|_| has_words && is_common).unwrap_or(0)
}

fn is_one_column_of_numbers(text: &str) -> bool {
    let lines = || text.lines().take(200).skip(1).filter(|line| !line.trim().is_empty());
    lines().any(|line| line.contains(',')) && lines().all(|line| crate::cell::Numeral::parse(line.trim()).is_some())
}
