//! Tells a result that the query itself spells out, as `SELECT 42 FROM orders` does, from one that the data decides.

use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::{Distinct, Expr, LogicalPlan};

use crate::trace::scanned_tables;

/// Aggregates that give back a constant whatever the rows are.
const CHOOSING: [&str; 6] = ["min", "max", "avg", "median", "first_value", "last_value"];

/// Whether no column of the result depends on the data.
pub fn is_constant(plan: &LogicalPlan) -> bool {
    columns(plan).into_iter().all(|is_constant| is_constant)
}

fn columns(plan: &LogicalPlan) -> Vec<bool> {
    let width = plan.schema().fields().len();
    if scanned_tables(plan).is_empty() {
        return vec![true; width];
    }
    let over = |input: &LogicalPlan, exprs: Vec<&Expr>| {
        let constants = columns(input);
        exprs.into_iter().map(|expr| is_fixed(expr, input, &constants)).collect::<Vec<_>>()
    };
    let mut found = match plan {
        LogicalPlan::Projection(node) => over(&node.input, node.expr.iter().collect()),
        LogicalPlan::Aggregate(node) => over(&node.input, node.group_expr.iter().chain(&node.aggr_expr).collect()),
        LogicalPlan::Filter(_)
        | LogicalPlan::Sort(_)
        | LogicalPlan::Limit(_)
        | LogicalPlan::SubqueryAlias(_)
        | LogicalPlan::Window(_)
        | LogicalPlan::Distinct(Distinct::All(_)) => plan.inputs().into_iter().flat_map(columns).collect(),
        // The data may choose among the labels of a union, or among listed values that are joined to it.
        _ => Vec::new(),
    };
    found.resize(width, false);
    found
}

fn is_fixed(expr: &Expr, input: &LogicalPlan, constants: &[bool]) -> bool {
    let varies = expr.exists(|part| {
        Ok(match part {
            Expr::Column(column) => !input.schema().index_of_column(column).is_ok_and(|index| constants[index]),
            Expr::AggregateFunction(call) => !CHOOSING.contains(&call.func.name()),
            Expr::ScalarSubquery(query) => !is_constant(&query.subquery),
            Expr::Exists(test) => !scanned_tables(&test.subquery.subquery).is_empty(),
            Expr::InSubquery(test) => !scanned_tables(&test.subquery.subquery).is_empty(),
            Expr::SetComparison(_) | Expr::OuterReferenceColumn(..) => true,
            _ => false,
        })
    });
    !varies.unwrap_or(true)
}
