//! A tolerant JSON reader. A text is indexed in one pass, and a value is decoded only when it is looked at.
//!
//! A typed parser is not enough for conversations. A field of an unexpected type, or a string that was cut inside an
//! emoji, must not make its whole message unreadable. And an export has to be taken apart before all of it has arrived.

mod index;

use std::borrow::Cow;

use serde::Deserializer;

use self::index::Node;
pub use self::index::{Fault, Index};

/// A JSON value, or the absence of one. Asking a value for something of another type gives nothing, never an error.
#[derive(Clone, Copy, Debug, Default)]
pub struct Json<'a> {
    /// The whole text that was indexed.
    text: &'a [u8],
    /// The value's node, followed by those of everything inside it. It is empty if there is no value.
    nodes: &'a [Node],
}

impl<'a> Json<'a> {
    /// The value exactly as it was written. It is empty if there is no value.
    pub fn raw(self) -> &'a [u8] {
        match self.nodes.first() {
            Some(node) => &self.text[node.start..node.end],
            None => &[],
        }
    }

    /// The offset in the indexed text at which the value starts.
    pub fn start(self) -> usize {
        self.nodes.first().map_or(0, |node| node.start)
    }

    /// The offset in the indexed text at which the value ends.
    pub fn end(self) -> usize {
        self.nodes.first().map_or(0, |node| node.end)
    }

    /// Whether there is a value, and it is not `null`.
    pub fn exists(self) -> bool {
        !matches!(self.raw(), b"" | b"null")
    }

    pub fn is_true(self) -> bool {
        self.raw() == b"true"
    }

    pub fn is_object(self) -> bool {
        self.raw().starts_with(b"{")
    }

    pub fn is_array(self) -> bool {
        self.raw().starts_with(b"[")
    }

    /// Whether the value is the string `wanted`.
    pub fn is(self, wanted: &str) -> bool {
        let [b'"', content @ .., b'"'] = self.raw() else { return false };
        if content == wanted.as_bytes() {
            return true;
        }
        // Decoding is slow. It can only help if the string has an escape, which is longer than what it stands for.
        let may_be_escaped_form = content.len() > wanted.len() && content.contains(&b'\\');
        may_be_escaped_form && self.text().is_some_and(|text| text == wanted)
    }

    /// The values directly inside this one. In an object, keys and values alternate.
    fn children(self) -> impl Iterator<Item = Self> {
        let mut remaining = self.nodes.get(1..).unwrap_or_default();
        std::iter::from_fn(move || {
            let node_count = remaining.first()?.node_count;
            let nodes = remaining.split_off(..node_count)?;
            Some(Self { text: self.text, nodes })
        })
    }

    /// The items of an array.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let array = if self.is_array() { self } else { Self::default() };
        array.children()
    }

    /// The keys and values of an object.
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let object = if self.is_object() { self } else { Self::default() };
        let mut children = object.children();
        std::iter::from_fn(move || {
            let key = children.next()?;
            let value = children.next()?;
            Some((key, value))
        })
    }

    /// The value of an object's first member with this key.
    pub fn get(self, key: &str) -> Self {
        match self.members().find(|(name, _)| name.is(key)) {
            Some((_, value)) => value,
            None => Self::default(),
        }
    }

    /// This value if it exists, or else `other`.
    pub fn or(self, other: Self) -> Self {
        if self.exists() { self } else { other }
    }

    /// The text of a string. Half of a surrogate pair, and bytes that are not UTF-8, become U+FFFD.
    /// A string with an invalid escape is returned as it was written.
    pub fn text(self) -> Option<Cow<'a, str>> {
        let [b'"', content @ .., b'"'] = self.raw() else { return None };
        let has_escape = memchr::memchr(b'\\', content).is_some();
        if has_escape && let Some(text) = unescape(self.raw()) {
            return Some(Cow::Owned(text));
        }
        Some(decode_lossy(content))
    }

    /// The text of a string, as an owned copy.
    pub fn string(self) -> Option<String> {
        self.text().map(Cow::into_owned)
    }

    /// The value of a number, unless it is too large for an `f64`.
    pub fn number(self) -> Option<f64> {
        let digits = str::from_utf8(self.raw()).ok()?;
        let number: f64 = digits.parse().ok()?;
        if number.is_finite() { Some(number) } else { None }
    }

    /// The value as text to read and search. Each scalar gets a `key: value` line, the keys are sorted, and strings
    /// have their escapes decoded.
    pub fn outline(self) -> String {
        let mut lines = String::new();
        self.write_outline("", &mut lines);
        // The last line needs no line break.
        lines.pop();
        lines
    }

    fn write_outline(self, key: &str, lines: &mut String) {
        if self.is_object() {
            let mut members: Vec<_> =
                self.members().map(|(key, value)| (key.text().unwrap_or_default(), value)).collect();
            members.sort_by(|(a, _), (b, _)| a.cmp(b));
            for (key, value) in &members {
                value.write_outline(key, lines);
            }
        } else if self.is_array() {
            for (position, item) in self.items().enumerate() {
                // Only the first item gets the key. A long key on each of many items would make the outline huge.
                let key = if position == 0 { key } else { "" };
                item.write_outline(key, lines);
            }
        } else if self.exists() {
            if !key.is_empty() {
                lines.push_str(key);
                lines.push_str(": ");
            }
            let value = self.text().unwrap_or_else(|| decode_lossy(self.raw()));
            lines.push_str(&value);
            lines.push('\n');
        }
    }
}

/// Decodes a JSON string, given with its quotes. It is read as bytes, since serde refuses broken Unicode in a string.
fn unescape(quoted: &[u8]) -> Option<String> {
    let mut deserializer = serde_json::Deserializer::from_slice(quoted);
    deserializer.deserialize_bytes(LossyStringVisitor).ok()
}

/// Decodes UTF-8 and replaces invalid bytes. `from_utf8_lossy` alone takes several times as long over valid text.
fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => String::from_utf8_lossy(bytes),
    }
}

struct LossyStringVisitor;

impl serde::de::Visitor<'_> for LossyStringVisitor {
    type Value = String;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(decode_lossy(bytes).into_owned())
    }
}
