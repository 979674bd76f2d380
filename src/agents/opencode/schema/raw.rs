//! Building JSON text from stored JSON, which is copied and never re-encoded.

use super::rows::{Cell, SessionRows};
use crate::transcript::json::{Index, Json};

/// JSON text; empty for a value that is left out.
pub type Raw = Vec<u8>;

impl SessionRows {
    /// A column of the session's own row that holds a number or a text.
    pub fn plain(&self, column: &str) -> Raw {
        match self.session.get(column) {
            Some(Cell::Number(number)) if number.is_finite() => number.to_string().into_bytes(),
            Some(text @ Cell::Text(_)) => string(&text.string()),
            _ => Raw::new(),
        }
    }

    /// One that holds JSON.
    pub fn json(&self, column: &str) -> Raw {
        let stored = self.session.get(column).map_or(&[][..], Cell::bytes);
        Index::default().parse(stored).ok().filter(|json| json.exists()).map_or(Raw::new(), verbatim)
    }
}

pub fn verbatim(json: Json) -> Raw {
    json.raw().into()
}

/// The object with `keys` set, and its other values as `copy` writes them.
pub fn amended(json: Json, keys: Vec<(&str, Raw)>, copy: impl Fn(Json) -> Raw) -> Raw {
    let others = json.members().filter(|(key, _)| !keys.iter().any(|(set, _)| key.is(set)));
    let others: Vec<Raw> = others.map(|(key, value)| [key.raw(), b":", &copy(value)].concat()).collect();
    enclosed(b'{', members(keys).chain(others).collect(), b'}')
}

/// An object without the values that are left out. It is left out itself if that is all of them.
pub fn object<'a>(values: impl IntoIterator<Item = (&'a str, Raw)>) -> Raw {
    let members: Vec<Raw> = members(values).collect();
    if members.is_empty() { Raw::new() } else { enclosed(b'{', members, b'}') }
}

fn members<'a>(values: impl IntoIterator<Item = (&'a str, Raw)>) -> impl Iterator<Item = Raw> {
    values.into_iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| [string(key), value].join(&b':'))
}

pub fn list(items: Vec<Raw>) -> Raw {
    enclosed(b'[', items, b']')
}

fn enclosed(opener: u8, items: Vec<Raw>, closer: u8) -> Raw {
    [&[opener], &items.join(&b',')[..], &[closer]].concat()
}

pub fn string(text: &str) -> Raw {
    serde_json::Value::from(text).to_string().into_bytes()
}
