//! What is said about errors of any origin.

use std::io::ErrorKind;

use rusqlite::ErrorCode;

use super::{Language, text, tr};
use crate::model::{ErrorFact, Fact, Phrase, SqliteError, SystemAdvice, SystemError, Text};

impl Fact for ErrorFact {
    fn text(&self) -> Text {
        match self {
            Self::HeldOpenByAnotherProgram => text!("errors-held-open"),
            Self::ContentRulesHeldBack { doubt } => text!("errors-content-rules-held-back", doubt).hint_of(doubt),
        }
    }
}

impl Fact for SystemError {
    fn text(&self) -> Text {
        let Self { words, kind, code } = self;
        if Language::current() == Language::English {
            return Text::new(words);
        }
        let translation = match kind {
            ErrorKind::NotFound => tr!("errors-not-found", code),
            ErrorKind::PermissionDenied => tr!("errors-permission-denied", code),
            ErrorKind::AlreadyExists => tr!("errors-already-exists", code),
            ErrorKind::NotADirectory => tr!("errors-not-adirectory", code),
            ErrorKind::IsADirectory => tr!("errors-is-adirectory", code),
            ErrorKind::DirectoryNotEmpty => tr!("errors-directory-not-empty", code),
            ErrorKind::ReadOnlyFilesystem => tr!("errors-read-only-filesystem", code),
            ErrorKind::StorageFull => tr!("errors-storage-full", code),
            ErrorKind::QuotaExceeded => tr!("errors-quota-exceeded", code),
            ErrorKind::FileTooLarge => tr!("errors-file-too-large", code),
            ErrorKind::ResourceBusy => tr!("errors-resource-busy", code),
            _ => words.clone(),
        };
        Text::new(Phrase::translated(words.clone(), translation))
    }
}

impl Fact for SqliteError {
    fn text(&self) -> Text {
        let words = &self.words;
        match self.code {
            ErrorCode::NotADatabase => text!("errors-sqlite-not-adatabase", words),
            ErrorCode::DatabaseCorrupt => text!("errors-sqlite-database-corrupt", words),
            ErrorCode::DatabaseBusy => text!("errors-sqlite-database-busy", words),
            ErrorCode::DiskFull => text!("errors-sqlite-disk-full", words),
            ErrorCode::CannotOpen => text!("errors-sqlite-cannot-open", words),
            ErrorCode::ReadOnly => text!("errors-sqlite-read-only", words),
            ErrorCode::SystemIoFailure => text!("errors-sqlite-system-io-failure", words),
            _ => Text::new(words),
        }
    }
}

impl Fact for SystemAdvice {
    fn text(&self) -> Text {
        match self {
            Self::RunAsOwner => text!("errors-run-as-owner"),
            Self::MountWritable => text!("errors-mount-writable"),
            Self::FreeSomeSpace => text!("errors-free-some-space"),
        }
    }
}
