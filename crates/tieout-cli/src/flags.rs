//! Flags that several subcommands share.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use tieout::{Options, Planner, Reason, Sources};

/// A read that ends sooner shows no progress.
const PATIENCE: Duration = Duration::from_millis(400);

/// The sources, and how to read them.
#[derive(Args)]
pub struct SourceFlags {
    /// Files, folders or database URLs
    #[arg(value_name = "SOURCE", required = true)]
    pub sources: Vec<PathBuf>,
    /// The file of terms and corrections [default: tieout.toml, here or beside the first source]
    #[arg(long, value_name = "FILE", env = "TIEOUT_CORRECTIONS")]
    corrections: Option<PathBuf>,
    #[command(flatten)]
    pub reading: ReadFlags,
}

impl SourceFlags {
    pub fn applied_to(&self, options: Options) -> Options {
        let mut options = self.reading.applied_to(options);
        options.corrections = self.corrections.clone().or_else(|| Some(tieout::internal::usual_file(&self.sources)));
        options
    }

    /// Reads the sources, with a progress bar on a terminal if that takes long.
    pub fn open(&self, options: &Options) -> Result<Sources, Reason> {
        let mut options = self.applied_to(options.clone());
        if !std::io::stderr().is_terminal() {
            return Sources::open(&self.sources, &options);
        }
        let style = ProgressStyle::with_template("reading {msg} {wide_bar} {bytes}/{total_bytes}");
        let bar = ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        let (shown, started) = (bar.clone(), Instant::now());
        options.on_progress(move |source, done, total| {
            if started.elapsed() > PATIENCE && !shown.is_finished() {
                shown.set_length(total);
                shown.set_position(done);
                shown.set_message(crate::render::harmless(source));
            }
        });
        let opened = Sources::open(&self.sources, &options);
        bar.finish_and_clear();
        opened
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reading (each is detected unless given)")]
pub struct ReadFlags {
    /// The order in dates such as 03/04/2024
    #[arg(long, value_name = "ORDER")]
    dates: Option<DateOrder>,
    /// The decimal mark
    #[arg(long, value_name = "MARK")]
    decimal: Option<DecimalMark>,
    /// The character between fields, or "tab"
    #[arg(long, value_name = "CHAR", value_parser = separator)]
    separator: Option<u8>,
    /// The encoding of text files, such as windows-1252
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The row of the header, counted from 1, or 0 for none
    #[arg(long, value_name = "N")]
    header_row: Option<u32>,
    /// The date of an export whose name has none. May be repeated
    #[arg(long, value_name = "FILE=DATE", value_parser = dated_file)]
    snapshot: Vec<(PathBuf, String)>,
    /// What files with like names are
    #[arg(long, value_name = "KIND")]
    files_are: Option<FilesAre>,
    #[command(flatten)]
    limits: FileLimitFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Limits on files")]
struct FileLimitFlags {
    /// The size of a file that is read whole, once unpacked
    #[arg(long, value_name = "SIZE", default_value = "2GB", value_parser = size)]
    max_unpacked: u64,
    /// The cells of a workbook, a JSON file or a series of snapshots
    #[arg(long, value_name = "N", default_value_t = Options::default().max_cells)]
    max_cells: u64,
    /// The pages of a PDF
    #[arg(long, value_name = "N", default_value_t = Options::default().max_pages)]
    max_pages: usize,
    /// The levels of nesting in JSON
    #[arg(long, value_name = "N", default_value_t = Options::default().max_json_depth as u16)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=127))]
    max_json_depth: u16,
    /// The levels of nesting in HTML
    #[arg(long, value_name = "N", default_value_t = Options::default().max_html_depth as u16)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=2048))]
    max_html_depth: u16,
    /// Where profiles of large files are kept [default: tieout/profiles in your cache folder]
    #[arg(long, value_name = "FOLDER", env = "TIEOUT_CACHE", help_heading = "Scale")]
    cache_folder: Option<PathBuf>,
    /// Profile large files afresh, and keep nothing
    #[arg(long, help_heading = "Scale")]
    no_cache: bool,
}

impl FileLimitFlags {
    fn applied_to(&self, mut options: Options) -> Options {
        options.max_unpacked = self.max_unpacked;
        options.max_cells = self.max_cells;
        options.max_pages = self.max_pages;
        options.max_json_depth = self.max_json_depth.into();
        options.max_html_depth = self.max_html_depth.into();
        let usual = || Some(dirs::cache_dir()?.join("tieout/profiles"));
        options.cache = self.cache_folder.clone().or_else(usual).filter(|_| !self.no_cache);
        options
    }
}

/// In bytes. A bare number counts megabytes.
fn size(text: &str) -> Result<u64, &'static str> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let shift = match unit.to_lowercase().trim_end_matches('b').trim_end_matches('i') {
        "k" => Some(10),
        "" if !unit.is_empty() => Some(0),
        "" | "m" => Some(20),
        "g" => Some(30),
        "t" => Some(40),
        _ => None,
    };
    let number = number.trim().parse::<f64>().ok().filter(|number| *number > 0.0);
    number
        .zip(shift)
        .map(|(number, shift)| (number * (1u64 << shift) as f64) as u64)
        .ok_or("give a size, such as 512MB or 4GB")
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum FilesAre {
    /// One table as it stood on several dates
    Snapshots,
    /// Pieces of one table, such as a file for each month's orders
    Parts,
}

fn dated_file(text: &str) -> Result<(PathBuf, String), &'static str> {
    text.rsplit_once('=')
        .map(|(file, date)| (file.into(), date.into()))
        .ok_or("give a file and its date, as old.csv=2024-03-31")
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum DateOrder {
    Dmy,
    Mdy,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum DecimalMark {
    Point,
    Comma,
}

impl ReadFlags {
    pub fn applied_to(&self, mut options: Options) -> Options {
        options.day_first = self.dates.map(|order| order == DateOrder::Dmy);
        options.decimal_comma = self.decimal.map(|mark| mark == DecimalMark::Comma);
        options.separator = self.separator;
        options.encoding.clone_from(&self.encoding);
        options.header_row = self.header_row;
        options.snapshot_dates.clone_from(&self.snapshot);
        options.files_are_snapshots = self.files_are.map(|kind| kind == FilesAre::Snapshots);
        self.limits.applied_to(options)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Planning")]
pub struct PlanFlags {
    /// What reads the questions
    #[arg(long, default_value = "auto")]
    planner: PlannerName,
    /// Always answer with the best reading, however doubtful
    #[arg(long)]
    guess: bool,
    /// Below this confidence, from 0 to 1, list readings rather than answer
    #[arg(long, value_name = "P", value_parser = share, default_value_t = Options::default().min_confidence)]
    min_confidence: f64,
    #[command(flatten)]
    model: crate::model_flags::ModelFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum PlannerName {
    Builtin,
    Llm,
    Auto,
}

impl PlanFlags {
    pub fn options(&self) -> Result<Options, String> {
        let mut options = self.limits.options();
        options.planner = match self.planner {
            PlannerName::Builtin => Planner::Builtin,
            PlannerName::Llm => Planner::Llm,
            PlannerName::Auto => Planner::Auto,
        };
        options.guess = self.guess;
        options.min_confidence = self.min_confidence;
        options.model = self.model.model()?;
        // Rather an error than the built-in planner's answers in the guise of a model's.
        if options.planner == Planner::Auto && self.model.expects_a_model() && !options.model.is_set() {
            options.planner = Planner::Llm;
        }
        Ok(options)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitFlags {
    /// How long the queries of one turn may run
    #[arg(long, value_name = "SECONDS", default_value_t = Options::default().timeout.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    timeout: u64,
    /// The memory to stay within, such as 512MB or 4GB. Larger files are streamed
    #[arg(long, value_name = "SIZE", default_value = "2GB", value_parser = size)]
    memory_limit: u64,
    /// The characters that a question may have
    #[arg(long, value_name = "N", default_value_t = Options::default().max_question)]
    max_question: usize,
    /// Run the queries on this Ballista scheduler, such as df://localhost:50050
    #[arg(long, value_name = "URL", env = "TIEOUT_CLUSTER", help_heading = "Scale")]
    cluster: Option<String>,
    /// The rows that an answer may have
    #[arg(long, value_name = "N", default_value_t = Options::default().max_rows)]
    max_rows: usize,
}

impl LimitFlags {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.timeout = Duration::from_secs(self.timeout);
        options.memory_limit = self.memory_limit.try_into().unwrap_or(usize::MAX);
        options.max_question = self.max_question;
        options.cluster.clone_from(&self.cluster);
        options.max_rows = self.max_rows;
        options
    }
}

fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        [byte] => Ok(*byte),
        _ => Err("give one ASCII character, or \"tab\""),
    }
}

pub fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("give a number from 0 to 1")
}
