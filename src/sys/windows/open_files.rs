//! Finding out whether a file is open in any process.
//!
//! Windows cannot be asked directly. So the file is opened for an instant in a way that is refused if it is in use.

use std::fs::File;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;

use windows_sys::Win32::Foundation::ERROR_SHARING_VIOLATION;
use windows_sys::Win32::Storage::FileSystem::{FILE_SHARE_DELETE, FILE_SHARE_READ};

use super::has_code;
use crate::model::{Answer, Place};

/// Whether any process has the file open for writing.
pub fn is_open_for_writing(place: &Place) -> Answer {
    probe(place, is_path_open_for_writing)
}

/// Whether any process has the file open or runs it.
pub fn is_open(place: &Place) -> Answer {
    probe(place, is_path_open)
}

/// Whether a process may hold a lock on the file. Any process that holds one has the file open.
pub fn is_locked(place: &Place) -> Answer {
    is_open(place)
}

/// Whether a process may have the database open for writing.
///
/// If that process holds no lock on the database, it is serving the file to WSL or to a container.
pub fn is_open_from_another_system(database: &Path, _wal_index: &Path) -> bool {
    Answer::from(is_path_open_for_writing(database)).may_be()
}

/// Whether a search of the other processes finds the file open. Windows does not tell their handles from ours.
pub fn is_seen_open(_path: &Path) -> bool {
    false
}

/// Runs `test` on the file, and trusts a "no" only on a local drive.
fn probe(place: &Place, test: fn(&Path) -> io::Result<bool>) -> Answer {
    // The folder stays open during the test, so that it cannot be swapped for a link.
    let result = place.parent_and_name().and_then(|(dir, name)| test(&dir.path_of(name)?));
    let answer = Answer::from(result);
    // A network share knows nothing of the server's own programs, and a WSL share nothing of Linux programs.
    if answer == Answer::No && super::untrusted_locks(&place.path()).is_some() && place.path().exists() {
        return Answer::CannotTell;
    }
    answer
}

fn is_path_open_for_writing(path: &Path) -> io::Result<bool> {
    let opened = File::options().read(true).share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE).open(path);
    is_sharing_violation(opened)
}

pub(super) fn is_path_open(path: &Path) -> io::Result<bool> {
    // The executable of a running program refuses only writers, so write access is asked for where that is possible.
    let may_write = !path.metadata()?.permissions().readonly();
    let opened = File::options().read(true).write(may_write).share_mode(0).open(path);
    is_sharing_violation(opened)
}

fn is_sharing_violation(opened: io::Result<File>) -> io::Result<bool> {
    match opened {
        Ok(_) => Ok(false),
        Err(error) if has_code(&error, ERROR_SHARING_VIOLATION) => Ok(true),
        Err(error) => Err(error),
    }
}
