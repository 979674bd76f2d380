//! The agents other than OpenCode. `e2e/` tests that the real ones still work after a pass.

mod caches;
mod claude;
mod codex;
mod desktop;
mod kilo;
mod logs;
mod others;
