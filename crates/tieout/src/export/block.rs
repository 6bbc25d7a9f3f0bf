//! Rows laid out on the rows sheet, and the formulas that aggregate them.

use tieout_core::program::{Aggregate, Expr, Function, percentile};
use tieout_core::{Value, a1};

use super::entry::Entry;
use super::rows::Rows;

pub const ROWS_SHEET: &str = "Rows";
/// Each with its name in a spreadsheet, and how SQL calls it.
pub const FUNCTIONS: [(Aggregate, &str, &str); 7] = [
    (Aggregate::Sum, "SUM", "SUM("),
    (Aggregate::Mean, "AVERAGE", "AVG("),
    (Aggregate::Median, "MEDIAN", "MEDIAN("),
    (Aggregate::Min, "MIN", "MIN("),
    (Aggregate::Max, "MAX", "MAX("),
    (Aggregate::StandardDeviation, "STDEV", "STDDEV("),
    (Aggregate::Count, "COUNTA", "COUNT("),
];

/// Copied rows on the rows sheet: a title, a header, then the rows, with their places in the first column.
pub struct Block {
    pub top: u32,
    pub title: String,
    pub rows: Rows,
    /// A last column, with a formula for each row.
    pub worked: Vec<Entry>,
}

impl Block {
    /// The sheet's row for one of the block's.
    pub fn row(&self, row: usize) -> u32 {
        self.top + 2 + row as u32
    }

    fn address(&self, row: usize, column: usize) -> String {
        a1(self.row(row).into(), column as u32 + 1)
    }

    /// An expression over the cells of one row.
    pub fn worked_out(&self, value: &Expr, columns: &[&Expr], row: usize) -> Option<Entry> {
        let part = |value| self.worked_out(value, columns, row);
        match value {
            Expr::Literal(Value::Number(number)) => Some(Entry::number(*number)),
            Expr::Arithmetic(operator, left, right) => part(left)?.arithmetic(*operator, part(right)?),
            Expr::Call(Function::Abs, arguments) => part(arguments.first()?)?.magnitude(),
            // A spreadsheet computes with a blank cell as zero.
            Expr::Call(Function::Coalesce, arguments) if arguments.get(1) == Some(&Expr::literal(0)) => {
                part(&arguments[0]).map(|entry| Entry { value: entry.value.as_number().unwrap_or(0.0).into(), ..entry })
            }
            _ => {
                let column = self.rows.cited[columns.iter().position(|column| *column == value)?];
                Some(Entry::live(self.address(row, column), self.rows.values[row][column].clone()))
            }
        }
    }

    /// An aggregate of the worked column, or else of the cited one. With no function, its first cell.
    pub fn summary(&mut self, function: Option<Aggregate>) -> Option<Entry> {
        let last = self.rows.values.len() - 1;
        if function == Some(Aggregate::CountDistinct) {
            return self.count_distinct();
        }
        let (column, values): (usize, Vec<&Value>) = match self.rows.cited.first() {
            _ if !self.worked.is_empty() => {
                (self.rows.names.len(), self.worked.iter().map(|entry| &entry.value).collect())
            }
            Some(&column) => (column, self.rows.values.iter().map(|row| &row[column]).collect()),
            None => {
                let places = format!("{}:{}", a1(self.row(0).into(), 0), a1(self.row(last).into(), 0));
                return Some(Entry::live(format!("COUNTA({ROWS_SHEET}!{places})"), (last + 1) as f64));
            }
        };
        let first = format!("{ROWS_SHEET}!{}", self.address(0, column));
        let Some(function) = function else { return Some(Entry::live(first, values[0].clone())) };
        summarised(function, &format!("{first}:{}", self.address(last, column)), &values)
    }

    /// Sorts the rows, and counts those that differ from the one above.
    fn count_distinct(&mut self) -> Option<Entry> {
        let column = *self.rows.cited.first().filter(|_| self.worked.is_empty())?;
        self.rows.sort_by_cited();
        let is_new = |row: usize| {
            let formula = format!("IF(EXACT({},{}),0,1)", self.address(row, column), self.address(row - 1, column));
            Entry::live(formula, i32::from(self.rows.values[row][column] != self.rows.values[row - 1][column]))
        };
        self.worked = [Entry::plain(1.into())].into_iter().chain((1..self.rows.values.len()).map(is_new)).collect();
        self.summary(Some(Aggregate::Sum))
    }
}

/// An aggregate of a range of cells, which hold these values.
pub fn summarised(function: Aggregate, cells: &str, values: &[&Value]) -> Option<Entry> {
    let formula = match function {
        Aggregate::Percentile(rank) => format!("PERCENTILE({cells},{})", f64::from(rank) / 100.0),
        _ => format!("{}({cells})", FUNCTIONS.iter().find(|(known, ..)| *known == function)?.1),
    };
    Some(Entry::live(formula, computed(function, values)?))
}

/// An aggregate as a spreadsheet computes it.
fn computed(function: Aggregate, values: &[&Value]) -> Option<f64> {
    let present = || values.iter().filter(|value| !value.is_null());
    if function == Aggregate::Count {
        return Some(present().count() as f64);
    }
    let mut numbers: Vec<f64> = present().map(|value| value.as_number()).collect::<Option<_>>()?;
    numbers.sort_by(f64::total_cmp);
    let (count, sum) = (numbers.len(), numbers.iter().sum::<f64>());
    let (least, mean) = (*numbers.first()?, sum / count as f64);
    let squares = || numbers.iter().map(|number| (number - mean).powi(2)).sum::<f64>();
    Some(match function {
        Aggregate::Mean => mean,
        Aggregate::Median => numbers[(count - 1) / 2].midpoint(numbers[count / 2]),
        Aggregate::Percentile(rank) => percentile(&numbers, rank)?,
        Aggregate::Min => least,
        Aggregate::Max => numbers[count - 1],
        Aggregate::StandardDeviation => (squares() / (count - 1) as f64).sqrt(),
        _ => sum,
    })
}
