//! Stopping growth at its source, and giving space back beside a running OpenCode.

mod event_block;
mod holes;
mod snapshots;
mod wait;
