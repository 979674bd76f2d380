//! What is wrong with OpenCode's data: the findings of `doctor`, and the paths that `relocate` would change.

mod folders;
mod moves;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rusqlite::Connection;

use crate::agents::Doctor;
use crate::agents::opencode::OpenCode;
use crate::agents::opencode::events::faults::Harm;
use crate::agents::opencode::events::{all_faults, held_back, redundant};
use crate::agents::opencode::restore::strays;
use crate::agents::opencode::salvage::{legacy_rows, mend, readable, replay, stand_ins, unparsable};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::edit::Edit;
use crate::agents::opencode::schema::sessions;
use crate::model::text::{counted, shell_word};
use crate::model::units::Size;
use crate::model::{Ailment, Content, Events, Finding, Losses, Notice, Problem, Relocation, Remedy, Stat};
use crate::sqlite::{self, Depth};
use crate::sys;

/// OpenCode loads a row whole, and several times over.
const GIANT_ROW: Size = Size(25_000_000);
/// What the rules are advised to take out of such a row.
const GIANT_PIECE: Size = Size(10_000_000);

impl Doctor for OpenCode {
    fn find_damage(&self) -> Vec<Result<Option<Problem>>> {
        let damage = |path: &PathBuf| match sqlite::examine(path, Depth::Pages) {
            Err(error) if sqlite::is_corruption(&error) => Ok(Some(Problem::from(&sqlite::explained(error, path)))),
            other => other.map(|()| None).with_context(|| format!("cannot check {} for damage", path.display())),
        };
        self.install.databases().iter().map(damage).collect()
    }

    fn examine(&self, notices: &mut Vec<Notice>) -> Vec<Finding> {
        notices.extend(self.install.absence(false).map(|(notice, _)| notice));
        notices.extend(self.install.dead_links());
        let (mut findings, mut census) = (Vec::new(), Some(Census::default()));
        for path in self.install.databases() {
            if sys::dead_link(&path).is_some() {
                census = None;
                continue;
            }
            match self.examine_database(&path, &mut findings) {
                Ok(found) => census = census.zip(found).map(|(all, found)| all.with(found)),
                Err(error) => {
                    notices.push(Notice::error(&error.context(format!("cannot check {}", path.display()))));
                    census = None;
                }
            }
        }
        notices.extend(self.install.unnamed_databases(&self.install.databases()));
        for path in self.install.lookalikes() {
            let found = sqlite::read(&path, |connection| Census::take(&Db::recognise(connection)?));
            if found.as_ref().is_err_and(sqlite::is_corruption) {
                let what =
                    format!("{} is damaged, and nothing shows that an agent uses it", self.install.home.shown(&path));
                let hint = match self.install.edition.is_fork() {
                    true => {
                        format!("to check it, name it in {} and leave out --home", self.install.edition.variable("DB"))
                    }
                    false => format!("to check or repair it, add --db {}", shell_word(&path.to_string_lossy())),
                };
                notices.push(Notice::warning(Problem::new(what).hint(hint)));
            }
            census = census.zip(found.ok()).map(|(all, found)| all.with(found));
        }
        // That no session has a thing can be said only if every database was read.
        if let Some(census) = census {
            for found in [self.only_in_json(&census), folders::unused_worktrees(&self.install, &census.folders)] {
                findings.extend(found.map_err(|error| notices.push(Notice::error(&error))).unwrap_or_default());
            }
        }
        findings.extend(folders::wrong_owners(&self.install));
        findings
    }

    fn salvage(&self, database: &Path, into: &Connection, events: Events) -> Result<Losses> {
        let losses = mend::salvage(database, into, true)?;
        if !events.prunes() {
            return Ok(losses);
        }
        let db = mend::placed(into)?;
        if let Some(sweep) = redundant(&db, &held_back::find(&db)?)? {
            into.execute(&format!("DELETE FROM {} WHERE rowid IN ({})", sweep.table, sweep.going), [])?;
            sqlite::collect::<_, ()>(into, "PRAGMA incremental_vacuum", [], |_| Ok(()))?;
        }
        Ok(losses)
    }

    fn relocations(&self, relocation: &Relocation) -> Result<(Vec<Content>, Vec<Notice>)> {
        let (mut moves, mut notices) = (Vec::new(), Vec::new());
        for path in self.install.databases().iter().filter(|path| !is_empty(path)) {
            sqlite::unseen_wal(path).map_or(Ok(()), Err)?;
            let found = sqlite::read(path, |connection| moves::find(&Db::recognise(connection)?, path, relocation));
            let (found, said) = found.map_err(|error| sqlite::explained(error, path))?;
            moves.extend(found);
            notices.extend(said);
        }
        Ok((moves, notices))
    }

    fn damage_met(&self) -> Vec<Notice> {
        let warning = |path: &PathBuf| {
            let what = format!("{} is corrupt; this is what can be read", self.install.home.shown(path));
            Notice::warning(Problem::new(what).hint(sqlite::ON_CORRUPTION))
        };
        self.readables.damaged().iter().map(|path| warning(path)).collect()
    }
}

/// The sessions of the databases.
#[derive(Default)]
struct Census {
    ids: HashSet<String>,
    folders: Vec<String>,
}

impl Census {
    fn take(db: &Db) -> Result<Self> {
        let mut census = Self::default();
        for table in db.generations.iter().map(|generation| generation.sessions) {
            let column =
                |name| sqlite::strings::<Vec<_>>(db.connection, &format!("SELECT DISTINCT {name} FROM {table}"), []);
            census.ids.extend(column("id")?);
            census.folders.extend(column("directory")?);
        }
        Ok(census)
    }

    fn with(mut self, other: Self) -> Self {
        self.ids.extend(other.ids);
        self.folders.extend(other.folders);
        self
    }
}

impl OpenCode {
    /// Its sessions, unless it is damaged.
    fn examine_database(&self, path: &Path, findings: &mut Vec<Finding>) -> Result<Option<Census>> {
        let name = self.install.home.shown(path);
        if is_empty(path) {
            let hint = "`restore --backup` puts a backup in its place; else OpenCode starts afresh in it";
            anyhow::bail!(Problem::new("the file is empty").hint(hint));
        }
        let look = |connection: &Connection| {
            let db = mend::placed(connection).or_else(|_| Db::recognise(connection))?;
            let mut found = of_rows(&db, path, &name)?;
            found.extend(folders::moved(&db)?);
            Ok((found, Census::take(&db)?))
        };
        match sqlite::examine(path, Depth::Indexes).and_then(|()| sqlite::read(path, look)) {
            Ok((found, census)) => {
                findings.extend(found);
                Ok(Some(census))
            }
            Err(error) if sqlite::is_corruption(&error) => {
                log::debug!("{name}: {error:#}");
                findings.push(damaged(path, &name));
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    fn only_in_json(&self, census: &Census) -> Result<Vec<Finding>> {
        let only = legacy_rows::legacy_sessions(&self.install, |id| !census.ids.contains(id))?;
        let sessions: BTreeMap<_, _> = only.into_iter().map(|session| (session.info.id, session.info.title)).collect();
        let message =
            format!("Only legacy JSON has {}, which OpenCode no longer reads.", counted(sessions.len(), "session"));
        let finding = Finding::new(
            Ailment::OnlyInLegacyJson,
            self.install.data.path().join("storage"),
            message,
            with_ids("restore", &sessions),
        );
        Ok(Vec::from_iter((!sessions.is_empty()).then(|| finding.of(sessions))))
    }
}

fn is_empty(database: &Path) -> bool {
    Stat::of(database).is_ok_and(|file| file.len == 0) && sqlite::wal_len(database) == 0
}

fn damaged(path: &Path, name: &str) -> Finding {
    let (extent, sessions) = match readable::copy_of(path).context("what it touches cannot be told") {
        Err(error) => (Problem::from(&error).message, Vec::new()),
        Ok((_, Losses { mut sessions, uncounted, .. })) => {
            sessions.retain(|session| !session.id.is_empty());
            let touched = if sessions.is_empty() { "no session".into() } else { counted(sessions.len(), "session") };
            let perhaps = if uncounted.is_empty() { "" } else { " that can be named" };
            (format!("that touches {touched}{perhaps}"), sessions)
        }
    };
    let message = format!("{name} is damaged, and {extent}.");
    let sessions = sessions.into_iter().map(|loss| (loss.id, loss.title.replace(stand_ins::TITLE, "")));
    Finding::new(Ailment::DamagedDatabase, path, message, Remedy::Repair).of(sessions)
}

fn of_rows(db: &Db, path: &Path, name: &str) -> Result<Vec<Finding>> {
    let titled = |ids: Vec<String>| {
        ids.into_iter().map(|id| Ok((id.clone(), sessions::title(db, &id)?))).collect::<Result<BTreeMap<_, _>>>()
    };
    let mut findings = Vec::new();
    let mut found =
        |kind, sessions, message, remedy| findings.push(Finding::new(kind, path, message, remedy).of(sessions));

    let rows = unparsable::find(db)?;
    if !rows.is_empty() {
        let message = format!("OpenCode cannot parse {} in {name}.", counted(rows.len(), "value"));
        let sessions = titled(rows.iter().filter_map(|row| row.session().cloned()).collect())?;
        found(Ailment::UnparsableRows, sessions, message, Remedy::Repair);
    }
    let logged = replay::only_copies(db)?;
    let mut incomplete = Vec::new();
    let mut overwritten = Vec::new();
    for (session, faults) in all_faults(db)? {
        if faults.iter().any(|fault| matches!(fault.harm, Harm::Overwritten { .. } | Harm::Detached { .. })) {
            overwritten.push(session.clone());
        }
        if faults.iter().any(|fault| matches!(fault.harm, Harm::Missing { .. })) && !logged.contains_key(&session) {
            incomplete.push(session);
        }
    }
    if !overwritten.is_empty() {
        let sessions = counted(overwritten.len(), "session");
        let message = format!("In {sessions} of {name}, a row or its copy in the event log has been overwritten.");
        found(Ailment::UnparsableRows, titled(overwritten)?, message, Remedy::Repair);
    }
    if !logged.is_empty() {
        let message = format!("Only the event log of {name} still has {}.", counted(logged.len(), "session"));
        found(Ailment::OnlyInEventLog, logged, message, Remedy::Repair);
    }
    if !incomplete.is_empty() {
        let sessions = counted(incomplete.len(), "session");
        let message = format!("Only the event log of {name} still has some messages or parts of {sessions}.");
        found(Ailment::OnlyInEventLog, titled(incomplete)?, message, Remedy::Repair);
    }
    let stranded = titled(strays::stranded(db)?)?;
    if !stranded.is_empty() {
        let message = format!(
            "Only the 1.x tables of {name} have {}, which OpenCode 2 does not show. That is so of what 1.x wrote after \
             the upgrade, and of what was deleted in OpenCode 2.",
            counted(stranded.len(), "session")
        );
        found(Ailment::OnlyInOldTables, stranded.clone(), message, with_ids("restore", &stranded));
    }
    // Until its import is done, each start of 2.x loads the old rows too.
    let is_importing = db.generations.len() > 1 && (db.current().require_imported)(db).is_err();
    let (read, mut giants) = (db.generations.iter().filter(|it| is_importing || **it == db.current()), BTreeSet::new());
    for table in read.flat_map(|it| [it.messages, it.parts]).filter(|table| db.schema.has_table(table)) {
        let sql = format!("SELECT session_id FROM {table} NOT INDEXED WHERE octet_length(data) > {}", GIANT_ROW.0);
        giants.extend(sqlite::strings::<Vec<_>>(db.connection, &sql, [])?);
    }
    let causes = [
        ("attachments", Some(("--max-attachment-size", Edit::attachments_over(db, GIANT_PIECE)?))),
        ("stored patches", Some(("--max-diff-size", Edit::diffs_over(db, GIANT_PIECE)?))),
        ("text", None),
    ];
    for (cause, rule) in causes {
        let (flag, edits) = rule.filter(|_| !giants.is_empty()).unzip();
        let helped: Option<HashSet<String>> = edits.map(|edits| Edit::sessions(edits, db)).transpose()?;
        let sessions =
            titled(giants.extract_if(.., |id| helped.as_ref().is_none_or(|ids| ids.contains(id))).collect())?;
        let message = format!(
            "In {} of {name}, a row with over {GIANT_ROW} of {cause} can take more memory than OpenCode has.{}",
            counted(sessions.len(), "session"),
            match flag {
                _ if is_importing => " It can be taken out once OpenCode 2 has had the memory to finish its import.",
                None => " A deleted session can still be read in the archive.",
                Some(_) => "",
            }
        );
        let by_rule =
            flag.map(|flag| Remedy::Janitor(format!("clean --only database {flag} {}MB", GIANT_PIECE.0 / 1_000_000)));
        if !sessions.is_empty() {
            found(
                Ailment::GiantRows,
                sessions.clone(),
                message,
                by_rule.unwrap_or_else(|| with_ids("delete", &sessions)),
            );
        }
    }
    Ok(findings)
}

fn with_ids(command: &str, sessions: &BTreeMap<String, String>) -> Remedy {
    Remedy::Janitor(format!("{command} {}", Vec::from_iter(sessions.keys().map(|id| shell_word(id))).join(" ")))
}
