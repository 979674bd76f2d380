//! Whether an OpenCode is running, on this side of a shared folder or on the other.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::starts::StartRecord;
use super::{Install, logs};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::sessions;
use crate::model::units::Millis;
use crate::model::{Item, Place, Starts, UnseenAgent, busy};
use crate::sqlite::{self, AgentProbe};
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
        match self.start_logs().and_then(|logs| record.read(&logs)) {
            Ok(()) => record.verdict(|config| self.side_of(config)),
            Err(_) => Starts::Unknown,
        }
    }

    fn log_folder(&self) -> Option<PathBuf> {
        Some(self.data.join("log").path())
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
    pub fn is_running(&self) -> bool {
        self.has_database_open() || self.has_log_open() || sys::is_agent_starting(&self.data.path())
    }

    pub fn last_activity(&self) -> Option<Millis> {
        let of = |path: &PathBuf| sqlite::read(path, |connection| sessions::last_activity(&Db::recognise(connection)?));
        self.databases().iter().filter_map(|path| of(path).ok()?).max()
    }

    pub fn has_database_open(&self) -> bool {
        self.readable_databases().iter().any(|path| sqlite::may_be_locked(path))
    }

    pub fn has_log_open(&self) -> bool {
        logs::survey(&self.data).is_ok_and(|(_, has_writer)| has_writer)
    }

    pub fn unseen_agent(&self) -> Option<UnseenAgent> {
        self.readable_databases().iter().find_map(|path| sqlite::unseen_agent(path, self))
    }

    /// Fails if one is running or may be, on either side.
    pub fn require_stopped(&self) -> Result<()> {
        ensure!(!self.is_running(), busy(format!("{} has started", self.title())));
        if let Some(unseen) = self.unseen_agent() {
            bail!(busy(unseen.explained(self.title())));
        }
        Ok(())
    }

    /// Puts on record what the logs say about the starts, so that the evidence outlives the logs.
    pub fn record_starts(&self, moment: Moment) -> Result<()> {
        let databases = self.readable_databases();
        if !databases.iter().any(|path| sys::may_be_shared(path)) {
            return Ok(());
        }
        let mut record = StartRecord::load(&self.start_record());
        // The logs are listed first, so that the lines of a start that comes meanwhile count as new.
        let logs = self.start_logs()?;
        if !databases.iter().any(|path| sqlite::has_side_files(path)) {
            record.end_all(&logs)?;
            return record.save(&self.start_record());
        }
        if moment == Moment::AfterWork {
            record.pass_over(logs.iter().filter(|log| log.place.name().ends_with(".zst")))?;
        }
        record.read(&logs)?;
        if self.home.assumes_stopped && moment == Moment::BeforeWork {
            record.end_where(|config| config.is_none_or(|config| self.side_of(config) != Side::This));
        }
        record.save(&self.start_record())
    }

    fn side_of(&self, config: &str) -> Side {
        sys::side_of(config, self.home.config.as_deref(), &self.data.path())
    }

    fn start_record(&self) -> Place {
        Place::root(&self.home.own).join(format!("starts-of-{}.json", self.edition.id.name))
    }

    /// Oldest first, and a compressed part before the log that it was cut from.
    fn start_logs(&self) -> Result<Vec<Item>> {
        let mut logs = self.data.join("log").files(|name| name.ends_with(".log") || name.ends_with(".log.zst"))?;
        logs.sort_by_key(|log| (log.stat.modified, log.place.name().ends_with(".log")));
        Ok(logs)
    }
}
