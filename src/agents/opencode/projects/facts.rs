//! What is reported about the project of a session. The words are in `ui/wording/opencode_projects.rs`.

#[derive(Debug)]
pub enum ProjectFact {
    /// A restored session was given the project that its folder has today.
    Refiled { folder: String },
    /// A restored session had no whole path as its folder.
    RelativeFolderIsReplaced { id: String, relative: String, folder: String },
}
