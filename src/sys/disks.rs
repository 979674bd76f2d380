//! Which disk a path is on, and how much of it may be used.

use std::io;
use std::path::Path;

use crate::model::Stat;

/// The same for one file or folder wherever it is mounted, and another for each copy of it.
pub fn identity(path: &Path) -> Option<String> {
    Some(format!("{:016x}", xxhash_rust::xxh3::xxh3_64(super::lasting_facts(path)?.as_bytes())))
}

/// What work beside a running agent may take there: half of what is free, or all but a gigabyte.
pub fn spare_space(path: &Path) -> io::Result<u64> {
    let free = super::free_space(path.ancestors().find(|path| path.exists()).unwrap_or(path))?;
    Ok(free - (free / 2).min(1_000_000_000))
}

/// Whether less than a tenth of the disk is free, and less than a gigabyte. No, where that cannot be told.
pub fn is_nearly_full(path: &Path) -> bool {
    match (super::free_space(path), super::disk_size(path)) {
        (Ok(free), Ok(size)) => free < (size / 10).min(1_000_000_000),
        _ => false,
    }
}

/// Of two paths that may not exist yet.
pub fn is_same_disk(a: &Path, b: &Path) -> bool {
    let device = |path: &Path| path.ancestors().find_map(|path| Some(Stat::of(path).ok()?.id.0));
    device(a) == device(b)
}

/// Whether `path` really lies below `folder`, and not by way of a link or a mount, which others may have too.
pub fn is_inside(path: &Path, folder: &Path) -> bool {
    let (Ok(path), Ok(folder)) = (path.canonicalize(), folder.canonicalize()) else { return false };
    let mut way_in = path.ancestors().take_while(|above| *above != folder);
    path.starts_with(&folder) && way_in.all(|step| Stat::of(step).is_ok_and(|step| !step.is_mount))
}
