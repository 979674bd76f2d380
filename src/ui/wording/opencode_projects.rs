//! What is said about the project that a restored session is filed under.

use super::text;
use crate::agents::opencode::projects::facts::ProjectFact;
use crate::model::{Fact, Text};

impl Fact for ProjectFact {
    fn text(&self) -> Text {
        match self {
            Self::Refiled { folder } => text!("opencode-projects-refiled", folder),
            Self::RelativeFolderIsReplaced { id, relative, folder } => {
                text!("opencode-projects-relative-folder", id, relative, folder)
            }
        }
    }
}
