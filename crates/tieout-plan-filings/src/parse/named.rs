//! Companies that a sentence names, adds or leaves out.

use super::Parser;
use super::clause::Clause;
use super::context::contest;
use super::phrases::either;
use super::subjects::{anchors, widen};
use super::wants::Wants;
use crate::edit::Visit;
use crate::link::{Item, Sense};
use crate::reading::{Axis, Filter, Reading, Show};

impl Parser<'_> {
    pub fn put_named(
        &mut self,
        named: Vec<u32>,
        reading: &mut Reading,
        clause: &Clause,
        adds: bool,
        wants: &Wants,
    ) -> Option<()> {
        let current = reading.unpacked().companies;
        let is_beside = clause.has("or") && clause.has("it|that")
            || clause.all("amounts").any(|item| matches!(&*clause.tokens[item.span.start].text, "next" | "alongside"))
            || matches!(&current[..], [Filter::Named(old)] if old.iter().all(|company| !named.contains(company)))
                && !wants.whether
                && !reading.is_derived()
                && self.chooser.whether("beside the last", clause.has("with") && clause.has("it|that|they"), 3.0)
            || named.len() == 1
                && wants.ranks
                && wants.labels
                && self.members(&current).len() == 1
                && !wants.names_measure;
        if (adds || is_beside) && !current.is_empty() {
            let is_left_out = |filter: &Filter| matches!(filter, Filter::Not(inner) if self.members(inner).iter().all(|company| named.contains(company)));
            let was_left_out = reading.edit_filters(|filters| filters.retain(|filter| !is_left_out(filter)));
            if reading.is_derived() && !was_left_out {
                *reading = reading.unpacked();
            }
            let members = self.members(&reading.companies);
            if let Some(Filter::Named(_)) = reading.companies.first()
                && adds
                && !wants.ranks
                && reading.show != Show::Labels
            {
                reading.companies = contest(&reading.companies).to_vec();
            }
            match reading.companies.first_mut() {
                _ if was_left_out => {}
                Some(Filter::Named(list)) => {
                    list.extend(named.iter().filter(|company| !list.contains(company)).collect::<Vec<_>>())
                }
                _ if named.iter().all(|company| members.contains(company)) => {}
                _ => widen(reading, vec![Filter::Named(named)]),
            }
            return Some(());
        }
        let is_in_group = reading.inherited == 0
            && !wants.is_edit
            && reading.companies.iter().any(|filter| filter.attribute().is_some());
        if clause.has("position") || wants.whether && !wants.filters && (is_in_group || clause.has("they|group|R")) {
            reading.companies = contest(&reading.companies).to_vec();
            reading.companies.push(Filter::Named(named));
            return Some(());
        }
        if wants.is_edit
            && let Some(old) = anchors(&current).filter(|_| named.len() == 1)
        {
            let is_about_group = reading.show != Show::Values || reading.pool.is_some() || reading.is_derived();
            if self.chooser.whether("new anchor", is_about_group, 1.5) {
                return reading.replace_companies(&old, &named).then_some(());
            }
        }
        if reading.is_derived()
            && named.len() == 1
            && reading.named().contains(&named[0])
            && (wants.pools || wants.names_time)
        {
            *reading = reading.unpacked();
        }
        if wants.is_edit && reading.is_derived() {
            let sides: Vec<Vec<u32>> = reading
                .measure
                .iter()
                .flat_map(|measure| measure.readings())
                .filter_map(|part| match part.companies.first() {
                    Some(Filter::Named(named)) => Some(named.clone()),
                    _ => None,
                })
                .collect();
            let is_pair = sides.len() == 2 && sides[0] != sides[1] && sides.iter().all(|side| side.len() == 1);
            if is_pair && named.len() == 2 {
                let spare = [u32::MAX];
                let swaps = [(&sides[1][..], &spare[..]), (&sides[0], &named[..1]), (&spare, &named[1..])];
                return swaps.iter().all(|(old, new)| reading.replace_companies(old, new)).then_some(());
            }
            let side = usize::from(is_pair && self.chooser.whether("replace the second", true, 0.7));
            return reading.replace_companies(sides.get(side)?, &named).then_some(());
        }
        let own = reading
            .companies
            .iter()
            .skip(reading.inherited.max(1))
            .filter(|filter| wants.is_edit && named.len() > 1 && filter.quantity().is_some());
        let companies = [Filter::Named(named.clone())].into_iter().chain(own.cloned()).collect();
        reading.start_over(companies);
        if named.len() == 1 && matches!(reading.axis, Axis::Companies | Axis::Groups(_)) {
            let show = if matches!(reading.show, Show::Labels | Show::Both | Show::Count) {
                Show::Values
            } else {
                reading.show.clone()
            };
            *reading =
                Reading { pool: None, pool_first: false, axis: Axis::Companies, keep: None, show, ..reading.clone() };
        }
        Some(())
    }

    pub fn leave_out(&mut self, item: &Item, reading: &mut Reading, before: &Reading) -> Option<()> {
        let filter = match &item.sense {
            Sense::Companies(named) => Filter::Named(named.clone()),
            Sense::Peers { attribute, of, .. } => {
                let companies = of.clone().map(|named| vec![Filter::Named(named)]).or_else(|| self.singular(before))?;
                Filter::Among(
                    *attribute,
                    Box::new(Reading { companies, show: Show::Attribute(*attribute), ..Reading::default() }),
                )
            }
            _ => either(item.classes())?,
        };
        if !reading.is_derived() && !self.is_several(contest(&reading.companies)) {
            reading.companies = self.plural(reading, None)?;
        }
        let leave = |filters: &mut Vec<Filter>| match (filters.contains(&filter), filters.first_mut(), &filter) {
            (_, Some(Filter::Named(list)), Filter::Named(named)) if list.len() > 1 => {
                list.retain(|company| !named.contains(company))
            }
            (true, ..) => filters.retain(|other| *other != filter),
            _ => {
                let is_ranked = matches!(filters.last(), Some(Filter::Top(..)));
                filters.insert(filters.len() - usize::from(is_ranked), Filter::Not(vec![filter.clone()]));
            }
        };
        match reading.measure.as_mut().filter(|measure| measure.is_scalar()) {
            Some(measure) => measure.visit(&mut |part| {
                if let crate::edit::Part::Quantity(crate::reading::Quantity::Of(part)) = part
                    && (part.pool.is_some() || part.show == Show::Count)
                {
                    leave(&mut part.companies);
                }
            }),
            None if matches!(filter, Filter::Named(_))
                && matches!(reading.companies.first(), Some(Filter::Named(_)))
                || reading.companies.contains(&filter) =>
            {
                leave(&mut reading.companies)
            }
            None if contest(&reading.companies).len() < reading.companies.len() => leave(&mut reading.companies),
            None => reading.narrow(Filter::Not(vec![filter])),
        }
        Some(())
    }
}
