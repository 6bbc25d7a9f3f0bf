//! Chooses between answering and not.

use tieout_core::{Proposal, Refusal};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Policy {
    /// Answer with the best reading, however doubtful.
    pub guess: bool,
    pub min_confidence: f64,
}

impl Default for Policy {
    fn default() -> Policy {
        Policy { guess: false, min_confidence: 0.5 }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Decision {
    /// Run the first plan.
    Answer,
    Refuse(Refusal),
    /// `ambiguous` where a few readings together are likely, though none is alone.
    Unsure {
        ambiguous: bool,
    },
}

pub fn decide(proposal: &Proposal, policy: &Policy) -> Decision {
    match (proposal.plans.first(), &proposal.refusal) {
        (Some(_), _) if policy.guess => Decision::Answer,
        (_, Some(refusal)) => Decision::Refuse(refusal.clone()),
        (Some(best), None) if best.confidence >= policy.min_confidence => Decision::Answer,
        _ => {
            let likely: f64 = proposal.plans.iter().take(3).map(|plan| plan.confidence).sum();
            Decision::Unsure { ambiguous: proposal.plans.len() > 1 && likely >= policy.min_confidence }
        }
    }
}
