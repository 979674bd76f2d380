//! Who may use a file, in a form that can be given to another file and stored in the archive.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;

use serde::{Deserialize, Serialize};

use super::{Dir, native};
use crate::model::{Place, Stat, if_found};

/// The id of the user root, and of root's group.
pub(super) const ROOT_ID: u32 = 0;

/// The owner, mode, access list and extended attributes of a file or folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Permissions {
    /// The operating system that the permissions were read on. They mean nothing on another.
    pub(super) system: String,
    /// The user and the group.
    pub(super) owner: (u32, u32),
    pub(super) mode: u32,
    /// The access list in the text form of macOS or Windows. On Linux the list is one of the attributes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) acl: Option<String>,
    /// The extended attributes, with their values in Base64.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) attributes: BTreeMap<String, String>,
}

/// How many of one file's permissions could be given to another file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kept {
    All,
    /// Something could not be set. The file may have fewer readers than the original, but never more.
    Part,
}

impl Permissions {
    /// Reads the permissions of an open file or folder.
    pub fn of(file: &File) -> io::Result<Self> {
        let stat = Stat::of_open(file)?;
        let acl = native::permissions::read_acl(file)?;
        let attributes = native::permissions::read_attributes(file)?;
        Ok(Self { acl, attributes, ..Self::plain(stat.owner, stat.mode) })
    }

    /// Permissions without an access list or attributes.
    pub(super) fn plain(owner: (u32, u32), mode: u32) -> Self {
        Self { system: std::env::consts::OS.into(), owner, mode, acl: None, attributes: BTreeMap::new() }
    }

    /// The permissions for a file or folder that is restored from the archive into `folder`.
    ///
    /// It always goes to the folder's owner. If that is not the recorded owner, the home has moved or changed hands,
    /// and the recorded group and access list may name strangers. Early archives have only the `mode`.
    pub(super) fn for_restored(recorded: Option<&Self>, mode: u32, folder: &Dir) -> io::Result<Self> {
        let owner = folder.stat_self()?.owner;
        let Some(recorded) = recorded else {
            return Ok(Self::plain(owner, mode_for_any_group(mode)));
        };
        if recorded.system != std::env::consts::OS || !native::permissions::has_same_owner(recorded, folder)? {
            return Ok(Self::plain(owner, recorded.safe_mode()));
        }
        let mut permissions = Self { mode, ..recorded.clone() };
        // Only root may set the `trusted.` attributes. A user can edit the archive, and must not set them through root.
        permissions.attributes.retain(|name, _| !name.starts_with("trusted."));
        Ok(permissions)
    }

    /// A mode that gives nobody new access, for a file that could not get the group or the access list.
    pub(super) fn safe_mode(&self) -> u32 {
        // An access list can also deny access that the mode grants, so without the list only the owner is safe.
        let has_acl = self.acl.is_some() || self.attributes.keys().any(|name| is_acl_attribute(name));
        if has_acl { self.mode & 0o700 } else { mode_for_any_group(self.mode) }
    }
}

impl Stat {
    /// The id of the user who owns the file.
    pub(super) fn user(&self) -> u32 {
        self.owner.0
    }
}

/// Gives the file at `place` the same readers as `original`, provided that it is still empty.
///
/// This is for a file that a library has created beside the original, and to which it has copied only the mode.
pub fn match_readers(place: &Place, original: &File) -> io::Result<()> {
    let Some(file) = if_found(place.open())? else { return Ok(()) };
    let wanted = access_permissions_of(original)?;
    if Stat::of_open(&file)?.len > 0 || access_permissions_of(&file)? == wanted {
        return Ok(());
    }
    native::permissions::replace(&wanted, &file)
}

/// The file's permissions, without the extended attributes that are not access lists.
fn access_permissions_of(file: &File) -> io::Result<Permissions> {
    let mut permissions = Permissions::of(file)?;
    permissions.attributes.retain(|name, _| is_acl_attribute(name));
    Ok(permissions)
}

/// Whether an extended attribute with this name is one in which Linux stores an access list.
pub(super) fn is_acl_attribute(name: &str) -> bool {
    name.starts_with("system.")
}

/// Leaves the group and the others only the rights that both had. It then does not matter who is in the group.
fn mode_for_any_group(mode: u32) -> u32 {
    let group_rights = (mode >> 3) & 0o7;
    let others_rights = mode & 0o7;
    let common_rights = group_rights & others_rights;
    (mode & 0o700) | (common_rights << 3) | common_rights
}

/// Whether the mode gives rights to the owner alone.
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
