//! The program language of FinQA and ConvFinQA, such as `subtract(5829, 5735), divide(#0, 5735)`.

use std::fmt;

use serde_json::Value;
use tieout_core::Place;
use tieout_core::program::{Operator, Order};
use tieout_plan_reports::{Calc, FigureId, Index, Units};

const OPERATORS: [(&str, Operator); 5] = [
    ("add", Operator::Add),
    ("subtract", Operator::Subtract),
    ("multiply", Operator::Multiply),
    ("divide", Operator::Divide),
    ("exp", Operator::Power),
];
const CONSTANTS: [f64; 17] = [1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 100., 1e3, 1e4, 1e5, 1e6, 1e7, 1e9];

#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    pub operation: String,
    pub arguments: [String; 2],
}

/// A program: some steps, or with none, the one number that it selects.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Steps {
    pub steps: Vec<Step>,
    pub selected: Option<String>,
}

/// The value of `12.5`, `5%` or `const_m1`.
pub fn number(token: &str) -> Option<f64> {
    let plain = token.trim().trim_start_matches("const_").replace("m1", "-1").replace([',', '$'], "");
    match plain.strip_suffix('%') {
        Some(percent) => percent.trim().parse::<f64>().ok().map(|percent| percent / 100.0),
        None => plain.trim().parse().ok(),
    }
}

fn operator(name: &str) -> Option<Operator> {
    OPERATORS.iter().find(|(known, _)| *known == name).map(|(_, operator)| *operator)
}

fn reference(token: &str) -> Option<usize> {
    token.strip_prefix('#')?.parse().ok()
}

/// The numbers of the row with this label.
pub fn row(table: &[Vec<String>], label: &str) -> Option<Vec<f64>> {
    let cells = &table.iter().rfind(|row| row.first().is_some_and(|first| first == label))?[1..];
    cells.iter().map(|cell| number(cell.replace('$', "").split('(').next()?)).collect()
}

impl Steps {
    pub fn parse(text: &str) -> Steps {
        let step = |text: &str| {
            let (operation, arguments) = text.trim().split_once('(')?;
            let (left, right) = arguments.rsplit_once(',')?;
            Some(Step {
                operation: operation.into(),
                arguments: [left, right.trim_end_matches(')')].map(|it| it.trim().into()),
            })
        };
        // A row's label may hold brackets, so a step ends only where the next operation starts.
        let mut starts: Vec<usize> =
            text.match_indices("), ").map(|(at, _)| at + 3).filter(|at| !text[*at..].starts_with("none")).collect();
        starts.insert(0, 0);
        starts.push(text.len() + 2);
        let steps: Vec<Step> = starts.windows(2).filter_map(|span| step(&text[span[0]..span[1] - 2])).collect();
        Steps { selected: (steps.is_empty() && !text.is_empty()).then(|| text.trim().into()), steps }
    }

    /// The tokens of the official submission file.
    pub fn tokens(&self) -> Vec<String> {
        let step = |step: &Step| {
            [format!("{}(", step.operation), step.arguments[0].clone(), step.arguments[1].clone(), ")".into()]
        };
        self.selected.iter().cloned().chain(self.steps.iter().flat_map(step)).chain(["EOF".into()]).collect()
    }

    /// Computes the last step, with `leaf` giving each number and `over_row` each step over a row.
    fn fold<T: Clone>(
        &self,
        leaf: &dyn Fn(&str) -> Option<T>,
        over_row: &dyn Fn(&Step) -> Option<T>,
        apply: &dyn Fn(&str, T, T) -> Option<T>,
    ) -> Option<T> {
        let mut results: Vec<Option<T>> = Vec::new();
        for step in &self.steps {
            let argument =
                |token: &String| reference(token).map_or_else(|| leaf(token), |at| results.get(at).cloned()?);
            let both = || apply(&step.operation, argument(&step.arguments[0])?, argument(&step.arguments[1])?);
            results.push(if step.operation.starts_with("table_") { over_row(step) } else { both() });
        }
        results.pop().unwrap_or_else(|| leaf(self.selected.as_ref()?))
    }

    /// The result by the official rules: rounded to five decimals, or "yes" or "no".
    pub fn execute(&self, table: &[Vec<String>]) -> Option<Value> {
        let over_row = |step: &Step| {
            let numbers = row(table, &step.arguments[0])?;
            let sum = numbers.iter().sum::<f64>();
            match step.operation.as_str() {
                "table_sum" => Some(sum),
                "table_average" => Some(sum / numbers.len() as f64),
                "table_max" => numbers.into_iter().reduce(f64::max),
                _ => numbers.into_iter().reduce(f64::min),
            }
        };
        let apply =
            |name: &str, a: f64, b: f64| operator(name).map_or(Some(f64::from(u8::from(a > b))), |it| it.apply(a, b));
        let result = self.fold(&number, &over_row, &apply)?;
        Some(match self.steps.last() {
            Some(step) if step.operation == "greater" => if result > 0.5 { "yes" } else { "no" }.into(),
            _ => format!("{result:.5}").parse::<f64>().ok()?.into(),
        })
    }

    /// Whether two programs are the same function of the same operands, tried at an arbitrary point.
    pub fn is_equivalent(&self, other: &Steps) -> bool {
        let point = |token: &str| Some(1.0 + (super::hash(token) % 100_003) as f64 / 50_021.0);
        let over_row = |step: &Step| point(&format!("{}{}", step.operation, step.arguments[0]));
        let apply = |name: &str, a: f64, b: f64| operator(name).map_or(Some((a - b) * 7.3 + 0.1), |it| it.apply(a, b));
        let [a, b] = [self, other].map(|program| program.fold(&point, &over_row, &apply));
        a.zip(b).is_some_and(|(a, b)| (a - b).abs() < 1e-9)
    }

    /// The numbers that the last step depends on, with each row that it names.
    pub fn operands(&self, table: &[Vec<String>]) -> Vec<String> {
        let over_row = |step: &Step| Some(row(table, &step.arguments[0])?.iter().map(f64::to_string).collect());
        self.fold(&|token| Some(vec![token.to_string()]), &over_row, &|_, a, b| Some([a, b].concat()))
            .unwrap_or_default()
    }

    /// The program as a calculation over a page's figures. A number that is not on the page stays a number.
    pub fn to_calc(&self, index: &Index, table: &[Vec<String>]) -> Option<Calc> {
        let leaf = |token: &str| {
            let value = number(token)?;
            let figure = printed_as(index, value).into_iter().find(|_| !token.starts_with("const_"));
            let signed = |id: FigureId| if value > 0.0 { Calc::Figure(id).unsigned(index) } else { Calc::Figure(id) };
            Some(figure.map_or(Calc::Number(value), signed))
        };
        let over_row = |step: &Step| {
            let parts = row(table, &step.arguments[0])?
                .iter()
                .map(|value| leaf(&value.to_string()))
                .collect::<Option<Vec<_>>>()?;
            match step.operation.as_str() {
                "table_sum" => Calc::sum(parts),
                "table_average" => Some(Calc::Mean(parts.into())),
                "table_max" => Some(Calc::Extreme(Order::Descending, parts.into())),
                _ => Some(Calc::Extreme(Order::Ascending, parts.into())),
            }
        };
        let apply = |name: &str, a: Calc, b: Calc| match operator(name) {
            Some(operator) => Some(Calc::arithmetic(operator, a, b)),
            None => Some(Calc::Greater(a.into(), b.into())),
        };
        self.fold(&leaf, &over_row, &apply)
    }

    /// A calculation over the figures as printed. `None` for a list or a label, which the language lacks.
    pub fn from_calc(calc: &Calc, index: &Index, table: &[Vec<String>]) -> Option<Steps> {
        let mut writer = Writer { index, table, steps: Vec::new() };
        let result = writer.write(calc)?;
        Some(Steps { selected: writer.steps.is_empty().then_some(result), steps: writer.steps })
    }
}

impl fmt::Display for Steps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps = self.steps.iter().map(|step| format!("{}({})", step.operation, step.arguments.join(", ")));
        f.write_str(&self.selected.iter().cloned().chain(steps).collect::<Vec<_>>().join(", "))
    }
}

/// The printed figures with these digits, whatever their sign; those of tables first.
pub fn printed_as(index: &Index, value: f64) -> Vec<FigureId> {
    let has_digits = |id: &FigureId| {
        let figure = &index.figures[*id];
        let printed = figure.value.abs() / figure.scale;
        let is_close = |printed: f64| (printed - value.abs()).abs() <= printed * 1e-9;
        figure.formula.is_none()
            && (is_close(printed) || figure.unit == tieout_core::Unit::Percent && is_close(printed * 100.0))
    };
    let mut figures: Vec<FigureId> = (0..index.figures.len()).filter(has_digits).collect();
    figures.sort_by_key(|id| index.figures[*id].cell().is_none());
    figures
}

struct Writer<'a> {
    index: &'a Index,
    table: &'a [Vec<String>],
    steps: Vec<Step>,
}

impl Writer<'_> {
    /// Adds the steps of a calculation, and gives the token for its result.
    fn write(&mut self, calc: &Calc) -> Option<String> {
        let constant = |number: f64| Calc::Number(number);
        match calc {
            Calc::Figure(id) => match &self.index.figures[*id].formula {
                Some((formula, _)) => self.write(formula),
                None => self.printed(*id),
            },
            Calc::Number(number) if *number == -1.0 => Some("const_m1".into()),
            Calc::Number(number) if CONSTANTS.contains(number) => Some(format!("const_{number}")),
            Calc::Number(number) => Some(number.to_string()),
            Calc::Size(inner) if inner.value(self.index, Units::Printed)? >= 0.0 => self.write(inner),
            Calc::Size(inner) => match self.write(inner)? {
                token if reference(&token).is_none() => Some(token.trim_start_matches('-').into()),
                token => Some(self.step("multiply", token, "const_m1".into())),
            },
            Calc::Scaled(inner, factor) if *factor >= 1.0 => self.pair("multiply", inner, &constant(factor.round())),
            Calc::Scaled(inner, factor) => self.pair("divide", inner, &constant((1.0 / factor).round())),
            Calc::Arithmetic(operator, a, b) => self.pair(OPERATORS.iter().find(|(_, it)| it == operator)?.0, a, b),
            Calc::Share(part, whole) => self.pair("divide", part, whole),
            Calc::Growth(from, to) => {
                self.pair("divide", &Calc::Arithmetic(Operator::Subtract, to.clone(), from.clone()), from)
            }
            Calc::Compound(from, to, years) => {
                let exponent = Calc::arithmetic(Operator::Divide, constant(1.0), constant(*years));
                let yearly = Calc::arithmetic(Operator::Power, Calc::Share(to.clone(), from.clone()), exponent);
                self.pair("subtract", &yearly, &constant(1.0))
            }
            Calc::Mean(parts) => self
                .over_row("table_average", parts)
                .or_else(|| self.pair("divide", &Calc::sum(parts.iter().cloned())?, &constant(parts.len() as f64))),
            Calc::Extreme(order, parts) => {
                let operation = if *order == Order::Descending { "table_max" } else { "table_min" };
                let index = self.index;
                let winner =
                    parts.iter().find(|part| part.value(index, Units::Base) == calc.value(index, Units::Base))?;
                self.over_row(operation, parts).or_else(|| self.write(winner))
            }
            Calc::Greater(a, b) => self.pair("greater", a, b),
            Calc::Series(_) | Calc::Best(..) => None,
        }
    }

    fn pair(&mut self, operation: &str, a: &Calc, b: &Calc) -> Option<String> {
        let (a, b) = (self.write(a)?, self.write(b)?);
        Some(self.step(operation, a, b))
    }

    fn step(&mut self, operation: &str, a: String, b: String) -> String {
        let step = Step { operation: operation.into(), arguments: [a, b] };
        let at = self.steps.iter().position(|known| *known == step).unwrap_or_else(|| {
            self.steps.push(step);
            self.steps.len() - 1
        });
        format!("#{at}")
    }

    /// A step over the row whose numbers are exactly these parts, if there is one.
    fn over_row(&mut self, operation: &str, parts: &[Calc]) -> Option<String> {
        let values = parts.iter().map(|part| part.value(self.index, Units::Printed)).collect::<Option<Vec<_>>>()?;
        let is_theirs = |numbers: Vec<f64>| {
            numbers.len() == values.len()
                && values.iter().all(|value| numbers.iter().any(|it| (it - value).abs() < 1e-9))
        };
        let mut labels = self.table.iter().filter_map(|row| row.first());
        let label = labels.find(|label| values.len() > 2 && row(self.table, label).is_some_and(is_theirs))?.clone();
        Some(self.step(operation, label, "none".into()))
    }

    /// A figure with the digits of the page, so that `4.00` is not `4`.
    fn printed(&self, id: FigureId) -> Option<String> {
        let figure = &self.index.figures[id];
        let value = Calc::Figure(id).value(self.index, Units::Printed)?;
        let (Place::Printed { text, .. } | Place::Sentence { text, .. }) = &self.index.fact(figure).origin.place else {
            return None;
        };
        let tokens =
            text.split(|c: char| !c.is_ascii_digit() && !".%".contains(c)).map(|token| token.trim_end_matches('.'));
        let digits =
            tokens.into_iter().find(|token| number(token).is_some_and(|it| (it - value.abs()).abs() <= it * 1e-9));
        let sign = if value < 0.0 { "-" } else { "" };
        Some(digits.map_or_else(|| ((value * 1e9).round() / 1e9).to_string(), |digits| format!("{sign}{digits}")))
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use tieout_read::report::{Block, from_blocks};

    use super::*;
    use crate::reports::index_of;

    const NUMBERS: [&str; 6] = ["1250", "980.5", "-42", "310", "17.25", "const_100"];

    fn table() -> Vec<Vec<String>> {
        let rows =
            [["", "2019", "2018", "2017"], ["sales ( net )", "1250", "980.5", "310"], ["other", "-42", "17.25", "3"]];
        rows.iter().map(|row| row.map(String::from).to_vec()).collect()
    }

    /// Each step uses the one before it.
    fn any_program(random: &mut Rng) -> Steps {
        let step = |at: usize| {
            let mut arguments = [(); 2].map(|()| NUMBERS[random.usize(..NUMBERS.len())].to_string());
            if at > 0 {
                arguments[random.usize(..2)] = format!("#{}", at - 1);
            }
            Step { operation: OPERATORS[random.usize(..4)].0.into(), arguments }
        };
        Steps { steps: (0..3).map(step).collect(), selected: None }
    }

    #[test]
    fn a_program_survives_its_text_and_a_calculation() {
        let (table, mut random) = (table(), Rng::with_seed(7));
        let index =
            index_of(from_blocks("page", "page".into(), vec![Block::Table { rows: table.clone(), page: None }]));
        for program in (0..300).map(|_| any_program(&mut random)) {
            assert_eq!(Steps::parse(&program.to_string()), program);
            let again = Steps::from_calc(&program.to_calc(&index, &table).unwrap(), &index, &table).unwrap();
            assert_eq!(again.execute(&table), program.execute(&table), "{program} became {again}");
        }
    }

    #[test]
    fn execution_follows_the_official_rules() {
        for (program, result) in [
            ("divide(1, 3)", Value::from(0.33333)),
            ("multiply(200, 5%)", 10.0.into()),
            ("exp(1.1, const_2), multiply(#0, const_m1)", (-1.21).into()),
            ("greater(2, 3)", "no".into()),
            ("table_max(sales ( net ), none), subtract(#0, 250)", 1000.0.into()),
            ("17.25", 17.25.into()),
        ] {
            assert_eq!(Steps::parse(program).execute(&table()), Some(result), "{program}");
        }
    }

    #[test]
    fn programs_are_equivalent_by_their_algebra_and_not_by_their_result() {
        let equivalent = |a, b| Steps::parse(a).is_equivalent(&Steps::parse(b));
        assert!(equivalent("add(1, 2), add(#0, 3)", "add(3, 2), add(1, #0)"));
        assert!(!equivalent("subtract(5, 3)", "subtract(3, 5)"));
        assert!(!equivalent("add(2, 2)", "multiply(2, 2)"));
    }
}
