//! What is done about a WAL that has lost changes, or from which the agent would drop some.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::facts::DamageFact;
use crate::archive::backup;
use crate::engine::Janitor;
use crate::model::{Notice, Problem, Stat, units};
use crate::sqlite;
use crate::sys::{self, Home};

fn databases(janitor: &Janitor) -> impl Iterator<Item = PathBuf> {
    janitor.agents.iter().filter_map(|agent| agent.backups()).flat_map(|backups| backups.sources())
}

/// A warning for each database whose last transactions are gone. No repair can bring those back.
pub(super) fn lost_ends(janitor: &Janitor) -> Vec<Notice> {
    // A database that cannot be read is reported by its agent.
    let affected = databases(janitor).filter(|database| sqlite::has_lost_its_end(database).unwrap_or(false));
    affected.map(|database| Notice::warning(Problem::of(DamageFact::WalHasLostItsEnd { database }))).collect()
}

/// Saves each database whose WAL is damaged, and returns a warning for each. The agent is about to start whatever we
/// find, and will write over what a repair could still save.
pub(super) fn save_before_start(janitor: &Janitor) -> Vec<Notice> {
    let mut warnings = Vec::new();
    for database in databases(janitor).filter(|database| matches!(sqlite::wal_damage(database), Ok(Some(_)))) {
        let problem = match save(&janitor.home, &database) {
            Ok(saved) => Problem::of(DamageFact::SavedBeforeStart { database, saved }),
            Err(error) => Problem::from(&error.context(Problem::of(DamageFact::NotSavedBeforeStart { database }))),
        };
        warnings.push(Notice::warning(problem));
    }
    warnings
}

fn save(home: &Home, database: &Path) -> Result<PathBuf> {
    let real = sys::real_path(database)?;
    let file = Stat::of(&real)?;
    // The copy is named by the time of the file, so that an agent which keeps restarting does not fill the disk.
    let name = backup::name_of_replaced(home, database, &units::stamp(file.modified));
    if home.own.join(&name).exists() {
        return Ok(home.own.join(name));
    }
    sys::create_dirs(&home.own, 0o700)?;
    let has_room = sys::spare_space(&home.own)? >= file.len + sqlite::wal_len(&real);
    ensure!(has_room, std::io::Error::from(std::io::ErrorKind::StorageFull));
    backup::save_as_it_is(&real, &home.own, &name)
}
