//! Choosing which archived entries come back, and in what order. Nothing here touches the disk.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::survey::{RestoreSurvey, Stray};
use super::{Explain, Wanted};
use crate::archive::Archived;
use crate::archive::journal::ActionRecord;
use crate::engine::facts::{ArchiveFact, ListedBy, SelectFact};
use crate::engine::{Janitor, select};
use crate::model::{ActionKind, Change, Failure, Notice, Problem, SessionInfo};

/// For each session to restore, by its id, the run from which on its entries are undone. Later changes build on earlier
/// ones, so they are undone too. An empty run stands for all of them.
type FirstRuns = HashMap<String, String>;

pub(super) struct RestorePlan {
    pub sources: Vec<SourcePlan>,
    pub strays: Vec<Stray>,
    /// The ids of all sessions that the plan is about, archived or stray.
    pub session_ids: BTreeSet<String>,
    pub notices: Vec<Notice>,
}

/// What goes back into one database or folder.
pub(super) struct SourcePlan {
    pub agent: String,
    pub is_media: bool,
    /// For each session its entries, newest first. No list is empty.
    pub sessions: Vec<Vec<Archived>>,
}

impl RestorePlan {
    pub fn make(janitor: &Janitor, survey: RestoreSurvey, wanted: &Wanted, explain: Explain) -> Result<Self> {
        let RestoreSurvey { mut entries, superseded, mut strays, unreadable, mut notices } = survey;
        let first_runs = match (choose(&entries, &strays, wanted, janitor.archive.folder()), unreadable) {
            (Ok(first_runs), _) => first_runs,
            (Err(error), Some(unreadable)) => {
                // The hint of the unreadable thing is among the notices, or does not help to find the session.
                let unreadable = Problem { hint: None, ..unreadable };
                bail!(Problem::of(SelectFact::NotFoundButUnreadable { not_found: Problem::from(&error), unreadable }))
            }
            (Err(error), None) => {
                explain(&notices);
                return Err(error);
            }
        };
        entries.retain(|entry| first_runs.get(&entry.session.id).is_some_and(|first_run| entry.run >= *first_run));
        let mut sources = group_by_source(entries);
        for entries in sources.iter_mut().flat_map(|source| &mut source.sessions) {
            // A user who names a run wants it undone in any case.
            if let Some(run) = superseded.get(&entries[0].session.id)
                && matches!(wanted, Wanted::Sessions(_))
                && entries[0].run > *run
            {
                let fact = ArchiveFact::WasUndoneBefore { session: entries[0].session.id.clone(), run: run.clone() };
                notices.push(Notice::note(Problem::of(fact)));
                entries.retain(|entry| entry.run > *run);
            }
            drop_expired(entries, &mut notices);
        }
        strays.retain(|stray| first_runs.contains_key(&stray.session.id));
        Ok(Self { sources, strays, session_ids: first_runs.into_keys().collect(), notices })
    }

    /// One record for each session or media item that would come back.
    pub fn records(&self) -> Vec<ActionRecord> {
        let stray_ids: BTreeSet<&String> = self.strays.iter().map(|stray| &stray.session.id).collect();
        let mut records = Vec::new();
        for entries in self.sources.iter().flat_map(|source| &source.sessions) {
            if !stray_ids.contains(&entries[0].session.id) {
                records.push(record_of(entries));
            }
        }
        records.extend(self.strays.iter().map(record_of_stray));
        records
    }
}

/// The planned restore of one session, whose entries come newest first.
pub(super) fn record_of(entries: &[Archived]) -> ActionRecord {
    let newest = &entries[0];
    let kind = match newest.change {
        Change::RemoveMedia => ActionKind::RestoreMedia,
        // The move of a project is archived like that of a session, with the project's id as the session's.
        Change::Relocate if newest.session.id == newest.session.project_id => ActionKind::RestoreProject,
        _ => ActionKind::RestoreSession,
    };
    let mut runs: Vec<String> = entries.iter().map(|entry| entry.run.clone()).collect();
    runs.dedup();
    let bytes = entries.iter().map(|entry| entry.bytes).fold(0, u64::saturating_add);
    let record = ActionRecord::planned(kind, &newest.agent, &newest.session.id, bytes, ArchiveFact::UndoesRuns(runs));
    record.with_title(&newest.session.title)
}

pub(super) fn record_of_stray(Stray { agent, session }: &Stray) -> ActionRecord {
    let reason = ArchiveFact::LeftBehindBy(*agent);
    ActionRecord::planned(ActionKind::RestoreSession, agent.name, &session.id, 0, reason).with_title(&session.title)
}

/// A session that its agent does not show.
struct Absent<'a> {
    session: &'a SessionInfo,
    /// The run that deleted it. A stray has none, and this is empty.
    run: &'a str,
}

/// The sessions that the user has asked for, with the subagents and parents that have to come back with them.
fn choose(entries: &[Archived], strays: &[Stray], wanted: &Wanted, archive: &Path) -> Result<FirstRuns> {
    let mut first_runs = match wanted {
        Wanted::Run(run) => sessions_of_run(entries, run, archive)?,
        Wanted::Sessions(names) => named_sessions(entries, strays, names, archive)?,
    };
    let mut absent = HashMap::new();
    for stray in strays {
        absent.insert(stray.session.id.as_str(), Absent { session: &stray.session, run: "" });
    }
    for entry in entries.iter().filter(|entry| entry.change == Change::DeleteSession) {
        absent.insert(entry.session.id.as_str(), Absent { session: &entry.session, run: &entry.run });
    }
    add_subagents(&mut first_runs, &absent);
    add_parents(&mut first_runs, &absent);
    Ok(first_runs)
}

fn sessions_of_run(entries: &[Archived], start_of_id: &str, archive: &Path) -> Result<FirstRuns> {
    let is_match = |entry: &&Archived| !start_of_id.is_empty() && entry.run.starts_with(start_of_id);
    let of_run: Vec<&Archived> = entries.iter().filter(is_match).collect();
    let runs: BTreeSet<&String> = of_run.iter().map(|entry| &entry.run).collect();
    let run = start_of_id.to_owned();
    match runs.len() {
        0 => bail!(Problem::of(ArchiveFact::NoSuchRun { run, archive: archive.into() })),
        1 => {}
        count => bail!(Problem::of(ArchiveFact::AmbiguousRun { run, count })),
    }
    // Another home that shares the archive may have a run of the same id. This home's entries sort first.
    let home = of_run.iter().map(|entry| &entry.stranger).min();
    let of_one_home = of_run.iter().filter(|entry| Some(&entry.stranger) == home);
    Ok(of_one_home.map(|entry| (entry.session.id.clone(), entry.run.clone())).collect())
}

fn named_sessions(entries: &[Archived], strays: &[Stray], names: &[String], archive: &Path) -> Result<FirstRuns> {
    let mut first_runs = FirstRuns::new();
    for name in names {
        let candidates = entries.iter().map(|entry| &entry.session).chain(strays.iter().map(|stray| &stray.session));
        let session = select::session(name, candidates, ListedBy::Archived)
            .with_context(|| Failure::NotInArchiveAt(archive.display().to_string()))?;
        first_runs.insert(session.id.clone(), String::new());
    }
    Ok(first_runs)
}

/// Adds the subagents that were deleted together with a chosen session, or after it.
fn add_subagents(first_runs: &mut FirstRuns, absent: &HashMap<&str, Absent>) {
    let mut children_by_parent: HashMap<&str, Vec<&Absent>> = HashMap::new();
    for child in absent.values() {
        children_by_parent.entry(child.session.parent.as_deref().unwrap_or_default()).or_default().push(child);
    }
    let mut queue: Vec<(String, String)> = first_runs.clone().into_iter().collect();
    while let Some((id, first_run)) = queue.pop() {
        for child in children_by_parent.remove(id.as_str()).unwrap_or_default() {
            if child.run >= first_run.as_str() {
                first_runs.insert(child.session.id.clone(), first_run.clone());
                queue.push((child.session.id.clone(), first_run.clone()));
            }
        }
    }
}

/// Adds the absent parents of the chosen sessions, because a subagent cannot be reached without its parent.
fn add_parents(first_runs: &mut FirstRuns, absent: &HashMap<&str, Absent>) {
    let mut queue: Vec<String> = first_runs.keys().cloned().collect();
    while let Some(id) = queue.pop() {
        let Some(child) = absent.get(id.as_str()) else { continue };
        let Some(parent) = child.session.parent.as_deref().and_then(|parent| absent.get(parent)) else { continue };
        if !first_runs.contains_key(&parent.session.id) {
            first_runs.insert(parent.session.id.clone(), parent.run.to_owned());
            queue.push(parent.session.id.clone());
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SourceKey {
    agent: String,
    source: String,
    is_media: bool,
}

/// The entries come oldest first.
pub(super) fn group_by_source(entries: Vec<Archived>) -> Vec<SourcePlan> {
    let mut sessions_by_source: BTreeMap<SourceKey, BTreeMap<String, Vec<Archived>>> = BTreeMap::new();
    for entry in entries.into_iter().rev() {
        let is_media = entry.change == Change::RemoveMedia;
        let key = SourceKey { agent: entry.agent.clone(), source: entry.source.clone(), is_media };
        let sessions = sessions_by_source.entry(key).or_default();
        sessions.entry(entry.session.id.clone()).or_default().push(entry);
    }
    let mut sources = Vec::new();
    for (key, sessions) in sessions_by_source {
        sources.push(SourcePlan {
            agent: key.agent,
            is_media: key.is_media,
            sessions: sessions.into_values().collect(),
        });
    }
    sources
}

/// Takes out, with a notice, those entries of a session whose content is gone, so that they do not hold the rest up.
/// The entries come newest first.
fn drop_expired(entries: &mut Vec<Archived>, notices: &mut Vec<Notice>) {
    let is_deletion = |entry: &Archived| entry.change == Change::DeleteSession;
    let has_whole_session = entries.iter().any(|entry| is_deletion(entry) && entry.content.is_some());
    // All older entries go back into this one. If it is a deletion without content, the restore has to fail on it.
    let is_base = |entry: &Archived| entry.content.is_some() || (is_deletion(entry) && !has_whole_session);
    let Some(base_index) = entries.iter().position(is_base) else { return };
    for (index, entry) in std::mem::take(entries).into_iter().enumerate() {
        if entry.content.is_some() || index == base_index {
            entries.push(entry);
            continue;
        }
        let fact = ArchiveFact::ContentIsGone { change: entry.change, session: entry.entry.session.id, run: entry.run };
        notices.push(Notice::warning(Problem::of(fact)));
    }
}
