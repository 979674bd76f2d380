//! Tells whether SQLite would lose anything by going on with a WAL as it finds it.

use std::cell::Cell;
use std::cmp::Ordering;
use std::io;
use std::path::Path;

use anyhow::Result;

use super::frames::{Frame, Verdict, Wal};
use crate::sqlite::errors::corrupt;
use crate::sqlite::header::{AutoVacuum, Header};
use crate::sqlite::{FileState, is_locked};
use crate::sys;

/// A file with auto-vacuum has a page of pointers for so many other pages, at the smallest page size.
const PAGES_PER_POINTER_MAP: u32 = 100;

/// Damage that SQLite does not report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WalDamage {
    /// Committed transactions lie behind a damaged frame or header, and SQLite would drop them.
    HidesCommits,
    /// The WAL is cut off or stale, and SQLite would lay its older pages over the file's newer ones.
    IsOlderThanFile,
}

/// What a WAL has made of the database up to one of its frames.
#[derive(Clone, Copy, Default)]
struct Reach {
    frames: u64,
    /// The most pages that the database has had after any commit.
    most_pages: u32,
    /// The newest version of the database's header, if the WAL has one.
    header: Option<Header>,
}

/// The state of a WAL as a whole.
pub struct Condition {
    /// How many frames SQLite takes.
    pub accepted_frames: u64,
    /// How many frames there are up to the last commit that can be recognised.
    pub committed_frames: u64,
    /// Whether the frames behind the accepted ones may be older than those, and not newer. A writer that has found a
    /// frame damaged, or has failed to commit, goes on by writing over the WAL from that frame.
    pub may_have_abandoned_end: bool,
    pub is_older_than_file: bool,
    /// How many frames the last process had committed behind those that can be recognised.
    pub lost_frames: u64,
}

impl Condition {
    pub fn of(wal: &Wal) -> io::Result<Self> {
        let mut scan = Scan::default();
        if !wal.has_sound_header {
            scan.first_damage = Some((0, Verdict::Foreign));
        }
        wal.each_frame(wal.frame_count, |frame| {
            scan.add(&frame);
            Ok(())
        })?;

        let Scan { accepted, mut committed, first_damage, .. } = scan;
        let mut may_have_abandoned_end = false;
        if let Some((position, verdict)) = first_damage {
            // A kill in the middle of the last frame looks like damage too.
            let may_be_no_damage = verdict == Verdict::Unverified || position + 1 == committed.frames;
            match wal.index.map(|index| index.committed_frames.cmp(&accepted.frames)) {
                Some(Ordering::Equal) if may_be_no_damage => committed = accepted,
                Some(Ordering::Greater) => {}
                _ => may_have_abandoned_end = verdict == Verdict::Unverified && position + 1 < committed.frames,
            }
        }
        Ok(Self {
            accepted_frames: accepted.frames,
            committed_frames: committed.frames,
            may_have_abandoned_end,
            is_older_than_file: committed.frames > 0 && is_older_than_file(wal, &committed)?,
            lost_frames: wal.index.map_or(0, |index| index.committed_frames.saturating_sub(committed.frames)),
        })
    }

    pub fn damage(&self) -> Option<WalDamage> {
        if self.committed_frames > self.accepted_frames {
            Some(WalDamage::HidesCommits)
        } else if self.is_older_than_file {
            Some(WalDamage::IsOlderThanFile)
        } else {
            None
        }
    }
}

/// What the frames so far have shown.
#[derive(Default)]
struct Scan {
    /// Up to the last frame, whether or not it is committed.
    written: Reach,
    committed: Reach,
    /// Up to the last commit before the first damage.
    accepted: Reach,
    /// The position of the first frame that is not sound.
    first_damage: Option<(u64, Verdict)>,
}

impl Scan {
    fn add(&mut self, frame: &Frame) {
        if frame.verdict != Verdict::Sound && self.first_damage.is_none() {
            self.first_damage = Some((frame.position, frame.verdict));
        }
        if frame.verdict == Verdict::Foreign {
            return;
        }
        self.written.frames = frame.position + 1;
        self.written.most_pages = self.written.most_pages.max(frame.page_count);
        if frame.page_number == 1 && matches!(frame.verdict, Verdict::Sound | Verdict::Mended(_)) {
            self.written.header = Header::parse(frame.page);
        }
        if frame.page_count > 0 {
            self.committed = self.written;
            if self.first_damage.is_none() {
                self.accepted = self.written;
            }
        }
    }
}

/// Whether the database file shows a state that the WAL never reaches.
fn is_older_than_file(wal: &Wal, reach: &Reach) -> io::Result<bool> {
    if wal.index.is_some_and(|index| index.checkpointed_frames > reach.frames) {
        return Ok(true);
    }
    let Some(file) = Header::read(&wal.database)? else { return Ok(false) };
    let surplus_pages = file.pages.saturating_sub(reach.most_pages);
    // The database cannot have shrunk without a new header.
    let Some(header) = reach.header else { return Ok(surplus_pages > 0) };

    let lead_of_counter = file.change_counter.wrapping_sub(header.change_counter).cast_signed();
    Ok(match lead_of_counter.cmp(&0).then(file.schema_cookie.cmp(&header.schema_cookie)) {
        Ordering::Greater => true,
        Ordering::Less => false,
        Ordering::Equal => surplus_pages > pages_that_may_go_at_once(&file),
    })
}

/// By how many pages the WAL's first transaction may have shrunk the file, unless it is a `VACUUM`.
fn pages_that_may_go_at_once(file: &Header) -> u32 {
    match file.auto_vacuum {
        AutoVacuum::Off => 0,
        AutoVacuum::Incremental => file.free_pages.saturating_add(file.free_pages.div_ceil(PAGES_PER_POINTER_MAP) * 2),
        AutoVacuum::Full => file.pages,
    }
}

/// The condition of the WAL of a database that no process has open. A process that has it open goes by its index and
/// checks no frame, and what it is writing would look like damage to us.
fn condition_if_idle(database: &Path) -> io::Result<Option<Condition>> {
    let database = sys::real_path(database)?;
    let before = FileState::of(&database);
    if before.wal.is_none_or(|wal| wal.len == 0) || is_locked(&database)? {
        return Ok(None);
    }
    let condition = Wal::open(&database).and_then(|wal| wal.as_ref().map(Condition::of).transpose());
    if FileState::of(&database) != before {
        return Ok(None);
    }
    condition
}

/// The damage to the WAL of a database, if it has any. This process must have no connection to the database.
pub fn wal_damage(database: &Path) -> io::Result<Option<WalDamage>> {
    thread_local! {
        /// A command reads one database many times, and its WAL may be huge.
        static LAST_FOUND_SOUND: Cell<Option<FileState>> = const { Cell::new(None) };
    }
    let state = FileState::of(&sys::real_path(database)?);
    if LAST_FOUND_SOUND.get() == Some(state) {
        return Ok(None);
    }
    let Some(condition) = condition_if_idle(database)? else { return Ok(None) };
    let damage = condition.damage();
    if damage.is_none() {
        LAST_FOUND_SOUND.set(Some(state));
    }
    Ok(damage)
}

/// Whether transactions were committed that the WAL no longer has, as after a power cut. Nothing can bring them back.
pub fn has_lost_its_end(database: &Path) -> io::Result<bool> {
    Ok(condition_if_idle(database)?.is_some_and(|condition| condition.lost_frames > 0 && condition.damage().is_none()))
}

/// Fails as corrupt if SQLite would misread the database because of its WAL.
pub fn require_undamaged(database: &Path) -> Result<()> {
    match wal_damage(database)? {
        None => Ok(()),
        Some(WalDamage::HidesCommits) => Err(corrupt("its WAL has committed changes behind a damaged frame")),
        Some(WalDamage::IsOlderThanFile) => Err(corrupt("its WAL is older than the file")),
    }
}
