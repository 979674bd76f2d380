//! Reads a JSON document one value at a time, so that a huge export need not fit into memory.

use std::io::Read;

use anyhow::{Result, bail, ensure};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::facts::EncodingFact;
use super::json::{Fault, Index, Json};
use crate::model::Problem;
use crate::model::units::Size;

pub const MAX_DOCUMENT: Size = Size(4_000_000_000);
/// The limit for a single value, which has to be in memory as a whole.
const MAX_VALUE: Size = Size(256_000_000);
/// The limit for what a program may have printed before the JSON starts.
const MAX_BANNER: Size = Size(64_000);
/// The least that one refill of the buffer asks for.
const CHUNK_BYTES: u64 = 1 << 19;

/// Converts the source to UTF-8 if it starts with a UTF-16 byte order mark. Any byte order mark is dropped.
pub fn decoded<R: Read>(source: R) -> DecodeReaderBytes<R, Vec<u8>> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// A cursor in a JSON document, of which only a part is in memory.
pub struct Stream<R> {
    source: DecodeReaderBytes<R, Vec<u8>>,
    is_source_exhausted: bool,
    buffer: Vec<u8>,
    /// The offset in `buffer` of the first byte that has not been consumed.
    offset: usize,
    bytes_before_buffer: u64,
    lines_before_buffer: usize,
    index: Index,
}

impl<R: Read> Stream<R> {
    /// Starts at the first opening brace, and so skips whatever a program printed before its JSON.
    pub fn after_banner(source: R) -> Result<Self> {
        let mut stream = Self {
            source: decoded(source),
            is_source_exhausted: false,
            buffer: Vec::new(),
            offset: 0,
            bytes_before_buffer: 0,
            lines_before_buffer: 0,
            index: Index::default(),
        };
        stream.refill()?;
        ensure!(!stream.buffer.is_empty(), "it is empty");
        let Some(brace) = stream.buffer.iter().take(MAX_BANNER.0 as usize).position(|byte| *byte == b'{') else {
            bail!("it is not JSON: no object starts in its first {MAX_BANNER}");
        };
        // In UTF-16, a zero byte follows the brace.
        if stream.buffer.get(brace + 1) == Some(&0) {
            bail!(Problem::of(EncodingFact::NotText));
        }
        stream.offset = brace;
        Ok(stream)
    }

    /// Drops the consumed bytes from the buffer, and reads more. Fails with [`Fault::CutOff`] if there is no more.
    fn refill(&mut self) -> Result<()> {
        ensure!(!self.is_source_exhausted, Fault::CutOff);
        self.drop_consumed();
        let buffered = self.buffer.len() as u64;
        ensure!(buffered <= MAX_VALUE.0, "the value at line {} is larger than {MAX_VALUE}", self.line_at(0));
        ensure!(self.bytes_before_buffer + buffered <= MAX_DOCUMENT.0, "it is larger than {MAX_DOCUMENT}");

        // An incomplete value is parsed again after each refill. Doubling the buffer keeps the total time linear.
        // One byte beyond the limit is enough to tell that a value is too large.
        let allowed = MAX_VALUE.0 + 1 - buffered;
        let wanted = buffered.max(CHUNK_BYTES).min(allowed);
        self.buffer.reserve_exact(wanted as usize);
        let received = self.source.by_ref().take(wanted).read_to_end(&mut self.buffer)?;
        self.is_source_exhausted = (received as u64) < wanted;
        if self.is_source_exhausted {
            // A shell may add a line break even where a pipe cut the output off inside a word. With that line break,
            // half of `true` would be reported as a syntax error and not as a document that is cut off.
            let length = self.buffer.trim_ascii_end().len();
            self.buffer.truncate(length);
        }
        Ok(())
    }

    fn drop_consumed(&mut self) {
        self.lines_before_buffer = self.line_at(self.offset) - 1;
        self.bytes_before_buffer += self.offset as u64;
        self.buffer.drain(..self.offset);
        self.offset = 0;
    }

    /// The number of the document's line, from 1, in which this offset of the buffer lies.
    fn line_at(&self, offset: usize) -> usize {
        let line_breaks = memchr::memchr_iter(b'\n', &self.buffer[..offset]).count();
        self.lines_before_buffer + line_breaks + 1
    }

    /// Skips white space, and returns the next byte without consuming it.
    fn peek(&mut self) -> Result<u8> {
        loop {
            let rest = self.buffer[self.offset..].trim_ascii_start();
            self.offset = self.buffer.len() - rest.len();
            match rest.first() {
                Some(byte) => return Ok(*byte),
                None => self.refill()?,
            }
        }
    }

    /// Fails unless `byte` comes next. It is not consumed.
    fn expect(&mut self, byte: u8, expected: &str) -> Result<()> {
        if self.peek()? != byte {
            bail!("it is not valid JSON: expected {expected} at line {}", self.line_at(self.offset));
        }
        Ok(())
    }

    /// Consumes `byte`, and fails if something else comes next.
    fn consume(&mut self, byte: u8, expected: &str) -> Result<()> {
        self.expect(byte, expected)?;
        self.offset += 1;
        Ok(())
    }

    /// Passes the next value to `read`. The error is [`Fault::CutOff`] if the document ends before the value does.
    pub fn value<T>(&mut self, read: impl FnOnce(Json) -> T) -> Result<T> {
        self.peek()?;
        loop {
            match self.index.parse(&self.buffer[self.offset..]) {
                Ok(value) => {
                    if let Err(error) = str::from_utf8(value.raw()) {
                        let line = self.line_at(self.offset + error.valid_up_to());
                        bail!(Problem::of(EncodingFact::LineNotUtf8 { line }));
                    }
                    self.offset += value.end();
                    return Ok(read(value));
                }
                Err(Fault::CutOff) => self.refill()?,
                Err(fault @ Fault::Syntax { offset, .. }) => {
                    bail!("it is not valid JSON: {fault} at line {}", self.line_at(self.offset + offset))
                }
                Err(fault @ (Fault::TooDeep | Fault::TooManyValues)) => {
                    bail!("the value at line {} is refused: {fault}", self.line_at(self.offset))
                }
            }
        }
    }

    /// Reads the next value as an object. `read` is called with each key, and has to consume that key's value.
    pub fn members(&mut self, mut read: impl FnMut(&mut Self, &str) -> Result<()>) -> Result<()> {
        self.consume(b'{', "an object")?;
        self.elements_until(b'}', |stream| {
            stream.expect(b'"', "a key")?;
            let key = stream.value(|key| key.string().unwrap_or_default())?;
            stream.consume(b':', "a colon")?;
            read(stream, &key)
        })
    }

    /// Reads the next value as an array. `read` is called before each item, and has to consume it.
    pub fn items(&mut self, read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.consume(b'[', "a list")?;
        self.elements_until(b']', read)
    }

    /// Calls `read` for each of the comma-separated elements before `closing_bracket`, and consumes that bracket.
    fn elements_until(&mut self, closing_bracket: u8, mut read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let mut is_first = true;
        while self.peek()? != closing_bracket {
            if !is_first {
                self.consume(b',', "a comma")?;
            }
            is_first = false;
            read(self)?;
        }
        self.consume(closing_bracket, "its end")
    }

    /// Whether another object starts soon after the one that has been read.
    pub fn has_sequel(&mut self) -> bool {
        // The refill fails at the end of the source, and then the buffer already holds all that is left.
        let _ = self.refill();
        self.buffer[self.offset..].contains(&b'{')
    }
}
