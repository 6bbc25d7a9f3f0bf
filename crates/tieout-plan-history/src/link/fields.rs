//! Finds the columns that a question names.

use chrono::Datelike;
use tieout_core::{History, Table};
use tieout_lang::{Token, Vector, header_tokens, synonyms};

use super::{Mask, Question, mask, positions};
use crate::sheet::{Class, Sheet};

const LEAST_LIKENESS: f32 = 0.5;
const SYNONYM: f32 = 0.85;
/// What a match loses for each word between it and the rest of its header.
const DISTANCE_COST: f32 = 0.03;
/// Words of a header that people leave out.
const UNITS: [&str; 20] = [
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

/// One name of a column.
pub(crate) struct Header {
    column: usize,
    words: Vec<(Token, Option<Vector>)>,
    synonyms: &'static [String],
}

impl Header {
    pub fn all(table: &Table, history: &History, classes: &[Class]) -> Vec<Header> {
        let current = table.columns.iter().enumerate().map(|(column, about)| (column, &about.name));
        let names = current.chain(history.former_names.iter().map(|(column, name)| (*column, name)));
        let plain = |column: usize| (classes[column] == Class::Name).then_some((column, "name"));
        let names = names.map(|(column, name)| (column, name.as_str())).chain((0..classes.len()).filter_map(plain));
        let header = |(column, name): (usize, &str)| {
            let mut tokens = header_tokens(name);
            // "Revenue 2019" in the export of 2019 is plain revenue.
            let is_own_year = |token: &Token| history.dates.iter().any(|date| date.year().to_string() == token.text);
            if tokens.iter().any(Token::is_word) {
                tokens.retain(|token| !is_own_year(token));
            }
            let phrase = tokens.iter().map(|token| token.stem.as_str()).collect::<Vec<_>>().join(" ");
            let words = tokens.into_iter().map(|token| (Vector::of(&token.text), token)).map(|(v, t)| (t, v)).collect();
            Header { column, words, synonyms: synonyms(&phrase) }
        };
        names.filter(|(column, _)| classes[*column] != Class::Clock).map(header).collect()
    }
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
    let of_header =
        |header| by_words(question, header, blocked).into_iter().chain(by_phrase(question, header, blocked));
    let mut links: Vec<FieldLink> = sheet.headers.iter().flat_map(of_header).collect();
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

/// A synonym of the whole header.
fn by_phrase(question: &Question, header: &Header, blocked: Mask) -> Option<FieldLink> {
    let found =
        header.synonyms.iter().filter(|phrase| phrase.contains(' ') || header.words.len() > 1).filter_map(|phrase| {
            let stems: Vec<&str> = phrase.split(' ').collect();
            let spells = |run: &[Token]| run.iter().map(|token| token.stem.as_str()).eq(stems.iter().copied());
            let start = question.tokens.windows(stems.len()).position(spells)?;
            Some(mask(start..start + stems.len())).filter(|words| words & blocked == 0)
        });
    let words = found.max_by_key(|words| words.count_ones())?;
    Some(FieldLink { column: header.column, words, quality: SYNONYM, cover: 1.0, unmatched: Vec::new() })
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
        let weight = if word.is_stop_word() || header.words.len() > 1 && UNITS.contains(&word.text.as_str()) {
            0.2
        } else {
            1.0
        };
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
    if says_place || synonyms(&word.stem).contains(&token.stem) {
        SYNONYM * caution
    } else if shortened(written, said) || shortened(said, written) {
        0.7 * caution
    } else if token.stem.len() > 3 && written.contains(&token.stem) {
        0.65 * caution
    } else {
        let likeness = question.vectors[at].as_ref().zip(vector.as_ref()).map_or(0.0, |(a, b)| a.likeness(b));
        if likeness > LEAST_LIKENESS && !is_cue { 0.85 * likeness } else { 0.0 }
    }
}
