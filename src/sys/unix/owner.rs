//! The user that this process runs as, and what it may do with files.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::Access;

use crate::model::Stat;

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Gives a new file to `owner`, a user and a group. It does nothing unless we are root, as nobody else can or needs to.
pub(in crate::sys) fn give_to_owner(file: impl AsFd, owner: (u32, u32)) -> io::Result<()> {
    if !is_root() || Stat::of_open(&file)?.owner == owner {
        return Ok(());
    }
    let (user, group) = owner;
    std::os::unix::fs::fchown(file, Some(user), Some(group))
}

/// Treats it as a success if the file system refuses to set a mode or a time.
///
/// On a Windows share these are fixed for the whole mount.
pub(in crate::sys) fn ignore_unsupported(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if matches!(error.raw_os_error(), Some(libc::EPERM | libc::EOPNOTSUPP)) => Ok(()),
        result => result,
    }
}

pub fn belongs_to_this_user(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.uid() == rustix::process::geteuid().as_raw())
}

/// The current user in the form that the system's own tools take, which is the numeric id.
pub(in crate::sys) fn user_name() -> String {
    rustix::process::getuid().as_raw().to_string()
}

/// Whether a file could not be replaced because it is a mount point, or because its folder cannot be written.
pub fn needs_writing_in_place(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EBUSY | libc::EACCES | libc::EROFS))
}

/// Whether this process lacks the permission for that access. Any other failure, such as a missing file, is no denial.
pub(super) fn is_denied(path: &Path, access: Access) -> bool {
    rustix::fs::access(path, access) == Err(rustix::io::Errno::ACCESS)
}
