//! What a pass notes about each database, so that the next one has less to read.
//!
//! A note is only a shortcut. If its file is lost or cannot be read, the next pass reads everything.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Install;
use crate::archive::{read_versioned, write_private};
use crate::model::Place;

/// One kind of note.
pub trait Note: Clone + PartialEq + Serialize + DeserializeOwned {
    /// The file in the janitor's own folder that has the notes of this kind.
    const FILE: &'static str;
}

/// Notes by their database's name in reports.
type Notes<N> = BTreeMap<String, N>;

/// The content of a [`Note::FILE`].
#[derive(Serialize, Deserialize)]
struct Stored<N> {
    version: u32,
    databases: Notes<N>,
}

/// The notes of one kind. Those of a survey wait here until the pass ends, because a survey must not write anything.
pub struct Notebook<N> {
    proposed: RefCell<Notes<N>>,
}

impl<N: Note> Notebook<N> {
    pub fn new() -> Self {
        Self { proposed: RefCell::default() }
    }

    /// A database's newest note, whether or not it has been saved yet.
    pub fn get(&self, install: &Install, database: &Path) -> Option<N> {
        let name = install.home.shown(database);
        let proposed = self.proposed.borrow().get(&name).cloned();
        proposed.or_else(|| load(&install.home.own).remove(&name))
    }

    /// Keeps a note until [`Self::save`].
    pub fn propose(&self, install: &Install, database: &Path, note: N) {
        self.proposed.borrow_mut().insert(install.home.shown(database), note);
    }

    /// Saves the proposed notes. A failure is ignored, since it only makes the next pass read more.
    pub fn save(&self, install: &Install) {
        let proposed = self.proposed.take();
        if !proposed.is_empty() {
            let _ = update(&install.home.own, |notes| notes.extend(proposed));
        }
    }

    /// Changes a database's saved note at once, and discards any that was proposed for it.
    pub fn change(&self, install: &Install, database: &Path, change: impl FnOnce(&mut N)) -> Result<()>
    where
        N: Default,
    {
        let name = install.home.shown(database);
        self.proposed.borrow_mut().remove(&name);
        update(&install.home.own, |notes| change(notes.entry(name).or_default()))
    }

    /// Changes every saved note at once, in each of the janitor's folders, and discards the proposed ones.
    pub fn change_all(&self, install: &Install, change: impl Fn(&mut N)) -> Result<()> {
        self.proposed.take();
        for folder in install.home.own_folders() {
            update(&folder, |notes| notes.values_mut().for_each(&change))?;
        }
        Ok(())
    }
}

fn place<N: Note>(folder: &Path) -> Place {
    Place::root(folder).join(N::FILE)
}

fn load<N: Note>(folder: &Path) -> Notes<N> {
    match read_versioned::<Stored<N>>(&place::<N>(folder)) {
        Ok(Some(stored)) => stored.databases,
        Ok(None) | Err(_) => Notes::new(),
    }
}

/// Changes the saved notes. If the new ones cannot be written, as on a full disk, the file is removed, because the old
/// ones may no longer be true.
fn update<N: Note>(folder: &Path, change: impl FnOnce(&mut Notes<N>)) -> Result<()> {
    let before = load(folder);
    let mut databases = before.clone();
    change(&mut databases);
    if databases == before {
        return Ok(());
    }
    let place = place::<N>(folder);
    if write_private(&place, &Stored { version: 1, databases }).is_err() {
        place.remove()?;
    }
    Ok(())
}
