//! Fits the sketch classifiers and the ranker of readings.

use std::io::Write;

use tieout_lang::rank::{Example, Ranker, Settings};
use tieout_plan_history::{Model, Parse, READINGS, SKETCHES, Sketch, SketchModel};

use super::labelled::outcome;
use super::worlds::World;
use super::{Failure, Lesson, Target};

const FOLDS: usize = 4;

fn parse<'a>(worlds: &'a [World], lesson: &'a Lesson) -> Option<Parse<'a>> {
    Parse::new(&worlds[lesson.world].sheets, &lesson.text, &lesson.past)
}

/// One sketch model for each of these folds, trained without it. A fold past the last leaves nothing out.
fn sketch_models(parses: &[(&Lesson, Parse)], folds: std::ops::Range<usize>, seed: u64) -> Vec<SketchModel> {
    let settings = Settings { epochs: 3, wide_rate: 0.25, dropout: 0.25, least_examples: 3, seed, ..Settings::default() };
    let wordings: Vec<_> = parses.iter().map(|(_, parse)| parse.wording()).collect();
    let mut models = vec![SketchModel::default(); folds.len()];
    for part in 0..SketchModel::default().0.len() {
        let example = |((lesson, parse), wording): (&(&Lesson, Parse), &Vec<_>)| {
            let right: Vec<Sketch> = match &lesson.target {
                Target::Reading(reading) => vec![reading.sketch],
                Target::Lacking(sketch) => Vec::from_iter(*sketch),
                Target::Answer(_, sketches) => sketches.clone(),
            };
            let example = SketchModel::example(wording, parse.previous_sketch(), part, &right);
            (lesson.fold % FOLDS, Example { weight: lesson.weight, ..example })
        };
        let examples: Vec<(usize, Example)> = parses.iter().zip(&wordings).map(example).collect();
        for (model, left_out) in models.iter_mut().zip(folds.clone()) {
            model.0[part] = Ranker::train(examples.iter().filter(|(fold, _)| *fold != left_out).map(|(_, example)| example), &settings);
        }
    }
    models
}

/// The candidates of a lesson, followed by the two abstentions: "the data lacks it" and "misread".
fn example(worlds: &[World], lesson: &Lesson, parse: &Parse, sketches: &SketchModel) -> Example {
    let beliefs = sketches.beliefs(parse, SKETCHES);
    let candidates = parse.candidates(&beliefs.sketches, beliefs.ellipsis, READINGS);
    let is_right = |reading: &tieout_plan_history::Reading| match &lesson.target {
        Target::Reading(right) => reading == right,
        Target::Lacking(_) => false,
        Target::Answer(judge, sketches) => {
            let gives_answer = || outcome(&worlds[lesson.world], reading).is_some_and(|(outcome, is_percent)| judge(&outcome, is_percent));
            sketches.contains(&reading.sketch) && gives_answer()
        }
    };
    let mut right: Vec<bool> = candidates.iter().map(|candidate| is_right(&candidate.reading)).collect();
    let is_lacking = matches!(lesson.target, Target::Lacking(_));
    right.extend([is_lacking, !is_lacking && !right.contains(&true)]);
    let candidates = candidates.into_iter().map(|candidate| candidate.features).chain(parse.abstentions()).collect();
    Example { candidates, right, weight: lesson.weight }
}

fn ranker(examples: &[Example], seed: u64) -> Ranker {
    Ranker::train(examples, &Settings { epochs: 4, dropout: 0.05, least_examples: 3, seed, ..Settings::default() })
}

/// A rough model, good enough to search for the readings of labelled questions.
pub(super) fn quickly(worlds: &[World], lessons: &[Lesson], seed: u64) -> Model {
    let parses: Vec<_> = lessons.iter().filter_map(|lesson| Some((lesson, parse(worlds, lesson)?))).collect();
    let sketches = sketch_models(&parses, 0..1, seed).remove(0);
    let unseen = parses.iter().filter(|(lesson, _)| lesson.fold % FOLDS == 0);
    let examples: Vec<Example> = unseen.map(|(lesson, parse)| example(worlds, lesson, parse, &sketches)).collect();
    Model { sketches: sketch_models(&parses, FOLDS..FOLDS + 1, seed).remove(0), readings: ranker(&examples, seed) }
}

pub(super) fn model(worlds: &[World], lessons: &[Lesson], seed: u64, log: &mut dyn Write) -> Result<Model, Failure> {
    let parses: Vec<_> = lessons.iter().filter_map(|lesson| Some((lesson, parse(worlds, lesson)?))).collect();
    let mut models = sketch_models(&parses, 0..FOLDS + 1, seed);
    // Users' wording is sometimes new and sometimes not, so the ranker sees both.
    let sketches_for = |at: usize, lesson: &Lesson| &models[if at.is_multiple_of(3) { FOLDS } else { lesson.fold % FOLDS }];
    let examples: Vec<Example> =
        parses.iter().enumerate().map(|(at, (lesson, parse))| example(worlds, lesson, parse, sketches_for(at, lesson))).collect();
    let readings = ranker(&examples, seed);
    let is_reached = |example: &&Example| example.right.last() == Some(&false);
    let is_first = |example: &&Example| {
        let scores = example.candidates.iter().map(|features| readings.score(features));
        scores.zip(&example.right).max_by(|a, b| a.0.total_cmp(&b.0)).is_some_and(|(_, right)| *right)
    };
    let share = |count: usize| 100.0 * count as f64 / examples.len() as f64;
    let (reached, first) = (examples.iter().filter(is_reached).count(), examples.iter().filter(is_reached).filter(is_first).count());
    writeln!(log, "on the training questions: oracle {:.1}%, ranked first {:.1}%", share(reached), share(first))?;
    Ok(Model { sketches: models.remove(FOLDS), readings })
}
