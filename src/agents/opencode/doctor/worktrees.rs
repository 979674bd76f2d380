//! Findings about the git worktrees that OpenCode has made and that no session uses.

use anyhow::Result;

use super::facts::DoctorFact;
use crate::agents::opencode::install::Install;
use crate::model::text::shell_word;
use crate::model::{Ailment, Finding, Place, Remedy};

/// `session_folders` are the folders of every session, as OpenCode saw them.
pub fn find_unused(install: &Install, session_folders: &[String]) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for project in install.data.join("worktree").folders()? {
        for worktree in project.place.folders()? {
            if is_used(&worktree.place, session_folders) {
                continue;
            }
            let path = worktree.place.path();
            let fact = DoctorFact::UnusedWorktree { worktree: install.home.shown(&path) };
            // This command is safe to advise, because git refuses it if anything in the worktree is not committed.
            let command = format!("git -C {0} worktree remove {0}", shell_word(&path.to_string_lossy()));
            findings.push(Finding::new(Ailment::WorktreeWithoutSession, path, fact, Remedy::Shell(command)));
        }
    }
    Ok(findings)
}

/// OpenCode may have seen the data folder under another path, so only the part below that folder is compared.
fn is_used(worktree: &Place, session_folders: &[String]) -> bool {
    let below_data = format!("/{}/", worktree.relative().display()).replace('\\', "/");
    session_folders.iter().any(|folder| format!("{folder}/").replace('\\', "/").contains(&below_data))
}
