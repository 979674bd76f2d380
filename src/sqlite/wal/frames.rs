//! Reads every frame of a WAL, also those behind damage, and mends the frames whose right content can be proved.

use std::fs::File;
use std::io;
use std::ops::RangeInclusive;
use std::path::Path;

use super::checksum::{Checksum, Correction};
use super::index::IndexHead;
use super::{
    BIG_ENDIAN_MAGIC, FRAME_CHECKSUM, FRAME_HEADER_BYTES, FRAME_PAGE_COUNT, FRAME_PAGE_NUMBER, FRAME_SALT,
    HEADER_BYTES, HEADER_CHECKSUM, HEADER_MAGIC, HEADER_PAGE_SIZE, HEADER_SALT, LITTLE_ENDIAN_MAGIC, word,
};
use crate::model::{Place, Stat, if_found};
use crate::sqlite::header::Header;
use crate::sqlite::with_suffix;
use crate::sys::{FileExt, progress};

const PAGE_SIZES: RangeInclusive<usize> = 512..=65536;
const DEFAULT_PAGE_SIZE: usize = 4096;
const NATIVE_MAGIC: u32 = if cfg!(target_endian = "big") { BIG_ENDIAN_MAGIC } else { LITTLE_ENDIAN_MAGIC };

/// An open WAL, with the file of its database.
pub struct Wal {
    file: File,
    pub(super) database: File,
    pub page_size: usize,
    /// How many whole frames the file has room for.
    pub frame_count: u64,
    /// SQLite ignores a WAL whose header is damaged.
    pub(super) has_sound_header: bool,
    /// The WAL gets a new salt each time it starts over, so a frame with another salt is left over from before.
    salt: Vec<u8>,
    first_checksum: Checksum,
    pub(super) index: Option<IndexHead>,
}

/// What the checksum says about a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Sound,
    /// It is damaged, and its right content is known.
    Mended(Mend),
    /// One word of its page is wrong, and which one is not known.
    HasWrongWord,
    /// It has the WAL's salt, but any other part of it may be wrong.
    Unverified,
    /// It is left over from before, or is damaged beyond recognition.
    Foreign,
}

/// How the right page of a damaged frame is had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mend {
    /// Only the frame's salt or checksum is wrong.
    AsItIs,
    /// A checkpoint has copied the page into the database file.
    FromDatabase,
    Corrected(Correction),
}

/// One frame, after it has been mended.
pub struct Frame<'a> {
    /// Frames are counted from 0.
    pub position: u64,
    pub verdict: Verdict,
    pub page_number: u32,
    /// How many pages the database has after this frame, if the frame commits a transaction. Otherwise it is 0.
    pub page_count: u32,
    pub page: &'a [u8],
}

impl Wal {
    /// Returns `None` if the database has no WAL with a frame. This process must have no connection to the database,
    /// because closing its files would release that connection's locks.
    pub fn open(database_path: &Path) -> io::Result<Option<Self>> {
        let Some(file) = if_found(Place::of_file(&with_suffix(database_path, "-wal")).open())? else { return Ok(None) };
        let Some(frame_bytes) = Stat::of_open(&file)?.len.checked_sub(HEADER_BYTES as u64) else { return Ok(None) };
        let database = Place::of_file(database_path).open()?;
        let mut header = [0; HEADER_BYTES];
        file.read_exact_at(&mut header, 0)?;

        let magic = word(&header, HEADER_MAGIC);
        let mut page_size = word(&header, HEADER_PAGE_SIZE) as usize;
        let mut checksum = Checksum::for_magic(magic);
        checksum.add(&header[..HEADER_CHECKSUM]);
        let has_sound_header = [LITTLE_ENDIAN_MAGIC, BIG_ENDIAN_MAGIC].contains(&magic)
            && is_page_size(page_size)
            && checksum == checksum.stored(&header, HEADER_CHECKSUM);
        if !has_sound_header {
            let of_database = Header::read(&database)?.map(|header| header.page_size);
            let candidates = of_database.into_iter().chain([page_size]);
            page_size = candidates.into_iter().find(|size| is_page_size(*size)).unwrap_or(DEFAULT_PAGE_SIZE);
        }
        let mut wal = Self {
            file,
            database,
            page_size,
            frame_count: frame_bytes / (FRAME_HEADER_BYTES + page_size) as u64,
            has_sound_header,
            salt: header[HEADER_SALT].to_vec(),
            first_checksum: checksum,
            index: None,
        };
        if wal.frame_count == 0 {
            return Ok(None);
        }
        if !has_sound_header {
            wal.do_without_header(&header)?;
        }
        wal.index = IndexHead::read(database_path, &wal.salt);
        Ok(Some(wal))
    }

    /// Takes the salt from the first frame that passes its check, because the header is damaged.
    fn do_without_header(&mut self, header: &[u8]) -> io::Result<()> {
        // If the damage is in the header's checksum, the computed one is right. Otherwise the stored one may be.
        if !self.first_checksum.leads_to(&self.read_frame(0)?) {
            self.first_checksum = Checksum::for_magic(NATIVE_MAGIC).stored(header, HEADER_CHECKSUM);
        }
        let mut before = self.first_checksum;
        for position in 0..self.frame_count {
            let frame = self.read_frame(position)?;
            if word(&frame, FRAME_PAGE_NUMBER) > 0 && before.leads_to(&frame) {
                self.salt = frame[FRAME_SALT].to_vec();
                break;
            }
            before = before.stored(&frame, FRAME_CHECKSUM);
        }
        Ok(())
    }

    /// Calls `visit` with each of the first `count` frames, in order.
    pub(super) fn each_frame(&self, count: u64, mut visit: impl FnMut(Frame) -> io::Result<()>) -> io::Result<()> {
        let mut before = self.first_checksum;
        let mut follows_own_frame = true;
        for position in 0..count {
            let mut frame = self.read_frame(position)?;
            let has_own_salt = frame[FRAME_SALT] == self.salt;
            // Frames from before also pass their checks, each with the checksum of its own predecessor.
            let may_be_own = has_own_salt || follows_own_frame;
            let verdict = if may_be_own && word(&frame, FRAME_PAGE_NUMBER) > 0 && before.leads_to(&frame) {
                if has_own_salt { Verdict::Sound } else { Verdict::Mended(Mend::AsItIs) }
            } else if has_own_salt {
                self.mend(&mut frame, position, before)?
            } else {
                Verdict::Foreign
            };
            follows_own_frame = verdict != Verdict::Foreign;
            before = before.stored(&frame, FRAME_CHECKSUM);
            visit(Frame {
                position,
                verdict,
                page_number: word(&frame, FRAME_PAGE_NUMBER),
                page_count: word(&frame, FRAME_PAGE_COUNT),
                page: &frame[FRAME_HEADER_BYTES..],
            })?;
            progress::tick();
        }
        Ok(())
    }

    /// Puts a frame right that has failed its check, if its right content can be proved.
    fn mend(&self, frame: &mut [u8], position: u64, before: Checksum) -> io::Result<Verdict> {
        let computed = before.after(frame);
        if position + 1 < self.frame_count && computed.leads_to(&self.read_frame(position + 1)?) {
            let sums = computed.sums.map(u32::to_be_bytes);
            frame[FRAME_CHECKSUM..FRAME_HEADER_BYTES].copy_from_slice(sums.as_flattened());
            return Ok(Verdict::Mended(Mend::AsItIs));
        }
        if let Some(page) = self.page_in_database(word(frame, FRAME_PAGE_NUMBER))? {
            let with_that_page = [&frame[..FRAME_HEADER_BYTES], &page].concat();
            if before.leads_to(&with_that_page) {
                frame.copy_from_slice(&with_that_page);
                return Ok(Verdict::Mended(Mend::FromDatabase));
            }
        }
        let corrections = before.corrections(frame);
        if let [correction] = corrections[..] {
            correction.apply(frame);
            return Ok(Verdict::Mended(Mend::Corrected(correction)));
        }
        let is_header_right = corrections.iter().all(|correction| correction.offset >= FRAME_SALT.start);
        Ok(if !corrections.is_empty() && is_header_right { Verdict::HasWrongWord } else { Verdict::Unverified })
    }

    fn read_frame(&self, position: u64) -> io::Result<Vec<u8>> {
        let mut frame = vec![0; FRAME_HEADER_BYTES + self.page_size];
        let offset = HEADER_BYTES as u64 + position * frame.len() as u64;
        self.file.read_exact_at(&mut frame, offset)?;
        Ok(frame)
    }

    /// The page of the frame at this position, after the correction if there is one.
    pub(super) fn corrected_page(&self, position: u64, correction: Option<Correction>) -> io::Result<Vec<u8>> {
        let mut frame = self.read_frame(position)?;
        if let Some(correction) = correction {
            correction.apply(&mut frame);
        }
        Ok(frame.split_off(FRAME_HEADER_BYTES))
    }

    /// The page of the frame at this position, whatever its checksum says.
    pub fn page(&self, position: u64) -> io::Result<Vec<u8>> {
        self.corrected_page(position, None)
    }

    /// The page with this number as the database file has it, if it has all of it.
    pub(super) fn page_in_database(&self, number: u32) -> io::Result<Option<Vec<u8>>> {
        let Some(pages_before) = number.checked_sub(1) else { return Ok(None) };
        let mut page = vec![0; self.page_size];
        match self.database.read_exact_at(&mut page, u64::from(pages_before) * self.page_size as u64) {
            Ok(()) => Ok(Some(page)),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(None),
            Err(error) => Err(error),
        }
    }
}

fn is_page_size(size: usize) -> bool {
    size.is_power_of_two() && PAGE_SIZES.contains(&size)
}
