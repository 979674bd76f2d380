//! Resolving links, and the guards for a janitor that has more rights than the user whose links it follows.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::facts::FileFact;
use super::{ROOT_ID, foreign_link, is_root};
use crate::model::{Problem, Stat};

/// The path with its links resolved. Any part at the end that does not exist yet is kept as it is.
pub fn resolved(path: &Path) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    if let Some(parent) = path.parent()
        && let Some(name) = path.file_name()
    {
        return resolved(parent).join(name);
    }
    path.to_owned()
}

/// Fails if a user's link on the way from `home` to `path` leads to somebody else's files.
///
/// For a path outside the home only the last component is checked. Its folder is trusted, because whoever runs the
/// janitor has named it.
pub fn require_no_foreign_link(home: Option<&Path>, path: &Path) -> Result<()> {
    let trusted_base = match home {
        Some(home) if path.starts_with(home) => home,
        _ => path.parent().unwrap_or(path),
    };
    if let Some(link) = foreign_link(trusted_base, path) {
        bail!(Problem::of(FileFact::ForeignLink { link }));
    }
    Ok(())
}

/// Fails if a `path` that a user has written into `settings_file` would lead root to somebody else's files.
///
/// Links are checked as by [`require_no_foreign_link`]. A path outside the home must also belong to the owner of the
/// settings file, unless that is root.
pub fn require_no_foreign_path(home: Option<&Path>, settings_file: &Path, path: &Path) -> Result<()> {
    require_no_foreign_link(home, path)?;
    let is_in_home = home.is_some_and(|home| resolved(path).starts_with(resolved(home)));
    if is_in_home || !is_root() {
        return Ok(());
    }
    let Ok(settings) = Stat::of(settings_file) else { return Ok(()) };
    let Ok(target) = Stat::of(path) else { return Ok(()) };
    let author = settings.user();
    if author != ROOT_ID && author != target.user() {
        bail!(Problem::of(FileFact::ForeignPath { settings_file: settings_file.to_owned(), path: path.to_owned() }));
    }
    Ok(())
}
