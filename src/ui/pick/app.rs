//! The state of the screen, and what each command does to it.

use std::collections::HashSet;

use super::Visit;
use super::choice::{self, Mark, Marks, Proposal};
use super::chores::{self, Chore, Offer};
use super::inventory::Inventory;
use super::sheets::{self, Sheet};
use super::tree::{Row, Tree};
use super::work::{Finished, Job, Reply};
use crate::model::text::counted;
use crate::model::{Notice, Policy};
use crate::plan::{self, Protection};
use crate::sys::Home;
use crate::ui::report::sessions::Order;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tab {
    Sessions,
    Other,
    Archive,
}

pub enum Focus {
    Browsing,
    Filtering,
    /// A sheet that is only read.
    Reading(Sheet),
    /// The preview of the session under the cursor, on the whole screen.
    Previewing,
    /// The job is done on `y`. Nothing else leads to a write.
    Confirming(Sheet, Box<Job>),
    Quitting,
    Surveying,
    Writing {
        task: String,
        share: f64,
    },
}

pub struct App {
    pub home: Home,
    /// The policy as typed.
    typed: Policy,
    /// The same, and live if an agent runs.
    pub flags: Policy,
    pub inventory: Inventory,
    pub sessions: Tree,
    pub protections: Vec<Option<Protection>>,
    pub marks: Marks,
    pub offers: Vec<Offer>,
    pub offer_cursor: usize,
    pub ticks: HashSet<Chore>,
    pub archive: Tree,
    pub archive_marks: Marks,
    pub proposal: Proposal,
    pub notices: Vec<Notice>,
    pub tab: Tab,
    pub mode: Focus,
    /// An answer to the last key, shown until the next.
    pub remark: Option<String>,
    /// The session that a preview was last asked for, and its sheet.
    pub preview: Option<(String, Sheet)>,
    /// How many rows the last frame had room for.
    pub page: usize,
    pub has_ended: bool,
    has_marked: bool,
    is_first_survey: bool,
    /// Shown once the home has been read again.
    result: Option<Sheet>,
    results: Vec<Finished>,
    signal: Option<i32>,
    jobs: Vec<Job>,
}

impl App {
    pub fn new(home: Home, flags: Policy) -> Self {
        let (inventory, marks) = (Inventory::default(), Marks::new());
        let ticks = Chore::ALL.into_iter().filter(|chore| chore.is_asked_for(&flags.rules)).collect();
        Self {
            proposal: Proposal::new(&inventory, &flags, &marks, &ticks),
            jobs: vec![Job::Survey(flags.clone())],
            typed: flags.clone(),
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
            mode: Focus::Surveying,
            remark: None,
            preview: None,
            page: 1,
            has_ended: false,
            has_marked: false,
            is_first_survey: true,
            result: None,
            results: Vec::new(),
            signal: None,
        }
    }

    pub fn take_jobs(&mut self) -> Vec<Job> {
        std::mem::take(&mut self.jobs)
    }

    pub fn into_visit(self) -> Visit {
        Visit { results: self.results, signal: self.signal, was_writing: matches!(self.mode, Focus::Writing { .. }) }
    }

    pub fn stop(&mut self, signal: i32) {
        (self.signal, self.has_ended) = (Some(signal), true);
    }

    /// Asks first if marks made by hand would be lost.
    pub fn quit(&mut self) {
        if self.has_marked && !(self.marks.is_empty() && self.archive_marks.is_empty()) {
            self.mode = Focus::Quitting;
        } else {
            self.has_ended = true;
        }
    }

    pub fn on_answer(&mut self, answer: Reply) {
        match answer {
            Reply::Progress(task, share) if matches!(self.mode, Focus::Writing { .. }) => {
                self.mode = Focus::Writing { task, share };
            }
            Reply::Progress(..) => {}
            Reply::Surveyed(inventory) => self.adopt(inventory),
            Reply::Previewed(id, preview) => {
                if let Some((_, sheet)) = self.preview.as_mut().filter(|(wanted, _)| *wanted == id) {
                    sheets::preview::fill(sheet, preview);
                }
            }
            Reply::Protected(id, is_protected) => {
                let sessions = self.inventory.surveys.iter_mut().flat_map(|survey| &mut survey.sessions);
                for session in sessions.chain(&mut self.sessions.sessions).filter(|session| session.info.id == id) {
                    session.is_protected = is_protected;
                }
                // A mark counts as the user's choice, which beats a protection. So the whole family loses them.
                let before = std::mem::take(&mut self.protections);
                self.find_protections();
                let why = |protection: &Option<Protection>| protection.as_ref().map(|it| it.why.clone());
                for (at, session) in self.sessions.sessions.iter().enumerate().filter(|_| is_protected) {
                    let is_above =
                        || self.sessions.families.family(at).iter().any(|it| self.sessions.sessions[*it].info.id == id);
                    if self.marks.contains_key(&session.info.id)
                        && (why(&before[at]) != why(&self.protections[at]) || is_above())
                    {
                        self.marks.remove(&session.info.id);
                    }
                }
                self.remark = Some(
                    if is_protected { "No rule will touch it; P takes that back." } else { "Rules may take it again." }
                        .into(),
                );
                self.mode = Focus::Browsing;
                self.replan();
            }
            Reply::Done(finished) => {
                match finished {
                    Finished::Cleaned(_) => self.marks.clear(),
                    Finished::Restored(_) => self.archive_marks.clear(),
                    Finished::Failed(_) => {}
                }
                self.result = Some(sheets::result::of(&finished, &self.home));
                self.results.push(finished);
                self.survey();
            }
        }
    }

    pub fn survey(&mut self) {
        self.jobs.push(Job::Survey(self.typed.clone()));
        self.mode = Focus::Surveying;
    }

    fn adopt(&mut self, inventory: Inventory) {
        self.flags.mode.live = self.typed.mode.live || inventory.running().is_some();
        self.notices = inventory.notices.clone();
        if std::mem::take(&mut self.is_first_survey) {
            let (marks, plan) = choice::preselect(&inventory, &self.flags);
            self.marks = marks;
            self.notices.extend(plan.notices);
        }
        self.sessions = Tree::new(inventory.sessions(), self.sessions.order);
        self.archive = Tree::new(inventory.archived.clone(), self.archive.order);
        self.archive_marks.retain(|id, _| inventory.removed.contains_key(id));
        (self.offers, self.offer_cursor) = (chores::offers(&inventory, &self.flags), 0);
        (self.inventory, self.preview) = (inventory, None);
        self.mode = self.result.take().map_or(Focus::Browsing, Focus::Reading);
        self.find_protections();
        self.replan();
    }

    fn find_protections(&mut self) {
        let Tree { sessions, families, .. } = &self.sessions;
        self.protections = plan::protections(sessions, families, &self.flags.rules, self.inventory.now);
    }

    /// Protects the session under the cursor for good, or takes that back.
    pub fn protect(&mut self) {
        let Some(Row::Session { at, .. }) = self.sessions.current() else { return };
        let session = &self.sessions.sessions[at];
        self.jobs.push(Job::Protect(session.info.id.clone(), !session.is_protected));
        self.mode = Focus::Writing { task: "saving".into(), share: 0.0 };
    }

    fn replan(&mut self) {
        // A tick that is not on the screen cannot be taken off, so it does not count.
        let ticks = self.offers.iter().map(|offer| offer.chore).filter(|chore| self.ticks.contains(chore)).collect();
        self.proposal = Proposal::new(&self.inventory, &self.flags, &self.marks, &ticks);
    }

    pub fn tree(&self) -> &Tree {
        if self.tab == Tab::Archive { &self.archive } else { &self.sessions }
    }

    pub fn tree_mut(&mut self) -> &mut Tree {
        if self.tab == Tab::Archive { &mut self.archive } else { &mut self.sessions }
    }

    fn marks_mut(&mut self) -> &mut Marks {
        if self.tab == Tab::Archive { &mut self.archive_marks } else { &mut self.marks }
    }

    pub fn own_mark(&self, at: usize) -> Option<Mark> {
        let marks = if self.tab == Tab::Archive { &self.archive_marks } else { &self.marks };
        marks.get(&self.tree().sessions[at].info.id).copied()
    }

    /// The mark of an ancestor that takes its subagents along.
    pub fn inherited_mark(&self, at: usize) -> Option<Mark> {
        self.tree().ancestors(at).filter_map(|above| self.own_mark(above)).find(|mark| *mark != Mark::Trim)
    }

    pub fn move_cursor(&mut self, by: isize) {
        let (count, cursor) = match self.tab {
            Tab::Other => (self.offers.len(), &mut self.offer_cursor),
            _ => (self.tree().rows.len(), &mut self.tree_mut().cursor),
        };
        *cursor = cursor.saturating_add_signed(by).min(count.saturating_sub(1));
    }

    pub fn tick(&mut self) {
        let Some(offer) = self.offers.get(self.offer_cursor) else { return };
        if !self.ticks.remove(&offer.chore) {
            self.ticks.insert(offer.chore);
        }
        self.replan();
    }

    /// Sets or takes off the mark of the row under the cursor. A protected session takes one only like this.
    pub fn mark_row(&mut self, mark: Mark) {
        match self.tree().current() {
            Some(Row::Project(project)) => self.mark_matches(Some(project), mark),
            Some(Row::Session { at, .. }) => match self.obstacle(at, mark) {
                Some(why) => self.remark = Some(why.into()),
                None => {
                    self.toggle(&[at], mark);
                    self.move_cursor(1);
                }
            },
            None => {}
        }
    }

    /// The same for all that the filter shows, in one project or in all, but for what is protected.
    pub fn mark_matches(&mut self, project: Option<usize>, mark: Mark) {
        let mut targets = self.tree().matches(project);
        if mark != Mark::Trim {
            // Subagents go with their parent, and stay with one that stays.
            let all: HashSet<usize> = targets.iter().copied().collect();
            targets.retain(|&at| !self.tree().ancestors(at).any(|above| all.contains(&above)));
        }
        targets.retain(|&at| self.obstacle(at, mark).is_none());
        let protected = targets.extract_if(.., |at| self.is_protected_from(*at, mark)).count();
        let verb = if self.toggle(&targets, mark) { "Marked" } else { "Unmarked" };
        let spared = if protected > 0 { format!("; {protected} protected left alone") } else { String::new() };
        self.remark = Some(format!("{verb} {}{spared}.", counted(targets.len(), "session")));
    }

    pub fn unmark_all(&mut self) {
        self.marks_mut().clear();
        self.replan();
    }

    fn obstacle(&self, at: usize, mark: Mark) -> Option<&'static str> {
        let session = &self.tree().sessions[at];
        let is_restorable = || self.inventory.removed.get(&session.info.id).is_some_and(|removed| removed.restorable);
        match mark {
            _ if self.inherited_mark(at).is_some() => Some("It goes with its parent, which is marked."),
            Mark::Trim if session.trimmable.bytes == 0 => Some("Nothing to trim: resume reads all of this session."),
            Mark::Restore if !is_restorable() => Some("It cannot be restored: the archive does not hold its content."),
            _ => None,
        }
    }

    fn is_protected_from(&self, at: usize, mark: Mark) -> bool {
        match mark {
            Mark::Delete => self.protections[at].is_some(),
            Mark::Trim => self.protections[at].as_ref().is_some_and(|protection| protection.is_untouchable),
            Mark::Restore => false,
        }
    }

    /// Marks them all, or unmarks them if all have the mark. Returns whether it marked.
    fn toggle(&mut self, targets: &[usize], mark: Mark) -> bool {
        let marks = targets.is_empty() || targets.iter().any(|&at| self.own_mark(at) != Some(mark));
        for &at in targets {
            let id = self.tree().sessions[at].info.id.clone();
            match marks {
                true => self.marks_mut().insert(id, mark),
                false => self.marks_mut().remove(&id),
            };
        }
        self.has_marked = true;
        self.replan();
        marks
    }

    /// The preview of the session under the cursor. It is asked for when it is first needed.
    pub fn preview_sheet(&mut self) -> Option<&mut Sheet> {
        let at = self.sessions.current_session()?;
        let session = &self.sessions.sessions[at].info;
        if self.preview.as_ref().is_none_or(|(id, _)| *id != session.id) {
            self.preview = Some((session.id.clone(), sheets::preview::pending(session)));
            self.jobs.push(Job::Preview(self.inventory.agent_of(at)?, session.id.clone()));
        }
        self.preview.as_mut().map(|(_, sheet)| sheet)
    }

    pub fn review_cleaning(&mut self) {
        let sheet = sheets::review::cleaning(self);
        self.mode = match self.proposal.planned().next() {
            Some(_) => Focus::Confirming(sheet, Box::new(Job::Clean(self.proposal.approved()))),
            None if self.proposal.plan.actions.is_empty() => {
                return self.remark = Some("Nothing is marked or ticked.".into());
            }
            None => Focus::Reading(sheet),
        };
    }

    /// Of the marked sessions, else of the row under the cursor.
    pub fn review_restoring(&mut self) {
        if self.archive_marks.is_empty() {
            self.mark_row(Mark::Restore);
        }
        if !self.archive_marks.is_empty() {
            let job =
                Job::Restore { sessions: self.archive_marks.keys().cloned().collect(), live: self.flags.mode.live };
            self.mode = Focus::Confirming(sheets::review::restoring(self), Box::new(job));
        }
    }

    pub fn confirm(&mut self) {
        let writing = Focus::Writing { task: "checking the list against the home".into(), share: 0.0 };
        if let Focus::Confirming(_, job) = std::mem::replace(&mut self.mode, writing) {
            self.jobs.push(*job);
        }
    }
}
