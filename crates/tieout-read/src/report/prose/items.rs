//! Finds the words of a sentence that name each of its figures.

use std::ops::Range;

use super::Parsed;
use crate::report::figure::{Figure, Mark};
use crate::report::tokens::{Kind, Tokens, joined};
use crate::report::words;

const LONGEST_NAME: usize = 22;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Level,
    /// By how much something rose or fell.
    Change,
    /// The figure before it in other terms: "or 37.6% of net sales".
    Restated,
}

#[derive(Debug, Clone)]
pub struct Name {
    pub item: String,
    pub role: Role,
    /// It shares its subject with the figure before it.
    pub continues: bool,
    /// It is what another figure is compared with: "from $3.0 billion".
    pub is_baseline: bool,
}

/// One name for each figure.
pub fn name(parsed: &Parsed) -> Vec<Name> {
    let mut names: Vec<Name> = Vec::new();
    // `compared` is the subject of the last figure that was not an aside, which a baseline goes back to.
    let (mut subject, mut compared) = (String::new(), String::new());
    let mut direction = None;
    let mut consumed = 0;
    for (index, list) in parsed.lists.iter().enumerate() {
        let before = parsed.before(index);
        let lead = before.start.max(consumed).min(before.end)..before.end;
        let is_aside = lead.clone().any(|at| parsed.tokens.text(at) == "including") && index > 0;
        direction = lead.clone().rev().find_map(|at| direction_of(parsed.tokens.text(at))).or(direction);
        let role = role(parsed, index, names.last().map(|name| name.role));
        let follows_baseline = names.last().is_some_and(|name| name.is_baseline);
        let opens_baseline = opens_baseline(parsed, index);
        let is_baseline = opens_baseline || follows_baseline && (role == Role::Restated || is_aside);
        let follows = direction_of(parsed.tokens.text(parsed.span(index).end));
        let (object, object_end) = object_of(parsed, index);
        consumed = object_end;
        let is_led = !(opens_baseline && index > 0 || follows.is_some() && role == Role::Change && !object.is_empty());
        let own = if is_led { subject_of(parsed, lead, role) } else { String::new() };
        let qualifies = object.starts_with("per ") || object.starts_with("% of") || role == Role::Restated;
        let continues = own.is_empty() && (object.is_empty() || qualifies || opens_baseline && index > 0);
        subject = match () {
            _ if continues && opens_baseline => compared.clone(),
            _ if continues => subject,
            _ if matches!(own.as_str(), "cost" | "total cost" | "average price" | "aggregate cost") => {
                joined([subject.as_str(), &own])
            }
            _ if qualifies => own,
            _ => joined([own.as_str(), &object]),
        };
        if !is_aside {
            compared.clone_from(&subject);
        }
        let change = follows.or(direction).filter(|_| role == Role::Change).unwrap_or("");
        let qualifier = if qualifies { object.as_str() } else { "" };
        let subjects = listed_subjects(parsed, &subject, list.len());
        for position in 0..list.len() {
            let subject = subjects.get(position).copied().unwrap_or(&subject);
            names.push(Name { item: joined([subject, qualifier, change]), role, continues, is_baseline });
        }
    }
    names
}

fn opens_baseline(parsed: &Parsed, list: usize) -> bool {
    let mut earlier = parsed.before(list).rev().map(|at| parsed.tokens.text(at));
    let is_from = earlier.clone().find(|word| !matches!(*word, "approximately" | "about")) == Some("from");
    is_from
        || list > 0
            && earlier
                .by_ref()
                .take(7)
                .take_while(|word| *word != ",")
                .any(|word| matches!(word, "compared" | "versus" | "vs"))
}

fn direction_of(word: &str) -> Option<&'static str> {
    (words::RISE.has(word).then_some("increase")).or(words::FALL.has(word).then_some("decrease"))
}

fn role(parsed: &Parsed, list: usize, previous: Option<Role>) -> Role {
    let tokens = &parsed.tokens;
    let is_idle = |word: &str| matches!(word, "approximately" | "about" | "a" | "an" | "nearly" | "(" | "roughly");
    let mut earlier = parsed.before(list).rev().map(|at| tokens.text(at)).filter(|word| !is_idle(word));
    let (last, second) = (earlier.next().unwrap_or(""), earlier.next().unwrap_or(""));
    let moves = |word: &str| direction_of(word).is_some();
    let after = tokens.text(parsed.span(list).end);
    // "A decline of 4% to 6%", but not "declined 4% to 30%".
    let is_range = || {
        let earlier = parsed.span(list - 1).start;
        tokens.back(earlier, 1) == "of"
            && parsed.figures[parsed.lists[list].start - 1].mark == parsed.figures[parsed.lists[list].start].mark
    };
    match last {
        _ if moves(after) && !matches!(after, "up" | "down" | "increased" | "decreased") => Role::Change,
        _ if moves(last) => Role::Change,
        "by" if parsed.before(list).any(|at| moves(tokens.text(at))) && !matches!(second, "offset" | "driven") => {
            Role::Change
        }
        "of" if moves(second) => Role::Change,
        "or" | "" if previous == Some(Role::Change) => Role::Change,
        "to" | "-" if second.is_empty() && previous == Some(Role::Change) && is_range() => Role::Change,
        "or" if previous.is_some() => Role::Restated,

        _ => Role::Level,
    }
}

/// What the words before a figure say that it measures; empty if they only link it to the figure before.
fn subject_of(parsed: &Parsed, lead: Range<usize>, role: Role) -> String {
    let tokens = &parsed.tokens;
    let is_content = |at: &usize| {
        let word = tokens.text(*at);
        let idle = words::FILLER.has(word) || words::VERB.has(word) || direction_of(word).is_some();
        tokens.is(*at, Kind::Word) && !idle && !parsed.is_time(*at) && !matches!(word, "quarter" | "fiscal" | "months")
    };
    if !lead.clone().any(|at| is_content(&at)) {
        return String::new();
    }
    // The subject is in the last clause that has content.
    let last_content = lead.clone().rfind(is_content).unwrap_or(lead.start);
    let opens_clause = |at: &usize| match tokens.text(*at) {
        ";" | ":" | "while" | "whereas" | "including" | "which" if *at < last_content => tokens.text(*at) != "which",
        "," => parsed.is_time(at.wrapping_sub(1)) && !parsed.is_time(*at) && !words::VERB.has(tokens.text(at + 1)),
        _ => false,
    };
    let start = (lead.start..last_content).rfind(opens_clause).map_or(lead.start, |at| at + 1);
    let is_kept = |at: &usize| {
        let word = tokens.text(*at);
        let leads_to_time = (1..=4).any(|step| {
            parsed.is_time(at + step)
                && (*at..at + step).all(|k| words::EDGE.has(tokens.text(k)) || tokens.text(k) == "first")
        });
        let names_change = role == Role::Change && direction_of(word).is_some();
        is_compound(parsed, *at) && !parsed.is_time(*at)
            || !(parsed.is_time(*at) || leads_to_time || words::VERB.has(word) || names_change)
    };
    let mut kept: Vec<usize> = (start..lead.end).filter(is_kept).collect();
    if kept.len() > LONGEST_NAME {
        // A long subject has its head at the start, and the figure's own words at the end.
        kept.drain(LONGEST_NAME / 2..kept.len() - LONGEST_NAME / 2);
    }
    phrase(parsed, &kept)
}

/// The words after a figure that say what it counts ("47 new stores", "$5 million of interest"), and where they end.
fn object_of(parsed: &Parsed, list: usize) -> (String, usize) {
    let tokens = &parsed.tokens;
    let after = parsed.after(list);
    let mark = parsed.figures[parsed.lists[list].start].mark;
    let mut start = after.start + usize::from(tokens.text(after.start) == "-");
    if tokens.text(start) == "," && tokens.text(start + 1) == "respectively" && tokens.text(start + 3) == "of" {
        start += 3;
    }
    start += usize::from(direction_of(tokens.text(start)).is_some() && matches!(tokens.text(start + 1), "in" | "of"));
    let opener = tokens.text(start);
    let introduced = opener == "of" || matches!(opener, "in" | "for") && mark != Mark::None || opener == "related";
    let first = start + usize::from(introduced) + usize::from(opener == "related");
    let ends = |at: &usize| {
        let word = tokens.text(*at);
        let is_sign = tokens.is(*at, Kind::Sign) && !matches!(word, "-" | "&" | "/" | "’" | "'");
        if is_compound(parsed, *at) && !parsed.is_time(*at) {
            return false;
        }
        let joins_nouns = word == "and" && *at > first && at + 3 < after.end && opener != "per";
        is_sign
            || parsed.is_time(*at)
            || (words::PHRASE_END.has(word) || words::VERB.has(word) || direction_of(word).is_some()) && !joins_nouns
    };
    let limit = after.end.min(first + 10).max(first);
    let end = (first..limit).find(ends).unwrap_or(limit);
    let is_content = |at: usize| {
        tokens.is(at, Kind::Word)
            && !words::FILLER.has(tokens.text(at))
            && !matches!(tokens.text(at), "first" | "fiscal" | "quarter")
    };
    if !(first..end).any(is_content) {
        return (String::new(), after.start);
    }
    let words = phrase(parsed, &(first..end).collect::<Vec<_>>());
    (if opener == "of" && mark == Mark::Percent { format!("% of {words}") } else { words }, end)
}

/// Whether a token is a later part of "back-up", "SG&A" or "U.S.".
fn is_compound(parsed: &Parsed, at: usize) -> bool {
    let tokens = &parsed.tokens;
    let joins = |sign: usize| {
        matches!(tokens.text(sign), "-" | "&" | ".")
            && tokens.glued(sign)
            && tokens.is(sign.wrapping_sub(1), Kind::Word)
    };
    let ends_initials = tokens.text(at) == "." && tokens.back(at, 1).len() == 1;
    tokens.is(at, Kind::Word) && tokens.glued(at) && joins(at - 1) || joins(at) && ends_initials
}

/// The words around a figure that only qualifies another word: "364-day facility", "within 12 months".
pub fn around(parsed: &Parsed, figure: &Figure) -> String {
    let end = parsed.tokens.len().min(figure.tokens.end + 4);
    phrase(parsed, &(figure.tokens.start.saturating_sub(4)..end).collect::<Vec<_>>())
}

/// The tokens as printed, without idle words at either end.
fn phrase(parsed: &Parsed, indices: &[usize]) -> String {
    let tokens = &parsed.tokens;
    let is_solid = |at: &usize| {
        let closes = tokens.text(*at) == ")" && indices.iter().any(|&open| open < *at && tokens.text(open) == "(");
        closes
            || is_compound(parsed, *at) && tokens.text(*at) != "."
            || !tokens.is(*at, Kind::Sign) && !words::EDGE.has(tokens.text(*at))
    };
    let (Some(first), Some(last)) = (indices.iter().position(is_solid), indices.iter().rposition(is_solid)) else {
        return String::new();
    };
    let mut text = String::new();
    for token in indices[first..=last].iter().map(|&at| &tokens[at]) {
        if !text.is_empty() && !token.glued {
            text.push(' ');
        }
        text.push_str(&parsed.text[token.start..token.end()]);
    }
    text
}

/// "Sales and costs were $5 and $3, respectively": one subject for each figure, unless the figures differ in time.
fn listed_subjects<'a>(parsed: &Parsed, subject: &'a str, count: usize) -> Vec<&'a str> {
    let respective = parsed.tokens.iter().any(|token| token.text == "respectively");
    if count < 2 || !respective || parsed.times.iter().any(|time| time.times.len() == count) {
        return Vec::new();
    }
    let parts = subject.split(" and ").flat_map(|part| part.split(',')).map(str::trim);
    let parts: Vec<&str> = parts.filter(|part| !part.is_empty()).collect();
    if parts.len() == count { parts } else { Vec::new() }
}
