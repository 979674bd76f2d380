//! Parses a rollout's first line, the `session_meta` record, which describes the thread.

use anyhow::Result;

use super::facts::HeadFlaw;
use crate::agents::jsonl::{Reader, count, time_of};
use crate::agents::releases::Version;
use crate::model::units::Millis;
use crate::transcript::json::Json;

/// What a rollout's first line says.
#[derive(Debug, Default)]
pub struct Head {
    pub began: Option<Millis>,
    /// The release of Codex that began the rollout.
    pub version: Option<Version>,
    pub working_folder: String,
    /// The id of the parent thread, if this is a subagent.
    pub parent: Option<String>,
    /// Whether the lines are numbered with ordinals, and Codex keeps an index of their byte offsets.
    pub is_paginated: bool,
    pub base: Option<Base>,
    /// Whether this is a subagent whose first lines, up to a stated ordinal, were copied from its parent.
    pub inherits_context: bool,
    pub flaw: Option<HeadFlaw>,
}

/// The start of another rollout, which a fork or a revert reads as its own earlier history.
#[derive(Debug)]
pub struct Base {
    pub rollout_id: String,
    /// The ordinal of the first line that is not part of the shared history.
    pub end_ordinal: u64,
    /// The byte offset at which the shared history ends.
    pub end_byte: u64,
}

impl Base {
    /// Reads the base from the payload of a `session_meta` record, if it has one.
    pub fn parse(meta: Json) -> Option<Self> {
        let base = meta.get("history_base");
        Some(Self {
            rollout_id: base.get("thread_id").string()?,
            end_ordinal: count(base.get("end_ordinal_exclusive")),
            end_byte: count(base.get("end_byte_offset")),
        })
    }
}

impl Head {
    pub fn read(rollout: Reader) -> Result<Self> {
        let head = rollout.next_line(|line| Self::parse(line.json))?;
        Ok(head.unwrap_or(Self::flawed(HeadFlaw::NoSessionMeta)))
    }

    /// A head of which nothing is known but its flaw.
    pub fn flawed(flaw: HeadFlaw) -> Self {
        Self { flaw: Some(flaw), ..Self::default() }
    }

    /// Returns `None` if the line is not a `session_meta` record.
    fn parse(line: Json) -> Option<Self> {
        if !line.get("type").is("session_meta") {
            return None;
        }
        let meta = line.get("payload");
        let mode = meta.get("history_mode");
        let is_known_mode = !mode.exists() || mode.is("legacy") || mode.is("paginated");
        let spawn = meta.get("source").get("subagent").get("thread_spawn");
        Some(Self {
            began: time_of(meta).or(time_of(line)),
            version: meta.get("cli_version").text().and_then(|version| Version::parse(&version)),
            working_folder: meta.get("cwd").string().unwrap_or_default(),
            parent: meta.get("parent_thread_id").or(spawn.get("parent_thread_id")).string(),
            is_paginated: mode.is("paginated"),
            base: Base::parse(meta),
            inherits_context: meta.get("subagent_history_start_ordinal").exists(),
            flaw: if is_known_mode { None } else { Some(HeadFlaw::UnknownHistoryMode) },
        })
    }
}
