//! Owners and modes. A new file inherits who may use it from its folder, so nothing has to be handed over.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

pub fn adopt(_: &File, _: (u32, u32)) -> io::Result<()> {
    Ok(())
}

pub(in crate::sys) fn set_mode(_: &File, _: u32) -> io::Result<()> {
    Ok(())
}

pub(in crate::sys) fn unless_unsupported(result: io::Result<()>) -> io::Result<()> {
    result
}

/// Administrators own much of a profile, so it is the place that tells: any other in the folder of profiles is not ours.
pub fn belongs_to_this_user(path: &Path) -> bool {
    let (Some(ours), Ok(path)) = (crate::sys::own_home().map(|home| crate::sys::resolved(&home)), path.canonicalize())
    else {
        return false;
    };
    path.starts_with(&ours) || !ours.parent().is_some_and(|profiles| path.starts_with(profiles))
}

/// That of the profile, which no other user of this machine has.
pub(in crate::sys) fn user_name() -> String {
    crate::sys::own_home().unwrap_or_default().file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Whether a link in another user's profile leads out of it.
pub fn leads_to_another_user(path: &Path) -> io::Result<bool> {
    let folder = path.parent().unwrap_or(path);
    Ok(path.is_symlink() && !belongs_to_this_user(folder) && !path.canonicalize()?.starts_with(folder.canonicalize()?))
}

/// Whether a file could not be replaced because its folder is closed to writing.
pub fn needs_writing_in_place(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::PermissionDenied
}

pub fn permission_hint(_: &[PathBuf]) -> String {
    "run as the user that the agent runs as; `icacls FILE` shows who may use a file".into()
}
