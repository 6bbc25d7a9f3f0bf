//! What a sentence measures.

use tieout_core::program::Aggregate;
use tieout_lang::MeasureKind;

use super::Parser;
use super::clause::Clause;
use super::wants::{Target, Wants, term_of};
use crate::edit::Visit;
use crate::link::{Item, Role, Sense, Term};
use crate::period::{End, Time};
use crate::reading::{Axis, Change, ChangeKind, Concept, Operation, Quantity, Reading, Show, Version};
use crate::task::is_quotient;

/// The sentence's own measure, outside its conditions and ranks, with the periods said of it.
#[derive(Debug, Default)]
pub struct Main {
    pub term: Term,
    pub times: Vec<Time>,
}

fn is_balance(quantity: &Quantity) -> bool {
    matches!(quantity, Quantity::Concept(Concept::Standard(measure)) if measure.kind == MeasureKind::Balance)
}

/// A glossary measure as its formula, so that a part of it can be replaced.
fn expanded(measure: &Quantity) -> Quantity {
    match measure {
        Quantity::Concept(concept @ Concept::Standard(standard)) if standard.tags.is_empty() => {
            concept.formula().unwrap_or(measure.clone())
        }
        other => other.clone(),
    }
}

/// A glossary measure, if `part` is one of its inputs, with that input averaged over the period or not.
fn with_input(whole: &Quantity, part: &Quantity, is_averaged: bool) -> Option<Quantity> {
    let mut formula = expanded(whole);
    let input = if is_averaged { Quantity::Averaged(Box::new(part.clone())) } else { part.clone() };
    let has_part = formula != *whole && (is_balance(part) || !is_averaged) && formula.replace_quantity(part, &input);
    has_part.then(|| if is_averaged { formula } else { whole.clone() })
}

/// A sum or difference without one of its parts.
fn without(measure: &Quantity, part: &Quantity) -> Option<Quantity> {
    match expanded(measure) {
        Quantity::Apply(Operation::Add | Operation::Subtract, left, right) if *right == *part => Some(*left),
        Quantity::Apply(Operation::Add, left, right) if *left == *part => Some(*right),
        Quantity::Apply(operation, left, right) => match without(&left, part) {
            Some(left) => Some(left.apply(operation, *right)),
            None => Some(left.apply(operation, without(&right, part)?)),
        },
        _ => None,
    }
}

impl Parser<'_> {
    /// "As first reported", "as known on 1 June 2021".
    pub fn version(&mut self, clause: &mut Clause, reading: &mut Reading) {
        if clause.took("first-reported") {
            reading.version = Version::First;
        } else if clause.took("restated") {
            reading.version = Version::Latest;
        }
        let tokens = clause.tokens;
        let is_day = |time: &Time| matches!(time, Time::At(point) if point.year.is_some() && matches!(point.end, Some(End::Day(..) | End::Month(_))) && point.quarters.is_none());
        let count: usize = clause.items.iter().map(|item| item.times.len() + usize::from(item.is("T"))).sum();
        // "Revenue for 2020 as of March 2021": the second date is the day of asking.
        let is_as_of = tokens.windows(2).any(|pair| pair[0].text == "as" && pair[1].text == "of")
            && count > 1
            && !clause.has("and|versus|F|between");
        if !clause.has("known") && !is_as_of {
            return;
        }
        let last = clause.items.iter_mut().rev().find_map(|item| match item.time() {
            Some(time) if is_day(&time) => Some(std::mem::replace(item, Item::cue("as")).time()).flatten(),
            _ => item.times.pop_if(|time| is_day(time)),
        });
        if let Some(Time::At(point)) = last {
            let date = match point.end {
                Some(End::Day(month, day)) => chrono::NaiveDate::from_ymd_opt(point.year.unwrap_or(0), month, day),
                _ => point
                    .resolve(crate::period::Period::year(0), false)
                    .window()
                    .map(|(_, last)| last - chrono::Days::new(7)),
            };
            reading.version = date.map_or(reading.version, Version::AsOf);
            clause.take("known");
        }
    }

    pub fn measure(&mut self, clause: &mut Clause, reading: &mut Reading, wants: &Wants) -> Option<Main> {
        // "Total assets excluding goodwill".
        clause.merge("Q keep Q", "", |m| {
            let [whole, part] = [0, 2].map(|at| m[at].term().and_then(|term| term.measure.clone()).filter(is_balance));
            let term = Term { measure: Some(whole?.apply(Operation::Subtract, part?)), ..m[0].term()?.clone() };
            let times = [&m[0].times[..], &m[2].times].concat();
            (m[2].role == Role::Dropped).then(|| Item { times, ..m[0].with(Sense::Term(term)) })
        });
        let replaced = clause.take_as("Q", Role::Replaced);
        let is_threshold = clause.has("threshold") && clause.has("drop|N|adjust|keep");
        if !is_threshold {
            for item in clause.take_as("Q", Role::Dropped) {
                // "The mean, not the median".
                let Some(part) = item.term()?.measure.clone() else { continue };
                match reading.measure.as_ref().and_then(|measure| without(measure, &part)) {
                    Some(rest) => reading.measure = Some(rest),
                    None if wants.is_edit && is_balance(&part) && reading.measure.as_ref().is_some_and(is_balance) => {
                        reading.measure = Some(reading.measure.take()?.apply(Operation::Subtract, part));
                    }
                    None => match reading.measure.as_ref().map(expanded) {
                        Some(Quantity::Apply(sign @ (Operation::Share | Operation::Divide), top, bottom))
                            if wants.is_edit && is_balance(&part) =>
                        {
                            reading.measure = Some(match clause.has("denominator") {
                                true => top.apply(sign, bottom.apply(Operation::Subtract, part)),
                                false => top.apply(Operation::Subtract, part).apply(sign, *bottom),
                            });
                        }
                        _ => clause.items.push(item),
                    },
                }
            }
        }
        let items = clause.take_where(|item| {
            item.is("Q")
                && item.role == Role::Plain
                && !(is_threshold && item.term().is_some_and(|term| term.measure.is_some()))
        });
        let (mut main, measures) = self.gathered(&items, clause)?;
        let old = replaced.first().and_then(Item::term);
        if old.is_some_and(|old| old.change.is_some()) && !measures.is_empty() {
            reading.change = None;
        }
        match measures.as_slice() {
            [] => {}
            [measure] => self.put_measure(
                measure.clone(),
                &mut main.term,
                old.and_then(|old| old.measure.as_ref()),
                reading,
                clause,
                wants,
            )?,
            several => {
                let options = several.iter().map(|measure| (self.store.describe_quantity(measure), measure.clone()));
                (reading.axis, reading.measure) = (Axis::Options(options.collect()), several.first().cloned());
            }
        }
        if reading.measure.is_none() && main.term.loss {
            reading.measure = Quantity::standard("net income");
        }
        if let Some(mut change) = main.term.change {
            // "Its change" and "the biggest fall" are measured as the change under discussion is.
            let says_how = clause.tokens.iter().any(|token| {
                ["dollar", "absolute", "percent", "%", "point"].iter().any(|word| token.text.starts_with(word))
            });
            let is_same = !wants.names_measure
                && !says_how
                && (reading.implied && clause.has("what") || clause.has("amounts|it|they|again"));
            if let Some(old) =
                reading.change.filter(|_| is_same && change.kind == ChangeKind::Amount && !main.term.is_exact)
            {
                change = Change { falling: if main.term.is_directed { change.falling } else { old.falling }, ..old };
            }

            reading.change = Some(if main.term.is_exact { change } else { self.signed(change, clause, wants) });
        }
        self.restate(clause, reading, wants);
        Some(main)
    }

    /// After "2008", "2009" and "the change?", a new period asks for the figure again. After "growth in 2009" it does not.
    pub fn settle_change(&mut self, clause: &Clause, reading: &mut Reading, wants: &Wants, main: &Main) {
        if wants.changes && !wants.pools && reading.axis == Axis::Companies {
            reading.over = None;
        }
        // "The peak year" and "for both years" are about the figure, and not about its change.
        let is_of_years = matches!(wants.target, Target::Periods(_)) && reading.axis == Axis::Companies
            || reading.implied && (clause.has("every-year|by-year") || wants.pools && reading.axis == Axis::Periods);
        let says_change = clause.items.iter().filter_map(term_of).any(|term| term.change.is_some());
        if reading.change.is_some()
            && is_of_years
            && !says_change
            && !wants.filters
            && self.chooser.whether("the figure itself", true, 1.2)
        {
            reading.change = None;
        }
        let times: Vec<Time> = clause.items.iter().filter_map(Item::time).chain(main.times.clone()).collect();
        if reading.change.is_none()
            || wants.changes
            || wants.ranks
            || wants.filters
            || wants.counts
            || clause.has("percent|amount")
            || !(matches!(times[..], [Time::At(_)]) || times.is_empty() && wants.names_measure)
        {
            return;
        }
        let mut earlier = self.history.iter().rev().map(|past| &past.reading).skip_while(|past| past.change.is_some());
        let was_plain = earlier.next().is_some_and(|past| past.measure == reading.measure && past.show == Show::Values);
        let was_criterion = reading.implied && (wants.pools || wants.amounts || clause.has("what|share-of"));
        let is_new = wants.names_measure && (wants.names_time || clause.has("they|each"));
        if !self.chooser.whether(
            "keep the change",
            !(was_plain || was_criterion || is_new) || clause.has("again") && !(reading.implied && clause.has("they")),
            1.0,
        ) {
            (reading.change, reading.over, reading.pool_first) = (None, None, false);
            reading.periods = reading.period().into_iter().collect();
        }
    }

    /// "How much did it fall" is a size, but a rate of change keeps its sign unless the ranker says otherwise.
    fn signed(&mut self, change: Change, clause: &Clause, wants: &Wants) -> Change {
        let is_filtered = wants.ranks || clause.has("F");
        Change {
            falling: change.falling && (is_filtered || self.chooser.whether("a fall is positive", true, 1.0)),
            ..change
        }
    }

    /// Merges the loose parts of a measure, and lists the measures named.
    fn gathered(&mut self, items: &[Item], clause: &mut Clause) -> Option<(Main, Vec<Quantity>)> {
        let (mut main, mut measures) = (Main::default(), Vec::new());
        for item in items {
            let term = item.term()?;
            measures.extend(term.measure.clone().filter(|measure| !measures.contains(measure)));
            main.term = main.term.merged(&Term { measure: None, ..term.clone() })?;
            main.times.extend(item.times.iter().filter(|time| !main.times.contains(time)).collect::<Vec<_>>());
        }
        let (start, end) = items.first().zip(items.last()).map_or((0, 0), |(a, b)| (a.span.start, b.span.end));
        let is_listed = clause.all("and|or|versus").any(|item| (start..end).contains(&item.span.start));
        // "Free cash flow (operating cash flow less capex)" defines its own term.
        if let [Quantity::Concept(_), definition @ Quantity::Apply(..)]
        | [definition @ Quantity::Apply(..), Quantity::Concept(_)] = measures.as_slice()
            && !is_listed
        {
            measures = vec![definition.clone()];
        }
        // "Asset turnover, using average assets" only says how to take one of its inputs.
        let is_averaged = main.term.aggregate == Some(Aggregate::Mean);
        if let ([a, b], false) = (measures.as_slice(), is_listed)
            && let Some(formula) = with_input(a, b, is_averaged).or_else(|| with_input(b, a, is_averaged))
        {
            main.term.aggregate = main.term.aggregate.filter(|aggregate| *aggregate != Aggregate::Mean);
            measures = vec![formula];
        }
        if measures.len() > 1 && (main.term.aggregate == Some(Aggregate::Sum) || clause.has("add")) {
            measures =
                measures.into_iter().reduce(|sum, measure| sum.apply(Operation::Add, measure)).into_iter().collect();
            main.term.aggregate = None;
        }
        // A rank with no measure of its own takes this one.
        if let Some(Sense::Rank(_, by)) =
            clause.items.iter_mut().map(|item| &mut item.sense).find(|sense| matches!(sense, Sense::Rank(..)))
            && measures.len() < 2
        {
            let own = by.clone().unwrap_or_default();
            if own.measure.is_none() {
                main.term = main.term.merged(&Term { aggregate: None, ..own.clone() })?;
                *by = own.aggregate.map(|aggregate| Term { aggregate: Some(aggregate), ..Term::default() });
            } else if measures.is_empty() && main.term.change.is_some() {
                *by = own.merged(&Term { aggregate: None, ..main.term.clone() });
                main.term.change = None;
            }
        }
        main.term.measure = measures.first().cloned();
        Some((main, measures))
    }

    fn put_measure(
        &mut self,
        measure: Quantity,
        term: &mut Term,
        old: Option<&Quantity>,
        reading: &mut Reading,
        clause: &Clause,
        wants: &Wants,
    ) -> Option<()> {
        let current = reading.unpacked().measure.filter(|_| wants.is_edit);
        let Some(current) = current else {
            (reading.measure, reading.implied) = (Some(measure), false);
            return Some(());
        };
        let parts = expanded(&current);
        let replace_part = |reading: &mut Reading, old: &Quantity, new: &Quantity| {
            reading.replace_quantity(&current, &parts);
            reading.replace_quantity(old, new).then_some(())
        };
        if let Some(old) = old {
            return if reading.replace_quantity(old, &measure) {
                Some(())
            } else {
                replace_part(reading, old, &measure)
            };
        }
        if let (Quantity::Apply(sign @ (Operation::Share | Operation::Divide), top, bottom), Some(part)) = (
            &parts,
            clause.all("numerator|denominator").next().filter(|_| !clause.has("add") && term.aggregate.is_none()),
        ) {
            let (top, bottom) =
                if part.is("numerator") { (measure, (**bottom).clone()) } else { ((**top).clone(), measure) };
            return reading.replace_quantity(&current, &top.apply(*sign, bottom)).then_some(());
        }
        if term.aggregate == Some(Aggregate::Mean)
            && is_balance(&measure)
            && is_quotient(&current)
            && parts.parts().contains(&&measure)
        {
            term.aggregate = None;
            return replace_part(reading, &measure, &Quantity::Averaged(Box::new(measure.clone())));
        }
        let averaged = Quantity::Averaged(Box::new(measure.clone()));
        if term.aggregate.is_none() && parts.parts().contains(&&averaged) {
            return replace_part(reading, &averaged, &measure);
        }
        // "Add buybacks to the dividends" changes the top of a ratio that has the dividends there.
        if let (
            Quantity::Apply(Operation::Share | Operation::Divide, top, _),
            Quantity::Apply(Operation::Add | Operation::Subtract, ..),
        ) = (&parts, &measure)
            && measure.parts().contains(&&**top)
            && self.chooser.whether("a new numerator", clause.has("again"), 1.5)
        {
            return replace_part(reading, top, &measure);
        }
        if clause.has("add") && !clause.has("C") && self.store.is_money(&measure) {
            let top =
                if let Quantity::Apply(Operation::Share | Operation::Divide, top, _) = &parts { top } else { &parts };
            return replace_part(reading, top, &top.clone().apply(Operation::Add, measure));
        }
        // "And goodwill?" after "inventory as a share of assets" keeps the share.
        if let (Quantity::Apply(Operation::Share | Operation::Divide, top, bottom), Quantity::Concept(_), false) =
            (&current, &measure, is_quotient(&measure))
        {
            let is_terse = !wants.names_subject
                && !wants.names_time
                && !wants.pools
                && !wants.ranks
                && measure != **top
                && measure != **bottom
                && expanded(&measure) == measure;
            let costs = if is_terse { [1.0, 0.0, 1.5] } else { [0.0, 2.5, 3.5] };
            match self.chooser.choose(
                "part of a ratio",
                None,
                &[("all", costs[0]), ("top", costs[1]), ("bottom", costs[2])],
            ) {
                0 => {}
                part => return replace_part(reading, if part == 1 { top } else { bottom }, &measure),
            }
        }
        let is_implied = reading.implied
            && !wants.pools
            && !wants.ranks
            && self.chooser.whether(
                "replace the criterion",
                !clause.has("they|each|it|amounts") && !self.is_later_step(),
                1.5,
            );
        if reading.is_derived() {
            reading.measure.as_mut()?.replace_quantity(&current, &measure);
            return Some(());
        } else if let [only, rest @ ..] = &current.concepts()[..]
            && !rest.is_empty()
            && rest.iter().all(|other| other == only)
            && clause.has("again|swap")
        {
            // One concept in several periods, as in a growth rate that was spelled out.
            return reading.replace_quantity(&Quantity::Concept(*only), &measure).then_some(());
        } else if is_implied {
            let from = if reading.companies.iter().skip(reading.inherited).any(|filter| filter.quantity().is_some()) {
                reading.inherited
            } else {
                0
            };
            reading.companies.iter_mut().skip(from).for_each(|filter| _ = filter.replace_quantity(&current, &measure));
        } else if matches!(reading.show, Show::Labels | Show::Count | Show::Attribute(_))
            && reading.axis == Axis::Companies
        {
            reading.show = Show::Values;
        }
        if let Axis::Options(_) = reading.axis {
            (reading.axis, reading.keep) = (Axis::Companies, None);
        }
        if let Show::Whether(_, other) = &mut reading.show {
            other.replace_quantity(&current, &measure);
        }
        // The change that chose the companies is not asked of another measure.
        if reading.implied && !is_implied && !wants.ranks && reading.change.is_some() {
            (reading.change, reading.periods) = (None, Vec::from_iter(reading.period()));
        }
        (reading.measure, reading.implied) = (Some(measure), is_implied);
        Some(())
    }

    /// "In percent" and "in dollars" with no change named restate the last one.
    fn restate(&mut self, clause: &mut Clause, reading: &mut Reading, wants: &Wants) {
        if clause.has("ratio")
            && !wants.names_measure
            && !wants.names_subject
            && let Some(measure) = &reading.measure
            && let Quantity::Apply(Operation::Subtract, top, bottom) =
                if let Quantity::Size(inner) = measure { inner } else { measure }
        {
            reading.measure = Some(top.clone().apply(Operation::Divide, (**bottom).clone()));
        }
        if reading.change.is_none() && !wants.filters && clause.took("size") {
            reading.measure = reading.measure.take().map(|measure| Quantity::Size(Box::new(measure)));
        }
        let is_percent = clause.has("percent");
        if !is_percent && !clause.has("amount") {
            return;
        }
        let kind = if is_percent { ChangeKind::Percent } else { ChangeKind::Amount };
        let mut restated = true;
        let own = reading.inherited.min(reading.companies.len().saturating_sub(1));
        for filter in reading
            .companies
            .iter_mut()
            .skip(own)
            .filter(|filter| wants.is_edit && matches!(filter, crate::reading::Filter::Top(..)))
        {
            filter.visit(&mut |part| {
                if let crate::edit::Part::Quantity(Quantity::Change(change, ..)) = part
                    && reading.show != Show::Values
                {
                    change.kind = kind;
                }
            });
        }
        let is_since = clause.all("T").any(|item| matches!(item.time(), Some(Time::Since(_) | Time::Range(..))));
        match (&mut reading.change, reading.measure.clone()) {
            (Some(change), _) => change.kind = kind,
            (None, Some(measure)) if is_percent && !clause.all("R|F").any(|item| term_of(item).is_some()) => {
                let signed = if let Quantity::Size(inner) = &measure { inner } else { &measure };
                match signed {
                    Quantity::Apply(Operation::Subtract, _, base) if !is_since && !wants.names_measure => {
                        reading.measure = Some(measure.clone().apply(Operation::Share, (**base).clone()))
                    }
                    Quantity::Apply(Operation::Divide, top, bottom) if !is_since => {
                        reading.measure = Some(top.clone().apply(Operation::Share, (**bottom).clone()))
                    }
                    _ if is_since || reading.periods.len() > 1 => {
                        reading.change = Some(Change { kind, falling: false })
                    }
                    _ => restated = is_quotient(&measure),
                }
            }
            _ => restated = clause.has("R|F"),
        }
        clause.take_where(|item| restated && item.is("percent"));
    }
}
