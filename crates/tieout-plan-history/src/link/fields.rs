//! Finds the columns that a question names.

use std::sync::LazyLock;

use chrono::Datelike;
use rustc_hash::{FxHashMap, FxHashSet};
use tieout_core::{Column, History, Layout, Table};
use tieout_lang::{Token, Vector, data_lines, header_tokens, is_known_word, words};

use super::sayings::{SAYING, is_gerund, names_a_code, ways_to_say};
use super::{Mask, Question, mask, positions};
use crate::sheet::{Class, Sheet};

const LEAST_LIKENESS: f32 = 0.46;
/// What a match loses for each word between it and the rest of its header.
const DISTANCE_COST: f32 = 0.03;
/// How like a column's values a word must be to name the column: "country" of Brazil, China and India.
const LEAST_TO_NAME_VALUES: f32 = 0.52;

static LIGHT_WORDS: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| data_lines(include_str!("../../data/light-words.txt")).flat_map(|line| line.split(' ')).collect());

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
    words: Vec<Word>,
    phrases: Vec<Phrase>,
    /// The mean meaning of the column's labels.
    values: Option<Vector>,
}

struct Word {
    token: Token,
    vector: Option<Vector>,
    /// Other stems for it, each with the quality of a match.
    ways: Vec<(&'static str, f32)>,
}

/// Another phrase for a run of a header's words.
struct Phrase {
    stems: &'static str,
    quality: f32,
    /// The share of the header that the run is.
    cover: f32,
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
            let word = |token: Token| Word {
                vector: Vector::of(&token.text),
                ways: ways_to_say(std::slice::from_ref(&token)).filter(|(way, _)| !way.contains(' ')).collect(),
                token,
            };
            let is_labelled = history.layout == Layout::Keyed && classes[column].is_text();
            let values = is_labelled.then(|| meaning_of_labels(&table.columns[column])).flatten();
            Header { column, phrases: phrases(&tokens), words: tokens.into_iter().map(word).collect(), values }
        };
        names.filter(|(column, _)| classes[*column] != Class::Clock).map(header).collect()
    }

    /// Whether it is a name of this column, and the sayings give it this mark.
    pub fn marks(&self, column: usize, mark: &str) -> bool {
        let ways = self.words.iter().flat_map(|word| &word.ways).map(|(way, _)| *way);
        self.column == column && ways.chain(self.phrases.iter().map(|phrase| phrase.stems)).any(|way| way == mark)
    }
}

/// `None` unless most labels are known words.
fn meaning_of_labels(column: &Column) -> Option<Vector> {
    let labels = column.profile.values.iter().take(30).filter_map(|(value, _)| value.as_text());
    let words: Vec<String> = labels.flat_map(words).collect();
    let known: Vec<&str> =
        words.iter().map(String::as_str).filter(|word| word.len() > 2 && is_known_word(word)).collect();
    (known.len() > 2 && known.len() * 2 > words.len()).then(|| Vector::of_phrase(known)).flatten()
}

/// The synonyms that matching word by word would miss: those in which either side has several words.
fn phrases(tokens: &[Token]) -> Vec<Phrase> {
    let total: f32 = tokens.iter().map(|token| weight(token, tokens.len())).sum();
    let mut found = Vec::new();
    for run in (1..=tokens.len()).flat_map(|length| tokens.windows(length)) {
        let cover = run.iter().map(|token| weight(token, tokens.len())).sum::<f32>() / total;
        let others = ways_to_say(run).filter(|(other, _)| cover > 0.3 && (run.len() > 1 || other.contains(' ')));
        found.extend(others.map(|(stems, quality)| Phrase { stems, quality, cover }));
    }
    found
}

/// What a word counts for in a header of so many.
fn weight(word: &Token, among: usize) -> f32 {
    if word.is_stop_word() || among > 1 && LIGHT_WORDS.contains(word.text.as_str()) { 0.2 } else { 1.0 }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct FieldLink {
    pub column: usize,
    pub words: Mask,
    /// How alike the matched words are: 1 for the same word.
    pub quality: f32,
    /// The share of the header that was matched.
    pub cover: f32,
    /// The words of the header that were not.
    pub unmatched: Vec<String>,
    /// Other words that mean the column too, as "earn" does in "what salary did she earn".
    pub echoes: Mask,
    /// Those of the words that are the header's own.
    pub exact: Mask,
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
    let of_header = |header| [by_words, by_phrase, by_initials, by_labels].map(|by| by(question, header, blocked));
    let mut links: Vec<FieldLink> = sheet.headers.iter().flat_map(of_header).flatten().collect();
    // "Parts" are asked for by name, though the code's header is "Part No".
    let asks_for_code = |link: &FieldLink| {
        link.exact != 0 && link.unmatched.is_empty()
            || positions(link.words).any(|at| names_a_code(&question.tokens[at].stem))
    };
    for link in links.iter_mut().filter(|link| Some(link.column) == sheet.history.key && !asks_for_code(link)) {
        link.column = sheet.columns_of(Class::Name).next().unwrap_or(link.column);
    }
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
    let mut echoes: Vec<Mask> = vec![0; sheet.classes.len()];
    links.iter().for_each(|link| echoes[link.column] |= link.echoes | if link.quality > 0.7 { link.words } else { 0 });
    links.iter_mut().for_each(|link| link.echoes = echoes[link.column]);
    let mut seen = vec![false; sheet.classes.len()];
    links.retain(|link| !std::mem::replace(&mut seen[link.column], true));
    // "Score" is the column of that name, not one whose longer header has the word.
    let exact = links.iter().filter(|link| link.strength() > 0.9 && !sheet.is_timeline());
    let exact: Vec<(Mask, usize)> = exact.map(|link| (link.words, link.column)).collect();
    // Columns that no snapshot has together may be one column under two headers.
    let take_turns = |a: usize, b: usize| sheet.filled[a].iter().zip(&sheet.filled[b]).all(|(a, b)| a != b);
    links.retain(|link| {
        link.cover > 0.6
            || exact.iter().all(|(words, other)| link.words & !words != 0 || take_turns(link.column, *other))
    });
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
    let found = header.phrases.iter().filter_map(|&Phrase { stems: phrase, quality, cover }| {
        let length = phrase.split(' ').count();
        let spells = |run: &[Token]| {
            run.iter().map(|token| token.stem.as_str()).eq(phrase.split(' ')) && !(length == 1 && run[0].is_stop_word())
        };
        let start = question.tokens.windows(length).position(spells)?;
        let words = Some(mask(start..start + length)).filter(|words| words & blocked == 0)?;
        Some(FieldLink { column: header.column, words, quality, cover, ..FieldLink::default() })
    });
    found.max_by(|a, b| a.merit().total_cmp(&b.merit()))
}

/// A word for what the column's labels are.
fn by_labels(question: &Question, header: &Header, blocked: Mask) -> Option<FieldLink> {
    let values = header.values.as_ref()?;
    let is_open = |at: &usize| blocked >> at & 1 == 0 && question.cues[*at].is_none() && !question.is_name(*at);
    let alike = |at: usize| Some((at, question.vectors[at].as_ref()?.likeness(values)));
    let open = (0..question.tokens.len()).filter(is_open).filter_map(alike);
    let (at, _) = open.filter(|(_, alike)| *alike > LEAST_TO_NAME_VALUES).max_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(FieldLink { column: header.column, words: 1 << at, quality: 0.52, cover: 0.8, ..FieldLink::default() })
}

/// "PA" for Prior Auth, and "load factor" for LF.
fn by_initials(question: &Question, header: &Header, blocked: Mask) -> Option<FieldLink> {
    let own: Vec<&Token> =
        header.words.iter().map(|word| &word.token).filter(|word| weight(word, header.words.len()) > 0.5).collect();
    let said: Vec<usize> = (0..question.tokens.len()).filter(|at| question.word(*at) != "-").collect();
    let is_open =
        |at: &usize| blocked >> at & 1 == 0 && question.tokens[*at].is_word() && !question.tokens[*at].is_stop_word();
    let link = |words: Mask, cover: f32| FieldLink {
        column: header.column,
        words,
        quality: 0.75,
        cover,
        ..FieldLink::default()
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
    let better = |best: FieldLink, link: FieldLink| if compact(&link) > compact(&best) { link } else { best };
    let close = matches.iter().flatten().filter(|(_, likeness)| *likeness > 0.69);
    let echoes = close.fold(0, |all, (at, _)| all | 1 << at);
    Some(FieldLink { echoes, ..links.filter(|link| link.words != 0).reduce(better)? })
}

fn around(question: &Question, header: &Header, matches: &[Vec<(usize, f32)>], anchor: usize) -> FieldLink {
    let mut link = FieldLink { column: header.column, ..FieldLink::default() };
    let mut whole = 0.0;
    for (Word { token: word, .. }, matches) in header.words.iter().zip(matches) {
        let weight = weight(word, header.words.len());
        let worth = |(at, likeness): &(usize, f32)| likeness - DISTANCE_COST * at.abs_diff(anchor) as f32;
        let near =
            |at: usize| at.abs_diff(anchor) < 3 || !question.tokens[at].is_stop_word() || question.word(at).len() == 1;
        let open = matches.iter().filter(|(at, _)| link.words >> at & 1 == 0 && near(*at));
        match open.max_by(|a, b| worth(a).total_cmp(&worth(b))) {
            Some((at, likeness)) => {
                link.words |= 1 << at;
                link.exact |= Mask::from(*likeness > 0.89) << at;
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

fn likeness(question: &Question, at: usize, Word { token: word, vector, ways }: &Word) -> f32 {
    let token = &question.tokens[at];
    if token.stem == word.stem {
        return if is_gerund(token) == is_gerund(word) || token.text.ends_with("ed") { 1.0 } else { 0.9 };
    }
    if !token.is_word() || token.is_stop_word() || word.is_stop_word() {
        return 0.0;
    }
    let (said, written) = (token.text.as_str(), word.text.as_str());
    // A cue such as "highest" names an operation far more often than it paraphrases a header.
    let is_cue = !matches!(question.cue(at), "" | "thing" | "filler" | "rank" | "origin" | "named" | "least" | "most");
    let caution = if is_cue { 0.6 } else { 1.0 };
    let shortened = |short: &str, long: &str| long.starts_with(short) && (short.len() > 2 || long.len() == 3);
    let root = said.strip_suffix("er").filter(|_| matches!(question.cue(at), "more" | "less"));
    let way = ways.iter().filter(|(way, _)| *way == token.stem).map(|(_, quality)| *quality).reduce(f32::max);
    let is_coined = ["re", "out"].iter().any(|prefix| token.stem.strip_prefix(prefix) == Some(word.stem.as_str()));
    if is_cue && is_coined || root.is_some_and(|root| ways.iter().any(|(way, _)| *way == root)) {
        0.7
    } else if ways.contains(&(token.stem.as_str(), SAYING)) {
        way.filter(|_| !is_cue).unwrap_or(SAYING)
    } else if let Some(quality) = way {
        quality * caution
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
