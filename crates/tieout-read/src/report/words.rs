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

    /// `word` must be in lower case.
    pub fn has(&self, word: &str) -> bool {
        let load = || {
            let lines = include_str!("words.txt").lines().filter_map(|line| line.split_once(": "));
            lines.filter(|(name, _)| *name == self.name).flat_map(|(_, words)| words.split(' ')).collect()
        };
        self.words.get_or_init(load).contains(word)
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
