//! Reads a volume back.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};

use anyhow::{Context, Result, ensure};

use super::entry::Frame;
use super::writer::POINTER_HEAD;
use super::{Archived, Digest, FileHead, Record, Volume, parse_versioned, read_limited};
use crate::model::units::Size;
use crate::model::{Place, Problem};
use crate::sys::FileExt;

/// SQLite's largest row is 1 GB; this leaves room for its escapes.
const MAX_LINE_BYTES: u64 = 2_500_000_000;

impl Archived {
    /// Calls `visit` with each record, after the checksum of them all has been found right.
    pub fn read(&self, mut visit: impl FnMut(Record) -> Result<()>) -> Result<()> {
        self.read_until(|record| visit(record).map(|()| false))
    }

    pub fn first_file(&self) -> Result<FileHead> {
        let mut first = None;
        self.read_until(|record| {
            if let Record::File(head) = record {
                first = Some(head);
            }
            Ok(first.is_some())
        })?;
        first.context("the archive has no file for it")
    }

    fn read_until(&self, mut is_last: impl FnMut(Record) -> Result<bool>) -> Result<()> {
        let gone =
            || Problem::new("its content is not in the archive: it has expired, or was removed with --no-archive");
        let place = self.content.as_ref().ok_or_else(gone)?;
        let file = place.open().with_context(|| format!("cannot read {place}"))?;
        verify(&file, &self.frame).with_context(|| format!("{place} is damaged"))?;
        let visit = |line: &[u8]| is_last(Record::parse(line).with_context(|| format!("{place} is damaged"))?);
        self.any_line(&file, place, visit).map(drop)
    }

    /// A quick look, without parsing, at whether `test` could hold for a text in its rows. The test sees texts as
    /// JSON spells them. Content that cannot be read passes, so that [`Self::read`] gets to say why.
    pub fn may_have(&self, test: impl Fn(&[u8]) -> bool) -> bool {
        let Some(place) = &self.content else { return false };
        let in_base64 = memchr::memmem::Finder::new(br#":{"text":""#);
        let passes = |line: &[u8]| Ok(test(line) || in_base64.find(line).is_some());
        place.open().map_or(true, |file| self.any_line(&file, place, passes).unwrap_or(true))
    }

    fn any_line(&self, file: &File, place: &Place, mut test: impl FnMut(&[u8]) -> Result<bool>) -> Result<bool> {
        let mut lines = BufReader::with_capacity(1 << 16, decompressed(file, self.frame.offset, self.frame.length)?);
        let mut line = Vec::new();
        while (&mut lines).take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? > 0 {
            ensure!(line.ends_with(b"\n"), "{place} has a line longer than {}", Size(MAX_LINE_BYTES));
            if test(&line)? {
                return Ok(true);
            }
            line.clear();
        }
        Ok(false)
    }
}

/// By the volume's first line.
pub(super) fn require_known_format(content: &Place) -> Result<()> {
    let read = || -> Result<()> {
        let head = zstd::Decoder::new(content.open()?)?.single_frame();
        parse_versioned::<serde::de::IgnoredAny>(&read_limited(head)?).map(drop)
    };
    read().with_context(|| format!("cannot read {content}"))
}

pub(super) fn index(content: &Place) -> Result<Volume> {
    index_of(&content.open()?)
}

pub(super) fn index_of(file: &File) -> Result<Volume> {
    let (mut head, mut offset) = ([0; 8], [0; 8]);
    let end = file.metadata()?.len().checked_sub(16).context("it is cut off")?;
    file.read_exact_at(&mut head, end)?;
    file.read_exact_at(&mut offset, end + 8)?;
    let offset = u64::from_le_bytes(offset);
    ensure!(head == POINTER_HEAD && offset < end, "it is cut off, or is not an archive");
    parse_versioned(&read_limited(decompressed(file, offset, end - offset)?)?)
}

pub(super) fn verify(file: &File, frame: &Frame) -> Result<()> {
    let mut digest = Digest::new(std::io::sink());
    std::io::copy(&mut decompressed(file, frame.offset, frame.length)?, &mut digest)?;
    ensure!(digest.hex() == frame.xxh3, "the checksum is wrong");
    Ok(())
}

fn decompressed(mut file: &File, offset: u64, length: u64) -> Result<impl Read> {
    file.seek(SeekFrom::Start(offset))?;
    Ok(zstd::Decoder::new(file.take(length))?)
}
