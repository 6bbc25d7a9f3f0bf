//! Features of what a candidate makes of each word.

use tieout_core::{Kind, Role, Unit};
use tieout_lang::Vector;
use tieout_lang::rank::{Features, Key};

use super::{Describer, bucket};
use crate::build::Context;
use crate::frame::Col;
use crate::link::Match;
use crate::proof::Claim;
use crate::question::{Mask, distance, extent, positions};

const AXES: usize = 40;

/// The best match among some links that uses any of these tokens.
fn best<'a>(matches: impl Iterator<Item = &'a Match>, tokens: Mask) -> f32 {
    matches.filter(|found| found.tokens & tokens != 0).map(|found| found.quality).fold(0.0, f32::max)
}

/// The best match of these tokens to a value, a column and a table.
pub fn best_links(context: &Context, tokens: Mask) -> [f32; 3] {
    let links = &context.links;
    [
        best(links.values.iter().map(|link| &link.found), tokens),
        best(links.columns.iter().map(|link| &link.found), tokens),
        best(links.tables.iter().map(|link| &link.found), tokens),
    ]
}

pub fn word(context: &Context, at: usize) -> Key {
    let (question, token) = (&context.question, &context.question.tokens[at]);
    let [value, ..] = best_links(context, 1 << at);
    let is_cue = question.cues.iter().any(|cue| cue.tokens >> at & 1 == 1);
    match () {
        _ if question.titular >> at & 1 == 1 => "<title>".into(),
        _ if question.times.iter().any(|time| time.span.contains(&at)) => "<time>".into(),
        _ if token.number().is_some() => "<number>".into(),
        _ if value > 0.8 && !is_cue && !question.is_slight(at) => "<value>".into(),
        _ if is_cue => token.text.as_str().into(),
        _ => token.stem.as_str().into(),
    }
}

pub fn class(context: &Context, at: usize) -> Key {
    let (question, token) = (&context.question, &context.question.tokens[at]);
    let [value, column, table] = best_links(context, 1 << at);
    let cue = question.cues.iter().find(|cue| cue.tokens >> at & 1 == 1);
    match () {
        _ if question.titular >> at & 1 == 1 => "title".into(),
        _ if question.times.iter().any(|time| time.span.contains(&at)) => "time".into(),
        _ if token.number().is_some() => "number".into(),
        _ if question.is_slight(at) => cue.map_or("slight".into(), |cue| Key::of("slight").and(cue.concept)),
        _ if value > 0.8 => "value".into(),
        _ if table > 0.7 => "table".into(),
        _ if column > 0.7 => Key::of("column").and(cue.is_some()),
        _ if let Some(cue) = cue => cue.concept.into(),
        _ if let Some(kind) = question.kind(at) => Key::of(kind).and(value.max(column) > 0.45),
        _ if value.max(column) > 0.45 => Key::of("weak link").and(value > column),
        _ if question.is_name(at) => "name".into(),
        _ => Key::of("word").and(tieout_lang::Vector::of(&token.text).is_some()).and(ending(&token.text)),
    }
}

/// The ending that hints at a word's part of speech.
fn ending(word: &str) -> &'static str {
    ["ed", "ing", "ly", "ss", "s"].into_iter().find(|ending| word.ends_with(ending)).unwrap_or_default()
}

/// A meaning as features, along the axes that vary the most, which come last.
pub fn along_axes(features: &mut Features, family: Key, meaning: &Vector) {
    for (axis, part) in meaning.0.iter().rev().take(AXES).enumerate() {
        features.wide_value(family.and(axis), 2.0 * part);
    }
}

impl Describer<'_> {
    /// The kind of thing that a column holds.
    pub(super) fn column_type(&self, col: Col) -> Key {
        let (schema, column) = (self.context.schema, self.context.schema.column(col));
        match column.role {
            _ if schema.target(col).is_some() => "pointer".into(),
            Role::Measure => Key::of("measure").and(column.additivity as usize),
            Role::Time(_) => Key::of("time").and(column.kind.is_date()).and(column.kind == Kind::Text),
            Role::Flag => "flag".into(),
            Role::Identifier => Key::of("identifier").and(column.kind == Kind::Text),
            Role::Category => Key::of("category").and(schema.is_unique(col)),
        }
    }

    fn around(&self, keys: &[Key], at: Option<usize>) -> Key {
        at.and_then(|at| keys.get(at)).copied().unwrap_or_default()
    }

    pub(super) fn claim(&self, features: &mut Features, claim: &Claim) {
        let rule = Key::of(claim.rule);
        features.deep(rule);
        features.deep(rule.and(claim.detail));
        if let Some(col) = claim.col {
            self.claimed_column(features, rule, col, claim.tokens == 0);
        }
        if claim.tokens == 0 {
            let detailed = rule.and(claim.detail);
            self.openings.iter().for_each(|opening| features.wide(rule.and(*opening)));
            self.concepts.iter().for_each(|concept| features.wide(detailed.and(*concept)));
            self.bag.iter().for_each(|word| features.wide_value(detailed.and(*word), 0.5));
            features.wide(rule.and("length").and(self.length()));
            return;
        }
        let span = extent(claim.tokens);
        let (before, after) = (span.start.checked_sub(1), Some(span.end));
        let previous = self.around(&self.words, before);
        features.wide(rule.and("after word").and(previous));
        features.wide(rule.and("after words").and(previous).and(self.around(&self.words, span.start.checked_sub(2))));
        features.wide(rule.and("before word").and(self.around(&self.words, after)));
        features.wide(rule.and("after class").and(self.around(&self.classes, before)));
        let asks = matches!(self.context.question.word(span.start.wrapping_sub(1)), "which" | "what" | "many");
        features.deep(rule.and("asked for").and(asks));
        features.wide(rule.and("before class").and(self.around(&self.classes, after)));
        features.wide(rule.and("class").and(self.classes[span.start]));
        let phrase = positions(claim.tokens).fold(Key::default(), |phrase, at| phrase.and(self.words[at]));
        let Some(found) = claim.found else {
            let detailed = rule.and(claim.detail);
            features.wide(detailed.and(phrase));
            features.wide(detailed.and(phrase).and("after").and(previous));
            features.wide(detailed.and(phrase).and("before").and(self.around(&self.words, after)));
            features.wide(detailed.and(self.openings[3]));
            features.wide(detailed.and(self.openings[4]));
            return;
        };
        let [value, column, table] = best_links(self.context, claim.tokens);
        let is_value = claim.rule.ends_with("value");
        let link = Key::of("link").and(is_value);
        features.deep(link.and(found.likeness as usize).and(found.completeness > 0.99));
        features.deep_value(link.and("quality"), 2.0 * (found.quality - 0.8));
        features.deep_value(link.and("rival"), 2.0 * (found.quality - value.max(column).max(table)));
        features.deep_value(rule.and("quality"), 2.0 * (found.quality - 0.8));
        features.wide(link.and("tokens").and(claim.tokens.count_ones().min(3) as usize));
        features.wide_value(rule.and(phrase), 0.5);
        let kind = self.context.question.kind(span.start).filter(|_| span.len() == 1).unwrap_or_default();
        features.wide(link.and("kind").and(kind).and(found.quality > 0.85));
        features.wide(rule.and(self.openings[3]));
        features.wide(rule.and("place in question").and(bucket(span.start, &[0, 1, 2, 4])));
        if let Some(col) = claim.col.filter(|_| found.quality < 0.9) {
            let header = self.context.linker.name(col).words.iter().fold(link, |key, word| key.and(word.stem.as_str()));
            features.wide(header.and(phrase));
        }
    }

    fn claimed_column(&self, features: &mut Features, rule: Key, col: Col, is_unsaid: bool) {
        let (schema, column) = (self.context.schema, self.context.schema.column(col));
        features.deep(rule.and(self.column_type(col)));
        features.wide(rule.and("distinct").and(bucket(column.profile.distinct as usize, &[1, 2, 6, 20, 60])));
        if !is_unsaid {
            return;
        }
        let is_named = self.context.links.columns.iter().any(|link| link.col == col && link.found.quality > 0.6);
        features.wide(rule.and("named elsewhere").and(is_named));
        features.wide(
            rule.and("place").and(col.column.min(3)).and(col.column + 1 == schema.table(col.table).columns.len()),
        );
        let nearness = self.context.linker.name(col).nearness(&self.meanings);
        features.wide_value(rule.and("nearness"), 4.0 * (nearness - 0.25).clamp(-0.2, 0.3));
        features.wide(rule.and("money").and(matches!(column.unit, Unit::Currency(_))));
        for word in self.context.linker.name(col).words.iter().take(3) {
            let header = Key::of("unsaid header").and(word.stem.as_str());
            features.wide(header.and(rule));
            self.bag.iter().for_each(|word| features.wide_value(header.and(*word), 0.5));
        }
    }

    /// What a column's header means, for one use of it. This carries over to headers that training has not met.
    pub(super) fn header(&self, features: &mut Features, usage: Key, col: Col) {
        let name = self.context.linker.name(col);
        name.meaning().into_iter().for_each(|meaning| along_axes(features, usage.and("header meaning"), &meaning));
        name.words.iter().rev().take(2).for_each(|word| features.wide_value(usage.and(word.stem.as_str()), 0.6));
        let column = self.context.schema.column(col);
        let is_serial = column.kind == Kind::Integer && self.context.schema.is_unique(col);
        features.wide(usage.and("serial").and(is_serial).and(col.column < 2));
    }

    pub(super) fn neighbours(&self, features: &mut Features, a: &Claim, b: &Claim) {
        let pair = Key::of("pair").and(a.rule).and(b.rule);
        let gap = distance(a.tokens, b.tokens);
        let overlap = a.tokens & b.tokens != 0;
        features.wide(pair);
        features.wide(pair.and(bucket(gap, &[0, 1, 3])).and(overlap));
        let between = extent(a.tokens).end..extent(b.tokens).start;
        if (1..=3).contains(&gap) {
            features.wide(between.fold(pair.and("between"), |key, at| key.and(self.words[at])));
        }
        if let Some((first, second)) = a.col.zip(b.col) {
            features.wide(pair.and("same").and(first == second).and(first.table == second.table));
        }
        // Which way "best" points depends on the column beside it.
        for (cue, named) in [(a, b), (b, a)] {
            if let (None, Some(col), true) = (cue.col, named.col, gap <= 2) {
                let word = Key::of(cue.rule).and(cue.detail).and(self.words[extent(cue.tokens).start]);
                features.wide(word.and(self.column_type(col)));
                features.wide(word.and(self.words[extent(named.tokens).end - 1]));
            }
        }
    }

    pub(super) fn unexplained(&self, features: &mut Features, at: usize, is_implied: bool) {
        let family = Key::of("unexplained").and(is_implied);
        features.deep_value(family, 1.5 * self.context.question.weight(1 << at));
        features.deep(family.and(self.classes[at]));
        features.wide(family.and("word").and(self.words[at]));
        let previous = self.around(&self.words, at.checked_sub(1));
        features.wide(family.and(self.classes[at]).and("after").and(previous));
        features.wide(family.and(self.words[at]).and("before").and(self.around(&self.classes, Some(at + 1))));
        features.wide(family.and(self.classes[at]).and("before").and(self.around(&self.classes, Some(at + 1))));
        if let Some(kind) = self.context.question.kind(at) {
            features.wide(family.and("kind").and(kind));
        }
        let meaning = Vector::of(self.context.question.word(at)).filter(|_| !self.context.question.is_slight(at));
        meaning.into_iter().for_each(|meaning| along_axes(features, family.and("meaning"), &meaning));
        let strengths = best_links(self.context, 1 << at);
        for (kind, strength) in strengths.into_iter().enumerate() {
            features.deep_value(family.and("link").and(kind), strength * self.context.question.weight(1 << at));
        }
    }
}
