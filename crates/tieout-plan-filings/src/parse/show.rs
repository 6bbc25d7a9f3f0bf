//! What an answer shows: names, values, a count, or yes or no.

use tieout_core::program::{Aggregate, Order};

use super::Parser;
use super::clause::Clause;
use super::conditions::Test;
use super::context::contest;
use super::wants::{Target, Wants};
use crate::link::{Item, Role};
use crate::reading::{Axis, Filter, Keep, Rank, Reading, Show};

impl Parser<'_> {
    pub fn truth(&mut self, test: Option<Test>, clause: &mut Clause, reading: &mut Reading) -> Option<()> {
        let labels = clause.take("either-label");
        let Some(test) = test else {
            (clause.has("F|R")
                || reading.companies.len() > 1
                || !reading.companies.is_empty() && clause.has("companies|any"))
            .then_some(())?;
            let is_all = clause.has("all|both|each")
                || clause.has("they")
                    && !clause.has("any")
                    && !matches!(reading.companies.last(), Some(Filter::Named(_)));
            (reading.show, reading.pool, reading.axis) =
                (if is_all { Show::All } else { Show::Any }, None, Axis::Companies);
            return labels.is_empty().then_some(());
        };
        let right = test.right?;
        reading.show = Show::Whether(test.comparison, right.clone());
        // "Higher or lower?" is answered with one of its own words.
        if let Some(item) = labels.first() {
            let words = [item.span.start, item.span.end - 1].map(|at| clause.tokens[at].text.clone());
            let [first, second] = if words[0] == "lower" { [words[1].clone(), words[0].clone()] } else { words };
            let other = Reading { measure: Some(right), change: None, over: None, ..reading.clone() };
            let options = vec![(first, reading.value()), (second, other.value())];
            let keep = Some(Keep::Top(Rank::best(Order::Descending)));
            *reading = Reading {
                axis: Axis::Options(options),
                keep,
                show: Show::Labels,
                periods: reading.periods[reading.periods.len() - 1..].to_vec(),
                ..Reading::default()
            };
        }
        Some(())
    }

    pub fn show(
        &mut self,
        clause: &mut Clause,
        reading: &mut Reading,
        before: &Reading,
        wants: &Wants,
        is_stated: bool,
    ) -> Option<()> {
        if clause.took("position") {
            return self.position(reading);
        }
        if let Some(people) = &self.store.people
            && (clause.has("H|people"))
        {
            let conditions = super::subjects::conditions(&clause.take("H|people"));
            reading.show = Show::People(crate::people::Link { conditions, ..people.everyone.clone() });
            return Some(());
        }
        if let Some(attribute) = clause.take("A").last().and_then(Item::attribute) {
            (reading.show, reading.pool, reading.axis) = (Show::Attribute(attribute), None, Axis::Companies);
            return (!is_stated).then_some(());
        }
        let is_pooled = reading.pool.is_some() && reading.axis == Axis::Companies;
        let is_ranked = clause.all("R").any(|item| item.role == Role::Plain);
        if wants.counts && !is_ranked {
            reading.companies = contest(&reading.companies).to_vec();
            // A condition that is added to a screen counts all that pass, and not the few that were shown.
            let is_added = wants.is_edit && wants.filters && !clause.has("they");
            reading.companies.pop_if(|last| is_added && matches!(last, Filter::Top(..)));
        }
        let is_chosen = wants.filters || is_ranked || reading.companies != before.companies || wants.names_subject;
        let asks_which = clause.has("which|who") && reading.axis == Axis::Companies;
        if is_stated
            && (asks_which || wants.counts && reading.axis == Axis::Companies)
            && !is_ranked
            && !wants.amounts
            && !is_pooled
            && !clause.has("what")
        {
            reading.companies.push(Filter::Reports(reading.quantity()?));
            reading.implied = true;
        }
        let counts_groups = matches!(reading.axis, Axis::Groups(_))
            && clause.has("companies|each|by|they")
            && reading.keep.is_none()
            && clause.position("count").is_some_and(|at| {
                clause.is_at(at + 1, "companies|each|by|they|of")
                    && clause.items[at + 1].span.start <= clause.items[at].span.end + 1
            });
        let wants_value =
            wants.amounts || clause.has("what") && !clause.has("companies|company") && wants.target == Target::Unsaid;
        reading.show = match () {
            () if counts_groups || wants.counts && is_ranked && reading.pool == Some(Aggregate::Count) => Show::Both,
            () if wants.counts && reading.axis == Axis::Periods && wants.series.is_some() => return None,
            () if wants.counts => Show::Count,
            () if is_pooled && (wants.pools || !wants.labels)
                || reading.is_derived() && reading.axis == Axis::Companies && !wants.labels =>
            {
                if wants.is_edit && matches!(reading.show, Show::Whether(..)) {
                    reading.show.clone()
                } else {
                    Show::Values
                }
            }
            () if wants.labels
                && (wants_value && reading.measure.is_some() || is_stated && clause.has("list") && !is_ranked) =>
            {
                Show::Both
            }
            () if wants.labels && is_stated && is_ranked && !asks_which && reading.axis == Axis::Companies => {
                Show::Both
            }
            () if wants.labels
                && !is_chosen
                && clause.has("list")
                && !reading.implied
                && reading.measure.is_some()
                && self.history.last().is_some_and(|past| past.turn == self.turn && past.reading.show != Show::Any) =>
            {
                Show::Both
            }
            () if wants.labels => Show::Labels,
            () if clause.has("amounts")
                && wants.changes
                && contest(&reading.companies).len() < reading.companies.len() =>
            {
                Show::Both
            }
            () if is_ranked && clause.has("amounts") && reading.axis == Axis::Companies => Show::Both,
            () if !(!is_stated
                || reading.implied
                || is_ranked
                || matches!(reading.show, Show::Whether(..))
                || wants.is_edit && reading.keep.is_some()) =>
            {
                Show::Values
            }
            () if wants_value
                && reading.measure.is_some()
                && !(is_ranked
                    && !is_stated
                    && reading
                        .companies
                        .last()
                        .is_some_and(|last| matches!(last, Filter::Top(rank, _) if rank.last > 1))) =>
            {
                Show::Values
            }
            () if is_ranked && (!wants.is_edit || reading.show != Show::Labels) => Show::Both,
            () if wants.changes
                && !wants.filters
                && !matches!(reading.show, Show::Whether(..))
                && reading.keep.is_none()
                && (clause.has("each") || !matches!(reading.companies.last(), Some(Filter::Top(..)))) =>
            {
                Show::Values
            }
            () if reading.show == Show::Count
                && clause.has("they")
                && wants.filters
                && self.chooser.whether("list them", true, 1.0) =>
            {
                Show::Labels
            }
            () if matches!(reading.show, Show::Attribute(_)) && clause.has("companies") => Show::Labels,
            () if wants.is_edit && !(reading.show == Show::Values && reading.measure.is_none()) => reading.show.clone(),
            () if is_chosen
                && (wants.filters
                    || reading.measure.is_none()
                    || self.is_several(&reading.companies) && clause.has("take|companies")) =>
            {
                Show::Labels
            }
            () if reading.measure.is_none() => Show::Labels,
            () => Show::Values,
        };
        if matches!(reading.show, Show::Labels | Show::Both | Show::Count) && reading.axis == Axis::Companies {
            if reading.is_derived() {
                *reading = Reading { show: reading.show.clone(), ..reading.unpacked() };
            }
            reading.pool = None;
        }
        Some(())
    }
}
