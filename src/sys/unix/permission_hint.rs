//! Working out what the user should do about a "permission denied", by finding the files that we may not use.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustix::fs::Access;

use super::is_denied;
use crate::model::{Kind, Place, Reason, Stat};
use crate::sys::ROOT_ID;
use crate::sys::facts::PermissionAdvice;

/// How many levels are searched. This reaches `snapshot/PROJECT/WORKTREE`, and is still quick.
const SEARCH_DEPTH: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Owner {
    user: u32,
    group: u32,
}

/// For each owner, the first path that was found which this process may not use.
type DeniedPaths = BTreeMap<Owner, PathBuf>;

/// The advice for a "permission denied" in or above `roots`. It is to run as the owner, unless that would not help.
pub fn permission_hint(roots: &[PathBuf]) -> Reason {
    let mut denied = DeniedPaths::new();
    for root in roots {
        search_root(root, &mut denied);
    }
    choose_advice(roots, &denied).into()
}

fn choose_advice(roots: &[PathBuf], denied: &DeniedPaths) -> PermissionAdvice {
    let this_user = rustix::process::geteuid().as_raw();
    let mut of_other_users = denied.iter().filter(|(owner, _)| owner.user != this_user);
    let Some((&Owner { user, group }, path)) = of_other_users.next() else {
        return match denied.values().next() {
            Some(path) => PermissionAdvice::ChangeMode { path: path.clone() },
            None => PermissionAdvice::GrantAccess { this_user },
        };
    };
    let path = path.clone();
    let is_only_other_user = of_other_users.all(|(owner, _)| owner.user == user);
    let owns_a_root = roots.iter().any(|root| Stat::of(root).is_ok_and(|stat| stat.user() == this_user));
    // Any other user than root would in turn be denied the folders that are ours.
    let could_use_everything = user == ROOT_ID || !owns_a_root;
    if is_only_other_user && could_use_everything {
        PermissionAdvice::RunAsOwner { path, user, group, this_user }
    } else {
        PermissionAdvice::ChangeOwner { path, user, group, this_user }
    }
}

/// Looks for what keeps this process out of `root`, both above it and in it.
fn search_root(root: &Path, denied: &mut DeniedPaths) {
    // A folder above the root only has to be passed through, so only that right is checked.
    let outermost_closed = root.ancestors().skip(1).filter(|ancestor| is_denied(ancestor, Access::EXEC_OK)).last();
    if let Some(closed) = outermost_closed {
        search(closed, 0, denied);
        return;
    }
    // If the root does not exist yet, it has to be created in the nearest folder that does.
    if let Some(nearest_existing) = root.ancestors().find(|ancestor| ancestor.exists()) {
        let depth = if nearest_existing == root { SEARCH_DEPTH } else { 0 };
        search(nearest_existing, depth, denied);
    }
}

/// Records `path` if it cannot be both read and written, and otherwise searches up to `depth` levels below it.
fn search(path: &Path, depth: usize, denied: &mut DeniedPaths) {
    let Ok(stat) = Stat::of(path) else { return };
    if is_denied(path, Access::READ_OK | Access::WRITE_OK) {
        let (user, group) = stat.owner;
        denied.entry(Owner { user, group }).or_insert_with(|| path.to_owned());
        return;
    }
    if stat.kind != Kind::Folder || depth == 0 {
        return;
    }
    for item in Place::root(path).list().unwrap_or_default() {
        if item.stat.kind != Kind::Other {
            search(&item.place.path(), depth - 1, denied);
        }
    }
}
