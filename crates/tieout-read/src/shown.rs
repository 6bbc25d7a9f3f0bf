//! Sheets and delimited files as a spreadsheet would show them, a window of rows at a time.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use encoding_rs::Encoding;
use tieout_core::{SourceError, Unit, Value};

use crate::delimited::records::{Records, whole_records};
use crate::grid::{Cell, Grid};
use crate::{ReadOptions, SourceFile, delimited, encoding, workbook};

const CHUNK_BYTES: u64 = 1 << 17;

#[derive(Debug)]
pub struct Sheet {
    pub name: Option<Arc<str>>,
    pub rows: u64,
    pub columns: usize,
    content: Content,
}

#[derive(Debug)]
enum Content {
    Held(Grid),
    OnDisk { file: SourceFile, encoding: &'static Encoding, separator: u8, chunks: Vec<Chunk> },
}

/// Whole records of a delimited file.
#[derive(Debug)]
struct Chunk {
    rows: Range<u64>,
    bytes: Range<u64>,
}

/// The sheets of a workbook, or the one of a delimited file, which stays on disk.
pub fn sheets(file: &SourceFile, options: &ReadOptions) -> Result<Vec<Sheet>, SourceError> {
    if workbook::is_workbook(file)? {
        return Ok(workbook::grids(file, options)?.0.into_iter().map(Sheet::held).collect());
    }
    let head = file.head(1 << 20)?;
    let encoding = encoding::of(file, &head, options)?;
    let separator = delimited::separator(file, &encoding.decode(&head).0, options)?;
    if !encoding.is_ascii_compatible() {
        return Ok(vec![Sheet::held(delimited::grid(file, &file.text(options)?, separator)?)]);
    }
    let (chunks, columns) = index(file, separator)?;
    let rows = chunks.last().map_or(0, |chunk| chunk.rows.end);
    Ok(vec![Sheet {
        name: None,
        rows,
        columns,
        content: Content::OnDisk { file: file.clone(), encoding, separator, chunks },
    }])
}

/// The chunks of a file, and the most fields in a record.
fn index(file: &SourceFile, separator: u8) -> Result<(Vec<Chunk>, usize), SourceError> {
    let mut reader = file.open()?;
    let (mut chunks, mut pending, mut fields) = (Vec::new(), Vec::new(), Vec::new());
    let (mut row, mut offset, mut columns) = (0, 0, 0);
    loop {
        let read = (&mut reader).take(CHUNK_BYTES).read_to_end(&mut pending).map_err(|error| file.unreadable(error))?;
        let whole = if read == 0 { pending.len() } else { whole_records(&pending, separator) };
        let (first, mut records) = (row, Records::new(&pending[..whole], separator));
        while records.next(&mut fields).map_err(|_| delimited::open_quote(file, row))? {
            row += 1;
            columns = fields.len().max(columns);
        }
        chunks.push(Chunk { rows: first..row, bytes: offset..offset + whole as u64 });
        offset += whole as u64;
        pending.drain(..whole);
        if read == 0 {
            return Ok((chunks, columns));
        }
    }
}

impl Sheet {
    fn held(grid: Grid) -> Sheet {
        let (name, rows, columns) = (grid.sheet.clone(), grid.rows.len() as u64, grid.width());
        Sheet { name, rows, columns, content: Content::Held(grid) }
    }

    /// The text of the cells in these rows, counted from 0.
    pub fn window(&self, rows: Range<u64>) -> Result<Vec<Vec<String>>, SourceError> {
        let count = rows.end.saturating_sub(rows.start) as usize;
        let (file, encoding, separator, chunks) = match &self.content {
            Content::OnDisk { file, encoding, separator, chunks } => (file, encoding, *separator, chunks),
            Content::Held(grid) => {
                let wanted = grid.rows.iter().skip(rows.start as usize).take(count);
                return Ok(wanted.map(|row| row.iter().map(text).collect()).collect());
            }
        };
        let (mut window, mut fields) = (Vec::new(), Vec::new());
        for chunk in chunks.iter().filter(|chunk| chunk.rows.end > rows.start && chunk.rows.start < rows.end) {
            let bytes = read_part(file, &chunk.bytes)?;
            let text = encoding.decode(&bytes).0;
            let mut records = Records::new(text.as_bytes(), separator);
            for row in chunk.rows.start..chunk.rows.end.min(rows.end) {
                records.next(&mut fields).map_err(|_| delimited::open_quote(file, row))?;
                if row >= rows.start {
                    window.push(fields.iter().map(|field| field.text(&text).trim().to_string()).collect());
                }
            }
        }
        Ok(window)
    }
}

fn read_part(file: &SourceFile, part: &Range<u64>) -> Result<Vec<u8>, SourceError> {
    let (mut reader, mut bytes) = (file.open()?, vec![0; (part.end - part.start) as usize]);
    let read = reader.seek(SeekFrom::Start(part.start)).and_then(|_| reader.read_exact(&mut bytes));
    read.map(|()| bytes).map_err(|error| file.unreadable(error))
}

fn text(cell: &Cell) -> String {
    // Like a spreadsheet, this hides the noise in a float's last digits.
    let plain = |number: f64| format!("{number:.14e}").parse().unwrap_or(number);
    match (&cell.value, &cell.unit) {
        (Value::Number(number), Unit::Percent) => format!("{}%", plain(number * 100.0)),
        (Value::Number(number), Unit::Currency(_)) if (plain(number * 100.0)).fract() == 0.0 => format!("{number:.2}"),
        (Value::Number(number), _) => plain(*number).to_string(),
        (Value::Time(time), _) => time.to_string(),
        (value, _) => value.to_string(),
    }
}
