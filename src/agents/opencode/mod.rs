//! OpenCode: its databases, logs, config, snapshots and leftovers.

mod backups;
pub mod boundary;
mod carry_over;
mod channels;
mod claims;
mod composition;
mod config;
mod content;
pub mod database;
mod doctor;
mod documents;
mod editions;
mod event_block;
mod events;
mod generations;
mod layout;
mod leftovers;
mod legacy;
mod logs;
mod output;
mod pins;
mod presence;
pub mod reading;
mod removal;
mod restore;
mod sessions;
mod snapshots;
mod starts;
mod strays;
mod survey;
mod swept;
mod undo;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;

use self::database::Db;
use self::presence::Moment;
use super::{Agent, Backups, Conversations, Doctor, Restored, RunContext, Sessions, Source};
use crate::archive::{Archive, Archived};
use crate::model::units::Millis;
use crate::model::{AgentId, Area, Pins, Place, Request, Rules, SessionInfo, Step, Survey, Work, outdated};
use crate::sqlite::{self, Access, AgentProbe, Sweep, Writer};
use crate::sys::{self, Home};

pub use self::editions::EDITIONS;

pub struct OpenCode {
    edition: &'static editions::Edition,
    /// With this edition's folders.
    home: Home,
    /// With OpenCode's, by which backups are named.
    janitors_home: Home,
    archive: Archive,
    /// The data folder. Where only a database is mounted, a place at which nothing is.
    data: Place,
    readables: RefCell<BTreeMap<PathBuf, Rc<doctor::Readable>>>,
    /// By database, until the pass ends.
    unsaved_bookmarks: RefCell<BTreeMap<String, undo::Bookmark>>,
    /// The databases of other release channels, once they have been told from copies. Each survey looks again.
    channels: RefCell<Option<Vec<PathBuf>>>,
    /// By database, what the last survey found.
    held_back: RefCell<BTreeMap<PathBuf, events::held_back::HeldBack>>,
}

impl OpenCode {
    pub fn new(edition: &'static editions::Edition, home: &Home, archive: &Archive) -> Self {
        let janitors_home = home.clone();
        let home = if edition.is_fork() { home.of_fork(edition.id.name) } else { home.clone() };
        let data = Place::root(home.data.clone().unwrap_or_else(|| home.own.join("no-data-folder")));
        Self {
            edition,
            home,
            janitors_home,
            archive: archive.clone(),
            data,
            readables: RefCell::default(),
            unsaved_bookmarks: RefCell::default(),
            channels: RefCell::default(),
            held_back: RefCell::default(),
        }
    }

    fn title(&self) -> &'static str {
        self.edition.id.title
    }
}

impl Agent for OpenCode {
    fn id(&self) -> AgentId {
        self.edition.id
    }

    fn roots(&self) -> Vec<(PathBuf, &'static str)> {
        self.categories()
    }

    fn survey(&self, request: Request) -> Survey {
        self.take_survey(request)
    }

    fn is_running(&self) -> bool {
        self.has_database_open() || self.has_log_open() || sys::is_agent_starting(&self.data.path())
    }

    fn is_present(&self) -> bool {
        let has_desktop_app = || self.desktop_app().is_some_and(|app| app.is_present());
        self.data.path().is_dir() || !self.home.databases.is_empty() || has_desktop_app()
    }

    fn skill_folders(&self) -> Vec<PathBuf> {
        self.home.config.iter().flat_map(|config| ["skill", "skills"].map(|name| config.join(name))).collect()
    }

    fn left_alone(&self) -> Vec<(PathBuf, crate::model::Remark)> {
        self.beyond_rules()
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
        let of = |path: &PathBuf| sqlite::read(path, |connection| sessions::last_activity(&Db::recognise(connection)?));
        self.databases().iter().filter_map(|path| of(path).ok()?).max()
    }

    fn pins(&self) -> Pins {
        self.pinned_sessions()
    }

    fn tidy_up(&self, lock: &sys::HomeLock, rules: &Rules) {
        // Without the record, lines whose start has been rotated away leave it unknown who runs.
        let _ = self.record_starts(Moment::BeforeWork);
        let databases = if rules.covers(Area::Database) { self.databases() } else { Vec::new() };
        let others = [(Some(self.data.path().join("log")), Area::Logs), (self.home.config.clone(), Area::Config)];
        let others = others.into_iter().filter_map(|(folder, area)| folder.filter(|_| rules.covers(area)));
        for folder in databases.iter().filter_map(|path| Some(path.parent()?.into())).chain(others) {
            sys::remove_temporary_files(&Place::root(folder));
        }
        // If this fails, the survey says that it is still to be done.
        databases.iter().for_each(|database| drop(sqlite::roll_back_interrupted(lock, database)));
    }

    fn wind_up(&self) {
        let _ = self.record_starts(Moment::AfterWork);
        self.save_bookmarks();
    }

    fn probe(&self) -> Option<&dyn AgentProbe> {
        Some(self)
    }

    fn recognise(&self, database: &Writer) -> Result<Option<&'static str>> {
        let db = Db::recognise(&database.connection)?;
        Ok(events::has_redundant_log(&db)?.then_some(events::TABLE))
    }

    fn redundant_rows(&self, path: &Path, database: &Writer) -> Result<Sweep> {
        self.events_to_prune(&Db::recognise(&database.connection)?, path)
    }

    fn tend(&self, steps: &[&Step], run: RunContext) -> Result<Vec<Result<u64>>> {
        let edited = match steps[0] {
            Step::EnableSnapshots(file) => self.set_snapshots(file, true),
            Step::DisableSnapshots(file) => self.turn_snapshots_off(file, run.policy.mode.precedes_start),
            _ => return self.remove_stores(steps, run),
        };
        Ok(vec![edited.map(|()| 0)])
    }

    fn tend_database(&self, work: &Work, database: &Writer) -> Result<()> {
        match work {
            Work::BlockEvents { bytes_a_day } => self.block_events(database, *bytes_a_day),
            Work::RearmUndo { edited_config } => self.rearm(database, edited_config.as_deref()),
            _ => self.unblock_events(database),
        }
    }

    fn open(&self, database: Option<&Writer>, run: RunContext, work: &mut dyn FnMut(&dyn Source)) -> Result<()> {
        let writer = database.ok_or_else(|| outdated("it is no database"))?;
        let db = &Db::recognise(&writer.connection)?;
        // What goes with a session, and when it was last used, are looked up in these.
        let tables: Vec<_> = db.generations.iter().flat_map(|one| [one.sessions, one.messages]).collect();
        sqlite::check_indexes(&db.schema, &tables)?;
        work(&content::Tables::new(db, self, run.policy, writer.access == Access::Alone)?);
        Ok(())
    }

    fn source_of(&self, entry: &Archived) -> Option<PathBuf> {
        self.database_of(entry)
    }

    fn still_holds(&self, entries: &[Archived]) -> Result<Vec<Result<bool>>> {
        self.are_in_place(entries)
    }

    fn restore(&self, sessions: &[Vec<Archived>], run: RunContext, done: &mut dyn FnMut(Restored)) {
        self.restore_sessions(sessions, run, done);
    }

    fn converts(&self, layout: &str) -> bool {
        layout == generations::GENERATIONS[0].name
    }

    fn strays(&self) -> Result<Vec<SessionInfo>> {
        self.stray_sessions()
    }

    fn take_in(&self, stray: &str, run: RunContext) -> Restored {
        self.take_in_stray(stray, run)
    }
}
