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
use super::{Dir, give_to_owner, is_denied, is_root};
use crate::model::names::is_volume_or_backup;
use crate::model::{Failure, Kind, Problem, Stat};
use crate::sys::facts::OwnerFact;
use crate::sys::permissions::is_private;
use crate::sys::{Open, ROOT_ID, TEMPORARY_PREFIX, create_dirs, require_no_foreign_link, resolved};

/// The id of the group `nogroup`, which owns nothing.
const NO_GROUP: u32 = 65534;

/// The user whose rights root takes on to work on a home.
#[derive(Clone, Copy, Debug)]
pub struct HomeOwner {
    user: u32,
    /// The group of the folder by which the user was found.
    group: u32,
}

impl HomeOwner {
    /// Finds the user that root has to become for this home. Returns `None` if this process is not root, or if the
    /// home is root's own.
    ///
    /// When Docker creates the folders above a mount, they belong to root. So if the home folder is root's, the owner
    /// is whoever owns the `agent_paths`, which are the folders and databases of the agents.
    pub fn find(home: &Path, agent_paths: impl FnOnce() -> Vec<PathBuf>) -> Result<Option<Self>> {
        if !is_root() {
            return Ok(None);
        }
        require_no_foreign_link(None, home)?;
        let Ok(folder) = Stat::of(home) else { return Ok(None) };
        let (user, group) = folder.owner;
        if user != ROOT_ID {
            return Ok(Some(Self { user, group }));
        }
        Self::of_agent_paths(home, &agent_paths())
    }

    /// The one user other than root who owns these paths in the home. It is an error if there are several.
    fn of_agent_paths(home: &Path, paths: &[PathBuf]) -> Result<Option<Self>> {
        let mut owners = Vec::new();
        for path in paths {
            if let Some(owner) = Self::first_on_the_way(home, path) {
                owners.push(owner);
            } else if path.is_file() {
                // Root owns this database and every folder above it, so the agent runs as root.
                return Ok(None);
            }
        }
        let Some(first) = owners.first() else { return Ok(None) };
        if let Some(other) = owners.iter().find(|other| other.user != first.user) {
            let home = home.to_owned();
            bail!(Problem::of(OwnerFact::SeveralOwners { home, first_user: first.user, second_user: other.user }));
        }
        Ok(Some(*first))
    }

    /// The first owner other than root on the way from `home` to `path`.
    fn first_on_the_way(home: &Path, path: &Path) -> Option<Self> {
        let step = steps(home, path).into_iter().find(|step| step.metadata.uid() != ROOT_ID)?;
        Some(Self { user: step.metadata.uid(), group: step.metadata.gid() })
    }

    pub fn user(&self) -> u32 {
        self.user
    }

    /// Creates the janitor's `folder` in the home and gives it to the owner, if only root can create it there.
    pub fn provide_inside(&self, home: &Path, folder: &Path) -> Result<()> {
        if Stat::of(home)?.user() != ROOT_ID || Self::first_on_the_way(home, folder).is_some() {
            return Ok(());
        }
        self.create_and_hand_over(folder).with_context(|| Failure::CannotGiveToUser {
            folder: folder.display().to_string(),
            user: self.user.to_string(),
        })
    }

    fn create_and_hand_over(&self, folder: &Path) -> Result<()> {
        create_dirs(folder, 0o700)?;
        self.hand_over(&Dir::open(folder)?)
    }

    /// Makes `folder` a private folder of the owner. Its parent is outside the home, and all homes share it.
    pub fn provide_outside(&self, folder: &Path) -> Result<()> {
        // Only a link that root has made is followed.
        let is_roots_link = folder.symlink_metadata().is_ok_and(|link| link.is_symlink() && link.uid() == ROOT_ID);
        let real_folder = if is_roots_link { resolved(folder) } else { folder.to_owned() };
        self.provide_in_shared_folder(&real_folder).with_context(|| Failure::CannotGiveToUser {
            folder: folder.display().to_string(),
            user: self.user.to_string(),
        })
    }

    fn provide_in_shared_folder(&self, folder: &Path) -> Result<()> {
        let shared = folder.parent().context("it has no name")?;
        let name = folder.file_name().context("it has no name")?;
        create_traversable_dirs(shared)?;
        let shared_dir = Dir::open(shared)?;
        let dir = shared_dir.make_child(name, 0o700)?;
        let present_owner = dir.stat_self()?.user();
        if present_owner != self.user {
            // A folder that root has made, now or earlier, belongs to root or to the owner of the shared folder.
            let is_unclaimed = present_owner == ROOT_ID || present_owner == shared_dir.stat_self()?.user();
            ensure!(is_unclaimed, Problem::of(OwnerFact::FolderIsTaken { user: present_owner }));
            if let Some(name) = dir.names()?.into_iter().find(|name| !is_janitor_file(name)) {
                bail!(Problem::of(OwnerFact::FolderHasForeignFile { name }));
            }
            self.hand_over(&dir)?;
        }
        // Users may be let through the shared folder only if they can then reach nothing but their own folder.
        if holds_only_private_folders(&shared_dir)? {
            allow_traversal(shared)?;
        }
        Ok(())
    }

    /// Makes the folder private, and gives it and everything below it to the owner.
    ///
    /// The folder itself changes hands last. That keeps the user out of it meanwhile, and after a kill the next run
    /// sees that the work is unfinished.
    fn hand_over(&self, dir: &Dir) -> Result<()> {
        set_mode(dir.as_file(), 0o700)?;
        let owner = (self.user, self.group);
        for name in dir.names()? {
            let entry = dir.stat(&name)?;
            if entry.kind == Kind::Folder && !entry.is_mount {
                self.hand_over(&dir.child(&name)?)?;
            } else if entry.kind == Kind::File {
                let file = dir.file(&name, Open::Read)?;
                // A file with a second hard link may be anybody's file from anywhere, so it is not given away.
                if Stat::of_open(&file)?.links == 1 {
                    give_to_owner(&file, owner)?;
                }
            }
        }
        give_to_owner(dir, owner)?;
        dir.sync()?;
        Ok(())
    }

    /// Switches every thread of this process to the owner's user and groups, with no way back to root.
    pub fn assume(&self) -> Result<()> {
        if let Err(error) = self.set_ids() {
            bail!(Problem::of(OwnerFact::CannotSwitchUser { user: self.user, error }));
        }
        // SAFETY: the call takes a plain number.
        let is_root_again = unsafe { libc::setuid(ROOT_ID) } == 0;
        ensure!(!is_root_again, "root's rights cannot be given up here, because the capabilities are kept");
        Ok(())
    }

    /// Sets the supplementary groups, the group and the user. The user goes last, as only root may set the others.
    fn set_ids(&self) -> io::Result<()> {
        let group = self.set_supplementary_groups()?;
        // SAFETY: the call takes a plain number.
        checked(unsafe { libc::setgid(group) })?;
        // SAFETY: the call takes a plain number.
        checked(unsafe { libc::setuid(self.user) })
    }

    /// Sets the supplementary groups of this process, and returns the primary group that goes with them.
    fn set_supplementary_groups(&self) -> io::Result<u32> {
        // SAFETY: no other thread looks users up, so the entry stays as it is while it is in use here.
        let account = unsafe { libc::getpwuid(self.user).as_ref() };
        if let Some(account) = account {
            // A user whom this system knows gets the same groups as after a login.
            let group = account.pw_gid;
            // SAFETY: the name ends in a zero.
            checked(unsafe { libc::initgroups(account.pw_name, group as _) })?;
            return Ok(group);
        }
        // Any other user gets the group of the home, but never root's group, which `chown USER` leaves behind.
        let group = if self.group == ROOT_ID { NO_GROUP } else { self.group };
        // SAFETY: the list has exactly the one group that the count says.
        checked(unsafe { libc::setgroups(1, &raw const group) })?;
        Ok(group)
    }

    /// Fails if the owner may not pass through a folder on the way to `path`. Call this after [`Self::assume`].
    pub fn require_way_to(&self, path: &Path) -> Result<()> {
        for step in steps(Path::new("/"), path) {
            if step.metadata.is_dir() && is_denied(&step.path, Access::EXEC_OK) {
                let path = path.to_owned();
                bail!(Problem::of(OwnerFact::Unreachable { user: self.user, path, closed_folder: step.path }));
            }
        }
        Ok(())
    }
}

/// Converts the return value of a C function that returns zero on success.
fn checked(returned: libc::c_int) -> io::Result<()> {
    if returned == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Whether this is the name of a temporary file, an archive volume, a backup, or the WAL of a backup.
fn is_janitor_file(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    name.starts_with(TEMPORARY_PREFIX) || is_volume_or_backup(name.trim_end_matches("-wal"))
}

fn holds_only_private_folders(dir: &Dir) -> io::Result<bool> {
    for name in dir.each_name()? {
        let entry = dir.stat(&name?);
        let is_private_folder = entry.is_ok_and(|entry| entry.kind == Kind::Folder && is_private(entry.mode));
        if !is_private_folder {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Creates a folder and its missing parents, so that every user can pass through those that are new.
fn create_traversable_dirs(folder: &Path) -> io::Result<()> {
    let missing: Vec<&Path> = folder.ancestors().take_while(|ancestor| !ancestor.exists()).collect();
    create_dirs(folder, 0o755)?;
    // The umask may have taken the rights of other users out of that mode.
    for created in missing {
        allow_traversal(created)?;
    }
    Ok(())
}

/// Lets every user pass through the folder. Who may list it does not change.
fn allow_traversal(folder: &Path) -> io::Result<()> {
    const GROUP_MAY_TRAVERSE: u32 = 0o010;
    const OTHERS_MAY_TRAVERSE: u32 = 0o001;

    let folder = File::open(folder)?;
    let mode = folder.metadata()?.mode();
    if mode & OTHERS_MAY_TRAVERSE != 0 {
        return Ok(());
    }
    folder.set_permissions(Permissions::from_mode(mode | GROUP_MAY_TRAVERSE | OTHERS_MAY_TRAVERSE))
}
