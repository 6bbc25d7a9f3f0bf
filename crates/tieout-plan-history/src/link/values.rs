//! Finds the cells that a question names, in full or in part.

use std::cmp::Reverse;
use std::sync::{Arc, LazyLock};

use rustc_hash::{FxHashMap, FxHashSet};
use tieout_core::{History, Layout, Table, Value};
use tieout_lang::{Token, data_lines, is_known_word, synonyms, tokens};

use super::{Mask, Question, mask};
use crate::reading::{Choice, Test};
use crate::scale::grade;
use crate::sheet::Class;

/// Words that people leave off a name.
const TRIMMINGS: [&str; 12] =
    ["the", "inc", "corp", "corporation", "co", "company", "ltd", "plc", "llc", "group", "holdings", "incorporated"];
const LONGEST_VALUE: usize = 200;
const LONGEST_MENTION: usize = 24;
const MOST_RIVALS: usize = 4;

/// Groups of names for one place, each name with its letters run together.
static ALIASES: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| {
    let group = |line: &str| line.split(',').map(|name| tieout_lang::words(name).concat()).collect();
    data_lines(include_str!("../../data/aliases.txt")).map(group).collect()
});

#[derive(Debug, Clone)]
pub(crate) struct ValueLink {
    pub choice: Choice,
    /// The column that holds the text. For a name, the choice tests the key.
    pub column: usize,
    pub words: Mask,
    pub quality: f32,
    /// Too close a match to be chance.
    pub is_firm: bool,
    pub negated: bool,
}

struct Entry {
    column: usize,
    value: Value,
    words: Vec<Token>,
    /// The snapshots that have it, folded into 128 bits.
    seen: u128,
    /// For a name: the keys that have borne it.
    keys: Vec<Value>,
}

/// How an entry was matched, best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Spelled,
    Trimmed,
    Initials,
    Part,
    Loose,
}

pub(crate) struct ValueIndex {
    entries: Vec<Entry>,
    /// By their letters and digits run together.
    whole: FxHashMap<String, Vec<(usize, Fit)>>,
    by_stem: FxHashMap<String, Vec<usize>>,
    key: Option<usize>,
    layout: Layout,
    classes: Vec<Class>,
    /// By column: whether it has names of several words in capitals.
    shouted: Vec<bool>,
}

impl ValueIndex {
    pub fn new(table: &Table, history: &History, classes: &[Class], snapshots: &[usize]) -> ValueIndex {
        let mut index = ValueIndex {
            entries: Vec::new(),
            whole: FxHashMap::default(),
            by_stem: FxHashMap::default(),
            key: history.key,
            layout: history.layout,
            classes: classes.to_vec(),
            shouted: vec![false; classes.len()],
        };
        for column in (0..classes.len()).filter(|column| classes[*column].is_text()) {
            let keys = history.key.filter(|_| classes[column] == Class::Name).map(|key| &table.cells.columns[key]);
            let mut known: FxHashMap<&Value, usize> = FxHashMap::default();
            for (row, value) in table.cells.columns[column].iter().enumerate().filter(|(_, value)| !value.is_null()) {
                let position = *known.entry(value).or_insert_with(|| index.add(column, value));
                let entry = &mut index.entries[position];
                entry.seen |= 1 << (snapshots[row] % 128);
                let key = keys.map(|keys| &keys[row]).filter(|key| !entry.keys.contains(key));
                entry.keys.extend(key.cloned());
            }
        }
        index
    }

    /// In a column of names that is all in capitals, "PERU" is no code.
    fn is_code(&self, entry: &Entry) -> bool {
        entry.words.len() == 1 && entry.words[0].upper && (entry.words[0].text.len() < 4 || !self.shouted[entry.column])
    }

    fn add(&mut self, column: usize, value: &Value) -> usize {
        let position = self.entries.len();
        let text = value.to_string();
        let all = if text.len() > LONGEST_VALUE { Vec::new() } else { tokens(&text) };
        let bracket = all.iter().position(|token| token.text == "(").filter(|at| *at > 0).unwrap_or(all.len());
        let core: Vec<&Token> = all[..bracket].iter().filter(|token| is_telling(token)).collect();
        let words: Vec<Token> = all.iter().filter(|token| !token.is_sign()).cloned().collect();
        let initials = core.iter().filter(|token| token.capitalised).filter_map(|token| token.text.chars().next());
        let sign = all.len().checked_sub(2).map_or("", |last| grade_sign(&all, last));
        let forms = [
            (words.iter().map(|token| token.text.as_str()).collect::<String>() + sign, Fit::Spelled),
            (core.iter().map(|token| token.text.as_str()).collect::<String>() + sign, Fit::Trimmed),
            (core.iter().map(|token| token.stem.as_str()).collect::<String>() + sign, Fit::Trimmed),
            (if core.len() > 1 { initials.collect::<String>().to_uppercase() } else { String::new() }, Fit::Initials),
        ];
        let aliases = ALIASES
            .iter()
            .find(|group| group.contains(&forms[0].0))
            .filter(|_| words.len() > 1 || text.len() > 2 || matches!(text.as_str(), "US" | "UK"));
        let aliases = aliases.into_iter().flatten().map(|alias| (alias.clone(), Fit::Trimmed));
        for (form, fit) in forms.into_iter().chain(aliases).filter(|(form, _)| !form.is_empty()) {
            self.whole.entry(form).or_default().push((position, fit));
        }
        for stem in words.iter().filter(|token| !token.is_stop_word()).map(|t| &t.stem).collect::<FxHashSet<_>>() {
            self.by_stem.entry(stem.clone()).or_default().push(position);
        }
        self.shouted[column] |= words.len() > 1 && words.iter().all(|word| word.upper && word.text.len() > 3);
        self.entries.push(Entry { column, value: value.clone(), words, seen: 0, keys: Vec::new() });
        position
    }

    /// Groups of rival links. Words of the subject or of a date link only as part of something longer.
    pub(super) fn link(&self, question: &Question, subject: Mask, dated: Mask) -> Vec<Vec<ValueLink>> {
        let open: Vec<usize> = (0..question.tokens.len())
            .filter(|at| !question.tokens[*at].is_sign() && question.aside >> at & 1 == 0)
            .collect();
        let mut found: Vec<(Mask, usize, Fit, usize)> = Vec::new();
        for start in 0..open.len() {
            self.whole_matches(question, &open[start..], &mut found);
            self.partial_matches(question, &open[start..], &mut found);
        }
        let solid = open.iter().fold(0, |all: Mask, at| all | 1 << at);
        found.retain(|(words, ..)| words & solid & !(subject | dated) != 0);
        found.sort_unstable();
        let groups = found.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1));
        let mut links: Vec<ValueLink> = groups.filter_map(|group| self.merged(question, group)).collect();
        let merit = |link: &ValueLink| ((link.words & solid).count_ones() as f32 * link.quality.sqrt() * 100.0) as u32;
        links.sort_by_key(|link| Reverse(merit(link)));
        let mut groups: Vec<Vec<ValueLink>> = Vec::new();
        for link in links {
            match groups.iter_mut().find(|rivals| rivals[0].words & link.words != 0) {
                None => groups.push(vec![link]),
                Some(rivals) => {
                    let is_new = rivals.iter().all(|rival| rival.choice != link.choice);
                    let is_outdone = rivals[0].quality > 0.99 && link.quality < 0.9 && self.layout == Layout::Keyed;
                    if is_new && !is_outdone && rivals.len() < MOST_RIVALS && merit(&link) * 10 >= merit(&rivals[0]) * 7
                    {
                        rivals.push(link);
                    }
                }
            }
        }
        groups.sort_by_key(|rivals| rivals[0].words.trailing_zeros());
        groups
    }

    fn whole_matches(&self, question: &Question, open: &[usize], found: &mut Vec<(Mask, usize, Fit, usize)>) {
        let first = &question.tokens[open[0]];
        let (mut spelled, mut stemmed, mut is_plain) = (String::new(), String::new(), true);
        for &at in open.iter().take(LONGEST_MENTION) {
            let token = &question.tokens[at];
            spelled += &token.text;
            if is_telling(token) {
                stemmed += &token.stem;
            }
            is_plain &= token.is_stop_word() || question.cues[at].is_some();
            let graded = self.whole.get(&format!("{spelled}{}", grade_sign(&question.tokens, at)));
            if let Some(matches) = graded.filter(|_| !grade_sign(&question.tokens, at).is_empty()) {
                return found.extend(
                    matches
                        .iter()
                        .map(|&(position, fit)| (mask(open[0]..at + 2), self.entries[position].column, fit, position)),
                );
            }
            let initials = (first.upper && token.upper && spelled.len() > 1).then(|| spelled.to_uppercase());
            let stems = (stemmed != spelled && is_telling(token) && is_telling(first)).then_some(&stemmed);
            let forms = [Some(&spelled), stems, initials.as_ref()].into_iter().enumerate();
            for (form, matches) in forms.filter_map(|(form, text)| Some((form, self.whole.get(text?)?))) {
                for &(position, fit) in matches {
                    let entry = &self.entries[position];
                    let is_code = self.is_code(entry);
                    let could_be_chance =
                        is_plain || is_code && (is_known_word(&spelled) || at != open[0] || form == 1);
                    let beside_sign = [at + 1, at.wrapping_sub(1)].iter().any(|near| question.word(*near) == "&");
                    let owns = question.word(at + 1) == "'" && first.capitalised && !first.is_stop_word();
                    let is_marked = (question.is_name(open[0]) || owns)
                        && (!is_code || token.upper && form == 0 || fit == Fit::Trimmed && spelled.len() > 5)
                        && spelled != "i";
                    let is_category = self.classes[entry.column] == Class::Category
                        && (!is_code && !token.is_stop_word() || token.upper && form == 0 && spelled.len() > 1);
                    if (!could_be_chance || is_marked || is_category) && !(is_code && beside_sign) {
                        let fit = if form == 1 { fit.max(Fit::Trimmed) } else { fit };
                        found.push((mask(open[0]..at + 1), entry.column, fit, position));
                    }
                }
            }
        }
    }

    fn partial_matches(&self, question: &Question, open: &[usize], found: &mut Vec<(Mask, usize, Fit, usize)>) {
        let first = &question.tokens[open[0]];
        let is_weak = self.layout == Layout::Events && question.cue(open[0]) == "thing";
        let is_cue = !matches!(question.cue(open[0]), "" | "filler") && !is_weak && !question.is_name(open[0]);
        if first.is_stop_word() || is_cue || first.text.len() < 3 {
            return;
        }
        for (stem, fit) in self.stems_like(first, question.is_name(open[0])) {
            for &position in &self.by_stem[stem] {
                let entry = &self.entries[position];
                let Some(start) = entry.words.iter().position(|word| word.stem == *stem) else { continue };
                let rest = entry.words[start + 1..].iter().zip(&open[1..]);
                let run = rest.take_while(|(word, at)| word.stem == question.tokens[**at].stem);
                let end = run.filter(|(word, _)| !word.is_stop_word()).last().map_or(open[0], |(_, at)| *at);
                let is_code = self.is_code(entry);
                let is_chance = is_code
                    && (fit == Fit::Loose
                        || !first.text.starts_with(&entry.words[0].text)
                        || is_known_word(&first.text));
                if (first.is_word() || end > open[0]) && !is_chance {
                    found.push((mask(open[0]..end + 1), entry.column, fit, position));
                }
            }
        }
    }

    /// The word's own stem, or failing that a synonym, a longer form or a near spelling.
    fn stems_like<'a>(&'a self, token: &Token, is_name: bool) -> Vec<(&'a String, Fit)> {
        if let Some((stem, _)) = self.by_stem.get_key_value(&token.stem) {
            return vec![(stem, Fit::Part)];
        }
        let (said, may_be_misspelt) = (token.stem.as_str(), token.text.len() > 4 && !is_known_word(&token.text));
        let others = synonyms(said);
        // "European" is of Europe.
        let is_name = is_name || ["an", "ese", "ish"].iter().any(|ending| token.text.ends_with(ending));
        let is_like = |stem: &&String| {
            said.len() > 3 && stem.starts_with(said)
                || is_name && stem.len() > 3 && said.starts_with(stem.as_str()) && said.len() < stem.len() + 4
                || may_be_misspelt && stem.len().abs_diff(said.len()) < 2 && strsim::osa_distance(stem, said) == 1
                || others.len() < 8 && others.contains(stem)
        };
        self.by_stem.keys().filter(is_like).map(|stem| (stem, Fit::Loose)).collect()
    }

    /// "A- or better" is every letter grade from there up.
    fn or_better(&self, question: &Question, words: Mask, entries: &[&Entry]) -> Option<(Test, Arc<str>)> {
        let (start, end) = (words.trailing_zeros() as usize, (Mask::BITS - words.leading_zeros()) as usize);
        let after =
            (end..end + 2).find(|at| matches!(question.word(*at), "or" | "and")).map_or("", |at| question.cue(at + 1));
        let before = question.before(start);
        let (way, is_inclusive) = match (after, question.word(before)) {
            ("more" | "less", _) => (after, true),
            (_, "least") => ("more", true),
            (_, "than") => (question.cue(before.wrapping_sub(1)), false),
            _ => (question.cue(before), false),
        };
        let own = grade(&entries[0].value).filter(|_| matches!(way, "more" | "less"))?;
        let is_kept = |other| if other == own { is_inclusive } else { (other < own) == (way == "more") };
        let column = self
            .entries
            .iter()
            .filter(|entry| entry.column == entries[0].column && self.classes[entry.column] == Class::Category);
        let graded: Vec<(&Entry, _)> = column.clone().filter_map(|entry| Some((entry, grade(&entry.value)?))).collect();
        let kept: Vec<Value> =
            graded.iter().filter(|(_, other)| is_kept(*other)).map(|(entry, _)| entry.value.clone()).collect();
        let label = kept.iter().map(Value::to_string).collect::<Vec<_>>().join(" or ");
        (graded.len() * 2 > column.count() && !kept.is_empty()).then(|| (Test::OneOf(kept.into()), label.into()))
    }

    /// One link for all the entries of a column that the same words match.
    fn merged(&self, question: &Question, group: &[(Mask, usize, Fit, usize)]) -> Option<ValueLink> {
        let (words, column, fit, _) = group[0];
        let is_thing = matches!(self.classes[column], Class::Key | Class::Name);
        let mut entries: Vec<&Entry> = Vec::new();
        for (.., other_fit, position) in group {
            let entry = &self.entries[*position];
            // Spellings that never share a snapshot are one thing under two names.
            let may_be_alias = self.layout == Layout::Keyed && (*other_fit == Fit::Trimmed || is_thing);
            let is_alias = may_be_alias && entries.iter().all(|known| known.seen & entry.seen == 0);
            if (*other_fit == fit || is_alias) && entries.iter().all(|known| known.value != entry.value) {
                entries.push(entry);
            }
            if entries.len() > 200 {
                break;
            }
        }
        let (start, written) = (words.trailing_zeros() as usize, question.written(words));
        let shortest = entries.iter().min_by_key(|entry| entry.words.len())?;
        let share = (tieout_lang::words(written).len() as f32 / shortest.words.len() as f32).min(1.0);
        let is_name = question.is_name(start);
        let tested = self.key.filter(|_| self.classes[column] == Class::Name);
        let of_entry = |entry: &&Entry| if tested.is_some() { entry.keys.clone() } else { vec![entry.value.clone()] };
        let mut values: Vec<Value> = entries.iter().flat_map(of_entry).collect();
        values.sort_unstable();
        values.dedup();
        let is_many = fit >= Fit::Initials && values.len() > 1;
        let quality = match fit {
            Fit::Spelled => 1.0,
            Fit::Trimmed => 0.95,
            Fit::Initials if values.len() > 2 => return None,
            Fit::Initials => 0.6,
            Fit::Part => 0.45 + 0.3 * share + if is_name { 0.1 } else { 0.0 },
            Fit::Loose => 0.3 + 0.3 * share + if is_name { 0.1 } else { 0.0 },
        };
        // An everyday word that is part of some name seldom means that name.
        let is_everyday = fit > Fit::Initials
            && !question.tokens[start].capitalised
            && words.count_ones() == 1
            && is_known_word(question.word(start));
        let quality = quality - if is_thing && (is_many && values.len() > 2 || is_everyday) { 0.25 } else { 0.0 };
        let holds_text = |entry: &&Entry| entry.value.to_string().to_lowercase().contains(&written.to_lowercase());
        let is_fragment =
            fit == Fit::Part && (self.layout == Layout::Events && !is_thing || is_many && tested.is_none());
        let (test, label) = if is_fragment && entries.iter().all(holds_text) {
            (Test::Contains(written.into()), written.into())
        } else {
            (Test::OneOf(values.into()), if is_many { written.into() } else { entries[0].value.to_string().into() })
        };
        let (test, label) = self.or_better(question, words, &entries).unwrap_or((test, label));
        let negated = question.is_negated(start);
        let is_long = words.count_ones() > 1;
        let is_firm = fit <= Fit::Trimmed && (is_name || is_long) || fit == Fit::Part && is_name && is_long;
        let choice = Choice { column: tested.unwrap_or(column), test, label };
        Some(ValueLink { choice, column, words, quality, is_firm, negated })
    }
}

/// The sign that ends a grade such as `A-` at this token, or nothing.
fn grade_sign(tokens: &[Token], at: usize) -> &str {
    let is_hyphen = tokens.get(at + 2).is_some_and(|next| next.attached && !next.is_sign());
    let sign = tokens.get(at + 1).filter(|sign| sign.attached && matches!(sign.text.as_str(), "+" | "-") && !is_hyphen);
    sign.map_or("", |sign| &sign.text)
}

fn is_telling(token: &Token) -> bool {
    !token.is_sign() && !TRIMMINGS.contains(&token.text.as_str())
}
