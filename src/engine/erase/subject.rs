//! Reads the sessions that are about to be erased, to learn what to look for elsewhere.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::facts::EraseFact;
use super::kept::Kept;
use super::marks::{Collector, Marks};
use super::output::Outputs;
use crate::agents::{Agent, Trace};
use crate::archive::{Archived, Status};
use crate::engine::Janitor;
use crate::model::{Change, Failure, Notice, Problem, SessionInfo};
use crate::transcript::Message;

/// What an erasure is about.
pub struct Subject<'a> {
    /// The sessions that their agents no longer have, by agent.
    pub deleted: Vec<Deleted<'a>>,
    /// The database or folder of each session that its agent still has. Nothing outside our own files is changed
    /// for such a session, because it may need it.
    pub sources_of_live: Vec<PathBuf>,
    pub marks: Marks,
    /// Whether the marks stand for all prompts of the deleted sessions.
    pub is_fully_known: bool,
}

/// The deleted sessions of one agent.
pub struct Deleted<'a> {
    pub agent: &'a dyn Agent,
    pub ids: Vec<String>,
    pub outputs: Outputs,
    pub traces: Vec<Trace>,
    /// What the agent's other sessions have of these.
    pub kept: Kept,
}

impl<'a> Subject<'a> {
    /// `entries` has the entries of each session together.
    pub fn read(janitor: &'a Janitor, entries: &[Archived], notices: &mut Vec<Notice>) -> Result<Self> {
        let mut collector = Collector::default();
        let (mut deleted, mut sources_of_live) = (Vec::new(), Vec::new());
        let mut gaps = Vec::new();
        for agent in janitor.every_agent() {
            let of_agent: Vec<&Archived> = entries.iter().filter(|entry| entry.agent == agent.id().name).collect();
            let mut sessions: Vec<SessionInfo> = of_agent.iter().map(|entry| entry.session.clone()).collect();
            if sessions.is_empty() {
                continue;
            }
            let live = janitor.live_sessions(agent)?;
            sources_of_live.extend(sessions.iter().filter_map(|session| live.get(&session.id).cloned()));
            sessions.retain(|session| !live.contains_key(&session.id));
            if sessions.is_empty() {
                continue;
            }

            let mut outputs = Outputs::default();
            // A session may have had another title in each entry.
            for session in &sessions {
                collector.add_session(session);
                outputs.add_session(session);
            }
            sessions.dedup_by(|a, b| a.id == b.id);
            for of_session in of_agent.chunk_by(|a, b| a.session.id == b.session.id) {
                if !live.contains_key(&of_session[0].session.id) {
                    gaps.extend(read_session(agent, of_session, &mut |message| {
                        collector.add_message(message);
                        outputs.add_message(message);
                    })?);
                }
            }
            let traces = agent.traces(&sessions)?;
            let ids = sessions.into_iter().map(|session| session.id).collect();
            deleted.push(Deleted { agent, ids, outputs, traces, kept: Kept::default() });
        }

        if collector.has_overflowed {
            gaps.push(EraseFact::TextIsTooLong);
        }
        let is_fully_known = gaps.is_empty();
        notices.extend(gaps.into_iter().map(|gap| Notice::warning(Problem::of(gap))));
        let marks = collector.finish()?;
        for of_agent in &mut deleted {
            of_agent.kept = Kept::read(of_agent.agent, &of_agent.ids, &marks, notices);
        }
        Ok(Self { deleted, sources_of_live, marks, is_fully_known })
    }
}

/// Calls `visit` with each message in the entries of one session. Returns a fact if some of its text is not known.
///
/// Each entry is read by itself, because an earlier one may have turns that were undone before the later ones.
fn read_session(
    agent: &dyn Agent,
    entries: &[&Archived],
    visit: &mut dyn FnMut(&Message),
) -> Result<Option<EraseFact>> {
    let conversations = agent.conversations().context(Failure::UnknownAgent)?;
    let mut messages = 0;
    let mut has_gap = false;
    for entry in entries {
        let has_messages = matches!(entry.change, Change::DeleteSession | Change::TrimSession | Change::DropImported);
        // What has expired after it was restored is in the entries that came later.
        let is_superseded =
            entry.content.is_none() && (entry.status == Status::Restored || entry.change == Change::DropImported);
        if !has_messages || is_superseded {
            continue;
        }
        match conversations.of_entry(entry).and_then(|reading| reading.each(|_, message| visit(message))) {
            Ok(conversation) => messages += conversation.message_count(),
            Err(_) => has_gap = true,
        }
    }
    let session = entries[0].session.id.clone();
    let had_messages = entries.iter().any(|entry| entry.session.messages > 0);
    if messages == 0 && (has_gap || had_messages) {
        return Ok(Some(EraseFact::TextIsUnknown { session }));
    }
    // Without a deletion, the session was deleted in the agent, and the archive has only what was trimmed before.
    let has_rest = entries.iter().any(|entry| entry.change == Change::DeleteSession);
    Ok((has_gap || !has_rest).then_some(EraseFact::TextIsIncomplete { session }))
}
