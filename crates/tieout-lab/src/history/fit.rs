//! Fits the sketch classifier and the ranker of readings.

use std::io::Write;
use std::ops::Range;

use tieout_lang::rank::Example;
use tieout_plan_history::{Model, Parse, READINGS, Reading, SKETCHES, Sample, SketchModel};

use super::labelled::outcome;
use super::worlds::World;
use super::{Failure, Lesson, Target};

pub(super) const FOLDS: usize = 4;
/// How many lessons the rough ranker learns from.
const FEW: usize = 2000;

/// One sketch model for each of these folds, trained without it. A fold past the last leaves nothing out.
fn sketch_models(lessons: &[Lesson], folds: Range<usize>, seed: u64) -> Vec<SketchModel> {
    let without = |fold: usize| {
        let samples: Vec<&Sample> =
            lessons.iter().filter(|lesson| lesson.fold % FOLDS != fold).map(|lesson| &lesson.sample).collect();
        SketchModel::train(&samples, seed)
    };
    folds.map(without).collect()
}

/// The candidates of a lesson, followed by the two abstentions: "the data lacks it" and "misread".
fn example(worlds: &[World], lesson: &Lesson, sketches: &SketchModel) -> Option<Example> {
    let parse = Parse::new(&worlds[lesson.world].sheets, &lesson.text, &lesson.past)?;
    let beliefs = sketches.beliefs(&parse, SKETCHES);
    let candidates = parse.candidates(&beliefs.sketches, beliefs.ellipsis, READINGS);
    let is_right = |reading: &Reading| match &lesson.target {
        Target::Reading(right) => reading == right,
        Target::Lacking => false,
        Target::Answer(judge) => {
            let gives_answer = || {
                outcome(&worlds[lesson.world], reading).is_some_and(|(outcome, is_percent)| judge(&outcome, is_percent))
            };
            lesson.sample.right.contains(&reading.sketch) && gives_answer()
        }
    };
    let mut right: Vec<bool> = candidates.iter().map(|candidate| is_right(&candidate.reading)).collect();
    let is_lacking = matches!(lesson.target, Target::Lacking);
    right.extend([is_lacking, !is_lacking && !right.contains(&true)]);
    let candidates = candidates.into_iter().map(|candidate| candidate.features).chain(parse.abstentions()).collect();
    Some(Example { candidates, right, weight: lesson.sample.weight })
}

/// A rough model, good enough to search for the readings of labelled questions.
pub(super) fn quickly(worlds: &[World], lessons: &[Lesson], seed: u64) -> Model {
    let without_first = sketch_models(lessons, 0..1, seed).remove(0);
    let unseen = lessons.iter().filter(|lesson| lesson.fold % FOLDS == 0).take(FEW);
    let examples: Vec<Example> = unseen.filter_map(|lesson| example(worlds, lesson, &without_first)).collect();
    Model {
        sketches: sketch_models(lessons, FOLDS..FOLDS + 1, seed).remove(0),
        readings: Model::fit_readings(&examples, seed),
        ..Model::default()
    }
}

/// The model without its gate, and for each fold one that has not met that fold's labelled questions.
///
/// The classifier learns from all the lessons, and the ranker from the last `ranked`.
pub(super) fn models(
    worlds: &[World],
    lessons: &[Lesson],
    ranked: usize,
    seed: u64,
    log: &mut dyn Write,
) -> Result<(Model, Vec<Model>), Failure> {
    let mut models = sketch_models(lessons, 0..FOLDS + 1, seed);
    // Users' wording is sometimes new and sometimes not, so the ranker sees both.
    let sketches_for =
        |at: usize, lesson: &Lesson| &models[if at.is_multiple_of(3) { FOLDS } else { lesson.fold % FOLDS }];
    let last = lessons.iter().rev().take(ranked).enumerate();
    let (folds, examples): (Vec<usize>, Vec<Example>) =
        last.filter_map(|(at, lesson)| Some((lesson.fold, example(worlds, lesson, sketches_for(at, lesson))?))).unzip();
    let readings = Model::fit_readings(&examples, seed);
    let is_reached = |example: &&Example| example.right.last() == Some(&false);
    let reached = 100.0 * examples.iter().filter(is_reached).count() as f64 / examples.len() as f64;
    writeln!(log, "on the training questions: oracle {reached:.1}%")?;
    let halves = [0, 1].map(|half| {
        let others = examples.iter().zip(&folds).filter(|(_, fold)| *fold % 2 != half);
        Model::fit_readings(others.map(|(example, _)| example), seed)
    });
    let whole = Model { sketches: models.remove(FOLDS), readings, ..Model::default() };
    let without = |(fold, sketches): (usize, SketchModel)| Model {
        sketches,
        readings: halves[fold % 2].clone(),
        ..Model::default()
    };
    Ok((whole, models.into_iter().enumerate().map(without).collect()))
}
