//! Questions that lean on the answers before them.

use tieout_core::Period;
use tieout_core::program::{Operator, Order};
use tieout_plan_reports::glossary::glossary;
use tieout_plan_reports::{Calc, Field, FigureId, slot};

use super::subjects::measure_names;
use super::{Asked, Generator, subtract};
use crate::reports::wording::{period_name, period_phrase, pick};

/// A kind of wording, the words for its slot, and the answer.
type FollowUp = (String, String, Calc);

fn bare(kind: &str, calc: Calc) -> Option<FollowUp> {
    Some((kind.into(), String::new(), calc))
}

fn moved(calc: &Calc, to: &dyn Fn(FigureId) -> Option<FigureId>) -> Option<Calc> {
    calc.with_figures(&|id| to(id).map(Calc::Figure))
}

impl Generator<'_> {
    fn then(&mut self, (kind, words, calc): FollowUp) -> Option<Asked> {
        self.ask(&format!("then {kind}"), &[("p", &words), ("x", &words), ("y", &words)], calc)
    }

    pub(super) fn after_comparison(&mut self, last: &Calc) -> Option<Asked> {
        let Calc::Greater(a, b) = last else { return None };
        let holds = self.value(last)? > 0.5 && !a.figures().is_empty() && !b.figures().is_empty();
        let follow_up = match self.random.u8(..3) {
            0 => self.other_period(last, self.focus?)?,
            _ => bare("lead", subtract((**a).clone(), (**b).clone())).filter(|_| holds)?,
        };
        self.then(follow_up)
    }

    pub(super) fn after_parts(&mut self, last: &Calc) -> Option<Asked> {
        let (Calc::Best(_, parts) | Calc::Series(parts)) = last else { return None };
        let members: Vec<(String, FigureId)> =
            parts.iter().map(|(label, calc)| (label.clone(), calc.figures()[0])).collect();
        let (is_growth, is_level) = (matches!(parts[0].1, Calc::Growth(..)), parts[0].1.as_figure().is_some());
        let is_trend = self.index.line(members[0].1).contains(&members[1].1);
        let winner = last.winner(self.index).map(|(_, calc)| (calc.clone(), calc.figures()[0]));
        let other_end = !matches!(last, Calc::Best(Order::Ascending, _));
        let follow_up = match (self.random.u8(..12), winner) {
            (0..4, Some((calc, _))) => bare(if is_growth { "rate" } else { "amount" }, calc),
            (4 | 5, Some((calc, id))) if is_level => bare("share of total", self.share(calc, self.total_of(id)?)),
            (6, Some((_, id))) if is_growth => self.name_of(id).map(|name| ("its".into(), name, self.read(id))),
            (6, Some((calc, id))) if is_level && !is_trend => {
                bare("growth", Calc::growth(self.read(self.index.baseline(id)?), calc))
            }
            (10 | 11, Some((_, id))) if !is_trend => self.same_part(id),
            (5 | 6, None) if is_trend && is_level => {
                let relative = |(label, id): &(String, FigureId)| {
                    Some((label.clone(), self.share(self.read(*id), self.index.revenue_of(*id)?)))
                };
                bare(
                    "highest share",
                    Calc::Best(Order::Descending, members.iter().map(relative).collect::<Option<_>>()?),
                )
            }
            (0..4, None) => bare("largest", Calc::Best(Order::Descending, parts.clone())),
            (4, None) if is_trend => bare("mean", Calc::Mean(parts.iter().map(|(_, calc)| calc.clone()).collect())),
            (5 | 6, None) if !is_trend => {
                let (label, id) = pick(self.random, &members)?;
                Some(("named share".into(), label, self.share(self.read(id), self.total_of(id)?)))
            }
            (7 | 8, _) if other_end => {
                bare(if is_growth { "slowest" } else { "smallest" }, Calc::Best(Order::Ascending, parts.clone()))
            }
            (7 | 8, _) => {
                bare(if is_growth { "fastest" } else { "largest" }, Calc::Best(Order::Descending, parts.clone()))
            }
            (9, _) if !is_trend => self.other_period(last, members[0].1),
            _ if is_trend => None,
            (10, None) => bare("shrank", Calc::Best(Order::Ascending, self.grown(&members)?)),
            _ => bare("fastest", Calc::Best(Order::Descending, self.grown(&members)?)),
        };
        self.then(follow_up?)
    }

    fn name_of(&mut self, id: FigureId) -> Option<String> {
        let parts = self.subjects.parts.iter().find(|parts| parts.members.iter().any(|(_, member)| *member == id))?;
        pick(self.random, &parts.names)
    }

    pub(super) fn follow_up(&mut self, last: &Calc) -> Option<Asked> {
        let (index, focus) = (self.index, self.focus?);
        let periods = last.figures().into_iter().map(|id| slot(self.period(id)));
        let is_level = periods.into_iter().all(|period| period == slot(self.period(focus)));
        let is_amount = is_level && !last.is_rate(index);
        let follow_up = match self.random.u8(..52) {
            40..46 => self.same_part(focus),
            46..50 if is_level => self.against_period(last, focus),
            50 | 51 => self.three_together(),
            0..10 => self.other_period(last, focus),
            10..16 => self.other_item(last, focus),
            16..22 if is_level => {
                let (kind, calc) = self.change(moved(last, &|id| index.baseline(id))?, last.clone())?;
                bare(kind, calc)
            }
            22 if is_amount => {
                bare("sequential", Calc::growth(moved(last, &|id| self.quarter_before(id))?, last.clone()))
            }
            23..26 if is_amount => {
                self.base(focus).map(|(base, name)| ("share".into(), name, self.share(last.clone(), base)))
            }
            26..29 if is_amount => bare("share of total", self.share(last.clone(), self.total_of(focus)?)),
            29 | 30 if is_amount && self.is_profit(focus) => {
                bare("margin", self.share(last.clone(), index.revenue_of(focus)?))
            }
            31 => self.against_number(last.clone()).map(|(kind, words, calc)| (kind.into(), words, calc)),
            32..35 if is_amount => self.with_another(last, focus),
            _ => self.combined(last),
        };
        self.then(follow_up?)
    }

    /// Another measure for the segment that the last answer was about.
    fn same_part(&mut self, focus: FigureId) -> Option<FollowUp> {
        let (index, own) = (self.index, &self.index.figures[focus]);
        let text = |id: FigureId, field| index.text(&index.figures[id], field);
        let is_sibling = |id: &FigureId| {
            let other = &index.figures[*id];
            let agree = |field| !text(focus, field).is_empty() && text(*id, field) == text(focus, field);
            let in_table = other.cell().map(|cell| cell.0) == own.cell().map(|cell| cell.0);
            let is_of_part = agree(Field::Members)
                || in_table && text(focus, Field::Members).is_empty() && agree(Field::Section) && agree(Field::Header);
            other.measure.is_some()
                && other.measure != own.measure
                && !other.is_main
                && slot(other.period) == slot(own.period)
                && is_of_part
        };
        own.measure.filter(|_| !own.is_main)?;
        let other = pick(self.random, &(0..index.figures.len()).filter(is_sibling).collect::<Vec<_>>())?;
        let name = pick(self.random, &measure_names(&index.figures[other]))?;
        Some(("its".into(), name, self.read(other)))
    }

    /// The change between the last answer and the same in a period that the question names.
    fn against_period(&mut self, last: &Calc, focus: FigureId) -> Option<FollowUp> {
        let (index, from) = (self.index, self.period(focus));
        let is_other = |id: &FigureId| self.period(*id).months == from.months && slot(self.period(*id)) != slot(from);
        let others: Vec<FigureId> = index.line(focus).iter().copied().filter(is_other).collect();
        let to = index.figures[pick(self.random, &others)?].period;
        let other = moved(last, &|id| index.at(id, Period { months: self.period(id).months, ..to }))?;
        let (way, start, end) =
            if slot(to) < slot(from) { ("since", other, last.clone()) } else { ("until", last.clone(), other) };
        let (kind, calc) = match self.random.u8(..5) {
            0 => ("rose", Calc::Greater(end.into(), start.into())),
            1 | 2 if !last.is_rate(index) => ("growth", Calc::growth(start, end)),
            _ => ("change", subtract(end, start)),
        };
        Some((format!("{kind} {way}"), period_name(self.random, to, index.period)?, calc))
    }

    fn three_together(&self) -> Option<FollowUp> {
        let three = self.answers.last_chunk::<3>()?;
        let are_amounts = three.iter().all(|calc| calc.as_figure().is_some() && !calc.is_rate(self.index));
        bare("sum of three", Calc::sum(three.iter().cloned()).filter(|_| are_amounts)?)
    }

    fn is_profit(&self, id: FigureId) -> bool {
        let name = self.index.figures[id].measure.map_or("", |measure| glossary()[measure].name);
        ["gross profit", "operating income", "net income", "pre-tax income", "ebitda", "free cash flow"].contains(&name)
    }

    fn other_period(&mut self, last: &Calc, focus: FigureId) -> Option<FollowUp> {
        let index = self.index;
        let target = match self.random.u8(..3) {
            0 => index.year_before(focus)?,
            _ => pick(self.random, &index.everywhere(focus).collect::<Vec<_>>())?,
        };
        let (from, to) = (self.period(focus), self.period(target));
        let years = to.year? - from.year?;
        let calc = moved(last, &|id| {
            let own = self.period(id);
            let months = if own.months == from.months { to.months } else { own.months };
            index.at(id, Period { year: own.year.map(|year| year + years), months, ..to })
        })?;
        let is_like = (to.months, to.quarter) == (from.months, from.quarter);
        let is_latest = (to.year, to.quarter) == (index.period.year, index.period.quarter);
        let relative = match (is_like, years) {
            (true, -1) => Some("year before"),
            (true, -2) => Some("two years before"),
            (true, 1..) if is_latest && self.random.bool() => Some("latest"),
            (true, 1) => Some("year after"),
            _ if self.quarter_before(focus) == Some(target) => Some("quarter before"),
            (false, 0) if to.quarter == from.quarter && to.months == Some(3) => Some("quarter"),
            (false, 0) if to.quarter == from.quarter && from.months == Some(3) => match to.months? {
                6 => Some("six months"),
                9 => Some("nine months"),
                _ => Some("full year"),
            },
            _ => None,
        };
        if let Some(kind) = relative.filter(|_| self.random.f32() < 0.6) {
            return bare(kind, calc);
        }
        let is_year_alone = is_like && self.random.bool();
        let words = if is_year_alone { to.year?.to_string() } else { period_phrase(self.random, to, index.period)? };
        Some(("period".into(), words, calc))
    }

    fn other_item(&mut self, last: &Calc, focus: FigureId) -> Option<FollowUp> {
        let index = self.index;
        let holds_focus = |members: &&Vec<(String, FigureId)>| members.iter().any(|(_, id)| *id == focus);
        let siblings = self.subjects.parts.iter().map(|parts| &parts.members).find(holds_focus);
        let (other, name) = match siblings.filter(|_| self.random.f32() < 0.7) {
            Some(members) => pick(self.random, members).map(|(label, id)| (id, label))?,
            None => self.partner(focus)?,
        };
        let replaced = |id: FigureId| {
            let is_focus = index.figures[id].is_same_thing(&index.figures[focus]);
            if is_focus { index.at(other, self.period(id)) } else { Some(id).filter(|id| *id != other) }
        };
        let calc = last.with_figures(&|id| replaced(id).map(|id| self.read(id)))?;
        // A standard measure asked for by name starts afresh, unless the question says "same".
        let is_fresh = index.figures[other].is_main && last.as_figure().is_none();
        match is_fresh && self.random.bool() {
            true => Some(("new item".into(), name, self.read(other))),
            false => Some((if is_fresh { "same for" } else { "item" }.into(), name, calc)),
        }
    }

    fn with_another(&mut self, last: &Calc, focus: FigureId) -> Option<FollowUp> {
        let (other, name) = self.partner(focus)?;
        let (last, other) = (last.clone(), self.read(other));
        let kind = pick(self.random, &["plus", "minus", "from", "over", "exceeds", "ahead", "per"])?;
        let calc = match kind {
            "plus" => Calc::sum([last, other])?,
            "minus" | "ahead" => subtract(last, other),
            "from" => subtract(other, last),
            "over" | "per" => Calc::arithmetic(Operator::Divide, last, other),
            _ => Calc::Greater(last.into(), other.into()),
        };
        Some((kind.into(), name, calc))
    }

    /// A follow-up that computes with the last two answers.
    fn combined(&mut self, last: &Calc) -> Option<FollowUp> {
        let (index, is_rate) = (self.index, last.is_rate(self.index));
        let are_one_thing = |a: &Calc, b: &Calc| {
            let (a, b) = (a.figures(), b.figures());
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| index.figures[*a].is_same_thing(&index.figures[b]))
        };
        match last {
            Calc::Arithmetic(Operator::Subtract, to, from) if are_one_thing(to, from) && !is_rate => {
                let is_forward = slot(self.period(to.figures()[0])) > slot(self.period(from.figures()[0]));
                return bare("percent", Calc::Growth(from.clone(), to.clone())).filter(|_| is_forward);
            }
            Calc::Growth(from, to) if self.random.bool() => {
                return bare("dollars", subtract((**to).clone(), (**from).clone()));
            }
            _ => {}
        }
        let is_like = |it: &&Calc| std::mem::discriminant(*it) == std::mem::discriminant(last);
        let (before, last) = (self.answers.iter().rev().nth(1).filter(is_like)?.clone(), last.clone());
        let (a, b) = (*before.figures().first()?, *last.figures().first()?);
        let (first, second) = (&index.figures[a], &index.figures[b]);
        if first.period.months != second.period.months || first.unit != second.unit {
            return None;
        }
        if are_one_thing(&before, &last) {
            let (from, to) = if slot(first.period) < slot(second.period) { (before, last) } else { (last, before) };
            return match (is_rate, self.random.u8(..6)) {
                (_, 0) => bare("improved", Calc::Greater(to.into(), from.into())),
                (true, _) => bare("point difference", subtract(to, from)),
                (_, 1 | 2) => bare("difference", subtract(to, from)),
                _ => bare("percent", Calc::growth(from, to)),
            };
        }
        match self.random.u8(..5) {
            0 | 1 if !is_rate => bare("sum", Calc::sum([before, last])?),
            2 if self.value(&before)? > self.value(&last)? => bare("gap", subtract(before, last)),
            3 if !is_rate => bare("multiple", Calc::arithmetic(Operator::Divide, before, last)),
            _ => {
                let labels = tieout_plan_reports::labels(index, &[a, b]).filter(|_| last.as_figure().is_some())?;
                bare("which", Calc::Best(Order::Descending, labels.into_iter().zip([before, last]).collect()))
            }
        }
    }
}
