//! Agents that keep each session in files of JSON lines. A [`Dialect`] says where those are and what they mean;
//! archiving, trimming, deleting, restoring and reading are the same for all of them.

mod file;
mod lines;
mod reading;
mod removal;
mod repeats;
mod restore;
mod spending;

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::logs::{self, LogFolder};
use super::{Agent, Conversations, Restored, RunContext, Sessions, Source};
use crate::archive::{Archive, Archived, Sink, Spend, StoredRow, packed_share, sample_of, spread};
use crate::model::text::clipped;
use crate::model::units::Millis;
use crate::model::{
    AgentId, Area, Change, Item, Notice, Pins, Place, Problem, Request, Rows, Rules, Session, SessionInfo, Step,
    Survey, Transcripts,
};
use crate::sqlite::{AgentProbe, Writer};
use crate::sys::Home;

pub use file::{PACKED, Reader, is_unchanged, put_in_place, write_draft};
pub use lines::{Line, Splitter};
pub use reading::{Narrative, TranscriptParser, count, text_of, time_of};
pub use repeats::Repeats;
pub use spending::Spending;

/// What only the agent knows.
pub trait Dialect {
    const ID: AgentId;
    /// The category of `scan` for its sessions.
    const SESSIONS: &'static str;
    /// The folders in [`Self::folder`] that hold sessions' files. A restore writes nowhere else.
    const SESSION_FOLDERS: &'static [&'static str];
    /// As [`Survey::categories`].
    const CATEGORIES: &'static [&'static str];
    /// Whether its transcripts are worth searching for [`Repeats`].
    const REPEATS_IMAGES: bool = false;
    /// As [`Agent::in_temp_folder`].
    const IN_TEMP_FOLDER: Option<crate::model::Remark> = None;

    /// Keeps the agent away from a session for as long as it lives.
    type Claim;

    fn folder(&self) -> &Place;

    /// As [`Agent::roots`].
    fn roots(&self) -> Vec<(PathBuf, &'static str)>;

    /// As [`Agent::left_alone`].
    fn left_alone(&self) -> Vec<(PathBuf, crate::model::Remark)>;

    /// As [`Agent::is_running`].
    fn is_running(&self) -> bool;

    fn log_folders(&self) -> Result<Vec<LogFolder>>;

    /// Adds what is neither a session nor a log.
    fn survey_files(&self, request: Request, survey: &mut Survey);

    /// The files of every session, without reading them through.
    fn list(&self) -> Result<Vec<Files>>;

    /// Reads each session through. `doubts` are as in [`Survey`].
    fn examine(&self, listed: Vec<Files>, doubts: &mut Vec<Problem>) -> Result<Vec<Result<Examined>>>;

    /// The folders in which transcripts are replaced.
    fn transcript_folders(&self) -> Result<Vec<Place>>;

    /// Fails as busy if the agent may be using the session.
    fn claim(&self, session: &SessionInfo, transcripts: &[Item], purpose: Purpose) -> Result<Self::Claim>;

    /// The time to give a deleted file that comes back.
    fn time_on_return(&self, modified: Millis) -> Millis {
        modified
    }

    fn register(&self) -> Option<&dyn Register> {
        None
    }

    /// As [`Sessions::probe`].
    fn probe(&self) -> Option<&dyn AgentProbe> {
        None
    }

    /// What turns its lines into messages.
    fn narrator() -> impl TranscriptParser;
}

/// For an agent that also keeps a list of its sessions, which has to follow every change to their files.
pub trait Register {
    /// As [`Sessions::pins`].
    fn pins(&self) -> Pins;

    /// Where the transcript that was at `place` is now.
    fn find(&self, place: &Place) -> Result<Option<Item>>;

    /// The last step before transcripts are replaced or deleted, under their claim. It may still refuse.
    /// `family` are the sessions that are deleted together.
    fn release(&self, lock: &crate::sys::HomeLock, transcripts: &[Item], family: &[&str]) -> Result<()>;

    fn archive_rows(&self, session: &str, sink: &mut Sink) -> Result<()>;
    fn delete_rows(&self, lock: &crate::sys::HomeLock, session: &str) -> Result<()>;
    fn restore_rows(&self, lock: &crate::sys::HomeLock, rows: &[StoredRow]) -> Restored;

    /// Fails if the agent could not resume a deleted transcript that is about to come back.
    fn admit(&self, transcript: Reader) -> Result<()>;

    /// Replaces a cold transcript with a compressed one, and returns the bytes freed.
    fn compress(&self, transcript: &Place, run: RunContext) -> Result<u64>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Removal,
    Restore { live: bool },
}

/// One session's files.
#[derive(Clone, Debug, Default)]
pub struct Files {
    pub id: String,
    /// Oldest first. The agent appends to the last one.
    pub transcripts: Vec<Item>,
    /// Files that go only with the session.
    pub companions: Vec<Item>,
    /// Its own folders, which go once they are empty.
    pub folders: Vec<Place>,
}

/// A session that has been read through.
#[derive(Debug, Default)]
pub struct Examined {
    pub info: SessionInfo,
    pub files: Files,
    pub layout: &'static str,
    pub trim: Trim,
    pub spent: Vec<Spend>,
    /// What is broken or unknown in a transcript. No rule touches such a session.
    pub flaw: Option<String>,
    /// As in [`Session`].
    pub hold: Option<crate::model::Remark>,
    pub in_use: Option<crate::model::Remark>,
    pub needs_parent: bool,
    pub is_empty: bool,
}

/// What `--trim-compacted` can do to the last transcript.
#[derive(Debug, Default)]
pub enum Trim {
    #[default]
    Nothing,
    Cut(Cut),
    /// It has been compacted, and the text says why it has to stay whole.
    Unsafe(crate::model::Remark),
}

#[derive(Debug)]
pub struct Cut {
    /// Whole lines, in order.
    dropped: Vec<Range<u64>>,
    /// The end of the line that records the compaction.
    end: u64,
    /// The length of the transcript when it is unpacked.
    length: u64,
    /// What the dropped lines alone have on record.
    spent: Vec<Spend>,
}

/// Lines in the order of the file, with neighbours joined.
#[derive(Debug, Default)]
pub struct Runs(Vec<Range<u64>>);

impl Runs {
    pub fn push(&mut self, line: Range<u64>) {
        match self.0.last_mut() {
            Some(run) if run.end == line.start => run.end = line.end,
            _ => self.0.push(line),
        }
    }

    pub fn before(mut self, end: u64) -> Self {
        self.0.retain(|run| run.end <= end);
        self
    }
}

impl Trim {
    pub fn of(Runs(dropped): Runs, end: u64, length: u64, spent: Vec<Spend>) -> Self {
        if dropped.is_empty() { Self::Nothing } else { Self::Cut(Cut { dropped, end, length, spent }) }
    }
}

impl Cut {
    fn bytes(&self) -> u64 {
        self.dropped.iter().map(|lines| lines.end - lines.start).sum()
    }
}

impl Files {
    /// Transcripts come last.
    fn all(&self) -> impl DoubleEndedIterator<Item = &Item> {
        self.companions.iter().chain(&self.transcripts)
    }

    fn bytes(&self) -> u64 {
        self.all().map(|file| file.stat.len).sum()
    }

    /// A session's own folder may be written to later, by the agent's housekeeping.
    pub fn last_active(&self) -> Millis {
        self.transcripts.iter().map(|transcript| transcript.stat.modified).max().unwrap_or_default()
    }
}

impl Examined {
    fn cut(&self) -> Option<(&Item, &Cut)> {
        match &self.trim {
            Trim::Cut(cut) if self.flaw.is_none() => Some((self.files.transcripts.last()?, cut)),
            _ => None,
        }
    }

    fn session(&self, source: Arc<Path>) -> Session {
        // A compressed transcript shrinks by about the share that its lines do.
        let on_disk =
            |(file, cut): (&Item, &Cut)| (cut.bytes() as f64 * file.stat.len as f64 / cut.length as f64).ceil();
        Session {
            trimmable: Rows { count: 0, bytes: self.cut().map_or(0.0, on_disk) as u64 },
            hold: self
                .flaw
                .as_ref()
                .map(|_| &"its transcript has a broken or unknown shape" as crate::model::Remark)
                .or(self.hold),
            in_use: self.in_use,
            needs_parent: self.needs_parent,
            is_empty: self.is_empty,
            ..Session::new(self.info.clone(), source, Rows { count: self.info.messages, bytes: self.files.bytes() })
        }
    }

    fn notice(&self, request: Request) -> Option<Notice> {
        let (policy, name) = (request.policy, format!("{} ({})", self.info.id, clipped(&self.info.title, 40)));
        match (&self.flaw, &self.trim) {
            (Some(flaw), _) if policy.rules.has_content_rule() => {
                Some(Notice::warning(Problem::new(format!("{name} is skipped: {flaw}"))))
            }
            (_, Trim::Unsafe(why)) if policy.rules.trim_compacted => {
                Some(Notice::note(Problem::new(format!("{name} is not trimmed: {why}"))))
            }
            _ => None,
        }
    }
}

pub struct JsonlAgent<S> {
    dialect: S,
    archive: Archive,
    /// The last survey's sessions by id. An action works from them if their files are unchanged, which saves
    /// reading every line again.
    examined: RefCell<HashMap<String, Examined>>,
}

impl<S: Dialect> JsonlAgent<S> {
    pub fn new(dialect: S, archive: &Archive) -> Self {
        Self { dialect, archive: archive.clone(), examined: RefCell::default() }
    }

    fn survey_sessions(&self, request: Request, survey: &mut Survey) {
        let (source, mut examined) = (Arc::<Path>::from(self.dialect.folder().path()), HashMap::new());
        let pins = self.pins();
        survey.doubts.extend(pins.obstacle(&request.policy.rules));
        let mut doubts = Vec::new();
        let sessions = self.dialect.list().and_then(|listed| self.dialect.examine(listed, &mut doubts));
        if !request.policy.rules.has_content_rule() {
            survey.notices.extend(doubts.iter().cloned().map(Notice::warning));
        }
        if survey.doubts.is_empty() {
            survey.doubts = doubts;
        }
        for session in survey.or_report(sessions) {
            let Some(session) = survey.or_report(session.map(Some)) else { continue };
            survey.notices.extend(session.notice(request));
            let is_pinned = pins.ids.contains(&session.info.id);
            survey.sessions.push(Session { is_pinned, ..session.session(source.clone()) });
            examined.insert(session.info.id.clone(), session);
        }
        let transcripts = |session: &Session| examined.get(&session.info.id)?.files.transcripts.last();
        survey.archive_shares[0] = packed_share(spread(&survey.sessions).filter_map(transcripts).filter_map(sample_of));
        self.examined.replace(examined);
    }
}

impl<S: Dialect> Agent for JsonlAgent<S> {
    fn id(&self) -> AgentId {
        S::ID
    }

    fn roots(&self) -> Vec<(PathBuf, &'static str)> {
        let mut roots = self.dialect.roots();
        roots.extend(S::SESSION_FOLDERS.iter().map(|name| (self.dialect.folder().join(name).path(), S::SESSIONS)));
        roots
    }

    fn survey(&self, request: Request) -> Survey {
        let mut survey = Survey { is_running: self.is_running(), categories: S::CATEGORIES, ..Survey::new(S::ID) };
        let folder = self.dialect.folder().path();
        survey.transcripts = Some(Transcripts { folder, category: S::SESSIONS, ..Transcripts::default() });
        if request.covers(Area::Logs) {
            let found = self.dialect.log_folders().and_then(|folders| logs::survey(&folders, survey.is_running));
            (survey.logs, _) = survey.or_report(found);
        }
        self.dialect.survey_files(request, &mut survey);
        if request.wants_sessions() {
            self.survey_sessions(request, &mut survey);
        }
        survey
    }

    fn is_running(&self) -> bool {
        self.dialect.is_running()
    }

    /// Finding all of its roots means listing many folders.
    fn is_present(&self) -> bool {
        self.dialect.folder().path().exists() || self.roots().iter().any(|(path, _)| path.exists())
    }

    fn skill_folders(&self) -> Vec<PathBuf> {
        vec![self.dialect.folder().join("skills").path()]
    }

    fn left_alone(&self) -> Vec<(PathBuf, crate::model::Remark)> {
        [self.dialect.left_alone(), logs::strangers(&self.dialect.log_folders().unwrap_or_default())].concat()
    }

    fn in_temp_folder(&self) -> Option<crate::model::Remark> {
        S::IN_TEMP_FOLDER
    }

    fn sessions(&self) -> Option<&dyn Sessions> {
        Some(self)
    }

    fn conversations(&self) -> Option<&dyn Conversations> {
        Some(self)
    }
}

impl<S: Dialect> Sessions for JsonlAgent<S> {
    fn last_activity(&self) -> Option<Millis> {
        self.dialect.list().ok()?.iter().map(Files::last_active).max()
    }

    fn pins(&self) -> Pins {
        self.dialect.register().map(Register::pins).unwrap_or_default()
    }

    fn tidy_up(&self, _lock: &crate::sys::HomeLock, rules: &Rules) {
        if rules.covers(Area::Database) {
            self.dialect.transcript_folders().iter().flatten().for_each(crate::sys::remove_temporary_files);
        }
        if rules.covers(Area::Logs) {
            self.dialect
                .log_folders()
                .iter()
                .flatten()
                .for_each(|logs| crate::sys::remove_temporary_files(&logs.place));
        }
    }

    fn probe(&self) -> Option<&dyn AgentProbe> {
        self.dialect.probe()
    }

    fn tend(&self, steps: &[&Step], run: RunContext) -> Result<Vec<Result<u64>>> {
        let mut progress = crate::sys::progress::Progress::start(&"compressing transcripts", steps.len() as u64);
        let compress = |(done, step): (u64, &&Step)| {
            progress.reach(done);
            let (Step::CompressTranscript(place), Some(register)) = (step, self.dialect.register()) else {
                bail!("{} has no step {}", S::ID.title, step.kind());
            };
            register.compress(place, run).with_context(|| format!("cannot compress {place}, so it stays"))
        };
        Ok((0..).zip(steps).map(compress).collect())
    }

    fn open(&self, _database: Option<&Writer>, run: RunContext, work: &mut dyn FnMut(&dyn Source)) -> Result<()> {
        work(&removal::Folder { dialect: &self.dialect, examined: &self.examined.borrow(), run });
        Ok(())
    }

    fn source_of(&self, _entry: &Archived) -> Option<PathBuf> {
        Some(self.dialect.folder().path())
    }

    fn still_holds(&self, entries: &[Archived]) -> Result<Vec<Result<bool>>> {
        Ok(entries.iter().map(|entry| restore::is_in_place(&self.dialect, entry)).collect())
    }

    fn restore(&self, sessions: &[Vec<Archived>], run: RunContext, done: &mut dyn FnMut(Restored)) {
        restore::sessions(&self.dialect, sessions, run, done);
    }
}

/// The agent's folder: where `variable` points, else `default` in the home. Without a home, a place where nothing is.
pub fn agent_folder(home: &Home, variable: &str, default: &str) -> Place {
    Place::root(home.xdg(variable, default).unwrap_or_else(|| home.own.join("no-home").join(default)))
}

/// What stands in for a title: the start of the prompt's first line.
pub fn title_from(prompt: &str) -> String {
    prompt.trim().lines().next().unwrap_or_default().chars().take(120).collect()
}

fn is_deletion(change: Change) -> bool {
    change == Change::DeleteSession
}
