//! What is wrong with OpenCode's data: the findings of `doctor`, and the paths that `relocate` would change.

mod census;
pub mod facts;
mod hidden_sessions;
mod moved_folders;
mod other_machine;
mod owners;
mod parent_folders;
mod relocation;
mod rows;
mod stale_locks;
mod startup;
mod worktrees;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail};
use rusqlite::Connection;

use self::census::Census;
use self::facts::{DatabaseOption, DoctorFact};
use crate::agents::Doctor;
use crate::agents::opencode::OpenCode;
use crate::agents::opencode::events::{self, held_back};
use crate::agents::opencode::salvage::mend::{self, EventLog};
use crate::agents::opencode::salvage::{legacy_rows, readable, stand_ins};
use crate::agents::opencode::schema::database::Db;
use crate::model::text::shell_word;
use crate::model::{Ailment, Content, Events, Failure, Finding, Losses, Notice, Problem, Relocation, Remedy, Stat};
use crate::sqlite::{self, Depth};
use crate::sys;

/// The titles of some sessions, by id.
type Titles = BTreeMap<String, String>;

impl Doctor for OpenCode {
    fn find_damage(&self) -> Vec<Result<Option<Problem>>> {
        self.install.databases().iter().map(|path| damage_to_pages(path)).collect()
    }

    fn examine(&self, notices: &mut Vec<Notice>) -> Vec<Finding> {
        if let Some((notice, _)) = self.install.absence(false) {
            notices.push(notice);
        }
        notices.extend(self.install.dead_links());

        let mut findings = Vec::new();
        let of_databases = self.examine_databases(&mut findings, notices);
        notices.extend(self.install.unnamed_databases(&self.install.databases()));
        let of_lookalikes = self.examine_lookalikes(notices);

        // That something belongs to no session can be said only if every database was read.
        if let Some(mut census) = of_databases
            && let Some(of_lookalikes) = of_lookalikes
        {
            census.add(of_lookalikes);
            match self.only_in_legacy_json(&census) {
                Ok(finding) => findings.extend(finding),
                Err(error) => notices.push(Notice::error(&error)),
            }
            match worktrees::find_unused(&self.install, &census.folders) {
                Ok(unused) => findings.extend(unused),
                Err(error) => notices.push(Notice::error(&error)),
            }
        }
        match stale_locks::find(&self.install) {
            Ok(locks) => findings.extend(locks),
            Err(error) => notices.push(Notice::error(&error)),
        }
        findings.extend(owners::find_wrong_owners(&self.install));
        findings
    }

    fn salvage(&self, database: &Path, into: &Connection, events: Events) -> Result<Losses> {
        let losses = mend::salvage(database, into, EventLog::Copy)?;
        if events.prunes() {
            prune_salvaged_copy(into)?;
        }
        Ok(losses)
    }

    fn relocations(&self, relocation: &Relocation) -> Result<(Vec<Content>, Vec<Notice>)> {
        let mut changes = Vec::new();
        let mut notices = Vec::new();
        for path in self.install.databases().iter().filter(|path| !is_empty(path)) {
            if let Some(problem) = sqlite::unseen_wal(path) {
                return Err(problem.into());
            }
            let read = |connection: &Connection| {
                relocation::find(&self.install, &Db::recognise(connection)?, path, relocation)
            };
            let found = sqlite::read(path, read).map_err(|error| sqlite::explained(error, path))?;
            changes.extend(found.changes);
            notices.extend(found.notices);
        }
        Ok((changes, notices))
    }

    fn damage_met(&self) -> Vec<Notice> {
        let mut warnings = Vec::new();
        for path in self.readables.damaged() {
            let database = self.install.home.shown(&path);
            warnings.push(Notice::warning(Problem::of(DoctorFact::ReadPastCorruption { database })));
        }
        warnings
    }
}

impl OpenCode {
    /// Examines each of the agent's databases. Returns their sessions, unless one of them could not be read.
    fn examine_databases(&self, findings: &mut Vec<Finding>, notices: &mut Vec<Notice>) -> Option<Census> {
        let mut census = Census::default();
        let mut is_complete = true;
        for path in self.install.databases() {
            if sys::dead_link(&path).is_some() {
                is_complete = false;
                continue;
            }
            match self.examine_database(&path, findings) {
                Ok(Some(sessions)) => census.add(sessions),
                Ok(None) => is_complete = false,
                Err(error) => {
                    notices.push(Notice::error(&error.context(Failure::CannotCheck(path.display().to_string()))));
                    is_complete = false;
                }
            }
        }
        is_complete.then_some(census)
    }

    /// Examines one database. Returns its sessions, unless it is damaged.
    fn examine_database(&self, path: &Path, findings: &mut Vec<Finding>) -> Result<Option<Census>> {
        let name = self.install.home.shown(path);
        if is_empty(path) {
            bail!(Problem::of(DoctorFact::FileIsEmpty));
        }
        let read = |connection: &Connection| {
            let db = mend::recognise_leniently(connection).or_else(|_| Db::recognise(connection))?;
            let mut found = rows::find(&db, path, &name)?;
            found.extend(startup::find(&db, path, &name)?);
            // `relocate` mends the other findings, and it refuses a database in the middle of an import.
            if Db::recognise(connection).is_ok() {
                found.extend(moved_folders::find(&db)?);
                found.extend(hidden_sessions::find(&self.install, &db)?);
                found.extend(other_machine::find(&self.install, &db)?);
            }
            Ok((found, Census::take(&db)?))
        };
        match sqlite::examine(path, Depth::Indexes).and_then(|()| sqlite::read(path, read)) {
            Ok((found, census)) => {
                findings.extend(found);
                Ok(Some(census))
            }
            Err(error) if sqlite::is_corruption(&error) => {
                log::debug!("{name}: {error:#}");
                findings.push(finding_of_damage(path, name));
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    /// Reads the files that look like the agent's databases although nothing shows that it uses them. Returns their
    /// sessions, unless one of them could not be read.
    fn examine_lookalikes(&self, notices: &mut Vec<Notice>) -> Option<Census> {
        let mut census = Census::default();
        let mut is_complete = true;
        for path in self.install.lookalikes() {
            match sqlite::read(&path, |connection| Census::take(&Db::recognise(connection)?)) {
                Ok(sessions) => census.add(sessions),
                Err(error) => {
                    is_complete = false;
                    if sqlite::is_corruption(&error) {
                        notices.push(self.warning_of_damaged_lookalike(&path));
                    }
                }
            }
        }
        is_complete.then_some(census)
    }

    fn warning_of_damaged_lookalike(&self, path: &Path) -> Notice {
        let edition = self.install.edition;
        let named_by = if edition.is_fork() {
            DatabaseOption::Variable(edition.variable("DB"))
        } else {
            DatabaseOption::Flag(path.into())
        };
        let database = self.install.home.shown(path);
        Notice::warning(Problem::of(DoctorFact::LookalikeIsDamaged { database, named_by }))
    }

    /// The finding about the sessions of legacy JSON that no database has, if there are any.
    fn only_in_legacy_json(&self, census: &Census) -> Result<Option<Finding>> {
        let sessions = legacy_rows::legacy_sessions(&self.install, |id| !census.ids.contains(id))?;
        let titles: Titles =
            sessions.iter().map(|session| (session.info.id.clone(), session.info.title.clone())).collect();
        if titles.is_empty() {
            return Ok(None);
        }
        let folder = self.install.data.path().join("storage");
        let fact = DoctorFact::SessionsOnlyInLegacyJson { sessions: titles.len() };
        let remedy = command_on_sessions("restore", &titles);
        Ok(Some(Finding::new(Ailment::OnlyInLegacyJson, folder, fact, remedy).of(titles)))
    }
}

/// Reads every page of a database. Returns what is damaged, if anything is.
fn damage_to_pages(path: &Path) -> Result<Option<Problem>> {
    match sqlite::examine(path, Depth::Pages) {
        Ok(()) => Ok(None),
        Err(error) if sqlite::is_corruption(&error) => Ok(Some(Problem::from(&sqlite::explained(error, path)))),
        Err(error) => Err(error.context(Failure::CannotCheckForDamage(path.display().to_string()))),
    }
}

/// Removes the redundant events from a salvaged copy, and gives their pages back.
fn prune_salvaged_copy(copy: &Connection) -> Result<()> {
    let db = mend::recognise_leniently(copy)?;
    let held_back = held_back::find(&db)?;
    let Some(sweep) = events::redundant(&db, &held_back)? else { return Ok(()) };
    copy.execute(&format!("DELETE FROM {} WHERE rowid IN ({})", sweep.table, sweep.going), [])?;
    // This pragma frees pages only for as long as its rows are read.
    sqlite::collect::<_, ()>(copy, "PRAGMA incremental_vacuum", [], |_| Ok(()))?;
    Ok(())
}

fn is_empty(database: &Path) -> bool {
    Stat::of(database).is_ok_and(|file| file.len == 0) && sqlite::wal_len(database) == 0
}

/// Salvages a private copy of a damaged database, to tell which sessions the damage touches.
fn finding_of_damage(path: &Path, database: String) -> Finding {
    let losses = match readable::copy_of(path) {
        Ok(copy) => copy.losses,
        Err(error) => {
            let fact = DoctorFact::DamagedToUnknownExtent { database, cause: Problem::from(&error) };
            return Finding::new(Ailment::DamagedDatabase, path, fact, Remedy::Repair);
        }
    };
    let mut titles = Titles::new();
    for session in losses.sessions.into_iter().filter(|session| !session.id.is_empty()) {
        // The title of a stand-in is ours, and would not help the user to recognise the session.
        titles.insert(session.id, session.title.replace(stand_ins::TITLE, ""));
    }
    let fact = DoctorFact::Damaged { database, sessions: titles.len(), may_touch_more: !losses.uncounted.is_empty() };
    Finding::new(Ailment::DamagedDatabase, path, fact, Remedy::Repair).of(titles)
}

/// The remedy of running one of our commands with the ids of these sessions.
fn command_on_sessions(command: &str, sessions: &Titles) -> Remedy {
    let ids: Vec<_> = sessions.keys().map(|id| shell_word(id)).collect();
    Remedy::Janitor(format!("{command} {}", ids.join(" ")))
}

fn command_to_relocate(old: &str, new: &str) -> Remedy {
    Remedy::Janitor(format!("relocate {} {}", shell_word(old), shell_word(new)))
}
