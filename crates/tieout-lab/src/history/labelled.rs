//! Learns from questions that have an answer but no reading: searches for the readings that give the answer.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tieout_core::{Outcome, Unit, Value};
use tieout_plan_history::{Model, Parse, Past, Reading, evaluate, lower};

use super::worlds::World;
use super::{Failure, Judge, Lesson, Target, sample};
use crate::{questions, transient};

const SKETCHES: usize = 30;
const READINGS: usize = 80;
/// How many of the best-ranked readings are run.
const TRIED: usize = 25;
/// Questions over exports are few, and are the kind that users ask.
const SET_WEIGHT: f32 = 4.0;

pub(super) struct Conversation {
    pub world: usize,
    /// The position of its set, for scores by set.
    pub set: usize,
    /// No judge where the data cannot answer.
    pub turns: Vec<(String, Option<Judge>)>,
    /// Labels may be wrong, so a reading that fits one only by leaving words out is not believed.
    pub is_noisy: bool,
}

pub(super) fn of_sets(sets: &[PathBuf], worlds: &mut Vec<World>) -> Result<Vec<Conversation>, Failure> {
    let (mut all, mut sources, first) = (Vec::new(), Vec::new(), worlds.len());
    let loaded = sets.iter().map(|set| questions::load(set)).collect::<Result<Vec<_>, _>>()?;
    for (set, dialogue) in (0..).zip(loaded).flat_map(|(set, all)| all.into_iter().map(move |one| (set, one))) {
        if !sources.contains(&dialogue.sources) {
            worlds.push(World::read(&dialogue.sources)?);
            sources.push(dialogue.sources.clone());
        }
        let turn = |question: questions::Question| {
            let (text, is_answerable) = (question.q.clone(), !question.expect.is_null());
            let judge: Judge =
                Arc::new(move |outcome, is_percent| question.accepts(&outcome.to_json(), 1.0, is_percent));
            (text, is_answerable.then_some(judge))
        };
        let world = first + sources.iter().position(|known| *known == dialogue.sources).unwrap_or(0);
        all.push(Conversation { world, set, turns: dialogue.turns.into_iter().map(turn).collect(), is_noisy: false });
    }
    Ok(all)
}

pub(super) fn of_timelines(
    folder: &Path,
    left_out: &[String],
    worlds: &mut Vec<World>,
) -> Result<Vec<Conversation>, Failure> {
    let mut all = Vec::new();
    for entity in transient::load(folder)?.into_iter().filter(|entity| !left_out.contains(&entity.category)) {
        worlds.push(World::read(&[entity.timeline])?);
        for case in entity.cases {
            let judge: Judge =
                Arc::new(move |outcome, is_percent| transient::is_exact(&outcome.to_json(), is_percent, &case.answer));
            all.push(Conversation {
                world: worlds.len() - 1,
                set: 0,
                turns: vec![(case.question, Some(judge))],
                is_noisy: true,
            });
        }
    }
    Ok(all)
}

/// A reading's outcome, and whether it is a percentage. `None` where the planner would decline.
pub(super) fn outcome(world: &World, reading: &Reading) -> Option<(Outcome, bool)> {
    let sheet = &world.sheets[reading.sheet];
    let program = lower(sheet, reading).ok()?.program;
    Some((evaluate(&program, sheet.table()).filter(|outcome| !outcome.is_blank())?, program.unit == Unit::Percent))
}

pub(super) fn lessons(
    worlds: &[World],
    conversations: &[Conversation],
    model: &Model,
    misses: &mut Vec<String>,
) -> Vec<Lesson> {
    let mut lessons = Vec::new();
    for conversation in conversations {
        let (world, mut past) = (&worlds[conversation.world], Vec::new());
        for (text, judge) in &conversation.turns {
            let Some(parse) = Parse::new(&world.sheets, text, &past) else { continue };
            let beliefs = model.sketches.beliefs(&parse, SKETCHES);
            let candidates = parse.candidates(&beliefs.sketches, beliefs.ellipsis, READINGS);
            let mut ranked: Vec<_> =
                candidates.iter().map(|found| (model.readings.score(&found.features), found)).collect();
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            let Some(&(best_score, best)) = ranked.first() else { continue };
            let weight = if conversation.is_noisy { 0.5 } else { SET_WEIGHT };
            let mut learn = |target, right| {
                let sample = sample(&parse, right, weight);
                lessons.push(Lesson {
                    world: conversation.world,
                    text: text.clone(),
                    past: past.clone(),
                    target,
                    fold: conversation.world,
                    sample,
                });
            };
            let Some(judge) = judge else {
                // A date or a field that a snapshot lacks is declined by the right reading itself.
                let is_declined = best.left_over() == 0 && outcome(world, &best.reading).is_none();
                let reading = best.reading.clone();
                if is_declined {
                    learn(Target::Reading(reading.clone()), vec![reading.sketch])
                } else {
                    learn(Target::Lacking, Vec::new())
                }
                past.insert(0, Past::new(reading, None));
                continue;
            };
            let tried = ranked.iter().take(TRIED);
            let is_credible = |score: f32, left: u32| {
                (!conversation.is_noisy || left <= best.left_over()) && score > best_score - 8.0
            };
            let mut right =
                tried.filter(|(score, found)| is_credible(*score, found.left_over())).filter_map(|(score, found)| {
                    let (outcome, _) =
                        outcome(world, &found.reading).filter(|(outcome, is_percent)| judge(outcome, *is_percent))?;
                    // Half of all readings give the right truth value.
                    let is_truth = matches!(outcome.single(), Some(Value::Bool(_)));
                    (!is_truth || *score > best_score - 4.0).then_some((*score, &found.reading, outcome))
                });
            let first = right.next();
            if first.as_ref().is_none_or(|(score, ..)| *score < best_score) {
                let found = first.as_ref().map(|(_, reading, _)| reading.sketch.names());
                misses.push(format!("{text} | ranked first {:?} | right {found:?}", best.reading.sketch.names()));
            }
            let Some((score, reading, outcome)) = first else {
                past.insert(0, Past::new(best.reading.clone(), None));
                continue;
            };
            let close = right.take_while(|(other, ..)| *other > score - 2.0).map(|(_, other, _)| other.sketch);
            learn(Target::Answer(judge.clone()), [reading.sketch].into_iter().chain(close).collect());
            past.insert(0, Past::new(reading.clone(), Some(&outcome)));
        }
    }
    lessons
}
