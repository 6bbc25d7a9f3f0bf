//! Phrases that name the same thing, from `data/synonyms.txt`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::{data_lines, stem};

static SYNONYMS: LazyLock<FxHashMap<String, Vec<String>>> = LazyLock::new(|| {
    let mut synonyms: FxHashMap<String, Vec<String>> = FxHashMap::default();
    for line in data_lines(include_str!("../data/synonyms.txt")) {
        let stemmed = |phrase: &str| phrase.split_whitespace().map(stem).collect::<Vec<_>>().join(" ");
        let group: Vec<String> = line.split(',').map(stemmed).collect();
        for phrase in &group {
            let others = synonyms.entry(phrase.clone()).or_default();
            for other in &group {
                if other != phrase && !others.contains(other) {
                    others.push(other.clone());
                }
            }
        }
    }
    synonyms
});

/// Other names for a phrase. Both are given as stems joined by spaces.
pub fn synonyms(stems: &str) -> &'static [String] {
    SYNONYMS.get(stems).map_or(&[], Vec::as_slice)
}
