//! Comparing the JSON of a row with its copy in an event, to tell damage from an edit.
//!
//! Damage changes bytes where they are and leaves the length as it was. An edit, such as a strip, changes the length too.
//! But no edit of ours takes a row's type, or leaves it without the text that OpenCode shows.

use crate::transcript::json::Json;

/// Two texts that share this many bytes at one end do not do so by chance.
const SHARED_END: usize = 24;

/// A JSON string that a row and its event have in two versions of the same length.
pub struct DifferingText<'a> {
    pub in_row: Json<'a>,
    pub in_event: Json<'a>,
}

/// Whether a message or part lacks the role or type that OpenCode gives each of them.
pub fn lacks_kind(row: Json) -> bool {
    !row.get("type").exists() && !row.get("role").exists()
}

/// Whether a part is of a type that has content, and has none. A streamed part starts out like that.
pub fn lacks_content(part: Json) -> bool {
    // The model is no longer sent a tool's output once it is marked like this, and a trim takes it.
    content_of(part).is_some_and(is_blank) && !part.get("state").get("time").get("compacted").exists()
}

/// Whether the event has the content that `part` lacks.
pub fn has_content_for(part: Json, event: Json) -> bool {
    let logged = event.get("part");
    logged.get("type").raw() == part.get("type").raw() && content_of(logged).is_some_and(|content| !is_blank(content))
}

/// The text of a part, or the result of its tool. Returns `None` for the types that have neither.
fn content_of(part: Json<'_>) -> Option<Json<'_>> {
    let kind = part.get("type");
    if kind.is("text") || kind.is("reasoning") {
        return Some(part.get("text"));
    }
    if kind.is("tool") {
        let state = part.get("state");
        return Some(state.get("output").or(state.get("error")));
    }
    None
}

fn is_blank(content: Json) -> bool {
    !content.exists() || content.raw() == b"\"\""
}

/// The strings of a message or part that differ from their copies in the event as damage would make them differ.
pub fn overwritten_texts<'a>(row: Json<'a>, event: Json<'a>) -> Vec<DifferingText<'a>> {
    let logged = event.get("part").or(event.get("info"));
    let mut found = Vec::new();
    compare_members(row, logged, &mut found);
    found
}

/// Members are matched by key, because the row has them in another order than its event and lacks the ids.
fn compare_members<'a>(row: Json<'a>, logged: Json<'a>, found: &mut Vec<DifferingText<'a>>) {
    for (key, value) in row.members() {
        compare_values(value, logged.get(&key.text().unwrap_or_default()), found);
    }
}

fn compare_values<'a>(in_row: Json<'a>, in_event: Json<'a>, found: &mut Vec<DifferingText<'a>>) {
    if in_row.raw().len() != in_event.raw().len() || in_row.raw() == in_event.raw() {
        return;
    }
    if let [b'"', text @ .., b'"'] = in_row.raw()
        && let [b'"', logged @ .., b'"'] = in_event.raw()
    {
        if is_partly_overwritten(text, logged) {
            found.push(DifferingText { in_row, in_event });
        }
    } else if in_row.is_object() {
        compare_members(in_row, in_event, found);
    } else {
        for (item, logged) in in_row.items().zip(in_event.items()) {
            compare_values(item, logged, found);
        }
    }
}

/// Whether two different texts of the same length differ by damage. Damage that spares both quotes also spares some of
/// the text, unlike an edit that happens to have the same length.
fn is_partly_overwritten(text: &[u8], logged: &[u8]) -> bool {
    let pairs = || text.iter().zip(logged);
    let same_at_start = pairs().take_while(|(a, b)| a == b).count();
    let same_at_end = pairs().rev().take_while(|(a, b)| a == b).count();
    let same = pairs().filter(|(a, b)| a == b).count();
    let shares_an_end = same_at_start.max(same_at_end) >= SHARED_END;
    let shares_half = same * 2 >= text.len();
    shares_an_end || shares_half || str::from_utf8(text).is_err()
}
