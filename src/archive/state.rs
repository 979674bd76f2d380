//! What later passes must know about earlier ones. If its file is lost or damaged, the journal has most of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Archived, Status, VERSION, is_damage, journal, read_versioned, write_private};
use crate::model::units::{self, Millis};
use crate::model::{AgentId, Place, Problem};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct HomeState {
    version: u32,
    /// When each session was last restored, so that the next pass does not take it again.
    pub restored: BTreeMap<String, Millis>,
    /// The run, as its time, that last removed each project's snapshot store, so that no harmful Undo is restored.
    pub removed_stores: BTreeMap<String, Millis>,
    /// When each large database was last found sound.
    pub checked: BTreeMap<String, Millis>,
    /// The databases in which redundant events have been blocked.
    pub blocked: BTreeMap<String, Blocked>,
    /// OpenCode's.
    #[serde(flatten)]
    checkup: Checkup,
    checkups_of_forks: BTreeMap<String, Checkup>,
    /// The folders that `--archive-dir` has named, relative to the home where they are inside it.
    pub archives: BTreeSet<String>,
    /// Likewise the folders that hold copies of a database.
    pub backups: BTreeSet<String>,
    /// What this home has done with the entries of each volume, by position. Other homes see the catalogue alone.
    statuses: BTreeMap<String, BTreeMap<usize, Status>>,
    /// Any session may have been restored, and any store removed, up to this time: the record of it is lost.
    pub forgotten_until: Option<Millis>,
    #[serde(skip)]
    damage: Option<Problem>,
}

/// When an agent's databases were last checked for damage, and whether there was any.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Checkup {
    pub examined: Option<Millis>,
    pub has_damage: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Blocked {
    /// How the table of events was defined then. A migration that drops the block changes this; its owner does not.
    pub table: String,
    pub bytes_a_day: Option<u64>,
}

impl HomeState {
    fn place(own: &Path) -> Place {
        Place::root(own).join("memory.json")
    }

    /// For a project or a database, whose name a fork may have too.
    pub fn key(agent: &str, name: &str) -> String {
        if agent == AgentId::OPENCODE.name { name.into() } else { format!("{agent}/{name}") }
    }

    pub fn checkup(&mut self, agent: AgentId) -> &mut Checkup {
        match agent == AgentId::OPENCODE {
            true => &mut self.checkup,
            false => self.checkups_of_forks.entry(agent.name.into()).or_default(),
        }
    }

    pub fn load(own: &Path) -> Result<Self> {
        match read_versioned(&Self::place(own)) {
            Ok(Some(memory)) => Ok(memory),
            Ok(None) => Self::from_journal(own),
            Err(error) if is_damage(&error) => {
                let written = Self::place(own).item()?.map(|file| file.stat.modified);
                let forgotten_until = written.filter(|_| !journal::is_complete(own));
                Ok(Self { forgotten_until, damage: Some((&error).into()), ..Self::from_journal(own)? })
            }
            Err(error) => Err(error),
        }
    }

    fn from_journal(own: &Path) -> Result<Self> {
        let mut memory = Self::default();
        for run in journal::read_lines_with(own, "store")?.into_iter().rev() {
            for action in run.actions {
                match action.kind.as_str() {
                    "restore-session" | "restore-media" => _ = memory.restored.insert(action.target, run.time),
                    "remove-store" | "purge-store" | "expire-store" => {
                        let (project, time) =
                            (crate::model::text::last_name(&action.target), units::from_stamp(&run.run));
                        memory.removed_stores.insert(Self::key(&action.agent, project), time.unwrap_or(run.time));
                    }
                    _ => {}
                }
            }
        }
        Ok(memory)
    }

    /// Changes it on the disk. Call it before doing what it records.
    pub fn update(own: &Path, change: impl FnOnce(&mut Self)) -> Result<()> {
        let mut memory = Self { version: VERSION, ..Self::load(own)? };
        change(&mut memory);
        write_private(&Self::place(own), &memory)
    }

    /// Writes a damaged file anew, and says so.
    pub fn mend(own: &Path) -> Option<Problem> {
        Self::place(own).item().ok()??;
        let damage = Self::load(own).ok()?.damage?;
        Self::update(own, |_| {}).ok()?;
        Some(Problem::new(format!("{damage}; it has been rebuilt from the journal")))
    }

    pub fn status_of(&self, entry: &Archived) -> Option<Status> {
        self.statuses.get(&entry.volume)?.get(&entry.position).copied()
    }

    pub fn mark<'a>(&mut self, entries: impl IntoIterator<Item = &'a Archived>, status: Status) {
        for entry in entries {
            self.statuses.entry(entry.volume.clone()).or_default().insert(entry.position, status);
        }
    }
}
