//! Plays labelled conversations as `tieout ask` would, and says at which stage each miss was lost.

use std::collections::BTreeMap;
use std::io::Write;

use tieout_core::{Outcome, Turn};
use tieout_lang::rank::Example;
use tieout_plan_history::{Model, Parse, READINGS, SKETCHES, recall};

use super::labelled::{Conversation, outcome};
use super::score::LEAST_CONFIDENCE;
use super::worlds::World;
use super::{Failure, Judge};
use crate::questions::{Tally, Verdict};

/// How many times more sketches and readings are tried for a miss.
const WIDER: usize = 4;

pub(super) struct Played {
    /// For the gate.
    pub example: Example,
    set: usize,
    verdict: Verdict,
    is_unanswerable: bool,
    is_refused: bool,
    /// Of an answer that was not refused, with whether it is right.
    confidence: Option<(f64, bool)>,
    /// The stage that lost it, and a line about it.
    miss: Option<(&'static str, String)>,
}

pub(super) fn play(world: &World, conversation: &Conversation, model: &Model, explains: bool) -> Vec<Played> {
    let (mut turns, mut played, mut is_astray) = (Vec::<Turn>::new(), Vec::new(), false);
    for (text, judge) in &conversation.turns {
        let mut judged = model.judge(&world.sheets, text, &turns);
        let fits = |outcome: &Option<(Outcome, bool)>| match (judge, outcome) {
            (Some(judge), Some((outcome, is_percent))) => judge(outcome, *is_percent),
            (judge, outcome) => judge.is_none() && outcome.is_none(),
        };
        let mut right: Vec<bool> = judged.outcomes.iter().map(fits).collect();
        let is_right = right.get(judged.chosen) == Some(&true);
        let (is_listed, is_refused) = (right.contains(&true), judged.proposal.refusal.is_some());
        let plan = judged.proposal.plans.into_iter().next();
        let outcome = judged.outcomes.get_mut(judged.chosen).and_then(Option::take).map(|(outcome, _)| outcome);
        let confidence = plan.as_ref().filter(|_| !is_refused && outcome.is_some()).map(|plan| plan.confidence);
        let is_answered = confidence.is_some_and(|confidence| confidence >= LEAST_CONFIDENCE);
        let verdict = match () {
            _ if is_answered && is_right || is_refused && judge.is_none() => Verdict::Right,
            _ if is_answered => Verdict::Wrong,
            _ => Verdict::Declined,
        };
        let miss = (explains && verdict != Verdict::Right).then(|| {
            let (stage, wanted) = match judge {
                None => ("no answer", String::new()),
                Some(_) if is_right => ("gate", String::new()),
                Some(judge) => lost_at(world, model, text, &turns, judge, is_listed),
            };
            let stage = if is_astray && stage != "gate" && judge.is_some() { "turn before" } else { stage };
            let before = turns.last().map_or(String::new(), |turn| format!("[{}] ", turn.question));
            let read = plan
                .as_ref()
                .map_or(String::new(), |plan| format!("{:.2} {:.130}", plan.confidence, plan.program.text));
            let verdict = if is_refused { "refused".into() } else { verdict.to_string() };
            (stage, format!("{} {stage}, {verdict}: {before}{text} | {read}{wanted}", conversation.set + 1))
        });
        is_astray = judge.is_some() && !is_right;
        right.extend([judge.is_some() && !is_listed, judge.is_none()]);
        right.truncate(judged.doubts.len());
        played.push(Played {
            example: Example { candidates: judged.doubts, right, weight: 1.0 },
            set: conversation.set,
            verdict,
            is_unanswerable: judge.is_none(),
            is_refused,
            confidence: confidence.map(|confidence| (confidence, is_right)),
            miss,
        });
        turns.push(Turn { question: text.clone(), plan, outcome: outcome.filter(|_| is_answered) });
    }
    played
}

/// The stage at which a reading that gives the labelled answer was lost, and its sketch if there is one.
fn lost_at(
    world: &World,
    model: &Model,
    text: &str,
    turns: &[Turn],
    judge: &Judge,
    is_listed: bool,
) -> (&'static str, String) {
    let past = recall(turns);
    let search = |width: usize| {
        let parse = Parse::new(&world.sheets, text, &past)?;
        let beliefs = model.sketches.beliefs(&parse, width * SKETCHES);
        let found =
            parse.candidates(&beliefs.sketches, beliefs.ellipsis, width * READINGS).into_iter().find(|found| {
                outcome(world, &found.reading).is_some_and(|(outcome, is_percent)| judge(&outcome, is_percent))
            })?;
        Some(format!(" | {}", found.reading.sketch.names().join(" ")))
    };
    match search(1) {
        Some(sketch) => (if is_listed { "ranking" } else { "far down" }, sketch),
        None => search(WIDER).map_or(("no reading", String::new()), |sketch| ("search", sketch)),
    }
}

pub(super) fn report(
    name: &str,
    played: &[&Played],
    misses: Option<&mut Vec<String>>,
    log: &mut dyn Write,
) -> Result<(), Failure> {
    let mut tally = Tally::default();
    played.iter().for_each(|turn| tally.add(turn.verdict));
    let count = |test: &dyn Fn(&Played) -> bool| played.iter().filter(|turn| test(turn)).count();
    writeln!(log, "{name}: {tally}")?;
    let mut sets: BTreeMap<usize, Tally> = BTreeMap::new();
    played.iter().for_each(|turn| sets.entry(turn.set).or_default().add(turn.verdict));
    for (set, tally) in sets.iter().filter(|_| sets.len() > 1) {
        writeln!(log, "  set {}: {tally}", set + 1)?;
    }
    writeln!(
        log,
        "  {} ranked first; {} of {} refusals were among the {} turns without an answer",
        count(&|turn| !turn.is_unanswerable && turn.example.right.first() == Some(&true)),
        count(&|turn| turn.is_refused && turn.is_unanswerable),
        count(&|turn| turn.is_refused),
        count(&|turn| turn.is_unanswerable),
    )?;
    let curve = [0.0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.9].map(|least| {
        let of =
            |wanted| count(&|turn| turn.confidence.is_some_and(|(own, is_right)| own >= least && is_right == wanted));
        format!("{least}: {}/{}", of(true), of(false))
    });
    writeln!(log, "  right/wrong answers from a confidence of {}", curve.join(", "))?;
    if let Some(misses) = misses {
        let mut stages: BTreeMap<&str, usize> = BTreeMap::new();
        for (stage, line) in played.iter().filter_map(|turn| turn.miss.as_ref()) {
            *stages.entry(stage).or_default() += 1;
            misses.push(line.clone());
        }
        writeln!(log, "  misses by stage: {stages:?}")?;
    }
    Ok(())
}
