//! How people ask for a column without using its header, from `data/sayings.txt`.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use tieout_lang::{Token, data_lines, synonyms, tokens};

const SYNONYM: f32 = 0.85;
pub(super) const SAYING: f32 = 0.78;
/// Another header of the same line, which may also be a different field.
const SIBLING: f32 = 0.62;

/// By the [`entry`] of a header's words: other words for them, as stems, each with how surely it means that header.
static SAYINGS: LazyLock<FxHashMap<String, Vec<(String, f32)>>> = LazyLock::new(|| {
    let mut all: FxHashMap<String, Vec<(String, f32)>> = FxHashMap::default();
    for (headers, ways) in data_lines(include_str!("../../data/sayings.txt")).filter_map(|line| line.split_once(" = "))
    {
        let [headers, ways] = [headers, ways].map(|list| list.split(", ").map(tokens).collect::<Vec<_>>());
        for header in &headers {
            let siblings = headers.iter().filter(|other| *other != header).map(|other| (stems(other), SIBLING));
            all.entry(entry(header)).or_default().extend(ways.iter().map(|way| (stems(way), SAYING)).chain(siblings));
        }
    }
    all
});

fn stems(words: &[Token]) -> String {
    words.iter().map(|word| word.stem.as_str()).collect::<Vec<_>>().join(" ")
}

/// Whether a word is a noun such as "rating", which its stem would confuse with "rate".
pub(super) fn is_gerund(word: &Token) -> bool {
    word.text.trim_end_matches('s').ends_with("ing") && !word.stem.ends_with("ing")
}

fn entry(words: &[Token]) -> String {
    stems(words) + if words.last().is_some_and(is_gerund) { "ing" } else { "" }
}

/// Other words for a run of a header's words, as stems, each with the quality of a match.
pub(super) fn ways_to_say(words: &[Token]) -> impl Iterator<Item = (&'static str, f32)> + use<> {
    let sayings = SAYINGS.get(&entry(words)).into_iter().flatten().map(|(way, quality)| (way.as_str(), *quality));
    synonyms(&stems(words)).iter().map(|other| (other.as_str(), SYNONYM)).chain(sayings)
}

/// Whether a word is one that asks for a column in some table, so that this table may lack it.
pub(crate) fn names_a_field(stem: &str) -> bool {
    static WAYS: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| SAYINGS.values().flatten().map(|(way, _)| way.as_str()).collect());
    SAYINGS.contains_key(stem) || WAYS.contains(stem) || !synonyms(stem).is_empty()
}

/// Whether a word asks for what identifies a row, as "reference" and "ticker" do.
pub(super) fn names_a_code(stem: &str) -> bool {
    stem == "id" || SAYINGS.get("id").is_some_and(|ways| ways.iter().any(|(way, _)| way == stem))
}
