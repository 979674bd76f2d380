//! The one way in which a command gets to write.
//!
//! A [`Run`] owns the home's lock, the run id and the journal. Agents write only when they are given a [`RunContext`],
//! and the opener hands out a database only for the lock in it. The only source of a context is [`Run::begin`], so no
//! command can write without having locked the home, tidied up after a killed run and journaled what it is about to do.

use std::cell::RefCell;

use anyhow::{Context, Result};

use super::Janitor;
use super::facts::HomeFact;
use crate::agents::RunContext;
use crate::archive::HomeState;
use crate::archive::journal::{ActionRecord, Journal};
use crate::model::units::{self, Millis};
use crate::model::{Area, Failure, Notice, Place, Policy, Problem, busy};
use crate::sys::{self, HomeLock};

/// One command's work on a home, from taking the lock to the last line of the journal.
pub struct Run<'a> {
    pub janitor: &'a Janitor,
    pub policy: &'a Policy,
    /// The name of this run in the journal and in the archive.
    pub id: String,
    /// When it got the lock.
    pub now: Millis,
    /// What was found while tidying up after an earlier run.
    pub warnings: Vec<Notice>,
    lock: HomeLock,
    journal: RefCell<Journal>,
}

/// Actions that the journal shows as started. If they are never ended, `history` shows them as interrupted.
#[must_use]
pub struct Started<'r> {
    run: &'r Run<'r>,
    /// The journal's number for the first of the actions.
    first_number: usize,
}

impl<'a> Run<'a> {
    /// Waits until no other janitor works in the home, and then tidies up after one that was killed.
    pub fn start(janitor: &'a Janitor, command: &'static str, policy: &'a Policy) -> Result<Self> {
        let lock = lock_home(janitor, policy)?;
        Ok(Self::start_with(lock, janitor, command, policy))
    }

    /// The same, for a caller that has locked the home already.
    pub(super) fn start_with(lock: HomeLock, janitor: &'a Janitor, command: &'static str, policy: &'a Policy) -> Self {
        let warnings = tidy_up(janitor, policy, &lock);
        let now = units::now();
        let id = janitor.archive.new_run(now);
        let journal = RefCell::new(Journal::new(&janitor.home.own, &id, now, command));
        Self { janitor, policy, id, now, warnings, lock, journal }
    }

    /// Journals the actions as started. The result is what allows them to be carried out.
    pub fn begin(&self, actions: impl IntoIterator<Item = ActionRecord>) -> Started<'_> {
        let first_number = self.journal.borrow_mut().begin(actions);
        Started { run: self, first_number }
    }

    /// Sets the figure that the journal's next lines give for what the disk has gained.
    pub fn set_freed_bytes(&self, bytes: u64) {
        self.journal.borrow_mut().freed_bytes = bytes;
    }

    /// Ends the journal with the actions that were never started and with the errors among `notices`.
    /// If the journal cannot be written, that is added to the notices. The home stays locked until the run is dropped.
    pub fn finish(&self, unstarted: Vec<ActionRecord>, notices: &mut Vec<Notice>) {
        for owner in self.janitor.session_owners() {
            owner.wind_up();
        }
        if !self.janitor.may_keep_records() {
            return;
        }
        let finished = self.journal.borrow_mut().finish(unstarted, Notice::errors(notices));
        if let Err(error) = finished {
            notices.push(Notice::error(&error));
        }
    }
}

impl<'r> Started<'r> {
    /// What an agent needs in order to write.
    pub fn context(&self) -> RunContext<'r> {
        RunContext { id: &self.run.id, policy: self.run.policy, lock: &self.run.lock }
    }

    /// Journals what came of the actions, in the order in which they were begun.
    pub fn end(self, actions: impl IntoIterator<Item = ActionRecord>) {
        self.run.journal.borrow_mut().end(self.first_number, actions);
    }
}

/// Waits until no other janitor works in the home, and keeps the others out until the lock is dropped.
pub(super) fn lock_home(janitor: &Janitor, policy: &Policy) -> Result<HomeLock> {
    sys::require_known_mounts().context(Problem::of(HomeFact::MountsAreUnknown))?;
    let acquired = HomeLock::acquire(janitor.home.shared_folders(), policy.mode).context(Failure::CannotLockHome)?;
    acquired.ok_or_else(|| busy(HomeFact::LivePassIsAtWork))
}

/// Journals the failure of a command that could not get a [`Run`], or that died during one. Returns its run id.
///
/// This is the only write that happens without the home's lock. It appends one line.
pub fn record_failure(janitor: &Janitor, command: &'static str, notices: &[Notice]) -> String {
    let now = units::now();
    let id = janitor.archive.new_run(now);
    if janitor.may_keep_records() {
        let mut journal = Journal::new(&janitor.home.own, &id, now, command);
        // The caller is reporting a failure already, and a second one would only hide it.
        let _ = journal.finish(Vec::new(), Notice::errors(notices));
    }
    id
}

/// Removes a killed run's temporary files, and finds out which of its removals happened. Returns what went wrong.
fn tidy_up(janitor: &Janitor, policy: &Policy, lock: &HomeLock) -> Vec<Notice> {
    let rules = &policy.rules;
    for owner in janitor.session_owners() {
        owner.tidy_up(lock, rules);
    }
    sys::remove_temporary_files(&Place::root(&janitor.home.own));

    let mut warnings = Vec::new();
    if let Some(damage) = HomeState::mend(&janitor.home.own) {
        warnings.push(Notice::warning(damage));
    }
    let may_use_archive = rules.covers(Area::Database) || rules.covers(Area::Media) || rules.looks_after_undo();
    if may_use_archive {
        sys::remove_temporary_files(&Place::root(janitor.archive.folder()));
        let errors = janitor.archive.settle_interrupted(janitor).unwrap_or_else(|error| vec![error]);
        for error in &errors {
            warnings.push(Notice::warning(Problem::from(error)));
        }
    }
    warnings
}
