//! A trainable ranker: a linear model over sparse features, plus one small hidden layer over the features marked deep.
//!
//! It learns from sets of candidates of which some are right, by maximising the probability of the right ones
//! together, so it needs answers but no gold programs. A classifier is a ranker whose candidates are the classes.

mod assembly;
mod model;
mod train;

pub use assembly::{Assembled, Assembly, Part};
pub use model::{HIDDEN, Partial, Ranker};
pub use train::{Example, Settings};

/// The name of a feature, hashed. Build one from parts: `Key::of("next word").and(rule).and(word)`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key(u64);

impl Key {
    pub const fn of(name: &str) -> Key {
        let mut hash = 0xcbf2_9ce4_8422_2325_u64;
        let mut at = 0;
        while at < name.len() {
            hash = (hash ^ name.as_bytes()[at] as u64).wrapping_mul(0x0100_0000_01b3);
            at += 1;
        }
        Key(hash)
    }

    #[inline]
    pub fn and(self, part: impl Into<Key>) -> Key {
        Key((self.0.rotate_left(23) ^ part.into().0).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    /// The lowest bit is left for the deep mark.
    #[inline]
    fn id(self) -> u32 {
        (self.0 ^ self.0 >> 32) as u32 & !1
    }
}

impl From<&str> for Key {
    #[inline]
    fn from(name: &str) -> Key {
        Key::of(name)
    }
}

impl From<usize> for Key {
    #[inline]
    fn from(number: usize) -> Key {
        Key((number as u64 + 1).wrapping_mul(0xd6e8_feb8_6659_fd93))
    }
}

impl From<bool> for Key {
    #[inline]
    fn from(truth: bool) -> Key {
        usize::from(truth).into()
    }
}

/// The features of one candidate. Keep values within about -3 to 3.
#[derive(Debug, Clone, Default)]
pub struct Features(Vec<(u32, f32)>);

impl Features {
    /// A feature with a weight of its own only. Use it for words and for conjunctions with words.
    #[inline]
    pub fn wide(&mut self, key: impl Into<Key>) {
        self.wide_value(key, 1.0);
    }

    #[inline]
    pub fn wide_value(&mut self, key: impl Into<Key>, value: f32) {
        self.push(key.into().id(), value);
    }

    /// A feature that also feeds the hidden layer, which learns how features combine. Use it for common ones.
    #[inline]
    pub fn deep(&mut self, key: impl Into<Key>) {
        self.deep_value(key, 1.0);
    }

    #[inline]
    pub fn deep_value(&mut self, key: impl Into<Key>, value: f32) {
        self.push(key.into().id() | 1, value);
    }

    pub fn extend(&mut self, other: &Features) {
        self.0.extend_from_slice(&other.0);
    }

    #[inline]
    fn push(&mut self, id: u32, value: f32) {
        if value != 0.0 && value.is_finite() {
            self.0.push((id, value));
        }
    }
}

/// Turns scores into probabilities that sum to 1.
pub fn softmax(scores: &[f32]) -> Vec<f32> {
    let best = scores.iter().copied().fold(f32::MIN, f32::max);
    let weights: Vec<f32> = scores.iter().map(|score| (score - best).exp()).collect();
    let total: f32 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / total).collect()
}
