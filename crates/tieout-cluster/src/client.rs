//! Sends plans to a scheduler.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;

use async_trait::async_trait;
use ballista_core::extension::{SessionConfigExt, SessionStateExt};
use datafusion::common::tree_node::Transformed;
use datafusion::datasource::provider_as_source;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::{SendableRecordBatchStream, SessionStateBuilder};
use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder};
use datafusion::physical_plan::execute_stream;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::prelude::SessionConfig;
use futures::TryStreamExt;
use tieout_core::SourceError;
use tieout_engine::{Cluster, Reader, RunError};
use url::Url;

use crate::LARGEST_MESSAGE;
use crate::codec::Codec;
use crate::parcel::Parcel;

/// A table is read in at most this many tasks, and a shuffle has this many parts.
const MOST_LANES: usize = 64;
const SHUFFLE_PARTS: usize = 8;

/// Where a scheduler listens.
#[derive(Debug, Clone)]
pub struct Address {
    pub host: String,
    pub port: u16,
}

impl FromStr for Address {
    type Err = SourceError;

    fn from_str(text: &str) -> Result<Address, SourceError> {
        let url = Url::parse(text).ok().filter(|url| url.scheme() == "df");
        let address =
            url.and_then(|url| Some(Address { host: url.host_str()?.into(), port: url.port().unwrap_or(50050) }));
        address
            .ok_or_else(|| SourceError::new(text, "it is not a cluster's address").fix("Write it as df://host:50050"))
    }
}

/// Nothing is sent until a query runs.
pub fn connect(url: &str) -> Result<Arc<dyn Cluster>, SourceError> {
    Ok(Arc::new(url.parse::<Address>()?))
}

impl Address {
    fn failed(&self, error: impl Display) -> RunError {
        let problem =
            format!("the cluster did not finish the query ({})", error.to_string().lines().next().unwrap_or_default());
        let fix = "Check that `tieout cluster scheduler` and an executor run, and that executors can read the files";
        SourceError::new(format!("df://{}:{}", self.host, self.port), problem).fix(fix).into()
    }

    async fn submit(&self, plan: &LogicalPlan) -> Result<SendableRecordBatchStream> {
        let config = SessionConfig::new_with_ballista()
            .with_target_partitions(SHUFFLE_PARTS)
            .with_ballista_grpc_client_max_message_size(LARGEST_MESSAGE as usize)
            .with_ballista_logical_extension_codec(Arc::new(Codec::default()));
        let state = SessionStateBuilder::new().with_config(config).build();
        let state = state.upgrade_for_ballista(format!("http://{}:{}", self.host, self.port))?;
        execute_stream(state.query_planner().create_physical_plan(plan, &state).await?, state.task_ctx())
    }
}

#[async_trait]
impl Cluster for Address {
    async fn run(&self, plan: &LogicalPlan) -> Result<Option<SendableRecordBatchStream>, RunError> {
        let Some(plan) = packed(plan)? else { return Ok(None) };
        let (stream, address) = (self.submit(&plan).await.map_err(|error| self.failed(error))?, self.clone());
        let schema = stream.schema();
        let stream = stream.map_err(move |error| DataFusionError::from(address.failed(error)));
        Ok(Some(Box::pin(RecordBatchStreamAdapter::new(schema, stream))))
    }
}

/// The plan with a parcel in place of each table. `None` if it reads none, or one that cannot travel.
fn packed(plan: &LogicalPlan) -> Result<Option<LogicalPlan>> {
    let mut can_travel = true;
    let packed = plan.clone().transform_up_with_subqueries(|step| {
        let LogicalPlan::TableScan(scan) = &step else { return Ok(Transformed::no(step)) };
        let Some(parcel) = Reader::of(scan, MOST_LANES).as_ref().and_then(Parcel::of) else {
            can_travel = false;
            return Ok(Transformed::no(step));
        };
        let source = provider_as_source(Arc::new(parcel));
        Ok(Transformed::yes(LogicalPlanBuilder::scan(scan.table_name.clone(), source, None)?.build()?))
    })?;
    Ok((can_travel && packed.transformed).then_some(packed.data))
}
