//! Whether a row is the sum of other rows.

use std::ops::Range;

use tieout_core::{Additivity, Kind, Role};

use super::frame::{Field, Frame};

/// Running sums of a frame's measures.
pub(super) struct Sums<'a> {
    pub columns: Vec<Running<'a>>,
}

pub(super) struct Running<'a> {
    pub field: &'a Field,
    pub is_rate: bool,
    /// The step between figures as printed.
    step: f64,
    /// The sum and the count of the parts before each row.
    before: Vec<(f64, u32)>,
}

/// How a figure stands to the sum of its parts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Footing {
    Exact,
    Rounded,
    Off,
}

impl<'a> Sums<'a> {
    /// `is_part` tells the rows that count in a sum.
    pub fn of(frame: &'a Frame, is_part: impl Fn(usize) -> bool) -> Sums<'a> {
        let running = |field: &'a Field| {
            let column = field.column();
            let places = match column.kind {
                Kind::Decimal(places) => i32::from(places),
                Kind::Integer => {
                    -field.values.iter().filter_map(|v| trailing_zeros(v.as_number()?)).fold(field.power, i32::min)
                }
                _ => 6,
            };
            let mut before = vec![(0.0, 0)];
            for (row, value) in field.values.iter().enumerate() {
                let (sum, count) = before[row];
                before.push(value.as_number().filter(|_| is_part(row)).map_or((sum, count), |n| (sum + n, count + 1)));
            }
            let is_rate = column.additivity == Additivity::Rate;
            (column.role == Role::Measure).then(|| Running { field, is_rate, step: 10f64.powi(-places), before })
        };
        Sums { columns: frame.fields.iter().filter(|field| field.is_number()).filter_map(running).collect() }
    }

    /// Whether `row` is the sum of `parts` in most columns that add up.
    pub fn foots(&self, row: usize, parts: &Range<usize>) -> bool {
        let (mut agree, mut differ) = (0, 0);
        for column in &self.columns {
            match column.footing(row, parts) {
                Some(Footing::Off) => differ += usize::from(!column.is_rate && !column.is_typical(row, parts)),
                Some(_) => agree += usize::from(column.figure(row) != Some(0.0)),
                None => {}
            }
        }
        agree > 0 && agree >= differ
    }

    /// How unlikely it is that `row` foots by chance, in digits. Columns that repeat a figure count once.
    pub fn evidence(&self, row: usize, parts: &Range<usize>) -> (usize, f64) {
        let mut figures = Vec::new();
        let mut digits = 0.0;
        for column in &self.columns {
            let (Some(figure), Some(footing)) = (column.figure(row), column.footing(row, parts)) else { continue };
            let count = f64::from(column.sum(parts).1);
            if footing != Footing::Off && count > 1.0 && figure != 0.0 && !figures.contains(&figure) {
                let step = 10f64.powi(trailing_zeros(figure).filter(|zeros| *zeros > 0).unwrap_or(-9)).max(column.step);
                let slack = if footing == Footing::Exact { step } else { step * count };
                digits += (figure.abs() / count / slack).log10().max(0.0);
                figures.push(figure);
            }
        }
        (figures.len(), digits)
    }
}

impl Running<'_> {
    pub fn figure(&self, row: usize) -> Option<f64> {
        self.field.values[row].as_number()
    }

    pub fn sum(&self, rows: &Range<usize>) -> (f64, u32) {
        let (first, last) = (self.before[rows.start], self.before[rows.end]);
        (last.0 - first.0, last.1 - first.1)
    }

    pub fn footing(&self, row: usize, parts: &Range<usize>) -> Option<Footing> {
        let (sum, count) = self.sum(parts);
        let figure = self.figure(row).filter(|_| count > 0)?;
        Some(footing(figure, sum, count.into(), self.step))
    }

    /// Whether a figure is the mean of the parts, or else no larger than they are.
    pub fn is_typical(&self, row: usize, parts: &Range<usize>) -> bool {
        let (sum, count) = self.sum(parts);
        let near_mean = |figure: f64| (figure - sum / f64::from(count)).abs() <= (figure.abs() * 0.25).max(self.step);
        count > 2 && self.figure(row).is_some_and(near_mean)
    }
}

/// Each of `count` parts may have been rounded to `step`.
pub(crate) fn footing(figure: f64, sum: f64, count: u64, step: f64) -> Footing {
    let gap = (figure - sum).abs();
    if gap <= (step * 0.01).max(figure.abs() * 1e-12) {
        Footing::Exact
    } else if gap <= (step * (count as f64).sqrt()).min(figure.abs() * 0.005) {
        Footing::Rounded
    } else {
        Footing::Off
    }
}

/// `None` for zero.
fn trailing_zeros(number: f64) -> Option<i32> {
    (number != 0.0).then(|| (1..=12).take_while(|&power| number % 10f64.powi(power) == 0.0).count() as i32)
}
