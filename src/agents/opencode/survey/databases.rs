//! The survey of each database: who has it open, its pages, its events and its sessions.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::{Connection, ErrorCode};

use super::changes::Changes;
use super::facts::SurveyFact;
use super::sessions;
use crate::agents::opencode::OpenCode;
use crate::agents::opencode::events::{self, event_block, held_back};
use crate::agents::opencode::install::legacy::Legacy;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::GENERATIONS;
use crate::model::{
    Area, Database, Depth, Events, Kind, Notice, Pages, Problem, Request, Session, Snapshots, Stat, Survey, UnseenAgent,
};
use crate::sqlite::{self, FileState};
use crate::sys;

/// A database, with what is known about who uses it before it is read.
struct DatabaseUse<'a> {
    path: &'a Path,
    is_in_use: bool,
    unseen_agent: Option<UnseenAgent>,
}

impl OpenCode {
    pub(super) fn survey_databases(&self, request: Request, legacy: &Legacy, survey: &mut Survey) {
        let only_lists = request.policy.mode.only_lists;
        let paths = if only_lists { self.install.readable_databases() } else { self.install.databases() };
        let uses = self.survey_use(&paths, survey);

        let rules = &request.policy.rules;
        let may_rearm = rules.snapshots == Snapshots::Enable && rules.looks_after_undo();
        let has_undo_work = survey.snapshots.ends_off() || may_rearm;
        if reads_only_for_undo(request) && !has_undo_work {
            return;
        }
        // A command that only lists has a note of its own for such a file.
        if request.covers(Area::Database) && !only_lists {
            survey.notices.extend(self.install.unnamed_databases(&paths));
        }
        for database_use in uses {
            self.add_database(database_use, request, legacy, survey);
        }
    }

    /// Finds out which databases are in use, and notes in `survey` whether the agent is or may be running.
    fn survey_use<'a>(&self, paths: &'a [PathBuf], survey: &mut Survey) -> Vec<DatabaseUse<'a>> {
        let locks: Vec<bool> = paths.iter().map(|path| sqlite::may_be_locked(path)).collect();
        let has_database_open = locks.contains(&true) || self.install.has_database_open();
        // A process that has a log open and no database may be about to open any of them.
        let are_all_in_use = survey.is_running && !has_database_open;
        survey.is_running |= has_database_open;

        let mut uses = Vec::new();
        for (path, is_locked) in paths.iter().zip(locks) {
            let unseen_agent = sqlite::unseen_agent(path, &self.install);
            uses.push(DatabaseUse { path, is_in_use: is_locked || are_all_in_use, unseen_agent });
        }
        survey.unseen_agent = uses.iter().find_map(|database| database.unseen_agent.clone());
        if survey.unseen_agent.is_none() {
            let lookalikes = self.install.lookalikes();
            survey.unseen_agent = lookalikes.iter().find_map(|path| sqlite::unseen_agent(path, &self.install));
        }
        uses
    }

    /// Reads one database and adds it to `survey`, or adds a notice of why it could not be read.
    fn add_database(&self, database_use: DatabaseUse, request: Request, legacy: &Legacy, survey: &mut Survey) {
        let DatabaseUse { path, is_in_use, unseen_agent } = database_use;
        if sys::dead_link(path).is_some() {
            return;
        }
        if Stat::of(path).is_ok_and(|file| file.len == 0 && file.kind == Kind::File) {
            survey.notices.push(Notice::warning(Problem::of(SurveyFact::DatabaseIsEmpty { path: path.into() })));
            return;
        }
        match self.read_database(path, request, legacy, survey) {
            Ok((database, mut sessions)) => {
                survey.archive_shares[0] = survey.archive_shares[0].max(database.packs_to);
                survey.databases.push(Database { is_in_use, unseen_agent, ..database });
                if survey.sessions.is_empty() {
                    // Appending would copy the list, and so hold it in memory twice.
                    survey.sessions = sessions;
                } else {
                    survey.sessions.append(&mut sessions);
                }
            }
            // What is read beside an agent that we cannot see may be torn, so any error there counts as a lock.
            Err(error) if unseen_agent.is_some() || sqlite::has_code(&error, &[ErrorCode::DatabaseBusy]) => {
                survey.databases.push(Database {
                    path: path.into(),
                    generation: GENERATIONS[0].name,
                    is_in_use: true,
                    unseen_agent,
                    ..Database::default()
                });
                survey.notices.push(Notice::warning(Problem::of(SurveyFact::DatabaseIsLocked { path: path.into() })));
            }
            Err(error) if reads_only_for_undo(request) => {
                survey.notices.push(Notice::warning(Problem::from(&sqlite::explained(error, path))));
            }
            Err(error) => survey.notices.push(Notice::error(&sqlite::explained(error, path))),
        }
    }

    /// Reads a database and, if the request needs them, its sessions. It adds only notices to `survey`.
    fn read_database(
        &self,
        path: &Path,
        request: Request,
        legacy: &Legacy,
        survey: &mut Survey,
    ) -> Result<(Database, Vec<Session>)> {
        let files = FileState::of(path);
        let setting = survey.snapshots;
        let notices = &mut survey.notices;
        let read = |connection: &Connection| {
            let db = Db::recognise(connection)?;
            let mut database = describe_database(&db, path)?;
            let mut sessions = Vec::new();
            if request.covers(Area::Database) {
                sessions = self.survey_content(&db, &mut database, files, request, legacy, notices)?;
            }
            database.undo = self.survey_undo(&db, path, request, setting, notices);
            self.survey_swept_turns(&db, &mut database, request, notices)?;
            Ok((database, sessions))
        };
        // A list changes nothing, so it may read past damage.
        if request.policy.mode.only_lists { self.readables.of(path).query(read) } else { sqlite::read(path, read) }
    }

    /// Fills in what `database` says about tables and events, and returns the sessions if the request needs them.
    fn survey_content(
        &self,
        db: &Db,
        database: &mut Database,
        files: FileState,
        request: Request,
        legacy: &Legacy,
        notices: &mut Vec<Notice>,
    ) -> Result<Vec<Session>> {
        let policy = request.policy;
        let mut changes = None;
        if request.wants_sessions() {
            changes = Changes::begin(&self.install, &self.marks, db, database, request)?;
        }
        let changed = match &changes {
            Some(changes) => changes.sessions(db)?,
            None => None,
        };
        let weighs_sessions = policy.rules.max_size.is_some() && changed.is_none();
        if weighs_sessions || request.wants_estimates() {
            database.tables = sqlite::table_sizes(&db.schema, events::TABLE)?;
        }
        if request.wants_estimates() {
            db.schema.add_loose_bytes_of_rows(&mut database.tables)?;
        }
        let sweep = if !policy.rules.events.prunes() {
            None
        } else if policy.mode.only_lists {
            // A list prunes nothing, so it holds no session back. It only leaves these events out of its sizes.
            events::redundant(db, &BTreeSet::new())?
        } else {
            held_back::survey_events(&self.install, &self.held_back, db, &database.path, files, notices)?
        };
        if let Some(sweep) = &sweep {
            database.redundant_events = events::measure(db, sweep, &database.tables)?;
        }
        let will_block = request.wants(policy.rules.events == Events::Block, Depth::Everything);
        event_block::survey_event_block(&self.install, db, database, will_block)?;
        if !request.wants_sessions() {
            return Ok(Vec::new());
        }
        let sessions = match changed {
            Some(ids) => sessions::survey_changed(&self.install, db, database, ids, request, legacy)?,
            None => sessions::survey(&self.install, db, database, sweep.as_ref(), request, legacy)?,
        };
        if let Some(mark) = changes.and_then(|changes| changes.next_mark(&sessions)) {
            self.marks.propose(&self.install, &database.path, mark);
        }
        Ok(sessions)
    }
}

/// What a pass needs to know of a database even if it leaves the content alone.
fn describe_database(db: &Db, path: &Path) -> Result<Database> {
    let pages = Pages::read(db.connection)?;
    Ok(Database {
        path: path.into(),
        generation: db.name(),
        untrusted_mount: sys::untrusted_locks(path),
        unseen_wal: sqlite::unseen_wal(path),
        pages,
        has_room_for_rebuild: has_room_for_rebuild(path, &pages),
        hole_bytes: sqlite::hole_bytes(path, &pages),
        wal_bytes: sqlite::wal_len(path),
        bytes_beyond_file: Stat::of(path).map_or(0, |file| pages.total_bytes().saturating_sub(file.len)),
        ..Database::default()
    })
}

/// A rebuild takes two copies of the database, so three leave room to spare.
fn has_room_for_rebuild(database: &Path, pages: &Pages) -> bool {
    let folder = database.parent().unwrap_or(database);
    sys::spare_space(folder).is_ok_and(|spare| spare >= 3 * pages.used_bytes())
}

/// Whether Undo is all that the request could need the databases for.
fn reads_only_for_undo(request: Request) -> bool {
    !request.covers(Area::Database) && !request.policy.rules.purges_snapshots()
}
