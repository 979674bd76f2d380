//! What only the HTML page shows, because it takes long to read.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::Scan;
use crate::agents::Agent;
use crate::archive::journal::{self, PastRun};
use crate::engine::Janitor;
use crate::engine::footprint::{self, Node};
use crate::model::text::last_name;
use crate::model::{Change, Composition, Failure, Notice, Problem, SessionInfo};

/// The page opens up the folders whose category ends in one of these.
const OPENED_CATEGORIES: [&str; 3] = ["logs", "snapshots", "output"];
/// OpenCode 1.x gives all folders outside git this project id, so it stands for no one project.
const GLOBAL_PROJECT: &str = "global";

pub struct Details {
    pub runs: Vec<PastRun>,
    /// What the conversations in each database consist of.
    pub compositions: HashMap<PathBuf, Composition>,
    /// By run and by change, the sessions of which the archive can bring something back.
    pub restorable: HashMap<String, BTreeMap<Change, Vec<SessionInfo>>>,
    /// What is in each folder of logs, snapshots or output. A snapshot store has the name of its project.
    pub insides: HashMap<PathBuf, Vec<Node>>,
    /// The scan's notices, and a warning for each detail that could not be read.
    pub notices: Vec<Notice>,
}

impl Scan {
    pub fn details(&self, janitor: &Janitor) -> Details {
        let mut notices = self.notices.clone();
        let runs = journal::read(&janitor.home.own).unwrap_or_else(|error| {
            notices.push(Notice::warning(Problem::from(&error)));
            Vec::new()
        });
        let compositions = self.compositions(janitor, &mut notices);

        let mut insides = HashMap::new();
        for (folder, category) in janitor.every_agent().flat_map(Agent::roots) {
            if OPENED_CATEGORIES.iter().any(|ending| category.ends_with(ending)) {
                let nodes = self.inside(&folder, category);
                insides.insert(folder, nodes);
            }
        }
        let (entries, _) = janitor.archive.standing().unwrap_or_default();
        let mut restorable: HashMap<String, BTreeMap<_, Vec<_>>> = HashMap::new();
        for entry in entries.iter().filter(|entry| entry.content.is_some()) {
            let of_run = restorable.entry(entry.run.clone()).or_default();
            of_run.entry(entry.change).or_default().push(entry.session.clone());
        }
        Details { runs, compositions, restorable, insides, notices }
    }

    fn compositions(&self, janitor: &Janitor, notices: &mut Vec<Notice>) -> HashMap<PathBuf, Composition> {
        let mut compositions = HashMap::new();
        for (agent, survey) in janitor.agents.iter().zip(&self.surveys) {
            // A database of which the survey has no tables could not be read.
            for database in survey.databases.iter().filter(|database| !database.tables.is_empty()) {
                let composition = match agent.conversations().map(|agent| agent.composition(&database.path)) {
                    Some(Ok(composition)) => composition,
                    Some(Err(error)) => {
                        let error = error.context(Failure::CannotLookInto(database.path.display().to_string()));
                        notices.push(Notice::warning(Problem::from(&error)));
                        Composition::default()
                    }
                    None => Composition::default(),
                };
                compositions.insert(database.path.clone(), composition);
            }
        }
        compositions
    }

    /// The entries of the folder. One that is named by a project's id gets the name of that project's folder instead.
    fn inside(&self, folder: &Path, category: &'static str) -> Vec<Node> {
        let sessions = self.surveys.iter().flat_map(|survey| &survey.sessions).map(|session| &*session.info);
        let project_folders: HashMap<_, _> = sessions.map(|session| (&session.project_id, &session.project)).collect();
        let mut nodes = footprint::inside(folder, category);
        for node in nodes.iter_mut().filter(|node| node.name != GLOBAL_PROJECT) {
            if let Some(project_folder) = project_folders.get(&node.name) {
                node.name = last_name(project_folder).into();
            }
        }
        nodes
    }
}
