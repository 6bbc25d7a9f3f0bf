//! The word classes of `words.txt`.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

pub struct Class {
    name: &'static str,
    words: OnceLock<FxHashSet<&'static str>>,
}

impl Class {
    const fn named(name: &'static str) -> Class {
        Class { name, words: OnceLock::new() }
    }

    fn words(&self) -> &FxHashSet<&'static str> {
        self.words.get_or_init(|| {
            let lines = include_str!("words.txt").lines().filter_map(|line| line.split_once(": "));
            lines.filter(|(name, _)| *name == self.name).flat_map(|(_, words)| words.split(' ')).collect()
        })
    }

    /// `word` must be in lower case.
    pub fn has(&self, word: &str) -> bool {
        self.words().contains(word)
    }

    /// Whether any word or phrase of the class is among words that `tokens::spaced` has set out.
    pub fn occurs_in(&self, spaced: &str) -> bool {
        let joined = spaced.replace(' ', "_");
        let starts: Vec<usize> = joined.match_indices('_').map(|(at, _)| at).collect();
        (1..=4).any(|length| starts.windows(length + 1).any(|ends| self.has(&joined[ends[0] + 1..ends[length]])))
    }
}

pub static ABBREVIATION: Class = Class::named("abbreviation");
pub static BASELINE: Class = Class::named("baseline");
pub static BLANK: Class = Class::named("blank");
pub static CONNECTIVE: Class = Class::named("connective");
pub static COUNTED: Class = Class::named("counted");
pub static EDGE: Class = Class::named("edge");
pub static FALL: Class = Class::named("fall");
pub static FILLER: Class = Class::named("filler");
pub static PHRASE_END: Class = Class::named("phrase_end");
pub static REFERENCE: Class = Class::named("reference");
pub static RISE: Class = Class::named("rise");
pub static VERB: Class = Class::named("verb");
pub static COMPANY: Class = Class::named("company");
pub static LIGATURE: Class = Class::named("ligature");
pub static PER_SHARE: Class = Class::named("per_share");
pub static SHARE_COUNT: Class = Class::named("share_count");
pub static STOCK_VALUE: Class = Class::named("stock_value");
pub static QUANTITY: Class = Class::named("quantity");
pub static COUNT: Class = Class::named("count");
pub static NEW_TOPIC: Class = Class::named("new_topic");
pub static TITLE: Class = Class::named("title");
pub static DEADLINE: Class = Class::named("deadline");
