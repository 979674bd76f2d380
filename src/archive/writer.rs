//! Writes a volume's content.
//!
//! The file is a series of zstd frames, so that `zstd -d` unpacks all of it: a header, one frame for each entry, the
//! index of the entries, and last a pointer to that index.

use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::ops::Range;

use anyhow::{Context, Result};
use serde::Serialize;

use super::compressor::{Compressor, Window};
use super::entry::Frame;
use super::{Archive, Digest, Entry, Sink, Status, VERSION, Volume, reader};
use crate::model::units::{self, Millis};
use crate::model::{Failure, Place};
use crate::sys::{self, AtomicFile};

/// The pointer is a skippable frame, which `zstd -d` ignores. This is the magic number of such a frame, followed by
/// the length of its data. That data is the offset of the index, in eight bytes.
pub(super) const POINTER_HEAD: [u8; 8] = [0x50, 0x2a, 0x4d, 0x18, 8, 0, 0, 0];
pub(super) const POINTER_BYTES: u64 = 16;
/// The level that makes zstd use its default.
const DEFAULT_LEVEL: i32 = 0;

/// A volume that entries are being added to. Its file has a temporary name until it is sealed.
pub struct VolumeWriter {
    volume: Volume,
    /// This is `None` with `--no-archive`, where only the catalogue is kept.
    content: Option<ContentWriter>,
}

impl VolumeWriter {
    /// Starts the `number`th volume of the pass `run`.
    pub fn start(archive: &Archive, run: &str, number: u32, time: Millis, keeps_content: bool) -> Result<Self> {
        // The name has a random part, because two homes may start a run in the same millisecond.
        let random = RandomState::new().hash_one(run) >> 32;
        let name = format!("{run}.{number:04}.{random:08x}");
        let place = archive.content_file(&name);
        sys::create_dirs(archive.folder(), 0o700).with_context(|| Failure::to_write(&place))?;
        // A failure is ignored, because a full disk in the home is one of the reasons to archive elsewhere.
        let _ = archive.remember();

        let mut content = None;
        if keeps_content {
            content = Some(ContentWriter::create(&place, run).with_context(|| Failure::to_write(&place))?);
        }
        let volume = Volume {
            version: VERSION,
            run: run.into(),
            time,
            origin: archive.origin(),
            entries: Vec::new(),
            name,
            content: if keeps_content { Some(place) } else { None },
        };
        Ok(Self { volume, content })
    }

    /// Adds an entry with the lines that `fill` writes. If `fill` fails, the entry leaves no trace in the volume.
    pub fn add(&mut self, mut entry: Entry, window: Window, fill: impl FnOnce(&mut Sink) -> Result<()>) -> Result<()> {
        let mut nowhere = std::io::sink();
        let out: &mut dyn Write = match &mut self.content {
            Some(content) => {
                content.compressor.begin_frame(window);
                &mut content.compressor
            }
            None => &mut nowhere,
        };
        let mut digest = Digest::new(out);
        let filled = fill(&mut Sink::new(&mut digest, &entry.session.id));
        // The frame's place in the file is known only when the compressor has finished.
        entry.frame = Frame { xxh3: digest.hex(), ..Frame::default() };
        if let Some(content) = &mut self.content {
            let keep = filled.is_ok();
            content.compressor.end_frame(keep);
        }
        filled?;
        self.volume.entries.push(entry);
        Ok(())
    }

    /// Returns how many entries have been added.
    pub fn len(&self) -> usize {
        self.volume.entries.len()
    }

    /// Finishes the volume. When this returns, the content has been read back and checked, and is on the disk.
    pub fn seal(self) -> Result<SealedVolume> {
        let Self { mut volume, content } = self;
        // Without an entry, the temporary file is dropped and so removed.
        if let Some(content) = content
            && !volume.entries.is_empty()
        {
            content.commit(&mut volume).context(Failure::CannotWriteArchive)?;
        }
        // The index on the disk calls every entry removed, which is the safe guess after a kill. The catalogue will
        // say so only of those that a receipt marks.
        for entry in &mut volume.entries {
            entry.status = Status::NotRemoved;
        }
        Ok(SealedVolume { volume })
    }
}

/// The file that takes a volume's content.
struct ContentWriter {
    temporary: AtomicFile,
    compressor: Compressor,
}

impl ContentWriter {
    /// Creates the temporary file, and writes the header.
    fn create(place: &Place, run: &str) -> Result<Self> {
        let temporary = AtomicFile::new(place, 0o600)?;
        let header = serde_json::json!({ "format": "opencode-janitor-archive", "version": VERSION, "run": run });
        append_line(&temporary, &header)?;
        let compressor = Compressor::start(temporary.file.try_clone()?)?;
        Ok(Self { temporary, compressor })
    }

    /// Notes in `volume` where each frame is, writes the index, verifies every frame, and gives the file its name.
    fn commit(self, volume: &mut Volume) -> Result<()> {
        let Self { temporary, compressor } = self;
        let frames = compressor.finish()?;
        for (entry, range) in volume.entries.iter_mut().zip(frames) {
            entry.frame.offset = range.start;
            entry.frame.length = range.end - range.start;
        }
        append_index(&temporary, volume)?;
        for entry in reader::index_of(&temporary.file)?.entries {
            reader::verify(&temporary.file, &entry.frame)?;
        }
        // The volume's age counts from the file's time, which a clock that is behind must not move into the past.
        if volume.time > units::now() {
            temporary.set_modified(volume.time)?;
        }
        temporary.commit()?;
        Ok(())
    }
}

/// Appends the index and the pointer to it. The file's position has to be at its end.
pub(super) fn append_index(temporary: &AtomicFile, volume: &Volume) -> Result<()> {
    let mut file = &temporary.file;
    let index_offset = file.metadata()?.len();
    append_line(temporary, volume)?;
    let pointer = [POINTER_HEAD, index_offset.to_le_bytes()].concat();
    file.write_all(&pointer)?;
    Ok(())
}

/// Appends one line of JSON as a frame of its own.
fn append_line(temporary: &AtomicFile, line: &impl Serialize) -> Result<()> {
    let mut encoder = zstd::Encoder::new(&temporary.file, DEFAULT_LEVEL)?;
    encoder.include_checksum(true)?;
    writeln!(encoder, "{}", serde_json::to_string(line)?)?;
    encoder.finish()?;
    Ok(())
}

/// A volume that a power cut would not lose, with what has become of each entry so far.
pub struct SealedVolume {
    pub(super) volume: Volume,
}

impl SealedVolume {
    /// Returns the receipt for the entries at these positions.
    pub fn receipt(&mut self, positions: Range<usize>) -> Receipt<'_> {
        Receipt { entries: &mut self.volume.entries[positions], freed_bytes: 0, warnings: Vec::new() }
    }
}

/// The proof that some entries are in a sealed volume, and the record of their removal.
pub struct Receipt<'a> {
    entries: &'a mut [Entry],
    pub freed_bytes: u64,
    /// Why something was left behind, where that does not make the removal a failure.
    pub warnings: Vec<anyhow::Error>,
}

impl Receipt<'_> {
    pub fn entries(&self) -> &[Entry] {
        self.entries
    }

    /// Returns the size of the entries before compression.
    pub fn bytes(&self) -> u64 {
        self.entries.iter().map(|entry| entry.bytes).sum()
    }

    /// Marks the entry at this index of [`Self::entries`] as removed. Call it as soon as any part of the entry is gone.
    pub fn mark_removed(&mut self, index: usize) {
        self.entries[index].status = Status::Removed;
    }
}
