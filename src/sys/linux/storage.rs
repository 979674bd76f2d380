//! Telling a container's own disk and memory from a mount that outlives them.

use std::path::Path;
use std::sync::LazyLock;

use crate::model::Stat;
use crate::sys::Storage;

const TMPFS: u32 = 0x0102_1994;
const RAMFS: u32 = 0x8584_58f6;
const OVERLAYFS: u32 = 0x794c_7630;
const AUFS: u32 = 0x6175_6673;
const ZFS: u32 = 0x2fc1_2fc1;
const FUSE: u32 = 0x6573_5546;

/// Docker and Podman put these into each container.
const CONTAINER_MARKS: [&str; 2] = ["/.dockerenv", "/run/.containerenv"];

static IS_CONTAINER: LazyLock<bool> = LazyLock::new(is_container);

/// Of an absolute path without links, which need not exist.
pub fn storage_of(path: &Path) -> Storage {
    let root = Path::new("/");
    let mount = path.ancestors().find(|step| Stat::of(step).is_ok_and(|stat| stat.is_mount)).unwrap_or(root);
    let is_in_memory = matches!(kind_of(mount), Some(TMPFS | RAMFS));
    if (mount == root || is_in_memory) && *IS_CONTAINER {
        Storage::Container
    } else if is_in_memory {
        Storage::HomeState(mount.into())
    } else {
        Storage::Lasting
    }
}

fn kind_of(mount: &Path) -> Option<u32> {
    Some(rustix::fs::statfs(mount).ok()?.f_type as u32)
}

/// The mark alone is not enough: a virtual machine whose disk was made from an image has it too.
fn is_container() -> bool {
    let has_mark = CONTAINER_MARKS.iter().any(|mark| Path::new(mark).exists());
    match kind_of(Path::new("/")) {
        Some(OVERLAYFS | AUFS | TMPFS | RAMFS) => true,
        Some(ZFS | FUSE) => has_mark,
        _ => has_mark && is_root_a_subfolder(),
    }
}

/// Whether `/` is only a folder of its file system, as with the storage drivers `btrfs` and `vfs`.
fn is_root_a_subfolder() -> bool {
    let table = std::fs::read("/proc/self/mountinfo").unwrap_or_default();
    String::from_utf8_lossy(&table).lines().any(|line| {
        let fields: Vec<&str> = line.split(' ').collect();
        matches!(fields[..], [_, _, _, folder, "/", ..] if folder != "/")
    })
}
