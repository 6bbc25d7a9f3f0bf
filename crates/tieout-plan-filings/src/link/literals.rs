//! Finds dates, numbers and SIC codes.

use tieout_lang::{NumberMention, TimeMention, Token, numbers, times};

use super::{Item, Mention, Sense};
use crate::period::{End, Point, Time};
use crate::reading::{Attribute, Filter};
use crate::store::Store;

/// Dates, numbers, and numbers that are SIC codes.
pub fn literals(store: &Store, tokens: &[Token]) -> Vec<Mention> {
    let mut found = Vec::new();
    for time in
        times(tokens).iter().filter(|time| !time.decade && time.year.is_none_or(|year| (1960..2060).contains(&year)))
    {
        found.push(Mention::new(time.span.clone(), 6, [Item::new(Sense::Time(Time::At(point(time))))]));
    }
    for number in numbers(tokens) {
        let span = number.span.clone();
        let is_code = span.len() == 1 && tokens[span.start].text.len() == 4 && number.value.fract() == 0.0;
        let is_called = |reach: usize| {
            tokens[span.start.saturating_sub(reach)..span.start]
                .iter()
                .any(|t| matches!(&*t.text, "sic" | "code" | "codes"))
        };
        let is_used = || store.filings.companies.iter().any(|company| company.sic == Some(number.value as u16));
        let is_year = (1960.0..2060.0).contains(&number.value);
        let is_said = is_called(1)
            || is_called(2) && tokens[span.start - 1].text != "in" && tokens[span.start - 1].text != "for" && is_used();
        if is_code && (is_said || !is_year && (is_called(4) || is_used())) {
            let filter = Filter::Is(Attribute("sic"), vec![number.value.into()]);
            found.push(Mention::new(
                title_start(tokens, span.start)..span.end,
                8,
                [Item::class(number.value.to_string(), filter)],
            ));
        } else if span.len() > 1 || tokens[span.start].text != "one" {
            let is_place =
                span.start > 0 && matches!(&*tokens[span.start - 1].text, "number" | "#") && number.value < 1000.0;
            found.push(Mention::new(
                span,
                5,
                [Item::new(Sense::Number(NumberMention { ordinal: number.ordinal || is_place, ..number }))],
            ));
        }
    }
    found
}

/// Where the title starts in "Steel Works (SIC 3312)", whose words are no company or measure.
fn title_start(tokens: &[Token], code: usize) -> usize {
    let bracket = (code.saturating_sub(3)..code).find(|at| tokens[*at].text == "(" && tokens[at + 1].text == "sic");
    let is_titled = |at: &usize| {
        let opens = *at == 0 || matches!(&*tokens[at - 1].text, "." | "?");
        tokens[*at].capitalised && !tokens[*at].upper && !opens || tokens[*at].text == "&"
    };
    bracket.and_then(|bracket| (0..bracket).rev().take_while(is_titled).last()).unwrap_or(code)
}

fn point(time: &TimeMention) -> Point {
    let part = |quarter: u32| if time.fiscal { End::Fiscal(quarter as u8) } else { End::Quarter(quarter as u8) };
    let (end, quarters) = match (time.month, time.quarter, time.half) {
        (Some(month), ..) => (Some(time.day.map_or(End::Month(month), |day| End::Day(month, day))), None),
        (_, Some(quarter), _) => (Some(part(quarter)), Some(1)),
        (.., Some(half)) => (Some(part(half * 2)), Some(2)),
        _ if time.fiscal => (Some(End::Fiscal(4)), Some(4)),
        _ => (None, None),
    };
    Point { year: time.year, end, quarters, ..Point::default() }
}
