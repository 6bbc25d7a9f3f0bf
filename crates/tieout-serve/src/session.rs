//! The conversations that the server holds, and the bounds on them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::extract::{FromRequestParts, Path};
use axum::http::StatusCode;
use axum::http::request::Parts;
use tieout::{Canceller, Conversation, Reason, Sources, internal};
use tokio::sync::{OwnedMutexGuard, Semaphore};

use crate::problem::Problem;
use crate::upload::Uploads;
use crate::views::{Mark, Views};
use crate::{Settings, Waiting};

/// More than this wait their turn. A conversation runs one thing at a time.
const MOST_RUNNING: usize = 32;
/// On a full server, a conversation that has been idle this long makes way for a new one.
const IDLE: Duration = Duration::from_secs(600);

pub struct Sessions {
    pub settings: Settings,
    /// Holds a folder for each conversation with uploads.
    pub folder: PathBuf,
    served: Mutex<Sources>,
    served_views: Arc<Views>,
    /// Each with the time of its last use.
    open: Mutex<HashMap<String, (Arc<Session>, Instant)>>,
    running: Arc<Semaphore>,
}

struct Session {
    state: Arc<tokio::sync::Mutex<State>>,
    /// Apart from the state, so that a sheet can scroll while a question runs.
    views: Mutex<Arc<Views>>,
    canceller: Canceller,
}

pub struct State {
    pub conversation: Conversation,
    pub uploads: Option<Uploads>,
    /// What the first turns cite, where they were answered before the last upload.
    pub earlier_marks: Vec<Vec<Mark>>,
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Sessions {
    pub fn new(served: Sources, settings: Settings, folder: PathBuf) -> Sessions {
        let (served_views, running) = (Arc::new(Views::of(&served)), Arc::new(Semaphore::new(MOST_RUNNING)));
        Sessions { settings, folder, served: Mutex::new(served), served_views, open: Mutex::default(), running }
    }

    /// Starts a conversation, and gives its id.
    pub fn start(&self) -> Result<String, Problem> {
        let conversation = Conversation::new(&locked(&self.served), &self.settings.options)?;
        let mut open = locked(&self.open);
        if open.len() >= self.settings.max_conversations {
            let oldest = open.iter().min_by_key(|(_, (_, used))| *used).filter(|(_, (_, used))| used.elapsed() > IDLE);
            let message =
                format!("{} conversations are open. Delete one, or allow more with --max-conversations", open.len());
            let id = oldest.map(|(id, _)| id.clone()).ok_or(Problem::new(StatusCode::TOO_MANY_REQUESTS, message))?;
            open.remove(&id);
        }
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(Problem::internal)?;
        let id = format!("{:032x}", u128::from_le_bytes(random));
        let (canceller, views) = (conversation.canceller(), Mutex::new(self.served_views.clone()));
        let state = Arc::new(State { conversation, uploads: None, earlier_marks: Vec::new() }.into());
        open.insert(id.clone(), (Arc::new(Session { state, views, canceller }), Instant::now()));
        Ok(id)
    }

    /// Takes up corrections that another conversation, or an editor, has made.
    fn refresh(&self, state: &mut State) -> Result<(), Reason> {
        let sources = if state.uploads.is_some() {
            internal::refreshed(internal::sources(&state.conversation))?
        } else {
            let mut served = locked(&self.served);
            *served = internal::refreshed(&served)?;
            served.clone()
        };
        internal::switch_sources(&mut state.conversation, &sources);
        Ok(())
    }
}

/// The conversation that a request's path names.
#[derive(Clone)]
pub struct Open {
    pub id: String,
    pub sessions: Arc<Sessions>,
    session: Arc<Session>,
}

impl FromRequestParts<Arc<Sessions>> for Open {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, sessions: &Arc<Sessions>) -> Result<Open, Problem> {
        let id = Path::<String>::from_request_parts(parts, sessions).await.map(|path| path.0).unwrap_or_default();
        let missing =
            || Problem::new(StatusCode::NOT_FOUND, "There is no such conversation. Start one, or reload the page");
        let mut open = locked(&sessions.open);
        let (session, used) = open.get_mut(&id).ok_or_else(missing)?;
        *used = Instant::now();
        Ok(Open { id, sessions: sessions.clone(), session: session.clone() })
    }
}

impl Open {
    /// Waits for the conversation's earlier requests, then works on it.
    pub async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut State) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        self.work_on(self.state().await, work).await
    }

    pub async fn state(&self) -> OwnedMutexGuard<State> {
        self.session.state.clone().lock_owned().await
    }

    pub async fn work_on<T: Send + 'static>(
        &self,
        mut state: OwnedMutexGuard<State>,
        work: impl FnOnce(&mut State) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let sessions = self.sessions.clone();
        let running = sessions.running.clone().acquire_owned().await.map_err(Problem::internal)?;
        let work = move || {
            let _running = running;
            sessions.refresh(&mut state)?;
            work(&mut state)
        };
        Waiting::for_work(self.session.canceller.clone(), work).await.map_err(Problem::internal)?
    }

    /// Reads from the sources, without waiting for a question that is running.
    pub async fn look<T: Send + 'static>(
        &self,
        look: impl FnOnce(&Views) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let (views, running) = (self.views(), self.sessions.running.clone().acquire_owned().await);
        let look = move || running.map_err(Problem::internal).and_then(|_running| look(&views));
        tokio::task::spawn_blocking(look).await.map_err(Problem::internal)?
    }

    pub fn views(&self) -> Arc<Views> {
        locked(&self.session.views).clone()
    }

    pub fn set_views(&self, views: Views) {
        *locked(&self.session.views) = Arc::new(views);
    }

    pub fn cancel(&self) {
        self.session.canceller.cancel();
    }

    pub fn close(&self) {
        self.cancel();
        locked(&self.sessions.open).remove(&self.id);
    }
}

impl State {
    /// What a turn cites.
    pub fn marks(&self, turn: usize, views: &Views) -> Vec<Mark> {
        let now = || views.marks(&internal::replies(&self.conversation)[turn]);
        self.earlier_marks.get(turn).cloned().unwrap_or_else(now)
    }
}
