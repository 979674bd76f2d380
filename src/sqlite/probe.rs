//! Finds out whether another process has a database open: by its locks, which work across pid namespaces, and by
//! other evidence where locks may not reach us.

use std::io;
use std::path::{Path, PathBuf};

use super::{SqliteFact, with_suffix};
use crate::model::{Answer, Place, Problem, Quittable, Starts, Stat, UnseenAgent};
use crate::sys;

/// What an agent's own module can tell about that agent's processes.
pub trait AgentProbe {
    /// The agent's name as the user knows it.
    fn title(&self) -> &'static str;

    /// Whether the user has said that no agent runs on the other side of a shared folder.
    fn is_assumed_stopped(&self) -> bool;

    /// Whether an agent is running that has no database open yet, and so holds no lock.
    fn is_about_to_open(&self) -> bool {
        false
    }

    /// On which side of a shared folder the agents were started that may still be running.
    fn starts(&self) -> Starts {
        Starts::Unknown
    }

    /// The folder in which the agent writes a log line when it starts, before it opens a database.
    fn log_folder(&self) -> Option<PathBuf> {
        None
    }

    /// What `--quit-agent` has to know. An agent that cannot tell it is never asked to quit.
    fn quittable(&self) -> Option<&dyn Quittable> {
        None
    }
}

/// Whether another process holds one of SQLite's locks on the database.
///
/// Call it only while this process has no connection to the file. It opens and closes the file, and closing any
/// descriptor drops our own locks.
pub fn is_locked(database: &Path) -> io::Result<bool> {
    sys::has_sqlite_lock(&Place::of_file(database).open()?)
}

/// Whether another process may hold a lock on the database. A probe that fails counts as a lock, unless the file does
/// not exist. As with [`is_locked`], this process must have no connection to the file.
pub fn may_be_locked(database: &Path) -> bool {
    let is_locked = Answer::from(sys::real_path(database).and_then(|real| is_locked(&real)));
    log::debug!("is {} open in another process: {is_locked:?}", database.display());
    is_locked.may_be()
}

/// Whether the `-shm` or the `-wal` file is there. Without them, nobody has the database open.
pub fn has_side_files(database: &Path) -> bool {
    let real = sys::resolved(database);
    may_exist(&with_suffix(&real, "-shm")) || may_exist(&with_suffix(&real, "-wal"))
}

/// Whether the file exists, or that cannot be found out.
fn may_exist(path: &Path) -> bool {
    let exists = path.symlink_metadata().map(|_| true);
    Answer::from(exists).may_be()
}

/// Returns why an agent may have the database open although we see no lock, or `None` if there is no such sign.
/// As with [`is_locked`], this process must have no connection to the file.
pub fn unseen_agent(database: &Path, agent: &dyn AgentProbe) -> Option<UnseenAgent> {
    if !has_side_files(database) || may_be_locked(database) {
        return None;
    }
    let real = sys::resolved(database);
    let wal_index = with_suffix(&real, "-shm");
    // An agent on this side that has opened the file since the first look has its lock by now.
    if wal_index.exists() && sys::is_open_from_another_system(&real, &wal_index) && !may_be_locked(database) {
        return Some(UnseenAgent::HoldsItOpen);
    }
    if agent.is_assumed_stopped() || !sys::may_be_shared(&real) {
        return None;
    }
    let starts = agent.starts();
    let untrusted_mount = sys::untrusted_locks(&real);
    match starts {
        Starts::ThisSide => None,
        Starts::OtherSide { config } => Some(UnseenAgent::StartedElsewhere { config }),
        // Where locks can be trusted, the system has just said that no process has the file open.
        Starts::Unknown => untrusted_mount.map(|mount| UnseenAgent::CannotBeRuledOut { mount }),
    }
}

/// Returns a problem if the database file is mounted by itself, and so must not be changed from here. Its WAL then
/// lies in a folder that we do not see, and the agent would replay that WAL over whatever we had written.
pub fn unseen_wal(database: &Path) -> Option<Problem> {
    let file = Stat::of(database).ok()?;
    if !file.is_mount {
        return None;
    }
    Some(Problem::of(SqliteFact::MountedWithoutFolder { path: database.into() }))
}
