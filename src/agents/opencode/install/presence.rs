//! Whether an OpenCode is running, on this side of a shared folder or on the other.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::starts::StartRecord;
use super::{Install, logs};
use crate::agents::facts::AgentFact;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::sessions;
use crate::model::units::Millis;
use crate::model::{Item, Notice, Place, Problem, Quittable, Starts, UnseenAgent, busy};
use crate::sqlite::{self, AgentProbe};
use crate::sys::facts::FileFact;
use crate::sys::{self, Side};

impl AgentProbe for Install {
    fn title(&self) -> &'static str {
        self.edition.id.title
    }

    fn is_assumed_stopped(&self) -> bool {
        self.home.assumes_stopped
    }

    /// An idle 1.3 opens its database at the first request, and until then has only its log open.
    fn is_about_to_open(&self) -> bool {
        self.has_log_open() && !self.has_database_open()
    }

    fn starts(&self) -> Starts {
        let mut record = StartRecord::load(&self.start_record());
        let Ok(logs) = self.start_logs() else { return Starts::Unknown };
        if record.read(&logs).is_err() {
            return Starts::Unknown;
        }
        record.verdict(|config| self.side_of(config))
    }

    fn log_folder(&self) -> Option<PathBuf> {
        Some(self.data.join("log").path())
    }

    fn quittable(&self) -> Option<&dyn Quittable> {
        Some(self)
    }
}

/// When a command notes the starts that the logs show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    BeforeWork,
    /// The compressed logs that are new by then are our own copies of lines that have been read.
    AfterWork,
}

impl Install {
    /// Whether an OpenCode is running or starting where its locks and open files can be seen.
    pub fn is_running(&self) -> bool {
        self.has_database_open() || self.has_log_open() || sys::is_agent_starting(&self.data.path())
    }

    /// Returns when a session was last used in any database that can be read.
    pub fn last_activity(&self) -> Option<Millis> {
        self.databases().iter().filter_map(|path| last_activity_in(path)).max()
    }

    pub fn has_database_open(&self) -> bool {
        self.readable_databases().iter().any(|path| sqlite::may_be_locked(path))
    }

    /// Returns a warning if a database is on a file system that has no locks. Such a database counts as open.
    pub fn database_without_locks(&self) -> Option<Notice> {
        let lacks_locks = |path: &PathBuf| sqlite::is_locked(path).is_err_and(|error| sys::means_no_locks(&error));
        let path = self.databases().into_iter().find(lacks_locks)?;
        Some(Notice::warning(Problem::of(FileFact::DatabaseHasNoLocks { path })))
    }

    pub fn has_log_open(&self) -> bool {
        logs::survey(&self.data).is_ok_and(|(_, has_writer)| has_writer)
    }

    /// Returns the evidence that an OpenCode may be running on the other side of a shared folder, if there is any.
    pub fn unseen_agent(&self) -> Option<UnseenAgent> {
        self.readable_databases().iter().find_map(|path| sqlite::unseen_agent(path, self))
    }

    /// Fails if an OpenCode is running or may be, on either side.
    pub fn require_stopped(&self) -> Result<()> {
        ensure!(!self.is_running(), busy(AgentFact::HasStarted(self.edition.id)));
        if let Some(unseen) = self.unseen_agent() {
            bail!(busy(unseen.explained(self.title())));
        }
        Ok(())
    }

    /// Puts on record what the logs say about the starts, so that the evidence outlives the logs.
    pub fn record_starts(&self, moment: Moment) -> Result<()> {
        let databases = self.readable_databases();
        // A Linux host cannot tell whether its folder is shared. If its own OpenCode is running, a janitor in a container
        // may later need that start, so it is recorded here too. A record that exists is kept up to date.
        let is_record_expected =
            databases.iter().any(|path| sys::may_be_shared(path)) || self.start_record().item()?.is_some();
        if !is_record_expected && !self.has_database_open() {
            return Ok(());
        }
        let mut record = StartRecord::load(&self.start_record());
        // The logs are listed first, so that the lines of a start that comes meanwhile count as new.
        let logs = self.start_logs()?;
        if !databases.iter().any(|path| sqlite::has_side_files(path)) {
            // Without a `-shm` or `-wal` file, no process on either side has a database open.
            record.end_all(&logs)?;
            return record.save(&self.start_record());
        }
        if moment == Moment::AfterWork {
            record.pass_over(logs.iter().filter(|log| log.place.name().ends_with(".zst")))?;
        }
        record.read(&logs)?;
        if !is_record_expected && !record.has_starts() {
            return Ok(());
        }
        if self.home.assumes_stopped && moment == Moment::BeforeWork {
            // The user vouches for every start that is not known to be on this side.
            record.end_where(|config| config.is_none_or(|config| self.side_of(config) != Side::This));
        }
        record.save(&self.start_record())
    }

    /// Tells from the config folder that a start has logged on which side of the shared folder it was.
    fn side_of(&self, config: &str) -> Side {
        sys::side_of(config, self.home.config.as_deref(), &self.data.path())
    }

    /// The file that keeps the [`StartRecord`].
    fn start_record(&self) -> Place {
        Place::root(&self.home.own).join(format!("starts-of-{}.json", self.edition.id.name))
    }

    /// Lists the logs that may show starts, oldest first. A compressed part comes before the log that it was cut from.
    fn start_logs(&self) -> Result<Vec<Item>> {
        let mut logs = self.data.join("log").files(|name| name.ends_with(".log") || name.ends_with(".log.zst"))?;
        logs.sort_by_key(|log| (log.stat.modified, log.place.name().ends_with(".log")));
        Ok(logs)
    }
}

fn last_activity_in(database: &Path) -> Option<Millis> {
    let found = sqlite::read(database, |connection| sessions::last_activity(&Db::recognise(connection)?));
    found.unwrap_or(None)
}
