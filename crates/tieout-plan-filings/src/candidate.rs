//! One way to read a question: what it would answer, and the features by which it is ranked.

use tieout_core::{Outcome, Refusal, RefusalKind};
use tieout_lang::Token;
use tieout_lang::rank::{Features, Key};

use crate::choice::Choice;
use crate::link::Item;
use crate::parse::{Parsed, Past};
use crate::reading::{Reading, Show};
use crate::soundness::is_odd;
use crate::store::Store;
use crate::task::{Grounded, Grounder};

pub struct Candidate {
    /// What it answers. `None` where it declines or makes no sense.
    pub outcome: Option<Outcome>,
    pub refusal: Option<Refusal>,
    pub features: Features,
    /// Its score before any training: minus the cost of its unusual choices and of what it leaves unexplained.
    pub(crate) prior: f32,
    /// The share of its probability that it keeps as confidence.
    pub(crate) trust: f64,
    /// The names of its unusual choices and of its flaws.
    pub(crate) unusual: Vec<&'static str>,
    pub(crate) parsed: Parsed,
    pub(crate) grounded: Option<Grounded>,
}

pub(crate) struct Question<'a> {
    pub text: &'a str,
    pub tokens: &'a [Token],
    pub history: &'a [Past],
    /// How far the turns that it builds on can be trusted.
    pub trust: f64,
}

impl Question<'_> {
    fn written(&self, item: &Item) -> &str {
        let tokens = self.tokens.get(item.span.clone()).unwrap_or_default();
        tokens.first().zip(tokens.last()).map_or("", |(first, last)| &self.text[first.bytes.start..last.bytes.end])
    }
}

impl Candidate {
    pub(crate) fn new(store: &Store, question: &Question, mut parsed: Parsed, choices: &[Choice]) -> Candidate {
        let reading = parsed.steps.last();
        let grounded = reading.and_then(|reading| Grounder::new(store, reading).ground(reading));
        let outcome = grounded.as_ref().map(|grounded| store.evaluate(&grounded.task));
        let count = |symbols: &str| parsed.unexplained.iter().filter(|item| item.is(symbols)).count();
        let ignored = count("ignored");
        let refused = refusal(question, &parsed.unexplained);
        let left_over = parsed.unexplained.len() - ignored - count("?|beyond|opinion|future|why|mutate");
        let gap = grounded
            .as_ref()
            .zip(outcome.as_ref())
            .zip(reading)
            .and_then(|((grounded, outcome), reading)| gap(store, grounded, outcome, reading));
        let is_repeat = reading.zip(question.history.last()).is_some_and(|(reading, last)| {
            Reading { inherited: 0, implied: false, ..reading.clone() }
                == Reading { inherited: 0, implied: false, ..last.reading.clone() }
        });
        let is_odd = reading
            .zip(outcome.as_ref())
            .is_some_and(|(reading, outcome)| is_odd(store, question.tokens, reading, outcome));
        let flaws = [
            ("odd", is_odd && refused.is_none(), 3.0),
            ("no reading", grounded.is_none() && refused.is_none(), 4.0),
            ("left over", left_over > 0 && refused.is_none(), 2.5 * left_over as f32),
            ("blank", gap.is_some() && refused.is_none(), 1.0),
            ("repeat", is_repeat && refused.is_none(), 3.0),
        ];
        let cost: f32 = choices.iter().map(|choice| choice.cost).sum::<f32>()
            + flaws.iter().filter(|flaw| flaw.1).map(|flaw| flaw.2).sum::<f32>();
        let mut features = choice_features(question, &parsed, choices);
        features.wide_value("prior", -cost / 3.0);
        flaws.iter().filter(|flaw| flaw.1).for_each(|(name, ..)| features.wide(*name));
        let refusal = refused.or(gap);
        let outcome = outcome.filter(|_| refusal.is_none());
        result_features(&mut features, &parsed, outcome.as_ref());
        let skips_operation = choices.iter().any(|choice| {
            choice.option == "_" && choice.cost > 0.0 && choice.at.is_some_and(|at| is_operation(question.tokens, at))
        });
        let trust = 0.3_f64.powi(left_over as i32 + i32::from(skips_operation))
            * 0.9_f64.powi(ignored as i32)
            * question.trust
            * if is_odd { 0.3 } else { 1.0 }
            * if is_repeat
                && !question
                    .tokens
                    .iter()
                    .any(|token| matches!(&*token.text, "show" | "list" | "all" | "who" | "which" | "name"))
            {
                0.45
            } else {
                1.0
            };
        let words: Vec<&str> =
            parsed.unexplained.iter().map(|item| question.written(item)).filter(|word| !word.is_empty()).collect();
        parsed.notes.extend(words.iter().map(|word| format!("\"{word}\" was not used")).collect::<Vec<_>>());
        let unusual = choices.iter().filter(|choice| choice.cost > 0.0).map(|choice| choice.name);
        let unusual = unusual.chain(flaws.iter().filter(|flaw| flaw.1).map(|flaw| flaw.0)).collect();
        Candidate { outcome, refusal, features, prior: -cost, trust, unusual, parsed, grounded }
    }

    /// Whether it leaves any of these symbols unexplained.
    pub(crate) fn has_left(&self, symbols: &str) -> bool {
        self.parsed.unexplained.iter().any(|item| item.is(symbols))
    }

    /// The symbols that the rules made of each sentence, and those left unexplained.
    pub fn trace(&self) -> String {
        let sentences: Vec<String> = self.parsed.shapes.iter().map(|(symbols, _)| symbols.join(" ")).collect();
        let unexplained: Vec<&str> = self.parsed.unexplained.iter().map(|item| item.symbol).collect();
        format!("{} [{}]", sentences.join(". "), unexplained.join(" "))
    }

    /// Whether both come to the same end.
    pub(crate) fn agrees_with(&self, other: &Candidate) -> bool {
        let labels = |outcome: &Outcome| outcome.rows.iter().map(|row| row[0].clone()).collect::<Vec<_>>();
        match (&self.outcome, &other.outcome) {
            (Some(own), Some(other)) => {
                own.rows == other.rows || own.columns.len() != other.columns.len() && labels(own) == labels(other)
            }
            _ => self.refusal.is_some() && other.refusal.is_some(),
        }
    }
}

/// Whether a word that can be filler is more likely to be asking for something.
fn is_operation(tokens: &[Token], at: usize) -> bool {
    let says = |word: &str| tokens.iter().any(|token| token.text == word);
    match tokens[at].text.as_str() {
        "share" => !says("and"),
        "top" | "count" | "next" => true,
        "total" => tokens.get(at + 1).is_none_or(|next| next.is_sign() || next.text == "over"),
        "is" | "are" | "was" | "were" | "did" | "does" => at == 0 && !says("or"),
        _ => false,
    }
}

fn refusal(question: &Question, unexplained: &[Item]) -> Option<Refusal> {
    let words = |symbols: &str| {
        let words: Vec<&str> =
            unexplained.iter().filter(|item| item.is(symbols)).map(|item| question.written(item)).collect();
        (!words.is_empty()).then(|| words.join(" "))
    };
    let held =
        "They hold the figures of financial statements for whole companies, and each company's industry and addresses";
    let (kind, message) = if let Some(words) = words("opinion") {
        (RefusalKind::Subjective, format!("\"{words}\" asks for an opinion, and the filings hold only figures"))
    } else if words("mutate").is_some() {
        (RefusalKind::Other, "Sources are only read, never changed".into())
    } else if words("future").is_some() {
        (RefusalKind::OutOfScope, "The filings hold past figures, not forecasts".into())
    } else if words("why").is_some() {
        (RefusalKind::OutOfScope, format!("The filings give no reasons. {held}"))
    } else {
        (
            RefusalKind::OutOfScope,
            format!("The filings have no company or concept called \"{}\". {held}", words("?|beyond")?),
        )
    };
    Some(Refusal { kind, message, confidence: 0.0 })
}

/// Why the data gives no answer to a sound reading.
fn gap(store: &Store, grounded: &Grounded, outcome: &Outcome, reading: &Reading) -> Option<Refusal> {
    let is_series = reading.axis != crate::reading::Axis::Companies && !outcome.is_blank() && reading.keep.is_none();
    let (kind, message) = match store.gap(&grounded.uses) {
        Some(message) if !is_series || !message.starts_with("The filings") => (RefusalKind::OutOfScope, message),
        _ if !outcome.is_blank() => return None,
        _ if outcome.rows.is_empty() || reading.pool.is_some() || matches!(reading.show, Show::Labels) => {
            (RefusalKind::FalsePremise, format!("Nothing in the filings fits: {}", store.describe(reading)))
        }
        _ => (
            RefusalKind::IllPosed,
            format!("No number comes of {}: a figure is missing, or a divisor is zero", store.describe(reading)),
        ),
    };
    Some(Refusal { kind, message, confidence: 0.0 })
}

fn choice_features(question: &Question, parsed: &Parsed, choices: &[Choice]) -> Features {
    let mut features = Features::default();
    let word = |at: Option<usize>| at.and_then(|at| question.tokens.get(at)).map_or("", |token| token.text.as_str());
    for choice in choices {
        let key = Key::of(choice.name).and(choice.option);
        features.wide(key.and(choice.cost == 0.0));
        if let Some(at) = choice.at {
            let (own, before, after) = (word(Some(at)), word(at.checked_sub(1)), word(Some(at + 1)));
            if choice.name == "unknown word" {
                let ending = own.get(own.len().saturating_sub(2)..).unwrap_or_default();
                [("ending", ending), ("before", before), ("after", after)]
                    .into_iter()
                    .for_each(|(name, word)| features.wide(key.and(name).and(word)));
            } else {
                [("", ""), ("before", before), ("after", after)]
                    .into_iter()
                    .for_each(|(name, word)| features.wide(key.and(own).and(name).and(word)));
            }
            continue;
        }
        let Some((symbols, base)) = parsed.shapes.get(choice.sentence) else { continue };
        features.wide(key.and("base").and(*base));
        symbols.iter().for_each(|symbol| features.wide_value(key.and("symbol").and(*symbol), 0.5));
        let words =
            question.tokens.iter().filter(|token| token.is_word() && !token.capitalised && parsed.shapes.len() == 1);
        words.for_each(|token| features.wide_value(key.and("word").and(token.text.as_str()), 0.3));
    }
    features
}

fn result_features(features: &mut Features, parsed: &Parsed, outcome: Option<&Outcome>) {
    let size = match outcome {
        None => "declined",
        Some(outcome) if outcome.single().and_then(|value| value.as_number()) == Some(0.0) => "zero",
        Some(outcome) if outcome.rows.len() > 40 => "long",
        Some(outcome) if outcome.rows.len() > 1 => "several",
        Some(_) => "one",
    };
    features.wide(Key::of("size").and(size));
    if let Some((reading, (symbols, base))) = parsed.steps.last().zip(parsed.shapes.last()) {
        let key = Key::of("shape").and(reading.shape());
        features.wide(key.and(size));
        features.wide_value(key.and(*base), 0.5);
        symbols.iter().for_each(|symbol| features.wide_value(key.and(*symbol), 0.3));
    }
}
