//! Reading and setting a file's owner, group, mode, access list and extended attributes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::{PermissionsExt, fchown};

use base64::prelude::{BASE64_STANDARD, Engine};
use xattr::FileExt;

pub(in crate::sys) use super::acl::{read_acl, remove_acl};
use super::{Dir, acl, ignore_unsupported};
use crate::model::Stat;
use crate::sys::permissions::is_acl_attribute;
use crate::sys::{Kept, Permissions};

/// These attributes vouch for a file's content or grant rights to it, so they are not copied to other content.
const BOUND_TO_CONTENT: [&str; 3] = ["security.capability", "security.evm", "security.ima"];

/// The file's extended attributes, with their values in Base64.
pub(in crate::sys) fn read_attributes(file: &File) -> io::Result<BTreeMap<String, String>> {
    let mut attributes = BTreeMap::new();
    for name in attribute_names(file)? {
        if let Some(value) = file.get_xattr(&name)? {
            attributes.insert(name, BASE64_STANDARD.encode(value));
        }
    }
    Ok(attributes)
}

/// The names of the file's extended attributes.
pub(super) fn attribute_names(file: &File) -> io::Result<Vec<String>> {
    match file.list_xattr() {
        Ok(names) => Ok(names.filter_map(|name| name.into_string().ok()).collect()),
        // The file system has no extended attributes. Some network shares say so by denying the call.
        Err(error) if is_refusal(&error) || error.raw_os_error() == Some(libc::ENODATA) => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}

/// Whether the error means that the file system lacks the feature.
pub(super) fn is_unsupported(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::Unsupported || error.raw_os_error() == Some(libc::ENOTSUP)
}

/// Whether the `recorded` permissions name the user who owns this folder.
pub(in crate::sys) fn has_same_owner(recorded: &Permissions, folder: &Dir) -> io::Result<bool> {
    let (recorded_user, _) = recorded.owner;
    Ok(recorded_user == folder.stat_self()?.user())
}

/// Gives the permissions to a file that is still private.
///
/// The mode is set last, so that the file never has more readers on the way than it has at the end.
pub(in crate::sys) fn apply(wanted: &Permissions, file: &File) -> io::Result<Kept> {
    let owner = set_owner(file, wanted.owner)?;
    let (_, group) = owner;
    let (_, wanted_group) = wanted.owner;
    let has_wanted_group = group == wanted_group;

    let mut has_same_readers = has_wanted_group;
    let mut has_all_attributes = true;
    for (name, value) in &wanted.attributes {
        if BOUND_TO_CONTENT.contains(&name.as_str()) {
            continue;
        }
        // An access list has an entry for the file's group, so it is right only with the original group.
        let is_acl = is_acl_attribute(name);
        if is_acl && !has_wanted_group {
            continue;
        }
        if !was_allowed(set_attribute(file, name, value))? {
            has_all_attributes = false;
            if is_acl || name.starts_with("security.") {
                has_same_readers = false;
            }
        }
    }
    if has_same_readers && let Some(text) = &wanted.acl {
        has_same_readers = was_allowed(acl::write_acl(file, text))?;
    }

    let mode = if has_same_readers {
        wanted.mode
    } else if has_all_attributes {
        wanted.safe_mode()
    } else {
        // An attribute that is missing may have kept somebody out, so only the owner is let in.
        wanted.mode & 0o700
    };
    set_mode(file, mode)?;

    let is_identical =
        has_same_readers && has_all_attributes && owner == wanted.owner && Stat::of_open(file)?.mode == wanted.mode;
    Ok(if is_identical { Kept::All } else { Kept::Part })
}

/// Replaces the permissions that a file already has. Another user's file stays as it is.
pub(in crate::sys) fn replace(wanted: &Permissions, file: &File) -> io::Result<()> {
    // `apply` needs a private file to start from.
    let made_private = file.set_permissions(std::fs::Permissions::from_mode(0o600));
    if was_allowed(made_private)? {
        remove_acl(file)?;
        apply(wanted, file)?;
    }
    Ok(())
}

/// Returns the umask. It can be read only by setting it, so for that instant it is one that shares nothing.
pub(in crate::sys) fn umask() -> u32 {
    let mask = rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077));
    rustix::process::umask(mask);
    // The type of a mode is narrower on macOS.
    #[allow(clippy::useless_conversion)]
    u32::from(mask.bits())
}

/// Sets the mode, unless the file system does not let it be changed.
pub(in crate::sys) fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    ignore_unsupported(file.set_permissions(std::fs::Permissions::from_mode(mode)))
}

/// Sets the user and the group as far as we may, and returns those that the file has afterwards.
///
/// Only root can set the user. Any other user can only choose among their own groups.
fn set_owner(file: &File, wanted: (u32, u32)) -> io::Result<(u32, u32)> {
    if super::is_root() {
        super::give_to_owner(file, wanted)?;
    } else {
        let (_, wanted_group) = wanted;
        let (_, present_group) = Stat::of_open(file)?.owner;
        if present_group != wanted_group {
            was_allowed(fchown(file, None, Some(wanted_group)))?;
        }
    }
    Ok(Stat::of_open(file)?.owner)
}

fn set_attribute(file: &File, name: &str, base64_value: &str) -> io::Result<()> {
    let value = BASE64_STANDARD.decode(base64_value).map_err(io::Error::other)?;
    // A new file often has the right security label already, and setting one needs a special permission.
    if file.get_xattr(name)?.as_ref() == Some(&value) {
        return Ok(());
    }
    file.set_xattr(name, &value)
}

/// Turns a refusal, after which the work can go on, into false. A failure such as a full disk stays an error.
fn was_allowed(result: io::Result<()>) -> io::Result<bool> {
    match result {
        Ok(()) => Ok(true),
        Err(error) if is_refusal(&error) => Ok(false),
        Err(error) => Err(error),
    }
}

fn is_refusal(error: &io::Error) -> bool {
    // The kernel reports "invalid input" for a user or group id that this user namespace does not have.
    is_unsupported(error) || matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::InvalidInput)
}
