//! Running text: its sentences, and the facts in them.

mod items;
mod periods;
mod sentences;

use std::ops::Range;
use std::sync::Arc;

use tieout_core::{Fact, Period, Sentence, Unit};

pub use sentences::split;

use super::amount::Amount;
use super::calendar::Calendar;
use super::document::Tag;
use super::figure::{self, Figure, Mark};
use super::stated::Stated;
use super::time::{self, Mention, When};
use super::tokens::{Token, Tokens, tokenize};
use super::words;

/// What the report around a sentence says about it.
pub struct Setting<'a> {
    pub calendar: Calendar,
    /// The time that the heading, or an earlier sentence of the paragraph, names.
    pub when: When,
    /// The scale of amounts that print none: the table's for the label of a row, or that of the whole report.
    pub stated: Stated,
    /// XBRL tags at their offsets in the sentence.
    pub tags: &'a [(usize, Arc<Tag>)],
}

/// A sentence with its times and figures found.
struct Parsed<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    times: Vec<Mention>,
    figures: Vec<Figure>,
    /// Lengths of time that stand among amounts, and play no part in how those are named.
    spans: Vec<Figure>,
    /// Runs of `figures` that form a list: "$3 million, $2 million and $1 million".
    lists: Vec<Range<usize>>,
}

impl<'a> Parsed<'a> {
    fn new(text: &'a str, lower: &'a str) -> Parsed<'a> {
        let tokens = tokenize(lower);
        let times = time::mentions(&tokens);
        let figures = figure::in_text(&tokens, |index| times.iter().any(|time| time.tokens.contains(&index)));
        let is_span = |figure: &Figure| {
            let unit = tokens.text(figure.tokens.end + usize::from(tokens.text(figure.tokens.end) == "-"));
            figure.mark == Mark::None
                && figure.decimals == 0
                && matches!(unit.trim_end_matches('s'), "day" | "week" | "month" | "year")
        };
        let has_amounts = figures.iter().any(|figure| figure.mark != Mark::None);
        let (spans, figures): (Vec<Figure>, Vec<Figure>) =
            figures.into_iter().partition(|figure| has_amounts && is_span(figure));
        let mut lists: Vec<Range<usize>> = Vec::new();
        for (index, figure) in figures.iter().enumerate() {
            let follows = |list: &&mut Range<usize>| {
                let last = &figures[list.end - 1];
                let gap = &tokens[last.tokens.end..figure.tokens.start];
                let is_separator = |token: &Token| matches!(token.text, "," | "and");
                let is_idle =
                    |token: &Token| matches!(token.text, "approximately" | "shares" | "per" | "share" | "years");
                last.mark == figure.mark
                    && gap.iter().any(is_separator)
                    && gap.iter().all(|t| is_separator(t) || is_idle(t))
            };
            match lists.last_mut().filter(follows) {
                Some(list) => list.end = index + 1,
                None => lists.push(index..index + 1),
            }
        }
        Parsed { text, tokens, times, figures, spans, lists }
    }

    /// The tokens of a list of figures.
    fn span(&self, list: usize) -> Range<usize> {
        let figures = &self.figures[self.lists[list].clone()];
        figures[0].tokens.start..figures[figures.len() - 1].tokens.end
    }

    /// The tokens between a list and the one before it.
    fn before(&self, list: usize) -> Range<usize> {
        list.checked_sub(1).map_or(0, |earlier| self.span(earlier).end)..self.span(list).start
    }

    /// The tokens between a list and the one after it.
    fn after(&self, list: usize) -> Range<usize> {
        self.span(list).end..if list + 1 < self.lists.len() { self.span(list + 1).start } else { self.tokens.len() }
    }

    fn is_time(&self, index: usize) -> bool {
        self.times.iter().any(|time| time.tokens.contains(&index))
    }
}

/// The facts of the sentence at `index`, and the time that it is about.
pub fn facts(sentence: &Sentence, index: usize, setting: &Setting) -> (Vec<Fact>, When) {
    if !sentence.text.bytes().any(|byte| byte.is_ascii_digit()) {
        return (Vec::new(), setting.when);
    }
    let lower = sentence.text.to_ascii_lowercase();
    let parsed = Parsed::new(&sentence.text, &lower);
    let names = items::name(&parsed);
    let (periods, when) = periods::assign(&parsed, &names, setting);
    let mut facts = Vec::new();
    let amounts = parsed.figures.iter().zip(names.into_iter().map(|name| name.item)).zip(periods);
    let spans = parsed.spans.iter().map(|span| ((span, items::around(&parsed, span)), Period::default()));
    let mut named: Vec<_> = amounts.chain(spans).collect();
    named.sort_by_key(|((figure, _), _)| figure.offset);
    for ((figure, item), period) in named {
        let starts = parsed.tokens[figure.tokens.start].start;
        let tag = setting.tags.iter().find(|(offset, _)| (starts.saturating_sub(1)..=figure.offset).contains(offset));
        let tag = tag.map(|(_, tag)| &**tag);
        let is_loss = tag.is_some_and(|tag| tag.negative) && item.to_ascii_lowercase().contains("loss");
        let printed = if is_loss { -figure.printed.abs() } else { figure.printed };
        let unstated = match figure.mark {
            Mark::Currency(_) if figure.decimals < 2 && figure.printed < 1e6 => {
                setting.stated.amounts.filter(|_| !lower.contains(" par") && !lower.contains(" per "))
            }
            Mark::None if lower.contains("shares") => setting.stated.of_shares(figure.printed),
            _ => None,
        };
        let amount = Amount::new(printed, unit(&parsed, figure), figure.exponent.or(unstated).unwrap_or(0), tag);
        facts.push(Fact {
            item: if item.is_empty() { sentence.heading.clone() } else { item.into() },
            section: "".into(),
            header: "".into(),
            title: sentence.heading.clone(),
            period: tag.and_then(|tag| setting.calendar.of_tag(tag)).unwrap_or(period),
            value: amount.value,
            unit: amount.unit,
            scale: amount.scale,
            is_total: false,
            tag: tag.map(|tag| tag.concept.clone()),
            members: tag.map(|tag| tag.members.clone()).unwrap_or_default(),
            cell: None,
            mention: Some((index as u32, figure.offset as u32)),
            origin: sentence.origin.clone(),
        });
    }
    (facts, when)
}

fn unit(parsed: &Parsed, figure: &Figure) -> Unit {
    match figure.mark {
        Mark::Currency(code) => Unit::Currency(code.into()),
        Mark::Percent => Unit::Percent,
        Mark::Word(word) => Unit::Other(word.into()),
        Mark::None => match parsed.tokens.text(figure.tokens.end) {
            word if words::COUNTED.has(word) && word.ends_with('s') || matches!(word, "years" | "months" | "days") => {
                Unit::Other(word.into())
            }
            _ => Unit::None,
        },
    }
}
