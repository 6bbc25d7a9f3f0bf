//! Judges the best reading: is it right, is it wrong, or does the report hold no answer?

use tieout_lang::Vector;
use tieout_lang::rank::{Example, Features, Key, Ranker};

use crate::model::Reading;
use crate::periods::YearFit;
use crate::question::{Cue, Mask, mask_of, positions};
use crate::scene::{Scene, bucket, shape};
use crate::search::{Search, Source};
use crate::{Calc, Field};

/// Reports that training has not met are harder than those it has, so the odds of being right are divided by this.
const CAUTION: f32 = 1.5;

#[derive(Debug, Clone, Copy, Default)]
pub struct Chances {
    pub right: f32,
    pub unanswerable: f32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    Right,
    Wrong,
    Unanswerable,
}

const VERDICTS: [Verdict; 3] = [Verdict::Right, Verdict::Wrong, Verdict::Unanswerable];

pub(crate) fn chances(judges: &[Ranker], search: &Search, readings: &[Reading]) -> Chances {
    let Some(best) = readings.first() else { return Chances { right: 0.0, unanswerable: 1.0 } };
    let Some(judge) = judges.first() else { return Chances { right: best.chance, unanswerable: 0.0 } };
    let chances = judge.probabilities(&candidates(search, readings));
    let right = chances[0] / (chances[0] + (1.0 - chances[0]) * CAUTION);
    Chances { right, unanswerable: chances[2] }
}

pub(crate) fn example(search: &Search, readings: &[Reading], verdict: Verdict, weight: f32) -> Example {
    Example { candidates: candidates(search, readings), right: VERDICTS.map(|other| other == verdict).to_vec(), weight }
}

fn candidates(search: &Search, readings: &[Reading]) -> Vec<Features> {
    let signs = signs(search, readings);
    let for_verdict = |verdict: usize| {
        let mut features = Features::default();
        signs.iter().for_each(|(key, value)| features.wide_value(key.and(verdict), *value));
        features
    };
    (0..VERDICTS.len()).map(for_verdict).collect()
}

/// The question's content words that nothing in a calculation explains.
pub(crate) fn unexplained(scene: &Scene, calc: &Calc) -> Mask {
    let question = &scene.question;
    let links = calc.figures().into_iter().filter_map(|figure| scene.link_of(figure));
    let mut explained = links.fold(0, |all, link| all | link.all);
    if calc.as_figure().is_none() {
        explained |= question.numbers.iter().fold(0, |all, number| all | mask_of(number.span.clone()));
    }
    if matches!(calc, Calc::Series(_) | Calc::Best(..)) {
        explained |= question.cue(Cue::Segment);
    }
    let operators = question.clauses.iter().fold(0, |all, clause| all | clause.operator);
    question.content & !explained & if calc.as_figure().is_some() { Mask::MAX } else { !operators }
}

/// The signs for and against the best reading. There are few examples to learn from, so the judge is linear.
fn signs(search: &Search, readings: &[Reading]) -> Vec<(Key, f32)> {
    let (scene, best) = (search.scene, &readings[0]);
    let (question, candidate) = (&scene.question, &search.candidates[best.candidate]);
    let mut signs: Vec<(Key, f32)> = Vec::new();
    let whole = scene.index.is_whole();
    let mut sign = |key: Key, value: f32| signs.extend([(key, value), (key.and(whole), value)]);
    let odds = |chance: f32| (chance.clamp(1e-3, 0.999) / (1.0 - chance.clamp(1e-3, 0.999))).ln();
    sign(Key::of("bias"), 1.0);
    sign(Key::of("odds"), odds(best.chance) / 2.0);
    sign(Key::of("runner-up"), readings.get(1).map_or(0.0, |second| second.chance * 2.0));
    sign(Key::of("form").and(candidate.form as usize), 1.0);
    let missed = unexplained(scene, &best.calc);
    let links: Vec<_> = best.calc.figures().into_iter().filter_map(|figure| scene.link_of(figure)).collect();
    let (own, loose) = links.iter().fold((0, 0), |(own, loose), link| (own | link.own, loose | link.loose));
    let count = |mask: Mask| mask.count_ones() as f32;
    let content = count(question.content).max(1.0);
    let is_lookup = best.calc.as_figure().is_some();
    sign(Key::of("missed").and(count(missed).min(3.0) as usize).and(content > 3.0), 1.0);
    sign(Key::of("missed share"), 2.0 * count(missed) / content);
    sign(Key::of("missed unknown"), count(missed & !scene.known & !loose).min(2.0));
    sign(Key::of("missed known"), count(missed & scene.known & !loose).min(2.0));
    sign(Key::of("missed rare"), positions(missed & !loose).map(|at| scene.weight(at)).fold(0.0, f32::max));
    let text = |at: usize| question.tokens.get(at).map_or("", |token| token.text.as_str());
    // A name, or a word that narrows the item down, matters more than a stray verb.
    let narrows = |at: &usize| {
        own >> at & 2 != 0 || ["in", "from", "for", "by", "about", "just"].contains(&text(at.wrapping_sub(1)))
    };
    let is_verbal = |at: &usize| ["ed", "ing", "ly"].iter().any(|ending| text(*at).ends_with(ending));
    sign(Key::of("missed name"), count(missed & question.proper).min(1.0));
    sign(Key::of("missed narrowing"), f32::from(positions(missed & !loose).any(|at| narrows(&at))));
    sign(Key::of("missed verbs"), f32::from(missed != 0 && positions(missed).all(|at| is_verbal(&at))));
    sign(Key::of("missed all"), f32::from(missed != 0 && missed == question.content));
    let (around, rows) = links.iter().fold((0, 0), |(around, rows), link| {
        (around | link.context.totals | link.context.copies, rows | link.context.rows)
    });
    sign(Key::of("missed nowhere near"), count(missed & !around & !loose).min(2.0));
    sign(Key::of("missed another row"), f32::from(missed & rows & !around != 0));
    let closeness = links.iter().map(|link| link.context.closeness).fold(0.0, f32::max);
    sign(Key::of("missed but close"), if missed == 0 { 0.0 } else { 3.0 * closeness });
    sign(Key::of("missed owner"), f32::from(positions(missed).any(|at| text(at + 1) == "'")));
    sign(
        Key::of("missed stranger"),
        f32::from(positions(missed & !scene.known).any(|at| Vector::of(text(at)).is_none())),
    );
    // The verb of "how many people work in Canada" is not what is asked for, but "Canada" is.
    let is_last = |at: usize| question.content >> at == 1;
    sign(Key::of("missed last"), f32::from(positions(missed & !around).any(is_last)));
    sign(
        Key::of("missed first"),
        f32::from(missed & !around & question.content & question.content.wrapping_neg() != 0),
    );
    sign(Key::of("cited").and(links.iter().map(|link| scene.citation(scene.figure(link.id))).min().unwrap_or(0)), 0.6);
    let accord = scene.accord(&best.calc);
    accord.signs.iter().for_each(|key| sign(*key, 0.6));
    sign(Key::of("unserved"), accord.unserved.min(2) as f32);
    sign(Key::of("unasked").and(accord.is_like_last), f32::from(!accord.is_asked));
    sign(Key::of("only around"), 2.0 * count(question.content & !own & !missed) / content);
    sign(
        Key::of("nothing said").and(own & question.content == 0).and(question.content == 0).and(scene.past.is_empty()),
        1.0,
    );
    let unmet = question.measures.iter().filter(|(_, mask)| links.iter().all(|link| link.named & mask == 0));
    sign(Key::of("measure unmet"), unmet.clone().count().min(2) as f32);
    sign(Key::of("measure nowhere"), f32::from(unmet.clone().any(|(_, mask)| mask & missed & !around != 0)));
    sign(Key::of("measure missed"), unmet.filter(|(_, mask)| mask & !own != 0).count().min(2) as f32);
    let fresh: Vec<_> = links.iter().filter(|link| scene.kin(scene.figure(link.id), scene.focus()) & 1 == 0).collect();
    let precision = fresh.iter().map(|link| scene.precision(link).max(link.recalled[0].1)).fold(1.0, f32::min);
    let in_prose = fresh.iter().any(|link| scene.figure(link.id).table().is_none());
    sign(Key::of("precision").and(bucket(precision, &[0.05, 0.35, 0.65, 0.95])).and(in_prose), 1.0);
    let is_unasked = |field| {
        fresh
            .iter()
            .any(|link| !scene.index.phrase(scene.figure(link.id), field).is_bare() && link.field(field).mask == 0)
    };
    sign(Key::of("unasked part"), f32::from(is_unasked(Field::Members)));
    sign(Key::of("unasked column"), f32::from(is_unasked(Field::Header)));
    sign(Key::of("all main"), f32::from(links.iter().all(|link| scene.figure(link.id).is_main)));
    sign(Key::of("misaligned"), f32::from(links.iter().any(|link| !link.fit.is_aligned())));
    sign(Key::of("inexact"), f32::from(!links.iter().any(|link| link.fit.is_exact())));
    sign(Key::of("undated"), f32::from(links.iter().any(|link| link.fit.year == YearFit::UnknownButNamed)));
    sign(Key::of("period unmet"), f32::from(scene.wanted.unmet(question, scene.index, &best.calc.figures()).is_some()));
    sign(Key::of("repeats"), f32::from(scene.past.first().is_some_and(|past| past.whole == best.calc)));
    let chance =
        |at: &usize| if let Source::Link(link) = search.operands[*at].source { search.chances[link] } else { 0.0 };
    sign(Key::of("retrieved"), candidate.operands.iter().map(chance).fold(0.0, f32::min).max(-8.0) / 3.0);
    let last = scene.past.first().map(|past| shape(&past.whole)).unwrap_or_default();
    sign(Key::of("after").and(last).and(is_lookup), 0.5);
    sign(Key::of("forecast"), f32::from(question.has(Cue::Forecast)));
    for cue in question.cue_numbers() {
        sign(Key::of("cue").and(cue).and(shape(&best.calc)), 0.3);
    }
    signs.extend(positions(missed).map(|at| (Key::of("missed word").and(question.keys[at]), 1.0)));
    signs
}
