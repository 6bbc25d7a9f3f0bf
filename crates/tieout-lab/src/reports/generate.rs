//! Generates an analyst's conversations from the figures of a report, with some turns that it cannot answer.

use std::sync::Arc;

use fastrand::Rng;
use tieout_core::program::{Operator, Order};
use tieout_core::{Period, Unit};
use tieout_plan_reports::glossary::{Kind, glossary};
use tieout_plan_reports::train::{Course, Expected, Lesson};
use tieout_plan_reports::{Answer, Calc, Figure, FigureId, Index, Units};

use super::courses::course;
use super::subjects::{Parts, Subject, Subjects, span};
use super::wording::{period_name, period_phrase, pick, say};

/// A question, and the calculation that answers it if any does.
type Asked = (String, Option<Calc>);

struct Generator<'a> {
    index: &'a Index,
    subjects: &'a Subjects,
    random: &'a mut Rng,
    /// The answers so far, and the figure that the last one is about.
    answers: Vec<Calc>,
    focus: Option<FigureId>,
}

pub fn generate(index: &Arc<Index>, conversations: usize, group: u64, random: &mut Rng) -> Vec<Course> {
    let subjects = Subjects::of(index);
    let mut courses = Vec::new();
    for _ in 0..conversations {
        let turns = random.usize(1..=4);
        let mut generator = Generator { index, subjects: &subjects, random, answers: Vec::new(), focus: None };
        let lessons: Vec<Lesson> = (0..turns).filter_map(|_| (0..12).find_map(|_| generator.turn())).collect();
        let mut generated = Course { weight: 0.7, judge_weight: 0.15, ..course(index, lessons, group) };
        if random.f32() < 0.06 {
            hide_subject(&mut generated);
        }
        courses.push(generated);
    }
    courses
}

/// Makes the first question unanswerable, by hiding its figures in every period and wherever they are repeated.
fn hide_subject(course: &mut Course) {
    let index = &course.index;
    let Some(figure) = course.lessons.first().and_then(|lesson| lesson.calc.as_ref()?.as_figure()) else { return };
    let (own, line) = (&index.figures[figure], index.line(figure));
    let is_copy =
        |other: &Figure| line.iter().any(|id| (index.figures[*id].value.abs() / other.value.abs() - 1.0).abs() < 0.02);
    let is_same =
        |id: &FigureId| is_copy(&index.figures[*id]) || own.is_main && index.figures[*id].measure == own.measure;
    course.hidden = (0..index.figures.len()).filter(is_same).collect();
    course.lessons.truncate(1);
    course.lessons[0] = Lesson { expected: Expected::Unanswerable, calc: None, ..course.lessons[0].clone() };
}

fn subtract(a: Calc, b: Calc) -> Calc {
    Calc::arithmetic(Operator::Subtract, a, b)
}

impl Generator<'_> {
    fn turn(&mut self) -> Option<Lesson> {
        let (question, calc) = match (self.answers.last().cloned(), self.random.u8(..100)) {
            (_, ..9) => self.unanswerable()?,
            (Some(last @ (Calc::Best(..) | Calc::Series(_))), ..80) => self.after_parts(&last)?,
            (Some(last), ..80) => self.follow_up(&last)?,
            _ if self.random.f32() < 0.14 => self.about_parts()?,
            _ if self.random.f32() < 0.1 => self.over_periods()?,
            _ if self.random.f32() < 0.24 => self.about_two()?,
            _ => self.about_one()?,
        };
        let (units, index) = (&[Units::Base], self.index);
        let Some(calc) = calc else {
            return Some(Lesson { question, expected: Expected::Unanswerable, units, figures: None, calc });
        };
        let expected = match calc.answer(index, Units::Base).filter(|_| !self.answers.contains(&calc))? {
            Answer::Number(number) => Expected::Numbers(vec![(number, number.abs() * 1e-9)]),
            Answer::Series(points) => Expected::Other(Arc::new(
                move |answer| matches!(answer, Answer::Series(other) if other.len() == points.len() && other.iter().all(|it| points.contains(it))),
            )),
            wanted => Expected::Other(Arc::new(move |answer| *answer == wanted)),
        };
        let used: Vec<&Figure> = calc.printed_figures(index).into_iter().map(|id| &index.figures[id]).collect();
        let is_copy = |id: &FigureId| used.iter().any(|it| it.value.abs() == index.figures[*id].value.abs());
        let figures = Some((0..index.figures.len()).filter(is_copy).collect());
        self.focus = calc.figures().first().copied().filter(|_| !matches!(calc, Calc::Best(..) | Calc::Series(_)));
        self.answers.push(calc.clone());
        Some(Lesson { question, expected, units, figures, calc: Some(calc) })
    }

    fn period(&self, id: FigureId) -> Period {
        self.index.figures[id].period
    }

    /// A figure as an analyst means it: an outflow without its sign.
    fn read(&self, id: FigureId) -> Calc {
        let is_outflow =
            self.index.figures[id].measure.is_some_and(|measure| glossary()[measure].kind == Kind::Outflow);
        if is_outflow { Calc::Figure(id).unsigned(self.index) } else { Calc::Figure(id) }
    }

    /// Whether a period need not be said, as the conversation or the report is about it.
    fn is_implied(&self, period: Period) -> bool {
        let current = self.focus.map_or(self.index.period, |focus| self.period(focus));
        let months = current.months.or(self.index.period.months);
        (period.year, span(period).1) == (current.year, span(current).1)
            && (period.months.is_none() || period.months == months)
    }

    fn when(&mut self, id: FigureId) -> Option<String> {
        let period = self.period(id);
        if self.is_implied(period) && self.random.f32() < 0.6 {
            Some(String::new())
        } else {
            period_phrase(self.random, period, self.index.period)
        }
    }

    /// A subject that meets a condition, with one of its names.
    fn subject_where(&mut self, holds: impl Fn(&Self, &Figure) -> bool) -> Option<(FigureId, String)> {
        let subjects = if self.random.bool() || self.subjects.measures.len() < 8 {
            &self.subjects.rows
        } else {
            &self.subjects.measures
        };
        let fitting: Vec<&Subject> = subjects.iter().filter(|it| holds(self, &self.index.figures[it.figure])).collect();
        let subject = pick(self.random, &fitting)?;
        let name = pick(self.random, &subject.names)?;
        let mut words: Vec<&str> = name.split(' ').collect();
        if words.len() > 4 && self.random.bool() {
            words.remove(self.random.usize(1..words.len()));
        }
        Some((subject.figure, words.join(" ")))
    }

    fn subject(&mut self) -> Option<(FigureId, String)> {
        let is_current = self.random.f32() < 0.6;
        self.subject_where(|generator, figure| !is_current || generator.is_implied(figure.period))
    }

    /// Another subject of the same period and kind, from the same table or the statements.
    fn partner(&mut self, id: FigureId) -> Option<(FigureId, String)> {
        let own = &self.index.figures[id];
        self.subject_where(|_, other| {
            let is_near = other.cell().map(|cell| cell.0) == own.cell().map(|cell| cell.0) && own.cell().is_some();
            span(other.period) == span(own.period)
                && other.line != own.line
                && other.unit == own.unit
                && other.value != own.value
                && (is_near || other.is_main && own.is_main)
        })
    }

    /// What a figure is a share of: revenue, or total assets.
    fn base(&mut self, id: FigureId) -> Option<(FigureId, String)> {
        let own = &self.index.figures[id];
        let is_base = |subject: &&Subject| {
            let other = &self.index.figures[subject.figure];
            let is_named =
                other.measure.is_some_and(|measure| ["revenue", "total assets"].contains(&glossary()[measure].name));
            is_named
                && span(other.period) == span(own.period)
                && other.unit == own.unit
                && other.value > own.value.abs()
                && own.scale > 1.0
        };
        let base = self.subjects.measures.iter().find(is_base)?;
        Some((base.figure, pick(self.random, &base.names)?))
    }

    fn about_one(&mut self) -> Option<Asked> {
        let (id, name) = self.subject()?;
        let (now, when) = (self.read(id), self.when(id)?);
        let kind = pick(
            self.random,
            &[
                "lookup", "lookup", "lookup", "lookup", "lookup", "lookup", "lookup", "growth", "growth", "change",
                "share", "rose", "fell",
            ],
        )?;
        let before = || self.index.year_before(id).map(|before| self.read(before));
        let (calc, other) = match kind {
            "lookup" => (now, String::new()),
            "growth" if self.index.figures[id].unit != Unit::Percent => (Calc::growth(before()?, now), String::new()),
            "change" => (subtract(now, before()?), String::new()),
            "rose" => (Calc::Greater(now.into(), before()?.into()), String::new()),
            "fell" => (Calc::Greater(before()?.into(), now.into()), String::new()),
            "share" => self.base(id).map(|(base, name)| (Calc::Share(now.into(), self.read(base).into()), name))?,
            _ => return None,
        };
        Some((say(self.random, kind, &[("x", &name), ("y", &other), ("p", &when)])?, Some(calc)))
    }

    fn about_two(&mut self) -> Option<Asked> {
        let (first, x) = self.subject()?;
        let ((second, y), when) = (self.partner(first)?, self.when(first)?);
        let (a, b) = (self.read(first), self.read(second));
        let growth = |id| Some(Calc::growth(self.read(self.index.year_before(id)?), self.read(id)));
        let growths = growth(first).zip(growth(second));
        let kind = pick(self.random, &["share", "ratio", "sum", "less", "greater", "smaller", "either", "outgrew"])?;
        let calc = match kind {
            "share" | "ratio" => Calc::Share(a.into(), b.into()),
            "sum" => Calc::sum([a, b])?,
            "less" => subtract(a, b),
            "greater" => Calc::Greater(a.into(), b.into()),
            "smaller" => Calc::Greater(b.into(), a.into()),
            "outgrew" => growths.map(|(a, b)| Calc::Greater(a.into(), b.into()))?,
            _ => Calc::Best(Order::Descending, self.labelled(&[first, second])?),
        };
        Some((say(self.random, kind, &[("x", &x), ("y", &y), ("p", &when)])?, Some(calc)))
    }

    fn labelled(&self, figures: &[FigureId]) -> Option<Arc<[(String, Calc)]>> {
        Some(
            tieout_plan_reports::labels(self.index, figures)?
                .into_iter()
                .zip(figures.iter().map(|id| self.read(*id)))
                .collect(),
        )
    }

    fn over_periods(&mut self) -> Option<Asked> {
        let (id, name) = self.subject()?;
        let mut line: Vec<FigureId> =
            std::iter::successors(Some(id), |id| self.index.year_before(*id)).take(6).collect();
        line.reverse();
        let is_all = line.len() > 2 && line.len() == self.index.line(id).len();
        let [q, r] = [line[0], id].map(|id| period_name(self.random, self.index.figures[id].period, Period::default()));
        let kinds = [
            "growth between",
            "change between",
            "compound",
            "total of periods",
            "mean of periods",
            "series",
            "best period",
            "worst period",
        ];
        let kind = pick(self.random, &kinds[..if is_all { 8 } else { 2 }]).filter(|_| line.len() > 1)?;
        let (from, to, all) = (self.read(line[0]), self.read(id), line.iter().map(|id| self.read(*id)));
        let calc = match kind {
            "growth between" => Calc::growth(from, to),
            "change between" => subtract(to, from),
            "compound" => Calc::Compound(from.into(), to.into(), line.len() as f64 - 1.0),
            "total of periods" => Calc::sum(all)?,
            "mean of periods" => Calc::Mean(all.collect()),
            "series" => Calc::Series(self.labelled(&line)?),
            _ => Calc::Best(
                if kind == "best period" { Order::Descending } else { Order::Ascending },
                self.labelled(&line)?,
            ),
        };
        let count = ["two", "three", "four", "five", "six"][line.len() - 2];
        Some((say(self.random, kind, &[("x", &name), ("q", &q?), ("r", &r?), ("n", count)])?, Some(calc)))
    }

    fn grown(&self, members: &[(String, FigureId)]) -> Option<Arc<[(String, Calc)]>> {
        let grown = |(label, id): &(String, FigureId)| {
            Some((label.clone(), Calc::growth(self.read(self.index.year_before(*id)?), self.read(*id))))
        };
        members.iter().map(grown).collect()
    }

    fn about_parts(&mut self) -> Option<Asked> {
        let Parts { members, names, kind: part, .. } = self.random.choice(&self.subjects.parts)?;
        let (name, when) = (pick(self.random, names)?, self.when(members[0].1)?);
        let kinds = [
            "breakdown",
            "breakdown",
            "largest",
            "largest",
            "smallest",
            "fastest",
            "slowest",
            "largest by sales",
            "fastest by sales",
            "fastest by sales",
        ];
        let kind = pick(self.random, &kinds[..if names[0] == "revenue" && *part != "line" { 10 } else { 7 }])?;
        let values = members.iter().map(|(label, id)| (label.clone(), self.read(*id))).collect();
        let calc = match kind {
            "breakdown" => Calc::Series(values),
            "largest" | "largest by sales" => Calc::Best(Order::Descending, values),
            "smallest" => Calc::Best(Order::Ascending, values),
            "slowest" => Calc::Best(Order::Ascending, self.grown(members)?),
            _ => Calc::Best(Order::Descending, self.grown(members)?),
        };
        Some((say(self.random, kind, &[("x", &name), ("g", part), ("p", &when)])?, Some(calc)))
    }

    fn after_parts(&mut self, last: &Calc) -> Option<Asked> {
        let (Calc::Best(_, parts) | Calc::Series(parts)) = last else { return None };
        let members: Vec<(String, FigureId)> =
            parts.iter().map(|(label, calc)| (label.clone(), calc.figures()[0])).collect();
        let is_growth = matches!(parts[0].1, Calc::Growth(..));
        let winner =
            parts.iter().find(|(label, _)| last.answer(self.index, Units::Base) == Some(Answer::Label(label.clone())));
        let total = self.subjects.parts.iter().find(|known| known.members == members).and_then(|known| known.total);
        let (kind, calc) = match (self.random.u8(..5), winner) {
            (0 | 1, Some((_, calc))) => (if is_growth { "then rate" } else { "then amount" }, calc.clone()),
            (2, Some((_, calc))) if !is_growth => {
                ("then share of total", Calc::Share(calc.clone().into(), self.read(total?).into()))
            }
            (0 | 1, None) => ("then largest", Calc::Best(Order::Descending, parts.clone())),
            (3, _) => {
                (if is_growth { "then slowest" } else { "then smallest" }, Calc::Best(Order::Ascending, parts.clone()))
            }
            _ => ("then fastest", Calc::Best(Order::Descending, self.grown(&members)?)),
        };
        Some((say(self.random, kind, &[])?, Some(calc)))
    }

    fn follow_up(&mut self, last: &Calc) -> Option<Asked> {
        let (index, focus) = (self.index, self.focus?);
        let is_rate = index.figures[focus].unit == Unit::Percent || matches!(last, Calc::Share(..));
        let shifted = |to: &dyn Fn(FigureId) -> Option<FigureId>| last.with_figures(&|id| to(id).map(Calc::Figure));
        let is_level = last.as_figure().is_some() || matches!(last, Calc::Share(..));
        let (kind, words, calc) = match self.random.u8(..20) {
            0..3 => {
                let target = pick(self.random, index.line(focus))?;
                let (from, to) = (self.period(focus), self.period(target));
                let years = to.year? - from.year?;
                let calc = shifted(&|id| {
                    index.at(id, Period { year: index.figures[id].period.year.map(|year| year + years), ..to })
                })?;
                let is_like =
                    (to.months, to.quarter) == (from.months, from.quarter) && to.months.is_some() && self.random.bool();
                (
                    "then period",
                    if is_like { to.year?.to_string() } else { period_phrase(self.random, to, index.period)? },
                    calc,
                )
            }
            3..5 => ("then year before", String::new(), shifted(&|id| index.year_before(id))?),
            5..8 => {
                let (other, name) = self.partner(focus)?;
                let moved = |id: FigureId| {
                    if index.line(focus).contains(&id) { index.at(other, index.figures[id].period) } else { Some(id) }
                };
                (
                    "then item",
                    name,
                    last.with_figures(&|id| moved(id).map(|id| self.read(id)))
                        .filter(|_| !matches!(last, Calc::Greater(..)))?,
                )
            }
            8..10 if is_level && !is_rate => {
                ("then growth", String::new(), Calc::growth(shifted(&|id| index.year_before(id))?, last.clone()))
            }
            10 if is_level => {
                ("then change", String::new(), subtract(last.clone(), shifted(&|id| index.year_before(id))?))
            }
            11..13 if last.as_figure().is_some() => {
                let (base, name) = self.base(focus)?;
                ("then share", name, Calc::Share(last.clone().into(), self.read(base).into()))
            }
            13 if last.as_figure().is_some() => {
                let total =
                    self.subjects.parts.iter().find(|parts| parts.members.iter().any(|(_, id)| *id == focus))?.total?;
                ("then share of total", String::new(), Calc::Share(last.clone().into(), self.read(total).into()))
            }
            _ => self.combined(last, is_rate).map(|(kind, calc)| (kind, String::new(), calc))?,
        };
        Some((say(self.random, kind, &[("p", &words), ("x", &words), ("y", &words)])?, Some(calc)))
    }

    /// A follow-up that computes with the last answers.
    fn combined(&mut self, last: &Calc, is_rate: bool) -> Option<(&'static str, Calc)> {
        if let Calc::Arithmetic(Operator::Subtract, to, from) = last
            && self.index.line(to.as_figure()?).contains(&from.as_figure()?)
            && !is_rate
        {
            return Some(("then percent", Calc::Growth(from.clone(), to.clone())));
        }
        let before = self
            .answers
            .iter()
            .rev()
            .nth(1)
            .filter(|it| std::mem::discriminant(*it) == std::mem::discriminant(last))?
            .clone();
        let (a, b) = (*before.figures().first()?, *last.figures().first()?);
        let (first, second) = (&self.index.figures[a], &self.index.figures[b]);
        if last.as_figure().is_none() && !matches!(last, Calc::Share(..))
            || first.period.months != second.period.months
            || first.unit != second.unit
        {
            return None;
        }
        if first.line == second.line {
            let (from, to) =
                if span(first.period) < span(second.period) { (before, last.clone()) } else { (last.clone(), before) };
            return Some(match (is_rate, self.random.bool()) {
                (true, _) => ("then points", subtract(to, from)),
                (_, true) => ("then difference", subtract(to, from)),
                _ => ("then percent", Calc::growth(from, to)),
            });
        }
        match self.random.u8(..3) {
            0 if !is_rate => Some(("then sum", Calc::sum([before, last.clone()])?)),
            1 if first.value > second.value => Some(("then gap", subtract(before, last.clone()))),
            _ => Some((
                "then which",
                Calc::Best(Order::Descending, self.labelled(&[a, b]).filter(|_| last.as_figure().is_some())?),
            )),
        }
    }

    fn unanswerable(&mut self) -> Option<Asked> {
        let (id, name) = self.subject()?;
        let (when, part) = (self.when(id)?, say(self.random, "strange parts", &[])?);
        let question = match self.random.u8(..4) {
            0 => {
                let year = self.index.period.year? - self.random.i32(6..14);
                let when = period_phrase(
                    self.random,
                    Period { year: Some(year), end: None, ..self.period(id) },
                    self.index.period,
                )?;
                say(
                    self.random,
                    if self.focus.is_some() { "then period" } else { "lookup" },
                    &[("x", &name), ("p", &when)],
                )?
            }
            1 => {
                let item = say(self.random, "strange items", &[])?;
                say(self.random, "lookup", &[("x", &item), ("p", &when)])?
            }
            _ if self.focus.is_some() => say(self.random, "then missing part", &[("z", &part)])?,
            _ => say(self.random, "missing part", &[("x", &name), ("z", &part), ("p", &when)])?,
        };
        Some((question, None))
    }
}
