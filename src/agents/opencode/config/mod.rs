//! Turning snapshots off or on in the global config, and respecting what the user has set.

mod document;
pub mod facts;
mod file;
pub mod setting;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use rusqlite::Connection;

use self::document::Document;
use self::facts::ConfigFact;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::{Db, generations_in};
use crate::agents::opencode::snapshots::reverts;
use crate::model::{Failure, Place, Problem, Refusal, outdated};
use crate::sqlite::{self, Schema};
use crate::sys;

/// The name of the TOML file that the first releases had as their config.
const OLDEST_CONFIG: &str = "config";

/// What the setting for snapshots is to become.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    On,
    Off,
}

impl Switch {
    /// The value that stands for it in a config file.
    pub fn json(self) -> &'static str {
        match self {
            Self::On => "true",
            Self::Off => "false",
        }
    }
}

/// Turns snapshots on or off in the config file at `path`, which is created if it is not there.
pub fn set_snapshots(install: &Install, path: &Path, on: bool) -> Result<()> {
    let wanted = if on { Switch::On } else { Switch::Off };
    match edit(install, path, wanted) {
        Ok(()) => Ok(()),
        // A refusal is no failure to write, and has to reach the caller as it is.
        Err(error) if Refusal::behind(&error).is_some() => Err(error),
        Err(error) => Err(unwritable(path, wanted, &error)),
    }
}

fn edit(install: &Install, path: &Path, wanted: Switch) -> Result<()> {
    let folder = path.parent().context("it has no folder")?;
    file::require_editable(install.home.dir.as_deref(), path)?;
    sys::create_dirs(folder, 0o755)?;
    mark_as_new(install, folder)?;

    let Some(old_content) = file::read(path)? else {
        sys::replace(&Place::of_file(path), &new_config(install, wanted), sys::less_umask(0o644))?;
        return Ok(());
    };
    let document = Document::parse(&old_content)?;
    ensure!(document.needs_edit(wanted), outdated(ConfigFact::SetSinceSurvey));
    let new_content =
        if old_content.is_empty() { new_config(install, wanted) } else { document.with_snapshots(wanted) };

    let new_setting = Document::parse(&new_content)?.setting;
    ensure!(new_setting.is_some_and(|setting| setting.agrees_with(wanted)), Failure::EditWouldNotWork);
    file::write(path, old_content.len(), &new_content)
}

/// Returns the content of a config file that has only our setting.
fn new_config(install: &Install, wanted: Switch) -> Vec<u8> {
    let schema = install.edition.config_schema;
    let value = wanted.json();
    format!("{{\n  \"$schema\": \"{schema}\",\n  \"snapshot\": {value}\n}}\n").into_bytes()
}

/// Creates the edition's upgrade mark in a config folder that has no settings yet, as the agent does at its first
/// start. Without the mark, the agent would take our setting for a sign of a user from before the upgrade.
fn mark_as_new(install: &Install, folder: &Path) -> Result<()> {
    let Some(mark_name) = install.edition.upgrade_mark else { return Ok(()) };
    let mark = folder.join(mark_name);
    let mut is_new = !mark.exists() && !folder.join(OLDEST_CONFIG).exists();
    for name in install.edition.config_files {
        let content = file::read(&folder.join(name))?.unwrap_or_default();
        if Document::parse(&content)?.has_settings {
            is_new = false;
        }
    }
    if is_new {
        sys::replace(&Place::of_file(&mark), b"", sys::less_umask(0o644))?;
    }
    Ok(())
}

fn unwritable(path: &Path, wanted: Switch, cause: &anyhow::Error) -> anyhow::Error {
    Problem::of(ConfigFact::Unwritable { file: path.to_owned(), wanted, cause: Problem::from(cause) }).into()
}

/// Fails if a pending Redo needs snapshots, or if the config file at `path` cannot be edited.
pub fn require_may_turn_off(install: &Install, path: &Path) -> Result<()> {
    if let Err(error) = require_no_pending_redo(install) {
        return Err(outdated(ConfigFact::RedoIsInTheWay { cause: Problem::from(&error) }));
    }
    if let Err(error) = file::require_editable(install.home.dir.as_deref(), path) {
        return Err(unwritable(path, Switch::Off, &error));
    }
    Ok(())
}

/// Fails if a session has undone turns that could not be redone with snapshots off, or if that cannot be found out.
/// In 2.x and in Kilo, Redo then fails, and the user's files stay as Undo left them.
pub fn require_no_pending_redo(install: &Install) -> Result<()> {
    for path in install.databases() {
        match sqlite::read(&path, |connection| session_with_pending_redo(install, connection)) {
            Ok(None) => {}
            Ok(Some(session)) => bail!(Problem::of(ConfigFact::PendingRedo { session })),
            Err(error) => {
                let database = install.home.shown(&path);
                bail!(Problem::of(ConfigFact::PendingRedoUnknown { database, cause: Problem::from(&error) }));
            }
        }
    }
    Ok(())
}

/// Returns the id of a session in this database whose Redo needs snapshots, if there is one.
pub fn session_with_pending_redo(install: &Install, connection: &Connection) -> Result<Option<String>> {
    let Some(current) = generations_in(&Schema::read(connection)?).pop() else { return Ok(None) };
    if !install.edition.reverts_in(current).redo_needs_snapshots {
        return Ok(None);
    }
    let db = Db::recognise(connection)?;
    let pending = reverts::needing_store(&db, db.current(), &install.data, None)?;
    Ok(pending.into_iter().next().map(|revert| revert.session))
}
