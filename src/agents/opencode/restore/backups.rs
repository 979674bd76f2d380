//! Putting a whole backup back, into the database that it came from and no other.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::agents::Replacement;
use crate::agents::opencode::config::setting;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::{sessions, turns};
use crate::agents::opencode::snapshots;
use crate::agents::opencode::undo::bookmark::{self, UnsavedBookmarks};
use crate::agents::opencode::undo::restored;
use crate::archive::{Archive, Lineage, backup};
use crate::model::names::origin_of_backup;
use crate::model::{Notice, Problem};
use crate::sqlite;

pub fn is_source_of_backup(install: &Install, backup: &Path) -> bool {
    let name = backup.file_name().unwrap_or_default().to_string_lossy();
    origin_of_backup(&name).is_some_and(|(label, _)| database_with(install, label).is_some())
}

pub fn put_backup_back(
    install: &Install,
    archive: &Archive,
    unsaved_bookmarks: &UnsavedBookmarks,
    file: &Path,
    run: crate::agents::RunContext,
) -> Result<Replacement> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let (label, made) = origin_of_backup(&name).unzip();
    let database = database_labelled(install, label).with_context(|| {
        Problem::new(format!("the name {name} does not say which database here it is a backup of"))
            .hint("name that one with --db")
    })?;
    let are_snapshots_off = setting::are_snapshots_off(install);
    let replacing = sqlite::open_for_replacing(run.lock, &database, install)?;
    bookmark::reset_bookmarks(install, unsaved_bookmarks)?;
    let (lineage, history) = (Lineage::read(&install.home.own), snapshots::store_history(install, archive));
    // Its name and this home's journal agree that it is a backup of this very database.
    let is_proven =
        made.is_some_and(|run| lineage.has(run)) && label == Some(&backup::label(&install.janitors_home, &database));
    let is_strangers = made.is_some_and(|run| lineage.excludes(run));
    let (made, mut warnings) = (made.filter(|_| !is_strangers), BTreeSet::new());
    let mut while_off = None;
    let prepare = |copy: &rusqlite::Connection| {
        let db = Db::recognise(copy)
            .with_context(|| format!("{} is not a backup of an OpenCode database", file.display()))?;
        if !is_proven {
            require_related(&db, &database, is_strangers)?;
        }
        let armed = snapshots::armed_sessions(&db)?;
        let mut harmful = armed.iter().filter(|session| !history.has_snapshots(&session.project_id, made));
        harmful.try_for_each(|session| {
            warnings.insert(session.project.clone());
            turns::disarm_restored(&db, &session.id, None).map(drop)
        })?;
        if are_snapshots_off {
            while_off = restored::disarm_restored_database(install, &db)?;
        }
        Ok(())
    };
    let saved = backup::restore(file, &database, replacing, &install.janitors_home, run.id, prepare)?;
    let warnings = warnings.iter().map(|project| snapshots::undo_is_disarmed(project)).chain(while_off);
    let notices = warnings.map(Notice::warning).collect();
    Ok(Replacement { database, saved, notices })
}

fn usual_database(install: &Install) -> PathBuf {
    install.data.path().join(install.edition.file("db"))
}

fn database_with(install: &Install, label: &str) -> Option<PathBuf> {
    let usual = install.data.path().is_dir().then(|| usual_database(install));
    let mut known = install.readable_databases().into_iter().chain(install.home.databases.clone()).chain(usual);
    known.find(|path| backup::label(&install.janitors_home, path) == label)
}

fn database_labelled(install: &Install, label: Option<&str>) -> Option<PathBuf> {
    let (databases, named) = (install.databases(), &install.home.databases);
    let Some(label) = label else {
        return match (&named[..], &databases[..]) {
            ([only], _) | ([], [only]) => Some(only.clone()),
            ([], []) => Some(usual_database(install)),
            _ => None,
        };
    };
    // The same file has another label where it is mounted elsewhere.
    let (name, is_outside) = label.rsplit_once('@').map_or((label, false), |(name, _)| (name, true));
    let renamed = named.iter().find(|path| path.ends_with(name) && (is_outside || !install.data.path().is_dir()));
    let found = database_with(install, label).or(renamed.cloned());
    found.or_else(|| (!is_outside && !install.edition.is_fork()).then(|| install.data.path().join(label)))
}

/// Fails if the two have no session in common or, for another home's backup, if any session would be lost. Clones
/// have their template's in common. A database that cannot be read is what a backup is for.
fn require_related(backup: &Db, database: &Path, is_strangers: bool) -> Result<()> {
    let present = sqlite::read(database, |connection| sessions::ids(&Db::recognise(connection)?)).unwrap_or_default();
    let saved: HashSet<String> = sessions::ids(backup)?.into_iter().collect();
    let lost = present.iter().filter(|id| !saved.contains(*id)).count();
    if lost > 0 && (is_strangers || lost == present.len()) {
        let problem = format!(
            "the backup lacks {} of {}, and seems to be of another database",
            crate::model::text::counted(lost, "session"),
            database.display()
        );
        bail!(
            Problem::new(problem)
                .hint("name the right one with --db; to replace this one, move it and its -wal away first")
        );
    }
    Ok(())
}
