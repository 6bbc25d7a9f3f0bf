//! Reads `tieout.toml`, and edits it without disturbing its comments or order.

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

use serde::Serialize;
use tieout_core::SourceError;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, value};

use super::{ColumnFix, Corrections, FILE_NAME, Reading};
use crate::{Reason, ReasonKind, atomic};

const VERSION: u32 = 1;
const MOST_BYTES: usize = 4 << 20;

pub enum Edit {
    Term { name: String, meaning: String },
    Column(ColumnFix),
    Reading(Reading),
    Forget(String),
}

impl Corrections {
    /// A file that does not exist yet holds no corrections.
    pub fn load(file: Option<&Path>) -> Result<Corrections, Reason> {
        Corrections::parse(file, file.map(read).transpose()?.unwrap_or_default())
    }

    /// What the file holds now, if someone has changed it.
    pub fn reloaded(&self) -> Result<Option<Corrections>, Reason> {
        let changed = self.file.as_deref().map(read).transpose()?.filter(|text| *text != self.text);
        changed.map(|text| Corrections::parse(self.file.as_deref(), text)).transpose()
    }

    /// Makes an edit, on top of any that others have made to the file.
    pub fn edited(&self, edit: Edit) -> Result<Corrections, Reason> {
        static EDITING: Mutex<()> = Mutex::new(());
        let _alone = EDITING.lock().unwrap_or_else(PoisonError::into_inner);
        let newer = self.reloaded()?;
        let current = newer.as_ref().unwrap_or(self);
        let mut document = current.document().map_err(|error| ReasonKind::Internal.because(error.to_string()))?;
        current.change(&mut document, edit)?;
        let edited = Corrections::parse(self.file.as_deref(), document.to_string())?;
        if let Some(file) = &self.file {
            atomic::write(file, edited.text.as_bytes())?;
        }
        Ok(edited)
    }

    fn parse(file: Option<&Path>, text: String) -> Result<Corrections, Reason> {
        let fault = |problem: &str| SourceError::new(file.unwrap_or(Path::new(FILE_NAME)).to_string_lossy(), problem);
        if text.len() > MOST_BYTES {
            return Err(fault("it is larger than 4 MB").fix("Remove some corrections").over_limit().into());
        }
        let version = text.parse::<toml::Table>().ok().and_then(|table| table.get("version")?.as_integer());
        if let Some(version) = version.filter(|version| *version > VERSION.into()) {
            return Err(fault(&format!("it is of version {version}")).fix("Use a newer tieout").into());
        }
        let parsed: Corrections = toml::from_str(&text).map_err(|error| {
            let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
            fault(error.message()).at(format!("line {}", before.split(|byte| *byte == b'\n').count()))
        })?;
        for fix in &parsed.columns {
            fix.check_words().map_err(|problem| fault(&problem).at(format!("column {}", fix.name)))?;
        }
        Ok(Corrections { file: file.map(Into::into), text, ..parsed })
    }

    fn document(&self) -> Result<DocumentMut, toml_edit::TomlError> {
        let mut document: DocumentMut = self.text.parse()?;
        document.entry("version").or_insert(value(i64::from(VERSION)));
        Ok(document)
    }

    fn change(&self, document: &mut DocumentMut, edit: Edit) -> Result<(), Reason> {
        match edit {
            Edit::Term { name, meaning } => {
                document.entry("terms").or_insert(toml_edit::table())[self.term_named(&name).unwrap_or(&name)] =
                    value(meaning);
            }
            Edit::Column(fix) => {
                let known =
                    self.columns.iter().position(|known| (&known.table, &known.name) == (&fix.table, &fix.name));
                let columns = list(document, "columns");
                match known.and_then(|place| columns.get_mut(place)) {
                    Some(known) => known.extend(table_of(&fix)),
                    None => columns.push(table_of(&fix)),
                }
            }
            Edit::Reading(reading) => {
                let mut others = self.readings.iter().map(|known| known.words() != reading.words());
                let readings = list(document, "readings");
                readings.retain(|_| others.next().unwrap_or(true));
                readings.push(table_of(&reading));
            }
            Edit::Forget(name) => self.forget(document, &name)?,
        }
        Ok(())
    }

    fn forget(&self, document: &mut DocumentMut, name: &str) -> Result<(), Reason> {
        let terms = document.get_mut("terms").and_then(Item::as_table_like_mut);
        if terms.zip(self.term_named(name)).and_then(|(terms, term)| terms.remove(term)).is_some() {
            return Ok(());
        }
        let place = self.readings.iter().position(|reading| reading.question.eq_ignore_ascii_case(name));
        let unknown = || ReasonKind::IllPosed.because(format!("There is no term or corrected question {name:?}"));
        list(document, "readings").remove(place.ok_or_else(unknown)?);
        Ok(())
    }

    fn term_named(&self, name: &str) -> Option<&String> {
        self.terms.keys().find(|term| term.eq_ignore_ascii_case(name))
    }
}

fn read(file: &Path) -> Result<String, Reason> {
    match fs::read_to_string(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        read => {
            Ok(read.map_err(|error| SourceError::new(file.to_string_lossy(), format!("it cannot be read ({error})")))?)
        }
    }
}

/// The `[[name]]` tables, which a person may have written inline.
fn list<'a>(document: &'a mut DocumentMut, name: &str) -> &'a mut ArrayOfTables {
    let item = document.entry(name).or_insert(Item::None);
    *item = Item::ArrayOfTables(std::mem::take(item).into_array_of_tables().unwrap_or_default());
    item.as_array_of_tables_mut().expect("it was just set")
}

fn table_of(entry: &impl Serialize) -> Table {
    let document = toml::to_string(entry).ok().and_then(|text| text.parse::<DocumentMut>().ok());
    document.iter().flat_map(|document| document.iter()).map(|(key, item)| (key, item.clone())).collect()
}
