//! OpenCode: its databases, logs, config, snapshots and leftovers.
//!
//! This file, `survey/` and `doctor/` implement the agent's traits. The other folders hold plain functions, and each
//! imports only from those after it: `restore/`, `removal/`, `reading/`, `salvage/`, `undo/`, `config/`, `projects/`,
//! `snapshots/`, `events/`, `install/`, `schema/`.

pub(crate) mod config;
pub(crate) mod doctor;
pub(crate) mod events;
pub(crate) mod install;
pub(crate) mod projects;
pub mod reading;
pub(crate) mod removal;
pub(crate) mod restore;
pub(crate) mod salvage;
pub(crate) mod schema;
pub(crate) mod snapshots;
pub(crate) mod survey;
pub(crate) mod undo;

use std::path::{Path, PathBuf};

use anyhow::Result;

use self::events::event_block;
use self::events::held_back::{self, HeldBackByDatabase};
use self::install::editions::Edition;
use self::install::presence::Moment;
use self::install::{Install, pins};
use self::reading::composition;
use self::removal::content;
use self::restore::{backups, elsewhere, strays};
use self::salvage::readable::Readables;
use self::schema::database::Db;
use self::survey::changes::Marks;
use self::survey::facts::SurveyFact;
use self::undo::bookmark::Bookmarks;
use self::undo::rearming;
use super::{
    Agent, Backups, Conversations, Doctor, Elsewhere, Pieces, Replacement, Restored, RunContext, Sessions, Source,
    Trace,
};
use crate::archive::{Archive, Archived};
use crate::model::units::Millis;
use crate::model::{
    AgentId, Area, Composition, Notice, Pins, Place, Remark, Request, Rules, SessionInfo, Step, Survey, Work, outdated,
};
use crate::sqlite::{self, Access, AgentProbe, Sweep, Writer};
use crate::sys::{self, Fingerprint, Home};
use crate::transcript::{Reading, Which};

pub use self::install::editions::EDITIONS;

/// OpenCode, or one of its forks, in one home. It lives for one command.
pub struct OpenCode {
    install: Install,
    archive: Archive,
    readables: Readables,
    bookmarks: Bookmarks,
    marks: Marks,
    held_back: HeldBackByDatabase,
}

impl OpenCode {
    pub fn new(edition: &'static Edition, home: &Home, archive: &Archive) -> Self {
        Self {
            install: Install::new(edition, home),
            archive: archive.clone(),
            readables: Readables::default(),
            bookmarks: Bookmarks::new(),
            marks: Marks::new(),
            held_back: HeldBackByDatabase::default(),
        }
    }
}

impl Agent for OpenCode {
    fn id(&self) -> AgentId {
        self.install.edition.id
    }

    fn roots(&self) -> Vec<(PathBuf, &'static str)> {
        self.install.categories()
    }

    fn survey(&self, request: Request) -> Survey {
        self.take_survey(request)
    }

    fn glance(&self, request: Request, fingerprint: &mut Fingerprint) -> Option<Survey> {
        self.take_glance(request, fingerprint)
    }

    fn is_running(&self) -> bool {
        self.install.is_running()
    }

    fn is_present(&self) -> bool {
        self.install.is_present()
    }

    fn skill_folders(&self) -> Vec<PathBuf> {
        let Some(config) = &self.install.home.config else { return Vec::new() };
        vec![config.join("skill"), config.join("skills")]
    }

    fn left_alone(&self) -> Vec<(PathBuf, Remark)> {
        self.install.beyond_rules()
    }

    fn traces(&self, sessions: &[SessionInfo]) -> Result<Vec<Trace>> {
        self.install.traces(sessions)
    }

    fn erase_from_copy(&self, copy: &rusqlite::Connection, sessions: &[String]) -> Result<()> {
        removal::Removal::erase_sessions(&salvage::mend::recognise_leniently(copy)?, sessions)
    }

    fn sessions(&self) -> Option<&dyn Sessions> {
        Some(self)
    }

    fn conversations(&self) -> Option<&dyn Conversations> {
        Some(self)
    }

    fn doctor(&self) -> Option<&dyn Doctor> {
        Some(self)
    }

    fn backups(&self) -> Option<&dyn Backups> {
        Some(self)
    }
}

impl Sessions for OpenCode {
    fn last_activity(&self) -> Option<Millis> {
        self.install.last_activity()
    }

    fn pins(&self) -> Pins {
        pins::pinned_sessions(&self.install)
    }

    fn tidy_up(&self, lock: &sys::HomeLock, rules: &Rules) {
        // The record tells who wrote the log lines whose start has been rotated away. If it cannot be written, it is
        // only unknown who runs, which is safe.
        let _ = self.install.record_starts(Moment::BeforeWork);

        let databases = if rules.covers(Area::Database) { self.install.databases() } else { Vec::new() };
        let mut folders: Vec<PathBuf> = databases.iter().filter_map(|path| path.parent()).map(Path::to_owned).collect();
        if rules.covers(Area::Logs) {
            folders.push(self.install.data.path().join("log"));
        }
        if rules.covers(Area::Config) {
            folders.extend(self.install.home.config.clone());
        }
        for folder in folders {
            sys::remove_temporary_files(&Place::root(folder));
        }
        for database in &databases {
            // If this fails, the survey reports that the transaction is still to be rolled back.
            let _ = sqlite::roll_back_interrupted(lock, database);
        }
    }

    fn wind_up(&self) {
        let _ = self.install.record_starts(Moment::AfterWork);
        self.bookmarks.save(&self.install);
        self.marks.save(&self.install);
    }

    fn probe(&self) -> Option<&dyn AgentProbe> {
        Some(&self.install)
    }

    fn recognise(&self, database: &Writer) -> Result<Option<&'static str>> {
        let db = Db::recognise(&database.connection)?;
        Ok(events::has_redundant_log(&db)?.then_some(events::TABLE))
    }

    fn redundant_rows(&self, path: &Path, database: &Writer) -> Result<Sweep> {
        held_back::events_to_prune(&self.held_back, &Db::recognise(&database.connection)?, path)
    }

    fn tend(&self, steps: &[&Step], run: RunContext) -> Result<Vec<Result<u64>>> {
        let edited = match steps[0] {
            Step::EnableSnapshots(file) => config::set_snapshots(&self.install, file, true),
            Step::DisableSnapshots(file) => {
                undo::turn_snapshots_off(&self.install, &self.bookmarks, file, run.policy.mode.precedes_start)
            }
            _ => return snapshots::remove_stores(&self.install, &self.archive, steps, run),
        };
        // An edit of the config frees no bytes.
        Ok(vec![edited.map(|()| 0)])
    }

    fn tend_database(&self, work: &Work, database: &Writer) -> Result<()> {
        match work {
            Work::BlockEvents { bytes_a_day } => event_block::block_events(&self.install, database, *bytes_a_day),
            Work::RearmUndo { edited_config } => {
                rearming::rearm(&self.install, &self.archive, &self.bookmarks, database, edited_config.as_deref())
            }
            Work::UnblockEvents => event_block::unblock_events(&self.install, database),
            other => anyhow::bail!("{other:?} is not work for OpenCode's own code"),
        }
    }

    fn open(&self, database: Option<&Writer>, run: RunContext, work: &mut dyn FnMut(&dyn Source)) -> Result<()> {
        let writer = database.ok_or_else(|| outdated(SurveyFact::SourceIsNoDatabase))?;
        let db = &Db::recognise(&writer.connection)?;
        // What goes with a session, and when it was last used, are looked up in these tables. A damaged index would
        // give a wrong answer without any error.
        let tables: Vec<_> =
            db.generations.iter().flat_map(|generation| [generation.sessions, generation.messages]).collect();
        sqlite::check_indexes(&db.schema, &tables)?;
        let is_alone = writer.access == Access::Alone;
        let source = content::Tables::new(db, &self.install, &self.bookmarks, run.policy, is_alone)?;
        work(&source);
        Ok(())
    }

    fn source_of(&self, entry: &Archived) -> Option<PathBuf> {
        self.install.database_of(entry)
    }

    fn still_holds(&self, entries: &[Archived]) -> Result<Vec<Result<bool>>> {
        restore::are_in_place(&self.install, entries)
    }

    fn restore(&self, sessions: &[Vec<Archived>], run: RunContext, done: &mut dyn FnMut(Restored)) {
        restore::restore_sessions(&self.install, &self.archive, &self.bookmarks, sessions, run, done);
    }

    fn read_back(&self, sessions: &[Vec<Archived>]) -> Result<Vec<Result<Vec<bool>>>> {
        restore::read_back(&self.install, &self.archive, sessions)
    }

    fn strays(&self) -> Result<Vec<SessionInfo>> {
        strays::stray_sessions(&self.install)
    }

    fn take_in(&self, strays: &[&str], run: RunContext, done: &mut dyn FnMut(Restored)) {
        strays::take_in_strays(&self.install, strays, run, done);
    }

    fn elsewhere(&self, path: &Path, notices: &mut Vec<Notice>) -> Option<Result<Vec<Box<dyn Elsewhere + '_>>>> {
        Some(elsewhere::open(&self.install, &self.archive, path, notices))
    }
}

impl Conversations for OpenCode {
    fn list(&self, notices: &mut Vec<Notice>) -> Vec<SessionInfo> {
        reading::list_sessions(&self.install, &self.archive, &self.readables, notices)
    }

    fn offer<'a>(&self, which: Which<'a>, offer: &mut dyn FnMut(Result<Reading<'a>>)) {
        reading::offer_sessions(&self.install, &self.archive, &self.readables, which, offer)
    }

    fn of_entry(&self, entry: &Archived) -> Result<Reading<'static>> {
        reading::read_entry(&self.install, entry)
    }

    fn unread(&self) -> Vec<Notice> {
        elsewhere::unread::unread_databases(&self.install)
    }

    fn export(&self, id: &str, out: Pieces) -> Result<Vec<String>> {
        reading::write_export(&self.install, &self.archive, &self.readables, id, out)
    }

    fn composition(&self, database: &Path) -> Result<Composition> {
        composition::of(database)
    }
}

impl Backups for OpenCode {
    fn sources(&self) -> Vec<PathBuf> {
        self.install.readable_databases()
    }

    fn is_source_of(&self, backup: &Path) -> bool {
        backups::is_source_of_backup(&self.install, backup)
    }

    fn is_superseded(&self, copy: &Path) -> bool {
        backups::is_superseded(&self.install, copy)
    }

    fn target_of(&self, backup: &Path) -> Result<PathBuf> {
        backups::target_of_backup(&self.install, backup)
    }

    fn put_back(&self, file: &Path, run: RunContext) -> Result<Replacement> {
        backups::put_backup_back(&self.install, &self.archive, &self.bookmarks, file, run)
    }
}
