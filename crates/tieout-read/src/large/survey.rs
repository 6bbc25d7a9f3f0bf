//! What one pass learns about one column: its tally and its commonest values.

use rustc_hash::FxHashMap;
use tieout_core::{Kind, Profile, Value};

use super::Raw;
use crate::cell;
use crate::column::{Reading, Rule, Tally};
use crate::grid::Cell;

const MOST_VALUES: usize = 50_000;

/// Until a column has shown too many values, its cells are only counted, and each value is parsed once at the end.
#[derive(Debug, Clone, Default)]
pub(crate) struct Survey {
    pub tally: Tally,
    texts: FxHashMap<Box<str>, u64>,
    stored: FxHashMap<Value, u64>,
    is_cut: bool,
    /// The least and greatest texts after the cut.
    extremes: Option<(String, String)>,
    /// Set where only a sample was seen, with the bounds or the dictionaries of the rest.
    pub vouched: Option<Vouched>,
}

/// What a file's own statistics say of all of a column's cells.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Vouched {
    /// The kind that holds any number that the column can store.
    pub numbers: Kind,
    pub missing: u64,
    pub has_every_value: bool,
}

impl Survey {
    #[inline]
    pub fn add(&mut self, raw: &Raw) {
        match raw {
            Raw::Text(text) => self.add_text(text),
            Raw::Stored(value) if self.is_cut => self.tally.add_stored(value, &Default::default(), 1),
            Raw::Stored(value) => {
                *self.stored.entry(value.clone()).or_default() += 1;
                self.is_cut = self.stored.len() > MOST_VALUES;
            }
        }
    }

    #[inline]
    pub fn add_text(&mut self, text: &str) {
        if self.is_cut {
            if !self.tally.add_plain(text, 1) {
                self.add_other(&cell::clean(text));
            }
        } else if let Some(count) = self.texts.get_mut(text) {
            *count += 1;
        } else {
            self.texts.insert(text.into(), 1);
            self.is_cut = self.texts.len() > MOST_VALUES;
        }
    }

    /// Adds a value that is known to occur, though not how often.
    pub fn add_unless_seen(&mut self, raw: &Raw) {
        let is_seen = match raw {
            Raw::Text(text) => self.texts.contains_key(&**text),
            Raw::Stored(value) => self.stored.contains_key(value),
        };
        if !is_seen {
            self.add(raw);
        }
    }

    pub fn is_cut(&self) -> bool {
        self.is_cut
    }

    /// The distinct texts so far.
    pub fn words(&self) -> impl Iterator<Item = &str> + Clone {
        self.texts.keys().map(|text| &**text)
    }

    fn add_other(&mut self, text: &str) {
        self.tally.add(text, 1);
        self.widen(text);
    }

    fn widen(&mut self, text: &str) {
        match &mut self.extremes {
            _ if text.is_empty() => {}
            None => self.extremes = Some((text.into(), text.into())),
            Some((least, _)) if text < least.as_str() => text.clone_into(least),
            Some((_, greatest)) if text > greatest.as_str() => text.clone_into(greatest),
            Some(_) => {}
        }
    }

    pub fn merge(&mut self, other: Survey) {
        self.tally.merge(&other.tally);
        other.texts.into_iter().for_each(|(text, count)| *self.texts.entry(text).or_default() += count);
        other.stored.into_iter().for_each(|(value, count)| *self.stored.entry(value).or_default() += count);
        self.is_cut |= other.is_cut;
        other.extremes.iter().flat_map(|(least, greatest)| [least, greatest]).for_each(|text| self.widen(text));
    }

    /// Cleans the counted values and adds them to the tally. Call it once, after the last merge.
    pub(super) fn settle(&mut self) {
        for (text, count) in std::mem::take(&mut self.texts) {
            let cleaned = cell::clean(&text);
            self.tally.add(&cleaned, count);
            *self.texts.entry(cleaned.into()).or_default() += count;
        }
        self.stored.iter().for_each(|(value, count)| self.tally.add_stored(value, &Default::default(), *count));
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = (&str, u64)> {
        self.texts.iter().filter(|(text, _)| !text.is_empty()).map(|(text, count)| (&**text, *count))
    }

    pub(super) fn profile(&self, rule: &Rule, rows: u64) -> (Kind, Profile) {
        let mut counts = FxHashMap::<Value, u64>::default();
        let texts = self.texts.iter().map(|(text, count)| (rule.value(text), *count));
        let stored = self.stored.iter().map(|(value, count)| (rule.of_cell(&Cell::new(value.clone())), *count));
        texts.chain(stored).for_each(|(value, count)| *counts.entry(value).or_default() += count);
        let missing = counts.remove(&Value::Null).unwrap_or(0);
        let mut values: Vec<(Value, u64)> = counts.into_iter().collect();
        values.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        let mut seen: Vec<Value> = values.iter().map(|(value, _)| value.clone()).collect();
        let mut kind = Kind::of(&seen);
        let mut profile =
            Profile { missing, distinct: values.len() as u64, complete: !self.is_cut, ..Profile::default() };
        if self.is_cut {
            let (own, bounds, present) = self.beyond_the_cut(rule);
            kind = own;
            seen.extend(bounds.into_iter().filter(|bound| !bound.is_null()));
            profile.missing = rows.saturating_sub(present).max(missing);
            values.truncate(if matches!(kind, Kind::Decimal(_) | Kind::Float) { 0 } else { MOST_VALUES });
        }
        if let Some(vouched) = self.vouched {
            kind = if kind.is_number() { kind.widen(vouched.numbers) } else { kind };
            profile.missing = missing.max(vouched.missing);
            profile.complete &= vouched.has_every_value;
        }
        let [min, max] = [seen.iter().min(), seen.iter().max()].map(|bound| bound.cloned().unwrap_or_default());
        (kind, Profile { min, max, values, ..profile })
    }

    /// The kind, the bounds and the count of values, from the tally, which has seen every cell.
    fn beyond_the_cut(&self, rule: &Rule) -> (Kind, [Value; 2], u64) {
        let tally = &self.tally;
        let of_span = |mark: usize| {
            let span = tally.numbers.readings[mark];
            ([span.min, span.max].map(|bound| rule.of_cell(&Cell::new(bound))), span.count)
        };
        match rule.reading {
            Reading::Number { mark, power, .. } => {
                let (bounds, count) = of_span(mark as usize);
                let largest = bounds.iter().filter_map(Value::as_number).fold(0.0, |most, n| n.abs().max(most));
                let kind = match (tally.numbers.readings[mark as usize].places - i32::from(power)).max(0) {
                    places if places > 6 || largest * 10f64.powi(places) >= 9e15 => Kind::Float,
                    0 => Kind::Integer,
                    places => Kind::Decimal(places as u8),
                };
                (kind, bounds, count)
            }
            Reading::DayNumber => (Kind::Date, of_span(0).0, of_span(0).1),
            Reading::Date { order, with_time } => {
                let days = tally.dates.readings[order as usize];
                let (first, last) = days.range.unwrap_or_default();
                let end = last.and_hms_opt(23, 59, 59).map(Value::Time).unwrap_or_default();
                match with_time {
                    true => (Kind::Time, [Value::Time(first.into()), end], days.count),
                    false => (Kind::Date, [first.into(), last.into()], days.count),
                }
            }
            Reading::Bool => (Kind::Bool, Default::default(), tally.truths),
            Reading::Text { .. } => {
                let bounds =
                    self.extremes.as_ref().map(|(least, greatest)| [least, greatest].map(|text| rule.value(text)));
                (Kind::Text, bounds.unwrap_or_default(), tally.filled() + tally.marks.count)
            }
        }
    }
}
