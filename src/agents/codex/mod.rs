//! Codex: its rollouts, the databases that index them, and what it leaves behind.
//!
//! Codex calls a session a *thread*, and a transcript a *rollout*. A thread gets a further rollout each time the user
//! reverts it. Such a rollout, and that of a fork, does not copy the earlier history: its first line points to a
//! position in another rollout, its *base*. Changing a base would break the threads that start in it.

mod catalog;
mod compression;
mod databases;
pub mod facts;
mod head;
mod leftovers;
mod locks;
mod marketplaces;
mod outline;
mod parser;
mod pins;
mod rollouts;
mod threads;
mod usage;

use std::path::PathBuf;

use anyhow::Result;

use self::databases::Databases;
use self::facts::CodexFact;
use self::locks::WriterLock;
use self::parser::ThreadParser;
use self::rollouts::Rollouts;
use super::Trace;
use super::desktop::{self, DesktopApp};
use super::jsonl::{self, Catalog, Dialect, ExaminedSession, Purpose, SessionFiles, TranscriptParser};
use super::logs::LogFolder;
use crate::model::{AgentId, Area, Item, Place, Problem, Remark, Request, SessionInfo, Survey};
use crate::sqlite::AgentProbe;
use crate::sys::Home;

// The categories of `scan`.
const REST: &str = "codex";
const LOGS: &str = "codex-logs";
const CACHES: &str = "codex-caches";

const LEFT_ALONE: [(&str, Remark); 6] = [
    ("worktrees", &CodexFact::MayHoldUncommittedWork),
    ("plugins", &CodexFact::HoldsPlugins),
    (".tmp/marketplaces", &CodexFact::HoldsMarketplace),
    (".tmp/plugins", &CodexFact::IsBundledMarketplace),
    ("generated_images", &CodexFact::HoldsGeneratedImages),
    ("memories", &CodexFact::HoldsMemories),
];

/// Codex's files in one home.
pub struct Codex {
    /// This is usually `~/.codex`.
    folder: Place,
    /// The temp folder, if the user has named it.
    tmp: Option<PathBuf>,
    rollouts: Rollouts,
    databases: Databases,
    desktop_app: DesktopApp,
}

impl Codex {
    pub fn new(home: &Home) -> Self {
        let folder = jsonl::agent_folder(home, "CODEX_HOME", ".codex");
        Self {
            tmp: home.tmp.clone(),
            rollouts: Rollouts::new(&folder),
            databases: Databases::new(&folder, home),
            desktop_app: DesktopApp::new(&desktop::OF_CODEX, home),
            folder,
        }
    }
}

impl Dialect for Codex {
    const ID: AgentId = AgentId { name: "codex", title: "Codex" };
    const SESSIONS: &'static str = "codex-sessions";
    const SESSION_FOLDERS: &'static [&'static str] = &rollouts::FOLDERS;
    const CATEGORIES: &'static [&'static str] = &[LOGS];
    const REPEATS_IMAGES: bool = true;

    /// This is `None` where Codex is too old to lock its threads.
    type SessionLock = Option<WriterLock>;

    fn folder(&self) -> &Place {
        &self.folder
    }

    fn roots(&self) -> Vec<(PathBuf, &'static str)> {
        let mut roots = vec![(self.folder.path(), REST)];
        roots.extend(self.leftover_roots());
        roots.extend(self.databases.roots());
        roots
    }

    fn left_alone(&self) -> Vec<(PathBuf, Remark)> {
        let mut left_alone = Vec::new();
        for (name, reason) in LEFT_ALONE {
            left_alone.push((self.folder.join(name).path(), reason));
        }
        left_alone.extend(self.desktop_app.left_alone());
        left_alone
    }

    fn is_running(&self) -> bool {
        self.databases.are_in_use()
    }

    fn log_folders(&self) -> Result<Vec<LogFolder>> {
        Ok(vec![self.log_folder()])
    }

    fn traces(&self, _sessions: &[SessionInfo]) -> Result<Vec<Trace>> {
        let mut traces = self.databases.traces()?;
        traces.extend(["history.jsonl", "session_index.jsonl"].map(|name| Trace::History(self.folder.join(name))));
        Ok(traces)
    }

    fn survey_files(&self, request: Request, survey: &mut Survey) {
        self.survey_leftovers(request, survey);
        let mut cold = Vec::new();
        if request.covers(Area::Database) {
            let found = self.cold_rollouts(request, &mut survey.notices);
            cold = survey.or_report(found);
        }
        let side_databases = survey.or_report(self.databases.survey(request));
        if let Some(transcripts) = &mut survey.transcripts {
            transcripts.cold = cold;
            transcripts.side_databases = side_databases;
        }
    }

    fn list(&self) -> Result<Vec<SessionFiles>> {
        self.list_threads()
    }

    fn examine(&self, listed: Vec<SessionFiles>, doubts: &mut Vec<Problem>) -> Result<Vec<Result<ExaminedSession>>> {
        self.examine_threads(listed, doubts)
    }

    fn transcript_folders(&self) -> Result<Vec<Place>> {
        self.rollouts.folders()
    }

    fn lock_session(&self, session: &SessionInfo, rollouts: &[Item], _purpose: Purpose) -> Result<Self::SessionLock> {
        self.lock_thread(&session.id, rollouts)
    }

    fn catalog(&self) -> Option<&dyn Catalog> {
        Some(self)
    }

    fn probe(&self) -> Option<&dyn AgentProbe> {
        Some(&self.databases)
    }

    fn transcript_parser() -> impl TranscriptParser {
        ThreadParser::default()
    }
}
