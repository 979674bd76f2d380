//! The agents' desktop apps. Their folders are laid out like an editor's, and are cleaned as part of their agent.

use std::path::PathBuf;

use super::Agent;
use super::editors::{Editor, EditorInHome, ONLY_MEASURED};
use super::facts::EditorFact;
use crate::model::{AgentId, Area, Expiry, FileRule, Place, Remark, Survey};
use crate::sys::{self, Home};

/// The folders that Chromium recreates. Drafts, logins and settings are in other folders, which stay.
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
/// The caches of OpenCode's app before it moved to Electron.
const WEBKIT: &[&str] = &["WebKitCache", "logs"];
/// Crashpad, the crash reporter, has finished writing the files in these folders. They can therefore be removed while
/// the app runs, which is when they accumulate.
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

/// One desktop app's files in one home.
pub struct DesktopApp {
    files: EditorInHome,
    cache_category: &'static str,
}

impl DesktopApp {
    pub fn new(app: &'static Editor, home: &Home) -> Self {
        Self { files: EditorInHome::new(app, home), cache_category: app.cache_category }
    }

    fn dump_folders(&self) -> Vec<Place> {
        let mut dump_folders = Vec::new();
        for folder in self.files.folders() {
            dump_folders.extend(CRASH_DUMPS.iter().map(|name| folder.join(name)));
        }
        dump_folders
    }

    /// The app's part of its agent's [`Agent::roots`].
    pub fn roots(&self) -> impl Iterator<Item = (PathBuf, &'static str)> {
        let mut roots = self.files.roots();
        for folder in self.dump_folders() {
            roots.push((folder.path(), self.cache_category));
        }
        roots.into_iter()
    }

    pub fn is_present(&self) -> bool {
        self.files.folders().iter().any(|folder| folder.path().exists())
    }

    /// The app's part of its agent's [`Agent::left_alone`].
    pub fn left_alone(&self) -> Vec<(PathBuf, Remark)> {
        self.files.left_alone()
    }

    /// Adds the caches and crash dumps, which `--caches` removes, to the agent's survey.
    pub fn survey(&self, survey: &mut Survey) {
        let mut caches = self.rule(&EditorFact::DesktopAppCache).over(self.files.filled_caches(survey));
        if !caches.leftovers.is_empty() && self.files.is_running() {
            caches.in_use_by = Some(self.files.id().title);
        }
        survey.file_sets.push(caches);

        for folder in self.dump_folders() {
            let mut dumps = survey.or_report(folder.files_below().map_err(Into::into));
            // If a file has the folder's name, the listing returns that file, and it is no dump.
            dumps.retain(|dump| dump.place != folder && !sys::may_be_written(dump));
            survey.file_sets.push(self.rule(&EditorFact::DesktopAppCrashDump).over(dumps));
        }
    }

    fn rule(&self, kind: Remark) -> FileRule {
        FileRule::new(Area::Caches, self.cache_category, kind, Expiry::Now)
    }
}
