//! Finding links whose target is missing, such as a link into a volume that is not mounted.

use std::io::ErrorKind;
use std::path::Path;

use super::facts::FileFact;
use crate::model::Problem;

/// Returns a problem if `path`, or a folder above it, is a link to something that does not exist.
pub fn dead_link(path: &Path) -> Option<Problem> {
    // Nothing exists below a dead link, so only the deepest part of the path that exists can be one.
    let link = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let is_target_missing = link.metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound);
    if !is_target_missing {
        return None;
    }
    let target = link.parent()?.join(link.read_link().ok()?);
    Some(Problem::of(FileFact::DeadLink { link: link.to_owned(), target }))
}
