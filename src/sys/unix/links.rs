//! Following a path step by step, as the kernel does, to see which users control where it leads.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::sys::ROOT_ID;

/// How many links are followed in one path. Linux has the same limit.
const MAX_LINKS: usize = 40;

/// A folder, file or link that is passed while a path is followed.
pub(super) struct Step {
    pub path: PathBuf,
    /// For a link, this is the metadata of the link itself.
    pub metadata: Metadata,
}

/// Every folder, link and file on the way from `base` to `path`, as far as the way exists.
///
/// The way to `base` itself is trusted, and is not listed.
pub(super) fn steps(base: &Path, path: &Path) -> Vec<Step> {
    let mut current_folder = base.to_owned();
    let mut remaining = path.strip_prefix(base).unwrap_or(path).to_owned();
    let mut steps = Vec::new();
    let mut links_followed = 0;
    while links_followed <= MAX_LINKS {
        let mut components = remaining.components();
        let Some(component) = components.next() else { break };
        let next = current_folder.join(component);
        remaining = components.as_path().to_owned();
        let Ok(metadata) = next.symlink_metadata() else { break };
        if metadata.is_symlink()
            && let Ok(target) = next.read_link()
        {
            links_followed += 1;
            remaining = target.join(remaining);
        } else {
            current_folder = next.clone();
        }
        steps.push(Step { path: next, metadata });
    }
    steps
}

/// Finds a user's link on the way from `base` to `path` that would lead root to files which are not that user's.
///
/// Only root needs this check. The kernel keeps any other user out of files that are not open to them.
pub fn foreign_link(base: &Path, path: &Path) -> Option<PathBuf> {
    if !super::is_root() {
        return None;
    }
    let steps = steps(base, path);
    let final_owner = steps.last()?.metadata.uid();
    let link = steps.into_iter().find(|step| is_foreign_link(step, final_owner))?;
    Some(link.path)
}

/// Whether the step is a link whose owner is not root, and owns neither its target nor the end of the whole path.
fn is_foreign_link(step: &Step, final_owner: u32) -> bool {
    let link_owner = step.metadata.uid();
    if !step.metadata.is_symlink() || link_owner == ROOT_ID || link_owner == final_owner {
        return false;
    }
    step.path.metadata().is_ok_and(|target| target.uid() != link_owner)
}
