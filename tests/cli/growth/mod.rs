//! Stopping growth at its source, and giving space back beside a running OpenCode.

mod event_block;
#[cfg(unix)]
mod holes;
mod snapshots;
mod undo;
mod wait;
