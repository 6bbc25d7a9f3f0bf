//! The times that headers and sentences name.

use std::ops::Range;

use chrono::{Datelike, Months, NaiveDate};

use super::figure::{currency_at, scale_word};
use super::tokens::{Kind, Token, Tokens, tokenize};
use super::words;

/// A time as printed, which may be only part of one: "Three months ended", "June 30,", "2024".
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct When {
    /// A year named as fiscal.
    pub fiscal: Option<i32>,
    pub year: Option<i32>,
    pub month: Option<u8>,
    pub day: Option<u8>,
    pub quarter: Option<u8>,
    pub months: Option<u8>,
    pub to_date: bool,
    /// "The prior year", "a year ago".
    pub prior: bool,
}

impl When {
    pub fn on(date: NaiveDate) -> When {
        When {
            year: Some(date.year()),
            month: Some(date.month() as u8),
            day: Some(date.day() as u8),
            ..When::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == When::default()
    }

    pub fn named_year(&self) -> Option<i32> {
        self.fiscal.or(self.year)
    }

    /// A month without a day stands for its last day.
    pub fn date(&self) -> Option<NaiveDate> {
        let first = NaiveDate::from_ymd_opt(self.year?, self.month?.into(), 1)?;
        let last = || first.checked_add_months(Months::new(1))?.pred_opt();
        self.day.and_then(|day| first.with_day(day.into())).or_else(last)
    }

    /// This time, with what it leaves unsaid taken from `other`.
    pub fn or(self, other: When) -> When {
        let day = if self.month.is_some() { self } else { other };
        let length = if self.months.is_some() || self.to_date { self } else { other };
        When {
            fiscal: self.fiscal.or(other.fiscal),
            year: self.year.or(other.year),
            month: day.month,
            day: day.day,
            quarter: self.quarter.or(other.quarter),
            months: length.months,
            to_date: length.to_date,
            prior: self.prior,
        }
    }

    pub fn without_year(self) -> When {
        When { fiscal: None, year: None, ..self }
    }

    /// Whether both say the same kind of thing, and so cannot be parts of one time.
    fn clashes(&self, other: &When) -> bool {
        let both = |has: fn(&When) -> bool| has(self) && has(other);
        both(|w| w.fiscal.is_some())
            || both(|w| w.year.is_some())
            || both(|w| w.month.is_some())
            || both(|w| w.quarter.is_some())
            || both(|w| w.months.is_some())
    }
}

/// One time, or a list such as "the years ended December 31, 2023 and 2022".
#[derive(Debug, Clone)]
pub struct Mention {
    pub tokens: Range<usize>,
    pub times: Vec<When>,
}

/// What a header or label says about time.
#[derive(Debug, Clone, Copy, Default)]
pub struct Reading {
    pub when: When,
    /// It names several times, as "2023 vs. 2022" does.
    pub several: bool,
    /// It says nothing else.
    pub pure: bool,
}

pub fn read(text: &str) -> Reading {
    let lower = text.to_ascii_lowercase();
    let tokens = tokenize(&lower);
    let mentions = mentions(&tokens);
    let mut reading = Reading::default();
    for when in mentions.iter().flat_map(|mention| &mention.times) {
        let differ = |a: Option<i32>, b: Option<i32>| a.zip(b).is_some_and(|(a, b)| a != b);
        let so_far = reading.when;
        reading.several |= differ(so_far.year, when.year) || differ(so_far.fiscal, when.fiscal);
        reading.several |= differ(so_far.months.map(i32::from), when.months.map(i32::from)) && so_far.quarter.is_none();
        reading.when = When { prior: so_far.prior || when.prior, ..so_far.or(*when) };
    }
    let idle = |(index, token): (usize, &Token)| {
        token.kind == Kind::Sign
            || is_link(token.text)
            || matches!(token.text, "as" | "at" | "unaudited" | "audited" | "year" | "years")
            || mentions.iter().any(|mention| mention.tokens.contains(&index))
    };
    reading.pure = !mentions.is_empty() && tokens.iter().enumerate().all(idle);
    reading
}

/// Every time that a text names.
pub fn all(text: &str) -> Vec<When> {
    mentions(&tokenize(&text.to_ascii_lowercase())).into_iter().flat_map(|mention| mention.times).collect()
}

/// The time that a heading is about: the first that it names, unless it sets a quarter beside a year.
pub fn subject(text: &str) -> When {
    let times = all(text);
    let Some(&first) = times.first().filter(|first| !first.prior) else { return When::default() };
    let is_whole_year = first.fiscal.is_some() && first.month.is_none();
    let mixed = times.iter().any(|other| other.months.is_some() && other.months != first.months);
    if mixed { When::default() } else { When { months: first.months.or(is_whole_year.then_some(12)), ..first } }
}

/// Words that stand between the parts of one time.
fn is_link(word: &str) -> bool {
    matches!(
        word,
        "ended" | "ending" | "end" | "of" | "the" | "," | "for" | "on" | "fiscal" | "period" | "periods" | "-"
    )
}

pub fn mentions(tokens: &[Token]) -> Vec<Mention> {
    let mut mentions: Vec<Mention> = Vec::new();
    let mut index = 0;
    while index < tokens.len() {
        let Some((part, length)) = part_at(tokens, index) else {
            index += 1;
            continue;
        };
        let gap = mentions.last().map_or(&tokens[..0], |last| &tokens[last.tokens.end..index]);
        let listed = gap.iter().any(|token| token.text == "and");
        let near = gap.len() <= 4 && gap.iter().all(|token| is_link(token.text) || token.text == "and");
        match mentions.last_mut().filter(|_| near) {
            Some(last) => {
                last.tokens.end = index + length;
                add_part(&mut last.times, part, listed);
            }
            None => mentions.push(Mention { tokens: index..index + length, times: vec![part] }),
        }
        index += length;
    }
    mentions
}

const LONGEST_LIST: usize = 24;

/// Completes the times of a list that lack this part, or starts a further time that shares the earlier parts.
fn add_part(times: &mut Vec<When>, part: When, listed: bool) {
    let Some(&last) = times.last().filter(|_| times.len() < LONGEST_LIST) else { return };
    // In "fiscal years 2024 and 2023" both are fiscal.
    let is_further_year = last.fiscal.is_some() && last.month.is_none() && part.year.is_some() && part.month.is_none();
    let part = if is_further_year { When { fiscal: part.year, year: None, ..part } } else { part };
    let has_date = last.month.is_some() || last.named_year().is_some();
    let year_then_more = last.named_year().is_some() && (listed || part.months == Some(12) && last.quarter.is_some());
    if last.months == part.months && last.quarter.is_none() && !has_date && part.quarter.is_some() && !listed {
        // "The 13-week second quarter".
        times.pop();
        times.push(part);
    } else if !(last.clashes(&part) || year_then_more || listed && part.months.is_some()) {
        for time in times.iter_mut().rev().take_while(|time| !time.clashes(&part)) {
            *time = When { prior: time.prior || part.prior, ..time.or(part) };
        }
    } else if part.named_year().is_some() && part.months.is_none() && part.month.is_none() {
        // "The three and six months ended June 30, 2024 and 2023" repeats every length for the new year.
        let same_year = times.iter().filter(|time| time.named_year() == last.named_year() && time.month == last.month);
        let repeated: Vec<When> = same_year.map(|time| part.or(time.without_year())).collect();
        times.extend(repeated);
    } else if part.month.is_some() {
        times.push(When { months: last.months, to_date: last.to_date, ..part });
    } else {
        times.push(part);
    }
}

/// The part of a time that starts at `index`, and how many tokens it takes.
fn part_at(tokens: &[Token], index: usize) -> Option<(When, usize)> {
    match tokens[index].kind {
        Kind::Sign => None,
        Kind::Number => (numeric_date(tokens, index).or_else(|| quarter(tokens, index)))
            .or_else(|| length(tokens, index))
            .or_else(|| day(tokens, index))
            .or_else(|| year(tokens, index)),
        Kind::Word => (quarter(tokens, index).or_else(|| length(tokens, index)))
            .or_else(|| day(tokens, index))
            .or_else(|| fiscal_year(tokens, index))
            .or_else(|| relative(tokens, index)),
    }
}

fn full_year(text: &str) -> Option<i32> {
    text.parse().ok().filter(|year| text.len() == 4 && (1900..2100).contains(year))
}

fn short_year(text: &str) -> Option<i32> {
    text.parse().ok().filter(|_| text.len() == 2).map(|year: i32| if year < 70 { 2000 + year } else { 1900 + year })
}

fn year(tokens: &[Token], index: usize) -> Option<(When, usize)> {
    let year = full_year(tokens.text(index))?;
    let after = tokens.text(index + 1);
    let is_amount = currency_at(tokens, index.wrapping_sub(1)).is_some()
        || after == "%"
        || scale_word(after).is_some() && !after.ends_with('s')
        || words::COUNTED.has(after) && !matches!(tokens.back(index, 1), "in" | "of" | "during" | "," | "");
    if is_amount {
        return None;
    }
    if after == "/" && short_year(tokens.text(index + 2)) == Some(year + 1) {
        return Some((When { fiscal: Some(year + 1), ..When::default() }, 3));
    }
    Some((When { year: Some(year), ..When::default() }, 1))
}

/// "Fiscal 2024", "fiscal year 2024", "FY24", "FY'24".
fn fiscal_year(tokens: &[Token], index: usize) -> Option<(When, usize)> {
    let word = tokens.text(index);
    if !matches!(word, "fiscal" | "fy") {
        return None;
    }
    let at = index + 1 + usize::from(matches!(tokens.text(index + 1), "year" | "years" | "'" | "’" | "-"));
    let year = full_year(tokens.text(at)).or_else(|| short_year(tokens.text(at)))?;
    Some((When { fiscal: Some(year), ..When::default() }, at + 1 - index))
}

fn month(word: &str) -> Option<u8> {
    const MONTHS: [&str; 12] = [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ];
    let named = |name: &&str| *name == word || (word.len() == 3 || word == "sept") && name.starts_with(word);
    MONTHS.iter().position(named).map(|position| position as u8 + 1)
}

pub fn ends_with_month(text: &str) -> bool {
    text.rsplit(' ').next().is_some_and(|word| month(&word.to_ascii_lowercase()).is_some())
}

/// "June 30", "Jun. 30", "30 June", and "June" before a year.
fn day(tokens: &[Token], index: usize) -> Option<(When, usize)> {
    let day_at = |at: usize| tokens.text(at).parse().ok().filter(|day| (1..=31).contains(day));
    let suffix = |at: usize| usize::from(matches!(tokens.text(at), "st" | "nd" | "rd" | "th"));
    let when = |month, day| When { month: Some(month), day, ..When::default() };
    if let Some(day) = day_at(index) {
        let at = index + 1 + suffix(index + 1) + usize::from(tokens.text(index + 1) == "-");
        let month = month(tokens.text(at)).filter(|_| day_at(at + 1).is_none())?;
        return Some((when(month, Some(day)), at + 1 - index));
    }
    let month = month(tokens.text(index))?;
    let at = index + 1 + usize::from(tokens.text(index + 1) == ".");
    match day_at(at) {
        Some(day) => Some((when(month, Some(day)), at + 1 + suffix(at + 1) - index)),
        None => {
            let ended = matches!(tokens.back(index, 1), "ended" | "ending");
            let dated = full_year(tokens.text(at + usize::from(tokens.text(at) == ","))).is_some();
            (dated || ended).then(|| (when(month, None), at - index))
        }
    }
}

/// `12/31/2024`, `12/31/24`, `31/12/2024`, `2024-12-31`.
fn numeric_date(tokens: &[Token], index: usize) -> Option<(When, usize)> {
    let sign = tokens.text(index + 1);
    // A header of just `12/24` is a month, unless it could be that month's last day.
    if tokens.len() == 3
        && sign == "/"
        && let Some(year) = short_year(tokens.text(2)).filter(|year| !(2028..=2031).contains(year))
    {
        let month = tokens.text(index).parse().ok().filter(|month| (1..=12).contains(month))?;
        return Some((When { year: Some(year), month: Some(month), ..When::default() }, 3));
    }
    if !matches!(sign, "/" | "-") || tokens.text(index + 3) != sign {
        return None;
    }
    let [a, b, c] = [0, 2, 4].map(|step| tokens.text(index + step));
    let date = |year, month: &str, day: &str| NaiveDate::from_ymd_opt(year, month.parse().ok()?, day.parse().ok()?);
    let date = match full_year(a) {
        Some(year) => date(year, b, c)?,
        None => full_year(c).or(short_year(c)).and_then(|year| date(year, a, b).or_else(|| date(year, b, a)))?,
    };
    Some((When::on(date), 5))
}

fn ordinal(word: &str) -> Option<u8> {
    ["first", "second", "third", "fourth"].iter().position(|name| *name == word).map(|position| position as u8 + 1)
}

/// "Third quarter", "3rd fiscal quarter", "Q3", "3Q24", "Q3'24", "first half", "H1".
fn quarter(tokens: &[Token], index: usize) -> Option<(When, usize)> {
    let digit = |at: usize| tokens.text(at).parse().ok().filter(|number| (1..=4).contains(number));
    let (word, next) = (tokens.text(index), tokens.text(index + 1));
    let span = |number: u8, half: bool| match half {
        true => (number <= 2).then(|| When { quarter: Some(number * 2), months: Some(6), ..When::default() }),
        false => Some(When { quarter: Some(number), months: Some(3), ..When::default() }),
    };
    if tokens.glued(index + 1) && (matches!(word, "q" | "h") || matches!(next, "q" | "h")) {
        let mut when = span(digit(index).or(digit(index + 1))?, word == "h" || next == "h")?;
        let at = index + 2 + usize::from(matches!(tokens.text(index + 2), "'" | "’" | "-"));
        when.year = short_year(tokens.text(at)).filter(|_| tokens.glued(at) && tokens.text(at + 1) != "%");
        return Some((when, if when.year.is_some() { at + 1 - index } else { 2 }));
    }
    let (number, mut at) = match ordinal(word) {
        Some(number) => (number, index + 1),
        None if matches!(next, "st" | "nd" | "rd" | "th") => (digit(index)?, index + 2),
        None => return None,
    };
    if tokens.text(at) == "and" && ordinal(tokens.text(at + 1)).is_some() && tokens.text(at + 2) == "quarters" {
        return Some((span(number, false)?, 1));
    }
    at += usize::from(matches!(tokens.text(at), "fiscal" | "-"));
    let is_span = matches!(tokens.text(at), "quarter" | "quarters" | "qtr" | "half");
    Some((span(number, tokens.text(at) == "half").filter(|_| is_span)?, at + 1 - index))
}

/// A count in digits or words, and the token after it.
fn count(tokens: &[Token], index: usize) -> Option<(u8, usize)> {
    let word = |at: usize| {
        const SMALL: [&str; 17] = [
            "one",
            "two",
            "three",
            "four",
            "five",
            "six",
            "seven",
            "eight",
            "nine",
            "ten",
            "eleven",
            "twelve",
            "thirteen",
            "fourteen",
            "fifteen",
            "sixteen",
            "seventeen",
        ];
        SMALL.iter().position(|name| *name == tokens.text(at)).map(|position| position as u8 + 1)
    };
    if let Some(tens) = ["twenty", "thirty", "forty", "fifty"].iter().position(|name| *name == tokens.text(index)) {
        let at = index + 1 + usize::from(tokens.text(index + 1) == "-");
        let tens = tens as u8 * 10 + 20;
        return Some(word(at).map_or((tens, index + 1), |units| (tens + units, at + 1)));
    }
    Some((word(index).or_else(|| tokens.text(index).parse().ok())?, index + 1))
}

/// "Three months ended", "52 weeks", "first nine months", "year ended", "quarter ended", "year to date".
fn length(tokens: &[Token], index: usize) -> Option<(When, usize)> {
    let of = |months, taken| Some((When { months: Some(months), ..When::default() }, taken));
    let to_date = |taken| Some((When { to_date: true, ..When::default() }, taken));
    match [0, 1, 2].map(|step| tokens.text(index + step)) {
        ["year", "to", "date"] => return to_date(3),
        ["year", "-", "to"] if tokens.text(index + 4) == "date" => return to_date(5),
        ["ytd", ..] => return to_date(1),
        ["year" | "years", "ended" | "ending", _] => return of(12, 1),
        ["full", "year", _] => return of(12, 2),
        ["full", "-" | "fiscal", "year"] => return of(12, 3),
        ["half", "year", _] => return of(6, 2),
        ["quarter" | "quarters", "ended" | "ending", _] => return of(3, 1),
        ["the" | "this", "quarter", _] => return of(3, 2),
        _ => {}
    }
    let (number, mut at) = count(tokens, index)?;
    at += usize::from(tokens.text(at) == "-");
    // "Three and six months": the first length takes its unit from the second.
    let shared = count(tokens, at + 1).filter(|_| tokens.text(at) == "and");
    let unit_at = shared.map_or(at, |(_, after)| after + usize::from(tokens.text(after) == "-"));
    let months = match tokens.text(unit_at) {
        "month" | "months" if matches!(number, 3 | 6 | 9 | 12) => number,
        "week" | "weeks" if (12..=53).contains(&number) => (number + 5) / 13 * 3,
        "quarters" if number <= 4 => number * 3,
        _ => return None,
    };
    let (before, after) = (tokens.back(index, 1), tokens.text(unit_at + 1));
    let is_period = (matches!(after, "ended" | "ending" | "period" | "periods" | "to") || ordinal(after).is_some())
        || before == "first";
    let heads_a_column = index == 0 && (after.is_empty() || full_year(after).is_some() || month(after).is_some());
    of(months, if shared.is_some() { at } else { unit_at + 1 } - index).filter(|_| is_period || heads_a_column)
}

fn relative(tokens: &[Token], index: usize) -> Option<(When, usize)> {
    let taken = match [0, 1, 2].map(|step| tokens.text(index + step)) {
        ["year", "-", "ago"] if tokens.text(index + 3) == "quarter" => {
            return Some((When { prior: true, months: Some(3), ..When::default() }, 4));
        }
        ["prior" | "previous" | "last", "year" | "yr", _] | ["year", "ago" | "earlier", _] => 2,
        ["prior" | "previous" | "last", "-" | "fiscal", "year"] | ["year", "-", "ago"] => 3,
        _ => return None,
    };
    Some((When { prior: true, ..When::default() }, taken))
}
