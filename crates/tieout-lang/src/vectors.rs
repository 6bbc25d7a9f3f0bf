//! Word vectors distilled from a small sentence encoder by `scripts/distill-vectors.py`.

use std::sync::LazyLock;

const DIMENSIONS: usize = 128;
static VECTORS: &[u8] = include_bytes!("../data/vectors.bin");
static WORDS: LazyLock<Vec<&str>> = LazyLock::new(|| include_str!("../data/words.txt").lines().collect());

/// The meaning of a word or phrase, with length 1.
#[derive(Debug, Clone, PartialEq)]
pub struct Vector(pub [f32; DIMENSIONS]);

impl Vector {
    /// The vector of a lower-case word, if it or its uninflected form is known.
    pub fn of(word: &str) -> Option<Vector> {
        let bytes = &VECTORS[position(word)? * DIMENSIONS..][..DIMENSIONS];
        Some(Vector(std::array::from_fn(|at| f32::from(bytes[at] as i8) / 127.0)))
    }

    /// The mean direction of the known words.
    pub fn of_phrase<'a>(words: impl IntoIterator<Item = &'a str>) -> Option<Vector> {
        let add = |a: Vector, b: Vector| Vector(std::array::from_fn(|at| a.0[at] + b.0[at]));
        let sum = words.into_iter().filter_map(Vector::of).reduce(add)?;
        let length = sum.likeness(&sum).sqrt().max(f32::EPSILON);
        Some(Vector(sum.0.map(|part| part / length)))
    }

    /// The cosine: near 0 for unrelated words, and above about 0.6 for synonyms.
    pub fn likeness(&self, other: &Vector) -> f32 {
        let mut lanes = [0.0; 8];
        for (a, b) in self.0.chunks_exact(8).zip(other.0.chunks_exact(8)) {
            for lane in 0..8 {
                lanes[lane] += a[lane] * b[lane];
            }
        }
        lanes.iter().sum()
    }
}

/// The cosine between two lower-case words, or 0 if either is unknown.
pub fn similarity(a: &str, b: &str) -> f32 {
    Vector::of(a).zip(Vector::of(b)).map_or(0.0, |(a, b)| a.likeness(&b))
}

/// Whether exactly this lower-case word is in the vocabulary of about 22,000 words and names.
pub fn is_known_word(word: &str) -> bool {
    WORDS.binary_search(&word).is_ok()
}

fn position(word: &str) -> Option<usize> {
    const ENDINGS: [(&str, &str); 11] = [
        ("", ""),
        ("s", ""),
        ("es", ""),
        ("ies", "y"),
        ("ed", ""),
        ("ed", "e"),
        ("ing", ""),
        ("ing", "e"),
        ("iest", "y"),
        ("est", ""),
        ("ly", ""),
    ];
    ENDINGS.iter().find_map(|(ending, replacement)| {
        let root = word.strip_suffix(ending).filter(|root| ending.is_empty() || root.len() > 2)?;
        WORDS.binary_search(&format!("{root}{replacement}").as_str()).ok()
    })
}
