//! OpenCode, and the forks that have kept its database and its files. Each is one row of [`EDITIONS`].

use crate::agents::opencode::schema::generations::{GENERATIONS, Generation};
use crate::model::AgentId;

/// OpenCode or one of its forks.
pub struct Edition {
    /// Its name is also that of its folders and its database and, in capitals, the start of its variables.
    pub id: AgentId,
    /// Its own categories in `scan`, as described for [`crate::model::Survey::categories`].
    pub categories: &'static [&'static str],
    /// The files of its global config. The one that wins comes first.
    pub config_files: &'static [&'static str],
    /// The `$schema` of a config file that we create.
    pub config_schema: &'static str,
    /// Folders in the home whose config overrides the global one.
    pub overriding_folders: &'static [&'static str],
    /// The id of its extension for VS Code, if that keeps tasks of its own in the editor's folder.
    pub extension: Option<&'static str>,
    /// A file that it puts into its config folder when it has dealt with a config from before an upgrade.
    pub upgrade_mark: Option<&'static str>,
    /// The generation whose Undo and Redo it has, whatever its tables are.
    pub reverts_like: Option<&'static Generation>,
    /// Whether Redo finds the files to bring back in the undone turns, rather than in the revert or its snapshot.
    pub redo_goes_by_turns: bool,
}

pub const EDITIONS: &[Edition] = &[
    Edition {
        id: AgentId::OPENCODE,
        categories: &[],
        config_files: &["opencode.jsonc", "opencode.json", "config.json"],
        config_schema: "https://opencode.ai/config.json",
        overriding_folders: &[".opencode"],
        extension: None,
        upgrade_mark: None,
        reverts_like: None,
        redo_goes_by_turns: false,
    },
    Edition {
        id: AgentId { name: "kilo", title: "Kilo" },
        categories: &["kilo-database", "kilo-logs", "kilo-snapshots", "kilo-output", "kilo-storage", "kilo-tasks"],
        config_files: &["opencode.jsonc", "opencode.json", "kilo.jsonc", "kilo.json", "config.json"],
        config_schema: "https://app.kilo.ai/config.json",
        overriding_folders: &[".kilocode", ".kilo"],
        extension: Some("kilocode.kilo-code"),
        // Without it, Kilo takes any setting for a sign of an old user, and lets the model run every command.
        upgrade_mark: Some(".bash-permission-migrated"),
        reverts_like: Some(GENERATIONS[1]),
        redo_goes_by_turns: true,
    },
];

impl Edition {
    pub fn is_fork(&self) -> bool {
        self.id != AgentId::OPENCODE
    }

    /// Returns the generation whose Undo and Redo this edition has in a database of `generation`.
    pub fn reverts_in(&self, generation: &'static Generation) -> &'static Generation {
        self.reverts_like.unwrap_or(generation)
    }

    /// Returns the name of one of its environment variables, such as `KILO_DB` for `DB`.
    pub fn variable(&self, ending: &str) -> String {
        format!("{}_{ending}", self.id.name.to_uppercase())
    }

    /// Returns the name of one of its files, such as `kilo.db` for `db`.
    pub fn file(&self, extension: &str) -> String {
        format!("{}.{extension}", self.id.name)
    }
}
