//! Formulas that a question spells out, such as "receivables plus inventories less payables".

use tieout_core::program::Operator;

use super::{Form, Search, Source};
use crate::Calc;
use crate::clauses::{Clause, Role};
use crate::question::Cue;

const MOST_TERMS: usize = 5;

impl Search<'_> {
    pub(super) fn build_spelled(&mut self) {
        let is_term = |clause: &&Clause| clause.role != Role::Rival;
        let clauses: Vec<Clause> = self.scene.question.clauses.iter().filter(is_term).copied().collect();
        if !(3..=MOST_TERMS).contains(&clauses.len()) {
            return;
        }
        let options: Vec<Vec<usize>> = clauses.iter().map(|clause| self.options(clause)).collect();
        // The likeliest operand for every term, then the runner-up for each in turn.
        for varied in 0..=clauses.len() {
            let choice =
                |(place, options): (usize, &Vec<usize>)| options.get(usize::from(place + 1 == varied)).copied();
            let Some(chosen) = options.iter().enumerate().map(choice).collect::<Option<Vec<usize>>>() else { continue };
            if (1..chosen.len()).all(|at| !chosen[..at].contains(&chosen[at])) {
                let calc = self.joined(&clauses, &chosen);
                self.add(Form::Spelled, 0, &chosen, calc);
            }
        }
    }

    /// The operands that a clause may name, the likeliest first. One that names nothing means the last answer.
    fn options(&self, clause: &Clause) -> Vec<usize> {
        let (scene, named) = (self.scene, clause.words & self.scene.question.content);
        let fit = |at: &usize| {
            let operand = &self.operands[*at];
            let is_last = scene.past.first().is_some_and(|past| past.calc == operand.calc);
            match operand.source {
                _ if named == 0 && is_last => 1,
                Source::Link(_) | Source::Number(_) => (operand.own & clause.words).count_ones() * 2,
                _ => 0,
            }
        };
        let mut options: Vec<usize> = (0..self.operands.len()).filter(|at| fit(at) > 0).collect();
        options.sort_by_key(|at| (std::cmp::Reverse(fit(at)), self.operands[*at].rank));
        options
    }

    /// In speech, sums bind before a division: "a plus b over c" divides both.
    fn joined(&self, clauses: &[Clause], chosen: &[usize]) -> Calc {
        let mut calc = self.operands[chosen[0]].calc.clone();
        let mut dividend = None;
        for (clause, at) in clauses.iter().zip(chosen).skip(1) {
            let term = self.operands[*at].calc.clone();
            match clause.role {
                Role::Divisor => {
                    let above = std::mem::replace(&mut calc, term);
                    dividend = Some(self.divided(dividend.take(), above));
                }
                Role::Subtracted => calc = Calc::arithmetic(Operator::Subtract, calc, term),
                Role::Factor => calc = Calc::arithmetic(Operator::Multiply, calc, term),
                _ => calc = Calc::arithmetic(Operator::Add, calc, term),
            }
        }
        self.divided(dividend, calc)
    }

    fn divided(&self, dividend: Option<Calc>, calc: Calc) -> Calc {
        let Some(dividend) = dividend else { return calc };
        super::forms::quotient(self.scene.question.has_any(&[Cue::Percent, Cue::Share]), dividend, calc)
    }
}
