//! Reads a transcript as a stream of bytes or lines, whether it is plain or compressed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};

use anyhow::{Context, Result};

use super::facts::LineFlaw;
use super::{Line, Splitter};
use crate::archive::{Beginning, Digest};
use crate::model::{Failure, Place};

/// The name of a compressed transcript ends with this.
pub const COMPRESSED_SUFFIX: &str = ".zst";
pub(super) const BUFFER_BYTES: usize = 128 * 1024;

/// How a transcript is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Plain,
    Compressed,
}

impl Encoding {
    /// Tells the encoding from the transcript's name.
    pub fn of(transcript: &Place) -> Self {
        if is_compressed(transcript) { Self::Compressed } else { Self::Plain }
    }
}

pub(super) fn is_compressed(transcript: &Place) -> bool {
    transcript.name().ends_with(COMPRESSED_SUFFIX)
}

/// Reads a transcript forwards. All positions count uncompressed bytes from its start.
pub struct Reader {
    bytes: Box<dyn BufRead>,
    position: u64,
}

impl Reader {
    pub fn open(transcript: &Place) -> Result<Self> {
        let reader = transcript.open().and_then(|file| Self::from_file(file, Encoding::of(transcript)));
        reader.with_context(|| Failure::to_read(transcript))
    }

    /// Reads an open file from its start.
    pub(super) fn from_file(mut file: File, encoding: Encoding) -> io::Result<Self> {
        file.rewind()?;
        let source: Box<dyn Read> = match encoding {
            Encoding::Plain => Box::new(file),
            Encoding::Compressed => Box::new(zstd::Decoder::new(file)?),
        };
        Ok(Self { bytes: Box::new(BufReader::with_capacity(BUFFER_BYTES, source)), position: 0 })
    }

    pub(super) fn in_memory(bytes: Vec<u8>) -> Self {
        Self { bytes: Box::new(io::Cursor::new(bytes)), position: 0 }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    /// Passes the bytes up to the position `end` to `visit`, a chunk at a time. Returns false if the transcript ends
    /// before that position.
    pub fn read_chunks(&mut self, end: u64, mut visit: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<bool> {
        while self.position < end {
            let buffered = self.bytes.fill_buf()?;
            let length = (buffered.len() as u64).min(end - self.position) as usize;
            if length == 0 {
                return Ok(false);
            }
            visit(&buffered[..length])?;
            self.bytes.consume(length);
            self.position += length as u64;
        }
        Ok(true)
    }

    /// Copies the bytes up to the position `end`. Returns false if the transcript ends before that position.
    pub fn copy_until(&mut self, end: u64, out: &mut (impl Write + ?Sized)) -> io::Result<bool> {
        self.read_chunks(end, |bytes| out.write_all(bytes))
    }

    /// Copies all remaining bytes.
    pub fn copy_rest(&mut self, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        self.copy_until(u64::MAX, out)?;
        Ok(())
    }

    /// Moves on to the position `end`. Returns false if the transcript ends before that position.
    pub fn skip_until(&mut self, end: u64) -> io::Result<bool> {
        self.read_chunks(end, |_| Ok(()))
    }

    /// Passes each line that is a JSON object to `visit`, and returns what is wrong with the first bad line.
    pub fn lines(&mut self, mut splitter: Splitter, mut visit: impl FnMut(Line)) -> io::Result<Option<LineFlaw>> {
        self.read_chunks(u64::MAX, |bytes| {
            splitter.push(bytes, &mut visit);
            Ok(())
        })?;
        Ok(splitter.finish(&mut visit))
    }

    /// Reads only the next line, and returns what `parse` makes of it. Returns `None` if it is not a JSON object.
    pub fn next_line<T>(mut self, mut parse: impl FnMut(Line) -> Option<T>) -> io::Result<Option<T>> {
        let mut splitter = Splitter::abridging();
        let mut parsed = None;
        let mut visit = |line: Line| parsed = parse(line);
        loop {
            let buffered = self.bytes.fill_buf()?;
            let length = buffered.len();
            let line_break = memchr::memchr(b'\n', buffered);
            splitter.push(&buffered[..line_break.unwrap_or(length)], &mut visit);
            if line_break.is_some() || length == 0 {
                splitter.finish(&mut visit);
                return Ok(parsed);
            }
            self.bytes.consume(length);
        }
    }

    /// The length and the hash of the first `size` bytes, or of all bytes if there are fewer.
    pub(super) fn beginning(mut self, size: u64) -> io::Result<Beginning> {
        let mut digest = Digest::new(io::sink());
        self.copy_until(size, &mut digest)?;
        Ok(Beginning { size: self.position, xxh3: digest.hex() })
    }
}
