//! What the tests need of the system. `windows.rs` has the same, but for links, FIFOs and signals.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::Path;
use std::process::Child;
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps};
use rustix::process::Pid;
pub use rustix::process::Signal;

pub const ECHO: &str = "/bin/echo";
pub const HOME: &str = "HOME";
pub const TEMP: &str = "TMPDIR";

pub fn signal(child: &Child, signal: Signal) {
    rustix::process::kill_process(Pid::from_child(child), signal).unwrap();
}

pub fn make_fifo(path: &Path) {
    let name = std::ffi::CString::new(path.as_os_str().as_encoded_bytes()).unwrap();
    // SAFETY: the name ends in a zero.
    assert_eq!(unsafe { libc::mkfifo(name.as_ptr(), 0o700) }, 0);
}

pub fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

pub fn has_mode(path: &Path, mode: u32) -> bool {
    path.metadata().unwrap().mode() & 0o777 == mode
}

pub fn file_number(path: &Path) -> u64 {
    path.metadata().unwrap().ino()
}

pub fn bytes_on_disk(path: &Path) -> u64 {
    path.metadata().unwrap().blocks() * 512
}

pub fn write_at(path: &Path, bytes: &[u8], offset: u64) {
    File::options().write(true).open(path).unwrap().write_all_at(bytes, offset).unwrap();
}

/// Of a link, it sets the link's own.
pub fn set_modified(path: &Path, time: SystemTime) {
    let time = Timespec::try_from(time.duration_since(UNIX_EPOCH).unwrap()).unwrap();
    let times = Timestamps { last_access: time, last_modification: time };
    rustix::fs::utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW).unwrap();
}

/// The lock belongs to the descriptor, and not to the process.
pub fn lock_byte(file: &File, byte: i64, is_shared: bool) {
    let l_type = if is_shared { libc::F_RDLCK } else { libc::F_WRLCK } as _;
    let lock = libc::flock { l_type, l_whence: 0, l_start: byte, l_len: 1, l_pid: 0 };
    // SAFETY: the descriptor is open, and the call only reads `lock`.
    assert_eq!(unsafe { libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(file), libc::F_OFD_SETLK, &raw const lock) }, 0);
}

/// Holds the janitors' turn on a folder.
pub fn take_turn(folder: &Path) -> impl Sized + use<> {
    let folder = File::open(folder).unwrap();
    if cfg!(linux) {
        folder.lock().unwrap()
    } else {
        lock_byte(&folder, 2, true)
    }
    folder
}
