//! Generates an analyst's conversations from the figures of a report, with some turns that it cannot answer.

mod follow_ups;
mod openings;
mod subjects;

use std::sync::Arc;

use fastrand::Rng;
use tieout_core::Period;
use tieout_core::program::Operator;
use tieout_plan_reports::glossary::glossary;
use tieout_plan_reports::train::{Course, Expected, Lesson};
use tieout_plan_reports::{Answer, Calc, Figure, FigureId, Index, Units, slot};

use self::subjects::{Subject, Subjects};
use super::courses::course;
use super::wording::{period_phrase, pick, say};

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
    let mut subjects = Subjects::of(index);
    random.shuffle(&mut subjects.measures);
    random.shuffle(&mut subjects.rows);
    let mut courses = Vec::new();
    for _ in 0..conversations {
        let turns = random.usize(1..=5);
        let mut generator = Generator { index, subjects: &subjects, random, answers: Vec::new(), focus: None };
        let lessons: Vec<Lesson> = (0..turns).filter_map(|_| (0..16).find_map(|_| generator.turn())).collect();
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
            (_, ..4) => self.unanswerable()?,
            (Some(last @ Calc::Greater(..)), ..70) => self.after_comparison(&last)?,
            (Some(last @ (Calc::Best(..) | Calc::Series(_))), ..80) => self.after_parts(&last)?,
            (Some(last), ..86) => self.follow_up(&last)?,
            _ if self.random.f32() < 0.16 => self.about_parts()?,
            _ if self.random.f32() < 0.1 => self.over_periods()?,
            _ if self.random.f32() < 0.24 => self.about_two()?,
            _ => self.about_one()?,
        };
        let calc = calc.map(|calc| calc.as_meant(self.index));
        let (units, index, question) = (&[Units::Base], self.index, self.dressed(question)?);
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
        self.focus = calc.winner(index).map_or(&calc, |(_, winner)| winner).figures().first().copied();
        self.answers.push(calc.clone());
        Some(Lesson { question, expected, units, figures, calc: Some(calc) })
    }

    /// A question with the small talk that people put around it.
    fn dressed(&mut self, question: String) -> Option<String> {
        let kind = if self.answers.is_empty() { "opening" } else { "going on" };
        if self.random.f32() < 0.12 {
            say(self.random, kind, &[("q", question.trim_end_matches('?'))])
        } else {
            Some(question)
        }
    }

    fn ask(&mut self, kind: &str, slots: &[(&str, &str)], calc: Calc) -> Option<Asked> {
        Some((say(self.random, kind, slots)?, Some(calc)))
    }

    fn value(&self, calc: &Calc) -> Option<f64> {
        calc.value(self.index, Units::Base)
    }

    /// The kind of question about a change, and the change: a fall may be asked for as its size.
    fn change(&mut self, from: Calc, to: Calc) -> Option<(&'static str, Calc)> {
        let (rose, is_rate) = (self.value(&to)? > self.value(&from)?, to.is_rate(self.index));
        Some(match self.random.u8(..8) {
            0 if rose => ("rise", subtract(to, from)),
            0 => ("fall", subtract(from, to)),
            1 if self.random.f32() < 0.6 => ("rose", Calc::Greater(to.into(), from.into())),
            1 => ("fell", Calc::Greater(from.into(), to.into())),
            _ if is_rate => ("points", subtract(to, from)),
            2 | 3 => ("change", subtract(to, from)),
            _ if self.value(&from)? <= 0.0 => return None,
            _ => ("growth", Calc::growth(from, to)),
        })
    }

    fn period(&self, id: FigureId) -> Period {
        self.index.figures[id].period
    }

    /// A figure as an analyst means it: an outflow without its sign.
    fn read(&self, id: FigureId) -> Calc {
        Calc::Figure(id).as_meant(self.index)
    }

    /// Whether a period need not be said, as the conversation or the report is about it.
    fn is_implied(&self, period: Period) -> bool {
        let current = self.focus.map_or(self.index.period, |focus| self.period(focus));
        let months = current.months.or(self.index.period.months);
        (period.year, slot(period).1) == (current.year, slot(current).1)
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
        // The subjects are shuffled, so this is a draw among those that fit.
        let start = self.random.usize(..subjects.len().max(1));
        let mut from_start = subjects[start..].iter().chain(&subjects[..start]);
        let subject = from_start.find(|it| holds(self, &self.index.figures[it.figure]))?;
        let name = pick(self.random, &subject.names)?;
        let mut words: Vec<&str> = name.split(' ').collect();
        if words.len() > 4 && self.random.bool() {
            words.remove(self.random.usize(1..words.len()));
        }
        let owner = self.index.reports[0]
            .entity
            .as_deref()
            .and_then(|entity| entity.split([' ', ',']).find(|word| word.len() > 3));
        let owner =
            owner.filter(|_| self.answers.is_empty() && self.random.f32() < 0.12).map(|owner| format!("{owner}'s "));
        Some((subject.figure, owner.unwrap_or_default() + &words.join(" ")))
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
            slot(other.period) == slot(own.period)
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
                && slot(other.period) == slot(own.period)
                && other.unit == own.unit
                && other.value > own.value.abs()
                && own.scale > 1.0
        };
        let base = self.subjects.measures.iter().find(is_base)?;
        Some((base.figure, pick(self.random, &base.names)?))
    }

    fn labelled(&self, figures: &[FigureId]) -> Option<Arc<[(String, Calc)]>> {
        Some(
            tieout_plan_reports::labels(self.index, figures)?
                .into_iter()
                .zip(figures.iter().map(|id| self.read(*id)))
                .collect(),
        )
    }

    fn grown(&self, members: &[(String, FigureId)]) -> Option<Arc<[(String, Calc)]>> {
        let grown = |(label, id): &(String, FigureId)| {
            Some((label.clone(), Calc::growth(self.read(self.index.baseline(*id)?), self.read(*id))))
        };
        members.iter().map(grown).collect()
    }
}
