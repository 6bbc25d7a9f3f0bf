//! What the gate sees: is the best reading right, is it wrong, or has the question no answer here?

use tieout_core::{Outcome, Plan, Turn, Value};
use tieout_lang::Token;
use tieout_lang::rank::{Features, Key};

use crate::decide::End;
use crate::link::Mention;
use crate::reading::{Axis, Filter, Quantity, Reading};
use crate::{ASKED, Candidate, FilingsPlanner, Steps};

/// The gate's classes, in the order of its candidates.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Right,
    Wrong,
    Unanswerable,
}

type Traits = Vec<(Key, f32)>;

impl FilingsPlanner {
    /// The features and the prior chance of each [`Standing`]. `first` is `best`, or a refusal ranked above it.
    pub(crate) fn doubts(
        &self,
        question: &str,
        best: &End,
        first: &End,
        history: &[Turn],
    ) -> (Vec<Features>, [f32; 3]) {
        let (candidate, tokens, mentions) = (best.candidate, tieout_lang::tokens(question), self.mentions(question));
        let share =
            |end: &End, refuses: bool| end.trusted as f32 * f32::from(end.candidate.refusal.is_some() == refuses);
        let (right, lacking) = (share(best, false), share(first, true));
        let priors = [right, (1.0 - right - lacking).max(0.0), lacking];
        let refused =
            ["beyond", "opinion|future|why|mutate", "?"].into_iter().find(|left| first.candidate.has_left(left));
        let refused = Key::of("refused").and(first.candidate.refusal.is_some()).and(refused.unwrap_or(""));
        let mut traits = vec![
            (Key::of("bias"), 1.0),
            (refused.and(candidate.refusal.is_some()), 1.5),
            (Key::of("probability"), 2.0 * (1.0 - best.probability as f32)),
            (Key::of("cost"), (-candidate.prior / 3.0).min(2.0)),
        ];
        wording(&tokens, &mentions, candidate, &mut traits);
        conversation(&mentions, candidate, history, &mut traits);
        if let Some((reading, outcome)) = candidate.parsed.steps.last().zip(candidate.outcome.as_ref()) {
            let length = self.store.describe(reading).len() as f32;
            traits.push((Key::of("length of the reading"), (length / 120.0).ln().clamp(-1.0, 2.0)));
            result(&mentions, reading, outcome, &mut traits);
        }
        let describe = |(class, prior): (usize, f32)| {
            let mut features = Features::default();
            features.wide_value("prior", prior.clamp(0.02, 0.9).ln());
            traits.iter().for_each(|(key, value)| features.wide_value(key.and(class), *value));
            features
        };
        (priors.into_iter().enumerate().map(describe).collect(), priors)
    }
}

/// A small whole number as an operand is more often a misread count, as in "the top two".
fn has_bare_count(quantity: &Quantity) -> bool {
    let is_count =
        matches!(quantity, Quantity::Number(number) if number.fract() == 0.0 && (2.0..10.0).contains(number));
    is_count || quantity.parts().into_iter().any(has_bare_count)
}

fn says(mentions: &[Mention], symbols: &str) -> bool {
    mentions.iter().any(|mention| mention.senses[0].0.is(symbols))
}

/// What the reading passed over, and how much there was to read.
fn wording(tokens: &[Token], mentions: &[Mention], candidate: &Candidate, traits: &mut Traits) {
    let parsed = &candidate.parsed;
    let is_content = |mention: &&Mention| tokens[mention.span.clone()].iter().any(|t| t.is_word() && !t.is_stop_word());
    let fillers = mentions.iter().filter(|mention| mention.senses[0].0.is("_")).filter(is_content).count();
    traits.push((Key::of("fillers"), 0.4 * fillers.min(4) as f32));
    traits.push((Key::of("sentences"), 0.6 * parsed.shapes.len().clamp(1, 4) as f32 - 0.6));
    for symbol in &parsed.idle {
        let is_joiner = matches!(*symbol, "of" | "comma" | "and" | "what" | "which" | "who" | "how-much" | "companies");
        traits.extend([(Key::of("idle").and(is_joiner), 0.3), (Key::of("idle").and(*symbol), 0.4)]);
    }
    for item in &parsed.unexplained {
        traits.push((Key::of("left").and(item.is("ignored|?")), 0.8));
        traits.push((Key::of("left").and(item.symbol), 0.4));
    }
    for at in mentions.iter().filter(|mention| mention.senses[0].0.is("?")).map(|mention| mention.span.start) {
        let before = at.checked_sub(1).map_or(".", |before| tokens[before].text.as_str());
        let opens = matches!(before, "." | "?");
        let ending =
            ["ers", "s", "ed", "ly", "ing", "er", "est"].into_iter().find(|end| tokens[at].text.ends_with(end));
        traits.push((Key::of("unknown").and(tokens[at].capitalised && !opens).and(opens), 0.7));
        traits.push((Key::of("unknown ending").and(ending.unwrap_or("")), 0.4));
        traits.push((Key::of("unknown after").and(before), 0.4));
    }
    for symbols in parsed.shapes.iter().map(|(symbols, _)| symbols) {
        traits.extend(symbols.iter().map(|symbol| (Key::of("symbol").and(*symbol), 0.2)));
        // Pairs that right readings are known to have make up for the count, and new ones do not.
        for pair in symbols.windows(2) {
            traits.extend([(Key::of("pairs"), 0.15), (Key::of("pair").and(pair[0]).and(pair[1]), 0.2)]);
        }
    }
    traits.extend(candidate.unusual.iter().map(|name| (Key::of("unusual").and(*name), 0.5)));
}

/// A follow-up is no surer than what it builds on.
fn conversation(mentions: &[Mention], candidate: &Candidate, history: &[Turn], traits: &mut Traits) {
    let Some(last) = history.last() else { return traits.push((Key::of("opens"), 0.7)) };
    let doubt = |turn: &Turn| turn.plan.as_ref().and_then(Plan::remembered::<Steps>).map(|s| 1.0 - s.confidence as f32);
    let (names_companies, names_measure) = (says(mentions, "C"), says(mentions, ASKED));
    let stands_alone = names_companies && names_measure && !says(mentions, "they|that|again|it");
    let inherits = candidate.parsed.steps.last().is_some_and(|reading| reading.inherited > 0);
    traits.push((Key::of("states").and(names_companies).and(says(mentions, "K|L")).and(names_measure), 0.6));
    match doubt(last) {
        Some(doubt) => traits.push((Key::of("doubt before").and(stands_alone), 2.0 * doubt)),
        None => traits.push((Key::of("no reading before").and(stands_alone).and(names_measure), 1.0)),
    }
    let earlier = history.iter().rev().skip(1).take(3).map(|turn| doubt(turn).unwrap_or(0.6)).fold(0.0, f32::max);
    traits.push((Key::of("doubt earlier").and(names_companies).and(inherits), earlier));
}

/// Whether the answer is of the kind and size that was asked for.
fn result(mentions: &[Mention], reading: &Reading, outcome: &Outcome, traits: &mut Traits) {
    let is_number = outcome.rows.first().is_some_and(|row| matches!(row[0], Value::Number(_)));
    let size = match (outcome.single(), outcome.rows.len()) {
        (Some(value), _) if value.as_number() == Some(0.0) => "zero",
        (Some(Value::Bool(_)), _) => "truth",
        (Some(_), _) if is_number => "number",
        (_, ..=1) => "name",
        (_, 25..) => "long",
        _ if outcome.columns.len() > 1 => "table",
        _ => "list",
    };
    let asks = ["count", "which", "who", "how-much", "what", "list"].into_iter().find(|cue| says(mentions, cue));
    traits.extend([(Key::of(size), 0.7), (Key::of(size).and(asks.unwrap_or("")), 0.7)]);
    traits.push((Key::of("shape").and(reading.shape()), 0.6));
    let companies = reading.unpacked().companies;
    let is_group = |filter: &Filter| matches!(filter, Filter::Named(_)) || filter.attribute().is_some();
    let flags = [
        (
            "several for one",
            outcome.rows.len() > 1 && says(mentions, "it|high|low|best|worst|fastest") && !says(mentions, "N"),
        ),
        ("no group", !companies.iter().any(is_group) && says(mentions, "they|it|group|that")),
        ("everyone", !companies.iter().any(is_group) && reading.period().is_some() && !says(mentions, "C|everywhere")),
        ("options", matches!(reading.axis, Axis::Options(_)) && outcome.rows.len() > 1),
        ("periods", reading.axis == Axis::Periods && !says(mentions, "by-year|by-quarter|years|span|each")),
        (
            "mixed",
            companies.len() > 1 && matches!(companies[0], Filter::Named(_)) && companies[1].attribute().is_some(),
        ),
        ("bare number", reading.measure.as_ref().is_some_and(has_bare_count)),
        ("either", companies.iter().any(|filter| matches!(filter, Filter::Either(_)))),
    ];
    for (name, _) in flags.into_iter().filter(|(_, holds)| *holds) {
        traits.extend([(Key::of("flag"), 0.6), (Key::of("flag").and(name), 0.7)]);
    }
    traits.push((Key::of("filters"), 0.4 * companies.len().min(5) as f32));
}
