//! The parts of speech of English words, for those that no other table knows.

use std::sync::LazyLock;

use tieout_lang::data_lines;

/// Sorted by word.
static WORDS: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    data_lines(include_str!("../../data/word-classes.txt")).filter_map(|line| line.split_once(' ')).collect()
});

/// The letters of the data file.
const CLASSES: [(char, &str); 11] = [
    ('t', "thing"),
    ('p', "person"),
    ('g', "group"),
    ('m', "money"),
    ('q', "quantity"),
    ('e', "event"),
    ('i', "idea"),
    ('k', "kind"),
    ('a', "adjective"),
    ('v', "verb"),
    ('d', "adverb"),
];

/// An ending, what it replaced, and the letters of the classes that take it.
const ENDINGS: [(&str, &str, &str); 14] = [
    ("", "", "tpgmqeikavd"),
    ("s", "", "tpgmqeiv"),
    ("es", "", "tpgmqeiv"),
    ("ies", "y", "tpgmqeiv"),
    ("ed", "e", "v"),
    ("ed", "", "v"),
    ("ied", "y", "v"),
    ("ing", "e", "v"),
    ("ing", "", "v"),
    ("est", "", "a"),
    ("est", "e", "a"),
    ("iest", "y", "a"),
    ("er", "", "a"),
    ("ier", "y", "a"),
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Word {
    pub root: &'static str,
    pub ending: &'static str,
    /// Its commonest class.
    pub class: &'static str,
    pub can_be_verb: bool,
}

pub fn look_up(word: &str) -> Option<Word> {
    let inflected = |(ending, replaced, takers): &(&'static str, &str, &str)| {
        let stem = word.strip_suffix(ending)?;
        let find = |root: &str| WORDS.binary_search_by_key(&root, |(word, _)| word).ok().map(|at| WORDS[at]);
        // "Trimmed" doubles its last letter.
        let single = stem.char_indices().last().filter(|(at, last)| stem[..*at].ends_with(*last) && !ending.is_empty());
        let (root, letters) = find(&format!("{stem}{replaced}")).or_else(|| find(&stem[..single?.0]))?;
        let letter = letters.chars().find(|letter| takers.contains(*letter))?;
        let class = CLASSES.iter().find(|(known, _)| *known == letter)?.1;
        Some(Word { root, ending, class, can_be_verb: letters.contains('v') })
    };
    ENDINGS.iter().find_map(inflected)
}
