//! Turns ranked readings into plans with a confidence, or into a refusal with a reason.

use tieout_core::{Plan, Proposal, Refusal, Turn};
use tieout_lang::rank::Features;

use crate::doubt::Standing;
use crate::{Candidate, FilingsPlanner};

const MOST_PLANS: usize = 3;
/// The chance of there being no answer from which the planner says so, and not that it is unsure.
const LEAST_TO_REFUSE: f64 = 0.35;
/// The gate judges only the best reading, so no other is ever answered.
const MOST_FOR_A_RIVAL: f64 = 0.45;

/// A proposal, with what the gate judged.
#[derive(Default)]
pub struct Judged<'a> {
    pub proposal: Proposal,
    pub candidate: Option<&'a Candidate>,
    /// One set for each [`Standing`].
    pub doubts: Vec<Features>,
}

/// Readings that come to the same end, and so pool their probability.
pub(crate) struct End<'a> {
    /// The likeliest of them.
    pub candidate: &'a Candidate,
    pub probability: f64,
    /// The same, less what their flaws and those of earlier turns take.
    pub trusted: f64,
}

/// Likeliest first.
fn ends(ranked: &[(Candidate, f64)]) -> Vec<End<'_>> {
    let mut ends: Vec<End> = Vec::new();
    for (candidate, probability) in ranked {
        let is_beyond = candidate.refusal.is_some()
            && candidate.parsed.unexplained.iter().any(|item| item.symbol.len() > 1 || item.is("?"));
        let trusted = probability * if is_beyond { 1.0 } else { candidate.trust };
        match ends.iter_mut().find(|end| end.candidate.agrees_with(candidate)) {
            Some(end) => (end.probability, end.trusted) = (end.probability + probability, end.trusted + trusted),
            None => ends.push(End { candidate, probability: *probability, trusted }),
        }
    }
    ends.retain(|end| end.candidate.grounded.is_some() || end.candidate.refusal.is_some());
    ends.sort_by(|a, b| b.trusted.total_cmp(&a.trusted));
    ends
}

impl FilingsPlanner {
    /// `ranked` is what [`FilingsPlanner::candidates`] gave for the question.
    pub fn judge<'a>(&self, question: &str, ranked: &'a [(Candidate, f64)], history: &[Turn]) -> Judged<'a> {
        let ends = ends(ranked);
        let Some(first) = ends.first() else { return Judged::default() };
        // An unknown word may name something that the filings lack, or may change nothing.
        let stumbles = first.candidate.has_left("?") && !first.candidate.has_left("beyond|opinion|future|why|mutate");
        let best = ends.iter().find(|end| stumbles && end.candidate.refusal.is_none()).unwrap_or(first);
        let (doubts, priors) = self.doubts(question, best, first, history);
        let standings = if self.gate.is_trained() { self.gate.probabilities(&doubts) } else { priors.to_vec() };
        let [right, lacking] =
            [Standing::Right, Standing::Unanswerable].map(|at| f64::from(standings[at as usize]).min(0.99));
        let refusal = first.candidate.refusal.clone().filter(|_| lacking >= LEAST_TO_REFUSE && lacking > right);
        let refusal = refusal.map(|refusal| Refusal { confidence: lacking, ..refusal });
        let lead = if refusal.is_some() { first } else { best };
        // A reading that finds nothing is right if the question has no answer.
        let understood = if lead.candidate.refusal.is_some() { lacking } else { right };
        let rivals = ends.iter().filter(|end| !std::ptr::eq(*end, lead) && end.candidate.refusal.is_none());
        let rivals = rivals.filter_map(|end| {
            let plan = self.plan(end.candidate, end.trusted.min(understood).min(MOST_FOR_A_RIVAL))?;
            Some(Plan { memory: plan.memory.filter(|_| refusal.is_none()), ..plan })
        });
        let plans = self.plan(lead.candidate, understood).into_iter().chain(rivals).take(MOST_PLANS).collect();
        Judged { proposal: Proposal { plans, refusal }, candidate: Some(best.candidate), doubts }
    }
}
