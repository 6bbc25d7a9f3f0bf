//! Sets up the language model, and runs its SQL.

use std::sync::Arc;

use tieout_core::Catalog;
use tieout_engine::{Cancel, Engine, Limits, RunError};
use tieout_llm::{Fault, ModelPlanner, Ran, Sql};

use crate::{Options, Planner, Reason, ReasonKind, Sources};

/// The model planner, if the options call for one.
pub fn planner(options: &Options) -> Result<Option<Arc<ModelPlanner>>, Reason> {
    let failed = |message: String| ReasonKind::Model.because(message);
    match (options.planner, options.model.is_set()) {
        (Planner::Builtin, _) | (Planner::Auto, false) => return Ok(None),
        (Planner::Llm, false) => {
            let fix = "Name one with --llm-url and --llm-model, or use --planner builtin, which needs none";
            return Err(failed(format!("No language model is set. {fix}")));
        }
        _ => {}
    }
    let planner = ModelPlanner::new(&options.model).map_err(failed)?;
    if !planner.strategy().runs_a_program() && !options.measuring {
        let name = &options.model.strategy;
        return Err(failed(format!("The strategy {name} runs no program and has no evidence, so it is for eval only")));
    }
    Ok(Some(Arc::new(planner)))
}

pub struct Runner {
    pub sources: Sources,
    pub limits: Limits,
    pub cancel: Cancel,
}

impl Sql for Runner {
    fn run(&self, catalog: &Arc<Catalog>, sql: &str) -> Result<Ran, Fault> {
        let other = (!Arc::ptr_eq(catalog, self.sources.catalog())).then(|| Engine::new(catalog.clone()));
        let mut run = other.as_ref().unwrap_or(self.sources.engine()).run(self.limits, self.cancel.clone());
        let fault = |error: RunError| match error {
            RunError::TooSlow(_) => Fault::Limit(format!("{error}. Allow more with --timeout")),
            RunError::TooBig => Fault::Limit(format!("{error}. Allow more with --memory-limit")),
            RunError::Cancelled => Fault::Limit(error.to_string()),
            _ => Fault::Mendable(error.to_string()),
        };
        let traced = run.query(sql).map_err(fault)?;
        let cited = traced.trace.cells.keys().chain(&traced.trace.columns).map(|cells| (cells.table, cells.column));
        Ok(Ran { outcome: traced.outcome.clone(), is_constant: traced.is_constant, cited: cited.collect() })
    }

    fn is_cancelled(&self) -> bool {
        self.cancel.is_set()
    }
}
