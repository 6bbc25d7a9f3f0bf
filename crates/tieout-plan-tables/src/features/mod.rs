//! What the ranker sees of a candidate. Features come in families, each a part that candidates share:
//! its claims, neighbouring claims, the words it leaves unexplained, its structure, its columns and its result.

mod claims;
mod columns;
pub mod doubt;
mod structure;
mod usage;

use rustc_hash::FxHashMap;
use tieout_lang::Vector;
use tieout_lang::rank::{Assembly, Features, Key, Part};

use crate::build::Context;
use crate::proof::Claim;
use crate::question::{Concept, positions};
use crate::search::Candidate;

/// Builds the features of some candidates for one question.
pub struct Describer<'a> {
    context: &'a Context<'a>,
    claims: &'a [Claim],
    /// Each token as a feature: its stem, or a placeholder where it is a value or a number.
    words: Vec<Key>,
    /// What each token could be, whatever a candidate makes of it.
    classes: Vec<Key>,
    /// The distinct words, the concepts and the openings of the question.
    bag: Vec<Key>,
    concepts: Vec<Key>,
    openings: Vec<Key>,
    /// Of the question's content words.
    meanings: Vec<Vector>,
}

/// An assembly in the making, in which each part is built once.
#[derive(Default)]
struct Parts {
    assembly: Assembly,
    known: FxHashMap<Key, Part>,
    current: Vec<Part>,
    scratch: Features,
}

impl Parts {
    fn add(&mut self, key: Key, describe: impl FnOnce(&mut Features)) {
        let part = *self.known.entry(key).or_insert_with(|| {
            describe(&mut self.scratch);
            self.assembly.part(&mut self.scratch)
        });
        self.current.push(part);
    }
}

impl<'a> Describer<'a> {
    pub fn new(context: &'a Context<'a>, claims: &'a [Claim]) -> Describer<'a> {
        let question = &context.question;
        let count = question.tokens.len();
        let words: Vec<Key> = (0..count).map(|at| claims::word(context, at)).collect();
        let distinct = |mut keys: Vec<Key>| {
            keys.sort_unstable();
            keys.dedup();
            keys
        };
        let word = |at: usize| words.get(at).copied().unwrap_or_default();
        let is_asking = |at: &usize| matches!(question.word(*at), "what" | "which" | "who" | "when" | "where" | "how");
        let asking = (0..count).find(is_asking).unwrap_or(count);
        let openings = vec![
            Key::of("first").and(word(0)),
            Key::of("first two").and(word(0)).and(word(1)),
            Key::of("asks").and(word(asking)),
            Key::of("asks two").and(word(asking)).and(word(asking + 1)),
            Key::of("whether").and(question.asks_whether()),
            Key::of("last").and(word((0..count).rfind(|at| !question.tokens[*at].is_sign()).unwrap_or(0))),
        ];
        Describer {
            classes: (0..count).map(|at| claims::class(context, at)).collect(),
            bag: distinct(
                words
                    .iter()
                    .zip(&question.tokens)
                    .filter(|(_, token)| !token.is_sign())
                    .map(|(word, _)| *word)
                    .collect(),
            ),
            concepts: distinct(question.cues.iter().map(|cue| cue.concept.into()).chain(patterns(context)).collect()),
            meanings: question
                .tokens
                .iter()
                .filter(|t| !t.is_stop_word())
                .filter_map(|t| Vector::of(&t.text))
                .collect(),
            context,
            claims,
            words,
            openings,
        }
    }

    pub fn assembly<'c>(&self, candidates: impl IntoIterator<Item = &'c Candidate>) -> Assembly {
        let mut parts = Parts::default();
        for candidate in candidates {
            parts.add(Key::of("question"), |features| self.question(features));
            let mut said = Vec::new();
            for id in candidate.proof.claims() {
                parts.add(Key::of("claim").and(id), |features| self.claim(features, &self.claims[id]));
                said.extend((self.claims[id].tokens != 0).then_some(id));
            }
            said.sort_by_key(|id| self.claims[*id].tokens.trailing_zeros());
            for pair in said.windows(2) {
                let (a, b) = (&self.claims[pair[0]], &self.claims[pair[1]]);
                parts.add(Key::of("pair").and(pair[0]).and(pair[1]), |features| self.neighbours(features, a, b));
            }
            let implied = usage::implied_tokens(self.context, &candidate.frame);
            for at in positions(self.context.question.all() & !candidate.proof.covered) {
                let is_implied = implied >> at & 1 == 1;
                parts.add(Key::of("unexplained").and(at).and(is_implied), |features| {
                    self.unexplained(features, at, is_implied)
                });
            }
            self.structure(&mut parts, candidate);
            self.columns(&mut parts, candidate);
            parts.assembly.candidate(&parts.current);
            parts.current.clear();
        }
        parts.assembly
    }

    /// The features of one claim, apart from any candidate.
    pub fn alone(&self, claim: &Claim) -> Features {
        let mut features = Features::default();
        self.claim(&mut features, claim);
        features
    }

    /// The features of leaving a token unexplained.
    pub fn leaving(&self, at: usize) -> Features {
        let mut features = Features::default();
        self.unexplained(&mut features, at, false);
        features
    }

    /// The same for every candidate, so these act only through the hidden layer.
    fn question(&self, features: &mut Features) {
        let question = &self.context.question;
        for concept in [Concept::Refer, Concept::Continue, Concept::All, Concept::Each, Concept::Count, Concept::Who] {
            features.deep(Key::of("has").and(concept).and(question.has(concept)));
        }
        features.deep(Key::of("length").and(self.length()));
        features.deep(Key::of("follows").and(self.context.last().is_some()));
        features.deep(self.openings[2]);
        features.deep(self.openings[4]);
    }

    fn length(&self) -> usize {
        bucket(self.context.question.tokens.iter().filter(|token| !token.is_sign()).count(), &[1, 2, 3, 5, 7, 10, 15])
    }
}

/// The position of the first limit that the count does not pass.
fn bucket(count: usize, limits: &[usize]) -> usize {
    limits.iter().position(|limit| count <= *limit).unwrap_or(limits.len())
}

/// Traits of a question that no single word shows.
fn patterns(context: &Context) -> Vec<Key> {
    let Context { question, links, schema, .. } = context;
    let values = || links.values.iter().filter(|link| link.found.quality > 0.7);
    let rivals = values().any(|a| values().any(|b| a.col == b.col && a.found.tokens & b.found.tokens == 0));
    let joiner = (0..question.tokens.len())
        .map(|at| question.word(at))
        .find(|word| ["or", "vs", "versus", "than"].contains(word));
    let names = |is_measure: bool| {
        links.columns.iter().any(|link| link.found.quality > 0.7 && schema.is_measure(link.col) == is_measure)
    };
    let mut patterns = vec![Key::of("names").and(names(true)).and(names(false)).and(values().next().is_some())];
    patterns.extend(rivals.then(|| Key::of("rivals").and(joiner.unwrap_or_default())));
    patterns.extend((question.times.len() > 1).then(|| Key::of("periods").and(joiner.unwrap_or_default())));
    patterns
}
