//! What was said in a 2.x message, apart from how its JSON is laid out. Two versions of a message are compared by this.
//!
//! It ignores order and structure, which OpenCode's import and our conversion of one 1.x message need not share.

use std::collections::HashSet;

use serde_json::Value;

use super::rows::count_attachment_notes;

/// Whether `fuller` says all that `other` does, and more.
pub fn says_more(fuller: &[u8], other: &[u8]) -> bool {
    if fuller == other {
        return false;
    }
    let fuller_lines = content_lines(fuller);
    let other_lines = content_lines(other);
    fuller_lines.len() > other_lines.len() && other_lines.is_subset(&fuller_lines)
}

/// The lines of a message's texts and attachments, without the notes that stand in for attachments.
pub fn content_lines(json: &[u8]) -> HashSet<String> {
    let mut lines = HashSet::new();
    let mut pending = vec![serde_json::from_slice(json).unwrap_or_default()];
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(members) => {
                for (key, member) in members {
                    match member {
                        Value::String(text) if key == "text" || key == "data" => {
                            lines.extend(text.lines().map(str::to_owned));
                        }
                        nested => pending.push(nested),
                    }
                }
            }
            _ => {}
        }
    }
    lines.retain(|line| !line.is_empty() && count_attachment_notes(line.as_bytes()) == 0);
    lines
}
