//! Fits the gate, on conversations played by rankers that have not met them.

use tieout_core::Turn;
use tieout_lang::rank::{Example, Ranker, Settings};
use tieout_plan_filings::{FilingsPlanner, Standing};

use super::{Planners, is_right};
use crate::questions::Dialogue;

/// The grammar was written with sight of most of these questions, so it errs on them less often than on new ones.
const COST_OF_WRONG: f32 = 6.0;
/// Likewise, new questions have more words that it does not know.
const COST_OF_UNANSWERABLE: f32 = 5.0;
/// A follow-up's doubts depend on how the gate judged the turn before, so a first gate learns from one conversation in
/// so many, and then all are played with it.
const STRIDES: [usize; 2] = [4, 1];

fn play(planner: &FilingsPlanner, dialogue: &Dialogue) -> Vec<Example> {
    let (mut history, mut examples) = (Vec::new(), Vec::new());
    for question in &dialogue.turns {
        let ranked = planner.candidates(&question.q, &history);
        let judged = planner.judge(&question.q, &ranked, &history);
        if let Some(candidate) = judged.candidate {
            let (standing, weight) = match () {
                () if question.expect.is_null() => (Standing::Unanswerable, COST_OF_UNANSWERABLE),
                () if is_right(candidate, question) => (Standing::Right, 1.0),
                () => (Standing::Wrong, COST_OF_WRONG),
            };
            let right = (0..judged.doubts.len()).map(|class| class == standing as usize).collect();
            examples.push(Example { candidates: judged.doubts, right, weight });
        }
        let plan = judged.proposal.plans.into_iter().next();
        history.push(Turn { question: question.q.clone(), plan, outcome: None });
    }
    examples
}

/// `halves` are rankers that have not met the even conversations, and the odd.
pub(super) fn fit(planners: &mut Planners, dialogues: &[Dialogue], halves: &[Ranker; 2]) -> Ranker {
    let settings = Settings { epochs: 10, dropout: 0.05, decay: 0.035, least_examples: 20, ..Settings::default() };
    let mut played: [Vec<Example>; 2] = Default::default();
    for stride in STRIDES {
        let gates = [1, 0].map(|other| Ranker::train(&played[other], &settings));
        for half in 0..2 {
            planners.set_ranker(&halves[half]);
            planners.set_gate(&gates[half]);
            let own = dialogues.iter().skip(half).step_by(2 * stride);
            played[half] = own.flat_map(|dialogue| play(&planners.0[&dialogue.sources], dialogue)).collect();
        }
    }
    Ranker::train(played.iter().flatten(), &settings)
}
