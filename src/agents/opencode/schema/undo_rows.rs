//! The part of a row that Undo works from: taking it out and putting it back, with every other byte left as it is.

use rusqlite::types::ValueRef;

use super::edit::Edit;
use super::generations::GENERATIONS;
use crate::archive::Changed;
use crate::transcript::json::{Index, Json};

/// The rows in which a generation records what a turn did to files. Each has an `id`, a `session_id` and `data`.
#[derive(Debug)]
pub struct UndoRows {
    pub table: &'static str,
    /// The columns that the SQL here reads.
    pub columns: &'static [&'static str],
    /// Cheap SQL that holds for every armed row.
    pub gate: &'static str,
    /// SQL that says of valid JSON whether it is armed.
    pub test: &'static str,
    /// The member of `data` that arms it.
    pub member: &'static str,
    /// The value with which that member is harmless. Without one, the member has to go.
    pub harmless: Option<&'static str>,
    /// The git trees that an armed row needs.
    pub trees: fn(Json) -> Vec<String>,
}

/// What disarming took out of a row.
pub struct Taken {
    /// The member's value or, where the member went, all of it with its comma.
    pub text: Vec<u8>,
    /// The key of the member before it, if it went and was not the first.
    pub after: Option<String>,
}

fn start_of(json: Json) -> usize {
    json.end() - json.raw().len()
}

impl UndoRows {
    pub fn of_table(table: &str) -> Option<&'static Self> {
        GENERATIONS.iter().map(|generation| &generation.undo_rows).find(|rows| rows.table == table)
    }

    /// SQL that is true for an armed row.
    pub fn is_armed(&self) -> String {
        format!("CASE WHEN {} AND json_valid(data) THEN {} END", self.gate, self.test)
    }

    /// Disarms them as part of a larger change, which archives the rows whole.
    pub fn edit(&self) -> Edit {
        let replacement = match self.harmless {
            Some(value) => format!("json_set(data, '$.{}', json('{value}'))", self.member),
            None => format!("json_remove(data, '$.{}')", self.member),
        };
        Edit::of_json(self.table, self.gate, self.test, &replacement)
    }

    pub fn trees_of(&self, data: &[u8]) -> Vec<String> {
        Index::default().parse(data).map(self.trees).unwrap_or_default()
    }

    /// The row without what arms it, unless it has nothing of the kind.
    pub fn disarm(&self, data: &[u8]) -> Option<(Vec<u8>, Taken)> {
        let mut index = Index::default();
        let members: Vec<_> = index.parse(data).ok()?.members().collect();
        let position = members.iter().position(|(key, _)| key.is(self.member))?;
        let (key, value) = members[position];
        let mut after = None;
        let range = if let Some(harmless) = self.harmless {
            if value.raw() == harmless.as_bytes() {
                return None;
            }
            start_of(value)..value.end()
        } else if let Some(&(previous_key, previous_value)) = members[..position].last() {
            after = previous_key.string();
            previous_value.end()..value.end()
        } else {
            let next_key = members.get(1).map(|(key, _)| start_of(*key));
            start_of(key)..next_key.unwrap_or(value.end())
        };
        let disarmed = [&data[..range.start], self.harmless.unwrap_or("").as_bytes(), &data[range.end..]].concat();
        Some((disarmed, Taken { text: data[range].to_vec(), after }))
    }

    /// The row with that put back, unless it is armed already or has no place for it any more.
    pub fn arm(&self, data: &[u8], taken: &Taken) -> Option<Vec<u8>> {
        let mut index = Index::default();
        let row = index.parse(data).ok()?;
        let value = row.get(self.member);
        if value.raw() != self.harmless.unwrap_or("").as_bytes() {
            return None;
        }
        let range = if self.harmless.is_some() {
            start_of(value)..value.end()
        } else if let Some(key) = &taken.after {
            let end = row.members().find(|(name, _)| name.is(key))?.1.end();
            end..end
        } else {
            let start = row.members().next().map_or(row.end() - 1, |(first_key, _)| start_of(first_key));
            start..start
        };
        let armed = [&data[..range.start], &taken.text, &data[range.end..]].concat();
        let is_valid = Index::default().parse(&armed).is_ok();
        is_valid.then_some(armed)
    }

    /// `data`, armed or disarmed as `model` is.
    fn armed_like(&self, data: &[u8], model: &[u8]) -> Option<Vec<u8>> {
        let disarmed = self.disarm(data).map_or_else(|| data.to_vec(), |(disarmed, _)| disarmed);
        match self.disarm(model) {
            Some((_, taken)) => self.arm(&disarmed, &taken),
            None => Some(disarmed),
        }
    }
}

/// Undoes another edit of ours, such as taking out an attachment, in a row that has been disarmed or armed again
/// since. The row keeps its present Undo. `None` if anything else has changed in it.
pub fn undo_other_edit(edit: &Changed, archived: &[u8], now: &[u8]) -> Option<Vec<u8>> {
    GENERATIONS.iter().find_map(|generation| {
        let rows = &generation.undo_rows;
        let as_edit_left_it = rows.armed_like(now, archived)?;
        if !edit.has_left(ValueRef::Text(&as_edit_left_it)) {
            return None;
        }
        rows.armed_like(archived, now)
    })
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
