//! The one way to a database that may be written. Every guard is applied here, so that no command can forget one.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::header::{self, ROLLBACK_JOURNAL_VERSION};
use super::probe::{self, AgentProbe};
use super::{Access, Replacing, SqliteFact, Writer, wal};
use crate::model::units::Size;
use crate::model::{Mode, busy};
use crate::sys::{self, HomeLock};

/// What the caller is going to do with the database.
#[derive(Clone, Copy, Debug, Default)]
pub struct Needs {
    /// The work can be done while the agent has the database open.
    pub beside_agent: bool,
    /// This is the agent's own container, just before the agent starts.
    pub precedes_start: bool,
    /// How many bytes the work adds to the database.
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
    // Our first write or checkpoint would destroy what a repair can still save.
    wal::require_undamaged(&path)?;
    let lacks_wal = header::write_version(&path)? == Some(ROLLBACK_JOURNAL_VERSION);
    if lacks_wal {
        ensure!(!probe::is_locked(&path)?, busy(SqliteFact::AgentIsRunning { agent: agent.title() }));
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

/// Decides which access the work gets. Fails if the agent may be using the database in a way that rules the work out.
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
    ensure!(!sys::is_agent_starting(path), busy(SqliteFact::AgentIsStarting));
    if probe::may_be_locked(path) || agent.is_about_to_open() {
        if needs.beside_agent
            && let Some(mount) = untrusted_mount
        {
            bail!(busy(SqliteFact::AgentIsRunningOnUntrustedMount { agent: agent.title(), mount }));
        }
        bail!(busy(SqliteFact::AgentIsRunning { agent: agent.title() }));
    }
    Ok(Access::Alone)
}

/// Fails as busy if adding `bytes` beside the agent could leave the agent too little room on the disk.
fn require_room(path: &Path, access: Access, bytes: u64) -> Result<()> {
    if bytes > 0 && access == Access::Shared {
        // New rows are on the disk twice for a while, in the WAL and in the file. Free pages may take some of them.
        let needed = bytes.saturating_mul(2);
        ensure!(sys::spare_space(path)? >= needed, busy(SqliteFact::WriteWouldFillDisk { needed: Size(needed) }));
    }
    Ok(())
}

/// Returns the agent's log folder if the database may be on a shared folder. Locks may not cross such a folder, and
/// then only its log shows that an agent has started on the other side.
fn logs_to_watch(path: &Path, agent: &dyn AgentProbe) -> Option<PathBuf> {
    if sys::may_be_shared(path) { agent.log_folder() } else { None }
}
