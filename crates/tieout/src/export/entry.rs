//! Formulas, each with the value that it gives.

use tieout_core::Value;
use tieout_core::program::{Comparison, Operator};

/// A value, and the formula that gives it if there is one.
#[derive(Debug, Clone)]
pub struct Entry {
    pub formula: Option<String>,
    pub value: Value,
}

impl Entry {
    pub fn plain(value: Value) -> Entry {
        Entry { formula: None, value }
    }

    pub fn live(formula: String, value: impl Into<Value>) -> Entry {
        Entry { formula: Some(formula), value: value.into() }
    }

    pub fn number(number: f64) -> Entry {
        Entry::live(if number < 0.0 { format!("({number})") } else { number.to_string() }, number)
    }

    pub fn arithmetic(self, operator: Operator, right: Entry) -> Option<Entry> {
        let sign = match operator {
            Operator::Add => '+',
            Operator::Subtract => '-',
            Operator::Multiply => '*',
            Operator::Divide => '/',
            Operator::Power => '^',
        };
        let value = operator.apply(self.value.as_number()?, right.value.as_number()?)?;
        Some(Entry::live(format!("({}{sign}{})", self.formula?, right.formula?), value))
    }

    pub fn compare(self, comparison: Comparison, right: Entry) -> Option<Entry> {
        let holds = comparison.holds(self.value.as_number()?.total_cmp(&right.value.as_number()?));
        Some(Entry::live(format!("({}{}{})", self.formula?, comparison.sign(), right.formula?), holds))
    }

    pub fn magnitude(self) -> Option<Entry> {
        Some(Entry::live(format!("ABS({})", self.formula?), self.value.as_number()?.abs()))
    }

    pub fn gives(&self, expected: &Value) -> bool {
        match (&self.value, expected) {
            (Value::Number(a), Value::Number(b)) => (a - b).abs() <= 1e-9 * a.abs().max(b.abs()).max(1e-3),
            (value @ (Value::Text(_) | Value::Bool(_)), _) => value == expected,
            _ => false,
        }
    }
}
