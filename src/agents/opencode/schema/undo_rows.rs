//! Disarming and arming the rows that Undo works from.
//!
//! A row is armed if its JSON has the member that makes Undo restore the user's files from a snapshot. That is only
//! safe while the snapshot exists. Disarming takes the member out, and arming puts it back. Both leave every other
//! byte of the row as it is.

use std::ops::Range;

use rusqlite::types::ValueRef;

use super::edit::Edit;
use super::generations::GENERATIONS;
use super::rewrite;
use crate::archive::Changed;
use crate::transcript::json::{Index, Json};

/// The rows in which a generation records what a turn did to files. Each has an `id`, a `session_id` and `data`.
#[derive(Debug)]
pub struct UndoRows {
    pub table: &'static str,
    /// The columns that the SQL here reads.
    pub columns: &'static [&'static str],
    /// A cheap SQL condition that is true for every armed row. It saves parsing the JSON of most others.
    pub gate: &'static str,
    /// A SQL condition that is true if the row is armed. It needs valid JSON.
    pub test: &'static str,
    /// The member of `data` that arms a row.
    pub member: &'static str,
    /// The value with which that member is harmless. Without one, the member has to go.
    pub harmless: Option<&'static str>,
    /// Returns the git trees that an armed row needs.
    pub trees: fn(Json) -> Vec<String>,
}

/// What disarming took out of a row.
pub struct Taken {
    /// The member's value or, if the member was removed, its whole text with the comma.
    pub text: Vec<u8>,
    /// The key of the member before it, if the member was removed and was not the first.
    pub after: Option<String>,
}

/// Returns `data` with the bytes in `range` replaced.
fn spliced(data: &[u8], range: Range<usize>, replacement: &[u8]) -> Vec<u8> {
    [&data[..range.start], replacement, &data[range.end..]].concat()
}

impl UndoRows {
    pub fn of_table(table: &str) -> Option<&'static Self> {
        GENERATIONS.iter().map(|generation| &generation.undo_rows).find(|rows| rows.table == table)
    }

    /// SQL that is true for an armed row.
    pub fn is_armed(&self) -> String {
        format!("CASE WHEN {} AND json_valid(data) THEN {} END", self.gate, self.test)
    }

    /// Returns an edit that disarms these rows as part of a larger change, which archives them whole.
    pub fn edit(&self) -> Edit {
        let replacement = match self.harmless {
            Some(value) => rewrite::with_member("data", self.member, value),
            None => rewrite::without_member("data", self.member),
        };
        Edit::of_json(self.table, self.gate, self.test, &replacement)
    }

    /// Returns the git trees that a row with this JSON needs. Invalid JSON needs none.
    pub fn trees_of(&self, data: &[u8]) -> Vec<String> {
        Index::default().parse(data).map(self.trees).unwrap_or_default()
    }

    /// The text that stands in a disarmed row for what was taken out.
    fn placeholder(&self) -> &'static [u8] {
        self.harmless.unwrap_or("").as_bytes()
    }

    /// Returns the disarmed JSON and what was taken out of it, or `None` if `data` is invalid or not armed.
    pub fn disarm(&self, data: &[u8]) -> Option<(Vec<u8>, Taken)> {
        let mut index = Index::default();
        let members: Vec<_> = index.parse(data).ok()?.members().collect();
        let position = members.iter().position(|(key, _)| key.is(self.member))?;
        let (key, value) = members[position];
        let mut after = None;
        let range = if let Some(harmless) = self.harmless {
            // Only the value is replaced.
            if value.raw() == harmless.as_bytes() {
                return None;
            }
            value.start()..value.end()
        } else if let Some(&(previous_key, previous_value)) = members[..position].last() {
            // The member is removed together with the comma before it.
            after = previous_key.string();
            previous_value.end()..value.end()
        } else if let Some(&(next_key, _)) = members.get(1) {
            // The first member is removed together with the comma after it.
            key.start()..next_key.start()
        } else {
            key.start()..value.end()
        };
        let disarmed = spliced(data, range.clone(), self.placeholder());
        let taken = Taken { text: data[range].to_vec(), after };
        Some((disarmed, taken))
    }

    /// Returns the JSON with `taken` put back, or `None` if it is armed already or no longer has a place for it.
    pub fn arm(&self, data: &[u8], taken: &Taken) -> Option<Vec<u8>> {
        let mut index = Index::default();
        let row = index.parse(data).ok()?;
        let value = row.get(self.member);
        if value.raw() != self.placeholder() {
            return None;
        }
        let range = if self.harmless.is_some() {
            value.start()..value.end()
        } else {
            let offset = insertion_offset(row, taken)?;
            offset..offset
        };
        let armed = spliced(data, range, &taken.text);
        let is_valid = Index::default().parse(&armed).is_ok();
        is_valid.then_some(armed)
    }

    /// Returns `data` armed in the same way as `example`, or disarmed if `example` is.
    pub fn armed_like(&self, data: &[u8], example: &[u8]) -> Option<Vec<u8>> {
        let disarmed = match self.disarm(data) {
            Some((disarmed, _)) => disarmed,
            None => data.to_vec(),
        };
        match self.disarm(example) {
            Some((_, taken)) => self.arm(&disarmed, &taken),
            None => Some(disarmed),
        }
    }
}

/// Returns the offset at which a removed member goes back into `row`, or `None` if the member before it is gone.
fn insertion_offset(row: Json, taken: &Taken) -> Option<usize> {
    if let Some(previous_key) = &taken.after {
        let (_, previous_value) = row.members().find(|(key, _)| key.is(previous_key))?;
        return Some(previous_value.end());
    }
    match row.members().next() {
        Some((first_key, _)) => Some(first_key.start()),
        // The object is empty, so the member goes before its closing brace.
        None => Some(row.end() - 1),
    }
}

/// Undoes another edit of ours, such as taking out an attachment, in a row that has been disarmed or armed again
/// since. The result is the `archived` JSON, armed as the `current` one is. It is `None` if anything else has changed.
pub fn undo_other_edit(edit: &Changed, archived: &[u8], current: &[u8]) -> Option<Vec<u8>> {
    for generation in GENERATIONS {
        let rows = &generation.undo_rows;
        let Some(as_edit_left_it) = rows.armed_like(current, archived) else { continue };
        if edit.has_left(ValueRef::Text(&as_edit_left_it))
            && let Some(original) = rows.armed_like(archived, current)
        {
            return Some(original);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::UndoRows;

    #[test]
    fn disarming_and_arming_change_no_other_byte() {
        let cases = [
            (
                "part",
                r#"{"type": "patch", "files": [ "a\u00e9" ], "n": 1.50}"#,
                r#"{"type": "patch", "files": [], "n": 1.50}"#,
            ),
            ("session_message", r#"{"a":"\ud83d" , "snapshot": {"start":"1"}, "b":1e3}"#, r#"{"a":"\ud83d", "b":1e3}"#),
            ("session_message", r#"{"a":{"snapshot":{}},"snapshot":{"start":"1"} }"#, r#"{"a":{"snapshot":{}} }"#),
            ("session_message", r#"{ "snapshot":{"start":"1"}, "b":2}"#, r#"{ "b":2}"#),
            ("session_message", r#"{"snapshot":{"start":"1"}}"#, "{}"),
        ];
        for (table, armed, disarmed) in cases {
            let rows = UndoRows::of_table(table).unwrap();

            let (left, taken) = rows.disarm(armed.as_bytes()).unwrap();

            assert_eq!(str::from_utf8(&left).unwrap(), disarmed);
            assert_eq!(rows.arm(&left, &taken).unwrap(), armed.as_bytes());
            assert!(rows.disarm(&left).is_none() && rows.arm(armed.as_bytes(), &taken).is_none(), "{armed}");
        }
    }
}
