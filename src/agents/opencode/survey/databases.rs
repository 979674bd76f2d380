//! The survey of each database: its pages, its events and its sessions.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::cuts;
use crate::agents::opencode::OpenCode;
use crate::agents::opencode::events::{self, event_block, held_back};
use crate::agents::opencode::install::legacy::Legacy;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::facts::Hold;
use crate::agents::opencode::schema::generations::GENERATIONS;
use crate::agents::opencode::schema::sessions;
use crate::agents::opencode::snapshots::swept;
use crate::archive::{packed_share, spread};
use crate::model::{Area, Database, Depth, Events, Notice, Pages, Problem, Request, Session, Snapshots, Stat, Survey};
use crate::sqlite::{self, FileState};
use crate::sys;

impl OpenCode {
    pub(super) fn survey_databases(&self, request: Request, legacy: &Legacy, survey: &mut Survey) {
        let only_lists = request.policy.mode.only_lists;
        let paths = if only_lists { self.install.readable_databases() } else { self.install.databases() };
        let locks: Vec<bool> = paths.iter().map(|path| sqlite::may_be_locked(path)).collect();
        let has_database_open = locks.contains(&true) || self.install.has_database_open();
        // A process that has a log open and no database may be about to open any of them.
        let all_in_use = survey.is_running && !has_database_open;
        let unseen: Vec<_> = paths.iter().map(|path| sqlite::unseen_agent(path, &self.install)).collect();
        survey.is_running |= has_database_open;
        survey.unseen_agent = unseen.iter().flatten().next().cloned();
        if survey.unseen_agent.is_none() {
            survey.unseen_agent =
                self.install.lookalikes().iter().find_map(|path| sqlite::unseen_agent(path, &self.install));
        }
        let (rules, snapshots) = (&request.policy.rules, survey.snapshots);
        let is_only_for_undo = !request.covers(Area::Database) && !rules.purges_snapshots();
        let may_rearm = rules.snapshots == Snapshots::Enable && rules.looks_after_undo();
        if is_only_for_undo && !snapshots.ends_off() && !may_rearm {
            return;
        }
        if request.covers(Area::Database) {
            survey.notices.extend(self.install.unnamed_databases(&paths));
        }
        for ((path, is_locked), unseen_agent) in paths.iter().zip(locks).zip(unseen) {
            if sys::dead_link(path).is_some() {
                continue;
            }
            if Stat::of(path).is_ok_and(|file| file.len == 0 && file.kind == crate::model::Kind::File) {
                let what = format!("{} is empty (zero bytes), and is left as it is", path.display());
                survey.notices.push(Notice::warning(Problem::new(what)));
                continue;
            }
            let files = FileState::of(path);
            let read = |connection: &rusqlite::Connection| {
                let (db, notices) = (Db::recognise(connection)?, &mut survey.notices);
                let (mut database, sessions) = self.survey_database(&db, path, files, request, legacy, notices)?;
                database.undo = self.survey_undo(&db, path, request, snapshots, notices);
                Ok((database, sessions))
            };
            let found = if only_lists { self.readables.of(path).query(read) } else { sqlite::read(path, read) };
            match found {
                Ok((database, mut sessions)) => {
                    survey.archive_shares[0] = survey.archive_shares[0].max(database.packs_to);
                    survey.databases.push(Database { is_in_use: is_locked || all_in_use, unseen_agent, ..database });
                    match survey.sessions.is_empty() {
                        // Appending would hold them all twice.
                        true => survey.sessions = sessions,
                        false => survey.sessions.append(&mut sessions),
                    }
                }
                // What is read beside an agent that we cannot see may be torn.
                Err(error)
                    if unseen_agent.is_some() || sqlite::has_code(&error, &[rusqlite::ErrorCode::DatabaseBusy]) =>
                {
                    let generation = GENERATIONS[0].name;
                    survey.databases.push(Database {
                        path: path.clone(),
                        generation,
                        is_in_use: true,
                        unseen_agent,
                        ..Database::default()
                    });
                    let what = format!("{} is locked by another process, and could not be read", path.display());
                    survey.notices.push(Notice::warning(Problem::new(what)));
                }
                Err(error) if is_only_for_undo => {
                    survey.notices.push(Notice::warning(Problem::from(&sqlite::explained(error, path))));
                }
                Err(error) => survey.notices.push(Notice::error(&sqlite::explained(error, path))),
            }
        }
    }

    fn survey_database(
        &self,
        db: &Db,
        path: &Path,
        files: FileState,
        request: Request,
        legacy: &Legacy,
        notices: &mut Vec<Notice>,
    ) -> Result<(Database, Vec<Session>)> {
        let policy = request.policy;
        let pages = Pages::read(db.connection)?;
        let mut database = Database {
            path: path.into(),
            generation: db.name(),
            untrusted_mount: sys::untrusted_locks(path),
            unseen_wal: sqlite::unseen_wal(path),
            pages,
            hole_bytes: sqlite::hole_bytes(path, &pages),
            wal_bytes: sqlite::wal_len(path),
            ..Database::default()
        };
        if policy.rules.purges_snapshots() && policy.rules.bounds_snapshots() {
            let swept =
                swept::find(db, &self.install.data, None, |doubt| notices.push(Notice::note(doubt)))?.into_iter();
            database.swept_sessions = swept.map(|(project, sessions)| (project, sessions.len() as u64)).collect();
        }
        if !policy.rules.covers(Area::Database) {
            return Ok((database, Vec::new()));
        }
        let is_estimating = request.depth == Depth::Estimate && policy.removes_content();
        if request.wants(policy.rules.max_size.is_some() || is_estimating, Depth::Everything) {
            database.tables = sqlite::table_sizes(&db.schema, events::TABLE)?;
        }
        let sweep = match policy.rules.events.prunes() {
            false => None,
            // A list only leaves these events out of the sizes that it shows.
            true if policy.mode.only_lists => events::redundant(db, &BTreeSet::new())?,
            true => held_back::survey_events(&self.install, &self.held_back, db, path, files, notices)?,
        };
        if let Some(sweep) = &sweep {
            database.redundant_events = events::measure(db, sweep, &database.tables)?;
        }
        event_block::survey_event_block(
            &self.install,
            db,
            &mut database,
            request.wants(policy.rules.events == Events::Block, Depth::Everything),
        )?;
        if !request.wants_sessions() {
            return Ok((database, Vec::new()));
        }
        let mut sizes = sessions::sizes(db)?;
        for (aggregate, rows) in events::by_aggregate(db, sweep.as_ref())? {
            if events::are_orphans(db, &aggregate)? {
                database.orphan_events.push((aggregate, rows));
            } else {
                *sizes.entry(aggregate).or_default() += rows;
            }
        }
        let is_owned = |table: &str| {
            sessions::OWNED_TABLES.contains(&table)
                || db.generations.iter().any(|generation| generation.sessions == table)
                || ["blob", "event", "event_sequence"].contains(&table)
        };
        let owned: u64 = database.tables.iter().filter(|table| is_owned(&table.name)).map(|table| table.bytes).sum();
        database.conversation_bytes = owned.saturating_sub(database.redundant_events.bytes);

        let (source, mut holds, ids) = (Arc::<Path>::from(path), sessions::holds(db, None)?, sessions::ids(db)?);
        let (mut all, shelved) = (Vec::with_capacity(ids.len()), sessions::shelved(db)?);
        let spoken_in = sessions::spoken_in(db)?;
        for id in ids {
            let Some(info) = sessions::info(db, &id)? else { continue };
            let (size, hold) = (sizes.remove(&id).unwrap_or_default(), holds.remove(&id));
            all.push(Session {
                hold: hold.map(Hold::remark),
                is_shared: hold == Some(Hold::Shared),
                is_empty: !spoken_in.contains(&id),
                is_shelved: shelved.contains(&id),
                ..Session::new(info, source.clone(), size)
            });
        }
        cuts::measure_cuts(&self.install, db, request, legacy, &mut all)?;
        database.packs_to =
            packed_share(spread(&all).filter_map(|session| sessions::sample(db, &session.info.id).ok()));
        Ok((database, all))
    }
}
