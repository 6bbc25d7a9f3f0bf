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
        for row in rows.iter().rev() {
            let cells: Vec<&Cell> = row.entries.iter().map(|entry| &entry.cell).collect();
            let mut owners: Vec<Option<usize>> = self.0.iter().map(|extent| above(extent, &cells)).collect();
            if has_spans {
                self.adopt_strays(&cells, &mut owners);
            } else {
                self.spread(&cells, &mut owners, &headers);
            }
            for (header, owner) in headers.iter_mut().zip(owners) {
                header.splice(..0, owner.map(|owner| cells[owner].text.clone()));
            }
        }
        headers
    }

    /// A header that stands over no value, as when it sits above the currency sign, goes to the column after it.
    fn adopt_strays(&self, cells: &[&Cell], owners: &mut [Option<usize>]) {
        for (index, cell) in cells.iter().enumerate() {
            let next = self.0.iter().position(|extent| extent.overlap(cell) == 0.0 && extent.left >= cell.right);
            if let Some(next) = next.filter(|&next| owners[next].is_none() && !owners.contains(&Some(index))) {
                owners[next] = Some(index);
            }
        }
    }

    /// Where merged cells have lost their extent, gives each the columns that it must have spanned.
    fn spread(&self, cells: &[&Cell], owners: &mut [Option<usize>], below: &[Vec<String>]) {
        let owned = |owners: &[Option<usize>], index: usize| owners.iter().filter(|o| **o == Some(index)).count();
        let repeats = |column: usize| below.iter().filter(|other| **other == below[column]).count() > 1;
        let spans = |index: usize| {
            let cell = cells[index];
            let column = self.nearest(cell);
            let reading = time::read(&cell.text);
            let is_time = !reading.when.is_empty() && !reading.several && (reading.pure || !below[column].is_empty());
            let is_unique = cells.iter().filter(|other| other.text == cell.text).count() == 1;
            let tops_a_span = column + 1 < below.len()
                && below[column].len() > 1
                && below[column + 1].first() == below[column].first()
                || column > 0 && below[column].len() > 1 && below[column - 1].first() == below[column].first();
            let ambiguous = is_unique
                && (tops_a_span
                    || repeats(column) && !below[column].is_empty() && !is_change(&below[column].join(" ")));
            is_time || ambiguous || owned(owners, index) > 1 || is_only_statement(&cell.text)
        };
        if self.0.is_empty() {
            return;
        }
        let (wide, narrow): (Vec<usize>, Vec<usize>) = (0..cells.len()).partition(|&index| spans(index));
        for &index in &narrow {
            owners[self.nearest(cells[index])].get_or_insert(index);
        }
        let free: Vec<usize> =
            (0..self.len()).filter(|&c| owners[c].is_none_or(|owner| wide.contains(&owner))).collect();
        if wide.is_empty() || free.is_empty() {
            return;
        }
        let groups: Vec<&[usize]> = free.chunks(free.len().div_ceil(wide.len())).collect();
        let fits = |(group, &index): (&&[usize], &usize)| {
            let extent = Extent { left: self.0[group[0]].left, right: self.0[group[group.len() - 1]].right };
            extent.overlap(cells[index]) > 0.0
        };
        let even = free.len().is_multiple_of(wide.len()) && groups.iter().zip(&wide).all(fits);
        let leading =
            wide.iter().all(|&index| cells[index].right - cells[index].left == 1.0) && owners[free[0]].is_some();
        for (position, &column) in free.iter().enumerate() {
            let centre = self.0[column].centre();
            let distance = |index: &usize| (cells[*index].centre() - centre).abs();
            let rivals = (0..cells.len()).filter(|index| wide.contains(index) || below[column].is_empty());
            let nearest = rivals.min_by(|a, b| distance(a).total_cmp(&distance(b)));
            owners[column] = match () {
                _ if even => Some(wide[position / groups[0].len()]),
                _ if leading && !below[column].is_empty() => {
                    wide.iter().copied().rfind(|&index| cells[index].left <= centre)
                }
                _ => owners[column].or(nearest),
            };
        }
    }
}

fn above(extent: &Extent, cells: &[&Cell]) -> Option<usize> {
    let overlap = |index: &usize| extent.overlap(cells[*index]);
    (0..cells.len()).filter(|index| overlap(index) > 0.0).max_by(|a, b| overlap(a).total_cmp(&overlap(b)))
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
