//! Telling a container's own disk and memory from a mount that outlives them.

use std::path::Path;
use std::sync::LazyLock;

use super::file_systems::{AUFS, FUSE, OVERLAYFS, RAMFS, TMPFS, ZFS, kind_of};
use crate::model::Stat;
use crate::sys::Storage;

/// Docker and Podman each put one of these files into every container.
const CONTAINER_MARKS: [&str; 2] = ["/.dockerenv", "/run/.containerenv"];

static IS_CONTAINER: LazyLock<bool> = LazyLock::new(is_container);

/// How long a file at `path` would last. The path must be absolute and free of links, and need not exist.
pub fn storage_of(path: &Path) -> Storage {
    let root = Path::new("/");
    let is_mount_point = |ancestor: &&Path| Stat::of(ancestor).is_ok_and(|stat| stat.is_mount);
    let mount_point = path.ancestors().find(is_mount_point).unwrap_or(root);
    let is_in_memory = matches!(kind_of(mount_point), Some(TMPFS | RAMFS));
    if (mount_point == root || is_in_memory) && *IS_CONTAINER {
        Storage::Container
    } else if is_in_memory {
        Storage::Memory { mount_point: mount_point.to_owned() }
    } else {
        Storage::Lasting
    }
}

/// Whether this process runs in a container.
///
/// The marker file alone does not prove it, because a virtual machine whose disk was made from an image has it too.
fn is_container() -> bool {
    let has_mark = CONTAINER_MARKS.iter().any(|mark| Path::new(mark).exists());
    match kind_of(Path::new("/")) {
        Some(OVERLAYFS | AUFS | TMPFS | RAMFS) => true,
        Some(ZFS | FUSE) => has_mark,
        _ => has_mark && is_root_a_subfolder(),
    }
}

/// Whether `/` is only a subfolder of its file system, as with the storage drivers `btrfs` and `vfs`.
fn is_root_a_subfolder() -> bool {
    let table = std::fs::read("/proc/self/mountinfo").unwrap_or_default();
    for line in String::from_utf8_lossy(&table).lines() {
        let mut fields = line.split(' ').skip(3);
        let mounted_folder = fields.next();
        let mount_point = fields.next();
        if mount_point == Some("/") && mounted_folder != Some("/") {
            return true;
        }
    }
    false
}
