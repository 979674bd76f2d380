//! Findings about the rows of a database whose pages are sound: rows that OpenCode cannot parse, no longer shows, or
//! has no memory for.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use anyhow::Result;

use super::facts::{DoctorFact, GiantContent};
use super::{Titles, command_on_sessions};
use crate::agents::opencode::events;
use crate::agents::opencode::events::faults::Harm;
use crate::agents::opencode::restore::strays;
use crate::agents::opencode::salvage::{replay, unparsable};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::edit::Edit;
use crate::agents::opencode::schema::sessions;
use crate::model::units::Size;
use crate::model::{Ailment, Finding, Remedy};
use crate::sqlite;

const MEGABYTE: u64 = 1_000_000;
/// A larger row is reported, because OpenCode loads a row whole and holds several copies of it.
const GIANT_ROW: Size = Size(25 * MEGABYTE);
/// The remedy for a giant row takes out the attachments or patches that are larger than this.
const GIANT_PIECE: Size = Size(10 * MEGABYTE);

/// All findings about the rows of the database at `path`, which reports call `name`.
pub fn find(db: &Db, path: &Path, name: &str) -> Result<Vec<Finding>> {
    let mut examination = Examination { db, path, name, findings: Vec::new() };
    examination.find_unparsable_values()?;
    examination.compare_with_event_log()?;
    examination.find_sessions_in_old_tables()?;
    examination.find_giant_rows()?;
    Ok(examination.findings)
}

struct Examination<'a> {
    db: &'a Db<'a>,
    path: &'a Path,
    name: &'a str,
    findings: Vec<Finding>,
}

impl Examination<'_> {
    fn report(&mut self, kind: Ailment, fact: DoctorFact, remedy: Remedy, sessions: Titles) {
        self.findings.push(Finding::new(kind, self.path, fact, remedy).of(sessions));
    }

    fn titles(&self, ids: impl IntoIterator<Item = String>) -> Result<Titles> {
        let mut titles = Titles::new();
        for id in ids {
            let title = sessions::title(self.db, &id)?;
            titles.insert(id, title);
        }
        Ok(titles)
    }

    fn find_unparsable_values(&mut self) -> Result<()> {
        let values = unparsable::find(self.db)?;
        if values.is_empty() {
            return Ok(());
        }
        let fact = DoctorFact::UnparsableValues { database: self.name.into(), values: values.len() };
        let sessions = self.titles(values.iter().filter_map(|value| value.session().cloned()))?;
        self.report(Ailment::UnparsableRows, fact, Remedy::Repair, sessions);
        Ok(())
    }

    /// Finds the rows that differ from their copy in the event log, and those that only the log still has.
    fn compare_with_event_log(&mut self) -> Result<()> {
        let only_in_log = replay::only_copies(self.db)?;
        let mut incomplete = Vec::new();
        let mut overwritten = Vec::new();
        for (session, faults) in events::all_faults(self.db)? {
            if faults.iter().any(|fault| {
                matches!(fault.harm, Harm::Overwritten { .. } | Harm::Emptied { .. } | Harm::Detached { .. })
            }) {
                overwritten.push(session.clone());
            }
            let lacks_rows = faults.iter().any(|fault| matches!(fault.harm, Harm::Missing { .. }));
            if lacks_rows && !only_in_log.contains_key(&session) {
                incomplete.push(session);
            }
        }
        if !overwritten.is_empty() {
            let fact = DoctorFact::OverwrittenRows { database: self.name.into(), sessions: overwritten.len() };
            let sessions = self.titles(overwritten)?;
            self.report(Ailment::UnparsableRows, fact, Remedy::Repair, sessions);
        }
        if !only_in_log.is_empty() {
            let fact = DoctorFact::SessionsOnlyInEventLog { database: self.name.into(), sessions: only_in_log.len() };
            self.report(Ailment::OnlyInEventLog, fact, Remedy::Repair, only_in_log);
        }
        if !incomplete.is_empty() {
            let fact = DoctorFact::MessagesOnlyInEventLog { database: self.name.into(), sessions: incomplete.len() };
            let sessions = self.titles(incomplete)?;
            self.report(Ailment::OnlyInEventLog, fact, Remedy::Repair, sessions);
        }
        Ok(())
    }

    /// Finds the sessions that only the 1.x tables of an upgraded database have.
    fn find_sessions_in_old_tables(&mut self) -> Result<()> {
        let sessions = self.titles(strays::stranded(self.db)?)?;
        if sessions.is_empty() {
            return Ok(());
        }
        let fact = DoctorFact::SessionsOnlyInOldTables { database: self.name.into(), sessions: sessions.len() };
        let remedy = command_on_sessions("restore", &sessions);
        self.report(Ailment::OnlyInOldTables, fact, remedy, sessions);
        Ok(())
    }

    /// Reports each session with a giant row once, under the first remedy that would help it.
    fn find_giant_rows(&mut self) -> Result<()> {
        let mut remaining = sessions_with_giant_rows(self.db)?;
        let with_attachments = self.take_edited(&mut remaining, Edit::attachments_over(self.db, GIANT_PIECE)?)?;
        self.report_giant_rows(GiantContent::Attachments, with_attachments)?;
        let with_patches = self.take_edited(&mut remaining, Edit::diffs_over(self.db, GIANT_PIECE)?)?;
        self.report_giant_rows(GiantContent::StoredPatches, with_patches)?;
        self.report_giant_rows(GiantContent::Text, remaining)
    }

    /// Takes those of `sessions` out of the set that one of the edits would change.
    fn take_edited(&self, sessions: &mut BTreeSet<String>, edits: Vec<Edit>) -> Result<BTreeSet<String>> {
        if sessions.is_empty() {
            return Ok(BTreeSet::new());
        }
        let edited: HashSet<String> = Edit::sessions(edits, self.db)?;
        Ok(sessions.extract_if(.., |id| edited.contains(id)).collect())
    }

    fn report_giant_rows(&mut self, content: GiantContent, ids: BTreeSet<String>) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        let sessions = self.titles(ids)?;
        let remedy = match content {
            GiantContent::Attachments => clean_with_limit("--max-attachment-size"),
            GiantContent::StoredPatches => clean_with_limit("--max-diff-size"),
            GiantContent::Text => command_on_sessions("delete", &sessions),
        };
        let fact = DoctorFact::GiantRows {
            database: self.name.into(),
            sessions: sessions.len(),
            over: GIANT_ROW,
            content,
            is_importing: is_importing(self.db),
        };
        self.report(Ailment::GiantRows, fact, remedy, sessions);
        Ok(())
    }
}

/// Whether 2.x has yet to finish its import of the 1.x tables.
fn is_importing(db: &Db) -> bool {
    db.generations.len() > 1 && (db.current().require_imported)(db).is_err()
}

/// The sessions that have a giant row in a table that OpenCode loads.
fn sessions_with_giant_rows(db: &Db) -> Result<BTreeSet<String>> {
    // Until its import is done, each start of 2.x loads the old rows too.
    let loaded = if is_importing(db) { db.generations.clone() } else { vec![db.current()] };
    let mut sessions = BTreeSet::new();
    for table in loaded.iter().flat_map(|generation| [generation.messages, generation.parts]) {
        if db.schema.has_table(table) {
            let sql = format!("SELECT session_id FROM {table} NOT INDEXED WHERE octet_length(data) > {}", GIANT_ROW.0);
            sessions.extend(sqlite::strings::<Vec<_>>(db.connection, &sql, [])?);
        }
    }
    Ok(sessions)
}

fn clean_with_limit(flag: &str) -> Remedy {
    Remedy::Janitor(format!("clean --only database {flag} {}MB", GIANT_PIECE.0 / MEGABYTE))
}
