//! The one program language. A program says itself in English and as SQL.
//!
//! Leaves are [`Query`]s over the catalog; the nodes above them compute with single values.
//! A later turn refers to an earlier one by holding its program, so the SQL always stands alone.

mod expr;
mod query;
mod sql;

pub use expr::{Aggregate, Comparison, Expr, Function, Operator, Window, percentile};
pub use query::{Join, Order, Query, Rank, Relation, SetOperator};
pub use sql::{identifier, literal};

use crate::Unit;

#[derive(Debug, Clone, PartialEq)]
pub struct Program {
    pub node: Node,
    /// The reading, in English.
    pub text: String,
    pub unit: Unit,
    /// The multiple that the source prints the result in.
    pub scale: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Node {
    Query(Box<Query>),
    /// SQL from a user or a model. It is opaque, but later turns can compute with it.
    Sql(String),
    /// A number from the question, or a unit conversion. Never a figure from a source.
    Constant(f64),
    Arithmetic(Operator, Box<Program>, Box<Program>),
    Magnitude(Box<Program>),
    Compare(Comparison, Box<Program>, Box<Program>),
    /// Single values side by side, as label and value.
    Labelled(Vec<(String, Program)>),
    /// The label of the first value in this order, or all that tie for it.
    Winner(Order, Vec<(String, Program)>),
}

impl Program {
    pub fn new(node: Node, text: impl Into<String>) -> Program {
        Program { node, text: text.into(), unit: Unit::None, scale: 1.0 }
    }

    pub fn query(query: Query, text: impl Into<String>) -> Program {
        Program::new(Node::Query(Box::new(query)), text)
    }

    pub fn constant(number: f64) -> Program {
        Program::new(Node::Constant(number), number.to_string())
    }

    pub fn measured_in(self, unit: Unit, scale: f64) -> Program {
        Program { unit, scale, ..self }
    }

    pub fn worded(self, text: impl Into<String>) -> Program {
        Program { text: text.into(), ..self }
    }

    /// Arithmetic on two single values. A quotient of like things has no unit; mark a share with `measured_in`.
    pub fn arithmetic(operator: Operator, left: Program, right: Program) -> Program {
        let is_constant = |program: &Program| matches!(program.node, Node::Constant(_));
        let measured = if is_constant(&left) || left.unit == Unit::Percent && operator == Operator::Multiply {
            &right
        } else {
            &left
        };
        let (unit, scale) = match operator {
            Operator::Power => (Unit::None, 1.0),
            Operator::Divide if !is_constant(&right) && left.unit == right.unit => (Unit::None, 1.0),
            Operator::Divide if !is_constant(&right) => (left.unit.clone(), 1.0),
            _ => (measured.unit.clone(), measured.scale),
        };
        let text = format!("{}, {} {}", left.operand_text(), operator.in_words(), right.operand_text());
        Program { node: Node::Arithmetic(operator, Box::new(left), Box::new(right)), text, unit, scale }
    }

    pub fn compare(comparison: Comparison, left: Program, right: Program) -> Program {
        let text = format!("whether {} {} {}", left.operand_text(), comparison.in_words(), right.operand_text());
        Program::new(Node::Compare(comparison, Box::new(left), Box::new(right)), text)
    }

    pub fn magnitude(self) -> Program {
        let text = format!("the size of {}", self.operand_text());
        Program { text, unit: self.unit.clone(), scale: self.scale, node: Node::Magnitude(Box::new(self)) }
    }

    /// `part / whole`, as a percentage.
    pub fn share(part: Program, whole: Program) -> Program {
        Program::arithmetic(Operator::Divide, part, whole).measured_in(Unit::Percent, 1.0)
    }

    /// `(to - from) / from`, as a percentage.
    pub fn growth(from: Program, to: Program) -> Program {
        let text = format!("percent change from {} to {}", from.operand_text(), to.operand_text());
        Program::share(Program::arithmetic(Operator::Subtract, to, from.clone()), from).worded(text)
    }

    /// The compound yearly rate that takes `from` to `to`.
    pub fn compound_growth(from: Program, to: Program, years: f64) -> Program {
        let (start, end) = (from.operand_text(), to.operand_text());
        let exponent = Program::arithmetic(Operator::Divide, Program::constant(1.0), Program::constant(years));
        let yearly = Program::arithmetic(Operator::Power, Program::arithmetic(Operator::Divide, to, from), exponent);
        Program::arithmetic(Operator::Subtract, yearly, Program::constant(1.0))
            .measured_in(Unit::Percent, 1.0)
            .worded(format!("compound annual growth over {years} years from {start} to {end}"))
    }

    /// The programs that this one computes with.
    pub fn operands(&self) -> Vec<&Program> {
        match &self.node {
            Node::Query(_) | Node::Sql(_) | Node::Constant(_) => Vec::new(),
            Node::Arithmetic(_, left, right) | Node::Compare(_, left, right) => vec![left, right],
            Node::Magnitude(inner) => vec![inner],
            Node::Labelled(parts) | Node::Winner(_, parts) => parts.iter().map(|(_, part)| part).collect(),
        }
    }

    /// The SQL that computes this program.
    pub fn sql(&self) -> String {
        sql::program(self)
    }

    fn operand_text(&self) -> String {
        if self.operands().is_empty() { self.text.clone() } else { format!("({})", self.text) }
    }
}
