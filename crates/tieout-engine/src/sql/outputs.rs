//! Mends two ways of naming a query's columns that other databases accept and DataFusion does not.

use std::convert::Infallible;
use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{
    Expr, Ident, OrderBy, OrderByKind, Query, Select, SelectItem, SetExpr, Statement, Value, VisitMut, VisitorMut,
};

pub fn mend(statement: &mut Statement) {
    let ControlFlow::Continue(()) = statement.visit(&mut Mender);
}

struct Mender;

impl VisitorMut for Mender {
    type Break = Infallible;

    /// In `SELECT SUM(x) AS x ... ORDER BY SUM(x)` the second `x` would be the sum, so it sorts by position instead.
    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<Infallible> {
        if let SetExpr::Select(select) = &*query.body
            && let Some(OrderBy { kind: OrderByKind::Expressions(keys), .. }) = &mut query.order_by
            && let Some(values) = select.projection.iter().map(value_of).collect::<Option<Vec<_>>>()
        {
            for key in keys.iter_mut().filter(|key| !matches!(key.expr, Expr::Identifier(_) | Expr::Value(_))) {
                if let Some(position) = values.iter().position(|value| **value == key.expr) {
                    key.expr = Expr::value(Value::Number((position + 1).to_string(), false));
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// A column that repeats an earlier one's name gets its position added to it.
    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<Infallible> {
        let mut names = Vec::new();
        for (position, item) in (1..).zip(&mut select.projection) {
            let name = match &*item {
                SelectItem::ExprWithAlias { alias: name, .. } | SelectItem::UnnamedExpr(Expr::Identifier(name)) => {
                    name.value.clone()
                }
                other => other.to_string(),
            };
            if let Some(expr) = value_of(item).filter(|_| names.contains(&name)).cloned() {
                *item = SelectItem::ExprWithAlias { expr, alias: Ident::with_quote('"', format!("{name}_{position}")) };
            }
            names.push(name);
        }
        ControlFlow::Continue(())
    }
}

fn value_of(item: &SelectItem) -> Option<&Expr> {
    match item {
        SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } => Some(expr),
        _ => None,
    }
}
