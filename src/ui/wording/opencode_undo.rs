//! The words for disarming OpenCode's Undo, and for arming it again.

use crate::agents::opencode::install::facts::NamedBy;
use crate::agents::opencode::undo::facts::UndoFact;
use crate::model::text::{counted, shell_word};
use crate::model::{Fact, Text};

impl Fact for UndoFact {
    fn text(&self) -> Text {
        match self {
            Self::ArmedTurnsInSkippedDatabase { database } => {
                Text::new(format!("earlier turns in {database} have to be disarmed first, and the database is skipped"))
                    .hint("make one pass without --skip database, or pass --snapshots keep")
            }
            Self::DatabaseMayHaveArmedTurns { database } => {
                Text::new(format!("{database} could not be read, and may have earlier turns whose Undo needs them"))
            }
            Self::SessionsAreInJsonFiles { agent } => {
                Text::new("this release keeps its sessions in JSON files, where Undo cannot be disarmed")
                    .hint(format!("upgrade {}, or pass --snapshots keep", agent.title))
            }
            Self::DatabaseCannotBeCheckedAgain { database } => {
                Text::new(format!("snapshots stay on: cannot read {database}"))
            }
            Self::TurnsAreStillArmed { database } => {
                Text::new(format!("Undo of some turns in {database} still needs them"))
            }
            Self::UnnamedDatabaseNeedsSnapshots { database, path, named_by } => {
                let path = shell_word(&path.to_string_lossy());
                let naming = match named_by {
                    NamedBy::Flag => format!("add --db {path}"),
                    NamedBy::Variable(name) => format!("set {name}={path} and leave out --home"),
                };
                Text::new(format!("{database} is left alone, and has turns of its own whose Undo or Redo needs them"))
                    .hint(format!("if it is in use, {naming}; if it is a copy, move it out of the data folder"))
            }
            Self::UnnamedDatabaseIsUnreadable { database, cause } => {
                Text::new(format!("{database} may have turns whose Undo needs them: {cause}"))
                    .hint("if it is not in use, move it out of the data folder")
            }
            Self::DatabasesCannotBeListed { cause } => {
                Text::new(format!("another database may have turns whose Undo needs them: {cause}")).hint_of(cause)
            }
            Self::DatabaseIsOutOfSight { agent, sign } => Text::new(format!(
                "{sign} shows that {} has run here, but there is no database in which to disarm its turns",
                agent.title
            ))
            .hint("mount or name its database, or pass --snapshots keep"),
            Self::SnapshotsAreStillOff => Text::new("snapshots are still off"),
            Self::AgentIsRunning { agent } => Text::new(format!("{} is running", agent.title)),
            Self::SnapshotsAreGone { sessions } => {
                let sessions = counted(*sessions, "session");
                Text::new(format!(
                    "Undo of some earlier turns in {sessions} still leaves the files as they are: their snapshots are \
                     gone, or were not archived"
                ))
            }
            Self::ArchiveIsPartlyUnreadable { cause } => {
                Text::new(format!("some turns may stay disarmed: {cause}")).hint_of(cause)
            }
            Self::EntryIsUnreadable { session, cause } => {
                Text::new(format!("the turns of {session} stay disarmed: {cause}")).hint_of(cause)
            }
            Self::ProjectTurnsSnapshotsOff { folder } => {
                Text::new(format!("turns in {folder} stay disarmed: its own config turns snapshots off"))
            }
            Self::StoreIsUnreadable { project, cause } => {
                Text::new(format!("old turns of the snapshot store {project} stay disarmed: {cause}")).hint_of(cause)
            }
            Self::RestoredWhileSnapshotsAreOff { agent } => {
                let flag = agent.flag();
                Text::new("snapshots are off, so Undo of a restored turn leaves the files as they are").hint(format!(
                    "`clean{flag} --snapshots enable` gives it back, for as long as the snapshots are there"
                ))
            }
        }
    }
}
