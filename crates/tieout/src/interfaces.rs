//! What the server and the Python package need beyond the public API. It is reached through `internal`.

use std::path::{Path, PathBuf};

use tieout_core::Outcome;
use tieout_engine::Trace;
use tieout_read::ReadOptions;

pub use crate::corrections::usual_file;
pub use crate::export::{Format, cited_cells};
use crate::{Answer, Conversation, Options, Reason, Reply, Sources};

pub fn sources(conversation: &Conversation) -> &Sources {
    conversation.sources()
}

pub fn replies(conversation: &Conversation) -> &[Reply] {
    conversation.replies()
}

pub fn trace(reply: &Reply) -> &Trace {
    &reply.trace
}

pub fn outcome(answer: &Answer) -> &Outcome {
    &answer.printed.outcome
}

pub fn suggestions(sources: &Sources) -> Vec<String> {
    tieout_plan::suggestions(&sources.basis().catalog())
}

pub fn corrections(sources: &Sources) -> serde_json::Value {
    serde_json::to_value(&sources.basis().corrections).unwrap_or_default()
}

/// The sources with their corrections file as it is now.
pub fn refreshed(sources: &Sources) -> Result<Sources, Reason> {
    let newer = sources.basis().corrections.reloaded()?;
    Ok(newer.map_or_else(|| sources.clone(), |corrections| sources.with_corrections(corrections)))
}

pub fn switch_sources(conversation: &mut Conversation, sources: &Sources) {
    conversation.switch_to(sources);
}

/// Options under which the files of this folder go by their bare names.
pub fn with_uploads(options: &Options, folder: &Path) -> Options {
    let mut options = options.clone();
    options.uploads = Some(folder.into());
    options
}

/// The file that evidence calls `source`, and how it was read.
pub fn file_of(sources: &Sources, source: &str) -> (PathBuf, ReadOptions) {
    (sources.basis().path_of(source), sources.basis().options.reading())
}
