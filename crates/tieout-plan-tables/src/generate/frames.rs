//! The frame for each kind of generated question.

use std::sync::Arc;

use tieout_core::program::{Aggregate, Comparison, Order};

use super::slots::Slots;
use crate::frame::{By, Combination, Filter, Frame, Metric, Pick, Show, Test};

impl Slots<'_> {
    pub fn frame(&self, kind: &str, earlier: &[Arc<Frame>]) -> Option<Frame> {
        let metric = self.measure.map(|field| Metric::of(self.aggregate, field));
        let sum =
            self.measure.map(|field| Metric::of(Aggregate::Sum, field)).filter(|_| self.aggregate == Aggregate::Sum);
        let count = Arc::new(Metric::Count(None));
        let whole = |metric| Frame::whole(self.view, self.conditions.clone(), metric);
        let grouped = |metric, pick: Pick| {
            let show = if pick == Pick::All { Show::Both(vec![self.key?]) } else { Show::Labels(vec![self.key?]) };
            Some(Frame { by: By::Keys(vec![self.key?]), pick, show, ..whole(metric) })
        };
        let yearly = |metric| {
            let year = self.year.as_ref()?.0.field;
            let is_fixed = self.conditions.iter().any(|filter| filter.field == year);
            (!is_fixed).then(|| Frame { by: By::Keys(vec![year]), show: Show::Both(vec![year]), ..whole(metric) })
        };
        let top = |order, last| Pick::Top { order, first: 1, last };
        let within = |filter: &Option<Filter>, metric: &Arc<Metric>| {
            Some(Metric::within(std::slice::from_ref(filter.as_ref()?), metric))
        };
        let rivals = |combination| {
            Some(Metric::combine(
                combination,
                &within(&self.value, metric.as_ref()?)?,
                &within(&self.rival, metric.as_ref()?)?,
            ))
        };
        let over_time = |combination| {
            let [from, to] =
                [&self.year, &self.later].map(|year| within(&year.clone().map(|(filter, _)| filter), metric.as_ref()?));
            Some(Metric::combine(combination, &to?, &from?))
        };
        let ratio =
            || Some(Metric::combine(Combination::Ratio, sum.as_ref()?, &Metric::of(Aggregate::Sum, self.other?)));
        let passing = Pick::Having(Comparison::Greater, self.bound.into());
        Some(match kind {
            "total" => whole(metric?),
            "count" => whole(count),
            "distinct" => whole(Metric::of(Aggregate::CountDistinct, self.key?)),
            "lookup" => Frame::whole(self.view, vec![self.name.clone()?], Metric::of(Aggregate::Sum, self.measure?)),
            "breakdown" => grouped(metric?, Pick::All)?,
            "tally" => grouped(count, Pick::All)?,
            "top" => grouped(metric?, top(self.order, 1))?,
            "top few" => grouped(metric?, top(self.order, self.count))?,
            "commonest" => grouped(count, top(self.order, 1))?,
            "top row" => Frame {
                by: By::Row,
                pick: top(self.order, 1),
                show: Show::Labels(vec![self.label?]),
                ..whole(Metric::of(Aggregate::Sum, self.measure?))
            },
            "share" => whole(Metric::combine(Combination::Share, &within(&self.value, sum.as_ref()?)?, sum.as_ref()?)),
            "share of rows" => whole(Metric::combine(Combination::Share, &within(&self.value, &count)?, &count)),
            "shares" => grouped(Arc::new(Metric::ShareOfAll(sum?)), Pick::All)?,
            "ratio" => whole(ratio()?),
            "top ratio" => grouped(ratio()?, top(self.order, 1))?,
            "difference" => whole(rivals(Combination::Difference)?),
            "whether" => whole(rivals(Combination::Compare(Comparison::Greater))?),
            "either" => self.either(whole(metric?))?,
            "change" => whole(over_time(Combination::Difference)?),
            "growth" => whole(over_time(Combination::Growth)?),
            "compound growth" => {
                whole(over_time(Combination::Cagr((self.later.as_ref()?.1 - self.year.as_ref()?.1) as u32))?)
            }
            "top growth" => grouped(over_time(Combination::Growth)?, top(Order::Descending, 1))?,
            "top change" => grouped(over_time(Combination::Difference)?, top(Order::Descending, 1))?,
            "above average" => {
                let mean = Arc::new(whole(Metric::of(Aggregate::Mean, self.measure?)));
                Frame::whole(
                    self.view,
                    vec![Filter::new(self.measure?, Test::CompareFrame(Comparison::Greater, mean))],
                    count,
                )
            }
            "passing" => grouped(metric?, passing)?,
            "count passing" => Frame { show: Show::Count, ..grouped(metric?, passing)? },
            "percentile" => whole(Metric::of(Aggregate::Percentile(90), self.measure?)),
            "running total" => yearly(Arc::new(Metric::Running(sum?)))?,
            "longest rise" => Frame {
                pick: Pick::Having(Comparison::Greater, 0.into()),
                show: Show::LongestRun,
                ..yearly(Arc::new(Metric::Step(Combination::Difference, metric?)))?
            },
            "top in each" => Frame {
                by: By::Row,
                pick: Pick::TopEach { order: self.order, last: 1, within: self.key? },
                show: Show::Labels(vec![self.key?, self.label?]),
                ..whole(Metric::of(Aggregate::Sum, self.measure?))
            },
            "above peers" => {
                let mean = Arc::new(Metric::Peers(Aggregate::Mean, self.measure?, self.key?));
                let own = Metric::of(Aggregate::Sum, self.measure?);
                let is_above = Metric::combine(Combination::Compare(Comparison::Greater), &own, &mean);
                Frame {
                    by: By::Row,
                    pick: Pick::Having(Comparison::Equal, 1.into()),
                    show: Show::Count,
                    ..whole(is_above)
                }
            }
            _ => self.follow_up(kind, earlier)?,
        })
    }

    fn either(&self, frame: Frame) -> Option<Frame> {
        let (value, rival) = (self.value.as_ref()?, self.rival.as_ref()?);
        let (Test::OneOf(a), Test::OneOf(b)) = (&value.test, &rival.test) else { return None };
        let filters =
            [frame.filters.clone(), vec![Filter::new(value.field, Test::OneOf([a.as_slice(), b].concat()))]].concat();
        let pick = Pick::Top { order: Order::Descending, first: 1, last: 1 };
        Some(Frame { filters, by: By::Keys(vec![value.field]), pick, show: Show::Labels(vec![value.field]), ..frame })
    }

    fn follow_up(&self, kind: &str, earlier: &[Arc<Frame>]) -> Option<Frame> {
        let last = &**earlier.last()?;
        let metric = last.metric.as_ref()?;
        // Follow-ups are worded for one ranking or one breakdown.
        if metric.needs_order() || metric.needs_rows() || matches!(last.pick, Pick::TopEach { .. }) {
            return None;
        }
        let is_plain = **metric == *metric.leaf();
        let is_number = last.by == By::Whole && is_plain;
        let is_top =
            matches!(last.pick, Pick::Top { last: 1, .. }) && !last.keys().is_empty() && last.show != Show::Metric;
        let narrowed = |new: &Filter| {
            let is_taken =
                last.keys().contains(&new.field) || metric.conditions().iter().any(|old| old.field == new.field);
            let rest = last.filters.iter().filter(|old| old.field != new.field);
            (!is_taken).then(|| Frame { filters: rest.chain([new]).cloned().collect(), ..last.clone() })
        };
        let measured = |metric| Frame { metric: Some(metric), ..last.clone() };
        Some(match (kind, &**metric) {
            ("then value", _) => narrowed(self.value.as_ref()?)?,
            ("then year", _) => narrowed(&self.year.as_ref()?.0)?,
            ("then measure", Metric::Of(aggregate, field))
                if self.schema.is_numeric(*field) && *aggregate == self.aggregate =>
            {
                measured(Metric::of(*aggregate, self.measure?))
            }
            ("then aggregate", Metric::Of(Aggregate::Sum | Aggregate::Mean, field))
                if last.by != By::Row && last.filters.len() < 2 =>
            {
                measured(Metric::of(self.aggregate, *field))
            }
            ("then breakdown", _) if is_number && last.filters.iter().all(|filter| Some(filter.field) != self.key) => {
                Frame { by: By::Keys(vec![self.key?]), show: Show::Both(vec![self.key?]), ..last.clone() }
            }
            ("then top", _) if last.pick == Pick::All && !last.keys().is_empty() => Frame {
                pick: Pick::Top { order: self.order, first: 1, last: 1 },
                show: Show::Labels(last.keys().to_vec()),
                ..last.clone()
            },
            ("then amount", _) if is_top => Frame { show: Show::Metric, ..last.clone() },
            ("then inside", _) if is_top => {
                let answer = Filter::new(last.keys()[0], Test::Among(Arc::new(last.clone())));
                Frame::whole(
                    last.view,
                    [last.filters.clone(), vec![answer]].concat(),
                    Metric::of(self.aggregate, self.measure?),
                )
            }
            ("then share", Metric::Count(_) | Metric::Of(Aggregate::Sum, _)) if is_number => {
                let (parts, rest): (Vec<Filter>, Vec<Filter>) =
                    last.filters.iter().cloned().partition(|filter| !self.schema.is_numeric(filter.field));
                let share = Metric::combine(Combination::Share, &Metric::within(&parts, metric), metric);
                (parts.len() == 1).then(|| Frame::whole(last.view, rest, share))?
            }
            ("then gap", _) if is_number => {
                let before = earlier
                    .iter()
                    .nth_back(1)
                    .filter(|before| before.by == By::Whole && before.metric == last.metric)?;
                let [a, b] = [&**before, last].map(|frame| Metric::within(&frame.filters, metric));
                Frame::whole(last.view, Vec::new(), Metric::combine(Combination::Gap, &a, &b))
            }
            ("then double", _) if is_number => {
                measured(Metric::combine(Combination::Product, metric, &Metric::constant(2.0)))
            }
            _ => return None,
        })
    }
}
