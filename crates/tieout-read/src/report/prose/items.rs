//! Finds the words of a sentence that name each of its figures.

use std::ops::Range;

use super::Parsed;
use crate::report::figure::Mark;
use crate::report::tokens::{Kind, Tokens, joined};
use crate::report::words;

const LONGEST_NAME: usize = 22;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Level,
    /// By how much something rose or fell.
    Change,
    /// What a level is compared with: "from $3.0 billion".
    Baseline,
    /// The figure before it in other terms: "or 37.6% of net sales".
    Restated,
}

#[derive(Debug, Clone)]
pub struct Name {
    pub item: String,
    pub role: Role,
    /// It shares its subject with the figure before it.
    pub continues: bool,
}

/// One name for each figure.
pub fn name(parsed: &Parsed) -> Vec<Name> {
    let mut names: Vec<Name> = Vec::new();
    let mut subject = String::new();
    let mut direction = None;
    let mut consumed = 0;
    for (index, list) in parsed.lists.iter().enumerate() {
        let before = parsed.before(index);
        let lead = before.start.max(consumed).min(before.end)..before.end;
        direction = lead.clone().rev().find_map(|at| direction_of(parsed.tokens.text(at))).or(direction);
        let role = role(parsed, index, names.last().map(|name| name.role));
        let own = subject_of(parsed, lead.clone(), index > 0, role);
        let (object, object_end) = object_of(parsed, index);
        consumed = object_end;
        let qualifies = object.starts_with("per ") || object.starts_with("% of") || role == Role::Restated;
        let continues = own.is_empty() && (object.is_empty() || qualifies || role != Role::Level);
        if qualifies && !own.is_empty() || !qualifies && !continues {
            subject = if qualifies { own } else { joined([own.as_str(), &object]) };
        }
        let follows = direction_of(parsed.tokens.text(parsed.span(index).end));
        let change = follows.or(direction).filter(|_| role == Role::Change).unwrap_or("");
        let qualifier = if qualifies { object.as_str() } else { "" };
        let subjects = listed_subjects(parsed, &subject, list.len());
        for position in 0..list.len() {
            let subject = subjects.get(position).copied().unwrap_or(&subject);
            names.push(Name { item: joined([subject, qualifier, change]), role, continues });
        }
    }
    names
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
    let compared = parsed.before(list).rev().take(7).any(|at| matches!(tokens.text(at), "compared" | "versus" | "vs"));
    match last {
        _ if moves(after) && !matches!(after, "up" | "down" | "increased" | "decreased") => Role::Change,
        _ if moves(last) => Role::Change,
        "by" if parsed.before(list).any(|at| moves(tokens.text(at))) && !matches!(second, "offset" | "driven") => {
            Role::Change
        }
        "of" if moves(second) => Role::Change,
        "or" | "" if previous == Some(Role::Change) => Role::Change,
        "or" if previous.is_some() => Role::Restated,
        "from" => Role::Baseline,
        _ if compared && previous.is_some() => Role::Baseline,
        _ => Role::Level,
    }
}

/// What the words before a figure say that it measures; empty if they only link it to the figure before.
fn subject_of(parsed: &Parsed, lead: Range<usize>, is_later: bool, role: Role) -> String {
    let tokens = &parsed.tokens;
    let is_content = |at: &usize| {
        let word = tokens.text(*at);
        let idle = words::FILLER.has(word) || words::VERB.has(word) || direction_of(word).is_some();
        tokens.is(*at, Kind::Word) && !idle && !parsed.is_time(*at) && !matches!(word, "quarter" | "fiscal" | "months")
    };
    if is_later && role == Role::Baseline || !lead.clone().any(|at| is_content(&at)) {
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
        !(parsed.is_time(*at) || leads_to_time || words::VERB.has(word) || names_change)
    };
    let kept: Vec<usize> = (start..lead.end).filter(is_kept).collect();
    phrase(parsed, &kept[kept.len().saturating_sub(LONGEST_NAME)..])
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

/// The tokens as printed, without idle words at either end.
fn phrase(parsed: &Parsed, indices: &[usize]) -> String {
    let tokens = &parsed.tokens;
    let is_solid = |at: &usize| {
        let closes = tokens.text(*at) == ")" && indices.iter().any(|&open| open < *at && tokens.text(open) == "(");
        closes || !tokens.is(*at, Kind::Sign) && !words::EDGE.has(tokens.text(*at))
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
