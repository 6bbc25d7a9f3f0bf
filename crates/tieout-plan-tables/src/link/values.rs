//! Matches spans of a question to the text values in columns.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use tieout_core::{Kind, Value};
use tieout_lang::{Token, Vector, data_lines, is_known_word, is_stop_word, stem, synonyms, words};

use super::names::{Asked, Name};
use super::{Likeness, Match, ValueLink};
use crate::frame::Col;
use crate::question::{Mask, Question, extent, mask};
use crate::schema::Schema;

/// Columns with no more values than this are also matched by meaning and by abbreviation.
const FEW_VALUES: u64 = 60;
const MANY_VALUES: u64 = 500;
const LONGEST_VALUE: usize = 24;
const LONGEST_SPAN: usize = 14;

/// For each name in `data/aliases.txt`: whether it must be in capitals, and the others in its groups.
static ALIASES: LazyLock<FxHashMap<String, (bool, Vec<String>)>> = LazyLock::new(|| {
    let mut aliases: FxHashMap<String, (bool, Vec<String>)> = FxHashMap::default();
    for line in data_lines(include_str!("../../data/aliases.txt")) {
        let group: Vec<(&str, String)> = line.split(", ").map(|name| (name, words(name).concat())).collect();
        for (written, name) in &group {
            let is_code = *written == written.to_uppercase();
            let others = group.iter().map(|(_, other)| other.clone()).filter(|other| other != name);
            aliases.entry(name.clone()).or_insert((is_code, Vec::new())).1.extend(others);
        }
    }
    aliases
});

struct Entry {
    col: Col,
    value: Value,
    /// Its words, without plural endings.
    words: Vec<String>,
}

pub struct ValueIndex {
    entries: Vec<Entry>,
    /// By all of a value's words run together.
    whole: FxHashMap<String, Vec<u32>>,
    by_word: FxHashMap<String, Vec<u32>>,
    /// The entries of columns with few values, with the stem and meaning of each.
    few: Vec<(u32, String, Option<Vector>)>,
    /// The same entries as names, and whether each is a code such as `SP.POP.TOTL`.
    names: Vec<(u32, Name, bool)>,
    /// For each table with aggregate rows: the column that names them, and their names, the greatest first.
    aggregates: Vec<(Col, Vec<Value>)>,
}

fn singular(word: &str) -> String {
    match word.strip_suffix("ies") {
        Some(root) if root.len() > 2 => format!("{root}y"),
        _ => word.strip_suffix('s').filter(|root| root.len() > 2 && !root.ends_with('s')).unwrap_or(word).into(),
    }
}

impl ValueIndex {
    pub fn new(schema: &Schema) -> ValueIndex {
        let (entries, whole, by_word, few, names) = Default::default();
        let aggregates = schema.tables.iter().filter_map(|&table| schema.aggregates(table)).collect();
        let mut index = ValueIndex { entries, whole, by_word, few, names, aggregates };
        for col in schema.tables.iter().flat_map(|&table| schema.columns(table)) {
            let column = schema.column(col);
            for (value, _) in column.profile.values.iter().filter(|_| column.kind == Kind::Text) {
                index.add(col, value, column.profile.distinct <= FEW_VALUES);
            }
        }
        index
    }

    fn add(&mut self, col: Col, value: &Value, among_few: bool) {
        let id = self.entries.len() as u32;
        let text = value.as_text().unwrap_or_default();
        let mut written = words(text);
        written.truncate(LONGEST_VALUE);
        if among_few && (1..=3).contains(&written.len()) {
            let parts = tieout_lang::header_tokens(text);
            let stems = parts.iter().map(|part| part.stem.as_str()).collect::<Vec<_>>().join(" ");
            self.few.push((id, stems, Vector::of_phrase(parts.iter().map(|part| part.text.as_str()))));
        }
        if among_few && (1..=5).contains(&written.len()) && text.starts_with(char::is_alphabetic) {
            self.names.push((id, Name::new(text), text.contains(['.', '_']) && !text.contains(' ')));
        }
        self.whole.entry(written.concat()).or_default().push(id);
        let words: Vec<String> = written.iter().map(|word| singular(word)).collect();
        for word in words.iter().filter(|word| !is_stop_word(word)) {
            let ids = self.by_word.entry(word.clone()).or_default();
            if ids.last() != Some(&id) {
                ids.push(id);
            }
        }
        self.entries.push(Entry { col, value: value.clone(), words });
    }

    pub(super) fn link(&self, schema: &Schema, asked: &Asked) -> Vec<ValueLink> {
        let question = asked.question;
        let mut found = Found { index: self, question, links: Vec::new() };
        let spoken: Vec<usize> = (0..question.tokens.len()).filter(|at| !question.tokens[*at].is_sign()).collect();
        for start in 0..spoken.len() {
            for end in start + 1..=spoken.len().min(start + LONGEST_SPAN) {
                found.whole_values(&spoken[start..end]);
            }
            found.parts_of_values(&spoken, start);
            found.loose_values(spoken[start]);
        }
        found.described_values(asked);
        found.aggregates();
        let mut links = found.links;
        let all = links.clone();
        // Within a column, a better match of the same words or more leaves no room for a lesser one.
        links.retain(|link| {
            !all.iter().any(|other| {
                let within = other.found.tokens & link.found.tokens == link.found.tokens;
                other.col == link.col && within && other.found.quality > link.found.quality + 0.01
            })
        });
        for link in &mut links {
            // Among thousands of titles, one is any common word by chance.
            let token = &question.tokens[extent(link.found.tokens).start];
            let is_common = link.found.tokens.count_ones() == 1 && !token.capitalised && is_known_word(&token.text);
            if is_common && schema.tables.len() > 1 && schema.column(link.col).profile.distinct > MANY_VALUES {
                link.found.quality *= 0.65;
            }
            if link.found.completeness < 1.0 && link.values.len() as u64 == schema.column(link.col).profile.distinct {
                link.found.quality *= 0.7;
            }
        }
        // "garage" may mean every value that holds the word, and not only the one that is it.
        let wider = all.iter().filter(|link| {
            link.found.likeness == Likeness::Exact && link.values.len() > 1 && link.found.completeness < 1.0
        });
        let wider = wider.filter(|link| !links.iter().any(|kept| kept.col == link.col && kept.values == link.values));
        let wider = wider
            .filter(|link| links.iter().any(|kept| kept.col == link.col && kept.found.tokens == link.found.tokens));
        let wider: Vec<ValueLink> = wider.cloned().collect();
        // Words that fit a few values in part may mean any one of them.
        let few = links.iter().filter(|link| {
            link.found.completeness < 1.0 && link.ending().is_none() && (2..=3).contains(&link.values.len())
        });
        let singles = few.flat_map(|link| {
            let found = Match { quality: link.found.quality - 0.05, ..link.found };
            link.values.iter().map(move |value| ValueLink { col: link.col, values: vec![value.clone()], found })
        });
        links.extend(singles.collect::<Vec<_>>());
        links.extend(wider);
        links
    }
}

struct Found<'a> {
    index: &'a ValueIndex,
    question: &'a Question,
    links: Vec<ValueLink>,
}

impl Found<'_> {
    /// Values that the same words match in the same way make one link.
    fn add(&mut self, id: u32, found: Match) {
        let entry = &self.index.entries[id as usize];
        let kind = |m: &Match| (m.tokens, m.likeness, m.completeness < 1.0);
        match self.links.iter_mut().rev().find(|link| link.col == entry.col && kind(&link.found) == kind(&found)) {
            Some(link) if found.likeness == Likeness::Related => {
                if found.quality > link.found.quality {
                    (link.values, link.found) = (vec![entry.value.clone()], found);
                }
            }
            Some(link) if link.values.last() == Some(&entry.value) => {}
            Some(link) => {
                link.values.push(entry.value.clone());
                link.found.quality = link.found.quality.min(found.quality);
            }
            None => self.links.push(ValueLink { col: entry.col, values: vec![entry.value.clone()], found }),
        }
    }

    fn add_whole(&mut self, text: &str, tokens: Mask, likeness: Likeness, quality: f32) {
        for &id in self.index.whole.get(text).into_iter().flatten() {
            self.add(id, Match { tokens, likeness, completeness: 1.0, quality });
        }
    }

    fn whole_values(&mut self, span: &[usize]) {
        let said: Vec<&Token> = span.iter().map(|at| &self.question.tokens[*at]).collect();
        let tokens = mask(&(span[0]..span[span.len() - 1] + 1));
        let text: String = said.iter().map(|token| token.text.as_str()).collect();
        let stands_out = said.iter().all(|token| token.upper) && (span[0] > 0 || text.len() > 1);
        let is_slight = said.iter().all(|token| token.is_stop_word()) && !stands_out;
        let is_digits = said.iter().all(|token| !token.is_word());
        self.add_whole(
            &text,
            tokens,
            Likeness::Exact,
            if is_slight {
                0.3
            } else if is_digits {
                0.85
            } else {
                1.0
            },
        );
        if is_slight {
            return;
        }
        for form in [singular(&text), format!("{text}s")].iter().filter(|form| **form != text && text.len() > 2) {
            self.add_whole(form, tokens, Likeness::Exact, 0.92);
        }
        let known = ALIASES.get(&text).or_else(|| ALIASES.get(&singular(&text)));
        let has_other_use = span.iter().any(|at| self.question.is_cue(*at));
        let is_meant = |(is_code, _): &&(bool, _)| !is_code || stands_out || text.len() > 2 && !has_other_use;
        for other in known.filter(is_meant).iter().flat_map(|known| &known.1) {
            self.add_whole(other, tokens, Likeness::Synonym, 0.88);
            self.places_in(other, tokens);
        }
        if span.len() > 1
            && span.len() < 5
            && said.iter().all(|token| token.capitalised && !token.is_stop_word())
            && !has_other_use
        {
            let initials: String = said.iter().filter_map(|token| token.text.chars().next()).collect();
            self.add_whole(&initials, tokens, Likeness::Shortened, 0.6);
        }
    }

    /// Values that end in a state's code, as "Cook County, IL" does.
    fn places_in(&mut self, code: &str, tokens: Mask) {
        let (index, ending) = (self.index, format!(", {}", code.to_uppercase()));
        let ends_so = |id: &&u32| index.entries[**id as usize].value.as_text().is_some_and(|it| it.ends_with(&ending));
        for &id in index.by_word.get(code).into_iter().flatten().filter(ends_so) {
            self.add(id, Match { tokens, likeness: Likeness::Synonym, completeness: 0.5, quality: 0.8 });
        }
    }

    /// Values that hold a run of the question's words, starting at `start`.
    fn parts_of_values(&mut self, spoken: &[usize], start: usize) {
        let index = self.index;
        let said: Vec<String> = spoken[start..].iter().map(|at| singular(self.question.word(*at))).collect();
        let Some(ids) = index.by_word.get(&said[0]).filter(|ids| ids.len() <= 3000) else { return };
        for &id in ids {
            let words = &index.entries[id as usize].words;
            let run = |from: usize| said.iter().zip(&words[from..]).take_while(|(a, b)| a == b).count();
            let mut longest = (0..words.len()).map(run).max().unwrap_or(0);
            // The words may also come in another order, or with others left out: "Smith, John A."
            let is_new = |at: usize| words.contains(&said[at]) && !said[..at].contains(&said[at]);
            longest = longest.max((0..said.len()).take_while(|at| is_new(*at)).count());
            for length in (1..=longest).filter(|length| !is_stop_word(&said[length - 1])) {
                let tokens = mask(&(spoken[start]..spoken[start + length - 1] + 1));
                let completeness = length as f32 / words.len() as f32;
                let is_name = self.question.tokens[spoken[start]].capitalised && spoken[start] > 0;
                let is_cue = length == 1 && self.question.is_cue(spoken[start]);
                let standing = if is_name {
                    0.12
                } else if is_cue {
                    -0.3
                } else {
                    0.0
                };
                let quality = 0.42 + 0.36 * completeness + standing + 0.03 * length.min(3) as f32;
                self.add(id, Match { tokens, likeness: Likeness::Exact, completeness, quality: quality.min(0.9) });
            }
        }
    }

    /// Values that words match as they would a header: "capital spending" for `Capex`.
    fn described_values(&mut self, asked: &Asked) {
        let known: Vec<(Col, Mask)> = self.links.iter().map(|link| (link.col, link.found.tokens)).collect();
        for (id, name, is_code) in &self.index.names {
            let col = self.index.entries[*id as usize].col;
            for found in name.matches(asked) {
                let is_new = !known.iter().any(|(own, tokens)| *own == col && tokens & found.tokens == found.tokens);
                let is_telling = *is_code
                    || found.likeness == Likeness::Synonym && found.completeness > 0.99
                    || asked.question.weight(found.tokens) > 1.5;
                if is_new && is_telling && found.likeness != Likeness::Related && found.quality > 0.42 {
                    self.add(*id, Match { quality: found.quality.min(0.8), ..found });
                }
            }
        }
    }

    /// "nationally" for the row that the others add up to, and "regions" for the aggregates below it.
    fn aggregates(&mut self) {
        const WHOLE: [&str; 12] = [
            "nation",
            "national",
            "nationally",
            "nationwide",
            "country",
            "countrywide",
            "global",
            "globally",
            "world",
            "worldwide",
            "overall",
            "total",
        ];
        for ((col, names), at) in
            self.index.aggregates.iter().flat_map(|it| (0..self.question.tokens.len()).map(move |at| (it, at)))
        {
            let (values, quality) = match self.question.word(at) {
                word if WHOLE.contains(&word) => {
                    (&names[..1], if ["total", "overall", "country"].contains(&word) { 0.6 } else { 0.8 })
                }
                "region" | "regions" | "regional" if (3..12).contains(&names.len()) => (&names[1..], 0.8),
                _ => continue,
            };
            let found = Match { tokens: 1 << at, likeness: Likeness::Synonym, completeness: 1.0, quality };
            self.links.push(ValueLink { col: *col, values: values.to_vec(), found });
        }
    }

    /// Values that one word matches by stem, synonym, abbreviation, meaning or near spelling.
    fn loose_values(&mut self, at: usize) {
        let (index, token) = (self.index, &self.question.tokens[at]);
        let is_cue = self.question.is_cue(at) && !(token.capitalised && at > 0);
        if !token.is_word() || token.is_stop_word() {
            return;
        }
        let found = |likeness, quality| Match { tokens: 1 << at, likeness, completeness: 1.0, quality };
        let vector = Vector::of(&token.text);
        // A name that the table lacks must not turn into a similar one.
        let is_name = token.capitalised && at > 0;
        let others = synonyms(&token.stem);
        for (id, stems, meaning) in &index.few {
            let words = &index.entries[*id as usize].words;
            let cosine = vector.as_ref().zip(meaning.as_ref()).map_or(0.0, |(a, b)| a.likeness(b));
            let extends = words.len() == 1 && token.text.starts_with(&words[0]) && token.text != words[0];
            let initials = || words.iter().filter_map(|word| word.chars().next()).collect::<String>();
            if *stems == token.stem {
                self.add(*id, found(Likeness::Exact, 0.9));
            } else if others.contains(stems) {
                self.add(*id, found(Likeness::Synonym, 0.8));
            } else if is_cue {
                continue;
            } else if extends && words[0].len() > 2 {
                self.add(*id, found(Likeness::Shortened, if words[0].len() > 3 || cosine > 0.4 { 0.7 } else { 0.5 }));
            } else if extends && !is_name && words[0].len() == 1 {
                self.add(*id, found(Likeness::Shortened, 0.3));
            } else if token.upper && words.len() > 1 && initials() == token.text {
                self.add(*id, found(Likeness::Shortened, 0.75));
            } else if words.len() == 1 && token.text.len() > 3 && words[0].starts_with(&token.text) {
                self.add(*id, found(Likeness::Shortened, 0.6));
            } else if stems.contains(' ')
                && stems.split(' ').any(|part| part == token.stem || part == stem(&token.stem))
            {
                self.add(*id, Match { completeness: 0.5, ..found(Likeness::Shortened, 0.55) });
            } else if cosine > 0.55 && !is_name && words.iter().all(|word| word.len() > 2) {
                self.add(*id, found(Likeness::Related, cosine - 0.25));
            }
        }
        if token.text.len() >= 7 && !is_known_word(&token.text) && !index.by_word.contains_key(&singular(&token.text)) {
            let is_near =
                |text: &str| text.len().abs_diff(token.text.len()) < 2 && strsim::osa_distance(text, &token.text) == 1;
            let mut near: Vec<u32> =
                index.whole.iter().filter(|(text, _)| is_near(text)).flat_map(|(_, ids)| ids.clone()).collect();
            near.sort_unstable();
            near.into_iter().for_each(|id| self.add(id, found(Likeness::Misspelt, 0.7)));
        }
    }
}
