//! Guesses at a word that links to nothing: it may be a known cue in other words, or a name for earlier companies.

use std::sync::LazyLock;

use tieout_lang::{Token, Vector};

use super::lexicon::look_up;
use super::{CUES, Item, Mention};

/// The cues of one word.
static KNOWN: LazyLock<Vec<(&str, &str, Option<Vector>)>> = LazyLock::new(|| {
    let mut known: Vec<_> = CUES.words().map(|(word, symbol)| (word, *symbol, Vector::of(word))).collect();
    known.sort_by_key(|(word, ..)| *word);
    known
});

/// What can be told of an unknown word from its form and its place.
#[derive(Debug, Clone, Copy, Default)]
pub struct Guess {
    /// Its part of speech, or `name` or `rare`.
    pub class: &'static str,
    pub ending: &'static str,
    /// How much closer it is to the words for what filings lack than to those that change nothing.
    pub strangeness: f32,
}

fn likeness(vector: &Vector, is_wanted: impl Fn(&str) -> bool) -> Option<(f32, &'static str)> {
    let wanted = KNOWN.iter().filter(|(_, symbol, _)| is_wanted(symbol));
    let scored = wanted.filter_map(|(_, symbol, other)| Some((vector.likeness(other.as_ref()?), *symbol)));
    scored.max_by(|a, b| a.0.total_cmp(&b.0))
}

pub fn guess_senses(mention: &mut Mention, tokens: &[Token]) {
    let at = mention.span.start;
    let text = |at: Option<usize>| at.and_then(|at| tokens.get(at)).map_or(".", |token| token.text.as_str());
    let (token, before, after) = (&tokens[at], text(at.checked_sub(1)), text(Some(at + 1)));
    let (word, vector) = (look_up(&token.text), Vector::of(&token.text));
    let starts_name = tokens.get(at + 1).is_some_and(|next| next.capitalised && !next.upper) || after == "'";
    let opens = matches!(before, "." | "?" | ":" | "!");
    let is_name = token.capitalised && (!opens || word.is_none_or(|word| starts_name && !word.can_be_verb));
    let is_ordered = opens || matches!(before, "to" | "and" | "then" | "now" | "please" | "you" | "i" | "we");
    let class = match word {
        _ if is_name => "name",
        Some(word) if word.can_be_verb && is_ordered && word.ending.is_empty() && after != "?" => "verb",
        Some(word) => word.class,
        None if token.text.ends_with("ly") => "adverb",
        None if token.text.ends_with("ed") => "verb",
        None if token.text.ends_with("ers") => "person",
        None => "rare",
    };
    let near = |symbol: &str| vector.as_ref().and_then(|v| likeness(v, |other| other == symbol)).map_or(0.0, |n| n.0);
    let ending = word.map_or("", |word| word.ending);
    mention.guess = Guess { class, ending, strangeness: near("beyond") - near("_") };
    if is_name {
        return;
    }
    let mut offer = |symbol: &'static str, cost: f32| {
        if mention.senses.iter().all(|(item, _)| item.symbol != symbol) {
            mention.senses.push((Item { span: at..at + 1, ..Item::cue(symbol) }, cost));
        }
    };
    let is_pointed = tokens[at.saturating_sub(3)..at].iter().any(|t| matches!(&*t.text, "the" | "those" | "these"));
    let is_plural = token.text.ends_with('s') && !token.text.ends_with("ss");
    match class {
        "person" if is_plural && is_pointed => offer("they", -1.0),
        "person" => offer(if is_plural { "companies" } else { "company" }, 0.5),
        "group" if is_pointed => offer("group", -0.5),
        "verb" | "adverb" => {}
        _ if is_pointed && is_plural => offer("they", 1.5),
        _ => {}
    }
    match ending {
        "est" | "iest" => ["high", "low"].into_iter().for_each(|end| offer(end, -0.5)),
        "er" | "ier" => ["more", "less"].into_iter().for_each(|end| offer(end, 0.5)),
        _ => {}
    }
    let is_offered = |symbol: &str| !matches!(symbol, "_" | "beyond" | "opinion" | "future" | "why" | "mutate");
    let kin = KNOWN.iter().find(|(other, symbol, _)| {
        is_offered(symbol) && word.is_some_and(|word| word.root == *other && !word.ending.is_empty())
    });
    if let Some((_, symbol, _)) = kin {
        offer(symbol, -0.3);
    }
    if let Some((likeness, symbol)) =
        vector.and_then(|vector| likeness(&vector, is_offered)).filter(|near| near.0 > 0.55)
    {
        offer(symbol, (0.8 - likeness) * 8.0);
    }
}
