//! A transcript as a stream of bytes, whether it is plain or compressed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use anyhow::{Context, Result, ensure};

use super::{Line, Splitter};
use crate::archive::{Beginning, Digest, Window};
use crate::model::{Item, Place, Stat, outdated};
use crate::sys::{self, AtomicFile, Open, Permissions};

/// Ends the name of a transcript that is compressed.
pub const PACKED: &str = ".zst";
const LEVEL: i32 = 3;
const BUFFER: usize = 128 * 1024;

pub(super) fn is_packed(place: &Place) -> bool {
    place.name().ends_with(PACKED)
}

/// Reads forwards only. Positions count unpacked bytes.
pub struct Reader {
    bytes: Box<dyn BufRead>,
    position: u64,
}

impl Reader {
    pub fn open(transcript: &Place) -> Result<Self> {
        let open = || Self::of(transcript.open()?, is_packed(transcript));
        open().with_context(|| format!("cannot read {transcript}"))
    }

    /// From the start of the file.
    pub(super) fn of(mut file: File, is_packed: bool) -> io::Result<Self> {
        file.rewind()?;
        let source: Box<dyn Read> = if is_packed { Box::new(zstd::Decoder::new(file)?) } else { Box::new(file) };
        Ok(Self { bytes: Box::new(BufReader::with_capacity(BUFFER, source)), position: 0 })
    }

    pub(super) fn in_memory(bytes: Vec<u8>) -> Self {
        Self { bytes: Box::new(io::Cursor::new(bytes)), position: 0 }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    /// Hands over the bytes up to `end` in pieces, and says whether the transcript is that long.
    pub fn pour(&mut self, end: u64, mut take: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<bool> {
        while self.position < end {
            let buffered = self.bytes.fill_buf()?;
            let length = (buffered.len() as u64).min(end - self.position) as usize;
            if length == 0 {
                return Ok(false);
            }
            take(&buffered[..length])?;
            self.bytes.consume(length);
            self.position += length as u64;
        }
        Ok(true)
    }

    pub fn copy(&mut self, end: u64, out: &mut (impl Write + ?Sized)) -> io::Result<bool> {
        self.pour(end, |bytes| out.write_all(bytes))
    }

    pub fn skip(&mut self, end: u64) -> io::Result<bool> {
        self.pour(end, |_| Ok(()))
    }

    /// Visits each line, and returns what is wrong with the first that is bad.
    pub fn lines(&mut self, mut splitter: Splitter, mut visit: impl FnMut(Line)) -> io::Result<Option<String>> {
        self.pour(u64::MAX, |bytes| {
            splitter.push(bytes, &mut visit);
            Ok(())
        })?;
        Ok(splitter.finish(&mut visit))
    }

    /// `read` applied to the next line, if that is a JSON object.
    pub fn next_line<T>(mut self, mut read: impl FnMut(Line) -> Option<T>) -> io::Result<Option<T>> {
        let (mut splitter, mut found) = (Splitter::abridging(), None);
        let mut visit = |line: Line| found = read(line);
        loop {
            let buffered = self.bytes.fill_buf()?;
            let (end, length) = (memchr::memchr(b'\n', buffered), buffered.len());
            splitter.push(&buffered[..end.unwrap_or(length)], &mut visit);
            if end.is_some() || length == 0 {
                splitter.finish(&mut visit);
                return Ok(found);
            }
            self.bytes.consume(length);
        }
    }

    pub(super) fn beginning(mut self, size: u64) -> io::Result<Beginning> {
        let mut digest = Digest::new(io::sink());
        self.copy(size, &mut digest)?;
        Ok(Beginning { size: self.position, xxh3: digest.hex() })
    }
}

/// A draft of `target` with what `fill` writes, and with the permissions and time of `original`. `window` is for a
/// compressed one.
pub fn write_draft(
    target: &Place,
    original: &Item,
    window: Window,
    fill: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<AtomicFile> {
    let permissions = Permissions::of(&original.place.open()?)?;
    let draft = AtomicFile::like(target, &permissions)?;
    if Stat::of_open(&draft.file)?.owner.0 != original.stat.owner.0 {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it belongs to another user").into());
    }
    let mut out = Output::new(&draft, is_packed(target).then_some(window))?;
    fill(&mut out)?;
    out.finish()?;
    draft.set_modified_like(&original.place.open()?)?;
    // Done now, so that little time passes between the last check and the rename.
    sys::sync(&draft.file)?;
    Ok(draft)
}

/// Writes a draft, compressed if need be.
pub(super) enum Output {
    Plain(BufWriter<File>),
    Packed(Box<Digest<zstd::Encoder<'static, File>>>),
}

impl Output {
    pub fn new(draft: &AtomicFile, packed_with: Option<Window>) -> io::Result<Self> {
        let file = draft.file.try_clone()?;
        let Some(window) = packed_with else { return Ok(Self::Plain(BufWriter::with_capacity(BUFFER, file))) };
        let mut encoder = zstd::Encoder::new(file, LEVEL)?;
        encoder.include_checksum(true)?;
        window.parameters().into_iter().try_for_each(|parameter| encoder.set_parameter(parameter))?;
        Ok(Self::Packed(Box::new(Digest::new(encoder))))
    }

    /// What was compressed is read back and compared.
    pub fn finish(self) -> Result<()> {
        match self {
            Self::Plain(mut file) => file.flush()?,
            Self::Packed(digest) => {
                let written = digest.hex();
                let read_back = Reader::of(digest.inner.finish()?, true)?.beginning(u64::MAX)?;
                ensure!(read_back.xxh3 == written, "the compressed copy does not read back as it was written");
            }
        }
        Ok(())
    }

    fn inner(&mut self) -> &mut dyn Write {
        match self {
            Self::Plain(file) => file,
            Self::Packed(digest) => digest,
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner().flush()
    }
}

pub fn is_unchanged(file: &Item) -> bool {
    let state = |stat: &Stat| (stat.id, stat.len, stat.modified);
    file.place.item().is_ok_and(|now| now.is_some_and(|now| state(&now.stat) == state(&file.stat)))
}

/// Makes the draft of `target` take the place of `original`, unless that has changed. Returns the bytes freed.
pub fn put_in_place(draft: AtomicFile, target: &Place, original: &Item) -> Result<u64> {
    let (old, written) = (original.place.open()?, Stat::of_open(&draft.file)?.disk);
    ensure!(is_unchanged(original), outdated("it has been used since the survey"));
    let old = match draft.try_commit() {
        // On some of Windows' drives even our own handle is in the way. An agent's still is afterwards.
        Err(error) if error.kind() == io::ErrorKind::ResourceBusy => {
            drop(old);
            ensure!(is_unchanged(original), outdated("it has been used since the survey"));
            draft.commit().map(|()| None)?
        }
        committed => committed.map(|()| Some(old))?,
    };
    if *target != original.place {
        original.place.remove()?;
    }
    // On the folders that Windows shares, a file that has lost its name can no longer be read.
    if let Some(old) = old.filter(|old| !is_packed(target) && !is_packed(&original.place) && old.metadata().is_ok()) {
        carry_over(old, original.stat.len, target)?;
    }
    Ok(original.stat.freeable().saturating_sub(written))
}

/// An agent that takes no lock may have appended to the old file between the last check and the rename.
fn carry_over(mut old: File, known_length: u64, target: &Place) -> io::Result<()> {
    let mut late = Vec::new();
    old.seek(io::SeekFrom::Start(known_length))?;
    if old.read_to_end(&mut late)? > 0 {
        let mut new = target.open_as(Open::Append)?;
        new.write_all(&late)?;
        sys::sync(&new)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn transcript_and_shorter_draft(folder: &std::path::Path) -> (Item, AtomicFile) {
        let place = Place::root(folder).join("a.jsonl");
        std::fs::write(place.path(), "old\nkept\n").unwrap();
        let original = place.item().unwrap().unwrap();
        let draft = write_draft(&place, &original, Window::USUAL, |out| Ok(out.write_all(b"kept\n")?)).unwrap();
        (original, draft)
    }

    #[test]
    fn a_transcript_that_has_grown_is_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let (original, draft) = transcript_and_shorter_draft(folder.path());
        original.place.open_as(Open::Append).unwrap().write_all(b"new\n").unwrap();

        assert!(put_in_place(draft, &original.place, &original).is_err());
        assert_eq!(std::fs::read_to_string(original.place.path()).unwrap(), "old\nkept\nnew\n");
    }

    #[test]
    fn a_line_that_reaches_the_old_file_is_carried_over() {
        let folder = tempfile::tempdir().unwrap();
        let (original, draft) = transcript_and_shorter_draft(folder.path());
        let mut old = original.place.open_as(Open::ReadAppend).unwrap();
        draft.commit().unwrap();
        old.write_all(b"late\n").unwrap();

        carry_over(old, original.stat.len, &original.place).unwrap();
        assert_eq!(std::fs::read_to_string(original.place.path()).unwrap(), "kept\nlate\n");
    }
}
