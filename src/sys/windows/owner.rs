//! Owners. The access list of a new file names the user whose folder it is in, so nothing has to be handed over.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;

pub fn is_root() -> bool {
    false
}

pub fn adopt(_: &File, _: (u32, u32)) -> io::Result<()> {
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

/// A link in another user's profile, on the way from `base` to `path`, that leads out of its folder.
pub fn foreign_link(base: &Path, path: &Path) -> Option<PathBuf> {
    let leads_out = |link: &Path| {
        let folder = link.parent().unwrap_or(link);
        let (Ok(target), Ok(real_folder)) = (link.canonicalize(), folder.canonicalize()) else { return false };
        !belongs_to_this_user(folder) && !target.starts_with(real_folder)
    };
    let mut way = path.ancestors().take_while(|step| *step != base && step.starts_with(base));
    way.find(|step| step.is_symlink() && leads_out(step)).map(Into::into)
}

/// No process can become another user without that user's password, so there is never one.
pub enum HomeOwner {}

impl HomeOwner {
    pub fn find(_: &Path, _: impl FnOnce() -> Vec<PathBuf>) -> Result<Option<Self>> {
        Ok(None)
    }

    pub fn user(&self) -> u32 {
        match *self {}
    }

    pub fn provide_inside(&self, _: &Path, _: &Path) -> Result<()> {
        match *self {}
    }

    pub fn provide_outside(&self, _: &Path) -> Result<()> {
        match *self {}
    }

    pub fn assume(&self) -> Result<()> {
        match *self {}
    }

    pub fn require_way_to(&self, _: &Path) -> Result<()> {
        match *self {}
    }
}

/// Whether a file could not be replaced because its folder is closed to writing.
pub fn needs_writing_in_place(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::PermissionDenied
}

pub fn permission_hint(_: &[PathBuf]) -> String {
    "run as the user that the agent runs as; `icacls FILE` shows who may use a file".into()
}
