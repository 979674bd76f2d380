//! Finding out whether another process has a database open: by its locks, which work across pid namespaces, and by
//! other evidence where locks may not reach us.

use std::io;
use std::path::{Path, PathBuf};

use super::with_suffix;
use crate::model::{Answer, Place, Problem, Starts, Stat, UnseenAgent};
use crate::sys;

/// What only the owner of a database can tell about its own processes.
pub trait AgentProbe {
    fn title(&self) -> &'static str;

    /// Whether the user has said that none runs on the other side of a shared folder.
    fn is_assumed_stopped(&self) -> bool;

    /// Whether one is running that has no database open yet, and so holds no lock.
    fn is_about_to_open(&self) -> bool {
        false
    }

    /// Where those were started that may still be running.
    fn starts(&self) -> Starts {
        Starts::Unknown
    }

    /// A folder in which it writes a line when it starts, before it opens a database.
    fn log_folder(&self) -> Option<PathBuf> {
        None
    }
}

/// Call it only while this process has no connection to the file: closing any descriptor drops our own locks.
pub fn is_locked(database: &Path) -> io::Result<bool> {
    sys::has_sqlite_lock(&Place::of_file(database).open()?)
}

/// Like [`is_locked`], and true where that cannot be told.
pub fn may_be_locked(database: &Path) -> bool {
    let is_locked = Answer::from(sys::real_path(database).and_then(|real| is_locked(&real)));
    log::debug!("is {} open in another process: {is_locked:?}", database.display());
    is_locked.may_be()
}

/// Whether the `-shm` or the `-wal` file is there. Without them, nobody has the database open.
pub fn has_side_files(database: &Path) -> bool {
    let real = sys::resolved(database);
    let may_exist = |suffix| Answer::from(with_suffix(&real, suffix).symlink_metadata().map(|_| true)).may_be();
    may_exist("-shm") || may_exist("-wal")
}

/// Why an agent may have the database open although we see no lock. The same holds for calling it as for [`is_locked`].
pub fn unseen_agent(database: &Path, agent: &dyn AgentProbe) -> Option<UnseenAgent> {
    if !has_side_files(database) || may_be_locked(database) {
        return None;
    }
    let real = sys::resolved(database);
    let index = with_suffix(&real, "-shm");
    // An agent on this side that has opened the file since the first look has its lock by now.
    if index.exists() && sys::is_open_from_another_system(&real, &index) && !may_be_locked(database) {
        return Some(UnseenAgent::HoldsItOpen);
    }
    if agent.is_assumed_stopped() || !sys::may_be_shared(&real) {
        return None;
    }
    match (agent.starts(), sys::untrusted_locks(&real)) {
        (Starts::OtherSide { config }, _) => Some(UnseenAgent::StartedElsewhere { config }),
        (Starts::Unknown, Some(mount)) => Some(UnseenAgent::CannotBeRuledOut { mount }),
        // On its own disk, the system has just said that no process has the file open.
        (Starts::Unknown, None) | (Starts::ThisSide, _) => None,
    }
}

/// Why the file must not be changed from here, if it is a mount of its own. Its WAL then lies in a folder that we
/// do not see, and the owner would replay that over whatever we had written.
pub fn unseen_wal(database: &Path) -> Option<Problem> {
    Stat::of(database).ok().filter(|file| file.is_mount)?;
    let what =
        format!("{} is mounted without its folder, so its WAL cannot be seen and it is left alone", database.display());
    Some(Problem::new(what).hint("mount the folder, or clean with `run` in the agent's own container"))
}
