//! Writes a volume: a header, one zstd frame an entry, an index, and a pointer to that index.

use std::io::{BufWriter, Seek, Write};

use anyhow::{Context, Result};
use zstd::stream::raw::{CParameter, Encoder, Operation};
use zstd::stream::zio;

use super::entry::Frame;
use super::{Archive, CONTENT_SUFFIX, Digest, Entry, Sink, VERSION, Volume, reader};
use crate::fs::{self, Draft};
use crate::units::Millis;

const LEVEL: i32 = 3;
/// Starts a frame of eight bytes that `zstd -d` skips.
pub(super) const POINTER_HEAD: [u8; 8] = [0x50, 0x2a, 0x4d, 0x18, 8, 0, 0, 0];

pub struct VolumeWriter {
    volume: Volume,
    /// `None` with `--no-archive`, where only the catalogue is kept.
    file: Option<FrameFile>,
}

struct FrameFile {
    draft: Draft,
    out: BufWriter<std::fs::File>,
    encoder: Option<Encoder<'static>>,
}

impl VolumeWriter {
    /// The `number`th volume of the pass `run`.
    pub fn start(archive: &Archive, run: &str, number: u32, time: Millis, keeps_content: bool) -> Result<Self> {
        let name = format!("{run}.{number:04}");
        let place = archive.place(&name, CONTENT_SUFFIX);
        let create = || -> Result<FrameFile> {
            fs::create_dirs(archive.folder(), 0o700)?;
            anyhow::ensure!(place.item()?.is_none(), "it exists already");
            let draft = Draft::new(&place, 0o600)?;
            let mut file =
                FrameFile { out: BufWriter::with_capacity(1 << 18, draft.file.try_clone()?), draft, encoder: None };
            let header = serde_json::json!({ "format": "opencode-janitor-archive", "version": VERSION, "run": run });
            file.frame(|out| Ok(writeln!(out, "{header}")?))?;
            Ok(file)
        };
        let file = keeps_content.then(create).transpose().with_context(|| format!("cannot write {place}"))?;
        let content = keeps_content.then_some(place);
        Ok(Self {
            volume: Volume { version: VERSION, run: run.into(), time, entries: Vec::new(), name, content },
            file,
        })
    }

    /// Adds an entry with the lines that `fill` writes, and returns its position.
    pub fn add(&mut self, mut entry: Entry, fill: impl FnOnce(&mut Sink) -> Result<()>) -> Result<usize> {
        let write = |out: &mut dyn Write| fill(&mut Sink::new(out, &entry.session.id));
        entry.frame = match &mut self.file {
            Some(file) => file.frame(write)?,
            None => {
                let mut digest = Digest::new(std::io::sink());
                write(&mut digest)?;
                Frame { xxh3: digest.hex(), ..Frame::default() }
            }
        };
        self.volume.entries.push(entry);
        Ok(self.volume.entries.len() - 1)
    }

    /// When this returns, the volume is on the disk, and has been read back and checked.
    pub fn finish(self) -> Result<Volume> {
        let Self { volume, file } = self;
        if let Some(file) = file.filter(|_| !volume.entries.is_empty()) {
            file.close(&volume).context("cannot write the archive")?;
        }
        Ok(volume)
    }
}

impl FrameFile {
    /// A frame that fails is cut off again, so that the file stays one valid stream.
    fn frame(&mut self, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Frame> {
        let offset = self.out.stream_position()?;
        let written = self.compress(fill);
        if written.is_err() {
            self.out.seek(std::io::SeekFrom::Start(offset))?;
            self.draft.file.set_len(offset)?;
        }
        Ok(Frame { offset, xxh3: written?, length: self.out.stream_position()? - offset })
    }

    fn compress(&mut self, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<String> {
        // One context for all frames: making one costs more than compressing a small session.
        let mut encoder = self.encoder.take().map_or_else(|| Encoder::new(LEVEL), Ok)?;
        encoder.reinit()?;
        encoder.set_parameter(CParameter::ChecksumFlag(true))?;
        let mut digest = Digest::new(zio::Writer::new(&mut self.out, encoder));
        fill(&mut digest)?;
        digest.inner.finish()?;
        let checksum = digest.hex();
        self.encoder = Some(digest.inner.into_inner().1);
        Ok(checksum)
    }

    fn close(mut self, volume: &Volume) -> Result<()> {
        let index = self.frame(|out| Ok(writeln!(out, "{}", serde_json::to_string(volume)?)?))?;
        self.out.write_all(&POINTER_HEAD)?;
        self.out.write_all(&index.offset.to_le_bytes())?;
        self.out.flush()?;
        for entry in reader::index_of(&self.draft.file)?.entries {
            reader::verify(&self.draft.file, &entry.frame)?;
        }
        Ok(self.draft.commit()?)
    }
}
