//! Links that lead nowhere, as they do into a volume that is not mounted.

use std::io::ErrorKind;
use std::path::Path;

use crate::model::Problem;

/// Says so if `path`, or a folder above it, is a link to something that is not there.
pub fn dead_link(path: &Path) -> Option<Problem> {
    // Of the steps that exist, only the lowest can be a dead link: nothing is found below one.
    let link = path.ancestors().find(|step| step.symlink_metadata().is_ok())?;
    if link.metadata().err()?.kind() != ErrorKind::NotFound {
        return None;
    }
    let target = link.parent()?.join(link.read_link().ok()?);
    let what = format!("{} is a link to {}, which is not there", link.display(), target.display());
    Some(Problem::new(what).hint("mount the volume that has it at that path; nothing was created in its place"))
}
