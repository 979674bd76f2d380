//! The words for the links of an error's chain.

use super::text;
use crate::model::{Fact, Failure, Text};

impl Fact for Failure {
    fn text(&self) -> Text {
        match self {
            Self::CannotRead(what) => text!("failures-cannot-read", what),
            Self::CannotWrite(what) => text!("failures-cannot-write", what),
            Self::CannotRemove(what) => text!("failures-cannot-remove", what),
            Self::CannotRemoveAll(folder) => text!("failures-cannot-remove-all", folder),
            Self::CannotUse(file) => text!("failures-cannot-use", file),
            Self::CannotCreate(path) => text!("failures-cannot-create", path),
            Self::CannotCheck(file) => text!("failures-cannot-check", file),
            Self::CannotCheckForDamage(file) => text!("failures-cannot-check-for-damage", file),
            Self::CannotLookInto(file) => text!("failures-cannot-look-into", file),
            Self::CannotCompress(file) => text!("failures-cannot-compress", file),
            Self::CannotRotate(file) => text!("failures-cannot-rotate", file),
            Self::CannotArchive(session) => text!("failures-cannot-archive", session),
            Self::CannotWriteJournal(folder) => text!("failures-cannot-write-journal", folder),
            Self::CannotWriteArchive => text!("failures-cannot-write-archive"),
            Self::CannotGiveToUser { folder, user } => text!("failures-cannot-give-to-user", folder, user),
            Self::NothingRemovedUnarchived => text!("failures-nothing-removed-unarchived"),
            Self::LeftAsItIs(file) => text!("failures-left-as-it-is", file),
            Self::NotInArchive => text!("failures-not-in-archive"),
            Self::NotInReadablePart(cause) => text!("failures-not-in-readable-part", cause),
            Self::NotAmongDamaged => text!("failures-not-among-damaged"),
            Self::VolumeMayStillHoldIt => text!("failures-volume-may-still-hold-it"),
            Self::TooLarge(limit) => text!("failures-too-large", limit),
            Self::NoFolder(path) => text!("failures-no-folder", path),
            Self::NotARegularFile => text!("failures-not-aregular-file"),
            Self::ReadOnly => text!("failures-read-only"),
            Self::OfAnotherUser => text!("failures-of-another-user"),
            Self::DeadLinkTo(target) => text!("failures-dead-link-to", target),
            Self::DeadLink(link) => text!("failures-dead-link", link),
            Self::MountPoint(path) => text!("failures-mount-point", path),
            Self::NestedTooDeep(depth) => text!("failures-nested-too-deep", depth),
            Self::LeavesItsFolder => text!("failures-leaves-its-folder"),
            Self::NameDiffersInCase(name) => text!("failures-name-differs-in-case", name),
            Self::NameIsNotUtf8(file) => text!("failures-name-is-not-utf8", file),
            Self::UnknownVersion(file) => text!("failures-unknown-version", file),
            Self::NoJsonObject => text!("failures-no-json-object"),
            Self::WrongSyntax { line, column, mistake } => text!("failures-wrong-syntax", line, column, mistake),
            Self::EditWouldNotWork => text!("failures-edit-would-not-work"),
            Self::CopyReadsBackWrong => text!("failures-copy-reads-back-wrong"),
            Self::BackupNameIsTaken(name) => text!("failures-backup-name-is-taken", name),
            Self::SessionIsGone => text!("failures-session-is-gone"),
            Self::UnreadableRow { id, table } => text!("failures-unreadable-row", id, table),
            Self::NoSuchTable(table) => text!("failures-no-such-table", table),
            Self::RowsReferToIt(table) => text!("failures-rows-refer-to-it", table),
            Self::WriteBackUnfinished => text!("failures-write-back-unfinished"),
            Self::CannotBackUp(folder) => text!("failures-cannot-back-up", folder),
            Self::CannotLockHome => text!("failures-cannot-lock-home"),
        }
    }
}
