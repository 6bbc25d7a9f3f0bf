//! What the gate sees: is the best reading right, is it wrong, or has the question no answer here?

use tieout_core::{Outcome, Plan, Turn};
use tieout_lang::Token;
use tieout_lang::rank::{Features, Key};

use crate::decide::End;
use crate::features::size;
use crate::link::Mention;
use crate::parse::HARMLESS;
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
    /// The features and the prior chance of each [`Standing`]. `usual` is the reading that the rules alone would give.
    pub(crate) fn doubts(
        &self,
        question: &str,
        best: &End,
        rival: Option<&End>,
        usual: &Candidate,
        history: &[Turn],
    ) -> (Vec<Features>, [f32; 3]) {
        let (candidate, tokens, mentions) = (best.candidate, crate::link::tokens(question), self.mentions(question));
        let probability = best.probability as f32;
        let priors = match (&candidate.refusal, &candidate.stumble) {
            (Some(_), _) => [0.0, 1.0 - probability, probability],
            (_, Some(_)) => [0.6 * probability, 0.8 - 0.6 * probability, 0.2],
            _ => [probability, 1.0 - probability, 0.0],
        };
        let refused = ["beyond", "opinion|future|why|mutate", "?"].into_iter().find(|left| candidate.has_left(left));
        let refused = Key::of("refused").and(candidate.refusal.is_some()).and(refused.unwrap_or(""));
        let mut traits = vec![
            (Key::of("bias"), 1.0),
            (refused, 1.5),
            (Key::of("usual").and(usual.refusal.is_some()).and(usual.agrees_with(candidate)), 1.0),
            (Key::of("probability"), 2.0 * (1.0 - probability)),
            (Key::of("certainty"), -0.3 * (1.001 - probability).ln()),
            (Key::of("rival"), 2.0 * rival.map_or(0.0, |rival| rival.probability as f32)),
            (Key::of("cost"), (-candidate.prior / 3.0).min(2.5)),
        ];
        unknown_words(&tokens, &mentions, candidate, &mut traits);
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
    mentions.iter().any(|mention| mention.is(symbols))
}

/// What the reading passed over, and how much there was to read.
fn wording(tokens: &[Token], mentions: &[Mention], candidate: &Candidate, traits: &mut Traits) {
    let parsed = &candidate.parsed;
    let is_content = |mention: &&Mention| tokens[mention.span.clone()].iter().any(|t| t.is_word() && !t.is_stop_word());
    let fillers = mentions.iter().filter(|mention| mention.is("_")).filter(is_content).count();
    traits.push((Key::of("fillers"), 0.4 * fillers.min(4) as f32));
    let supposes =
        tokens.iter().any(|token| matches!(&*token.text, "if" | "assume" | "assuming" | "suppose" | "would"));
    traits.push((Key::of("supposes"), f32::from(supposes)));
    traits.push((Key::of("sentences"), 0.6 * parsed.shapes.len().clamp(1, 4) as f32 - 0.6));
    for symbol in &parsed.idle {
        let is_joiner = matches!(*symbol, "of" | "comma" | "and" | "what" | "which" | "who" | "how-much" | "companies");
        traits.extend([(Key::of("idle").and(is_joiner), 0.3), (Key::of("idle").and(*symbol), 0.4)]);
    }
    for item in &parsed.unexplained {
        traits.push((Key::of("left").and(item.is("?")), 0.8));
        traits.push((Key::of("left").and(item.symbol), 0.4));
    }
    for item in &parsed.skipped {
        traits.push((Key::of("skipped").and(item.is(HARMLESS)), 0.6));
    }
    for symbols in parsed.shapes.iter().map(|(symbols, _)| symbols) {
        traits.extend(symbols.iter().map(|symbol| (Key::of("symbol").and(*symbol), 0.2)));
        // Pairs that right readings are known to have make up for the count, and new ones do not.
        for pair in symbols.windows(2) {
            traits.extend([(Key::of("pairs"), 0.15), (Key::of("pair").and(pair[0]).and(pair[1]), 0.2)]);
        }
    }
    for (name, option) in &candidate.unusual {
        traits.extend([(Key::of("unusual").and(*name), 0.5), (Key::of("unusual").and(*name).and(*option), 0.3)]);
    }
}

/// A noun where a measure belongs names what the filings lack. A verb beside a measure seldom does.
fn unknown_words(tokens: &[Token], mentions: &[Mention], candidate: &Candidate, traits: &mut Traits) {
    let names_measure = says(mentions, ASKED);
    for (at, mention) in mentions.iter().enumerate().filter(|(_, mention)| mention.is("?")) {
        let is_left = candidate.parsed.unexplained.iter().any(|item| item.span == mention.span);
        let key = Key::of("unknown").and(is_left);
        let neighbour = |at: Option<usize>| at.and_then(|at| mentions.get(at)).map_or(".", Mention::symbol);
        let before = mention.span.start.checked_sub(1).map_or(".", |before| tokens[before].text.as_str());
        let is_noun = !matches!(mention.guess.class, "verb" | "adverb" | "adjective");
        // A word in a phrase or sentence of its own is more often a remark than a part of the question.
        let is_joined = |other: &&Mention| !other.is("comma|.");
        let mut phrase =
            mentions[..at].iter().rev().take_while(is_joined).chain(mentions[at..].iter().take_while(is_joined));
        let is_remark = !phrase.any(|other| other.is("Q|which|who|what|how-much|count")) && names_measure;
        traits.extend([
            (key.and("remark").and(is_remark), 0.8),
            (key.and(names_measure).and(is_noun), 0.6),
            (key.and(mention.guess.class), 0.8),
            (key.and("ending").and(mention.guess.ending), 0.3),
            (key.and("strangeness"), 4.0 * mention.guess.strangeness),
            (key.and("word before").and(before), 0.4),
            (key.and("before").and(neighbour(at.checked_sub(1))).and(is_noun), 0.5),
            (key.and("after").and(neighbour(Some(at + 1))).and(is_noun), 0.5),
        ]);
    }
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
    let says_when = says(mentions, "T");
    for name in &candidate.moves {
        let is_said = match name.rsplit(' ').next() {
            Some("companies" | "company") => says(mentions, "C|K|L|they|it|group"),
            Some("period") => says_when,
            _ => names_measure,
        };
        traits.push((Key::of("move").and(*name).and(is_said), 0.4));
    }
    // What is kept of a doubtful turn is as doubtful.
    let surprise = -(1.0 - doubt(last).unwrap_or(0.7)).max(0.05).ln();
    traits.push((Key::of("surprise").and(names_companies).and(names_measure), 0.7 * surprise));
    let earlier = history.iter().rev().skip(1).take(3).map(|turn| doubt(turn).unwrap_or(0.6)).fold(0.0, f32::max);
    traits.push((Key::of("doubt earlier").and(names_companies).and(inherits), earlier));
}

/// Whether the answer is of the kind and size that was asked for.
fn result(mentions: &[Mention], reading: &Reading, outcome: &Outcome, traits: &mut Traits) {
    let size = size(outcome);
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
