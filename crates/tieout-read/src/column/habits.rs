//! Settles a column's decimal mark and date order with evidence from the whole file.

use std::sync::Arc;

use tieout_core::SourceError;

use super::Tally;
use crate::{DateOrder, DecimalMark, ReadOptions};

/// How a file writes numbers and dates.
#[derive(Debug, Clone)]
pub(crate) struct Habits {
    source: Arc<str>,
    told_mark: Option<DecimalMark>,
    told_order: Option<DateOrder>,
    /// What all the columns that show a mark, or an order, agree on.
    mark: Option<DecimalMark>,
    order: Option<DateOrder>,
    /// Semicolons between fields, as Excel writes where the decimal mark is a comma.
    semicolons: bool,
    /// Dotted dates or euros.
    continental: bool,
    /// Take the likelier reading where there would be an error.
    guess: bool,
}

/// A reading, with a caution if it rests on a hint.
pub(super) type Settled<T> = Result<(T, Option<String>), SourceError>;

impl Habits {
    pub fn new(source: &Arc<str>, options: &ReadOptions, separator: Option<u8>) -> Habits {
        Habits {
            source: source.clone(),
            told_mark: options.decimal,
            told_order: options.dates,
            mark: None,
            order: None,
            semicolons: separator == Some(b';'),
            continental: false,
            guess: false,
        }
    }

    pub fn guessing(self) -> Habits {
        Habits { guess: true, ..self }
    }

    /// These habits, with what the columns show.
    pub fn seen_in<'a>(&self, tallies: impl Iterator<Item = &'a Tally> + Clone) -> Habits {
        let typed = tallies.filter(|tally| tally.texts.count * 2 < tally.filled());
        Habits {
            mark: agreed(typed.clone().filter_map(|tally| tally.numbers.mark())),
            order: agreed(typed.clone().filter_map(|tally| tally.dates.order())),
            continental: typed.clone().any(|tally| tally.dates.dotted > 0 || tally.numbers.currencies == ["EUR"]),
            ..self.clone()
        }
    }

    pub(super) fn mark(&self, name: &str, tally: &Tally) -> Settled<DecimalMark> {
        let numbers = &tally.numbers;
        if let (Some(told), Some(shown)) = (self.told_mark, numbers.mark()) {
            // A flag meant for one file must not blank the plain decimals of another.
            let [point, comma] = numbers.readings.map(|span| span.count);
            return Ok((if point.abs_diff(comma) * 10 > numbers.count { shown } else { told }, None));
        }
        let known = self.told_mark.or(numbers.mark()).or(self.mark);
        let (None, Some(example)) = (known, numbers.doubtful.first.first()) else {
            return Ok((known.unwrap_or(DecimalMark::Point), None));
        };
        let (as_decimal, as_thousands) = match example.contains(',') {
            true => (DecimalMark::Comma, DecimalMark::Point),
            false => (DecimalMark::Point, DecimalMark::Comma),
        };
        let hinted = |mark: DecimalMark| {
            let (read, other) = if mark == DecimalMark::Comma { ("comma", "point") } else { ("point", "comma") };
            Ok((
                mark,
                Some(format!("{name}: {example} was read with a decimal {read}; --decimal {other} changes that")),
            ))
        };
        match (self.semicolons, self.continental) {
            (false, false) => Ok((DecimalMark::Point, None)),
            // 1,200 beside 600 has a thousands mark, and beside 1600 a decimal mark.
            _ if numbers.ungrouped > 0 => hinted(as_decimal),
            _ if numbers.bare > 0 => hinted(as_thousands),
            (true, _) if numbers.currencies != ["USD"] => hinted(DecimalMark::Comma),
            _ if self.guess || self.semicolons || as_thousands == DecimalMark::Point => hinted(DecimalMark::Point),
            _ => {
                Err(SourceError::new(&*self.source, format!("{example} may have a decimal point or a thousands point"))
                    .at(format!("column {name}"))
                    .fix("Say which with --decimal point or --decimal comma"))
            }
        }
    }

    pub(super) fn order(&self, name: &str, tally: &Tally) -> Settled<DateOrder> {
        let dates = &tally.dates;
        let fits = |order: &DateOrder| dates.readings[*order as usize].count == dates.count;
        let known = self.told_order.filter(fits).or(dates.order().filter(fits));
        let fail =
            |problem: String, fix: &str| SourceError::new(&*self.source, problem).at(format!("column {name}")).fix(fix);
        if let Some(order) = known {
            return Ok((order, None));
        }
        if !fits(&DateOrder::DayFirst) && !fits(&DateOrder::MonthFirst) {
            let problem = "some dates have the day first and others the month".to_string();
            let order = self.told_order.or(dates.order().filter(|_| self.guess));
            let fix = "Mend them, or keep those of one order with --dates dmy or --dates mdy";
            return order.or(self.guess.then_some(DateOrder::MonthFirst)).map(|o| (o, None)).ok_or(fail(problem, fix));
        }
        let (None, Some(example)) = (self.order, dates.doubtful.first.first()) else {
            return Ok((self.order.unwrap_or(DateOrder::MonthFirst), None));
        };
        let caution = |first: &str, other: &str| {
            format!("{name}: {example} was read {first} first; --dates {other} changes that")
        };
        if self.mark == Some(DecimalMark::Comma) || (self.semicolons && self.mark.is_none()) {
            Ok((DateOrder::DayFirst, Some(caution("day", "mdy"))))
        } else if self.guess {
            Ok((DateOrder::MonthFirst, Some(caution("month", "dmy"))))
        } else {
            let problem = format!("the dates are ambiguous: {example} may have the day or the month first, as may all");
            Err(fail(problem, "Say which with --dates dmy or --dates mdy"))
        }
    }
}

fn agreed<T: PartialEq>(mut votes: impl Iterator<Item = T>) -> Option<T> {
    votes.next().filter(|first| votes.all(|vote| vote == *first))
}
