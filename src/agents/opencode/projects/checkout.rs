//! What a folder on disk says about its project. It reads git's files, so that git need not be installed.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{folders, hashed};
use crate::agents::opencode::snapshots::git_objects;
use crate::model::Place;
use crate::sys::Home;

/// No more than this is read of one of git's small files.
const LARGEST_FILE_BYTES: u64 = 1 << 20;

pub enum OnDisk {
    /// The folder is missing or empty, as one that is not mounted is, or it cannot be read.
    Unknown,
    OutsideGit,
    Checkout(Checkout),
}

pub struct Checkout {
    pub top: String,
    /// The id that 1.x last gave to the repository.
    pub cached_id: Option<String>,
    /// The id that follows from the remote `origin`.
    pub id_of_remote: Option<String>,
    /// Whether the repository's config may turn the address of that remote into another.
    pub may_rewrite_remotes: bool,
    /// The `.git` folder, which all worktrees of the repository share.
    store: PathBuf,
}

impl Checkout {
    pub fn has_commit(&self, name: &str) -> bool {
        git_objects::is_object_name(name) && git_objects::repository_has(&self.store, name).unwrap_or(false)
    }
}

pub fn look_at(folder: &str) -> OnDisk {
    let path = Path::new(folder);
    if !path.is_absolute() || !Place::root(path).names().is_ok_and(|names| !names.is_empty()) {
        return OnDisk::Unknown;
    }
    for top in path.ancestors() {
        match (top.join(".git").try_exists(), top.join(".hg").try_exists()) {
            (Ok(true), _) => return read_checkout(top).map_or(OnDisk::Unknown, OnDisk::Checkout),
            (Ok(false), Ok(false)) => {}
            // 2.x also knows Mercurial, of which only its database can tell.
            _ => return OnDisk::Unknown,
        }
    }
    OnDisk::OutsideGit
}

fn read_checkout(top: &Path) -> Option<Checkout> {
    let mut store = top.join(".git");
    // In a linked worktree or a submodule, `.git` is a file that names the folder.
    if let Some(link) = read_text(&store) {
        store = top.join(link.strip_prefix("gitdir:")?.trim());
    }
    if let Some(common) = read_text(&store.join("commondir")) {
        store = store.join(common.trim());
    }
    let config = read_text(&store.join("config"))?;
    let cached_id = read_text(&store.join("opencode")).map(|id| id.trim().to_owned());
    Some(Checkout {
        top: folders::with_slashes(top.to_str()?),
        cached_id: cached_id.filter(|id| git_objects::is_object_name(id)),
        id_of_remote: address_of_origin(&config).and_then(id_of_remote),
        may_rewrite_remotes: may_rewrite_remotes(&config),
        store,
    })
}

/// Reads a regular file. Opening anything else, such as a pipe, might never return.
fn read_text(path: &Path) -> Option<String> {
    if !path.is_file() {
        return None;
    }
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(LARGEST_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

pub fn home_may_rewrite_remotes(home: &Home) -> bool {
    let in_config_folder = home.xdg("XDG_CONFIG_HOME", ".config").map(|folder| folder.join("git/config"));
    let files = home.below(".gitconfig").into_iter().chain(in_config_folder);
    files.filter_map(|file| read_text(&file)).any(|config| may_rewrite_remotes(&config))
}

/// Whether a git config has a rule that rewrites addresses, or includes a file that may have one.
fn may_rewrite_remotes(config: &str) -> bool {
    let config = config.to_ascii_lowercase();
    config.contains("insteadof") || config.contains("[include")
}

/// The first `url` of the remote `origin` in a git config.
fn address_of_origin(config: &str) -> Option<&str> {
    let mut is_in_origin = false;
    for line in config.lines().map(str::trim) {
        if line.starts_with('[') {
            is_in_origin = line.starts_with(r#"[remote "origin"]"#);
        } else if is_in_origin
            && let Some((key, value)) = line.split_once('=')
            && key.trim().eq_ignore_ascii_case("url")
        {
            let without_comment = value.split(['#', ';']).next()?;
            return Some(without_comment.trim().trim_matches('"'));
        }
    }
    None
}

/// The id of a repository with this remote. It is the same for each way to reach the host. A remote on disk gives none.
fn id_of_remote(address: &str) -> Option<String> {
    let (user_and_host, path) = match address.split_once("://") {
        Some(("file", _)) => return None,
        Some((_, rest)) => rest.split_once('/')?,
        // OpenCode takes `host:path` without a user for an address whose scheme is `host`, and which has no host.
        None => address.split_once(':').filter(|(front, _)| front.contains('@') && !front.contains('/'))?,
    };
    let host_and_port = user_and_host.rsplit('@').next()?;
    let host = host_and_port.split(':').next()?.to_ascii_lowercase();
    let path = path.trim_matches('/');
    let path = path.strip_suffix(".git").unwrap_or(path);
    // OpenCode would escape other characters in some kinds of address, so for those the database has to tell.
    let is_plain = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'[');
    (is_plain(&host) && is_plain(path)).then(|| hashed(&format!("git-remote:{host}/{path}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_reach_a_remote_gives_the_same_id() {
        let addresses = [
            "https://example.com/a/b",
            "https://me:token@Example.com:8443/a/b.git/",
            "ssh://git@example.com:22/a/b.git",
            "git@example.com:a/b.git",
        ];
        for address in addresses {
            assert_eq!(id_of_remote(address), Some(hashed("git-remote:example.com/a/b")), "{address}");
        }
    }

    #[test]
    fn a_remote_on_disk_gives_no_id() {
        for address in ["/srv/b.git", "../b", "file:///srv/b.git", r"C:\b", "https://example.com/"] {
            assert_eq!(id_of_remote(address), None, "{address}");
        }
    }

    #[test]
    fn only_the_first_address_of_origin_counts() {
        let config = "[remote \"fork\"]\r\n\turl = a\r\n[remote \"origin\"]\r\n\tURL = \"b\" # old\r\n\turl = c\r\n";
        assert_eq!(address_of_origin(config), Some("b"));
    }
}
