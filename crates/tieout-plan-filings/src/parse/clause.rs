//! The items of one sentence, and rewriting them by pattern.

use tieout_lang::Token;

use crate::link::{Item, Role};

/// Symbols that a pattern passes over, unless it names them.
pub const JOINERS: &str = "of|comma|by|with|as|dash|own";

#[derive(Debug, Clone)]
pub struct Clause<'a> {
    pub items: Vec<Item>,
    pub tokens: &'a [Token],
}

/// The items that a pattern matched, one for each of its parts. An optional part may have none.
pub struct Matched(Vec<Option<Item>>);

impl Matched {
    pub fn get(&self, part: usize) -> Option<&Item> {
        self.0.get(part)?.as_ref()
    }
}

impl std::ops::Index<usize> for Matched {
    type Output = Item;

    /// For a part that is not optional.
    fn index(&self, part: usize) -> &Item {
        self.get(part).expect("only optional parts of a pattern can be absent")
    }
}

impl<'a> Clause<'a> {
    pub fn part(&self, items: Vec<Item>) -> Clause<'a> {
        Clause { items, tokens: self.tokens }
    }

    pub fn position(&self, symbols: &str) -> Option<usize> {
        self.items.iter().position(|item| item.is(symbols))
    }

    pub fn has(&self, symbols: &str) -> bool {
        self.position(symbols).is_some()
    }

    pub fn all<'s>(&'s self, symbols: &'s str) -> impl Iterator<Item = &'s Item> {
        self.items.iter().filter(move |item| item.is(symbols))
    }

    pub fn take_where(&mut self, test: impl Fn(&Item) -> bool) -> Vec<Item> {
        self.items.extract_if(.., |item| test(item)).collect()
    }

    pub fn take(&mut self, symbols: &str) -> Vec<Item> {
        self.take_where(|item| item.is(symbols))
    }

    pub fn take_as(&mut self, symbols: &str, role: Role) -> Vec<Item> {
        self.take_where(|item| item.is(symbols) && item.role == role)
    }

    /// Whether it had any of these, which are now explained.
    pub fn took(&mut self, symbols: &str) -> bool {
        !self.take(symbols).is_empty()
    }

    /// Whether it points at the period under discussion.
    pub fn says_then(&self) -> bool {
        self.tokens.windows(2).any(|pair| pair[0].text == "that" && matches!(&*pair[1].text, "year" | "quarter"))
            || self.tokens.iter().rfind(|token| token.is_word()).is_some_and(|last| last.text == "then")
    }

    pub fn is_at(&self, position: usize, symbols: &str) -> bool {
        self.items.get(position).is_some_and(|item| item.is(symbols))
    }

    /// Replaces each run of items that fits the pattern, such as `ratio of? Q to|and Q`, by what the rule makes of it.
    pub fn rewrite(&mut self, pattern: &str, passed: &str, mut rule: impl FnMut(&Matched) -> Option<Vec<Item>>) {
        let parts = &parts(pattern);
        if !parts.iter().all(|(symbols, is_optional)| *is_optional || self.has(symbols)) {
            return;
        }
        let mut start = 0;
        while start < self.items.len() {
            let Some(positions) = self.fit(parts, passed, start) else {
                start += 1;
                continue;
            };
            let Some(mut made) =
                rule(&Matched(positions.iter().map(|at| at.map(|at| self.items[at].clone())).collect()))
            else {
                start += 1;
                continue;
            };
            let used: Vec<usize> = positions.into_iter().flatten().collect();
            let end = used[used.len() - 1] + 1;
            if let [only] = made.as_mut_slice() {
                only.span = self.items[start].span.start..self.items[end - 1].span.end;
            }
            let is_shorter = made.len() < used.len();
            let passed_over = (start..end).filter(|at| !used.contains(at) && !self.items[*at].is(JOINERS));
            made.extend(passed_over.map(|at| self.items[at].clone()));
            self.items.splice(start..end, made);
            start += usize::from(!is_shorter);
        }
    }

    /// As [`Clause::rewrite`], for a rule that makes one item.
    pub fn merge(&mut self, pattern: &str, passed: &str, mut rule: impl FnMut(&Matched) -> Option<Item>) {
        self.rewrite(pattern, passed, |matched| Some(vec![rule(matched)?]));
    }

    fn fit(&self, parts: &[(&str, bool)], passed: &str, start: usize) -> Option<Vec<Option<usize>>> {
        let (mut positions, mut next) = (Vec::with_capacity(parts.len()), start);
        for (symbols, is_optional) in parts {
            let mut at = next;
            while next > start && at < self.items.len() && !self.items[at].is(symbols) && self.items[at].is(passed) {
                at += 1;
            }
            if self.is_at(at, symbols) {
                positions.push(Some(at));
                next = at + 1;
            } else if *is_optional {
                positions.push(None);
            } else {
                return None;
            }
        }
        Some(positions)
    }
}

/// The symbols of each part of a pattern, and whether it is optional.
fn parts(pattern: &str) -> Vec<(&str, bool)> {
    let (bytes, mut parts, mut start, mut at) = (pattern.as_bytes(), Vec::with_capacity(8), 0, 0);
    while at <= bytes.len() {
        if at == bytes.len() || bytes[at] == b' ' {
            let is_optional = bytes[at - 1] == b'?';
            parts.push((&pattern[start..at - usize::from(is_optional)], is_optional));
            start = at + 1;
        }
        at += 1;
    }
    parts
}

pub fn word_before<'a>(tokens: &'a [Token], item: &Item) -> &'a str {
    tokens[..item.span.start].iter().rev().map(|token| token.text.as_str()).find(|word| *word != "the").unwrap_or("")
}

pub fn word_after<'a>(tokens: &'a [Token], item: &Item) -> &'a str {
    tokens.get(item.span.end).map_or("", |token| token.text.as_str())
}
