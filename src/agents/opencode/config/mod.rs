//! Turning snapshots off or on in the global config, and respecting what the user has set.

mod document;

use std::cell::LazyCell;
use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use self::document::Document;
use super::OpenCode;
use super::database::{PENDING_REVERT, generations_in};
use crate::model::units::Size;
use crate::model::{AgentId, Notice, Place, Problem, Stat, if_found, outdated};
use crate::sqlite::{self, Schema};
use crate::sys::{self, FileExt, Open};

const ONLY_IN_V1: &str = "config.json";
/// The TOML file of the first releases.
const OLDEST_CONFIG: &str = "config";
const LARGEST_CONFIG: Size = Size(16_000_000);
fn hint(on: bool) -> String {
    format!("fix it, add \"snapshot\": {on} yourself, or pass --snapshots keep")
}

impl OpenCode {
    /// The file to turn snapshots `on` or off in, and what to say about that. Only `on` overrules the user's setting.
    pub(super) fn snapshot_setting(&self, precedes_start: bool, on: bool) -> Result<(Option<PathBuf>, Option<Notice>)> {
        let is_newer = LazyCell::new(|| self.may_be_newer());
        let unseen = || {
            let AgentId { name, title } = self.edition.id;
            let problem = Problem::new(format!(
                "snapshots stay on unless {title}'s own config says otherwise: its config folder is not shared here"
            ));
            let hint = format!(
                "mount it at .config/{name} in both containers; or set \"snapshot\": {on} there, and pass --snapshots keep"
            );
            Ok((None, Some(Notice::warning(problem.hint(hint)))))
        };
        // In 2.x this folder takes the place of the global one. 1.x reads both.
        let replacing = self.agents_variable("CONFIG_DIR", precedes_start).filter(|_| *is_newer);
        let Some(folder) = replacing.map(PathBuf::from).or(self.home.config.clone()) else { return unseen() };
        let mut winner = None;
        for file in self.edition.config_files.iter().map(|name| folder.join(name)) {
            let unusable = || Problem::new(format!("{} is left alone", file.display())).hint(hint(on));
            let Some(bytes) = read(&file).map_err(|error| explain(&error, unusable()))? else { continue };
            let is_read = !file.ends_with(ONLY_IN_V1) || !*is_newer;
            let document = Document::parse(&bytes).map_err(|error| explain(&error, unusable()))?;
            match &document.setting {
                Some(setting) if setting.is_off && !is_read => {}
                Some(_) if on => return Ok((document.needs_edit(on).then_some(file), None)),
                Some(setting) => {
                    let respected = format!("{} sets {}, which is respected", self.home.shown(&file), setting.text);
                    return Ok((None, (!setting.is_off).then(|| Notice::note(Problem::new(respected)))));
                }
                None => winner = winner.or(is_read.then_some(file)),
            }
        }
        // OpenCode makes its config folder at every start. One that only holds a mounted file is Docker's own.
        let holds_mount = || Place::root(&folder).list().is_ok_and(|all| all.iter().any(|file| file.stat.is_mount));
        let is_in_doubt = winner.is_none() && !precedes_start && self.home.is_data_apart();
        if is_in_doubt && (!folder.exists() || (holds_mount() && sys::is_fleeting(&folder))) {
            return unseen();
        }
        Ok((Some(winner.unwrap_or_else(|| folder.join(self.edition.file("json")))), None))
    }

    /// Whether OpenCode may be of a generation that ignores `config.json`. What that one reads, the older reads too.
    fn may_be_newer(&self) -> bool {
        let is_older = |connection: &rusqlite::Connection| {
            Ok(generations_in(&Schema::read(connection)?).iter().all(|generation| generation.reads_config_json))
        };
        let databases = self.databases();
        databases.is_empty() || !databases.iter().all(|path| sqlite::read(path, is_older).unwrap_or(false))
    }

    pub(super) fn undo_without_snapshots(&self) -> &'static str {
        let current = |connection: &rusqlite::Connection| Ok(generations_in(&Schema::read(connection)?).pop());
        let generation = self.databases().iter().find_map(|path| sqlite::read(path, current).ok()?);
        let reverts = generation.map(|generation| self.edition.reverts_in(generation));
        reverts.map_or("Undo then leaves the files as they are", |reverts| reverts.undo_without_snapshots)
    }

    /// The command that `run` starts gets our environment, whatever `--home` says.
    fn agents_variable(&self, ending: &str, precedes_start: bool) -> Option<OsString> {
        let name = &self.edition.variable(ending);
        if precedes_start { crate::sys::variable(name) } else { self.home.variable(name) }
    }

    /// In 2.x and in Kilo, Redo fails without snapshots, and what was undone stays lost.
    pub(super) fn require_no_pending_redo(&self) -> Result<()> {
        let reverting = |connection: &rusqlite::Connection| {
            let current = generations_in(&Schema::read(connection)?).pop();
            let current = current.filter(|generation| self.edition.reverts_in(generation).redo_needs_snapshots);
            let Some(table) = current.map(|generation| generation.sessions) else { return Ok(Vec::new()) };
            Ok(sqlite::strings(connection, &format!("SELECT id FROM {table} WHERE {PENDING_REVERT} LIMIT 1"), [])?)
        };
        for path in self.databases() {
            let unknown = || format!("{} may have a pending revert, whose Redo needs them", self.home.shown(&path));
            if let Some(id) = sqlite::read(&path, reverting).with_context(unknown)?.pop() {
                let problem = Problem::new(format!("{id} has a pending revert, whose Redo needs them"));
                bail!(problem.hint("Redo or send a prompt in that session; the next pass then turns them off"));
            }
        }
        Ok(())
    }

    /// Layers above the global one that do not let snapshots be `on`, or off. They are the user's, and are only read.
    pub(super) fn overriding_layers(&self, precedes_start: bool, on: bool) -> Vec<Notice> {
        let variable = |name| self.agents_variable(name, precedes_start);
        let added = variable("CONFIG_DIR").filter(|_| !self.may_be_newer()).map(PathBuf::from);
        let folders = self.edition.overriding_folders.iter().filter_map(|name| self.home.below(name)).chain(added);
        let names = || self.edition.config_files.iter().filter(|name| **name != ONLY_IN_V1);
        let files = folders.flat_map(|folder| names().map(move |name| folder.join(name)));
        let files = files.chain(variable("CONFIG").map(PathBuf::from));
        let layers = files.filter_map(|file| Some((self.home.shown(&file), read(&file).ok()??)));
        let inline =
            variable("CONFIG_CONTENT").map(|text| (self.edition.variable("CONFIG_CONTENT"), text.into_encoded_bytes()));
        let overrides = |(name, bytes): (String, Vec<u8>)| {
            let setting = Document::parse(&bytes).ok()?.setting.filter(|setting| setting.is_off == on)?;
            Some(Notice::note(Problem::new(format!("{name} sets {}, which overrides the global config", setting.text))))
        };
        layers.chain(inline).filter_map(overrides).collect()
    }

    pub(super) fn set_snapshots(&self, file: &Path, on: bool) -> Result<()> {
        let schema = self.edition.config_schema;
        let new_config = format!("{{\n  \"$schema\": \"{schema}\",\n  \"snapshot\": {on}\n}}\n");
        let edit = || -> Result<()> {
            let folder = file.parent().context("it has no folder")?;
            sys::create_dirs(folder, 0o755)?;
            self.mark_as_new(folder)?;
            let Some(old) = read(file)? else {
                return Ok(sys::replace(&Place::of_file(file), new_config.as_bytes(), 0o644)?);
            };
            let document = Document::parse(&old)?;
            ensure!(document.needs_edit(on), outdated("snapshots have been set there since"));
            let new = if old.is_empty() { new_config.into() } else { document.with_snapshots(on) };
            ensure!(
                Document::parse(&new)?.setting.is_some_and(|setting| setting.is_off != on),
                "the edit would not have worked"
            );
            write(file, old.len(), &new)
        };
        let unwritable =
            || Problem::new(format!("cannot write {}, so it is left alone", file.display())).hint(hint(on));
        edit().map_err(|error| {
            if crate::model::Refusal::behind(&error).is_some() { error } else { explain(&error, unwritable()).into() }
        })
    }

    /// Does what the agent does at a start that finds no setting, so that ours does not pass for an old user's.
    fn mark_as_new(&self, folder: &Path) -> Result<()> {
        let Some(mark) = self.edition.upgrade_mark.map(|name| folder.join(name)) else { return Ok(()) };
        let mut is_new = !mark.exists() && !folder.join(OLDEST_CONFIG).exists();
        for name in self.edition.config_files {
            is_new &= !Document::parse(&read(&folder.join(name))?.unwrap_or_default())?.has_settings;
        }
        if is_new {
            sys::replace(&Place::of_file(&mark), b"", 0o644)?;
        }
        Ok(())
    }
}

fn explain(cause: &anyhow::Error, problem: Problem) -> Problem {
    let cause = Problem::from(cause);
    Problem { message: format!("{}: {cause}", problem.message), hint: cause.hint.or(problem.hint) }
}

fn read(file: &Path) -> Result<Option<Vec<u8>>> {
    let Some(real) = if_found(file.canonicalize())? else {
        ensure!(!file.is_symlink(), "it is a link to {}, which is not here", file.read_link()?.display());
        return Ok(None);
    };
    let mut bytes = Vec::new();
    Place::of_file(&real).open()?.take(LARGEST_CONFIG.0 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= LARGEST_CONFIG.0, "it is larger than {LARGEST_CONFIG}");
    Ok(Some(bytes))
}

fn write(file: &Path, old_len: usize, new: &[u8]) -> Result<()> {
    let real = file.canonicalize()?;
    let stat = Stat::of(&real)?;
    if stat.mode & 0o222 == 0 {
        bail!("it is read-only");
    }
    // As root, a user's link must not lead us to write a file that is not theirs.
    ensure!(!sys::leads_to_another_user(file)?, "it is a link to another user's file");
    let place = Place::of_file(&real);
    // A file that may not be written is not replaced either.
    place.open_as(Open::Write)?;
    let is_replaceable = stat.links == 1 && !stat.is_mount;
    match is_replaceable.then(|| sys::replace(&place, new, stat.mode)) {
        None => {}
        Some(Err(error)) if sys::needs_writing_in_place(&error) => {}
        Some(replaced) => return Ok(replaced?),
    }
    // A mounted or hard-linked file has to keep its inode. Spaces at its end secure the room and keep it valid,
    // so the one write that follows cannot run out of disk halfway.
    let (open, spaces) = (place.open_as(Open::Write)?, vec![b' '; new.len().abs_diff(old_len)]);
    if new.len() > old_len {
        open.write_all_at(&spaces, old_len as u64)?;
        open.write_all_at(new, 0)?;
    } else {
        open.write_all_at(&[new, &spaces].concat(), 0)?;
        open.set_len(new.len() as u64)?;
    }
    Ok(sys::sync(&open)?)
}
