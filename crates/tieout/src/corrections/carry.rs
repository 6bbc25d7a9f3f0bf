//! Carries a corrected reading over to the same question about another year or entity.

use std::collections::HashMap;
use std::sync::Arc;

use chrono::NaiveDate;
use tieout_core::program::literal;
use tieout_core::{Catalog, Value};

use super::Reading;

/// Words that do not change what is asked.
const FILLERS: [&str; 25] = [
    "what", "is", "was", "are", "were", "the", "our", "s", "please", "show", "me", "tell", "in", "for", "of", "during",
    "and", "about", "how", "?", ".", ",", "!", "'", "’",
];
const LEGAL_FORMS: [&str; 8] = ["inc", "corp", "corporation", "co", "company", "ltd", "llc", "plc"];
const MOST_WORDS_IN_NAME: usize = 6;
/// A longer question is only matched word for word, which bounds the search.
const MOST_WORDS_ALIGNED: usize = 60;
/// A year further than this from any in the question is taken for an ordinary number.
const NEARBY_YEARS: i32 = 10;

/// The words of questions that say what is asked.
pub fn words<'a>(questions: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let tokens = questions.into_iter().flat_map(tieout_lang::tokens);
    tokens.map(|token| token.text).filter(|word| !FILLERS.contains(&word.as_str())).collect()
}

impl Reading {
    pub fn words(&self) -> Vec<String> {
        words(self.after.iter().chain([&self.question]).map(String::as_str))
    }
}

/// The values of text columns, by their words.
#[derive(Debug)]
pub struct Entities(HashMap<String, Vec<Entity>>);

#[derive(Debug)]
struct Entity {
    /// Its table and column.
    place: (usize, usize),
    name: Arc<str>,
}

impl Entities {
    pub(super) fn of(catalog: &Catalog) -> Entities {
        let mut entities = HashMap::<String, Vec<Entity>>::new();
        for (t, table) in catalog.tables.iter().enumerate() {
            for (c, column) in table.columns.iter().enumerate() {
                for (value, _) in &column.profile.values {
                    let Value::Text(name) = value else { continue };
                    let mut words = tieout_lang::words(name);
                    words.retain(|word| !FILLERS.contains(&word.as_str()));
                    let short = words.split_last().filter(|(last, _)| LEGAL_FORMS.contains(&last.as_str()));
                    for words in [Some(&words[..]), short.map(|(_, rest)| rest)].into_iter().flatten() {
                        if (1..=MOST_WORDS_IN_NAME).contains(&words.len()) {
                            entities
                                .entry(words.join(" "))
                                .or_default()
                                .push(Entity { place: (t, c), name: name.clone() });
                        }
                    }
                }
            }
        }
        Entities(entities)
    }

    fn named(&self, words: &[String]) -> &[Entity] {
        let is_word = |word: &&String| word.contains(char::is_alphanumeric);
        let name: Vec<&str> = words.iter().filter(is_word).map(String::as_str).collect();
        let is_bare = words.first().filter(is_word).is_some() && words.last().filter(is_word).is_some();
        self.0.get(&name.join(" ")).filter(|_| is_bare).map_or(&[], Vec::as_slice)
    }

    /// Two values of one column.
    fn pair(&self, old: &[String], new: &[String]) -> Option<(Arc<str>, Arc<str>)> {
        let beside = |old: &Entity| {
            let new = self.named(new).iter().find(|new| new.place == old.place)?;
            Some((old.name.clone(), new.name.clone()))
        };
        self.named(old).iter().find_map(beside).filter(|_| old != new)
    }
}

/// How one question differs from another.
#[derive(Debug, Default)]
pub struct Swaps {
    /// Each year of the old question, beside the new one's.
    years: Vec<(i32, i32)>,
    names: Vec<(Arc<str>, Arc<str>)>,
}

fn year(word: &str) -> Option<i32> {
    word.parse().ok().filter(|year| word.len() == 4 && (1900..2100).contains(year))
}

impl Swaps {
    /// `None` unless the questions differ only in entities, and in years that all move by the same amount.
    pub fn between(old: &[String], new: &[String], entities: &Entities) -> Option<Swaps> {
        if old.len() > MOST_WORDS_ALIGNED {
            return (old == new).then(Swaps::default);
        }
        let swaps = Swaps::aligned(old, new, entities)?;
        swaps.years.iter().all(|(old, new)| new - old == swaps.shift()).then_some(swaps)
    }

    fn aligned(old: &[String], new: &[String], entities: &Entities) -> Option<Swaps> {
        let (Some(old_word), Some(new_word)) = (old.first(), new.first()) else {
            return (old == new).then(Swaps::default);
        };
        let rest =
            |old_length: usize, new_length: usize| Swaps::aligned(&old[old_length..], &new[new_length..], entities);
        if let Some(years) = year(old_word).zip(year(new_word)) {
            let mut swaps = rest(1, 1)?;
            swaps.years.push(years);
            return Some(swaps);
        }
        // The longest names first: "North West" is not "West".
        let lengths = |words: &[String]| (1..=words.len().min(MOST_WORDS_IN_NAME)).rev();
        let mut spans =
            lengths(old).flat_map(|old_length| lengths(new).map(move |new_length| (old_length, new_length)));
        let renamed = spans.find_map(|(old_length, new_length)| {
            let names = entities.pair(&old[..old_length], &new[..new_length])?;
            let mut swaps = rest(old_length, new_length)?;
            swaps.names.push(names);
            Some(swaps)
        });
        renamed.or_else(|| if old_word == new_word { rest(1, 1) } else { None })
    }

    fn shift(&self) -> i32 {
        self.years.first().map_or(0, |(old, new)| new - old)
    }

    pub fn in_sql(&self, sql: &str) -> Option<String> {
        self.made_in(sql, |name| literal(&name.into()))
    }

    pub fn in_english(&self, reading: &str) -> Option<String> {
        self.made_in(reading, str::to_string)
    }

    /// `None` if something to swap is not in the text, which would then still be about the old year or entity.
    fn made_in(&self, text: &str, written: impl Fn(&str) -> String) -> Option<String> {
        let names: Vec<_> = self.names.iter().map(|(old, new)| (written(old), written(new))).collect();
        let (mut swapped, mut rest) = (String::new(), text);
        let (mut names_met, mut year_met) = (vec![false; names.len()], self.shift() == 0);
        while let Some(next) = rest.chars().next() {
            let is_at =
                |old: &str| rest.strip_prefix(old).is_some_and(|after| !after.starts_with(char::is_alphanumeric));
            let name = names.iter().position(|(old, _)| is_at(old) && !swapped.ends_with(char::is_alphanumeric));
            let digits = &rest[..rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len())];
            let (length, replacement) = match (name, year(digits)) {
                (Some(name), _) => {
                    names_met[name] = true;
                    (names[name].0.len(), names[name].1.clone())
                }
                (_, Some(year)) if !swapped.ends_with('.') && self.moves(year)? => {
                    year_met = true;
                    moved_date(year, year + self.shift(), rest)
                }
                _ if digits.is_empty() => (next.len_utf8(), next.to_string()),
                _ => (digits.len(), digits.to_string()),
            };
            swapped += &replacement;
            rest = &rest[length..];
        }
        (year_met && !names_met.contains(&false)).then_some(swapped)
    }

    /// A year next to the question's moves with it, as in a growth rate or a range. `None` where one cannot tell.
    fn moves(&self, year: i32) -> Option<bool> {
        match self.years.iter().map(|(old, _)| (old - year).abs()).min().filter(|_| self.shift() != 0) {
            Some(0..=1) => Some(true),
            Some(2..=NEARBY_YEARS) => None,
            _ => Some(false),
        }
    }
}

/// How much of `text` to replace, and by what. The last day of February stays the last.
fn moved_date(old: i32, new: i32, text: &str) -> (usize, String) {
    let last_day = |year| NaiveDate::from_ymd_opt(year, 3, 1)?.pred_opt().map(|day| day.to_string());
    match last_day(old).zip(last_day(new)) {
        Some((old, new)) if text.starts_with(&old) => (old.len(), new),
        _ => (4, new.to_string()),
    }
}

/// The whole question that a bare year or entity asks after `earlier`, as in "and 2013?".
pub fn completed(earlier: &[String], follow_up: &[String], entities: &Entities) -> Option<Vec<String>> {
    let fits = |span: &[String]| match (span, follow_up) {
        ([old], [new]) if year(old).and(year(new)).is_some() => true,
        _ => entities.pair(span, follow_up).is_some(),
    };
    let length = (1..=MOST_WORDS_IN_NAME).rev().find(|length| earlier.windows(*length).any(fits))?;
    let mut starts = earlier.windows(length).enumerate().filter(|(_, span)| fits(span));
    let (start, _) = starts.next().filter(|_| starts.next().is_none())?;
    Some([&earlier[..start], follow_up, &earlier[start + length..]].concat())
}
