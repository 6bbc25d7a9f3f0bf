//! The companies that "it", "the rest" and "put them back" mean.

use super::Parser;
use super::clause::Clause;
use super::context::contest;
use super::wants::Wants;
use crate::link::Role;
use crate::reading::{Filter, Rank, Reading};

impl Parser<'_> {
    /// "It", "the leader", "the rest", "the whole industry".
    pub fn referred(&mut self, clause: &mut Clause, reading: &mut Reading, wants: &Wants) -> Option<()> {
        if clause.has("add") && clause.has("both") && clause.took("A") {
            let mut classes = self.history.iter().rev().flat_map(|past| past.reading.unpacked().companies);
            let Some(Filter::Is(attribute, values)) = reading.companies.first_mut() else { return None };
            let more = classes.find_map(|filter| match filter {
                Filter::Is(other, more) if other == *attribute && more != *values => Some(more),
                _ => None,
            })?;
            values.extend(more);
            reading.companies = contest(&reading.companies).to_vec();
        }
        let removes = clause.has("drop") && clause.has("they|it|leader|both|that") && !clause.has("threshold|F|Q|T|R")
            || clause.has("rest") && clause.has("drop");
        if clause.has("add")
            && clause.has("it|they|own|both|that")
            && !clause.has("C|K|P|T|N|A")
            && !wants.names_measure
            && !clause.tokens.iter().any(|token| token.text == "did")
        {
            self.put_back(reading);
        }
        let is_runner_up = matches!(reading.companies.last(), Some(Filter::Top(rank, _)) if rank.first > 1);
        if clause.took("leader") && (self.is_several(&reading.companies) || is_runner_up) {
            let top = Filter::Top(Rank::best(tieout_core::program::Order::Descending), reading.quantity()?);
            reading.companies = [contest(&reading.companies), &[top]].concat();
            reading.pool = None;
        } else if clause.has("it")
            && !wants.names_subject
            && (!wants.needs_several() || clause.has("A") && !wants.ranks && !wants.counts)
            && !wants.is_edit
            && self.is_several(&reading.companies)
            && (wants.names_measure || clause.has("A"))
        {
            let is_company = clause.all("it").any(|item| clause.tokens[item.span.start].text != "it")
                || wants.names_measure
                || clause.has("A");
            if let Some(one) =
                self.singular(reading).filter(|_| self.chooser.whether("it is a company", is_company, 1.5))
            {
                (reading.inherited, reading.companies) = (one.len(), one);
            }
        }
        let last = self.history.last().map(|past| past.reading.unpacked().companies).unwrap_or_default();
        let is_taken =
            matches!(last.last(), Some(Filter::Not(_))) || clause.items.iter().any(|item| item.role == Role::Dropped);
        if removes || clause.has("rest") && !wants.names_subject && !is_taken && self.is_several(contest(&last)) {
            let (final_filter, rest) = last.split_last()?;
            reading.pool = reading.pool.filter(|_| !removes);
            let group = if rest.is_empty() && !matches!(final_filter, Filter::Test(..) | Filter::Reports(_)) {
                self.plural(&Reading::default(), None).filter(|group| *group != last)?
            } else {
                rest.to_vec()
            };
            let outside = match final_filter {
                Filter::Test(comparison, left, right) => {
                    Filter::Test(super::conditions::opposite(*comparison), left.clone(), right.clone())
                }
                other => Filter::Not(vec![other.clone()]),
            };
            reading.companies = [group, vec![outside]].concat();
            reading.inherited = reading.companies.len();
            clause.take_where(|item| removes && item.is("drop"));
        }
        clause.take_where(|item| item.is("rest") && !wants.names_subject);
        if clause.has("everywhere")
            && !wants.names_subject
            && !clause.has("they|group")
            && (wants.needs_several() || wants.is_edit)
        {
            let is_loose = clause.all("everywhere").all(|item| item.span.len() == 1)
                && matches!(reading.companies.first(), Some(Filter::Named(_)));
            if self.chooser.whether("all companies", !is_loose, 2.0) {
                let kept = reading
                    .companies
                    .iter()
                    .skip(reading.inherited)
                    .filter(|filter| wants.is_edit && !wants.ranks && filter.quantity().is_some());
                let kept = kept.cloned().collect();
                reading.start_over(kept);
            }
        }
        if clause.has("whole|original") && clause.has("group|they|list")
            || clause.has("back") && clause.has("all") && !clause.has("Q")
        {
            let length =
                reading.companies.iter().position(|filter| filter.quantity().is_some()).filter(|length| *length > 0);
            reading.companies.truncate(length.unwrap_or(reading.companies.len()));
        }
        Some(())
    }

    /// Undoes the last leaving out.
    fn put_back(&self, reading: &mut Reading) {
        let count = reading.companies.len();
        let last =
            reading.companies.iter().rposition(|filter| matches!(filter, Filter::Not(_))).map_or(0, |last| last + 1);
        let kept = reading.companies[..last]
            .iter()
            .rposition(|filter| !matches!(filter, Filter::Not(_)))
            .map_or(0, |kept| kept + 1);
        reading.companies.drain(kept..last);
        reading.trim_inherited();
        if count == reading.companies.len() && count > 1 && matches!(reading.companies.last(), Some(Filter::Test(..))) {
            reading.companies.pop();
            reading.trim_inherited();
        }
        if let (true, Some(Filter::Named(list))) = (count == reading.companies.len(), reading.companies.first_mut()) {
            let mut earlier = self.history.iter().rev().map(|past| past.reading.named());
            *list = earlier
                .find(|wider| wider.len() > list.len() && list.iter().all(|company| wider.contains(company)))
                .unwrap_or(list.clone());
        }
    }
}
