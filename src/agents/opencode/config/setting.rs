//! Working out from the layers of the config whether snapshots are on, and which file a pass has to edit.
//!
//! We only ever edit the global config. Environment variables, some folders in the home and a project's own config
//! outrank it. They are the user's, and are only read.
//!
//! Throughout this file, `precedes_start` says that `run` is about to start the agent, which then gets our environment.

use std::cell::LazyCell;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rusqlite::Connection;

use super::document::{Document, Setting};
use super::facts::ConfigFact;
use super::file::{read, require_editable};
use super::{Switch, require_no_pending_redo};
use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::generations_in;
use crate::model::{Area, Depth, Failure, Notice, Place, Problem, Request, SnapshotSetting, Snapshots};
use crate::sqlite::{self, Schema};
use crate::sys;

/// The file of the global config that 1.x reads and 2.x ignores.
const ONLY_IN_V1: &str = "config.json";

/// What a survey finds out about the config.
#[derive(Default)]
pub struct ConfigSurvey {
    pub setting: SnapshotSetting,
    /// The file in which this pass has to turn snapshots off or on.
    pub to_edit: Option<PathBuf>,
    pub notices: Vec<Notice>,
}

impl ConfigSurvey {
    /// Gives up the edit that would have turned snapshots off.
    pub fn leave_on(&mut self, why: anyhow::Error) {
        self.note(ConfigFact::SnapshotsStayOn { cause: Problem::from(&why) });
        self.to_edit = None;
        if self.setting == SnapshotSetting::OffOnceEdited {
            self.setting = SnapshotSetting::On;
        }
    }

    fn note(&mut self, fact: ConfigFact) {
        self.notices.push(Notice::note(Problem::of(fact)));
    }

    /// Chooses the file to edit, or reports why there is none. Only turning snapshots on overrules the user's setting.
    fn choose_edit(&mut self, install: &Install, global: Global, wanted: Switch) {
        match global {
            Global::OutOfSight => {
                let fact = ConfigFact::FolderNotShared { agent: install.edition.id, wanted };
                self.notices.push(Notice::warning(Problem::of(fact)));
            }
            Global::Unset(file) => self.to_edit = Some(file),
            Global::Set { file, setting, has_false } => {
                if wanted == Switch::On && has_false {
                    self.to_edit = Some(file);
                } else if wanted == Switch::Off && !setting.is_off {
                    self.note(ConfigFact::SettingRespected { file: install.home.shown(&file), setting: setting.text });
                }
            }
        }
    }
}

/// What the global config says about snapshots.
enum Global {
    /// The config folder that the agent uses cannot be seen from here.
    OutOfSight,
    /// It has no setting. This is the file that one belongs in.
    Unset(PathBuf),
    Set {
        file: PathBuf,
        setting: Setting,
        /// Whether either of the file's two keys for snapshots is `false`.
        has_false: bool,
    },
}

/// A setting that outranks the global config.
struct Layer {
    /// The file or the environment variable that has it, as reports name it.
    source: String,
    setting: Setting,
}

/// Whether the folder that `OPENCODE_CONFIG_DIR` names counts as a layer above the global config.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ConfigDir {
    IsALayer,
    IsNoLayer,
}

/// Finds out whether snapshots are on, and whether the request calls for an edit of the global config.
pub fn survey_config(install: &Install, request: Request) -> ConfigSurvey {
    let policy = request.policy;
    let mut survey = ConfigSurvey::default();
    if policy.mode.only_lists || !policy.rules.looks_after_undo() {
        return survey;
    }
    let precedes_start = policy.mode.precedes_start;
    let wanted = if policy.rules.snapshots == Snapshots::Enable { Switch::On } else { Switch::Off };
    let layers = layers_in_force(install, precedes_start);
    let global = global_setting(install, precedes_start, wanted);
    survey.setting = effective_setting(global.as_ref().ok(), &layers);
    if !policy.rules.covers(Area::Config) {
        return survey;
    }

    for Layer { source, setting } in &layers {
        if !setting.agrees_with(wanted) {
            survey.note(ConfigFact::Overridden { source: source.clone(), setting: setting.text.clone() });
        }
    }
    match global {
        Ok(global) => survey.choose_edit(install, global, wanted),
        Err(error) => survey.notices.push(Notice::error(&error)),
    }
    let Some(file) = &survey.to_edit else { return survey };

    // Undo is not given up for an edit that will fail, or that will have no effect. A scan or a dry run may have
    // the home mounted read-only, and still has to say what a pass would do.
    let is_preview = request.depth > Depth::Pass;
    if layers.is_empty() && (is_preview || require_editable(install.home.dir.as_deref(), file).is_ok()) {
        survey.setting = match wanted {
            Switch::On => SnapshotSetting::OnOnceEdited,
            Switch::Off => SnapshotSetting::OffOnceEdited,
        };
    }
    if wanted == Switch::Off
        && let Err(error) = require_no_pending_redo(install)
    {
        survey.leave_on(error);
    }
    survey
}

/// Whether snapshots are known to be off now. This may read the databases, so call it before one is opened for writing.
pub fn are_snapshots_off(install: &Install) -> bool {
    let precedes_start = false;
    let global = global_setting(install, precedes_start, Switch::Off);
    let layers = layers_in_force(install, precedes_start);
    effective_setting(global.as_ref().ok(), &layers) == SnapshotSetting::Off
}

/// Returns what the config comes to without any edit. `global` is `None` if the global config cannot be read.
fn effective_setting(global: Option<&Global>, layers: &[Layer]) -> SnapshotSetting {
    let deciding = match (layers.first(), global) {
        (Some(layer), _) => &layer.setting,
        (None, Some(Global::Set { setting, .. })) => setting,
        // Snapshots are on by default.
        (None, Some(Global::Unset(_))) => return SnapshotSetting::On,
        (None, Some(Global::OutOfSight) | None) => return SnapshotSetting::Unknown,
    };
    if deciding.is_off { SnapshotSetting::Off } else { SnapshotSetting::On }
}

/// Whether a layer above the global config has a setting for snapshots, so that an edit there would have no effect.
pub fn is_global_config_overridden(install: &Install, precedes_start: bool) -> bool {
    !layers_in_force(install, precedes_start).is_empty()
}

/// Whether this config file has a setting that keeps snapshots on.
pub fn turns_snapshots_on(file: &Path) -> bool {
    setting_in(file).is_some_and(|setting| !setting.is_off)
}

/// Whether the project's own config keeps snapshots on in `directory`, and nothing that could outrank it says
/// otherwise.
pub fn project_turns_snapshots_on(install: &Install, directory: &Path, worktree: &Path, precedes_start: bool) -> bool {
    let settings = project_settings(install, directory, worktree);
    if settings.is_empty() || settings.iter().any(|setting| setting.is_off) {
        return false;
    }
    let layers = layers(install, precedes_start, ConfigDir::IsALayer);
    layers.iter().all(|layer| !layer.setting.is_off)
}

/// Whether any config file at the top of the project turns snapshots off.
pub fn project_turns_snapshots_off(install: &Install, worktree: &Path) -> bool {
    project_settings(install, worktree, worktree).iter().any(|setting| setting.is_off)
}

/// Returns the settings in the config files from a session's `directory` up to its project's `worktree`, as far as
/// those can be seen from here.
fn project_settings(install: &Install, directory: &Path, worktree: &Path) -> Vec<Setting> {
    project_files(install, directory, worktree).iter().filter_map(|file| setting_in(file)).collect()
}

/// Fails if a config that outranks the global one in `directory` is there, but cannot be read or parsed. It may then
/// turn snapshots on. A project that is not mounted is no failure.
pub fn require_readable_overrides(
    install: &Install,
    directory: &Path,
    worktree: &Path,
    precedes_start: bool,
) -> Result<()> {
    let mut files = overriding_files(install, precedes_start, ConfigDir::IsALayer);
    files.extend(project_files(install, directory, worktree));
    for file in &files {
        if let Some(folder) = file.parent()
            && install.edition.overriding_folders.iter().any(|name| folder.ends_with(name))
            && folder.symlink_metadata().is_ok()
            && !folder.is_file()
        {
            folder.read_dir().with_context(|| Failure::to_read(install.home.shown(folder)))?;
        }
        if file.symlink_metadata().is_ok() {
            read_setting(file).with_context(|| Failure::to_read(install.home.shown(file)))?;
        }
    }
    Ok(())
}

/// Returns the config files that the agent looks for from a session's `directory` up to its project's `worktree`.
fn project_files(install: &Install, directory: &Path, worktree: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for folder in directory.ancestors() {
        let is_in_project = folder == directory || folder.starts_with(worktree);
        if !is_in_project {
            break;
        }
        if !folder.is_absolute() {
            continue;
        }
        for hidden_folder in install.edition.overriding_folders {
            files.extend(layer_files(install, &folder.join(hidden_folder)));
        }
        files.extend(layer_files(install, folder));
    }
    files
}

/// Returns the setting for snapshots in a config file. A file that is missing or cannot be parsed has none.
fn setting_in(file: &Path) -> Option<Setting> {
    read_setting(file).unwrap_or_default()
}

fn read_setting(file: &Path) -> Result<Option<Setting>> {
    let Some(content) = read(file)? else { return Ok(None) };
    Ok(Document::parse(&content)?.setting)
}

/// Yields the config files that the agent looks for in a folder other than the global one.
fn layer_files(install: &Install, folder: &Path) -> impl Iterator<Item = PathBuf> {
    let names = install.edition.config_files.iter().filter(|name| **name != ONLY_IN_V1);
    names.map(move |name| folder.join(name))
}

/// Returns the layers that apply to the generation of OpenCode that works here.
fn layers_in_force(install: &Install, precedes_start: bool) -> Vec<Layer> {
    // In 2.x that folder takes the place of the global one, and so is no layer above it.
    let has_config_dir = agents_variable(install, "CONFIG_DIR", precedes_start).is_some();
    let config_dir = if has_config_dir && !may_be_newer(install) { ConfigDir::IsALayer } else { ConfigDir::IsNoLayer };
    layers(install, precedes_start, config_dir)
}

/// Returns the layers that have a setting for snapshots. The one that wins comes first.
fn layers(install: &Install, precedes_start: bool, config_dir: ConfigDir) -> Vec<Layer> {
    let mut layers = Vec::new();
    if let Some(text) = agents_variable(install, "CONFIG_CONTENT", precedes_start)
        && let Ok(Document { setting: Some(setting), .. }) = Document::parse(text.as_encoded_bytes())
    {
        layers.push(Layer { source: install.edition.variable("CONFIG_CONTENT"), setting });
    }

    for file in overriding_files(install, precedes_start, config_dir) {
        if let Some(setting) = setting_in(&file) {
            layers.push(Layer { source: install.home.shown(&file), setting });
        }
    }
    layers
}

/// Returns the files outside any project that outrank the global config. The one that wins comes first.
fn overriding_files(install: &Install, precedes_start: bool, config_dir: ConfigDir) -> Vec<PathBuf> {
    let mut files = Vec::new();
    if config_dir == ConfigDir::IsALayer
        && let Some(folder) = agents_variable(install, "CONFIG_DIR", precedes_start)
    {
        files.extend(layer_files(install, Path::new(&folder)));
    }
    for name in install.edition.overriding_folders.iter().rev() {
        if let Some(folder) = install.home.below(name) {
            files.extend(layer_files(install, &folder));
        }
    }
    if let Some(file) = agents_variable(install, "CONFIG", precedes_start) {
        files.push(PathBuf::from(file));
    }
    files
}

/// Reads the global config. `wanted` only chooses the hint of an error.
fn global_setting(install: &Install, precedes_start: bool, wanted: Switch) -> Result<Global> {
    // Finding this out reads the databases, and it is seldom needed.
    let is_newer = LazyCell::new(|| may_be_newer(install));
    // In 2.x this folder takes the place of the global one. 1.x reads both.
    let folder = if let Some(config_dir) = agents_variable(install, "CONFIG_DIR", precedes_start)
        && *is_newer
    {
        PathBuf::from(config_dir)
    } else if let Some(usual_folder) = &install.home.config {
        usual_folder.clone()
    } else {
        return Ok(Global::OutOfSight);
    };

    // This becomes the highest-ranking file that exists and that the agent reads.
    let mut file_to_edit = None;
    for name in install.edition.config_files {
        let file = folder.join(name);
        let content = read(&file).map_err(|error| unreadable(&file, wanted, &error))?;
        let Some(content) = content else { continue };
        let may_be_ignored = *name == ONLY_IN_V1 && *is_newer;
        let document = Document::parse(&content).map_err(|error| unreadable(&file, wanted, &error))?;
        let has_false = document.has_false();
        if let Some(setting) = document.setting {
            // Snapshots do not count as off because of a file that the agent may ignore.
            if setting.is_off && may_be_ignored {
                continue;
            }
            return Ok(Global::Set { file, setting, has_false });
        }
        if file_to_edit.is_none() && !may_be_ignored {
            file_to_edit = Some(file);
        }
    }

    if let Some(file) = file_to_edit {
        return Ok(Global::Unset(file));
    }
    if !precedes_start && install.home.is_data_apart() && !may_be_the_agents_folder(&folder) {
        return Ok(Global::OutOfSight);
    }
    Ok(Global::Unset(folder.join(install.edition.file("json"))))
}

fn unreadable(file: &Path, wanted: Switch, cause: &anyhow::Error) -> Problem {
    Problem::of(ConfigFact::Unreadable { file: file.to_owned(), wanted, cause: Problem::from(cause) })
}

/// Whether a config folder that has no config file may still be the one that the agent uses.
fn may_be_the_agents_folder(folder: &Path) -> bool {
    // OpenCode creates its config folder at every start.
    if !folder.exists() {
        return false;
    }
    // Docker creates the folder in this container alone when a single file is mounted into it.
    let holds_mount = Place::root(folder).list().is_ok_and(|items| items.iter().any(|item| item.stat.is_mount));
    !(holds_mount && sys::is_fleeting(folder))
}

/// Whether OpenCode may be of a generation that ignores `config.json`. That is the safe answer when in doubt, because
/// the older generation reads every file that the newer one reads.
fn may_be_newer(install: &Install) -> bool {
    let databases = install.databases();
    let is_known_to_be_older = |path: &PathBuf| sqlite::read(path, reads_config_json).unwrap_or(false);
    databases.is_empty() || !databases.iter().all(is_known_to_be_older)
}

/// Whether every generation that has tables in this database reads `config.json`.
fn reads_config_json(connection: &Connection) -> Result<bool> {
    let generations = generations_in(&Schema::read(connection)?);
    Ok(generations.iter().all(|generation| generation.reads_config_json))
}

/// Returns the value that the agent has for one of its variables, such as `OPENCODE_CONFIG` for the ending `CONFIG`.
fn agents_variable(install: &Install, ending: &str, precedes_start: bool) -> Option<OsString> {
    let name = install.edition.variable(ending);
    // The command that `run` starts gets our environment, whatever `--home` says.
    if precedes_start { sys::variable(&name) } else { install.home.variable(&name) }
}
