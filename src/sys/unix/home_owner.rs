//! How root works on one of many homes with the rights of its owner, and with no others.

use std::ffi::OsStr;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::Access;

use super::links::steps;
use super::permissions::set_mode;
use super::{Dir, adopt, is_root};
use crate::model::names::is_volume_or_backup;
use crate::model::{Kind, Problem, Stat};
use crate::sys::permissions::is_private;
use crate::sys::{DRAFT_PREFIX, Open, create_dirs, require_no_foreign_link, resolved};

/// The group that owns nothing.
const NO_GROUP: u32 = 65534;

#[derive(Clone, Copy, Debug)]
pub struct HomeOwner {
    user: u32,
    /// That of the folder by which the user was found.
    group: u32,
}

impl HomeOwner {
    /// Whom root has to become for this home. `None` if this is not root, or if the home is root's own.
    ///
    /// Docker makes the folders above a mount for root. In a home of root's, the owner is therefore whoever has
    /// `agent_paths`, the folders and databases of the agents.
    pub fn find(home: &Path, agent_paths: impl FnOnce() -> Vec<PathBuf>) -> Result<Option<Self>> {
        if !is_root() {
            return Ok(None);
        }
        require_no_foreign_link(None, home)?;
        let Ok(folder) = Stat::of(home) else { return Ok(None) };
        let (user, group) = folder.owner;
        if user != 0 {
            return Ok(Some(Self { user, group }));
        }
        let mut owners = Vec::new();
        for path in agent_paths() {
            match Self::first_on_the_way(home, &path) {
                Some(owner) => owners.push(owner),
                // A database that only root has a say in: the agent runs as root.
                None if path.is_file() => return Ok(None),
                None => {}
            }
        }
        let Some(first) = owners.first() else { return Ok(None) };
        if let Some(other) = owners.iter().find(|other| other.user != first.user) {
            let what = format!("{} has files of user {} and of user {}", home.display(), first.user, other.user);
            bail!(Problem::new(what).hint("`chown -R` it to the user that the agent runs as"));
        }
        Ok(Some(*first))
    }

    fn first_on_the_way(home: &Path, path: &Path) -> Option<Self> {
        let step = steps(home, path).into_iter().find(|step| step.found.uid() != 0)?;
        Some(Self { user: step.found.uid(), group: step.found.gid() })
    }

    pub fn user(&self) -> u32 {
        self.user
    }

    /// Gives the owner the janitor's folder in the home, if it lies where only root can make it.
    pub fn provide_inside(&self, home: &Path, folder: &Path) -> Result<()> {
        if Stat::of(home)?.owner.0 != 0 || Self::first_on_the_way(home, folder).is_some() {
            return Ok(());
        }
        let provide = || -> Result<()> {
            create_dirs(folder, 0o700)?;
            self.hand_over(&Dir::open(folder)?)
        };
        provide().with_context(|| format!("cannot give {} to user {}", folder.display(), self.user))
    }

    /// Makes `folder` the owner's private one, in a folder that all homes share.
    pub fn provide_outside(&self, folder: &Path) -> Result<()> {
        let is_roots_link = folder.symlink_metadata().is_ok_and(|found| found.is_symlink() && found.uid() == 0);
        let real = if is_roots_link { resolved(folder) } else { folder.to_owned() };
        let provide = || -> Result<()> {
            let (shared, name) = real.parent().zip(real.file_name()).context("it has no name")?;
            let missing: Vec<&Path> = shared.ancestors().take_while(|above| !above.exists()).collect();
            create_dirs(shared, 0o755)?;
            // The umask may have closed them.
            for made in missing {
                open_for_passing(made)?;
            }
            let shared_dir = Dir::open(shared)?;
            let dir = shared_dir.make_child(name, 0o700)?;
            let present_owner = dir.stat_self()?.owner.0;
            if present_owner != self.user {
                let is_unclaimed = present_owner == 0 || present_owner == shared_dir.stat_self()?.owner.0;
                let taken = Problem::new(format!("it belongs to user {present_owner}"));
                ensure!(is_unclaimed, taken.hint("move it away, or `chown -R` it if it is this home's"));
                if let Some(stranger) = dir.names()?.into_iter().find(|name| !is_ours(name)) {
                    let mixed = Problem::new(format!("it holds {}, which is not the janitor's", stranger.display()));
                    bail!(mixed.hint("name a folder that is only for the janitor"));
                }
                self.hand_over(&dir)?;
            }
            if holds_only_private_folders(&shared_dir)? {
                open_for_passing(shared)?;
            }
            Ok(())
        };
        provide().with_context(|| format!("cannot give {} to user {}", folder.display(), self.user))
    }

    /// The folder goes last, so that it stays closed meanwhile, and so that a killed attempt is taken up again.
    fn hand_over(&self, dir: &Dir) -> Result<()> {
        set_mode(dir.as_file(), 0o700)?;
        let owner = (self.user, self.group);
        for name in dir.names()? {
            let found = dir.stat(&name)?;
            if found.kind == Kind::Folder && !found.is_mount {
                self.hand_over(&dir.child(&name)?)?;
            } else if found.kind == Kind::File {
                let file = dir.file(&name, Open::Read)?;
                // A second name may be anywhere, and be anybody's file.
                if Stat::of_open(&file)?.links == 1 {
                    adopt(&file, owner)?;
                }
            }
        }
        adopt(dir, owner)?;
        Ok(dir.sync()?)
    }

    /// Gives up root's user and groups for good, in every thread.
    pub fn assume(&self) -> Result<()> {
        let hint = "let the janitor keep the capabilities SETUID and SETGID, or run it as that user with --home";
        if let Err(error) = self.set_ids() {
            bail!(Problem::new(format!("cannot work as user {}: {error}", self.user)).hint(hint));
        }
        // SAFETY: the call takes a plain number.
        let is_root_again = unsafe { libc::setuid(0) } == 0;
        ensure!(!is_root_again, "root's rights cannot be given up here, because the capabilities are kept");
        Ok(())
    }

    /// A user whom this system knows gets the groups of a login. Any other gets the group of the home, unless that is
    /// root's, which `chown USER` leaves behind.
    fn set_ids(&self) -> io::Result<()> {
        let checked = |returned: libc::c_int| if returned == 0 { Ok(()) } else { Err(io::Error::last_os_error()) };
        // SAFETY: no other thread looks users up, so the entry stays as it is while it is in use here.
        let account = unsafe { libc::getpwuid(self.user).as_ref() };
        let group = match account {
            Some(account) => account.pw_gid,
            None if self.group == 0 => NO_GROUP,
            None => self.group,
        };
        match account {
            // SAFETY: the name ends in a zero.
            Some(account) => checked(unsafe { libc::initgroups(account.pw_name, group as _) })?,
            // SAFETY: the list has the one group that is announced.
            None => checked(unsafe { libc::setgroups(1, &raw const group) })?,
        }
        // SAFETY: the call takes a plain number.
        checked(unsafe { libc::setgid(group) })?;
        // SAFETY: the call takes a plain number.
        checked(unsafe { libc::setuid(self.user) })
    }

    /// After [`Self::assume`]: fails if a folder above `path` is closed to the owner.
    pub fn require_way_to(&self, path: &Path) -> Result<()> {
        let is_closed = |folder: &Path| rustix::fs::access(folder, Access::EXEC_OK) == Err(rustix::io::Errno::ACCESS);
        let way = steps(Path::new("/"), path);
        let Some(closed) = way.iter().find(|step| step.found.is_dir() && is_closed(&step.path)) else { return Ok(()) };
        let closed = closed.path.display();
        let what = format!("user {}, who owns the home, cannot reach {}", self.user, path.display());
        bail!(Problem::new(what).hint(format!("let users pass through {closed}, as with `chmod go+x`")))
    }
}

fn is_ours(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    name.starts_with(DRAFT_PREFIX) || is_volume_or_backup(name.trim_end_matches("-wal"))
}

/// Then a user who passes through it finds nothing but their own folder open.
fn holds_only_private_folders(dir: &Dir) -> io::Result<bool> {
    for name in dir.each_name()? {
        let found = dir.stat(&name?);
        if !found.is_ok_and(|found| found.kind == Kind::Folder && is_private(found.mode)) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Lets everybody reach what they know the name of. Listing it stays as it was.
fn open_for_passing(folder: &Path) -> io::Result<()> {
    let folder = File::open(folder)?;
    let mode = folder.metadata()?.mode();
    if mode & 0o001 != 0 {
        return Ok(());
    }
    folder.set_permissions(Permissions::from_mode(mode | 0o011))
}
