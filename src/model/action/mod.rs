//! An action is one thing that a pass does, with the reason for it and what came of it.

mod content;
mod kinds;
mod step;

use super::{AgentId, Area, Phrase, Problem, Reason, Refusal};

pub use self::{content::*, kinds::*, step::*};

#[derive(Clone, Debug)]
pub struct Action {
    pub agent: AgentId,
    /// The category of `scan` under which its bytes count.
    pub category: &'static str,
    /// The area of the file rule that has led to this action, if a file rule has.
    pub area: Option<Area>,
    pub step: Step,
    /// What it should free. Once it is done, this is what it did free.
    pub bytes: u64,
    /// How much of `bytes` the archive is expected to take up again on the same disk.
    pub cost: u64,
    /// How much of `bytes` is expected to stay in a database's file, as free pages.
    pub kept_in_file: u64,
    pub reason: Reason,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Planned,
    Done,
    /// It is left for a later pass, usually because the agent is running.
    Deferred(Reason),
    /// What the plan relied on was no longer true when the action was due.
    Skipped(Reason),
    /// The problem is boxed, because it would be a third of the size of every action.
    Failed(Box<Problem>),
}

impl Action {
    pub fn new(agent: AgentId, category: &'static str, step: Step, bytes: u64, reason: impl Into<Reason>) -> Self {
        Self {
            agent,
            category,
            area: None,
            step,
            bytes,
            cost: 0,
            kept_in_file: 0,
            reason: reason.into(),
            outcome: Outcome::Planned,
        }
    }

    /// Adds `later` to the end of `list`. The longer of the two is not copied, since it may have an action for each of
    /// 100,000 sessions.
    pub fn append(list: &mut Vec<Self>, later: Vec<Self>) {
        if later.len() < list.len() {
            list.extend(later);
        } else {
            let earlier = std::mem::replace(list, later);
            list.splice(..0, earlier);
        }
    }

    /// What the disk is expected to gain.
    pub fn gain(&self) -> u64 {
        self.bytes.saturating_sub(self.cost + self.kept_in_file)
    }

    /// Defers the action if there is a reason to.
    pub fn deferred_if(mut self, reason: Option<impl Into<Reason>>) -> Self {
        if let Some(reason) = reason {
            self.outcome = Outcome::Deferred(reason.into());
        }
        self
    }

    pub fn is_planned(&self) -> bool {
        self.outcome == Outcome::Planned
    }

    /// Whether its bytes count as freed, which they do if it is planned or done.
    pub fn counts(&self) -> bool {
        matches!(self.outcome, Outcome::Planned | Outcome::Done)
    }

    /// Records what came of the action. A successful result has the bytes that were freed.
    pub fn settle(&mut self, result: anyhow::Result<u64>) {
        self.outcome = Outcome::of(&result);
        if let Ok(bytes) = result {
            self.bytes = bytes;
        }
    }

    /// The change to a session, if that is what the action does.
    pub fn content(&self) -> Option<&Content> {
        match &self.step {
            Step::Content(content) => Some(content),
            _ => None,
        }
    }
}

impl Outcome {
    pub fn of<T>(result: &anyhow::Result<T>) -> Self {
        match result {
            Ok(_) => Self::Done,
            Err(error) => error.into(),
        }
    }

    pub fn failed(problem: impl Into<Problem>) -> Self {
        Self::Failed(Box::new(problem.into()))
    }

    pub fn kind(&self) -> OutcomeKind {
        match self {
            Self::Planned => OutcomeKind::Planned,
            Self::Done => OutcomeKind::Done,
            Self::Deferred(_) => OutcomeKind::Deferred,
            Self::Skipped(_) => OutcomeKind::Skipped,
            Self::Failed(_) => OutcomeKind::Failed,
        }
    }

    pub fn failure(&self) -> Option<&Problem> {
        match self {
            Self::Failed(problem) => Some(problem),
            _ => None,
        }
    }

    /// Why the action was not done, in words.
    pub fn detail(&self) -> Option<String> {
        self.obstacle().map(String::from)
    }

    /// The same in both languages.
    pub fn obstacle(&self) -> Option<Phrase> {
        match self {
            Self::Planned | Self::Done => None,
            Self::Deferred(reason) | Self::Skipped(reason) => Some(reason.text().message),
            Self::Failed(problem) => Some(problem.message.clone()),
        }
    }
}

impl From<&anyhow::Error> for Outcome {
    fn from(error: &anyhow::Error) -> Self {
        match Refusal::behind(error) {
            Some(Refusal::Busy(reason)) => Self::Deferred(reason.clone()),
            Some(Refusal::Outdated(reason)) => Self::Skipped(reason.clone()),
            _ => Self::failed(error),
        }
    }
}
