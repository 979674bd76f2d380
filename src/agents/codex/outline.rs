//! One reading of a thread's rollouts, and the skeleton rule.
//!
//! Resume reads backwards to the last compaction, and on to the start of a turn with a user's message. Before that
//! turn only the model's items and the tools' results go. Prompts, answers, settings and earlier compactions stay,
//! because Codex lists the turns and counts the compactions from them.

use std::ops::Range;

use anyhow::Result;

use crate::agents::jsonl::{Line, Reader, Runs, Spending, Splitter, Trim, count, text_of, time_of, title_from};
use crate::model::Place;
use crate::transcript::Tokens;
use crate::transcript::json::Json;

#[derive(Default)]
pub struct Outline {
    pub messages: u64,
    pub first_prompt: Option<String>,
    pub spending: Spending,
    pub flaw: Option<String>,
    meter: Meter,
    /// Of the rollout that was read last.
    skeleton: Skeleton,
}

#[derive(Default)]
struct Skeleton {
    flesh: Runs,
    turn_start: Option<u64>,
    users_turn_start: Option<u64>,
    compaction: Option<Compaction>,
    has_rollback: bool,
    length: u64,
}

struct Compaction {
    /// The start of the last user's turn before it.
    cut: Option<u64>,
    end: u64,
    has_history: bool,
}

impl Outline {
    pub fn read(&mut self, rollout: &Place) -> Result<()> {
        self.skeleton = Skeleton::default();
        let mut reader = Reader::open(rollout)?;
        let flaw = match reader.lines(Splitter::abridging(), |line| self.see(line)) {
            // The system's errors have a number, and those of the decompressor have none.
            Err(error) if error.raw_os_error().is_none() => Some(format!("it cannot be unpacked ({error})")),
            other => other?,
        };
        self.flaw = self.flaw.take().or(flaw.map(|flaw| format!("in {}, {flaw}", rollout.name())));
        self.skeleton.length = reader.position();
        Ok(())
    }

    fn see(&mut self, Line { range, json }: Line) {
        let (payload, skeleton) = (json.get("payload"), &mut self.skeleton);
        if let Some((model, tokens)) = self.meter.see(json) {
            self.spending.add(model, time_of(json).unwrap_or_default(), tokens);
        }
        let kind = json.get("type");
        if kind.is("response_item") {
            skeleton.flesh.push(range);
        } else if kind.is("compacted") {
            let has_history = payload.get("replacement_history").is_array();
            skeleton.compaction = Some(Compaction { cut: skeleton.users_turn_start, end: range.end, has_history });
        } else if kind.is("event_msg") {
            self.see_event(payload, range);
        }
    }

    fn see_event(&mut self, event: Json, range: Range<u64>) {
        let (item, skeleton) = (event.get("item"), &mut self.skeleton);
        match (&*event.get("type").text().unwrap_or_default(), item.get("type").text().as_deref()) {
            ("task_started" | "turn_started", _) => skeleton.turn_start = Some(range.start),
            ("user_message", _) | ("item_completed", Some("UserMessage")) => {
                skeleton.users_turn_start = skeleton.turn_start;
                self.messages += 1;
                self.first_prompt
                    .get_or_insert_with(|| title_from(&text_of(event.get("message").or(item.get("content")))));
            }
            ("agent_message", _) | ("item_completed", Some("AgentMessage")) => self.messages += 1,
            ("item_completed", Some("ContextCompaction") | None) => {}
            ("item_completed", Some(_)) => skeleton.flesh.push(range),
            ("thread_rolled_back", _) => skeleton.has_rollback = true,
            _ => {}
        }
    }

    pub fn into_trim(self) -> Trim {
        let Skeleton { flesh, compaction, has_rollback, length, .. } = self.skeleton;
        match compaction {
            None => Trim::Nothing,
            Some(Compaction { cut: None, end, .. }) => match Trim::of(flesh.before(end), end, length, Vec::new()) {
                Trim::Cut(_) => {
                    Trim::Unsafe(&"it does not record where a user's turn began before its last compaction")
                }
                nothing => nothing,
            },
            Some(_) if has_rollback => Trim::Unsafe(&"it has been rolled back, so resume reads all of it"),
            Some(Compaction { has_history: false, .. }) => {
                Trim::Unsafe(&"its last compaction lacks the history that resume starts from")
            }
            Some(Compaction { cut: Some(cut), end, .. }) => {
                // The counts of tokens are part of the skeleton.
                Trim::of(flesh.before(cut), end, length, Vec::new())
            }
        }
    }
}

/// Follows the model and the running count of tokens, which Codex repeats between requests.
#[derive(Default)]
pub struct Meter {
    pub model: String,
    total: u64,
}

impl Meter {
    /// The tokens of a request, if the line is the first to report them.
    pub fn see(&mut self, line: Json) -> Option<(&str, Tokens)> {
        let payload = line.get("payload");
        if line.get("type").is("turn_context") {
            self.model = payload.get("model").string().unwrap_or_default();
        }
        let info = Some(payload.get("info")).filter(|info| info.exists() && payload.get("type").is("token_count"))?;
        let total = count(info.get("total_token_usage").get("total_tokens"));
        let of = |kind| count(info.get("last_token_usage").get(kind));
        let (cache_read, reasoning) = (of("cached_input_tokens"), of("reasoning_output_tokens"));
        let (input, output) =
            (of("input_tokens").saturating_sub(cache_read), of("output_tokens").saturating_sub(reasoning));
        let tokens = Tokens { input, output, reasoning, cache_read, cache_write: 0 };
        (std::mem::replace(&mut self.total, total) != total).then_some((&self.model, tokens))
    }
}
