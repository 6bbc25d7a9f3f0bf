//! A question's words, sorted into cues, periods, numbers, standard measures and the rest.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use tieout_lang::rank::Key;
use tieout_lang::{NumberMention, TimeMention, Token, data_lines, numbers, stem, times, tokens};

use crate::clauses::{Clause, Role, clauses};
use crate::glossary::{Kind, MeasureId, glossary};
use crate::index::words::{plain_words, tidy};

/// A set of token positions.
pub(crate) type Mask = u128;
pub(crate) const MOST_TOKENS: usize = Mask::BITS as usize;

pub(crate) fn positions(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lowest)
    })
}

pub(crate) fn mask_of(span: Range<usize>) -> Mask {
    span.fold(0, |mask, at| mask | 1 << at)
}

/// In the order of `data/cues.txt`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cue {
    Change,
    Up,
    Down,
    Growth,
    Percent,
    Points,
    Share,
    Ratio,
    Sum,
    Total,
    Mean,
    Most,
    Least,
    Which,
    Breakdown,
    Compound,
    Back,
    Forward,
    YearOnYear,
    Sequential,
    Now,
    Times,
    Minus,
    Unit,
    Reference,
    Quarter,
    Half,
    Nine,
    ToDate,
    FullYear,
    YearEnd,
    Count,
    PerShare,
    Adjusted,
    Segment,
    Outflow,
    Margin,
    Owner,
    ByHowMuch,
    Source,
    Why,
    Opinion,
    Forecast,
    Action,
    Filler,
}

const CUES: usize = Cue::Filler as usize + 1;
const LONGEST_PHRASE: usize = 7;
const RELATIVE_WORDS: &str = "same subsequent next following previous prior precedent preceding before earlier later \
    first last original initial beginning start starting end ending period year years both two three since";

/// For each phrase, its cues as bits, and whether its words also name figures.
static CUE_PHRASES: LazyLock<FxHashMap<&str, (u64, bool)>> = LazyLock::new(|| {
    let mut phrases: FxHashMap<&str, (u64, bool)> = FxHashMap::default();
    for (cue, line) in data_lines(include_str!("../data/cues.txt")).enumerate() {
        let (name, list) = line.split_once(": ").expect("a cue has a name and phrases");
        for phrase in list.split(", ") {
            let entry = phrases.entry(phrase).or_default();
            *entry = (entry.0 | 1 << cue, entry.1 || name.ends_with('*'));
        }
    }
    phrases
});

static MEASURE_NAMES: LazyLock<FxHashMap<String, MeasureId>> = LazyLock::new(|| {
    let measures = glossary().iter().enumerate();
    measures.flat_map(|(id, measure)| measure.spellings.iter().map(move |stems| (stems.join(" "), id))).collect()
});

/// For the stems of a phrase, the stems of its synonyms.
static SYNONYMS: LazyLock<FxHashMap<String, Vec<Vec<String>>>> = LazyLock::new(|| {
    let mut synonyms: FxHashMap<String, Vec<Vec<String>>> = FxHashMap::default();
    for line in data_lines(include_str!("../data/synonyms.txt")) {
        let stems = |phrase| plain_words(phrase).iter().map(|word| stem(word)).collect::<Vec<_>>();
        let group: Vec<Vec<String>> = line.split(", ").map(stems).filter(|stems| !stems.is_empty()).collect();
        for phrase in &group {
            synonyms
                .entry(phrase.join(" "))
                .or_default()
                .extend(group.iter().filter(|other| *other != phrase).cloned());
        }
    }
    synonyms
});

#[derive(Debug, Clone)]
pub(crate) struct Question {
    pub tokens: Vec<Token>,
    /// The hash of each token's text.
    pub keys: Vec<Key>,
    pub is_cut: bool,
    /// The words that a label could match.
    pub words: Mask,
    /// Those of them that a reading must explain.
    pub content: Mask,
    pub timely: Mask,
    /// Capitalised within a sentence, as names are.
    pub proper: Mask,
    pub clauses: Vec<Clause>,
    pub times: Vec<TimeMention>,
    pub numbers: Vec<NumberMention>,
    pub measures: Vec<(MeasureId, Mask)>,
    /// Other stems for some of its words.
    pub synonyms: Vec<(&'static [String], Mask)>,
    cues: [Mask; CUES],
    is_closed: bool,
}

impl Question {
    pub fn new(text: &str) -> Question {
        let written = tokens(text);
        let mut tokens = tokens(&tidy(text));
        let is_cut = tokens.len() > MOST_TOKENS;
        tokens.truncate(MOST_TOKENS);
        reword(&mut tokens);
        let is_proper = |at: &usize| written.iter().skip(1).any(|it| it.capitalised && it.text == tokens[*at].text);
        let proper = (0..tokens.len()).filter(is_proper).fold(0, |mask, at| mask | 1 << at);
        let times: Vec<TimeMention> =
            times(&tokens).into_iter().filter(|time| time.year.is_none_or(is_recent)).collect();
        let timely = times.iter().fold(0, |mask, time| mask | mask_of(time.span.clone()));
        let is_word = |at: &usize| !tokens[*at].is_sign() && !tokens[*at].is_stop_word();
        let is_year = |at: &usize| timely >> at & 1 == 1 && tokens[*at].text.len() == 4 && !tokens[*at].is_word();
        let words = (0..tokens.len()).filter(is_word).filter(|at| !is_year(at)).fold(0, |mask, at| mask | 1 << at);
        let mut question = Question {
            keys: tokens.iter().map(|token| Key::of(&token.text)).collect(),
            numbers: numbers(&tokens),
            content: words & !timely,
            measures: Vec::new(),
            synonyms: Vec::new(),
            cues: [0; CUES],
            clauses: Vec::new(),
            is_closed: false,
            proper,
            tokens,
            is_cut,
            words,
            timely,
            times,
        };
        question.find_names();
        question.find_cues();
        let spans = [Cue::Quarter, Cue::Half, Cue::Nine, Cue::FullYear].map(|cue| question.cue(cue));
        let in_period = spans.iter().fold(timely, |mask, span| mask | span);
        question.numbers.retain(|number| !number.ordinal && mask_of(number.span.clone()) & in_period == 0);
        question.is_closed = is_closed(&question);
        question.clauses = clauses(&question);
        question.drop_rejected();
        question.drop_defined_term();
        for clause in &question.clauses {
            if clause.role == Role::Divisor && !question.has_any(&[Cue::Percent, Cue::Share, Cue::Margin]) {
                question.cues[Cue::Ratio as usize] |= clause.operator;
            }
        }
        question
    }

    /// Its text, with other words in place of some.
    pub fn reworded(&self, replaced: Mask, words: &str) -> String {
        let mut text = String::new();
        for (at, token) in self.tokens.iter().enumerate() {
            text += if token.attached { "" } else { " " };
            text += match replaced >> at & 1 {
                0 => &token.text,
                _ if at == replaced.trailing_zeros() as usize => words,
                _ => "",
            };
        }
        text
    }

    /// Treats some words as unsaid.
    pub fn ignore(&mut self, ignored: Mask) {
        self.cues.iter_mut().chain([&mut self.words, &mut self.content]).for_each(|mask| *mask &= !ignored);
        self.measures.retain(|(_, mask)| mask & ignored == 0);
        self.synonyms.retain(|(_, mask)| mask & ignored == 0);
        self.clauses = clauses(self);
    }

    /// What follows "rather than" is not asked for.
    fn drop_rejected(&mut self) {
        let rejects =
            |pair: &[Token]| matches!([&*pair[0].text, &*pair[1].text], ["rather", "than"] | ["instead", "of"]);
        let Some(start) = self.tokens.windows(2).position(rejects) else { return };
        let ends = |at: &usize| self.tokens[*at].is_sign() || self.timely >> at & 1 == 1;
        let end = (start..self.tokens.len()).find(ends).unwrap_or(self.tokens.len());
        if self.content & mask_of(0..start) != 0 {
            self.ignore(mask_of(start..end));
        }
    }

    /// In "free cash flow, operating cash flow less capex" the user's formula rules, and its name says no more.
    fn drop_defined_term(&mut self) {
        let Some(operator) = self.clauses.get(1).filter(|clause| clause.role != Role::Rival).map(|it| it.operator)
        else {
            return;
        };
        let is_break = |at: &usize| [",", ":", "(", "=", "as", "meaning"].contains(&self.tokens[*at].text.as_str());
        let Some(split) = (0..operator.trailing_zeros() as usize).rfind(is_break) else { return };
        let (before, after): (Vec<_>, Vec<_>) = self.measures.iter().copied().partition(|(_, mask)| mask >> split == 0);
        if let [(measure, mask)] = before[..]
            && after.len() > 1
            && !glossary()[measure].formulas.is_empty()
        {
            self.ignore(mask);
            if glossary()[measure].kind == Kind::Percent {
                self.cues[Cue::Percent as usize] |= operator;
            }
        }
    }

    /// Whether its words point up ("higher", "grew most") or down ("lower", "fell most").
    pub fn polarity(&self) -> Option<bool> {
        match (self.has(Cue::Down), self.has(Cue::Least)) {
            (false, false) if self.has_any(&[Cue::Up, Cue::Most, Cue::Growth]) => Some(true),
            (false, false) => self.says(&["loss", "negative"]).then_some(false),
            (down, least) => Some(down && least),
        }
    }

    /// Whether it asks how something stands to an earlier figure.
    pub fn compares(&self) -> bool {
        use Cue::*;
        self.is_closed
            || self.has_any(&[Change, Up, Down, Growth, YearOnYear, Points, ByHowMuch])
            || self.says(&["than"])
    }

    /// Whether any of its words asks for a calculation.
    pub fn asks_to_compute(&self) -> bool {
        use Cue::*;
        self.compares()
            || self.clauses.len() > 1
            || self.has_any(&[Percent, Share, Ratio, Sum, Mean, Most, Least, Compound, Times, Minus])
    }

    /// The words that place it in time without naming a period, such as "same" and "following".
    pub fn relative_words(&self) -> impl Iterator<Item = Key> {
        let words = self.tokens.iter().zip(&self.keys);
        words.filter(|(token, _)| RELATIVE_WORDS.split(' ').any(|word| word == token.text)).map(|(_, key)| *key)
    }

    /// Whether it names no item, or only one to set the last answer against: "as a share of sales?".
    pub fn lacks_subject(&self) -> bool {
        self.content == 0 || self.clauses.len() == 2 && self.clauses[0].words & self.content == 0
    }

    /// Whether it is a fragment such as "and gaming?", which leaves the operation to the conversation.
    pub fn is_fragment(&self) -> bool {
        self.says(&["about", "same"])
            || !self.is_closed && !self.says(&["what", "whats", "how", "which", "give", "show"])
    }

    pub fn cue(&self, cue: Cue) -> Mask {
        self.cues[cue as usize]
    }

    pub fn has(&self, cue: Cue) -> bool {
        self.cue(cue) != 0
    }

    pub fn has_any(&self, cues: &[Cue]) -> bool {
        cues.iter().any(|cue| self.has(*cue))
    }

    /// The numbers of the cues that it has.
    pub fn cue_numbers(&self) -> impl Iterator<Item = usize> {
        (0..Cue::Why as usize).filter(|cue| self.cues[*cue] != 0)
    }

    /// Which of these cues it has, as one number.
    pub fn pattern(&self, cues: &[Cue]) -> usize {
        cues.iter().fold(0, |bits, cue| bits << 1 | usize::from(self.has(*cue)))
    }

    pub fn says(&self, words: &[&str]) -> bool {
        self.tokens.iter().any(|token| words.contains(&token.text.as_str()))
    }

    pub fn asks_yes_or_no(&self) -> bool {
        self.is_closed
    }

    /// The multiple that it wants the answer in.
    pub fn unit(&self) -> Option<f64> {
        positions(self.cue(Cue::Unit)).find_map(|at| match self.tokens[at].text.trim_end_matches('s') {
            "thousand" => Some(1e3),
            "million" => Some(1e6),
            "billion" => Some(1e9),
            "dollar" => Some(1.0),
            _ => None,
        })
    }

    /// The nearest word before a position that is neither an article nor part of a name.
    pub fn lead(&self, at: usize) -> Key {
        let is_lead = |before: &usize| {
            (self.content | self.timely | self.cue(Cue::Filler)) >> before & 1 == 0
                && !["the", "a", "'", "s", "-"].contains(&self.tokens[*before].text.as_str())
        };
        (0..at).rev().find(is_lead).map(|before| self.keys[before]).unwrap_or_default()
    }

    pub fn text_of(&self, mask: Mask) -> String {
        positions(mask).map(|at| self.tokens[at].text.as_str()).collect::<Vec<_>>().join(" ")
    }

    /// Finds the longest names of measures, and every phrase that has synonyms.
    fn find_names(&mut self) {
        let places: Vec<usize> = positions(self.words & !self.timely).collect();
        let mut named: Vec<(MeasureId, Mask)> = Vec::new();
        for start in 0..places.len() {
            let (mut phrase, mut mask) = (String::new(), 0);
            for &at in places[start..].iter().take(LONGEST_PHRASE) {
                phrase += if mask == 0 { "" } else { " " };
                phrase += &self.tokens[at].stem;
                mask |= 1 << at;
                let synonyms = SYNONYMS.get(&phrase).into_iter().flatten();
                self.synonyms.extend(synonyms.map(|stems| (stems.as_slice(), mask)));
                // "What share of revenue" and "debt divided by equity" are not names.
                let is_split = at > places[start] && ["by", "as", "over"].contains(&self.tokens[at - 1].text.as_str());
                if !is_split || phrase.starts_with("cash") {
                    let has_to = (places[start]..at).any(|between| self.tokens[between].text == "to");
                    let fits =
                        |id: &&MeasureId| !has_to || glossary()[**id].names.iter().any(|name| name.contains(" to "));
                    named.extend(MEASURE_NAMES.get(&phrase).filter(fits).map(|measure| (*measure, mask)));
                }
            }
        }
        named.sort_by_key(|(_, mask)| std::cmp::Reverse(mask.count_ones()));
        for (measure, mask) in named {
            if self.measures.iter().all(|(_, taken)| taken & mask == 0) {
                self.measures.push((measure, mask));
            }
        }
    }

    fn find_cues(&mut self) {
        let named = self.measures.iter().fold(0, |all, (_, mask)| all | mask);
        let mut at = 0;
        while at < self.tokens.len() {
            let (mut phrase, mut longest) = (String::new(), None);
            for end in at..self.tokens.len().min(at + LONGEST_PHRASE) {
                phrase += if end == at { "" } else { " " };
                phrase += &self.tokens[end].text;
                longest = CUE_PHRASES.get(phrase.as_str()).map(|found| (end + 1, *found)).or(longest);
            }
            let (end, (cues, names_figures)) = longest.unwrap_or((at + 1, (0, true)));
            let span = mask_of(at..end);
            let overrides_name = [Cue::Total, Cue::Source].iter().any(|cue| cues >> *cue as usize & 1 == 1);
            let is_agent = at > 0
                && self.tokens[at].text == "by"
                && self.tokens[at - 1].text.ends_with('d')
                && end == at + 1
                && !["spend", "dividend", "grouped", "trend", "d"].contains(&self.tokens[at - 1].text.as_str());
            let cues = if is_agent { 0 } else { cues };
            if span & named == 0 || names_figures || overrides_name {
                positions(cues.into()).for_each(|cue| self.cues[cue] |= span);
                if !names_figures && cues != 1 << Cue::Action as usize {
                    self.content &= !span;
                }
            }
            at = end;
        }
    }
}

fn is_recent(year: i32) -> bool {
    year >= 1950
}

/// Puts a few everyday wordings into a report's own.
fn reword(tokens: &mut [Token]) {
    for at in 0..tokens.len() {
        let text = |step: isize| tokens.get(at.wrapping_add_signed(step)).map_or("", |token| token.text.as_str());
        let follows_quarter = ["q", "h"].contains(&text(-2)) && text(-1).len() == 1;
        let word = match text(0) {
            "us" if !["tell", "give", "show", "let"].contains(&text(-1)) => "usa".into(),
            "sell" => "sales".into(),
            "sold" if ["most", "least"].contains(&text(2)) || ["more", "less"].contains(&text(1)) => "sales".into(),
            year if follows_quarter && year.len() == 2 && year.parse::<u8>().is_ok() => format!("20{year}"),
            _ => continue,
        };
        (tokens[at].stem, tokens[at].text) = (stem(&word), word);
    }
}

fn is_closed(question: &Question) -> bool {
    let verbs = ["is", "was", "were", "are", "did", "does", "do", "has", "have", "than", "whether"];
    let comparatives =
        ["above", "below", "higher", "lower", "better", "worse", "bigger", "smaller", "positive", "negative"];
    let opening = question.text_of(mask_of(0..question.tokens.len().min(2)));
    let is_order = ["do the", "do that", "give me", "show me"].contains(&opening.as_str());
    let is_comparison = comparatives.iter().chain(&["had"]).any(|word| opening.split(' ').next() == Some(word));
    (question.says(&verbs) && !is_order || is_comparison)
        && !question.says(&["what", "whats", "how", "which", "who", "why"])
}
