//! Turns ranked readings into plans with a confidence, or into a refusal with a reason.

use tieout_core::{Plan, Proposal, Refusal, Turn};
use tieout_lang::rank::Features;

use crate::doubt::Standing;
use crate::link::Mention;
use crate::parse::BEYOND;
use crate::{Candidate, FilingsPlanner, Steps};

const MOST_PLANS: usize = 3;
/// The chance of there being no answer from which the planner says so, and not that it is unsure.
const LEAST_TO_REFUSE: f64 = 0.45;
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
}

/// Likeliest first.
fn ends(ranked: &[(Candidate, f64)]) -> Vec<End<'_>> {
    let mut ends: Vec<End> = Vec::new();
    for (candidate, probability) in ranked.iter().filter(|(_, probability)| *probability > 1e-4) {
        match ends.iter_mut().find(|end| end.candidate.agrees_with(candidate)) {
            Some(end) => end.probability += probability,
            None => ends.push(End { candidate, probability: *probability }),
        }
    }
    ends.retain(|end| end.candidate.outcome.is_some() || end.candidate.refusal.is_some());
    ends.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    ends
}

impl FilingsPlanner {
    /// `ranked` is what [`FilingsPlanner::candidates`] gave for the question.
    pub fn judge<'a>(&self, question: &str, ranked: &'a [(Candidate, f64)], history: &[Turn]) -> Judged<'a> {
        let ends = ends(ranked);
        let usual = ranked.iter().map(|(candidate, _)| candidate).find(|candidate| candidate.is_usual);
        let unread = usual.map(|candidate| End { candidate, probability: 0.0 });
        let Some(best) = ends.first().or(unread.as_ref()) else { return Judged::default() };
        let (doubts, priors) = self.doubts(question, best, ends.get(1), usual.unwrap_or(best.candidate), history);
        let standings = if self.gate.is_trained() { self.gate.probabilities(&doubts) } else { priors.to_vec() };
        let [right, lacking] =
            [Standing::Right, Standing::Unanswerable].map(|at| f64::from(standings[at as usize]).min(0.99));
        // An unknown word may name something that the filings lack, or may change nothing.
        let reasons = [best.candidate].into_iter().chain(usual);
        let reason = reasons.flat_map(|candidate| candidate.stumble.iter().chain(&candidate.refusal)).next();
        let refusal = reason.filter(|_| lacking >= LEAST_TO_REFUSE && lacking > right);
        let refusal = refusal.map(|refusal| Refusal { confidence: lacking, ..refusal.clone() });
        // A name that the filings lack is never passed over: the figure would be another company's.
        let mentions = self.mentions(question);
        let has_unknown_name = mentions.iter().any(|mention| mention.guess.class == "name");
        // A reading that finds nothing is right if the question has no answer.
        let understood = match best.candidate {
            candidate if candidate.refusal.is_some() => lacking,
            candidate if has_unknown_name && candidate.stumble.is_some() => right.min(MOST_FOR_A_RIVAL),
            _ if self.varies_unread_turn(&mentions, history) => right.min(MOST_FOR_A_RIVAL),
            _ => right,
        };
        // A question about something else should not change what "it" and "they" mean.
        let is_lost = refusal.is_some() && best.candidate.stumble.is_some();
        let lead =
            self.plan(best.candidate, understood).map(|plan| Plan { memory: plan.memory.filter(|_| !is_lost), ..plan });
        let rivals = ends.iter().skip(1).filter(|end| end.candidate.refusal.is_none()).filter_map(|end| {
            let plan = self.plan(end.candidate, end.probability.min(understood).min(MOST_FOR_A_RIVAL))?;
            Some(Plan { memory: plan.memory.filter(|_| refusal.is_none()), ..plan })
        });
        let plans = lead.into_iter().chain(rivals).take(MOST_PLANS).collect();
        Judged { proposal: Proposal { plans, refusal }, candidate: Some(best.candidate), doubts }
    }

    /// "And in 2008?" repeats the last question. If that was not read, an earlier figure must not stand in.
    fn varies_unread_turn(&self, mentions: &[Mention], history: &[Turn]) -> bool {
        let is_unread = |last: &Turn| {
            let is_foreign = |mention: &Mention| mention.is(BEYOND) || mention.is("?") && mention.guess.class != "name";
            last.plan.as_ref().and_then(Plan::remembered::<Steps>).is_none()
                && self.mentions(&last.question).iter().any(is_foreign)
        };
        mentions.iter().all(|mention| mention.is("C|K|L|T|_|.|and|comma|again|end"))
            && history.last().is_some_and(is_unread)
    }
}
