//! What the system says to a question that it cannot always answer.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Yes,
    No,
    CannotTell,
}

impl Answer {
    /// Only a plain no lets anything be removed.
    pub fn may_be(self) -> bool {
        self != Self::No
    }
}

impl From<bool> for Answer {
    fn from(is_so: bool) -> Self {
        if is_so { Self::Yes } else { Self::No }
    }
}

impl From<std::io::Result<bool>> for Answer {
    /// Of a question about a file: nothing holds for one that is not there.
    fn from(asked: std::io::Result<bool>) -> Self {
        use std::io::ErrorKind::{NotADirectory, NotFound};
        match asked {
            Ok(is_so) => is_so.into(),
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Self::No,
            Err(_) => Self::CannotTell,
        }
    }
}
