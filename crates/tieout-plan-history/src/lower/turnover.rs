//! Rows that arrive, leave or return, found by setting each against its thing's row in the neighbouring snapshot.

use tieout_core::program::{Comparison, Expr, Order, Query, Window};

use super::Lowering;
use super::rows::over;
use crate::sketch::{Quantity, Subset};

const NEIGHBOUR: &str = "neighbour";

impl Lowering<'_> {
    /// Those of the rows that the reading's subset keeps. The rows must not yet be limited in time.
    pub(super) fn turnover(&self, rows: Query) -> Query {
        let (sketch, history) = (self.reading.sketch, &self.sheet.history);
        let subset = if sketch.quantity == Quantity::Gone { Subset::Leaving } else { sketch.subset };
        let (time, until) = (self.time(), self.slot(history.until));
        let (carried, order) = match subset {
            Subset::Leaving => (time.clone(), Order::Descending),
            Subset::Arriving | Subset::Returning => (until.clone(), Order::Ascending),
            _ => return rows,
        };
        // A question about a date follows what it names as a whole, which may be a category.
        let is_of_each = matches!(sketch.quantity, Quantity::Value | Quantity::Rows) || self.reading.filters.is_empty();
        let within = history.key.filter(|_| is_of_each).map(|key| self.column(key)).into_iter().collect();
        let neighbour =
            Expr::Window { function: Window::Previous(Box::new(carried)), within, order: vec![(time.clone(), order)] };
        let columns = self.needed_columns();
        let rows =
            columns.iter().fold(rows, |rows, column| rows.select(self.column(*column))).select_as(neighbour, NEIGHBOUR);
        let (rows, neighbour) = (over(rows, "neighbours"), Expr::column(NEIGHBOUR));
        let or_none = |gap: Expr| Expr::Any(vec![Expr::IsMissing(Box::new(neighbour.clone())), gap]);
        let gap_before = neighbour.clone().compare(Comparison::Less, time.clone());
        match subset {
            Subset::Returning => rows.filter(gap_before),
            Subset::Arriving => rows
                .filter(time.compare(Comparison::Greater, Expr::literal(history.dates[0])))
                .filter(or_none(gap_before)),
            _ => {
                self.note("A departure is dated by the first snapshot without it".into());
                let gap_after = neighbour.clone().compare(Comparison::Greater, until.clone());
                let rows = rows.filter(until.clone().is_present()).filter(or_none(gap_after));
                let others =
                    columns.into_iter().filter(|column| *column != history.time && Some(*column) != history.until);
                let rows = others.fold(rows, |rows, column| rows.select(self.column(column)));
                over(rows.select_as(until, self.sheet.name(history.time)), "departures")
            }
        }
    }
}
