//! Splits a question into its steps.

use tieout_lang::Token;

use super::neighbours::settle;
use crate::link::Mention;

const AUXILIARIES: &str = "is are was were did does do has have had would";
/// The verbs that start a step.
const ORDERS: &str = "tell give report return show compute calculate list name count keep divide subtract take find rank \
    sort pick sum total multiply drop remove exclude work average add discard";

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|other| other == word)
}

/// The mentions of each sentence. "Then" also starts one, and so does a new order after "and" or a comma.
pub fn sentences(mentions: &[Mention], tokens: &[Token]) -> Vec<Vec<Mention>> {
    let symbol = |at: usize| mentions.get(at).map_or("", Mention::symbol);
    let word = |at: usize| mentions.get(at).map_or("", |mention| tokens[mention.span.start].text.as_str());
    let (mut sentences, mut start) = (Vec::new(), 0);
    for at in 0..mentions.len() {
        let is_abbreviated = at > 0
            && symbol(at) == "."
            && word(at) == "."
            && matches!(&*tokens[mentions[at].span.start - 1].text, "inc" | "corp" | "co" | "ltd" | "vs")
            && tokens.get(mentions[at].span.end).is_some_and(|next| {
                !is_among(ORDERS, &next.text)
                    && !is_among(AUXILIARIES, &next.text)
                    && !matches!(&*next.text, "then" | "what" | "which" | "how" | "for" if next.capitalised)
            });
        let is_then = symbol(at) == "then"
            && !matches!(symbol(at + 1), "." | "")
            && !matches!(word(at.wrapping_sub(1)), "from" | "since" | "by");
        let has_subject =
            mentions[start..at].iter().any(|mention| mention.is("Q|C|K|L|N|O|T|drop|high|low|positive|negative"));
        let is_noun = matches!(word(at + 1), "total" | "average")
            && !matches!(word(at + 2), "it" | "them" | "their" | "those" | "the" | "what")
            || word(at + 1) == "drop" && word(at + 2) == "in";
        let is_order = matches!(symbol(at), "and" | "comma")
            && is_among(ORDERS, word(at + 1))
            && has_subject
            && !is_noun
            && !mentions[start..at].iter().any(|m| m.is("back|again|swap"));
        let starts_with_order = (start..at).any(|at| {
            is_among(ORDERS, word(at))
                && (at == start || symbol(at - 1) == "comma")
                && word(at) != "total"
                && word(at) != "average"
        }) || is_among(ORDERS, word(start)) && word(start) != "average"
            || mentions[start].is("take|keep|drop|sort");
        if symbol(at) == "." && !is_abbreviated || is_then || is_order && starts_with_order {
            sentences.push(&mentions[start..at]);
            start = at + 1;
        }
    }
    sentences.push(&mentions[start..]);
    sentences.retain(|sentence| sentence.iter().any(|mention| !mention.is("_|and|comma|.|then|dash")));
    sentences.into_iter().map(|sentence| settle(sentence, tokens)).collect()
}
