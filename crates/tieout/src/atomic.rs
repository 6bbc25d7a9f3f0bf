//! Writes a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::{Reason, ReasonKind};

pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Reason> {
    // Following a link replaces its target, not the link.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    replace(&target, bytes).map_err(|error| {
        ReasonKind::Source.because(format!("{}: it cannot be written ({})", path.display(), error.kind()))
    })
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Made as any new file is, so that its permissions follow the umask.
    let mut file = tempfile::Builder::new().prefix(".tieout").make_in(folder, |path| File::create_new(path))?;
    if let Ok(old) = fs::metadata(path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
