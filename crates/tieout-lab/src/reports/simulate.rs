//! The ConvFinQA paper's simulator: splits a program of several steps into turns, and joins two on one page.

use std::sync::Arc;

use fastrand::Rng;
use tieout_core::program::Operator;
use tieout_plan_reports::train::{Course, Expected, Lesson};
use tieout_plan_reports::{Calc, Field, FigureId, Index, Units};

use super::courses::{AS_PRINTED, course};
use super::hash;
use super::pages::Record;
use super::wording::{say, spoken};

struct Simulator<'a> {
    index: &'a Index,
    random: &'a mut Rng,
    lessons: Vec<Lesson>,
}

/// One conversation from the questions of a page: a simple one from one, and a hybrid from two.
pub fn simulate(index: &Arc<Index>, records: &[&Record], random: &mut Rng) -> Option<Course> {
    let mut simulator = Simulator { index, random, lessons: Vec::new() };
    for record in records.iter().take(2) {
        let turn = record.turns.first()?;
        let calc = turn.program.to_calc(index, &record.page.table)?;
        simulator.split(&calc, Some(&turn.question))?;
    }
    let is_conversation = simulator.lessons.len() > 1;
    is_conversation.then(|| Course {
        weight: 0.35,
        judge_weight: 0.0,
        ..course(index, simulator.lessons, hash(&records[0].page.filename))
    })
}

impl Simulator<'_> {
    /// Adds the turns that lead up to a calculation, then its own, which may keep the original question.
    fn split(&mut self, calc: &Calc, original: Option<&str>) -> Option<()> {
        let Calc::Arithmetic(operator, left, right) = calc else { return None };
        for part in [left, right] {
            match part.as_figure() {
                _ if self.age(part).is_some() => {}
                Some(figure) if self.random.f32() < 0.6 && !self.is_growth(calc) => self.select(part, figure)?,
                None if !part.parts().is_empty() => self.split(part, None)?,
                _ => {}
            }
        }
        let ages = [left, right].map(|part| self.age(part));
        let question = match original {
            Some(question) if self.random.f32() < 0.25 => question.to_string(),
            _ if self.is_growth(calc) && self.random.bool() => say(self.random, "step growth", &[])?,
            _ if ages.iter().all(|age| age.is_some_and(|age| age < 2)) => {
                say(self.random, &format!("step of both {}", operator.in_words()), &[])?
            }
            _ => {
                let (a, b) = (self.mention(left)?, self.mention(right)?);
                say(self.random, &format!("step {}", operator.in_words()), &[("a", &a), ("b", &b)])?
            }
        };
        self.add(question, calc)
    }

    fn is_growth(&self, calc: &Calc) -> bool {
        let Calc::Arithmetic(Operator::Divide, change, base) = calc else { return false };
        matches!(&**change, Calc::Arithmetic(Operator::Subtract, _, from) if from == base)
    }

    fn age(&self, calc: &Calc) -> Option<usize> {
        self.lessons.iter().rev().position(|lesson| lesson.calc.as_ref() == Some(calc))
    }

    fn select(&mut self, calc: &Calc, figure: FigureId) -> Option<()> {
        let (name, year) = self.name(figure)?;
        let last = self.lessons.last().and_then(|lesson| lesson.calc.as_ref()?.as_figure());
        let follows = !year.is_empty() && last.is_some_and(|last| self.index.line(figure).contains(&last));
        let question =
            say(self.random, if follows { "step period" } else { "step figure" }, &[("x", &name), ("p", &year)])?;
        self.add(question, calc)
    }

    fn name(&self, id: FigureId) -> Option<(String, String)> {
        let figure = &self.index.figures[id];
        let header = self.index.text(figure, Field::Header);
        let column =
            if figure.period.year.is_none() || !header.contains("20") { spoken(header) } else { String::new() };
        let name = format!("{} {column}", spoken(self.index.text(figure, Field::Item)));
        (name.len() > 3).then(|| (name, figure.period.year.map(|year| format!("in {year}")).unwrap_or_default()))
    }

    fn mention(&self, calc: &Calc) -> Option<String> {
        Some(match (calc, self.age(calc)) {
            (Calc::Number(number), _) => number.to_string(),
            (_, Some(0)) => "that".into(),
            (Calc::Arithmetic(Operator::Add, ..), _) => "the sum".into(),
            (Calc::Arithmetic(Operator::Subtract, ..), _) => "the change".into(),
            (Calc::Arithmetic(..), _) => "the earlier result".into(),
            _ => self.name(calc.as_figure()?).map(|(name, year)| format!("the {name} {year}"))?,
        })
    }

    fn add(&mut self, question: String, calc: &Calc) -> Option<()> {
        let value = calc.value(self.index, Units::Printed)?;
        let expected = Expected::Numbers(vec![(value, value.abs() * 1e-9)]);
        self.lessons.push(Lesson {
            question,
            expected,
            units: AS_PRINTED,
            figures: Some(calc.figures()),
            calc: Some(calc.clone()),
        });
        Some(())
    }
}
