//! Replaces a transcript safely. The new content is written to a temporary file, which is renamed over the transcript
//! only if that has not changed in the meantime.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};

use anyhow::{Result, ensure};

use super::facts::JsonlFact;
use super::reader::{BUFFER_BYTES, Encoding, Reader, is_compressed};
use crate::archive::{Digest, Window};
use crate::model::{Failure, Item, Place, Stat, outdated};
use crate::sys::{self, AtomicFile, Open, Permissions};

const ZSTD_LEVEL: i32 = 3;

/// Makes a temporary file for `target`, with the content that `fill` writes and with the permissions and the time of
/// `original`. If `target` has the name of a compressed transcript, the content is compressed with `window`.
pub fn write_replacement(
    target: &Place,
    original: &Item,
    window: Window,
    fill: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<AtomicFile> {
    let permissions = Permissions::of(&original.place.open()?)?;
    let replacement = AtomicFile::like(target, &permissions)?;
    let (new_user, _) = Stat::of_open(&replacement.file)?.owner;
    let (original_user, _) = original.stat.owner;
    if new_user != original_user {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, Failure::OfAnotherUser).into());
    }

    let mut writer = TranscriptWriter::new(&replacement, Encoding::of(target), window)?;
    fill(&mut writer)?;
    writer.finish()?;
    replacement.set_modified_like(&original.place.open()?)?;
    // Syncing is slow. It is done now, so that little time passes between the last check and the rename.
    sys::sync(&replacement.file)?;
    Ok(replacement)
}

/// Writes to a temporary file, either plain or compressed.
pub(super) enum TranscriptWriter {
    Plain(BufWriter<File>),
    /// The bytes are hashed before they are compressed, so that the result can be verified.
    Compressed(Box<Digest<zstd::Encoder<'static, File>>>),
}

impl TranscriptWriter {
    /// `window` only matters for a compressed file.
    pub fn new(temporary: &AtomicFile, encoding: Encoding, window: Window) -> io::Result<Self> {
        let file = temporary.file.try_clone()?;
        if encoding == Encoding::Plain {
            return Ok(Self::Plain(BufWriter::with_capacity(BUFFER_BYTES, file)));
        }
        let mut encoder = zstd::Encoder::new(file, ZSTD_LEVEL)?;
        encoder.include_checksum(true)?;
        for parameter in window.parameters() {
            encoder.set_parameter(parameter)?;
        }
        Ok(Self::Compressed(Box::new(Digest::new(encoder))))
    }

    /// Writes out what is buffered. A compressed file is also read back and compared with what was written.
    pub fn finish(self) -> Result<()> {
        match self {
            Self::Plain(mut file) => file.flush()?,
            Self::Compressed(digest) => {
                let written_hash = digest.hex();
                let file = digest.inner.finish()?;
                let read_back = Reader::from_file(file, Encoding::Compressed)?.beginning(u64::MAX)?;
                ensure!(read_back.xxh3 == written_hash, Failure::CopyReadsBackWrong);
            }
        }
        Ok(())
    }

    fn inner(&mut self) -> &mut dyn Write {
        match self {
            Self::Plain(file) => file,
            Self::Compressed(digest) => digest,
        }
    }
}

impl Write for TranscriptWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner().flush()
    }
}

/// Whether the same file is still in its place, with the same length and modification time.
pub fn is_unchanged(file: &Item) -> bool {
    let Ok(Some(current)) = file.place.item() else { return false };
    current.stat.id == file.stat.id && current.stat.len == file.stat.len && current.stat.modified == file.stat.modified
}

/// Renames the replacement to `target`, and removes `original` if that has another name. Fails as outdated if
/// `original` has changed. Returns the bytes freed.
pub fn put_in_place(replacement: AtomicFile, target: &Place, original: &Item) -> Result<u64> {
    // The old file is kept open, so that lines which are appended at the last moment can still be read afterwards.
    let old_file = original.place.open()?;
    let new_disk_bytes = Stat::of_open(&replacement.file)?.disk;
    ensure!(is_unchanged(original), outdated(JsonlFact::UsedSinceSurvey));
    let old_file = match replacement.try_commit() {
        Ok(()) => Some(old_file),
        // On some Windows drives even our own handle prevents the rename, so we close it and try again. If an agent
        // has the file open, the second attempt fails too.
        Err(error) if error.kind() == io::ErrorKind::ResourceBusy => {
            drop(old_file);
            ensure!(is_unchanged(original), outdated(JsonlFact::UsedSinceSurvey));
            replacement.commit()?;
            None
        }
        Err(error) => return Err(error.into()),
    };
    if *target != original.place {
        original.place.remove()?;
    }

    let are_both_plain = !is_compressed(target) && !is_compressed(&original.place);
    // On the folders that Windows shares, a file that has lost its name can no longer be read. Asking for its metadata
    // fails there.
    if let Some(old_file) = old_file
        && are_both_plain
        && old_file.metadata().is_ok()
    {
        append_late_lines(old_file, original.stat.len, target)?;
    }
    Ok(original.stat.freeable().saturating_sub(new_disk_bytes))
}

/// Appends to `target` whatever the old file has beyond `known_length`. An agent that takes no lock may have written
/// that between the last check and the rename.
fn append_late_lines(mut old_file: File, known_length: u64, target: &Place) -> io::Result<()> {
    let mut late_lines = Vec::new();
    old_file.seek(io::SeekFrom::Start(known_length))?;
    old_file.read_to_end(&mut late_lines)?;
    if !late_lines.is_empty() {
        let mut new_file = target.open_as(Open::Append)?;
        new_file.write_all(&late_lines)?;
        sys::sync(&new_file)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn transcript_and_shorter_replacement(folder: &std::path::Path) -> (Item, AtomicFile) {
        let place = Place::root(folder).join("a.jsonl");
        std::fs::write(place.path(), "old\nkept\n").unwrap();
        let original = place.item().unwrap().unwrap();
        let replacement =
            write_replacement(&place, &original, Window::USUAL, |out| Ok(out.write_all(b"kept\n")?)).unwrap();
        (original, replacement)
    }

    #[test]
    fn a_transcript_that_has_grown_is_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let (original, replacement) = transcript_and_shorter_replacement(folder.path());
        original.place.open_as(Open::Append).unwrap().write_all(b"new\n").unwrap();

        assert!(put_in_place(replacement, &original.place, &original).is_err());
        assert_eq!(std::fs::read_to_string(original.place.path()).unwrap(), "old\nkept\nnew\n");
    }

    #[test]
    fn a_line_that_reaches_the_old_file_is_carried_over() {
        let folder = tempfile::tempdir().unwrap();
        let (original, replacement) = transcript_and_shorter_replacement(folder.path());
        let mut old = original.place.open_as(Open::ReadAppend).unwrap();
        replacement.commit().unwrap();
        old.write_all(b"late\n").unwrap();

        append_late_lines(old, original.stat.len, &original.place).unwrap();
        assert_eq!(std::fs::read_to_string(original.place.path()).unwrap(), "kept\nlate\n");
    }
}
