//! Fits the gate, on conversations played by models that have not met their sources.

use std::io::Write;

use tieout_core::Turn;
use tieout_lang::rank::{Example, Ranker, Settings};
use tieout_plan_history::{Model, Standing};

use super::Failure;
use super::fit::FOLDS;
use super::labelled::Conversation;
use super::worlds::World;

/// How much more a wrong answer counts than a right one.
const COST_OF_WRONG: f32 = 2.6;
/// A follow-up's doubts depend on how the gate judged the turn before, so the conversations are played again.
const ROUNDS: usize = 2;

fn play(world: &World, conversation: &Conversation, model: &Model) -> Vec<Example> {
    let (mut turns, mut examples) = (Vec::new(), Vec::new());
    for (text, judge) in &conversation.turns {
        let judged = model.judge(&world.sheets, text, &turns);
        let standing = match (judge, &judged.outcome) {
            (None, _) => Standing::Unanswerable,
            (Some(judge), Some((outcome, is_percent))) if judge(outcome, *is_percent) => Standing::Right,
            _ => Standing::Wrong,
        };
        let right = (0..judged.doubts.len()).map(|class| class == standing as usize).collect();
        let weight = if standing == Standing::Right { 1.0 } else { COST_OF_WRONG };
        examples.extend((!judged.doubts.is_empty()).then_some(Example { candidates: judged.doubts, right, weight }));
        let plan = judged.proposal.plans.into_iter().next();
        let is_answered = judged.proposal.refusal.is_none() && plan.as_ref().is_some_and(|plan| plan.confidence >= 0.5);
        let outcome = judged.outcome.filter(|_| is_answered).map(|(outcome, _)| outcome);
        turns.push(Turn { question: text.clone(), plan, outcome });
    }
    examples
}

/// `models` has one for each fold.
pub(super) fn fit(
    worlds: &[World],
    conversations: &[Conversation],
    models: &mut [Model],
    seed: u64,
    log: &mut dyn Write,
) -> Result<Ranker, Failure> {
    let settings = Settings { epochs: 8, dropout: 0.0, decay: 0.04, least_examples: 8, seed, ..Settings::default() };
    let mut folds: Vec<Vec<Example>> = Vec::new();
    for _ in 0..ROUNDS {
        folds = vec![Vec::new(); FOLDS];
        for conversation in conversations.iter().filter(|conversation| !conversation.is_noisy) {
            let fold = conversation.world % FOLDS;
            folds[fold].extend(play(&worlds[conversation.world], conversation, &models[fold]));
        }
        for (fold, model) in models.iter_mut().enumerate() {
            let others = folds.iter().enumerate().filter(|(other, _)| *other != fold);
            model.gate = Ranker::train(others.flat_map(|(_, examples)| examples), &settings);
        }
    }
    let (mut right, mut wrong, mut first) = (0, 0, 0);
    for (example, model) in folds.iter().zip(&*models).flat_map(|(fold, model)| fold.iter().map(move |e| (e, model))) {
        let (chances, is_right) = (model.gate.probabilities(&example.candidates), example.right[0]);
        let is_refused = example.right[2] && chances[2] >= 0.4;
        first += usize::from(is_right);
        right += usize::from(if chances[0] >= 0.5 { is_right } else { is_refused });
        wrong += usize::from(chances[0] >= 0.5 && !is_right);
    }
    let turns: usize = folds.iter().map(Vec::len).sum();
    writeln!(log, "of {turns} turns on held-out sources: {first} ranked first, {right} right and {wrong} wrong")?;
    Ok(Ranker::train(folds.iter().flatten(), &settings))
}
