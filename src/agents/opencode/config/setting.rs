//! What the layers of the config come to, and what this pass has to edit.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::document::{Document, Setting};
use super::{ONLY_IN_V1, explain, hint, read, require_editable};
use crate::agents::opencode::install::Install;
use crate::model::{AgentId, Area, Depth, Notice, Place, Problem, Request, SnapshotSetting, Snapshots};
use crate::sys;

#[derive(Default)]
pub struct ConfigSurvey {
    pub setting: SnapshotSetting,
    pub to_edit: Option<PathBuf>,
    pub notices: Vec<Notice>,
}

impl ConfigSurvey {
    /// Gives up the edit that would have turned snapshots off.
    pub fn leave_on(&mut self, why: anyhow::Error) {
        self.notices.push(Notice::note(Problem::from(&why.context("snapshots stay on"))));
        self.to_edit = None;
        if self.setting == SnapshotSetting::OffOnceEdited {
            self.setting = SnapshotSetting::On;
        }
    }
}

/// What the global config says about snapshots.
enum Global {
    OutOfSight,
    /// With the file that a setting belongs in.
    Unset(PathBuf),
    Set {
        file: PathBuf,
        setting: Setting,
        has_false: bool,
    },
}

/// A setting above the global config. It is the user's, and is only read.
struct Layer {
    name: String,
    setting: Setting,
}

fn setting_in(file: &Path) -> Option<Setting> {
    Document::parse(&read(file).ok()??).ok()?.setting
}

fn as_it_stands(global: Option<&Global>, layers: &[Layer]) -> SnapshotSetting {
    let is_off = match (layers.first(), global) {
        (Some(Layer { setting, .. }), _) | (None, Some(Global::Set { setting, .. })) => setting.is_off,
        (None, Some(Global::Unset(_))) => false,
        (None, Some(Global::OutOfSight) | None) => return SnapshotSetting::Unknown,
    };
    if is_off { SnapshotSetting::Off } else { SnapshotSetting::On }
}

/// Only `--snapshots enable` overrules the user's setting.
pub fn survey_config(install: &Install, request: Request) -> ConfigSurvey {
    let policy = request.policy;
    let mut survey = ConfigSurvey::default();
    if policy.mode.only_lists || !policy.rules.looks_after_undo() {
        return survey;
    }
    let (precedes_start, on) = (policy.mode.precedes_start, policy.rules.snapshots == Snapshots::Enable);
    let layers = layers_in_force(install, precedes_start);
    let global = global_setting(install, precedes_start, on);
    survey.setting = as_it_stands(global.as_ref().ok(), &layers);
    if !policy.rules.covers(Area::Config) {
        return survey;
    }
    for Layer { name, setting } in layers.iter().filter(|layer| layer.setting.is_off == on) {
        let what = format!("{name} sets {}, which overrides the global config", setting.text);
        survey.notices.push(Notice::note(Problem::new(what)));
    }
    match global {
        Err(error) => survey.notices.push(Notice::error(&error)),
        Ok(Global::OutOfSight) => survey.notices.push(config_is_out_of_sight(install, on)),
        Ok(Global::Unset(file)) => survey.to_edit = Some(file),
        Ok(Global::Set { file, has_false: true, .. }) if on => survey.to_edit = Some(file),
        Ok(Global::Set { file, setting, .. }) if !on && !setting.is_off => {
            let respected = format!("{} sets {}, which is respected", install.home.shown(&file), setting.text);
            survey.notices.push(Notice::note(Problem::new(respected)));
        }
        Ok(Global::Set { .. }) => {}
    }
    let Some(file) = &survey.to_edit else { return survey };
    // Undo is not given up for an edit that will fail, or that will have no effect. A scan or a dry run may have
    // the home mounted read-only, and still has to say what a pass would do.
    let is_preview = request.depth > Depth::Pass;
    if layers.is_empty() && (is_preview || require_editable(install.home.dir.as_deref(), file).is_ok()) {
        survey.setting = if on { SnapshotSetting::OnOnceEdited } else { SnapshotSetting::OffOnceEdited };
    }
    if !on && let Err(error) = super::require_no_pending_redo(install) {
        survey.leave_on(error);
    }
    survey
}

/// It may read the databases, so call it before one is opened for writing.
pub fn are_snapshots_off(install: &Install) -> bool {
    let global = global_setting(install, false, false);
    as_it_stands(global.as_ref().ok(), &layers_in_force(install, false)) == SnapshotSetting::Off
}

pub fn is_global_config_overridden(install: &Install, precedes_start: bool) -> bool {
    !layers_in_force(install, precedes_start).is_empty()
}

pub fn turns_snapshots_on(file: &Path) -> bool {
    setting_in(file).is_some_and(|setting| !setting.is_off)
}

/// Whether the project's own config keeps snapshots on there, and nothing that could outrank it says otherwise.
pub fn project_turns_snapshots_on(install: &Install, directory: &Path, worktree: &Path, precedes_start: bool) -> bool {
    let settings = project_settings(install, directory, worktree);
    !settings.is_empty()
        && settings.iter().all(|setting| !setting.is_off)
        && layers(install, precedes_start, true).iter().all(|layer| !layer.setting.is_off)
}

pub fn project_turns_snapshots_off(install: &Install, worktree: &Path) -> bool {
    project_settings(install, worktree, worktree).iter().any(|setting| setting.is_off)
}

/// From a session's folder up to its project's, if they can be seen from here.
fn project_settings(install: &Install, directory: &Path, worktree: &Path) -> Vec<Setting> {
    let mut settings = Vec::new();
    let is_in_project = |folder: &&Path| *folder == directory || folder.starts_with(worktree);
    for folder in directory.ancestors().take_while(is_in_project).filter(|folder| folder.is_absolute()) {
        let hidden = install.edition.overriding_folders.iter().map(|name| folder.join(name));
        for folder in hidden.chain([folder.to_path_buf()]) {
            settings.extend(layer_files(install, &folder).filter_map(|file| setting_in(&file)));
        }
    }
    settings
}

fn layer_files(install: &Install, folder: &Path) -> impl Iterator<Item = PathBuf> {
    let names = install.edition.config_files.iter().filter(|name| **name != ONLY_IN_V1);
    names.map(move |name| folder.join(name))
}

fn layers_in_force(install: &Install, precedes_start: bool) -> Vec<Layer> {
    // In 2.x that folder takes the place of the global one, and so is no layer above it.
    let adds_config_dir =
        super::agents_variable(install, "CONFIG_DIR", precedes_start).is_some() && !super::may_be_newer(install);
    layers(install, precedes_start, adds_config_dir)
}

/// Those that have a setting. The one that wins comes first.
fn layers(install: &Install, precedes_start: bool, adds_config_dir: bool) -> Vec<Layer> {
    let variable = |name| super::agents_variable(install, name, precedes_start);
    let mut layers = Vec::new();
    if let Some(text) = variable("CONFIG_CONTENT")
        && let Ok(Document { setting: Some(setting), .. }) = Document::parse(text.as_encoded_bytes())
    {
        layers.push(Layer { name: install.edition.variable("CONFIG_CONTENT"), setting });
    }
    let mut folders = Vec::new();
    if adds_config_dir {
        folders.extend(variable("CONFIG_DIR").map(PathBuf::from));
    }
    folders.extend(install.edition.overriding_folders.iter().rev().filter_map(|name| install.home.below(name)));
    let files = folders.iter().flat_map(|folder| layer_files(install, folder));
    for file in files.chain(variable("CONFIG").map(PathBuf::from)) {
        if let Some(setting) = setting_in(&file) {
            layers.push(Layer { name: install.home.shown(&file), setting });
        }
    }
    layers
}

/// `on` only chooses the hint of an error.
fn global_setting(install: &Install, precedes_start: bool, on: bool) -> Result<Global> {
    let is_newer = LazyCell::new(|| super::may_be_newer(install));
    // In 2.x this folder takes the place of the global one. 1.x reads both.
    let replacing = super::agents_variable(install, "CONFIG_DIR", precedes_start).filter(|_| *is_newer);
    let Some(folder) = replacing.map(PathBuf::from).or(install.home.config.clone()) else {
        return Ok(Global::OutOfSight);
    };
    let mut winner = None;
    for file in install.edition.config_files.iter().map(|name| folder.join(name)) {
        let unusable = || Problem::new(format!("{} is left alone", file.display())).hint(hint(on));
        let Some(bytes) = read(&file).map_err(|error| explain(&error, unusable()))? else { continue };
        let is_read = !file.ends_with(ONLY_IN_V1) || !*is_newer;
        let document = Document::parse(&bytes).map_err(|error| explain(&error, unusable()))?;
        let has_false = document.needs_edit(true);
        match document.setting {
            Some(setting) if setting.is_off && !is_read => {}
            Some(setting) => return Ok(Global::Set { file, setting, has_false }),
            None => winner = winner.or(is_read.then_some(file)),
        }
    }
    // OpenCode makes its config folder at every start. One that only holds a mounted file is Docker's own.
    let holds_mount = || Place::root(&folder).list().is_ok_and(|all| all.iter().any(|file| file.stat.is_mount));
    let is_in_doubt = winner.is_none() && !precedes_start && install.home.is_data_apart();
    if is_in_doubt && (!folder.exists() || (holds_mount() && sys::is_fleeting(&folder))) {
        return Ok(Global::OutOfSight);
    }
    Ok(Global::Unset(winner.unwrap_or_else(|| folder.join(install.edition.file("json")))))
}

fn config_is_out_of_sight(install: &Install, on: bool) -> Notice {
    let AgentId { name, title } = install.edition.id;
    let problem = Problem::new(format!(
        "snapshots stay on unless {title}'s own config says otherwise: its config folder is not shared here"
    ));
    let hint = match on {
        true => format!("mount it at .config/{name} in both containers, or set \"snapshot\": true there"),
        // Turned off behind our back, they would leave the Undo of earlier turns armed.
        false => format!("mount it at .config/{name} in both containers, or pass --snapshots keep"),
    };
    Notice::warning(problem.hint(hint))
}
