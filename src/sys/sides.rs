//! Telling on which side of a shared folder an agent ran.
//!
//! Docker Desktop, WSL2, NFS and SMB show one folder to two kernels. Neither locks nor shared memory can be relied on
//! to cross from one to the other.

use std::path::{Path, PathBuf};

use super::{SYSTEM, System};
use crate::model::Stat;

/// Whether a process ran under the same kernel as this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    This,
    Other,
    Unknown,
}

/// What the mount table says about a shared folder.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// The folder's path on the host that shares it, or the end of that path.
    pub path: Option<PathBuf>,
    /// The host is a Mac or runs Windows.
    pub is_from_desktop: bool,
    /// The folder is a network mount whose locks do not leave this machine.
    pub keeps_locks_here: bool,
}

/// Whether a process whose locks we do not see could be using the path.
///
/// On macOS and Windows that is always so, because any local folder can be shared with the virtual machine that runs
/// the containers.
pub fn may_be_shared(path: &Path) -> bool {
    SYSTEM != System::Linux || super::untrusted_locks(path).is_some()
}

/// The side of an agent that saw its config folder at the path `seen`.
///
/// `config` and `data` are the paths at which we see the agent's config and data folders.
pub fn side_of(seen: &str, config: Option<&Path>, data: &Path) -> Side {
    let is_same_folder = config.is_some_and(|config| is_same_folder(Path::new(seen), config));
    if SYSTEM == System::Linux {
        return side_from_linux(seen, is_same_folder, &super::origin_of(data));
    }
    let is_on_local_disk = super::untrusted_locks(data).is_none();
    let is_path_of_this_system = is_same_folder || (SYSTEM == System::Windows && is_windows_path(seen));
    if is_on_local_disk && is_path_of_this_system {
        return Side::This;
    }
    if is_same_folder {
        // The share's server, or another of its clients, may have the same path as we do.
        return Side::Unknown;
    }
    Side::Other
}

fn is_same_folder(seen: &Path, ours: &Path) -> bool {
    if seen == ours {
        return true;
    }
    let Ok(seen) = Stat::of(seen) else { return false };
    let Ok(ours) = Stat::of(ours) else { return false };
    seen.id == ours.id
}

/// Decides the side for a janitor that runs on Linux, which may be in a container or in WSL.
fn side_from_linux(seen: &str, is_same_folder: bool, origin: &Origin) -> Side {
    if is_windows_path(seen) || is_mac_path(seen) || is_path_on_host(seen, origin) {
        return Side::Other;
    }
    if origin.keeps_locks_here {
        return Side::Unknown;
    }
    if is_same_folder {
        return Side::This;
    }
    if is_windows_drive_in_wsl(seen) {
        return Side::Other;
    }
    // Another container shares our kernel. The official image has its home in /root, and on a Mac or on Windows only
    // containers have Linux paths.
    let is_in_container = seen.starts_with("/root/") || origin.is_from_desktop;
    if is_in_container { Side::This } else { Side::Unknown }
}

/// Whether the path begins with a backslash or a drive letter.
fn is_windows_path(path: &str) -> bool {
    path.starts_with('\\') || path.as_bytes().get(1) == Some(&b':')
}

fn is_mac_path(path: &str) -> bool {
    path.starts_with("/Users/") || path.starts_with("/Volumes/")
}

/// Whether the path begins like `/mnt/c/`.
fn is_windows_drive_in_wsl(path: &str) -> bool {
    path.strip_prefix("/mnt/").is_some_and(|rest| rest.as_bytes().get(1) == Some(&b'/'))
}

/// Whether the config folder `seen` is in the same home as the data folder that a Linux host shares with us.
fn is_path_on_host(seen: &str, origin: &Origin) -> bool {
    if origin.is_from_desktop {
        return false;
    }
    let Some(shared_path) = &origin.path else { return false };
    let Some((home, agent)) = seen.rsplit_once("/.config/") else { return false };
    let data = Path::new(home).join(".local/share").join(agent);
    data.ends_with(shared_path)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ON_LINUX_HOST: &str = "/home/ana/.config/opencode";

    fn shared_from(path: &str) -> Origin {
        Origin { path: Some(path.into()), ..Origin::default() }
    }

    #[test]
    fn a_desktops_own_paths_are_the_other_side_even_where_a_container_repeats_them() {
        for seen in [r"C:\Users\ana\.config\opencode", r"\\nas\ana\.config\opencode", "/Users/ana/.config/opencode"] {
            assert_eq!(side_from_linux(seen, true, &Origin::default()), Side::Other, "{seen}");
        }
    }

    #[test]
    fn the_path_that_the_host_shares_is_the_other_side() {
        for shared in ["/home/ana/.local/share/opencode", "ana/.local/share/opencode"] {
            assert_eq!(side_from_linux(ON_LINUX_HOST, true, &shared_from(shared)), Side::Other, "{shared}");
        }
        let of_root = shared_from("/root/.local/share/opencode");
        assert_eq!(side_from_linux("/root/.config/opencode", false, &of_root), Side::Other);
    }

    #[test]
    fn another_linux_path_is_a_container_only_on_evidence() {
        let from_linux = shared_from("/srv/agent/.local/share/opencode");
        let from_desktop = Origin { is_from_desktop: true, ..Origin::default() };
        assert_eq!(side_from_linux(ON_LINUX_HOST, false, &from_linux), Side::Unknown);
        assert_eq!(side_from_linux(ON_LINUX_HOST, true, &from_linux), Side::This);
        assert_eq!(side_from_linux("/root/.config/opencode", false, &from_linux), Side::This);
        assert_eq!(side_from_linux(ON_LINUX_HOST, false, &from_desktop), Side::This);
        assert_eq!(side_from_linux("/mnt/c/ana/.config/opencode", false, &from_desktop), Side::Other);
    }

    #[test]
    fn where_locks_stay_on_each_machine_the_same_path_proves_nothing() {
        let origin = Origin { keeps_locks_here: true, ..Origin::default() };
        assert_eq!(side_from_linux(ON_LINUX_HOST, true, &origin), Side::Unknown);
    }
}
