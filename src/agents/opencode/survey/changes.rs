//! Which sessions have changed since the content rules last looked, so that a start does not read every message again.
//!
//! Each pass with such rules leaves a mark. Only a start goes by it, and only while no rule can delete a session. If
//! the mark is missing, a week old, or not borne out by the database, the start looks at every session.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::notebook::{Note, Notebook};
use crate::agents::opencode::schema::anchor::Anchor;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::sessions;
use crate::model::units::{self, DAY, Millis};
use crate::model::{Database, Depth, Request, Rules, Session};
use crate::{sqlite, sys};

/// A smaller database is surveyed whole in a few hundredths of a second, and gets no mark.
const WORTH_A_MARK: u64 = 8_000_000;
/// A row that is edited in place leaves no trace that is quick to find, so all sessions are looked at this often.
const LONGEST_WITHOUT_WHOLE_LOOK: Millis = 7 * DAY;
/// A turn that was running when the mark was made may have rewritten its rows for this long.
const LONGEST_TURN: Millis = DAY;

/// What a survey of the content rules has found in one database.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// The identity of the database's file.
    file: Option<String>,
    /// The rules that take something out of a session, as [`cutting_rules`] gives them.
    rules: String,
    time: Millis,
    /// When every session was last looked at.
    last_whole_look: Millis,
    /// The last row of each table of messages.
    anchors: BTreeMap<String, Anchor>,
    /// The sessions that had something for those rules, which the pass may not have taken.
    unfinished: BTreeSet<String>,
}

impl Note for Mark {
    const FILE: &'static str = "changes.json";
}

pub type Marks = Notebook<Mark>;

/// One survey's use of the marks.
pub struct Changes {
    /// The mark that this survey goes by.
    earlier: Option<Mark>,
    /// The mark that it leaves. It is begun before any session is read, so that it cannot claim a row that came later.
    next: Mark,
}

impl Changes {
    /// Returns `None` for a survey that neither goes by a mark nor leaves one.
    pub fn begin(
        install: &Install,
        marks: &Marks,
        db: &Db,
        database: &Database,
        request: Request,
    ) -> Result<Option<Self>> {
        let policy = request.policy;
        let is_by_rules_alone = policy.choice.delete.is_empty() && policy.choice.trim.is_empty();
        let used_bytes = database.pages.used_bytes();
        if request.depth != Depth::Pass || !is_by_rules_alone || used_bytes < WORTH_A_MARK {
            return Ok(None);
        }
        let next = Mark::begin(db, &database.path, &policy.rules)?;
        let mut earlier = None;
        if policy.mode.holds_up_a_start()
            && !may_delete(&policy.rules, used_bytes)
            && let Some(mark) = marks.get(install, &database.path)
            && mark.holds(db, &next)?
        {
            earlier = Some(mark);
        }
        Ok(Some(Self { earlier, next }))
    }

    /// The ids of the only sessions that may have something for the rules, or `None` if any may.
    pub fn sessions(&self, db: &Db) -> Result<Option<BTreeSet<String>>> {
        let Some(mark) = &self.earlier else { return Ok(None) };
        let mut ids = mark.unfinished.clone();
        for table in sessions::message_tables(db)? {
            // The anchor's own row counts too, because its turn may have gone on.
            let first_rowid = mark.anchors.get(table).map_or(i64::MIN, |anchor| anchor.rowid);
            let sql = format!("SELECT DISTINCT session_id FROM {table} NOT INDEXED WHERE rowid >= ?1");
            let written_to: Vec<String> = sqlite::strings(db.connection, &sql, [first_rowid])?;
            ids.extend(written_to);
        }
        for generation in &db.generations {
            let sql = format!("SELECT id FROM {} WHERE time_updated >= ?1", generation.sessions);
            let used: Vec<String> = sqlite::strings(db.connection, &sql, [mark.time - LONGEST_TURN])?;
            ids.extend(used);
        }
        Ok(Some(ids))
    }

    /// The next mark, given the `sessions` that the survey has measured. It is `None` if the earlier one will do.
    pub fn next_mark(self, sessions: &[Session]) -> Option<Mark> {
        let Self { earlier, mut next } = self;
        let unfinished = sessions.iter().filter(|session| has_something_to_cut(session));
        next.unfinished = unfinished.map(|session| session.info.id.clone()).collect();
        if let Some(earlier) = earlier {
            // A start does not wait for the disk only to note a later time.
            if (&earlier.anchors, &earlier.unfinished) == (&next.anchors, &next.unfinished) {
                return None;
            }
            next.last_whole_look = earlier.last_whole_look;
        }
        Some(next)
    }
}

impl Mark {
    fn begin(db: &Db, path: &Path, rules: &Rules) -> Result<Self> {
        let time = units::now();
        let mut anchors = BTreeMap::new();
        for table in sessions::message_tables(db)? {
            if let Some(anchor) = Anchor::near_end(db, table, 0)? {
                anchors.insert(table.to_owned(), anchor);
            }
        }
        let (file, rules) = (sys::identity(path), cutting_rules(rules));
        Ok(Self { file, rules, time, last_whole_look: time, anchors, unfinished: BTreeSet::new() })
    }

    /// Whether this mark is recent, and is of the same database and rules as the `next` one.
    fn holds(&self, db: &Db, next: &Self) -> Result<bool> {
        // A time in the future comes from a wrong clock, and does not count as recent.
        let is_recent = |time: Millis| (0..LONGEST_WITHOUT_WHOLE_LOOK).contains(&next.time.saturating_sub(time));
        let is_of_same = self.file.is_some() && self.file == next.file && self.rules == next.rules;
        if !is_of_same || !is_recent(self.time) || !is_recent(self.last_whole_look) {
            return Ok(false);
        }
        for table in sessions::message_tables(db)? {
            if let Some(anchor) = self.anchors.get(table)
                && !anchor.holds(db, table)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// A deletion is decided by the ages and sizes of all sessions.
fn may_delete(rules: &Rules, used_bytes: u64) -> bool {
    let is_too_large = rules.max_size.is_some_and(|limit| used_bytes > limit.0);
    is_too_large || rules.older_than.is_some() || rules.subagents_older_than.is_some()
}

/// A text that differs whenever the rules may find something else in the same rows.
fn cutting_rules(rules: &Rules) -> String {
    let cuts = (rules.trim_compacted, rules.drop_imported, rules.max_diff_size, rules.max_attachment_size);
    format!("{} {cuts:?}", env!("CARGO_PKG_VERSION"))
}

fn has_something_to_cut(session: &Session) -> bool {
    let bytes = session.trimmable.bytes + session.oversized_diffs.bytes + session.oversized_attachments.bytes;
    bytes > 0 || session.old_copy.is_some()
}
