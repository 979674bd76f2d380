//! Codex.

mod rollouts;
mod threads;
