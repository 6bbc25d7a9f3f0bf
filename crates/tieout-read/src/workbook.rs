//! Excel and OpenDocument workbooks as grids.

use std::fs::File;
use std::io::{BufReader, Read, Seek};

use calamine::{Data, Dimensions, Ods, Reader, SheetType, SheetVisible, Sheets, Style, Xls, Xlsb, Xlsx};
use chrono::{NaiveDateTime, NaiveTime};
use tieout_core::{SourceError, Unit, Value};
use zip::ZipArchive;

use crate::cell::{self, Moment};
use crate::grid::{Cell, Grid, Merge};
use crate::{DateOrder, ReadOptions, SourceFile, sheet_xml};

const ZIP: &[u8] = b"PK\x03\x04";
const COMPOUND: &[u8] = b"\xd0\xcf\x11\xe0";

/// Whether a file starts as workbooks do. Many an ".xls" is text, and the odd ".csv" a workbook.
pub(crate) fn is_workbook(file: &SourceFile) -> Result<bool, SourceError> {
    Ok([ZIP, COMPOUND].contains(&file.head(4)?.as_slice()))
}

/// The visible sheets, and a line for each of the others.
pub(crate) fn grids(file: &SourceFile, options: &ReadOptions) -> Result<(Vec<Grid>, Vec<String>), SourceError> {
    let (mut book, mut zip) = open(file, options)?;
    let (mut grids, mut skipped) = (Vec::new(), Vec::new());
    let mut room = options.limits.cells;
    let sheets = book.sheets_metadata().to_vec();
    for (index, sheet) in sheets.iter().enumerate().filter(|(_, sheet)| sheet.typ == SheetType::WorkSheet) {
        options.report_progress(&file.source, index as u64, sheets.len() as u64);
        if sheet.visible != SheetVisible::Visible {
            skipped.push(format!("{}, sheet {}: it is hidden", file.source, sheet.name));
            continue;
        }
        let grid = Grid { sheet: Some(sheet.name.as_str().into()), ..Grid::default() };
        let mut filler = Filler { file, grid, room: &mut room };
        filler.fill(&mut book, &sheet.name).map_err(|error| error.at(format!("sheet {}", sheet.name)))?;
        let mut grid = filler.grid;
        if let (Sheets::Xlsx(_), Some(zip)) = (&book, &mut zip) {
            sheet_xml::add_details(zip, &sheet.name, &mut grid);
        }
        grids.push(grid);
    }
    options.report_progress(&file.source, sheets.len() as u64, sheets.len() as u64);
    Ok((grids, skipped))
}

type Book = Sheets<BufReader<File>>;

fn open(file: &SourceFile, options: &ReadOptions) -> Result<(Book, Option<ZipArchive<File>>), SourceError> {
    let reader = BufReader::new(file.open()?);
    if file.head(4)? == COMPOUND {
        if file.extension != "xls" && Xls::new(BufReader::new(file.open()?)).is_err() {
            return Err(file.error("it is protected by a password").fix("Save a copy without the password"));
        }
        return Ok((Sheets::Xls(Xls::new(reader).map_err(|error| broken(file, error))?), None));
    }
    let mut zip = ZipArchive::new(file.open()?).map_err(|error| broken(file, error))?;
    check_expansion(file, &mut zip, options.limits.expanded_bytes)?;
    let book = if zip.index_for_name("content.xml").is_some() {
        Sheets::Ods(Ods::new(reader).map_err(|error| broken(file, error))?)
    } else if zip.index_for_name("xl/workbook.bin").is_some() {
        Sheets::Xlsb(Xlsb::new(reader).map_err(|error| broken(file, error))?)
    } else {
        Sheets::Xlsx(Xlsx::new(reader).map_err(|error| broken(file, error))?)
    };
    Ok((book, Some(zip)))
}

fn broken(file: &SourceFile, error: impl std::fmt::Display) -> SourceError {
    file.error(format!("it is not a sound workbook ({error})"))
        .fix("Open it in a spreadsheet program and save it again")
}

/// The sizes that an archive declares may be false, so its parts are measured.
fn check_expansion(file: &SourceFile, zip: &mut ZipArchive<impl Read + Seek>, most: u64) -> Result<(), SourceError> {
    const BEST_DEFLATE_RATIO: u64 = 1032;
    if file.size()?.saturating_mul(BEST_DEFLATE_RATIO) <= most {
        return Ok(());
    }
    let too_large = || {
        let problem = format!("it expands to more than {} MB", most >> 20);
        file.error(problem).fix("Save its data as CSV or Parquet, or allow more with --max-unpacked").over_limit()
    };
    if zip.decompressed_size().is_some_and(|declared| declared > most.into()) {
        return Err(too_large());
    }
    let mut expanded = 0;
    for index in 0..zip.len() {
        let part = zip.by_index(index).map_err(|error| broken(file, error))?;
        let mut part = part.take((most - expanded).saturating_add(1));
        expanded += std::io::copy(&mut part, &mut std::io::sink()).map_err(|error| broken(file, error))?;
        if expanded > most {
            return Err(too_large());
        }
    }
    Ok(())
}

struct Filler<'a> {
    file: &'a SourceFile,
    grid: Grid,
    /// How many more cells the workbook may have.
    room: &'a mut u64,
}

impl Filler<'_> {
    fn fill(&mut self, book: &mut Book, name: &str) -> Result<(), SourceError> {
        let file = self.file;
        if let Sheets::Xlsx(book) = book {
            self.merge(book.merge_cells_by_sheet_name(name).map_err(|error| broken(file, error))?);
            let mut cells = book.worksheet_cells_reader(name).map_err(|error| broken(file, error))?;
            let formats: Vec<Format> = cells.styles().iter().map(Format::of).collect();
            while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(|error| broken(file, error))? {
                let (row, column) = cell.get_position();
                let cell =
                    formats.get(style).unwrap_or(&Format::default()).apply(cell_of(&cell.get_value().clone().into()));
                self.put(row as usize, column as usize, cell)?;
            }
            return Ok(());
        }
        if let Sheets::Xls(book) = book {
            self.merge(book.merge_cells_by_sheet_name(name).map_err(|error| broken(file, error))?);
        }
        let range = book.worksheet_range(name).map_err(|error| broken(file, error))?;
        let (top, left) = range.start().unwrap_or_default();
        range
            .used_cells()
            .try_for_each(|(row, column, data)| self.put(top as usize + row, left as usize + column, cell_of(data)))
    }

    fn merge(&mut self, ranges: Vec<Dimensions>) {
        let span = |start: u32, end: u32| start as usize..end as usize + 1;
        let merge = |range: Dimensions| Merge {
            rows: span(range.start.0, range.end.0),
            columns: span(range.start.1, range.end.1),
        };
        self.grid.merges = ranges.into_iter().map(merge).collect();
    }

    fn put(&mut self, row: usize, column: usize, cell: Cell) -> Result<(), SourceError> {
        if cell.is_blank() {
            return Ok(());
        }
        let rows = &mut self.grid.rows;
        let added =
            (row + 1).saturating_sub(rows.len()) + (column + 1).saturating_sub(rows.get(row).map_or(0, Vec::len));
        let too_large = || {
            self.file
                .error("it has too many cells")
                .fix("Save its data as CSV or Parquet, or allow more with --max-cells")
                .over_limit()
        };
        *self.room = self.room.checked_sub(added as u64).ok_or_else(too_large)?;
        rows.resize_with(rows.len().max(row + 1), Vec::new);
        let cells = &mut rows[row];
        cells.resize_with(cells.len().max(column + 1), Cell::default);
        cells[column] = cell;
        Ok(())
    }
}

fn cell_of(data: &Data) -> Cell {
    let moment =
        |time: NaiveDateTime| if time.time() == NaiveTime::MIN { time.date().into() } else { Value::Time(time) };
    match data {
        Data::Empty => Cell::default(),
        Data::Bool(truth) => Cell::new(*truth),
        Data::Int(number) => Cell::new(*number as f64),
        Data::Float(number) => Cell::new(number.is_finite().then(|| cell::shifted(*number, 0))),
        Data::String(text) | Data::DurationIso(text) => Cell::from_text(text),
        Data::Error(_) => Cell::new("#N/A"),
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let seconds = (time.as_f64() * 86_400.0).round() as u64;
            Cell::new(format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60))
        }
        Data::DateTime(time) => Cell::new(time.as_datetime().map(moment)),
        Data::DateTimeIso(text) => {
            let parsed = Moment::parse(text).and_then(|parsed| {
                Some(parsed.days[DateOrder::DayFirst as usize]?.and_time(parsed.time.unwrap_or_default()))
            });
            parsed.map_or_else(|| Cell::from_text(text), |time| Cell::new(moment(time)))
        }
    }
}

/// What a cell's style says that bears on its meaning.
#[derive(Debug, Default)]
struct Format {
    unit: Unit,
    indent: u8,
    bold: bool,
    /// A format such as `00000` shows a code's leading zeros.
    padded_to: usize,
}

impl Format {
    fn of(style: &Style) -> Format {
        let code = style.number_format.as_ref().map_or("", |format| &format.format_code);
        let code = code.split(';').next().unwrap_or_default();
        // A percent sign in quotes or after a backslash is printed, but does not multiply.
        let is_percent = code.split('"').step_by(2).any(|part| part.replace("\\%", "").contains('%'));
        // In `[$€-407]` the dollar sign only opens the brackets.
        let sign = match code.split_once("[$") {
            Some((_, rest)) => rest.split(['-', ']']).next(),
            None => code.split('"').nth(1).map(str::trim).or(code.matches(['$', '€', '£', '¥']).next()),
        };
        let currency = sign.and_then(cell::currency).map_or(Unit::None, |code| Unit::Currency(code.into()));
        Format {
            unit: if is_percent { Unit::Percent } else { currency },
            indent: style.alignment.as_ref().and_then(|alignment| alignment.indent).unwrap_or(0),
            bold: style.font.as_ref().is_some_and(calamine::Font::is_bold),
            padded_to: if code.len() > 2 && code.bytes().all(|byte| byte == b'0') { code.len() } else { 0 },
        }
    }

    fn apply(&self, cell: Cell) -> Cell {
        let (value, unit) = match cell.value {
            Value::Number(code) if self.padded_to > 0 && code.fract() == 0.0 => {
                (format!("{code:0width$}", width = self.padded_to).into(), Unit::None)
            }
            Value::Number(_) => (cell.value, self.unit.clone()),
            other => (other, Unit::None),
        };
        Cell { value, unit, indent: cell.indent.saturating_add(self.indent), bold: self.bold }
    }
}
