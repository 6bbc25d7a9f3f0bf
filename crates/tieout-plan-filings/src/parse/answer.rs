//! What is done with the companies and the measure: conditions, ranks, aggregates, and what is shown.

use tieout_core::program::{Aggregate, Comparison, Order};

use super::Parser;
use super::clause::{Clause, word_before};
use super::conditions::Test;
use super::context::contest;
use super::measures::Main;
use super::wants::{Target, Wants};
use crate::edit::Visit;
use crate::link::{Item, Role, Sense, Term};
use crate::reading::{Axis, ChangeKind, Filter, Keep, Operation, Quantity, Rank, Reading, Show};
use crate::task::is_quotient;

impl Reading {
    /// Takes the measure of a condition or rank, for later questions to refer to.
    fn imply(&mut self, other: &Reading) {
        let (measure, periods) = (other.measure.clone(), other.periods.clone());
        *self = Reading { measure, periods, change: other.change, over: other.over, implied: true, ..self.clone() };
    }
}

impl Parser<'_> {
    pub fn answer(&mut self, clause: &mut Clause, reading: &mut Reading, wants: &Wants, main: &Main) -> Option<()> {
        let before = reading.clone();
        self.choose_axis(clause, reading, wants);
        let is_stated = main.term.measure.is_some();
        let mut criteria: Vec<Item> = clause.all("F|R").cloned().collect();
        // "Of the top ten" narrows first. Any other rank picks among what the conditions leave.
        let is_first = |item: &Item| {
            item.is("F")
                || matches!(word_before(clause.tokens, item), "of" | "among" | "from" | "within" | "amongst")
                || item.role == Role::Dropped
        };
        criteria.sort_by_key(|item| !is_first(item));
        let (mut last_test, mut tests) = (None, Vec::new());
        for item in &criteria {
            if item.is("R") {
                self.rank(item, clause, reading, wants, main)?;
                continue;
            }
            let test = self.test(item, clause, reading, wants)?;
            tests.push(test.filter());
            last_test = self.put_test(test, clause, reading, wants, is_stated)?;
        }
        if let [Some(first), Some(second)] = tests.as_slice()
            && is_alternative(clause)
            && reading.companies.ends_with(&[first.clone(), second.clone()])
        {
            reading.companies.truncate(reading.companies.len() - 2);
            reading.companies.push(Filter::Either(vec![vec![first.clone()], vec![second.clone()]]));
        }
        self.aggregate(clause, reading, wants, main)?;
        // Rates of change do not add up.
        reading.pool_first |= reading.pool == Some(Aggregate::Sum)
            && reading.change.is_some_and(|change| change.kind != ChangeKind::Amount)
            && reading.over.is_none();
        if reading.periods.len() > 1
            && reading.change.is_none()
            && reading.over.is_none()
            && reading.axis == Axis::Companies
            && !wants.ranks
            && !wants.filters
            && !wants.counts
        {
            reading.axis = Axis::Periods;
        }
        if wants.whether {
            self.truth(last_test, clause, reading)?;
        } else {
            self.show(clause, reading, &before, wants, is_stated)?;
        }
        if reading.axis == Axis::Periods && reading.keep.is_some() && clause.took("earliest") {
            let first = *self.winning_periods(reading).first()?;
            reading.periods.retain(|period| period.months() <= first.months());
        }
        clause.take("F|R|count|by-year|by-quarter");
        clause.take_where(|item| {
            (wants.filters || reading.over.is_some() || reading.periods.len() > 1) && item.is("every-year|any-year")
        });
        Some(())
    }

    fn choose_axis(&mut self, clause: &mut Clause, reading: &mut Reading, wants: &Wants) {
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
            if axis == Axis::Companies || matches!(axis, Axis::Groups(_)) && wants.counts {
                reading.pool = None;
            }
        }
        reading.axis = axis;
    }

    /// Gives the test back if it is of one value, to be answered yes or no.
    fn put_test(
        &mut self,
        test: Test,
        clause: &Clause,
        reading: &mut Reading,
        wants: &Wants,
        is_stated: bool,
    ) -> Option<Option<Test>> {
        let is_pooled = reading.pool.is_some() || clause.all("F").any(is_pooled) && test.left.over.is_none();
        let is_of_rows = reading.axis == Axis::Periods
            && !wants.whether
            && (!is_stated || clause.all("F").filter_map(super::wants::term_of).all(|term| term.measure.is_none()))
            && (wants.target != Target::Unsaid || !self.is_several(&reading.companies))
            && wants.target != Target::Companies
            || matches!(reading.axis, Axis::Groups(_))
                && !wants.ranks
                && (clause.all("F").any(self::is_pooled)
                    || clause
                        .all("F")
                        .all(|item| super::wants::term_of(item).is_some_and(|term| term.measure.is_none())));
        if is_of_rows {
            let (measure, right) = (test.left.measure.clone()?, test.right.clone()?);
            let (measure, right) = if right.is_scalar() {
                (measure, right)
            } else {
                (measure.apply(Operation::Subtract, right), Quantity::Number(0.0))
            };
            reading.pool = clause.all("F").find_map(|item| super::wants::term_of(item)?.aggregate).or(reading.pool);
            (reading.measure, reading.change, reading.keep) =
                (Some(measure), test.left.change, Some(Keep::Test(test.comparison, right)));
            return Some(None);
        }
        let is_single = wants.whether
            && test.right.is_some()
            && clause.all("F").count() == 1
            && (!self.is_several(&reading.companies)
                || reading.is_derived()
                || is_pooled && !clause.has("any|all|both|each"));
        let is_new = test.left.measure != reading.measure || test.left.change.is_some() && reading.change.is_none();
        let takes_over = is_single
            || !is_stated
                && (reading.measure.is_none()
                    || is_new && !(wants.is_edit && reading.pool.is_some()) && {
                        let usual = reading.implied && !wants.is_edit || wants.labels || wants.counts || wants.whether;
                        self.chooser.whether("condition becomes the measure", usual, 1.5)
                    });
        if takes_over {
            reading.imply(&test.left);
        }
        if is_single {
            reading.pool = clause
                .all("F")
                .find_map(|item| super::wants::term_of(item)?.aggregate)
                .filter(|_| test.left.over.is_none())
                .or(reading.pool);
            reading.axis = Axis::Companies;
            return Some(Some(test));
        }
        if reading.is_derived() {
            let filter = test.filter()?;
            reading.measure.as_mut()?.edit_filters(|filters| filters.push(filter.clone()));
        } else {
            self.put_filter(test.filter()?, reading, clause, wants);
        }
        Some(None)
    }

    fn rank(&mut self, item: &Item, clause: &Clause, reading: &mut Reading, wants: &Wants, main: &Main) -> Option<()> {
        let Sense::Rank(rank, by) = &item.sense else { return None };
        let term = by.clone().unwrap_or_default();
        let is_loss = term.loss || main.term.loss && term.measure.is_none();
        let word = clause.tokens[item.span.start].text.as_str();
        let counts_companies = matches!(reading.axis, Axis::Groups(_))
            && term.measure.is_none()
            && term.aggregate.is_none()
            && main.term == Term::default()
            && (clause.has("companies|count|they")
                || reading.measure.is_none()
                || reading.pool.is_none_or(|pool| pool == Aggregate::Count));
        let mut rank =
            if is_loss && !matches!(word, "best" | "worst" | "better" | "worse") { rank.reversed() } else { *rank };
        if counts_companies {
            (reading.pool, reading.keep) = (Some(Aggregate::Count), Some(Keep::Top(rank)));
            return Some(());
        }
        if reading.is_derived() && wants.is_edit && term.measure.is_none() {
            let rerank = |filters: &mut Vec<Filter>| {
                filters.iter_mut().for_each(|filter| {
                    if let Filter::Top(old, _) = filter {
                        *old = rank
                    }
                })
            };
            return reading.edit_filters(rerank).then_some(());
        }
        if let Axis::Options(_) = reading.axis {
            reading.keep = Some(Keep::Top(rank));
            return Some(());
        }
        let own = match self.termed(
            &Term {
                aggregate: term.aggregate.or(main.term.aggregate.filter(|_| rank.last == 1 && term.measure.is_none())),
                ..term.clone()
            },
            &item.times,
            reading,
            wants,
        ) {
            Some(own) => own,
            None => self.by_size(reading)?,
        };
        // "Which fell furthest" ranks falls, so "worst" is the greatest.
        if own.change.is_some_and(|change| change.falling) && matches!(word, "worst" | "worse" | "best" | "better") {
            rank = rank.reversed();
        }
        let follows = matches!(word, "next" | "runner") || item.span.len() == 1 && rank.first > 1;
        let last = self.history.last().and_then(|past| match (&past.reading.keep, past.reading.companies.last()) {
            (Some(Keep::Top(rank)), _) | (_, Some(Filter::Top(rank, _))) => Some(*rank),
            _ => None,
        });
        if let Some(last) = last.filter(|_| follows) {
            let place = if word == "next" { last.last + 1 } else { rank.first };
            rank = Rank { first: place, last: place, ..last };
        }
        if main.term.measure.is_none()
            && (term.measure.is_some()
                || term.change.is_some()
                || own.over != reading.over
                || reading.measure.is_none())
            && !(wants.pools
                && rank.last > 1
                && !reading.implied
                && reading.measure.is_some()
                && !wants.names_subject
                && self.chooser.whether("pool the earlier measure", false, 1.0))
        {
            reading.imply(&own);
        }
        if reading.axis != Axis::Companies && item.role == Role::Plain && (rank.last == 1 || !wants.pools) {
            let is_several = self.is_several(&reading.companies);
            reading.over = reading.over.filter(|_| reading.axis != Axis::Periods);
            let stated = term
                .aggregate
                .or(term.total.then_some(Aggregate::Sum))
                .or(reading.pool.filter(|pool| *pool != Aggregate::Count));
            reading.pool = stated
                .or((matches!(reading.axis, Axis::Groups(_)) || is_several).then_some(Aggregate::Sum))
                .filter(|_| is_several || reading.is_derived());
            reading.pool_first = reading.pool == Some(Aggregate::Sum);
            reading.keep = Some(Keep::Top(rank));
            return Some(());
        }
        let own = if own.periods.len() > 1 && own.change.is_none() && own.over.is_none() {
            Reading { periods: own.period().into_iter().collect(), ..own }
        } else {
            own
        };
        // "Make it the top twenty" resizes an earlier cut, whatever was ranked within it since.
        let cut = reading.companies.iter().position(|filter| matches!(filter, Filter::Top(old, _) if old.first == 1 && old.last > 1 && old.order == rank.order && (old.last < rank.last || clause.has("again"))));
        if let Some(Filter::Top(old, _)) = cut
            .filter(|_| wants.is_edit && by.is_none() && rank.last > 1 && rank.first == 1 && item.role == Role::Plain)
            .and_then(|at| reading.companies.get_mut(at))
        {
            *old = rank;
            return Some(());
        }
        let top = Filter::Top(rank, own.quantity()?);
        if item.role == Role::Dropped && clause.has("years|quarters") && !self.is_several(&reading.companies) {
            let dropped = self.winning_periods(&Reading {
                axis: Axis::Periods,
                keep: Some(Keep::Top(rank)),
                over: None,
                ..reading.clone()
            });
            reading.periods.retain(|period| !dropped.contains(period));
            return Some(());
        }
        if item.role == Role::Dropped {
            // "The two largest" takes the place of "the largest".
            reading.companies.retain(|old| !matches!(old, Filter::Not(old) if matches!(&old[..], [Filter::Top(old, _)] if old.order == rank.order && old.last < rank.last)));
            reading.inherited = reading.inherited.min(reading.companies.len());
            reading.companies = [contest(&reading.companies), &[Filter::Not(vec![top])]].concat();
            return Some(());
        }
        if let Some(Filter::Top(old, by)) = reading.companies.last()
            && clause.all("R").count() == 1
        {
            let is_same =
                Some(by) == top.quantity() && old.order == rank.order && (rank.last > old.last || !clause.has("they"));
            let is_other_end = Some(by) == top.quantity() && old.order != rank.order && !clause.has("they|both");
            if old.first == old.last
                || is_same
                || wants.is_edit && clause.has("again")
                || is_other_end && self.chooser.whether("the other end of all", true, 1.0)
            {
                reading.companies.pop();
                reading.inherited = reading.inherited.min(reading.companies.len());
            }
        }
        if !self.is_several(&reading.companies) && self.store.company_count() > 1 && wants.whether {
            let named = reading.companies.pop()?;
            reading.companies = [self.plural(reading, None)?, vec![top, named]].concat();
            return Some(());
        }
        self.is_several(&reading.companies).then_some(())?;
        // The smallest decline is among those that declined.
        if rank.order == Order::Ascending
            && own.change.is_some_and(|change| change.falling)
            && matches!(word, "smallest" | "least" | "smaller")
        {
            reading.companies.push(Filter::Test(Comparison::Greater, own.quantity()?, Quantity::Number(0.0)));
        }
        reading.companies.push(top);
        if rank.last == rank.first && !rank.percent {
            reading.pool = None;
        }
        Some(())
    }

    /// "The largest", where nothing says by what.
    fn by_size(&mut self, reading: &mut Reading) -> Option<Reading> {
        let by_assets = self.chooser.whether("size is assets", false, 0.3);
        let measure = Quantity::standard(if by_assets { "total assets" } else { "revenue" });
        let own = Reading { measure, ..reading.clone() };
        let periods = if own.periods.is_empty() {
            self.available(&own, 4).last().copied().into_iter().collect()
        } else {
            own.periods.clone()
        };
        self.notes.push(format!("Size was taken as {}", self.store.describe_quantity(own.measure.as_ref()?)));
        Some(Reading { periods, ..own })
    }

    fn aggregate(&mut self, clause: &Clause, reading: &mut Reading, wants: &Wants, main: &Main) -> Option<()> {
        let term = &main.term;
        let is_several = self.is_several(&reading.companies) && !reading.is_derived();
        let has_span = reading.periods.len() > 1
            && (reading.change.is_none()
                || term.aggregate_first && reading.periods.len() > 2 && (!is_several || clause.has("by-year")));
        let is_summed = term.total
            && term.aggregate.is_none()
            && match &term.measure {
                None => true,
                Some(_)
                    if wants.labels
                        || wants.counts
                        || clause.has("each") && reading.axis == Axis::Companies && !has_span
                        || !is_several && !has_span =>
                {
                    false
                }
                Some(_) => {
                    let is_listed = matches!(reading.companies.as_slice(), [Filter::Named(_)]) && wants.names_subject
                        || has_span && wants.series.is_some()
                        || wants.amounts && !clause.has("how-much");
                    let is_chained = clause.has("take|sort")
                        || self.history.last().is_some_and(|past| past.turn == self.turn)
                            && !clause.has("what|they|group")
                            && (!has_span
                                || term
                                    .measure
                                    .as_ref()
                                    .is_some_and(|measure| self.store.describe_quantity(measure).starts_with("total")));
                    let is_swapped = wants.is_edit && reading.pool.is_none() && clause.has("adjust|again|swap");
                    self.chooser.whether("total is a sum", !is_listed && !is_chained && !is_swapped, 1.2)
                }
            };
        let Some(aggregate) = term.aggregate.or(is_summed.then_some(Aggregate::Sum)) else {
            if matches!(reading.axis, Axis::Groups(_)) && reading.pool.is_none() {
                reading.pool =
                    Some(if term.measure.is_some() && !wants.counts { Aggregate::Sum } else { Aggregate::Count });
            }
            return Some(());
        };
        let is_by_period = reading.axis == Axis::Periods
            && (wants.series.is_some() && is_several
                || matches!(wants.target, Target::Periods(_))
                || wants.is_edit && reading.pool.is_some() && clause.has("again") && !clause.has("each|span"));
        match &reading.axis {
            Axis::Options(options) => {
                let sum = options
                    .iter()
                    .map(|(_, option)| option.clone())
                    .reduce(|sum, option| sum.apply(Operation::Add, option))?;
                let mean = sum.clone().apply(Operation::Divide, Quantity::Number(options.len() as f64));
                reading.measure = Some(
                    [(Aggregate::Sum, sum), (Aggregate::Mean, mean)]
                        .into_iter()
                        .find(|(kind, _)| *kind == aggregate)?
                        .1,
                );
                (reading.axis, reading.keep) = (Axis::Companies, None);
            }
            Axis::Groups(_) => reading.pool = Some(aggregate),
            _ if aggregate == Aggregate::Sum
                && wants.changes
                && is_several
                && wants.series.is_none()
                && !clause.has("each") =>
            {
                (reading.axis, reading.keep, reading.over, reading.pool) =
                    (Axis::Companies, None, None, Some(aggregate));
            }
            Axis::Periods if is_by_period => reading.pool = is_several.then_some(aggregate),
            _ if wants.ranks && reading.over.is_some() && !is_several => {}
            _ if reading.over == Some(aggregate)
                && reading.pool.is_none()
                && term.measure.is_some()
                && clause.has("span") => {}
            _ if has_span && (reading.over.is_none() || !is_several || clause.has("each"))
                || reading.axis == Axis::Periods =>
            {
                let is_each = clause.has("each|they") && clause.has("each")
                    || wants.ranks
                    || self.history.last().is_some_and(|past| past.turn == self.turn) && reading.pool.is_none();
                let pools = is_several
                    && reading.pool.is_none()
                    && self.chooser.whether("also across companies", !is_each, 1.2);
                (reading.axis, reading.keep, reading.over) = (Axis::Companies, None, Some(aggregate));
                reading.pool = if pools { Some(aggregate) } else { reading.pool.filter(|_| !clause.has("each")) };
                if reading.pool.is_some() && reading.pool != reading.over {
                    let pooled = Reading { periods: Vec::new(), over: None, ..reading.clone() };
                    *reading =
                        Reading { over: Some(aggregate), ..Reading::of_value(pooled.value(), reading.periods.clone()) };
                }
            }
            _ if is_several => reading.pool = Some(aggregate),
            _ if reading.is_derived() && wants.is_edit => {
                reading.visit(&mut |part| {
                    if let crate::edit::Part::Quantity(Quantity::Of(part)) = part {
                        part.pool = part.pool.and(Some(aggregate))
                    }
                });
            }
            _ if aggregate == Aggregate::Sum && wants.names_measure => {}
            _ if !wants.names_time => (reading.periods, reading.over) = (self.available(reading, 4), Some(aggregate)),
            _ if aggregate == Aggregate::Mean && wants.names_measure && reading.change.is_none() => {
                reading.measure = Some(Quantity::Averaged(Box::new(reading.measure.take()?)))
            }
            _ => return None,
        }
        if reading.pool == Some(aggregate) {
            let is_relative = reading.change.is_some_and(|change| change.kind != ChangeKind::Amount)
                || reading.measure.as_ref().is_some_and(is_quotient);
            reading.pool_first = match aggregate {
                Aggregate::Sum => is_relative && reading.over.is_none(),
                _ => {
                    term.change.is_some()
                        && term.measure.is_some()
                        && self.chooser.whether("change of the average", !term.aggregate_first, 1.5)
                }
            };
        }
        if !wants.labels && !wants.ranks || reading.pool.is_some() && reading.axis == Axis::Companies {
            reading.show = Show::Values;
        }
        Some(())
    }

    fn truth(&mut self, test: Option<Test>, clause: &mut Clause, reading: &mut Reading) -> Option<()> {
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

    fn show(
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

    /// A company's place in its group: one more than the number above it.
    fn position(&mut self, reading: &mut Reading) -> Option<()> {
        let one = match reading.companies.last()? {
            Filter::Named(_) => vec![reading.companies.pop()?],
            _ => self.singular(reading)?,
        };
        let group = if self.is_several(&reading.companies) {
            reading.companies.clone()
        } else {
            self.plural(reading, None).unwrap_or_default()
        };
        let own = Reading { companies: one, pool: None, ..reading.clone() };
        let above = Filter::Test(Comparison::Greater, own.quantity()?, own.value());
        let count = Reading { companies: [contest(&group), &[above]].concat(), show: Show::Count, ..own.clone() };
        self.is_value(&own).then_some(())?;
        // Adding nothing of its own figure makes the place missing where the figure is.
        let nothing = own.value().apply(Operation::Multiply, Quantity::Number(0.0));
        *reading = Reading::of_value(
            count.value().apply(Operation::Add, Quantity::Number(1.0)).apply(Operation::Add, nothing),
            own.periods,
        );
        Some(())
    }
}

fn is_pooled(item: &Item) -> bool {
    super::wants::term_of(item).is_some_and(|term| term.aggregate.is_some())
}

/// Whether "or" stands between two conditions.
fn is_alternative(clause: &Clause) -> bool {
    let (first, last) = (clause.position("F"), clause.items.iter().rposition(|item| item.is("F")));
    first.zip(last).is_some_and(|(first, last)| clause.items[first..last].iter().any(|item| item.is("or")))
}
