//! Runs queries within limits, behind a synchronous interface.

use std::collections::HashMap;
use std::future::Future;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::RecvTimeoutError;
use std::sync::{Arc, OnceLock, mpsc};
use std::time::{Duration, Instant};

use datafusion::arrow::array::RecordBatch;
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{SendableRecordBatchStream, SessionState, SessionStateBuilder, SessionStateDefaults};
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::{Expr, LogicalPlan, Subquery, lit};
use datafusion::physical_plan::execute_stream;
use datafusion::prelude::SessionConfig;
use futures::TryStreamExt;
use tieout_core::{Catalog, Outcome};
use tokio::runtime::Runtime;

use crate::trace::{self, Trace};
use crate::{RunError, cells, database, sql};

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// For all the queries of one [`Run`] together.
    pub time: Duration,
    /// In bytes, for the sorts, joins and groups of one query.
    pub memory: usize,
    /// In a result.
    pub rows: usize,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { time: Duration::from_secs(120), memory: 1 << 30, rows: 100_000 }
    }
}

/// Stops a run from another thread.
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn set(&self, cancelled: bool) {
        self.0.store(cancelled, Ordering::Relaxed);
    }

    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// A result, and the cells that it came from.
#[derive(Debug, Clone)]
pub struct Traced {
    pub outcome: Outcome,
    pub trace: Trace,
    /// Whether the query spells out its own result, whatever the data holds.
    pub is_constant: bool,
    /// The first cell, in its exact type.
    first: Option<ScalarValue>,
}

/// Runs plans on other machines.
#[async_trait::async_trait]
pub trait Cluster: Send + Sync {
    /// The rows of an optimized plan, or `None` if only this process can read one of its tables.
    async fn run(&self, plan: &LogicalPlan) -> Result<Option<SendableRecordBatchStream>, RunError>;
}

/// Runs SQL over one catalog, from any number of threads.
pub struct Engine {
    catalog: Arc<Catalog>,
    cluster: Option<Arc<dyn Cluster>>,
    state: OnceLock<SessionState>,
}

impl Engine {
    pub fn new(catalog: Arc<Catalog>) -> Engine {
        Engine { catalog, cluster: None, state: OnceLock::new() }
    }

    pub fn on(self, cluster: Option<Arc<dyn Cluster>>) -> Engine {
        Engine { cluster, ..self }
    }

    /// Starts the work of one answer. Its clock starts now.
    pub fn run(&self, limits: Limits, cancel: Cancel) -> Run<'_> {
        Run { engine: self, limits, cancel, started: Instant::now(), done: HashMap::new() }
    }

    fn state(&self) -> &SessionState {
        self.state.get_or_init(|| {
            let mut config = SessionConfig::new().with_create_default_catalog_and_schema(false);
            config.options_mut().sql_parser.enable_ident_normalization = false;
            config.options_mut().sql_parser.map_string_types_to_utf8view = false;
            let mut planners = SessionStateDefaults::default_expr_planners();
            planners.insert(0, Arc::new(sql::TrueArithmetic));
            SessionStateBuilder::new()
                .with_config(config)
                .with_expr_planners(planners)
                .with_scalar_functions(SessionStateDefaults::default_scalar_functions())
                .with_aggregate_functions(SessionStateDefaults::default_aggregate_functions())
                .with_window_functions(SessionStateDefaults::default_window_functions())
                .build()
        })
    }
}

/// Queries that share limits and results: a subquery that recurs, in one query or in the next, runs once.
pub struct Run<'a> {
    engine: &'a Engine,
    limits: Limits,
    cancel: Cancel,
    started: Instant,
    done: HashMap<LogicalPlan, Arc<Traced>>,
}

impl Run<'_> {
    /// Runs one read-only query.
    pub fn query(&mut self, sql: &str) -> Result<Arc<Traced>, RunError> {
        let plan = sql::plan(sql, &self.engine.catalog, self.engine.state())?;
        self.traced(&plan)
    }

    fn traced(&mut self, plan: &LogicalPlan) -> Result<Arc<Traced>, RunError> {
        if let Some(traced) = self.done.get(plan) {
            return Ok(traced.clone());
        }
        for subquery in single_values(plan)? {
            let rows = self.traced(&subquery)?.outcome.rows.len();
            if rows > 1 {
                return Err(RunError::NotSingle(rows));
            }
        }
        // Rows that other machines read cannot be gathered here.
        let result = if self.engine.cluster.is_some() || database::reads_large_table(plan) {
            self.execute_probed(plan)
        } else {
            self.execute_annotated(plan)
        };
        let (batches, mut trace) = match result {
            // Either the plan is too tangled to annotate, or it is at fault itself and will fail again.
            Err(RunError::Invalid(_) | RunError::Unknown(_) | RunError::Internal(_)) => {
                (self.execute(plan.clone())?, Trace::default())
            }
            result => result?,
        };
        let run = |probe: LogicalPlan| outcome(&probe, &self.execute(probe.clone())?);
        if let Err(RunError::Cancelled) = trace::merge_records(&mut trace, run) {
            return Err(RunError::Cancelled);
        }
        trace.complete(plan);
        let first = batches.iter().find(|batch| batch.num_rows() > 0 && batch.num_columns() > 0);
        let first = first.map(|batch| ScalarValue::try_from_array(batch.column(0), 0)).transpose()?;
        let is_constant = crate::constant::is_constant(plan);
        let traced = Arc::new(Traced { outcome: outcome(plan, &batches)?, trace, is_constant, first });
        self.done.insert(plan.clone(), traced.clone());
        Ok(traced)
    }

    fn execute_annotated(&self, plan: &LogicalPlan) -> Result<(Vec<RecordBatch>, Trace), RunError> {
        let annotated = trace::annotate(plan, &self.done)?;
        let batches = self.execute(annotated.plan().clone())?;
        let trace = annotated.read(&batches)?;
        Ok((batches, trace))
    }

    fn execute_probed(&self, plan: &LogicalPlan) -> Result<(Vec<RecordBatch>, Trace), RunError> {
        let batches = self.execute(plan.clone())?;
        let run = |probe: LogicalPlan| outcome(&probe, &self.execute(probe.clone())?);
        // An answer is not lost for want of time to list its keys.
        match trace::probe(plan, &self.done, run) {
            Err(RunError::Cancelled) => Err(RunError::Cancelled),
            probed => Ok((batches, probed.unwrap_or_default())),
        }
    }

    fn execute(&self, plan: LogicalPlan) -> Result<Vec<RecordBatch>, RunError> {
        let plan = self.with_known_values(plan)?;
        let state = self.state_for(&plan)?;
        let (most_rows, cluster) = (self.limits.rows, self.engine.cluster.clone());
        self.wait_for(async move {
            let mut plan = state.optimize(&plan)?;
            if database::reads_large_table(&plan) {
                plan = database::push_down(plan)?;
            }
            let remote = match cluster {
                Some(cluster) => cluster.run(&plan).await?,
                None => None,
            };
            let mut stream = match remote {
                Some(stream) => stream,
                None => {
                    execute_stream(state.query_planner().create_physical_plan(&plan, &state).await?, state.task_ctx())?
                }
            };
            let (mut batches, mut rows) = (Vec::new(), 0);
            while let Some(batch) = stream.try_next().await? {
                rows += batch.num_rows();
                if rows > most_rows {
                    return Err(RunError::TooManyRows(most_rows));
                }
                batches.push(batch);
            }
            Ok(batches)
        })
    }

    fn state_for(&self, plan: &LogicalPlan) -> Result<SessionState, RunError> {
        let runtime = RuntimeEnvBuilder::new().with_memory_limit(self.limits.memory, 1.0).build_arc()?;
        let mut state = SessionStateBuilder::from(self.engine.state().clone()).with_runtime_env(runtime).build();
        let scans = trace::scanned_tables(plan).into_iter().flat_map(|table| &self.engine.catalog.tables[table].scan);
        // One partition is quicker for small tables, and keeps their rows in order.
        if scans.map(|scan| scan.partitions()).all(|parts| parts <= 1) {
            state.config_mut().options_mut().execution.target_partitions = 1;
        }
        // Each sort sets memory aside for merging, which must not itself use up a small limit.
        let execution = &mut state.config_mut().options_mut().execution;
        let share = self.limits.memory / (16 * execution.target_partitions.max(1));
        execution.sort_spill_reservation_bytes = execution.sort_spill_reservation_bytes.min(share);
        state.mark_start_execution();
        Ok(state)
    }

    /// Puts the results of subqueries that have run in their place.
    fn with_known_values(&self, plan: LogicalPlan) -> Result<LogicalPlan, RunError> {
        let known = |expr: Expr| {
            let Some(traced) = single_value(&expr).and_then(|subquery| self.done.get(subquery)) else {
                return Ok(Transformed::no(expr));
            };
            let missing =
                || single_value(&expr).map_or(Ok(ScalarValue::Null), |q| q.schema().field(0).data_type().try_into());
            Ok(Transformed::yes(lit(traced.first.clone().map_or_else(missing, Ok)?)))
        };
        let replaced = plan.transform_down_with_subqueries(|node| {
            let names = NamePreserver::new(&node);
            node.map_expressions(|expr| {
                let name = names.save(&expr);
                Ok(expr.transform_down(known)?.update_data(|expr| name.restore(expr)))
            })
        });
        Ok(replaced?.data)
    }

    /// Waits on a channel rather than on the runtime, so that the caller may itself be inside a runtime.
    fn wait_for<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, RunError>> + Send + 'static,
    ) -> Result<T, RunError> {
        let (sender, receiver) = mpsc::channel();
        let task = runtime()?.spawn(async move { sender.send(work.await).is_ok() });
        let stopped = loop {
            if self.cancel.is_set() {
                break RunError::Cancelled;
            }
            if self.started.elapsed() >= self.limits.time {
                break RunError::TooSlow(self.limits.time.as_secs());
            }
            match receiver.recv_timeout(Duration::from_millis(25)) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break RunError::Internal("the query engine crashed".into()),
            }
        };
        task.abort();
        Err(stopped)
    }
}

pub(crate) fn runtime() -> Result<&'static Runtime, RunError> {
    static RUNTIME: OnceLock<std::io::Result<Runtime>> = OnceLock::new();
    let start = || tokio::runtime::Builder::new_multi_thread().thread_stack_size(16 << 20).enable_all().build();
    RUNTIME.get_or_init(start).as_ref().map_err(|error| RunError::Internal(format!("cannot start threads: {error}")))
}

/// The query behind a single value that does not depend on the row.
fn single_value(expr: &Expr) -> Option<&LogicalPlan> {
    match expr {
        Expr::ScalarSubquery(Subquery { subquery, outer_ref_columns, .. }) if outer_ref_columns.is_empty() => {
            Some(subquery)
        }
        _ => None,
    }
}

/// The queries behind the single values that one step uses.
pub(crate) fn single_values_in(step: &LogicalPlan) -> Vec<LogicalPlan> {
    let mut found = Vec::new();
    for expr in step.expressions() {
        let walked = expr.apply(|part| {
            found.extend(single_value(part).cloned());
            Ok(TreeNodeRecursion::Continue)
        });
        debug_assert!(walked.is_ok());
    }
    found
}

fn single_values(plan: &LogicalPlan) -> Result<Vec<LogicalPlan>, RunError> {
    let mut found = Vec::new();
    plan.apply_with_subqueries(|step| {
        found.extend(single_values_in(step));
        Ok(TreeNodeRecursion::Continue)
    })?;
    match found.iter().find(|subquery| subquery.schema().fields().len() != 1) {
        Some(_) => Err(RunError::Invalid("a value that should be single has several columns".into())),
        None => Ok(found),
    }
}

/// The plan's own columns, without any that annotation added after them.
fn outcome(plan: &LogicalPlan, batches: &[RecordBatch]) -> Result<Outcome, RunError> {
    let columns: Vec<String> = plan.schema().fields().iter().map(|field| field.name().clone()).collect();
    let mut rows = Vec::new();
    for batch in batches {
        let start = rows.len();
        rows.resize_with(start + batch.num_rows(), || Vec::with_capacity(columns.len()));
        for array in batch.columns().iter().take(columns.len()) {
            rows[start..].iter_mut().zip(cells::values(array)?).for_each(|(row, value)| row.push(value));
        }
    }
    Ok(Outcome { columns, rows })
}
