//! Everything that the screen shows, read in one go.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;

use crate::engine::Janitor;
use crate::model::units::{self, Millis};
use crate::model::{AgentId, ArchiveFiles, Depth, Notice, Policy, Rows, Session, SessionInfo, Survey};
use crate::plan::{self, Plan};
use crate::ui::report;
use crate::ui::report::sessions::{Order, Removed};

#[derive(Default)]
pub struct Inventory {
    pub surveys: Vec<Survey>,
    /// The sessions that the archive has a part or all of.
    pub archived: Vec<Session>,
    /// What was removed from each of those, by its id.
    pub removed: HashMap<String, Removed>,
    pub archive_files: ArchiveFiles,
    pub notices: Vec<Notice>,
    pub now: Millis,
}

impl Inventory {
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

    pub fn sessions(&self) -> Vec<Session> {
        self.surveys.iter().flat_map(|survey| survey.sessions.clone()).collect()
    }

    /// The agent of the session that has this index in `sessions`.
    pub fn agent_of(&self, at: usize) -> Option<AgentId> {
        self.surveys.iter().flat_map(|survey| std::iter::repeat_n(survey.agent, survey.sessions.len())).nth(at)
    }

    /// The names of the agents that are running, if any is.
    pub fn running(&self) -> Option<String> {
        let running = self.surveys.iter().filter(|survey| survey.is_running);
        running.map(|survey| survey.agent.title.to_owned()).reduce(|all, next| format!("{all}, {next}"))
    }

    /// What a pass would do, over all agents.
    pub fn plan(&self, policy: &Policy) -> Plan {
        let mut all = plan::archive_expiry(&self.archive_files, &policy.rules, self.now);
        for mut plan in self.surveys.iter().map(|survey| plan::plan(survey, policy, self.now)) {
            all.actions.append(&mut plan.actions);
            all.notices.append(&mut plan.notices);
        }
        all
    }
}
