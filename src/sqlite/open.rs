//! The one way to a database that may be written. Every guard is applied here, so that no command can forget one.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::probe::{self, AgentProbe};
use super::{Access, Replacing, Writer};
use crate::model::units::Size;
use crate::model::{Mode, Place, busy};
use crate::sys::{self, HomeLock};

/// The byte of the header that says how the file is written. It is 1 with a rollback journal, and 2 with a WAL.
const WRITE_VERSION: usize = 18;

/// What the caller is going to do with the database.
#[derive(Clone, Copy, Debug, Default)]
pub struct Needs {
    /// The work can be done while the agent has the database open.
    pub beside_agent: bool,
    /// This is the agent's own container, just before the agent starts.
    pub precedes_start: bool,
    /// How much the work adds to the database.
    pub bytes: u64,
}

impl From<Mode> for Needs {
    fn from(mode: Mode) -> Self {
        Self { beside_agent: mode.live, precedes_start: mode.precedes_start, bytes: 0 }
    }
}

/// Opens the database for ordinary transactions. An agent that starts meanwhile is not locked out.
pub fn open_for_writing(lock: &HomeLock, path: &Path, agent: &dyn AgentProbe, needs: Needs) -> Result<Writer> {
    let access = admit(path, agent, needs)?;
    let path = sys::real_path(path)?;
    require_room(&path, access, needs.bytes)?;
    let lacks_wal = has_rollback_journal(&path)?;
    if lacks_wal {
        ensure!(!probe::is_locked(&path)?, running(agent));
        // Until the file has a WAL, even a reader's lock keeps the agent out, so this check takes none.
        super::roll_back_interrupted(lock, &path)?;
        super::read(&path, |connection| super::check(connection, "quick_check", None))?;
    }
    let writer = Writer::open(&path, access, logs_to_watch(&path, agent))?;
    if lacks_wal {
        writer.switch_to_wal()?;
    }
    Ok(writer)
}

/// Begins to replace a database that SQLite may not be able to open. The file is created if it is missing.
pub fn open_for_replacing(_lock: &HomeLock, path: &Path, agent: &dyn AgentProbe) -> Result<Replacing> {
    admit(path, agent, Needs::default())?;
    Replacing::begin(path, logs_to_watch(path, agent))
}

/// Fails where a copy of the database would lack recent writes, or could be torn by a writer that we cannot see.
pub fn require_whole_view(path: &Path, agent: &dyn AgentProbe) -> Result<()> {
    admit(path, agent, Needs { beside_agent: true, ..Needs::default() })?;
    Ok(())
}

/// Fails if the agent may be using the database in a way that rules the work out.
fn admit(path: &Path, agent: &dyn AgentProbe, needs: Needs) -> Result<Access> {
    if let Some(problem) = sys::dead_link(path) {
        bail!(problem);
    }
    // In the agent's own container, the WAL of a file that is mounted by itself is the one that we see.
    if !needs.precedes_start
        && let Some(problem) = probe::unseen_wal(path)
    {
        bail!(problem);
    }
    if let Some(unseen) = probe::unseen_agent(path, agent) {
        bail!(busy(unseen.explained(agent.title())));
    }
    let untrusted_mount = sys::untrusted_locks(path);
    if needs.beside_agent && untrusted_mount.is_none() {
        return Ok(Access::Shared);
    }
    ensure!(!sys::is_agent_starting(path), busy("`run` has just started the agent"));
    if probe::may_be_locked(path) || agent.is_about_to_open() {
        match untrusted_mount {
            Some(mount) if needs.beside_agent => {
                bail!(busy(format!("{} is running, and locks cannot be trusted on {mount}; stop it", agent.title())))
            }
            _ => bail!(running(agent)),
        }
    }
    Ok(Access::Alone)
}

fn running(agent: &dyn AgentProbe) -> anyhow::Error {
    busy(format!("{} is running; stop it first", agent.title()))
}

/// New rows are on the disk twice for a while, in the WAL and in the file. Free pages take some of them.
fn require_room(path: &Path, access: Access, bytes: u64) -> Result<()> {
    if bytes > 0 && access == Access::Shared {
        let needed = bytes.saturating_mul(2);
        ensure!(sys::spare_space(path)? >= needed, busy(format!("up to {} would nearly fill the disk", Size(needed))));
    }
    Ok(())
}

fn has_rollback_journal(path: &Path) -> Result<bool> {
    let mut header = Vec::new();
    Place::of_file(path).open()?.take(WRITE_VERSION as u64 + 1).read_to_end(&mut header)?;
    Ok(header.get(WRITE_VERSION) == Some(&1))
}

/// Where locks may not cross, only its log shows that an agent has started on the other side.
fn logs_to_watch(path: &Path, agent: &dyn AgentProbe) -> Option<PathBuf> {
    if sys::may_be_shared(path) { agent.log_folder() } else { None }
}
