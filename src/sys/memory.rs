//! Giving memory back to the system.

/// Returns what has been freed at once. On Linux the allocator would keep it for a second or two, during which a
/// container's limit counts it on top of what the next work takes.
pub fn release_freed_memory() {
    #[cfg(target_os = "linux")]
    mimalloc::collect(true);
}
