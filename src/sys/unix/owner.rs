//! Owners and modes: handing new files over, and saying whose the files are that this process may not use.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::Access;

use crate::model::{Kind, Place, Stat};

/// Deep enough for `snapshot/PROJECT/WORKTREE`, and shallow enough to be quick.
const DEPTH: usize = 3;

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Gives a new file to `owner`. Only root can, and only root needs to.
pub fn adopt(file: impl AsFd, owner: (u32, u32)) -> io::Result<()> {
    if !is_root() || Stat::of_open(&file)?.owner == owner {
        return Ok(());
    }
    std::os::unix::fs::fchown(file, Some(owner.0), Some(owner.1))
}

/// Windows shares fix modes and times for the whole mount, and refuse to change them.
pub(in crate::sys) fn unless_unsupported(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if matches!(error.raw_os_error(), Some(libc::EPERM | libc::EOPNOTSUPP)) => Ok(()),
        other => other,
    }
}

pub fn belongs_to_this_user(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.uid() == rustix::process::geteuid().as_raw())
}

/// As the system's own tools take it.
pub(in crate::sys) fn user_name() -> String {
    rustix::process::getuid().as_raw().to_string()
}

/// Whether a file could not be replaced because it is a mount, or because its folder is closed to writing.
pub fn needs_writing_in_place(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EBUSY | libc::EACCES | libc::EROFS))
}

/// What to do about "permission denied" in or above `roots`: run as the owner, unless that is who we are.
pub fn permission_hint(roots: &[PathBuf]) -> String {
    let mut barred = BTreeMap::new();
    for root in roots {
        // A folder above has only to be passed through, unless the root has yet to be made in it.
        let closed = root.ancestors().skip(1).filter(|above| !permits(above, Access::EXEC_OK)).last();
        if let Some(start) = closed.or_else(|| root.ancestors().find(|path| path.exists())) {
            find_barred(start, if start == root { DEPTH } else { 0 }, &mut barred);
        }
    }
    let us = rustix::process::geteuid().as_raw();
    let has_ours = roots.iter().any(|root| Stat::of(root).is_ok_and(|root| root.owner.0 == us));
    let theirs: Vec<_> = barred.iter().filter(|((user, _), _)| *user != us).collect();
    match (&theirs[..], barred.values().next()) {
        ([], None) => format!("give user {us} access to that file"),
        ([], Some(path)) => format!("{} is this user's own, but its mode forbids it: `chmod u+rwX` it", path.display()),
        ([((user, group), path), more @ ..], _) => {
            let owned = format!("{} belongs to {user}:{group}, and this is user {us}", path.display());
            if more.iter().all(|((other, _), _)| other == user) && (!has_ours || *user == 0) {
                format!("{owned}: run as the owner, with `user: \"{user}:{group}\"` or `--user {user}:{group}`")
            } else {
                format!("{owned}; the home has several owners, so `chown -R` it to the user that the agent runs as")
            }
        }
    }
}

fn permits(path: &Path, access: Access) -> bool {
    rustix::fs::access(path, access) != Err(rustix::io::Errno::ACCESS)
}

fn find_barred(path: &Path, depth: usize, barred: &mut BTreeMap<(u32, u32), PathBuf>) {
    let Ok(stat) = Stat::of(path) else { return };
    if !permits(path, Access::READ_OK | Access::WRITE_OK) {
        barred.entry(stat.owner).or_insert_with(|| path.into());
    } else if stat.kind == Kind::Folder && depth > 0 {
        for item in Place::root(path).list().iter().flatten().filter(|item| item.stat.kind != Kind::Other) {
            find_barred(&item.place.path(), depth - 1, barred);
        }
    }
}
