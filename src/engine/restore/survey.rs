//! Reading what there is to restore.

use std::collections::HashMap;

use anyhow::Result;

use super::Wanted;
use crate::archive::{Archived, HomeState};
use crate::engine::Janitor;
use crate::engine::facts::ArchiveFact;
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
        let state = HomeState::load(&janitor.home.own).unwrap_or_default();
        let superseded = superseded_deletions(&entries, &state);
        let (strays, stray_errors) = find_strays(janitor, wanted);
        let unreadable = archive_errors.first().or(stray_errors.first()).map(Problem::from);
        Ok(Self { entries, superseded, strays, unreadable, notices })
    }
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
