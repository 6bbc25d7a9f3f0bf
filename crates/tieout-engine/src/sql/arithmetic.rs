//! Makes quotients, means and medians floating point, whoever wrote the SQL: on integers and decimals they truncate.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::DFSchema;
use datafusion::error::Result;
use datafusion::logical_expr::planner::{ExprPlanner, PlannerResult, RawAggregateExpr, RawBinaryExpr, RawWindowExpr};
use datafusion::logical_expr::{Expr, ExprSchemable, cast};
use datafusion::sql::sqlparser::ast::BinaryOperator;

#[derive(Debug)]
pub struct TrueArithmetic;

impl ExprPlanner for TrueArithmetic {
    fn plan_binary_op(&self, raw: RawBinaryExpr, schema: &DFSchema) -> Result<PlannerResult<RawBinaryExpr>> {
        let is_number = |operand: &Expr| operand.get_type(schema).is_ok_and(|data_type| data_type.is_numeric());
        if raw.op != BinaryOperator::Divide || !is_number(&raw.left) || !is_number(&raw.right) {
            return Ok(PlannerResult::Original(compared_as_floats(raw, schema)));
        }
        Ok(PlannerResult::Planned(double(raw.left) / double(raw.right)))
    }

    fn plan_aggregate(&self, raw: RawAggregateExpr) -> Result<PlannerResult<RawAggregateExpr>> {
        Ok(PlannerResult::Original(RawAggregateExpr { args: arguments(raw.func.name(), raw.args), ..raw }))
    }

    fn plan_window(&self, raw: RawWindowExpr) -> Result<PlannerResult<RawWindowExpr>> {
        Ok(PlannerResult::Original(RawWindowExpr { args: arguments(raw.func_def.name(), raw.args), ..raw }))
    }
}

/// A computed float that is turned into a decimal gains digits, so that a value would differ from its own median.
fn compared_as_floats(raw: RawBinaryExpr, schema: &DFSchema) -> RawBinaryExpr {
    use BinaryOperator::{Eq, Gt, GtEq, Lt, LtEq, NotEq};
    let is_decimal = |operand: &Expr| matches!(operand.get_type(schema), Ok(DataType::Decimal128(..)));
    let is_computed = |operand: &Expr| {
        !matches!(operand, Expr::Literal(..)) && matches!(operand.get_type(schema), Ok(DataType::Float64))
    };
    match raw.op {
        Eq | NotEq | Gt | GtEq | Lt | LtEq if is_decimal(&raw.left) && is_computed(&raw.right) => {
            RawBinaryExpr { left: double(raw.left), ..raw }
        }
        Eq | NotEq | Gt | GtEq | Lt | LtEq if is_computed(&raw.left) && is_decimal(&raw.right) => {
            RawBinaryExpr { right: double(raw.right), ..raw }
        }
        _ => raw,
    }
}

fn arguments(function: &str, arguments: Vec<Expr>) -> Vec<Expr> {
    if matches!(function, "avg" | "median") { arguments.into_iter().map(double).collect() } else { arguments }
}

fn double(value: Expr) -> Expr {
    match &value {
        Expr::Cast(inner) if inner.field.data_type() == &DataType::Float64 => value,
        _ => cast(value, DataType::Float64),
    }
}
