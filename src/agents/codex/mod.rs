//! Codex: its rollouts, the databases that index them, and its installed releases.

mod compression;
mod databases;
mod leftovers;
mod locks;
mod narrator;
mod outline;
mod pins;
mod rollouts;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use self::databases::Databases;
use self::outline::Outline;
use self::rollouts::{Head, Name, Rollouts};
use super::desktop::{self, DesktopApp};
use super::jsonl::{self, Dialect, Examined, Files, Purpose, Reader, Register, TranscriptParser, Trim};
use super::logs::LogFolder;
use super::{Restored, RunContext};
use crate::agents::releases::Version;
use crate::archive::{Sink, StoredRow};
use crate::model::{AgentId, Area, Item, Pins, Place, Problem, Request, SessionInfo, Survey};
use crate::sqlite::AgentProbe;
use crate::sys::Home;

const REST: &str = "codex";
const LOGS: &str = "codex-logs";
/// A trim leaves gaps in the ordinals. 0.150 resumes such a rollout, but never lists its turns again.
const KNOWN_TO_INDEX_GAPS: Version = Version { major: 0, minor: 177, patch: 0 };

const LEFT_ALONE: [(&str, crate::model::Remark); 6] = [
    ("worktrees", &"may hold uncommitted work"),
    ("plugins", &"holds installed plugins"),
    (".tmp/marketplaces", &"holds an installed marketplace"),
    (".tmp/plugins", &"is the marketplace that Codex comes with"),
    ("generated_images", &"holds images that threads refer to"),
    ("memories", &"holds what Codex has learned"),
];

pub struct Codex {
    folder: Place,
    tmp: Option<PathBuf>,
    rollouts: Rollouts,
    databases: Databases,
    desktop_app: DesktopApp,
}

impl Codex {
    pub fn new(home: &Home) -> Self {
        let folder = jsonl::agent_folder(home, "CODEX_HOME", ".codex");
        let (rollouts, databases) = (Rollouts::new(&folder), Databases::new(&folder, home));
        Self {
            folder,
            tmp: home.tmp.clone(),
            rollouts,
            databases,
            desktop_app: DesktopApp::new(&desktop::OF_CODEX, home),
        }
    }

    /// Why a trimmed rollout would not be indexed anew.
    fn index_obstacle(&self) -> Result<Option<crate::model::Remark>> {
        let is_too_old = |head: &Head| head.is_paginated && head.version.is_some_and(|used| used < KNOWN_TO_INDEX_GAPS);
        if self.rollouts.recent_heads()?.iter().any(|head| is_too_old(head)) {
            return Ok(Some(&"a Codex before 0.177 works in this home, and may not list a trimmed thread's turns"));
        }
        self.databases.index_obstacle()
    }

    fn examine_thread(&self, files: Files, known: &Known) -> Result<Examined> {
        let mut outline = Outline::default();
        for rollout in &files.transcripts {
            outline.read(&rollout.place).with_context(|| format!("cannot read {}", rollout.place))?;
        }
        let current = files.transcripts.last().context("a thread has no rollout")?;
        let (head, row) = (self.rollouts.head(&current.place)?, known.threads.get(&files.id));
        let is_foreign = |thread: &&String| **thread != files.id && !known.is_below(thread, &files.id);
        let is_forked =
            files.transcripts.iter().flat_map(|rollout| known.built_on(rollout)).any(|one| is_foreign(&one));
        let obstacle = if !known.built_on(current).is_empty() {
            Some(&"a fork or a revert points into it" as crate::model::Remark)
        } else if head.inherits_context {
            Some(&"it begins with a copy of its parent's context" as crate::model::Remark)
        } else {
            known.index_obstacle.filter(|_| head.is_paginated)
        };
        let title = row.and_then(|row| row.name.clone()).or(outline.first_prompt.take());
        Ok(Examined {
            info: SessionInfo {
                id: files.id.clone(),
                title: title.or_else(|| row.map(|row| jsonl::title_from(&row.title))).unwrap_or_default(),
                project: head.folder.clone(),
                project_id: head.folder.clone(),
                parent: head.parent.clone(),
                messages: outline.messages,
                last_active: files.last_active(),
            },
            layout: if head.is_paginated { "paginated" } else { "legacy" },
            flaw: head.flaw.map(str::to_owned).or(outline.flaw.take()),
            hold: is_forked.then_some(&"a fork points into it"),
            in_use: if known.may_run_unseen {
                Some(&locks::MAY_RUN_UNSEEN)
            } else {
                self.use_of(&files.id, &files.transcripts, known.is_running)
            },
            needs_parent: false,
            // A fork has the conversation that it points into.
            is_empty: outline.messages == 0 && head.base.is_none(),
            spent: std::mem::take(&mut outline.spending).into_records(),
            trim: match (outline.into_trim(), obstacle) {
                (Trim::Cut(_), Some(why)) => Trim::Unsafe(why),
                (trim, _) => trim,
            },
            files,
        })
    }
}

/// What is looked up once for all threads.
struct Known {
    threads: BTreeMap<String, databases::Thread>,
    /// For each rollout's id, the threads whose history starts in it.
    dependants: BTreeMap<String, Vec<String>>,
    parents: BTreeMap<String, String>,
    index_obstacle: Option<crate::model::Remark>,
    is_running: bool,
    may_run_unseen: bool,
}

impl Known {
    fn built_on(&self, rollout: &Item) -> &[String] {
        Name::of(&rollout.place).and_then(|name| self.dependants.get(&name.rollout)).map_or(&[], Vec::as_slice)
    }

    /// Whether `thread` is a subagent of `ancestor`, and so is deleted with it.
    fn is_below(&self, thread: &str, ancestor: &str) -> bool {
        let ancestors = std::iter::successors(self.parents.get(thread), |parent| self.parents.get(*parent));
        ancestors.take(self.parents.len()).any(|parent| parent == ancestor)
    }
}

impl Dialect for Codex {
    const ID: AgentId = AgentId { name: "codex", title: "Codex" };
    const SESSIONS: &'static str = "codex-sessions";
    const SESSION_FOLDERS: &'static [&'static str] = &rollouts::FOLDERS;
    const CATEGORIES: &'static [&'static str] = &[LOGS];
    const REPEATS_IMAGES: bool = true;

    type Claim = Option<locks::WriterLock>;

    fn folder(&self) -> &Place {
        &self.folder
    }

    fn roots(&self) -> Vec<(PathBuf, &'static str)> {
        let mut roots = vec![(self.folder.path(), REST)];
        roots.extend(self.leftover_roots().into_iter().chain(self.databases.roots()));
        roots
    }

    fn left_alone(&self) -> Vec<(PathBuf, crate::model::Remark)> {
        let inside = LEFT_ALONE.map(|(name, why)| (self.folder.join(name).path(), why));
        inside.into_iter().chain(self.desktop_app.left_alone()).collect()
    }

    fn is_running(&self) -> bool {
        self.databases.are_in_use()
    }

    fn log_folders(&self) -> Result<Vec<LogFolder>> {
        Ok(vec![self.log_folder()])
    }

    fn survey_files(&self, request: Request, survey: &mut Survey) {
        self.survey_leftovers(request, survey);
        let cold = request.covers(Area::Database).then(|| self.cold_rollouts(request, &mut survey.notices));
        let cold = cold.map(|cold| survey.or_report(cold)).unwrap_or_default();
        let side_databases = survey.or_report(self.databases.survey(request));
        if let Some(transcripts) = &mut survey.transcripts {
            (transcripts.cold, transcripts.side_databases) = (cold, side_databases);
        }
    }

    fn list(&self) -> Result<Vec<Files>> {
        let mut threads = BTreeMap::<String, Files>::new();
        for (name, place) in self.rollouts.all()? {
            let Some(file) = place.item()?.filter(Item::is_file) else { continue };
            let thread = threads.entry(name.thread.clone()).or_insert(Files { id: name.thread, ..Files::default() });
            // Where a compression was interrupted, Codex reads the plain file.
            let is_shadowed =
                name.is_packed && thread.transcripts.last().is_some_and(|last| rollouts::packed(&last.place) == place);
            if is_shadowed { &mut thread.companions } else { &mut thread.transcripts }.push(file);
        }
        Ok(threads.into_values().collect())
    }

    fn examine(&self, listed: Vec<Files>, doubts: &mut Vec<Problem>) -> Result<Vec<Result<Examined>>> {
        let mut known = Known {
            // Rollouts can be read without it. A name may protect its thread, so no rule acts then.
            threads: self.databases.threads().map_err(|error| doubts.push((&error).into())).unwrap_or_default(),
            dependants: BTreeMap::new(),
            parents: BTreeMap::new(),
            index_obstacle: self.index_obstacle()?,
            is_running: self.databases.are_in_use(),
            may_run_unseen: self.databases.may_be_used_unseen(),
        };
        for (name, head) in self.rollouts.heads()? {
            known.parents.extend(head.parent.clone().map(|parent| (name.thread.clone(), parent)));
            if let Some(base) = &head.base {
                known.dependants.entry(base.rollout.clone()).or_default().push(name.thread);
            }
        }
        Ok(listed.into_iter().map(|files| self.examine_thread(files, &known)).collect())
    }

    fn transcript_folders(&self) -> Result<Vec<Place>> {
        self.rollouts.folders()
    }

    fn claim(&self, session: &SessionInfo, rollouts: &[Item], _purpose: Purpose) -> Result<Self::Claim> {
        self.lock(&session.id, rollouts)
    }

    fn register(&self) -> Option<&dyn Register> {
        Some(self)
    }

    fn probe(&self) -> Option<&dyn AgentProbe> {
        Some(&self.databases)
    }

    fn narrator() -> impl TranscriptParser {
        narrator::Thread::default()
    }
}

impl Register for Codex {
    fn pins(&self) -> Pins {
        self.pinned_threads()
    }

    fn find(&self, place: &Place) -> Result<Option<Item>> {
        Name::of(place).map_or(Ok(None), |name| self.rollouts.find(&name.rollout))
    }

    fn release(&self, lock: &crate::sys::HomeLock, rollouts: &[Item], family: &[&str]) -> Result<()> {
        let ids: Vec<String> = rollouts.iter().filter_map(|file| Some(Name::of(&file.place)?.rollout)).collect();
        for (name, head) in self.rollouts.heads_of_possible_forks()? {
            if head.base.as_ref().is_some_and(|base| ids.contains(&base.rollout)) && !family.contains(&&*name.thread) {
                let problem =
                    Problem::new(format!("the thread {} points into its rollout, and would not resume", name.thread));
                bail!(problem.hint("`show` reads the whole thread, archived parts included; or delete that one first"));
            }
        }
        if let Some(why) = self.databases.index_obstacle()?.filter(|_| family.is_empty()) {
            for rollout in rollouts {
                anyhow::ensure!(!self.rollouts.head(&rollout.place)?.is_paginated, why);
            }
        }
        self.databases.forget_rollouts(lock, &ids)
    }

    fn archive_rows(&self, session: &str, sink: &mut Sink) -> Result<()> {
        self.databases.archive_thread(session, sink)
    }

    fn delete_rows(&self, lock: &crate::sys::HomeLock, session: &str) -> Result<()> {
        self.databases.delete_thread(lock, session)
    }

    fn restore_rows(&self, lock: &crate::sys::HomeLock, rows: &[StoredRow]) -> Restored {
        self.databases.restore_thread(lock, rows)
    }

    fn admit(&self, rollout: Reader) -> Result<()> {
        match Head::read(rollout)?.base {
            Some(base) if !self.rollouts.has(&base)? => {
                let problem =
                    format!("its history starts in the thread {}, which is gone or has changed", base.rollout);
                bail!(Problem::new(problem).hint("restore that thread first"))
            }
            _ => Ok(()),
        }
    }

    fn compress(&self, rollout: &Place, run: RunContext) -> Result<u64> {
        self.pack(rollout, run)
    }
}
