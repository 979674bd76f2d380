//! Reading what there is to restore.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::plan::group_by_source;
use super::{Wanted, verify};
use crate::archive::{Archived, HomeState, Status};
use crate::engine::facts::{ArchiveFact, ListedBy};
use crate::engine::{Janitor, select};
use crate::model::{AgentId, Change, Notice, Problem, SessionInfo};

/// A session that is only in a store which its agent no longer reads, such as the tables of an earlier release.
pub(super) struct Stray {
    pub agent: AgentId,
    pub session: SessionInfo,
}

pub(super) struct RestoreSurvey {
    /// What the archive has and the agents do not, oldest first.
    pub entries: Vec<Archived>,
    /// By the id of a session, the run of a deletion that was undone before the session was deleted again, although
    /// that is no longer on record. Undoing it once more would bring back what the user has removed in between.
    pub superseded: HashMap<String, String>,
    pub strays: Vec<Stray>,
    /// The first thing that could not be read. What the user wants may be in it.
    pub unreadable: Option<Problem>,
    pub notices: Vec<Notice>,
}

impl RestoreSurvey {
    /// `notices` are those that the command has so far.
    pub fn take(janitor: &Janitor, wanted: &Wanted, mut notices: Vec<Notice>) -> Result<Self> {
        notices.extend(janitor.archives_out_of_reach());
        let (mut entries, archive_errors) = janitor.archive.removed()?;
        notices.extend(archive_errors.iter().map(Notice::error));
        // What Undo works from comes back only together with snapshots, by `--snapshots enable`.
        entries.retain(|entry| entry.change != Change::DisarmUndo);
        for other_folder in janitor.home.own_folders().skip(1) {
            notices
                .push(Notice::note(Problem::of(ArchiveFact::SecondArchive { folder: other_folder.join("archive") })));
        }
        // A session is brought back to where its folder is now, unless the move itself is what is being undone.
        if !undoes_a_move(wanted, &entries) {
            entries.retain(|entry| entry.change != Change::Relocate);
        }
        let (strays, stray_errors) = find_strays(janitor, wanted);
        if let Wanted::Sessions(names) = wanted {
            let on_offer =
                || entries.iter().map(|entry| &entry.session).chain(strays.iter().map(|stray| &stray.session));
            let mut not_offered_whole = Vec::new();
            for name in *names {
                match select::session(name, on_offer(), ListedBy::Archived) {
                    Ok(session) if has_deletion(&entries, &session.id) => {}
                    Ok(session) => not_offered_whole.push(&session.id),
                    Err(_) => not_offered_whole.push(name),
                }
            }
            let lost = without_undone(janitor, lost_again(janitor, &not_offered_whole)?);
            if !lost.is_empty() {
                entries.extend(lost);
                entries.sort_by(|a, b| (&a.volume, a.position).cmp(&(&b.volume, b.position)));
                // A subagent may have been named as well as its parent.
                entries.dedup_by(|a, b| (&a.volume, a.position, &a.stranger) == (&b.volume, b.position, &b.stranger));
            }
        }
        let state = HomeState::load(&janitor.home.own).unwrap_or_default();
        let superseded = superseded_deletions(&entries, &state);
        let unreadable = archive_errors.first().or(stray_errors.first()).map(Problem::from);
        Ok(Self { entries, superseded, strays, unreadable, notices })
    }
}

/// The entries of the named sessions and their subagents that were restored once, and that the agent lacks again.
///
/// The user may have deleted such a session in the agent, or put an older database in place by hand. So the archive
/// does not offer it, but gives it back when it is asked for by name.
fn lost_again(janitor: &Janitor, names: &[&String]) -> Result<Vec<Archived>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let (mut entries, _) = janitor.archive.entries()?;
    entries.retain(|entry| {
        let is_content = !matches!(entry.change, Change::Relocate | Change::DisarmUndo | Change::DropImported);
        entry.status == Status::Restored && entry.content.is_some() && is_content
    });
    let family = with_subagents(names, &entries);
    entries.retain(|entry| family.contains(&entry.session.id));

    let mut lacking = Vec::new();
    for source in group_by_source(entries) {
        let answers = verify::read_back(janitor, &source);
        for (entries, answers) in source.sessions.into_iter().zip(answers) {
            let answered = entries.into_iter().zip(answers.unwrap_or_default());
            lacking.extend(answered.filter(|(_, is_back)| !is_back).map(|(entry, _)| entry));
        }
    }
    Ok(lacking)
}

fn has_deletion(entries: &[Archived], session: &str) -> bool {
    entries.iter().any(|entry| entry.change == Change::DeleteSession && entry.session.id == session)
}

/// Keeps the entries of the sessions that their agents are known not to have, or to have only from an earlier time.
///
/// Any other session lacks restored rows because the user has undone them, and must not get those back. What a repair
/// or a restored backup loses is put on offer at that time, and does not come this way.
fn without_undone(janitor: &Janitor, mut entries: Vec<Archived>) -> Vec<Archived> {
    let mut activity_by_agent = HashMap::new();
    entries.retain(|entry| {
        let survey = || {
            let agent = janitor.agent(&entry.agent)?;
            janitor.map_live_sessions(agent, |session| session.info.last_active).ok()
        };
        let Some(activity) = activity_by_agent.entry(entry.agent.clone()).or_insert_with(survey) else { return false };
        activity.get(&entry.session.id).is_none_or(|last_active| *last_active < entry.session.last_active)
    });
    entries
}

/// The ids of the named sessions among the entries, and of all their subagents.
fn with_subagents(names: &[&String], entries: &[Archived]) -> HashSet<String> {
    let sessions = || entries.iter().map(|entry| &entry.session);
    let mut children_by_parent: HashMap<Option<&String>, Vec<&SessionInfo>> = HashMap::new();
    for session in sessions() {
        children_by_parent.entry(session.parent.as_ref()).or_default().push(session);
    }
    let find = |name: &&String| select::session(name, sessions(), ListedBy::Archived).ok();
    let mut queue: Vec<&SessionInfo> = names.iter().filter_map(find).collect();
    let mut ids = HashSet::new();
    while let Some(session) = queue.pop() {
        ids.insert(session.id.clone());
        queue.extend(children_by_parent.remove(&Some(&session.id)).unwrap_or_default());
    }
    ids
}

/// A state that was rebuilt from the journal knows when a session was restored, but not which of its entries were.
fn superseded_deletions(entries: &[Archived], state: &HomeState) -> HashMap<String, String> {
    let mut latest_deletions: HashMap<&str, &Archived> = HashMap::new();
    let mut superseded = HashMap::new();
    for entry in entries.iter().filter(|entry| entry.change == Change::DeleteSession) {
        let id = &entry.session.id;
        if let Some(earlier) = latest_deletions.insert(id, entry)
            && state.status_of(earlier).is_none()
            && state.restored.get(id).is_some_and(|restored| (earlier.time..=entry.time).contains(restored))
        {
            superseded.insert(id.clone(), earlier.run.clone());
        }
    }
    superseded
}

fn undoes_a_move(wanted: &Wanted, entries: &[Archived]) -> bool {
    let Wanted::Run(run) = wanted else { return false };
    entries.iter().any(|entry| entry.change == Change::Relocate && entry.run.starts_with(run))
}

/// The strays of the selected agents, and the errors because of which some may be missing. No run has removed a stray,
/// so they are looked for only when sessions are named.
pub(super) fn find_strays(janitor: &Janitor, wanted: &Wanted) -> (Vec<Stray>, Vec<anyhow::Error>) {
    let mut strays = Vec::new();
    let mut errors = Vec::new();
    if let Wanted::Run(_) = wanted {
        return (strays, errors);
    }
    for agent in &janitor.agents {
        let Some(owner) = agent.sessions() else { continue };
        match owner.strays() {
            Ok(sessions) => strays.extend(sessions.into_iter().map(|session| Stray { agent: agent.id(), session })),
            Err(error) => errors.push(error),
        }
    }
    (strays, errors)
}
