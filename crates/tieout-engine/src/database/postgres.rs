//! Read-only connections to PostgreSQL.

use std::collections::HashMap;
use std::error::Error;
use std::fmt;
use std::future::Future;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use datafusion_table_providers::sql::db_connection_pool::postgrespool::PostgresConnectionPool;
use datafusion_table_providers::util::secrets::to_secret_map;
use futures::TryStreamExt;
use percent_encoding::percent_decode_str;
use tieout_core::{Database, Dialect, SourceError, Value};
use tokio_postgres::SimpleQueryMessage;
use url::Url;

use crate::engine::runtime;

const LONGEST_CONNECT: Duration = Duration::from_secs(20);
const URL_FORM: &str = "Write it as postgres://user:password@host:5432/database, with any of @ : / ? # % in the \
                        password percent-encoded, or put the password in PGPASSWORD";
const OPTIONS: [&str; 7] = ["host", "port", "user", "password", "dbname", "sslmode", "sslrootcert"];

type Failure = Box<dyn Error + Send + Sync>;

/// Connects to a `postgres://` URL. No statement runs for longer than `timeout`, and no error holds the password.
pub fn connect(url: &str, timeout: Duration) -> Result<Arc<dyn Database>, SourceError> {
    let address = Address::parse(url)?;
    let source = address.source();
    let connecting = async {
        let pool = PostgresConnectionPool::new(to_secret_map(address.parameters()));
        Ok(tokio::time::timeout(LONGEST_CONNECT, pool).await.map_err(|_| "the server did not answer")??)
    };
    let pool = block_on(connecting).map_err(|error| {
        let problem = format!("cannot connect: {}", root_cause(&*error));
        let fix = match ["TLS", "SSL", "certificate"].iter().any(|word| problem.contains(word)) {
            true => {
                "Add ?sslrootcert=FILE to trust its certificate, or ?sslmode=require or ?sslmode=disable to ask less"
            }
            false => "Check the host, port, database, user and password",
        };
        SourceError::new(&*source, problem).fix(fix)
    })?;
    Ok(Arc::new(Postgres { pool, source, timeout }))
}

/// A URL's parts, by libpq's names for them.
struct Address(HashMap<&'static str, String>);

impl Address {
    fn parse(text: &str) -> Result<Address, SourceError> {
        // No part of a faulty URL is repeated, since any of it could be the password.
        let faulty = |problem: &str| SourceError::new("the database URL", problem);
        let url = Url::parse(text).ok().filter(|url| !url.path().contains('@') && url.fragment().is_none());
        let url = url.ok_or_else(|| faulty("it is malformed").fix(URL_FORM))?;
        let decoded = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let variable = |name: &str| std::env::var(name).unwrap_or_default();
        let mut parts = vec![
            ("host", "localhost".into()),
            ("port", "5432".into()),
            ("user", variable("USER")),
            ("user", variable("PGUSER")),
            ("password", variable("PGPASSWORD")),
            ("sslmode", variable("PGSSLMODE")),
            ("sslrootcert", variable("PGSSLROOTCERT")),
            ("host", decoded(url.host_str().unwrap_or_default().trim_matches(['[', ']']))),
            ("port", url.port().map(|port| port.to_string()).unwrap_or_default()),
            ("user", decoded(url.username())),
            ("password", decoded(url.password().unwrap_or_default())),
            ("dbname", decoded(url.path().trim_start_matches('/'))),
        ];
        for (name, value) in url
            .query()
            .unwrap_or_default()
            .split('&')
            .filter(|pair| !pair.is_empty())
            .map(|pair| pair.split_once('=').unwrap_or((pair, "")))
        {
            let unknown = || faulty("it has an unknown option").fix(format!("The options are {}", OPTIONS.join(", ")));
            parts.push((OPTIONS.into_iter().find(|option| *option == name).ok_or_else(unknown)?, decoded(value)));
        }
        Ok(Address(parts.into_iter().filter(|(_, value)| !value.is_empty()).collect()))
    }

    fn part(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    fn source(&self) -> Arc<str> {
        let [user, host, port, database] = ["user", "host", "port", "dbname"].map(|name| self.part(name));
        format!("postgres://{user}@{host}:{port}/{database}").into()
    }

    fn parameters(&self) -> HashMap<String, String> {
        let host = self.part("host");
        let is_local = ["localhost", "127.0.0.1", "::1"].contains(&host) || host.starts_with('/');
        let mut parameters = HashMap::from([
            ("sslmode".into(), if is_local { "prefer" } else { "verify-full" }.into()),
            ("application_name".into(), "tieout".into()),
        ]);
        // The pool pastes some of these into a connection string.
        let quoted = |value: &str| format!("'{}'", value.replace('\\', "\\\\").replace('\'', "\\'"));
        parameters.extend(self.0.iter().map(|(name, value)| match *name {
            "password" => ("pass".into(), value.clone()),
            "dbname" => ("db".into(), quoted(value)),
            "host" | "port" | "user" => (name.to_string(), quoted(value)),
            _ => (name.to_string(), value.clone()),
        }));
        parameters
    }
}

struct Postgres {
    pool: PostgresConnectionPool,
    source: Arc<str>,
    timeout: Duration,
}

impl fmt::Debug for Postgres {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)
    }
}

impl Postgres {
    async fn stream(
        &self,
        sql: &str,
        stopped: &(dyn Fn() -> bool + Sync),
        each: &mut dyn FnMut(Vec<Value>),
    ) -> Result<(), Failure> {
        let client = self.pool.connect_direct().await?.conn;
        let backend = client.simple_query("SELECT pg_backend_pid()").await?.iter().find_map(row).unwrap_or_default();
        // Statements sent together are one transaction, so these settings hold behind a connection pooler too.
        let script = format!(
            "SET TRANSACTION READ ONLY; SET LOCAL statement_timeout = {}; SET LOCAL DateStyle = ISO; \
             SET LOCAL TimeZone = 'UTC'; SET LOCAL extra_float_digits = 1; {sql}",
            self.timeout.as_millis().clamp(1, i32::MAX as u128)
        );
        let mut messages = pin!(client.simple_query_raw(&script).await?);
        while !stopped() {
            match tokio::time::timeout(Duration::from_millis(25), messages.try_next()).await {
                Ok(Ok(Some(message))) => row(&message).into_iter().for_each(&mut *each),
                Ok(Ok(None)) => return Ok(()),
                Ok(Err(error)) => return Err(error.into()),
                Err(_still_running) => {}
            }
        }
        if let Some(backend) = backend.into_iter().find_map(|pid| pid.to_string().parse::<u32>().ok()) {
            self.pool
                .connect_direct()
                .await?
                .conn
                .batch_execute(&format!("SELECT pg_cancel_backend({backend})"))
                .await?;
        }
        Err("the query was stopped".into())
    }
}

impl Database for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn source(&self) -> Arc<str> {
        self.source.clone()
    }

    fn query(
        &self,
        sql: &str,
        stopped: &(dyn Fn() -> bool + Sync),
        each: &mut dyn FnMut(Vec<Value>),
    ) -> Result<(), SourceError> {
        block_on(self.stream(sql, stopped, each)).map_err(|error| {
            let code = error.downcast_ref::<tokio_postgres::Error>().and_then(|error| error.code());
            let failed = SourceError::new(&*self.source, root_cause(&*error));
            match code == Some(&tokio_postgres::error::SqlState::QUERY_CANCELED) {
                true => failed.over_limit().fix("Allow more with --timeout"),
                false => failed,
            }
        })
    }
}

fn row(message: &SimpleQueryMessage) -> Option<Vec<Value>> {
    match message {
        SimpleQueryMessage::Row(row) => Some((0..row.len()).map(|column| row.get(column).into()).collect()),
        _ => None,
    }
}

/// Runs a future on this thread, which may be another runtime's, while the engine's runtime drives its sockets.
fn block_on<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let _entered = runtime()?.enter();
    futures::executor::block_on(tokio::task::unconstrained(work))
}

/// The innermost error says what happened. The pool's own messages add a second line of advice.
fn root_cause(error: &(dyn Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| (*error).source());
    let message = causes.last().map(ToString::to_string).unwrap_or_default();
    message.lines().next().unwrap_or_default().trim_end_matches('.').to_string()
}
