//! Settings for reading sources and answering questions.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tieout_engine::Limits;
use tieout_plan::Policy;
use tieout_read::{DateOrder, DecimalMark, FilesAre, ReadOptions};

/// What turns a question into a program.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Planner {
    /// The built-in planner, helped by a language model if one is set.
    #[default]
    Auto,
    /// The built-in planner alone. It needs no network.
    Builtin,
    /// A language model.
    Llm,
}

/// Settings for [`Sources::open`](crate::Sources::open) and [`Conversation::new`](crate::Conversation::new).
///
/// ```
/// let mut options = tieout::Options::default();
/// options.day_first = Some(true);
/// options.min_confidence = 0.8;
/// ```
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Options {
    /// What turns a question into a program.
    pub planner: Planner,
    /// The language model. Unless its URL or name is set, nothing leaves the machine.
    pub model: crate::Model,
    /// Answer with the best reading, however doubtful.
    pub guess: bool,
    /// Below this confidence, from 0 to 1, a reply is [`Unsure`](crate::Status::Unsure).
    pub min_confidence: f64,
    /// How long the queries of one turn may run.
    pub timeout: Duration,
    /// In bytes. Sorts, joins and groups may hold half of it, and a file that would take much of it is streamed.
    pub memory_limit: usize,
    /// The characters that a question may have.
    pub max_question: usize,
    /// The bytes that a file which is read whole may have, once unpacked.
    pub max_unpacked: u64,
    /// The cells that a workbook, a JSON file or a series of snapshots may have.
    pub max_cells: u64,
    /// The pages that a PDF may have.
    pub max_pages: usize,
    /// How deep JSON may nest, up to 127.
    pub max_json_depth: usize,
    /// How deep HTML may nest.
    pub max_html_depth: usize,
    /// The folder in which profiles of large files are kept. It is always safe to delete.
    pub cache: Option<PathBuf>,
    /// The Ballista scheduler that runs the queries, as `df://host:port`. It needs the feature `cluster`.
    pub cluster: Option<String>,
    /// The rows that an answer may have.
    pub max_rows: usize,
    /// Whether `03/04/2024` is in April. Like the next four, it is detected unless set.
    pub day_first: Option<bool>,
    /// Whether `1,234` is a little over one.
    pub decimal_comma: Option<bool>,
    /// The byte between the fields of a delimited file.
    pub separator: Option<u8>,
    /// The encoding of text files, such as `windows-1252`.
    pub encoding: Option<String>,
    /// The row of the header, counted from 1, or 0 for none.
    pub header_row: Option<u32>,
    /// The `tieout.toml` that holds terms and corrections. It need not exist yet.
    pub corrections: Option<PathBuf>,
    /// Files in this folder go by their bare names.
    pub(crate) uploads: Option<PathBuf>,
    /// Dates for exports whose names have none: the end of a path, and a day, month or year such as `2024-03`.
    pub snapshot_dates: Vec<(std::path::PathBuf, String)>,
    /// Whether files with like names are snapshots of one table, or parts of one. It is detected unless set.
    pub files_are_snapshots: Option<bool>,
    progress: Progress,
    pub(crate) measuring: bool,
}

type Report = Arc<dyn Fn(&str, u64, u64) + Send + Sync>;

#[derive(Clone)]
struct Progress(Option<Report>);

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.is_some())
    }
}

impl Default for Options {
    fn default() -> Options {
        let (policy, limits, files) = (Policy::default(), Limits::default(), tieout_read::Limits::default());
        Options {
            planner: Planner::default(),
            model: crate::Model::default(),
            guess: policy.guess,
            min_confidence: policy.min_confidence,
            timeout: limits.time,
            memory_limit: 2 * limits.memory,
            max_question: 2000,
            max_unpacked: files.expanded_bytes,
            max_cells: files.cells,
            max_pages: files.pages,
            max_json_depth: files.json_depth,
            max_html_depth: files.html_depth,
            cache: None,
            cluster: None,
            max_rows: limits.rows,
            day_first: None,
            decimal_comma: None,
            separator: None,
            encoding: None,
            header_row: None,
            corrections: None,
            uploads: None,
            snapshot_dates: Vec::new(),
            files_are_snapshots: None,
            progress: Progress(None),
            measuring: false,
        }
    }
}

impl Options {
    /// Calls `report` during long reads with the source, the bytes read and the bytes in all.
    pub fn on_progress(&mut self, report: impl Fn(&str, u64, u64) + Send + Sync + 'static) {
        self.progress = Progress(Some(Arc::new(report)));
    }

    pub(crate) fn reading(&self) -> ReadOptions {
        ReadOptions {
            dates: self.day_first.map(|day_first| if day_first { DateOrder::DayFirst } else { DateOrder::MonthFirst }),
            decimal: self.decimal_comma.map(|comma| if comma { DecimalMark::Comma } else { DecimalMark::Point }),
            separator: self.separator,
            encoding: self.encoding.clone(),
            header_row: self.header_row,
            uploads: self.uploads.clone(),
            snapshots: self.snapshot_dates.clone(),
            files_are: self.files_are_snapshots.map(|are| if are { FilesAre::Snapshots } else { FilesAre::Parts }),
            progress: self.progress.0.clone(),
            cache: self.cache.clone(),
            limits: self.file_limits(),
        }
    }

    fn file_limits(&self) -> tieout_read::Limits {
        let usual = tieout_read::Limits::default();
        // A held file takes some thirty times its size, and travels with each plan to a cluster.
        let room = if self.cluster.is_some() { self.memory_limit.min(128 << 20) } else { self.memory_limit } as u64;
        tieout_read::Limits {
            held_bytes: usual.held_bytes.min(room / 128),
            held_rows: usual.held_rows.min(room / 8192),
            expanded_bytes: self.max_unpacked,
            cells: self.max_cells,
            pages: self.max_pages,
            json_depth: self.max_json_depth,
            html_depth: self.max_html_depth,
            ..usual
        }
    }

    pub(crate) fn policy(&self) -> Policy {
        Policy { guess: self.guess, min_confidence: self.min_confidence }
    }

    pub(crate) fn limits(&self) -> Limits {
        Limits { time: self.timeout, memory: self.memory_limit / 2, rows: self.max_rows }
    }
}
