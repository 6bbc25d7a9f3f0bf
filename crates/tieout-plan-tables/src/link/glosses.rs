//! What people call a column, from `data/headers.txt`. Unlike synonyms, these lead only from a header to a question.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use tieout_lang::{Vector, data_lines, stem};

/// The phrases for each meaning of a header. They are stemmed only when needed, which keeps the first answer quick.
static MEANINGS: LazyLock<FxHashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let mut meanings: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
    for (headers, phrases) in data_lines(include_str!("../../data/headers.txt")).filter_map(|it| it.split_once(": ")) {
        headers.split(", ").for_each(|header| meanings.entry(header).or_default().push(phrases));
    }
    meanings
});

fn meanings(header: &str) -> &'static [&'static str] {
    let singular = || MEANINGS.get(header.strip_suffix('s').filter(|root| root.len() > 2)?);
    let plural = || MEANINGS.get(format!("{header}s").as_str()).filter(|_| header.len() > 3);
    MEANINGS.get(header).or_else(singular).or_else(plural).map_or(&[], Vec::as_slice)
}

/// The phrases for some words of a header, each as stems joined by spaces.
pub fn glosses(header: &str) -> Vec<String> {
    let stems = |phrase: &str| phrase.split(' ').map(stem).collect::<Vec<_>>().join(" ");
    meanings(header).iter().flat_map(|phrases| phrases.split(", ")).map(stems).collect()
}

/// The words that an abbreviation stands for, in each of its meanings.
pub fn expansions(abbreviation: &str) -> impl Iterator<Item = &'static str> + use<> {
    meanings(abbreviation).iter().filter_map(|phrases| phrases.split(", ").next())
}

/// What an abbreviation means, if it has only one meaning.
pub fn meaning(abbreviation: &str) -> Option<Vector> {
    let only = expansions(abbreviation).next().filter(|_| meanings(abbreviation).len() == 1)?;
    Vector::of_phrase(only.split(' '))
}
