//! Everything that the screen shows about the home and the archive, read at one moment.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;

use crate::engine::Janitor;
use crate::model::units::{self, Millis};
use crate::model::{AgentId, ArchiveFiles, Depth, Notice, Policy, Rows, Session, SessionInfo, Survey};
use crate::plan::{self, Plan};
use crate::ui::report;
use crate::ui::report::sessions::{Order, Removed};

/// The surveys of all agents, and what the archive holds.
#[derive(Default)]
pub struct Inventory {
    pub surveys: Vec<Survey>,
    /// The sessions of which the archive holds a part or all.
    pub archived: Vec<Session>,
    /// What was removed from each archived session, by session id.
    pub removed: HashMap<String, Removed>,
    pub archive_files: ArchiveFiles,
    pub notices: Vec<Notice>,
    /// When the inventory was taken. Plans and ages are measured from this time.
    pub now: Millis,
}

impl Inventory {
    /// Reads the home and the archive. An unreadable archive becomes a notice, so the rest can still be shown.
    pub fn take(janitor: &Janitor, policy: &Policy) -> Self {
        let surveys = janitor.survey(policy, Depth::Everything);
        let notices = surveys.iter().flat_map(|survey| survey.notices.clone()).collect();
        let mut inventory = Self { surveys, notices, now: units::now(), ..Self::default() };
        if let Err(error) = inventory.read_archive(janitor) {
            inventory.notices.push(Notice::error(&error));
        }
        inventory
    }

    fn read_archive(&mut self, janitor: &Janitor) -> Result<()> {
        let (entries, errors) = janitor.archive.standing()?;
        self.notices.extend(errors.iter().map(Notice::error));
        for listed in report::sessions::archived(&entries, Order::Recent) {
            self.removed.insert(listed.id.clone(), listed.removed.unwrap_or_default());
            let info = SessionInfo {
                id: listed.id,
                title: listed.title,
                project: listed.project,
                parent: listed.parent,
                messages: listed.messages,
                last_active: listed.last_active,
                ..SessionInfo::default()
            };
            let size = Rows { count: 0, bytes: listed.bytes };
            self.archived.push(Session::new(info, Path::new(&listed.source).into(), size));
        }
        self.archive_files = janitor.archive_files()?;
        Ok(())
    }

    /// The sessions of all agents in one list, in the order of the surveys.
    pub fn sessions(&self) -> Vec<Session> {
        self.surveys.iter().flat_map(|survey| survey.sessions.clone()).collect()
    }

    /// The agent of the session that has this index in [`Self::sessions`].
    pub fn agent_of(&self, index: usize) -> Option<AgentId> {
        let mut sessions_so_far = 0;
        for survey in &self.surveys {
            sessions_so_far += survey.sessions.len();
            if index < sessions_so_far {
                return Some(survey.agent);
            }
        }
        None
    }

    /// The names of the running agents.
    pub fn running(&self) -> Vec<&'static str> {
        let running = self.surveys.iter().filter(|survey| survey.is_running);
        running.map(|survey| survey.agent.title).collect()
    }

    /// What a pass with this policy would do to the archive and to all agents.
    pub fn plan(&self, policy: &Policy) -> Plan {
        let mut combined =
            plan::archive_expiry(&self.archive_files, &policy.rules, plan::BudgetPressure::default(), self.now);
        for survey in &self.surveys {
            let mut plan = plan::plan(survey, policy, self.now);
            combined.actions.append(&mut plan.actions);
            combined.notices.append(&mut plan.notices);
        }
        combined
    }
}
