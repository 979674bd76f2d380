//! The user that this process runs as, and whose files are whose.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::model::Reason;
use crate::sys::facts::PermissionAdvice;
use crate::sys::{own_home, resolved};

/// Windows has no root user.
pub fn is_root() -> bool {
    false
}

/// Does nothing, because the access list of a new file already names the user whose folder it is in.
pub(in crate::sys) fn give_to_owner(_file: &File, _owner: (u32, u32)) -> io::Result<()> {
    Ok(())
}

/// Returns the result as it is. Only on Unix do some file systems refuse to set a time.
pub(in crate::sys) fn ignore_unsupported(result: io::Result<()>) -> io::Result<()> {
    result
}

/// Whether the path is anywhere but in another user's profile.
///
/// A file's owner does not show that, because the administrators own much of every profile.
pub fn belongs_to_this_user(path: &Path) -> bool {
    let Some(home) = own_home() else { return false };
    let Ok(path) = path.canonicalize() else { return false };
    let our_profile = resolved(&home);
    if path.starts_with(&our_profile) {
        return true;
    }
    let is_in_another_profile = our_profile.parent().is_some_and(|profiles| path.starts_with(profiles));
    !is_in_another_profile
}

/// The name of this user's profile folder, which no other user of this machine has.
pub(in crate::sys) fn user_name() -> String {
    let profile = own_home().unwrap_or_default();
    profile.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Finds a link on the way from `base` to `path` that is in another user's profile and leads out of its own folder.
pub fn foreign_link(base: &Path, path: &Path) -> Option<PathBuf> {
    let mut below_base = path.ancestors().take_while(|ancestor| *ancestor != base && ancestor.starts_with(base));
    let link = below_base.find(|ancestor| is_foreign_link(ancestor))?;
    Some(link.to_owned())
}

fn is_foreign_link(path: &Path) -> bool {
    if !path.is_symlink() {
        return false;
    }
    let folder = path.parent().unwrap_or(path);
    let Ok(target) = path.canonicalize() else { return false };
    let Ok(real_folder) = folder.canonicalize() else { return false };
    !belongs_to_this_user(folder) && !target.starts_with(real_folder)
}

/// The user whose rights the janitor takes on to work on a home.
///
/// A Windows process cannot become another user without that user's password. So this type has no values, and the
/// methods that take one can never be called.
pub enum HomeOwner {}

impl HomeOwner {
    pub fn find(_home: &Path, _agent_paths: impl FnOnce() -> Vec<PathBuf>) -> Result<Option<Self>> {
        Ok(None)
    }

    pub fn user(&self) -> u32 {
        match *self {}
    }

    pub fn provide_inside(&self, _home: &Path, _folder: &Path) -> Result<()> {
        match *self {}
    }

    pub fn provide_outside(&self, _folder: &Path) -> Result<()> {
        match *self {}
    }

    pub fn assume(&self) -> Result<()> {
        match *self {}
    }

    pub fn require_way_to(&self, _path: &Path) -> Result<()> {
        match *self {}
    }
}

/// Whether a file could not be replaced because its folder cannot be written.
pub fn needs_writing_in_place(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::PermissionDenied
}

/// The advice for a "permission denied". On Windows it is the same for all files.
pub fn permission_hint(_roots: &[PathBuf]) -> Reason {
    PermissionAdvice::InspectAccessList.into()
}
