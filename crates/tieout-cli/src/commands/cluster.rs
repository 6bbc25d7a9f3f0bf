use std::net::{IpAddr, SocketAddr};

use clap::{Args, Subcommand};
use tieout_cluster::Address;

use crate::{Exit, Failure};

const EXAMPLES: &str = "\
Examples:
  tieout cluster scheduler
  tieout cluster executor --scheduler df://localhost:50050
  tieout ask sales/ --cluster df://localhost:50050 -q \"total amount in 2024\"

A cluster has no passwords, and runs whatever reaches its ports. Keep it on a private network.";

/// Start a part of a Ballista cluster, for --cluster
#[derive(Subcommand)]
#[command(after_help = EXAMPLES)]
pub enum Cluster {
    /// Start the scheduler, which takes queries and hands out their tasks
    Scheduler {
        #[arg(long, default_value_t = 50050)]
        port: u16,
        #[command(flatten)]
        network: Network,
    },
    /// Start an executor, which reads files and runs tasks
    Executor {
        /// The scheduler's address
        #[arg(long, value_name = "URL", default_value = "df://localhost:50050")]
        scheduler: Address,
        /// It listens on this port and the next
        #[arg(long, default_value_t = 50051, value_parser = clap::value_parser!(u16).range(1..65535))]
        port: u16,
        #[command(flatten)]
        network: Network,
    },
}

#[derive(Args)]
pub struct Network {
    /// The address to listen on
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    bind: IpAddr,
    /// The name by which other machines reach this one [default: --bind]
    #[arg(long, value_name = "NAME", required_if_eq("bind", "0.0.0.0"))]
    host: Option<String>,
}

impl Cluster {
    pub fn run(self) -> Result<Exit, Failure> {
        let (Cluster::Scheduler { port, network } | Cluster::Executor { port, network, .. }) = &self;
        let (listen, host) =
            (SocketAddr::new(network.bind, *port), network.host.clone().unwrap_or(network.bind.to_string()));
        eprintln!("Starting on {host}:{port}. Ctrl-C stops it");
        let ended = match &self {
            Cluster::Scheduler { .. } => tieout_cluster::scheduler(listen, &host),
            Cluster::Executor { scheduler, .. } => tieout_cluster::executor(scheduler, listen, &host),
        };
        ended.map_err(|error| format!("{listen}: {error}. Check that the port is free and the scheduler runs"))?;
        Ok(Exit::Success)
    }
}
