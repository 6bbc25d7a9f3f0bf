//! Finds a table's columns from where its values stand, and the headers above each.

use super::rows::{Row, RowKind};
use crate::report::document::Cell;
use crate::report::stated::is_only_statement;
use crate::report::time;

/// More than any printed table has. Further values go to the nearest column.
const MOST_COLUMNS: usize = 200;

#[derive(Debug, Clone, Copy)]
struct Extent {
    left: f32,
    right: f32,
}

impl Extent {
    /// Negative where they are apart.
    fn overlap(&self, cell: &Cell) -> f32 {
        self.right.min(cell.right) - self.left.max(cell.left)
    }

    fn centre(&self) -> f32 {
        (self.left + self.right) / 2.0
    }
}

pub struct Columns(Vec<Extent>);

impl Columns {
    pub fn of(rows: &[Row]) -> Columns {
        let mut data: Vec<&Row> = rows.iter().filter(|row| row.kind == RowKind::Data).collect();
        // The fullest rows go first, so that a wide cell cannot merge two columns.
        data.sort_by_key(|row| std::cmp::Reverse(row.entries.len()));
        let mut extents: Vec<Extent> = Vec::new();
        for cell in data.iter().flat_map(|row| &row.entries).map(|entry| &entry.cell) {
            let has_room = extents.len() < MOST_COLUMNS;
            let mut touched = extents.iter_mut().filter(|extent| extent.overlap(cell) > 0.0);
            match (touched.next(), touched.next()) {
                (None, _) if has_room => extents.push(Extent { left: cell.left, right: cell.right }),
                (Some(only), None) => {
                    *only = Extent { left: only.left.min(cell.left), right: only.right.max(cell.right) }
                }
                _ => {}
            }
        }
        extents.sort_by(|a, b| a.left.total_cmp(&b.left));
        Columns(extents)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn nearest(&self, cell: &Cell) -> usize {
        let overlap = |index: &usize| self.0[*index].overlap(cell);
        (0..self.len()).max_by(|a, b| overlap(a).total_cmp(&overlap(b))).unwrap_or(0)
    }

    /// For each column, the texts above it from the top down.
    pub fn headers(&self, rows: &[&Row], has_spans: bool) -> Vec<Vec<String>> {
        let mut headers: Vec<Vec<String>> = vec![Vec::new(); self.len()];
        let widened = self.widened();
        for row in rows.iter().rev().filter(|_| !self.0.is_empty()) {
            let cells: Vec<&Cell> = row.entries.iter().map(|entry| &entry.cell).collect();
            let owners = if has_spans { self.spanned(&cells, &headers) } else { widened.spread(&cells, &headers) };
            for (header, owner) in headers.iter_mut().zip(owners) {
                header.splice(..0, owner.map(|owner| cells[owner].text.clone()));
            }
        }
        headers
    }

    /// Figures stand at the right of their column, so most of the gap before them is theirs too.
    fn widened(&self) -> Columns {
        let gap_before =
            |index: usize| self.0.get(index.max(1)).map_or(0.0, |next| next.left - self.0[index.max(1) - 1].right);
        let widen = |(index, extent): (usize, &Extent)| Extent {
            left: extent.left - gap_before(index).max(0.0) * 0.7,
            ..*extent
        };
        Columns(self.0.iter().enumerate().map(widen).collect())
    }

    /// For each column, the cell that covers most of it, if that is more than `share` of the narrower of the two.
    fn covering(&self, cells: &[&Cell], share: f32) -> Vec<Option<usize>> {
        let of = |extent: &Extent| {
            let overlap = |index: &usize| extent.overlap(cells[*index]);
            let least =
                |index: &usize| share * (cells[*index].right - cells[*index].left).min(extent.right - extent.left);
            (0..cells.len())
                .filter(|index| overlap(index) > least(index))
                .max_by(|a, b| overlap(a).total_cmp(&overlap(b)))
        };
        self.0.iter().map(of).collect()
    }

    /// A header that stands over no value, as when it sits above the currency sign, goes to the column after it.
    fn spanned(&self, cells: &[&Cell], below: &[Vec<String>]) -> Vec<Option<usize>> {
        let mut owners = self.covering(cells, 0.0);
        for (index, cell) in cells.iter().enumerate() {
            let next = self.0.iter().position(|extent| extent.left == cell.right);
            if let Some(next) =
                next.filter(|&next| below[next].is_empty() && owners[next].is_none() && !owners.contains(&Some(index)))
            {
                owners[next] = Some(index);
            }
        }
        owners
    }

    /// Where merged cells have lost their extent, gives each the columns that it must have spanned.
    fn spread(&self, cells: &[&Cell], below: &[Vec<String>]) -> Vec<Option<usize>> {
        let mut owners = self.covering(cells, 0.3);
        let reaches: Vec<Reach> = cells.iter().map(|cell| self.reach(cell, cells, below)).collect();
        let (narrow, wide): (Vec<usize>, Vec<usize>) =
            (0..cells.len()).partition(|&index| reaches[index] == Reach::Own);
        for index in narrow {
            owners[self.nearest(cells[index])].get_or_insert(index);
        }
        let takes_any = reaches.contains(&Reach::Any);
        let is_free = |column: &usize| match owners[*column] {
            Some(owner) => wide.contains(&owner),
            None => takes_any || below[*column].is_empty() || is_ambiguous(below, *column),
        };
        let free: Vec<usize> = (0..self.len()).filter(is_free).collect();
        let is_even = self.splits_evenly(&free, &wide, cells);
        // In a grid, a merged cell's text is in its first column, unless it was centred.
        let is_leading = cells.iter().all(|cell| cell.right - cell.left == 1.0)
            && free.first().is_some_and(|&first| owners[first].is_some());
        for (position, &column) in free.iter().enumerate() {
            let centre = self.0[column].centre();
            let distance = |index: &usize| (cells[*index].centre() - centre).abs();
            let rivals = (0..cells.len()).filter(|index| wide.contains(index) || below[column].is_empty());
            owners[column] = match () {
                _ if is_even => Some(wide[position * wide.len() / free.len()]),
                _ if is_leading && !below[column].is_empty() => {
                    wide.iter().copied().rfind(|&index| cells[index].left < self.0[column].right)
                }
                _ if wide.is_empty() && (!below[column].is_empty() || is_leading || cells.len() * 2 < self.len()) => {
                    None
                }
                _ => owners[column].or(rivals.min_by(|a, b| distance(a).total_cmp(&distance(b)))),
            };
        }
        owners
    }

    fn reach(&self, cell: &Cell, row: &[&Cell], below: &[Vec<String>]) -> Reach {
        let column = self.nearest(cell);
        let reading = time::read(&cell.text);
        let is_time = !reading.when.is_empty() && !reading.several && (reading.pure || !below[column].is_empty());
        let covered = self.0.iter().filter(|extent| extent.overlap(cell) > 0.0).count();
        // "$" and "%" above "Change" belong to their own columns.
        let qualifies_change = !cell.text.contains(' ') && is_change(&below[column].join(" "));
        let is_unique = row.iter().filter(|other| other.text == cell.text).count() == 1;
        match () {
            _ if is_time || is_only_statement(&cell.text) || row.len() == 1 && covered > 2 => Reach::Any,
            _ if (is_unique || covered > 1) && is_ambiguous(below, column) && !qualifies_change => Reach::Ambiguous,
            _ => Reach::Own,
        }
    }

    /// Whether each wide cell stands over its own equal share of the free columns.
    fn splits_evenly(&self, free: &[usize], wide: &[usize], cells: &[&Cell]) -> bool {
        let fits = |(group, &index): (&[usize], &usize)| {
            let extent = Extent { left: self.0[group[0]].left, right: self.0[group[group.len() - 1]].right };
            extent.overlap(cells[index]) > 0.0
        };
        !free.is_empty()
            && free.len().is_multiple_of(wide.len())
            && free.chunks(free.len() / wide.len()).zip(wide).all(fits)
    }
}

/// Which columns a header may span beyond those that its text covers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Reach {
    Own,
    /// Those that the headers below do not tell apart.
    Ambiguous,
    Any,
}

/// Whether another column has the same headers so far, or the same spanning header on top.
fn is_ambiguous(below: &[Vec<String>], column: usize) -> bool {
    let own = &below[column];
    let is_like = |(index, other): (usize, &Vec<String>)| {
        index != column
            && (other == own || index.abs_diff(column) == 1 && own.len() > 1 && other.first() == own.first())
    };
    !own.is_empty() && below.iter().enumerate().any(is_like)
}

/// Whether a header is that of a difference between other columns.
pub fn is_change(header: &str) -> bool {
    let lower = header.to_ascii_lowercase();
    let is_word = |word: &str| {
        matches!(
            word,
            "change"
                | "chg"
                | "variance"
                | "favorable"
                | "inc"
                | "increase"
                | "decrease"
                | "growth"
                | "vs"
                | "versus"
                | "yoy"
                | "qoq"
        )
    };
    lower.split(|c: char| !c.is_ascii_alphabetic()).any(is_word) || lower.contains("y/y") || lower.contains("q/q")
}
