//! A question as tokens, with the numbers, times and operation words in it.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use tieout_lang::rank::Key;
use tieout_lang::{NumberMention, TimeMention, Token, data_lines, is_known_word, numbers, stem, times, tokens};

use crate::form::{self, Form};

/// A set of token positions.
pub type Mask = u128;
pub const MOST_TOKENS: usize = Mask::BITS as usize - 1;

pub fn mask(span: &Range<usize>) -> Mask {
    span.clone().fold(0, |mask, at| mask | 1 << at)
}

pub fn positions(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let at = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(at)
    })
}

/// From the first position of a set that is not empty to just past its last.
pub fn extent(mask: Mask) -> Range<usize> {
    mask.trailing_zeros() as usize..(Mask::BITS - mask.leading_zeros()) as usize
}

/// How many tokens lie between two sets.
pub fn distance(a: Mask, b: Mask) -> usize {
    let (a, b) = (extent(a), extent(b));
    b.start.saturating_sub(a.end).max(a.start.saturating_sub(b.end))
}

pub fn precedes(a: Mask, b: Mask) -> bool {
    a.trailing_zeros() < b.trailing_zeros()
}

macro_rules! concepts {
    ($($name:ident)*) => {
        /// What a phrase in `data/cues.txt` signals.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Concept { $($name),* }
        const CONCEPTS: &[(&str, Concept)] = &[$((stringify!($name), Concept::$name)),*];
    };
}

concepts!(
    Sum Mean Median Deviation Range Count Distinct Most Least More Less AtLeast AtMost Between Before After Since Until
    First Last Each Per Share Ratio Difference Growth Fall Cagr Times Plus Double Triple Half Not Rest All Both Same
    Previous Next Sort Descending Missing Negative Positive Contains Starts Ends Year Quarter Month Day Weekday Weekend
    Decade Duration Who When Where Refer Continue Flip Correlation Opinion Forecast Why Write
    Weighted Week Place Majority Any Trend Steady Outlier High Low Repeat Scored Conceded Close Rout Drawn Boss ToDate
    Percentile Quartile Decile Interquartile Run Running Own
);

impl From<Concept> for Key {
    fn from(concept: Concept) -> Key {
        Key::of(CONCEPTS[concept as usize].0)
    }
}

type Phrase = (Vec<&'static str>, Concept);

/// By first word.
static PHRASES: LazyLock<FxHashMap<&str, Vec<Phrase>>> = LazyLock::new(|| {
    let mut phrases: FxHashMap<&str, Vec<Phrase>> = FxHashMap::default();
    for (name, listed) in data_lines(include_str!("../data/cues.txt")).filter_map(|line| line.split_once(": ")) {
        let concept = CONCEPTS.iter().find(|(known, _)| *known == name).expect("cues.txt names only known concepts").1;
        for words in listed.split(", ").map(|phrase| phrase.split(' ').collect::<Vec<_>>()) {
            phrases.entry(words[0]).or_default().push((words, concept));
        }
    }
    phrases
});

/// The first kind in `data/word-classes.txt` of each stem.
static KINDS: LazyLock<FxHashMap<String, &str>> = LazyLock::new(|| {
    let lines: Vec<_> =
        data_lines(include_str!("../data/word-classes.txt")).filter_map(|line| line.split_once(": ")).collect();
    lines.into_iter().rev().flat_map(|(kind, words)| words.split(' ').map(move |word| (stem(word), kind))).collect()
});

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cue {
    pub concept: Concept,
    pub tokens: Mask,
}

pub struct Question {
    pub text: String,
    pub tokens: Vec<Token>,
    pub numbers: Vec<NumberMention>,
    pub times: Vec<TimeMention>,
    pub cues: Vec<Cue>,
    /// Whether it had more tokens than the planner reads.
    pub cut: bool,
    pub form: Form,
    /// The tokens that only repeat the title of the table.
    pub titular: Mask,
    /// How much it matters that a reading explains each token.
    weights: Vec<f32>,
}

impl Question {
    pub fn new(text: &str) -> Question {
        let (text, form) = form::split(text);
        let mut tokens = tokens(text);
        let cut = tokens.len() > MOST_TOKENS;
        tokens.truncate(MOST_TOKENS);
        let cues = find_cues(&tokens);
        let weight = |(at, token): (usize, &Token)| match () {
            _ if token.is_sign() => 0.05 + if "%<>+".contains(&token.text) { 0.4 } else { 0.0 },
            _ if cues.iter().any(|cue| cue.concept == Concept::Count && cue.tokens >> at & 1 == 1) => 0.5,
            _ if token.is_stop_word() && !(token.upper && token.text.len() > 1) => 0.12,
            _ if !token.is_word() || token.capitalised && at > 0 => 1.3,
            _ => 1.0,
        };
        let weights = tokens.iter().enumerate().map(weight).collect();
        let times = find_times(&tokens);
        let numbers = find_numbers(&tokens, &times, &cues);
        Question { text: text.into(), numbers, times, cues, cut, form, titular: 0, weights, tokens }
    }

    /// The runs of two or more tokens, one of them a word with content, that a title has too.
    pub fn shared_with(&self, title: &str) -> Mask {
        let title = tokens(title);
        let run = |from: usize, start: usize| {
            let length = self.tokens[from..].iter().zip(&title[start..]).take_while(|(a, b)| a.stem == b.stem).count();
            let content = || self.tokens[from..from + length].iter().filter(|it| !it.is_sign() && !it.is_stop_word());
            if content().count() > 1 && content().any(Token::is_word) { mask(&(from..from + length)) } else { 0 }
        };
        (0..self.tokens.len())
            .flat_map(|from| (0..title.len()).map(move |start| (from, start)))
            .fold(0, |all, (from, start)| all | run(from, start))
    }

    /// Lets these tokens go unexplained, and no longer reads numbers, times or operations in them.
    pub fn pass_over(&mut self, tokens: Mask) {
        self.titular = tokens;
        positions(tokens).for_each(|at| self.weights[at] = 0.05);
        self.numbers.retain(|number| mask(&number.span) & tokens == 0);
        self.times.retain(|time| mask(&time.span) & tokens == 0);
        self.cues.retain(|cue| cue.tokens & !tokens != 0);
    }

    pub fn cues(&self, concept: Concept) -> impl Iterator<Item = Cue> + Clone {
        self.cues.iter().copied().filter(move |cue| cue.concept == concept)
    }

    pub fn has(&self, concept: Concept) -> bool {
        self.cues(concept).next().is_some()
    }

    /// The last such cue that ends at most `within` tokens before these.
    pub fn cue_before(&self, concept: Concept, tokens: Mask, within: usize) -> Option<Cue> {
        let near = |cue: &Cue| cue.tokens & tokens == 0 && distance(cue.tokens, tokens) <= within;
        self.cues(concept).filter(|cue| precedes(cue.tokens, tokens) && near(cue)).last()
    }

    pub fn cue_after(&self, concept: Concept, tokens: Mask, within: usize) -> Option<Cue> {
        let near = |cue: &Cue| cue.tokens & tokens == 0 && distance(cue.tokens, tokens) <= within;
        self.cues(concept).find(|cue| precedes(tokens, cue.tokens) && near(cue))
    }

    /// The tokens of every time that it names.
    pub fn periods(&self) -> Mask {
        self.times.iter().fold(0, |all, time| all | mask(&time.span))
    }

    pub fn is_cue(&self, at: usize) -> bool {
        self.cues.iter().any(|cue| cue.tokens >> at & 1 == 1)
    }

    /// Whether a number could as well be a year.
    pub fn is_year(&self, number: &NumberMention) -> bool {
        self.times.iter().any(|time| time.span.contains(&number.span.start))
    }

    /// The kind of a word that seldom narrows a question, such as a common verb.
    pub fn kind(&self, at: usize) -> Option<&'static str> {
        let token = &self.tokens[at];
        KINDS.get(&token.stem).copied().filter(|_| at == 0 || !token.capitalised)
    }

    /// Whether a token says little by itself. "US" says more than "us".
    pub fn is_slight(&self, at: usize) -> bool {
        let token = &self.tokens[at];
        token.is_sign() || token.is_stop_word() && !(token.upper && token.text.len() > 1)
    }

    /// Whether its capital marks a word as a name, which at the start only a rare word's does.
    pub fn is_name(&self, at: usize) -> bool {
        let token = &self.tokens[at];
        token.capitalised
            && token.is_word()
            && self.titular >> at & 1 == 0
            && (at > 0 || self.word(1) == "'" || !is_known_word(&token.text))
    }

    pub fn word(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| &token.text)
    }

    pub fn weight(&self, tokens: Mask) -> f32 {
        positions(tokens).map(|at| self.weights[at]).sum()
    }

    pub fn all(&self) -> Mask {
        mask(&(0..self.tokens.len()))
    }

    /// The user's own words from the first of these tokens to the last.
    pub fn quote(&self, tokens: Mask) -> &str {
        let span = extent(tokens);
        &self.text[self.tokens[span.start].bytes.start..self.tokens[span.end - 1].bytes.end]
    }

    /// Whether some clause opens as a yes-or-no question does.
    pub fn asks_whether(&self) -> bool {
        const OPENERS: [&str; 16] = [
            "is", "are", "was", "were", "do", "does", "did", "has", "have", "had", "can", "could", "any", "would",
            "whether", "true",
        ];
        let opens_clause =
            |at: usize| at == 0 || matches!(self.word(at - 1), "," | "and" | "so" | "-" | ":" | "." | "me");
        self.form == Form::Truth
            || (0..self.tokens.len())
                .any(|at| opens_clause(at) && OPENERS.contains(&self.word(at)) && self.word(at + 1) != "you")
    }
}

fn find_times(tokens: &[Token]) -> Vec<TimeMention> {
    let word = |at: usize| tokens.get(at).map_or("", |token| token.text.as_str());
    let mut found = times(tokens);
    // "the first quarter in which…" names no quarter.
    found.retain(|time| {
        let opens_clause =
            (time.span.end..time.span.end + 2).any(|at| matches!(word(at), "which" | "when" | "where" | "with"));
        !(word(time.span.start) == "first" && time.year.is_none() && opens_clause)
    });
    for time in found.iter_mut().filter(|time| time.is_year() && time.span.start >= 3) {
        let start = time.span.start - 3;
        if matches!(word(start), "last" | "final") && word(start + 1) == "quarter" {
            (time.span.start, time.quarter) = (start, Some(4));
        }
    }
    // "2022-24"
    let range_end = |time: &TimeMention| {
        let (at, year) = (time.span.end + 1, time.year.filter(|_| time.is_year())?);
        let short: i32 = word(at).parse().ok().filter(|_| word(at - 1) == "-" && word(at).len() == 2)?;
        (short > year % 100 + 1).then(|| TimeMention {
            span: at..at + 1,
            year: Some(year / 100 * 100 + short),
            ..time.clone()
        })
    };
    found.extend(found.iter().filter_map(range_end).collect::<Vec<_>>());
    for holiday in (0..tokens.len()).filter_map(|at| holiday(tokens, at, &found)).collect::<Vec<_>>() {
        found.retain(|time| !holiday.span.contains(&time.span.start));
        found.push(holiday);
    }
    found.sort_by_key(|time| time.span.start);
    found
}

/// A day with a name and a fixed date that starts at a token, with any year that follows.
fn holiday(tokens: &[Token], start: usize, times: &[TimeMention]) -> Option<TimeMention> {
    const DAYS: [(&str, u32, u32); 11] = [
        ("christmas eve", 12, 24),
        ("christmas day", 12, 25),
        ("christmas", 12, 25),
        ("boxing day", 12, 26),
        ("new year ' s eve", 12, 31),
        ("new years eve", 12, 31),
        ("new year ' s day", 1, 1),
        ("new years day", 1, 1),
        ("valentine ' s day", 2, 14),
        ("leap day", 2, 29),
        ("halloween", 10, 31),
    ];
    let starts_here = |name: &str| {
        name.split(' ').enumerate().all(|(at, word)| tokens.get(start + at).is_some_and(|it| it.text == word))
    };
    let (name, month, day) = DAYS.into_iter().find(|(name, ..)| starts_here(name))?;
    let end = start + name.split(' ').count();
    let year = times.iter().find(|time| time.is_year() && (end..=end + 1).contains(&time.span.start));
    let span = start..year.map_or(end, |year| year.span.end);
    let (year, month, day) = (year.and_then(|time| time.year), Some(month), Some(day));
    Some(TimeMention { span, year, half: None, quarter: None, month, day, decade: false, fiscal: false })
}

/// Numbers that are not part of a date or of a phrase such as "the two".
fn find_numbers(tokens: &[Token], times: &[TimeMention], cues: &[Cue]) -> Vec<NumberMention> {
    let dates = times.iter().filter(|time| !time.is_year() && !time.decade).map(|time| mask(&time.span));
    let phrases = cues.iter().filter(|cue| cue.concept == Concept::Both).map(|cue| cue.tokens);
    let taken = dates.chain(phrases).fold(0, |all, tokens| all | tokens);
    let is_pronoun = |at: usize| {
        tokens[at].text == "one"
            && at > 0
            && !matches!(
                tokens[at - 1].text.as_str(),
                "than" | "least" | "only" | "exactly" | "just" | "with" | "have" | "has"
            )
    };
    let ranks = |number: &NumberMention| {
        number.ordinal && tokens.get(number.span.end).is_some_and(|next| next.text.ends_with("st"))
    };
    let mut found = numbers(tokens);
    found.retain(|number| {
        (mask(&number.span) & taken == 0 || ranks(number)) && (number.scale > 1.0 || !is_pronoun(number.span.start))
    });
    found
}

fn find_cues(tokens: &[Token]) -> Vec<Cue> {
    let mut cues = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let listed = PHRASES.get(token.text.as_str()).map_or(&[][..], Vec::as_slice);
        for (words, concept) in listed {
            if tokens[at..].iter().map(|token| token.text.as_str()).take(words.len()).eq(words.iter().copied()) {
                cues.push(Cue { concept: *concept, tokens: mask(&(at..at + words.len())) });
            }
        }
        if listed.is_empty() {
            cues.extend(degree(tokens, at).map(|concept| Cue { concept, tokens: 1 << at }));
        }
    }
    // "share price" and "per share" ask for no share.
    let word = |at: usize| tokens.get(at).map_or("", |token| token.stem.as_str());
    let is_stock = |at: usize| {
        word(at) == "share" && (word(at.wrapping_sub(1)) == "per" || ["price", "outstand"].contains(&word(at + 1)))
    };
    cues.retain(|cue| !is_stock(extent(cue.tokens).start));
    // "least" inside "at least" signals nothing of its own.
    let all = cues.clone();
    let is_inside =
        |cue: &Cue| all.iter().any(|other| other.tokens != cue.tokens && other.tokens & cue.tokens == cue.tokens);
    cues.retain(|cue| {
        !is_inside(cue)
            || matches!(cue.concept, Concept::More | Concept::Less | Concept::Count | Concept::Ratio | Concept::Not)
    });
    cues
}

/// What a superlative or comparative signals, if the word is one.
fn degree(tokens: &[Token], at: usize) -> Option<Concept> {
    const NOUNS: [&str; 12] = [
        "interest", "forest", "request", "harvest", "arrest", "contest", "protest", "suggest", "almost", "digest",
        "earnest", "modest",
    ];
    let word = Some(tokens[at].text.as_str())
        .filter(|word| word.len() > 4 && !NOUNS.contains(word) && !word.ends_with("west"))?;
    let is_adjective = |root: &str| {
        let undoubled = root.strip_suffix(|last| root[..root.len() - char::len_utf8(last)].ends_with(last));
        let in_y = root.strip_suffix('i').map(|root| format!("{root}y"));
        [Some(root.into()), Some(format!("{root}e")), undoubled.map(String::from), in_y]
            .iter()
            .flatten()
            .any(|word: &String| is_known_word(word))
    };
    if word.ends_with("most") || word.ends_with("iest") || word.strip_suffix("est").is_some_and(is_adjective) {
        return Some(if word.starts_with("un") { Concept::Least } else { Concept::Most });
    }
    let root = word.strip_suffix("er")?;
    let than = tokens[at + 1..].iter().take(4).position(|next| next.text == "than");
    let is_graded =
        is_known_word(&format!("{root}est")) || root.ends_with('i') && is_adjective(root) && !is_known_word(word);
    (is_graded || than == Some(0) || than.is_some() && root.ends_with('i')).then_some(Concept::More)
}
