//! The single pass over a JSON text that checks its syntax and notes where each value is.

use super::Json;
use crate::model::text::number;

/// The scanner is recursive, so this limit protects the stack.
const MAX_DEPTH: usize = 200;
/// Each value takes one [`Node`], so this limit bounds the memory of an index.
const MAX_VALUES: usize = 5_000_000;

/// Why a text cannot be indexed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// The text is valid as far as it goes, so more input may complete it.
    #[error("it ends too early")]
    CutOff,
    #[error("expected {expected}")]
    Syntax { offset: usize, expected: &'static str },
    #[error("it is nested more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("it has more than {} values", number(MAX_VALUES as u64))]
    TooManyValues,
}

/// Where one value is in the text. The node of an object or array is followed by the nodes of everything inside it,
/// keys included.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub start: usize,
    pub end: usize,
    /// How many nodes the value takes up: this one, and those of everything inside it.
    pub node_count: usize,
}

/// The positions of the values in a JSON text. Reusing one index for many texts saves allocating it again.
#[derive(Debug, Default)]
pub struct Index(Vec<Node>);

impl Index {
    /// Indexes the value that `text` starts with. Whatever follows that value is not looked at.
    pub fn parse<'a>(&'a mut self, text: &'a [u8]) -> Result<Json<'a>, Fault> {
        self.0.clear();
        let mut scanner = Scanner { text, offset: 0, nodes: &mut self.0 };
        scanner.scan_value(0)?;
        Ok(Json { text, nodes: &self.0 })
    }
}

/// Each `scan_` method adds the nodes of the value at `offset`, and moves `offset` past that value.
struct Scanner<'a> {
    text: &'a [u8],
    offset: usize,
    nodes: &'a mut Vec<Node>,
}

impl Scanner<'_> {
    fn scan_value(&mut self, depth: usize) -> Result<(), Fault> {
        match self.peek()? {
            b'"' => self.scan_string(),
            b'{' => self.scan_container(b'}', depth),
            b'[' => self.scan_container(b']', depth),
            _ => self.scan_scalar(),
        }
    }

    /// Skips white space, and returns the next byte without consuming it.
    fn peek(&mut self) -> Result<u8, Fault> {
        let rest = &self.text[self.offset..];
        let spaces = rest.iter().position(|byte| !byte.is_ascii_whitespace()).ok_or(Fault::CutOff)?;
        self.offset += spaces;
        Ok(self.text[self.offset])
    }

    /// Fails unless `byte` comes next. It is not consumed.
    fn expect(&mut self, byte: u8, expected: &'static str) -> Result<(), Fault> {
        if self.peek()? != byte {
            return Err(Fault::Syntax { offset: self.offset, expected });
        }
        Ok(())
    }

    /// Scans an object or an array, which `closing_bracket` ends.
    fn scan_container(&mut self, closing_bracket: u8, depth: usize) -> Result<(), Fault> {
        if depth == MAX_DEPTH {
            return Err(Fault::TooDeep);
        }
        // The container's node has to come before those of its content. It covers only the opening bracket for now.
        let container = self.nodes.len();
        self.add_node(self.offset + 1)?;
        while self.peek()? != closing_bracket {
            let is_first = self.nodes.len() == container + 1;
            if !is_first {
                self.expect(b',', "a comma")?;
                self.offset += 1;
            }
            if closing_bracket == b'}' {
                self.expect(b'"', "a key")?;
                self.scan_string()?;
                self.expect(b':', "a colon")?;
                self.offset += 1;
            }
            self.scan_value(depth + 1)?;
        }
        self.offset += 1;
        self.nodes[container].end = self.offset;
        self.nodes[container].node_count = self.nodes.len() - container;
        Ok(())
    }

    /// Finds the end of a string. Its content is not checked, so that a broken escape does no harm.
    fn scan_string(&mut self) -> Result<(), Fault> {
        let mut search_from = self.offset + 1;
        loop {
            let distance = memchr::memchr(b'"', &self.text[search_from..]).ok_or(Fault::CutOff)?;
            let quote = search_from + distance;
            // A quote is escaped if an odd number of backslashes precedes it.
            let backslashes = self.text[..quote].iter().rev().take_while(|byte| **byte == b'\\').count();
            if backslashes % 2 == 0 {
                return self.add_node(quote + 1);
            }
            search_from = quote + 1;
        }
    }

    /// Scans a number, `true`, `false` or `null`.
    fn scan_scalar(&mut self) -> Result<(), Fault> {
        let rest = &self.text[self.offset..];
        // A scalar that reaches the end of the text may be incomplete, such as 12 of 123.
        let length = rest.iter().position(|byte| !can_be_in_scalar(*byte)).ok_or(Fault::CutOff)?;
        let scalar = &rest[..length];
        // Plain integers are the commonest scalars, and are accepted without the slower check.
        let is_integer = !scalar.is_empty() && scalar.iter().all(u8::is_ascii_digit);
        if !is_integer && serde_json::from_slice::<serde::de::IgnoredAny>(scalar).is_err() {
            return Err(Fault::Syntax { offset: self.offset, expected: "a value" });
        }
        self.add_node(self.offset + length)
    }

    /// Adds a node for the bytes from the current offset up to `end`, and moves on to `end`.
    fn add_node(&mut self, end: usize) -> Result<(), Fault> {
        if self.nodes.len() == MAX_VALUES {
            return Err(Fault::TooManyValues);
        }
        self.nodes.push(Node { start: self.offset, end, node_count: 1 });
        self.offset = end;
        Ok(())
    }
}

fn can_be_in_scalar(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'+' | b'.')
}
