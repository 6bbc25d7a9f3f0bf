//! Fits the gate, on conversations played by models that have not met their sources.

use std::io::Write;

use tieout_lang::rank::{Example, Ranker, Settings};
use tieout_plan_history::Model;

use super::Failure;
use super::fit::FOLDS;
use super::labelled::Conversation;
use super::play::{Played, play, report};
use super::worlds::World;

/// A follow-up's doubts depend on how the gate judged the turn before, so the conversations are played again.
const ROUNDS: usize = 2;

/// `models` has one for each fold.
pub(super) fn fit(
    worlds: &[World],
    conversations: &[Conversation],
    models: &mut [Model],
    seed: u64,
    misses: Option<&mut Vec<String>>,
    log: &mut dyn Write,
) -> Result<Ranker, Failure> {
    let settings = Settings { epochs: 8, dropout: 0.05, decay: 0.03, least_examples: 8, seed, ..Settings::default() };
    let play_all = |models: &[Model], explains: bool| {
        let mut folds: Vec<Vec<Played>> = (0..FOLDS).map(|_| Vec::new()).collect();
        for conversation in conversations.iter().filter(|conversation| !conversation.is_noisy) {
            let fold = conversation.world % FOLDS;
            folds[fold].extend(play(&worlds[conversation.world], conversation, &models[fold], explains));
        }
        folds
    };
    let train = |folds: &[Vec<Played>], without: usize| {
        let others = folds.iter().enumerate().filter(|(fold, _)| *fold != without).flat_map(|(_, turns)| turns);
        let examples: Vec<&Example> = others.map(|turn| &turn.example).collect();
        Ranker::train(examples, &settings)
    };
    for _ in 0..ROUNDS {
        let folds = play_all(models, false);
        models.iter_mut().enumerate().for_each(|(fold, model)| model.gate = train(&folds, fold));
    }
    let folds = play_all(models, misses.is_some());
    report("held-out sources", &folds.iter().flatten().collect::<Vec<_>>(), misses, log)?;
    Ok(train(&folds, FOLDS))
}
