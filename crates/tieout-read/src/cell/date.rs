//! Dates, months and quarters in their usual spellings. Nothing here allocates.

use std::sync::LazyLock;

use chrono::{NaiveDate, NaiveTime};
use rustc_hash::FxHashMap;
use tieout_core::{Grain, Value};

use crate::DateOrder;

/// Reads a day, or a month or quarter as its first day. `03/04/2024` is read month first.
pub fn date(text: &str) -> Option<(NaiveDate, Grain)> {
    let moment = Moment::parse(&super::clean(text))?;
    Some((moment.days[DateOrder::MonthFirst as usize].or(moment.days[DateOrder::DayFirst as usize])?, moment.grain))
}

/// The number of a month from its name or short name, in English or a western European language.
pub fn month(word: &str) -> Option<u32> {
    static MONTHS: LazyLock<FxHashMap<&[u8], u32>> = LazyLock::new(|| {
        let lines = include_str!("../../data/months.txt").lines().zip(1..);
        lines.flat_map(|(line, number)| line.split(' ').map(move |name| (name.as_bytes(), number))).collect()
    });
    let word = word.trim_end_matches('.').as_bytes();
    let mut buffer = [0u8; 12];
    let lower = buffer.get_mut(..word.len())?;
    lower.copy_from_slice(word);
    lower.make_ascii_lowercase();
    MONTHS.get(&*lower).copied()
}

/// A date whose order is not settled yet.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Moment {
    /// Read day first, and read month first.
    pub days: [Option<NaiveDate>; 2],
    pub time: Option<NaiveTime>,
    pub grain: Grain,
    /// Spelled `31.12.2024`, which hints at decimal commas.
    pub dotted: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Part {
    /// A value and its count of digits.
    Digits(u32, usize),
    Month(u32),
    /// The letter Q.
    Quarter,
    /// The letter M, as in `2024M03`.
    MonthMark,
}

impl Moment {
    pub fn parse(text: &str) -> Option<Moment> {
        if !(4..=44).contains(&text.len()) {
            return None;
        }
        if let Some(day) = iso_day(text.as_bytes()) {
            return Some(Moment { days: [Some(day); 2], time: None, grain: Grain::Day, dotted: false });
        }
        let (text, time) = split_time(text)?;
        let mut parts = [Part::Quarter; 3];
        let (count, mark) = read_parts(text, &mut parts)?;
        let (days, grain) = days(&parts[..count], mark)?;
        let dotted = mark == '.' && matches!(parts, [Part::Digits(_, 1..=2), Part::Digits(..), _]);
        (days.iter().any(Option::is_some)).then_some(Moment { days, time, grain, dotted })
    }

    pub fn value(&self, order: DateOrder, with_time: bool) -> Option<Value> {
        let day = self.days[order as usize]?;
        Some(if with_time { Value::Time(day.and_time(self.time.unwrap_or_default())) } else { Value::Date(day) })
    }
}

fn iso_day(text: &[u8]) -> Option<NaiveDate> {
    let [year @ .., b'-', m1, m2, b'-', d1, d2] = text else { return None };
    let number = |digits: &[u8]| digits.iter().try_fold(0, |sum, &d| Some(sum * 10 + char::from(d).to_digit(10)?));
    let year = number(year.get(..4).filter(|_| year.len() == 4)?)?;
    NaiveDate::from_ymd_opt(year as i32, number(&[*m1, *m2])?, number(&[*d1, *d2])?)
}

/// Takes a time of day off the end. A time zone is dropped, so the time stays as printed.
fn split_time(text: &str) -> Option<(&str, Option<NaiveTime>)> {
    let Some(colon) = text.find(':') else { return Some((text, None)) };
    let day = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    let clock = &text[day.len()..];
    let (clock, rest) =
        clock.split_at(clock.find(|c: char| !c.is_ascii_digit() && !":.".contains(c)).unwrap_or(clock.len()));
    let mut fields = clock.split(':');
    let (mut hour, minute) = (fields.next()?.parse::<u32>().ok()?, fields.next()?.parse().ok()?);
    let micros = fields.next().map_or(Some(0.0), |seconds| seconds.parse::<f64>().ok())? * 1e6;
    let rest = rest.trim_start();
    match rest.get(..2) {
        Some("am" | "AM") if hour <= 12 => hour %= 12,
        Some("pm" | "PM") if hour <= 12 => hour = hour % 12 + 12,
        _ if rest.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || b"+-: ".contains(&byte)) => {
        }
        _ => return None,
    }
    let micros = micros.round() as u64;
    let time =
        NaiveTime::from_hms_micro_opt(hour, minute, (micros / 1_000_000).min(99) as u32, (micros % 1_000_000) as u32)?;
    Some((day.strip_suffix(['T', ' '])?, Some(time)))
}

/// Gives the count of parts and the first mark between them.
fn read_parts(text: &str, parts: &mut [Part; 3]) -> Option<(usize, char)> {
    let (mut rest, mut count, mut mark) = (text, 0, None);
    while let Some(next) = rest.chars().next() {
        if matches!(next, ' ' | '-' | '/' | '.' | ',' | '\'' | '’' | '年' | '月' | '日') {
            mark = mark.or((count > 0).then_some(next));
            rest = &rest[next.len_utf8()..];
            continue;
        }
        let is_digit = next.is_ascii_digit();
        let ends = |c: char| if is_digit { !c.is_ascii_digit() } else { !c.is_alphabetic() };
        let (word, after) = rest.split_at(rest.find(ends).unwrap_or(rest.len()));
        rest = after;
        let part = match word {
            "" => return None,
            _ if is_digit => Part::Digits(word.parse().ok().filter(|_| word.len() <= 4)?, word.len()),
            "Q" | "q" | "Qtr" | "Quarter" => Part::Quarter,
            "M" | "m" => Part::MonthMark,
            _ if is_filler(word) => continue,
            _ => Part::Month(month(word)?),
        };
        *parts.get_mut(count)? = part;
        count += 1;
    }
    Some((count, mark.unwrap_or(' ')))
}

fn is_filler(word: &str) -> bool {
    const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
    let is_weekday =
        |day: &&str| word.len() >= 3 && day.get(..word.len()).is_some_and(|s| s.eq_ignore_ascii_case(word));
    ["st", "nd", "rd", "th", "of", "de", "er", "at"].contains(&word) || WEEKDAYS.iter().any(is_weekday)
}

fn days(parts: &[Part], mark: char) -> Option<([Option<NaiveDate>; 2], Grain)> {
    use Part::{Digits, Month, MonthMark, Quarter};
    let day = |year: u32, length: usize, month: u32, day: u32| {
        let year = match (length, year) {
            (2, 0..=49) => year + 2000,
            (2, _) => year + 1900,
            (4, 1000..=2999 | 9999) => year,
            _ => return None,
        };
        NaiveDate::from_ymd_opt(year as i32, month, day)
    };
    let (only, grain) = match *parts {
        [Digits(y, 4), Digits(m, 1..=2) | Month(m), Digits(d, 1..=2)] => (day(y, 4, m, d), Grain::Day),
        [Digits(d, 1..=2), Month(m), Digits(y, n)] | [Month(m), Digits(d, 1..=2), Digits(y, n)] => {
            (day(y, n, m, d), Grain::Day)
        }
        // Nobody puts the month first between dots, and "1.2.10" is a version.
        [Digits(d, a @ 1..=2), Digits(m, b @ 1..=2), Digits(y, n)] if mark == '.' && (n == 4 || a + b == 4) => {
            (day(y, n, m, d), Grain::Day)
        }
        // "10-2-12" is a team's record.
        [Digits(a, i @ 1..=2), Digits(b, j @ 1..=2), Digits(y, n)]
            if mark == '/' || (mark == '-' && (n == 4 || i + j == 4)) =>
        {
            return Some(([day(y, n, b, a), day(y, n, a, b)], Grain::Day));
        }
        [Digits(y, 4), Digits(m, 2)] | [Digits(m, 1..=2), Digits(y, 4)] if "-/年".contains(mark) && y >= 1800 => {
            (day(y, 4, m, 1), Grain::Month)
        }
        [Digits(y, 4), MonthMark, Digits(m, 1..=2)] | [Digits(y, 4), Month(m)] | [Month(m), Digits(y, 4)] => {
            (day(y, 4, m, 1), Grain::Month)
        }
        // Excel's "Jan-24". With a space it would be a day.
        [Month(m), Digits(y, 2)] if mark == '-' => (day(y, 2, m, 1), Grain::Month),
        [Digits(q @ 1..=4, 1), Quarter, Digits(y, n)]
        | [Digits(y, n), Quarter, Digits(q @ 1..=4, 1)]
        | [Quarter, Digits(q @ 1..=4, 1), Digits(y, n)] => (day(y, n, q * 3 - 2, 1), Grain::Quarter),
        _ => return None,
    };
    Some(([only; 2], grain))
}
