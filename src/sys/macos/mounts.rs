//! What the file system under a path can do, on macOS.

use std::ffi::{CString, c_char, c_int, c_void};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::StatFs;

use crate::model::Stat;
use crate::model::units::Millis;
use crate::sys::native::dir::millis;

const UNKNOWN: &str = "an unknown file system";

/// The kind of mount, unless it is known to be one where locks and shared memory reach every user of a file.
pub fn untrusted_locks(path: &Path) -> Option<&'static str> {
    path.ancestors()
        .find_map(|path| rustix::fs::statfs(path).ok())
        .map_or(Some(UNKNOWN), |mount| untrusted_kind(&mount))
}

pub(in crate::sys) fn untrusted_kind_under(file: &File) -> io::Result<Option<&'static str>> {
    Ok(untrusted_kind(&rustix::fs::fstatfs(file)?))
}

fn untrusted_kind(mount: &StatFs) -> Option<&'static str> {
    let is_local = mount.f_flags & libc::MNT_LOCAL.cast_unsigned() != 0;
    Some(match &kind(mount)[..] {
        b"apfs" | b"hfs" | b"exfat" | b"msdos" if is_local => return None,
        b"nfs" => "NFS",
        b"smbfs" => "SMB",
        b"afpfs" => "AFP",
        b"webdav" => "WebDAV",
        b"macfuse" | b"osxfuse" | b"virtiofs" | b"AppleVirtIOFS" => "FUSE or virtiofs",
        _ => UNKNOWN,
    })
}

fn kind(mount: &StatFs) -> Vec<u8> {
    mount.f_fstypename.iter().map(|byte| byte.cast_unsigned()).take_while(|byte| *byte != 0).collect()
}

/// Finder and Time Machine give a copy the time of its original, so that says nothing.
pub fn born(_: &Path) -> Option<Millis> {
    None
}

/// What no mount changes and no copy takes over. A boot may change the device's number.
pub(in crate::sys) fn lasting_facts(path: &Path) -> Option<String> {
    let file = rustix::fs::stat(path).ok()?;
    Some(format!("{} {}", file.st_ino, millis(file.st_birthtime, file.st_birthtime_nsec as u32)))
}

/// The bytes of the whole disk.
pub(in crate::sys) fn disk_size(path: &Path) -> io::Result<u64> {
    let disk = rustix::fs::statfs(path)?;
    Ok(disk.f_blocks.saturating_mul(disk.f_bsize.into()))
}

/// The bytes that this process may still write there. `statvfs` counts in 32 bits here.
pub fn free_space(path: &Path) -> io::Result<u64> {
    let disk = rustix::fs::statfs(path)?;
    Ok(disk.f_bavail.saturating_mul(disk.f_bsize.into()))
}

/// There is no container's layer to lose.
pub fn is_fleeting(_: &Path) -> bool {
    false
}

/// Whether a process has the file open, which for one without locks is the virtual machine of a container.
pub fn is_open_from_another_system(database: &Path, _index: &Path) -> bool {
    is_seen_open(database)
}

/// No table says where a share comes from.
pub fn origin_of(_: &Path) -> crate::sys::Origin {
    crate::sys::Origin::default()
}

/// Whether another process of this user has the file open. It looks at them all, so it is for a few files only.
pub fn is_seen_open(path: &Path) -> bool {
    const ALL_PROCESSES: u32 = 1;
    const NOT_MERE_WATCHERS: u32 = 2;
    unsafe extern "C" {
        fn proc_listpidspath(
            kind: u32,
            of: u32,
            path: *const c_char,
            flags: u32,
            ids: *mut c_void,
            size: c_int,
        ) -> c_int;
    }
    let (Ok(name), mut ids) = (CString::new(path.as_os_str().as_bytes()), [0_u32; 16]) else { return true };
    let (list, size) = (ids.as_mut_ptr().cast(), size_of_val(&ids) as c_int);
    // SAFETY: the name ends in a zero, and the call writes at most `size` bytes.
    let written = unsafe { proc_listpidspath(ALL_PROCESSES, 0, name.as_ptr(), NOT_MERE_WATCHERS, list, size) };
    match usize::try_from(written) {
        Ok(bytes) => ids.iter().take(bytes / size_of::<u32>()).any(|id| *id != std::process::id()),
        Err(_) => Stat::of(path).is_ok(),
    }
}

/// Whether the file system is of a kind that [`punch_hole`] works on.
pub fn has_holes(path: &Path) -> bool {
    rustix::fs::statfs(path).is_ok_and(|mount| kind(&mount) == b"apfs")
}

/// Gives the whole blocks in a range of the file back to the disk. They then read as zeros.
pub fn punch_hole(file: &File, offset: u64, len: u64) -> io::Result<()> {
    let mount = rustix::fs::fstatfs(file)?;
    // A trial past the end asks only whether holes can be made.
    if offset >= file.metadata()?.len() {
        return if kind(&mount) == b"apfs" { Ok(()) } else { Err(io::ErrorKind::Unsupported.into()) };
    }
    let block = u64::from(mount.f_bsize).max(1);
    let (start, end) = (offset.next_multiple_of(block), (offset + len) / block * block);
    let (fp_offset, fp_length) = (start.cast_signed(), end.saturating_sub(start).cast_signed());
    let hole = libc::fpunchhole_t { fp_flags: 0, reserved: 0, fp_offset, fp_length };
    // SAFETY: the descriptor is open, and the call only reads `hole`.
    match unsafe { libc::fcntl(file.as_raw_fd(), libc::F_PUNCHHOLE, &raw const hole) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
