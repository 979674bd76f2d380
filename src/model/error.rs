//! Notices, and the errors that decide an exit status or carry a hint. All other errors are plain `anyhow` chains.

use std::fmt;
use std::io::{self, ErrorKind};
use std::sync::{LazyLock, OnceLock};

use serde::{Deserialize, Serialize};

use super::{Phrase, Reason, Text};

/// Why work was not done, where that is something other than a failure.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Refusal {
    /// The agent is running.
    Busy(Reason),
    /// What the plan relied on is no longer true.
    Outdated(Reason),
    /// The command line asks for something that cannot be meant.
    Usage(Reason),
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Busy(reason) | Self::Outdated(reason) | Self::Usage(reason)) = self;
        reason.fmt(f)
    }
}

impl Refusal {
    /// The refusal that an error stands for, also if it is wrapped in an I/O error.
    pub fn behind(error: &anyhow::Error) -> Option<&Self> {
        if let Some(refusal) = error.downcast_ref() {
            return Some(refusal);
        }
        error.downcast_ref::<io::Error>()?.get_ref()?.downcast_ref()
    }
}

pub fn busy(reason: impl Into<Reason>) -> anyhow::Error {
    Refusal::Busy(reason.into()).into()
}

pub fn outdated(reason: impl Into<Reason>) -> anyhow::Error {
    Refusal::Outdated(reason.into()).into()
}

pub fn usage(reason: impl Into<Reason>) -> anyhow::Error {
    Refusal::Usage(reason.into()).into()
}

/// What can be said about an error of any origin.
#[derive(Debug)]
pub enum ErrorFact {
    HeldOpenByAnotherProgram,
    ContentRulesHeldBack { doubt: Problem },
}

/// An error of the operating system, with the words that the system has for it.
#[derive(Debug)]
pub struct SystemError {
    pub words: String,
    pub kind: ErrorKind,
    pub code: i32,
}

/// An error of SQLite, with the words that SQLite has for it.
#[derive(Debug)]
pub struct SqliteError {
    pub words: String,
    pub code: rusqlite::ErrorCode,
}

/// The next thing to try after an error of the system.
#[derive(Debug)]
pub enum SystemAdvice {
    RunAsOwner,
    MountWritable,
    FreeSomeSpace,
}

/// The error for a file that another program keeps us from opening. Work on that file is deferred.
#[allow(dead_code, reason = "only Windows lets one program keep others from a file")]
pub fn held_open() -> io::Error {
    io::Error::new(ErrorKind::ResourceBusy, Refusal::Busy(ErrorFact::HeldOpenByAnotherProgram.into()))
}

/// Turns "no such file" into `None`.
pub fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Ok(found) => Ok(Some(found)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// A message for the user, with the next thing to try. Outside `ui/` it is made from a fact or from an error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub struct Problem {
    pub message: Phrase,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<Phrase>,
}

impl Problem {
    pub fn of(fact: impl Into<Reason>) -> Self {
        fact.into().text().into()
    }

    /// Only `ui/` words a problem itself.
    pub fn new(message: impl Into<Phrase>) -> Self {
        Self { message: message.into(), hint: None }
    }

    pub fn hint(self, hint: impl Into<Phrase>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message.fmt(f)
    }
}

impl From<Text> for Problem {
    fn from(text: Text) -> Self {
        Self { message: text.message, hint: text.hint }
    }
}

impl From<&anyhow::Error> for Problem {
    fn from(error: &anyhow::Error) -> Self {
        // rusqlite repeats each message in its source, as a bare code.
        let causes = error.chain().filter(|cause| !cause.is::<rusqlite::ffi::Error>());
        let messages = causes.map(words_of_error);
        // A problem that was added with `context` is no link of the chain, so it is looked for separately.
        let hint = error.chain().find_map(hint_for).or_else(|| error.downcast_ref::<Self>()?.hint.clone());
        Self { message: Phrase::join(messages, ": "), hint }
    }
}

/// One link of a chain of errors, without its causes, in both languages.
pub fn words_of_error(error: &(dyn std::error::Error + 'static)) -> Phrase {
    let words = error.to_string();
    if let Some(error) = error.downcast_ref::<io::Error>()
        && let Some(code) = error.raw_os_error()
    {
        return Problem::of(SystemError { words, kind: error.kind(), code }).message;
    }
    if let Some(code) = error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code) {
        return Problem::of(SqliteError { words, code }).message;
    }
    Phrase::translated(words, format!("{error:#}"))
}

type LazyHint = LazyLock<Phrase, Box<dyn FnOnce() -> Phrase + Send>>;
static PERMISSION_HINT: OnceLock<LazyHint> = OnceLock::new();

/// Sets the hint for every "permission denied". The first call counts. `hint` is called only if such an error comes,
/// because it has to look at the owners of the home's folders.
pub fn explain_permissions_with(hint: impl FnOnce() -> Phrase + Send + 'static) {
    let _ = PERMISSION_HINT.set(LazyLock::new(Box::new(hint)));
}

fn hint_for(cause: &(dyn std::error::Error + 'static)) -> Option<Phrase> {
    if let Some(problem) = cause.downcast_ref::<Problem>() {
        return problem.hint.clone();
    }
    let advice = match io_kind_of(cause)? {
        ErrorKind::PermissionDenied => match PERMISSION_HINT.get() {
            Some(hint) => return Some(Phrase::clone(hint)),
            None => SystemAdvice::RunAsOwner,
        },
        ErrorKind::ReadOnlyFilesystem => SystemAdvice::MountWritable,
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => SystemAdvice::FreeSomeSpace,
        _ => return None,
    };
    Some(Reason::from(advice).text().message)
}

/// The kind of an I/O error, or the kind that an error of SQLite amounts to.
fn io_kind_of(cause: &(dyn std::error::Error + 'static)) -> Option<ErrorKind> {
    match cause.downcast_ref().and_then(rusqlite::Error::sqlite_error_code) {
        Some(rusqlite::ErrorCode::DiskFull) => Some(ErrorKind::StorageFull),
        // SQLite gives these where it may not create its WAL in the database's folder.
        Some(rusqlite::ErrorCode::CannotOpen | rusqlite::ErrorCode::ReadOnly) => Some(ErrorKind::PermissionDenied),
        _ => Some(cause.downcast_ref::<io::Error>()?.kind()),
    }
}

/// Something that a command reports beside its result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Notice {
    pub level: Level,
    #[serde(flatten)]
    pub problem: Problem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Note,
    Warning,
    /// Makes the exit status 1.
    Error,
}

impl Notice {
    pub fn note(problem: Problem) -> Self {
        Self { level: Level::Note, problem }
    }

    pub fn warning(problem: Problem) -> Self {
        Self { level: Level::Warning, problem }
    }

    pub fn error(error: &anyhow::Error) -> Self {
        Self { level: Level::Error, problem: error.into() }
    }

    /// The error that no content rule acts, because something that protects sessions is in doubt.
    pub fn holding_back(doubt: Problem) -> Self {
        Self { level: Level::Error, problem: Problem::of(ErrorFact::ContentRulesHeldBack { doubt }) }
    }

    /// The messages of the notices that are errors.
    pub fn errors(notices: &[Self]) -> impl Iterator<Item = String> {
        notices.iter().filter(|notice| notice.level == Level::Error).map(|notice| notice.problem.to_string())
    }
}
