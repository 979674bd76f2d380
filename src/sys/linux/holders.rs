//! Finding the processes that have a file open, and asking one to quit, on Linux.
//!
//! Only those in our pid namespace are found and, unless we are root, only those of our user.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::model::Process;
use crate::model::if_found;
use crate::model::units::Millis;

pub use super::ask_to_quit;

/// The kernel cuts the name of a process off at this length.
const LONGEST_NAME: usize = 15;
/// The positions of three fields of `/proc/ID/stat`, among those that follow the name.
const STATE_FIELD: usize = 0;
const PARENT_FIELD: usize = 1;
const START_TIME_FIELD: usize = 19;
/// `/proc` gives times in hundredths of a second on every architecture that we build for.
const MILLIS_PER_TICK: Millis = 10;

/// The ids of the other processes that have any of these files open.
pub fn of(files: &[PathBuf]) -> io::Result<Vec<u32>> {
    // An id from the `/proc` of another pid namespace would stand for a different process in ours.
    if !is_proc_ours() {
        return Ok(Vec::new());
    }
    let mut wanted = Vec::new();
    for file in files {
        if let Some(real_path) = if_found(file.canonicalize())? {
            wanted.push((fs::metadata(&real_path)?, real_path));
        }
    }
    let mut holders = Vec::new();
    for entry in fs::read_dir("/proc")? {
        let Ok(id) = entry?.file_name().to_string_lossy().parse() else { continue };
        if id != std::process::id() && has_any_open(id, &wanted) {
            holders.push(id);
        }
    }
    Ok(holders)
}

fn is_proc_ours() -> bool {
    let Ok(status) = fs::read_to_string("/proc/self/status") else { return false };
    // This line has our id in the namespace of `/proc`, and then in each one nested in that, down to our own.
    let ids = status.lines().find_map(|line| line.strip_prefix("NSpid:"));
    ids.is_some_and(|ids| ids.trim().parse() == Ok(std::process::id()))
}

fn has_any_open(process: u32, files: &[(Metadata, PathBuf)]) -> bool {
    let Ok(descriptors) = fs::read_dir(format!("/proc/{process}/fd")) else { return false };
    descriptors.flatten().any(|descriptor| leads_to_any(&descriptor.path(), files))
}

fn leads_to_any(descriptor: &Path, files: &[(Metadata, PathBuf)]) -> bool {
    let Ok(target) = fs::read_link(descriptor) else { return false };
    // The name is compared first, because looking at some other file could hang on a network mount. The rest of the
    // path proves nothing, since a container has paths of its own.
    let mut namesakes = files.iter().filter(|(_, path)| path.file_name() == target.file_name());
    namesakes.any(|(file, _)| {
        fs::metadata(descriptor).is_ok_and(|opened| opened.dev() == file.dev() && opened.ino() == file.ino())
    })
}

/// The paths of all files that the process has open, as it sees them.
pub fn open_paths(process: u32) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for descriptor in fs::read_dir(format!("/proc/{process}/fd"))? {
        paths.extend(if_found(fs::read_link(descriptor?.path()))?);
    }
    Ok(paths)
}

/// The environment with which the process was started. Each entry ends in a zero.
pub fn environment(process: u32) -> io::Result<Vec<u8>> {
    fs::read(format!("/proc/{process}/environ"))
}

pub fn describe(id: u32) -> Option<Process> {
    let ticks_after_boot: Millis = stat_field(id, START_TIME_FIELD)?.parse().ok()?;
    let started = boot_time()? + ticks_after_boot * MILLIS_PER_TICK;
    Some(Process { id, name: name_of(id)?, started, is_suspended: stat_field(id, STATE_FIELD)? == "T" })
}

pub fn parent_of(process: u32) -> Option<u32> {
    stat_field(process, PARENT_FIELD)?.parse().ok()
}

fn name_of(process: u32) -> Option<String> {
    let short_name = fs::read_to_string(format!("/proc/{process}/comm")).ok()?;
    let short_name = short_name.trim_end();
    if short_name.len() < LONGEST_NAME {
        return Some(short_name.to_owned());
    }
    let program = fs::read_link(format!("/proc/{process}/exe")).ok()?;
    let name = program.file_name()?.to_string_lossy();
    // The kernel adds this once an update has replaced the program's file.
    Some(name.trim_end_matches(" (deleted)").to_owned())
}

fn stat_field(process: u32, position: usize) -> Option<String> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    // The name is in parentheses and may contain any character, so the fields are counted from the last parenthesis.
    let (_, fields) = stat.rsplit_once(')')?;
    fields.split_whitespace().nth(position).map(str::to_owned)
}

fn boot_time() -> Option<Millis> {
    let stat = fs::read_to_string("/proc/stat").ok()?;
    let seconds: Millis = stat.lines().find_map(|line| line.strip_prefix("btime "))?.parse().ok()?;
    Some(seconds * 1000)
}
