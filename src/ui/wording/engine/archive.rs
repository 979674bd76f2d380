//! What `restore`, `erase`, `backup` and a repair say.

use crate::engine::facts::{ArchiveFact, CopyFact, Shortage};
use crate::model::text::counted;
use crate::model::{Change, Fact, Text};

impl Fact for ArchiveFact {
    fn text(&self) -> Text {
        match self {
            Self::SecondArchive { folder } => {
                Text::new("a janitor with only the data folder mounted has kept an archive of its own")
                    .hint(format!("reach it with --archive-dir {}", folder.display()))
            }
            Self::NoSuchRun { run, archive } => {
                Text::new(format!("{} holds nothing to restore from a run \"{run}\"", archive.display()))
                    .hint("`history` lists the runs, and `sessions --archived` what can come back")
            }
            Self::AmbiguousRun { run, count } => {
                Text::new(format!("\"{run}\" could mean {count} runs")).hint("`history` lists their full ids")
            }
            Self::UndoesRuns(runs) => {
                let named: Vec<_> = runs.iter().map(|run| format!("run {run}")).collect();
                Text::new(format!("undoes {}", named.join(", ")))
            }
            Self::LeftBehindBy(agent) => Text::new(format!("left behind by {}", agent.title)),
            Self::ContentIsGone { change, session, run } => {
                not_undone(*change, session, run, "its content is not in the archive")
            }
            Self::NotAllIsBack { runs } => {
                Text::new(format!("not all is back from run {}; it stays on offer in the archive", runs.join(", ")))
                    .hint("what it belongs to is gone, or something newer has its place")
            }
            Self::WasUndoneBefore { session, run } => {
                not_undone(Change::DeleteSession, session, run, "it was undone before the session was deleted again")
                    .hint(format!("`restore --run {run}` brings back what was removed in between"))
            }
            Self::StillLeftBehind => Text::new("it was copied, but its agent still does not have it")
                .hint("its old copy is as it was; run `doctor`"),
            Self::CannotReadBack { cause } => Text::new(format!("the result cannot be read back: {}", cause.message))
                .hint("it stays on offer; run `doctor`, and then restore it again"),
            Self::StillInArchive { sessions } => {
                Text::new(format!("the archive still has rows or files of {}", counted(*sessions, "session")))
                    .hint("`sessions --archived` lists them, and `restore` brings them back")
            }
            Self::BackupWasNamed => Text::new("--backup"),
            Self::Chosen => Text::new("chosen"),
            Self::ArchivedByAnotherHome { session } => {
                Text::new(format!("what another home has archived of {session} stays")).hint("run `erase` in that home")
            }
            Self::BackupsOutOfSight { folder } => {
                Text::new(format!("the backups in {} cannot be seen from here", folder.display()))
            }
        }
    }
}

fn not_undone(change: Change, session: &str, run: &str, why: &str) -> Text {
    Text::new(format!("{} of {session} in run {run} is not undone: {why}", change.kind()))
}

const USE_SCRATCH_DIR: &str = "make room, or name a folder on another disk with --scratch-dir";

impl Fact for CopyFact {
    fn text(&self) -> Text {
        match self {
            Self::NoDatabaseToBackUp => {
                Text::new("found no database to back up").hint("`scan` says where it looks, and what to mount")
            }
            Self::CopiedTo { file } => Text::new(format!("to {}", file.display())),
            Self::NoRoomForBackup { needed, folder, room } => {
                Text::new(format!("a copy takes {needed}, and {} has room for {room}", folder.display()))
                    .hint("name a folder on another disk")
            }
            Self::NoRoomForSavedCopy(shortage) => {
                too_little_room(shortage).hint("make room, or name a folder on another disk with --backup-dir")
            }
            Self::NoRoomForRepaired(shortage) => {
                too_little_room(shortage).hint("make room; --events prune and a --backup-dir on another disk need less")
            }
            Self::NoRoomForWorkingCopy { folder } => {
                Text::new(format!("the working copy does not fit into {}", folder.display())).hint(USE_SCRATCH_DIR)
            }
            Self::RepairedOnSharedFolder { mount } => {
                Text::new(format!("it is on {mount}, where two machines that share it can damage it again"))
                    .hint("give each its own home")
            }
            Self::Repaired { saved, lost_rows, sessions } => {
                let summary = format!("saved as {}; lost {}", saved.display(), counted(*lost_rows, "row"));
                if sessions.is_empty() {
                    Text::new(summary)
                } else {
                    Text::new(format!("{summary} of {}", sessions.join(" ")))
                }
            }
        }
    }
}

fn too_little_room(Shortage { folder, needed, free }: &Shortage) -> Text {
    Text::new(format!("it needs {needed} free in {}, which has {free}", folder.display()))
}
