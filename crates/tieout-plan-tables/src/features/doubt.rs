//! What the gate sees: is the best reading right, is it wrong, or has the question no answer here?

use tieout_lang::Vector;
use tieout_lang::rank::{Features, Key};

use super::claims::best_links;
use super::structure::{breadth, operation, result, shape, vacuity};
use super::{Describer, bucket, usage};
use crate::proof::Claim;
use crate::question::positions;
use crate::search::Candidate;

/// Words in the names of the rules that take something over from an earlier turn.
const INHERITING: [&str; 10] =
    ["keep", "earlier", "answer", "swap", "recombine", "older", "edited", "recent values", "as before", "shift"];

/// The gate's classes, in the order of its candidates.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Right,
    Wrong,
    Unanswerable,
}

impl Describer<'_> {
    /// One set of features for each [`Standing`]. `belief` is the ranker's in the best answer and the next.
    pub fn doubt(&self, best: &Candidate, belief: [f32; 2]) -> Vec<Features> {
        let traits = self.doubts(best, belief);
        let describe = |class: usize| {
            let mut features = Features::default();
            for (key, value, is_common) in &traits {
                if *is_common {
                    features.deep_value(key.and(class), *value)
                } else {
                    features.wide_value(key.and(class), *value)
                }
            }
            features
        };
        (0..3).map(describe).collect()
    }

    fn doubts(&self, best: &Candidate, [first, second]: [f32; 2]) -> Vec<(Key, f32, bool)> {
        let question = &self.context.question;
        let (mut traits, score) = (Vec::new(), -2.5 * best.proof.cost);
        let mut common = |key: Key, value: f32| traits.push((key, value, true));
        let odds = |chance: f32| (chance.clamp(1e-4, 0.9999) / (1.0 - chance.clamp(1e-4, 0.9999))).ln() / 2.5;
        common("bias".into(), 1.0);
        common("belief".into(), odds(first));
        common("margin".into(), first - second);
        common("prior".into(), best.prior.max(-3.0));
        let left = question.all() & !best.proof.covered & !usage::implied_tokens(self.context, &best.frame);
        common(Key::of("mixed").and(usage::mixes_indicators(self.context, &best.frame)), 1.0);
        common("own belief".into(), odds(best.belief));
        common("score".into(), (score / 5.0).clamp(-3.0, 3.0));
        let content = positions(left).filter(|at| question.weight(1 << at) > 0.5).count();
        common(Key::of("left over").and(bucket(content, &[0, 1, 2, 4])), 1.0);
        common("share left".into(), 3.0 * question.weight(left) / question.weight(question.all()).max(0.1));
        let claims = || best.proof.claims().map(|id| &self.claims[id]);
        let weakest = claims().filter_map(|claim| claim.found).map(|found| found.quality).fold(1.0, f32::min);
        common("weakest link".into(), 3.0 * (1.0 - weakest));
        let names = |rules: &[&str]| claims().any(|claim| claim.tokens != 0 && rules.contains(&claim.rule));
        let grounds = Key::of("grounds")
            .and(names(&["measure", "shown", "formula", "flag", "counted values"]))
            .and(names(&["count"]));
        let is_unknown =
            |at: &usize| question.weight(1 << at) > 0.5 && !question.is_cue(*at) && question.kind(*at).is_none();
        let unknown = positions(left)
            .filter(is_unknown)
            .filter(|at| best_links(self.context, 1 << at).iter().all(|q| *q < 0.6))
            .count();
        common(grounds.and(unknown.min(2)), 1.0);
        common(Key::of("length").and(self.length()).and(unknown.min(2)), 1.0);
        common(Key::of("blank").and(best.trial.is_blank()).and(best.absent.is_some()), 1.0);
        for key in [
            shape(&best.frame),
            operation(best.frame.metric.as_deref()),
            result(best),
            breadth(best),
            vacuity(best),
            self.after_refusal(best),
        ] {
            common(key, 0.7);
        }
        self.placements(&best.frame).into_iter().for_each(|key| common(key, 0.7));
        common(Key::of("over time").and(self.context.schema.sums_over_time(&best.frame)), 0.7);
        if let Some(last) = self.context.last() {
            self.slot_changes(&best.frame, last).into_iter().for_each(|key| common(key, 0.5));
            common(Key::of("repeats").and(best.frame == *last), 1.0);
        }
        // A reading that builds on earlier turns is only as sound as they are.
        let inherits = claims().any(|claim| INHERITING.iter().any(|word| claim.rule.contains(word)));
        for (age, earlier) in self.context.earlier.iter().enumerate().take(2).filter(|(_, it)| it.lack.is_none()) {
            let key = Key::of("earlier").and(age).and(inherits);
            common(key.and(earlier.was_answered), 1.0);
            common(key.and("doubt"), 3.0 * (1.0 - earlier.confidence));
        }
        let names_lacking = positions(left).filter(|at| question.is_name(*at) && !question.is_cue(*at)).count();
        common(Key::of("names left").and(names_lacking.min(2)), 1.0);
        let strongest = |at: usize| best_links(self.context, 1 << at).into_iter().fold(0.0, f32::max);
        common("strongest link left".into(), 2.0 * positions(left).map(strongest).fold(0.0, f32::max));
        let shortfall =
            |claim: &Claim| Some(positions(claim.tokens).map(strongest).fold(0.0, f32::max) - claim.found?.quality);
        common("link outdone".into(), 4.0 * claims().filter_map(shortfall).fold(0.0, f32::max));
        for claim in claims() {
            common(Key::of(claim.rule), 0.5);
            if claim.tokens == 0 {
                common(Key::of(claim.rule).and(unknown > 0), 0.5);
            }
            if let Some(found) = claim.found {
                // "room rate" is not "Occupancy rate": a partial match beside an unexplained word names something else.
                let beside = (found.tokens << 1 | found.tokens >> 1) & left;
                let is_qualified = positions(beside).any(|at| is_unknown(&at));
                common(
                    Key::of("link").and(found.likeness as usize).and(found.completeness > 0.99).and(is_qualified),
                    1.0,
                );
            }
        }
        positions(left)
            .for_each(|at| common(Key::of("unexplained").and(self.classes[at]), question.weight(1 << at).max(0.4)));
        for at in positions(left).filter(is_unknown) {
            // A word near the table's subject may only name its rows; one beside a named column narrows it.
            let meaning: Vec<Vector> = Vector::of(question.word(at)).into_iter().collect();
            let base = self.context.schema.views[best.frame.view].base;
            let nearness = self.context.linker.nearness(self.context.schema, base, &meaning);
            common(Key::of("unknown, near").and((nearness * 7.0) as usize), 0.7);
            let rule_at = |at: usize| claims().find(|claim| claim.tokens >> at & 1 == 1).map_or("", |claim| claim.rule);
            common(Key::of("unknown before rule").and(rule_at(at + 1)), 0.7);
            common(Key::of("unknown after rule").and(at.checked_sub(1).map_or("", rule_at)), 0.7);
            let was_asked = self.context.asked.contains(&question.tokens[at].stem);
            common(Key::of("unknown, but answered before").and(was_asked), 1.0);
        }
        let unknown_words = positions(left).filter(is_unknown).map(|at| question.word(at));
        let all_words = question.tokens.iter().map(|token| token.text.as_str());
        for (name, meaning) in
            [("unknown meaning", Vector::of_phrase(unknown_words)), ("meaning", Vector::of_phrase(all_words))]
        {
            let parts = meaning.into_iter().flat_map(|meaning| meaning.0).enumerate();
            traits.extend(parts.map(|(axis, part)| (Key::of(name).and(axis), 1.5 * part, false)));
        }
        for at in positions(left) {
            traits.push((Key::of("unexplained word").and(self.words[at]), 1.0, false));
            if is_unknown(&at) {
                let previous = at.checked_sub(1).map_or(Key::default(), |at| self.words[at]);
                traits.push((Key::of("unknown after").and(previous), 0.7, false));
                traits.push((
                    Key::of("unknown before").and(self.classes.get(at + 1).copied().unwrap_or_default()),
                    0.7,
                    false,
                ));
            }
        }
        let worded = self.bag.iter().map(|word| Key::of("word").and(*word));
        traits.extend(worded.chain(self.openings.iter().chain(&self.concepts).copied()).map(|key| (key, 0.4, false)));
        traits
    }
}
