//! Says a reading in English.

use super::{Lowering, lower};
use crate::reading::{Choice, Filter, Limit, Test};
use crate::sketch::{Course, Lean, Pick, Quantity, Subset};

impl Lowering<'_> {
    fn name(&self, column: Option<usize>) -> &str {
        column.map_or("rows", |column| self.sheet.name(column))
    }

    pub(super) fn lean_word(&self) -> &'static str {
        match (self.reading.sketch.lean, self.is_rank() || self.sheet.is_rank(self.reading.on)) {
            (Lean::Down, true) => "worst",
            (Lean::Down, false) => "lowest",
            (_, true) => "best",
            (_, false) => "highest",
        }
    }

    pub(super) fn move_word(&self) -> &'static str {
        match self.reading.sketch.lean {
            Lean::Level => "change",
            Lean::Up => "rise",
            Lean::Down => "fall",
        }
    }

    pub(super) fn quantity_text(&self) -> String {
        use Quantity::*;
        let (field, other) = (self.name(self.reading.field), self.name(self.reading.other));
        match self.reading.sketch.quantity {
            Value => field.into(),
            Rows | Exists if self.repeats_things() => format!("number of different {}", self.name(self.sheet.label)),
            Rows | Exists => "number of rows".into(),
            Sum => format!("sum of {field}"),
            Mean => format!("mean of {field}"),
            Median => format!("median of {field}"),
            Extreme => format!("{} {field}", self.lean_word()),
            Spread => format!("highest less lowest {field}"),
            Distinct => format!("number of different {field}"),
            Ratio => format!("{field} divided by {other}"),
            Minus => format!("{field} minus {other}"),
            Plus => format!("{field} plus {other}"),
            Product => format!("sum of {field} times {other}"),
            Share | ShareOf => format!("share of {field}"),
            Place => format!("rank by {field}"),
            Days => "days".into(),
            Dates => "dates".into(),
            DateCount => "number of dates".into(),
            First => "first date".into(),
            Last => "last date".into(),
            Span => "time from the first date to the last".into(),
            Gone => "date of leaving".into(),
            Changes => format!("number of {}s in {field}", self.move_word()),
            ChangedWhen if self.reading.sketch.subset == Subset::Latest => {
                format!("date of the last {} in {field}", self.move_word())
            }
            ChangedWhen => format!("date of each {} in {field}", self.move_word()),
            Before => format!("the previous {field}"),
            After => format!("the next {field}"),
        }
    }

    pub(super) fn choice_text(&self, choice: &Choice) -> String {
        match &choice.test {
            Test::Answer(earlier) => {
                lower(self.sheet, earlier).map_or(String::new(), |plan| format!("({})", plan.program.text))
            }
            _ => choice.label.to_string(),
        }
    }

    fn condition_text(&self, filter: &Filter) -> String {
        let is = |choices: &[Choice], negated: bool| {
            let column = choices.first().map(|choice| choice.column);
            let shown = if column == self.sheet.history.key { self.sheet.label } else { column };
            let verb = match (choices.iter().any(|choice| matches!(choice.test, Test::Contains(_))), negated) {
                (true, true) => "does not contain",
                (true, false) => "contains",
                (false, true) => "is not",
                (false, false) => "is",
            };
            let joint = match (self.reading.sketch.subset, self.reading.sketch.course) {
                (Subset::AllOf, _) => " and also ",
                (_, Course::Switched) => " and later ",
                _ => " or ",
            };
            let values: Vec<String> = choices.iter().map(|choice| self.choice_text(choice)).collect();
            format!("{} {verb} {}", self.name(shown), values.join(joint))
        };
        match filter {
            Filter::Is { choices, negated } => is(choices, *negated),
            Filter::Bound { column, comparison, value: tieout_core::Value::Null } => {
                format!("{} {} empty", self.sheet.name(*column), comparison.in_words())
            }
            Filter::Bound { column, comparison, value } => {
                format!("{} {} {value}", self.sheet.name(*column), comparison.in_words())
            }
            Filter::While(choices) => {
                format!(
                    "in another row {}",
                    choices.chunks(1).map(|one| is(one, false)).collect::<Vec<_>>().join(" and ")
                )
            }
        }
    }

    fn limit_text(&self) -> String {
        match self.reading.limit {
            Limit::Count(count) => format!("{count} {}", self.lean_word()),
            Limit::Nth(place) => format!("number {place} {}", self.lean_word()),
            _ => self.lean_word().into(),
        }
    }

    /// With a leading space, unless there is nothing to say.
    pub(super) fn filter_text(&self) -> String {
        let is_mark = |filter: &&Filter| {
            self.reading.sketch.subset == Subset::Beyond
                && filter.column().is_some_and(|column| self.sheet.picks_one(column))
        };
        let (marks, filters): (Vec<_>, Vec<_>) = self.reading.filters.iter().partition(is_mark);
        let mut conditions: Vec<String> = filters.into_iter().map(|filter| self.condition_text(filter)).collect();
        let on = self.name(self.reading.on);
        match self.reading.sketch.subset {
            Subset::Leading if matches!(self.reading.sketch.pick, Pick::Top | Pick::TopValue) => {
                conditions.push(format!(
                    "{on} is among the {} of its snapshot",
                    self.limit_text().replace(self.lean_word(), "best")
                ));
            }
            Subset::Leading => conditions.push(format!("{on} is among the {} of its snapshot", self.limit_text())),
            Subset::AtPeak => conditions.push(format!("{on} is at its {}", self.lean_word())),
            Subset::Beyond => {
                let mark =
                    marks.first().map_or("its mean".into(), |mark| format!("that where {}", self.condition_text(mark)));
                conditions.push(format!(
                    "{on} is {} {mark}",
                    if self.reading.sketch.lean == Lean::Down { "behind" } else { "ahead of" }
                ));
            }
            Subset::Arriving => conditions.push("the snapshot before lacks it".into()),
            Subset::Leaving => conditions.push("the next snapshot lacks it".into()),
            Subset::Returning => conditions.push("it is back after a gap".into()),
            Subset::Without => return format!(" without a row where {}", conditions.join(" and ")),
            _ => {}
        }
        if conditions.is_empty() { String::new() } else { format!(" where {}", conditions.join(" and ")) }
    }

    pub(super) fn cohort_text(&self) -> String {
        let on = self.name(self.reading.on);
        match self.reading.sketch.course {
            Course::Added => "added".into(),
            Course::Dropped => "dropped".into(),
            Course::Kept => "kept".into(),
            Course::Always => "in every snapshot".into(),
            Course::Changed | Course::Left => format!("with a change of {on}"),
            Course::Unchanged => format!("with no change of {on}"),
            Course::Moved => format!("with a {} in {on}", self.move_word()),
            _ => "that switched".into(),
        }
    }

    pub(super) fn series_text(&self, dates: &str) -> String {
        let (sketch, (comparison, bound)) = (self.reading.sketch, self.bound());
        let value = format!("{}{}", if sketch.pick == Pick::Gap { "gap in " } else { "" }, self.quantity_text());
        let test = match (sketch.pick, sketch.lean) {
            (Pick::Exceeds, Lean::Down) => format!("the first named is behind the second in {value}"),
            (Pick::Exceeds, _) => format!("the first named is ahead of the second in {value}"),
            _ => format!("{value} {} {bound}", comparison.in_words()),
        };
        let text = match sketch.course {
            Course::Series => format!("for each date, {value}"),
            Course::Steps => format!("for each date, change since the one before in {value}"),
            Course::Steadily => format!("whether every step is a {} in {value}", self.move_word()),
            Course::Typical => format!("mean over dates of {value}"),
            Course::Peak => format!("{} value of {value}", self.lean_word()),
            Course::WhenPeak => format!("date of the {} {value}", self.lean_word()),
            Course::Step => format!("largest {} between snapshots in {value}", self.move_word()),
            Course::Reached => format!("first date on which {test}"),
            Course::Meets => format!("dates on which {test}"),
            Course::MeetCount => format!("number of dates on which {test}"),
            _ => format!("date of the largest {} in {value}", self.move_word()),
        };
        format!("{text} {dates}{}", self.filter_text())
    }

    pub(super) fn grouped_text(&self, dates: &str) -> String {
        let sketch = self.reading.sketch;
        let percent = if sketch.course == Course::Growth { "percent " } else { "" };
        let moved = if sketch.course.is_move() { format!("{percent}{} in ", self.move_word()) } else { String::new() };
        let value = format!("{moved}{} {dates}", self.quantity_text());
        let limit = if sketch.subset == Subset::Leading { self.lean_word().into() } else { self.limit_text() };
        let limit = if moved.is_empty() { limit } else { limit.replace(self.lean_word(), "largest") };
        let (by, (comparison, bound)) = (self.name(self.reading.by), self.bound());
        let text = match sketch.pick {
            Pick::Top => format!("{by} with the {limit} {value}"),
            Pick::TopValue => format!("the {limit} {value} of any {by}"),
            Pick::Having => format!("each {by} whose {value} {} {bound}", comparison.in_words()),
            Pick::HavingCount => format!("number of {by} whose {value} {} {bound}", comparison.in_words()),
            _ => format!("for each {by}, {value}"),
        };
        text + &self.filter_text()
    }

    /// Why a reading may find nothing, with what there is instead.
    pub(super) fn absence(&self) -> String {
        let missing = match self.reading.sketch.quantity {
            Quantity::Gone => "It does not leave in those snapshots".to_string(),
            _ if self.reading.sketch.subset == Subset::Returning => {
                "Nothing leaves and comes back in those snapshots".into()
            }
            Quantity::ChangedWhen => format!("{} does not change in those snapshots", self.name(self.reading.field)),
            Quantity::Before | Quantity::After => {
                format!("The snapshots show no other {} on that side", self.name(self.reading.field))
            }
            _ => format!("The snapshots for those dates have no {}{}", self.quantity_text(), self.filter_text()),
        };
        let things = self
            .reading
            .filters
            .iter()
            .flat_map(Filter::choices)
            .filter(|choice| Some(choice.column) == self.sheet.history.key);
        let appears = things.filter_map(|choice| match &choice.test {
            Test::OneOf(keys) if self.is_keyed() => {
                Some(format!("{} appears in {}", choice.label, self.list_dates(&self.appearances(keys))))
            }
            _ => None,
        });
        [missing].into_iter().chain(appears).collect::<Vec<_>>().join(". ")
    }
}
