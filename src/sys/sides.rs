//! The two sides of a shared folder. Docker Desktop, WSL2, NFS and SMB show one folder to two kernels, and neither
//! locks nor shared memory can be relied on to cross between them.

use std::path::{Path, PathBuf};

use super::{SYSTEM, System};
use crate::model::Stat;

/// Where a process ran, seen from this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    This,
    Other,
    Unknown,
}

/// What the table of mounts says about a shared folder.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// The folder's path on the side that shares it, or the end of that path.
    pub path: Option<PathBuf>,
    /// It comes from a Mac or from Windows.
    pub is_from_desktop: bool,
    /// It is a network mount whose locks do not leave this machine.
    pub keeps_locks_here: bool,
}

/// Whether a process whose locks we do not see could be using the path. A Mac or Windows shows any folder of its own
/// disk to the virtual machine of its containers.
pub fn may_be_shared(path: &Path) -> bool {
    SYSTEM != System::Linux || super::untrusted_locks(path).is_some()
}

/// The side of an agent that saw its config folder at `seen`. We see that at `config`, and its data at `data`.
pub fn side_of(seen: &str, config: Option<&Path>, data: &Path) -> Side {
    let is_same_folder = config.is_some_and(|config| is_same_folder(Path::new(seen), config));
    let is_trusted = super::untrusted_locks(data).is_none();
    match SYSTEM {
        System::Linux => side_from_linux(seen, is_same_folder, &super::origin_of(data)),
        _ if is_same_folder && is_trusted => Side::This,
        System::Windows if is_windows_path(seen) && is_trusted => Side::This,
        // The share's server, or another of its clients, may have the same path.
        _ if is_same_folder => Side::Unknown,
        _ => Side::Other,
    }
}

fn is_same_folder(seen: &Path, ours: &Path) -> bool {
    seen == ours || matches!((Stat::of(seen), Stat::of(ours)), (Ok(seen), Ok(ours)) if seen.id == ours.id)
}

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
    // The official image has its home in /root, and a desktop has no Linux paths but those of its containers.
    if seen.starts_with("/root/") || origin.is_from_desktop { Side::This } else { Side::Unknown }
}

fn is_windows_path(path: &str) -> bool {
    path.starts_with('\\') || path.as_bytes().get(1) == Some(&b':')
}

fn is_mac_path(path: &str) -> bool {
    path.starts_with("/Users/") || path.starts_with("/Volumes/")
}

fn is_windows_drive_in_wsl(path: &str) -> bool {
    path.strip_prefix("/mnt/").is_some_and(|rest| rest.as_bytes().get(1) == Some(&b'/'))
}

/// Whether the data folder beside that config folder is the very one that the host shares with us.
fn is_path_on_host(seen: &str, origin: &Origin) -> bool {
    let Some(shared) = origin.path.as_ref().filter(|_| !origin.is_from_desktop) else { return false };
    let Some((home, agent)) = seen.rsplit_once("/.config/") else { return false };
    let data = Path::new(home).join(".local/share").join(agent);
    data.ends_with(shared)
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
