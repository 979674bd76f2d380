//! Reads the sessions that are about to be erased, to learn what to look for elsewhere.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::facts::EraseFact;
use super::marks::{Collector, Marks};
use super::output::Outputs;
use crate::agents::{Agent, Trace};
use crate::archive::Archived;
use crate::engine::Janitor;
use crate::model::{Depth, Level, Notice, Policy, Problem, Request, SessionInfo};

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
}

impl<'a> Subject<'a> {
    /// `entries` has the entries of each session together.
    pub fn read(
        janitor: &'a Janitor,
        policy: &Policy,
        entries: &[Archived],
        notices: &mut Vec<Notice>,
    ) -> Result<Self> {
        let mut collector = Collector::default();
        let (mut deleted, mut sources_of_live) = (Vec::new(), Vec::new());
        let mut unknown = Vec::new();
        for agent in janitor.every_agent() {
            let of_agent = entries.iter().filter(|entry| entry.agent == agent.id().name);
            let mut sessions: Vec<SessionInfo> = of_agent.map(|entry| entry.session.clone()).collect();
            if sessions.is_empty() {
                continue;
            }
            let live = live_sessions(janitor, agent, policy)?;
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
            for session in &sessions {
                let conversation = janitor.conversation(agent.id().name, &session.id).and_then(|reading| {
                    reading.each(|_, message| {
                        collector.add_message(message);
                        outputs.add_message(message);
                    })
                });
                if !conversation.is_ok_and(|read| read.message_count() > 0 || session.messages == 0) {
                    unknown.push(session.id.clone());
                }
            }
            let traces = agent.traces(&sessions)?;
            let ids = sessions.into_iter().map(|session| session.id).collect();
            deleted.push(Deleted { agent, ids, outputs, traces });
        }

        let is_fully_known = unknown.is_empty() && !collector.has_overflowed;
        for session in unknown {
            notices.push(Notice::warning(Problem::of(EraseFact::TextIsUnknown { session })));
        }
        if collector.has_overflowed {
            notices.push(Notice::warning(Problem::of(EraseFact::TextIsTooLong)));
        }
        Ok(Self { deleted, sources_of_live, marks: collector.finish()?, is_fully_known })
    }
}

/// The database or folder of each session that the agent has, by id. It fails if some could not be read.
fn live_sessions(janitor: &Janitor, agent: &dyn Agent, policy: &Policy) -> Result<HashMap<String, PathBuf>> {
    if !agent.is_present() {
        return Ok(HashMap::new());
    }
    let survey = janitor.survey_of(agent, Request { policy, depth: Depth::Sessions });
    if let Some(error) = survey.notices.into_iter().find(|notice| notice.level == Level::Error) {
        bail!(error.problem);
    }
    Ok(survey.sessions.into_iter().map(|session| (session.info.id, session.source.to_path_buf())).collect())
}
