//! tieout for browsers, programs and agents: the workbench page, the HTTP API and the MCP server.
//!
//! All are thin layers over [`tieout::Conversation`]. This crate is internal: the stable API is `tieout`.

mod api;
mod guard;
mod mcp;
mod page;
mod problem;
mod server;
mod session;
mod upload;
mod views;
mod workbench;

pub use mcp::serve_mcp;
pub use server::{Server, Settings};

/// Planning a deeply nested query needs more stack than a thread has by default.
fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_multi_thread().worker_threads(2).thread_stack_size(16 << 20).enable_all().build()
}

/// Stops a turn if no one waits for it any longer.
struct Waiting(Option<tieout::Canceller>);

impl Waiting {
    /// Does slow work on a thread of its own, so that it holds up no other.
    async fn for_work<T: Send + 'static>(
        canceller: tieout::Canceller,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, tokio::task::JoinError> {
        let mut waiting = Waiting(Some(canceller));
        let done = tokio::task::spawn_blocking(work).await;
        waiting.0 = None;
        done
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.iter().for_each(tieout::Canceller::cancel);
    }
}
