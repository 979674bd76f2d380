//! The survey of each database: its pages, its events and its sessions.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::agents::opencode::database::Db;
use crate::agents::opencode::legacy::Legacy;
use crate::agents::opencode::{OpenCode, events, sessions, v1};
use crate::apply::database::explained;
use crate::error::Problem;
use crate::fs::{self, Stat};
use crate::plan::{Area, Events};
use crate::sqlite::{self, Pages};
use crate::survey::{Database, Depth, Notice, Request, Session, Survey};
use crate::text::counted;
use crate::units::{self, Age, DAY};

use super::Suspects;

/// A database that seems untouched for this long says more about the clock than about its sessions.
const IMPLAUSIBLE_SILENCE: Age = Age(5 * 365 * DAY);

impl OpenCode {
    pub(super) fn survey_databases(
        &self,
        request: Request,
        legacy: &Legacy,
        suspects: &mut Suspects,
        survey: &mut Survey,
    ) {
        let paths = self.databases();
        let locks: Vec<bool> = paths.iter().map(|path| sqlite::is_locked(path).unwrap_or(false)).collect();
        // A process that has a log open and no database may be about to open any of them.
        let all_in_use = survey.is_running && !locks.contains(&true);
        survey.is_running |= locks.contains(&true);
        suspects.is_conclusive &= !paths.is_empty() || !legacy.0.is_empty();
        let has_suspects = !suspects.stores.0.is_empty() || !suspects.diffs.is_empty();
        if !request.policy.covers(Area::Database) && !has_suspects {
            return;
        }
        for (path, is_locked) in paths.iter().zip(locks) {
            if Stat::of(path).is_ok_and(|file| file.len == 0 && file.kind == fs::Kind::File) {
                suspects.is_conclusive = false;
                survey.notices.push(Notice::warning(Problem::new(format!(
                    "{} is empty (zero bytes), and is left as it is",
                    path.display()
                ))));
                continue;
            }
            let read = sqlite::read(path, |connection| {
                let db = Db::recognise(connection)?;
                suspects.consult(&db, request, None)?;
                self.survey_database(&db, path, request, legacy)
            });
            match read {
                Ok((database, mut sessions)) => {
                    survey.notices.extend(distrust_clock(path, request, &mut sessions));
                    survey.databases.push(Database { is_in_use: is_locked || all_in_use, ..database });
                    survey.sessions.append(&mut sessions);
                }
                Err(error) if sqlite::has_code(&error, &[rusqlite::ErrorCode::DatabaseBusy]) => {
                    suspects.is_conclusive = false;
                    survey.databases.push(Database {
                        path: path.clone(),
                        generation: v1::GENERATION.name,
                        is_in_use: true,
                        ..Database::default()
                    });
                    survey.notices.push(Notice::warning(Problem::new(format!(
                        "{} is locked by another process, and could not be read",
                        path.display()
                    ))));
                }
                Err(error) => {
                    suspects.is_conclusive = false;
                    survey.notices.push(Notice::error(&explained(error, path)));
                }
            }
        }
        for path in self.possible_databases(&paths).iter().filter(|_| has_suspects) {
            let consult = |connection: &rusqlite::Connection| {
                if !sqlite::Schema::read(connection)?.tables().any(|table| table.starts_with("session")) {
                    return Ok(());
                }
                let pin = "a database that was not named with --db has sessions in it";
                suspects.consult(&Db::recognise(connection)?, request, Some(pin))
            };
            suspects.is_conclusive &= sqlite::read(path, consult).is_ok();
        }
        if request.policy.drop_imported && !suspects.legacy_sessions.is_empty() {
            let only_copies = counted(suspects.legacy_sessions.len(), "session");
            survey.notices.push(Notice::note(Problem::new(format!(
                "the legacy JSON of {only_copies} stays: it is in no database, so it is the only copy"
            ))));
        }
    }

    fn survey_database(
        &self,
        db: &Db,
        path: &Path,
        request: Request,
        legacy: &Legacy,
    ) -> Result<(Database, Vec<Session>)> {
        let policy = request.policy;
        let mut database = Database {
            path: path.into(),
            generation: db.name(),
            untrusted_mount: fs::untrusted_locks(path),
            unseen_wal: sqlite::unseen_wal(path),
            pages: Pages::read(db.connection)?,
            wal_bytes: sqlite::wal_len(path),
            ..Database::default()
        };
        if !policy.covers(Area::Database) {
            return Ok((database, Vec::new()));
        }
        if request.wants(policy.max_size.is_some(), Depth::Everything) {
            database.tables = sqlite::table_sizes(&db.schema, events::TABLE)?;
        }
        let sweep = events::redundant(db)?.filter(|_| policy.events == Events::Prune);
        if let Some(sweep) = &sweep {
            database.redundant_events = events::measure(db, sweep, &database.tables)?;
        }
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
                || ["session", "session_v2", "blob", "event", "event_sequence"].contains(&table)
        };
        let owned: u64 = database.tables.iter().filter(|table| is_owned(&table.name)).map(|table| table.bytes).sum();
        database.conversation_bytes = owned.saturating_sub(database.redundant_events.bytes);

        let (source, mut holds, mut all): (Arc<Path>, _, _) = (path.into(), sessions::holds(db, None)?, Vec::new());
        for id in sessions::ids(db)? {
            let Some(info) = sessions::info(db, &id)? else { continue };
            let (size, hold) = (sizes.remove(&id).unwrap_or_default(), holds.remove(&id));
            all.push(Session { hold, ..Session::new(info, source.clone(), size) });
        }
        self.measure_cuts(db, request, legacy, &mut all)?;
        Ok((database, all))
    }
}

/// With a clock that is years ahead, every session would look old.
fn distrust_clock(database: &Path, request: Request, sessions: &mut [Session]) -> Option<Notice> {
    request.policy.older_than.or(request.policy.subagents_older_than)?;
    let written = Stat::of(database).ok()?.modified;
    IMPLAUSIBLE_SILENCE.has_passed(written, units::now()).then(|| {
        sessions.iter_mut().for_each(|session| session.hold = Some("the clock cannot be trusted"));
        let problem = Problem::new(format!(
            "the clock is years ahead of {}, last written on {}, so no rule deletes from it",
            database.display(),
            units::day(written)
        ));
        Notice::warning(problem.hint("check the clock; if it is right, `touch` the file"))
    })
}
