//! Files that a conversation was sent.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use axum::extract::Multipart;
use axum::extract::multipart::MultipartError;
use axum::http::StatusCode;
use tempfile::TempDir;
use tieout::{Sources, internal};

use crate::problem::Problem;
use crate::session::{Open, State};
use crate::views::Views;

const MOST_FILES: usize = 200;
const LONGEST_NAME: usize = 200;

/// A folder that is deleted with its conversation. Each upload fills a new one, so a failed upload changes nothing.
pub struct Uploads {
    folder: TempDir,
    /// In the order in which they came.
    names: Vec<String>,
    bytes_left: usize,
    most_bytes: usize,
}

impl Uploads {
    pub async fn receive(open: &Open, mut form: Multipart) -> Result<Uploads, Problem> {
        let folder = tempfile::tempdir_in(&open.sessions.folder).map_err(Problem::internal)?;
        let most_bytes = open.sessions.settings.max_upload;
        let mut uploads = Uploads { folder, names: Vec::new(), bytes_left: most_bytes, most_bytes };
        let failed = |error: MultipartError| match error.status() {
            StatusCode::PAYLOAD_TOO_LARGE => too_large(most_bytes),
            _ => error.into(),
        };
        while let Some(mut field) = form.next_field().await.map_err(failed)? {
            let Some(name) = field.file_name() else { continue };
            let mut file = File::create(uploads.add(plain_name(name)?)?).map_err(Problem::internal)?;
            while let Some(chunk) = field.chunk().await.map_err(failed)? {
                uploads.spend(chunk.len())?;
                tokio::task::block_in_place(|| file.write_all(&chunk)).map_err(Problem::internal)?;
            }
        }
        if uploads.names.is_empty() {
            return Err(Problem::new(StatusCode::BAD_REQUEST, "The form holds no file"));
        }
        Ok(uploads)
    }

    /// Reads these files with the conversation's others. A file replaces any source of the same name.
    pub fn add_to(mut self, state: &mut State, open: &Open) -> Result<(), Problem> {
        let (settings, new) = (&open.sessions.settings, self.names.clone());
        if let Some(earlier) = &state.uploads {
            self.keep(earlier)?;
        }
        let is_replaced =
            |path: &Path| path.file_name().is_some_and(|name| self.names.iter().any(|new| **new == *name));
        let served = settings.paths.iter().filter(|path| !is_replaced(path)).cloned();
        let paths = served.chain(self.names.iter().map(|name| self.folder.path().join(name)));
        let sources = Sources::open(paths, &internal::with_uploads(&settings.options, self.folder.path()))?;

        let views = open.views();
        let turns = 0..internal::replies(&state.conversation).len();
        state.earlier_marks = turns.map(|turn| state.marks(turn, &views)).collect();
        // Cells of a file that has been replaced are no longer the ones that were cited.
        let is_current = |source: &str| new.iter().all(|name| !Path::new(source).ends_with(name));
        state.earlier_marks.iter_mut().for_each(|marks| marks.retain(|mark| is_current(&mark.source)));
        internal::switch_sources(&mut state.conversation, &sources);
        open.set_views(Views::of(&sources));
        state.uploads = Some(self);
        Ok(())
    }

    fn keep(&mut self, earlier: &Uploads) -> Result<(), Problem> {
        let new = std::mem::take(&mut self.names);
        for name in earlier.names.iter().filter(|name| !new.contains(name)) {
            let (from, to) = (earlier.folder.path().join(name), self.add(name)?);
            self.spend(fs::metadata(&from).map_err(Problem::internal)?.len() as usize)?;
            fs::hard_link(&from, &to).or_else(|_| fs::copy(&from, &to).map(drop)).map_err(Problem::internal)?;
        }
        new.iter().try_for_each(|name| self.add(name).map(drop))
    }

    fn add(&mut self, name: &str) -> Result<PathBuf, Problem> {
        if self.names.iter().any(|known| known == name) {
            return Err(Problem::new(StatusCode::BAD_REQUEST, format!("Two files are named {name}. Rename one")));
        }
        if self.names.len() == MOST_FILES {
            let message = format!("A conversation takes {MOST_FILES} files. Give their folder to tieout serve instead");
            return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, message));
        }
        self.names.push(name.into());
        Ok(self.folder.path().join(name))
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Problem> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(|| too_large(self.most_bytes))?;
        Ok(())
    }
}

fn too_large(most_bytes: usize) -> Problem {
    let message = format!("A conversation takes {} MB of files. Allow more with --max-upload", most_bytes >> 20);
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, message)
}

/// The last part of a path, which can name nothing outside the folder.
fn plain_name(given: &str) -> Result<&str, Problem> {
    let name = given.rsplit(['/', '\\', ':']).next().unwrap_or_default().trim();
    if name.is_empty() || name.starts_with('.') || name.len() > LONGEST_NAME || name.contains(char::is_control) {
        return Err(Problem::new(
            StatusCode::BAD_REQUEST,
            format!("{given:?} cannot be the name of a file. Rename it"),
        ));
    }
    Ok(name)
}
