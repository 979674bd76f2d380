//! The links of an error's chain, such as "cannot read FILE" and then "it is cut off".

use std::fmt::{self, Display};

use super::{Fact, Phrase};

/// What failed, or why. It serves as an error and as the context of one, and has no hint.
///
/// A field is the name of the file, session or table that the link is about, or a figure, as a report shows it.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    CannotRead(String),
    CannotWrite(String),
    CannotRemove(String),
    CannotRemoveAll(String),
    CannotUse(String),
    CannotCreate(String),
    CannotCheck(String),
    CannotCheckForDamage(String),
    CannotLookInto(String),
    CannotCompress(String),
    CannotRotate(String),
    CannotArchive(String),
    CannotWriteJournal(String),
    CannotWriteArchive,
    #[allow(dead_code, reason = "only Unix gives folders to other users")]
    CannotGiveToUser {
        folder: String,
        user: String,
    },
    NothingRemovedUnarchived,
    LeftAsItIs(String),
    NotInArchive,
    NotAmongDamaged,
    /// With the reason why the rest of the archive cannot be read.
    NotInReadablePart(Phrase),
    VolumeMayStillHoldIt,
    TooLarge(String),
    NoFolder(String),
    NotARegularFile,
    ReadOnly,
    OfAnotherUser,
    DeadLinkTo(String),
    DeadLink(String),
    MountPoint(String),
    NestedTooDeep(String),
    LeavesItsFolder,
    NameDiffersInCase(String),
    NameIsNotUtf8(String),
    UnknownVersion(String),
    NoJsonObject,
    WrongSyntax {
        line: String,
        column: String,
        mistake: String,
    },
    EditWouldNotWork,
    CopyReadsBackWrong,
    BackupNameIsTaken(String),
    SessionIsGone,
    UnreadableRow {
        id: String,
        table: String,
    },
    NoSuchTable(String),
    RowsReferToIt(String),
    WriteBackUnfinished,
    CannotBackUp(String),
    CannotLockHome,
    NotInArchiveAt(String),
    NoBackup(String),
    DroppedByTrigger,
    Damaged(String),
    CutOff,
    CutOffOrNoArchive,
    WrongChecksum,
    NoFileInArchive,
    LineTooLong {
        file: String,
        limit: String,
    },
    TrimIsUnrecorded,
    ArchivedLinesOverlap,
    ArchivedLinesPastEnd,
    UnknownAgent,
    CannotListProcesses,
    CannotUseWal,
    CopyHasOtherSchema,
    CannotPutRowBack(String),
    DatabaseIsNotHere,
    FilesAreGone,
    NoReadableConversation(String),
    MessageIsTaken(String),
    FileOutsideStorage(String),
    CannotReplace {
        file: String,
        copy: String,
    },
    CannotSaveFirst,
    ProtectedSessionsUnknown,
    RestoredSessionsUnknown,
    RepairedIsStillInWal,
    RepairedIsNotSound,
}

impl Failure {
    pub fn to_read(what: impl Display) -> Self {
        Self::CannotRead(what.to_string())
    }

    pub fn to_write(what: impl Display) -> Self {
        Self::CannotWrite(what.to_string())
    }

    pub fn to_remove(what: impl Display) -> Self {
        Self::CannotRemove(what.to_string())
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text().message.fmt(f)
    }
}
