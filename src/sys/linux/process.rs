//! What Linux alone does for a process, and tells of one.

use std::sync::atomic::{AtomicBool, Ordering};

static HAD_HUGE_PAGES: AtomicBool = AtomicBool::new(false);

/// With huge pages the allocator takes several times the memory.
pub fn adjust_settings() {
    if rustix::thread::transparent_huge_pages_are_disabled() == Ok(false) {
        HAD_HUGE_PAGES.store(rustix::thread::disable_transparent_huge_pages(true).is_ok(), Ordering::Relaxed);
    }
}

pub fn restore_settings() {
    if HAD_HUGE_PAGES.load(Ordering::Relaxed) {
        let _ = rustix::thread::disable_transparent_huge_pages(false);
    }
}

pub fn watch_parent(_: u32) {
    let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL));
}

/// This program's file, even if that has lost its name.
pub fn running_file() -> Option<std::path::PathBuf> {
    Some(std::path::PathBuf::from("/proc/self/exe")).filter(|file| file.exists())
}

pub fn name(process: i32) -> Option<String> {
    Some(std::fs::read_to_string(format!("/proc/{process}/comm")).ok()?.trim_end().into())
}

/// Whether a process in our pid namespace has this id, and began at a time, in the kernel's ticks, that is the known one.
pub fn may_be_running(process: u64, is_known_start: impl FnOnce(&str) -> bool) -> bool {
    let Ok(stat) = std::fs::read_to_string(format!("/proc/{process}/stat")) else { return false };
    // It is the twentieth field after the name, which may hold anything.
    stat.rsplit_once(')').and_then(|(_, fields)| fields.split_whitespace().nth(19)).is_some_and(is_known_start)
}

pub fn bytes_moved() -> Option<u64> {
    let counters = std::fs::read_to_string("/proc/self/io").ok()?;
    Some(counters.lines().take(2).filter_map(|line| line.split(' ').nth(1)?.parse::<u64>().ok()).sum())
}
