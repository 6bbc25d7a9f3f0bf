//! Listens for HTTP.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;

use axum::http::StatusCode;
use axum::{Router, middleware};
use tieout::{Options, Sources};

use crate::problem::Problem;
use crate::session::Sessions;
use crate::{api, guard, page, workbench};

#[derive(Clone)]
pub struct Settings {
    pub address: SocketAddr,
    /// Needed on any address but loopback.
    pub token: Option<String>,
    /// The served sources as the user named them. They are read again with each upload.
    pub paths: Vec<PathBuf>,
    pub options: Options,
    /// In bytes, for all the files of one conversation.
    pub max_upload: usize,
    pub max_conversations: usize,
}

pub struct Server {
    listener: TcpListener,
    settings: Settings,
}

impl Server {
    /// Takes the address, so that a fault in it shows before any source is read.
    pub fn bind(settings: Settings) -> io::Result<Server> {
        let address = settings.address;
        guard::check_token(address, settings.token.as_deref()).map_err(io::Error::other)?;
        let refused = |error| io::Error::other(format!("cannot listen on {address}: {error}. Try another --port"));
        Ok(Server { listener: TcpListener::bind(address).map_err(refused)?, settings })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    /// Serves until the process is told to stop, then deletes what was uploaded.
    pub fn run(self, sources: Sources) -> io::Result<()> {
        let uploads = tempfile::Builder::new().prefix("tieout-uploads").tempdir()?;
        let token: Option<Arc<str>> = self.settings.token.as_deref().map(Into::into);
        let routes = Router::new()
            .merge(api::routes(self.settings.max_upload))
            .merge(workbench::routes())
            .route_layer(middleware::from_fn_with_state(token.clone(), guard::token))
            .merge(page::routes())
            .fallback(async || Problem::new(StatusCode::NOT_FOUND, "There is no such path. See /openapi.json"))
            .layer(middleware::from_fn_with_state(token.is_some(), guard::origin))
            .with_state(Arc::new(Sessions::new(sources, self.settings, uploads.path().into())));
        self.listener.set_nonblocking(true)?;
        let runtime = crate::runtime()?;
        let ended = runtime.block_on(async {
            tokio::select! {
                served = axum::serve(tokio::net::TcpListener::from_std(self.listener)?, routes) => served,
                stopped = tokio::signal::ctrl_c() => stopped,
                stopped = terminated() => stopped,
            }
        });
        runtime.shutdown_background();
        ended
    }
}

async fn terminated() -> io::Result<()> {
    #[cfg(unix)]
    tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?.recv().await;
    #[cfg(not(unix))]
    std::future::pending::<()>().await;
    Ok(())
}
