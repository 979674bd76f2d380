//! Working out why OpenCode's files are not where they should be: a volume is not mounted, the wrong folder was given
//! as the home, or OpenCode has never run.

use std::io::ErrorKind;

use super::Install;
use super::facts::{InstallFact, NoDataCause, WrongFolder};
use crate::model::{Failure, Item, Kind, Level, Notice, Place, Problem};
use crate::sys;

/// If one of these paths exists in the supposed home, it shows which folder was given instead.
const SIGNS_OF_A_WRONG_FOLDER: [(&str, WrongFolder); 4] = [
    ("opencode.db", WrongFolder::Data),
    ("opencode/opencode.db", WrongFolder::LocalShare),
    ("share/opencode", WrongFolder::Local),
    ("opencode.jsonc", WrongFolder::ConfigOrProject),
];

impl Install {
    /// Reports the links on the way to OpenCode's files that lead nowhere, as when a volume is not mounted.
    pub fn dead_links(&self) -> Vec<Notice> {
        let databases = self.databases();
        let needed_paths = self.home.data.iter().chain(&databases).chain(&self.home.databases);
        let mut notices: Vec<Notice> = Vec::new();
        for path in needed_paths {
            let Some(problem) = sys::dead_link(path) else { continue };
            let is_reported = notices.iter().any(|notice| notice.problem == problem);
            if !is_reported {
                notices.push(Notice { level: Level::Error, problem });
            }
        }
        // This is only a warning, because the databases and logs can be cleaned without the config.
        if let Some(config) = &self.home.config
            && let Some(problem) = sys::dead_link(config)
        {
            notices.push(Notice::warning(problem));
        }
        notices
    }

    /// Whether the data or the config is behind a link that leads nowhere, so that nothing is known of what it holds.
    pub fn lacks_a_volume(&self) -> bool {
        self.home.data.iter().chain(&self.home.config).any(|folder| sys::dead_link(folder).is_some())
    }

    /// If OpenCode has no data here, returns a notice about that, and whether this may still be taken as its home.
    /// `precedes_start` says that OpenCode is about to be started in this home.
    pub fn absence(&self, precedes_start: bool) -> Option<(Notice, bool)> {
        if self.data.path().is_dir() || self.home.databases.iter().any(|path| path.exists()) {
            return None;
        }
        let looked_in = self.home.data.as_ref().or(self.home.databases.first())?;
        // `dead_links` reports this case.
        if sys::dead_link(looked_in).is_some() {
            return None;
        }
        if let Err(error) = looked_in.metadata()
            && error.kind() == ErrorKind::PermissionDenied
        {
            let error = anyhow::Error::new(error).context(Failure::to_read(looked_in.display()));
            return Some((Notice::error(&error), false));
        }

        let entries = match &self.home.dir {
            Some(home) => Place::root(home).list().unwrap_or_default(),
            None => Vec::new(),
        };
        let no_data = |cause| Problem::of(InstallFact::NoData { looked_in: looked_in.clone(), cause });
        if let Some(mistake) = self.mistake_about_the_home(&entries) {
            let notice = Notice { level: Level::Error, problem: no_data(mistake) };
            return Some((notice, precedes_start));
        }
        let problem = no_data(NoDataCause::Unknown);
        let is_unused_home = entries.iter().all(is_usual_in_a_new_home);
        if is_unused_home {
            return Some((Notice::note(problem), true));
        }
        Some((Notice::warning(problem), precedes_start))
    }

    /// Looks for signs that the wrong folder was given as the home. `entries` are the contents of that folder.
    fn mistake_about_the_home(&self, entries: &[Item]) -> Option<NoDataCause> {
        for (sign, folder) in SIGNS_OF_A_WRONG_FOLDER {
            if self.home.below(sign).is_some_and(|path| path.exists()) {
                return Some(NoDataCause::Mistaken(folder));
            }
        }
        let nested_home = entries.iter().find(|entry| is_opencode_home(entry))?;
        Some(NoDataCause::HomeIsBelow(nested_home.place.clone()))
    }
}

fn is_opencode_home(entry: &Item) -> bool {
    entry.stat.kind == Kind::Folder && entry.place.path().join(".local/share/opencode").is_dir()
}

/// A new home has only hidden files, and a new volume may have `lost+found`.
fn is_usual_in_a_new_home(entry: &Item) -> bool {
    let name = entry.place.name();
    name.starts_with('.') || name == "lost+found"
}
