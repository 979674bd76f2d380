//! Asks the kernel whether another process has a database open. Works across pid namespaces.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::model::{Answer, Place, Problem, Stat};
use crate::sys;

/// Call it only while this process has no connection to the file: closing any descriptor drops our own locks.
pub fn is_locked(database: &Path) -> io::Result<bool> {
    sys::has_sqlite_lock(&Place::of_file(database).open()?)
}

/// Whether the agent has it open in a container or in WSL, whose locks do not reach a Mac or Windows around them.
/// The same holds for calling it as for [`is_locked`].
pub(super) fn is_used_without_locks(database: &Path) -> bool {
    sys::SYSTEM != sys::System::Linux
        && super::with_suffix(database, "-shm").exists()
        && matches!(is_locked(database), Ok(false))
        && sys::is_open_from_another_system(database)
}

/// Like [`is_locked`], and true where that cannot be told.
pub fn may_be_in_use(database: &Path) -> bool {
    let is_open = Answer::from(is_locked(database));
    log::debug!("is {} open in another process: {is_open:?}", database.display());
    is_open.may_be() || is_used_without_locks(database)
}

/// Why the file must not be changed from here, if it is a mount of its own. Its WAL then lies in a folder that we
/// do not see, and the owner would replay that over whatever we had written.
pub fn unseen_wal(database: &Path) -> Option<Problem> {
    Stat::of(database).ok().filter(|file| file.is_mount)?;
    let what =
        format!("{} is mounted without its folder, so its WAL cannot be seen and it is left alone", database.display());
    Some(Problem::new(what).hint("mount the folder, or clean with `run` in the agent's own container"))
}

pub(super) fn is_locked_by_another(database: &File) -> io::Result<bool> {
    sys::has_sqlite_lock_beside_ours(database)
}
