//! Claude Code: its transcripts, the files that belong to them, and what it leaves behind.

mod config_copies;
pub mod facts;
mod layout;
mod leftovers;
mod outline;
mod parser;
mod plugins;
mod registry;
mod tasks;
mod usage;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use self::facts::ClaudeFact;
use self::outline::Outline;
use self::parser::SessionParser;
use self::registry::Registry;
use super::Trace;
use super::facts::{AgentFact, JsonlFact};
use super::jsonl::{self, Dialect, ExaminedSession, Purpose, SessionFiles, TranscriptParser, Trim};
use super::logs::LogFolder;
use crate::model::units::{self, Age, DAY, Millis};
use crate::model::{AgentId, Failure, Item, Place, Problem, Reason, Remark, Request, SessionInfo, Survey, busy};
use crate::sys::Home;
use crate::transcript::json::Index;

/// A session counts as idle once it has not been written for this long. Claude Code takes no lock and keeps no
/// transcript open, so only time can show that.
const IDLE_AFTER: Age = Age(DAY);
const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
/// Claude Code's default for its `cleanupPeriodDays` setting.
const DEFAULT_CLEANUP_DAYS: f64 = 30.0;

const LEFT_ALONE: [(&str, Remark); 3] = [
    ("plugins", &ClaudeFact::HoldsPlugins),
    ("worktrees", &ClaudeFact::MayHoldUncommittedWork),
    ("skills", &ClaudeFact::HoldsSkills),
];

/// Claude Code's files in one home.
pub struct Claude {
    /// This is usually `~/.claude`.
    folder: Place,
    home: Home,
}

impl Claude {
    pub fn new(home: &Home) -> Self {
        Self { folder: jsonl::agent_folder(home, FOLDER_VARIABLE, ".claude"), home: home.clone() }
    }

    /// The age at which Claude Code deletes a session by itself. Returns `None` if its settings cannot be read.
    fn cleanup_period(&self) -> Option<Age> {
        let file = self.folder.join("settings.json").path();
        let mut days = DEFAULT_CLEANUP_DAYS;
        if file.symlink_metadata().is_ok() {
            if !file.is_file() {
                return None;
            }
            let text = std::fs::read(&file).ok()?;
            let mut index = Index::default();
            let settings = index.parse(&text).ok()?;
            if let Some(configured_days) = settings.get("cleanupPeriodDays").number() {
                days = configured_days;
            }
        }
        Some(Age((days * DAY as f64) as Millis))
    }
}

/// Reads the session's newest transcript, and works out what may be done with the session.
fn examine_session(files: SessionFiles, registry: &Registry) -> Result<ExaminedSession> {
    let transcript = files.transcripts.last().context("a session has no transcript")?;
    let outline = Outline::read(transcript).with_context(|| Failure::to_read(&transcript.place))?;

    let is_subagent = layout::is_subagent(&files.id);
    let parent =
        if is_subagent { layout::enclosing_session(&transcript.place).or(outline.session_id.clone()) } else { None };
    let project_id = layout::project_of(&transcript.place);
    let info = SessionInfo {
        id: files.id.clone(),
        title: layout::subagent_description(&files).unwrap_or_else(|| outline.title()),
        project: outline.working_folder.clone().unwrap_or_else(|| project_id.clone()),
        project_id,
        parent,
        messages: outline.messages,
        last_active: files.last_active(),
    };

    let flaw = outline.flaw.map(|flaw| {
        Reason::from(JsonlFact::FlawInFile { file: transcript.place.name().into_owned(), flaw: flaw.into() })
    });
    let hold: Option<Remark> = if files.transcripts.len() > 1 { Some(&ClaudeFact::CopyInAnotherProject) } else { None };
    let in_use = reason_to_wait(&info, registry);
    let is_empty = outline.is_empty();
    let spent = outline.usage.total();
    let trim = match outline.into_trim() {
        Trim::Cut(_) if is_subagent => Trim::Unsafe(&ClaudeFact::IsSubagent),
        trim => trim,
    };
    Ok(ExaminedSession {
        info,
        files,
        layout: "jsonl",
        trim,
        spent,
        flaw,
        hold,
        in_use,
        needs_parent: is_subagent,
        is_empty,
    })
}

/// Why the session cannot be trimmed or deleted now, if Claude Code may be using it.
fn reason_to_wait(session: &SessionInfo, registry: &Registry) -> Option<Remark> {
    if registry.may_be_using(session) {
        Some(&ClaudeFact::SessionIsOpen)
    } else if !IDLE_AFTER.has_passed(session.last_active, units::now()) {
        Some(&ClaudeFact::ActiveInLastDay)
    } else {
        None
    }
}

impl Dialect for Claude {
    const ID: AgentId = AgentId { name: "claude", title: "Claude Code" };
    const SESSIONS: &'static str = "claude-sessions";
    const SESSION_FOLDERS: &'static [&'static str] = &[layout::PROJECTS, layout::FILE_HISTORY];
    const CATEGORIES: &'static [&'static str] = &[leftovers::LOGS];
    const IN_TEMP_FOLDER: Option<Remark> = Some(&ClaudeFact::CommandOutput);

    type SessionLock = ();

    fn folder(&self) -> &Place {
        &self.folder
    }

    fn roots(&self) -> Vec<(PathBuf, &'static str)> {
        let mut roots = vec![(self.folder.path(), Self::ID.name)];
        roots.extend(self.leftover_roots());
        roots
    }

    fn left_alone(&self) -> Vec<(PathBuf, Remark)> {
        let mut left_alone = Vec::new();
        for (name, reason) in LEFT_ALONE {
            left_alone.push((self.folder.join(name).path(), reason));
        }
        if let Some(folder) = self.temp_folder() {
            left_alone.push((folder.path(), &ClaudeFact::MayHoldWorkingFiles));
        }
        for folder in layout::folders_without_session(&self.folder).unwrap_or_default() {
            left_alone.push((folder.place.path(), &ClaudeFact::BelongsToMissingSession));
        }
        for entry in self.project_log_entries().unwrap_or_default() {
            if !leftovers::is_log_folder(&entry) {
                left_alone.push((entry.place.path(), &AgentFact::NotAKnownLog));
            }
        }
        left_alone
    }

    fn is_running(&self) -> bool {
        let may_be_running = match Registry::read(&self.folder) {
            Ok(registry) => !registry.is_empty(),
            Err(_) => true,
        };
        log::debug!("may Claude Code's sessions/ name a live process: {may_be_running}");
        may_be_running
    }

    fn log_folders(&self) -> Result<Vec<LogFolder>> {
        self.all_log_folders()
    }

    fn traces(&self, sessions: &[SessionInfo]) -> Result<Vec<Trace>> {
        let mut traces =
            vec![Trace::History(self.folder.join("history.jsonl")), Trace::Pastes(self.folder.join("paste-cache"))];
        let is_of_session = |name: &str| sessions.iter().any(|it| layout::is_uuid(&it.id) && name.starts_with(&it.id));
        for folder in ["debug", "image-cache", "session-env", "todos"] {
            let leftovers = self.folder.join(folder).list_named(is_of_session)?;
            traces.extend(leftovers.into_iter().map(|leftover| Trace::Leftover(leftover.place)));
        }
        traces.extend(self.task_folders(is_of_session)?.into_iter().map(Trace::Leftover));
        Ok(traces)
    }

    fn survey_files(&self, request: Request, survey: &mut Survey) {
        self.survey_leftovers(request, survey);
    }

    fn list(&self) -> Result<Vec<SessionFiles>> {
        layout::sessions(&self.folder)
    }

    fn examine(&self, listed: Vec<SessionFiles>, _doubts: &mut Vec<Problem>) -> Result<Vec<Result<ExaminedSession>>> {
        let registry = Registry::read(&self.folder)?;
        Ok(listed.into_iter().map(|files| examine_session(files, &registry)).collect())
    }

    fn transcript_folders(&self) -> Result<Vec<Place>> {
        layout::projects(&self.folder)
    }

    /// Claude Code has no locks, so this only checks that the session is not in use.
    fn lock_session(&self, session: &SessionInfo, _transcripts: &[Item], purpose: Purpose) -> Result<()> {
        let registry = Registry::read(&self.folder)?;
        match purpose {
            Purpose::Removal => {
                if let Some(reason) = reason_to_wait(session, &registry) {
                    bail!(busy(reason));
                }
            }
            // Claude Code opens the transcript again for each append, so a restore need not wait until it is idle.
            Purpose::Restore { live } => {
                if !live && registry.may_be_using(session) {
                    bail!(busy(ClaudeFact::SessionToRestoreIsOpen));
                }
            }
        }
        Ok(())
    }

    /// A file keeps its old time only if Claude Code's own cleanup is known to spare it for another day. Otherwise the
    /// next Claude Code that starts might delete the restored session for good.
    fn restored_time(&self, modified: Millis) -> Millis {
        let now = units::now();
        let tomorrow = now + DAY;
        match self.cleanup_period() {
            Some(period) if !period.has_passed(modified, tomorrow) => modified,
            _ => now,
        }
    }

    fn transcript_parser() -> impl TranscriptParser {
        SessionParser::default()
    }
}
