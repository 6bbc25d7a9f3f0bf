//! Phrases that describe an earlier group: "the over-$10 billion names", "the coal group", "the goodwill screen".

use tieout_core::program::{Aggregate, Comparison};

use super::Parser;
use super::clause::Clause;
use super::context::contest;
use super::recall::Group;
use super::subjects::anchors;
use crate::link::{Item, Sense};
use crate::period::Time;
use crate::reading::{Filter, Quantity};

const HEADS: &str = "group|list|companies|question|they|K";
const MODIFIERS: &str = "N|K|C|Q|T|above|below|at-least|or-more|dash|whole|original";

impl Parser<'_> {
    /// Replaces each such phrase by the group.
    pub fn join_descriptions(&mut self, clause: &mut Clause) {
        for head in (0..clause.items.len()).rev() {
            if !clause.is_at(head, HEADS) {
                continue;
            }
            let abuts = |at: &usize| {
                clause.is_at(*at, MODIFIERS)
                    && clause.items[*at].span.end + 2 >= clause.items[at + 1].span.start
                    && clause.tokens[clause.items[*at].span.end.min(clause.items[at + 1].span.start)
                        ..clause.items[at + 1].span.start]
                        .iter()
                        .all(|token| token.is_sign() || token.text == "s")
            };
            let Some(start) = (0..head).rev().take_while(abuts).last() else { continue };
            let article = clause.items[start].span.start.checked_sub(1).map_or("", |at| &clause.tokens[at].text);
            let words = &clause.items[start..=head];
            let has_amount = words.iter().any(|item| item.is("N") && item.count().is_none());
            let is_sized = !has_amount
                && words.iter().any(|item| item.is("N"))
                && !words.iter().any(|item| item.is("above|below"));
            if !matches!(article, "the" | "those" | "these" | "that" | "my" | "our" | "original" | "full" | "whole")
                || is_sized
                || !words[..words.len() - 1].iter().any(|item| item.is("N|K|C|Q|T"))
            {
                continue;
            }
            let groups = self.groups();
            let fitting =
                groups.iter().filter(|group| group.members.len() > 1 && words.iter().all(|word| fits(word, group)));
            let Some(group) = fitting.min_by_key(|group| group.filters.len()) else { continue };
            let is_usual = has_amount
                || clause.is_at(head, "group|list|question|they")
                || !words.iter().any(|item| item.is("K|C"));
            if self.chooser.whether("describes a group", is_usual, 1.5) {
                let span = words[0].span.start..clause.items[head].span.end;
                let is_turn = clause.is_at(head, "question") || clause.has("back") && !clause.has("which|who|count");
                let recalled = Item { span, ..Item::new(Sense::Recalled(group.first, group.filters.clone())) };
                clause.items.splice(start..=head, [recalled].into_iter().chain(is_turn.then(|| Item::cue("again"))));
                clause.take("back");
            }
        }
    }

    /// "Both lists", "the newcomers", "the two states together": a group made of the last two.
    pub fn compose_groups(&mut self, clause: &mut Clause) {
        let is_bare = !clause.has("Q|K|C|N|T|high|low|more|less|top");
        let is_listing = clause.has("which|who|count|list");
        let pair = (0..clause.items.len()).find(|at| {
            clause.is_at(*at, "both|overlap")
                && clause.is_at(at + 1, "group|A|list|question")
                && clause.tokens[clause.items[at + 1].span.end - 1].text.ends_with('s')
        });
        let recalled: Vec<Vec<Filter>> = clause
            .items
            .iter()
            .filter_map(|item| match &item.sense {
                Sense::Recalled(_, filters) => Some(filters.clone()),
                _ => None,
            })
            .collect();
        let is_excepted =
            clause.has("not|drop") && is_listing && is_bare && clause.all("they|B|group|that|threshold").count() > 1;
        let usual = match () {
            () if clause.has("newcomers") => "newer only",
            () if clause.has("dropouts") || is_excepted => "older only",
            () if clause.has("overlap")
                || is_listing && is_bare && (pair.is_some() || clause.has("every-year") || recalled.len() == 2) =>
            {
                "both"
            }
            () if pair.is_some() && !clause.has("which|each|difference|between")
                || recalled.len() == 2 && clause.has("add|sum") =>
            {
                "either"
            }
            // Two groups are not ranked against each other, and their companies must not be ranked instead.
            () if pair.is_some_and(|at| clause.is_at(at + 1, "group")) && clause.has("which") => {
                return clause.items.push(Item::cue("overlap"));
            }
            () => return,
        };
        let (mut groups, is_class) = (self.groups(), pair.is_some_and(|at| clause.is_at(at + 1, "A")));
        // "Those newcomers" were listed a moment ago.
        if clause.items.windows(2).any(|pair| pair[0].is("they") && pair[1].is("newcomers|dropouts")) {
            clause.take("newcomers|dropouts");
            return;
        }
        groups.retain(|group| {
            group.is_whole && contest(&group.filters).len() == group.filters.len()
                || is_class && group.filters.len() == 1
        });
        groups.retain(|group| !is_class || group.filters.last().is_some_and(|last| last.attribute().is_some()));
        let earlier: Vec<&Vec<Filter>> = groups.iter().map(|group| &group.filters).collect();
        let pairs = match &recalled[..] {
            [older, newer] => vec![(older, newer)],
            _ => [(1, 0), (2, 0), (2, 1), (3, 0)]
                .iter()
                .filter_map(|(a, b)| Some((*earlier.get(*a)?, *earlier.get(*b)?)))
                .collect(),
        };
        let options = [("last two", 0.0), ("earlier", 1.5), ("earlier", 2.0), ("earlier", 2.5)];
        let Some(&(older, newer)) = pairs.get(self.chooser.choose("two groups", None, &options[..pairs.len()])) else {
            return;
        };
        let when = |group: &[Filter]| match group.last().and_then(Filter::quantity) {
            Some(Quantity::At(period, _)) => Some(period.months()),
            _ => None,
        };
        let is_reversed = clause.has("newcomers|dropouts") && when(older).zip(when(newer)).is_some_and(|(a, b)| a > b);
        let (older, newer) = if is_reversed { (newer, older) } else { (older, newer) };
        let ways = ["both", "either", "newer only", "older only", "neither"]
            .map(|way| (way, if way == usual { 0.0 } else { 2.5 }));
        let among = |group: &Vec<Filter>| Filter::Either(vec![group.clone()]);
        let filters = match ways[self.chooser.choose("composed", None, &ways)].0 {
            "both" => [newer.clone(), vec![among(older)]].concat(),
            "either" => vec![Filter::Either(vec![older.clone(), newer.clone()])],
            "newer only" => [newer.clone(), vec![Filter::Not(vec![among(older)])]].concat(),
            "older only" => [older.clone(), vec![Filter::Not(vec![among(newer)])]].concat(),
            _ => return,
        };
        if let Some(at) = pair {
            clause.items.drain(at..at + 2);
        }
        if clause.has("newcomers|dropouts") && !clause.has("Q") {
            clause.take("T");
        }
        let is_merger = |item: &Item| {
            item.term().is_some_and(|term| term.measure.is_none() && term.aggregate == Some(Aggregate::Sum))
        };
        let has_measure = clause.all("Q").any(|item| item.term().is_some_and(|term| term.measure.is_some()));
        clause.take_where(|item| {
            item.is("newcomers|dropouts|overlap|they|both|add")
                || is_bare && item.is("every-year|not|drop|B|that|company|threshold|by-quarter")
                || is_merger(item) && !has_measure
        });
        clause.items.push(Item::new(Sense::Recalled(self.history.len() - 1, filters)));
    }
}

fn fits(word: &Item, group: &Group) -> bool {
    let tests = || group.filters.iter().filter_map(Filter::quantity);
    let last = group.filters.last();
    match &word.sense {
        Sense::Number(number) => {
            let value = if number.percent { number.value / 100.0 } else { number.value };
            let is_meant = |bound: f64| [1.0, 1e6, 1e9].contains(&(bound / value).abs());
            matches!(last, Some(Filter::Test(_, _, Quantity::Number(bound))) if is_meant(*bound))
        }
        Sense::Classes(classes) => {
            classes.iter().all(|(_, class)| group.filters.iter().any(|own| own.is_within(class)))
        }
        Sense::Companies(named) => anchors(&group.filters).as_ref() == Some(named),
        Sense::Term(term) => tests().any(|tested| Some(tested.timeless()) == term.measure.as_ref()),
        Sense::Time(Time::At(point)) => {
            matches!(last.and_then(Filter::quantity), Some(Quantity::At(period, _)) if Some(period.year) == point.year)
        }
        Sense::Time(_) => false,
        _ if word.is("below") => matches!(last, Some(Filter::Test(Comparison::Less | Comparison::AtMost, ..))),
        _ if word.is("above|or-more") => {
            matches!(last, Some(Filter::Test(Comparison::Greater | Comparison::AtLeast, ..)))
        }
        _ => true,
    }
}
