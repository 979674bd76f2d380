//! The settings of a process and the facts about it that only Linux has.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

static HAS_DISABLED_HUGE_PAGES: AtomicBool = AtomicBool::new(false);

/// Turns transparent huge pages off for this process. With them the allocator takes several times the memory.
pub fn adjust_settings() {
    if rustix::thread::transparent_huge_pages_are_disabled() == Ok(false) {
        let has_disabled = rustix::thread::disable_transparent_huge_pages(true).is_ok();
        HAS_DISABLED_HUGE_PAGES.store(has_disabled, Ordering::Relaxed);
    }
}

/// Undoes [`adjust_settings`], so that the command that this process becomes does not inherit the change.
pub fn restore_settings() {
    if HAS_DISABLED_HUGE_PAGES.load(Ordering::Relaxed) {
        let _ = rustix::thread::disable_transparent_huge_pages(false);
    }
}

/// Has the kernel kill this process when its parent ends.
pub fn watch_parent(_parent: u32) {
    let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL));
}

/// A path to the executable of this process that works even if the file has been removed or replaced.
pub fn running_file() -> Option<PathBuf> {
    let path = PathBuf::from("/proc/self/exe");
    if path.exists() { Some(path) } else { None }
}

/// The name of the process with this id.
pub fn name(process: i32) -> Option<String> {
    let name = std::fs::read_to_string(format!("/proc/{process}/comm")).ok()?;
    Some(name.trim_end().to_owned())
}

/// Whether a process with this id is running in our pid namespace, and is the one that the caller means.
///
/// Ids are reused, so `is_known_start` is given the start time of the process, in the kernel's ticks, to compare.
pub fn may_be_running(process: u64, is_known_start: impl FnOnce(&str) -> bool) -> bool {
    /// The index of the start time among the fields that follow the name.
    const START_TIME_FIELD: usize = 19;

    let Ok(stat) = std::fs::read_to_string(format!("/proc/{process}/stat")) else { return false };
    // The name is in parentheses and may contain any character, so the fields are counted from the last parenthesis.
    let Some((_, fields)) = stat.rsplit_once(')') else { return false };
    fields.split_whitespace().nth(START_TIME_FIELD).is_some_and(is_known_start)
}

/// The bytes that this process has read and written so far.
pub fn bytes_read_and_written() -> Option<u64> {
    let counters = std::fs::read_to_string("/proc/self/io").ok()?;
    // The first two lines are `rchar: N` and `wchar: N`.
    Some(counters.lines().take(2).filter_map(parse_counter).sum())
}

fn parse_counter(line: &str) -> Option<u64> {
    line.split(' ').nth(1)?.parse().ok()
}
