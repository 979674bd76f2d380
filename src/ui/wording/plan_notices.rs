//! The words for the notes and warnings that come with a plan.

use crate::model::text::counted;
use crate::model::units::{DAY, Size, day};
use crate::model::{Fact, Text};
use crate::plan::facts::{Cap, PlanNotice, SessionName};

impl Fact for PlanNotice {
    fn text(&self) -> Text {
        match self {
            Self::ClockAheadOfActivity { last_activity } => {
                let date = day(*last_activity);
                Text::new(format!(
                    "the clock is a year or more ahead of the last activity here, on {date}, \
                     so no rule deletes a session and files age only up to then"
                ))
                .hint("check the clock; if it is right, use the agent once, or `delete` sessions by name")
            }
            Self::ClockAheadOfSessions { until } => {
                let date = day(*until);
                Text::new(format!("the clock is years ahead of the sessions up to {date}, so no rule deletes them"))
                    .hint("check the clock; if it is right, `delete` them by name")
            }
            Self::ClockAheadOfVolumes { until } => {
                let date = day(*until);
                Text::new(format!("the clock is far ahead of the volumes up to {date}, so they do not expire"))
                    .hint("check the clock; if it is right, remove them by hand")
            }
            Self::SessionsInFuture => {
                Text::new("some sessions are dated in the future, so no age rule reaches them").hint("check the clock")
            }

            Self::KeptIdUnknown { id } => {
                Text::new(format!("--keep {id} names no session")).hint("`sessions` lists the ids")
            }
            Self::KeptNamesUnknown { names } => Text::new(format!("--keep \"{}\" names no session", names.join(", ")))
                .hint("correct it or take it out; `sessions` lists the ids and titles"),
            Self::AttachmentsReplaced { sessions } => {
                let sessions = counted(*sessions, "session");
                Text::new(format!("in {sessions} the model gets a note in the place of an attachment"))
            }
            Self::ShareKeysLost { agent, sessions, is_archived } => share_keys_lost(agent, sessions, *is_archived),

            Self::BudgetUnreachable { unowned, budget } => Text::new(format!(
                "{unowned} of the database belongs to no session, so no deletion can reach --max-size {budget}"
            ))
            .hint("`scan` shows the database by table"),
            Self::BudgetMissed { remaining, budget, recent_sessions, is_trimming } => {
                budget_missed(*remaining, *budget, *recent_sessions, *is_trimming)
            }
            Self::CapExceeded { cap, files, size } => cap_exceeded(cap, *files, *size),

            Self::NoEventsToBlock { database } => Text::new(format!(
                "there are no events to block in {database}: this release stores none that are redundant"
            )),
            Self::SyncPreventsBlock { database } => Text::new(format!(
                "events are not blocked in {database}: workspaces or sync are in use, and need them all"
            ))
            .hint("`--events prune` on a schedule still cleans the other sessions"),
            Self::UndoLeftArmed { database } => {
                Text::new(format!("snapshots are off, so Undo of an earlier turn in {database} can fail or lose work"))
                    .hint("one pass without --skip database mends that")
            }
            Self::NoLiveWorkOnMount { database, mount, agent } => {
                Text::new(format!("{database} is on {mount}, where locks cannot be trusted, so it gets no live work"))
                    .hint(format!("use `run` or `clean` while {agent} is stopped"))
            }

            Self::RecentStoresKept { stores, within } => {
                let stores = counted(*stores, "snapshot store");
                let days = within.0 / DAY;
                Text::new(format!(
                    "keeping {stores} without a session here: written in the last {days} days, \
                     perhaps for a database that is out of sight"
                ))
            }
            Self::StoresOverLimit { total, limit } => Text::new(format!(
                "the snapshot stores that are held or in use take {total}, more than --snapshot-max-size {limit}"
            ))
            .hint("raise the limit, or pass --snapshots purge"),
            Self::VolumesOfOtherHome { volumes } => {
                let volumes = counted(*volumes, "volume");
                Text::new(format!(
                    "the archive's limits leave out {volumes} of another home, or of this one before it was moved"
                ))
            }
            Self::VolumeUnreadable(cause) => Text::new(format!("a volume does not expire: {cause}")).hint_of(cause),
        }
    }
}

fn share_keys_lost(agent: &str, sessions: &[SessionName], is_archived: bool) -> Text {
    let count = counted(sessions.len(), "session");
    let names: Vec<String> = sessions.iter().map(SessionName::to_string).collect();
    let names = names.join(", ");
    let message = format!(
        "a shared session stays public when it is deleted, and the key with which to unshare it goes; \
         that concerns {count}: {names}"
    );
    let hint = if is_archived {
        format!("to take it offline, use /unshare in {agent} first; afterwards, only `restore` brings the key back")
    } else {
        format!("to take it offline, use /unshare in {agent} first; with --no-archive nothing brings the key back")
    };
    Text::new(message).hint(hint)
}

fn budget_missed(remaining: Size, budget: Size, recent_sessions: usize, is_trimming: bool) -> Text {
    let message = if recent_sessions == 0 {
        format!("protected sessions alone take about {remaining}, more than --max-size {budget}")
    } else {
        let sessions = counted(recent_sessions, "session");
        format!("keeping {sessions} used in the last day, so about {remaining} stay, more than --max-size {budget}")
    };
    let hint = if is_trimming {
        "raise the budget, or `delete` some by name"
    } else {
        "raise the budget, add --trim-compacted, or `delete` some by name"
    };
    Text::new(message).hint(hint)
}

fn cap_exceeded(cap: &Cap, files: usize, size: Size) -> Text {
    let exceeded = match cap {
        Cap::OutputSize { limit, agent, what } => format!("--output-max-size {limit} is exceeded by {agent}'s {what}"),
        Cap::LogSize { limit, agent } => format!("--log-max-size {limit} is exceeded by {agent}'s logs"),
        Cap::LogCount { limit, agent } => format!("--log-keep {limit} is exceeded by {agent}'s logs"),
        Cap::ArchiveSize { limit } => format!("--archive-max-size {limit} is exceeded by the archive"),
    };
    let files = counted(files, "file");
    Text::new(format!("{exceeded}: keeping {files} ({size}) from the last day"))
        .hint("a cap takes a file once it is a day old, or when the disk is nearly full")
}
