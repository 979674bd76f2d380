//! The state of the screen, and how the user's commands and the worker's replies change it.
//!
//! Nothing here does I/O: whatever needs the home is queued as a [`Job`]. The commands that mark sessions are in
//! `marking.rs`, and the keys that lead to each command are in `keys.rs`.

use std::collections::HashSet;

use super::Visit;
use super::choice::{self, Mark, Marks, Proposal};
use super::chores::{self, Chore, Offer};
use super::inventory::Inventory;
use super::sheets::{self, Sheet};
use super::tree::Tree;
use super::work::{Finished, Job, Reply};
use crate::model::{Notice, Policy};
use crate::plan::{self, Protection};
use crate::sys::Home;
use crate::ui::report::sessions::{Order, Removed};
use crate::ui::wording::tr;

/// One of the three lists that the user can switch between.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tab {
    Sessions,
    /// The chores: cleaning that is not chosen session by session.
    Other,
    Archive,
}

/// What the screen is doing, which decides what is drawn and what the keys mean.
pub enum Focus {
    /// The user moves through the list of the current tab.
    Browsing,
    /// The user types a filter.
    Filtering,
    /// A sheet that asks for no answer is shown, such as the help.
    Reading(Sheet),
    /// The preview of the session under the cursor fills the screen.
    Previewing,
    /// The sheet lists what the job would do, and `y` starts it. There is no other way to clean or restore.
    Confirming(Sheet, Box<Job>),
    /// The user is asked whether to quit and lose the marks.
    Quitting,
    /// The worker is reading the home.
    Surveying,
    /// The worker is changing the home. `share` is the part of the task that is done, from 0 to 1.
    Writing { task: String, share: f64 },
}

/// The preview that was last requested. Its sheet is a placeholder until the worker replies.
struct SessionPreview {
    session_id: String,
    sheet: Sheet,
}

/// The whole state of the screen.
pub struct App {
    pub home: Home,
    /// The policy as the user gave it.
    given_policy: Policy,
    /// The policy in force: the given one, switched to live mode if an agent is running.
    pub flags: Policy,
    pub inventory: Inventory,
    /// The list of the Sessions tab.
    pub sessions: Tree,
    /// What protects each session of `sessions`, by the same index.
    pub protections: Vec<Option<Protection>>,
    pub marks: Marks,
    /// The list of the Other tab.
    pub offers: Vec<Offer>,
    pub offer_cursor: usize,
    /// The chores that the user wants done.
    pub ticks: HashSet<Chore>,
    /// The list of the Archive tab.
    pub archive: Tree,
    pub archive_marks: Marks,
    /// What a pass would do with the current marks and ticks.
    pub proposal: Proposal,
    pub notices: Vec<Notice>,
    pub tab: Tab,
    pub focus: Focus,
    /// A response to the last key, which is shown until the next key.
    pub remark: Option<String>,
    /// How many rows the last frame had room for. The page keys move by this much.
    pub page_height: usize,
    pub has_ended: bool,
    /// Whether the user has changed any mark, as opposed to the rules having preselected them all.
    pub has_marked_by_hand: bool,
    preview: Option<SessionPreview>,
    is_first_survey: bool,
    /// The result of the last job. It is shown once the home has been read again.
    pending_result: Option<Sheet>,
    results: Vec<Finished>,
    signal: Option<i32>,
    /// The jobs that have not been handed to the worker yet.
    jobs: Vec<Job>,
}

impl App {
    /// An empty screen, with a first survey of the home queued.
    pub fn new(home: Home, flags: Policy) -> Self {
        let inventory = Inventory::default();
        let marks = Marks::new();
        let ticks = Chore::ALL.into_iter().filter(|chore| chore.is_asked_for(&flags.rules)).collect();
        Self {
            proposal: Proposal::new(&inventory, &flags, &marks, &ticks),
            jobs: vec![Job::Survey(flags.clone())],
            given_policy: flags.clone(),
            home,
            flags,
            inventory,
            marks,
            ticks,
            sessions: Tree::new(Vec::new(), Order::Size),
            protections: Vec::new(),
            offers: Vec::new(),
            offer_cursor: 0,
            archive: Tree::new(Vec::new(), Order::Recent),
            archive_marks: Marks::new(),
            notices: Vec::new(),
            tab: Tab::Sessions,
            focus: Focus::Surveying,
            remark: None,
            preview: None,
            page_height: 1,
            has_ended: false,
            has_marked_by_hand: false,
            is_first_survey: true,
            pending_result: None,
            results: Vec::new(),
            signal: None,
        }
    }

    pub fn take_jobs(&mut self) -> Vec<Job> {
        std::mem::take(&mut self.jobs)
    }

    pub fn into_visit(self) -> Visit {
        let was_writing = matches!(self.focus, Focus::Writing { .. });
        Visit { results: self.results, signal: self.signal, was_writing }
    }

    /// Closes the screen at once because of a signal.
    pub fn stop(&mut self, signal: i32) {
        self.signal = Some(signal);
        self.has_ended = true;
    }

    /// Closes the screen, but asks first if marks that were made by hand would be lost.
    pub fn quit(&mut self) {
        let has_marks = !self.marks.is_empty() || !self.archive_marks.is_empty();
        if self.has_marked_by_hand && has_marks {
            self.focus = Focus::Quitting;
        } else {
            self.has_ended = true;
        }
    }

    pub fn on_reply(&mut self, reply: Reply) {
        match reply {
            Reply::Progress { task, share } => {
                if matches!(self.focus, Focus::Writing { .. }) {
                    self.focus = Focus::Writing { task, share };
                }
            }
            Reply::Surveyed(inventory) => self.on_surveyed(inventory),
            Reply::Previewed { session_id, preview } => {
                // The cursor may have moved to another session since this preview was requested.
                if let Some(wanted) = &mut self.preview
                    && wanted.session_id == session_id
                {
                    sheets::preview::fill(&mut wanted.sheet, preview);
                }
            }
            Reply::Protected { session_id, is_protected } => self.on_protection_saved(&session_id, is_protected),
            Reply::Done(finished) => self.on_finished(finished),
        }
    }

    /// Rebuilds all lists from a new inventory.
    fn on_surveyed(&mut self, inventory: Inventory) {
        self.flags.mode.live = self.given_policy.mode.live || !inventory.running().is_empty();
        self.notices = inventory.notices.clone();
        // The rules mark sessions only once, so that a mark which the user took off does not come back.
        if self.is_first_survey {
            self.is_first_survey = false;
            let plan = inventory.plan(&self.flags);
            self.marks = choice::marks_for(&plan);
            self.notices.extend(plan.notices);
        }
        self.sessions = Tree::new(inventory.sessions(), self.sessions.order);
        self.archive = Tree::new(inventory.archived.clone(), self.archive.order);
        self.archive_marks.retain(|id, _| inventory.removed.contains_key(id));
        self.offers = chores::offers(&inventory, &self.flags);
        self.offer_cursor = 0;
        self.inventory = inventory;
        self.preview = None;
        self.focus = match self.pending_result.take() {
            Some(result) => Focus::Reading(result),
            None => Focus::Browsing,
        };
        self.protections = self.find_protections();
        self.replan();
    }

    /// Updates the lists after a session's protection was switched on or off, without reading the home again.
    fn on_protection_saved(&mut self, session_id: &str, is_protected: bool) {
        let surveyed = self.inventory.surveys.iter_mut().flat_map(|survey| &mut survey.sessions);
        for session in surveyed.chain(&mut self.sessions.sessions) {
            if session.info.id == session_id {
                session.is_protected = is_protected;
            }
        }
        let new_protections = self.find_protections();
        if is_protected {
            self.unmark_newly_protected(session_id, &new_protections);
            self.remark = Some(tr!("pick-screen-protected"));
        } else {
            self.remark = Some(tr!("pick-screen-unprotected"));
        }
        self.protections = new_protections;
        self.focus = Focus::Browsing;
        self.replan();
    }

    /// Takes the marks off a session that was just protected, off its ancestors, and off every session whose
    /// protection changes with it. A mark is the user's own choice, so it would override the protection.
    fn unmark_newly_protected(&mut self, protected_id: &str, new_protections: &[Option<Protection>]) {
        let tree = &self.sessions;
        for (index, session) in tree.sessions.iter().enumerate() {
            if !self.marks.contains_key(&session.info.id) {
                continue;
            }
            let old_reason = self.protections[index].as_ref().map(|protection| &protection.why);
            let new_reason = new_protections[index].as_ref().map(|protection| &protection.why);
            let family = tree.families.family(index);
            let includes_protected = family.iter().any(|&member| tree.sessions[member].info.id == protected_id);
            if old_reason != new_reason || includes_protected {
                self.marks.remove(&session.info.id);
            }
        }
    }

    fn on_finished(&mut self, finished: Finished) {
        match finished {
            Finished::Cleaned(_) => self.marks.clear(),
            Finished::Restored(_) => self.archive_marks.clear(),
            Finished::Failed(_) => {}
        }
        self.pending_result = Some(sheets::result::of(&finished, &self.home));
        self.results.push(finished);
        self.survey();
    }

    /// Has the home read again.
    pub fn survey(&mut self) {
        self.jobs.push(Job::Survey(self.given_policy.clone()));
        self.focus = Focus::Surveying;
    }

    fn find_protections(&self) -> Vec<Option<Protection>> {
        let tree = &self.sessions;
        plan::protections(&tree.sessions, &tree.families, &self.flags.rules, self.inventory.now)
    }

    /// Protects the session under the cursor from every rule, or takes that protection back.
    pub fn toggle_protection(&mut self) {
        let Some(index) = self.sessions.current_session() else { return };
        let session = &self.sessions.sessions[index];
        self.jobs.push(Job::Protect { session_id: session.info.id.clone(), is_protected: !session.is_protected });
        self.focus = Focus::Writing { task: tr!("pick-screen-saving"), share: 0.0 };
    }

    /// Brings the proposal up to date with the marks and ticks.
    pub fn replan(&mut self) {
        // A chore that is not on the screen cannot be unticked, so its tick does not count.
        let offered = self.offers.iter().map(|offer| offer.chore);
        let ticks = offered.filter(|chore| self.ticks.contains(chore)).collect();
        self.proposal = Proposal::new(&self.inventory, &self.flags, &self.marks, &ticks);
    }

    /// The archived sessions on the Archive tab, and the live sessions on the other tabs.
    pub fn tree(&self) -> &Tree {
        if self.tab == Tab::Archive { &self.archive } else { &self.sessions }
    }

    pub fn tree_mut(&mut self) -> &mut Tree {
        if self.tab == Tab::Archive { &mut self.archive } else { &mut self.sessions }
    }

    /// What was removed from the session with this index in [`Self::tree`]. Only the Archive tab has such sessions.
    pub fn removed_from(&self, index: usize) -> Option<&Removed> {
        if self.tab != Tab::Archive {
            return None;
        }
        self.inventory.removed.get(&self.archive.sessions[index].info.id)
    }

    /// Moves the cursor of the current tab down, or up if `rows` is negative. It stops at either end.
    pub fn move_cursor(&mut self, rows: isize) {
        if self.tab == Tab::Other {
            self.offer_cursor = moved(self.offer_cursor, rows, self.offers.len());
        } else {
            let tree = self.tree_mut();
            tree.cursor = moved(tree.cursor, rows, tree.rows.len());
        }
    }

    /// Ticks or unticks the chore under the cursor.
    pub fn toggle_tick(&mut self) {
        let Some(offer) = self.offers.get(self.offer_cursor) else { return };
        if self.ticks.contains(&offer.chore) {
            self.ticks.remove(&offer.chore);
        } else {
            self.ticks.insert(offer.chore);
        }
        self.replan();
    }

    /// The preview of the session under the cursor. The first call for a session asks the worker to read it.
    pub fn preview_sheet(&mut self) -> Option<&mut Sheet> {
        let index = self.sessions.current_session()?;
        let session = &self.sessions.sessions[index].info;
        let is_requested = self.preview.as_ref().is_some_and(|preview| preview.session_id == session.id);
        if !is_requested {
            let sheet = sheets::preview::pending(session);
            self.preview = Some(SessionPreview { session_id: session.id.clone(), sheet });
            let agent = self.inventory.agent_of(index)?;
            self.jobs.push(Job::Preview { agent, session_id: session.id.clone() });
        }
        self.preview.as_mut().map(|preview| &mut preview.sheet)
    }

    /// Lists what a pass would do, and asks for confirmation if any of it can be done now.
    pub fn review_cleaning(&mut self) {
        if self.proposal.plan.actions.is_empty() {
            self.remark = Some(tr!("pick-screen-nothing-marked"));
            return;
        }
        let sheet = sheets::review::cleaning(self);
        if self.proposal.planned().next().is_some() {
            let job = Job::Clean(self.proposal.approved());
            self.focus = Focus::Confirming(sheet, Box::new(job));
        } else {
            self.focus = Focus::Reading(sheet);
        }
    }

    /// Asks for confirmation to restore the marked sessions, or the row under the cursor if none is marked.
    pub fn review_restoring(&mut self) {
        if self.archive_marks.is_empty() {
            self.mark_row(Mark::Restore);
        }
        if !self.archive_marks.is_empty() {
            let sessions = self.archive_marks.keys().cloned().collect();
            let job = Job::Restore { sessions, live: self.flags.mode.live };
            self.focus = Focus::Confirming(sheets::review::restoring(self), Box::new(job));
        }
    }

    /// Starts the job that was waiting for confirmation.
    pub fn confirm(&mut self) {
        let writing = Focus::Writing { task: tr!("pick-screen-checking"), share: 0.0 };
        let previous_focus = std::mem::replace(&mut self.focus, writing);
        if let Focus::Confirming(_, job) = previous_focus {
            self.jobs.push(*job);
        }
    }
}

/// Where a cursor ends up when it moves by `rows` in a list of `row_count` rows.
fn moved(cursor: usize, rows: isize, row_count: usize) -> usize {
    let last_row = row_count.saturating_sub(1);
    cursor.saturating_add_signed(rows).min(last_row)
}
