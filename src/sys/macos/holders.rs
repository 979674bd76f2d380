//! Finding the processes that have a file open, and asking one to quit, on macOS. Only those of our user are found.

use std::ffi::{CString, OsString, c_char, c_int, c_void};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use crate::model::Process;

pub use super::ask_to_quit;

/// More processes than this with one file open, or more open files in one process, count as a failed search.
const MOST_HOLDERS: usize = 256;
const MOST_DESCRIPTORS: usize = 16_384;
const PROC_PIDFDVNODEPATHINFO: c_int = 2;

/// The system's `vnode_fdinfowithpath`, which the `libc` crate lacks.
#[repr(C)]
struct OpenFile {
    _proc_fileinfo: [u64; 3],
    vnode: libc::vnode_info_path,
}

unsafe extern "C" {
    /// Lists the ids of the processes that have `path` open, and returns the number of bytes that it has written.
    fn proc_listpidspath(
        selection: u32,
        selection_argument: u32,
        path: *const c_char,
        flags: u32,
        buffer: *mut c_void,
        buffer_size: c_int,
    ) -> c_int;
}

/// The ids of the other processes that have any of these files open.
pub fn of(files: &[PathBuf]) -> io::Result<Vec<u32>> {
    let mut holders = Vec::new();
    for file in files.iter().filter(|file| file.exists()) {
        holders.extend(of_file(file)?);
    }
    holders.sort_unstable();
    holders.dedup();
    Ok(holders)
}

/// The ids of the other processes that have this file open. It searches all processes, so use it for few files only.
pub fn of_file(path: &Path) -> io::Result<Vec<u32>> {
    const ALL_PROCESSES: u32 = 1;
    /// Leaves out the processes that only watch the file for changes.
    const EXCLUDE_WATCHERS: u32 = 2;

    let c_path = CString::new(path.as_os_str().as_bytes())?;
    let mut ids = [0_u32; MOST_HOLDERS];
    let size = size_of_val(&ids) as c_int;
    let buffer = ids.as_mut_ptr().cast();
    // SAFETY: the path ends in a zero, and the call writes at most `size` bytes.
    let written = unsafe { proc_listpidspath(ALL_PROCESSES, 0, c_path.as_ptr(), EXCLUDE_WATCHERS, buffer, size) };
    let count = count_of::<u32>(written, size)?;
    Ok(ids.into_iter().take(count).filter(|id| *id != std::process::id()).collect())
}

/// How many items a call has written into a buffer of `size` bytes. A full buffer may lack some, so that is an error.
fn count_of<Item>(written: c_int, size: c_int) -> io::Result<usize> {
    match usize::try_from(written) {
        Ok(bytes) if written < size => Ok(bytes / size_of::<Item>()),
        Ok(_) => Err(io::ErrorKind::OutOfMemory.into()),
        Err(_) => Err(io::Error::last_os_error()),
    }
}

/// The paths of all files that the process has open.
pub fn open_paths(process: u32) -> io::Result<Vec<PathBuf>> {
    let id = process.cast_signed();
    let mut descriptors = vec![libc::proc_fdinfo { proc_fd: 0, proc_fdtype: 0 }; MOST_DESCRIPTORS];
    let size = size_of_val(descriptors.as_slice()) as c_int;
    // SAFETY: the call writes at most `size` bytes.
    let written = unsafe { libc::proc_pidinfo(id, libc::PROC_PIDLISTFDS, 0, descriptors.as_mut_ptr().cast(), size) };
    // This call returns zero when it fails.
    if written == 0 {
        return Err(io::Error::last_os_error());
    }
    descriptors.truncate(count_of::<libc::proc_fdinfo>(written, size)?);
    descriptors.retain(|descriptor| descriptor.proc_fdtype == libc::PROX_FDTYPE_VNODE.cast_unsigned());
    descriptors.iter().map(|descriptor| path_of(id, descriptor.proc_fd)).collect()
}

fn path_of(process: c_int, descriptor: c_int) -> io::Result<PathBuf> {
    // SAFETY: the structure holds only integers.
    let mut file: OpenFile = unsafe { std::mem::zeroed() };
    let size = size_of_val(&file) as c_int;
    let buffer = (&raw mut file).cast();
    // SAFETY: the call writes at most `size` bytes.
    if unsafe { libc::proc_pidfdinfo(process, descriptor, PROC_PIDFDVNODEPATHINFO, buffer, size) } != size {
        return Err(io::Error::last_os_error());
    }
    Ok(up_to_zero(file.vnode.vip_path.as_flattened()).into())
}

/// The environment with which the process was started, after its arguments. Each entry ends in a zero.
pub fn environment(process: u32) -> io::Result<Vec<u8>> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, process.cast_signed()];
    let mut ask = |buffer: *mut c_void, size: &mut usize| {
        // SAFETY: `name` has three items, and the call writes at most `size` bytes, or none if there is no buffer.
        let result = unsafe { libc::sysctl(name.as_mut_ptr(), 3, buffer, size, std::ptr::null_mut(), 0) };
        if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    };
    let mut size = 0;
    ask(std::ptr::null_mut(), &mut size)?;
    let mut entries = vec![0_u8; size];
    ask(entries.as_mut_ptr().cast(), &mut size)?;
    entries.truncate(size);
    Ok(entries)
}

pub fn describe(id: u32) -> Option<Process> {
    let info = info_about(id)?;
    let name = up_to_zero(&info.pbi_name).to_string_lossy().into_owned();
    let started = info.pbi_start_tvsec.cast_signed() * 1000;
    Some(Process { id, name, started, is_suspended: info.pbi_status == libc::SSTOP })
}

pub fn parent_of(process: u32) -> Option<u32> {
    Some(info_about(process)?.pbi_ppid)
}

fn info_about(process: u32) -> Option<libc::proc_bsdinfo> {
    // SAFETY: the structure holds only integers.
    let mut info: libc::proc_bsdinfo = unsafe { std::mem::zeroed() };
    let size = size_of_val(&info) as c_int;
    let buffer = (&raw mut info).cast();
    // SAFETY: the call writes at most `size` bytes.
    let written = unsafe { libc::proc_pidinfo(process.cast_signed(), libc::PROC_PIDTBSDINFO, 0, buffer, size) };
    (written == size).then_some(info)
}

fn up_to_zero(text: &[c_char]) -> OsString {
    OsString::from_vec(text.iter().take_while(|byte| **byte != 0).map(|byte| byte.cast_unsigned()).collect())
}
