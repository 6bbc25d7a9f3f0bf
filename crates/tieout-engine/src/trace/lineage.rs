//! Which cells an expression's value comes from.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::common::DFSchemaRef;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::error::Result;
use datafusion::logical_expr::expr::{Case, Exists, InSubquery};
use datafusion::logical_expr::{Expr, LogicalPlan, lit};
use tieout_core::{Column, Kind, Role, Table};

use super::gather::Counter;
use super::{CellColumn, named_columns};
use crate::Traced;

/// The subqueries that have run.
pub type Known = HashMap<LogicalPlan, Arc<Traced>>;

#[derive(Debug, Clone)]
pub enum Mark {
    /// Cells of a column, in the rows that the carrier holds.
    Cells { of: CellColumn, carrier: Expr, has_gaps: bool },
    /// Cells that name a group. They are cited only where the result has no other cells, as in a list of groups.
    Labels { of: CellColumn, carrier: Expr },
    /// Rows that an aggregate left out, since one of these columns is missing.
    Skipped { of: Vec<CellColumn>, carrier: Expr },
    /// The evidence of a subquery.
    Known(Arc<Traced>),
    /// The number of candidates for a rank or peak.
    Among(Counter),
    /// A column that is used in a way that cannot be followed.
    Tangled(CellColumn),
}

impl Mark {
    pub fn carrier_mut(&mut self) -> Option<&mut Expr> {
        match self {
            Mark::Cells { carrier, .. } | Mark::Labels { carrier, .. } | Mark::Skipped { carrier, .. } => Some(carrier),
            Mark::Known(_) | Mark::Among(_) | Mark::Tangled(_) => None,
        }
    }

    pub fn carried(mut self, by: impl FnOnce(Expr) -> Expr) -> Mark {
        if let Some(carrier) = self.carrier_mut() {
            *carrier = by(std::mem::take(carrier));
        }
        self
    }

    /// This mark, in the rows where the condition holds.
    pub fn when(self, condition: &Expr) -> Mark {
        self.carried(|carrier| Expr::Case(Case::new(None, vec![(condition.clone().into(), carrier.into())], None)))
    }

    pub fn into_label(self) -> Mark {
        match self {
            Mark::Cells { of, carrier, .. } => Mark::Labels { of, carrier },
            other => other,
        }
    }

    pub fn into_tangled(self) -> Option<Mark> {
        match self {
            Mark::Cells { of, .. } | Mark::Labels { of, .. } => Some(Mark::Tangled(of)),
            Mark::Skipped { .. } => None,
            other => Some(other),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Lineage {
    pub marks: Vec<Mark>,
    /// Whether the value is an aggregate or a rank. A filter on such a value cites it; a filter on a cell does not.
    pub computed: bool,
}

impl Lineage {
    pub fn computed(marks: Vec<Mark>) -> Lineage {
        Lineage { marks, computed: true }
    }

    pub fn extend(&mut self, other: Lineage) {
        self.marks.extend(other.marks);
        self.computed |= other.computed;
    }

    fn when(self, condition: &Expr) -> Lineage {
        Lineage { marks: self.marks.into_iter().map(|mark| mark.when(condition)).collect(), ..self }
    }
}

/// The columns that a node's expressions can read.
pub struct Scope<'a> {
    pub schema: &'a DFSchemaRef,
    pub columns: &'a [Lineage],
    pub known: &'a Known,
}

impl Scope<'_> {
    pub fn of(&self, expr: &Expr) -> Result<Lineage> {
        let mut lineage = Lineage::default();
        match expr {
            Expr::Column(column) => return Ok(self.columns[self.schema.index_of_column(column)?].clone()),
            Expr::Case(case) => return self.of_case(case),
            Expr::ScalarFunction(call) if call.name() == "coalesce" => {
                let choices = call.args.iter().map(|value| (value.clone().is_not_null(), value));
                return self.of_first_choice(choices);
            }
            Expr::ScalarSubquery(subquery)
            | Expr::Exists(Exists { subquery, .. })
            | Expr::InSubquery(InSubquery { subquery, .. }) => match self.known.get(&subquery.subquery) {
                Some(traced) => lineage.marks.push(Mark::Known(traced.clone())),
                None => lineage.marks.extend(named_columns(&subquery.subquery).into_iter().map(Mark::Tangled)),
            },
            _ => {}
        }
        expr.apply_children(|child| {
            lineage.extend(self.of(child)?);
            Ok(TreeNodeRecursion::Continue)
        })?;
        Ok(lineage)
    }

    pub fn of_all<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Lineage> {
        let mut lineage = Lineage::default();
        for expr in exprs {
            lineage.extend(self.of(expr)?);
        }
        Ok(lineage)
    }

    /// The aggregates and ranks that a condition tests.
    pub fn computed_in(&self, condition: &Expr) -> Result<Vec<Mark>> {
        let mut tested: Vec<_> =
            condition.column_refs().into_iter().map(|c| self.schema.index_of_column(c)).collect::<Result<_>>()?;
        tested.sort_unstable();
        let computed = tested.into_iter().map(|column| &self.columns[column]).filter(|lineage| lineage.computed);
        Ok(computed.flat_map(|lineage| lineage.marks.clone()).collect())
    }

    /// The cells of the branch taken, or those of the conditions where every branch is a constant.
    fn of_case(&self, case: &Case) -> Result<Lineage> {
        if has_constant_branches(case) {
            return self.of_all(case.expr.iter().chain(case.when_then_expr.iter().map(|(when, _)| when)).map(|e| &**e));
        }
        let condition =
            |when: &Expr| case.expr.as_ref().map_or(when.clone(), |value| Expr::clone(value).eq(when.clone()));
        let branches = case.when_then_expr.iter().map(|(when, then)| (condition(when), &**then));
        self.of_first_choice(branches.chain(case.else_expr.iter().map(|value| (lit(true), &**value))))
    }

    fn of_first_choice<'e>(&self, choices: impl Iterator<Item = (Expr, &'e Expr)>) -> Result<Lineage> {
        let mut lineage = Lineage::default();
        let mut none_before: Option<Expr> = None;
        for (condition, value) in choices {
            let and_none_before = |condition: Expr| none_before.iter().cloned().fold(condition, Expr::and);
            lineage.extend(self.of(value)?.when(&and_none_before(condition.clone())));
            none_before = Some(and_none_before(condition.is_not_true()));
        }
        Ok(lineage)
    }
}

fn has_constant_branches(case: &Case) -> bool {
    let mut branches = case.when_then_expr.iter().map(|(_, then)| then).chain(&case.else_expr);
    branches.all(|value| is_constant(value))
}

/// Whether the value is picked from constants, as in `CASE WHEN ... THEN 1 END`: aggregating it counts rows.
pub fn is_constant(value: &Expr) -> bool {
    match value {
        Expr::Literal(..) => true,
        Expr::Cast(cast) => is_constant(&cast.expr),
        Expr::Negative(inner) => is_constant(inner),
        Expr::Case(case) => has_constant_branches(case),
        _ => false,
    }
}

/// The column that best says which row is which: the first that is never missing and never repeats, or else the
/// identifier or text that comes nearest.
pub fn naming_column(table: &Table) -> Option<usize> {
    let merit = |(_, column): &(usize, &Column)| {
        let names = column.role == Role::Identifier || column.kind == Kind::Text;
        (names && column.profile.missing == 0, column.profile.missing == 0, column.profile.distinct)
    };
    table.columns.iter().enumerate().rev().max_by_key(merit).map(|(index, _)| index)
}
