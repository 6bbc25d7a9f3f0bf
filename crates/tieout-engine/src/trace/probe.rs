//! Evidence for plans over large database tables, whose rows must not be fetched to be gathered.
//!
//! Carriers are the rows' keys, as text. In place of gathering them, each mark becomes a *probe*: a query for the keys
//! that it cites, which the database counts and lists the first of.

use datafusion::common::{Column, NullEquality, not_impl_err};
use datafusion::error::Result;
use datafusion::functions_aggregate::expr_fn::count;
use datafusion::logical_expr::{Distinct, Expr, Join, JoinConstraint, JoinType, LogicalPlan, LogicalPlanBuilder, lit};
use tieout_core::{Outcome, Value};

use super::annotate::{Annotator, own_columns};
use super::lineage::{Known, Mark};
use super::{CellColumn, Records, Remark, Trace, scans};
use crate::RunError;

const MOST_KEYS: usize = 1_000;

/// A mark, and the plan whose rows its carrier reads.
struct Probe {
    mark: Mark,
    rows: LogicalPlan,
}

/// Runs the probes of a plan through `run`. Fails on a plan that it cannot follow.
pub fn probe(
    plan: &LogicalPlan,
    known: &Known,
    run: impl Fn(LogicalPlan) -> Result<Outcome, RunError>,
) -> Result<Trace, RunError> {
    let (probes, is_exact) = probes(plan, known)?;
    let mut trace = Trace::default();
    let mut done = Vec::new();
    for Probe { mark, rows } in probes {
        match mark {
            Mark::Cells { of, carrier, .. } | Mark::Labels { of, carrier } => {
                let keys = keys(rows, carrier)?;
                if !done.contains(&(of, keys.clone())) {
                    trace.cite(records(of, &keys, is_exact, &run)?);
                    done.push((of, keys));
                }
            }
            Mark::Skipped { of, carrier } if is_exact => match counted(&keys(rows, carrier)?, &run)? {
                0 => {}
                rows => trace.remark(Remark::Skipped { rows, columns: of }),
            },
            Mark::Known(traced) => trace.absorb(&traced.trace),
            Mark::Tangled(of) => trace.columns.extend([of]),
            Mark::Skipped { .. } | Mark::Among(_) => {}
        }
    }
    Ok(trace)
}

/// Makes one list of the cells that several probes cite in a column of a file, so that a cell in both a part and its
/// whole counts once.
pub fn merge_records(
    trace: &mut Trace,
    run: impl Fn(LogicalPlan) -> Result<Outcome, RunError>,
) -> Result<(), RunError> {
    let in_files = |records: &Records| scans(&records.probe).iter().all(|table| table.stored().is_none());
    let mut merged: Vec<Records> = Vec::new();
    for next in &trace.records {
        match merged.iter_mut().find(|all| all.of == next.of && in_files(all) && in_files(next)) {
            Some(all) => {
                let both = LogicalPlanBuilder::from(all.probe.clone()).union_distinct(next.probe.clone())?.build()?;
                *all = records(next.of, &both, all.is_exact && next.is_exact, &run)?;
            }
            None => merged.push(next.clone()),
        }
    }
    trace.records = merged;
    Ok(())
}

type Runner<'a> = dyn Fn(LogicalPlan) -> Result<Outcome, RunError> + 'a;

fn records(of: CellColumn, keys: &LogicalPlan, is_exact: bool, run: &Runner) -> Result<Records, RunError> {
    let first = run(LogicalPlanBuilder::from(keys.clone()).limit(0, Some(MOST_KEYS))?.build()?)?;
    let count = if first.rows.len() < MOST_KEYS { first.rows.len() as u64 } else { counted(keys, run)? };
    Ok(Records {
        of,
        keys: first.rows.iter().flatten().map(Value::to_string).collect(),
        count,
        is_exact,
        probe: keys.clone(),
    })
}

fn counted(keys: &LogicalPlan, run: &Runner) -> Result<u64, RunError> {
    let plan = LogicalPlanBuilder::from(keys.clone()).aggregate(Vec::<Expr>::new(), [count(lit(1))])?.build()?;
    Ok(run(plan)?.single().and_then(Value::as_number).unwrap_or(0.0) as u64)
}

fn keys(rows: LogicalPlan, carrier: Expr) -> Result<LogicalPlan> {
    // Only a join repeats a row. The rows of a view have no key to tell them apart.
    let tables = scans(&rows);
    let may_repeat = tables.len() > 1 && tables.iter().all(|table| table.stored().is_none_or(|at| !at.key.is_empty()));
    let keys = LogicalPlanBuilder::from(rows).filter(carrier.clone().is_not_null())?.project([carrier.alias("key")])?;
    if may_repeat { keys.distinct()?.build() } else { keys.build() }
}

/// The probes, and whether every cell that they find went into the result.
fn probes(plan: &LogicalPlan, known: &Known) -> Result<(Vec<Probe>, bool)> {
    let mut annotator = Annotator::with_keys(known);
    let chain: Vec<&LogicalPlan> =
        std::iter::successors(Some(plan), |node| <[_; 1]>::try_from(node.inputs()).ok().map(|[input]| input)).collect();
    let is_grouping = |node: &&LogicalPlan| matches!(node, LogicalPlan::Aggregate(_) | LogicalPlan::Distinct(_));
    let Some(lowest) = chain.iter().rposition(is_grouping) else {
        let node = annotator.node(plan, false)?;
        let marks = node.columns.into_iter().flat_map(|lineage| lineage.marks).chain(node.decisive);
        return Ok((marks.map(|mark| Probe { mark, rows: node.plan.clone() }).collect(), true));
    };
    let (input, keys, calls) = match chain[lowest] {
        LogicalPlan::Aggregate(grouping) => {
            (&grouping.input, grouping.group_expr.clone(), grouping.aggr_expr.as_slice())
        }
        LogicalPlan::Distinct(Distinct::All(input)) => (input, own_columns(input), [].as_slice()),
        other => return not_impl_err!("evidence through {}", other.display()),
    };
    let outputs = chain[lowest].schema().columns();
    let node = annotator.node(input, false)?;
    let summarizer = annotator.summarizer(input, &node);
    let groups = Groups { above: &chain[..=lowest], rows: &node.plan };
    let matched: Vec<(Expr, Column)> = keys.iter().cloned().zip(outputs.iter().cloned()).collect();
    let mut cited = vec![(node.decisive.clone(), matched.clone())];
    if calls.is_empty() {
        cited.push((summarizer.scope.of_all(&keys)?.marks, matched.clone()));
    }
    for (call, output) in calls.iter().zip(&outputs[keys.len().min(outputs.len())..]) {
        let Expr::AggregateFunction(call) = call.clone().unalias_nested().data else {
            return not_impl_err!("evidence through {call}");
        };
        let contribution =
            summarizer.contribution(call.func.name(), &call.params.args, call.params.filter.as_deref())?;
        let peak = contribution.peak.map(|(_, value)| (value, output.clone()));
        let (skipped, marks) = contribution.marks.into_iter().partition(|mark| matches!(mark, Mark::Skipped { .. }));
        cited.extend([(skipped, matched.clone()), (marks, matched.iter().cloned().chain(peak).collect())]);
    }
    let (mut probes, mut is_exact) = (Vec::new(), true);
    for (marks, matched) in cited.into_iter().filter(|(marks, _)| !marks.is_empty()) {
        let (rows, is_narrowed) = groups.kept_rows(&matched, matched.len() > keys.len())?;
        is_exact &= is_narrowed;
        probes.extend(marks.into_iter().map(|mark| Probe { mark, rows: rows.clone() }));
    }
    // Single values that the result computes with.
    let above = chain[..lowest].iter().filter(|step| matches!(step, LogicalPlan::Projection(_)));
    for subquery in above.flat_map(|step| crate::engine::single_values_in(step)) {
        probes
            .extend(known.get(&subquery).map(|traced| Probe { mark: Mark::Known(traced.clone()), rows: plan.clone() }));
    }
    Ok((probes, is_exact))
}

/// An aggregate, with the steps above it from the top down, and its input with carriers.
struct Groups<'a> {
    above: &'a [&'a LogicalPlan],
    rows: &'a LogicalPlan,
}

impl Groups<'_> {
    /// The input rows whose values match columns of a group that the steps above kept, and whether no step
    /// higher still drops groups.
    fn kept_rows(&self, matched: &[(Expr, Column)], has_peak: bool) -> Result<(LogicalPlan, bool)> {
        let has_columns = |step: &&&LogicalPlan| matched.iter().all(|(_, column)| step.schema().has_column(column));
        let top = self.above.len() - self.above.iter().rev().take_while(has_columns).count();
        let drops = |steps: &[&LogicalPlan]| {
            steps
                .iter()
                .any(|step| matches!(step, LogicalPlan::Filter(_) | LogicalPlan::Limit(_) | LogicalPlan::Aggregate(_)))
        };
        let is_narrowed = !drops(&self.above[..top]);
        if matched.is_empty() || !has_peak && !drops(&self.above[top..self.above.len() - 1]) {
            return Ok((self.rows.clone(), is_narrowed));
        }
        let name = |index: usize| Column::from_name(format!("__group_{index}"));
        let renamed =
            matched.iter().enumerate().map(|(index, (_, column))| Expr::from(column.clone()).alias(name(index).name));
        let kept = LogicalPlanBuilder::from(self.above[top].clone()).project(renamed)?.build()?;
        let on = matched
            .iter()
            .enumerate()
            .map(|(index, (value, _))| (value.clone().unalias(), name(index).into()))
            .collect();
        let join = Join::try_new(
            self.rows.clone().into(),
            kept.into(),
            on,
            None,
            JoinType::Inner,
            JoinConstraint::On,
            NullEquality::NullEqualsNull,
            false,
        )?;
        Ok((LogicalPlan::Join(join), is_narrowed))
    }
}
