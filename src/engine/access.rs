//! What a janitor checks before it works on a home that may be another user's.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Janitor;
use crate::model::Place;
use crate::{agents, sys};

impl Janitor {
    /// Whether any agent has files in this home.
    pub fn is_used(&self) -> bool {
        self.every_agent().any(|agent| agent.is_present())
    }

    /// Fails if a user's link would lead root to somebody else's data or archive.
    pub fn require_no_foreign_links(&self) -> Result<()> {
        let roots: Vec<PathBuf> = self.agents.iter().flat_map(|agent| agent.roots()).map(|(root, _)| root).collect();
        let mut followed = vec![self.home.own.clone(), self.archive.folder().into()];
        followed.extend(self.home.databases.iter().cloned());
        for folder in self.outermost_data_folders(&roots) {
            followed.push(folder.clone());
            // Of the links in an agent's folder, only one to a database is followed.
            let databases = Place::root(folder).list_named(|name| name.ends_with(".db")).unwrap_or_default();
            followed.extend(databases.iter().map(|database| database.place.path()));
        }
        for path in &followed {
            sys::require_no_foreign_link(self.home.dir.as_deref(), path)?;
        }
        Ok(())
    }

    /// The roots that are not inside another, without the config folders. A config is often a harmless link into a
    /// folder of root's, so it is checked only when it is written.
    fn outermost_data_folders<'a>(&self, roots: &'a [PathBuf]) -> Vec<&'a PathBuf> {
        let of_forks = agents::ids().filter_map(|id| self.home.of_fork(id.name).config);
        let configs: Vec<PathBuf> = of_forks.chain(self.home.config.clone()).collect();
        let all_roots: HashSet<&Path> = roots.iter().map(PathBuf::as_path).collect();
        let is_nested = |path: &Path| path.ancestors().skip(1).any(|above| all_roots.contains(above));
        roots.iter().filter(|root| !is_nested(root) && !configs.contains(root)).collect()
    }
}
