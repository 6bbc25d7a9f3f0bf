//! Why a reading might be right: which words each of its parts claims.

use std::hash::Hash;
use std::ops::Add;

use rustc_hash::FxHashMap;

use tieout_lang::rank::Key;

use crate::frame::{Col, fingerprint};
use crate::link::Match;
use crate::question::Mask;

const MOST_CLAIMS: usize = 22;

/// One use of a grammar rule. Its features are the ranker's view of that rule.
#[derive(Debug, Clone)]
pub struct Claim {
    pub rule: &'static str,
    /// Empty where the question leaves the part unsaid.
    pub tokens: Mask,
    pub found: Option<Match>,
    pub col: Option<Col>,
    /// Whatever else tells uses of the rule apart.
    pub detail: Key,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Proof {
    claims: [u16; MOST_CLAIMS],
    count: u8,
    /// A token names one thing at most, and signals one operation at most. It may do both: "oldest".
    pub named: Mask,
    pub cued: Mask,
    pub covered: Mask,
    /// A rough penalty that guides the search. The ranker has the last word.
    pub cost: f32,
    /// What the ranker thinks of its claims, each taken alone.
    pub worth: f32,
    pub clashes: bool,
}

impl Proof {
    pub fn of(claim: usize, covered: Mask, cost: f32) -> Proof {
        let mut claims = [0; MOST_CLAIMS];
        claims[0] = claim as u16;
        Proof { claims, count: 1, covered, cost, clashes: claim > usize::from(u16::MAX), ..Proof::default() }
    }

    pub fn claims(&self) -> impl Iterator<Item = usize> + Clone {
        self.claims[..usize::from(self.count)].iter().map(|claim| usize::from(*claim))
    }

    pub fn fits(&self, other: &Proof) -> bool {
        self.named & other.named == 0 && self.cued & other.cued == 0
    }

    pub fn costing(self, cost: f32) -> Proof {
        Proof { cost: self.cost + cost, ..self }
    }

    /// Also explains these tokens, without keeping others from them.
    pub fn covering(self, tokens: Mask) -> Proof {
        Proof { covered: self.covered | tokens, ..self }
    }
}

impl Add for Proof {
    type Output = Proof;

    fn add(mut self, other: Proof) -> Proof {
        let (own, added) = (usize::from(self.count), usize::from(other.count));
        self.clashes |= other.clashes || !self.fits(&other) || own + added > MOST_CLAIMS;
        if !self.clashes {
            self.claims[own..own + added].copy_from_slice(&other.claims[..added]);
            self.count += other.count;
        }
        self.named |= other.named;
        self.cued |= other.cued;
        self.covered |= other.covered;
        self.cost += other.cost;
        self.worth += other.worth;
        self
    }
}

/// A piece of a frame, with its proof.
#[derive(Debug, Clone)]
pub struct Part<T> {
    pub value: T,
    pub proof: Proof,
}

/// Parts whose claims do not clash.
#[derive(Debug, Clone)]
pub struct Pool<T>(pub Vec<Part<T>>);

impl<T> Default for Pool<T> {
    fn default() -> Pool<T> {
        Pool(Vec::new())
    }
}

impl<T> Pool<T> {
    pub fn add(&mut self, value: T, proof: Proof) {
        self.add_with(proof, || value);
    }

    /// Builds the value only if the proof holds.
    pub fn add_with(&mut self, proof: Proof, value: impl FnOnce() -> T) {
        if !proof.clashes {
            self.0.push(Part { value: value(), proof });
        }
    }

    pub fn absorb(&mut self, other: Pool<T>) {
        self.0.extend(other.0);
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Part<T>> {
        self.0.iter()
    }

    /// The highest scoring, in order, with at most `proofs` ways to reach each value.
    pub fn best_distinct(self, count: usize, proofs: usize, score: impl Fn(&Proof) -> f32) -> Pool<T>
    where
        T: Hash,
    {
        let mut seen: FxHashMap<u64, usize> = FxHashMap::default();
        let is_new = |part: &Part<T>| {
            let count = seen.entry(fingerprint(&part.value)).or_default();
            *count += 1;
            *count <= proofs
        };
        Pool(self.best(count.saturating_mul(4), score).0.into_iter().filter(is_new).take(count).collect())
    }

    /// The highest scoring, in order.
    pub fn best(self, count: usize, score: impl Fn(&Proof) -> f32) -> Pool<T> {
        let mut order: Vec<(f32, usize)> = self.0.iter().map(|part| -score(&part.proof)).zip(0..).collect();
        let ahead = |a: &(f32, usize), b: &(f32, usize)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        if order.len() > count {
            order.select_nth_unstable_by(count, ahead);
            order.truncate(count);
        }
        order.sort_unstable_by(ahead);
        let mut parts: Vec<Option<Part<T>>> = self.0.into_iter().map(Some).collect();
        Pool(order.iter().take(count).filter_map(|(_, index)| parts[*index].take()).collect())
    }
}

impl<'a, T> IntoIterator for &'a Pool<T> {
    type Item = &'a Part<T>;
    type IntoIter = std::slice::Iter<'a, Part<T>>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}
