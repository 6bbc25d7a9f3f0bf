//! The candidates for one question: built, tried and ranked.

use rustc_hash::FxHashMap;
use tieout_core::{Outcome, Role};
use tieout_lang::rank::{Assembly, Features, Ranker, softmax};

use crate::build::Context;
use crate::encode::Encodings;
use crate::evaluate::{Evaluator, Trial};
use crate::features::Describer;
use crate::frame::{By, Filter, Frame, Pick, Show, Test};
use crate::proof::{Claim, Proof};

pub struct Candidate {
    pub frame: Frame,
    pub proof: Proof,
    /// Its search score, less the best candidate's.
    pub prior: f32,
    pub trial: Trial,
    /// A filter on a period or an identifier that no row of the table has.
    pub absent: Option<Filter>,
    /// Whether the other filters alone pass the same rows.
    pub has_idle_filter: bool,
    /// The ranker's probability.
    pub belief: f32,
}

/// Candidates that give one answer.
#[derive(Debug, Clone, Copy)]
pub struct Consensus {
    /// The likeliest of them.
    pub leader: usize,
    pub belief: f32,
}

pub struct Search<'a> {
    pub(crate) context: Context<'a>,
    pub(crate) claims: Vec<Claim>,
    /// Likeliest first.
    pub(crate) candidates: Vec<Candidate>,
}

impl<'a> Search<'a> {
    /// Without a ranker, the candidates stay in the order of their search scores.
    pub(crate) fn new(context: Context<'a>, encodings: &Encodings, rankers: &[Ranker]) -> Search<'a> {
        let (drafts, claims) = context.build(rankers);
        let score = |proof: &Proof| context.question.weight(proof.covered) - proof.cost;
        let best = drafts.iter().map(|draft| score(&draft.proof)).fold(f32::MIN, f32::max);
        let mut evaluator = Evaluator::new(context.schema, encodings);
        let mut candidates: Vec<Candidate> = Vec::with_capacity(drafts.len());
        for draft in drafts.into_iter().filter(|draft| can_run(&draft.value)) {
            let (frame, proof) = (draft.value, draft.proof);
            let absent = absent(&context, &mut evaluator, &frame);
            let has_idle_filter = frame.filters.iter().any(|filter| evaluator.share_passing(frame.view, filter) == 1.0);
            let trial = evaluator.run(&frame);
            // "by team" after a question about one person is a new question, not a breakdown of one row.
            let breaks_down = !frame.keys().is_empty() && frame.pick == Pick::All;
            let rules = || proof.claims().map(|id| claims[id].rule);
            if breaks_down
                && trial.rows_used == 1
                && rules().any(|rule| rule.ends_with(" filters"))
                && rules().any(|rule| rule == "key")
            {
                continue;
            }
            candidates.push(Candidate {
                frame,
                proof,
                prior: score(&proof) - best,
                trial,
                absent,
                has_idle_filter,
                belief: 0.0,
            });
        }
        let assembly = Describer::new(&context, &claims).assembly(&candidates);
        let votes: Vec<Vec<f32>> = rankers.iter().map(|ranker| ranker.scores(&assembly)).collect();
        let score = |(at, candidate): (usize, &Candidate)| match votes.len() {
            0 => 4.0 * candidate.prior,
            count => votes.iter().map(|scores| scores[at]).sum::<f32>() / count as f32,
        };
        let scores: Vec<f32> = candidates.iter().enumerate().map(score).collect();
        candidates.iter_mut().zip(softmax(&scores)).for_each(|(candidate, belief)| candidate.belief = belief);
        candidates.sort_by(|a, b| b.belief.total_cmp(&a.belief));
        Search { context, claims, candidates }
    }

    pub fn candidates(&self) -> std::ops::Range<usize> {
        0..self.candidates.len()
    }

    /// The number of rows and columns that a candidate gives.
    pub fn size(&self, candidate: usize) -> (usize, usize) {
        (self.candidates[candidate].trial.len(), self.candidates[candidate].trial.width())
    }

    /// What a candidate gives in memory.
    pub fn outcome(&self, candidate: usize) -> Outcome {
        self.candidates[candidate].trial.outcome()
    }

    /// Equal for candidates that give the same answer.
    pub fn signature(&self, candidate: usize) -> u64 {
        let candidate = &self.candidates[candidate];
        if candidate.absent.is_some() { 0 } else { candidate.trial.signature() }
    }

    /// Whether a candidate asks for a period or an identifier that the table lacks.
    pub fn asks_for_absent(&self, candidate: usize) -> bool {
        self.candidates[candidate].absent.is_some()
    }

    /// A candidate's search score, less the best one's.
    pub fn prior(&self, candidate: usize) -> f32 {
        self.candidates[candidate].prior
    }

    /// The names of the columns that a candidate uses, at any depth.
    pub fn column_names(&self, candidate: usize) -> Vec<&str> {
        let mut columns = Vec::new();
        self.candidates[candidate]
            .frame
            .visit(&mut |frame| columns.extend(frame.fields().into_iter().flat_map(|field| field.columns())));
        let mut names: Vec<&str> =
            columns.into_iter().map(|col| self.context.schema.column(col).name.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Whether a candidate explains about as much of the question as any does.
    pub fn is_among_the_fullest(&self, candidate: usize) -> bool {
        self.candidates[candidate].prior > -0.5
    }

    /// The distinct answers, likeliest first.
    pub fn answers(&self) -> Vec<Consensus> {
        let mut positions: FxHashMap<u64, usize> = FxHashMap::default();
        let mut answers: Vec<Consensus> = Vec::new();
        for (index, candidate) in self.candidates.iter().enumerate().take(80) {
            // Readings agree on "yes" or on a small count by chance, which is no support for either.
            let by_chance = candidate.trial.single().is_some_and(|value| matches!(value, tieout_core::Value::Bool(_)));
            let position = *positions.entry(self.signature(index)).or_insert(answers.len());
            match answers.get_mut(position) {
                Some(answer) => answer.belief += candidate.belief * if by_chance { 0.7 } else { 1.0 },
                None => answers.push(Consensus { leader: index, belief: candidate.belief }),
            }
        }
        answers.sort_by(|a, b| b.belief.total_cmp(&a.belief));
        answers
    }

    /// The ranker's features for these candidates.
    pub fn features(&self, chosen: &[usize]) -> Assembly {
        Describer::new(&self.context, &self.claims).assembly(chosen.iter().map(|index| &self.candidates[*index]))
    }

    /// The gate's features for the likeliest answer, one set a class. Empty if there is no candidate.
    pub fn doubt(&self) -> Vec<Features> {
        let answers = self.answers();
        let Some(best) = answers.first() else { return Vec::new() };
        let belief = [best.belief, answers.get(1).map_or(0.0, |next| next.belief)];
        Describer::new(&self.context, &self.claims).doubt(&self.candidates[best.leader], belief)
    }

    /// A candidate's rules, each with the words it claims, for inspection.
    pub fn rules(&self, candidate: usize) -> String {
        let claims = self.candidates[candidate].proof.claims().map(|id| &self.claims[id]);
        let rule = |claim: &Claim| match claim.tokens {
            0 => claim.rule.to_string(),
            tokens => format!("{}[{}]", claim.rule, self.context.question.quote(tokens)),
        };
        claims.map(rule).collect::<Vec<_>>().join(", ")
    }
}

/// The engine cannot test for membership in a subquery inside an aggregate. One number is computed in steps, and needs no such test.
fn can_run(frame: &Frame) -> bool {
    let mut conditions = frame.metrics().flat_map(|metric| metric.conditions());
    frame.by == By::Whole && frame.show == Show::Metric
        || !conditions.any(|it| matches!(it.test, Test::Among(_) | Test::NotAmong(_)))
}

fn absent(context: &Context, evaluator: &mut Evaluator, frame: &Frame) -> Option<Filter> {
    let schema = context.schema;
    let inner = frame.metric.iter().flat_map(|metric| metric.conditions());
    let asks_if_any = frame.show == Show::Exists && frame.by == By::Row && frame.pick == Pick::All;
    let mut filters = frame.filters.iter().chain(inner).filter(|_| !asks_if_any);
    let is_absent = |filter: &&Filter| {
        let Some(col) = filter.field.col() else { return false };
        let is_key = schema.grain(col).is_some() || schema.column(col).role == Role::Identifier;
        let is_sampled = !schema.table(col.table).is_held();
        is_key
            && !is_sampled
            && matches!(filter.test, Test::OneOf(_) | Test::Between(..))
            && evaluator.share_passing(frame.view, filter) == 0.0
    };
    filters.find(is_absent).cloned()
}

impl Search<'_> {
    /// The columns that a candidate takes its answer from by name. Without one, the question has no answer.
    pub fn needed_columns(&self, candidate: usize) -> Vec<crate::Col> {
        let claims = self.candidates[candidate].proof.claims().map(|id| &self.claims[id]);
        let is_needed = |claim: &&Claim| {
            claim.found.is_some() && matches!(claim.rule, "measure" | "shown" | "value" | "flag" | "key")
        };
        claims.filter(is_needed).filter_map(|claim| claim.col).collect()
    }
}
