//! What the rows of an answer are: companies, periods or groups.

use super::Parser;
use super::clause::Clause;
use super::context::contest;
use super::wants::is_pooled;
use super::wants::{Target, Wants};
use crate::reading::{Axis, Filter, Reading, Show};

impl Parser<'_> {
    pub fn choose_axis(&mut self, clause: &mut Clause, reading: &mut Reading, wants: &Wants) {
        let is_one = !self.is_several(contest(&reading.companies));
        let axis = match (wants.target, &reading.axis) {
            (Target::Periods(_), _) => Axis::Periods,
            (Target::Groups(attribute), _) => {
                clause.take("A|per");
                Axis::Groups(attribute)
            }
            (Target::Companies, _) => Axis::Companies,
            _ if wants.series.is_some() && !wants.filters && if is_one { !wants.pools } else { !wants.ranks } => {
                Axis::Periods
            }
            (_, Axis::Companies) if wants.ranks && is_one && reading.periods.len() > 1 && !reading.is_derived() => {
                Axis::Periods
            }
            (_, Axis::Companies) => match reading.companies.last().or(reading.companies.first()) {
                // "Which is larger, Texas or Ohio?" ranks the classes, not their companies.
                Some(Filter::Is(attribute, values))
                    if values.len() > 1
                        && wants.names_subject
                        && (wants.ranks
                            && (wants.labels || clause.has("any"))
                            && (wants.pools || clause.all("R").any(is_pooled) || clause.has("companies"))
                            || clause.has("each") && (wants.pools || wants.counts)) =>
                {
                    Axis::Groups(*attribute)
                }
                _ => Axis::Companies,
            },
            (_, Axis::Periods) if wants.ranks && wants.labels && !is_one && reading.pool.is_none() => Axis::Companies,
            (_, Axis::Periods)
                if wants.changes
                    && !wants.ranks
                    && !wants.pools
                    && !clause.has("each")
                    && self.chooser.whether("from first to last", clause.has("span") || wants.names_time, 1.0) =>
            {
                Axis::Companies
            }
            (_, axis) => axis.clone(),
        };
        if wants.series.is_some() && !wants.ranks && !wants.filters && reading.keep.take().is_some() {
            reading.show = Show::Values;
        }
        if axis != reading.axis {
            reading.keep = None;
            match axis {
                Axis::Periods if !is_one && reading.pool.is_none() && reading.over.is_some() && !wants.is_edit => {
                    reading.pool = reading.over.take()
                }
                Axis::Periods => reading.over = None,
                Axis::Companies
                    if reading.periods.len() > 1
                        && reading.change.is_none()
                        && clause.all("R").filter_map(super::wants::term_of).all(|term| term.change.is_none())
                        && !wants.pools
                        && reading.over.is_none()
                        && !wants.filters
                        && !clause.all("R").any(is_pooled) =>
                {
                    reading.periods = reading.period().into_iter().collect();
                }
                _ => {}
            }
            // The change in a series of totals is that of the total.
            let is_of_total = reading.axis == Axis::Periods && wants.changes && !wants.ranks && !clause.has("each");
            if axis == Axis::Companies && !is_of_total || matches!(axis, Axis::Groups(_)) && wants.counts {
                reading.pool = None;
            }
        }
        reading.axis = axis;
    }
}
