//! Writes a volume: a header, one zstd frame an entry, an index, and a pointer to that index.

use std::hash::{BuildHasher, RandomState};
use std::io::Write;

use anyhow::{Context, Result};

use super::compressor::{Compressor, Window};
use super::entry::Frame;
use super::{Archive, Digest, Entry, Sink, Status, VERSION, Volume, reader};
use crate::model::names::VOLUME_SUFFIX;
use crate::model::units::{self, Millis};
use crate::sys::{self, AtomicFile};

/// Starts a frame of eight bytes that `zstd -d` skips.
pub(super) const POINTER_HEAD: [u8; 8] = [0x50, 0x2a, 0x4d, 0x18, 8, 0, 0, 0];

pub struct VolumeWriter {
    volume: Volume,
    /// `None` with `--no-archive`, where only the catalogue is kept.
    file: Option<(AtomicFile, Compressor)>,
}

impl VolumeWriter {
    /// The `number`th volume of the pass `run`.
    pub fn start(archive: &Archive, run: &str, number: u32, time: Millis, keeps_content: bool) -> Result<Self> {
        // Two homes may start a run in the same millisecond.
        let name = format!("{run}.{number:04}.{:08x}", RandomState::new().hash_one(run) >> 32);
        let place = archive.place(&name, VOLUME_SUFFIX);
        let create = || -> Result<_> {
            let draft = AtomicFile::new(&place, 0o600)?;
            append_line(
                &draft,
                &serde_json::json!({ "format": "opencode-janitor-archive", "version": VERSION, "run": run }),
            )?;
            let compressor = Compressor::start(draft.file.try_clone()?)?;
            Ok((draft, compressor))
        };
        sys::create_dirs(archive.folder(), 0o700).with_context(|| format!("cannot write {place}"))?;
        // The home's disk may be full, which is a reason to archive elsewhere.
        let _ = archive.remember();
        let file = keeps_content.then(create).transpose().with_context(|| format!("cannot write {place}"))?;
        let (content, origin) = (keeps_content.then_some(place), archive.origin());
        let volume = Volume { version: VERSION, run: run.into(), time, origin, entries: Vec::new(), name, content };
        Ok(Self { volume, file })
    }

    /// Adds an entry with the lines that `fill` writes. One that fails leaves no trace.
    pub fn add(&mut self, mut entry: Entry, window: Window, fill: impl FnOnce(&mut Sink) -> Result<()>) -> Result<()> {
        self.file.iter_mut().for_each(|(_, compressor)| compressor.begin_frame(window));
        let mut nowhere = std::io::sink();
        let mut digest =
            Digest::new(self.file.as_mut().map_or(&mut nowhere as &mut dyn Write, |(_, compressor)| compressor));
        let filled = fill(&mut Sink::new(&mut digest, &entry.session.id));
        entry.frame = Frame { xxh3: digest.hex(), ..Frame::default() };
        if let Some((_, compressor)) = &mut self.file {
            compressor.end_frame(filled.is_ok());
        }
        filled?;
        self.volume.entries.push(entry);
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.volume.entries.len()
    }

    /// When this returns, the volume is on the disk, and has been read back and checked.
    pub fn seal(self) -> Result<SealedVolume> {
        let Self { mut volume, file } = self;
        if let Some((draft, compressor)) = file.filter(|_| !volume.entries.is_empty()) {
            close(draft, compressor, &mut volume).context("cannot write the archive")?;
        }
        volume.entries.iter_mut().for_each(|entry| entry.status = Status::NotRemoved);
        Ok(SealedVolume(volume))
    }
}

/// A volume that a power cut would not lose, with what has become of each entry so far.
pub struct SealedVolume(pub(super) Volume);

/// The proof that some entries are in a sealed volume, and the record of their removal.
pub struct Receipt<'a> {
    entries: &'a mut [Entry],
    pub freed_bytes: u64,
    /// What was left behind, without making the removal a failure.
    pub warnings: Vec<anyhow::Error>,
}

impl SealedVolume {
    pub fn receipt(&mut self, positions: std::ops::Range<usize>) -> Receipt<'_> {
        Receipt { entries: &mut self.0.entries[positions], freed_bytes: 0, warnings: Vec::new() }
    }
}

impl Receipt<'_> {
    pub fn entries(&self) -> &[Entry] {
        self.entries
    }

    /// Their size before compression.
    pub fn bytes(&self) -> u64 {
        self.entries.iter().map(|entry| entry.bytes).sum()
    }

    /// Call it as soon as any of the entry is gone.
    pub fn mark_removed(&mut self, entry: usize) {
        self.entries[entry].status = Status::Removed;
    }
}

fn close(draft: AtomicFile, compressor: Compressor, volume: &mut Volume) -> Result<()> {
    for (entry, range) in volume.entries.iter_mut().zip(compressor.finish()?) {
        (entry.frame.offset, entry.frame.length) = (range.start, range.end - range.start);
    }
    append_index(&draft, volume)?;
    for entry in reader::index_of(&draft.file)?.entries {
        reader::verify(&draft.file, &entry.frame)?;
    }
    // Its age counts from this time, which a clock that is behind must not move into the past.
    if volume.time > units::now() {
        draft.set_modified(volume.time)?;
    }
    Ok(draft.commit()?)
}

/// Call it with the file's position at its end.
pub(super) fn append_index(draft: &AtomicFile, volume: &Volume) -> Result<()> {
    let offset = draft.file.metadata()?.len();
    append_line(draft, volume)?;
    Ok((&draft.file).write_all(&[POINTER_HEAD, offset.to_le_bytes()].concat())?)
}

/// One line, as a frame of its own.
fn append_line(draft: &AtomicFile, line: &impl serde::Serialize) -> Result<()> {
    let mut encoder = zstd::Encoder::new(&draft.file, 0)?;
    encoder.include_checksum(true)?;
    writeln!(encoder, "{}", serde_json::to_string(line)?)?;
    Ok(encoder.finish().map(drop)?)
}
