//! Links the words of a question to one table's columns, values and dates, keeping several readings of each.

mod bounds;
mod cues;
mod fields;
mod formulas;
mod holidays;
mod periods;
mod sayings;
mod values;

use std::ops::Range;

use tieout_core::{Grain, Layout, Role};
use tieout_lang::{Token, Vector, header_tokens, tokens};

pub(crate) use bounds::NumberLink;
pub(crate) use cues::cue_of;
pub(crate) use fields::{FieldLink, Header};
pub(crate) use formulas::spelled_out;
pub(crate) use periods::{TimeLink, period_around};
pub(crate) use sayings::names_a_field;
pub(crate) use values::{ValueIndex, ValueLink};

use crate::reading::{Choice, Period, Test};
use crate::sheet::{Class, Sheet};

/// A set of token positions.
pub(crate) type Mask = u128;

pub(crate) fn mask(span: Range<usize>) -> Mask {
    span.fold(0, |mask, at| mask | 1 << at)
}

pub(crate) fn positions(mask: Mask) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(mask), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|rest| *rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

/// A header or a label that is spelled like one of these cues is sooner meant than the cue.
const WEAK_CUES: [&str; 12] =
    ["filler", "thing", "list", "named", "origin", "rank", "spread", "why", "opinion", "command", "future", "active"];

pub(crate) struct Question {
    pub text: String,
    pub tokens: Vec<Token>,
    pub cues: Vec<Option<&'static str>>,
    vectors: Vec<Option<Vector>>,
    /// Remarks after the question, such as "(Answer in days.)" or ", counting to the next snapshot".
    pub aside: Mask,
}

impl Question {
    /// `None` if it is empty, or too long to be one question.
    pub fn new(text: &str) -> Option<Question> {
        let tokens = tokens(text);
        if !(1..Mask::BITS as usize).contains(&tokens.len()) {
            return None;
        }
        let opens_aside = |at: &usize| {
            let (before, next) = (tokens[at - 1].text.as_str(), tokens.get(at + 1).map_or("", |token| &token.text));
            let is_remark = matches!(next, "counting" | "assuming" | "treating" | "measured" | "measuring" | "rounded");
            match tokens[*at].text.as_str() {
                "(" => is_remark || before == "?" || before == "." && !tokens[at - 2].upper,
                "," => is_remark && tokens.get(at + 2).is_some_and(|token| token.text != "only"),
                _ => false,
            }
        };
        let start = (4..tokens.len()).find(opens_aside);
        Some(Question {
            text: text.to_string(),
            cues: cues::all(&tokens),
            vectors: tokens.iter().map(|token| Vector::of(&token.text).filter(|_| !token.is_stop_word())).collect(),
            aside: start.map_or(0, |start| mask(start..tokens.len())),
            tokens,
        })
    }

    /// The word at a position, or nothing if there is none. Positions before the start wrap around to none.
    pub fn word(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| &token.text)
    }

    pub fn cue(&self, at: usize) -> &'static str {
        self.cues.get(at).copied().flatten().unwrap_or("")
    }

    pub fn says(&self, cues: &[&str]) -> bool {
        self.cues.iter().flatten().any(|cue| cues.contains(cue))
    }

    /// The position of the word before, past any article.
    pub fn before(&self, at: usize) -> usize {
        let before = at.wrapping_sub(1);
        if matches!(self.word(before), "the" | "a" | "an" | "our" | "my") { before.wrapping_sub(1) } else { before }
    }

    pub fn written(&self, words: Mask) -> &str {
        let (first, last) = (words.trailing_zeros() as usize, (Mask::BITS - 1 - words.leading_zeros()) as usize);
        &self.text[self.tokens[first].bytes.start..self.tokens[last].bytes.end]
    }

    /// Whether a capital letter there marks a name, rather than the start of a sentence.
    pub fn is_name(&self, at: usize) -> bool {
        let token = &self.tokens[at];
        let starts_sentence = at == 0 || matches!(self.word(at - 1), "?" | "." | "!" | ":");
        token.capitalised && (!starts_sentence || token.upper && token.text.len() > 1)
    }

    pub fn is_negated(&self, at: usize) -> bool {
        let words = (0..at).rev().take_while(|at| self.word(*at) != ",").filter(|at| self.word(*at).len() > 1);
        words.take(3).any(|at| self.cue(at) == "not")
            || (self.word(at.wrapping_sub(2)), self.word(at.wrapping_sub(1))) == ("other", "than")
    }

    /// "Who" or "where", if it asks for a person or a place.
    pub fn asker(&self) -> Option<&'static str> {
        self.tokens.iter().find_map(|token| match token.text.as_str() {
            "who" | "whom" | "whose" => Some("who"),
            "where" => Some("where"),
            _ => None,
        })
    }

    /// Turns "best" and "worse" around, for a measure of which less is better. Whether there was any such word.
    pub fn reverse_merit(&mut self) -> bool {
        const STEMS: [&str; 7] = ["best", "worst", "better", "wors", "improv", "worsen", "deterior"];
        const OPPOSITES: [[&str; 2]; 3] = [["most", "least"], ["more", "less"], ["rise", "fall"]];
        let mut is_changed = false;
        for (_, cue) in self.tokens.iter().zip(&mut self.cues).filter(|(token, _)| STEMS.contains(&&*token.stem)) {
            let opposite = |[up, down]: [&'static str; 2]| {
                (*cue == Some(up)).then_some(down).or((*cue == Some(down)).then_some(up))
            };
            *cue = OPPOSITES.into_iter().find_map(opposite).or(*cue);
            is_changed = true;
        }
        is_changed
    }

    /// How finely the question wants its dates.
    fn grain(&self, taken: Mask) -> Option<Grain> {
        let is_backdrop = |at: usize| {
            matches!(self.word(at.wrapping_sub(1)), "the" | "all" | "these" | "those") && self.word(at).ends_with('s')
        };
        (0..self.tokens.len()).filter(|at| taken >> at & 1 == 0 && !is_backdrop(*at)).find_map(|at| {
            match self.cue(at) {
                "year" => Some(Grain::Year),
                "month" => Some(Grain::Month),
                "days" => Some(Grain::Day),
                _ => None,
            }
        })
    }
}

/// Everything in a question that one table explains.
pub(crate) struct Links {
    /// Groups of rival readings of the same words, in the question's order.
    pub values: Vec<Vec<ValueLink>>,
    /// Best first.
    pub fields: Vec<FieldLink>,
    pub numbers: Vec<NumberLink>,
    pub time: TimeLink,
    pub grain: Option<Grain>,
    /// Words that say whether a row has ended: "active", "withdrawn".
    pub status: Mask,
    /// Words that name the source, or are close to its name.
    pub topic: Mask,
    /// Words that need explaining: neither grammar, nor cues, nor the topic.
    pub content: Mask,
    /// Each token with names and numbers replaced by their kind, and cues by their class.
    pub symbols: Vec<String>,
}

impl Links {
    /// `anchor` is the period that the conversation was last about.
    pub fn new(question: &Question, sheet: &Sheet, anchor: Option<Period>) -> Links {
        let subject = subject(question, sheet) | numbered_title(question, sheet);
        let dated = periods::stated_times(question).into_iter().fold(0, |all, time| all | mask(time.span));
        let mut values = sheet.values.link(question, subject, dated);
        let named = values.iter().filter(|rivals| rivals[0].is_firm).fold(0, |all, rivals| all | rivals[0].words);
        // "The first list" is a date, also in a folder of price lists.
        let is_unit = |at: &usize| matches!(question.cue(*at), "list" | "snapshot") && !sheet.is_timeline();
        let title = positions(subject).filter(is_unit).fold(subject, |rest, at| rest & !(1 << at));
        let time = periods::link(question, sheet, anchor, title | named);
        let blocked = named | time.words | if names_one(sheet) { subject } else { 0 };
        let mut fields = fields::link(question, sheet, blocked);
        // In a folder of animals, "animals" are its rows sooner than a loose word for their species.
        let about = if sheet.is_timeline() { 0 } else { subject | topic(question, sheet) };
        fields.retain(|link| {
            link.exact != 0 || link.words & !about != 0 || sheet.classes[link.column] != Class::Category
        });
        // The "sector" of "Multi-Sector Holdings" is the header, if there is one.
        let headers = fields.iter().filter(|link| link.quality > 0.99).fold(0, |all, link| all | link.words);
        let is_name = |link: &ValueLink| link.quality > 0.99 || question.is_name(link.words.trailing_zeros() as usize);
        values.retain(|rivals| is_name(&rivals[0]) || rivals[0].words & !headers != 0 || sheet.is_timeline());
        values.extend(flags(question, sheet, &fields, &values));
        let in_header = fields.iter().filter(|link| link.words.count_ones() > 1).fold(0, |all, link| all | link.words);
        let numbers = bounds::link(question, blocked | subject | in_header | question.aside);
        // The noun for a row, as in "how many issuers", needs no other use.
        let is_best = |link: &FieldLink| {
            let is_outdone = |other: &FieldLink| other.words & link.words != 0 && other.quality > link.quality;
            link.quality > 0.45 && !fields.iter().any(is_outdone)
        };
        let nouns =
            fields.iter().filter(|link| sheet.is(Layout::Keyed) && sheet.calls_rows(link.column) && is_best(link));
        let topic = (subject | topic(question, sheet)) & if sheet.is_timeline() { Mask::MAX } else { !headers };
        let topic = nouns.fold(topic, |all, link| all | link.words);
        let is_content = |at: &usize| {
            let token = &question.tokens[*at];
            let is_cue = question.cues[*at].is_some_and(|cue| cue != "active") || token.text == "two";
            !(token.is_sign() || token.is_stop_word() || is_cue || token.is_word() && token.text.len() < 2)
        };
        let content = (0..question.tokens.len()).filter(is_content).fold(0, |all, at| all | 1 << at) & !topic;
        let in_name = fields.iter().filter(|link| link.exact.count_ones() > 1).fold(0, |all, link| all | link.exact);
        let grain = question.grain(blocked | if sheet.is_timeline() { 0 } else { in_name });
        let status = status(question, sheet);
        let mut links = Links { values, fields, numbers, time, grain, status, topic, content, symbols: Vec::new() };
        links.symbols = (0..question.tokens.len()).map(|at| links.symbol(question, sheet, subject, at)).collect();
        links
    }

    fn symbol(&self, question: &Question, sheet: &Sheet, subject: Mask, at: usize) -> String {
        let has = |words: Mask| words >> at & 1 == 1;
        let token = &question.tokens[at];
        let is_plain = question.cues[at].is_none() && !token.is_stop_word();
        let is_weak = WEAK_CUES.contains(&question.cue(at));
        let mut values = self.values.iter().map(|rivals| &rivals[0]);
        // A label may be a word that is otherwise a cue: Stable, High.
        let is_label = |link: &ValueLink| {
            link.quality > 0.99 && (sheet.is_graded(link.column) || is_weak) && !token.is_stop_word()
        };
        let value =
            values.find(|link| has(link.words) && (link.is_firm || is_plain && link.quality > 0.5 || is_label(link)));
        // A header may be a word that is otherwise a cue: Losses, Office, Growth.
        let is_header = |link: &FieldLink| {
            let is_spelled = sheet.name(link.column).eq_ignore_ascii_case(&token.text)
                && !matches!(question.cue(at), "sum" | "count" | "year" | "date");
            let is_run = link.words & link.words << 1 != 0 && link.quality > 0.99 && link.cover > 0.45;
            let is_several = link.words.count_ones() > 1;
            let may_hide_cue = has(link.exact) || is_weak || question.cues[at].is_none();
            link.cover > 0.9 && (is_several && may_hide_cue || is_spelled)
                || is_weak && is_several && link.exact == 0 && link.quality > 0.75
                || is_run
                || is_weak && link.quality > 0.99 && link.cover > 0.4
        };
        let before = question.word(at.wrapping_sub(1));
        // "How long is it?" asks for a length, if there is one.
        let is_degree = before == "how" && question.word(at + 1) == "is" && !sheet.is_timeline();
        let asks_for_date = matches!(before, "which" | "what" | "each" | "every")
            && matches!(question.cue(at), "year" | "month" | "quarter");
        let is_named = |link: &&FieldLink| (is_plain || is_degree) && link.quality > 0.5 || is_header(link);
        let field = self.fields.iter().filter(|link| has(link.words) && !asks_for_date).find(is_named);
        let number = self.numbers.iter().find(|number| has(number.digits) && question.cues[at].is_none());
        let is_common_noun = matches!(question.cue(at), "list" | "snapshot" | "thing") && !sheet.is_timeline();
        let is_plural = token.text.ends_with('s') && !sheet.is_timeline();
        match (value, field) {
            _ if has(self.time.words) => "<time>".into(),
            _ if has(self.status) => "#active".into(),
            _ if has(self.topic) && is_plain && is_plural && value.is_none() && field.is_none() => "#thing".into(),
            _ if has(subject) && (names_one(sheet) || field.is_none() && !is_common_noun) => "<subject>".into(),
            (Some(value), field) if value.is_firm || field.is_none_or(|field| field.quality < 0.9) => {
                if sheet.picks_one(value.choice.column) { "<thing>" } else { "<value>" }.into()
            }
            (_, Some(field)) if sheet.calls_rows(field.column) => "#thing".into(),
            (_, Some(field)) if sheet.is_rank(Some(field.column)) => "#rank".into(),
            (_, Some(field)) if sheet.classes[field.column].is_number() => "<measure>".into(),
            (_, Some(_)) => "<field>".into(),
            _ if number.is_some_and(|number| number.mention.ordinal) => "<nth>".into(),
            _ if number.is_some() => "<n>".into(),
            _ => match question.cues[at] {
                Some(cue) => format!("#{cue}"),
                None if !is_plain || token.is_sign() => token.text.clone(),
                None if token.text.ends_with("est") && token.text.len() > 5 => "#most".into(),
                None if token.text.ends_with('s') => "<plural>".into(),
                None => "<word>".into(),
            },
        }
    }

    /// How much of the question this table accounts for.
    pub fn strength(&self) -> f32 {
        let values = self.values.iter().map(|rivals| (rivals[0].words, rivals[0].quality));
        let all: Vec<_> = values.chain(self.fields.iter().map(|link| (link.words, link.quality))).collect();
        let best = |at: usize| all.iter().filter(|(words, _)| words >> at & 1 == 1).map(|l| l.1).fold(0.0, f32::max);
        positions(self.content).map(best).sum()
    }
}

fn status(question: &Question, sheet: &Sheet) -> Mask {
    let Some(ending) = sheet.ending else { return 0 };
    let header = header_tokens(sheet.name(ending));
    let is_participle = |word: &str| {
        word.ends_with(['d', 'n'])
            && !word.ends_with("ion")
            && header.iter().any(|own| word.get(..5).is_some_and(|root| own.text.starts_with(root)))
    };
    let says_status =
        |at: &usize| question.cue(*at) == "active" || is_participle(question.word(*at)) && question.word(0) != "when";
    (0..question.tokens.len()).filter(says_status).fold(0, |all, at| all | 1 << at)
}

/// Whether the source's name is that of one subject, whose words then name no column.
fn names_one(sheet: &Sheet) -> bool {
    sheet.subject.len() > 1 && sheet.is_timeline()
}

/// A list's title with its number, where the source's name has that number: "Fortune 500", "S&P 500".
fn numbered_title(question: &Question, sheet: &Sheet) -> Mask {
    let is_title = |at: &usize| {
        let token = &question.tokens[*at];
        !token.is_word()
            && question.cue(at - 1) != "most"
            && question.tokens[at - 1].is_word()
            && sheet.subject.iter().any(|word| word.text == token.text)
            && (question.tokens[at - 1].capitalised
                || question.word(at.wrapping_sub(2)) == "&"
                || sheet.subject.iter().any(|word| word.text == question.word(at - 1)))
    };
    let title =
        |at: usize| mask(at.saturating_sub(if question.word(at.wrapping_sub(2)) == "&" { 3 } else { 1 })..at + 1);
    (1..question.tokens.len()).filter(is_title).fold(0, |all, at| all | title(at))
}

/// Runs of words that spell at least half of the source's name.
fn subject(question: &Question, sheet: &Sheet) -> Mask {
    let (mut found, mut run) = (0, 0 as Mask);
    for at in 0..=question.tokens.len() {
        match question.tokens.get(at) {
            Some(token) if sheet.subject.iter().any(|word| word.text == token.text) => run |= 1 << at,
            Some(token) if token.is_sign() => {}
            _ => {
                let is_name = positions(run).any(|at| question.tokens[at].capitalised) || sheet.subject.len() < 3;
                let needed = if sheet.subject.len() < 3 { 1 } else { sheet.subject.len() * 3 / 4 + 1 };
                if is_name && run.count_ones() as usize >= needed.min(sheet.subject.len().saturating_sub(1)) {
                    found |= run;
                }
                run = 0;
            }
        }
    }
    found
}

/// Words like one in the source's name: "happiest" of `happiness`.
fn topic(question: &Question, sheet: &Sheet) -> Mask {
    let shared = |a: &str, b: &str| a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count();
    let of_table = if sheet.is(Layout::Events) { header_tokens(&sheet.history.table) } else { Vec::new() };
    let is_close = |token: &Token| {
        sheet.subject.iter().chain(&of_table).any(|w| w.stem == token.stem || shared(&w.text, &token.text) > 4)
    };
    question.tokens.iter().enumerate().filter(|(_, token)| is_close(token)).fold(0, |all, (at, _)| all | 1 << at)
}

/// A yes-or-no column, named as if it were a value: "how many were active".
fn flags(question: &Question, sheet: &Sheet, fields: &[FieldLink], values: &[Vec<ValueLink>]) -> Vec<Vec<ValueLink>> {
    let flag = |link: &FieldLink| {
        let column = &sheet.table().columns[link.column];
        let is_free = values.iter().all(|rivals| rivals[0].words & link.words == 0);
        if column.role != Role::Flag || link.strength() < 0.5 || !is_free {
            return None;
        }
        let is_yes =
            |value: &&_| matches!(ToString::to_string(*value).to_lowercase().as_str(), "true" | "yes" | "y" | "1");
        let yes = column.profile.values.iter().map(|(value, _)| value).find(is_yes)?;
        let choice =
            Choice { column: link.column, test: Test::OneOf([yes.clone()].into()), label: yes.to_string().into() };
        let negated = question.is_negated(link.words.trailing_zeros() as usize);
        Some(vec![ValueLink { choice, column: link.column, words: link.words, quality: 0.9, is_firm: false, negated }])
    };
    fields.iter().filter_map(flag).collect()
}
