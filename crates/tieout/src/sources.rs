//! Sources that have been read.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use tieout_core::Catalog;
use tieout_engine::Engine;
use tieout_plan::BuiltinPlanner;

use crate::basis::Basis;
use crate::corrections::Corrections;
use crate::{Options, Reason, ReasonKind};

/// Files, folders and databases, read once. Clones are cheap, and share what was read between threads.
#[derive(Clone)]
pub struct Sources(Arc<Loaded>);

struct Loaded {
    basis: Basis,
    catalog: Arc<Catalog>,
    engine: Engine,
    planner: OnceLock<BuiltinPlanner>,
}

impl Sources {
    /// Reads files, folders and database URLs. Nothing is ever written to them.
    ///
    /// # Errors
    ///
    /// [`Source`](crate::ReasonKind::Source) if one is missing, broken or ambiguous, with the place and the fix;
    /// [`Limit`](crate::ReasonKind::Limit) if one is too large.
    pub fn open(sources: impl IntoIterator<Item = impl AsRef<Path>>, options: &Options) -> Result<Sources, Reason> {
        let (mut paths, mut databases) = (Vec::new(), Vec::new());
        for source in sources {
            let source = source.as_ref();
            let text = source.to_string_lossy();
            let url = text.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '\\']));
            match url {
                None | Some(("s3", _)) => paths.push(source.to_path_buf()),
                Some(("sqlite" | "file", path)) => paths.push(PathBuf::from(path)),
                Some(("postgres" | "postgresql", _)) => databases.push(tieout_engine::connect(&text, options.timeout)?),
                // The rest of it may hold a password.
                Some((scheme, _)) => {
                    let problem = format!(
                        "{scheme}:// URLs cannot be read. Give a file, a folder, or a postgres:// or s3:// URL"
                    );
                    return Err(ReasonKind::Source.because(problem));
                }
            }
        }
        let mut catalog = tieout_read::read(&paths, &options.reading())?;
        for database in databases {
            tieout_read::database::read(database, &options.reading(), &mut catalog)?;
            catalog.infer_keys();
        }
        Ok(Sources::of(Basis::new(paths, catalog, options)?))
    }

    /// The tables with their columns, roles and units, the keys between them, and what was skipped: the JSON of
    /// `tieout describe --json`.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let orders = folder.path().join("orders.csv");
    /// # std::fs::write(&orders, "region,amount\nNorth,100\nSouth,70\n")?;
    /// let sources = tieout::Sources::open([orders], &Default::default())?;
    /// assert_eq!(sources.describe()["tables"][0]["columns"][1]["role"], "measure");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn describe(&self) -> serde_json::Value {
        crate::describe::catalog(self.catalog())
    }

    pub(crate) fn from_catalog(catalog: Catalog) -> Sources {
        Sources::of(Basis { as_read: Arc::new(catalog), ..Basis::default() })
    }

    pub(crate) fn with_corrections(&self, corrections: Corrections) -> Sources {
        Sources::of(Basis { corrections: Arc::new(corrections), ..self.basis().clone() })
    }

    fn of(basis: Basis) -> Sources {
        let catalog = basis.catalog();
        let engine = Engine::new(catalog.clone()).on(basis.cluster.clone());
        Sources(Arc::new(Loaded { basis, engine, catalog, planner: OnceLock::new() }))
    }

    pub(crate) fn basis(&self) -> &Basis {
        &self.0.basis
    }

    pub(crate) fn catalog(&self) -> &Arc<Catalog> {
        &self.0.catalog
    }

    pub(crate) fn engine(&self) -> &Engine {
        &self.0.engine
    }

    /// Built at the first question, since SQL has no need of it.
    pub(crate) fn planner(&self) -> &BuiltinPlanner {
        self.0.planner.get_or_init(|| BuiltinPlanner::new(self.catalog()))
    }
}

impl fmt::Debug for Sources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.catalog().tables.iter().map(|table| &table.name)).finish()
    }
}
