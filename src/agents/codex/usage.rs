//! Finds the token usage of each request in a rollout.

use crate::agents::jsonl::count;
use crate::transcript::Tokens;
use crate::transcript::json::Json;

/// Follows which model is in use, and the thread's running total of tokens.
#[derive(Default)]
pub struct UsageTracker {
    /// The model of the current turn.
    pub model: String,
    total_tokens: u64,
}

impl UsageTracker {
    /// Takes the next line, and returns the tokens of a request if this line is the first to report them.
    pub fn add_line(&mut self, line: Json) -> Option<Tokens> {
        let payload = line.get("payload");
        if line.get("type").is("turn_context") {
            self.model = payload.get("model").string().unwrap_or_default();
        }
        let info = payload.get("info");
        if !info.exists() || !payload.get("type").is("token_count") {
            return None;
        }
        // Codex repeats the same counts between requests, so only a new total means a new request.
        let total_tokens = count(info.get("total_token_usage").get("total_tokens"));
        if total_tokens == self.total_tokens {
            return None;
        }
        self.total_tokens = total_tokens;
        Some(tokens_of(info.get("last_token_usage")))
    }
}

/// Codex counts cached tokens as part of the input, and reasoning as part of the output. We count each token once.
fn tokens_of(usage: Json) -> Tokens {
    let cache_read = count(usage.get("cached_input_tokens"));
    let reasoning = count(usage.get("reasoning_output_tokens"));
    let input = count(usage.get("input_tokens")).saturating_sub(cache_read);
    let output = count(usage.get("output_tokens")).saturating_sub(reasoning);
    Tokens { input, output, reasoning, cache_read, cache_write: 0 }
}
