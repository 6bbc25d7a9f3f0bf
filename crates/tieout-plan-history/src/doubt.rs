//! What the gate sees: is the best reading right, is it wrong, or has the question no answer here?

use tieout_core::{Outcome, Value};
use tieout_lang::rank::{Features, Key};

use crate::decide::{Agreement, Ranking};
use crate::sketch::{Pick, Quantity};

/// The gate's classes, in the order of its candidates.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Right,
    Wrong,
    Unanswerable,
}

/// The chance of each [`Standing`] by the ranker alone.
pub(crate) fn priors(ranking: &Ranking, best: &Agreement) -> [f32; 3] {
    let (own, lacking) = (best.chance as f32, ranking.chances[ranking.candidates.len()]);
    let (right, lacking) = if best.finds_nothing() { (0.0, own + lacking) } else { (own, lacking) };
    [right, (1.0 - right - lacking).max(0.0), lacking]
}

/// The most confidence that a reading may have, whatever the gate makes of it.
pub(crate) fn ceiling(ranking: &Ranking, best: &Agreement) -> f64 {
    match ranking.inherited {
        _ if best.candidate.is_guess => 0.45,
        // Giving another date or name does not mend a question that was misread.
        Some(inherited) if inherited < 0.5 && carries_on(ranking, best) => inherited + 0.1,
        _ => 1.0,
    }
}

/// Whether it takes what is asked from the turn before, and not only who or when.
fn carries_on(ranking: &Ranking, best: &Agreement) -> bool {
    best.candidate.keeps_column || ranking.ellipsis > 0.5 && !best.candidate.names_column
}

/// One set of features for each [`Standing`]. There must be an agreement.
pub(crate) fn features(ranking: &Ranking, agreements: &[Agreement]) -> Vec<Features> {
    let traits = traits(ranking, agreements);
    let describe = |(class, prior): (usize, f32)| {
        let mut features = Features::default();
        features.wide_value("prior", prior.max(0.002).ln());
        traits.iter().for_each(|(key, value)| features.wide_value(key.and(class), *value));
        features
    };
    priors(ranking, &agreements[0]).into_iter().enumerate().map(describe).collect()
}

fn traits(ranking: &Ranking, agreements: &[Agreement]) -> Vec<(Key, f32)> {
    let (best, parse) = (&agreements[0], ranking.parse);
    let (candidate, sketch) = (best.candidate, best.candidate.reading.sketch);
    let among_readings = best.chance / agreements.iter().map(|agreed| agreed.chance).sum::<f64>().max(1e-9);
    let mut traits = vec![
        (Key::of("bias"), 1.0),
        (Key::of("share"), 2.0 * among_readings as f32 - 1.0),
        (Key::of("misread"), 2.0 * ranking.chances[ranking.candidates.len() + 1]),
        (Key::of("finds nothing").and(best.finds_nothing()).and(candidate.left_over().min(1) as usize), 1.0),
        (Key::of("skips a name").and(candidate.skips_a_name), 1.0),
        (Key::of("guess").and(candidate.is_guess), 1.0),
        (Key::of("repeats").and(parse.repeats(&candidate.reading)), 1.0),
    ];
    let size = best.outcome.as_ref().map_or("none", size);
    let is_of_one = matches!(sketch.pick, Pick::Top | Pick::Which) || sketch.asks_when();
    let is_counted = matches!(sketch.quantity, Quantity::Rows | Quantity::Share);
    traits.push((Key::of(size), 0.7));
    traits.push((Key::of(size).and(is_of_one).and(is_counted).and(candidate.reading.filters.is_empty()), 0.7));
    // A follow-up is no surer than what it builds on.
    if let Some(inherited) = ranking.inherited {
        let doubt = 2.0 * (1.0 - inherited as f32);
        traits.push((Key::of("inherited").and(candidate.leans_back()), doubt));
        traits.push((Key::of("inherited question").and(carries_on(ranking, best)), doubt));
        traits.push((Key::of("follows").and(candidate.leans_back()), 0.7));
    }
    let asks_for_more = parse.question.says(&["opinion", "why", "future", "command"]);
    traits.push((Key::of("asks for more than data").and(asks_for_more), 1.0));
    traits.extend(&candidate.doubts);
    traits
}

fn size(outcome: &Outcome) -> &'static str {
    match (outcome.single(), outcome.rows.len()) {
        _ if outcome.is_blank() => "blank",
        (Some(Value::Bool(true)), _) => "true",
        (Some(Value::Bool(false)), _) => "false",
        (Some(value), _) if value.as_number() == Some(0.0) => "zero",
        (Some(_), _) => "one",
        _ if outcome.columns.len() > 1 => "table",
        (_, ..=9) => "few",
        _ => "many",
    }
}
