//! Reads a volume's index and the records of its entries. `writer.rs` describes the format.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use anyhow::{Context, Result, bail, ensure};
use serde::de::IgnoredAny;

use super::entry::Frame;
use super::json_file::parse_versioned;
use super::writer::{POINTER_BYTES, POINTER_HEAD};
use super::{ArchiveFact, Archived, Digest, FileHead, Record, Volume};
use crate::model::units::Size;
use crate::model::{Failure, Place, Problem};
use crate::sys::FileExt;

/// SQLite's largest row is 1 GB, and this leaves room for the escapes that JSON adds.
const MAX_LINE_BYTES: u64 = 2_500_000_000;
const BUFFER_BYTES: usize = 1 << 16;
/// How a value begins that is stored in base64 because it is not valid UTF-8.
const BASE64_TEXT_START: &[u8] = br#":{"text":""#;

impl Archived {
    /// Verifies the entry's checksum, and then calls `visit` with each of its records.
    pub fn read(&self, mut visit: impl FnMut(Record) -> Result<()>) -> Result<()> {
        self.read_until(|record| {
            visit(record)?;
            Ok(false)
        })
    }

    /// Returns the description of the first file that the entry holds.
    pub fn first_file(&self) -> Result<FileHead> {
        let mut first = None;
        self.read_until(|record| {
            if let Record::File(head) = record {
                first = Some(head);
            }
            Ok(first.is_some())
        })?;
        first.context(Failure::NoFileInArchive)
    }

    /// Verifies the entry's checksum, and then passes its records to `is_last` until that returns true.
    fn read_until(&self, mut is_last: impl FnMut(Record) -> Result<bool>) -> Result<()> {
        let Some(place) = &self.content else {
            bail!(Problem::of(ArchiveFact::ContentIsGone));
        };
        let file = place.open().with_context(|| Failure::to_read(place))?;
        verify(&file, &self.frame).with_context(|| Failure::Damaged(place.to_string()))?;
        self.any_line(&file, place, |line| {
            let record = Record::parse(line).with_context(|| Failure::Damaged(place.to_string()))?;
            is_last(record)
        })?;
        Ok(())
    }

    /// Whether `test` could hold for a text in the entry's rows. This is a quick look that parses nothing, so `test`
    /// gets whole lines of JSON.
    ///
    /// Content that cannot be read may have anything, so that the caller goes on to [`Self::read`] and learns why.
    pub fn may_have(&self, test: impl Fn(&[u8]) -> bool) -> bool {
        let Some(place) = &self.content else {
            return false;
        };
        let Ok(file) = place.open() else {
            return true;
        };
        // The test cannot see into a text that is stored in base64.
        let base64_text = memchr::memmem::Finder::new(BASE64_TEXT_START);
        let may_match = |line: &[u8]| Ok(test(line) || base64_text.find(line).is_some());
        self.any_line(&file, place, may_match).unwrap_or(true)
    }

    /// Whether `test` holds for any line of the entry. It stops at the first such line.
    fn any_line(&self, file: &File, place: &Place, mut test: impl FnMut(&[u8]) -> Result<bool>) -> Result<bool> {
        let content = decompressed(file, self.frame.offset, self.frame.length)?;
        let mut lines = BufReader::with_capacity(BUFFER_BYTES, content);
        let mut line = Vec::new();
        while lines.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? > 0 {
            ensure!(
                line.ends_with(b"\n"),
                Failure::LineTooLong { file: place.to_string(), limit: Size(MAX_LINE_BYTES).to_string() }
            );
            if test(&line)? {
                return Ok(true);
            }
            line.clear();
        }
        Ok(false)
    }
}

/// Fails unless the volume's header names a format version that we know.
pub(super) fn require_known_format(content: &Place) -> Result<()> {
    read_header(content).with_context(|| Failure::to_read(content))?;
    Ok(())
}

fn read_header(content: &Place) -> Result<IgnoredAny> {
    let header = zstd::Decoder::new(content.open()?)?.single_frame();
    parse_versioned(header)
}

/// Opens a volume's content, and reads the index at its end.
pub(super) fn index(content: &Place) -> Result<Volume> {
    index_of(&content.open()?)
}

/// Reads the index of a volume that is open already. The pointer in the file's last bytes says where it starts.
pub(super) fn index_of(file: &File) -> Result<Volume> {
    let pointer_offset = file.metadata()?.len().checked_sub(POINTER_BYTES).context(Failure::CutOff)?;
    let mut pointer_head = [0; POINTER_HEAD.len()];
    file.read_exact_at(&mut pointer_head, pointer_offset)?;
    let mut pointer_value = [0; size_of::<u64>()];
    file.read_exact_at(&mut pointer_value, pointer_offset + POINTER_HEAD.len() as u64)?;

    let index_offset = u64::from_le_bytes(pointer_value);
    ensure!(pointer_head == POINTER_HEAD && index_offset < pointer_offset, Failure::CutOffOrNoArchive);
    parse_versioned(decompressed(file, index_offset, pointer_offset - index_offset)?)
}

/// Fails unless the frame decompresses to the lines whose checksum was recorded.
pub(super) fn verify(file: &File, frame: &Frame) -> Result<()> {
    let mut digest = Digest::new(io::sink());
    io::copy(&mut decompressed(file, frame.offset, frame.length)?, &mut digest)?;
    ensure!(digest.hex() == frame.xxh3, Failure::WrongChecksum);
    Ok(())
}

/// Returns a reader that decompresses the `length` bytes at `offset`. It moves the file's position.
fn decompressed(mut file: &File, offset: u64, length: u64) -> Result<impl Read> {
    file.seek(SeekFrom::Start(offset))?;
    Ok(zstd::Decoder::new(file.take(length))?)
}
