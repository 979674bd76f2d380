//! Reading and setting a file's owner, group, mode, access list and extended attributes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::{PermissionsExt, fchown};

use base64::prelude::{BASE64_STANDARD, Engine};
use xattr::FileExt;

pub(in crate::sys) use super::acl::{read_acl, remove_acl};
use super::{Dir, acl, unless_unsupported};
use crate::model::Stat;
use crate::sys::{Kept, Permissions};

/// These vouch for a file's content or grant rights to it, so they do not pass to other content.
const BOUND_TO_CONTENT: [&str; 3] = ["security.capability", "security.evm", "security.ima"];

pub(in crate::sys) fn read_attributes(file: &File) -> io::Result<BTreeMap<String, String>> {
    let mut attributes = BTreeMap::new();
    for name in attribute_names(file)? {
        if let Some(value) = file.get_xattr(&name)? {
            attributes.insert(name, BASE64_STANDARD.encode(value));
        }
    }
    Ok(attributes)
}

/// A file system without extended attributes has none. Some shares say so by refusing the question.
pub(super) fn attribute_names(file: &File) -> io::Result<Vec<String>> {
    match file.list_xattr() {
        Ok(names) => Ok(names.filter_map(|name| name.into_string().ok()).collect()),
        Err(error) if is_refusal(&error) || error.raw_os_error() == Some(libc::ENODATA) => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}

pub(super) fn is_not_offered(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::Unsupported || error.raw_os_error() == Some(libc::ENOTSUP)
}

pub(in crate::sys) fn has_same_owner(recorded: &Permissions, folder: &Dir) -> io::Result<bool> {
    Ok(recorded.owner.0 == folder.stat_self()?.owner.0)
}

/// Gives the permissions to a file that is still private. No step on the way lets in more than the last one does.
pub(in crate::sys) fn apply(wanted: &Permissions, file: &File) -> io::Result<Kept> {
    let owner = set_owner(file, wanted.owner)?;
    // An access list speaks of the file's group too, so it is right only with that group.
    let has_group = owner.1 == wanted.owner.1;
    let mut has_readers = has_group;
    let mut has_attributes = true;
    for (name, value) in &wanted.attributes {
        let is_acl = name.starts_with("system.");
        if BOUND_TO_CONTENT.contains(&name.as_str()) || (is_acl && !has_group) {
            continue;
        }
        if !was_allowed(set_attribute(file, name, value))? {
            has_attributes = false;
            if is_acl || name.starts_with("security.") {
                has_readers = false;
            }
        }
    }
    if let Some(text) = &wanted.acl {
        has_readers = has_readers && was_allowed(acl::write_acl(file, text))?;
    }
    let mode = match (has_readers, has_attributes) {
        (true, _) => wanted.mode,
        (false, true) => wanted.safe_mode(),
        (false, false) => wanted.mode & 0o700,
    };
    set_mode(file, mode)?;

    let is_same = has_readers && has_attributes && owner == wanted.owner && Stat::of_open(file)?.mode == wanted.mode;
    Ok(if is_same { Kept::All } else { Kept::Part })
}

/// Like [`apply`], for a file that has permissions already. Another user's file stays as it is.
pub(in crate::sys) fn replace(wanted: &Permissions, file: &File) -> io::Result<()> {
    if was_allowed(file.set_permissions(std::fs::Permissions::from_mode(0o600)))? {
        remove_acl(file)?;
        apply(wanted, file)?;
    }
    Ok(())
}

pub(in crate::sys) fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    unless_unsupported(file.set_permissions(std::fs::Permissions::from_mode(mode)))
}

/// Returns the user and group that the file has afterwards. Only root can set the user, and others only their groups.
fn set_owner(file: &File, (user, group): (u32, u32)) -> io::Result<(u32, u32)> {
    if super::is_root() {
        super::adopt(file, (user, group))?;
    } else if Stat::of_open(file)?.owner.1 != group {
        was_allowed(fchown(file, None, Some(group)))?;
    }
    Ok(Stat::of_open(file)?.owner)
}

fn set_attribute(file: &File, name: &str, encoded: &str) -> io::Result<()> {
    let value = BASE64_STANDARD.decode(encoded).map_err(io::Error::other)?;
    // A new file often has the right security label already, and setting one takes rights of its own.
    if file.get_xattr(name)?.as_ref() == Some(&value) {
        return Ok(());
    }
    file.set_xattr(name, &value)
}

/// Tells a refusal, after which the work can go on, from a failure such as a full disk.
fn was_allowed(result: io::Result<()>) -> io::Result<bool> {
    match result {
        Ok(()) => Ok(true),
        Err(error) if is_refusal(&error) => Ok(false),
        Err(error) => Err(error),
    }
}

fn is_refusal(error: &io::Error) -> bool {
    // An id that this user namespace does not have is "invalid".
    is_not_offered(error) || matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::InvalidInput)
}
