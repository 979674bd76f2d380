//! What is said about a pass and its actions.

use crate::engine::facts::{NextStep, PassFact};
use crate::model::text::clipped;
use crate::model::units::Size;
use crate::model::{Fact, Phrase, SessionInfo, Text};
use crate::ui::wording::{phrase, text};

const TITLE_COLUMNS: usize = 40;

impl Fact for PassFact {
    fn text(&self) -> Text {
        match self {
            Self::ActionsHadToWait { count, reason, agent, next_step } => {
                text!("pass-actions-had-to-wait", count, reason).hint(advice(*next_step, agent.title))
            }
            Self::SnapshotsAreNowOff(agent) => text!("pass-snapshots-are-now-off", agent_flag = agent.flag()),
            Self::SnapshotsWillBeOff => text!("pass-snapshots-will-be-off"),
            Self::DatabaseIsLarge { name, size, limit, largest } => {
                text!("pass-database-is-large", name, size, limit, largest)
            }
            Self::LargestSessions(sessions) => {
                let named: Vec<_> = sessions.iter().map(|(session, size)| with_size(session, *size)).collect();
                Text::new(named.join(", "))
            }
            Self::BackupsOfOthers { count } => text!("pass-backups-of-others", count),
            Self::HolesKeepTheLength { name } => text!("pass-holes-keep-the-length", name),
            Self::FileSystemHasNoHoles => text!("pass-file-system-has-no-holes"),
            Self::EventsTooLargeForLive { count } => text!("pass-events-too-large-for-live", count),
            Self::ChangeTooLargeForLive { limit, agent } => text!("pass-change-too-large-for-live", limit, agent),
            Self::MayBePinnedNow => text!("pass-may-be-pinned-now"),
            Self::ChangedWhileArchived => text!("pass-changed-while-archived"),
            Self::LogIsGone => text!("pass-log-is-gone"),
            Self::LogWasReopened => text!("pass-log-was-reopened"),
            Self::LogWasReplaced => text!("pass-log-was-replaced"),
            Self::LogHasNewLines => text!("pass-log-has-new-lines"),
            Self::RemovingFiles => text!("pass-removing-files"),
            Self::ArchivingAndRemoving => text!("pass-archiving-and-removing"),
            Self::Moved { old, new } => text!("pass-moved", old, new),
            Self::NothingMovedWhileRunning(agent) => text!("pass-nothing-moved-while-running", agent),
            Self::AgentProcess { agent, name, id } => text!("pass-agent-process", agent, name, id),
        }
    }
}

fn advice(next_step: NextStep, agent: &str) -> Phrase {
    match next_step {
        NextStep::WaitForQuietDay => phrase!("pass-wait-for-quiet-day"),
        NextStep::StopOtherProgram => phrase!("pass-stop-other-program"),
        NextStep::NextStart => phrase!("pass-next-start", agent),
        NextStep::CleanWithoutLive => phrase!("pass-clean-without-live", agent),
        NextStep::StopAgentOrGoLive => phrase!("pass-stop-agent-or-go-live", agent),
        NextStep::RepeatWithoutLive => phrase!("pass-repeat-without-live", agent),
        NextStep::StopAgent => phrase!("pass-stop-agent", agent),
    }
}

fn with_size(session: &SessionInfo, size: Size) -> String {
    format!("\"{}\" ({}, {size})", clipped(&session.title, TITLE_COLUMNS), session.id)
}
