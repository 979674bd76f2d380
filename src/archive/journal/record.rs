//! Actions and verdicts in the form in which the journal stores them and `--json` prints them.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::model::{Action, ActionKind, AgentId, Outcome, OutcomeKind, Phrase, Reason, RunOutcome};
use crate::sys::Home;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ActionRecord {
    pub kind: ActionKind,
    /// The id of a session, or a path as reports show it.
    pub target: String,
    pub bytes: u64,
    pub reason: Phrase,
    pub outcome: OutcomeKind,
    pub agent: String,
    /// The title, if the target is a session.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// Why the action was deferred or skipped, or how it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<Phrase>,
    /// For a removal of files, what kind of files they are, under the name that `--only` has for them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub area: Option<String>,
}

impl ActionRecord {
    pub fn planned(
        kind: ActionKind,
        agent: &str,
        target: impl Into<String>,
        bytes: u64,
        reason: impl Into<Reason>,
    ) -> Self {
        Self {
            kind,
            target: target.into(),
            bytes,
            reason: reason.into().text().message,
            outcome: OutcomeKind::Planned,
            agent: agent.into(),
            title: None,
            detail: None,
            area: None,
        }
    }

    /// Planned work on a whole file, such as a backup or a repair.
    pub fn of_file(kind: ActionKind, agent: AgentId, file: &Path, home: &Home, reason: impl Into<Reason>) -> Self {
        let bytes = file.metadata().map_or(0, |file| file.len());
        Self::planned(kind, agent.name, home.shown(file), bytes, reason)
    }

    /// The record of one action of a pass.
    pub fn of(action: &Action, home: &Home) -> Self {
        let session = action.content().map(|content| &content.session);
        let target = match session {
            Some(session) => session.id.clone(),
            None => home.shown(&action.step.path()),
        };
        let mut record =
            Self::planned(action.step.kind(), action.agent.name, target, action.bytes, action.reason.clone());
        record.title = session.map(|session| session.title.clone());
        if record.kind == ActionKind::Remove {
            record.area = Some(match action.area {
                Some(area) => format!("{area:?}").to_lowercase(),
                None => action.category.into(),
            });
        }
        record.with_outcome(&action.outcome)
    }

    pub fn with_title(self, title: impl Into<String>) -> Self {
        Self { title: Some(title.into()), ..self }
    }

    pub fn with_outcome(self, outcome: &Outcome) -> Self {
        Self { outcome: outcome.kind(), detail: outcome.obstacle(), ..self }
    }
}

/// How a whole run ended. It is the run's last line, so it outlasts the others when the journal has to drop some.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Verdict {
    pub outcome: RunOutcome,
    /// How many actions of each kind there were.
    pub kinds: BTreeMap<ActionKind, u64>,
    /// What went wrong outside any action.
    pub errors: Vec<String>,
}

impl Verdict {
    pub(super) fn add(&mut self, action: &ActionRecord) {
        *self.kinds.entry(action.kind.clone()).or_default() += 1;
        self.worsen_to(match action.outcome {
            OutcomeKind::Started => RunOutcome::Interrupted,
            OutcomeKind::Failed => RunOutcome::Failed,
            OutcomeKind::Deferred => RunOutcome::PartlyDone,
            _ => RunOutcome::Done,
        });
    }

    /// Sets the outcome, unless it is worse already.
    pub(super) fn worsen_to(&mut self, outcome: RunOutcome) {
        if outcome > self.outcome {
            self.outcome = outcome;
        }
    }
}
