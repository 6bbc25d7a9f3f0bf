//! One way to read a question: what it would answer, and the features by which it is ranked.

use std::sync::Arc;

use tieout_core::{Outcome, Refusal, RefusalKind};
use tieout_lang::rank::Features;

use crate::choice::Choice;
use crate::features::{choice_features, move_features, moves, result_features};
use crate::link::Item;
use crate::parse::{BEYOND, HARMLESS, Parsed, Past, Question};
use crate::reading::{Reading, Show};
use crate::soundness::is_odd;
use crate::store::Store;
use crate::task::{Grounded, Grounder};
use crate::unused::unused;

pub struct Candidate {
    /// What it answers. `None` where it declines or makes no sense.
    pub outcome: Option<Outcome>,
    pub refusal: Option<Refusal>,
    /// The refusal to give if its unknown words name something that the filings lack.
    pub stumble: Option<Refusal>,
    pub features: Features,
    /// Its score before any training: minus the cost of its unusual choices and of what it leaves unexplained.
    pub(crate) prior: f32,
    /// It is what the rules give if no choice is reconsidered.
    pub(crate) is_usual: bool,
    /// Its unusual choices and its flaws, each as a name and an option.
    pub(crate) unusual: Vec<(&'static str, &'static str)>,
    /// How its reading differs from the last one.
    pub(crate) moves: Vec<&'static str>,
    pub(crate) parsed: Parsed,
    pub(crate) trial: Arc<Trial>,
}

/// What comes of a reading, however it was arrived at.
#[derive(Default)]
pub(crate) struct Trial {
    pub grounded: Option<Grounded>,
    outcome: Option<Outcome>,
    gap: Option<Refusal>,
    is_odd: bool,
}

/// The trials of one question's readings.
#[derive(Default)]
pub(crate) struct Trials(Vec<(Reading, Arc<Trial>)>);

impl Trials {
    fn of(&mut self, store: &Store, question: &Question, reading: &Reading) -> Arc<Trial> {
        if let Some((_, trial)) = self.0.iter().find(|(tried, _)| tried == reading) {
            return trial.clone();
        }
        let trial = Grounder::new(store, reading).ground(reading).map(|grounded| {
            let outcome = store.evaluate(&grounded.task);
            let (gap, is_odd) =
                (gap(store, &grounded, &outcome, reading), is_odd(store, question.tokens, reading, &outcome));
            Trial { grounded: Some(grounded), outcome: Some(outcome), gap, is_odd }
        });
        let trial = Arc::new(trial.unwrap_or_default());
        self.0.push((reading.clone(), trial.clone()));
        trial
    }
}

impl Question<'_> {
    fn written(&self, item: &Item) -> &str {
        let tokens = self.tokens.get(item.span.clone()).unwrap_or_default();
        tokens.first().zip(tokens.last()).map_or("", |(first, last)| &self.text[first.bytes.start..last.bytes.end])
    }
}

impl Candidate {
    pub(crate) fn new(
        store: &Store,
        question: &Question,
        mut parsed: Parsed,
        choices: &[Choice],
        trials: &mut Trials,
    ) -> Candidate {
        let bare = |reading: &Reading| Reading { inherited: 0, implied: false, ..reading.clone() };
        let reading = parsed.steps.last().map(bare);
        let trial = reading.as_ref().map(|reading| trials.of(store, question, reading)).unwrap_or_default();
        let has = |symbols: &str| parsed.unexplained.iter().any(|item| item.is(symbols));
        let (refused, stumble) = match refusal(question, &parsed.unexplained) {
            refusal if has(BEYOND) => (refusal, None),
            refusal => (None, refusal),
        };
        let left_over = parsed.unexplained.iter().filter(|item| !item.is("?") && !item.is(BEYOND)).count();
        let repeats = |past: &Past| Some(bare(&past.reading)) == reading;
        let is_repeat = question.history.last().is_some_and(repeats);
        let mut answers = question.history.chunk_by(|a, b| a.turn == b.turn).filter_map(<[Past]>::last);
        let said = question.sentences.iter().flatten().map(|mention| &mention.senses[0].0);
        let unused = reading.as_ref().map(|_| unused(said, &parsed.steps)).unwrap_or_default();
        let mut flaws = vec![
            ("odd", trial.is_odd, 3.0),
            ("no reading", trial.grounded.is_none(), 7.0),
            ("left over", left_over > 0, 3.0 * left_over as f32),
            ("blank", trial.gap.is_some(), 0.5),
            ("repeat", is_repeat, 3.0),
            ("earlier repeat", !is_repeat && answers.any(repeats), 2.0),
        ];
        flaws.extend(unused.iter().map(|kind| (*kind, true, 0.8)));
        flaws.push(("unused", !unused.is_empty(), 0.0));
        let flaws = || flaws.iter().filter(|flaw| flaw.1 && refused.is_none());
        let cost = choices.iter().map(|choice| choice.cost).sum::<f32>() + flaws().map(|flaw| flaw.2).sum::<f32>();
        let mut features = choice_features(question, &parsed, choices);
        features.wide_value("prior", -cost / 3.0);
        flaws().for_each(|(name, ..)| features.wide(*name));
        let unusual = choices.iter().filter(|choice| choice.cost > 0.0).map(|choice| (choice.name, choice.option));
        let unusual = unusual.chain(flaws().map(|flaw| (flaw.0, ""))).collect();
        let refusal = refused.or(trial.gap.clone());
        let outcome = trial.outcome.clone().filter(|_| refusal.is_none());
        result_features(&mut features, &parsed, outcome.as_ref());
        let moves = reading.as_ref().map(|reading| moves(store, question, reading)).unwrap_or_default();
        move_features(&mut features, question, &moves);
        let unused = parsed.unexplained.iter().chain(parsed.skipped.iter().filter(|item| !item.is(HARMLESS)));
        let words = unused.map(|item| question.written(item)).filter(|word| !word.is_empty());
        parsed.notes.extend(words.map(|word| format!("\"{word}\" was not used")).collect::<Vec<_>>());
        let is_usual = choices.iter().all(|choice| choice.cost == 0.0);
        Candidate { outcome, refusal, stumble, features, prior: -cost, is_usual, unusual, moves, parsed, trial }
    }

    /// Whether it leaves any of these symbols unexplained.
    pub(crate) fn has_left(&self, symbols: &str) -> bool {
        self.parsed.unexplained.iter().any(|item| item.is(symbols))
    }

    /// The symbols that the rules made of each sentence, those left unexplained, and the unusual choices.
    pub fn trace(&self) -> String {
        let sentences: Vec<String> = self.parsed.shapes.iter().map(|(symbols, _)| symbols.join(" ")).collect();
        let unexplained: Vec<&str> = self.parsed.unexplained.iter().map(|item| item.symbol).collect();
        let unusual: Vec<String> = self.unusual.iter().map(|(name, option)| format!("{name}={option}")).collect();
        format!("{} [{}] {}", sentences.join(". "), unexplained.join(" "), unusual.join(", "))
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
