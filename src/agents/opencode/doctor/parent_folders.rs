//! Findings about a folder of another user's above the agent's own, which keeps the agent from starting.
//!
//! Docker leaves such folders: it creates those that lead to a mount as root.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::facts::DoctorFact;
use super::owners::Owner;
use crate::agents::opencode::install::Install;
use crate::model::text::shell_word;
use crate::model::{Ailment, Finding, Remedy, Stat};

/// The bits of a mode that allow to enter a folder, and to create something in it.
const ENTER: u32 = 0o1;
const ENTER_AND_WRITE: u32 = 0o3;

/// One finding for each folder in the home that keeps `owner` from one of the folders that the agent creates at its start.
pub fn find(install: &Install, owner: &Owner) -> Vec<Finding> {
    // A home of somebody else's is only the frame that a container has put around its mounts.
    let Some(home) = install.home.dir.as_deref().filter(|home| belongs_to(home, owner)) else { return Vec::new() };
    let cache = install.home.xdg("XDG_CACHE_HOME", ".cache").map(|caches| caches.join(install.edition.id.name));
    let needed = [Some(install.data.path()), install.home.config.clone(), install.state_folder(), cache];

    let mut blocked_by_parent: BTreeMap<PathBuf, PathBuf> = BTreeMap::new();
    for folder in needed.into_iter().flatten() {
        for (below, parent) in folder.ancestors().zip(folder.ancestors().skip(1)) {
            if parent.starts_with(home) && is_in_the_way(parent, below, owner) {
                blocked_by_parent.entry(parent.into()).or_insert_with(|| folder.clone());
            }
        }
    }

    let mut findings = Vec::new();
    for (parent, folder) in blocked_by_parent {
        let fact = DoctorFact::ParentOfOtherUser {
            agent: install.title(),
            parent: install.home.shown(&parent),
            folder: install.home.shown(&folder),
            user: owner.user,
        };
        let command = format!("chown {}:{} {}", owner.user, owner.group, shell_word(&parent.to_string_lossy()));
        findings.push(Finding::new(Ailment::WrongOwner, parent, fact, Remedy::Shell(command)));
    }
    findings
}

fn belongs_to(path: &Path, owner: &Owner) -> bool {
    Stat::of(path).is_ok_and(|file| file.owner.0 == owner.user)
}

/// Whether `parent` keeps the user from reaching the folder `below` it, or from creating that.
fn is_in_the_way(parent: &Path, below: &Path, owner: &Owner) -> bool {
    let Ok(Stat { owner: (user, group), mode, .. }) = Stat::of(parent) else { return false };
    let allowed = if group == owner.group { mode >> 3 } else { mode };
    let needed = if below.exists() { ENTER } else { ENTER_AND_WRITE };
    user != owner.user && allowed & needed != needed
}
