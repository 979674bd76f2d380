//! Reads a thread's rollouts once, to find its first prompt, its token usage and the lines that a trim may remove.
//!
//! To resume a thread, Codex reads backwards to the last compaction, and on to the start of a turn with a user's
//! message. Before that turn, a trim removes only the model's items and the tools' results. The events for prompts and
//! answers, the settings and the earlier compactions stay, because Codex lists the turns and counts the compactions
//! from them.

use std::ops::Range;

use anyhow::Result;

use super::facts::CodexFact;
use super::usage::UsageTracker;
use crate::agents::facts::JsonlFact;
use crate::agents::jsonl::{Line, LineRanges, Reader, Spending, Splitter, Trim, text_of, time_of, title_from};
use crate::model::{Place, Reason};
use crate::transcript::json::Json;

/// What one pass over a thread's rollouts has found.
#[derive(Default)]
pub struct Outline {
    /// The number of prompts and answers.
    pub messages: u64,
    /// The first prompt, shortened to a title.
    pub first_prompt: Option<String>,
    pub spending: Spending,
    /// The first flaw in any of the rollouts.
    pub flaw: Option<Reason>,
    /// This covers only the rollout that was read last, because no other is trimmed.
    pub trim_points: TrimPoints,
    usage: UsageTracker,
}

/// The positions in one rollout that decide what a trim removes.
#[derive(Default)]
pub struct TrimPoints {
    /// The lines with the model's items and the tools' results.
    removable: LineRanges,
    /// Where the latest turn starts.
    turn_start: Option<u64>,
    /// Where the latest turn with a user's message starts.
    user_turn_start: Option<u64>,
    last_compaction: Option<Compaction>,
    has_rollback: bool,
    rollout_length: u64,
}

struct Compaction {
    /// Where the last turn with a user's message before the compaction starts. Resume reads back to there.
    user_turn_start: Option<u64>,
    /// The end of the compaction's line.
    end: u64,
    /// Whether the line holds the history that replaces the compacted one.
    has_history: bool,
}

impl Outline {
    /// Reads the thread's next rollout.
    pub fn read(&mut self, rollout: &Place) -> Result<()> {
        self.trim_points = TrimPoints::default();
        let mut reader = Reader::open(rollout)?;
        let flaw = match reader.lines(Splitter::abridging(), |line| self.add_line(line)) {
            Ok(flaw) => flaw.map(Reason::from),
            // The system's errors have a number, and those of the decompressor have none.
            Err(error) if error.raw_os_error().is_none() => Some(CodexFact::DecompressionFailed { error }.into()),
            Err(error) => return Err(error.into()),
        };
        if self.flaw.is_none()
            && let Some(flaw) = flaw
        {
            self.flaw = Some(JsonlFact::FlawInFile { file: rollout.name().into_owned(), flaw }.into());
        }
        self.trim_points.rollout_length = reader.position();
        Ok(())
    }

    fn add_line(&mut self, Line { range, json }: Line) {
        if let Some(tokens) = self.usage.add_line(json) {
            self.spending.add(&self.usage.model, time_of(json).unwrap_or_default(), tokens);
        }
        let kind = json.get("type");
        let payload = json.get("payload");
        if kind.is("response_item") {
            self.trim_points.removable.push(range);
        } else if kind.is("compacted") {
            self.trim_points.last_compaction = Some(Compaction {
                user_turn_start: self.trim_points.user_turn_start,
                end: range.end,
                has_history: payload.get("replacement_history").is_array(),
            });
        } else if kind.is("event_msg") {
            self.add_event(payload, range);
        }
    }

    /// A prompt or an answer is either an event of its own, or an item in an `item_completed` event.
    fn add_event(&mut self, event: Json, range: Range<u64>) {
        match &*event.get("type").text().unwrap_or_default() {
            "task_started" | "turn_started" => self.trim_points.turn_start = Some(range.start),
            "user_message" => self.add_prompt(event),
            "agent_message" => self.messages += 1,
            "item_completed" => match event.get("item").get("type").text().as_deref() {
                Some("UserMessage") => self.add_prompt(event),
                Some("AgentMessage") => self.messages += 1,
                Some("ContextCompaction") | None => {}
                Some(_) => self.trim_points.removable.push(range),
            },
            "thread_rolled_back" => self.trim_points.has_rollback = true,
            _ => {}
        }
    }

    fn add_prompt(&mut self, event: Json) {
        self.trim_points.user_turn_start = self.trim_points.turn_start;
        self.messages += 1;
        if self.first_prompt.is_none() {
            let content = event.get("message").or(event.get("item").get("content"));
            self.first_prompt = Some(title_from(&text_of(content)));
        }
    }
}

impl TrimPoints {
    pub fn into_trim(self) -> Trim {
        let Some(compaction) = self.last_compaction else { return Trim::Nothing };
        let Some(resume_start) = compaction.user_turn_start else {
            // This is only worth reporting if there would have been something to remove.
            if self.removable.before(compaction.end).is_empty() {
                return Trim::Nothing;
            }
            return Trim::Unsafe(&CodexFact::TurnStartUnknown);
        };
        if self.has_rollback {
            return Trim::Unsafe(&CodexFact::RolledBack);
        }
        if !compaction.has_history {
            return Trim::Unsafe(&CodexFact::CompactionLacksHistory);
        }
        // The lines that count tokens all stay, so the archive has no usage to keep on record.
        let removed_usage = Vec::new();
        Trim::of(self.removable.before(resume_start), compaction.end, self.rollout_length, removed_usage)
    }
}
