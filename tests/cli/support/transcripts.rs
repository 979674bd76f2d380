//! Transcripts of Codex and Claude Code, with the fields that the real programs write and the rules read.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Sandbox, set_age};

pub const TIME: &str = "2026-03-01T09:30:00.000Z";

pub fn uuid(number: u32) -> String {
    format!("{number:08x}-0000-7000-8000-000000000000")
}

/// Text that fills several blocks, with characters of every length and some that JSON escapes.
pub fn long_output(marker: &str) -> String {
    format!("{marker}\n{}", "aé日😀\"\\\n".repeat(1500))
}

/// Whatever its age was, the file is `days` old afterwards.
pub fn append(path: &Path, text: &str, days: f64) {
    let _turn = super::STARTING_OR_WRITING.lock();
    fs::OpenOptions::new().append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
    set_age(path, days);
}

/// `outcome kind target` of each action in a pass's document.
pub fn outcomes(pass: &Value) -> Vec<String> {
    let line = |action: &Value| ["outcome", "kind", "target"].map(|key| action[key].as_str().unwrap()).join(" ");
    pass["actions"].as_array().unwrap().iter().map(line).collect()
}

#[derive(Clone)]
pub struct Rollout {
    pub id: String,
    pub text: String,
    ordinal: u64,
}

impl Rollout {
    pub fn new(number: u32) -> Self {
        Self::with(number, json!({}))
    }

    /// `overrides` replaces fields of its first line.
    pub fn with(number: u32, overrides: Value) -> Self {
        let id = uuid(number);
        let mut meta = json!({ "id": id, "cwd": "/work", "cli_version": "0.177.3", "history_mode": "paginated" });
        meta.as_object_mut().unwrap().extend(overrides.as_object().unwrap().clone());
        let ordinal = meta["history_base"]["end_ordinal_exclusive"].as_u64().unwrap_or(0);
        Self { id, text: String::new(), ordinal }.line("session_meta", meta)
    }

    pub fn fork(&self, number: u32) -> Self {
        let base =
            json!({ "thread_id": self.id, "end_ordinal_exclusive": self.ordinal, "end_byte_offset": self.text.len() });
        Self::with(number, json!({ "history_base": base }))
    }

    pub fn line(mut self, kind: &str, payload: Value) -> Self {
        self.text +=
            &format!("{}\n", json!({ "timestamp": TIME, "ordinal": self.ordinal, "type": kind, "payload": payload }));
        self.ordinal += 1;
        self
    }

    /// A prompt, a command whose output starts with "output of" and the prompt, and an answer.
    pub fn turn(self, prompt: &str) -> Self {
        let (output, content) = (long_output(&format!("output of {prompt}")), json!([{ "text": prompt }]));
        let completed = |item| json!({ "type": "item_completed", "item": item });
        let usage = json!({ "total_token_usage": { "total_tokens": self.ordinal }, "last_token_usage": { "input_tokens": 90, "output_tokens": 10 } });
        self.line("event_msg", json!({ "type": "task_started" }))
            .line("turn_context", json!({ "model": "gpt" }))
            .line("response_item", json!({ "type": "message", "role": "user", "content": content }))
            .line("event_msg", completed(json!({ "type": "UserMessage", "content": content })))
            .line(
                "response_item",
                json!({ "type": "function_call", "name": "shell", "call_id": prompt, "arguments": "{}" }),
            )
            .line("event_msg", completed(json!({ "type": "CommandExecution", "aggregated_output": output })))
            .line("response_item", json!({ "type": "function_call_output", "call_id": prompt, "output": output }))
            .line("event_msg", completed(json!({ "type": "AgentMessage" })))
            .line("response_item", json!({ "type": "message", "role": "assistant", "content": [{ "text": "Done." }] }))
            .line("event_msg", json!({ "type": "token_count", "info": usage }))
            .line("of_a_later_release", json!("kept"))
    }

    pub fn compaction(self) -> Self {
        self.line("compacted", json!({ "message": "A summary", "replacement_history": [] }))
    }

    /// Two turns and a compaction: a trim takes the flesh of the first turn.
    pub fn compacted(self) -> Self {
        self.turn("one").turn("two").compaction()
    }

    pub fn name(&self) -> String {
        format!(".codex/sessions/2026/03/01/rollout-2026-03-01T09-30-00-{}.jsonl", self.id)
    }

    pub fn write(&self, sandbox: &Sandbox, days: f64) -> PathBuf {
        sandbox.write_aged(self.name(), &self.text, days)
    }
}

/// A transcript of Claude Code. Each message's uuid is its label, and its parent is the message before it.
#[derive(Clone)]
pub struct Transcript {
    pub id: String,
    pub text: String,
    pub leaf: Option<String>,
}

impl Transcript {
    pub fn new(number: u32) -> Self {
        Self { id: uuid(number), text: String::new(), leaf: None }
    }

    pub fn record(mut self, record: Value) -> Self {
        self.text += &format!("{record}\n");
        self
    }

    pub fn message(mut self, label: &str, mut record: Value) -> Self {
        let links =
            json!({ "uuid": label, "parentUuid": self.leaf.replace(label.into()), "cwd": "/work", "timestamp": TIME });
        record.as_object_mut().unwrap().extend(links.as_object().unwrap().clone());
        self.record(record)
    }

    /// The messages `NAME-prompt`, `NAME-call` and `NAME-result`.
    pub fn turn(self, name: &str) -> Self {
        let call = json!([{ "type": "tool_use", "id": name, "name": "Bash", "input": {} }]);
        let result = json!([{ "type": "tool_result", "tool_use_id": name, "content": long_output(&format!("output of {name}")) }]);
        let reply = json!({ "id": name, "model": "opus", "content": call, "usage": { "input_tokens": 90, "output_tokens": 10 } });
        self.message(&format!("{name}-prompt"), json!({ "type": "user", "message": { "content": name } }))
            .message(&format!("{name}-call"), json!({ "type": "assistant", "message": reply }))
            .message(&format!("{name}-result"), json!({ "type": "user", "message": { "content": result } }))
    }

    pub fn boundary(self, name: &str, metadata: Value) -> Self {
        let record = json!({ "type": "system", "subtype": "compact_boundary", "compactMetadata": metadata });
        Self { leaf: None, ..self }.message(&format!("{name}-boundary"), record)
    }

    pub fn compaction(self, name: &str, metadata: Value) -> Self {
        let summary = json!({ "type": "user", "isCompactSummary": true, "message": { "content": "A summary" } });
        self.boundary(name, metadata).message(&format!("{name}-summary"), summary)
    }

    pub fn name(&self) -> String {
        format!(".claude/projects/-work/{}.jsonl", self.id)
    }

    pub fn write(&self, sandbox: &Sandbox, days: f64) -> PathBuf {
        sandbox.write_aged(self.name(), &self.text, days)
    }
}
