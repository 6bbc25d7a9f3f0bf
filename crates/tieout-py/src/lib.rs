//! The native part of the Python package. It speaks JSON, which `python/tieout` turns into typed objects.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use pyo3::create_exception;
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};
use tieout::{Canceller, Conversation, Model, Options, Planner, Reason, Reply, Sources, internal};

create_exception!(tieout, Error, PyException, "A source cannot be read, a file written, or a correction made.");

#[derive(Deserialize)]
struct Settings {
    planner: String,
    guess: bool,
    min_confidence: Option<f64>,
    timeout: Option<f64>,
    day_first: Option<bool>,
    decimal_comma: Option<bool>,
    separator: Option<char>,
    encoding: Option<String>,
    header_row: Option<u32>,
    corrections: Option<PathBuf>,
    config: Option<PathBuf>,
}

impl Settings {
    fn options(self, paths: &[PathBuf]) -> PyResult<Options> {
        let mut options = Options::default();
        options.planner = match self.planner.as_str() {
            "auto" => Planner::Auto,
            "builtin" => Planner::Builtin,
            "llm" => Planner::Llm,
            other => return Err(invalid(format!("{other:?} is not a planner: use auto, builtin or llm"))),
        };
        options.model = Model::from_config(self.config.as_deref()).map_err(Error::new_err)?;
        options.guess = self.guess;
        options.min_confidence = self.min_confidence.unwrap_or(options.min_confidence);
        if !(0.0..=1.0).contains(&options.min_confidence) {
            return Err(invalid("min_confidence is a number from 0 to 1"));
        }
        options.timeout = self.timeout.map_or(Ok(options.timeout), Duration::try_from_secs_f64).map_err(invalid)?;
        options.day_first = self.day_first;
        options.decimal_comma = self.decimal_comma;
        options.separator = self.separator.map(u8::try_from).transpose().map_err(invalid)?;
        options.encoding = self.encoding;
        options.header_row = self.header_row;
        options.corrections = self.corrections.or_else(|| Some(internal::usual_file(paths)));
        Ok(options)
    }
}

fn invalid(problem: impl ToString) -> PyErr {
    PyValueError::new_err(problem.to_string())
}

fn failed(reason: Reason) -> PyErr {
    Error::new_err(reason.message)
}

/// A reply, with its answer also as rows of values and of text.
fn with_rows(reply: &Reply) -> Value {
    let mut json = json!(reply);
    if let Some(answer) = &reply.answer {
        let (columns, printed) = internal::printed(answer);
        let rows =
            internal::outcome(answer).rows.iter().map(|row| row.iter().map(|cell| cell.to_json()).collect::<Value>());
        json["table"] = json!({ "columns": columns, "rows": rows.collect::<Value>(), "printed": printed });
    }
    json["places"] = reply.evidence.iter().map(ToString::to_string).collect();
    json
}

#[pyclass(frozen, module = "tieout._native")]
struct Session {
    conversation: Mutex<Conversation>,
    canceller: Canceller,
}

impl Session {
    /// Other Python threads run meanwhile.
    fn work(
        &self,
        py: Python,
        work: impl FnOnce(&mut Conversation) -> Result<Value, Reason> + Send,
    ) -> PyResult<String> {
        let done = py.detach(|| work(&mut self.conversation.lock().unwrap_or_else(PoisonError::into_inner)));
        done.map(|json| json.to_string()).map_err(failed)
    }
}

#[pymethods]
impl Session {
    /// `frames` is the folder to which data frames were written.
    #[new]
    fn new(py: Python, paths: Vec<PathBuf>, frames: PathBuf, settings: &str) -> PyResult<Session> {
        let options = serde_json::from_str::<Settings>(settings).map_err(invalid)?.options(&paths)?;
        let options = internal::with_uploads(&options, &frames);
        let conversation =
            py.detach(|| Conversation::new(&Sources::open(paths, &options)?, &options)).map_err(failed)?;
        Ok(Session { canceller: conversation.canceller(), conversation: conversation.into() })
    }

    fn ask(&self, py: Python, question: &str) -> PyResult<String> {
        self.work(py, |conversation| Ok(with_rows(&conversation.ask(question))))
    }

    fn sql(&self, py: Python, query: &str) -> PyResult<String> {
        self.work(py, |conversation| Ok(with_rows(&conversation.sql(query))))
    }

    fn describe(&self, py: Python) -> PyResult<String> {
        self.work(py, |conversation| Ok(internal::sources(conversation).describe()))
    }

    fn alternatives(&self, py: Python) -> PyResult<String> {
        self.work(py, |conversation| Ok(json!(conversation.alternatives())))
    }

    fn correct(&self, py: Python, correction: &str) -> PyResult<String> {
        let correction = serde_json::from_str(correction).map_err(invalid)?;
        self.work(py, |conversation| Ok(conversation.correct(correction)?.as_ref().map(with_rows).into()))
    }

    fn export(&self, py: Python, path: PathBuf) -> PyResult<()> {
        self.work(py, |conversation| conversation.export(path).map(Value::from)).map(drop)
    }

    fn reset(&self, py: Python) {
        py.detach(|| self.conversation.lock().unwrap_or_else(PoisonError::into_inner).reset());
    }

    fn cancel(&self) {
        self.canceller.cancel();
    }
}

/// Runs the `tieout` command, and gives its exit status.
#[pyfunction]
fn command(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| tieout_cli::run(arguments))
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Session>()?;
    module.add_function(wrap_pyfunction!(command, module)?)?;
    module.add("Error", module.py().get_type::<Error>())?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))
}
