//! Applies the rules of `data/neighbours.txt`, by which a word's neighbours choose its usual sense.

use std::sync::LazyLock;

use tieout_lang::{Token, data_lines};

use crate::link::Mention;

struct Rule {
    sense: &'static str,
    words: Vec<&'static str>,
    tests: Vec<Test>,
}

struct Test {
    place: &'static str,
    wanted: Vec<&'static str>,
    is_negated: bool,
}

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let test = |text: &'static str| {
        let (place, wanted) = text.split_once(' ').unwrap_or((text, ""));
        Test {
            place: place.trim_start_matches('!'),
            wanted: wanted.split('|').collect(),
            is_negated: place.starts_with('!'),
        }
    };
    let rule = |line: &'static str| {
        let (sense, rest) = line.split_once(": ")?;
        let mut parts = rest.split("; ");
        Some(Rule { sense, words: parts.next()?.split('|').collect(), tests: parts.map(test).collect() })
    };
    data_lines(include_str!("../../data/neighbours.txt")).filter_map(rule).collect()
});

struct Sentence<'a> {
    mentions: &'a [Mention],
    tokens: &'a [Token],
    texts: Vec<String>,
}

/// Gives each mention of a sentence the sense that its neighbours call for, as its usual one.
pub fn settle(mentions: &[Mention], tokens: &[Token]) -> Vec<Mention> {
    let text = |mention: &Mention| match &tokens[mention.span.clone()] {
        [dash] if dash.text == "-" && !dash.attached => "spaced -".into(),
        words => words.iter().map(|token| token.text.as_str()).collect::<Vec<_>>().join(" "),
    };
    let sentence = Sentence { mentions, tokens, texts: mentions.iter().map(text).collect() };
    let settled = |(at, mention): (usize, &Mention)| {
        let fits = |rule: &&Rule| {
            rule.words.contains(&sentence.texts[at].as_str())
                && rule.tests.iter().all(|test| sentence.holds(test, at) != test.is_negated)
        };
        let mut mention = mention.clone();
        if let Some(rule) = RULES.iter().find(fits) {
            mention.prefer(rule.sense);
        }
        mention
    };
    mentions.iter().enumerate().map(settled).collect()
}

impl Sentence<'_> {
    fn holds(&self, test: &Test, at: usize) -> bool {
        let is_wanted = |other: Option<usize>| {
            let Some(other) = other.filter(|other| *other < self.mentions.len()) else {
                return test.wanted.contains(&"$");
            };
            let span = &self.mentions[other].span;
            let nearest = &self.tokens[if other < at { span.end - 1 } else { span.start }].text;
            test.wanted.iter().any(|wanted| match wanted.strip_prefix('@') {
                Some(symbol) => self.mentions[other].symbol() == symbol,
                None => *wanted != "$" && (wanted == nearest || *wanted == self.texts[other]),
            })
        };
        let is_content = |other: &usize| self.mentions[*other].symbol() != "_";
        let mut later = at + 1..self.mentions.len();
        match test.place {
            "previous" => is_wanted(at.checked_sub(1)),
            "next" => is_wanted(Some(at + 1)),
            "before" => is_wanted((0..at).rfind(is_content)),
            "after" => is_wanted(later.find(is_content)),
            "earlier" => (0..at).any(|other| is_wanted(Some(other))),
            "later" => later.any(|other| is_wanted(Some(other))),
            "asked" => self.tokens.iter().any(|token| token.text == "?"),
            _ => self.starts_clause(at),
        }
    }

    fn starts_clause(&self, at: usize) -> bool {
        let is_opener = |other: usize| {
            self.mentions[other].is("and|comma|dash")
                || matches!(&*self.texts[other], "so" | "but" | "now" | "ok" | "also" | "then" | "please")
        };
        let is_asked =
            self.mentions[..at].iter().any(|other| other.is("which|who|what|how-much|count|what-share|list"));
        let before = self.mentions[..at].iter().rfind(|other| !other.is("_"));
        (0..at).all(is_opener) || before.is_some_and(|before| before.is("comma")) && !is_asked
    }
}
