//! What later passes must know about earlier ones. If its file is lost or damaged, the journal has most of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{ArchiveFact, Archived, Status, VERSION, is_damage, journal, read_versioned, write_private};
use crate::model::text::last_name;
use crate::model::units::{self, Millis};
use crate::model::{ActionKind, AgentId, OutcomeKind, Place, Problem, Relocation};

/// The state of one home, which is kept as a JSON file in the janitor's folder.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct HomeState {
    version: u32,
    /// When each session was last restored, so that the next pass does not take it again.
    pub restored: BTreeMap<String, Millis>,
    /// The time of the run that last removed each project's snapshot store. A restore needs it, so that it brings back
    /// no Undo that would harm the user's files.
    pub removed_stores: BTreeMap<String, Millis>,
    /// The folders that `relocate` has moved, by its run. A session that was in the archive then follows when it is restored.
    pub moves: BTreeMap<String, Relocation>,
    /// When each large database was last found sound.
    pub checked: BTreeMap<String, Millis>,
    /// The databases in which redundant events have been blocked.
    pub blocked: BTreeMap<String, Blocked>,
    /// The last check of OpenCode's databases.
    #[serde(flatten)]
    checkup: Checkup,
    /// The last check of each fork's databases, by the fork's name.
    checkups_of_forks: BTreeMap<String, Checkup>,
    /// The folders that `--archive-dir` has named, relative to the home where they are inside it.
    pub archives: BTreeSet<String>,
    /// The folders that hold copies of a database, relative to the home where they are inside it.
    pub backups: BTreeSet<String>,
    /// What this home has done with the entries of each volume, by position. Other homes see the catalogue alone.
    statuses: BTreeMap<String, BTreeMap<usize, Status>>,
    /// The record up to this time is lost, so until then any session may have been restored and any store removed.
    pub forgotten_until: Option<Millis>,
    /// What was wrong with the file, if this state had to be rebuilt from the journal.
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

/// The record that redundant events have been blocked in a database.
#[derive(Debug, Serialize, Deserialize)]
pub struct Blocked {
    /// How the table of events was defined then. A migration that drops the block changes this definition, and a user
    /// who removes the block does not.
    pub table: String,
    pub bytes_a_day: Option<u64>,
}

impl HomeState {
    fn file_in(janitor_folder: &Path) -> Place {
        Place::root(janitor_folder).join("memory.json")
    }

    /// Returns the key under which a project or a database is stored. A fork of OpenCode may use the same names, so
    /// its keys begin with its own name.
    pub fn key(agent: &str, name: &str) -> String {
        if agent == AgentId::OPENCODE.name { name.into() } else { format!("{agent}/{name}") }
    }

    /// Returns the record of the agent's last check for damage, which is empty if there was none.
    pub fn checkup(&mut self, agent: AgentId) -> &mut Checkup {
        if agent == AgentId::OPENCODE {
            return &mut self.checkup;
        }
        self.checkups_of_forks.entry(agent.name.into()).or_default()
    }

    /// Reads the state. If its file is missing or damaged, the state is rebuilt from the journal, in memory only.
    pub fn load(janitor_folder: &Path) -> Result<Self> {
        match read_versioned(&Self::file_in(janitor_folder)) {
            Ok(Some(state)) => Ok(state),
            Ok(None) => Self::from_journal(janitor_folder),
            Err(error) if is_damage(&error) => Self::after_damage(janitor_folder, &error),
            Err(error) => Err(error),
        }
    }

    /// Rebuilds the state for a file that `error` shows to be damaged.
    fn after_damage(janitor_folder: &Path, error: &anyhow::Error) -> Result<Self> {
        // A journal that lacks its oldest runs cannot replace all that the file had when it was last written.
        let mut forgotten_until = None;
        if let Some(file) = Self::file_in(janitor_folder).item()?
            && !journal::is_complete(janitor_folder)
        {
            forgotten_until = Some(file.stat.modified);
        }
        let damage = Some(Problem::from(error));
        let state = Self::from_journal(janitor_folder)?;
        Ok(Self { forgotten_until, damage, ..state })
    }

    /// Collects from the journal which sessions were restored and which snapshot stores were removed.
    fn from_journal(janitor_folder: &Path) -> Result<Self> {
        let mut state = Self::default();
        // The name of every kind of action below contains this text, so no other line has to be parsed.
        let newest_first = journal::read_lines_with(janitor_folder, "store")?;
        for run in newest_first.into_iter().rev() {
            for action in run.actions {
                match action.kind {
                    ActionKind::RestoreSession | ActionKind::RestoreMedia
                        if action.outcome != OutcomeKind::Deferred =>
                    {
                        state.restored.insert(action.target, run.time);
                    }
                    ActionKind::RemoveStore | ActionKind::PurgeStore | ActionKind::ExpireStore => {
                        let project = last_name(&action.target);
                        let time = units::from_stamp(&run.run).unwrap_or(run.time);
                        state.removed_stores.insert(Self::key(&action.agent, project), time);
                    }
                    _ => {}
                }
            }
        }
        Ok(state)
    }

    /// Changes the state on the disk. Call it before doing what it records, so that a kill cannot lose the record.
    pub fn update(janitor_folder: &Path, change: impl FnOnce(&mut Self)) -> Result<()> {
        let mut state = Self::load(janitor_folder)?;
        state.version = VERSION;
        change(&mut state);
        write_private(&Self::file_in(janitor_folder), &state)
    }

    /// Replaces a damaged file with the state that the journal gives. If it did that, it returns what to tell the user.
    pub fn mend(janitor_folder: &Path) -> Option<Problem> {
        // Without a file nothing can be damaged, and loading the state would read the whole journal.
        let Ok(Some(_)) = Self::file_in(janitor_folder).item() else {
            return None;
        };
        let state = Self::load(janitor_folder).ok()?;
        let damage = state.damage?;
        // An update that changes nothing writes the rebuilt state.
        Self::update(janitor_folder, |_| {}).ok()?;
        Some(Problem::of(ArchiveFact::StateWasRebuilt { damage }))
    }

    /// Returns the status that this home has recorded for the entry. It overrides the one in the catalogue.
    pub fn status_of(&self, entry: &Archived) -> Option<Status> {
        self.statuses.get(&entry.volume)?.get(&entry.position).copied()
    }

    /// Records a new status for the entries.
    pub fn mark<'a>(&mut self, entries: impl IntoIterator<Item = &'a Archived>, status: Status) {
        for entry in entries {
            self.statuses.entry(entry.volume.clone()).or_default().insert(entry.position, status);
        }
    }
}
