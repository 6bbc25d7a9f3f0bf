//! The words of a report's labels and sentences, each stemmed once.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use tieout_lang::rank::Key;
use tieout_lang::{Vector, is_stop_word, month_number, stem, words};

pub(crate) type WordId = u32;
pub(crate) type PhraseId = usize;

const SPELLINGS: [(&str, &str); 7] = [
    ("u.s.a.", "usa"),
    ("u.s.", "usa "),
    ("u.s ", "usa "),
    ("u.k.", "uk "),
    ("non-", "non"),
    ("pre-", "pre"),
    ("after-tax", "aftertax"),
];
const TIME_WORDS: &str = "year years month months week weeks quarter quarters qtr ended ending end fiscal fy q h ytd \
    period periods three six nine twelve thirteen twenty thirty fifty first second third fourth st nd th half date";
const UNIT_WORDS: &str = "million millions thousand thousands billion billions dollars usd except amounts amount data \
    unaudited audited member note";

/// In lower case, with `R&D`, `U.S.` and `non-GAAP` as one word each.
pub(crate) fn tidy(text: &str) -> String {
    let mut text = text.to_lowercase();
    if text.contains(['.', '-']) {
        for (written, joined) in SPELLINGS {
            if text.contains(written) {
                text = text.replace(written, joined);
            }
        }
    }
    if text.contains('&') { text.replace(" & ", " and ").replace('&', "") } else { text }
}

/// The words of a text that can tell figures apart.
pub(crate) fn plain_words(text: &str) -> Vec<String> {
    words(&tidy(text)).into_iter().filter(|word| !is_stop_word(word)).collect()
}

fn year(word: &str) -> Option<i32> {
    word.parse().ok().filter(|year| word.len() == 4 && (1950..=2100).contains(year))
}

#[derive(Debug)]
pub(crate) struct Word {
    /// As first written.
    pub text: String,
    pub stem: String,
    pub key: Key,
    /// From near 0 for a word that is everywhere in this report, to 1 for a rare one.
    pub rarity: f32,
    phrases: u32,
}

/// A word in a phrase.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Use {
    pub word: WordId,
    /// A question need not say it: a unit, a footnote mark, anything in brackets.
    pub minor: bool,
    /// It names a period.
    pub timely: bool,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Phrase {
    pub text: Arc<str>,
    pub uses: Vec<Use>,
    pub years: Vec<i32>,
    /// The same for phrases that differ only in their period.
    pub timeless: Key,
}

impl Phrase {
    /// The words that a question would have to say.
    pub fn major(&self) -> impl Iterator<Item = WordId> {
        self.uses.iter().filter(|used| !used.minor).map(|used| used.word)
    }

    pub fn is_bare(&self) -> bool {
        self.major().next().is_none()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Lexicon {
    pub words: Vec<Word>,
    pub phrases: Vec<Phrase>,
    by_stem: FxHashMap<String, WordId>,
    by_spelling: FxHashMap<String, Use>,
    by_text: FxHashMap<Arc<str>, PhraseId>,
    vectors: OnceLock<Vec<Option<Vector>>>,
}

impl Lexicon {
    pub fn find(&self, stem: &str) -> Option<WordId> {
        self.by_stem.get(stem).copied()
    }

    pub fn word(&self, word: WordId) -> &Word {
        &self.words[word as usize]
    }

    pub fn vectors(&self) -> &[Option<Vector>] {
        self.vectors.get_or_init(|| self.words.iter().map(|word| Vector::of(&word.text)).collect())
    }

    pub fn label(&mut self, text: &str) -> PhraseId {
        if let Some(known) = self.by_text.get(text) {
            return *known;
        }
        let mut phrase = Phrase { text: text.into(), ..Phrase::default() };
        for (place, part) in text.split(['(', ')']).enumerate() {
            self.extend(&mut phrase, part, place % 2 == 1);
        }
        self.by_text.insert(phrase.text.clone(), self.phrases.len());
        self.add(phrase)
    }

    /// Adds the words of a text to a phrase.
    pub fn extend(&mut self, phrase: &mut Phrase, text: &str, bracketed: bool) {
        let mut in_period = false;
        let mut words = plain_words(text).into_iter().peekable();
        while let Some(word) = words.next() {
            if let Some(year) = year(&word) {
                phrase.years.push(year);
                continue;
            }
            let is_small_number = word.len() <= 2 && word.starts_with(|c: char| c.is_ascii_digit());
            let is_ordinal = words.peek().is_some_and(|next| ["st", "nd", "rd", "th", "q"].contains(&next.as_str()))
                && word.len() == 1;
            let known = self.spelled(word);
            let timely = known.timely || is_small_number && (in_period || is_ordinal);
            in_period = timely;
            let minor = known.minor || bracketed || timely || is_small_number;
            phrase.uses.push(Use { word: known.word, minor, timely });
        }
    }

    pub fn add(&mut self, mut phrase: Phrase) -> PhraseId {
        for used in &phrase.uses {
            let word = &mut self.words[used.word as usize];
            word.phrases += 1;
            if !(used.timely || used.minor && word.text.len() == 1 && phrase.text.contains('(')) {
                phrase.timeless = phrase.timeless.and(word.key);
            }
        }
        self.phrases.push(phrase);
        self.phrases.len() - 1
    }

    fn spelled(&mut self, text: String) -> Use {
        if let Some(known) = self.by_spelling.get(&text) {
            return *known;
        }
        let stem = stem(&text);
        let word = self.find(&stem).unwrap_or_else(|| {
            self.by_stem.insert(stem.clone(), self.words.len() as WordId);
            self.words.push(Word { text: text.clone(), key: Key::of(&stem), stem, rarity: 1.0, phrases: 0 });
            self.words.len() as WordId - 1
        });
        let among = |list: &str| list.split(' ').any(|word| word == text);
        let timely = among(TIME_WORDS) || month_number(&text).is_some();
        let known = Use { word, minor: text.len() == 1 || among(UNIT_WORDS), timely };
        self.by_spelling.insert(text, known);
        known
    }

    /// Sets each word's rarity, once every phrase is in.
    pub fn weigh(&mut self) {
        let phrases = self.phrases.len() as f32 + 2.0;
        for word in &mut self.words {
            word.rarity = ((phrases / word.phrases.max(1) as f32).ln() / phrases.ln()).max(0.2);
        }
    }
}
