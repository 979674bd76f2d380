//! JSON as agents write it, indexed in one pass and decoded only where it is looked at.
//!
//! A conversation needs more than a typed parser gives: a field of an unexpected type or a string that was cut
//! inside an emoji must not cost its message, and an export has to be taken apart before all of it has arrived.

use std::borrow::Cow;

use serde::Deserializer;

use crate::model::text::number;

pub const MAX_DEPTH: usize = 200;
pub const MAX_VALUES: usize = 5_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("it ends too early")]
    CutOff,
    #[error("expected {expected}")]
    Syntax { at: usize, expected: &'static str },
    #[error("it is nested more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("it has more than {} values", number(MAX_VALUES as u64))]
    TooManyValues,
}

/// Where one value is. A container's node is followed by those of all that it holds, keys included.
#[derive(Clone, Copy, Debug)]
struct Node {
    start: usize,
    end: usize,
    /// How many nodes it takes up, with its own.
    nodes: usize,
}

/// The places of the values in some JSON. One index serves any number of texts, one after the other.
#[derive(Debug, Default)]
pub struct Index(Vec<Node>);

impl Index {
    /// The value that `text` starts with. What follows it is not looked at.
    pub fn parse<'a>(&'a mut self, text: &'a [u8]) -> Result<Json<'a>, Fault> {
        self.0.clear();
        Scanner { text, at: 0, nodes: &mut self.0 }.value(0)?;
        Ok(Json { text, nodes: &self.0 })
    }
}

struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
    nodes: &'a mut Vec<Node>,
}

impl Scanner<'_> {
    fn value(&mut self, depth: usize) -> Result<(), Fault> {
        match self.peek()? {
            b'"' => self.string(),
            b'{' => self.container(b'}', depth),
            b'[' => self.container(b']', depth),
            _ => self.scalar(),
        }
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Result<u8, Fault> {
        let spaces = self.text[self.at..].iter().position(|byte| !byte.is_ascii_whitespace()).ok_or(Fault::CutOff)?;
        self.at += spaces;
        Ok(self.text[self.at])
    }

    fn expect(&mut self, byte: u8, expected: &'static str) -> Result<(), Fault> {
        if self.peek()? == byte { Ok(()) } else { Err(Fault::Syntax { at: self.at, expected }) }
    }

    fn container(&mut self, closer: u8, depth: usize) -> Result<(), Fault> {
        if depth == MAX_DEPTH {
            return Err(Fault::TooDeep);
        }
        let own = self.nodes.len();
        self.leaf(self.at + 1)?;
        while self.peek()? != closer {
            if self.nodes.len() > own + 1 {
                self.expect(b',', "a comma")?;
                self.at += 1;
            }
            if closer == b'}' {
                self.expect(b'"', "a key")?;
                self.string()?;
                self.expect(b':', "a colon")?;
                self.at += 1;
            }
            self.value(depth + 1)?;
        }
        self.at += 1;
        self.nodes[own] = Node { end: self.at, nodes: self.nodes.len() - own, ..self.nodes[own] };
        Ok(())
    }

    fn string(&mut self) -> Result<(), Fault> {
        let mut end = self.at + 1;
        loop {
            end += memchr::memchr(b'"', &self.text[end..]).ok_or(Fault::CutOff)? + 1;
            let backslashes = self.text[..end - 1].iter().rev().take_while(|byte| **byte == b'\\').count();
            if backslashes % 2 == 0 {
                return self.leaf(end);
            }
        }
    }

    fn scalar(&mut self) -> Result<(), Fault> {
        let rest = &self.text[self.at..];
        let is_inside = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'+' | b'.');
        let word = &rest[..rest.iter().position(|byte| !is_inside(byte)).ok_or(Fault::CutOff)?];
        let is_integer = !word.is_empty() && word.iter().all(u8::is_ascii_digit);
        if !is_integer && serde_json::from_slice::<serde::de::IgnoredAny>(word).is_err() {
            return Err(Fault::Syntax { at: self.at, expected: "a value" });
        }
        self.leaf(self.at + word.len())
    }

    fn leaf(&mut self, end: usize) -> Result<(), Fault> {
        if self.nodes.len() == MAX_VALUES {
            return Err(Fault::TooManyValues);
        }
        self.nodes.push(Node { start: self.at, end, nodes: 1 });
        self.at = end;
        Ok(())
    }
}

/// A value, or the absence of one. Asking it for what it is not gives nothing, never an error.
#[derive(Clone, Copy, Debug, Default)]
pub struct Json<'a> {
    text: &'a [u8],
    nodes: &'a [Node],
}

impl<'a> Json<'a> {
    /// The value just as it was written; empty if there is none.
    pub fn raw(self) -> &'a [u8] {
        self.nodes.first().map_or(&[], |node| &self.text[node.start..node.end])
    }

    /// How far into the text the value ends.
    pub fn end(self) -> usize {
        self.nodes.first().map_or(0, |node| node.end)
    }

    /// Whether it is there, and not `null`.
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

    /// Whether it is this string.
    pub fn is(self, wanted: &str) -> bool {
        let [b'"', inner @ .., b'"'] = self.raw() else { return false };
        let may_hide_it = || inner.len() > wanted.len() && inner.contains(&b'\\');
        inner == wanted.as_bytes() || (may_hide_it() && self.text().is_some_and(|text| text == wanted))
    }

    fn children(self) -> impl Iterator<Item = Self> {
        let mut rest = self.nodes.get(1..).unwrap_or_default();
        std::iter::from_fn(move || Some(Self { text: self.text, nodes: rest.split_off(..rest.first()?.nodes)? }))
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        if self.is_array() { self } else { Self::default() }.children()
    }

    /// An object's keys and values.
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = if self.is_object() { self } else { Self::default() }.children();
        std::iter::from_fn(move || children.next().zip(children.next()))
    }

    pub fn get(self, key: &str) -> Self {
        self.members().find(|(name, _)| name.is(key)).map(|(_, value)| value).unwrap_or_default()
    }

    /// This value if it exists, else `other`.
    pub fn or(self, other: Self) -> Self {
        if self.exists() { self } else { other }
    }

    /// A string's text. Half of a surrogate pair and bytes that are not UTF-8 become U+FFFD.
    pub fn text(self) -> Option<Cow<'a, str>> {
        let [b'"', inner @ .., b'"'] = self.raw() else { return None };
        let unescaped = || serde_json::Deserializer::from_slice(self.raw()).deserialize_bytes(Lossy).ok();
        Some(memchr::memchr(b'\\', inner).and_then(|_| unescaped()).map_or_else(|| lossy(inner), Cow::Owned))
    }

    pub fn string(self) -> Option<String> {
        self.text().map(Cow::into_owned)
    }

    pub fn number(self) -> Option<f64> {
        str::from_utf8(self.raw()).ok()?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// The value as text to read and search: a `key: value` line for each scalar, in the order of the keys, with
    /// every string as it was meant and not as JSON spells it.
    pub fn outline(self) -> String {
        let mut lines = String::new();
        self.write_outline("", &mut lines);
        lines.pop();
        lines
    }

    fn write_outline(self, key: &str, lines: &mut String) {
        if self.is_object() {
            let mut members: Vec<_> =
                self.members().map(|(key, value)| (key.text().unwrap_or_default(), value)).collect();
            members.sort_by(|(a, _), (b, _)| a.cmp(b));
            members.iter().for_each(|(key, value)| value.write_outline(key, lines));
        } else if self.is_array() {
            // Only the first item gets the key, so that a long key cannot be multiplied.
            self.items().enumerate().for_each(|(at, item)| item.write_outline(if at == 0 { key } else { "" }, lines));
        } else if self.exists() {
            let value = self.text().unwrap_or_else(|| lossy(self.raw()));
            lines.extend([key, if key.is_empty() { "" } else { ": " }, &value, "\n"]);
        }
    }
}

/// `from_utf8_lossy` alone takes several times as long over text that is valid.
fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

struct Lossy;

impl serde::de::Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(lossy(bytes).into_owned())
    }
}
