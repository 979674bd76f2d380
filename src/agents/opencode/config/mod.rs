//! Turning snapshots off or on in the global config, and respecting what the user has set.

mod document;
pub mod setting;

use std::ffi::OsString;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use self::document::Document;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::{Db, generations_in};
use crate::agents::opencode::snapshots::reverts;
use crate::model::units::Size;
use crate::model::{Place, Problem, Stat, if_found, outdated};
use crate::sqlite::{self, Schema};
use crate::sys::{self, AtomicFile, FileExt, Open, Permissions};

const ONLY_IN_V1: &str = "config.json";
/// The TOML file of the first releases.
const OLDEST_CONFIG: &str = "config";
const LARGEST_CONFIG: Size = Size(16_000_000);
fn hint(on: bool) -> String {
    format!("fix it, add \"snapshot\": {on} yourself, or pass --snapshots keep")
}

/// Whether OpenCode may be of a generation that ignores `config.json`. What that one reads, the older reads too.
pub fn may_be_newer(install: &Install) -> bool {
    let is_older = |connection: &rusqlite::Connection| {
        Ok(generations_in(&Schema::read(connection)?).iter().all(|generation| generation.reads_config_json))
    };
    let databases = install.databases();
    databases.is_empty() || !databases.iter().all(|path| sqlite::read(path, is_older).unwrap_or(false))
}

/// The command that `run` starts gets our environment, whatever `--home` says.
pub fn agents_variable(install: &Install, ending: &str, precedes_start: bool) -> Option<OsString> {
    let name = &install.edition.variable(ending);
    if precedes_start { crate::sys::variable(name) } else { install.home.variable(name) }
}

/// In 2.x and in Kilo, Redo fails without snapshots, and the files that were undone stay so.
pub fn require_no_pending_redo(install: &Install) -> Result<()> {
    let reverting = |connection: &rusqlite::Connection| {
        let current = generations_in(&Schema::read(connection)?).pop();
        if !current.is_some_and(|generation| install.edition.reverts_in(generation).redo_needs_snapshots) {
            return Ok(Vec::new());
        }
        let db = Db::recognise(connection)?;
        reverts::needing_store(&db, db.current(), &install.data, None)
    };
    for path in install.databases() {
        let unknown = || format!("{} may have a pending revert, whose Redo needs them", install.home.shown(&path));
        if let Some(revert) = sqlite::read(&path, reverting).with_context(unknown)?.first() {
            let problem = Problem::new(format!("{} has a pending revert, whose Redo needs them", revert.session));
            bail!(problem.hint("Redo or send a prompt in that session; the next pass then turns them off"));
        }
    }
    Ok(())
}

pub fn set_snapshots(install: &Install, file: &Path, on: bool) -> Result<()> {
    let schema = install.edition.config_schema;
    let new_config = format!("{{\n  \"$schema\": \"{schema}\",\n  \"snapshot\": {on}\n}}\n");
    let edit = || -> Result<()> {
        let folder = file.parent().context("it has no folder")?;
        require_editable(install.home.dir.as_deref(), file)?;
        sys::create_dirs(folder, 0o755)?;
        mark_as_new(install, folder)?;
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
    edit().map_err(|error| match crate::model::Refusal::behind(&error) {
        Some(_) => error,
        None => explain(&error, unwritable(file, on)).into(),
    })
}

/// Does what the agent does at a start that finds no setting, so that ours does not pass for an old user's.
fn mark_as_new(install: &Install, folder: &Path) -> Result<()> {
    let Some(mark) = install.edition.upgrade_mark.map(|name| folder.join(name)) else { return Ok(()) };
    let mut is_new = !mark.exists() && !folder.join(OLDEST_CONFIG).exists();
    for name in install.edition.config_files {
        is_new &= !Document::parse(&read(&folder.join(name))?.unwrap_or_default())?.has_settings;
    }
    if is_new {
        sys::replace(&Place::of_file(&mark), b"", 0o644)?;
    }
    Ok(())
}

fn unwritable(file: &Path, on: bool) -> Problem {
    Problem::new(format!("cannot write {}, so it is left alone", file.display())).hint(hint(on))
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

/// Fails if we may not write the file or, where there is none yet, make it. It changes nothing.
fn require_editable(home: Option<&Path>, file: &Path) -> Result<()> {
    sys::require_no_foreign_link(home, file)?;
    let Some(real) = if_found(file.canonicalize())? else {
        let folder = file.ancestors().find(|folder| folder.exists()).context("it has no folder")?;
        ensure!(folder.is_dir(), "{} is no folder", folder.display());
        return Ok(sys::require_writable(folder)?);
    };
    ensure!(Stat::of(&real)?.mode & 0o222 != 0, "it is read-only");
    Ok(sys::require_writable(&real)?)
}

/// Says no, and changes nothing, if a new file cannot have all the permissions of the old one. With more readers it
/// would leak API keys, and with fewer the agent might not start.
fn replace_for_the_same_readers(place: &Place, new: &[u8]) -> std::io::Result<bool> {
    let permissions = Permissions::of(&place.open()?)?;
    let Some(draft) = AtomicFile::exactly_like(place, &permissions)? else { return Ok(false) };
    draft.file.write_all_at(new, 0)?;
    draft.commit()?;
    Ok(true)
}

fn write(file: &Path, old_len: usize, new: &[u8]) -> Result<()> {
    let real = file.canonicalize()?;
    let stat = Stat::of(&real)?;
    let place = Place::of_file(&real);
    // A file that may not be written is not replaced either.
    place.open_as(Open::Write)?;
    if stat.links == 1 && !stat.is_mount {
        match replace_for_the_same_readers(&place, new) {
            Ok(true) => return Ok(()),
            Ok(false) => {}
            Err(error) if sys::needs_writing_in_place(&error) => {}
            Err(error) => return Err(error.into()),
        }
    }
    // The file has to keep its inode. Spaces at its end secure the room and keep it valid,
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

/// Fails if a pending Redo needs snapshots, or if `file` cannot be edited.
pub fn require_may_turn_off(install: &Install, file: &Path) -> Result<()> {
    require_no_pending_redo(install).map_err(|error| outdated(Problem::from(&error).message))?;
    require_editable(install.home.dir.as_deref(), file).map_err(|error| explain(&error, unwritable(file, false)))?;
    Ok(())
}
