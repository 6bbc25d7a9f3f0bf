//! Pages on which words only have positions: PDF and plain text. Rebuilds their lines, paragraphs and tables.

mod lines;
mod mend;
mod paragraphs;
mod pdf;
mod tables;

pub use pdf::read as read_pdf;

use self::lines::{Line, Word};
use super::document::{Content, Document, Part};
use super::furniture;
use super::tokens::clean;

/// Plain text is laid out as if in type of this size and advance: one space then parts words, and two part cells.
const TYPE_SIZE: f32 = 10.0;
const ADVANCE: f32 = 3.5;

/// Plain text, in which form feeds part pages.
pub fn read_text(text: &str) -> Document {
    let page = |text: &str| text.lines().enumerate().flat_map(|(row, line)| words_of(line, row)).collect();
    let mut document = read_pages(text.split('\u{c}').map(page).collect());
    if !text.contains('\u{c}') {
        document.parts.iter_mut().for_each(|part| part.page = None);
    }
    document
}

fn words_of(line: &str, row: usize) -> Vec<Word> {
    let mut words = Vec::new();
    let mut column = 0;
    for piece in line.split_inclusive([' ', '\t', '|']) {
        let text = piece.trim_end_matches([' ', '\t', '|']);
        let end = column + text.chars().count();
        if !text.is_empty() {
            let (left, right, baseline) = (column as f32 * ADVANCE, end as f32 * ADVANCE, row as f32 * TYPE_SIZE * 1.2);
            words.push(Word { text: clean(text), left, right, baseline, size: TYPE_SIZE, bold: false });
        }
        column = if piece.ends_with('\t') { (end + 2).next_multiple_of(8) } else { end + 1 };
    }
    words
}

fn read_pages(pages: Vec<Vec<Word>>) -> Document {
    let mut pages: Vec<Vec<Line>> = pages.into_iter().map(lines::of).collect();
    furniture::strip(&mut pages, |line| (line.cells.len() <= 3).then(|| line.text()));
    let parts = pages.into_iter().zip(1..).flat_map(|(lines, page)| {
        contents(&lines::in_reading_order(lines)).into_iter().map(move |content| Part { page: Some(page), content })
    });
    Document { parts: furniture::rejoin(parts), ..Document::default() }
}

fn contents(lines: &[Line]) -> Vec<Content> {
    let mut contents = Vec::new();
    let mut done = 0;
    for range in tables::find(lines) {
        contents.extend(paragraphs::of(&lines[done..range.start], lines));
        done = range.end;
        contents.push(Content::Table(tables::raw(&lines[range])));
    }
    contents.extend(paragraphs::of(&lines[done..], lines));
    contents
}
