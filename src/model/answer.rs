//! The answer to a yes-or-no question that the system cannot always answer, such as whether a file is open.

/// Yes, no, or unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Yes,
    No,
    CannotTell,
}

impl Answer {
    /// Whether the answer is yes or unknown. Only a plain no lets anything be removed.
    pub fn may_be(self) -> bool {
        self != Self::No
    }
}

impl From<bool> for Answer {
    fn from(is_true: bool) -> Self {
        if is_true { Self::Yes } else { Self::No }
    }
}

impl From<std::io::Result<bool>> for Answer {
    /// Converts the result of a question about a file. For a file that is not there, the answer is no.
    fn from(result: std::io::Result<bool>) -> Self {
        use std::io::ErrorKind::{NotADirectory, NotFound};
        match result {
            Ok(is_true) => is_true.into(),
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Self::No,
            Err(_) => Self::CannotTell,
        }
    }
}
