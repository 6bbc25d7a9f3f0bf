//! Chooses a sense for each mention, and splits the question into its steps.

use tieout_core::program::{Aggregate, Comparison};
use tieout_lang::Token;

use super::clause::{Clause, word_after, word_before};
use crate::choice::Chooser;
use crate::link::{Condition, Item, Mention, Sense, Term};
use crate::reading::{Attribute, Change, ChangeKind, Quantity};

const AUXILIARIES: [&str; 11] = ["is", "are", "was", "were", "did", "does", "do", "has", "have", "had", "would"];
const ATTRIBUTES: [&str; 12] = [
    "state",
    "city",
    "country",
    "sic",
    "industry",
    "sector",
    "ticker",
    "cik",
    "former_name",
    "filer_status",
    "currency",
    "year_end_month",
];

/// The mentions of each sentence. "Then" also starts one, and so does a new order after "and" or a comma.
pub fn sentences<'a>(mentions: &'a [Mention], tokens: &[Token]) -> Vec<&'a [Mention]> {
    let symbol = |at: usize| mentions.get(at).map_or("", |mention| mention.senses[0].0.symbol);
    let word = |at: usize| mentions.get(at).map_or("", |mention| tokens[mention.span.start].text.as_str());
    let orders = [
        "tell",
        "give",
        "report",
        "return",
        "show",
        "compute",
        "calculate",
        "list",
        "name",
        "count",
        "keep",
        "divide",
        "subtract",
        "take",
        "find",
        "rank",
        "sort",
        "pick",
        "sum",
        "total",
        "multiply",
        "drop",
        "remove",
        "exclude",
        "work",
        "average",
        "add",
        "discard",
    ];
    let (mut sentences, mut start) = (Vec::new(), 0);
    for at in 0..mentions.len() {
        let is_abbreviated = at > 0
            && symbol(at) == "."
            && word(at) == "."
            && matches!(&*tokens[mentions[at].span.start - 1].text, "inc" | "corp" | "co" | "ltd" | "vs")
            && tokens.get(mentions[at].span.end).is_some_and(|next| {
                !orders.contains(&&*next.text)
                    && !AUXILIARIES.contains(&&*next.text)
                    && !matches!(&*next.text, "then" | "what" | "which" | "how" | "for" if next.capitalised)
            });
        let is_then = symbol(at) == "then"
            && !matches!(symbol(at + 1), "." | "")
            && !matches!(word(at.wrapping_sub(1)), "from" | "since" | "by");
        let has_subject = mentions[start..at]
            .iter()
            .any(|mention| mention.senses[0].0.is("Q|C|K|L|N|O|T|drop|high|low|positive|negative"));
        let is_noun = matches!(word(at + 1), "total" | "average")
            && !matches!(word(at + 2), "it" | "them" | "their" | "those" | "the" | "what")
            || word(at + 1) == "drop" && word(at + 2) == "in";
        let is_order = matches!(symbol(at), "and" | "comma")
            && orders.contains(&word(at + 1))
            && has_subject
            && !is_noun
            && !mentions[start..at].iter().any(|m| m.senses[0].0.is("back|again|swap"));
        let starts_with_order = (start..at).any(|at| {
            orders.contains(&word(at))
                && (at == start || symbol(at - 1) == "comma")
                && word(at) != "total"
                && word(at) != "average"
        }) || orders.contains(&word(start)) && word(start) != "average"
            || mentions[start].senses[0].0.is("take|keep|drop|sort");
        if symbol(at) == "." && !is_abbreviated || is_then || is_order && starts_with_order {
            sentences.push(&mentions[start..at]);
            start = at + 1;
        }
    }
    sentences.push(&mentions[start..]);
    sentences.retain(|sentence| sentence.iter().any(|mention| !mention.senses[0].0.is("_|and|comma|.|then|dash")));
    sentences
}

pub fn clause<'a>(mentions: &[Mention], tokens: &'a [Token], chooser: &mut Chooser) -> Clause<'a> {
    let mut items = Vec::new();
    for (at, mention) in mentions.iter().enumerate() {
        let content = |mention: &&Mention| !mention.senses[0].0.is("_");
        let symbol = |mention: Option<&Mention>| mention.map_or("", |mention| mention.senses[0].0.symbol);
        let around = (symbol(mentions[..at].iter().rfind(content)), symbol(mentions[at + 1..].iter().find(content)));
        let is_first = mentions[..at].iter().all(|before| {
            before.senses[0].0.is("and|comma")
                || matches!(&*tokens[before.span.start].text, "so" | "but" | "now" | "ok" | "also" | "then" | "please")
        });
        let is_asked =
            mentions[..at].iter().any(|before| before.senses[0].0.is("which|who|what|how-much|count|what-share|list"));
        let is_first = is_first || around.0 == "comma" && !is_asked;
        let usual = in_context(&mention.senses[0].0, tokens, around, is_first);
        let mut senses = mention.senses.clone();
        if let Some(symbol) = usual {
            senses.retain(|(item, _)| item.symbol != symbol);
            senses.iter_mut().for_each(|(_, cost)| *cost += 3.0);
            senses.insert(0, (Item { span: mention.span.clone(), ..Item::cue(symbol) }, 0.0));
        }
        let options: Vec<_> = senses.iter().map(|(item, cost)| (item.symbol, *cost)).collect();
        let name = if mention.senses[0].0.is("?") { "unknown word" } else { "sense" };
        let item = senses.swap_remove(chooser.choose(name, Some(mention.span.start), &options)).0;
        items.extend((!item.is("_|then|.")).then(|| typed(item)));
    }
    Clause { items, tokens }
}

/// The sense that a word's neighbours call for, where that is not its first.
fn in_context(item: &Item, tokens: &[Token], (before, after): (&str, &str), is_first: bool) -> Option<&'static str> {
    let word = tokens[item.span.start].text.as_str();
    let (previous, next) = (word_before(tokens, item), word_after(tokens, item));
    let is_single = item.span.len() == 1;
    let is_noun = |symbol: &str| {
        matches!(symbol, "companies" | "company" | "K" | "L" | "they" | "a-state" | "a-industry" | "a-sic")
    };
    Some(match word {
        _ if is_first
            && item.is("_")
            && is_single
            && AUXILIARIES.contains(&word)
            && (word != "do"
                || matches!(after, "they" | "C" | "any" | "all" | "both")
                    && tokens.iter().any(|token| token.text == "?")) =>
        {
            "whether"
        }
        "whose" if is_first => "who",
        "take" | "throw" | "knock" | "kick" | "cut" | "strip"
            if is_single
                && matches!(after, "C" | "K" | "L" | "it" | "they")
                && tokens[item.span.end..].iter().take(6).take_while(|t| t.text != ".").any(|t| t.text == "out") =>
        {
            "drop"
        }
        "last" if is_single && after.is_empty() && matches!(before, "and" | "who" | "which") => "low",
        "where" if is_single && before == "they" => "with",
        "first"
            if is_single
                && is_first
                && matches!(next, "get" | "compute" | "calculate" | "pull" | "work" | "fetch" | "show" | "give") =>
        {
            "_"
        }
        "under" if after.is_empty() || is_single && matches!(after, "a-sic" | "a-industry") => "_",
        "under" if is_single && tokens.get(item.span.end + 1).is_some_and(|t| matches!(&*t.text, "code" | "sic")) => {
            "_"
        }
        "per" if is_single && previous == "," && next == "share" => "_",
        "move" if is_single && tokens[..item.span.start].iter().any(|t| matches!(&*t.text, "did" | "does")) => "change",
        "business" if is_single && matches!(previous, "that" | "same" | "what" | "which") => "a-industry",
        "never" if item.is("drop") && matches!(next, "." | "," | ";") => "_",
        "back" if item.is("add") && item.span.start == 0 => "take",
        "lead" if is_single && previous == "s" => "difference",
        "out" if item.is("share-of") && matches!(after, "whole" | "they" | "group") && ranks(tokens) => "of",
        "averages" | "sums" if is_single => "amounts",
        "between" if item.is("sum") && matches!(before, "difference" | "spread" | "ratio") => "both",
        "between" if item.is("sum") && matches!(before, "growth" | "change" | "rise" | "fall") => "span",
        "also" if item.span.start == 0 && matches!(after, "C" | "K" | "L") => "add",
        "no" if item.span.start == 0 && next == "," => "again",
        "filter" | "limit" if is_single && (before == "Q" || before.starts_with("a-")) => "threshold",
        "any" | "every" | "all" if item.is("everywhere") && matches!(before, "drop" | "keep") => "any",
        "removed" | "excluded" | "dropped"
            if is_single && after == "companies" && tokens[item.span.start.saturating_sub(1)].text == "the" =>
        {
            "they"
        }
        "swing" | "move" | "moved" | "shift"
            if is_single && next == "from" && tokens.iter().any(|token| token.text == "loss") =>
        {
            "_"
        }
        "two"
            if is_single
                && matches!(tokens[item.span.start.saturating_sub(1)].text.as_str(), "the" | "those" | "these")
                && !matches!(
                    after,
                    "high" | "low" | "best" | "worst" | "fastest" | "top" | "with" | "years" | "quarters"
                ) =>
        {
            "both"
        }
        "added" | "add"
            if is_single
                && (after == "high" || previous == "was" || tokens[0].text == "how" && tokens[1].text == "much") =>
        {
            "rose"
        }
        "back"
            if is_single
                && tokens[..item.span.start]
                    .iter()
                    .rev()
                    .take(5)
                    .any(|t| matches!(&*t.text, "put" | "bring" | "add" | "throw")) =>
        {
            "add"
        }
        "rank" | "ranking" if is_single && matches!(previous, "s" | "its" | "'") => "position",
        "rank" if is_single && tokens[0].text == "where" => "_",
        "relative"
            if item.is("versus") && after == "Q" && matches!(before, "" | "and" | "that" | "it" | "what" | "again") =>
        {
            "over"
        }
        "comparison" if is_single => "_",
        "exactly" if is_single && after != "N" => "_",
        "larger" | "bigger" | "smaller" | "wider" | "narrower" if matches!(next, "group" | "set" | "list") => "_",
        "over" if is_single && next == "-" => "above",
        "shares" if is_single && matches!(before, "high" | "low" | "" | "they") && after.is_empty() => "amounts",
        "whether" | "if" if is_single && matches!(previous, "me" | "check" | "see" | "say" | "determine") => "whether",
        "drop" | "cut"
            if is_single
                && (is_first || matches!(previous, "and" | "," | "but" | "we" | "you" | "i"))
                && next != "in"
                && !matches!(after, "" | "from" | "percent" | "amount" | "since" | "between") =>
        {
            "drop"
        }
        "over"
            if is_single
                && (after == "N" || after == "half" || after == "twice")
                && !matches!(before, "Q" if tokens.get(item.span.end + 1).is_some_and(|t| t.text.starts_with("year")))
                && next != "the" =>
        {
            "above"
        }
        "over"
            if is_single
                && matches!(after, "Q" | "total" | "mean" | "end" | "sum" | "it")
                && !matches!(before, "growth" | "change" | "rise" | "mean" | "sum" | "total") =>
        {
            "over"
        }
        "over"
            if is_single
                && after == "T"
                && matches!(before, "growth" | "change" | "rise" | "grew" | "rose" | "fell" | "fall") =>
        {
            "versus"
        }
        "that"
            if is_single
                && ((is_noun(before) || matches!(before, "Q" | "T"))
                    && !matches!(previous, "is" | "was" | "does" | "of" | "in" | "for")
                    || next == "of") =>
        {
            "_"
        }
        "which" | "who" | "where"
            if is_single
                && is_noun(before)
                && previous != ","
                && !matches!(after, "")
                && !matches!(previous, "them" | "those" | "these")
                || word == "where" && matches!(after, "Q" | "total") && !is_first =>
        {
            "with"
        }
        "what" if is_single && is_noun(next_symbol(after, next)) => "which",
        "share" if is_single && matches!(previous, "a" | "per") && matches!(before, "N" | "per") => "_",
        "share" | "shares"
            if is_single
                && matches!(after, "C" | "it" | "a-sic" | "a-industry" | "a-state" | "a-city")
                && !is_first =>
        {
            "shares-with"
        }
        "less"
            if is_single
                && matches!(before, "Q" | "C" | "that" | "T")
                && next != "than"
                && next != "in"
                && matches!(after, "Q" | "C" | "total" | "T" | "that" | "it")
                && !tokens[item.span.end..].iter().take(7).any(|t| t.text == "than") =>
        {
            "minus"
        }

        "code" if is_single && previous == "state" => "_",
        "pass" | "passed" if is_single && after == "N" => "above",
        "-" if !tokens[item.span.start].attached
            && (before == "Q" && matches!(after, "Q" | "total") || before == "C" && after == "C") =>
        {
            "minus"
        }
        "-" if is_single => "dash",
        "=" if !tokens.iter().any(|token| token.text == "?") && after == "Q" && !before.is_empty() => "comma",
        "of" if item.is("everywhere") && after.is_empty() && before == "total" => "group",
        "current" | "last" | "final" | "recent" if is_single && matches!(after, "ratio" | "question") => "previous",
        "top" | "tops"
            if is_single && matches!(after, "N") && tokens.get(item.span.end).is_some_and(|t| t.text == "$") =>
        {
            "above"
        }
        "there"
            if is_single && (AUXILIARIES.contains(&previous) && previous != "are" || AUXILIARIES.contains(&next)) =>
        {
            "_"
        }
        "are" | "were" | "is" | "was" if item.is("any") && !is_first => "_",
        "are" | "were" | "is" | "was" if item.is("any") => "whether",
        "net" if is_single && (matches!(after, "Q" | "change" | "rise" | "fall") || matches!(before, "Q" | "T")) => "_",
        "first"
            if is_single
                && (next == "," || is_first && matches!(after, "take" | "list" | "count" | "Q" | "sort" | "keep")) =>
        {
            "_"
        }
        "next" if is_single && (next == "," || is_first && !after.is_empty() && after != "company") => "_",
        "list" | "screen" | "step" | "figure" | "number" | "result" | "answer"
            if is_single && matches!(before, "O" | "original" | "previous" | "latest") =>
        {
            "question"
        }
        "figure" | "number" | "result" | "answer" | "step" | "turn" | "calculation" | "search"
            if item.is("question") =>
        {
            "_"
        }
        "screen" if is_single => "take",
        "cut" if is_single => "fell",
        "shares" | "share" if is_single && before == "how-much" => "_",
        "one" if is_single && matches!(before, "high" | "low" | "top" | "bottom" | "O" | "best" | "worst") => "_",
        "increase" | "rise" | "gain" | "jump"
            if is_single && tokens[..item.span.start].iter().any(|t| matches!(&*t.text, "did" | "does")) =>
        {
            "rose"
        }
        "decrease" | "decline" | "drop" | "fall"
            if is_single && tokens[..item.span.start].iter().any(|t| matches!(&*t.text, "did" | "does")) =>
        {
            "fell"
        }
        "up" | "down" if is_single && matches!(before, "adjust" | "threshold" | "take" | "keep") => "_",
        _ => return None,
    })
}

fn ranks(tokens: &[Token]) -> bool {
    tokens.iter().any(|token| matches!(&*token.text, "which" | "who" | "most" | "fastest" | "largest" | "highest"))
}

/// The symbol of the next word, if it is the very next.
fn next_symbol<'a>(symbol: &'a str, word: &str) -> &'a str {
    if tieout_lang::is_stop_word(word) || word == "'" { "" } else { symbol }
}

/// Gives the cues that are parts of phrases their typed sense.
fn typed(item: Item) -> Item {
    let term = |term: Term| item.with(Sense::Term(term));
    let change = |kind, falling, is_verb, is_directed| {
        term(Term { change: Some(Change { kind, falling }), is_verb, is_directed, ..Term::default() })
    };
    let aggregate = |aggregate| term(Term { aggregate: Some(aggregate), ..Term::default() });
    let loss = |name: &str| term(Term { measure: Quantity::standard(name), loss: true, ..Term::default() });
    let sign = |comparison, left: Term| {
        item.with(Sense::Condition(Box::new(Condition {
            left,
            comparison,
            right: vec![Item::constant(0.0)],
            factor: 1.0,
        })))
    };
    let profit = Term { measure: Quantity::standard("net income"), ..Term::default() };
    match item.symbol {
        "growth" => change(ChangeKind::Percent, false, false, false),
        "grew" => change(ChangeKind::Percent, false, true, true),
        "rise" => change(ChangeKind::Amount, false, false, true),
        "rose" => change(ChangeKind::Amount, false, true, true),
        "fall" => change(ChangeKind::Amount, true, false, true),
        "fell" => change(ChangeKind::Amount, true, true, true),
        "change" => change(ChangeKind::Amount, false, false, false),
        "cagr" => change(ChangeKind::Compound, false, false, true),
        "sum" => aggregate(Aggregate::Sum),
        "mean" => aggregate(Aggregate::Mean),
        "median" => aggregate(Aggregate::Median),
        "deviation" => aggregate(Aggregate::StandardDeviation),
        "total" => term(Term { total: true, ..Term::default() }),
        "loss" => loss(""),
        "net-loss" => loss("net income"),
        "operating-loss" => loss("operating income"),
        "deficit" => loss("retained earnings"),
        "profitable" => sign(Comparison::Greater, profit),
        "unprofitable" => sign(Comparison::Less, profit),
        symbol => match ATTRIBUTES.iter().find(|name| symbol.strip_prefix("a-") == Some(name)) {
            Some(name) => item.with(Sense::Attribute(Attribute(name))),
            None => item,
        },
    }
}
