//! Findings about files that the agent's user does not own, and so may be unable to write.

use std::path::{Path, PathBuf};

use super::facts::DoctorFact;
use super::parent_folders;
use crate::agents::opencode::install::Install;
use crate::model::text::shell_word;
use crate::model::{Ailment, Finding, Place, Remedy, Stat};
use crate::sys;

/// How many levels of folders are searched. This reaches the files of a snapshot store, but not its many objects.
const SEARCH_DEPTH: usize = 4;
/// These folders hold checkouts of the user's, whose files may have any owner.
const CHECKOUTS: [&str; 2] = ["worktree", "repos"];
const ROOT: u32 = 0;

pub struct Owner {
    pub user: u32,
    pub group: u32,
}

/// A file or folder that belongs to another user than the agent's.
struct ForeignFile {
    path: PathBuf,
    user: u32,
}

/// One finding for each of the agent's folders that has files of another user, or lies below such a folder.
pub fn find_wrong_owners(install: &Install) -> Vec<Finding> {
    let Some(Owner { user, group }) = agents_user(install) else { return Vec::new() };
    if seems_to_run_as_root(install) {
        return Vec::new();
    }
    let mut folders = vec![install.data.path()];
    folders.extend(install.home.config.clone());
    folders.extend(install.state_folder());

    let mut findings = parent_folders::find(install, &Owner { user, group });
    for folder in folders {
        let foreign = foreign_files(&folder, user);
        let Some(example) = foreign.first() else { continue };
        let fact = DoctorFact::WrongOwner {
            agent: install.title(),
            files: foreign.len(),
            folder: install.home.shown(&folder),
            user,
            example: install.home.shown(&example.path),
            example_owner: example.user,
        };
        let command = format!("chown -Rh {user}:{group} {}", shell_word(&folder.to_string_lossy()));
        findings.push(Finding::new(Ailment::WrongOwner, folder, fact, Remedy::Shell(command)));
    }
    findings
}

/// The agent's user is taken to be the owner of the home, or else of the data folder. Root does not count, because it
/// can use any file.
fn agents_user(install: &Install) -> Option<Owner> {
    if let Some(home) = &install.home.dir
        && !install.home.is_data_apart()
        && let Some(owner) = owner_of(home)
        && owner.user != ROOT
    {
        return Some(owner);
    }
    owner_of(&install.data.path()).filter(|owner| owner.user != ROOT)
}

/// OpenCode's own container image runs as root, in a home that belongs to the host's user.
fn seems_to_run_as_root(install: &Install) -> bool {
    let belongs_to_root = |path: &Path| owner_of(path).is_some_and(|owner| owner.user == ROOT);
    let is_our_own_home = install.home.dir.as_deref().is_some_and(sys::belongs_to_this_user);
    !is_our_own_home
        && belongs_to_root(&install.data.path())
        && install.databases().first().is_some_and(|database| belongs_to_root(database))
}

fn owner_of(path: &Path) -> Option<Owner> {
    let (user, group) = Stat::of(path).ok()?.owner;
    Some(Owner { user, group })
}

/// What `user` does not own in the folder `top`, which includes that folder itself.
fn foreign_files(top: &Path, user: u32) -> Vec<ForeignFile> {
    let mut foreign = Vec::new();
    if let Some(owner) = owner_of(top)
        && owner.user != user
    {
        foreign.push(ForeignFile { path: top.into(), user: owner.user });
    }
    let mut pending = vec![(Place::root(top), SEARCH_DEPTH)];
    while let Some((folder, levels_left)) = pending.pop() {
        for item in folder.list().unwrap_or_default() {
            if item.stat.is_mount {
                continue;
            }
            let (owner, _group) = item.stat.owner;
            if owner != user {
                foreign.push(ForeignFile { path: item.place.path(), user: owner });
            }
            let has_checkouts = CHECKOUTS.iter().any(|name| item.place.relative() == Path::new(name));
            if item.is_folder() && levels_left > 1 && !has_checkouts {
                pending.push((item.place, levels_left - 1));
            }
        }
    }
    foreign
}
