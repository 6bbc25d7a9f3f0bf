//! What the gate sees: which of the likeliest answers is right, is none of them, or has the question no answer here?

use tieout_core::{Outcome, Value};
use tieout_lang::rank::{Features, Key};

use crate::decide::{Agreement, Ranking};
use crate::sketch::{Pick, Quantity};

/// How many times the odds against an answer are multiplied. The gate learns from questions that the planner was mended
/// on, and new ones are harder.
const CAUTION: f64 = 2.1;

const BEYOND_DATA: [&str; 4] = ["#opinion", "#why", "#future", "#command"];

/// By the ranker alone: the chance of each agreement, then that the question was misread, then that it has no answer.
pub(crate) fn priors(ranking: &Ranking, agreements: &[Agreement]) -> Vec<f32> {
    let lacking = ranking.chances[ranking.candidates.len()];
    let own = agreements.iter().map(|agreed| agreed.chance as f32);
    let misread = (1.0 - own.clone().sum::<f32>() - lacking).max(0.0);
    own.chain([misread, lacking]).collect()
}

/// The confidence in an answer to which the gate gives this chance.
pub(crate) fn confidence(ranking: &Ranking, agreed: &Agreement, chance: f64) -> f64 {
    let ceiling = match ranking.inherited {
        _ if agreed.candidate.is_guess => 0.45,
        // Giving another date or name does not mend a question that was misread.
        Some(inherited) if inherited < 0.5 && carries_on(ranking, agreed) => inherited + 0.2,
        _ => 1.0,
    };
    (chance / (chance + CAUTION * (1.0 - chance))).min(ceiling)
}

/// Whether it takes what is asked from the turn before, and not only who or when.
fn carries_on(ranking: &Ranking, agreed: &Agreement) -> bool {
    agreed.candidate.keeps_column || ranking.ellipsis > 0.5 && !agreed.candidate.names_column
}

/// One set of features for each of the [`priors`]. There must be an agreement.
pub(crate) fn features(ranking: &Ranking, agreements: &[Agreement]) -> Vec<Features> {
    let describe = |(at, prior): (usize, f32)| {
        let mut features = Features::default();
        let class = match agreements.get(at) {
            Some(agreed) if agreed.finds_nothing() => "nothing",
            Some(_) => "answer",
            None if at == agreements.len() => "misread",
            None => "lacking",
        };
        let prior = prior.max(0.002).ln();
        features.wide_value("prior", prior);
        features.wide_value(Key::of("prior").and(class), prior / 2.0);
        features.wide(Key::of(class).and(at == 0));
        // Whether the data lacks something shows in what the likeliest reading leaves over.
        if class != "misread" {
            let traits = traits(ranking, agreements, agreements.get(at).unwrap_or(&agreements[0]));
            traits.into_iter().for_each(|(key, value)| features.wide_value(key.and(class), value));
        }
        features
    };
    priors(ranking, agreements).into_iter().enumerate().map(describe).collect()
}

fn traits(ranking: &Ranking, agreements: &[Agreement], agreed: &Agreement) -> Vec<(Key, f32)> {
    let (parse, candidate, sketch) = (ranking.parse, agreed.candidate, agreed.candidate.reading.sketch);
    let among_readings = agreed.chance / agreements.iter().map(|agreed| agreed.chance).sum::<f64>().max(1e-9);
    let mut traits = vec![
        (Key::of("share"), 2.0 * among_readings as f32 - 1.0),
        (Key::of("misread"), 2.0 * ranking.chances[ranking.candidates.len() + 1]),
        (Key::of("finds nothing").and(agreed.finds_nothing()).and(candidate.left_over().min(1) as usize), 1.0),
        (Key::of("is refused").and(agreed.result.is_err()), 0.7),
        (Key::of("skips a name").and(candidate.skips_a_name), 1.0),
        (Key::of("guess").and(candidate.is_guess), 1.0),
        (Key::of("repeats").and(parse.repeats(&candidate.reading)), 1.0),
    ];
    let size = agreed.outcome.as_ref().map_or("none", size);
    let is_of_one = matches!(sketch.pick, Pick::Top | Pick::Which) || sketch.asks_when();
    let is_counted = matches!(sketch.quantity, Quantity::Rows | Quantity::Share);
    traits.push((Key::of(size), 0.7));
    traits.push((Key::of(size).and(is_of_one).and(is_counted).and(candidate.reading.filters.is_empty()), 0.7));
    let is_echo = agreed.outcome.as_ref().zip(ranking.last_outcome).is_some_and(|(own, last)| own.rows == last.rows);
    traits.push((Key::of("same answer").and(is_echo), 1.0));
    // A follow-up is no surer than what it builds on.
    if let Some(inherited) = ranking.inherited {
        let doubt = 2.0 * (1.0 - inherited as f32);
        traits.push((Key::of("inherited").and(candidate.leans_back()), doubt));
        traits.push((Key::of("inherited question").and(carries_on(ranking, agreed)), doubt));
        traits.push((Key::of("follows").and(candidate.leans_back()), 0.7));
    }
    for (at, symbol) in parse.views[0].links.symbols.iter().enumerate() {
        if BEYOND_DATA.contains(&symbol.as_str()) {
            traits.push((Key::of("asks for more than data"), 2.0));
            traits.push((Key::of(symbol).and(at == 0), 2.0));
        }
    }
    traits.extend(&candidate.doubts);
    traits
}

fn size(outcome: &Outcome) -> &'static str {
    match (outcome.single(), outcome.rows.len()) {
        _ if outcome.is_blank() => "blank",
        (Some(Value::Bool(true)), _) => "true",
        (Some(Value::Bool(false)), _) => "false",
        (Some(value), _) if value.as_number() == Some(0.0) => "zero",
        (Some(value), _) if value.as_number().is_some_and(|number| number < 0.0) => "negative",
        (Some(_), _) => "one",
        _ if outcome.columns.len() > 1 => "table",
        (_, ..=9) => "few",
        _ => "many",
    }
}
