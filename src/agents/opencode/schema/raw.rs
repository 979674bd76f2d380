//! Building JSON text from stored JSON. The stored text is copied and never encoded again, so that its numbers and
//! escapes stay exactly as they are.

use super::rows::{Cell, SessionRows};
use crate::transcript::json::{Index, Json};

/// JSON text. An empty one stands for a value that is left out of its object.
pub type Raw = Vec<u8>;

impl SessionRows {
    /// Returns a column of the session's own row as a JSON number or string. Any other value is left out.
    pub fn plain(&self, column: &str) -> Raw {
        match self.session.get(column) {
            Some(Cell::Number(number)) if number.is_finite() => number.to_string().into_bytes(),
            Some(text @ Cell::Text(_)) => string(&text.string()),
            _ => Raw::new(),
        }
    }

    /// Returns the JSON that a column of the session's own row holds. A null or invalid value is left out.
    pub fn json(&self, column: &str) -> Raw {
        let stored = self.session.get(column).map(Cell::bytes).unwrap_or_default();
        match Index::default().parse(stored) {
            Ok(json) if json.exists() => verbatim(json),
            _ => Raw::new(),
        }
    }
}

/// Copies a value byte for byte.
pub fn verbatim(json: Json) -> Raw {
    json.raw().into()
}

/// Returns the object `json` with the members in `changes` set, or removed where their value is empty. They come
/// first, and the other members follow with their values as `copy` writes them.
pub fn amended(json: Json, changes: Vec<(&str, Raw)>, copy: impl Fn(Json) -> Raw) -> Raw {
    let mut unchanged = Vec::new();
    for (key, value) in json.members() {
        let is_changed = changes.iter().any(|(changed_key, _)| key.is(changed_key));
        if !is_changed {
            unchanged.push([key.raw(), b":", &copy(value)].concat());
        }
    }
    let all_members = members(changes).chain(unchanged).collect();
    enclosed(b'{', all_members, b'}')
}

/// Builds an object from the values that are not empty. If all of them are, the object is left out too.
pub fn object<'a>(values: impl IntoIterator<Item = (&'a str, Raw)>) -> Raw {
    let members: Vec<Raw> = members(values).collect();
    if members.is_empty() {
        return Raw::new();
    }
    enclosed(b'{', members, b'}')
}

/// Writes `"key":value` for each value that is not empty.
fn members<'a>(values: impl IntoIterator<Item = (&'a str, Raw)>) -> impl Iterator<Item = Raw> {
    values.into_iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| [string(key), value].join(&b':'))
}

pub fn list(items: Vec<Raw>) -> Raw {
    enclosed(b'[', items, b']')
}

/// Joins the items with commas, and puts them between two brackets.
fn enclosed(opener: u8, items: Vec<Raw>, closer: u8) -> Raw {
    let joined = items.join(&b',');
    [&[opener], joined.as_slice(), &[closer]].concat()
}

/// Encodes a text as a JSON string.
pub fn string(text: &str) -> Raw {
    serde_json::Value::from(text).to_string().into_bytes()
}
