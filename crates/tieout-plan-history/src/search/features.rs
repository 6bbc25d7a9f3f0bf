//! What the ranker knows of a reading: how it uses the question's words, and which it leaves unexplained.

use tieout_core::Additivity;
use tieout_lang::Vector;
use tieout_lang::rank::{Features, Key};

use super::sketches::opener;
use super::{Draft, Filling, Past, View};
use crate::link::{Mask, Question, names_a_field, positions};
use crate::reading::{Filter, Limit};
use crate::sheet::Class;
use crate::sketch::{Course, Pick, Quantity};

pub(super) const ROLES: [&str; 4] = ["field", "other", "by", "on"];

const TELLING_CUES: [&str; 14] = [
    "#mean",
    "#sum",
    "#distinct",
    "#share",
    "#percent",
    "#ratio",
    "#same",
    "#every",
    "#each",
    "#gap",
    "#most",
    "#least",
    "#rank",
    "#not",
];

pub(super) struct Describer<'a> {
    pub question: &'a Question,
    pub view: &'a View<'a>,
    pub past: &'a [Past],
    pub ellipsis: f32,
}

fn bucket(value: f32, steps: f32) -> usize {
    (value * steps).round().max(0.0) as usize
}

fn first(words: Mask) -> usize {
    words.trailing_zeros() as usize
}

fn after(words: Mask) -> usize {
    (Mask::BITS - words.leading_zeros()) as usize
}

fn symbol<'a>(view: &'a View, at: usize) -> &'a str {
    view.links.symbols.get(at).map_or("", String::as_str)
}

/// A verb or an adverb is less often what a table lacks than a noun is.
fn form(word: &str) -> &'static str {
    ["ly", "ed", "ing", "s"].into_iter().find(|ending| word.len() > 4 && word.ends_with(ending)).unwrap_or("")
}

/// What sort of word a reading has no use for.
fn sort_of(question: &Question, at: usize) -> &'static str {
    let token = &question.tokens[at];
    match () {
        _ if question.is_name(at) => "name",
        _ if names_a_field(&token.stem) => "field",
        _ if Vector::of(&token.text).is_some() => "known",
        _ => "rare",
    }
}

impl Describer<'_> {
    pub fn describe(&self, draft: &Draft) -> Features {
        let mut features = Features::default();
        self.sketch(draft, &mut features);
        for (role, slot) in ROLES.iter().zip(draft.columns) {
            self.column(draft, role, slot, &mut features);
        }
        self.focus(draft, &mut features);
        self.filters(draft, &mut features);
        self.dates(draft, &mut features);
        self.leftovers(draft, &mut features);
        features
    }

    /// The signs, for the gate, that a reading is a guess.
    pub fn doubts(&self, draft: &Draft) -> Vec<(Key, f32)> {
        let (question, links) = (self.question, &self.view.links);
        let [quantity, course, pick, subset, _] = draft.sketch.names();
        let left = draft.unexplained(links) & !question.aside;
        let symbols: Vec<&str> = links.symbols.iter().map(String::as_str).filter(|symbol| *symbol != "the").collect();
        let fields = draft.columns.iter().filter_map(|slot| slot.link).map(|link| link.strength());
        let weakest = fields.chain(draft.filters.values.iter().map(|link| link.quality)).fold(1.0, f32::min);
        let grounds = Key::of("grounds").and(draft.columns[0].source).and(draft.filters.values.len().min(1));
        let mut doubts = vec![
            (Key::of("belief"), draft.belief.max(-6.0) / 2.0),
            (
                Key::of("least cover"),
                1.0 - draft.columns.iter().filter_map(|slot| slot.link).map(|link| link.cover).fold(1.0, f32::min),
            ),
            (Key::of("weakest link"), 2.0 * (1.0 - weakest)),
            (Key::of("left").and((left.count_ones() as usize).min(3)), 1.0),
            (grounds.and(left != 0), 0.7),
            (Key::of("asks").and(opener(&symbols)).and(self.answer_kind(draft)), 0.7),
            (Key::of("dates from").and(draft.when.source), 0.5),
            (Key::of("filters from").and(draft.filters.source), 0.5),
        ];
        doubts.extend([quantity, course, pick, subset].map(|part| (Key::of("part").and(part), 0.4)));
        doubts.extend(draft.columns[1..].iter().map(|slot| (Key::of("column from").and(slot.source), 0.5)));
        doubts.extend(self.aims(draft).into_iter().map(|key| (key, 0.4)));
        for cue in draft.unheeded(question, links) {
            doubts.extend([(Key::of("unheeded"), 0.8), (Key::of("unheeded").and(cue), 0.6)]);
        }
        for at in positions(left) {
            doubts.push((Key::of("unexplained").and(symbol(self.view, at)).and(question.is_name(at)), 0.7));
            doubts.push((Key::of("unexplained").and(sort_of(question, at)), 0.7));
            doubts.push((Key::of("unexplained").and(sort_of(question, at)).and(draft.columns[0].source), 0.5));
            doubts.push((Key::of("unexplained form").and(form(question.word(at))), 0.4));
            doubts.push((Key::of("unexplained after").and(symbol(self.view, question.before(at))), 0.4));
            doubts.push((Key::of("unexplained before").and(symbol(self.view, at + 1)), 0.4));
        }
        doubts
    }

    pub fn loose(&self, draft: &Draft) -> Vec<(Mask, String)> {
        let fields = draft.columns.iter().filter_map(|slot| slot.link).filter(|link| link.quality < 0.99);
        let fields = fields.map(|link| (link.words, format!("the column {}", self.view.sheet.name(link.column))));
        let values = draft.filters.values.iter().filter(|link| link.quality < 0.9);
        fields.chain(values.map(|link| (link.words, link.choice.label.to_string()))).collect()
    }

    /// Marks of a question that leans on the one before.
    fn leanings(&self) -> impl Iterator<Item = Key> {
        let question = self.question;
        let pointing = (0..question.tokens.len()).filter_map(|at| match (question.cue(at), question.word(at)) {
            (cue @ ("it" | "them" | "same" | "ever" | "sum" | "stay" | "compare" | "since"), _) => Some(Key::of(cue)),
            (_, word @ ("that" | "then" | "ones" | "one" | "there" | "about" | "just" | "only" | "all" | "two")) => {
                Some(Key::of(word))
            }
            _ => None,
        });
        let general = [Key::of("ellipsis").and(bucket(self.ellipsis, 2.0)), Key::of("opens").and(symbol(self.view, 0))];
        general.into_iter().chain(pointing).filter(|_| !self.past.is_empty())
    }

    fn sketch(&self, draft: &Draft, features: &mut Features) {
        let [quantity, course, pick, subset, _] = draft.sketch.names();
        features.deep_value("belief", draft.belief.max(-12.0) / 3.0);
        features.deep(Key::of("belief").and(bucket((-draft.belief).sqrt(), 2.0).min(7)));
        for name in [quantity, course, pick, subset] {
            features.deep(name);
        }
        features.wide(Key::of(quantity).and(course).and(pick).and(subset));
        features.wide(Key::of(quantity).and(course).and(self.view.sheet.history.layout as usize));
        let symbols: Vec<&str> =
            self.view.links.symbols.iter().map(String::as_str).filter(|symbol| *symbol != "the").collect();
        let (asked, given) = (opener(&symbols), self.answer_kind(draft));
        features.deep(Key::of("asks").and(asked).and(given));
        for cue in TELLING_CUES.into_iter().filter(|cue| self.view.links.symbols.iter().any(|symbol| symbol == cue)) {
            [quantity, course, pick, subset].into_iter().for_each(|part| features.wide(Key::of(cue).and(part)));
        }
        if let Some(previous) = self.past.first().map(|past| &past.reading) {
            let is_repeat = previous.sketch == draft.sketch
                && previous.when == draft.when.value
                && previous.filters == draft.filters.filters
                && previous.limit == draft.limit.value
                && [previous.field, previous.other, previous.by, previous.on] == draft.columns.map(|slot| slot.value);
            features.deep(Key::of("repeats the last turn").and(is_repeat));
        }
        features.deep_value("shortfall", self.view.shortfall);
        features.deep(Key::of("limit").and(draft.limit.source).and(pick));
        if draft.limit.source == "kept" || draft.limit.source == "none" && self.had_limit() {
            self.leanings().for_each(|key| features.wide(key.and("limit").and(draft.limit.source)));
        }
    }

    pub fn answer_kind(&self, draft: &Draft) -> &'static str {
        let (sketch, sheet) = (draft.sketch, self.view.sheet);
        let field = draft.columns[0]
            .value
            .filter(|_| matches!(sketch.quantity, Quantity::Value | Quantity::Before | Quantity::After));
        match (sketch.pick, sketch.course) {
            (Pick::Each, _) | (_, Course::Series | Course::Steps) => "table",
            _ if sketch.asks_when() => "date",
            (Pick::Top | Pick::Having | Pick::Which, _) => "name",
            (_, Course::MeetCount) => "number",
            (Pick::Test | Pick::Exceeds, _) | (_, Course::Whether | Course::Steadily) => "truth",
            _ if sketch.quantity == Quantity::Exists => "truth",
            (Pick::Whole, _) if field.is_some_and(|field| sheet.calls_rows(field)) => "name",
            (Pick::Whole, _) if field.is_some_and(|field| !sheet.classes[field].is_number()) => "text",
            (Pick::Whole, _) if field.is_some() && self.thing_count(draft) == 0 => "numbers",
            _ => "number",
        }
    }

    fn had_limit(&self) -> bool {
        self.past.first().is_some_and(|past| past.reading.limit != Limit::None)
    }

    fn column(&self, draft: &Draft, role: &str, slot: &Filling<Option<usize>>, features: &mut Features) {
        let Some(column) = slot.value else { return };
        let sheet = self.view.sheet;
        let [quantity, course, pick, ..] = draft.sketch.names();
        let class = if Some(column) == sheet.label { Class::Name } else { sheet.classes[column] } as usize;
        let (role, kind) = (Key::of(role), Key::of(role).and(slot.source).and(class));
        features.deep(kind);
        features.wide(kind.and(quantity).and(pick));
        if class == Class::Measure as usize {
            let is_rate = sheet.table().columns[column].additivity == Additivity::Rate;
            features.wide(role.and("rate").and(is_rate).and(quantity));
        }
        features.wide(role.and(class).and(course).and(self.thing_count(draft)));
        if !sheet.varies[column] {
            features.wide(role.and("never changes").and(quantity).and(course));
        }
        features.wide(kind.and("opens").and(symbol(self.view, 0)).and(symbol(self.view, 1) == "many"));
        if draft.filters.filters.iter().any(|filter| filter.column() == Some(column)) {
            features.deep(role.and("is filtered"));
            features.wide(role.and("is filtered").and(quantity).and(pick).and(class));
        }
        let Some(link) = slot.link else {
            let measures = sheet.columns_of(Class::Measure).count().min(3);
            features.wide(kind.and("among").and(measures));
            features.wide(kind.and("ranked").and(sheet.columns_of(Class::Rank).next().is_some()).and(course));
            features.wide(kind.and("topic").and(self.view.links.topic != 0));
            return self.leanings().for_each(|key| features.wide(key.and(role).and(slot.source)));
        };
        features.deep(Key::of("quality").and(bucket(link.quality, 7.0)));
        features.deep_value(role.and("strength"), link.strength());
        features.deep_value("cover", link.cover);
        let (start, end) = (first(link.words), after(link.words));
        features.deep_value("scatter", ((end - start) as f32 / link.words.count_ones() as f32).ln());
        features.wide(role.and("follows").and(symbol(self.view, self.question.before(start))));
        features.wide(role.and("precedes").and(symbol(self.view, end)));
        link.unmatched.iter().for_each(|word| features.wide(Key::of("unmatched").and(word.as_str()).and(course)));
        if link.quality < 0.99 {
            features.wide(Key::of("loosely").and(self.question.cue(start)).and(class));
        }
        let rivals =
            self.view.links.fields.iter().filter(|rival| rival.words & link.words != 0 && rival.column != column);
        let best_rival = rivals.map(|rival| rival.strength()).fold(0.0, f32::max);
        features.deep(Key::of("rival").and(bucket((best_rival - link.strength()).clamp(-0.2, 0.2) + 0.2, 10.0)));
        let others =
            draft.columns.iter().filter(|other| other.value != slot.value).fold(0, |all, other| all | other.words);
        if link.words & !(others | draft.filters.words | draft.filters.naming) == 0 {
            features.deep(role.and("shares its words"));
        }
        // A word such as "rated" or "share" may only look like a header.
        features.wide(role.and("said as").and(self.question.cue(start)).and(form(self.question.word(start))));
        if let Some(other) = draft.columns[1..].iter().find(|other| other.words != 0 && other.value != slot.value) {
            let own = link.words & !other.words;
            features.wide(role.and("comes first").and(first(own) < first(other.words & !link.words)).and(quantity));
        }
    }

    pub fn thing_count(&self, draft: &Draft) -> usize {
        let is_thing = |filter: &&Filter| filter.column().is_some_and(|column| self.view.sheet.picks_one(column));
        let is_wide = self.view.sheet.label.is_none();
        draft.filters.filters.iter().find(is_thing).map_or(usize::from(is_wide), |filter| filter.choices().len().min(2))
    }

    fn filters(&self, draft: &Draft, features: &mut Features) {
        let (set, sheet) = (draft.filters, self.view.sheet);
        let [quantity, course, pick, subset, _] = draft.sketch.names();
        let things = Key::of("things").and(self.thing_count(draft)).and(sheet.history.layout as usize);
        features.deep(things);
        features.wide(things.and(quantity).and(pick).and(subset));
        features.wide(things.and(course).and(pick));
        features.wide(Key::of("filters").and(set.filters.len().min(3)).and(quantity).and(pick));
        if set.filters.iter().any(|filter| filter.choices().len() > 1) {
            features.deep(Key::of("several").and(pick));
        }
        for link in &set.values {
            let class = sheet.classes[link.column] as usize;
            features.deep(Key::of("value").and(bucket(link.quality, 10.0)).and(link.is_firm));
            features.wide(
                Key::of("value")
                    .and(class)
                    .and(bucket(link.quality, 5.0))
                    .and(self.question.is_name(first(link.words))),
            );
            features.wide(Key::of("value follows").and(symbol(self.view, self.question.before(first(link.words)))));
            if let Some(name) = self.view.links.fields.iter().find(|name| name.column == link.column) {
                let apart =
                    first(name.words).abs_diff(after(link.words)).min(first(link.words).abs_diff(after(name.words)));
                features.deep_value("value's column is named", name.strength());
                features.wide(
                    Key::of("named").and(apart.min(6)).and(name.cover > 0.9).and(first(name.words) < first(link.words)),
                );
            }
        }
        for (source, apart) in &set.bounds {
            features.deep(Key::of("bound").and(*source));
            features.wide(Key::of("bound").and(*source).and((*apart).min(6)));
            features.wide(Key::of("bound").and(*source).and(course).and(pick));
        }
        let source = Key::of("filters from").and(set.source);
        features.deep(source.and(!self.past.is_empty()));
        if let Some(previous) = self.past.first().map(|past| &past.reading) {
            let says_thing = set.values.iter().any(|link| sheet.picks_one(link.column));
            let source = source.and(set.source == "own" && previous.filters.is_empty());
            features.wide(source.and(says_thing).and(set.values.len().min(2)).and(bucket(self.ellipsis, 1.0)));
            features.wide(source.and(quantity).and(pick));
            features.wide(source.and("same sketch").and(previous.sketch == draft.sketch).and(says_thing));
            features.wide(
                source
                    .and("names rows")
                    .and(self.view.links.symbols.iter().any(|symbol| symbol == "#thing" || symbol == "<plural>")),
            );
            features.wide(source.and("after").and(previous.sketch.names()[2]).and(previous.sketch.names()[0]));
            self.leanings().for_each(|key| features.wide(key.and(source)));
        }
    }

    fn dates(&self, draft: &Draft, features: &mut Features) {
        let [quantity, course, ..] = draft.sketch.names();
        let when = draft.when;
        let has_past = self.past.iter().any(|past| past.answer.or(past.reading.when.anchor()).is_some());
        let source = Key::of("dates from").and(when.source).and(has_past);
        features.deep(source);
        features.deep(Key::of(when.value.name()).and(course));
        features.wide(source.and(when.value.name()).and(course));
        features.wide(source.and(quantity));
        if when.words != 0 {
            features.wide(source.and(symbol(self.view, self.question.before(first(when.words)))));
        }
        if has_past {
            self.leanings().for_each(|key| features.wide(key.and(source)));
            features.wide(source.and(draft.filters.source));
        }
    }

    fn leftovers(&self, draft: &Draft, features: &mut Features) {
        let (question, links) = (self.question, &self.view.links);
        let used = draft.words() | draft.filters.naming;
        let left = draft.unexplained(links) & !question.aside;
        for link in links.values.iter().map(|rivals| &rivals[0]).filter(|link| link.words & !used == link.words) {
            features.deep(Key::of("unused value").and(bucket(link.quality, 5.0)).and(link.is_firm));
        }
        let mut counted = used;
        for link in links.fields.iter().filter(|link| link.strength() > 0.5) {
            if link.words & counted == 0 {
                let class = self.view.sheet.classes[link.column] as usize;
                let is_content = link.words & links.content != 0;
                features.deep(Key::of("unused field").and(class).and(bucket(link.strength(), 3.0)).and(is_content));
                let start = first(link.words);
                features.wide(Key::of("unused field said as").and(question.cue(start)).and(form(question.word(start))));
                counted |= link.words;
            }
        }
        for number in links.numbers.iter().filter(|number| number.digits & used == 0) {
            features.deep(Key::of("unused number").and(number.comparison.is_some()).and(number.mention.value > 2.0));
        }
        if links.time.words & !used != 0 {
            features.deep(Key::of("unused date").and(links.time.is_relative));
        }
        let has_own_field = draft.columns.iter().any(|slot| slot.source == "own");
        for at in positions(left & !links.time.words) {
            let kind = Key::of("unexplained").and(question.is_name(at)).and(symbol(self.view, at));
            features.deep(kind);
            features.wide(kind.and(draft.columns[0].source).and(has_own_field));
            features.wide(Key::of("unexplained after").and(symbol(self.view, question.before(at))));
            features.wide(Key::of("unexplained before").and(symbol(self.view, at + 1)));
            features.deep(Key::of("unexplained").and(sort_of(question, at)).and(has_own_field));
            features.wide(Key::of("unexplained form").and(form(question.word(at))));
        }
        features.deep(Key::of("left").and((left.count_ones() as usize).min(4)));
        draft.unheeded(question, links).into_iter().for_each(|cue| features.deep(Key::of("unheeded").and(cue)));
    }
}

pub(super) fn abstentions(question: &Question, view: &View, follows: bool) -> [Features; 2] {
    let links = &view.links;
    let values = links.values.iter().filter(|rivals| rivals[0].quality > 0.55).map(|rivals| rivals[0].words);
    let fields = links.fields.iter().filter(|link| link.quality > 0.6).map(|link| link.words);
    let numbers = links.numbers.iter().map(|number| number.digits);
    let linked = values.chain(fields).chain(numbers).fold(links.time.words | question.aside, |all, words| all | words);
    ["lacking", "misread"].map(|name| {
        let (mut features, name) = (Features::default(), Key::of(name));
        features.wide(name);
        features.wide(name.and(follows).and(linked == 0));
        for at in positions(links.content & !linked) {
            let kind = name.and(question.is_name(at));
            features.wide(kind);
            features.wide(name.and(sort_of(question, at)));
            features.wide(kind.and("after").and(symbol(view, question.before(at))));
            features.wide(kind.and("before").and(symbol(view, at + 1)));
        }
        for at in positions(!linked).take_while(|at| *at < question.tokens.len()) {
            if let cue @ ("opinion" | "why" | "future" | "command") = question.cue(at) {
                features.wide(name.and(cue));
                features.wide(name.and("asks for more than data"));
            }
        }
        features
    })
}
