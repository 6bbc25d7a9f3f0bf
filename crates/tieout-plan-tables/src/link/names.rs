//! Matches words of a question to the names of columns and tables, through synonyms and abbreviations.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tieout_core::Role;
use tieout_lang::{Token, Vector, header_tokens, is_known_word, is_stop_word, stem, synonyms};

use super::glosses::{expansions, glosses, meaning};
use super::{ColumnLink, Likeness, Match, TableLink};
use crate::frame::{Col, TableId};
use crate::question::{Mask, Question, mask};
use crate::schema::Schema;

/// Headers that say nothing of what they measure, so that the table's title stands in for them.
const BLANK_HEADERS: [&str; 6] = ["value", "values", "amount", "obs value", "data", "count"];
const WIDEST_GAP: usize = 2;
/// How surely one word of those that an abbreviation stands for names it.
const PART_OF_EXPANSION: f32 = 0.55;

pub struct Name {
    pub words: Vec<Token>,
    vectors: Vec<Option<Vector>>,
    /// Whether each word is ordinary English rather than an abbreviation or several words run together.
    known: Vec<bool>,
    /// The letters of the name, in order, that each word takes up. A match covers some of them.
    letters: Vec<Range<usize>>,
    /// How much each letter counts.
    weights: Vec<f32>,
    /// Runs of its words, each with another phrase for it in stems, and how surely that means the same.
    synonyms: Vec<(Range<usize>, String, f32)>,
}

/// Question tokens that account for some letters of a name.
struct Piece {
    tokens: Range<usize>,
    letters: Range<usize>,
    strength: f32,
    likeness: Likeness,
}

impl Name {
    pub(super) fn new(text: &str) -> Name {
        let words: Vec<Token> = header_tokens(text).into_iter().take(16).collect();
        let (mut letters, mut weights) = (Vec::new(), Vec::new());
        for word in &words {
            let importance = if word.is_stop_word() && words.len() > 1 { 0.15 } else { 1.0 };
            letters.push(weights.len()..weights.len() + word.text.len());
            weights.extend(std::iter::repeat_n(importance / word.text.len() as f32, word.text.len()));
        }
        let runs =
            (0..words.len()).flat_map(|start| (start + 1..=words.len().min(start + 3)).map(move |end| start..end));
        let vector = |word: &Token| match Vector::of(&word.text) {
            Some(own) if word.text.len() > 3 => Some(own),
            own => meaning(&word.text).or(own),
        };
        Name {
            vectors: words.iter().map(vector).collect(),
            known: words.iter().map(|word| word.text.len() > 4 && is_known_word(&word.text)).collect(),
            synonyms: runs
                .flat_map(|run| {
                    other_names(&words[run.clone()])
                        .into_iter()
                        .map(move |(phrase, strength)| (run.clone(), phrase, strength))
                })
                .collect(),
            letters,
            weights,
            words,
        }
    }

    /// How near its closest word is in meaning to any of these.
    pub fn nearness(&self, others: &[Vector]) -> f32 {
        let pairs = self.vectors.iter().flatten().flat_map(|own| others.iter().map(|other| own.likeness(other)));
        pairs.fold(0.0, f32::max)
    }

    pub fn meaning(&self) -> Option<Vector> {
        self.vectors.iter().flatten().last().cloned()
    }

    pub fn has_stem(&self, stem: &str) -> bool {
        self.words.iter().any(|word| word.stem == stem)
    }

    fn pieces(&self, asked: &Asked) -> Vec<Piece> {
        let tokens = &asked.question.tokens;
        let mut pieces = Vec::new();
        for (at, token) in tokens.iter().enumerate().filter(|(_, token)| !token.is_sign()) {
            for index in 0..self.words.len() {
                let found = self.compare(index, token, asked.vectors[at].as_ref());
                // A word that signals an operation names a column only if it plainly does.
                let found = found.filter(|(_, strength, _)| *strength > 0.75 || !asked.is_operation[at]);
                // A name or a date is near many words in meaning, and stands for none of them.
                let found =
                    found.filter(|(.., likeness)| *likeness != Likeness::Related || asked.literals >> at & 1 == 0);
                let start = self.letters[index].start;
                pieces.extend(found.into_iter().map(|(letters, strength, likeness)| Piece {
                    tokens: at..at + 1,
                    letters: start + letters.start..start + letters.end,
                    strength,
                    likeness,
                }));
                if let Some(end) = initials(&self.words[index].text, tokens, at)
                    .filter(|end| !self.known[index] && (end - at > 2 || !asked.question.is_cue(at)))
                {
                    let letters = self.letters[index].clone();
                    pieces.push(Piece { tokens: at..end, letters, strength: 0.7, likeness: Likeness::Shortened });
                }
                if !self.known[index]
                    && let Some((end, strength)) = squeezed(&self.words[index].text, tokens, at)
                {
                    let letters = self.letters[index].clone();
                    pieces.push(Piece { tokens: at..end, letters, strength, likeness: Likeness::Shortened });
                }
                if let Some(end) = initials(&token.text, &self.words, index).filter(|_| !token.is_stop_word()) {
                    let letters = start..self.letters[end - 1].end;
                    pieces.push(Piece { tokens: at..at + 1, letters, strength: 0.7, likeness: Likeness::Shortened });
                }
            }
        }
        for (run, other, strength) in &self.synonyms {
            for span in asked.phrases.get(other).into_iter().flatten() {
                let letters = self.letters[run.start].start..self.letters[run.end - 1].end;
                let likeness = if *strength > PART_OF_EXPANSION { Likeness::Synonym } else { Likeness::Shortened };
                pieces.push(Piece { tokens: span.clone(), letters, strength: *strength, likeness });
            }
        }
        // Of two that start together, one that takes in more words is better unless it is much less sure.
        let merit = |piece: &Piece| piece.strength + 0.1 * piece.tokens.len().min(3) as f32;
        pieces.sort_by(|a, b| a.tokens.start.cmp(&b.tokens.start).then(merit(b).total_cmp(&merit(a))));
        pieces
    }

    /// The letters of one word of the name that a token accounts for, and how surely.
    fn compare(&self, index: usize, token: &Token, vector: Option<&Vector>) -> Option<(Range<usize>, f32, Likeness)> {
        let (word, asked) = (self.words[index].text.as_str(), token.text.as_str());
        let whole = |strength, likeness| Some((0..word.len(), strength, likeness));
        if word == asked || self.words[index].stem == token.stem {
            return whole(if word == asked { 1.0 } else { 0.95 }, Likeness::Exact);
        }
        if asked.strip_prefix("un").is_some_and(|rest| rest.len() > 3 && stem(rest) == self.words[index].stem) {
            return whole(0.76, Likeness::Shortened);
        }
        if token.is_stop_word() || !token.is_word() || !word.is_ascii() || !asked.is_ascii() || asked.len() < 2 {
            return None;
        }
        let shared = word.bytes().zip(asked.bytes()).take_while(|(a, b)| a == b).count();
        let cosine = vector.zip(self.vectors[index].as_ref()).map_or(0.0, |(a, b)| a.likeness(b));
        let root = word.strip_suffix('s').filter(|root| root.len() > 2).unwrap_or(word);
        if shared >= root.len() && shared >= 3 && (!self.known[index] || cosine > 0.4 || vector.is_none()) {
            return whole(0.78, Likeness::Shortened);
        }
        if vector.is_none() && asked.len() > 4 && strsim::osa_distance(word, asked) == 1 {
            return whole(0.8, Likeness::Misspelt);
        }
        if !self.known[index] {
            // A header may run words together, each perhaps cut short: "popdensity".
            if let Some(start) = word.find(&token.stem).filter(|_| token.stem.len() > 3 && !word.contains(asked)) {
                return Some((start..start + token.stem.len(), 0.88, Likeness::Shortened));
            }
            let cuts = (3..=asked.len()).rev().map(|length| &asked[..length]);
            let fits = |cut: &&str| word.starts_with(cut) || word.ends_with(cut) || cut.len() > 3 && word.contains(cut);
            if let Some((start, cut)) = cuts.filter(fits).find_map(|cut| Some((word.find(cut)?, cut))) {
                let strength = if cut.len() >= token.stem.len() { 0.92 } else { 0.4 + 0.07 * cut.len().min(5) as f32 };
                return Some((start..start + cut.len(), strength, Likeness::Shortened));
            }
            let mut letters = asked.bytes();
            let is_word = word.len() > 2 && word.contains(['a', 'e', 'i', 'o', 'u']) && is_known_word(word);
            if shared >= 1
                && !is_word
                && word.len() < asked.len()
                && word.bytes().all(|letter| letters.any(|other| other == letter))
            {
                return whole([0.3, 0.48, 0.6, 0.7][word.len().min(4) - 1], Likeness::Shortened);
            }
        }
        if shared >= 4 && (shared == asked.len() || shared >= 5 && cosine > 0.45) {
            return whole(0.72, Likeness::Shortened);
        }
        (cosine > 0.4).then(|| (0..word.len(), cosine.min(0.8) - 0.05, Likeness::Related))
    }

    /// Every run of nearby pieces, each adding letters to those before it.
    pub(super) fn matches(&self, asked: &Asked) -> Vec<Match> {
        let pieces = self.pieces(asked);
        let total: f32 = self.weights.iter().sum();
        let mut matches: Vec<Match> = Vec::new();
        for first in 0..pieces.len() {
            let mut covered = vec![false; self.weights.len()];
            let (mut tokens, mut end, mut likeness): (Mask, _, _) = (0, pieces[first].tokens.start, Likeness::Exact);
            let (mut share, mut strength, mut looseness, mut reached) = (0.0, 0.0, 0.0, 0);
            for piece in &pieces[first..] {
                let fresh: f32 = piece.letters.clone().filter(|at| !covered[*at]).map(|at| self.weights[at]).sum();
                let whole: f32 = self.weights[piece.letters.clone()].iter().sum();
                let repeats_token = piece.tokens.start < end;
                let skipped = (end..piece.tokens.start).filter(|at| !asked.question.tokens[*at].is_sign());
                // "accounts with no loans" does not name `Account no`.
                let is_parted = || {
                    let is_small =
                        asked.question.is_slight(piece.tokens.start) || asked.is_operation[piece.tokens.start];
                    skipped.clone().any(|at| is_small || asked.parts_names(at))
                };
                if piece.tokens.start > end + WIDEST_GAP
                    || is_parted()
                    || fresh < 0.6 * whole
                    || repeats_token && piece.strength < 0.7
                {
                    continue;
                }
                looseness += 0.05 * asked.question.weight(skipped.fold(0, |all, at| all | 1 << at));
                looseness += if piece.letters.start < reached { 0.02 } else { 0.0 };
                reached = piece.letters.start;
                covered[piece.letters.clone()].fill(true);
                (tokens, end) = (tokens | mask(&piece.tokens), end.max(piece.tokens.end));
                (share, strength) = (share + fresh, strength + fresh * piece.strength);
                likeness = likeness.min(piece.likeness);
                let completeness = share / total;
                let quality = strength / share * (0.4 + 0.6 * completeness) - looseness;
                if asked.question.weight(tokens) > 0.5 || completeness > 0.99 && likeness == Likeness::Exact {
                    matches.push(Match { tokens, likeness, completeness, quality });
                }
            }
        }
        let merit = |found: &Match| found.quality + 0.05 * asked.question.weight(found.tokens).min(3.0);
        matches.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
        let mut kept: Vec<Match> = Vec::new();
        for found in matches.into_iter().filter(|found| found.quality >= 0.24) {
            if kept.len() < 3 && kept.iter().all(|better| better.tokens & found.tokens == 0) {
                kept.push(found);
            }
        }
        kept
    }
}

/// Other phrases for some words of a name, in stems, and how surely each means the same.
fn other_names(words: &[Token]) -> Vec<(String, f32)> {
    let joined = |part: fn(&Token) -> &str| words.iter().map(part).collect::<Vec<_>>().join(" ");
    let (text, stems) = (joined(|word| &word.text), joined(|word| &word.stem));
    let mut others: Vec<(String, f32)> = synonyms(&stems).iter().map(|other| (other.clone(), 0.8)).collect();
    others.extend(glosses(&text).into_iter().map(|gloss| (gloss, 0.78)));
    if words.len() == 1 && (text.len() < 5 || !is_known_word(&text)) {
        let parts = expansions(&text).flat_map(|phrase| phrase.split(' ')).filter(|part| !is_stop_word(part));
        others.extend(parts.map(|part| (stem(part), PART_OF_EXPANSION)));
    }
    others
}

/// The end of the run of words from `start` whose initials spell `short`. Small words may be skipped.
fn initials(short: &str, words: &[Token], start: usize) -> Option<usize> {
    if !(2..=5).contains(&short.len()) || words[start].is_stop_word() {
        return None;
    }
    let mut at = start;
    for letter in short.chars() {
        at += usize::from(
            words.get(at).is_some_and(|w| !w.text.starts_with(letter) && (w.is_stop_word() || w.is_sign())),
        );
        words.get(at).filter(|word| word.is_word() && word.text.starts_with(letter))?;
        at += 1;
    }
    Some(at).filter(|end| !words[end - 1].is_stop_word())
}

/// The end of the two or three words from `start` that `short` squeezes together, as "bwt" does "birth weight", and
/// how surely.
fn squeezed(short: &str, words: &[Token], start: usize) -> Option<(usize, f32)> {
    /// The number of words used, and the longest piece of one.
    fn rest(short: &[u8], words: &[Token], used: usize) -> Option<(usize, usize)> {
        if short.is_empty() {
            return (used > 1).then_some((used, 0));
        }
        let word = words.first().filter(|word| word.is_word() && used < 3 && (used > 0 || !word.is_stop_word()))?;
        let fits = |length: &usize| {
            let mut letters = word.text.bytes();
            word.text.as_bytes()[0] == short[0]
                && (short[..*length].iter().all(|letter| letters.any(|other| other == *letter))
                    || word.stem.as_bytes() == &short[..*length])
        };
        (1..=short.len()).rev().filter(fits).find_map(|length| {
            let (used, longest) = rest(&short[length..], &words[1..], used + 1)?;
            Some((used, longest.max(length)))
        })
    }
    if short.len() >= 14 {
        return None;
    }
    let (used, longest) = rest(short.as_bytes(), &words[start..], 0).filter(|(_, longest)| *longest > 1)?;
    Some((start + used, 0.62 + 0.07 * longest.min(4) as f32)).filter(|(end, _)| !words[end - 1].is_stop_word())
}

/// A question, prepared for matching against many names.
pub(super) struct Asked<'a> {
    pub question: &'a Question,
    /// The tokens of names, values and dates.
    pub literals: Mask,
    vectors: Vec<Option<Vector>>,
    is_operation: Vec<bool>,
    /// Runs of stems, with where they stand.
    phrases: FxHashMap<String, Vec<Range<usize>>>,
}

impl Asked<'_> {
    /// Whether the words on either side of a token cannot be one name.
    fn parts_names(&self, at: usize) -> bool {
        self.is_operation[at] && (self.question.weight(1 << at) > 0.5 || self.question.word(at) == "by")
    }

    pub fn new(question: &Question) -> Asked<'_> {
        let mut phrases: FxHashMap<String, Vec<Range<usize>>> = FxHashMap::default();
        for start in (0..question.tokens.len()).filter(|at| !question.tokens[*at].is_sign()) {
            let mut phrase = String::new();
            for (end, token) in question.tokens.iter().enumerate().skip(start).take(5).filter(|(_, t)| !t.is_sign()) {
                phrase += if phrase.is_empty() { "" } else { " " };
                phrase += &token.stem;
                phrases.entry(phrase.clone()).or_default().push(start..end + 1);
            }
        }
        let is_graded = |at: usize| ["er", "est"].iter().any(|ending| question.word(at).ends_with(ending));
        let is_operation = (0..question.tokens.len()).map(|at| question.is_cue(at) && !is_graded(at)).collect();
        let vectors = question.tokens.iter().map(|token| Vector::of(&token.text)).collect();
        let names = (1..question.tokens.len()).filter(|at| question.tokens[*at].capitalised).map(|at| 1 << at);
        let literals =
            names.chain(question.times.iter().map(|time| mask(&time.span))).fold(0, |all, tokens| all | tokens);
        Asked { question, literals, vectors, is_operation, phrases }
    }
}

pub struct NameIndex {
    tables: Vec<(TableId, Name)>,
    columns: FxHashMap<Col, Name>,
    /// Further names of columns, in the order of the catalog.
    aliases: Vec<(Col, Name)>,
    order: Vec<Col>,
}

impl NameIndex {
    pub fn new(schema: &Schema) -> NameIndex {
        let order: Vec<Col> = schema.tables.iter().flat_map(|&table| schema.columns(table)).collect();
        let columns = order.iter().map(|&col| (col, Name::new(&schema.column(col).name))).collect();
        let (mut tables, mut aliases) = (Vec::new(), Vec::new());
        for &table in &schema.tables {
            let mut titles = vec![schema.table(table).name.clone()];
            titles.extend(schema.table(table).title.clone());
            // A column with one value throughout describes the whole table.
            let constant = schema.columns(table).map(|col| &schema.column(col).profile).filter(|p| p.distinct == 1);
            titles.extend(constant.filter_map(|profile| Some(profile.min.as_text()?.to_string())).take(4));
            tables.extend(titles.iter().map(|title| (table, Name::new(title))));
            let measures: Vec<Col> =
                schema.columns(table).filter(|col| schema.column(*col).role == Role::Measure).collect();
            for &col in &measures {
                if measures.len() == 1 || BLANK_HEADERS.contains(&schema.column(col).name.to_lowercase().as_str()) {
                    aliases.extend(titles.iter().map(|title| (col, Name::new(title))));
                }
            }
        }
        NameIndex { tables, columns, aliases, order }
    }

    pub fn column(&self, col: Col) -> &Name {
        &self.columns[&col]
    }

    pub fn titles(&self, table: TableId) -> impl Iterator<Item = &Name> {
        self.tables.iter().filter(move |(own, _)| *own == table).map(|(_, name)| name)
    }

    pub(super) fn link(&self, asked: &Asked) -> (Vec<TableLink>, Vec<ColumnLink>) {
        let (mut tables, mut columns) = (Vec::new(), Vec::<ColumnLink>::new());
        for (table, name) in &self.tables {
            let sure = name.matches(asked).into_iter().filter(|found| found.quality > 0.38);
            tables.extend(sure.map(|found| TableLink { table: *table, found }));
        }
        for &col in &self.order {
            columns.extend(self.columns[&col].matches(asked).into_iter().map(|found| ColumnLink { col, found }));
        }
        let periods = asked.question.periods();
        for (col, name) in &self.aliases {
            for found in name.matches(asked).into_iter().filter(|found| found.tokens & !periods != 0) {
                let found = Match { tokens: found.tokens & !periods, ..found };
                let quality = 0.8 * found.quality / (0.4 + 0.6 * found.completeness);
                if !columns.iter().any(|link| link.col == *col && link.found.tokens == found.tokens) {
                    let likeness = found.likeness.min(Likeness::Synonym);
                    columns.push(ColumnLink { col: *col, found: Match { quality, likeness, ..found } });
                }
            }
        }
        (tables, columns)
    }
}
