//! Claude Code: its transcripts, the files that belong to them, and what it leaves behind.

mod config_copies;
mod layout;
mod ledger;
mod leftovers;
mod narrator;
mod outline;
mod plugins;
mod registry;
mod tasks;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use self::outline::Outline;
use self::registry::Registry;
use super::jsonl::{self, Dialect, Examined, Files, Purpose, TranscriptParser, Trim};
use super::logs::LogFolder;
use crate::model::units::{self, Age, DAY, Millis};
use crate::model::{AgentId, Item, Place, Problem, Request, SessionInfo, Survey, busy};
use crate::sys::Home;
use crate::transcript::json::Index;

/// Claude Code takes no lock and keeps no transcript open, so only time can show that a session is idle.
const QUIET: Age = Age(DAY);
const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
const HAS_IT_OPEN: &str = "Claude Code has it open";
const DEFAULT_CLEANUP_DAYS: f64 = 30.0;

const LEFT_ALONE: [(&str, crate::model::Remark); 3] = [
    ("plugins", &"holds marketplaces, or plugins that Claude Code has not marked as orphaned"),
    ("worktrees", &"may hold uncommitted work"),
    ("skills", &"holds your own skills"),
];

pub struct Claude {
    folder: Place,
    home: Home,
}

impl Claude {
    pub fn new(home: &Home) -> Self {
        Self { folder: jsonl::agent_folder(home, FOLDER_VARIABLE, ".claude"), home: home.clone() }
    }

    /// The age at which Claude Code deletes a session by itself, unless its settings cannot be read.
    fn cleanup_period(&self) -> Option<Age> {
        let file = self.folder.join("settings.json").path();
        let mut days = None;
        if file.symlink_metadata().is_ok() {
            let settings = std::fs::read(Some(&file).filter(|file| file.is_file())?).ok()?;
            days = Index::default().parse(&settings).ok()?.get("cleanupPeriodDays").number();
        }
        Some(Age((days.unwrap_or(DEFAULT_CLEANUP_DAYS) * DAY as f64) as Millis))
    }
}

fn examine_session(files: Files, registry: &Registry) -> Result<Examined> {
    let transcript = files.transcripts.last().context("a session has no transcript")?;
    let outline = Outline::read(transcript).with_context(|| format!("cannot read {}", transcript.place))?;
    let is_subagent = layout::is_subagent(&files.id);
    let project_id = layout::project_of(&transcript.place);
    let info = SessionInfo {
        id: files.id.clone(),
        title: layout::description(&files).unwrap_or_else(|| outline.title()),
        project: outline.folder.clone().unwrap_or_else(|| project_id.clone()),
        project_id,
        parent: layout::session_above(&transcript.place).or(outline.session.clone()).filter(|_| is_subagent),
        messages: outline.messages,
        last_active: files.last_active(),
    };
    Ok(Examined {
        layout: "jsonl",
        flaw: outline.flaw.as_ref().map(|flaw| format!("in {}, {flaw}", transcript.place.name())),
        hold: (files.transcripts.len() > 1).then_some(&"it has a copy in another project"),
        in_use: use_of(&info, registry),
        needs_parent: is_subagent,
        is_empty: outline.is_empty(),
        spent: outline.ledger.total(),
        trim: match outline.into_trim() {
            Trim::Cut(_) if is_subagent => Trim::Unsafe(&"it is a subagent"),
            trim => trim,
        },
        info,
        files,
    })
}

fn use_of(session: &SessionInfo, registry: &Registry) -> Option<crate::model::Remark> {
    if registry.lists(session) {
        Some(&HAS_IT_OPEN)
    } else if !QUIET.has_passed(session.last_active, units::now()) {
        Some(&"active in the last day, so Claude Code may have it open")
    } else {
        None
    }
}

impl Dialect for Claude {
    const ID: AgentId = AgentId { name: "claude", title: "Claude Code" };
    const SESSIONS: &'static str = "claude-sessions";
    const SESSION_FOLDERS: &'static [&'static str] = &[layout::PROJECTS, layout::FILE_HISTORY];
    const CATEGORIES: &'static [&'static str] = &[leftovers::LOGS];
    const IN_TEMP_FOLDER: Option<crate::model::Remark> = Some(&"the output of its commands");

    type Claim = ();

    fn folder(&self) -> &Place {
        &self.folder
    }

    fn roots(&self) -> Vec<(PathBuf, &'static str)> {
        [(self.folder.path(), Self::ID.name)].into_iter().chain(self.leftover_roots()).collect()
    }

    fn left_alone(&self) -> Vec<(PathBuf, crate::model::Remark)> {
        let inside = LEFT_ALONE.map(|(name, why)| (self.folder.join(name).path(), why));
        let in_temp = self
            .temp_folder()
            .map(|folder| (folder.path(), &"may hold a session's working files" as crate::model::Remark));
        let ownerless = layout::ownerless(&self.folder).into_iter().flatten();
        let ownerless = ownerless.map(|folder| {
            (folder.place.path(), &"belongs to a session whose transcript is not here" as crate::model::Remark)
        });
        let beside_logs = self.in_project_logs().into_iter().flatten().filter(|entry| !leftovers::holds_logs(entry));
        let beside_logs = beside_logs
            .map(|entry| (entry.place.path(), &super::facts::AgentFact::NotAKnownLog as crate::model::Remark));
        inside.into_iter().chain(in_temp).chain(ownerless).chain(beside_logs).collect()
    }

    fn is_running(&self) -> bool {
        let has_entry = Registry::read(&self.folder).map_or(true, |registry| !registry.is_empty());
        log::debug!("may Claude Code's sessions/ name a live process: {has_entry}");
        has_entry
    }

    fn log_folders(&self) -> Result<Vec<LogFolder>> {
        self.all_log_folders()
    }

    fn survey_files(&self, request: Request, survey: &mut Survey) {
        self.survey_leftovers(request, survey);
    }

    fn list(&self) -> Result<Vec<Files>> {
        layout::sessions(&self.folder)
    }

    fn examine(&self, listed: Vec<Files>, _doubts: &mut Vec<Problem>) -> Result<Vec<Result<Examined>>> {
        let registry = Registry::read(&self.folder)?;
        Ok(listed.into_iter().map(|files| examine_session(files, &registry)).collect())
    }

    fn transcript_folders(&self) -> Result<Vec<Place>> {
        layout::projects(&self.folder)
    }

    /// Claude Code opens the transcript anew for each append, so a restore needs no quiet time.
    fn claim(&self, session: &SessionInfo, _transcripts: &[Item], purpose: Purpose) -> Result<()> {
        let registry = Registry::read(&self.folder)?;
        let obstacle = match purpose {
            Purpose::Removal => use_of(session, &registry),
            Purpose::Restore { live } => (!live && registry.lists(session))
                .then_some(&"Claude Code has it open; close it, or add --live" as crate::model::Remark),
        };
        obstacle.map_or(Ok(()), |why| bail!(busy(why)))
    }

    /// With its old time, a session might be deleted for good by the next Claude Code that starts.
    fn time_on_return(&self, modified: Millis) -> Millis {
        let now = units::now();
        if self.cleanup_period().is_none_or(|period| period.has_passed(modified, now + DAY)) { now } else { modified }
    }

    fn narrator() -> impl TranscriptParser {
        narrator::Session::default()
    }
}
