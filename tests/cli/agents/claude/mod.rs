//! Claude Code.

mod subagents;
mod transcripts;
