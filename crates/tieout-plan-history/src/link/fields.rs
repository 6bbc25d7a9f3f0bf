//! Finds the columns that a question names.

use std::sync::LazyLock;

use chrono::Datelike;
use rustc_hash::FxHashMap;
use tieout_core::{History, Table};
use tieout_lang::{Token, Vector, data_lines, header_tokens, is_known_word, synonyms};

use super::{Mask, Question, mask, positions};
use crate::sheet::{Class, Sheet};

const LEAST_LIKENESS: f32 = 0.46;
const SYNONYM: f32 = 0.85;
/// What a match loses for each word between it and the rest of its header.
const DISTANCE_COST: f32 = 0.03;
/// Words of a header that people leave out.
const UNITS: [&str; 36] = [
    "m",
    "mn",
    "k",
    "x",
    "cm",
    "mm",
    "flag",
    "flg",
    "ind",
    "yn",
    "amt",
    "amount",
    "cnt",
    "count",
    "val",
    "percent",
    "bps",
    "gb",
    "days",
    "#",
    "usd",
    "eur",
    "gbp",
    "mil",
    "millions",
    "million",
    "billions",
    "billion",
    "bn",
    "thousands",
    "kg",
    "km",
    "pct",
    "num",
    "number",
    "total",
];

const PLACES: [&str; 5] = ["location", "headquarters", "hq", "office", "city"];

static ABBREVIATIONS: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let lines = data_lines(include_str!("../../data/abbreviations.txt"));
    lines.flat_map(|line| line.split(", ")).filter_map(|pair| pair.split_once('=')).collect()
});

/// The header with its abbreviations written out, if it has any.
fn written_out(name: &str) -> Option<String> {
    let tokens = header_tokens(name);
    let full = |token: &Token| ABBREVIATIONS.get(token.text.as_str()).copied();
    let words = tokens.iter().map(|token| full(token).unwrap_or(&token.text));
    tokens.iter().any(|token| full(token).is_some()).then(|| words.collect::<Vec<_>>().join(" "))
}

/// One name of a column.
pub(crate) struct Header {
    column: usize,
    words: Vec<(Token, Option<Vector>)>,
    /// Other phrases for a run of its words, each with the share of the header that the run is.
    synonyms: Vec<(&'static str, f32)>,
}

impl Header {
    pub fn all(table: &Table, history: &History, classes: &[Class]) -> Vec<Header> {
        let current = table.columns.iter().enumerate().map(|(column, about)| (column, &about.name));
        let names = current.chain(history.former_names.iter().map(|(column, name)| (*column, name)));
        let plain = |column: usize| (classes[column] == Class::Name).then_some((column, "name"));
        let names = names.map(|(column, name)| (column, name.as_str())).chain((0..classes.len()).filter_map(plain));
        let names = names.flat_map(|(column, name)| {
            [Some(name.to_string()), written_out(name)].into_iter().flatten().map(move |name| (column, name))
        });
        let header = |(column, name): (usize, String)| {
            let mut tokens = header_tokens(&name);
            // "Revenue 2019" in the export of 2019 is plain revenue.
            let is_own_year = |token: &Token| history.dates.iter().any(|date| date.year().to_string() == token.text);
            if tokens.iter().any(Token::is_word) {
                tokens.retain(|token| !is_own_year(token));
            }
            let synonyms = phrases(&tokens);
            let words = tokens.into_iter().map(|token| (Vector::of(&token.text), token)).map(|(v, t)| (t, v)).collect();
            Header { column, words, synonyms }
        };
        names.filter(|(column, _)| classes[*column] != Class::Clock).map(header).collect()
    }
}

/// The synonyms that matching word by word would miss: those in which either side has several words.
fn phrases(tokens: &[Token]) -> Vec<(&'static str, f32)> {
    let total: f32 = tokens.iter().map(|token| weight(token, tokens.len())).sum();
    let mut found = Vec::new();
    for run in (1..=tokens.len()).flat_map(|length| tokens.windows(length)) {
        let stems = run.iter().map(|token| token.stem.as_str()).collect::<Vec<_>>().join(" ");
        let cover = run.iter().map(|token| weight(token, tokens.len())).sum::<f32>() / total;
        let others = synonyms(&stems).iter().filter(|other| run.len() > 1 || other.contains(' '));
        found.extend(others.filter(|_| cover > 0.45).map(|other| (other.as_str(), cover)));
    }
    found
}

/// What a word counts for in a header of so many.
fn weight(word: &Token, among: usize) -> f32 {
    if word.is_stop_word() || among > 1 && UNITS.contains(&word.text.as_str()) { 0.2 } else { 1.0 }
}

#[derive(Debug, Clone)]
pub(crate) struct FieldLink {
    pub column: usize,
    pub words: Mask,
    /// How alike the matched words are: 1 for the same word.
    pub quality: f32,
    /// The share of the header that was matched.
    pub cover: f32,
    /// The words of the header that were not.
    pub unmatched: Vec<String>,
}

impl FieldLink {
    pub fn strength(&self) -> f32 {
        self.quality * (0.4 + 0.6 * self.cover)
    }

    fn merit(&self) -> f32 {
        self.strength() + 0.3 * self.quality * self.words.count_ones() as f32
    }
}

pub(super) fn link(question: &Question, sheet: &Sheet, blocked: Mask) -> Vec<FieldLink> {
    let blocked = blocked | question.aside;
    let of_header = |header| [by_words, by_phrase, by_initials].map(|by| by(question, header, blocked));
    let mut links: Vec<FieldLink> = sheet.headers.iter().flat_map(of_header).flatten().collect();
    // A bare "code" is the one that identifies a row.
    for link in links.iter_mut().filter(|link| sheet.key_parts.contains(&link.column) && link.cover < 0.9) {
        link.cover = link.cover.max(0.85);
    }
    // In "currency code" the first word only describes the second, though it is a header too.
    let whole = links
        .iter()
        .filter(|link| link.strength() > 0.95 && link.words.count_ones() == 1 && sheet.classes[link.column].is_text())
        .fold(0, |all, link| all | link.words);
    for link in links.iter_mut().filter(|link| sheet.key_parts.contains(&link.column) && link.cover < 0.9) {
        link.words |= link.words >> 1 & whole;
    }
    links.sort_by(|a, b| b.merit().total_cmp(&a.merit()));
    let mut seen = vec![false; sheet.classes.len()];
    links.retain(|link| !std::mem::replace(&mut seen[link.column], true));
    // "Score" is the column of that name, not one whose longer header has the word.
    let exact: Vec<Mask> =
        links.iter().filter(|link| link.strength() > 0.9 && !sheet.is_timeline()).map(|link| link.words).collect();
    links.retain(|link| link.cover > 0.6 || exact.iter().all(|words| link.words & !words != 0));
    // "Products" and "accounts" are asked for by name, not by code.
    let named =
        links.iter().filter(|link| sheet.classes[link.column] == Class::Name).fold(0, |all, link| all | link.words);
    let is_noun = |link: &FieldLink| {
        link.words & !named == 0 || link.quality < 0.99 && positions(link.words).all(|at| question.cue(at) == "thing")
    };
    links.retain(|link| sheet.label == Some(link.column) || sheet.classes[link.column] != Class::Key || !is_noun(link));
    // "Account" is the row, not a part of "account owner".
    let nouns = links
        .iter()
        .filter(|link| sheet.calls_rows(link.column) && link.quality > 0.99)
        .fold(0, |all, link| all | link.words);
    links.retain(|link| sheet.calls_rows(link.column) || link.words & !nouns != 0 || link.cover > 0.9);
    links
}

/// A synonym of several words, or for several.
fn by_phrase(question: &Question, header: &Header, blocked: Mask) -> Option<FieldLink> {
    let found = header.synonyms.iter().filter_map(|&(phrase, cover)| {
        let length = phrase.split(' ').count();
        let spells = |run: &[Token]| run.iter().map(|token| token.stem.as_str()).eq(phrase.split(' '));
        let start = question.tokens.windows(length).position(spells)?;
        let words = Some(mask(start..start + length)).filter(|words| words & blocked == 0)?;
        Some(FieldLink { column: header.column, words, quality: SYNONYM, cover, unmatched: Vec::new() })
    });
    found.max_by(|a, b| a.merit().total_cmp(&b.merit()))
}

/// "PA" for Prior Auth, and "load factor" for LF.
fn by_initials(question: &Question, header: &Header, blocked: Mask) -> Option<FieldLink> {
    let own: Vec<&Token> =
        header.words.iter().map(|(word, _)| word).filter(|word| weight(word, header.words.len()) > 0.5).collect();
    let said: Vec<usize> = (0..question.tokens.len()).filter(|at| question.word(*at) != "-").collect();
    let is_open =
        |at: &usize| blocked >> at & 1 == 0 && question.tokens[*at].is_word() && !question.tokens[*at].is_stop_word();
    let link = |words: Mask, cover: f32| FieldLink {
        column: header.column,
        words,
        quality: 0.75,
        cover,
        unmatched: Vec::new(),
    };
    let shortens = |at: &usize| {
        let initials = own.iter().filter_map(|word| word.text.chars().next());
        own.len() > 1 && question.tokens[*at].upper && initials.eq(question.word(*at).chars())
    };
    let spelled_out = |short: &&Token| {
        let spells = |run: &&[usize]| {
            run.iter().filter_map(|at| question.word(*at).chars().next()).eq(short.text.chars())
                && run.iter().all(|at| is_open(at) || matches!(question.word(*at), "on" | "for" | "per" | "of"))
                && run.iter().filter(|at| is_open(at) && question.cues[**at].is_none()).count() * 2 >= run.len()
                && (run.len() > 2 || is_open(&run[0]) && (is_open(&run[1]) || question.word(run[1]) == "for"))
        };
        let run = said.windows(short.text.len()).find(spells).filter(|_| short.upper)?;
        Some(link(run.iter().fold(0, |all, at| all | 1 << at), 1.0 / own.len() as f32))
    };
    let short = said.iter().copied().filter(is_open).find(shortens).map(|at| link(1 << at, 1.0));
    short.or_else(|| own.iter().filter(|word| (2..=4).contains(&word.text.len())).find_map(spelled_out))
}

/// The best match of a header's words around any one word of the question.
fn by_words(question: &Question, header: &Header, blocked: Mask) -> Option<FieldLink> {
    let matches = |word| {
        let open = (0..question.tokens.len()).filter(|at| blocked >> at & 1 == 0);
        open.map(|at| (at, likeness(question, at, word))).filter(|(_, likeness)| *likeness > 0.0).collect()
    };
    let matches: Vec<Vec<(usize, f32)>> = header.words.iter().map(matches).collect();
    let anchors = matches.iter().flatten().map(|(at, _)| *at).filter(|at| !question.tokens[*at].is_stop_word());
    let links = anchors.map(|anchor| around(question, header, &matches, anchor));
    let compact = |link: &FieldLink| {
        let width = Mask::BITS - link.words.leading_zeros() - link.words.trailing_zeros();
        link.merit() - DISTANCE_COST * width as f32
    };
    links.filter(|link| link.words != 0).reduce(|best, link| if compact(&link) > compact(&best) { link } else { best })
}

fn around(question: &Question, header: &Header, matches: &[Vec<(usize, f32)>], anchor: usize) -> FieldLink {
    let mut link = FieldLink { column: header.column, words: 0, quality: 0.0, cover: 0.0, unmatched: Vec::new() };
    let mut whole = 0.0;
    for ((word, _), matches) in header.words.iter().zip(matches) {
        let weight = weight(word, header.words.len());
        let worth = |(at, likeness): &(usize, f32)| likeness - DISTANCE_COST * at.abs_diff(anchor) as f32;
        let near =
            |at: usize| at.abs_diff(anchor) < 3 || !question.tokens[at].is_stop_word() || question.word(at).len() == 1;
        let open = matches.iter().filter(|(at, _)| link.words >> at & 1 == 0 && near(*at));
        match open.max_by(|a, b| worth(a).total_cmp(&worth(b))) {
            Some((at, likeness)) => {
                link.words |= 1 << at;
                link.quality += weight * likeness;
                link.cover += weight;
            }
            None => link.unmatched.push(word.stem.clone()),
        }
        whole += weight;
    }
    FieldLink { quality: link.quality / link.cover, cover: link.cover / whole, ..link }
}

/// "Tkr" for ticker: some of the word's letters in order, starting with its first.
fn is_contraction(short: &str, long: &str) -> bool {
    let mut letters = long.bytes();
    (2..long.len()).contains(&short.len())
        && short.bytes().next() == long.bytes().next()
        && short.bytes().all(|letter| letters.any(|other| other == letter))
        && (!short.bytes().skip(1).any(|letter| b"aeiouy".contains(&letter)) || !is_known_word(short))
}

fn likeness(question: &Question, at: usize, (word, vector): &(Token, Option<Vector>)) -> f32 {
    let token = &question.tokens[at];
    if token.stem == word.stem {
        return 1.0;
    }
    if !token.is_word() || token.is_stop_word() || word.is_stop_word() {
        return 0.0;
    }
    let (said, written) = (token.text.as_str(), word.text.as_str());
    // A cue such as "highest" names an operation far more often than it paraphrases a header.
    let is_cue = !matches!(question.cue(at), "" | "thing" | "filler" | "rank" | "origin" | "named" | "least" | "most");
    let caution = if is_cue { 0.6 } else { 1.0 };
    let shortened = |short: &str, long: &str| long.starts_with(short) && (short.len() > 2 || long.len() == 3);
    let says_place = matches!(said, "based" | "located" | "headquartered") && PLACES.contains(&written);
    let root = said.strip_suffix("er").filter(|_| matches!(question.cue(at), "more" | "less"));
    if root.is_some_and(|root| synonyms(&word.stem).iter().any(|other| other == root)) {
        0.7
    } else if says_place || synonyms(&word.stem).contains(&token.stem) {
        SYNONYM * caution
    } else if shortened(written, said) || shortened(said, written) {
        0.7 * caution
    } else if is_contraction(written, said) {
        (if written.len() > 2 { 0.7 } else { 0.5 }) * caution
    } else if token.stem.len() > 3 && written.contains(&token.stem) {
        0.65 * caution
    } else {
        let likeness = question.vectors[at].as_ref().zip(vector.as_ref()).map_or(0.0, |(a, b)| a.likeness(b));
        if likeness > LEAST_LIKENESS && !is_cue { 0.85 * likeness } else { 0.0 }
    }
}
