//! Who may use a file, in a form that can be given to another file and kept in the archive.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;

use serde::{Deserialize, Serialize};

use super::{Dir, native};
use crate::model::{Place, Stat, if_found};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Permissions {
    /// The operating system that they were read on. They mean nothing on another.
    pub(super) system: String,
    /// The user and the group.
    pub(super) owner: (u32, u32),
    pub(super) mode: u32,
    /// The access list in the text form of macOS or Windows. On Linux it is one of the attributes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) acl: Option<String>,
    /// The extended attributes, with their values in Base64.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) attributes: BTreeMap<String, String>,
}

/// How well a file has taken the permissions of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kept {
    All,
    /// Something could not be set. The file may have fewer readers than the other, and has no more.
    Part,
}

impl Permissions {
    pub fn of(file: &File) -> io::Result<Self> {
        let stat = Stat::of_open(file)?;
        let acl = native::permissions::read_acl(file)?;
        let attributes = native::permissions::read_attributes(file)?;
        Ok(Self { acl, attributes, ..Self::plain(stat.owner, stat.mode) })
    }

    pub(super) fn plain(owner: (u32, u32), mode: u32) -> Self {
        Self { system: std::env::consts::OS.into(), owner, mode, acl: None, attributes: BTreeMap::new() }
    }

    /// What a file or folder gets that comes back from the archive into `folder`.
    ///
    /// It always goes to the folder's owner. If that is not the recorded one, the home has moved or changed hands, and
    /// the recorded group and access list may name strangers. Early archives have only the `mode`.
    pub(super) fn on_return(recorded: Option<&Self>, mode: u32, folder: &Dir) -> io::Result<Self> {
        let owner = folder.stat_self()?.owner;
        let Some(recorded) = recorded else {
            return Ok(Self::plain(owner, mode_for_any_group(mode)));
        };
        if recorded.system != std::env::consts::OS || !native::permissions::has_same_owner(recorded, folder)? {
            return Ok(Self::plain(owner, recorded.safe_mode()));
        }
        let mut permissions = Self { mode, ..recorded.clone() };
        // A user can write the archive, and must not set through root what only root may set.
        permissions.attributes.retain(|name, _| !name.starts_with("trusted."));
        Ok(permissions)
    }

    /// A mode that lets nobody new in on a file that lacks the group or the access list.
    pub(super) fn safe_mode(&self) -> u32 {
        // An access list can also shut out somebody whom the mode lets in.
        let has_acl = self.acl.is_some() || self.attributes.keys().any(|name| name.starts_with("system."));
        if has_acl { self.mode & 0o700 } else { mode_for_any_group(self.mode) }
    }
}

/// Gives a file that is still empty the readers of `original`, if it has others. It is for a file that a library has
/// made beside that one, with no more than its mode.
pub fn match_readers(place: &Place, original: &File) -> io::Result<()> {
    let Some(file) = if_found(place.open())? else { return Ok(()) };
    let readers_of = |file: &File| -> io::Result<Permissions> {
        let mut permissions = Permissions::of(file)?;
        permissions.attributes.retain(|name, _| name.starts_with("system."));
        Ok(permissions)
    };
    let wanted = readers_of(original)?;
    if Stat::of_open(&file)?.len > 0 || readers_of(&file)? == wanted {
        return Ok(());
    }
    native::permissions::replace(&wanted, &file)
}

/// Leaves the group and the others only what both had, so that it does not matter who is in the group.
fn mode_for_any_group(mode: u32) -> u32 {
    let common = (mode >> 3) & mode & 0o7;
    (mode & 0o700) | (common << 3) | common
}

/// Whether the mode is for the owner alone.
pub(super) fn is_private(mode: u32) -> bool {
    mode & 0o077 == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_its_group_a_file_gets_no_new_reader() {
        for (mode, safe) in [(0o644, 0o644), (0o640, 0o600), (0o664, 0o644), (0o604, 0o600), (0o6755, 0o755)] {
            assert_eq!(Permissions::plain((1, 1), mode).safe_mode(), safe, "{mode:o}");
        }
    }

    #[test]
    fn without_its_access_list_a_file_is_for_its_owner_alone() {
        let mut permissions = Permissions::plain((1, 1), 0o644);
        permissions.attributes.insert("system.posix_acl_access".into(), String::new());
        assert_eq!(permissions.safe_mode(), 0o600);
    }
}
