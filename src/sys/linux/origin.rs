//! Where a shared folder comes from, by its line in the table of mounts.

use std::path::{Path, PathBuf};

use crate::sys::Origin;

/// What Docker Desktop and WSL put into the line of a folder from a Mac or from Windows.
const DESKTOP_MARKS: [&str; 5] = ["/Users", "/Volumes", "drvfs", ":\\134", "path=C:"];
/// The options with which NFS and SMB keep locks from the server.
const LOCAL_LOCKS: [&str; 4] = ["nolock", "local_lock=all", "local_lock=posix", "nobrl"];

pub fn origin_of(path: &Path) -> Origin {
    match std::fs::read("/proc/self/mountinfo") {
        Ok(table) => origin_in(&String::from_utf8_lossy(&table), &crate::sys::resolved(path)),
        // Nothing then says that a lock would reach us.
        Err(_) => Origin { keeps_locks_here: true, ..Origin::default() },
    }
}

struct Mount<'a> {
    /// The part of the file system that is mounted.
    root: PathBuf,
    point: PathBuf,
    source: PathBuf,
    options: &'a str,
    /// The root, the source and the options as the table spells them.
    spelled: [&'a str; 3],
}

impl<'a> Mount<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (of_mount, of_file_system) = line.split_once(" - ")?;
        let mut fields = of_mount.split(' ').skip(3);
        let root = fields.next()?;
        let point = fields.next()?;
        let mut fields = of_file_system.split(' ').skip(1);
        let source = fields.next()?;
        let options = fields.next()?;
        let spelled = [root, source, options];
        Some(Self { root: unescaped(root), point: unescaped(point), source: unescaped(source), options, spelled })
    }
}

/// The table writes a space, a tab, a line break and a backslash as a backslash and three octal digits.
fn unescaped(field: &str) -> PathBuf {
    field.replace("\\040", " ").replace("\\011", "\t").replace("\\012", "\n").replace("\\134", "\\").into()
}

fn origin_in(table: &str, path: &Path) -> Origin {
    let above = table.lines().filter_map(Mount::parse).filter(|mount| path.starts_with(&mount.point));
    // Of several mounts on one point, the last hides the others.
    let Some(mount) = above.max_by_key(|mount| mount.point.components().count()) else { return Origin::default() };
    let root = mount.root.strip_prefix("/").unwrap_or(&mount.root);
    let in_file_system = root.join(path.strip_prefix(&mount.point).unwrap_or(path));
    let on_host = match mount.source.strip_prefix("/run/host_mark") {
        Ok(source) => Some(Path::new("/").join(source).join(in_file_system)),
        Err(_) if mount.source.is_absolute() => Some(mount.source.join(in_file_system)),
        // A server's path says nothing of where its clients have mounted it.
        Err(_) if root.as_os_str().is_empty() || mount.options.contains("addr=") => None,
        Err(_) => Some(in_file_system),
    };
    Origin {
        path: on_host,
        is_from_desktop: DESKTOP_MARKS.iter().any(|mark| mount.spelled.iter().any(|field| field.contains(mark))),
        keeps_locks_here: mount.options.split(',').any(|option| LOCAL_LOCKS.contains(&option)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn origin(line: &str) -> Origin {
        let table = format!("1 0 0:1 / / rw - overlay overlay rw\n{line}\n");
        origin_in(&table, Path::new("/my home/data"))
    }

    #[test]
    fn the_hosts_path_is_the_source_and_the_root() {
        let found = origin(r"2 1 0:2 /agent /my\040home rw shared:1 - fuse /srv rw,user_id=0");
        assert_eq!(found, Origin { path: Some("/srv/agent/data".into()), ..Origin::default() });
        let found = origin(r"2 1 0:2 /ana /my\040home rw - virtiofs share0 rw");
        assert_eq!(found.path, Some("ana/data".into()));
    }

    #[test]
    fn a_desktop_is_known_by_its_paths() {
        assert!(origin(r"2 1 0:2 /ana /my\040home rw - fakeowner /run/host_mark/Users rw").is_from_desktop);
        assert!(origin(r"2 1 0:2 /agent /my\040home rw - 9p D:\134 rw,aname=drvfs").is_from_desktop);
        assert!(!origin(r"2 1 0:2 /ana /my\040home rw - fakeowner /run/host_mark/home rw").is_from_desktop);
    }

    #[test]
    fn a_network_mount_may_keep_its_locks() {
        let nfs = |options: &str| origin(&format!(r"2 1 0:2 /ana /my\040home rw - nfs nas:/home {options},addr=nas"));
        assert_eq!(nfs("rw,local_lock=none"), Origin::default());
        assert!(nfs("rw,nolock").keeps_locks_here);
    }
}
