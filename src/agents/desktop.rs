//! The agents' desktop apps. Their folders are like an editor's, and are cleaned with the agent.

use std::path::PathBuf;

use super::Agent;
use super::editors::{Editor, EditorInHome, ONLY_MEASURED};
use crate::model::{AgentId, Area, Expiry, FileRule, FileSet, Place, Survey};
use crate::sys::{self, Home};

/// What Chromium makes anew. Drafts, logins and settings are in the other folders.
const CHROMIUM: &[&str] = &[
    "Cache",
    "Code Cache",
    "GPUCache",
    "DawnGraphiteCache",
    "DawnWebGPUCache",
    "GrShaderCache",
    "ShaderCache",
    "Default/Cache",
    "Default/Code Cache",
    "Default/GPUCache",
    "logs",
];
/// OpenCode's app before it moved to Electron.
const WEBKIT: &[&str] = &["WebKitCache", "logs"];
/// Crashpad is done with the files in these, so they can go while the app runs, which is when they pile up.
const CRASH_DUMPS: [&str; 6] = [
    "Crashpad/pending",
    "Crashpad/completed",
    "Crashpad/reports",
    "Crashpad/attachments",
    "Crash Reports/pending",
    "Crash Reports/completed",
];

pub const OF_OPENCODE: Editor = Editor {
    id: AgentId { name: "opencode-desktop", title: "OpenCode's desktop app" },
    cache_category: "opencode-desktop-caches",
    in_config: &[
        ("ai.opencode.desktop", CHROMIUM),
        ("ai.opencode.desktop.beta", CHROMIUM),
        ("ai.opencode.desktop.dev", CHROMIUM),
    ],
    in_home: &[
        (".local/share/ai.opencode.desktop", WEBKIT),
        (".cache/ai.opencode.desktop", ONLY_MEASURED),
        ("Library/Caches/ai.opencode.desktop", ONLY_MEASURED),
        ("Library/Logs/ai.opencode.desktop", ONLY_MEASURED),
    ],
};

pub const OF_CODEX: Editor = Editor {
    id: AgentId { name: "codex-desktop", title: "Codex's desktop app" },
    cache_category: "codex-desktop-caches",
    in_config: &[("Codex", CHROMIUM), ("com.openai.codex/web", CHROMIUM)],
    in_home: &[
        (".local/state/codex", &["logs"]),
        ("Library/Caches/Codex", CHROMIUM),
        ("Library/Caches/com.openai.codex", ONLY_MEASURED),
        ("Library/Logs/com.openai.codex", ONLY_MEASURED),
        ("AppData/Local/Packages/OpenAI.Codex_2p2nqsd0c76g0/LocalCache/Roaming/Codex/web/Codex", CHROMIUM),
        ("AppData/Local/Packages/OpenAI.Codex_2p2nqsd0c76g0/LocalCache/Local/Codex", &["Logs"]),
    ],
};

pub struct DesktopApp {
    files: EditorInHome,
    cache_category: &'static str,
}

impl DesktopApp {
    pub fn new(app: &'static Editor, home: &Home) -> Self {
        Self { files: EditorInHome::new(app, home), cache_category: app.cache_category }
    }

    fn dump_folders(&self) -> impl Iterator<Item = Place> {
        self.files.folders().flat_map(|(folder, _)| CRASH_DUMPS.map(|dumps| folder.join(dumps)))
    }

    pub fn roots(&self) -> impl Iterator<Item = (PathBuf, &'static str)> {
        self.files.roots().into_iter().chain(self.dump_folders().map(|dumps| (dumps.path(), self.cache_category)))
    }

    pub fn is_present(&self) -> bool {
        self.files.folders().any(|(folder, _)| folder.path().exists())
    }

    pub fn left_alone(&self) -> Vec<(PathBuf, crate::model::Remark)> {
        self.files.left_alone()
    }

    /// Adds what `--caches` takes to the agent's survey.
    pub fn survey(&self, survey: &mut Survey) {
        let rule = |what| FileRule::new(Area::Caches, self.cache_category, what, Expiry::Now);
        let caches = rule(&"cache of the desktop app").over(self.files.filled_caches(survey));
        let is_in_use = !caches.leftovers.is_empty() && self.files.is_running();
        survey.file_sets.push(FileSet { in_use_by: is_in_use.then_some(self.files.id().title), ..caches });
        for folder in self.dump_folders() {
            let mut dumps = survey.or_report(folder.files_below().map_err(Into::into));
            dumps.retain(|dump| dump.place != folder && !sys::may_be_written(dump));
            survey.file_sets.push(rule(&"crash dump of the desktop app").over(dumps));
        }
    }
}
