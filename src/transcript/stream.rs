//! A JSON document of any size, read one value at a time.

use std::io::Read;

use anyhow::{Result, bail, ensure};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::json::{Fault, Index, Json};
use crate::model::Problem;
use crate::model::units::Size;

pub const MAX_DOCUMENT: Size = Size(4_000_000_000);
const MAX_VALUE: Size = Size(256_000_000);
const MAX_BANNER: Size = Size(64_000);
const CHUNK_BYTES: usize = 1 << 19;

/// UTF-8, whichever byte order mark the source starts with.
pub fn decoded<R: Read>(source: R) -> DecodeReaderBytes<R, Vec<u8>> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

pub struct Stream<R> {
    source: DecodeReaderBytes<R, Vec<u8>>,
    is_drained: bool,
    buffer: Vec<u8>,
    at: usize,
    /// What came before the buffer.
    past_bytes: u64,
    past_lines: usize,
    index: Index,
}

impl<R: Read> Stream<R> {
    /// Passes over whatever a program printed before the first brace.
    pub fn after_banner(source: R) -> Result<Self> {
        let mut stream = Self {
            source: decoded(source),
            is_drained: false,
            buffer: Vec::new(),
            at: 0,
            past_bytes: 0,
            past_lines: 0,
            index: Index::default(),
        };
        stream.fill()?;
        ensure!(!stream.buffer.is_empty(), "it is empty");
        let Some(brace) = stream.buffer.iter().take(MAX_BANNER.0 as usize).position(|byte| *byte == b'{') else {
            bail!("it is not JSON: no object starts in its first {MAX_BANNER}");
        };
        if stream.buffer.get(brace + 1) == Some(&0) {
            bail!(
                Problem::new("it is not text, or is UTF-16 without a byte order mark")
                    .hint("unpack it, or save it as UTF-8")
            );
        }
        stream.at = brace;
        Ok(stream)
    }

    /// Drops what has been read, and at least doubles the rest.
    fn fill(&mut self) -> Result<()> {
        ensure!(!self.is_drained, Fault::CutOff);
        self.past_lines = self.line(self.at) - 1;
        self.past_bytes += self.at as u64;
        self.buffer.drain(..std::mem::take(&mut self.at));
        let held = self.buffer.len() as u64;
        ensure!(held <= MAX_VALUE.0, "the value at line {} is larger than {MAX_VALUE}", self.line(0));
        ensure!(self.past_bytes + held <= MAX_DOCUMENT.0, "it is larger than {MAX_DOCUMENT}");
        let wanted = held.max(CHUNK_BYTES as u64).min(MAX_VALUE.0 + 1 - held);
        self.buffer.reserve_exact(wanted as usize);
        self.is_drained = ((&mut self.source).take(wanted).read_to_end(&mut self.buffer)? as u64) < wanted;
        if self.is_drained {
            // A shell ends the last line even where the pipe cut it off inside a word.
            self.buffer.truncate(self.buffer.trim_ascii_end().len());
        }
        Ok(())
    }

    fn line(&self, at: usize) -> usize {
        self.past_lines + memchr::memchr_iter(b'\n', &self.buffer[..at]).count() + 1
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Result<u8> {
        loop {
            self.at = self.buffer.len() - self.buffer[self.at..].trim_ascii_start().len();
            match self.buffer.get(self.at) {
                Some(byte) => return Ok(*byte),
                None => self.fill()?,
            }
        }
    }

    fn take(&mut self, byte: u8, expected: &str) -> Result<()> {
        ensure!(self.peek()? == byte, "it is not valid JSON: expected {expected} at line {}", self.line(self.at));
        self.at += 1;
        Ok(())
    }

    /// Hands the next value to `read`. The error is [`Fault::CutOff`] if the document ends first.
    pub fn value<T>(&mut self, read: impl FnOnce(Json) -> T) -> Result<T> {
        self.peek()?;
        loop {
            match self.index.parse(&self.buffer[self.at..]) {
                Ok(value) => {
                    if let Err(error) = str::from_utf8(value.raw()) {
                        let line = self.line(self.at + error.valid_up_to());
                        bail!(
                            Problem::new(format!(
                                "line {line} is not UTF-8, as when a shell saves in its own code page"
                            ))
                            .hint("export it again from a UTF-8 shell, or convert it with iconv")
                        );
                    }
                    self.at += value.end();
                    return Ok(read(value));
                }
                Err(Fault::CutOff) => self.fill()?,
                Err(fault @ Fault::Syntax { at, .. }) => {
                    bail!("it is not valid JSON: {fault} at line {}", self.line(self.at + at))
                }
                Err(limit) => bail!("the value at line {} is refused: {limit}", self.line(self.at)),
            }
        }
    }

    /// Calls `read` at each value of the next object, with its key.
    pub fn members(&mut self, mut read: impl FnMut(&mut Self, &str) -> Result<()>) -> Result<()> {
        self.take(b'{', "an object")?;
        self.until(b'}', |stream| {
            ensure!(stream.peek()? == b'"', "it is not valid JSON: expected a key at line {}", stream.line(stream.at));
            let key = stream.value(|key| key.string().unwrap_or_default())?;
            stream.take(b':', "a colon")?;
            read(stream, &key)
        })
    }

    /// Calls `read` at each item of the next array.
    pub fn items(&mut self, read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.take(b'[', "a list")?;
        self.until(b']', read)
    }

    fn until(&mut self, closer: u8, mut read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let mut is_first = true;
        while self.peek()? != closer {
            if !std::mem::take(&mut is_first) {
                self.take(b',', "a comma")?;
            }
            read(self)?;
        }
        self.take(closer, "its end")
    }

    /// Whether another object starts soon after the one that has been read.
    pub fn has_sequel(&mut self) -> bool {
        let _ = self.fill();
        self.buffer[self.at..].contains(&b'{')
    }
}
