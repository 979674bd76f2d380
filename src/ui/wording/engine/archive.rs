//! What `restore`, `erase`, `backup` and a repair say.

use crate::engine::facts::{ArchiveFact, CopyFact, Shortage};
use crate::model::{Change, Fact, Phrase, Text};
use crate::ui::wording::{phrase, text};

impl Fact for ArchiveFact {
    fn text(&self) -> Text {
        match self {
            Self::SecondArchive { folder } => text!("recovery-second-archive", folder),
            Self::NoSuchRun { run, archive } => text!("recovery-no-such-run", archive, run),
            Self::AmbiguousRun { run, count } => text!("recovery-ambiguous-run", run, count),
            Self::UndoesRuns(runs) => {
                let named = runs.iter().map(|run| phrase!("recovery-run", run));
                text!("recovery-undoes-runs", runs = Phrase::join(named, ", "))
            }
            Self::LeftBehindBy(agent) => text!("recovery-left-behind-by", agent),
            Self::ContentIsGone { change, session, run } => {
                not_undone(*change, session, run, phrase!("recovery-content-is-gone"))
            }
            Self::NotAllIsBack { runs } => text!("recovery-not-all-is-back", runs = runs.join(", ")),
            Self::WasUndoneBefore { session, run } => {
                not_undone(Change::DeleteSession, session, run, phrase!("recovery-undone-before"))
                    .hint(phrase!("recovery-restore-in-between", run))
            }
            Self::StillLeftBehind => text!("recovery-still-left-behind"),
            Self::CannotReadBack { cause } => text!("recovery-cannot-read-back", cause),
            Self::StillInArchive { sessions } => text!("recovery-still-in-archive", sessions),
            Self::BackupWasNamed => Text::new("--backup"),
            Self::Chosen => text!("recovery-chosen"),
            Self::ArchivedByAnotherHome { session } => text!("recovery-archived-by-another-home", session),
            Self::BackupsOutOfSight { folder } => text!("recovery-backups-out-of-sight", folder),
        }
    }
}

fn not_undone(change: Change, session: &str, run: &str, why: Phrase) -> Text {
    Text::new(phrase!("recovery-not-undone", action = change.kind().to_string(), session, run, why))
}

impl Fact for CopyFact {
    fn text(&self) -> Text {
        match self {
            Self::NoDatabaseToBackUp => text!("recovery-no-database-to-back-up"),
            Self::CopiedTo { file } => text!("recovery-copied-to", file),
            Self::NoRoomForBackup { needed, folder, room } => {
                text!("recovery-no-room-for-backup", needed, folder, room)
            }
            Self::NoRoomForSavedCopy(shortage) => {
                too_little_room(shortage).hint(phrase!("recovery-room-for-saved-copy"))
            }
            Self::NoRoomForRepaired(shortage) => too_little_room(shortage).hint(phrase!("recovery-room-for-repaired")),
            Self::NoRoomForWorkingCopy { folder } => text!("recovery-no-room-for-working-copy", folder),
            Self::RepairedOnSharedFolder { mount } => text!("recovery-repaired-on-shared-folder", mount),
            Self::Repaired { saved, lost_rows, sessions } => text!(
                "recovery-repaired",
                saved,
                lost_rows,
                are_named = !sessions.is_empty(),
                sessions = sessions.join(" ")
            ),
        }
    }
}

fn too_little_room(Shortage { folder, needed, free }: &Shortage) -> Text {
    Text::new(phrase!("recovery-too-little-room", needed, folder, free))
}
