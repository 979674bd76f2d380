//! The sessions that the user has pinned in OpenCode's terminal UI, which keeps them in its state folder.
//!
//! A pin counts wherever it is found. But we conclude that there are no others only if we can see a folder that is
//! known to be this OpenCode's.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::Install;
use super::editions::EDITIONS;
use super::facts::PinsFact;
use crate::model::{Pins, Problem};
use crate::sys::{self, Storage, read_settings, variable};

const PINS_FILE: &str = "session.json";
/// What OpenCode keeps in its state folder.
const STATE_FILES: [&str; 8] = [
    PINS_FILE,
    "frecency.jsonl",
    "kv.json",
    "locks",
    "model.json",
    "plugin-meta.json",
    "prompt-history.jsonl",
    "prompt-stash.jsonl",
];

/// Every folder that may be the state folder.
pub(super) fn state_folders(install: &Install) -> Vec<PathBuf> {
    let mut folders = own_state_folders(install);
    for name in state_names(install) {
        if let Some(states) = install.home.below(".local/state") {
            folders.push(states.join(name));
        }
        if let Some(states) = variable("XDG_STATE_HOME") {
            folders.push(Path::new(&states).join(name));
        }
    }
    folders.sort();
    folders.dedup();
    folders
}

/// Reads the pins from every folder that may be the state folder, and notes if there may be more.
pub fn pinned_sessions(install: &Install) -> Pins {
    let mut pins = Pins::default();
    for folder in state_folders(install) {
        pins.add(read_pins(install, &folder));
    }
    if let Some(doubt) = state_out_of_sight(install) {
        pins.add_doubt(Problem::of(doubt));
    }
    pins
}

fn read_pins(install: &Install, folder: &Path) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct State {
        pinned: Vec<String>,
    }
    // Something else may have a file of a name that we only guess at, such as `state`.
    if folder.is_file() {
        return Ok(Vec::new());
    }
    let parse = |text: &str| Ok(serde_json::from_str::<State>(text)?.pinned);
    let unreadable = Problem::of(PinsFact::FileUnreadable { agent: install.edition.id });
    let pinned = read_settings(&folder.join(PINS_FILE), parse).context(unreadable)?;
    Ok(pinned.unwrap_or_default())
}

/// Returns the reason why pins may exist that cannot be seen from here, if there is one.
fn state_out_of_sight(install: &Install) -> Option<PinsFact> {
    let agent = install.edition.id;
    if let Some(named) = &install.home.state {
        if !named.is_dir() {
            return Some(PinsFact::NamedFolderMissing { folder: named.clone(), agent });
        }
        // The flag may name the folder above, as XDG_STATE_HOME does.
        let is_above_state = state_names(install).iter().any(|name| has_state_files(&named.join(name)));
        if has_state_files(named) || is_above_state || is_empty(named) {
            return None;
        }
        return Some(PinsFact::NamedFolderIsAnother { folder: named.clone(), agent });
    }
    if is_in_whole_home(install) {
        return None;
    }
    if own_state_folders(install).iter().any(|folder| would_have_the_pins(install, folder)) {
        return None;
    }
    Some(PinsFact::StateFolderNotMounted { agent, is_fork: install.edition.is_fork() })
}

fn has_state_files(folder: &Path) -> bool {
    STATE_FILES.iter().any(|name| folder.join(name).exists())
}

/// Whether a folder can be listed, and has no more in it than a new volume has.
fn is_empty(folder: &Path) -> bool {
    let Ok(mut entries) = folder.read_dir() else { return false };
    entries.all(|entry| entry.is_ok_and(|entry| entry.file_name() == "lost+found"))
}

/// Whether the sessions are in a home that is here as a whole. In such a home, a missing state folder means that
/// nothing was ever pinned.
fn is_in_whole_home(install: &Install) -> bool {
    if install.data.path().exists() {
        return !install.home.is_data_apart();
    }
    let is_in_home = |database: &PathBuf| install.home.dir.as_ref().is_some_and(|home| sys::is_inside(database, home));
    install.home.databases.iter().all(is_in_home)
}

/// Whether any pins would be in this folder. One that is new with each container has lost its pins, so it is no proof
/// that there are none.
fn would_have_the_pins(install: &Install, folder: &Path) -> bool {
    if folder.join(PINS_FILE).is_file() {
        return true;
    }
    let is_beside_the_sessions = session_folders(install).iter().any(|data| sys::is_same_disk(data, folder));
    let is_lasting = sys::storage_of(&sys::resolved(folder)) == Storage::Lasting;
    folder.is_dir() && (is_beside_the_sessions || is_lasting)
}

/// Returns the places where the OpenCode that uses this data may keep its state.
fn own_state_folders(install: &Install) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    if let Some(named) = &install.home.state {
        folders.push(named.clone());
    }
    for name in state_names(install) {
        // The flag may name the folder above, as XDG_STATE_HOME does.
        if let Some(named) = &install.home.state {
            folders.push(named.join(name));
        }
        if install.home.is_the_agents()
            && let Some(states) = install.home.xdg("XDG_STATE_HOME", ".local/state")
        {
            folders.push(states.join(name));
        }
        for data in session_folders(install) {
            folders.extend(state_beside(&data, name));
            if let Ok(real_data) = sys::real_path(&data) {
                folders.extend(state_beside(&real_data, name));
            }
        }
    }
    // Where Kilo cannot write to its state folder, it turns to its data folder.
    if install.edition.is_fork() {
        folders.push(install.data.join("state").path());
    }
    folders
}

/// Returns the data folder or, without one, the folders of the databases that `--db` names.
fn session_folders(install: &Install) -> Vec<PathBuf> {
    if install.data.path().exists() {
        return vec![install.data.path()];
    }
    install.home.databases.iter().filter_map(|database| database.parent()).map(Path::to_path_buf).collect()
}

/// Returns the names that the state folder may have. OpenCode also gets the name of each fork that has no data folder
/// here, because the flags may have given that fork's database to OpenCode.
fn state_names(install: &Install) -> Vec<&'static str> {
    let mut names = vec![install.edition.id.name];
    if !install.edition.is_fork() {
        let forks = EDITIONS.iter().filter(|edition| edition.is_fork()).map(|fork| fork.id.name);
        names.extend(forks.filter(|fork| install.home.of_fork(fork).data.is_none()));
    }
    names
}

/// Returns where the state is if it lies side by side with the data folder `data` of the agent `name`.
fn state_beside(data: &Path, name: &str) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    // `data/` and `state/`, as the volumes of a compose file are on the host.
    if let Some(state) = counterpart(data) {
        folders.push(state.join(name));
        folders.push(state);
    }
    // `data/opencode/` and `state/opencode/`, as the XDG variables lay them out.
    if let Some(above) = data.parent()
        && data.ends_with(name)
    {
        let states = counterpart(above).unwrap_or_else(|| above.join("state"));
        folders.push(states.join(name));
    }
    folders
}

/// Returns the state folder that goes with a data folder by its name: `state` for `data` or `share`, and
/// `opencode-state` for `opencode-data`.
fn counterpart(folder: &Path) -> Option<PathBuf> {
    let name = folder.file_name()?.to_str()?;
    let start = name.strip_suffix("data").or_else(|| name.strip_suffix("share"))?;
    Some(folder.with_file_name(format!("{start}state")))
}
