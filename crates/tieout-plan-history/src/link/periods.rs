//! Finds the dates of a question, absolute and relative, and how they bound it.

use std::ops::Range;

use chrono::{Datelike, Months, NaiveDate};
use tieout_core::{Grain, Layout};
use tieout_lang::{TimeMention, numbers, times};

use super::{Mask, Question, mask};
use crate::reading::{Period, When};
use crate::sheet::Sheet;

#[derive(Debug, Clone)]
pub(crate) struct TimeLink {
    pub when: When,
    pub words: Mask,
    /// Each period by itself, in the question's order.
    pub mentions: Vec<(Range<usize>, Period)>,
    /// Said only as "the year before" or the like.
    pub is_relative: bool,
}

/// The year, quarter or month around a day, or the day itself.
pub(crate) fn period_around(day: NaiveDate, grain: Grain) -> Period {
    let mention = TimeMention { year: Some(day.year()), ..TimeMention::default() };
    let days = match grain {
        Grain::Year => mention.days(),
        Grain::Quarter => TimeMention { quarter: Some(day.month0() / 3 + 1), ..mention }.days(),
        Grain::Month => TimeMention { month: Some(day.month()), ..mention }.days(),
        Grain::Day => None,
    };
    days.map_or(Period::day(day), |(first, last)| Period { first, last, carried: false })
}

pub(super) fn link(question: &Question, sheet: &Sheet, anchor: Option<Period>, blocked: Mask) -> TimeLink {
    let finder = Finder { question, sheet };
    let stated: Vec<TimeMention> = (times(&question.tokens).into_iter())
        .filter(|time| mask(time.span.clone()) & (blocked | question.aside) == 0 && !finder.is_amount(time))
        .collect();
    let mut mentions: Vec<(Range<usize>, Period)> = Vec::new();
    for (index, time) in stated.iter().enumerate() {
        let year = stated[index..].iter().chain(&stated).find_map(|other| other.year);
        mentions.extend(finder.stated(time, year, anchor));
    }
    let is_relative = mentions.is_empty();
    let base = mentions.last().map(|(_, period)| *period).or(anchor);
    let mut taken = mentions.iter().fold(blocked | question.aside, |all, (span, _)| all | mask(span.clone()));
    for at in 0..question.tokens.len() {
        for (span, period) in finder.relative(at, base).into_iter().filter(|(s, _)| mask(s.clone()) & taken == 0).collect::<Vec<_>>() {
            taken |= mask(span.clone());
            mentions.push((span, period));
        }
    }
    mentions.sort_by_key(|(span, _)| span.start);
    let words = mentions.iter().fold(0, |all, (span, _)| all | mask(span.clone()));
    mentions.dedup_by_key(|(_, period)| *period);
    TimeLink { when: TimeLink::bounded(question, &mentions), words, mentions, is_relative }
}

impl TimeLink {
    /// How the words around some periods bound the question.
    pub fn bounded(question: &Question, mentions: &[(Range<usize>, Period)]) -> When {
        let lead = |span: &Range<usize>| question.word(question.before(span.start));
        match mentions {
            [] => When::Unsaid,
            [(span, period)] => match lead(span) {
                "since" => When::Since(*period),
                "from" if matches!(question.word(span.end), "on" | "onwards" | "onward") => When::Since(*period),
                "until" | "till" | "through" | "by" => When::Until(*period),
                "to" if question.word(question.before(span.start).wrapping_sub(1)) == "up" => When::Until(*period),
                "before" => When::Until(Period::day(period.first.pred_opt().unwrap_or(period.first))),
                "after" => {
                    let first = period.last.succ_opt().unwrap_or(period.last);
                    When::Since(Period { first, last: period.last, carried: true })
                }
                _ => When::At(*period),
            },
            [(first_span, first), .., (last_span, last)] => {
                let joins = |words: &[&str]| (first_span.end..last_span.start).any(|at| words.contains(&question.word(at)));
                let (early, late) = if first.last <= last.last { (*first, *last) } else { (*last, *first) };
                let compares = (0..first_span.start).any(|at| matches!(question.cue(at), "more" | "less"));
                if compares && joins(&["than", "compared", "relative", "versus", "vs"]) {
                    When::Pair(*last, *first)
                } else if matches!(lead(first_span), "between" | "from") || joins(&["to", "-", "through", "until"]) {
                    When::Between(early, late)
                } else {
                    When::Pair(early, late)
                }
            }
        }
    }
}

struct Finder<'a> {
    question: &'a Question,
    sheet: &'a Sheet,
}

impl Finder<'_> {
    /// "More than 2000" is no year.
    fn is_amount(&self, time: &TimeMention) -> bool {
        let before = time.span.start.wrapping_sub(1);
        let word = self.question.word(before);
        let follows_comparative = word == "than" && matches!(self.question.word(before.wrapping_sub(1)), "more" | "less" | "fewer");
        time.is_year() && (matches!(word, "above" | "below" | "under" | "least" | "exceeding") || follows_comparative)
    }

    fn stated(&self, time: &TimeMention, year: Option<i32>, anchor: Option<Period>) -> Option<(Range<usize>, Period)> {
        let dates = &self.sheet.history.dates;
        let in_year = |year: i32| TimeMention { year: Some(year), ..time.clone() }.days();
        let has_snapshot = |year: &i32| in_year(*year).is_some_and(|(a, b)| dates.iter().any(|date| (a..=b).contains(date)));
        let likely = anchor.map(|anchor| anchor.last.year()).into_iter().chain(dates.iter().rev().map(Datelike::year));
        let year = year.or_else(|| likely.clone().find(has_snapshot)).or_else(|| likely.clone().next())?;
        let (first, last) = in_year(year)?;
        let question = self.question;
        let mut start = time.span.start;
        let mut period = Period { first, last, carried: first == last };
        let edge = start.wrapping_sub(1 + usize::from(matches!(question.word(start.wrapping_sub(1)), "of" | "-")));
        let within = dates.iter().find(|date| (first..=last).contains(date));
        let moved = match question.word(edge) {
            "end" | "close" | "late" => Some(Period { carried: true, ..period }),
            "start" | "beginning" => Some(Period::day(within.filter(|date| (**date - first).num_days() < 15).copied().unwrap_or(first))),
            "early" => Some(Period::day(within.copied().unwrap_or(first))),
            "mid" | "middle" => Some(Period::day(first + (last - first) / 2)),
            _ => None,
        };
        if let Some(moved) = moved {
            (period, start) = (moved, edge);
        }
        let lead = question.before(start);
        if matches!((question.word(lead.wrapping_sub(1)), question.word(lead)), ("as", "of" | "at")) {
            (period.carried, start) = (true, lead - 1);
        }
        let end = time.span.end + usize::from(question.cue(time.span.end) == "snapshot");
        Some((start..end, period))
    }

    fn snapshot(&self, index: usize) -> Option<Period> {
        Some(period_around(*self.sheet.history.dates.get(index)?, self.sheet.history.grain))
    }

    /// "Now", "the first export", "the last two years", "a year earlier", "the next snapshot".
    fn relative(&self, at: usize, base: Option<Period>) -> Vec<(Range<usize>, Period)> {
        let question = self.question;
        let count = self.sheet.history.dates.len();
        if self.sheet.is(Layout::Events) {
            return Vec::new();
        }
        let is_unit = |at: usize| matches!(question.cue(at), "snapshot" | "year" | "month" | "quarter" | "list");
        let is_asked = |at: usize| at < 5 && question.cue(at) != "snapshot" && matches!(question.word(0), "what" | "when" | "which");
        let number = |at: usize| numbers(question.tokens.get(at..=at)?).first().map(|number| number.value as usize);
        let one = |span: Range<usize>, period: Option<Period>| Vec::from_iter(period.map(|period| (span, period)));
        let says_the = question.word(at.wrapping_sub(1)) == "the" || question.word(at.wrapping_sub(1)) == "most";
        let looks_for_presence = (at..question.tokens.len()).any(|at| question.cue(at) == "appear") && at < 5;
        match question.cue(at) {
            "now" => one(at..at + 1, self.snapshot(count - 1)),
            "last" if is_unit(at + 2) && number(at + 1).is_some_and(|many| many > 1) => {
                let first = self.snapshot(count.saturating_sub(number(at + 1).unwrap_or(2)));
                [one(at..at + 1, first), one(at + 1..at + 3, self.snapshot(count - 1))].concat()
            }
            "first" | "last" if is_unit(at + 1) && (is_asked(at + 1) || looks_for_presence) => Vec::new(),
            "last" if is_unit(at + 1) && (says_the || question.word(at) != "last") => {
                one(at..at + 2, self.snapshot(count - 1))
            }
            "first" if is_unit(at + 1) => one(at..at + 2, self.snapshot(0)),
            "first" if question.word(at + 1) == "and" || question.word(at + 1) == "to" => {
                let pairs = (at + 2..at + 5).any(|next| question.cue(next) == "last" && is_unit(next + 1));
                one(at..at + 1, self.snapshot(0).filter(|_| pairs))
            }
            "last" if question.word(at) == "latest" && says_the => one(at..at + 1, self.snapshot(count - 1)),
            "before" | "last" if is_unit(at + 1) => one(at..at + 2, self.shifted(base, at + 1, -1)),
            "after" if is_unit(at + 1) => one(at..at + 2, self.shifted(base, at + 1, 1)),
            _ if (is_unit(at) || question.word(at) == "one") && matches!(question.cue(at + 1), "before" | "after") => {
                let is_complete = matches!(question.word(at + 2), "" | "?" | "that" | "," | ".");
                let steps = number(at.wrapping_sub(1));
                let sign = if question.cue(at + 1) == "before" { -1 } else { 1 };
                let period = self.shifted(base, at, sign * steps.unwrap_or(1).min(1000) as i32).filter(|_| is_complete);
                one(at - usize::from(steps.is_some())..at + 2, period)
            }
            _ => Vec::new(),
        }
    }

    /// The period some steps from `base`, or from the latest snapshot, in the unit that the word at `unit` names.
    fn shifted(&self, base: Option<Period>, unit: usize, steps: i32) -> Option<Period> {
        let dates = &self.sheet.history.dates;
        let base = base.or(self.snapshot(dates.len() - 1))?;
        let months = match self.question.cue(unit) {
            "year" => 12,
            "quarter" => 3,
            "month" => 1,
            _ => {
                let current = dates.partition_point(|date| *date <= base.last) as i32 - 1;
                // A step past either end names a date that will be declined, not some other snapshot.
                let beyond = if steps < 0 { dates[0].pred_opt() } else { NaiveDate::from_ymd_opt(9999, 1, 1) };
                return usize::try_from(current + steps).ok().and_then(|at| self.snapshot(at)).or(beyond.map(Period::day));
            }
        };
        let shift = |day: NaiveDate| match Months::new(months * steps.unsigned_abs()) {
            months if steps < 0 => day.checked_sub_months(months),
            months => day.checked_add_months(months),
        };
        Some(Period { first: shift(base.first)?, last: shift(base.last.succ_opt()?)?.pred_opt()?, ..base })
    }
}
