//! Finding the folders of a home, from the flags or from the environment as the agent reads it.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::facts::FileFact;
use crate::model::text::portable;
use crate::model::{Answer, Problem, Stat};
use crate::sys::{self, HOME_VARIABLE, SYSTEM, System, resolved};

/// The name of the folder that holds the janitor's own files.
pub const OWN_FOLDER_NAME: &str = "opencode-janitor";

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

/// The folders of the home that the janitor works on. All paths are absolute.
#[derive(Clone, Debug)]
pub struct Home {
    /// The home folder itself. There is none when only parts of the home are mounted.
    pub dir: Option<PathBuf>,
    /// OpenCode's data folder.
    pub data: Option<PathBuf>,
    /// OpenCode's config folder.
    pub config: Option<PathBuf>,
    /// OpenCode's state folder, if `--state-dir` names it.
    pub state: Option<PathBuf>,
    /// The databases that `--db` names.
    pub databases: Vec<PathBuf>,
    pub tmp: Option<PathBuf>,
    /// The folder for the archive, the journal and the janitor's other files.
    pub own: PathBuf,
    /// The user knows that no agent runs on the other side of a shared folder.
    pub assumes_stopped: bool,
    /// Whether our environment is taken to be the agent's. With `--home` it is not.
    reads_environment: bool,
}

impl Home {
    /// Takes the paths that the user gave, and finds the others where the agent would.
    pub fn locate(given: Mounts) -> Result<Self> {
        let mut home = Self {
            dir: locate_home_folder(&given)?,
            data: absolute_if_given(given.data)?,
            config: absolute_if_given(given.config)?,
            state: absolute_if_given(given.state)?,
            databases: given.databases.iter().map(std::path::absolute).collect::<Result<_, _>>()?,
            tmp: absolute_if_given(given.tmp)?,
            // This depends on the other folders, and is chosen below.
            own: PathBuf::new(),
            assumes_stopped: given.assumes_stopped,
            reads_environment: given.home.is_none(),
        };
        if home.data.is_none() {
            home.data = home.xdg_data_home().map(|folder| folder.join("opencode"));
        }
        if home.config.is_none() {
            home.config = home.xdg_config_home().map(|folder| folder.join("opencode"));
        }
        let Some(own_folder) = home.choose_own_folder() else {
            bail!(Problem::of(FileFact::NoHome { variable: HOME_VARIABLE }));
        };
        home.own = own_folder;
        Ok(home)
    }

    /// The same home, but with the folders of the OpenCode fork that is called `name`.
    ///
    /// The fork has no data folder if the flags have given that folder, or a database in it, to OpenCode.
    pub fn of_fork(&self, name: &str) -> Self {
        let usual_data = self.xdg_data_home().map(|folder| folder.join(name));
        let data = usual_data.filter(|folder| !self.has_data_in(folder));
        let config = self.xdg_config_home().map(|folder| folder.join(name));
        Self { data, config, state: None, databases: Vec::new(), ..self.clone() }
    }

    /// Whether the data folder or one of the named databases is at or below `folder`.
    fn has_data_in(&self, folder: &Path) -> bool {
        self.data.iter().chain(&self.databases).any(|path| path.starts_with(folder))
    }

    /// An environment variable as the agent would see it. With `--home` the agent's environment is unknown, so every
    /// variable counts as not set.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        if self.reads_environment { sys::variable(name) } else { None }
    }

    /// The folder that the variable `name` points to, or else the folder `default` below the home.
    pub fn xdg(&self, name: &str, default: &str) -> Option<PathBuf> {
        match self.variable(name) {
            Some(value) => std::path::absolute(value).ok(),
            None => self.below(default),
        }
    }

    fn xdg_data_home(&self) -> Option<PathBuf> {
        self.xdg("XDG_DATA_HOME", ".local/share")
    }

    fn xdg_config_home(&self) -> Option<PathBuf> {
        self.xdg("XDG_CONFIG_HOME", ".config")
    }

    /// A path below the home folder, if there is a home folder.
    pub fn below(&self, relative: &str) -> Option<PathBuf> {
        let home = self.dir.as_ref()?;
        // Joining the components one by one turns each `/` into the separator of this system.
        Some(home.components().chain(Path::new(relative).components()).collect())
    }

    /// Where desktop programs keep their files on this system.
    pub fn applications(&self) -> Option<PathBuf> {
        match SYSTEM {
            System::Linux => self.xdg_config_home(),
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

    /// The folders that another janitor on the same data may see too, outermost first. The home lock is taken on them.
    pub fn shared_folders(&self) -> impl Iterator<Item = &Path> {
        let database_folders = self.databases.iter().filter_map(|database| database.parent());
        self.dir.as_deref().into_iter().chain(self.data.as_deref()).chain(database_folders)
    }

    /// A path as reports show it and as the archive stores it.
    ///
    /// A path in the home becomes relative, so that it is the same wherever the home is mounted.
    pub fn shown(&self, path: &Path) -> String {
        if let Some(home) = &self.dir
            && let Ok(relative) = path.strip_prefix(home)
        {
            return portable(&relative.to_string_lossy());
        }
        path.to_string_lossy().into_owned()
    }

    /// Whether the data folder is stored apart from the home folder, as when it is mounted by itself. The rest of the
    /// home may then not be the agent's.
    pub fn is_data_apart(&self) -> bool {
        let Some(home) = &self.dir else { return true };
        let Some(data) = &self.data else { return true };
        data.exists() && !sys::is_inside(data, home)
    }

    /// Whether the home folder belongs to the agent whose data we work on.
    ///
    /// It does not if it is merely the home of this process, and the data folder comes from somewhere else.
    pub fn is_the_agents(&self) -> bool {
        if !self.reads_environment {
            return true;
        }
        let Some(data) = &self.data else { return false };
        let Some(data_home) = self.xdg_data_home() else { return false };
        let usual_place = data_home.join(data.file_name().unwrap_or_default());
        data.exists() && resolved(data) == resolved(&usual_place)
    }

    /// Whether `path` is on a disk of this home. Writing there uses up the space that a pass frees.
    pub fn shares_disk_with(&self, path: &Path) -> bool {
        self.shared_folders().any(|folder| sys::is_same_disk(folder, path))
    }

    /// The folders that hold the janitor's files.
    ///
    /// The first is [`Self::own`]. There is a second one if a janitor has run with only the data folder mounted.
    pub fn own_folders(&self) -> impl Iterator<Item = PathBuf> {
        let mut folders = vec![self.own.clone()];
        if let Some(data) = &self.data {
            let in_data = data.join(OWN_FOLDER_NAME);
            if in_data != self.own && in_data.exists() {
                folders.push(in_data);
            }
        }
        folders.into_iter()
    }

    /// Chooses the folder for the janitor's files. It is in the home if possible, and otherwise with the agent's data.
    fn choose_own_folder(&self) -> Option<PathBuf> {
        let in_home = self.below(".local/share").map(|folder| folder.join(OWN_FOLDER_NAME));
        let Some(agent_folder) = self.main_agent_folder() else { return in_home };
        let with_agent = agent_folder.join(OWN_FOLDER_NAME);
        let Some(in_home) = in_home else { return Some(with_agent) };

        if in_home.exists() {
            return Some(in_home);
        }
        if with_agent.exists() {
            return Some(with_agent);
        }
        // If only the data folder is a volume, an archive in the home would be lost with the container.
        if sys::is_fleeting(&in_home) && (!sys::is_fleeting(&with_agent) || is_mount_point(agent_folder)) {
            return Some(with_agent);
        }
        Some(in_home)
    }

    /// The folder of the agent in which the janitor's own folder may be put.
    fn main_agent_folder(&self) -> Option<&Path> {
        let database_folder = self.databases.first().and_then(|database| database.parent());
        if let Some(data) = &self.data
            && (data.exists() || database_folder.is_none())
        {
            return Some(data);
        }
        database_folder.or(self.config.as_deref())
    }
}

/// Finds the home folder. It may be missing only if the user has named parts of the home by themselves.
fn locate_home_folder(given: &Mounts) -> Result<Option<PathBuf>> {
    let Some(home) = given.home.clone().or_else(sys::own_home) else { return Ok(None) };
    let home = std::path::absolute(home)?;
    let is_folder = Answer::from(home.metadata().map(|metadata| metadata.is_dir()));
    if is_folder.may_be() {
        return Ok(Some(home));
    }
    let has_parts = given.data.is_some() || given.config.is_some() || !given.databases.is_empty();
    if has_parts {
        return Ok(None);
    }
    if let Some(problem) = sys::dead_link(&home) {
        bail!(problem);
    }
    bail!(Problem::of(FileFact::HomeIsNoFolder { home }))
}

fn absolute_if_given(path: Option<PathBuf>) -> io::Result<Option<PathBuf>> {
    path.map(std::path::absolute).transpose()
}

fn is_mount_point(path: &Path) -> bool {
    Stat::of(path).is_ok_and(|stat| stat.is_mount)
}
