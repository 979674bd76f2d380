//! Editors with a built-in agent. We only measure their folders and remove their caches. Each editor is one row of
//! [`EDITORS`].

use std::path::{Path, PathBuf};

use super::Agent;
use super::facts::EditorFact;
use crate::model::{AgentId, Area, Expiry, FileRule, Item, Place, Remark, Request, Survey, WaitsFor};
use crate::sys::{self, Home};

/// Where one editor keeps its files.
#[derive(Debug, PartialEq, Eq)]
pub struct Editor {
    pub id: AgentId,
    /// The category that `scan` counts the caches under.
    pub cache_category: &'static str,
    /// The editor's folders in the place where desktop programs keep their settings, such as `~/.config`.
    pub in_config: Folders,
    /// The editor's folders in the home itself. The first of them holds the `skills` folder.
    pub in_home: Folders,
}

/// A list of folders, each with the names of the cache folders inside it.
type Folders = &'static [(&'static str, &'static [&'static str])];

/// The folders that VS Code and the editors built on it recreate. Chats and settings are in `User`, which stays.
const VS_CODE: &[&str] = &["Cache", "Code Cache", "CachedData", "GPUCache", "blob_storage", "logs", "CrashDumps"];
const ZCODE_APP: &[&str] = &[
    "session/Cache",
    "session/Code Cache",
    "session/GPUCache",
    "session/DawnGraphiteCache",
    "session/DawnWebGPUCache",
    "session/blob_storage",
];
/// This leaves out `cli/plugins/cache`, because installed plugins run from there, and also the images and output that
/// sessions refer to.
const ZCODE_HOME: &[&str] = &["cli/log", "v2/logs", "v2/crash"];
/// Marks a folder that has no caches, so nothing in it is removed.
pub const ONLY_MEASURED: &[&str] = &[];

/// For as long as an editor runs, it keeps at least one of these files in its folder open and locked.
const LOCKED_WHILE_RUNNING: [&str; 5] = [
    "Default/Local Storage/leveldb/LOCK",
    "Local Storage/leveldb/LOCK",
    "session/Local Storage/leveldb/LOCK",
    "User/globalStorage/state.vscdb",
    "cli/db/db.sqlite",
];

pub const EDITORS: &[Editor] = &[
    Editor {
        id: AgentId { name: "cursor", title: "Cursor" },
        cache_category: "cursor-caches",
        in_config: &[("Cursor", VS_CODE)],
        in_home: &[(".cursor", ONLY_MEASURED), (".cursor-server", ONLY_MEASURED)],
    },
    Editor {
        id: AgentId { name: "copilot", title: "Copilot" },
        cache_category: "copilot-caches",
        in_config: &[("Code", VS_CODE)],
        in_home: &[(".copilot", ONLY_MEASURED)],
    },
    Editor {
        id: AgentId { name: "windsurf", title: "Windsurf" },
        cache_category: "windsurf-caches",
        in_config: &[("Windsurf", VS_CODE)],
        in_home: &[
            (".codeium/windsurf", ONLY_MEASURED),
            (".windsurf", ONLY_MEASURED),
            (".windsurf-server", ONLY_MEASURED),
        ],
    },
    Editor {
        id: AgentId { name: "kiro", title: "Kiro" },
        cache_category: "kiro-caches",
        in_config: &[("Kiro", VS_CODE)],
        in_home: &[(".kiro", ONLY_MEASURED)],
    },
    Editor {
        id: AgentId { name: "trae", title: "Trae" },
        cache_category: "trae-caches",
        in_config: &[("Trae", VS_CODE)],
        in_home: &[(".trae", ONLY_MEASURED)],
    },
    Editor {
        id: AgentId { name: "zcode", title: "ZCode" },
        cache_category: "zcode-caches",
        in_config: &[("ZCode", ZCODE_APP)],
        in_home: &[(".zcode", ZCODE_HOME)],
    },
    Editor {
        id: AgentId { name: "command-code", title: "Command Code" },
        cache_category: "command-code-caches",
        in_config: &[],
        in_home: &[(".commandcode", ONLY_MEASURED)],
    },
];

/// The folders of VS Code and of the editors built on it, in the place where desktop programs keep their settings.
const LIKE_VS_CODE: [&str; 9] =
    ["Code", "Code - Insiders", "Code - OSS", "VSCodium", "Cursor", "Windsurf", "Kiro", "Trae", "Antigravity"];
/// Their folders in the home of a machine or container that they work on remotely.
const LIKE_VS_CODE_SERVER: [&str; 4] =
    [".vscode-server/data", ".cursor-server/data", ".windsurf-server/data", ".local/share/code-server"];

/// The folders in which those editors let the extension with this id keep its files, whether or not they exist.
pub fn extension_folders(home: &Home, extension: &str) -> Vec<PathBuf> {
    let mut editors = Vec::new();
    if let Some(applications) = home.applications() {
        editors.extend(LIKE_VS_CODE.map(|name| applications.join(name)));
    }
    editors.extend(LIKE_VS_CODE_SERVER.iter().filter_map(|name| home.below(name)));
    editors.iter().map(|editor| editor.join("User").join("globalStorage").join(extension)).collect()
}

/// One editor's files in one home.
pub struct EditorInHome {
    editor: &'static Editor,
    home: Home,
}

impl EditorInHome {
    pub fn new(editor: &'static Editor, home: &Home) -> Self {
        Self { editor, home: home.clone() }
    }

    /// The editor's folders, whether or not they exist.
    pub fn folders(&self) -> Vec<Place> {
        self.folders_with_caches().into_iter().map(|folder| folder.place).collect()
    }

    fn folders_with_caches(&self) -> Vec<EditorFolder> {
        let mut folders = Vec::new();
        if let Some(config) = self.home.applications() {
            folders.extend(folders_below(&config, self.editor.in_config));
        }
        if let Some(home) = &self.home.dir {
            folders.extend(folders_below(home, self.editor.in_home));
        }
        folders
    }

    fn caches(&self) -> Vec<Place> {
        let mut caches = Vec::new();
        for folder in self.folders_with_caches() {
            caches.extend(folder.cache_names.iter().map(|name| folder.place.join(name)));
        }
        caches
    }

    /// The cache folders that are not empty. One that cannot be read becomes a notice in `survey`.
    pub fn filled_caches(&self, survey: &mut Survey) -> Vec<Item> {
        let mut filled = Vec::new();
        for cache in self.caches() {
            let found = cache.if_filled().map_err(Into::into);
            if let Some(folder) = survey.or_report(found) {
                filled.push(folder);
            }
        }
        filled
    }
}

struct EditorFolder {
    place: Place,
    cache_names: &'static [&'static str],
}

fn folders_below(base: &Path, folders: Folders) -> impl Iterator<Item = EditorFolder> {
    folders.iter().map(|(name, cache_names)| EditorFolder { place: Place::root(base.join(name)), cache_names })
}

/// Whether a process may hold a lock on the file, or may be writing it.
fn may_be_in_use(file: &Place) -> bool {
    if sys::is_locked(file).may_be() {
        return true;
    }
    match file.item() {
        Ok(Some(item)) => sys::may_be_written(&item),
        Ok(None) | Err(_) => false,
    }
}

impl Agent for EditorInHome {
    fn is_running(&self) -> bool {
        self.folders().iter().any(|folder| LOCKED_WHILE_RUNNING.iter().any(|file| may_be_in_use(&folder.join(file))))
    }

    fn id(&self) -> AgentId {
        self.editor.id
    }

    fn roots(&self) -> Vec<(PathBuf, &'static str)> {
        let mut roots = Vec::new();
        for folder in self.folders() {
            roots.push((folder.path(), self.editor.id.name));
        }
        for cache in self.caches() {
            roots.push((cache.path(), self.editor.cache_category));
        }
        roots
    }

    fn survey(&self, request: Request) -> Survey {
        let mut survey = Survey::new(self.id());
        if request.wants_area(Area::Caches) {
            survey.is_running = self.is_running();
            let rule = FileRule::new(Area::Caches, self.editor.cache_category, &EditorFact::EditorCache, Expiry::Now);
            let caches = self.filled_caches(&mut survey);
            survey.file_sets.push(rule.waiting_for(WaitsFor::Agent).over(caches));
        }
        survey
    }

    fn left_alone(&self) -> Vec<(PathBuf, Remark)> {
        let reason: Remark = &EditorFact::MayHoldUserData;
        self.folders().iter().map(|folder| (folder.path(), reason)).collect()
    }

    fn skill_folders(&self) -> Vec<PathBuf> {
        if let Some((name, _)) = self.editor.in_home.first()
            && let Some(folder) = self.home.below(name)
        {
            return vec![folder.join("skills")];
        }
        Vec::new()
    }
}
