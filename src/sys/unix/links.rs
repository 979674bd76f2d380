//! Following a path as the kernel does, to see who has a say in where it leads.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Linux gives up after as many.
const MOST_LINKS: usize = 40;

/// A folder, file or link on the way.
pub(super) struct Step {
    pub path: PathBuf,
    pub found: Metadata,
}

/// All that is passed on the way from `base` to `path`, as far as that exists. The way to `base` is taken on trust.
pub(super) fn steps(base: &Path, path: &Path) -> Vec<Step> {
    let mut here = crate::sys::resolved(base);
    let mut rest = path.strip_prefix(base).unwrap_or(path).to_owned();
    let mut steps = Vec::new();
    let mut links = 0;
    while links <= MOST_LINKS {
        let mut components = rest.components();
        let Some(next) = components.next() else { break };
        let next = here.join(next);
        rest = components.as_path().to_owned();
        let Ok(found) = next.symlink_metadata() else { break };
        match next.read_link() {
            Ok(target) => {
                links += 1;
                rest = target.join(rest);
            }
            Err(_) => here = next.clone(),
        }
        steps.push(Step { path: next, found });
    }
    steps
}

/// A user's link on the way from `base` to `path` that would lead root to files which are not that user's.
/// Anybody else is held back by the kernel.
pub fn foreign_link(base: &Path, path: &Path) -> Option<PathBuf> {
    if !super::is_root() {
        return None;
    }
    let steps = steps(base, path);
    let last_owner = steps.last()?.found.uid();
    let is_foreign = |step: &Step| {
        let user = step.found.uid();
        if !step.found.is_symlink() || user == 0 || user == last_owner {
            return false;
        }
        step.path.metadata().is_ok_and(|target| target.uid() != user)
    };
    steps.into_iter().find(is_foreign).map(|step| step.path)
}
