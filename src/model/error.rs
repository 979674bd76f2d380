//! Notices, and the errors that pick an exit status or carry a hint. All others are plain `anyhow` chains.

use std::sync::{LazyLock, OnceLock};

use serde::{Deserialize, Serialize};

use super::Reason;

/// Why work was not done, where that is something other than a failure.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    /// The agent is running.
    #[error("{0}")]
    Busy(Reason),
    /// What the plan relied on is no longer true.
    #[error("{0}")]
    Outdated(Reason),
    /// The command line asks for something that cannot be meant.
    #[error("{0}")]
    Usage(Reason),
}

impl Refusal {
    /// The one behind an error, also where it came from the system.
    pub fn behind(error: &anyhow::Error) -> Option<&Self> {
        error.downcast_ref().or_else(|| error.downcast_ref::<std::io::Error>()?.get_ref()?.downcast_ref())
    }
}

/// For a system that lets one program keep others from a file.
#[allow(dead_code, reason = "only Windows does")]
pub fn held_open() -> std::io::Error {
    std::io::Error::new(std::io::ErrorKind::ResourceBusy, Refusal::Busy("another program has it open".into()))
}

/// A message for the user, with the next thing to try.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), hint: None }
    }

    pub fn of(fact: impl Into<Reason>) -> Self {
        let text = fact.into().text();
        Self { message: text.message, hint: text.hint }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl From<&anyhow::Error> for Problem {
    fn from(error: &anyhow::Error) -> Self {
        // rusqlite repeats each message in its source, as a bare code.
        let causes = error.chain().filter(|cause| !cause.is::<rusqlite::ffi::Error>());
        Self {
            message: causes.map(ToString::to_string).collect::<Vec<_>>().join(": "),
            // A problem that was added as context is no link of the chain.
            hint: error.chain().find_map(hint_for).or_else(|| error.downcast_ref::<Self>()?.hint.clone()),
        }
    }
}

type Deferred = LazyLock<String, Box<dyn FnOnce() -> String + Send>>;
static PERMISSION_HINT: OnceLock<Deferred> = OnceLock::new();

/// Sets what every "permission denied" advises. It is worked out only if one comes.
pub fn explain_permissions_with(hint: impl FnOnce() -> String + Send + 'static) {
    let _ = PERMISSION_HINT.set(LazyLock::new(Box::new(hint)));
}

fn hint_for(cause: &(dyn std::error::Error + 'static)) -> Option<String> {
    use std::io::ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
    if let Some(problem) = cause.downcast_ref::<Problem>() {
        return problem.hint.clone();
    }
    let kind = match cause.downcast_ref().and_then(rusqlite::Error::sqlite_error_code) {
        Some(rusqlite::ErrorCode::DiskFull) => StorageFull,
        // SQLite says these where it may not make its WAL in the folder.
        Some(rusqlite::ErrorCode::CannotOpen | rusqlite::ErrorCode::ReadOnly) => PermissionDenied,
        _ => cause.downcast_ref::<std::io::Error>()?.kind(),
    };
    let hint = match kind {
        PermissionDenied => PERMISSION_HINT.get().map_or("run as the owner of that file", |hint| hint),
        ReadOnlyFilesystem => "mount the home without `:ro`",
        StorageFull | QuotaExceeded => "free some space on that disk, and run again",
        _ => return None,
    };
    Some(hint.into())
}

pub fn busy(why: impl Into<Reason>) -> anyhow::Error {
    Refusal::Busy(why.into()).into()
}

pub fn outdated(why: impl Into<Reason>) -> anyhow::Error {
    Refusal::Outdated(why.into()).into()
}

pub fn usage(why: impl Into<Reason>) -> anyhow::Error {
    Refusal::Usage(why.into()).into()
}

/// Turns "no such file" into `None`.
pub fn if_found<T>(result: std::io::Result<T>) -> std::io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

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
    pub fn holding_back(doubt: Problem) -> Self {
        let message = format!("the content rules are held back: {doubt}");
        Self { level: Level::Error, problem: Problem { message, ..doubt } }
    }

    /// The messages of those that are errors.
    pub fn errors(notices: &[Self]) -> impl Iterator<Item = String> {
        notices.iter().filter(|notice| notice.level == Level::Error).map(|notice| notice.problem.message.clone())
    }
    pub fn note(problem: Problem) -> Self {
        Self { level: Level::Note, problem }
    }

    pub fn warning(problem: Problem) -> Self {
        Self { level: Level::Warning, problem }
    }

    pub fn error(error: &anyhow::Error) -> Self {
        Self { level: Level::Error, problem: error.into() }
    }
}
