//! Takes the text of deleted sessions out of the agents' leftovers, and out of the databases that we have saved.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rusqlite::types::ValueRef;

use super::facts::EraseFact;
use super::files;
use super::kept::Kept;
use super::marks::{Kind, Marks};
use super::output::Outputs;
use super::subject::Deleted;
use crate::agents::{Agent, RunContext, Trace};
use crate::archive::journal;
use crate::model::names::is_volume_or_backup;
use crate::model::{Item, Level, Notice, Outcome, Pages, Place, Problem, busy};
use crate::sqlite::rows::Selection;
use crate::sqlite::{self, Depth, Needs, Room, Schema, SqliteFact, Writer};
use crate::sys::{self, Home};

/// One erasure's work outside the archive.
pub struct Cleaner<'a> {
    context: RunContext<'a>,
    marks: &'a Marks,
    /// The files that were rewritten or removed.
    cleaned: Vec<PathBuf>,
    /// Why each other place could not be cleaned.
    obstacles: Vec<Outcome>,
}

impl<'a> Cleaner<'a> {
    pub fn new(context: RunContext<'a>, marks: &'a Marks) -> Self {
        Self { context, marks, cleaned: Vec::new(), obstacles: Vec::new() }
    }

    /// Returns the files that were cleaned. If some place was not, it adds why to `notices`, and also returns the
    /// outcome that the erasure has for now.
    pub fn finish(self, notices: &mut Vec<Notice>) -> (Vec<PathBuf>, Option<Outcome>) {
        let has_failed = self.obstacles.iter().any(|obstacle| obstacle.failure().is_some());
        for obstacle in &self.obstacles {
            match obstacle {
                Outcome::Failed(problem) => {
                    notices.push(Notice { level: Level::Error, problem: Problem::clone(problem) })
                }
                Outcome::Deferred(reason) | Outcome::Skipped(reason) => {
                    notices.push(Notice::warning(Problem::of(reason.clone())));
                }
                Outcome::Planned | Outcome::Done => {}
            }
        }
        let mut outcome = None;
        if has_failed {
            outcome = Some(Outcome::failed(Problem::of(EraseFact::ArchiveWaits)));
        } else if !self.obstacles.is_empty() {
            notices.push(Notice::note(Problem::of(EraseFact::ArchiveWaits)));
            outcome = Some(Outcome::Deferred(EraseFact::ArchiveWaits.into()));
        }
        (self.cleaned, outcome)
    }

    /// Takes the titles of the sessions with these ids out of the journal, and their text out of every other line.
    pub fn clean_journals(&mut self, home: &Home, ids: &HashSet<&str>) {
        for folder in home.own_folders() {
            let blank = |text: &str| self.marks.blanked(text, Kind::TELLING);
            let erased = journal::erase(&folder, |target| ids.contains(target), blank);
            self.record(&folder, erased.map(|()| false));
        }
    }

    /// Cleans all traces of one agent's sessions, and the `saved` databases that have those sessions.
    pub fn clean(&mut self, deleted: &mut Deleted, saved: &[PathBuf]) {
        let agent = deleted.agent;
        // Nothing reads a log again, so it loses every mark. Other files keep those that another session has too.
        let unshared = deleted.kept.unshared(self.marks);
        for trace in &deleted.traces {
            match trace {
                Trace::Database { path, log_table } => self.record(path, self.clean_database(agent, path, *log_table)),
                Trace::Logs(folder) => self.blank_folder(folder, self.marks, Kind::ALL_TEXT, |_| false),
                Trace::Pastes(folder) => {
                    // A short line or a command alone is no sign of the sessions.
                    let is_of_other = |file: &Item| {
                        files::has_marks(&file.place, &unshared, Kind::TELLING).is_ok_and(|has_any| !has_any)
                    };
                    self.blank_folder(folder, &unshared, Kind::ALL_TEXT, is_of_other);
                }
                Trace::Output(folder) => {
                    let removed = self.remove_output(folder, &mut deleted.outputs, &deleted.kept);
                    self.record(&folder.path(), removed.map(|()| false));
                    // Output that no session names stays, but for a key that it repeats.
                    self.blank_folder(folder, &unshared, &[Kind::Key], |file| deleted.kept.owns(file));
                }
                Trace::History(file) => self.record(&file.path(), clean_history(agent, file, &unshared)),
                Trace::State(file) => self.record(&file.path(), clean_state(agent, file, &unshared)),
                Trace::Leftover(place) => self.record(&place.path(), place.remove().map(|_| true).map_err(Into::into)),
                Trace::Snapshots(_) => {}
            }
        }
        for path in saved {
            self.record(path, self.clean_saved(deleted, path, &unshared));
        }
    }

    /// Notes whether the file at `path` was changed, or why it could not be.
    fn record(&mut self, path: &Path, result: Result<bool>) {
        match result {
            Ok(true) => self.cleaned.push(path.into()),
            Ok(false) => {}
            Err(error) => {
                let obstacle = Outcome::from(&sqlite::explained(error, path));
                if !self.obstacles.contains(&obstacle) {
                    self.obstacles.push(obstacle);
                }
            }
        }
    }

    fn blank_folder(&mut self, folder: &Place, marks: &Marks, kinds: &[Kind], is_spared: impl Fn(&Item) -> bool) {
        sys::remove_temporary_files(folder);
        // The user may have put the archive or backups into such a folder.
        let listed = folder.each_file(
            |name| !is_volume_or_backup(name),
            |file| {
                if !is_spared(&file) {
                    self.record(&file.place.path(), files::blank(&file.place, marks, kinds).map_err(Into::into));
                }
            },
        );
        self.record(&folder.path(), listed.map(|()| false).map_err(Into::into));
    }

    /// Removes the sessions' own output. The files that they name go last, because the others are found by them.
    fn remove_output(&mut self, folder: &Place, outputs: &mut Outputs, kept: &Kept) -> Result<()> {
        let (named, others): (Vec<Item>, Vec<Item>) =
            folder.files(|_| true)?.into_iter().filter(|it| !kept.owns(it)).partition(|it| outputs.names(it));
        for file in &named {
            outputs.add_named_file(file)?;
        }
        let mut going = Vec::new();
        for file in others {
            if !kept.may_own(&file) && outputs.resembles(&file)? {
                going.push(file);
            }
        }
        for file in going.into_iter().chain(named) {
            file.place.remove()?;
            self.cleaned.push(file.place.path());
        }
        Ok(())
    }

    /// Rebuilds the database even if no mark is in it, because the end of a deleted row need not have one.
    fn clean_database(&self, agent: &dyn Agent, path: &Path, log_table: Option<&str>) -> Result<bool> {
        let mut writer = sqlite::open_for_writing(self.context.lock, path, agent.probe()?, Needs::default())?;
        writer.require_sound(None)?;
        if let Some(table) = log_table {
            writer.transaction(|| self.delete_log_lines(&Schema::read(&writer.connection)?, table))?.commit()?;
        }
        self.rebuild(&mut writer)?;
        Ok(true)
    }

    fn delete_log_lines(&self, schema: &Schema, table: &str) -> Result<()> {
        if !schema.has_table(table) {
            return Ok(());
        }
        let has_mark = |value: &ValueRef| {
            let text = value.as_bytes().unwrap_or_default();
            self.marks.are_in(text, Kind::ALL_TEXT) || self.marks.are_in(text, &[Kind::SessionId])
        };
        let mut rowids = Vec::new();
        Selection::new(table, "true").each(schema, &[], "NULL", |rowid, columns, _| {
            if columns.iter().any(|(_, value)| has_mark(value)) {
                rowids.extend(rowid);
            }
            Ok(())
        })?;
        let going = Selection::new(table, "rowid IN (SELECT value FROM json_each(?1))");
        going.delete(schema, &[&serde_json::to_string(&rowids)?])
    }

    /// Writes the database anew, and empties its WAL. Then no free page and no gap in a page has anything old.
    fn rebuild(&self, writer: &mut Writer) -> Result<()> {
        let kept_bytes = Pages::read(&writer.connection)?.used_bytes();
        let scratch = self.context.policy.rules.scratch_dir.as_deref();
        writer.rewrite(&Room { kept_bytes, scratch })?;
        ensure!(writer.truncate_wal()?, busy(SqliteFact::OpenedByAnotherProcess));
        Ok(())
    }

    /// Takes the sessions out of a database that was saved before it was replaced. Its other sessions stay, since it
    /// may have their only copy.
    fn clean_saved(&self, deleted: &Deleted, path: &Path, unshared: &Marks) -> Result<bool> {
        if deleted.agent.backups().is_none() {
            return Ok(false);
        }
        let both_files = [Place::of_file(path), Place::of_file(&sqlite::with_suffix(path, "-wal"))];
        let mut existing = Vec::new();
        let mut has_session = false;
        for file in both_files {
            if file.item()?.is_some() {
                has_session |= files::has_marks(&file, self.marks, &[Kind::SessionId])?;
                existing.push(file);
            }
        }
        match sqlite::examine(path, Depth::Indexes) {
            Ok(()) => {}
            // No row can be deleted from a damaged file. The last step names it, because other text may remain.
            Err(error) if sqlite::is_corruption(&error) => {
                for file in existing.iter().filter(|_| has_session) {
                    files::blank(file, unshared, Kind::TELLING)?;
                }
                return Ok(has_session);
            }
            Err(error) => return Err(error),
        }
        if !has_session && sqlite::read(path, |connection| Ok(Pages::read(connection)?.free))? == 0 {
            return Ok(false);
        }
        let mut writer = sqlite::open_for_writing(self.context.lock, path, deleted.agent.probe()?, Needs::default())?;
        if has_session {
            let delete = || deleted.agent.erase_from_copy(&writer.connection, &deleted.ids);
            writer.transaction(delete)?.commit()?;
        }
        self.rebuild(&mut writer)?;
        Ok(true)
    }
}

fn clean_history(agent: &dyn Agent, file: &Place, marks: &Marks) -> Result<bool> {
    if !file.item()?.is_some_and(|file| file.is_file()) {
        return Ok(false);
    }
    require_stopped(agent)?;
    sys::remove_temporary_files(&file.folder_above());
    Ok(files::drop_prompts(file, marks)?)
}

fn clean_state(agent: &dyn Agent, file: &Place, marks: &Marks) -> Result<bool> {
    if !file.item()?.is_some_and(|file| file.is_file()) {
        return Ok(false);
    }
    require_stopped(agent)?;
    Ok(files::blank(file, marks, &[Kind::Key, Kind::Title])?)
}

/// A running agent has its history and its state in memory, and would write them back.
fn require_stopped(agent: &dyn Agent) -> Result<()> {
    ensure!(!agent.is_running(), busy(SqliteFact::AgentIsRunning { agent: agent.id().title }));
    Ok(())
}
