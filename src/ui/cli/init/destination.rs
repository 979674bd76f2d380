//! The policy file that `init` writes: where it is, what it holds now, and the guards on writing it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::engine::Janitor;
use crate::model::text::shell_word;
use crate::model::{Place, Problem};
use crate::sys::{self, Saved};
use crate::ui::cli::{Options, settings};
use crate::ui::wording::text;

pub struct Destination {
    pub path: PathBuf,
    /// What the file holds. It is empty if there is none.
    pub existing: String,
}

impl Destination {
    /// The file that a later command with the same options reads.
    pub fn find(options: &Options, janitor: &Janitor) -> Result<Self> {
        let Some(path) = settings::file_in_effect(options, janitor.home.dir.as_deref()) else {
            bail!(Problem::from(text!("init-no-home")));
        };
        let path = std::path::absolute(path)?;
        sys::require_no_foreign_link(janitor.home.dir.as_deref(), &path)?;
        if janitor.require_lasting(Saved::Page, &path).is_err() {
            let instead = shell_word(&janitor.home.own.join("policy.toml").to_string_lossy());
            bail!(Problem::from(text!("init-would-vanish", file = path, instead)));
        }
        let existing = read(&path)?;
        Ok(Self { path, existing })
    }

    pub fn has_policy(&self) -> bool {
        !self.existing.trim().is_empty()
    }

    /// Fails if every later pass would refuse the file for naming this folder.
    pub fn require_may_name(&self, folder: &Path, janitor: &Janitor) -> Result<()> {
        let Some(home) = &janitor.home.dir else { return Ok(()) };
        let is_another_users = self.path.starts_with(home) && !sys::belongs_to_this_user(home);
        if is_another_users && !sys::resolved(folder).starts_with(sys::resolved(home)) {
            bail!(Problem::from(text!("init-path-of-other-user", folder)));
        }
        Ok(())
    }

    /// Writes the file in one step, and reads it back. A link to it stays a link.
    pub fn write(&self, policy: &str) -> Result<()> {
        let file = &self.path;
        // The question may have been open for a long time.
        ensure!(read(file)? == self.existing, Problem::from(text!("init-file-changed", file)));
        let target = Place::of_file(&sys::resolved(file));
        sys::create_dirs(target.root_path(), sys::less_umask(0o755))
            .and_then(|()| sys::replace(&target, policy.as_bytes(), sys::less_umask(0o644)))
            .with_context(|| format!("cannot write {}", file.display()))?;
        ensure!(read(file)? == policy, Problem::from(text!("init-not-read-back", file)));
        Ok(())
    }
}

fn read(file: &Path) -> Result<String> {
    Ok(sys::read_settings(file, |text| Ok(text.to_owned()))?.unwrap_or_default())
}
