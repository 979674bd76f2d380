//! What is said about a pass and its actions.

use crate::engine::facts::{NextStep, PassFact};
use crate::model::text::{clipped, counted};
use crate::model::units::Size;
use crate::model::{Fact, SessionInfo, Text};

const COST_OF_NO_SNAPSHOTS: &str =
    "Undo then takes back messages and leaves the files as they are, in earlier turns too";
const TITLE_COLUMNS: usize = 40;

impl Fact for PassFact {
    fn text(&self) -> Text {
        match self {
            Self::ActionsHadToWait { count, reason, agent, next_step } => {
                Text::new(format!("{} had to wait: {reason}", counted(*count, "action")))
                    .hint(advice(*next_step, agent.title))
            }
            Self::SnapshotsAreNowOff(agent) => Text::new(format!("snapshots are now off: {COST_OF_NO_SNAPSHOTS}"))
                .hint(format!("`clean{} --snapshots enable` turns them on again", agent.flag())),
            Self::SnapshotsWillBeOff => Text::new(format!("`clean` will turn snapshots off: {COST_OF_NO_SNAPSHOTS}"))
                .hint("to keep Undo, pass --snapshots enable --snapshot-max-age 14d"),
            Self::DatabaseIsLarge { name, size, limit, largest } => {
                Text::new(format!("{name} is {size}, over --warn-size {limit}; its largest sessions are {largest}"))
                    .hint("`scan` shows what each option would free")
            }
            Self::LargestSessions(sessions) => {
                let named: Vec<_> = sessions.iter().map(|(session, size)| with_size(session, *size)).collect();
                Text::new(named.join(", "))
            }
            Self::BackupsOfOthers { count } => Text::new(format!(
                "--backup-keep leaves out {} that this home's journal does not list",
                counted(*count, "backup")
            )),
            Self::HolesKeepTheLength { name } => Text::new(format!(
                "the disk has the free pages of {name} back, but `ls` shows the old length until a rebuild"
            ))
            .hint("`du` shows what it takes; `clean` rebuilds it once the agent has stopped"),
            Self::FileSystemHasNoHoles => {
                Text::new("this file system has no holes, so the file cannot shrink beside the agent")
            }
            Self::EventsTooLargeForLive { count } => {
                Text::new(format!("all but {} too large for a short transaction", counted(*count, "event")))
            }
            Self::ChangeTooLargeForLive { limit, agent } => {
                Text::new(format!("over {limit}, too much for one short transaction while {} runs", agent.title))
            }
            Self::MayBePinnedNow => Text::new("it may have been pinned since the survey"),
            Self::ChangedWhileArchived => Text::new("it changed while it was being archived"),
            Self::LogIsGone => Text::new("it is gone already"),
            Self::LogWasReopened => Text::new("it has been opened again"),
            Self::LogWasReplaced => Text::new("it has been replaced"),
            Self::LogHasNewLines => Text::new("it has new lines"),
            Self::RemovingFiles => Text::new("removing files"),
            Self::ArchivingAndRemoving => Text::new("archiving and removing"),
            Self::Moved { old, new } => Text::new(format!("from {old} to {new}")),
            Self::NothingMovedWhileRunning(agent) => {
                Text::new(format!("{} is running, so nothing was moved; stop it first", agent.title))
            }
            Self::AgentProcess { agent, name, id } => Text::new(format!("{} ({name}, process {id})", agent.title)),
        }
    }
}

fn advice(next_step: NextStep, agent: &str) -> String {
    match next_step {
        NextStep::WaitForQuietDay => "a pass does it once the session has been quiet for a day".into(),
        NextStep::StopOtherProgram => "run it again once that has stopped".into(),
        NextStep::NextStart => format!("a start does it when no other {agent} is running"),
        NextStep::CleanWithoutLive => format!("`clean` without --live does it once {agent} has stopped"),
        NextStep::StopAgentOrGoLive => format!("stop {agent} and run it again, or add --live"),
        NextStep::StopAgent => format!("run it again once {agent} has stopped"),
    }
}

fn with_size(session: &SessionInfo, size: Size) -> String {
    format!("\"{}\" ({}, {size})", clipped(&session.title, TITLE_COLUMNS), session.id)
}
