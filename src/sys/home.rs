//! Where the home's folders are, from the flags or from the environment as the agent reads it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::model::text::portable;
use crate::model::{Answer, Problem, Stat};
use crate::sys::{self, SYSTEM, System};

const OWN_NAME: &str = "opencode-janitor";
/// As Node and Bun read it. Git Bash also sets HOME, which no agent goes by.
const HOME: &str = if matches!(SYSTEM, System::Windows) { "USERPROFILE" } else { "HOME" };

/// The paths that the user gave.
#[derive(Clone, Debug, Default)]
pub struct Mounts {
    pub home: Option<PathBuf>,
    pub data: Option<PathBuf>,
    pub config: Option<PathBuf>,
    pub state: Option<PathBuf>,
    pub databases: Vec<PathBuf>,
    pub tmp: Option<PathBuf>,
    pub assumes_stopped: bool,
}

#[derive(Clone, Debug)]
pub struct Home {
    /// The home itself; there is none when only parts of it are mounted.
    pub dir: Option<PathBuf>,
    /// OpenCode's data and config folders.
    pub data: Option<PathBuf>,
    pub config: Option<PathBuf>,
    /// OpenCode's state folder, if `--state-dir` names it.
    pub state: Option<PathBuf>,
    /// Databases named by `--db`.
    pub databases: Vec<PathBuf>,
    pub tmp: Option<PathBuf>,
    /// Where the archive, the journal and the rest of our own files go.
    pub own: PathBuf,
    /// The user knows that no agent runs on the other side of a shared folder.
    pub assumes_stopped: bool,
    reads_environment: bool,
}

impl Home {
    pub fn locate(given: Mounts) -> Result<Self> {
        let absolute = |path: Option<PathBuf>| path.map(std::path::absolute).transpose();
        let reads_environment = given.home.is_none();
        let is_partial = given.data.is_some() || given.config.is_some() || !given.databases.is_empty();
        let mut dir = absolute(given.home.or_else(own_home))?;
        if let Some(missing) = dir.take_if(|dir| !Answer::from(dir.metadata().map(|found| found.is_dir())).may_be())
            && !is_partial
        {
            if let Some(problem) = sys::dead_link(&missing) {
                bail!(problem);
            }
            bail!(
                Problem::new(format!("the home {} is not a folder", missing.display()))
                    .hint("check that path, and that the agent's home is mounted there")
            );
        }
        let mut home = Self {
            dir,
            data: absolute(given.data)?,
            config: absolute(given.config)?,
            state: absolute(given.state)?,
            databases: given.databases.iter().map(std::path::absolute).collect::<Result<_, _>>()?,
            tmp: absolute(given.tmp)?,
            own: PathBuf::new(),
            assumes_stopped: given.assumes_stopped,
            reads_environment,
        };
        home.data = home.data.take().or_else(|| Some(home.xdg("XDG_DATA_HOME", ".local/share")?.join("opencode")));
        home.config = home.config.take().or_else(|| Some(home.xdg("XDG_CONFIG_HOME", ".config")?.join("opencode")));
        let Some(own) = home.own_folder() else {
            bail!(
                Problem::new(format!("no home to work on: {HOME} is not set"))
                    .hint("name the agent's home with --home")
            );
        };
        Ok(Self { own, ..home })
    }

    /// The same home with the folders of OpenCode's fork `name`. It has none if the flags give them to OpenCode.
    pub fn of_fork(&self, name: &str) -> Self {
        let is_free = |data: &PathBuf| !self.data.iter().chain(&self.databases).any(|given| given.starts_with(data));
        let data = self.xdg("XDG_DATA_HOME", ".local/share").map(|share| share.join(name)).filter(is_free);
        let config = self.xdg("XDG_CONFIG_HOME", ".config").map(|config| config.join(name));
        Self { data, config, state: None, databases: Vec::new(), ..self.clone() }
    }

    /// A variable that the agent would read. With `--home` the environment is not the agent's.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        self.reads_environment.then(|| variable(name)).flatten()
    }

    /// The folder that `name` points to, else `default` under the home.
    pub fn xdg(&self, name: &str, default: &str) -> Option<PathBuf> {
        match self.variable(name) {
            Some(set) => std::path::absolute(set).ok(),
            None => self.below(default),
        }
    }

    pub fn below(&self, relative: &str) -> Option<PathBuf> {
        Some(self.dir.as_ref()?.components().chain(Path::new(relative).components()).collect())
    }

    /// Where desktop programs keep their files on this system.
    pub fn applications(&self) -> Option<PathBuf> {
        match SYSTEM {
            System::Linux => self.xdg("XDG_CONFIG_HOME", ".config"),
            System::MacOs => self.below("Library/Application Support"),
            System::Windows => self.xdg("APPDATA", "AppData/Roaming"),
        }
    }

    /// Where programs keep their caches on this system.
    pub fn caches(&self) -> Option<PathBuf> {
        match SYSTEM {
            System::Linux => self.xdg("XDG_CACHE_HOME", ".cache"),
            System::MacOs => self.below("Library/Caches"),
            System::Windows => self.xdg("LOCALAPPDATA", "AppData/Local"),
        }
    }

    /// The folders that two janitors on the same data both see, outermost first.
    pub fn shared_folders(&self) -> impl Iterator<Item = &Path> {
        let beside_databases = self.databases.iter().filter_map(|database| database.parent());
        self.dir.as_deref().into_iter().chain(self.data.as_deref()).chain(beside_databases)
    }

    /// A path as reports show it and as the archive stores it: the same wherever the home is mounted.
    pub fn shown(&self, path: &Path) -> String {
        let inside = self.dir.as_ref().and_then(|home| path.strip_prefix(home).ok());
        inside.map_or_else(|| path.to_string_lossy().into_owned(), |inside| portable(&inside.to_string_lossy()))
    }

    /// Whether the data folder has come here by itself, so that the rest of the home may not be the agent's.
    pub fn is_data_apart(&self) -> bool {
        match (&self.dir, &self.data) {
            (Some(home), Some(data)) => data.exists() && !sys::is_inside(data, home),
            _ => true,
        }
    }

    /// Whether the home is that of the agent whose data we work on. Ours, beside data from elsewhere, is not.
    pub fn is_the_agents(&self) -> bool {
        if !self.reads_environment {
            return true;
        }
        let (Some(data), Some(share)) = (&self.data, self.xdg("XDG_DATA_HOME", ".local/share")) else { return false };
        let usual_place = share.join(data.file_name().unwrap_or_default());
        data.exists() && resolved(data) == resolved(&usual_place)
    }

    /// Whether what is written there takes room that a pass has freed.
    pub fn shares_disk_with(&self, path: &Path) -> bool {
        self.shared_folders().any(|folder| sys::is_same_disk(folder, path))
    }

    /// Our folder, and the second one that a janitor with only the data folder mounted has made.
    pub fn own_folders(&self) -> impl Iterator<Item = PathBuf> {
        let in_data =
            self.data.iter().map(|data| data.join(OWN_NAME)).filter(|folder| *folder != self.own && folder.exists());
        [self.own.clone()].into_iter().chain(in_data)
    }

    fn own_folder(&self) -> Option<PathBuf> {
        let in_home = self.below(".local/share").map(|share| share.join(OWN_NAME));
        let beside_database = self.databases.first().and_then(|database| database.parent());
        let data = self.data.as_deref().filter(|data| data.exists() || beside_database.is_none());
        let beside_data = data.or(beside_database).or(self.config.as_deref());
        let in_data = beside_data.map(|data| data.join(OWN_NAME));
        match (in_home, in_data) {
            (Some(in_home), _) if in_home.exists() => Some(in_home),
            // Where only the data folder is a volume, an archive in the home would die with the container.
            (Some(in_home), Some(in_data)) => {
                let is_volume = |data: &Path| Stat::of(data).is_ok_and(|data| data.is_mount);
                let would_be_lost = || {
                    sys::is_fleeting(&in_home) && (!sys::is_fleeting(&in_data) || beside_data.is_some_and(is_volume))
                };
                Some(if in_data.exists() || would_be_lost() { in_data } else { in_home })
            }
            (in_home, in_data) => in_home.or(in_data),
        }
    }
}

/// Without links, as far as the path exists.
pub fn resolved(path: &Path) -> PathBuf {
    let in_real_folder = || Some(resolved(path.parent()?).join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.into())
}

/// Docker sets HOME to `/` for a user without a passwd entry.
pub fn own_home() -> Option<PathBuf> {
    variable(HOME).map(PathBuf::from).filter(|home| home.parent().is_some())
}

pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}
