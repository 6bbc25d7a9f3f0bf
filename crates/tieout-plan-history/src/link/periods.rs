//! Finds the dates of a question, absolute and relative, and how they bound it.

use std::ops::Range;

use chrono::{Datelike, Months, NaiveDate, TimeDelta};
use tieout_core::{Grain, Layout};
use tieout_lang::{TimeMention, numbers, times};

use super::{Mask, Question, holidays, mask};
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
    /// Whether the last date said is earlier than the one before it, in this turn or the last.
    pub goes_back: bool,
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

/// Without "the", a word like "50s" is a count or a header sooner than a decade.
pub(super) fn stated_times(question: &Question) -> Vec<TimeMention> {
    let is_date = |time: &TimeMention| !time.decade || question.word(time.span.start.wrapping_sub(1)) == "the";
    times(&question.tokens).into_iter().filter(is_date).map(|time| holidays::named(question, time)).collect()
}

pub(super) fn link(question: &Question, sheet: &Sheet, anchor: Option<Period>, blocked: Mask) -> TimeLink {
    let finder = Finder { question, sheet };
    let stated: Vec<TimeMention> = (stated_times(question).into_iter())
        .filter(|time| mask(time.span.clone()) & (blocked | question.aside) == 0 && !finder.is_amount(time))
        .collect();
    let mut mentions: Vec<(Range<usize>, Period)> = Vec::new();
    // In "during 2024, from March to December" the year only dates the months.
    let lends_year = stated.iter().filter(|time| time.year.is_some()).count() == 1
        && stated.iter().any(|time| time.year.is_none() && time.month.is_some());
    let mut lent = 0;
    for (index, time) in stated.iter().enumerate() {
        let year = stated[index..].iter().chain(&stated).find_map(|other| other.year);
        match finder.stated(time, year, anchor) {
            Some((span, _)) if lends_year && time.is_year() => lent = mask(span),
            Some((span, period)) if matches!(question.word(span.start.wrapping_sub(1)), "two" | "both") => {
                mentions.extend(finder.ends_within(span, period));
            }
            found => mentions.extend(found),
        }
    }
    let is_relative = mentions.is_empty();
    let base = mentions.last().map(|(_, period)| *period).or(anchor);
    let mut taken = mentions.iter().fold(blocked | lent | question.aside, |all, (span, _)| all | mask(span.clone()));
    for at in 0..question.tokens.len() {
        for (span, period) in
            finder.relative(at, base).into_iter().filter(|(s, _)| mask(s.clone()) & taken == 0).collect::<Vec<_>>()
        {
            taken |= mask(span.clone());
            mentions.push((span, period));
        }
    }
    mentions.sort_by_key(|(span, _)| span.start);
    let words = mentions.iter().fold(lent, |all, (span, _)| all | mask(span.clone()));
    mentions.dedup_by_key(|(_, period)| *period);
    let said: Vec<Period> = anchor.into_iter().chain(mentions.iter().map(|(_, period)| *period)).collect();
    let goes_back = matches!(said[..], [.., before, last] if last.last < before.last);
    TimeLink { when: TimeLink::bounded(question, &mentions), words, mentions, is_relative, goes_back }
}

impl TimeLink {
    /// How the words around some periods bound the question.
    pub fn bounded(question: &Question, mentions: &[(Range<usize>, Period)]) -> When {
        let lead = |span: &Range<usize>| question.word(question.before(span.start));
        match mentions {
            [] => When::Unsaid,
            [(span, period)] => match lead(span) {
                "since" => When::Since(*period),
                "by" if period.carried => When::At(*period),
                "from" if matches!(question.word(span.end), "on" | "onwards" | "onward") => When::Since(*period),
                "until" | "till" | "through" | "by" => When::Until(*period),
                "to" if question.word(question.before(span.start).wrapping_sub(1)) == "up" => When::Until(*period),
                lead if lead == "before"
                    || lead == "to" && question.word(question.before(span.start).wrapping_sub(1)) == "prior" =>
                {
                    When::Until(Period::day(period.first.pred_opt().unwrap_or(period.first)))
                }
                "after" => {
                    let first = period.last.succ_opt().unwrap_or(period.last);
                    When::Since(Period { first, last: period.last, carried: true })
                }
                _ => When::At(*period),
            },
            // "During 2023, that is between December 2022 and December 2023".
            [_, (span, _), _] if lead(span) == "between" => TimeLink::bounded(question, &mentions[1..]),
            [(first_span, first), .., (last_span, last)] => {
                let joins =
                    |words: &[&str]| (first_span.end..last_span.start).any(|at| words.contains(&question.word(at)));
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
        let is_snapshot = self.sheet.history.dates.iter().any(|date| Some(date.year()) == time.year);
        let follows_comparative = word == "than"
            && !is_snapshot
            && matches!(self.question.word(before.wrapping_sub(1)), "more" | "less" | "fewer");
        let last = self.sheet.history.dates.last().map_or(0, Datelike::year);
        let is_remote = time.year.is_some_and(|year| !(last - 60..last + 30).contains(&year));
        let is_led = matches!(
            self.question.word(self.question.before(time.span.start)),
            "in" | "since" | "before" | "after" | "from" | "to" | "by" | "during" | "between" | "and" | "until" | "for"
        );
        let is_compared = self.question.word(time.span.end) == "or"
            && matches!(self.question.cue(time.span.end + 1), "more" | "less");
        let is_unlikely = !self.sheet.is_timeline() && (is_remote && !is_led || is_compared);
        time.is_year()
            && (is_unlikely
                || matches!(
                    word,
                    "above"
                        | "below"
                        | "under"
                        | "least"
                        | "exceeding"
                        | "exceed"
                        | "exceeded"
                        | "pass"
                        | "passed"
                        | "top"
                        | "cross"
                        | "crossed"
                )
                || follows_comparative)
    }

    fn stated(&self, time: &TimeMention, year: Option<i32>, anchor: Option<Period>) -> Option<(Range<usize>, Period)> {
        let dates = &self.sheet.history.dates;
        let in_year = |year: i32| TimeMention { year: Some(year), ..time.clone() }.days();
        let has_snapshot =
            |year: &i32| in_year(*year).is_some_and(|(a, b)| dates.iter().any(|date| (a..=b).contains(date)));
        let likely = anchor.map(|anchor| anchor.last.year()).into_iter().chain(dates.iter().rev().map(Datelike::year));
        let year = year.or_else(|| likely.clone().find(has_snapshot)).or_else(|| likely.clone().next())?;
        let (first, last) = in_year(year)?;
        let question = self.question;
        let mut start = time.span.start;
        // After "as of", a bare date is meant the same way.
        // So is a month between two exports.
        let is_between = time.month.is_some() && !has_snapshot(&year) && dates.last().is_some_and(|end| last < *end);
        let carried = first == last
            || is_between && self.sheet.history.grain != Grain::Year && !self.sheet.is_timeline()
            || self.sheet.history.grain == Grain::Day
                && !self.sheet.is_timeline()
                && anchor.is_some_and(|anchor| anchor.carried);
        let mut period = Period { first, last, carried };
        let same = (2..4).map(|back| start.wrapping_sub(back)).find(|at| {
            question.word(*at) == "same"
                && time.is_year()
                && matches!(question.word(at + 1), "day" | "date" | "time" | "month" | "quarter" | "point")
        });
        if let Some((same, then)) = same.zip(anchor.and_then(|anchor| anchor.in_year(year))) {
            return Some((same..time.span.end, then));
        }
        let edge = start.wrapping_sub(1 + usize::from(matches!(question.word(start.wrapping_sub(1)), "of" | "-")));
        let within = dates.iter().find(|date| (first..=last).contains(date));
        let moved = match question.word(edge) {
            "end" | "close" | "late" | "ye" | "eoy" | "yearend" => Some(Period { carried: true, ..period }),
            "start" | "beginning" => Some(Period::day(
                within.filter(|date| (**date - first).num_days() < 15 || **date == dates[0]).copied().unwrap_or(first),
            )),
            "early" | "first" | "earliest" => Some(Period::day(within.copied().unwrap_or(first))),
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
        let names_snapshot = question.cue(time.span.end) == "snapshot" && question.word(start) != "as";
        // A snapshot named by a date is that one or none.
        period.carried &= !(names_snapshot && moved.is_none());
        Some((start..time.span.end + usize::from(question.cue(time.span.end) == "snapshot"), period))
    }

    /// "The two 2023 exports" are the first and the last of that year.
    fn ends_within(&self, span: Range<usize>, period: Period) -> Vec<(Range<usize>, Period)> {
        let dates = &self.sheet.history.dates;
        let within: Vec<_> = dates.iter().filter(|date| (period.first..=period.last).contains(date)).collect();
        let around = |date: &NaiveDate| period_around(*date, self.sheet.history.grain);
        match within[..] {
            [first, .., last] => vec![(span.start - 1..span.start, around(first)), (span, around(last))],
            _ => vec![(span, period)],
        }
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
        let number = |at: usize| numbers(question.tokens.get(at..=at)?).first().map(|number| number.value as usize);
        let one = |span: Range<usize>, period: Option<Period>| Vec::from_iter(period.map(|period| (span, period)));
        let says_the = matches!(question.word(at.wrapping_sub(1)), "the" | "most" | "very");
        let is_asked = || self.asks_for_snapshot(at);
        let is_ordinal =
            || numbers(&question.tokens[at..=at]).first().is_some_and(|number| number.ordinal && number.value > 1.0);
        match question.cue(at) {
            "now" => one(at..at + 1 + usize::from(question.cue(at + 1) == "snapshot"), self.snapshot(count - 1)),
            _ if question.word(at) == "moment" && says_the && question.word(at.wrapping_sub(2)) == "at" => {
                one(at..at + 1, self.snapshot(count - 1))
            }
            "first" if is_unit(at + 2) && number(at + 1).is_some_and(|many| many > 1) => [
                one(at..at + 1, self.snapshot(0)),
                one(at + 1..at + 3, self.snapshot(number(at + 1).unwrap_or(2).min(count) - 1)),
            ]
            .concat(),
            "" if question.cue(at + 1) == "snapshot" && is_ordinal() => {
                one(at..at + 2, self.snapshot(number(at).unwrap_or(1) - 1))
            }
            "last" if is_unit(at + 2) && number(at + 1).is_some_and(|many| many > 1) => {
                let first = self.snapshot(count.saturating_sub(number(at + 1).unwrap_or(2)));
                [one(at..at + 1, first), one(at + 1..at + 3, self.snapshot(count - 1))].concat()
            }
            "last" if question.word(at + 1) == "two" && says_the && matches!(question.word(at + 2), "" | "?") => {
                [one(at..at + 1, self.snapshot(count.saturating_sub(2))), one(at + 1..at + 2, self.snapshot(count - 1))]
                    .concat()
            }
            "first" | "last" if is_unit(at + 1) && is_asked() => Vec::new(),
            "last"
                if is_unit(at + 1)
                    && (says_the || question.word(at) != "last" || question.cue(at + 1) == "snapshot") =>
            {
                one(at..at + 2, self.snapshot(count - 1))
            }
            "first" if is_unit(at + 1) => one(at..at + 2, self.snapshot(0)),
            "first" if says_the && matches!(question.word(at + 1), "" | "?" | ",") && self.is_led_in(at) => {
                one(at..at + 1, self.snapshot(0))
            }
            "" if question.word(at) == "this" && question.word(at + 1) == "year" => {
                one(at..at + 2, self.sheet.history.dates.last().map(|date| period_around(*date, Grain::Year)))
            }
            "first"
                if matches!(question.word(at), "oldest" | "earliest")
                    && (at < 3 && matches!(question.word(at + 1), "" | "?") && base.is_some()
                        || question.word(at + 1) == "to") =>
            {
                one(at..at + 1, self.snapshot(0))
            }
            "first" if question.word(at + 1) == "and" || question.word(at + 1) == "to" => {
                let ends = |at: usize| matches!(question.word(at), "" | "?" | "," | "one");
                let pairs = (at + 2..at + 5).any(|next| {
                    question.cue(next) == "last"
                        && (is_unit(next + 1) || question.word(next) == "latest" || ends(next + 1))
                });
                one(at..at + 1, self.snapshot(0).filter(|_| pairs))
            }
            "last"
                if matches!(question.word(at + 1), "" | "?" | "," | "one")
                    && (matches!(question.word(at), "latest" | "newest")
                        || self.is_led_in(at) && (says_the || question.word(at.wrapping_sub(1)) == "to")) =>
            {
                one(at..at + 1, self.snapshot(count - 1))
            }
            "last" if question.word(at) == "latest" && says_the && !is_asked() => {
                one(at..at + 1, self.snapshot(count - 1))
            }
            "first"
                if matches!(question.word(at), "start" | "beginning")
                    && says_the
                    && question.word(at.wrapping_sub(2)) == "at"
                    && question.word(at + 1) != "of" =>
            {
                one(at..at + 1, self.snapshot(0))
            }
            _ if is_unit(at) && question.word(at + 1) == "on" && matches!(question.word(at + 2), "" | "?") => {
                one(at..at + 2, self.shifted(base, at, number(at.wrapping_sub(1)).unwrap_or(1).min(1000) as i32))
            }
            "last" if says_the && question.word(at + 1) == "one" && question.word(at.wrapping_sub(2)) == "at" => {
                one(at..at + 2, self.snapshot(count - 1))
            }
            "first" if says_the && question.word(at + 1) == "one" && self.is_led_in(at) => {
                one(at..at + 2, self.snapshot(0))
            }
            cue @ ("before" | "after") if question.word(at + 1) == "one" && says_the && question.word(at) != "old" => {
                one(at..at + 2, self.shifted(base, at + 1, if cue == "after" { 1 } else { -1 }))
            }
            "before" | "last" if is_unit(at + 1) && !matches!(question.word(at), "before" | "old") => {
                one(at..at + 2, self.shifted(base, at + 1, -1))
            }
            "after" if is_unit(at + 1) && question.word(at) != "after" => {
                one(at..at + 2, self.shifted(base, at + 1, 1))
            }
            _ if (is_unit(at) || matches!(question.word(at), "one" | "week" | "weeks" | "day" | "days"))
                && matches!(question.cue(at + 1), "before" | "after") =>
            {
                let is_complete = matches!(question.word(at + 2), "" | "?" | "that" | "it" | "," | ".")
                    && matches!(question.word(at + 3), "" | "?" | "one" | ",")
                    || question.word(at + 1) == "ago"
                    || question.word(at + 2) == ",";
                let steps = number(at.wrapping_sub(1));
                let sign = if question.cue(at + 1) == "before" { -1 } else { 1 };
                let period = self.shifted(base, at, sign * steps.unwrap_or(1).min(1000) as i32).filter(|_| is_complete);
                one(at - usize::from(steps.is_some())..at + 2, period)
            }
            _ => Vec::new(),
        }
    }

    fn is_led_in(&self, at: usize) -> bool {
        let is_one = self.question.word(at + 1) == "one";
        let at = at - usize::from(matches!(self.question.word(at.wrapping_sub(1)), "most" | "very"));
        let lead = self.question.before(at);
        matches!(self.question.word(lead), "in" | "on" | "to" | "from" | "since" | "between" | "of" | "than")
            || matches!(self.question.word(lead), "and" | "about") && (lead > 2 || is_one)
    }

    /// "The last snapshot that has it" and "its first year" name no date: they ask for one.
    fn asks_for_snapshot(&self, at: usize) -> bool {
        let question = self.question;
        let lead = question.before(at - usize::from(question.word(at.wrapping_sub(1)) == "most"));
        let next = question.word(at + 2);
        let is_qualified = matches!(
            next,
            "that"
                | "where"
                | "when"
                | "which"
                | "it"
                | "they"
                | "he"
                | "she"
                | "without"
                | "containing"
                | "showing"
                | "listing"
        ) || next == "in" && question.word(at + 3) == "which";
        let is_alone = matches!(next, "" | "?" | "," | ":" | "-" | "vs" | "versus" | "and")
            || next == "to" && (at + 3..at + 6).any(|at| matches!(question.cue(at), "last" | "now"));
        match question.word(lead) {
            "s" | "is" | "was" | "whats" | "what" | "its" | "their" | "his" | "her" | "me" => true,
            "" | "," | ":" | "so" => !is_alone,
            "and" if lead == 0 => !is_alone,
            _ => is_qualified,
        }
    }

    /// The period some steps from `base`, or from the latest snapshot, in the unit that the word at `unit` names.
    fn shifted(&self, base: Option<Period>, unit: usize, steps: i32) -> Option<Period> {
        let dates = &self.sheet.history.dates;
        let base = base.or(self.snapshot(dates.len() - 1))?;
        if let Some(length) =
            [("day", 1), ("week", 7)].iter().find(|(word, _)| self.question.word(unit).starts_with(word))
        {
            return base.last.checked_add_signed(TimeDelta::days(length.1 * i64::from(steps))).map(Period::day);
        }
        let months = match self.question.cue(unit) {
            "year" => 12,
            "quarter" => 3,
            "month" => 1,
            _ => {
                let current = dates.partition_point(|date| *date <= base.last) as i32 - 1;
                // A step past either end names a date that will be declined, not some other snapshot.
                let beyond = if steps < 0 { dates[0].pred_opt() } else { NaiveDate::from_ymd_opt(9999, 1, 1) };
                return usize::try_from(current + steps)
                    .ok()
                    .and_then(|at| self.snapshot(at))
                    .or(beyond.map(Period::day));
            }
        };
        let shift = |day: NaiveDate| match Months::new(months * steps.unsigned_abs()) {
            months if steps < 0 => day.checked_sub_months(months),
            months => day.checked_add_months(months),
        };
        Some(Period { first: shift(base.first)?, last: shift(base.last.succ_opt()?)?.pred_opt()?, ..base })
    }
}
