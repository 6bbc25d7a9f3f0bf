//! Questions that stand alone.

use tieout_core::Period;
use tieout_core::program::{Operator, Order};
use tieout_plan_reports::{Calc, FigureId};

use super::subjects::Parts;
use super::{Asked, Generator, subtract};
use crate::reports::wording::{period_name, period_phrase, pick, say};

impl Generator<'_> {
    pub(super) fn about_one(&mut self) -> Option<Asked> {
        let (id, name) = self.subject()?;
        let (index, now, when) = (self.index, self.read(id), self.when(id)?);
        let is_current = self.is_implied(self.period(id));
        let (kind, other, calc) = match self.random.u8(..32) {
            0..18 => ("lookup", String::new(), now),
            18..26 => {
                let (kind, calc) = self.change(self.read(index.baseline(id)?), now)?;
                (kind, String::new(), calc)
            }
            26..28 => self.base(id).map(|(base, name)| ("share", name, self.share(now, base)))?,
            28 => ("share of total", String::new(), self.share(now, self.total_of(id)?)),
            29 if is_current && index.period.months != Some(12) => {
                ("year before", String::new(), self.read(index.year_before(id)?))
            }
            30 if is_current => ("sequential", String::new(), Calc::growth(self.read(self.quarter_before(id)?), now)),
            _ => self.against_number(now)?,
        };
        self.ask(kind, &[("x", &name), ("y", &other), ("p", &when)], calc)
    }

    pub(super) fn share(&self, part: Calc, whole: FigureId) -> Calc {
        Calc::Share(part.into(), self.read(whole).into())
    }

    pub(super) fn total_of(&self, id: FigureId) -> Option<FigureId> {
        let own = &self.index.figures[id];
        let is_member = |(_, member): &(String, FigureId)| {
            let member = &self.index.figures[*member];
            member.value == own.value && member.is_same_thing(own)
        };
        self.subjects.parts.iter().filter(|parts| parts.members.iter().any(is_member)).find_map(|parts| parts.total)
    }

    pub(super) fn quarter_before(&self, id: FigureId) -> Option<FigureId> {
        let before = self.index.preceding(id).filter(|_| self.period(id).months == Some(3))?;
        Some(before).filter(|before| self.period(*before).quarter != self.period(id).quarter)
    }

    /// Compares a value with a round number near it.
    pub(super) fn against_number(&mut self, calc: Calc) -> Option<(&'static str, String, Calc)> {
        let value = self.value(&calc).filter(|value| *value > 0.0)?;
        let step = 10f64.powf(value.log10().floor());
        let number = ((value / step).floor() + f64::from(self.random.u8(..2))) * step;
        let words = match number {
            _ if calc.is_rate(self.index) && number < 1.0 => format!("{}%", (number * 1e4).round() / 100.0),
            1e9.. => format!("${} billion", number / 1e9),
            1e6.. => format!("{} million", number / 1e6),
            _ => return None,
        };
        Some(match self.random.bool() {
            true => ("above", words, Calc::Greater(calc.into(), Calc::Number(number).into())),
            false => ("below", words, Calc::Greater(Calc::Number(number).into(), calc.into())),
        })
    }

    pub(super) fn about_two(&mut self) -> Option<Asked> {
        let (first, x) = self.subject()?;
        let ((second, y), when) = (self.partner(first)?, self.when(first)?);
        let (a, b) = (self.read(first), self.read(second));
        let growth = |id| Some(Calc::growth(self.read(self.index.baseline(id)?), self.read(id)));
        let growths = growth(first).zip(growth(second));
        let kinds = [
            "share",
            "share",
            "ratio",
            "sum",
            "less",
            "greater",
            "smaller",
            "either",
            "outgrew",
            "either grew",
            "sum share",
            "sum less",
            "less over",
            "sum of three",
            "both",
        ];
        let kind = pick(self.random, &kinds)?;
        let mut z = String::new();
        let calc = match kind {
            "share" if self.value(&a)?.abs() > self.value(&b)? || a.is_rate(self.index) => return None,
            "share" => Calc::Share(a.into(), b.into()),
            "ratio" => Calc::arithmetic(Operator::Divide, a, b),
            "sum" => Calc::sum([a, b])?,
            "less" => subtract(a, b),
            "greater" => Calc::Greater(a.into(), b.into()),
            "smaller" => Calc::Greater(b.into(), a.into()),
            "outgrew" => growths.map(|(a, b)| Calc::Greater(a.into(), b.into()))?,
            "either grew" => {
                let labels = tieout_plan_reports::labels(self.index, &[first, second])?;
                Calc::Best(Order::Descending, self.grown(&labels.into_iter().zip([first, second]).collect::<Vec<_>>())?)
            }
            "sum less" | "less over" | "sum of three" => {
                let (third, name) =
                    self.partner(second).filter(|(third, _)| *third != first && !a.is_rate(self.index))?;
                let c = self.read(third);
                z = name;
                match kind {
                    "sum less" => subtract(Calc::sum([a, b])?, c),
                    "less over" => Calc::arithmetic(Operator::Divide, subtract(a, b), c),
                    _ => Calc::sum([a, b, c])?,
                }
            }
            "both" => Calc::Series(self.labelled(&[first, second])?),
            "sum share" => {
                let (base, name) = self.base(first).filter(|(base, _)| *base != second)?;
                z = name;
                self.share(Calc::sum([a, b])?, base)
            }
            _ => Calc::Best(Order::Descending, self.labelled(&[first, second])?),
        };
        self.ask(kind, &[("x", &x), ("y", &y), ("z", &z), ("p", &when)], calc)
    }

    pub(super) fn over_periods(&mut self) -> Option<Asked> {
        let (id, name) = self.subject()?;
        let is_in_line = |other: &FigureId| self.index.line(id).contains(other);
        let earlier = std::iter::successors(Some(id), |id| self.index.baseline(*id).filter(is_in_line));
        let mut line: Vec<FigureId> = earlier.take(6).collect();
        line.reverse();
        let is_all = line.len() > 2 && line.len() == self.index.line(id).len();
        let [q, r] = [line[0], id].map(|id| period_name(self.random, self.index.figures[id].period, Period::default()));
        let kinds = [
            "growth between",
            "change between",
            "growth between",
            "both periods",
            "compound",
            "total of periods",
            "mean of periods",
            "series",
            "best period",
            "worst period",
        ];
        let kind = pick(self.random, &kinds[..if is_all { 10 } else { 4 }]).filter(|_| line.len() > 1)?;
        let (from, to, all) = (self.read(line[0]), self.read(id), line.iter().map(|id| self.read(*id)));
        let calc = match kind {
            "growth between" | "compound" | "total of periods" if to.is_rate(self.index) => return None,
            "growth between" => Calc::growth(from, to),
            "change between" => subtract(to, from),
            "compound" => Calc::Compound(from.into(), to.into(), line.len() as f64 - 1.0),
            "total of periods" => Calc::sum(all)?,
            "mean of periods" => Calc::Mean(all.collect()),
            "both periods" => Calc::Series(self.labelled(&[line[0], id]).filter(|_| line.len() == 2)?),
            "series" => Calc::Series(self.labelled(&line)?),
            "best period" => Calc::Best(Order::Descending, self.labelled(&line)?),
            _ => Calc::Best(Order::Ascending, self.labelled(&line)?),
        };
        let count = ["two", "three", "four", "five", "six"][line.len() - 2];
        self.ask(kind, &[("x", &name), ("q", &q?), ("r", &r?), ("n", count)], calc)
    }

    pub(super) fn about_parts(&mut self) -> Option<Asked> {
        let is_current = self.random.f32() < 0.7;
        let subjects = self.subjects;
        let fitting =
            subjects.parts.iter().filter(|parts| !is_current || self.is_implied(self.period(parts.members[0].1)));
        let fitting: Vec<&Parts> = fitting.collect();
        let Parts { members, names, kind: part, .. } = pick(self.random, &fitting)?;
        let (name, when) = (pick(self.random, names)?, self.when(members[0].1)?);
        let kinds = [
            "breakdown",
            "largest",
            "largest",
            "smallest",
            "breakdown",
            "fastest",
            "slowest",
            "added most",
            "largest by sales",
            "fastest by sales",
            "fastest by sales",
            "slowest by sales",
        ];
        let is_sales = names[0] == "revenue" && *part != "line";
        let kind = pick(self.random, &kinds[..if is_sales { 12 } else { 8 }])?;
        let values = members.iter().map(|(label, id)| (label.clone(), self.read(*id))).collect();
        let calc = match kind {
            "breakdown" => Calc::Series(values),
            "largest" | "largest by sales" => Calc::Best(Order::Descending, values),
            "smallest" => Calc::Best(Order::Ascending, values),
            "slowest" | "slowest by sales" => Calc::Best(Order::Ascending, self.grown(members)?),
            "added most" => {
                let added = |(label, id): &(String, FigureId)| {
                    Some((label.clone(), subtract(self.read(*id), self.read(self.index.baseline(*id)?))))
                };
                Calc::Best(Order::Descending, members.iter().map(added).collect::<Option<_>>()?)
            }
            _ => Calc::Best(Order::Descending, self.grown(members)?),
        };
        let (kind, part) = match (*part, kind) {
            ("line", "breakdown" | "largest" | "smallest") if self.random.f32() < 0.7 => {
                (format!("{kind} line"), String::new())
            }
            _ => (kind.into(), say(self.random, &format!("a {part}"), &[])?),
        };
        self.ask(&kind, &[("x", &name), ("g", &part), ("p", &when)], calc)
    }

    pub(super) fn unanswerable(&mut self) -> Option<Asked> {
        let (id, name) = self.subject()?;
        let (when, part) = (self.when(id)?, say(self.random, "strange parts", &[])?);
        let follows = self.focus.is_some() && self.random.f32() < 0.7;
        let (kind, name, when) = match self.random.u8(..8) {
            0 => {
                let year = self.index.period.year? - self.random.i32(6..14);
                let period = Period { year: Some(year), end: None, ..self.period(id) };
                (
                    if follows { "then period" } else { "lookup" },
                    name,
                    period_phrase(self.random, period, self.index.period)?,
                )
            }
            1..4 => {
                let kind =
                    if follows { "then item" } else { pick(self.random, &["lookup", "lookup", "lookup", "growth"])? };
                (kind, say(self.random, "strange items", &[])?, when)
            }
            4 => ("missing fact", name, when),
            _ => (if follows { "then missing part" } else { "missing part" }, name, when),
        };
        Some((say(self.random, kind, &[("x", &name), ("z", &part), ("p", &when)])?, None))
    }
}
