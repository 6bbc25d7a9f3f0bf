//! What every format is reduced to before its facts are read.

use std::sync::Arc;

use chrono::NaiveDate;
use tieout_core::Unit;

use super::calendar::Calendar;
use super::stated::Stated;
use super::tokens::clean;

/// The indent of a heading inside a table that holds until the next such heading.
pub const BANNER: f32 = -1000.0;

/// A piece of a report, in reading order. Pages count from 1.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Block {
    Heading {
        text: String,
        page: Option<u32>,
    },
    Paragraph {
        text: String,
        page: Option<u32>,
    },
    /// Cells as printed, headers included. A merged cell has its text in one of its places, and the others are empty.
    Table {
        rows: Vec<Vec<String>>,
        page: Option<u32>,
    },
}

#[derive(Debug, Default)]
pub struct Document {
    pub parts: Vec<Part>,
    pub cover: Cover,
    /// The parts of the file that could not be read, each with the reason.
    pub skipped: Vec<String>,
}

/// What a filing declares about itself.
#[derive(Debug, Default)]
pub struct Cover {
    pub entity: Option<String>,
    pub end: Option<NaiveDate>,
    pub year: Option<i32>,
    /// "FY", or "Q1" to "Q4".
    pub focus: Option<String>,
}

impl Cover {
    pub fn calendar(&self) -> Option<Calendar> {
        let (quarter, months) = match self.focus.as_deref()? {
            "FY" => (4, 12),
            focus => (focus.strip_prefix('Q')?.parse().ok().filter(|quarter| (1..=4).contains(quarter))?, 3),
        };
        Some(Calendar::declared(self.end?, self.year.filter(|year| (1900..2200).contains(year))?, quarter, months))
    }
}

#[derive(Debug)]
pub struct Part {
    pub page: Option<u32>,
    pub content: Content,
}

#[derive(Debug)]
pub enum Content {
    Heading(String),
    /// With its XBRL tags, each at the byte offset where its figure starts.
    Paragraph(String, Vec<(usize, Arc<Tag>)>),
    Table(RawTable),
}

impl Part {
    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Heading(text) | Content::Paragraph(text, _) => Some(text),
            Content::Table(_) => None,
        }
    }
}

#[derive(Debug, Default)]
pub struct RawTable {
    /// The cells that are not empty, from left to right.
    pub rows: Vec<Vec<Cell>>,
    /// Whether merged headers have their true extent, rather than that of their text.
    pub has_spans: bool,
    pub sheet: Option<Arc<str>>,
    /// The scale, where the format states it apart from the text.
    pub stated: Stated,
}

#[derive(Debug, Clone, Default)]
pub struct Cell {
    pub text: String,
    /// Its extent, in any measure that the whole table shares.
    pub left: f32,
    pub right: f32,
    /// How far its text is set in, in points.
    pub indent: f32,
    pub tags: Vec<(usize, Arc<Tag>)>,
    /// Its row and column in a sheet.
    pub address: Option<(u64, u32)>,
    /// The XBRL members that a label's row is about, where a workbook names them.
    pub members: Vec<Arc<str>>,
}

impl Cell {
    pub fn in_column(text: &str, column: usize) -> Cell {
        let indent = (text.len() - text.trim_start().len()) as f32 * 3.0;
        Cell { text: clean(text), left: column as f32, right: column as f32 + 1.0, indent, ..Cell::default() }
    }

    pub fn centre(&self) -> f32 {
        (self.left + self.right) / 2.0
    }
}

/// What inline XBRL says about a figure.
#[derive(Debug, Clone)]
pub struct Tag {
    pub concept: Arc<str>,
    pub members: Vec<Arc<str>>,
    pub end: Option<NaiveDate>,
    pub months: Option<u8>,
    /// The power of ten that the figure is printed in.
    pub exponent: i32,
    pub negative: bool,
    pub unit: Unit,
}

impl RawTable {
    pub fn of_rows(rows: &[Vec<String>]) -> RawTable {
        let cells = |row: &Vec<String>| {
            let cells = row.iter().enumerate().map(|(column, text)| Cell::in_column(text, column));
            cells.filter(|cell| !cell.text.is_empty()).collect()
        };
        RawTable { rows: rows.iter().map(cells).collect(), ..RawTable::default() }
    }

    /// Each row as running text, for a table that only arranges text.
    pub fn into_paragraphs(self) -> impl Iterator<Item = (String, Vec<(usize, Arc<Tag>)>)> {
        self.rows.into_iter().filter(|row| !row.is_empty()).map(|row| {
            let (mut text, mut tags) = (String::new(), Vec::new());
            for cell in row {
                text.push_str(if text.is_empty() { "" } else { " " });
                tags.extend(cell.tags.into_iter().map(|(offset, tag)| (offset + text.len(), tag)));
                text.push_str(&cell.text);
            }
            (text, tags)
        })
    }
}

impl From<Block> for Part {
    fn from(block: Block) -> Part {
        match block {
            Block::Heading { text, page } => Part { page, content: Content::Heading(clean(&text)) },
            Block::Paragraph { text, page } => Part { page, content: Content::Paragraph(clean(&text), Vec::new()) },
            Block::Table { rows, page } => Part { page, content: Content::Table(RawTable::of_rows(&rows)) },
        }
    }
}
