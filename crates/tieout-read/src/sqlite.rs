//! SQLite files, opened read-only.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use tieout_core::{Catalog, Database, Dialect, SourceError, Value};

use crate::{ReadOptions, SourceFile, database};

const MAGIC: &[u8] = b"SQLite format 3\0";
/// The header's byte that is 2 in write-ahead-log mode.
const WRITE_VERSION: usize = 18;

/// Whether a file is a SQLite database, by its first bytes or by its extension.
pub(crate) fn is_database(file: &SourceFile) -> bool {
    file.extension.starts_with("sqlite") || file.head(MAGIC.len() as u64).is_ok_and(|head| head == MAGIC)
}

pub(crate) fn read(file: &SourceFile, options: &ReadOptions, catalog: &mut Catalog) -> Result<(), SourceError> {
    let head = file.head(WRITE_VERSION as u64 + 1)?;
    if !head.starts_with(MAGIC) {
        return Err(file.error("it is not a SQLite database").fix("If it is encrypted, save a plain copy"));
    }
    let path = std::path::absolute(&file.path).map_err(|error| file.unreadable(error))?;
    let sqlite = Sqlite { path, source: file.source.clone(), uses_log: head.get(WRITE_VERSION) == Some(&2) };
    database::read(Arc::new(sqlite), options, catalog)
}

#[derive(Debug)]
struct Sqlite {
    path: PathBuf,
    source: Arc<str>,
    uses_log: bool,
}

impl Sqlite {
    fn connect(&self) -> rusqlite::Result<Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut log = self.path.clone().into_os_string();
        log.push("-wal");
        if !self.uses_log || PathBuf::from(log).exists() {
            return Connection::open_with_flags(&self.path, flags);
        }
        // No one has it open, and even a reader would leave a log beside it.
        let escaped: String =
            self.path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02X}")).collect();
        Connection::open_with_flags(format!("file:{escaped}?immutable=1"), flags | OpenFlags::SQLITE_OPEN_URI)
    }
}

impl Database for Sqlite {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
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
        let failed = |error: rusqlite::Error| match error {
            rusqlite::Error::SqlInputError { msg, .. } => SourceError::new(&*self.source, msg),
            other => SourceError::new(&*self.source, other),
        };
        let connection = self.connect().map_err(failed)?;
        let (running, ended) = mpsc::channel::<()>();
        let interrupter = connection.get_interrupt_handle();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(Duration::from_millis(25)) == Err(RecvTimeoutError::Timeout) {
                    if stopped() {
                        interrupter.interrupt();
                    }
                }
            });
            let _running = running;
            rows(&connection, sql, each).map_err(failed)
        })
    }
}

fn rows(connection: &Connection, sql: &str, each: &mut dyn FnMut(Vec<Value>)) -> rusqlite::Result<()> {
    let mut statement = connection.prepare(sql)?;
    let width = statement.column_count();
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        each((0..width).map(|column| row.get_ref(column).map(value)).collect::<Result<_, _>>()?);
    }
    Ok(())
}

fn value(cell: ValueRef) -> Value {
    match cell {
        ValueRef::Null | ValueRef::Blob(_) => Value::Null,
        // A float would lose its last digits, and such a number is an identifier.
        ValueRef::Integer(number) if number.unsigned_abs() > 1 << 53 => number.to_string().into(),
        ValueRef::Integer(number) => Value::Number(number as f64),
        ValueRef::Real(number) => number.is_finite().then_some(number).into(),
        ValueRef::Text(bytes) => Value::from(&*String::from_utf8_lossy(bytes)),
    }
}
