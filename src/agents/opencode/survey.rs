//! Reading everything that the plan needs, and nothing that it does not.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::database::Db;
use super::imported::OldCopies;
use super::legacy::{self, Legacy};
use super::removal::{Edit, Removal};
use super::snapshots::{self, Needs};
use super::{OpenCode, events, logs, sessions, v1};
use crate::agents::AgentId;
use crate::apply::database::explained;
use crate::error::Problem;
use crate::fs::{self, Item, Stat};
use crate::plan::{Area, Events};
use crate::sqlite::{self, Pages};
use crate::survey::{
    Database, Depth, Expiry, Leftover, Notice, Pile, Request, Session, SnapshotStore, StoreUse, Survey,
};
use crate::text::counted;
use crate::units::{self, Age, DAY, HOUR};

/// git writes to a pack all the time while it makes it.
const PACK_IS_ABANDONED: Age = Age(HOUR);
/// A database that seems untouched for this long says more about the clock than about its sessions.
const IMPLAUSIBLE_SILENCE: Age = Age(5 * 365 * DAY);

/// Files that may belong to no session. Each database strikes off what it has.
struct Suspects {
    stores: Needs,
    diffs: HashSet<String>,
    legacy_sessions: HashSet<String>,
    /// False once a database could not be read, or if there is none: then nothing is an orphan.
    is_conclusive: bool,
}

impl Suspects {
    fn consult(&mut self, db: &Db, request: Request, pin: Option<&'static str>) -> Result<()> {
        self.stores.consult(db, request.wants(request.policy.purges_snapshots(), Depth::Everything), pin)?;
        for ids in [&mut self.diffs, &mut self.legacy_sessions] {
            for id in ids.clone() {
                if db.generation_of(&id)?.is_some() {
                    ids.remove(&id);
                }
            }
        }
        Ok(())
    }
}

impl OpenCode {
    /// By its locks on a database, or by a log that it has open.
    pub(super) fn is_running(&self) -> bool {
        self.databases().iter().any(|path| sqlite::is_locked(path).unwrap_or(false))
            || logs::survey(&self.data).is_ok_and(|(_, has_writer)| has_writer)
    }

    pub(super) fn take_survey(&self, request: Request) -> Survey {
        let (policy, mut survey) = (request.policy, Survey::new(AgentId::Opencode));
        let (absence, is_its_home) =
            self.absence(policy.precedes_start).map_or((None, true), |(notice, is_home)| (Some(notice), is_home));
        survey.notices.extend(absence);
        for missing in self.home.databases.iter().filter(|path| !path.exists() && !policy.precedes_start) {
            survey.notices.push(Notice::error(&anyhow!("--db {} does not exist", missing.display())));
        }
        let found = logs::survey(&self.data);
        (survey.logs, survey.is_running) =
            if policy.covers(Area::Logs) { survey.or_report(found) } else { found.unwrap_or_default() };

        // Files are listed before the databases are read, so that a session that starts meanwhile is seen.
        let stores = if policy.covers(Area::Snapshots) { survey.or_report(self.stores()) } else { Vec::new() };
        let legacy = Legacy::list(&self.data).map_err(anyhow::Error::from);
        let diffs = policy.covers(Area::Output).then(|| Ok(legacy::diffs_folder(&self.data).names()?));
        let diffs = survey.or_report(diffs.unwrap_or(Ok(Vec::new())));
        let is_conclusive = legacy.is_ok();
        let legacy = survey.or_report(legacy);
        let mut suspects = Suspects {
            stores: Needs::of(&stores),
            diffs: diffs
                .iter()
                .filter_map(|name| name.strip_suffix(".json"))
                .filter(|id| id.starts_with("ses_") && !legacy.0.contains_key(*id))
                .map(str::to_owned)
                .collect(),
            legacy_sessions: legacy.0.keys().cloned().collect(),
            is_conclusive,
        };
        self.survey_databases(request, &legacy, &mut suspects, &mut survey);
        self.survey_stores(request, stores, &legacy, &mut suspects, &mut survey);
        self.survey_leftovers(request, &suspects, &mut survey);

        if policy.covers(Area::Config) && is_its_home {
            let is_v2 = survey.databases.iter().any(|database| database.generation != v1::GENERATION.name);
            let (file, notices) = survey.or_report(self.snapshot_setting(is_v2));
            survey.snapshots_on_in = file;
            survey.notices.extend(notices);
        }
        survey
    }

    fn survey_databases(&self, request: Request, legacy: &Legacy, suspects: &mut Suspects, survey: &mut Survey) {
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
            let consult = |connection: &rusqlite::Connection| match sqlite::Schema::read(connection)?
                .tables()
                .any(|table| table.starts_with("session"))
            {
                true => suspects.consult(
                    &Db::recognise(connection)?,
                    request,
                    Some("a database that was not named with --db has sessions in it"),
                ),
                false => Ok(()),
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
            database.redundant_events = events::measure(db, sweep, &mut database.tables)?;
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

    /// What each cut would take, after those that the policy makes before it.
    fn measure_cuts(&self, db: &Db, request: Request, legacy: &Legacy, all: &mut [Session]) -> Result<()> {
        let policy = request.policy;
        let wants_trim = request.wants(policy.trim_compacted || !policy.chosen.trim.is_empty(), Depth::Sessions);
        let with_output: HashSet<String> =
            if wants_trim && db.has(&v1::GENERATION) { Edit::compacted_output().sessions(db)? } else { HashSet::new() };
        let diff_limit =
            policy.max_diff_size.or((request.depth == Depth::Everything).then_some(crate::scan::SUGGESTED_DIFF_SIZE));
        let mut with_diffs = HashSet::new();
        for edit in diff_limit.map(|limit| Edit::diffs_over(db, limit)).transpose()?.unwrap_or_default() {
            with_diffs.extend(edit.sessions::<Vec<_>>(db)?);
        }
        for session in all {
            let (id, mut generations) = (&session.info.id, db.generations.clone());
            if request.wants(policy.drop_imported, Depth::Everything) {
                let copies = OldCopies::of(db, &self.data, legacy, id)?;
                session.old_copy = copies.verdict()?;
                generations.retain(|generation| {
                    !(policy.drop_imported && copies.drops_rows && **generation == v1::GENERATION)
                });
            }
            let trim = wants_trim.then(|| Removal::trim(db, id, &generations, with_output.contains(id))).transpose()?;
            session.trimmable = trim.as_ref().map(Removal::measure).transpose()?.unwrap_or_default();
            let Some(limit) = diff_limit else { continue };
            let edits = if with_diffs.contains(id) && generations.len() == db.generations.len() {
                Edit::diffs_over(db, limit)?
            } else {
                Vec::new()
            };
            let mut strip = trim
                .filter(|_| policy.trim_compacted)
                .unwrap_or_else(|| Removal::of_edits(db, id, Vec::new()))
                .then_edit(edits);
            strip.files.extend(legacy::diff_file(&self.data, id)?.filter(|file| file.stat.len > limit.0));
            session.oversized_diff_bytes = strip.measure()?.bytes;
        }
        Ok(())
    }

    fn survey_stores(
        &self,
        request: Request,
        stores: Vec<Item>,
        legacy: &Legacy,
        suspects: &mut Suspects,
        survey: &mut Survey,
    ) {
        let consulted = self.consult_files(&mut suspects.stores, legacy, &suspects.legacy_sessions);
        if consulted.is_err() || !suspects.is_conclusive {
            suspects.stores.pin_all("it is not known which sessions need it");
        }
        survey.or_report(consulted);
        let pile = |what, expiry, leftovers| Pile {
            area: Area::Snapshots,
            category: "snapshots",
            what,
            expiry,
            needs_idle_agent: false,
            leftovers,
        };
        let mut packs = Vec::new();
        for Item { place, .. } in stores {
            let needed_by = suspects.stores.0[&*place.name()];
            let mut own_packs = survey.or_report(snapshots::temporary_packs(&place));
            let may_go = needed_by == StoreUse::Nothing
                || (needed_by == StoreUse::Sessions
                    && request.wants(request.policy.purges_snapshots(), Depth::Everything));
            let abandoned = own_packs
                .iter()
                .filter(|pack| PACK_IS_ABANDONED.has_passed(pack.modified, units::now()))
                .map(|pack| pack.bytes)
                .sum();
            let bytes = if may_go { place.usage().freeable.saturating_sub(abandoned) } else { 0 };
            survey.stores.push(SnapshotStore { place, bytes, needed_by });
            packs.append(&mut own_packs);
        }
        survey.piles.push(pile("abandoned git pack", Expiry::After(PACK_IS_ABANDONED), packs));
        let trash =
            self.data.join("snapshot").list_named(|name| name.starts_with(snapshots::TRASH_PREFIX)).unwrap_or_default();
        survey.piles.push(pile(
            "rest of a removed store",
            Expiry::Now,
            trash.into_iter().map(Leftover::from).collect(),
        ));
    }

    fn survey_leftovers(&self, request: Request, suspects: &Suspects, survey: &mut Survey) {
        if request.policy.covers(Area::Output) {
            let piles = survey.or_report(self.spilled_output());
            survey.piles.extend(piles);
            let orphans = suspects
                .diffs
                .iter()
                .filter(|_| suspects.is_conclusive)
                .filter_map(|id| legacy::diff_file(&self.data, id).ok()?);
            let mut leftovers: Vec<_> = orphans.map(Leftover::from).collect();
            leftovers.sort_by(|a, b| a.place.cmp(&b.place));
            survey.piles.push(Pile {
                area: Area::Output,
                category: "storage",
                what: "diff of a session that is gone",
                expiry: Expiry::Now,
                needs_idle_agent: false,
                leftovers,
            });
        }
        if request.wants(request.policy.covers(Area::Caches), Depth::Everything) {
            let piles = survey.or_report(self.caches(survey.is_running));
            survey.piles.extend(piles);
        }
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
