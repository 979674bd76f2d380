//! How far earlier passes have looked for armed turns, so that a start does not read every message again.
//!
//! A bookmark counts only while the database itself bears it out. If it does not, or if the file of bookmarks is
//! lost, the next pass reads everything. Nothing here goes by the clock.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::notebook::{Note, Notebook};
use crate::agents::opencode::schema::anchor::Anchor;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::turns::Turn;
use crate::agents::opencode::schema::undo_rows::UndoRows;
use crate::sys;

/// The agent may still be writing to the newest rows, or undo them, so the anchor is this far from the end.
const UNSETTLED_ROWS: i64 = 100;
const MOST_WITNESSES: usize = 32;

/// What earlier passes have learnt about the turns of one database.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Bookmark {
    /// The identity of the database's file.
    file: Option<String>,
    /// By table, a row up to which none is armed.
    anchors: BTreeMap<String, Anchor>,
    /// The sessions whose turns stay armed, even before an anchor.
    pub spared: BTreeSet<String>,
    /// The oldest row of each time that turns were disarmed. A copy from before that time, put back in place, may
    /// have the same anchor, but it has this row armed.
    witnesses: Vec<Witness>,
    /// Which of the witnesses were armed when the archive was last found to have nothing more to arm.
    when_fully_armed: Option<Vec<bool>>,
}

impl Note for Bookmark {
    const FILE: &'static str = "undo.json";
}

pub type Bookmarks = Notebook<Bookmark>;

/// A row that a pass has disarmed. If it is armed again, the database is an older copy or has been armed anew.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Witness {
    table: String,
    id: String,
    /// The row proves nothing while its session is spared, as in a project that has snapshots of its own.
    session: String,
}

impl Bookmark {
    /// Forgets all but the witnesses, so that the next pass looks at everything.
    pub fn reset(&mut self) {
        *self = Self { witnesses: std::mem::take(&mut self.witnesses), ..Self::default() };
    }

    pub fn add_witness(&mut self, turn: &Turn, session: &str) {
        let witness = Witness { table: turn.rows.table.into(), id: turn.id.clone(), session: session.into() };
        if !self.witnesses.contains(&witness) {
            self.witnesses.push(witness);
        }
        if self.witnesses.len() > MOST_WITNESSES {
            // The first witness stays, because it speaks for the most turns.
            self.witnesses.remove(1);
        }
        self.when_fully_armed = None;
    }

    fn is_of(&self, path: &Path) -> bool {
        self.file.is_some() && self.file == sys::identity(path)
    }

    /// For each witness in order, whether it is armed now.
    fn armed_witnesses(&self, db: &Db) -> Result<Vec<bool>> {
        let tables = db.undo_rows()?;
        let mut armed = Vec::new();
        for witness in &self.witnesses {
            if let Some(rows) = tables.iter().find(|rows| rows.table == witness.table)
                && !self.spared.contains(&witness.session)
            {
                armed.push(Turn { rows, id: witness.id.clone() }.is_armed(db)?);
            } else {
                armed.push(false);
            }
        }
        Ok(armed)
    }

    /// Whether the database is still the one that the anchors were set in.
    pub fn holds(&self, db: &Db, path: &Path) -> Result<bool> {
        for rows in db.undo_rows()? {
            let Some(anchor) = self.anchors.get(rows.table) else { continue };
            if !anchor.holds(db, rows.table)? {
                return Ok(false);
            }
        }
        Ok(self.is_of(path) && !self.armed_witnesses(db)?.contains(&true))
    }

    /// The rowid at which the search for armed turns begins in that table.
    pub fn first_unread(&self, rows: &UndoRows) -> i64 {
        self.anchors.get(rows.table).map_or(i64::MIN, |anchor| anchor.rowid)
    }

    /// Moves the anchors towards the ends of their tables. Call it once no row is armed but those of the spared sessions.
    pub fn advance(&mut self, db: &Db, path: &Path) -> Result<()> {
        self.file = sys::identity(path);
        for rows in db.undo_rows()? {
            let Some(anchor) = Anchor::near_end(db, rows.table, UNSETTLED_ROWS)? else { continue };
            // A few more rows to read cost a start less than a file to write.
            if anchor.rowid > self.first_unread(rows).saturating_add(UNSETTLED_ROWS) {
                self.anchors.insert(rows.table.into(), anchor);
            }
        }
        Ok(())
    }

    /// Whether the archive was found to have nothing more to arm, and the database has not been replaced since.
    pub fn is_fully_armed(&self, db: &Db, path: &Path) -> Result<bool> {
        let Some(recorded) = &self.when_fully_armed else { return Ok(false) };
        Ok(self.is_of(path) && *recorded == self.armed_witnesses(db)?)
    }

    pub fn set_fully_armed(&mut self, db: &Db, path: &Path) -> Result<()> {
        self.reset();
        self.file = sys::identity(path);
        self.when_fully_armed = Some(self.armed_witnesses(db)?);
        Ok(())
    }
}

/// Makes the next pass look at every turn. Call it before old rows come back or are armed again.
pub fn reset_all(install: &Install, bookmarks: &Bookmarks) -> Result<()> {
    bookmarks.change_all(install, Bookmark::reset)
}
