//! Rebuilds a plan with carriers beside its columns, and reads the evidence from its result.

use std::collections::BTreeMap;
use std::sync::Arc;

use datafusion::arrow::array::{Array, AsArray, RecordBatch};
use datafusion::arrow::datatypes::{DataType, UInt64Type};
use datafusion::common::{Column, ScalarValue, not_impl_err};
use datafusion::error::Result;
use datafusion::logical_expr::{
    Aggregate, Distinct, Expr, Filter, Join, JoinType, LogicalPlan, LogicalPlanBuilder, Projection, Sort,
    SubqueryAlias, TableScan, Union, Window, lit,
};

use super::gather::{Arena, Counter};
use super::lineage::{Known, Lineage, Mark, Scope, naming_column};
use super::summary::Summarizer;
use super::{CellColumn, Remark, RowSet, Trace};
use crate::provider::CatalogTable;

/// A plan that gives the columns of the original, then carriers.
pub struct Annotated {
    root: Node,
    arena: Arena,
}

/// Fails on a plan that it cannot follow, such as a recursive one.
pub fn annotate(plan: &LogicalPlan, known: &Known) -> Result<Annotated> {
    let mut annotator = Annotator { known, arena: Arena::default(), carriers: 0, has_keys: false };
    let root = annotator.node(plan, false)?;
    Ok(Annotated { root: annotator.project(root, own_columns(plan))?, arena: annotator.arena })
}

impl Annotated {
    pub fn plan(&self) -> &LogicalPlan {
        &self.root.plan
    }

    pub fn read(&self, batches: &[RecordBatch]) -> Result<Trace> {
        let shown = self.root.columns.iter().enumerate();
        let shown = shown.flat_map(|(column, lineage)| lineage.marks.iter().map(move |mark| (mark, Some(column))));
        let (mut trace, mut labels) = (Trace::default(), BTreeMap::new());
        for (mark, column) in shown.chain(self.root.decisive.iter().map(|mark| (mark, None))) {
            match mark {
                Mark::Cells { of, carrier, .. } => {
                    self.resolve(batches, carrier, column, trace.cells.entry(*of).or_default())?
                }
                Mark::Labels { of, carrier } => {
                    self.resolve(batches, carrier, column, labels.entry(*of).or_default())?
                }
                Mark::Skipped { of, carrier } => {
                    let mut rows = RowSet::default();
                    self.resolve(batches, carrier, None, &mut rows)?;
                    if !rows.is_empty() {
                        trace.remark(Remark::Skipped { rows: rows.len(), columns: of.clone() });
                    }
                }
                Mark::Known(traced) => trace.absorb(&traced.trace),
                Mark::Among(counter) if counter.count() > 1 => trace.remark(Remark::Among(counter.count())),
                Mark::Among(_) => {}
                Mark::Tangled(of) => trace.columns.extend([of]),
            }
        }
        if trace.cells.values().all(RowSet::is_empty) {
            trace.cells = labels;
        }
        Ok(trace)
    }

    /// Adds a carrier's rows, except beside a missing value of `column`.
    fn resolve(&self, batches: &[RecordBatch], carrier: &Expr, column: Option<usize>, rows: &mut RowSet) -> Result<()> {
        let Expr::Column(carrier) = carrier else {
            return not_impl_err!("a carrier that is not a column");
        };
        let position = self.root.plan.schema().index_of_column(carrier)?;
        let carriers = batches.iter().flat_map(|batch| {
            let carriers = batch.column(position).as_primitive::<UInt64Type>().iter().enumerate();
            let is_shown = move |row: usize| column.is_none_or(|column| batch.column(column).is_valid(row));
            carriers.filter_map(move |(row, carrier)| carrier.filter(|_| is_shown(row)))
        });
        self.arena.resolve(carriers, rows);
        Ok(())
    }
}

/// One step of the annotated plan. Carriers are expressions over its output.
pub struct Node {
    pub plan: LogicalPlan,
    /// For each column of the original step.
    pub columns: Vec<Lineage>,
    /// What a count of these rows cites.
    naming: Vec<Mark>,
    /// The values that won each row its place, by a rank, a limit or a condition on groups.
    pub decisive: Vec<Mark>,
    /// The rows of the largest table below.
    size: u64,
}

impl Node {
    fn carriers(&mut self) -> impl Iterator<Item = &mut Expr> {
        let columns = self.columns.iter_mut().flat_map(|lineage| &mut lineage.marks);
        columns.chain(&mut self.naming).chain(&mut self.decisive).filter_map(Mark::carrier_mut)
    }
}

pub struct Annotator<'a> {
    known: &'a Known,
    arena: Arena,
    carriers: usize,
    /// Carriers are keys, and the plan gains nothing that a database could not run.
    has_keys: bool,
}

pub fn own_columns(plan: &LogicalPlan) -> Vec<Expr> {
    plan.schema().columns().into_iter().map(Expr::Column).collect()
}

fn filtered(plan: LogicalPlan, conditions: Vec<Expr>) -> Result<LogicalPlan> {
    match conditions.into_iter().reduce(Expr::and) {
        Some(condition) => Ok(LogicalPlan::Filter(Filter::try_new(condition, plan.into())?)),
        None => Ok(plan),
    }
}

impl Annotator<'_> {
    pub fn with_keys(known: &Known) -> Annotator<'_> {
        Annotator { known, arena: Arena::default(), carriers: 0, has_keys: true }
    }

    /// `is_cut` says that only the first rows of this step are used.
    pub fn node(&mut self, plan: &LogicalPlan, is_cut: bool) -> Result<Node> {
        match plan {
            LogicalPlan::TableScan(scan) => self.scan(scan),
            LogicalPlan::Projection(projection) => {
                let input = self.node(&projection.input, is_cut)?;
                let scope = self.scope(&projection.input, &input);
                let columns = projection.expr.iter().map(|expr| scope.of(expr)).collect::<Result<_>>()?;
                self.project(Node { columns, ..input }, projection.expr.clone())
            }
            LogicalPlan::Filter(filter) => {
                let mut input = self.node(&filter.input, false)?;
                let tested = self.scope(&filter.input, &input).computed_in(&filter.predicate)?;
                input.decisive.extend(tested);
                Ok(Node { plan: filtered(input.plan, vec![filter.predicate.clone()])?, ..input })
            }
            LogicalPlan::Limit(limit) => {
                let input = self.node(&limit.input, true)?;
                Ok(Node { plan: plan.with_new_exprs(plan.expressions(), vec![input.plan])?, ..input })
            }
            LogicalPlan::Sort(sort) => self.sort(sort, is_cut || sort.fetch.is_some()),
            LogicalPlan::Aggregate(aggregate) => {
                self.aggregate(&aggregate.input, &aggregate.group_expr, &aggregate.aggr_expr)
            }
            LogicalPlan::Distinct(Distinct::All(input)) => self.aggregate(input, &own_columns(input), &[]),
            LogicalPlan::Window(window) => self.window(window),
            LogicalPlan::Join(join) => self.join(join),
            LogicalPlan::Union(union) => self.union(union),
            LogicalPlan::SubqueryAlias(alias) => self.alias(alias, is_cut),
            LogicalPlan::EmptyRelation(_) | LogicalPlan::Values(_) => {
                let columns = vec![Lineage::default(); plan.schema().fields().len()];
                Ok(Node { plan: plan.clone(), columns, naming: Vec::new(), decisive: Vec::new(), size: 0 })
            }
            other => not_impl_err!("evidence through {}", other.display()),
        }
    }

    fn scope<'s>(&'s self, original: &'s LogicalPlan, node: &'s Node) -> Scope<'s> {
        Scope { schema: original.schema(), columns: &node.columns, known: self.known }
    }

    pub fn summarizer<'s>(&'s self, original: &'s LogicalPlan, node: &'s Node) -> Summarizer<'s> {
        Summarizer {
            scope: self.scope(original, node),
            naming: &node.naming,
            arena: &self.arena,
            has_keys: self.has_keys,
            tallies: Vec::new(),
        }
    }

    fn fresh_name(&mut self) -> String {
        self.carriers += 1;
        format!("__carrier_{}", self.carriers)
    }

    /// Gives each distinct carrier a column, and returns the expressions that compute those columns.
    fn bind<'e>(&mut self, carriers: impl Iterator<Item = &'e mut Expr>) -> Vec<Expr> {
        let mut bound: Vec<(Expr, String)> = Vec::new();
        for carrier in carriers {
            let position = bound.iter().position(|(other, _)| other == carrier).unwrap_or_else(|| {
                bound.push((carrier.clone(), self.fresh_name()));
                bound.len() - 1
            });
            *carrier = Expr::Column(Column::from_name(&bound[position].1));
        }
        bound.into_iter().map(|(carrier, name)| carrier.alias(name)).collect()
    }

    /// Selects these expressions, then the node's carriers.
    fn project(&mut self, mut node: Node, mut exprs: Vec<Expr>) -> Result<Node> {
        exprs.extend(self.bind(node.carriers()));
        Ok(Node { plan: LogicalPlan::Projection(Projection::try_new(exprs, node.plan.into())?), ..node })
    }

    fn scan(&mut self, scan: &TableScan) -> Result<Node> {
        let Some(provider) = CatalogTable::scanned_by(scan) else {
            return not_impl_err!("evidence from {}", scan.table_name);
        };
        let name = self.fresh_name();
        let carrier = Expr::Column(Column::new(Some(scan.table_name.clone()), &name));
        let table = provider.table();
        let cells = |column: usize| Mark::Cells {
            of: CellColumn { table: provider.index, column },
            carrier: carrier.clone(),
            has_gaps: table.columns[column].profile.missing > 0,
        };
        let lineage = |column| Lineage { marks: vec![cells(column)], computed: false };
        let mut columns: Vec<_> = (0..table.columns.len()).map(lineage).collect();
        columns.resize(scan.projected_schema.fields().len(), Lineage::default());
        let (naming, size) = (naming_column(table).map(cells).into_iter().collect(), table.rows);
        let source =
            provider.with_positions(&name, if self.has_keys { DataType::Utf8 } else { DataType::UInt64 }).into_source();
        let plan = LogicalPlanBuilder::scan(scan.table_name.clone(), source, None)?.build()?;
        Ok(Node { plan, columns, naming, decisive: Vec::new(), size })
    }

    fn sort(&mut self, sort: &Sort, is_cut: bool) -> Result<Node> {
        let mut input = self.node(&sort.input, false)?;
        if is_cut && let Some(first_key) = sort.expr.first() {
            let keys = self.scope(&sort.input, &input).of_all(sort.expr.iter().map(|key| &key.expr))?;
            let counter = Counter::default();
            if !self.has_keys {
                input.plan = filtered(input.plan, vec![counter.tally(first_key.expr.clone())])?;
            }
            input.decisive.extend(keys.marks.into_iter().chain([Mark::Among(counter)]));
        }
        Ok(Node { plan: LogicalPlan::Sort(Sort { input: input.plan.into(), ..sort.clone() }), ..input })
    }

    fn aggregate(&mut self, original: &LogicalPlan, keys: &[Expr], calls: &[Expr]) -> Result<Node> {
        if self.has_keys || keys.iter().any(|key| matches!(key, Expr::GroupingSet(_))) {
            return not_impl_err!("evidence through these groups");
        }
        let input = self.node(original, false)?;
        let mut summarizer = self.summarizer(original, &input);
        let mut columns = Vec::new();
        for (_, key) in keys.iter().enumerate().filter(|(index, key)| !keys[..*index].contains(key)) {
            let Lineage { marks, computed } = summarizer.scope.of(key)?;
            let marks = marks.into_iter().map(|mark| summarizer.gathered(mark));
            // Under DISTINCT the keys are all that there is, so they are values rather than labels.
            let marks = if calls.is_empty() { marks.collect() } else { marks.map(Mark::into_label).collect() };
            columns.push(Lineage { marks, computed });
        }
        let naming = columns.iter().flat_map(|key| key.marks.clone()).collect();
        for call in calls {
            let Expr::AggregateFunction(call) = call.clone().unalias_nested().data else {
                return not_impl_err!("evidence through {call}");
            };
            columns.push(Lineage::computed(summarizer.of_aggregate(&call, keys.is_empty())?));
        }
        let decisive = input.decisive.iter().map(|mark| summarizer.gathered(mark.clone())).collect();
        let tallies = summarizer.tallies;
        let mut node = Node { plan: filtered(input.plan, tallies)?, columns, naming, decisive, size: input.size };
        let calls = calls.iter().cloned().chain(self.bind(node.carriers())).collect();
        Ok(Node { plan: LogicalPlan::Aggregate(Aggregate::try_new(node.plan.into(), keys.to_vec(), calls)?), ..node })
    }

    fn window(&mut self, window: &Window) -> Result<Node> {
        let mut input = self.node(&window.input, false)?;
        let mut summarizer = self.summarizer(&window.input, &input);
        let mut added = Vec::new();
        for call in &window.window_expr {
            let Expr::WindowFunction(call) = call.clone().unalias_nested().data else {
                return not_impl_err!("evidence through {call}");
            };
            added.push(Lineage::computed(summarizer.of_window(&call)?));
        }
        let tallies = summarizer.tallies;
        let carriers = added.iter_mut().flat_map(|lineage| &mut lineage.marks).filter_map(Mark::carrier_mut);
        let gathers = self.bind(carriers.filter(|carrier| matches!(carrier, Expr::WindowFunction(_))));
        let calls = window.window_expr.iter().cloned().chain(gathers).collect();
        input.columns.extend(added);
        Ok(Node { plan: LogicalPlan::Window(Window::try_new(calls, filtered(input.plan, tallies)?.into())?), ..input })
    }

    fn join(&mut self, join: &Join) -> Result<Node> {
        let (left, right) = (self.node(&join.left, false)?, self.node(&join.right, false)?);
        let plan = LogicalPlan::Join(Join::try_new(
            Arc::new(left.plan.clone()),
            Arc::new(right.plan.clone()),
            join.on.clone(),
            join.filter.clone(),
            join.join_type,
            join.join_constraint,
            join.null_equality,
            join.null_aware,
        )?);
        // A count over a join counts the side that has many rows for each row of the other.
        let counts_right = match join.join_type {
            JoinType::LeftSemi | JoinType::LeftAnti => return Ok(Node { plan, ..left }),
            JoinType::RightSemi | JoinType::RightAnti => return Ok(Node { plan, ..right }),
            JoinType::Inner => right.size > left.size,
            JoinType::Left | JoinType::Full => false,
            JoinType::Right => true,
            other => return not_impl_err!("evidence through a {other} join"),
        };
        Ok(Node {
            plan,
            columns: [left.columns, right.columns].concat(),
            naming: if counts_right { right.naming } else { left.naming },
            decisive: [left.decisive, right.decisive].concat(),
            size: left.size.max(right.size),
        })
    }

    /// Every branch gives every carrier, missing where it is another branch's.
    fn union(&mut self, union: &Union) -> Result<Node> {
        let mut branches = Vec::new();
        for original in &union.inputs {
            let mut node = self.node(original, false)?;
            let carriers = self.bind(node.carriers());
            branches.push((node, carriers));
        }
        let none = if self.has_keys { ScalarValue::Utf8(None) } else { ScalarValue::UInt64(None) };
        let mut inputs = Vec::new();
        for (index, original) in union.inputs.iter().enumerate() {
            let mut exprs = own_columns(original);
            for (owner, (_, carriers)) in branches.iter().enumerate() {
                let missing = |carrier: &Expr| lit(none.clone()).alias(carrier.qualified_name().1);
                exprs.extend(carriers.iter().map(|c| if owner == index { c.clone() } else { missing(c) }));
            }
            let projection = Projection::try_new(exprs, branches[index].0.plan.clone().into())?;
            inputs.push(Arc::new(LogicalPlan::Projection(projection)));
        }
        let plan = LogicalPlan::Union(Union::try_new_with_loose_types(inputs)?);
        let columns = vec![Lineage::default(); union.schema.fields().len()];
        let mut whole = Node { plan, columns, naming: Vec::new(), decisive: Vec::new(), size: 0 };
        for (branch, _) in branches {
            whole.columns.iter_mut().zip(branch.columns).for_each(|(whole, part)| whole.extend(part));
            whole.naming.extend(branch.naming);
            whole.decisive.extend(branch.decisive);
            whole.size += branch.size;
        }
        Ok(whole)
    }

    fn alias(&mut self, alias: &SubqueryAlias, is_cut: bool) -> Result<Node> {
        let mut node = self.node(&alias.input, is_cut)?;
        if node.carriers().any(|carrier| !matches!(carrier, Expr::Column(_))) {
            node = self.project(node, own_columns(&alias.input))?;
        }
        for carrier in node.carriers() {
            if let Expr::Column(column) = carrier {
                column.relation = Some(alias.alias.clone());
            }
        }
        let plan = LogicalPlan::SubqueryAlias(SubqueryAlias::try_new(node.plan.into(), alias.alias.clone())?);
        Ok(Node { plan, ..node })
    }
}
