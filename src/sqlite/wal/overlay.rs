//! The pages that the frames of a WAL lay over the database file.

use std::collections::{HashMap, HashSet};
use std::io;

use super::checksum::Correction;
use super::frames::{Frame, Mend, Verdict, Wal};
use crate::model::Stat;

/// The newest version of each page among the first frames of a WAL.
#[derive(Default)]
pub struct Overlay {
    pub frames: u64,
    /// How many pages the database has after the last of those frames.
    pub pages: u32,
    versions: HashMap<u32, Version>,
    pub mended_frames: u64,
    /// The frames of which not even the page number is certain.
    unreadable_frames: u64,
    /// The position of the last of those.
    last_unreadable: Option<u64>,
    /// The pages whose newest version has a wrong word.
    pages_with_wrong_word: HashSet<u32>,
}

#[derive(Clone, Copy)]
struct Version {
    position: u64,
    correction: Option<Correction>,
}

impl Overlay {
    /// Reads the first `frames` frames, which have to end with a commit.
    pub fn of(wal: &Wal, frames: u64) -> io::Result<Self> {
        let mut overlay = Self { frames, ..Self::default() };
        wal.each_frame(frames, |frame| {
            overlay.add(&frame);
            Ok(())
        })?;
        // A damaged frame may claim any count.
        let pages_in_file = Stat::of_open(&wal.database)?.len.div_ceil(wal.page_size as u64);
        let highest_page = overlay.versions.keys().copied().filter(|page| *page <= overlay.pages).max();
        let possible_pages = (pages_in_file + frames).max(highest_page.unwrap_or(0).into());
        overlay.pages = overlay.pages.min(u32::try_from(possible_pages).unwrap_or(u32::MAX));
        Ok(overlay)
    }

    fn add(&mut self, frame: &Frame) {
        if matches!(frame.verdict, Verdict::Unverified | Verdict::Foreign) {
            self.unreadable_frames += 1;
            self.last_unreadable = Some(frame.position);
        }
        if frame.verdict == Verdict::Foreign {
            return;
        }
        if frame.page_count > 0 {
            let may_shrink = frame.verdict != Verdict::Unverified;
            self.pages = if may_shrink { frame.page_count } else { self.pages.max(frame.page_count) };
        }
        if frame.verdict == Verdict::HasWrongWord {
            self.pages_with_wrong_word.insert(frame.page_number);
        } else {
            self.pages_with_wrong_word.remove(&frame.page_number);
        }

        let mut correction = None;
        if let Verdict::Mended(mend) = frame.verdict {
            self.mended_frames += 1;
            match mend {
                Mend::AsItIs => {}
                Mend::Corrected(corrected) => correction = Some(corrected),
                Mend::FromDatabase => {
                    self.versions.remove(&frame.page_number);
                    return;
                }
            }
        }
        // Even a page that may be wrong is taken, because most of its rows will be right.
        self.versions.insert(frame.page_number, Version { position: frame.position, correction });
    }

    /// How many damaged frames may have cost something, because no later one is known to take their place.
    pub fn doubtful_frames(&self) -> u64 {
        self.unreadable_frames + self.pages_with_wrong_word.len() as u64
    }

    pub fn has(&self, page_number: u32) -> bool {
        self.versions.contains_key(&page_number)
    }

    /// The newest version of the page, unless that is the one in the database file.
    pub fn page(&self, wal: &Wal, number: u32) -> io::Result<Option<Vec<u8>>> {
        let version = self.versions.get(&number);
        version.map(|version| wal.corrected_page(version.position, version.correction)).transpose()
    }

    /// Whether some frames are unreadable, and a checkpoint has copied the ones after them into the database file. That
    /// checkpoint has then copied the unreadable ones too.
    pub fn has_gap_that_file_fills(&self, wal: &Wal) -> io::Result<bool> {
        let Some(last_unreadable) = self.last_unreadable else { return Ok(false) };
        let mut has_later_page = false;
        for (number, version) in &self.versions {
            if version.position > last_unreadable && *number <= self.pages {
                if self.page(wal, *number)? != wal.page_in_database(*number)? {
                    return Ok(false);
                }
                has_later_page = true;
            }
        }
        Ok(has_later_page)
    }
}
