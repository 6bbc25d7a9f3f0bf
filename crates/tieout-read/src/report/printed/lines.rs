//! Gathers positioned words into lines, and parts each line into cells at its wide gaps.

use crate::report::document::Cell;
use crate::report::figure;
use crate::report::stated::is_only_statement;
use crate::report::tokens::{is_mark, joined};

/// The least gap between two words, as a share of the type size.
const WORD_GAP: f32 = 0.13;
// The least gaps between two figures and between two cells, as multiples of a space.
const FIGURE_GAP: f32 = 1.3;
const CELL_GAP: f32 = 1.5;

#[derive(Debug, Clone)]
pub struct Word {
    pub text: String,
    pub left: f32,
    pub right: f32,
    /// Measured down the page.
    pub baseline: f32,
    pub size: f32,
    pub bold: bool,
}

#[derive(Debug, Clone)]
pub struct Line {
    /// At least one.
    pub cells: Vec<Cell>,
    pub baseline: f32,
    pub size: f32,
    pub bold: bool,
    pub is_bullet: bool,
}

impl Line {
    pub fn text(&self) -> String {
        joined(self.cells.iter().map(|cell| cell.text.as_str()))
    }

    pub fn left(&self) -> f32 {
        self.cells[0].left
    }

    pub fn right(&self) -> f32 {
        self.cells[self.cells.len() - 1].right
    }
}

pub fn of(mut words: Vec<Word>) -> Vec<Line> {
    words.retain(|word| !word.text.is_empty() && !is_rule(&word.text));
    let middle = |word: &Word| word.baseline - word.size / 2.0;
    words.sort_by(|a, b| middle(a).total_cmp(&middle(b)));
    let mut rows: Vec<Vec<Word>> = Vec::new();
    for word in words {
        let is_level = |row: &&mut Vec<Word>| {
            let (first, last) = (&row[0], &row[row.len() - 1]);
            middle(&word) - middle(last) < word.size.max(last.size) * 0.42
                && middle(&word) - middle(first) < word.size * 0.7
        };
        match rows.last_mut().filter(is_level) {
            Some(row) => row.push(word),
            None => rows.push(vec![word]),
        }
    }
    rows.iter_mut().for_each(|row| row.sort_by(|a, b| a.left.total_cmp(&b.left)));
    let space = usual_gap(rows.iter().flat_map(|row| gaps(row)).collect(), 1).unwrap_or(0.3).clamp(0.26, 0.65);
    let mut lines: Vec<Line> = rows.into_iter().filter_map(|row| line(row, space)).collect();
    lines.dedup_by(|below, above| join_statement(above, below));
    lines
}

/// Puts the second line of "(In millions, except per share data)" with the first.
fn join_statement(above: &mut Line, below: &Line) -> bool {
    let ([first], [second]) = (&mut above.cells[..], &below.cells[..]) else { return false };
    let is_open = first.text.starts_with('(') && !first.text.contains(')') && second.text.ends_with(')');
    let whole = is_open.then(|| format!("{} {}", first.text, second.text)).filter(|whole| is_only_statement(whole));
    let Some(whole) = whole else { return false };
    (first.text, above.baseline) = (whole, (above.baseline + below.baseline) / 2.0);
    true
}

/// The gaps before the words of a line that start in lower case, and so are likely to be spaces.
fn gaps(row: &[Word]) -> impl Iterator<Item = f32> {
    let pairs = row.windows(2).filter(|pair| pair[1].text.starts_with(char::is_lowercase));
    pairs.map(|pair| (pair[1].left - pair[0].right) / pair[0].size).filter(|gap| (WORD_GAP..1.5).contains(gap))
}

fn usual_gap(mut gaps: Vec<f32>, fewest: usize) -> Option<f32> {
    gaps.sort_by(f32::total_cmp);
    gaps.get(gaps.len() / 2).copied().filter(|_| gaps.len() >= fewest)
}

/// Underlines and dot leaders.
fn is_rule(text: &str) -> bool {
    text.len() > 3 && text.chars().all(|c| matches!(c, '-' | '=' | '_' | '.' | '…' | '─' | '+'))
}

fn line(mut words: Vec<Word>, space: f32) -> Option<Line> {
    // Justified lines stretch their spaces.
    let space = usual_gap(gaps(&words).collect(), 5).map_or(space, |own| own.max(space));
    words.dedup_by(|b, a| a.text == b.text && b.left - a.left < a.size * 0.2);
    let main = words.iter().max_by_key(|word| word.text.len())?;
    let (size, baseline) = (main.size, main.baseline);
    let is_raised = |word: &Word| word.size < size * 0.87 && word.baseline < baseline - size * 0.1;
    words.retain(|word| {
        !(is_raised(word) && word.text.split(['(', ')', ',']).all(|mark| mark.is_empty() || is_mark(mark)))
    });
    let is_bullet = words.len() > 1 && is_bullet(&words[0], &words[1]);
    let bold = words.iter().skip(is_bullet.into()).all(|word| word.bold);
    let cells = cells(words.into_iter().skip(is_bullet.into()), size, space);
    (!cells.is_empty()).then_some(Line { cells, baseline, size, bold, is_bullet })
}

fn cells(words: impl Iterator<Item = Word>, size: f32, space: f32) -> Vec<Cell> {
    let mut cells: Vec<Cell> = Vec::new();
    let is_figure = |text: &str| text == "$" || figure::of_cell(text).or_else(|| figure::of_dash(text)).is_some();
    for word in words {
        let count = cells.len();
        let continues = |cell: &&mut Cell| {
            let gap = (word.left - cell.right) / size;
            let is_tight = count > 1 && gap > WORD_GAP && !matches!(word.text.as_str(), "-" | "–");
            let parts_figures = (is_tight || gap > space * FIGURE_GAP)
                && cell.text != "$"
                && is_figure(&word.text)
                && is_figure(&cell.text);
            let is_note_number =
                count == 1 && cell.text.starts_with('(') && is_mark(cell.text.trim_matches(['(', ')']));
            gap < space * CELL_GAP && !parts_figures || is_note_number && word.text.starts_with(char::is_alphabetic)
        };
        match cells.last_mut().filter(continues) {
            Some(cell) => {
                cell.text.extend((word.left - cell.right > size * WORD_GAP).then_some(' '));
                cell.text.push_str(&word.text);
                cell.right = word.right;
            }
            None => cells.push(Cell { text: word.text, left: word.left, right: word.right, ..Cell::default() }),
        }
    }
    cells
}

fn is_bullet(word: &Word, next: &Word) -> bool {
    let mut chars = word.text.chars();
    let is_sign = |c: char| "•●◦▪■·*-–§Ø".contains(c) || ('\u{e000}'..='\u{f8ff}').contains(&c);
    let is_single = chars.next().is_some_and(is_sign) && chars.next().is_none();
    (is_single || word.text.starts_with("(cid:"))
        && next.left - word.right < word.size * 4.0
        && figure::of_cell(&next.text).is_none()
}

/// Where a page is set in two columns, puts the lines of the left one before those of the right.
pub fn in_reading_order(lines: Vec<Line>) -> Vec<Line> {
    let is_prose = |cell: &Cell| cell.text.len() > 35 && cell.text.split(' ').count() > 5;
    let starts = lines.iter().filter_map(|line| line.cells.iter().skip(1).find(|cell| is_prose(cell)));
    let mut starts: Vec<f32> = starts.map(|cell| cell.left).collect();
    starts.sort_by(f32::total_cmp);
    let Some(gutter) = starts.get(starts.len() / 4).map(|left| left - 2.0).filter(|_| starts.len() >= 4) else {
        return lines;
    };
    let crosses = |line: &Line| line.cells.iter().any(|cell| cell.left < gutter && cell.right > gutter);
    let has_two = |line: &&Line| {
        line.cells.iter().any(|cell| cell.left > gutter && is_prose(cell))
            && is_prose(&line.cells[0])
            && line.left() < gutter
    };
    let mut ordered = Vec::with_capacity(lines.len());
    for run in lines.chunk_by(|a, b| crosses(a) == crosses(b)) {
        if crosses(&run[0]) || run.iter().filter(has_two).count() < 3 {
            ordered.extend_from_slice(run);
            continue;
        }
        for is_left in [true, false] {
            let cells =
                |line: &Line| line.cells.iter().filter(|cell| (cell.left < gutter) == is_left).cloned().collect();
            ordered.extend(
                run.iter().map(|line| Line { cells: cells(line), ..*line }).filter(|line| !line.cells.is_empty()),
            );
        }
    }
    ordered
}
