//! What the user may be told while skills are listed. The words are in `ui/wording/`.

use std::path::PathBuf;

#[derive(Debug)]
pub enum SkillFact {
    /// A symbolic link in a folder of skills points to something that does not exist.
    BrokenLink { link: PathBuf, target: PathBuf },
    /// The skill in this folder is not listed. This is the context of the error that says why.
    LeftOut { folder: PathBuf },
}
