//! Finding out where a shared folder comes from, by its line in the mount table.

use std::path::{Path, PathBuf};

use crate::sys::Origin;

/// What Docker Desktop and WSL put into the line of a folder from a Mac or from Windows.
const DESKTOP_MARKS: [&str; 5] = ["/Users", "/Volumes", "drvfs", ":\\134", "path=C:"];
/// The options with which NFS and SMB do not send locks to the server.
const LOCAL_LOCK_OPTIONS: [&str; 4] = ["nolock", "local_lock=all", "local_lock=posix", "nobrl"];

/// What the mount table says about the mount that `path` is on.
pub fn origin_of(path: &Path) -> Origin {
    match std::fs::read("/proc/self/mountinfo") {
        Ok(table) => origin_in(&String::from_utf8_lossy(&table), &crate::sys::resolved(path)),
        // Without the table, nothing shows that another machine's lock would reach us.
        Err(_) => Origin { keeps_locks_here: true, ..Origin::default() },
    }
}

/// One line of the mount table.
struct Mount<'a> {
    /// The folder of the file system that is mounted.
    root: PathBuf,
    point: PathBuf,
    file_system: &'a str,
    source: PathBuf,
    options: &'a str,
    is_from_desktop: bool,
}

impl<'a> Mount<'a> {
    /// Parses a line of the form `ID PARENT DEVICE ROOT POINT ... - TYPE SOURCE OPTIONS`.
    fn parse(line: &'a str) -> Option<Self> {
        let (mount_fields, file_system_fields) = line.split_once(" - ")?;
        let mut fields = mount_fields.split(' ').skip(3);
        let root = fields.next()?;
        let point = fields.next()?;
        let mut fields = file_system_fields.split(' ');
        let file_system = fields.next()?;
        let source = fields.next()?;
        let options = fields.next()?;
        Some(Self {
            root: unescaped(root),
            point: unescaped(point),
            file_system,
            source: unescaped(source),
            options,
            is_from_desktop: has_desktop_mark(root) || has_desktop_mark(source) || has_desktop_mark(options),
        })
    }

    /// Whether the folder is on another machine, which never hears of the locks that are taken here.
    fn keeps_locks_here(&self) -> bool {
        // sshfs and rclone name their source as `host:path`. The virtual machine of a desktop may use sshfs too, but
        // there the other side is known by its paths.
        let names_a_host = self.source.to_string_lossy().contains(':') && !self.is_from_desktop;
        let is_remote_fuse = self.file_system.starts_with("fuse") && names_a_host;
        is_remote_fuse || self.options.split(',').any(|option| LOCAL_LOCK_OPTIONS.contains(&option))
    }

    /// The path that the host has for our `path`, or the end of that path, if the line reveals it.
    fn path_on_host(&self, path: &Path) -> Option<PathBuf> {
        let root = self.root.strip_prefix("/").unwrap_or(&self.root);
        let below_mount_point = path.strip_prefix(&self.point).unwrap_or(path);
        let in_file_system = root.join(below_mount_point);

        // Docker Desktop puts this prefix before the host's path.
        if let Ok(source) = self.source.strip_prefix("/run/host_mark") {
            return Some(Path::new("/").join(source).join(in_file_system));
        }
        if self.source.is_absolute() {
            return Some(self.source.join(in_file_system));
        }
        // A server's path says nothing about where its other clients have mounted the folder.
        let is_network_mount = self.options.contains("addr=");
        if is_network_mount || root.as_os_str().is_empty() {
            return None;
        }
        Some(in_file_system)
    }
}

fn has_desktop_mark(field: &str) -> bool {
    DESKTOP_MARKS.iter().any(|mark| field.contains(mark))
}

/// The table writes a space, a tab, a line break and a backslash as a backslash and three octal digits.
fn unescaped(field: &str) -> PathBuf {
    field.replace("\\040", " ").replace("\\011", "\t").replace("\\012", "\n").replace("\\134", "\\").into()
}

fn origin_in(table: &str, path: &Path) -> Origin {
    let mounts_above = table.lines().filter_map(Mount::parse).filter(|mount| path.starts_with(&mount.point));
    // Of several mounts on one point the last hides the others, and `max_by_key` returns the last.
    let Some(mount) = mounts_above.max_by_key(|mount| mount.point.components().count()) else {
        return Origin::default();
    };
    Origin {
        path: mount.path_on_host(path),
        is_from_desktop: mount.is_from_desktop,
        keeps_locks_here: mount.keeps_locks_here(),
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
        assert!(origin(r"2 1 0:2 / /my\040home rw - fuse.sshfs root@vps:/root rw").keeps_locks_here);
        assert!(origin(r"2 1 0:2 / /my\040home rw - fuse.rclone box:home rw").keeps_locks_here);
        assert!(!origin(r"2 1 0:2 / /my\040home rw - fuse.sshfs :/Users/ana rw").keeps_locks_here);
    }
}
