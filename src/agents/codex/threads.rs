//! Groups Codex's rollouts into threads, and works out what may be done with each thread.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::Codex;
use super::databases::ThreadRow;
use super::facts::CodexFact;
use super::head::Head;
use super::outline::Outline;
use super::rollouts::{RolloutName, compressed_place};
use crate::agents::jsonl::{ExaminedSession, SessionFiles, Trim, title_from};
use crate::agents::releases::Version;
use crate::model::{Failure, Item, Problem, Remark, SessionInfo};

/// The oldest release that is known to index a trimmed rollout, which has gaps in the ordinals of its lines. Release
/// 0.150 resumes such a rollout, but never lists its turns again.
const KNOWN_TO_INDEX_GAPS: Version = Version { major: 0, minor: 177, patch: 0 };

/// What is looked up once for all threads.
struct Overview {
    /// What the state database says about each thread, by its id.
    rows: BTreeMap<String, ThreadRow>,
    /// For each rollout's id, the threads whose history starts in that rollout.
    dependants: BTreeMap<String, Vec<String>>,
    /// For each subagent's id, the id of its parent.
    parents: BTreeMap<String, String>,
    /// Why Codex would not index a trimmed rollout again.
    index_obstacle: Option<Remark>,
    is_running: bool,
    may_run_unseen: bool,
}

impl Codex {
    /// The files of every thread, sorted by id.
    pub(super) fn list_threads(&self) -> Result<Vec<SessionFiles>> {
        let mut threads = BTreeMap::<String, SessionFiles>::new();
        for (name, place) in self.rollouts.all()? {
            let Some(file) = place.item()?.filter(Item::is_file) else { continue };
            let id = name.thread_id;
            let thread = threads.entry(id.clone()).or_insert(SessionFiles { id, ..SessionFiles::default() });
            // An interrupted compression leaves both a plain and a compressed file. Codex then reads the plain one.
            let has_plain_twin = name.is_compressed
                && thread.transcripts.last().is_some_and(|previous| compressed_place(&previous.place) == place);
            if has_plain_twin {
                thread.companions.push(file);
            } else {
                thread.transcripts.push(file);
            }
        }
        Ok(threads.into_values().collect())
    }

    pub(super) fn examine_threads(
        &self,
        listed: Vec<SessionFiles>,
        doubts: &mut Vec<Problem>,
    ) -> Result<Vec<Result<ExaminedSession>>> {
        let overview = self.read_overview(doubts)?;
        Ok(listed.into_iter().map(|files| self.examine_thread(files, &overview)).collect())
    }

    fn read_overview(&self, doubts: &mut Vec<Problem>) -> Result<Overview> {
        let rows = match self.databases.threads() {
            Ok(rows) => rows,
            Err(error) => {
                // The rollouts can be read without the database. But a thread's name may be what protects it, so the
                // doubt holds the rules back.
                doubts.push(Problem::from(&error));
                BTreeMap::new()
            }
        };
        let mut overview = Overview {
            rows,
            dependants: BTreeMap::new(),
            parents: BTreeMap::new(),
            index_obstacle: self.index_obstacle()?,
            is_running: self.databases.are_in_use(),
            may_run_unseen: self.databases.may_be_used_unseen(),
        };
        for (name, head) in self.rollouts.heads()? {
            if let Some(parent) = &head.parent {
                overview.parents.insert(name.thread_id.clone(), parent.clone());
            }
            if let Some(base) = &head.base {
                overview.dependants.entry(base.rollout_id.clone()).or_default().push(name.thread_id);
            }
        }
        Ok(overview)
    }

    /// Why Codex would not index a trimmed rollout again, if there is a reason.
    fn index_obstacle(&self) -> Result<Option<Remark>> {
        for head in self.rollouts.recent_heads()? {
            if head.is_paginated && head.version.is_some_and(|version| version < KNOWN_TO_INDEX_GAPS) {
                return Ok(Some(&CodexFact::OldReleaseCannotIndexGaps));
            }
        }
        self.databases.index_obstacle()
    }

    fn examine_thread(&self, files: SessionFiles, overview: &Overview) -> Result<ExaminedSession> {
        let mut outline = Outline::default();
        for rollout in &files.transcripts {
            outline.read(&rollout.place).with_context(|| Failure::to_read(&rollout.place))?;
        }
        let current_rollout = files.transcripts.last().context("a thread has no rollout")?;
        let head = self.rollouts.head(&current_rollout.place)?;

        let info = SessionInfo {
            id: files.id.clone(),
            title: choose_title(overview.rows.get(&files.id), outline.first_prompt),
            project: head.working_folder.clone(),
            project_id: head.working_folder.clone(),
            parent: head.parent.clone(),
            messages: outline.messages,
            last_active: files.last_active(),
        };
        let layout = if head.is_paginated { "paginated" } else { "legacy" };
        let flaw = match head.flaw {
            Some(flaw) => Some(flaw.into()),
            None => outline.flaw,
        };
        let hold: Option<Remark> = if overview.has_fork(&files) { Some(&CodexFact::HasFork) } else { None };
        let in_use: Option<Remark> = if overview.may_run_unseen {
            Some(&CodexFact::MayRunUnseen)
        } else {
            self.reason_to_wait(&files.id, &files.transcripts, overview.is_running)
        };
        // A fork without messages of its own is not empty, because it has those of its base.
        let is_empty = outline.messages == 0 && head.base.is_none();
        let spent = outline.spending.into_records();

        let mut trim = outline.trim_points.into_trim();
        if let Trim::Cut(_) = trim
            && let Some(obstacle) = overview.trim_obstacle(current_rollout, &head)
        {
            trim = Trim::Unsafe(obstacle);
        }
        Ok(ExaminedSession { info, files, layout, trim, spent, flaw, hold, in_use, needs_parent: false, is_empty })
    }
}

/// The name that the user gave is the best title, then comes the first prompt, and last the title in the database.
fn choose_title(row: Option<&ThreadRow>, first_prompt: Option<String>) -> String {
    let Some(row) = row else { return first_prompt.unwrap_or_default() };
    if let Some(name) = &row.name {
        return name.clone();
    }
    first_prompt.unwrap_or_else(|| title_from(&row.title))
}

impl Overview {
    /// The ids of the threads whose history starts in this rollout.
    fn dependants_of(&self, rollout: &Item) -> &[String] {
        let Some(name) = RolloutName::parse(&rollout.place) else { return &[] };
        match self.dependants.get(&name.rollout_id) {
            Some(threads) => threads,
            None => &[],
        }
    }

    /// Whether deleting the thread would break another one. The thread's own reverts and its subagents do not count,
    /// because they are deleted with it.
    fn has_fork(&self, thread: &SessionFiles) -> bool {
        let mut dependants = thread.transcripts.iter().flat_map(|rollout| self.dependants_of(rollout));
        dependants.any(|dependant| *dependant != thread.id && !self.is_descendant(dependant, &thread.id))
    }

    /// Whether `thread` is a subagent of `ancestor`, directly or through other subagents.
    fn is_descendant(&self, thread: &str, ancestor: &str) -> bool {
        let mut current = thread;
        // The number of steps is limited, because damaged rollouts could form a cycle.
        for _ in 0..self.parents.len() {
            let Some(parent) = self.parents.get(current) else { return false };
            if parent == ancestor {
                return true;
            }
            current = parent;
        }
        false
    }

    /// Why the rollout must not be trimmed, whatever its lines are. `head` is its first line.
    fn trim_obstacle(&self, rollout: &Item, head: &Head) -> Option<Remark> {
        if !self.dependants_of(rollout).is_empty() {
            Some(&CodexFact::IsBaseOfForkOrRevert)
        } else if head.inherits_context {
            Some(&CodexFact::InheritsParentContext)
        } else if head.is_paginated {
            self.index_obstacle
        } else {
            None
        }
    }
}
