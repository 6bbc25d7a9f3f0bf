//! The form in which a question demands its answer: "Answer with only 'more', 'less' or 'equal'".

use std::sync::Arc;

use tieout_lang::{stem, tokens};

const ABOVE: [&str; 16] = [
    "more", "higher", "greater", "larger", "bigger", "above", "increase", "better", "improve", "positive", "up",
    "rise", "grow", "slower", "later", "longer",
];
const BELOW: [&str; 16] = [
    "less", "lower", "fewer", "smaller", "below", "decrease", "worse", "worsen", "decline", "negative", "down", "fall",
    "shrink", "faster", "earlier", "shorter",
];
const LEVEL: [&str; 9] = ["equal", "same", "no", "none", "neither", "fluctuate", "stable", "constant", "unchanged"];

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Form {
    #[default]
    Free,
    Truth,
    Sign(Arc<Signs>),
}

/// The words for a number that is above, below and at zero.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Signs {
    pub above: String,
    pub below: String,
    pub level: Option<String>,
}

impl Signs {
    pub fn level(&self) -> &str {
        self.level.as_deref().unwrap_or("equal")
    }

    fn among(options: &[&str]) -> Option<Signs> {
        let named = |words: &[&str]| {
            let opens_with = |option: &&&str| {
                tokens(option).first().is_some_and(|first| words.iter().any(|word| stem(word) == first.stem))
            };
            options.iter().find(opens_with).map(|option| option.to_string())
        };
        Some(Signs { above: named(&ABOVE)?, below: named(&BELOW)?, level: named(&LEVEL) })
    }
}

/// The question without its demand, and the form that it demands.
pub fn split(text: &str) -> (&str, Form) {
    let words = tokens(text);
    let opens_demand = |at: &usize| {
        let word = |at: usize| words.get(at).map_or("", |token| token.text.as_str());
        matches!(word(*at), "answer" | "reply" | "respond")
            && matches!(word(at - 1), "?" | "." | "(" | "," | "please")
            && words[*at..].iter().any(|token| token.text == "or")
    };
    let Some(at) = (1..words.len()).find(opens_demand) else {
        // "Did it rise or fall?"
        let offered = words
            .windows(3)
            .filter(|three| three[1].text == "or")
            .find_map(|three| Signs::among(&[&text[three[0].bytes.clone()], &text[three[2].bytes.clone()]]));
        let asks = words
            .first()
            .is_some_and(|first| ["is", "was", "are", "were", "did", "does", "has"].contains(&first.text.as_str()));
        return (text, offered.filter(|_| asks).map_or(Form::Free, |signs| Form::Sign(Arc::new(signs))));
    };
    let (question, demand) = text.split_at(words[at].bytes.start);
    let mut options: Vec<&str> = demand.split(['\'', '"', '‘', '’', '“', '”']).skip(1).step_by(2).collect();
    if options.len() < 2 {
        options = words[at + 1..].iter().map(|token| &text[token.bytes.clone()]).collect();
    }
    let offers = |word: &str| options.iter().any(|option| option.eq_ignore_ascii_case(word));
    let form = match Signs::among(&options) {
        Some(signs) => Form::Sign(Arc::new(signs)),
        None if offers("yes") || offers("true") => Form::Truth,
        None => Form::Free,
    };
    (question, form)
}
