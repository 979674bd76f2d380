//! The commands that mark sessions to be deleted, trimmed or restored.
//!
//! A session is given by its index in the tree of the current tab.

use std::collections::HashSet;

use super::app::{App, Tab};
use super::choice::{Mark, Marks};
use super::tree::Row;
use crate::ui::wording::tr;

/// Why a session cannot take a mark.
#[derive(Clone, Copy)]
enum Obstacle {
    AncestorIsMarked,
    NothingToTrim,
    NotInArchive,
}

impl Obstacle {
    fn remark(self) -> String {
        match self {
            Self::AncestorIsMarked => tr!("pick-marking-ancestor-is-marked"),
            Self::NothingToTrim => tr!("pick-marking-nothing-to-trim"),
            Self::NotInArchive => tr!("pick-marking-not-in-archive"),
        }
    }
}

/// Which way the marks were toggled.
enum Toggled {
    On,
    Off,
}

impl App {
    /// The mark that was set on this very session.
    pub fn own_mark(&self, index: usize) -> Option<Mark> {
        let marks = if self.tab == Tab::Archive { &self.archive_marks } else { &self.marks };
        marks.get(&self.tree().sessions[index].info.id).copied()
    }

    /// The mark of an ancestor that also applies to this session.
    pub fn inherited_mark(&self, index: usize) -> Option<Mark> {
        let ancestors = self.tree().ancestors(index);
        ancestors.filter_map(|ancestor| self.own_mark(ancestor)).find(|mark| mark.includes_subagents())
    }

    /// Toggles the mark of the row under the cursor. This is the only way to mark a protected session.
    pub fn mark_row(&mut self, mark: Mark) {
        match self.tree().current() {
            Some(Row::Project(project)) => self.mark_matches(Some(project), mark),
            Some(Row::Session { index, .. }) => self.mark_session(index, mark),
            None => {}
        }
    }

    fn mark_session(&mut self, index: usize, mark: Mark) {
        if let Some(obstacle) = self.obstacle(index, mark) {
            self.remark = Some(obstacle.remark());
            return;
        }
        self.toggle(&[index], mark);
        self.move_cursor(1);
    }

    /// Toggles the mark of all unprotected sessions that match the filter, in one project or, given `None`, in all.
    pub fn mark_matches(&mut self, project: Option<usize>, mark: Mark) {
        let mut targets = self.tree().matches(project);
        if mark.includes_subagents() {
            // A subagent follows its parent. It needs no mark of its own, and has to stay if the parent stays.
            let matches: HashSet<usize> = targets.iter().copied().collect();
            targets.retain(|&index| !self.tree().ancestors(index).any(|ancestor| matches.contains(&ancestor)));
        }
        targets.retain(|&index| self.obstacle(index, mark).is_none());

        let count_with_protected = targets.len();
        targets.retain(|&index| !self.is_protected_from(index, mark));
        let protected = count_with_protected - targets.len();

        let count = targets.len();
        self.remark = Some(match self.toggle(&targets, mark) {
            Toggled::On => tr!("pick-marking-marked", count, protected),
            Toggled::Off => tr!("pick-marking-unmarked", count, protected),
        });
    }

    /// Takes off all marks of the current tab.
    pub fn unmark_all(&mut self) {
        self.marks_mut().clear();
        self.replan();
    }

    fn marks_mut(&mut self) -> &mut Marks {
        if self.tab == Tab::Archive { &mut self.archive_marks } else { &mut self.marks }
    }

    fn obstacle(&self, index: usize, mark: Mark) -> Option<Obstacle> {
        if self.inherited_mark(index).is_some() {
            return Some(Obstacle::AncestorIsMarked);
        }
        let session = &self.tree().sessions[index];
        match mark {
            Mark::Trim if session.trimmable.bytes == 0 => Some(Obstacle::NothingToTrim),
            Mark::Restore if !self.is_restorable(&session.info.id) => Some(Obstacle::NotInArchive),
            _ => None,
        }
    }

    fn is_restorable(&self, session_id: &str) -> bool {
        self.inventory.removed.get(session_id).is_some_and(|removed| removed.restorable)
    }

    fn is_protected_from(&self, index: usize, mark: Mark) -> bool {
        match mark {
            Mark::Delete => self.protections[index].is_some(),
            Mark::Trim => self.protections[index].as_ref().is_some_and(|protection| protection.is_untouchable),
            Mark::Restore => false,
        }
    }

    /// Marks all of the sessions, or unmarks them if they all have this mark already.
    fn toggle(&mut self, targets: &[usize], mark: Mark) -> Toggled {
        let all_are_marked = !targets.is_empty() && targets.iter().all(|&index| self.own_mark(index) == Some(mark));
        for &index in targets {
            let id = self.tree().sessions[index].info.id.clone();
            if all_are_marked {
                self.marks_mut().remove(&id);
            } else {
                self.marks_mut().insert(id, mark);
            }
        }
        self.has_marked_by_hand = true;
        self.replan();
        if all_are_marked { Toggled::Off } else { Toggled::On }
    }
}
