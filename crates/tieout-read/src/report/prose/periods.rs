//! Gives each figure of a sentence its period.

use tieout_core::Period;

use super::items::{Name, Role};
use super::{Parsed, Setting};
use crate::report::time::{Mention, When};
use crate::report::tokens::Tokens;
use crate::report::words;

/// One period for each figure, and the time that the sentence as a whole is about.
pub fn assign(parsed: &Parsed, names: &[Name], setting: &Setting) -> (Vec<Period>, When) {
    let main = topic(parsed, names, setting);
    let own = own_times(parsed, names);
    let name = |list: usize| &names[parsed.lists[list].start];
    let mut periods: Vec<Period> = Vec::with_capacity(names.len());
    let mut current = main;
    let mut previous: Vec<When> = Vec::new();
    for (index, list) in parsed.lists.iter().enumerate() {
        let Name { role, is_baseline, .. } = *name(index);
        // In "rose 5%, or $2 million, to $40 million in 2023" the time at the end serves all three.
        let is_linked = |at: &usize| name(*at).continues && name(*at).is_baseline == is_baseline;
        let borrowed = (index + 1..own.len()).take_while(is_linked).find_map(|at| own[at]);
        let borrowed = borrowed.filter(|_| role != Role::Level || index == 0 || is_baseline);
        let shared = parsed.times.iter().find(|time| list.len() > 1 && time.times.len() == list.len());
        let mention = own[index].filter(|time| shared.is_none() || time.times.len() > 1).or(shared).or(borrowed);
        let times: Vec<When> = match mention {
            Some(time) => time.times.iter().map(|when| complete(parsed, time, *when, current, setting)).collect(),
            None if role == Role::Restated => previous.clone(),
            None if is_baseline => vec![year_before(current)],
            None => vec![current],
        };
        for position in 0..list.len() {
            let when = if times.len() >= list.len() { times.get(position) } else { times.first() };
            periods.push(setting.calendar.resolve(when.copied().unwrap_or_default()));
        }
        if role != Role::Restated && !is_baseline && !mention.is_some_and(|time| time.times[0].prior) {
            current = times.first().copied().unwrap_or(current);
        }
        previous = times;
    }
    (periods, main)
}

/// The first time of the sentence that is not one it compares with; else that of its surroundings.
fn topic(parsed: &Parsed, names: &[Name], setting: &Setting) -> When {
    let in_baseline = |time: &Mention| {
        let list = (0..parsed.lists.len()).rfind(|&list| parsed.span(list).start < time.tokens.start);
        list.is_some_and(|list| names[parsed.lists[list].start].is_baseline)
    };
    let is_topic = |time: &&Mention| {
        !(is_compared_with(parsed, time) || time.times[0].prior || is_name(parsed, time) || in_baseline(time))
    };
    let report = setting.calendar.period;
    let mut around = setting.when;
    if around.is_empty() && report.months == Some(3) && parsed.times.iter().any(|time| time.times[0].prior) {
        around = When { quarter: report.quarter, months: report.months, ..around };
    }
    if around.named_year().is_none() && around.months.is_some() && around.month.is_none() {
        around.year = report.year;
    }
    parsed.times.iter().find(is_topic).map_or(around, |time| complete(parsed, time, time.times[0], around, setting))
}

/// For each list of figures, the time that is printed with it.
fn own_times<'a>(parsed: &'a Parsed, names: &[Name]) -> Vec<Option<&'a Mention>> {
    let tokens = &parsed.tokens;
    let mut taken = 0;
    let mut own = Vec::new();
    for list in 0..parsed.lists.len() {
        let (before, after) = (parsed.before(list), parsed.after(list));
        let is_baseline = names[parsed.lists[list].start].is_baseline;
        let count = parsed.lists[list].len();
        let usable = |time: &&Mention| (is_baseline || !is_compared_with(parsed, time)) && !is_name(parsed, time);
        let mut times = parsed.times.iter().filter(usable);
        let leading = times.clone().rfind(|time| before.contains(&time.tokens.start) && time.tokens.start >= taken);
        let trailing = times.find(|time| after.contains(&time.tokens.start)).filter(|time| {
            let mut gap = (after.start..time.tokens.start).map(|at| tokens.text(at));
            // The comma after "or 5% of sales" only closes the aside.
            let is_aside = tokens.back(before.end, 1) == "or" && !gap.clone().any(|word| word == "and");
            let is_last = after.end == tokens.len() || is_aside;
            let breaks = gap.any(|word| {
                matches!(word, ";" | "while" | "compared" | "versus") || !is_last && matches!(word, "," | "and")
            });
            let opens_with_time = parsed.times[0].tokens.start < parsed.span(0).start;
            let near = time.tokens.start - after.start <= if opens_with_time && !is_baseline { 6 } else { 14 };
            count > 1 && time.times.len() == count
                || !breaks && near && leading.is_none_or(|time| time.times.len() > count || !has_year(time))
        });
        let time = trailing.or(leading);
        taken = time.map_or(taken, |time| time.tokens.end);
        own.push(time);
    }
    own
}

fn has_year(time: &Mention) -> bool {
    time.times[0].named_year().is_some()
}

/// "Compared with 2022", "up from a year ago".
fn is_compared_with(parsed: &Parsed, time: &Mention) -> bool {
    let is_idle = |word: &&str| {
        matches!(
            *word,
            "the"
                | "to"
                | "with"
                | "a"
                | "same"
                | "comparable"
                | "corresponding"
                | "period"
                | "periods"
                | "in"
                | "of"
                | "."
                | "first"
                | "quarter"
        )
    };
    let mut earlier = (0..time.tokens.start).rev().map(|at| parsed.tokens.text(at));
    earlier.find(|word| !is_idle(word)).is_some_and(|word| words::BASELINE.has(word))
}

/// "Notes due 2030", "expires in 2030", "the 2019 Plan", "Act of 1934".
fn is_name(parsed: &Parsed, time: &Mention) -> bool {
    let (before, after) = (parsed.tokens.back(time.tokens.start, 1), parsed.tokens.text(time.tokens.end));
    let is_deadline = (1..=3).any(|distance| words::DEADLINE.has(parsed.tokens.back(time.tokens.start, distance)));
    is_deadline
        || before == "due"
        || parsed.tokens.back(time.tokens.start, 2) == "act"
        || matches!(after, "plan" | "notes" | "act")
}

fn year_before(when: When) -> When {
    let back = |year: Option<i32>| year.map(|year| year - 1);
    When { fiscal: back(when.fiscal), year: back(when.year), ..when }
}

/// Fills in what a time leaves to its context: "the prior year", "the third quarter", "the same period of 2023".
fn complete(parsed: &Parsed, time: &Mention, mut when: When, context: When, setting: &Setting) -> When {
    let mut earlier = (1..=5).map(|distance| parsed.tokens.back(time.tokens.start, distance));
    let is_instant = earlier.clone().take(4).any(|word| matches!(word, "end" | "at" | "as"));
    let report = setting.calendar.period;
    if when.named_year().is_none() {
        let year = match context.named_year() {
            Some(_) if when.prior && when.months.is_none() => return year_before(context),
            Some(_) if when.month.is_some() => context.year,
            Some(_) if !when.prior && when.months == context.months && when.quarter.is_none() => return context,
            Some(_) => setting.calendar.resolve(context).year,
            None => report.year.filter(|_| report.months.is_some() && when.month.is_none()),
        };
        if when.prior && when.months.is_none() && report.quarter != Some(4) {
            (when.months, when.quarter) = (report.months, report.quarter);
        }
        when.year = year.map(|year| year - i32::from(when.prior));
    } else if when.month.is_none()
        && when.months.is_none()
        && earlier.any(|word| matches!(word, "same" | "comparable" | "corresponding"))
    {
        when = when.or(context.without_year());
    }
    if is_instant && when.month.is_none() {
        when.quarter = when.quarter.or(report.quarter.filter(|_| when.months == Some(3)));
        when.months = None;
    } else if when.fiscal.is_some() && when.month.is_none() && !when.to_date {
        when.months = when.months.or(Some(12));
    }
    when
}
