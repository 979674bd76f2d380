//! Finding the processes that have a file open, and asking one to quit, on Windows.
//!
//! Both go through the Restart Manager, with which installers close the programs whose files they replace.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::ptr::null;

use windows_sys::Win32::Foundation::{ERROR_SUCCESS, FILETIME, INVALID_HANDLE_VALUE, MAX_PATH};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32FirstW, Process32NextW, TH32CS_SNAPPROCESS,
};
use windows_sys::Win32::System::RestartManager::{
    CCH_RM_SESSION_KEY, RM_PROCESS_INFO, RM_UNIQUE_PROCESS, RmConsole, RmEndSession, RmGetList, RmMainWindow,
    RmOtherWindow, RmRegisterResources, RmShutdown, RmStartSession,
};
use windows_sys::Win32::System::Threading::{
    GetProcessTimes, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION, QueryFullProcessImageNameW,
};

use crate::model::Process;
use crate::model::units::Millis;
use crate::sys::native::{checked, checked_handle, wide};

/// More processes than this with the files open count as a failed search.
const MOST_HOLDERS: usize = 256;
/// Windows counts time in steps of 100 nanoseconds, from the year 1601.
const STEPS_PER_MILLI: Millis = 10_000;
const MILLIS_BEFORE_1970: Millis = 11_644_473_600_000;

/// A session of the Restart Manager.
struct Session(u32);

impl Session {
    /// Starts a session about these processes, and about those that have these files open.
    fn about(files: &[PathBuf], processes: &[RM_UNIQUE_PROCESS]) -> io::Result<Self> {
        let mut handle = 0;
        let mut key = [0; CCH_RM_SESSION_KEY as usize + 1];
        // SAFETY: the call only fills in `handle` and `key`, which has the length that it asks for.
        succeeded(unsafe { RmStartSession(&raw mut handle, 0, key.as_mut_ptr()) })?;
        let session = Self(handle);

        let names: Vec<Vec<u16>> = files.iter().map(wide).collect();
        let pointers: Vec<*const u16> = names.iter().map(|name| name.as_ptr()).collect();
        let (file_count, process_count) = (pointers.len() as u32, processes.len() as u32);
        // SAFETY: each count is the length of its list, and each name ends in a zero.
        succeeded(unsafe {
            RmRegisterResources(handle, file_count, pointers.as_ptr(), process_count, processes.as_ptr(), 0, null())
        })?;
        Ok(session)
    }

    fn processes(&self) -> io::Result<Vec<RM_PROCESS_INFO>> {
        let mut processes = vec![RM_PROCESS_INFO::default(); MOST_HOLDERS];
        let mut count = MOST_HOLDERS as u32;
        let (mut needed, mut reboot_reasons) = (0, 0);
        // SAFETY: the call writes at most `count` items, and then sets `count` to their number.
        succeeded(unsafe {
            RmGetList(self.0, &raw mut needed, &raw mut count, processes.as_mut_ptr(), &raw mut reboot_reasons)
        })?;
        // The first number is still zero if the call has done nothing, as under Wine.
        processes.truncate(count.min(needed) as usize);
        Ok(processes)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: the session is open, and is not used again.
        unsafe { RmEndSession(self.0) };
    }
}

fn succeeded(code: u32) -> io::Result<()> {
    if code == ERROR_SUCCESS { Ok(()) } else { Err(io::Error::from_raw_os_error(code.cast_signed())) }
}

/// The ids of the other processes that have any of these files open.
pub fn of(files: &[PathBuf]) -> io::Result<Vec<u32>> {
    let files: Vec<PathBuf> = files.iter().filter_map(|file| dunce::canonicalize(file).ok()).collect();
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let processes = Session::about(&files, &[])?.processes()?;
    let ids = processes.iter().map(|info| info.Process.dwProcessId);
    Ok(ids.filter(|id| *id != std::process::id()).collect())
}

/// Asks the process to close its windows or, if it has a console, sends it Ctrl+C.
///
/// A process that has neither could only be ended by force. The error for that is of the kind `Unsupported`.
pub fn ask_to_quit(id: u32) -> io::Result<()> {
    const WITHOUT_FORCE: u32 = 0;

    let process = RM_UNIQUE_PROCESS { dwProcessId: id, ProcessStartTime: start_time(&open(id)?)? };
    let session = Session::about(&[], &[process])?;
    let can_be_asked =
        |info: &RM_PROCESS_INFO| [RmMainWindow, RmOtherWindow, RmConsole].contains(&info.ApplicationType);
    if !session.processes()?.iter().any(can_be_asked) {
        return Err(io::ErrorKind::Unsupported.into());
    }
    // SAFETY: the session is open, and there is no callback.
    succeeded(unsafe { RmShutdown(session.0, WITHOUT_FORCE, None) })
}

/// Would list the files that the process has open. Windows has no documented way to do that.
pub fn open_paths(_process: u32) -> io::Result<Vec<PathBuf>> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Would return the environment of the process, for which Windows has no documented way either.
pub fn environment(_process: u32) -> io::Result<Vec<u8>> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn describe(id: u32) -> Option<Process> {
    let process = open(id).ok()?;
    let mut path = [0; 4 * MAX_PATH as usize];
    let mut length = path.len() as u32;
    // SAFETY: the handle is open, and the call writes at most `length` characters.
    checked(unsafe { QueryFullProcessImageNameW(process.as_raw_handle(), 0, path.as_mut_ptr(), &raw mut length) })
        .ok()?;
    let path = String::from_utf16_lossy(&path[..length as usize]);
    let name = Path::new(&path).file_name()?.to_string_lossy().into_owned();

    let started = start_time(&process).ok()?;
    let steps = (Millis::from(started.dwHighDateTime) << 32) | Millis::from(started.dwLowDateTime);
    Some(Process { id, name, started: steps / STEPS_PER_MILLI - MILLIS_BEFORE_1970, is_suspended: false })
}

fn open(process: u32) -> io::Result<OwnedHandle> {
    // SAFETY: the call takes only integers.
    checked_handle(unsafe { OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, process) })
}

fn start_time(process: &OwnedHandle) -> io::Result<FILETIME> {
    let [mut started, mut ended, mut in_kernel, mut in_program] = [FILETIME::default(); 4];
    let handle = process.as_raw_handle();
    // SAFETY: the handle is open, and the call only fills in the four times.
    checked(unsafe {
        GetProcessTimes(handle, &raw mut started, &raw mut ended, &raw mut in_kernel, &raw mut in_program)
    })?;
    Ok(started)
}

pub fn parent_of(process: u32) -> Option<u32> {
    // SAFETY: the call takes only integers.
    let snapshot = unsafe { CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0) };
    if snapshot == INVALID_HANDLE_VALUE {
        return None;
    }
    let snapshot = checked_handle(snapshot).ok()?;
    let mut entry = PROCESSENTRY32W { dwSize: size_of::<PROCESSENTRY32W>() as u32, ..Default::default() };
    // SAFETY: the handle is open, and the call only fills in `entry`, whose size it has been told.
    checked(unsafe { Process32FirstW(snapshot.as_raw_handle(), &raw mut entry) }).ok()?;
    while entry.th32ProcessID != process {
        // SAFETY: as above.
        checked(unsafe { Process32NextW(snapshot.as_raw_handle(), &raw mut entry) }).ok()?;
    }
    Some(entry.th32ParentProcessID)
}
