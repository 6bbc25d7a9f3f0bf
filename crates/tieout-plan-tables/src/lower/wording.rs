//! A frame in plain English.

use tieout_core::Value;
use tieout_core::program::{Aggregate, Order};
use tieout_lang::MONTHS;

use crate::frame::{
    Across, By, Col, Combination, DatePart, Field, Filter, Frame, Metric, Pick, Placement, ScorePart, Show, Test,
};
use crate::schema::Schema;

pub struct Wording<'a>(pub &'a Schema);

impl Wording<'_> {
    pub fn frame(&self, frame: &Frame) -> String {
        let rows = self.filters(&frame.filters);
        let metric = frame.metrics().map(|metric| self.view_metric(frame, metric)).collect::<Vec<_>>().join(", ");
        let is_outer = |field: &Field| matches!(frame.pick, Pick::TopEach { within, .. } if within == *field);
        let shown: Vec<Field> = frame.show.labels().iter().copied().filter(|field| !is_outer(field)).collect();
        let labels = self.fields(&shown);
        let things = match &frame.by {
            By::Whole if matches!(frame.show, Show::Sign(_)) => return format!("the sign of {metric}{rows}"),
            By::Whole if let Show::Across(across) = &frame.show => return self.across(frame, across) + &rows,
            By::Whole => return format!("{metric}{rows}"),
            By::Row => "rows".to_string(),
            By::Keys(keys) if matches!(keys[..], [Field::Position(_)]) => "rows".to_string(),
            By::Keys(keys) => self.fields(if shown.is_empty() { keys } else { &shown }),
        };
        let picked = match &frame.pick {
            Pick::All => String::new(),
            Pick::Sorted(Order::Ascending) => format!(" in order of {metric}"),
            Pick::Sorted(Order::Descending) => format!(" in falling order of {metric}"),
            Pick::Top { order, first, last } => {
                format!(" with the {} {metric}", self.place(frame, *order, *first, *last))
            }
            Pick::TopEach { order, last, within } => {
                format!(" with the {} {metric} in each {}", self.place(frame, *order, 1, *last), self.field(*within))
            }
            Pick::Having(..) if frame.metric.as_ref().is_some_and(|metric| metric.is_truth()) => {
                format!(" for which {metric}")
            }
            Pick::Having(comparison, bound) => format!(" for which {metric} {} {bound}", comparison.in_words()),
            Pick::HavingMean(comparison) => format!(" for which {metric} {} its mean", comparison.in_words()),
        };
        let scope = if picked.is_empty() || rows.is_empty() { rows } else { format!(",{rows}") };
        let subject = if frame.by == By::Row { labels } else { things.clone() };
        match &frame.show {
            Show::Count => format!("number of {things}{picked}{scope}"),
            Show::LongestRun => format!("longest run of {things}{picked}{scope}"),
            Show::Exists => format!("whether there are any {things}{picked}{scope}"),
            Show::Summary(aggregate) => format!("{} over {things}{picked} of {metric}{scope}", noun(*aggregate)),
            Show::Metric => format!("{metric} of the {things}{picked}{scope}"),
            Show::Both(_) | Show::Several(..) if frame.pick == Pick::All => format!("{metric} by {subject}{scope}"),
            Show::DistinctLabels(_) if frame.pick == Pick::All => format!("distinct {subject}{scope}"),
            _ => format!("{subject}{picked}{scope}"),
        }
    }

    fn across(&self, frame: &Frame, across: &Across) -> String {
        let columns = self.fields(&across.columns.iter().copied().map(Field::Column).collect::<Vec<_>>());
        let aggregate =
            if let Some(Metric::Of(aggregate, _)) = frame.metric.as_deref() { noun(*aggregate) } else { String::new() };
        match across.winner {
            Some(order) => format!("which of {columns} has the {} {aggregate}", self.place(frame, order, 1, 1)),
            None => format!("{aggregate} of each of {columns}"),
        }
    }

    fn place(&self, frame: &Frame, order: Order, first: u64, last: u64) -> String {
        let is_time = |field: Field| field.col().is_none_or(|col| self.0.is_timeline(col));
        let in_time = matches!(frame.metric.as_deref(), Some(Metric::Of(_, field @ (Field::Column(_) | Field::Position(_))))  if is_time(*field));
        let end =
            [["lowest", "highest"], ["first", "last"]][usize::from(in_time)][usize::from(order == Order::Descending)];
        match (first, last) {
            (1, 1) => end.into(),
            (1, count) => format!("{count} {end}"),
            (2, _) => format!("2nd {end}"),
            (3, _) => format!("3rd {end}"),
            (place, _) => format!("number {place} {end}"),
        }
    }

    fn view_metric(&self, frame: &Frame, metric: &Metric) -> String {
        match metric {
            Metric::Count(None) if self.0.tables.len() > 1 => {
                format!("number of {} rows", self.0.table(self.0.views[frame.view].base).name)
            }
            _ => self.metric(metric, frame.by == By::Row),
        }
    }

    pub fn metric(&self, metric: &Metric, of_row: bool) -> String {
        let operand = |metric: &Metric| match metric {
            Metric::Combine(..) | Metric::Single(_) => format!("({})", self.metric(metric, of_row)),
            _ => self.metric(metric, of_row),
        };
        match metric {
            Metric::Count(Some(table)) if self.0.tables.len() > 1 => {
                format!("number of {} rows", self.0.table(*table).name)
            }
            Metric::Count(_) => "number of rows".into(),
            Metric::Of(_, field) if of_row => self.field(*field),
            Metric::Of(Aggregate::CountDistinct, field) => format!("number of distinct {}", self.field(*field)),
            Metric::Of(aggregate, field) => format!("{} of {}", noun(*aggregate), self.field(*field)),
            Metric::Correlation(a, b) => format!("correlation of {} with {}", self.field(*a), self.field(*b)),
            Metric::Where(filters, inner) => operand(inner) + &self.filters(filters),
            Metric::Combine(combination, a, b) => combined(*combination, &operand(a), &operand(b)),
            Metric::ShareOfAll(inner) => format!("share of the overall {}", operand(inner)),
            Metric::Step(Combination::Growth, inner) => {
                format!("percent change on the period before in {}", operand(inner))
            }
            Metric::Step(Combination::Compare(comparison), inner) => {
                format!("{} {} the one before", self.metric(inner, true), comparison.in_words())
            }
            Metric::Running(inner) => format!("running total of {}", operand(inner)),
            Metric::Peers(aggregate, field, key) => {
                format!("the {} of {} for its {}", noun(*aggregate), self.field(*field), self.field(*key))
            }
            Metric::Step(_, inner) => format!("change on the period before in {}", operand(inner)),
            Metric::Constant(value) => value.to_string(),
            Metric::Single(frame) => self.frame(frame),
            Metric::Earlier(turn, _) => format!("answer {}", turn + 1),
        }
    }

    fn fields(&self, fields: &[Field]) -> String {
        fields.iter().map(|field| self.field(*field)).collect::<Vec<_>>().join(" and ")
    }

    pub fn column(&self, col: Col) -> String {
        let (name, table) = (&self.0.column(col).name, &self.0.table(col.table).name);
        let is_shared =
            self.0.tables.iter().any(|&other| other != col.table && self.0.table(other).column(name).is_some());
        if is_shared { format!("{table} {name}") } else { name.clone() }
    }

    pub fn field(&self, field: Field) -> String {
        match field {
            Field::Column(col) => self.column(col),
            Field::Part(col, part) => format!("{} of {}", part_name(part), self.column(col)),
            Field::Computed(operator, a, b) => {
                format!("({} {} {})", self.column(a), operator.in_words(), self.column(b))
            }
            Field::Days(a, b) => format!("days from {} to {}", self.column(a), self.column(b)),
            Field::FullName(col, _) => format!("{} name", self.0.table(col.table).name),
            Field::Dated(.., day) => if day.is_some() { "date" } else { "month" }.into(),
            Field::Figure(col) => format!("the number in {}", self.column(col)),
            Field::Score(col, ScorePart::Second) => format!("the second number in {}", self.column(col)),
            Field::Score(col, ScorePart::Total) => format!("both numbers in {}", self.column(col)),
            Field::Score(col, ScorePart::Margin) => format!("the margin in {}", self.column(col)),
            Field::Elapsed(col) => self.column(col),
            Field::Position(_) => "place in the table".into(),
        }
    }

    /// " where …", or nothing. The parts of one date are said together.
    pub fn filters(&self, filters: &[Filter]) -> String {
        let mut said: Vec<String> = Vec::new();
        for filter in filters.iter().filter(|filter| !self.0.is_guard(filter)) {
            let text = match period_part(filter) {
                Some((col, _, _)) => self.period(col, filters),
                None => self.filter(filter),
            };
            if !said.contains(&text) {
                said.push(text);
            }
        }
        if said.is_empty() { String::new() } else { format!(" where {}", said.join(" and ")) }
    }

    fn period(&self, col: Col, filters: &[Filter]) -> String {
        let mut parts: Vec<_> = filters.iter().filter_map(period_part).filter(|(own, ..)| *own == col).collect();
        parts.sort_by_key(|(_, part, _)| std::cmp::Reverse(*part));
        let word = |(_, part, value): &(Col, DatePart, &Value)| match (part, value.as_number()) {
            (DatePart::Month, Some(month)) => MONTHS.get(month as usize - 1).copied().unwrap_or_default().to_string(),
            (DatePart::Quarter, _) => format!("Q{value}"),
            _ => value.to_string(),
        };
        let within = if parts[0].1 == DatePart::Day { "is" } else { "is in" };
        format!("{} {within} {}", self.column(col), parts.iter().map(word).collect::<Vec<_>>().join(" "))
    }

    pub fn filter(&self, filter: &Filter) -> String {
        let list = |values: &[Value]| values.iter().map(Value::to_string).collect::<Vec<_>>().join(" or ");
        let test = match &filter.test {
            Test::OneOf(values) => format!("is {}", list(values)),
            Test::NoneOf(values) => format!("is not {}", list(values)),
            Test::Compare(comparison, bound) => format!("{} {bound}", comparison.in_words()),
            Test::Between(low, high) => format!("is from {low} to {high}"),
            Test::CompareField(comparison, other) => format!("{} {}", comparison.in_words(), self.field(*other)),
            Test::CompareFrame(comparison, frame) => format!("{} ({})", comparison.in_words(), self.frame(frame)),
            Test::Among(frame) => format!("is among ({})", self.frame(frame)),
            Test::NotAmong(frame) => format!("is not among ({})", self.subquery(frame)),
            Test::Holds(Placement::Anywhere, fragment) => format!("contains \"{fragment}\""),
            Test::Holds(Placement::Start, fragment) => format!("starts with \"{fragment}\""),
            Test::Holds(Placement::End, fragment) => format!("ends with \"{fragment}\""),
            Test::Missing => "is missing".into(),
            Test::Present => "is not missing".into(),
            Test::Either(own, other) => {
                return format!(
                    "({} or {})",
                    self.filter(&Filter::new(filter.field, (**own).clone())),
                    self.filter(other)
                );
            }
        };
        format!("{} {test}", self.field(filter.field))
    }

    /// A frame with the table that it reads, where its fields do not show that.
    fn subquery(&self, frame: &Frame) -> String {
        let base = self.0.views[frame.view].base;
        if frame.head_tables().contains(&base) {
            self.frame(frame)
        } else {
            format!("{}, in {}", self.frame(frame), self.0.table(base).name)
        }
    }
}

fn period_part(filter: &Filter) -> Option<(Col, DatePart, &Value)> {
    match (filter.field, &filter.test) {
        (Field::Part(col, part), Test::OneOf(values))
            if values.len() == 1 && (DatePart::Year..=DatePart::Day).contains(&part) =>
        {
            Some((col, part, &values[0]))
        }
        _ => None,
    }
}

fn part_name(part: DatePart) -> &'static str {
    match part {
        DatePart::Decade => "decade",
        DatePart::Year => "year",
        DatePart::Quarter | DatePart::QuarterName | DatePart::YearQuarter => "quarter",
        DatePart::Month | DatePart::MonthName | DatePart::YearMonth => "month",
        DatePart::Day | DatePart::Date => "day",
        DatePart::WeekdayName => "weekday",
    }
}

fn noun(aggregate: Aggregate) -> String {
    String::from(match aggregate {
        Aggregate::Percentile(rank) => return format!("percentile {rank}"),
        Aggregate::Sum => "sum",
        Aggregate::Mean => "mean",
        Aggregate::Median => "median",
        Aggregate::Min => "minimum",
        Aggregate::Max => "maximum",
        Aggregate::Count | Aggregate::CountDistinct => "number",
        Aggregate::StandardDeviation => "standard deviation",
    })
}

fn combined(combination: Combination, a: &str, b: &str) -> String {
    match combination {
        Combination::Sum => format!("{a} plus {b}"),
        Combination::Mean => format!("mean of {a} and {b}"),
        Combination::Difference => format!("{a} minus {b}"),
        Combination::Gap if b == "0" => format!("the size of {a}"),
        Combination::Gap => format!("gap between {a} and {b}"),
        Combination::Product => format!("{a} times {b}"),
        Combination::Ratio | Combination::Share => format!("{a} divided by {b}"),
        Combination::Growth => format!("percent change from {b} to {a}"),
        Combination::Decline => format!("percent fall from {b} to {a}"),
        Combination::Cagr(years) => format!("compound annual growth over {years} years from {b} to {a}"),
        Combination::Compare(comparison) => format!("{a} {} {b}", comparison.in_words()),
    }
}
