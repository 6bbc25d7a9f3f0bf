//! Finds the numbers of a question, with the comparison that each stands in.

use tieout_core::program::Comparison;
use tieout_lang::{NumberMention, numbers};

use super::{Mask, Question, mask};

#[derive(Debug, Clone)]
pub(crate) struct NumberLink {
    pub mention: NumberMention,
    /// The number alone.
    pub digits: Mask,
    /// `None` for a bare number.
    pub comparison: Option<Comparison>,
    /// Said as "better" or "worse", which a rank turns around.
    pub by_merit: bool,
}

pub(super) fn link(question: &Question, blocked: Mask) -> Vec<NumberLink> {
    let stands_alone = |mention: &NumberMention| {
        let glued = |at: usize| question.tokens.get(at).is_some_and(|token| token.attached && !token.is_sign());
        let follows_word = glued(mention.span.start) && question.tokens[mention.span.start - 1].is_word();
        let start = mention.span.start;
        let is_pronoun = question.word(start) == "one"
            && matches!(question.word(start.wrapping_sub(1)), "which" | "that" | "the" | "this" | "each");
        let is_count_of_dates = matches!(question.word(start.wrapping_sub(1)), "those" | "these" | "all" | "the")
            && matches!(question.cue(mention.span.end), "snapshot" | "year" | "month" | "date")
            || question.word(start) == "two"
                && matches!(question.word(start.wrapping_sub(1)), "those" | "these" | "the")
                && question.cue(start + 1) != "most";
        !(follows_word
            || glued(mention.span.end) && question.word(mention.span.end) != "x"
            || is_pronoun
            || is_count_of_dates
            || question.word(start) == "first")
    };
    let open = |mention: &NumberMention| mask(mention.span.clone()) & blocked == 0;
    let link = |mention: NumberMention| {
        let (start, end) = (mention.span.start, mention.span.end);
        let near = (start.saturating_sub(3)..start).chain(end..end + 2);
        let by_merit = near.into_iter().any(|at| matches!(question.word(at), "better" | "worse"));
        NumberLink { comparison: comparison(question, start, end), digits: mask(start..end), by_merit, mention }
    };
    let mut links: Vec<NumberLink> =
        numbers(&question.tokens).into_iter().filter(stands_alone).filter(open).map(link).collect();
    for at in 1..links.len() {
        let (low, high) = (&links[at - 1].mention.span, &links[at].mention.span);
        if question.word(low.start.wrapping_sub(1)) == "between" && low.end + 1 == high.start {
            links[at - 1].comparison = Some(Comparison::AtLeast);
            links[at].comparison = Some(Comparison::AtMost);
        }
    }
    let once = (0..question.tokens.len()).filter_map(|at| {
        let value = ["once", "twice"].iter().position(|word| *word == question.word(at))? as f64 + 1.0;
        Some(NumberMention { span: at..at + 1, value, scale: 1.0, percent: false, currency: false, ordinal: false })
    });
    links.extend(once.map(link));
    let second = (0..question.tokens.len()).find(|at| question.word(*at) == "runner");
    links.extend(second.map(|at| {
        link(NumberMention { span: at..at + 1, value: 2.0, scale: 1.0, percent: false, currency: false, ordinal: true })
    }));
    links
}

fn comparison(question: &Question, start: usize, end: usize) -> Option<Comparison> {
    let back = |steps: usize| start.wrapping_sub(steps);
    let direction = |at: usize| match question.cue(at) {
        "more" => Some(Comparison::Greater),
        "less" => Some(Comparison::Less),
        _ => None,
    };
    let inclusive =
        |comparison| if comparison == Comparison::Greater { Comparison::AtLeast } else { Comparison::AtMost };
    match (question.word(back(2)), question.word(back(1))) {
        ("at", "least") | (">", "=") => return Some(Comparison::AtLeast),
        ("at", "most") | ("<", "=") | ("up", "to") => return Some(Comparison::AtMost),
        (_, ">") => return Some(Comparison::Greater),
        (_, "<") => return Some(Comparison::Less),
        ("other", "than") | ("anything", "but") | (_, "not") => return Some(Comparison::NotEqual),
        (_, "exactly") => return Some(Comparison::Equal),
        ("short", "of") => return Some(Comparison::Less),
        ("first", "top") | (_, "topped" | "break" | "breaks" | "cleared") => return Some(Comparison::Greater),
        (_, "reach" | "reached" | "reaches" | "hit" | "hits") => return Some(Comparison::AtLeast),
        _ if question.word(end) == "+" => return Some(Comparison::AtLeast),
        _ => {}
    }
    let trailing =
        (end..end + 2).find(|at| matches!(question.word(*at), "or" | "and")).and_then(|at| direction(at + 1));
    if question.word(back(1)) != "than" {
        // "Passed the 1,000 mark".
        let is_bridged = matches!(question.word(back(1)), "the" | "a");
        if let Some(comparison) = direction(back(2)).filter(|_| is_bridged) {
            return Some(comparison);
        }
        return direction(back(1)).or(trailing.map(inclusive));
    }
    // Most comparatives that have no cue, such as "creamier", mean more.
    let unlisted = question.word(back(2)).ends_with("er").then_some((2, Comparison::Greater));
    let (steps, comparison) = (2..6).find_map(|steps| Some((steps, direction(back(steps))?))).or(unlisted)?;
    Some(match (question.word(back(steps + 1)), comparison) {
        ("no" | "not", Comparison::Greater) => Comparison::AtMost,
        ("no" | "not", _) => Comparison::AtLeast,
        _ => comparison,
    })
}
