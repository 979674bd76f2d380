//! Editors, of which only the sizes and the cache folders are known. Each is one row of [`EDITORS`].

use std::path::PathBuf;

use super::Agent;
use crate::model::{AgentId, Area, Expiry, FileRule, Item, Place, Request, Survey, WaitsFor};
use crate::sys::{self, Home};

#[derive(Debug, PartialEq, Eq)]
pub struct Editor {
    pub id: AgentId,
    pub cache_category: &'static str,
    /// Its folders among those of the system's desktop programs, each with the caches in it.
    pub in_config: Folders,
    /// Its folders in the home itself. The first holds `skills`.
    pub in_home: Folders,
}

type Folders = &'static [(&'static str, &'static [&'static str])];

/// What VS Code and the editors built on it make anew. Chats and settings are in `User`.
const VS_CODE: &[&str] = &["Cache", "Code Cache", "CachedData", "GPUCache", "blob_storage", "logs", "CrashDumps"];
const ZCODE_APP: &[&str] = &[
    "session/Cache",
    "session/Code Cache",
    "session/GPUCache",
    "session/DawnGraphiteCache",
    "session/DawnWebGPUCache",
    "session/blob_storage",
];
/// Not `cli/plugins/cache`, from which installed plugins run, nor the images and output that sessions refer to.
const ZCODE_HOME: &[&str] = &["cli/log", "v2/logs", "v2/crash"];
pub const ONLY_MEASURED: &[&str] = &[];

/// An editor holds at least one of these, in its folder, open and locked for as long as it runs.
const SIGNS_OF_LIFE: [&str; 5] = [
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

pub struct EditorInHome {
    editor: &'static Editor,
    home: Home,
}

impl EditorInHome {
    pub fn new(editor: &'static Editor, home: &Home) -> Self {
        Self { editor, home: home.clone() }
    }

    pub fn folders(&self) -> impl Iterator<Item = (Place, &'static [&'static str])> {
        let under = |base: Option<PathBuf>, folders: Folders| {
            folders.iter().filter_map(move |(name, caches)| Some((Place::root(base.as_ref()?.join(name)), *caches)))
        };
        under(self.home.applications(), self.editor.in_config).chain(under(self.home.dir.clone(), self.editor.in_home))
    }

    fn caches(&self) -> impl Iterator<Item = Place> {
        self.folders().flat_map(|(folder, caches)| caches.iter().map(move |cache| folder.join(cache)))
    }

    pub fn filled_caches(&self, survey: &mut Survey) -> Vec<Item> {
        self.caches().filter_map(|cache| survey.or_report(cache.if_filled().map_err(Into::into))).collect()
    }
}

impl Agent for EditorInHome {
    fn is_running(&self) -> bool {
        let mut signs = self.folders().flat_map(|(folder, _)| SIGNS_OF_LIFE.map(|sign| folder.join(sign)));
        let is_written =
            |sign: &Place| sign.item().is_ok_and(|file| file.is_some_and(|file| sys::may_be_written(&file)));
        signs.any(|sign| sys::is_locked(&sign).may_be() || is_written(&sign))
    }

    fn id(&self) -> AgentId {
        self.editor.id
    }

    fn roots(&self) -> Vec<(PathBuf, &'static str)> {
        let folders = self.folders().map(|(folder, _)| (folder.path(), self.editor.id.name));
        folders.chain(self.caches().map(|cache| (cache.path(), self.editor.cache_category))).collect()
    }

    fn survey(&self, request: Request) -> Survey {
        let mut survey = Survey::new(self.id());
        if request.wants_area(Area::Caches) {
            survey.is_running = self.is_running();
            let rule = FileRule::new(Area::Caches, self.editor.cache_category, &"editor cache", Expiry::Now);
            let caches = self.filled_caches(&mut survey);
            survey.file_sets.push(rule.waiting_for(WaitsFor::Agent).over(caches));
        }
        survey
    }

    fn left_alone(&self) -> Vec<(PathBuf, crate::model::Remark)> {
        self.folders()
            .map(|(folder, _)| (folder.path(), &"may hold chats, drafts, logins or settings" as crate::model::Remark))
            .collect()
    }

    fn skill_folders(&self) -> Vec<PathBuf> {
        let own = self.editor.in_home.first().and_then(|(folder, _)| self.home.below(folder));
        own.iter().map(|folder| folder.join("skills")).collect()
    }
}
