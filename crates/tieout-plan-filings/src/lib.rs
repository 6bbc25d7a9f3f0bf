//! Plans questions over SEC facts.
//!
//! A question's spans are linked, rules join them into phrases, and the phrases edit an earlier reading or make a new
//! one. Wherever that could go two ways both are tried, and a ranker picks. The crate is internal: the stable API is
//! `tieout`.

mod candidate;
mod choice;
mod decide;
mod describe;
mod doubt;
mod edit;
mod features;
mod link;
mod notes;
mod parse;
mod people;
mod period;
mod reading;
mod soundness;
mod store;
mod task;
mod unused;

use std::sync::Arc;

use tieout_core::{Catalog, Plan, Planner, Proposal, Turn};
use tieout_lang::Token;
use tieout_lang::rank::{Ranker, softmax};

pub use candidate::Candidate;
pub use decide::Judged;
pub use doubt::Standing;

use candidate::Trials;
use link::{Linker, Mention, look_up};
use parse::{BEYOND, Past, Question};
use people::People;
use period::{Period, Time};
use reading::{Filter, Reading};
use store::Store;

/// No question about filings needs more tokens than this.
const MOST_TOKENS: usize = 400;
/// The weight of the grammar's own costs beside the learned score.
const PRIOR_WEIGHT: f32 = 0.35;
/// The symbols by which a question says what it asks of a company.
const ASKED: &str = "Q|loss|net-loss|where|a-state|a-sic|a-industry|a-city|a-country|peers";

pub struct FilingsPlanner {
    store: Store,
    linker: Linker,
    ranker: Ranker,
    /// Gives the chance of each [`Standing`] of the best reading.
    gate: Ranker,
}

/// What a turn leaves for later ones: a reading for each of its steps.
struct Steps {
    readings: Vec<Reading>,
    confidence: f64,
}

impl FilingsPlanner {
    /// `None` if the catalog has no SEC facts.
    pub fn new(catalog: &Arc<Catalog>) -> Option<FilingsPlanner> {
        let filings = catalog.filings.clone().filter(|filings| !filings.companies.is_empty())?;
        let store = Store::new(filings.clone(), People::find(catalog, &filings));
        let ranker = Ranker::from_bytes(include_bytes!("../data/ranker.bin")).unwrap_or_default();
        let gate = Ranker::from_bytes(include_bytes!("../data/gate.bin")).unwrap_or_default();
        Some(FilingsPlanner { linker: Linker::new(&store), store, ranker, gate })
    }

    /// For training: ranks with other weights.
    pub fn set_ranker(&mut self, ranker: Ranker) {
        self.ranker = ranker;
    }

    /// For training: judges with other weights.
    pub fn set_gate(&mut self, gate: Ranker) {
        self.gate = gate;
    }

    /// Every reading that was tried, with its probability, likeliest first.
    pub fn candidates(&self, question: &str, history: &[Turn]) -> Vec<(Candidate, f64)> {
        let tokens = link::tokens(question);
        if tokens.len() > MOST_TOKENS {
            return Vec::new();
        }
        let mut past: Vec<Past> = Vec::new();
        for (turn, earlier) in history.iter().enumerate() {
            let readings = match earlier.plan.as_ref().and_then(Plan::remembered::<Steps>) {
                Some(steps) => steps.readings.clone(),
                None => Vec::from_iter(self.subject_of(&earlier.question, past.last())),
            };
            past.extend(readings.into_iter().map(|reading| Past { reading, turn }));
        }
        let discussed: Vec<u32> = past.iter().flat_map(|past| past.reading.named()).collect();
        let mentions = self.linker.link(&self.store, question, &tokens, &discussed);
        let (sentences, echoed) = (parse::sentences(&mentions, &tokens), echoed(&mentions, &tokens, history));
        let (turn, members) = (history.len(), Default::default());
        let question = Question { text: question, tokens: &tokens, sentences, history: &past, turn, echoed, members };
        let mut trials = Trials::default();
        let candidates = choice::explore(|chooser| {
            let parsed = parse::parse(&self.store, &question, chooser);
            let candidate = Candidate::new(&self.store, &question, parsed, &chooser.made, &mut trials);
            let cost = -candidate.prior;
            (candidate, cost)
        });
        let scores: Vec<f32> =
            candidates.iter().map(|c| self.ranker.score(&c.features) + PRIOR_WEIGHT * c.prior).collect();
        let mut ranked: Vec<_> = candidates.into_iter().zip(softmax(&scores).into_iter().map(f64::from)).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }

    fn mentions(&self, question: &str) -> Vec<Mention> {
        let tokens = link::tokens(question);
        self.linker.link(&self.store, question, &tokens[..tokens.len().min(MOST_TOKENS)], &[])
    }

    /// A question that got no reading still says who "it" is, and when "then" is.
    fn subject_of(&self, question: &str, before: Option<&Past>) -> Option<Reading> {
        let mentions = self.mentions(question);
        let items = || mentions.iter().map(|mention| &mention.senses[0].0);
        let named: Vec<u32> = items().flat_map(|item| item.companies().to_vec()).collect();
        let period = items().find_map(|item| match item.time()? {
            Time::At(point) => Some(point.resolve(Period::year(point.year?), false)),
            _ => None,
        });
        let before = before.map(|past| past.reading.clone());
        match before {
            _ if named.is_empty() && period.is_none() => None,
            Some(before) if named.is_empty() || before.named() == named => Some(Reading {
                periods: period
                    .filter(|_| before.periods.len() < 2)
                    .map_or(before.periods.clone(), |period| vec![period]),
                ..before
            }),
            _ => Some(Reading {
                companies: Vec::from_iter((!named.is_empty()).then_some(Filter::Named(named))),
                periods: Vec::from_iter(period.or(before.and_then(|before| before.period()))),
                ..Reading::default()
            }),
        }
    }

    /// `None` for a candidate with no reading.
    pub fn plan(&self, candidate: &Candidate, confidence: f64) -> Option<Plan> {
        let (grounded, steps) = (candidate.trial.grounded.as_ref()?, &candidate.parsed.steps);
        let program = task::program(&self.store, grounded, self.store.describe(steps.last()?));
        // A question about something else should not change what "it" and "they" mean.
        let is_understood = !candidate.has_left(BEYOND);
        Some(Plan {
            notes: [candidate.parsed.notes.clone(), self.store.notes(&grounded.uses)].concat(),
            if_blank: candidate.refusal.as_ref().map(|refusal| refusal.message.clone()),
            memory: is_understood.then(|| Arc::new(Steps { readings: steps.clone(), confidence }) as _),
            ..Plan::new(program, if candidate.refusal.is_some() { 0.0 } else { confidence })
        })
    }
}

/// The turns whose questions share a root with one of this question's unknown words.
fn echoed(mentions: &[Mention], tokens: &[Token], history: &[Turn]) -> Vec<usize> {
    let root = |word: &str| {
        let word = word.strip_suffix("ers").or(word.strip_suffix("ors")).map_or(word.into(), |act| format!("{act}ed"));
        look_up(&word).map_or(word, |word| word.root.into())
    };
    let is_nickname = |mention: &&Mention| mention.is("?|companies|they") && !tokens[mention.span.start].is_stop_word();
    let words = mentions.iter().filter(is_nickname).map(|mention| &tokens[mention.span.end - 1]);
    let roots: Vec<String> =
        words.filter(|word| !word.text.starts_with("compan")).map(|word| root(&word.text)).collect();
    let has_root =
        |turn: &usize| tieout_lang::words(&history[*turn].question).iter().any(|word| roots.contains(&root(word)));
    (0..history.len()).filter(|turn| !roots.is_empty() && has_root(turn)).collect()
}

impl Planner for FilingsPlanner {
    fn propose(&self, question: &str, history: &[Turn]) -> Proposal {
        self.judge(question, &self.candidates(question, history), history).proposal
    }
}
