//! Sessions and their subagents, as a forest. Sessions are named by their index in the survey.

use std::collections::HashMap;

use crate::model::Session;
use crate::model::units::Millis;

pub struct Families {
    parents: Vec<Option<usize>>,
    children: Vec<Vec<usize>>,
    /// Every session, each after its parent.
    top_down: Vec<usize>,
    last_active: Vec<Millis>,
}

impl Families {
    /// A session whose parent is missing is a root, and so is one member of each cycle.
    pub fn of(sessions: &[Session]) -> Self {
        let index: HashMap<_, _> =
            sessions.iter().enumerate().map(|(at, session)| ((&session.source, &session.info.id), at)).collect();
        let parent_of = |session: &Session| index.get(&(&session.source, session.info.parent.as_ref()?)).copied();
        let mut parents: Vec<_> = sessions.iter().map(parent_of).collect();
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
        for &child in families.top_down.iter().rev() {
            if let Some(parent) = families.parents[child] {
                families.last_active[parent] = families.last_active[parent].max(families.last_active[child]);
            }
        }
        families
    }

    pub fn parent(&self, session: usize) -> Option<usize> {
        self.parents[session]
    }

    pub fn children(&self, session: usize) -> &[usize] {
        &self.children[session]
    }

    pub fn roots(&self) -> impl Iterator<Item = usize> {
        (0..self.parents.len()).filter(|&session| self.parents[session].is_none())
    }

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

fn break_cycles(parents: &mut [Option<usize>]) {
    let mut reached_from = vec![None; parents.len()];
    for start in 0..parents.len() {
        let mut walker = Some(start);
        while let Some(at) = walker.filter(|&at| reached_from[at].is_none()) {
            reached_from[at] = Some(start);
            walker = parents[at];
        }
        if let Some(again) = walker.filter(|&at| reached_from[at] == Some(start)) {
            parents[again] = None;
        }
    }
}
