//! Makes an [`Agent`] with [`Sessions`] out of a [`Dialect`].

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::facts::JsonlFact;
use super::removal::SessionFolder;
use super::{Dialect, ExaminedSession, SessionFiles, restore, verification};
use crate::agents::{Agent, Conversations, Restored, RunContext, Sessions, Source, Trace, logs};
use crate::archive::{Archive, Archived, packed_share, sample_of, spread};
use crate::model::units::Millis;
use crate::model::{
    AgentId, Area, Notice, Pins, Reason, Remark, Request, Rules, Session, SessionInfo, Step, Survey, Transcripts,
};
use crate::sqlite::{AgentProbe, Writer};
use crate::sys::progress::Progress;
use crate::sys::{self, HomeLock};

/// An agent that keeps its sessions in JSON lines of the dialect `D`.
pub struct JsonlAgent<D> {
    pub(super) dialect: D,
    pub(super) archive: Archive,
    /// The last survey's sessions by id. An action works from them if their files are unchanged, which saves
    /// reading every line again.
    examined: RefCell<HashMap<String, ExaminedSession>>,
}

impl<D: Dialect> JsonlAgent<D> {
    pub fn new(dialect: D, archive: &Archive) -> Self {
        Self { dialect, archive: archive.clone(), examined: RefCell::default() }
    }

    /// Reads all sessions, adds them to the survey, and remembers them for the actions that follow.
    fn survey_sessions(&self, rules: &Rules, survey: &mut Survey) {
        let pins = self.pins();
        if let Some(doubt) = pins.obstacle(rules) {
            survey.doubts.push(doubt);
        }

        let mut doubts = Vec::new();
        let sessions = self.dialect.list().and_then(|listed| self.dialect.examine(listed, &mut doubts));
        // The plan only reports a doubt when it holds a content rule back.
        if !rules.has_content_rule() {
            survey.notices.extend(doubts.iter().cloned().map(Notice::warning));
        }
        // A doubt about the pins already holds the rules back, and often has the same cause.
        if survey.doubts.is_empty() {
            survey.doubts = doubts;
        }

        let source = Arc::<Path>::from(self.dialect.folder().path());
        let mut examined = HashMap::new();
        for session in survey.or_report(sessions) {
            let session = match session {
                Ok(session) => session,
                Err(error) => {
                    survey.notices.push(Notice::error(&error));
                    continue;
                }
            };
            if let Some(notice) = session.notice(rules) {
                survey.notices.push(notice);
            }
            let is_pinned = pins.ids.contains(&session.info.id);
            survey.sessions.push(Session { is_pinned, ..session.to_session(source.clone()) });
            examined.insert(session.info.id.clone(), session);
        }
        survey.archive_shares[0] = estimate_archive_share(&survey.sessions, &examined);
        self.examined.replace(examined);
    }

    /// Carries out a step that compresses a transcript, and returns the bytes freed.
    fn compress(&self, step: &Step, run: RunContext) -> Result<u64> {
        let (Step::CompressTranscript(transcript), Some(catalog)) = (step, self.dialect.catalog()) else {
            bail!("{} has no step {}", D::ID.title, step.kind());
        };
        catalog
            .compress(transcript, run)
            .with_context(|| Reason::from(JsonlFact::CompressionFailed { transcript: transcript.clone() }))
    }
}

/// Estimates from a few samples what share of their size the sessions would take in the archive.
fn estimate_archive_share(sessions: &[Session], examined: &HashMap<String, ExaminedSession>) -> f64 {
    let sampled_sessions = spread(sessions).filter_map(|session| examined.get(&session.info.id));
    let transcripts = sampled_sessions.filter_map(|session| session.files.transcripts.last());
    packed_share(transcripts.filter_map(sample_of))
}

impl<D: Dialect> Agent for JsonlAgent<D> {
    fn id(&self) -> AgentId {
        D::ID
    }

    fn roots(&self) -> Vec<(PathBuf, &'static str)> {
        let mut roots = self.dialect.roots();
        for name in D::SESSION_FOLDERS {
            roots.push((self.dialect.folder().join(name).path(), D::SESSIONS));
        }
        roots
    }

    fn survey(&self, request: Request) -> Survey {
        let mut survey = Survey { is_running: self.is_running(), categories: D::CATEGORIES, ..Survey::new(D::ID) };
        let folder = self.dialect.folder().path();
        survey.transcripts = Some(Transcripts { folder, category: D::SESSIONS, ..Transcripts::default() });
        if request.covers(Area::Logs) {
            let found = self.dialect.log_folders().and_then(|folders| logs::survey(&folders, survey.is_running));
            let (logs, _has_writer) = survey.or_report(found);
            survey.logs = logs;
        }
        self.dialect.survey_files(request, &mut survey);
        if request.wants_sessions() {
            self.survey_sessions(&request.policy.rules, &mut survey);
        }
        survey
    }

    fn is_running(&self) -> bool {
        self.dialect.is_running()
    }

    /// The main folder is checked first, because finding all roots means listing many folders.
    fn is_present(&self) -> bool {
        self.dialect.folder().path().exists() || self.roots().iter().any(|(path, _)| path.exists())
    }

    fn skill_folders(&self) -> Vec<PathBuf> {
        vec![self.dialect.folder().join("skills").path()]
    }

    fn left_alone(&self) -> Vec<(PathBuf, Remark)> {
        let mut left_alone = self.dialect.left_alone();
        let log_folders = self.dialect.log_folders().unwrap_or_default();
        left_alone.extend(logs::strangers(&log_folders));
        left_alone
    }

    fn in_temp_folder(&self) -> Option<Remark> {
        D::IN_TEMP_FOLDER
    }

    fn traces(&self, sessions: &[SessionInfo]) -> Result<Vec<Trace>> {
        let mut traces = self.dialect.traces(sessions)?;
        traces.extend(self.dialect.log_folders()?.into_iter().map(|folder| Trace::Logs(folder.place)));
        Ok(traces)
    }

    fn sessions(&self) -> Option<&dyn Sessions> {
        Some(self)
    }

    fn conversations(&self) -> Option<&dyn Conversations> {
        Some(self)
    }
}

impl<D: Dialect> Sessions for JsonlAgent<D> {
    fn last_activity(&self) -> Option<Millis> {
        let sessions = self.dialect.list().ok()?;
        sessions.iter().map(SessionFiles::last_active).max()
    }

    fn pins(&self) -> Pins {
        match self.dialect.catalog() {
            Some(catalog) => catalog.pins(),
            None => Pins::default(),
        }
    }

    fn tidy_up(&self, _lock: &HomeLock, rules: &Rules) {
        if rules.covers(Area::Database) {
            for folder in self.dialect.transcript_folders().unwrap_or_default() {
                sys::remove_temporary_files(&folder);
            }
        }
        if rules.covers(Area::Logs) {
            for folder in self.dialect.log_folders().unwrap_or_default() {
                sys::remove_temporary_files(&folder.place);
            }
        }
    }

    fn probe(&self) -> Option<&dyn AgentProbe> {
        self.dialect.probe()
    }

    fn tend(&self, steps: &[&Step], run: RunContext) -> Result<Vec<Result<u64>>> {
        let mut progress = Progress::start(&JsonlFact::CompressingTranscripts, steps.len() as u64);
        let mut results = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            progress.reach(index as u64);
            results.push(self.compress(step, run));
        }
        Ok(results)
    }

    fn open(&self, _database: Option<&Writer>, run: RunContext, work: &mut dyn FnMut(&dyn Source)) -> Result<()> {
        let examined = self.examined.borrow();
        work(&SessionFolder { dialect: &self.dialect, examined: &examined, run });
        Ok(())
    }

    fn source_of(&self, _entry: &Archived) -> Option<PathBuf> {
        Some(self.dialect.folder().path())
    }

    fn still_holds(&self, entries: &[Archived]) -> Result<Vec<Result<bool>>> {
        Ok(entries.iter().map(|entry| restore::is_in_place(&self.dialect, entry)).collect())
    }

    fn read_back(&self, sessions: &[Vec<Archived>]) -> Result<Vec<Result<Vec<bool>>>> {
        Ok(sessions.iter().map(|entries| verification::read_back(&self.dialect, entries)).collect())
    }

    fn restore(&self, sessions: &[Vec<Archived>], run: RunContext, done: &mut dyn FnMut(Restored)) {
        let mut progress = Progress::start(&JsonlFact::Restoring, sessions.len() as u64);
        for (index, entries) in sessions.iter().enumerate() {
            progress.reach(index as u64);
            done(restore::restore_session(&self.dialect, entries, run));
        }
    }
}
