//! Lets the parser be written as straight code, and still try every reading.
//!
//! Wherever it must decide, the parser asks a [`Chooser`]. Running it again with other decisions gives other readings.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use tieout_lang::rank::Key;

/// The most readings that are tried for one question.
const MOST_READINGS: usize = 100;
/// Readings that cost more than this beyond the usual one are not tried.
const MOST_COST: f32 = 8.5;
/// Nor are those whose choices alone cost this much more than the best reading so far.
const MOST_BEHIND: f32 = 4.8;

#[derive(Debug, Clone)]
pub struct Choice {
    pub name: &'static str,
    /// What was chosen, for the ranker's features.
    pub option: &'static str,
    /// The token that the choice is about, if any.
    pub at: Option<usize>,
    /// The sentence in which it was made.
    pub sentence: usize,
    pub cost: f32,
    /// What else the ranker should know of the option.
    pub traits: Vec<Key>,
    taken: usize,
    costs: Vec<f32>,
}

#[derive(Debug, Default)]
pub struct Chooser {
    script: Vec<usize>,
    pub made: Vec<Choice>,
    pub sentence: usize,
}

impl Chooser {
    /// One of the named options. The cheapest is the usual one.
    pub fn choose(&mut self, name: &'static str, at: Option<usize>, options: &[(&'static str, f32)]) -> usize {
        if options.len() < 2 {
            return 0;
        }
        let least = options.iter().map(|(_, cost)| *cost).fold(f32::MAX, f32::min);
        let costs: Vec<f32> = options.iter().map(|(_, cost)| cost - least).collect();
        let usual = costs.iter().position(|cost| *cost == 0.0).unwrap_or(0);
        let taken = self.script.get(self.made.len()).copied().filter(|taken| *taken < options.len()).unwrap_or(usual);
        let (option, cost, sentence) = (options[taken].0, costs[taken], self.sentence);
        self.made.push(Choice { name, option, at, sentence, cost, traits: Vec::new(), taken, costs });
        taken
    }

    /// Tells the ranker more of the option just taken, which must have been one of several.
    pub fn describe(&mut self, traits: impl IntoIterator<Item = Key>) {
        if let Some(choice) = self.made.last_mut() {
            choice.traits.extend(traits);
        }
    }

    /// Yes or no: `usual`, unless the reading pays `cost` for the opposite.
    pub fn whether(&mut self, name: &'static str, usual: bool, cost: f32) -> bool {
        let costs = if usual { [cost, 0.0] } else { [0.0, cost] };
        self.choose(name, None, &[("no", costs[0]), ("yes", costs[1])]) == 1
    }
}

/// Runs `parse` with the cheapest sets of decisions, cheapest first. It gives a result, and what that costs in all.
pub fn explore<T>(mut parse: impl FnMut(&mut Chooser) -> (T, f32)) -> Vec<T> {
    let mut waiting = BinaryHeap::from([Reverse((0_u32, Vec::new()))]);
    let (mut results, mut least) = (Vec::new(), MOST_COST);
    while let Some(Reverse((spent, script))) = waiting.pop()
        && results.len() < MOST_READINGS
        && spent as f32 / 100.0 <= least + MOST_BEHIND
    {
        let fixed = script.len();
        let mut chooser = Chooser { script, ..Chooser::default() };
        let (result, cost) = parse(&mut chooser);
        least = least.min(cost);
        for (position, choice) in chooser.made.iter().enumerate().skip(fixed) {
            for (option, cost) in choice.costs.iter().enumerate().filter(|(option, _)| *option != choice.taken) {
                let total = spent + (cost * 100.0) as u32;
                if total <= (MOST_COST * 100.0) as u32 {
                    let script = chooser.made[..position].iter().map(|made| made.taken).chain([option]);
                    waiting.push(Reverse((total, script.collect())));
                }
            }
        }
        results.push(result);
    }
    results
}
