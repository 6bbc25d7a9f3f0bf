//! Sends as much of a plan as it can to the database that holds a large table.
//!
//! The largest parts of the optimized plan that [`writer`] can put into the database's SQL, with the same meaning,
//! run there. DataFusion computes the rest from their rows.

mod expression;
mod postgres;
mod remote;
mod writer;

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::datasource::provider_as_source;
use datafusion::error::Result;
use datafusion::logical_expr::utils::{conjunction, split_conjunction};
use datafusion::logical_expr::{Expr, Filter, LogicalPlan, LogicalPlanBuilder, Projection, Sort};
use tieout_core::Database;

pub use postgres::connect;

use self::remote::RemoteQuery;
use self::writer::{Writer, is_ordered};
use crate::provider::CatalogTable;

/// Whether the plan reads a table that stays in its database. Its subqueries do not count.
pub(crate) fn reads_large_table(plan: &LogicalPlan) -> bool {
    let is_large = |node: &LogicalPlan| Ok(scanned(node).is_some_and(|scan| scan.table().scan.is_none()));
    plan.exists(is_large).unwrap_or(false)
}

fn scanned(node: &LogicalPlan) -> Option<CatalogTable> {
    match node {
        LogicalPlan::TableScan(scan) => CatalogTable::scanned_by(scan),
        _ => None,
    }
}

pub(crate) fn push_down(plan: LogicalPlan) -> Result<LogicalPlan> {
    let pushed = plan.transform_down(|node| {
        let replaced = match &node {
            // Order does not outlast a subquery, so the few rows that the database keeps are sorted again.
            LogicalPlan::Sort(sort) if sort.fetch.is_some() => {
                remote(&node)?.map(|rows| LogicalPlan::Sort(Sort { input: rows.into(), ..sort.clone() }))
            }
            _ if is_ordered(&node) => None,
            LogicalPlan::Filter(filter) => remote(&node)?.map_or_else(|| partly_remote(filter), |all| Ok(Some(all)))?,
            _ => remote(&node)?,
        };
        Ok(replaced.map_or(Transformed::no(node), Transformed::yes))
    });
    Ok(pushed?.data)
}

/// Sends those of a filter's conditions that the database can test.
fn partly_remote(filter: &Filter) -> Result<Option<LogicalPlan>> {
    let Some(database) = database_of(&filter.input) else { return Ok(None) };
    let filtered = |conditions: Vec<Expr>, input: Arc<LogicalPlan>| {
        conjunction(conditions).and_then(|condition| Filter::try_new(condition, input).ok()).map(LogicalPlan::Filter)
    };
    let can_send = |condition: &Expr| {
        let alone = filtered(vec![condition.clone()], filter.input.clone());
        alone.is_some_and(|alone| Writer { database: &database }.select(&alone).is_some())
    };
    let (sent, kept) = split_conjunction(&filter.predicate).into_iter().cloned().partition(can_send);
    let Some(sent) = filtered(sent, filter.input.clone()) else { return Ok(None) };
    Ok(remote(&sent)?.and_then(|rows| filtered(kept, rows.into())))
}

/// A plan with the same columns that has the database compute them, if it can.
fn remote(plan: &LogicalPlan) -> Result<Option<LogicalPlan>> {
    let Some(database) = database_of(plan) else { return Ok(None) };
    let Some(sql) = (Writer { database: &database }).select(plan) else { return Ok(None) };
    let Some(query) = RemoteQuery::new(database, sql, plan.schema()) else { return Ok(None) };
    let scan = LogicalPlanBuilder::scan("remote", provider_as_source(Arc::new(query)), None)?.build()?;
    let named = scan.schema().columns().into_iter().zip(plan.schema().columns());
    let exprs = named.map(|(column, name)| Expr::Column(column).alias_qualified(name.relation, name.name)).collect();
    Ok(Some(LogicalPlan::Projection(Projection::try_new(exprs, scan.into())?)))
}

/// The database of the plan's largest stored table.
fn database_of(plan: &LogicalPlan) -> Option<Arc<dyn Database>> {
    let scans = crate::trace::scans(plan);
    let stored = scans.iter().filter_map(|scan| Some((scan.table().rows, scan.stored()?)));
    stored.max_by_key(|(rows, _)| *rows).map(|(_, stored)| stored.database.clone())
}
