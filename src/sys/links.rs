//! The guard for a janitor that has more rights than the user whose links it follows.

use std::path::Path;

use anyhow::{Result, bail};

use super::{foreign_link, is_root, resolved};
use crate::model::{Problem, Stat};

/// Fails if a user's link on the way from `home` to `path` leads to somebody else's files. Of a path that lies
/// elsewhere, the folder is taken on trust, because whoever runs the janitor has named it.
pub fn require_no_foreign_link(home: Option<&Path>, path: &Path) -> Result<()> {
    let base = home.filter(|home| path.starts_with(home)).or(path.parent()).unwrap_or(path);
    if let Some(link) = foreign_link(base, path) {
        let problem = Problem::new(format!("{} is a link to another user's files", link.display()));
        bail!(problem.hint("run as the user that the agent runs as, or give the link to the owner of those files"));
    }
    Ok(())
}

/// The same for a `path` that a user has written into the file `setting`. Outside the home it has to be that user's.
pub fn require_no_foreign_path(home: Option<&Path>, setting: &Path, path: &Path) -> Result<()> {
    require_no_foreign_link(home, path)?;
    let is_in_home = home.is_some_and(|home| resolved(path).starts_with(resolved(home)));
    let (Ok(author), Ok(target)) = (Stat::of(setting), Stat::of(path)) else { return Ok(()) };
    if is_root() && !is_in_home && ![0, target.owner.0].contains(&author.owner.0) {
        let problem = Problem::new(format!("{} names {}, which is another user's", setting.display(), path.display()));
        bail!(problem.hint("run as the user that the agent runs as"));
    }
    Ok(())
}
