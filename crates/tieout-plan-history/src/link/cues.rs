//! The words and phrases that signal an operation, from `data/cues.txt`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use tieout_lang::{Token, data_lines, is_known_word, stem, tokens};

/// Cues of these classes count in any inflection.
const INFLECTED: [&str; 9] = ["rise", "fall", "add", "remove", "switch", "stay", "appear", "return", "filler"];

/// Each word or phrase, with its class.
fn listed() -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = data_lines(include_str!("../../data/cues.txt")).filter_map(|line| line.split_once(':'));
    lines.flat_map(|(class, words)| words.split_whitespace().map(move |word| (word, class)))
}

static WORDS: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let mut cues = FxHashMap::default();
    for (word, class) in listed().filter(|(word, _)| !word.contains('_')) {
        cues.entry(word).or_insert(class);
    }
    cues
});

static VERB_STEMS: LazyLock<FxHashMap<String, &str>> = LazyLock::new(|| {
    let of_class = |class: &'static str| {
        WORDS.iter().filter(move |(_, its)| **its == class).map(move |(word, _)| (stem(word), class))
    };
    INFLECTED.into_iter().rev().flat_map(of_class).collect()
});

struct Phrase {
    stems: Vec<String>,
    class: &'static str,
}

/// By the stem of the first word.
static PHRASES: LazyLock<FxHashMap<String, Vec<Phrase>>> = LazyLock::new(|| {
    let mut phrases: FxHashMap<String, Vec<Phrase>> = FxHashMap::default();
    for (phrase, class) in listed().filter(|(word, _)| word.contains('_')) {
        let stems: Vec<String> = tokens(&phrase.replace('_', " ")).into_iter().map(|token| token.stem).collect();
        phrases.entry(stems[0].clone()).or_default().push(Phrase { stems, class });
    }
    phrases
});

pub(crate) fn cue_of(token: &Token) -> Option<&'static str> {
    WORDS.get(token.text.as_str()).or_else(|| VERB_STEMS.get(&token.stem)).copied().or_else(|| coined(token))
}

/// "Relicensed" is a switch, and "outyield" a comparison.
fn coined(token: &Token) -> Option<&'static str> {
    let word = token.text.as_str();
    let has = |prefix| word.strip_prefix(prefix).is_some_and(|rest: &str| rest.len() > 3 && is_known_word(rest));
    match () {
        _ if token.capitalised => None,
        _ if has("re") && word.ends_with("ed") && !is_known_word(word) => Some("switch"),
        _ if has("out") && !word.ends_with('s') && !word.ends_with("ing") && !is_known_word(word) => Some("more"),
        _ => None,
    }
}

/// The class of each token. Every word of a phrase has the phrase's, so the "up" of "show up" is no rise.
pub(super) fn all(tokens: &[Token]) -> Vec<Option<&'static str>> {
    let mut cues: Vec<_> = tokens.iter().map(cue_of).collect();
    let opening = tokens.first().and_then(|token| WORDS.get(format!("^{}", token.text).as_str()));
    cues.iter_mut().take(1).for_each(|cue| *cue = opening.copied().or(*cue));
    for (at, token) in tokens.iter().enumerate() {
        for Phrase { stems, class } in PHRASES.get(&token.stem).into_iter().flatten() {
            let run = tokens.get(at..at + stems.len());
            if run.is_some_and(|run| run.iter().map(|token| &token.stem).eq(stems)) {
                cues[at..at + stems.len()].fill(Some(class));
            }
        }
    }
    cues
}
