//! Measuring whether this process is getting work done, so that a stuck one can be told from a slow one.

use std::sync::atomic::{AtomicU64, Ordering};

use super::kernel::process as kernel;

/// A number that grows while this process reads or writes, and not while it waits or only spins.
pub fn work_done() -> u64 {
    // Reading the kernel's counter is itself a small read, which must not look like work.
    const BYTES_PER_UNIT: u64 = 64 * 1024;

    match kernel::bytes_read_and_written() {
        Some(bytes) => bytes / BYTES_PER_UNIT,
        None => estimate_work_done(),
    }
}

/// An estimate for a system that does not count bytes.
///
/// It adds up the blocks that went from and to the disk, and the calls before which the processor had been busy.
fn estimate_work_done() -> u64 {
    // Waiting takes a little processor time too. Less than this between two calls does not count.
    const MIN_BUSY_MICROS: u64 = 100_000;
    static PREVIOUS_CPU_MICROS: AtomicU64 = AtomicU64::new(0);
    static BUSY_INTERVALS: AtomicU64 = AtomicU64::new(0);

    let usage = resource_usage();
    let cpu_micros = micros(usage.ru_utime) + micros(usage.ru_stime);
    let previous_cpu_micros = PREVIOUS_CPU_MICROS.swap(cpu_micros, Ordering::Relaxed);
    if cpu_micros.saturating_sub(previous_cpu_micros) >= MIN_BUSY_MICROS {
        BUSY_INTERVALS.fetch_add(1, Ordering::Relaxed);
    }
    let blocks = (usage.ru_inblock + usage.ru_oublock).cast_unsigned();
    BUSY_INTERVALS.load(Ordering::Relaxed) + blocks
}

fn resource_usage() -> libc::rusage {
    // SAFETY: the structure holds only integers, and the call only fills it in.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &raw mut usage);
        usage
    }
}

fn micros(time: libc::timeval) -> u64 {
    time.tv_sec as u64 * 1_000_000 + time.tv_usec as u64
}
