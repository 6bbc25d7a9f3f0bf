//! Ballista's scheduler and executor, taught to read parcels.

use std::net::SocketAddr;
use std::sync::Arc;

use ballista_core::error::BallistaError;
use ballista_core::extension::SessionConfigExt;
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::SchedulerConfig;
use ballista_scheduler::scheduler_process::start_server;
use datafusion::prelude::SessionConfig;

use crate::codec::Codec;
use crate::{Address, LARGEST_MESSAGE};

/// An executor reports this often, and its tasks go to the others when it has been silent for the longer time.
const HEARTBEAT_SECONDS: u64 = 2;
const SILENCE_SECONDS: u64 = 15;

/// Runs a scheduler until the process ends.
pub fn scheduler(listen: SocketAddr, host: &str) -> Result<(), BallistaError> {
    let codec = Arc::new(Codec::default());
    let config = SchedulerConfig {
        bind_host: listen.ip().to_string(),
        bind_port: listen.port(),
        external_host: host.into(),
        executor_timeout_seconds: SILENCE_SECONDS,
        expire_dead_executor_interval_seconds: HEARTBEAT_SECONDS,
        no_executors_grace_period_seconds: SILENCE_SECONDS,
        grpc_server_max_decoding_message_size: LARGEST_MESSAGE,
        grpc_server_max_encoding_message_size: LARGEST_MESSAGE,
        grpc_client_max_message_size: LARGEST_MESSAGE,
        override_config_producer: Some(Arc::new(SessionConfig::new_with_ballista)),
        override_logical_codec: Some(codec.clone()),
        override_physical_codec: Some(codec),
        ..SchedulerConfig::default()
    };
    serve(async { start_server(BallistaCluster::new_from_config(&config).await?, listen, Arc::new(config)).await })
}

/// Runs an executor until the process ends. It listens on the port of `listen`, and on the next.
pub fn executor(scheduler: &Address, listen: SocketAddr, host: &str) -> Result<(), BallistaError> {
    let codec = Arc::new(Codec::default());
    let config = ExecutorProcessConfig {
        bind_host: listen.ip().to_string(),
        port: listen.port(),
        grpc_port: listen.port().saturating_add(1),
        external_host: Some(host.into()),
        scheduler_host: scheduler.host.clone(),
        scheduler_port: scheduler.port,
        scheduler_connect_timeout_seconds: 30,
        executor_heartbeat_interval_seconds: HEARTBEAT_SECONDS,
        grpc_max_decoding_message_size: LARGEST_MESSAGE,
        grpc_max_encoding_message_size: LARGEST_MESSAGE,
        override_logical_codec: Some(codec.clone()),
        override_physical_codec: Some(codec),
        ..ExecutorProcessConfig::default()
    };
    serve(start_executor_process(Arc::new(config)))
}

fn serve(server: impl Future<Output = Result<(), BallistaError>>) -> Result<(), BallistaError> {
    tokio::runtime::Builder::new_multi_thread().thread_stack_size(32 << 20).enable_all().build()?.block_on(server)
}
