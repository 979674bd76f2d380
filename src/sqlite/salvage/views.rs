//! Decides how the file and its WAL are read together.
//!
//! A sound WAL is simply laid over the file. If it is not known which of two states is the newer, both are read.

use std::path::Path;
use std::rc::Rc;

use anyhow::Result;
use rusqlite::Connection;

use super::pages::RawPages;
use crate::model::Pages;
use crate::sqlite::wal::{Condition, Overlay, Wal};
use crate::sqlite::{self, reader};

/// What was wrong with the WAL.
#[derive(Clone, Copy, Default)]
pub struct WalReport {
    /// The damaged frames whose right content could be proved.
    pub mended_frames: u64,
    /// The frames that are damaged or gone, and whose changes may be lost.
    pub lost_frames: u64,
    /// Whether the WAL is not the continuation of this file, but older or newer.
    pub does_not_fit: bool,
}

/// The states of a database that its files allow for.
pub struct Views {
    /// The state that is most likely the last.
    pub main: RawPages,
    /// Another state, which may have newer rows.
    pub other: Option<RawPages>,
    pub report: WalReport,
}

impl Views {
    /// Call this only while the process has no connection to the database.
    pub fn of(database: &Path) -> Result<Self> {
        let mut report = WalReport::default();
        let Some(wal) = Wal::open(database)?.map(Rc::new) else {
            return Ok(Self { main: RawPages::open(database, None, None)?, other: None, report });
        };
        let view = |overlay| RawPages::open(database, Some(Rc::clone(&wal)), overlay);
        let condition = Condition::of(&wal)?;
        // Beside a running agent the WAL changes as we read, so nothing can be concluded from its state.
        let is_idle = !sqlite::is_locked(database)?;
        let frames = if is_idle { condition.committed_frames } else { condition.accepted_frames };
        if is_idle {
            report.lost_frames = condition.lost_frames;
        }
        if frames == 0 {
            return Ok(Self { main: view(None)?, other: None, report });
        }
        let overlay = Overlay::of(&wal, frames)?;
        if !is_idle {
            return Ok(Self { main: view(Some(overlay))?, other: None, report });
        }

        report.mended_frames = overlay.mended_frames;
        let is_file_complete = overlay.has_gap_that_file_fills(&wal)? && is_file_sound(database);
        if !is_file_complete {
            report.lost_frames += overlay.doubtful_frames();
        }
        // A sound WAL cannot spoil the sound file that it was written for.
        let spoils_file = || condition.damage().is_none() && is_corrupt_with_wal(database) && is_file_sound(database);
        report.does_not_fit = condition.is_older_than_file || spoils_file();

        if is_file_complete || report.does_not_fit {
            return Ok(Self { main: view(None)?, other: Some(view(Some(overlay))?), report });
        }
        let mut other = None;
        if condition.may_have_abandoned_end {
            let accepted = Overlay::of(&wal, condition.accepted_frames)?;
            other = Some(view((condition.accepted_frames > 0).then_some(accepted))?);
        }
        Ok(Self { main: view(Some(overlay))?, other, report })
    }
}

/// Whether the file without its WAL is a sound database that has tables.
fn is_file_sound(database: &Path) -> bool {
    let check = |connection: Connection| {
        sqlite::check(&connection, "integrity_check", None)?;
        Ok(Pages::read(&connection)?.total > 1)
    };
    reader::open_without_wal(database).and_then(check).unwrap_or(false)
}

fn is_corrupt_with_wal(database: &Path) -> bool {
    let checked = sqlite::read(database, |connection| sqlite::check(connection, "integrity_check", None));
    checked.is_err_and(|error| sqlite::is_corruption(&error))
}
