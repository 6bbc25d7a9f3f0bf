//! What [`Sources`](crate::Sources) were made from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tieout_core::Catalog;
use tieout_engine::Cluster;

use crate::corrections::Corrections;
use crate::{Options, Reason};

#[derive(Clone, Default)]
pub struct Basis {
    /// As the user named them. A database's URL may hold a password.
    pub paths: Vec<PathBuf>,
    pub options: Options,
    /// Before any correction.
    pub as_read: Arc<Catalog>,
    pub corrections: Arc<Corrections>,
    pub cluster: Option<Arc<dyn Cluster>>,
}

impl Basis {
    pub fn new(paths: Vec<PathBuf>, catalog: Catalog, options: &Options) -> Result<Basis, Reason> {
        let corrections = Arc::new(Corrections::load(options.corrections.as_deref())?);
        let cluster = options.cluster.as_deref().map(connect).transpose()?;
        Ok(Basis { paths, options: options.clone(), as_read: Arc::new(catalog), corrections, cluster })
    }

    /// The catalog with the user's terms and corrected columns.
    pub fn catalog(&self) -> Arc<Catalog> {
        self.corrections.applied_to(&self.as_read)
    }

    /// The file behind a source's name.
    pub fn path_of(&self, source: &str) -> PathBuf {
        let uploaded = self.options.uploads.as_ref().map(|folder| folder.join(source));
        uploaded.filter(|path| self.paths.contains(path)).unwrap_or_else(|| source.into())
    }

    /// The name by which evidence knows a path.
    pub fn name_of<'a>(&self, path: &'a Path) -> &'a Path {
        self.options.uploads.as_ref().and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path)
    }
}

#[cfg(feature = "cluster")]
use tieout_cluster::connect;

#[cfg(not(feature = "cluster"))]
fn connect(url: &str) -> Result<Arc<dyn Cluster>, tieout_core::SourceError> {
    Err(tieout_core::SourceError::new(url, "this build has no cluster").fix("Install tieout with --features cluster"))
}
