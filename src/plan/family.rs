//! Arranges sessions and their subagents as a forest. A session is named by its index in the survey's list.

use std::collections::HashMap;

use crate::model::Session;
use crate::model::units::Millis;

/// Which session started which as a subagent. A session's family is the session with all its descendants.
pub struct Families {
    parents: Vec<Option<usize>>,
    children: Vec<Vec<usize>>,
    /// Every session, each after its parent.
    top_down: Vec<usize>,
    /// For each session, the last activity in its family.
    last_active: Vec<Millis>,
}

impl Families {
    /// Builds the forest. A session whose parent is missing is a root, and so is one member of each cycle.
    pub fn of(sessions: &[Session]) -> Self {
        let mut parents = find_parents(sessions);
        break_cycles(&mut parents);
        let mut children = vec![Vec::new(); sessions.len()];
        for (child, parent) in parents.iter().enumerate() {
            if let Some(parent) = *parent {
                children[parent].push(child);
            }
        }
        let last_active = sessions.iter().map(|session| session.info.last_active).collect();
        let mut families = Self { parents, children, top_down: Vec::new(), last_active };
        families.top_down = families.roots().flat_map(|root| families.family(root)).collect();
        families.pass_activity_up();
        families
    }

    /// Makes each session count as active for as long as any of its descendants was.
    fn pass_activity_up(&mut self) {
        for &child in self.top_down.iter().rev() {
            if let Some(parent) = self.parents[child] {
                self.last_active[parent] = self.last_active[parent].max(self.last_active[child]);
            }
        }
    }

    pub fn parent(&self, session: usize) -> Option<usize> {
        self.parents[session]
    }

    /// The session's parent, the parent of that, and so on.
    pub fn ancestors(&self, session: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parent(session), |&ancestor| self.parent(ancestor))
    }

    pub fn children(&self, session: usize) -> &[usize] {
        &self.children[session]
    }

    /// The sessions that have no parent here.
    pub fn roots(&self) -> impl Iterator<Item = usize> {
        (0..self.parents.len()).filter(|&session| self.parents[session].is_none())
    }

    /// Every session, each after its parent.
    pub fn top_down(&self) -> &[usize] {
        &self.top_down
    }

    /// The session and its descendants, each after its parent.
    pub fn family(&self, session: usize) -> Vec<usize> {
        let mut members = vec![session];
        let mut next = 0;
        while let Some(&member) = members.get(next) {
            members.extend(&self.children[member]);
            next += 1;
        }
        members
    }

    /// The last activity of the session and its descendants.
    pub fn last_active(&self, session: usize) -> Millis {
        self.last_active[session]
    }
}

/// The index of each session's parent. A parent is looked for only in the database or folder that holds its child.
fn find_parents(sessions: &[Session]) -> Vec<Option<usize>> {
    let mut indexes = HashMap::with_capacity(sessions.len());
    for (index, session) in sessions.iter().enumerate() {
        indexes.insert((&session.source, &session.info.id), index);
    }
    let parent_of = |session: &Session| {
        let parent_id = session.info.parent.as_ref()?;
        indexes.get(&(&session.source, parent_id)).copied()
    };
    sessions.iter().map(parent_of).collect()
}

/// Takes the parent from one member of each cycle, so that every walk towards the root ends.
fn break_cycles(parents: &mut [Option<usize>]) {
    // For each session, the session from which the first walk that reached it had started.
    let mut reached_from = vec![None; parents.len()];
    for start in 0..parents.len() {
        let mut next = Some(start);
        while let Some(session) = next {
            if let Some(earlier_start) = reached_from[session] {
                // Only a walk that meets its own trail has gone round a cycle.
                if earlier_start == start {
                    parents[session] = None;
                }
                break;
            }
            reached_from[session] = Some(start);
            next = parents[session];
        }
    }
}
