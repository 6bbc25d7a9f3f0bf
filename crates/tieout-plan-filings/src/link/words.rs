//! Tables of phrases, matched against a question's tokens.

use rustc_hash::FxHashMap;
use tieout_lang::{Token, data_lines, tokens};

/// The lines of a data file of the form `head: phrase, phrase`.
pub fn entries(text: &'static str) -> impl Iterator<Item = (&'static str, Vec<&'static str>)> {
    data_lines(text)
        .filter_map(|line| line.split_once(": "))
        .map(|(head, phrases)| (head, phrases.split(", ").collect()))
}

fn singular(word: &str) -> String {
    match (word.strip_suffix("ies"), word.strip_suffix("xes"), word.strip_suffix('s')) {
        (Some(root), ..) if root.len() > 2 => format!("{root}y"),
        (_, Some(root), _) => format!("{root}x"),
        (.., Some(root)) if root.len() > 2 && !root.ends_with('s') => root.into(),
        _ => word.into(),
    }
}

/// How closely a question must follow a phrase.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Match {
    /// Word for word, but for hyphens.
    Exact,
    /// Also ignoring plurals, commas and apostrophes.
    Loose,
}

pub struct Phrases<T> {
    meanings: FxHashMap<String, Vec<T>>,
    kind: Match,
}

/// No phrase has more tokens.
const LONGEST: usize = 12;

impl<T: PartialEq> Phrases<T> {
    pub fn new(kind: Match) -> Self {
        Phrases { meanings: FxHashMap::default(), kind }
    }

    fn is_skipped(&self, token: &Token) -> bool {
        token.text == "-" && token.attached || self.kind == Match::Loose && matches!(&*token.text, "," | "'")
    }

    fn key(&self, tokens: &[Token]) -> String {
        let word = |token: &Token| match (self.kind, &*token.text) {
            (Match::Loose, "&") => "and".into(),
            (Match::Loose, word) => singular(word),
            (Match::Exact, word) => word.into(),
        };
        let kept = tokens.iter().filter(|token| tokens.len() == 1 || !self.is_skipped(token));
        kept.map(word).collect::<Vec<_>>().join(" ")
    }

    pub fn add(&mut self, phrase: &str, meaning: T) {
        let meanings = self.meanings.entry(self.key(&tokens(phrase))).or_default();
        if !meanings.contains(&meaning) {
            meanings.push(meaning);
        }
    }

    pub fn get(&self, tokens: &[Token]) -> &[T] {
        self.meanings.get(&self.key(tokens)).map_or(&[], Vec::as_slice)
    }

    /// Every phrase that starts at `start`, as its end and its meanings.
    pub fn at<'a>(&'a self, tokens: &'a [Token], start: usize) -> impl Iterator<Item = (usize, &'a [T])> {
        let is_whole = move |end: &usize| {
            *end == start + 1 || !self.is_skipped(&tokens[start]) && !self.is_skipped(&tokens[end - 1])
        };
        let ends = (start + 1..=tokens.len().min(start + LONGEST)).filter(is_whole);
        ends.map(move |end| (end, self.get(&tokens[start..end]))).filter(|(_, meanings)| !meanings.is_empty())
    }

    /// The phrases of one word.
    pub fn words(&self) -> impl Iterator<Item = (&str, &T)> {
        let words = self.meanings.iter().filter(|(phrase, _)| phrase.len() > 3 && !phrase.contains(' '));
        words.filter_map(|(word, meanings)| Some((word.as_str(), meanings.first()?)))
    }
}
