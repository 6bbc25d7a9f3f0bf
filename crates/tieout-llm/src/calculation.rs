//! ConvFinQA's two program forms, `subtract(77, 55), divide(#0, 55)` and `(77 - 55) / 55`, as programs whose
//! figures are selected from their cells.

use std::sync::LazyLock;

use regex::Regex;
use tieout_core::program::{Comparison, Node, Operator};
use tieout_core::{Program, Unit};

use crate::constants::{is_among, is_conversion};
use crate::context::Figure;

/// Steps that refer to each other can double a program's size each time.
const LARGEST: usize = 100;

/// A program over figures as they are printed.
#[derive(Clone)]
struct Term {
    program: Program,
    /// The scale that the result is printed in, if all its figures agree on one.
    scale: Option<f64>,
    size: usize,
}

struct Parser<'a> {
    lexemes: Vec<&'a str>,
    at: usize,
    steps: Vec<Term>,
    figures: &'a [&'a Figure],
    asked: &'a [f64],
    notes: Vec<String>,
}

/// The program, and a note for each number that is neither a figure that was shown, asked for, nor a unit.
pub fn parse(text: &str, figures: &[&Figure], asked: &[f64]) -> Option<(Program, Vec<String>)> {
    static LEXEME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"#\d+|const_\w+|[a-z]+|(?:\d+\.?\d*|\.\d+)%?|[^\s$]").expect("a valid pattern"));
    // What follows an equals sign is the model's own working.
    let text = text.split('=').next()?.trim().trim_end_matches('.').to_lowercase();
    let lexemes: Vec<&str> = LEXEME.find_iter(&text).map(|lexeme| lexeme.as_str()).collect();
    if lexemes.len() > 2 * LARGEST {
        return None;
    }
    let mut parser = Parser { lexemes, at: 0, steps: Vec::new(), figures, asked, notes: Vec::new() };
    while parser.steps.is_empty() || parser.eat(",") {
        let step = parser.expression(0)?;
        parser.steps.push(step);
    }
    // A bare number after a comma is more likely the rest of `1,200` than a step.
    let last = parser.steps.pop().filter(|last| parser.steps.is_empty() || last.size > 1)?;
    (parser.at == parser.lexemes.len()).then(|| (in_base_units(last), parser.notes))
}

fn in_base_units(Term { program, scale, .. }: Term) -> Program {
    match scale {
        Some(scale) if scale != 1.0 => {
            let (text, unit) = (program.text.clone(), program.unit.clone());
            Program::arithmetic(Operator::Multiply, program, Program::constant(scale))
                .worded(text)
                .measured_in(unit, scale)
        }
        Some(_) => program,
        None => program.measured_in(Unit::None, 1.0),
    }
}

impl Parser<'_> {
    fn eat(&mut self, lexeme: &str) -> bool {
        let is_next = self.lexemes.get(self.at) == Some(&lexeme);
        self.at += usize::from(is_next);
        is_next
    }

    fn expression(&mut self, level: usize) -> Option<Term> {
        const LEVELS: [&[&str]; 4] = [&[">"], &["+", "-"], &["*", "/"], &["^"]];
        let Some(signs) = LEVELS.get(level) else { return self.operand() };
        let mut left = self.expression(level + 1)?;
        while let Some(sign) = signs.iter().find(|sign| self.eat(sign)) {
            left = apply(sign, left, self.expression(level + 1)?)?;
        }
        Some(left)
    }

    fn operand(&mut self) -> Option<Term> {
        let sign = if self.eat("-") { -1.0 } else { 1.0 };
        let lexeme = *self.lexemes.get(self.at)?;
        self.at += 1;
        let digits = lexeme.trim_start_matches("const_").replace("m1", "-1");
        if let Some(number) = digits.trim_end_matches('%').parse::<f64>().ok().filter(|number| number.is_finite()) {
            let number = sign * if digits.ends_with('%') { number / 100.0 } else { number };
            return Some(self.number(number, lexeme.starts_with("const_")));
        }
        let term = match lexeme.strip_prefix('#') {
            Some(step) => self.steps.get(step.parse::<usize>().ok()?)?.clone(),
            None if lexeme == "(" => self.until(")")?,
            None if self.eat("(") => apply(lexeme, self.until(",")?, self.until(")")?)?,
            None => return None,
        };
        if sign < 0.0 { apply("*", term, constant(-1.0)) } else { Some(term) }
    }

    fn until(&mut self, end: &str) -> Option<Term> {
        self.expression(0).filter(|_| self.eat(end))
    }

    fn number(&mut self, number: f64, is_constant: bool) -> Term {
        let find =
            |number: f64| self.figures.iter().find(|figure| (figure.printed() - number).abs() <= 1e-9 * number.abs());
        let selected = |figure: &Figure| {
            let program = Program::new(Node::Sql(figure.sql.clone()), &figure.text)
                .measured_in(figure.unit.clone(), figure.scale);
            let unscaled = || Program::arithmetic(Operator::Divide, program.clone(), Program::constant(figure.scale));
            let program = if figure.scale == 1.0 { program.clone() } else { unscaled().worded(&figure.text) };
            Term { program: program.measured_in(figure.unit.clone(), 1.0), scale: Some(figure.scale), size: 1 }
        };
        match (find(number), find(-number)) {
            _ if is_constant => constant(number),
            (Some(figure), _) => selected(figure),
            (None, Some(figure)) if number > 0.0 => {
                let term = selected(figure);
                Term { program: term.program.magnitude(), ..term }
            }
            _ => {
                if !is_conversion(number) && !is_among(number, self.asked) {
                    self.notes.push(format!("The model's program has the constant {number}, which is not from the question, the data or a unit"));
                }
                constant(number)
            }
        }
    }
}

fn constant(number: f64) -> Term {
    Term { program: Program::constant(number), scale: Some(1.0), size: 1 }
}

fn apply(operation: &str, left: Term, right: Term) -> Option<Term> {
    let size = Some(left.size + right.size + 1).filter(|size| *size <= LARGEST)?;
    let operator = match operation {
        "+" | "add" => Operator::Add,
        "-" | "subtract" => Operator::Subtract,
        "*" | "multiply" => Operator::Multiply,
        "/" | "divide" => Operator::Divide,
        "^" | "exp" => Operator::Power,
        ">" | "greater" => {
            return Some(Term {
                program: Program::compare(Comparison::Greater, left.program, right.program),
                scale: Some(1.0),
                size,
            });
        }
        _ => return None,
    };
    // A power of ten may be the model's own change of scale, after which the scale is not known.
    let rescales =
        |term: &Term| matches!(term.program.node, Node::Constant(number) if number >= 1e3 && is_conversion(number));
    let scale =
        left.scale.zip(right.scale).filter(|_| !rescales(&left) && !rescales(&right)).and_then(
            |(a, b)| match operator {
                Operator::Add | Operator::Subtract => (a == b).then_some(a),
                Operator::Multiply => Some(a * b),
                Operator::Divide => Some(a / b),
                Operator::Power => (a == 1.0).then_some(1.0),
            },
        );
    Some(Term { program: Program::arithmetic(operator, left.program, right.program), scale, size })
}

#[cfg(test)]
pub(crate) mod tests {
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    pub fn seeded() -> Config {
        Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
    }

    #[test]
    fn both_forms_give_one_program_over_cells() {
        let figure = |value: f64, name: &str| Figure {
            value,
            scale: 1e6,
            unit: Unit::None,
            sql: format!("SELECT {name}"),
            text: name.into(),
        };
        let figures = [&figure(77e6, "new"), &figure(55e6, "old")];
        let parsed = |text: &str| parse(text, &figures, &[]);
        let (growth, notes) = parsed("subtract(77, 55), divide(#0, 55)").unwrap();
        assert!(notes.is_empty() && growth.scale == 1.0 && growth.sql().matches("SELECT old").count() == 2);
        assert_eq!(parsed("($77 - 55) / 55 = 0.4").unwrap().0, growth);
        assert_eq!(parsed("77 - 55").unwrap().0.scale, 1e6);
        assert!(parsed("77 * 3.3").unwrap().1[0].contains("3.3"));
        for broken in ["", "subtract(77)", "divide(#0, 55)", "77 -", "1,200", "table_sum(a, none)"] {
            assert!(parsed(broken).is_none(), "{broken}");
        }
    }

    proptest::proptest! {
        #![proptest_config(seeded())]
        #[test]
        fn no_program_panics(text in r"(add|exp|const_|#0|#1|[-+*/^>(), 0-9.%é]){0,40}") {
            if let Some((program, _)) = parse(&text, &[], &[]) {
                proptest::prop_assert!(program.sql().starts_with("SELECT"));
            }
        }
    }
}
