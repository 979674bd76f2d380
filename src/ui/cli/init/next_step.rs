//! The one step that is left after `init`: to have passes made, by the system's timer or by a container.

use std::path::{Path, PathBuf};

use super::given::{with_tilde, without_detour};
use crate::engine::Janitor;
use crate::model::Stat;
use crate::model::text::shell_word;
use crate::sys::{self, Home, SYSTEM, Storage, System};
use crate::ui::cli::Options;
use crate::ui::cli::options::PathFlag;
use crate::ui::wording::tr;

pub struct NextStep {
    pub sentence: String,
    /// What the user copies.
    pub lines: String,
}

impl NextStep {
    pub fn find(options: &Options, janitor: &Janitor) -> Self {
        let home = &janitor.home;
        let mut places: Vec<PathFlag> = options.parts_of_home().collect();
        places.extend(options.policy.as_deref().map(|path| PathFlag { key: "policy", path }));

        if let Some(folder) = &home.dir
            && SYSTEM != System::Windows
            && sys::own_home().is_none_or(|own| sys::resolved(&own) != sys::resolved(folder))
            && !is_mounted_into_container(home)
        {
            let lines = service_from_host(folder, &places, janitor);
            return Self { sentence: tr!("init-next-compose"), lines };
        }
        if is_mounted_into_container(home) {
            return Self { sentence: tr!("init-next-sidecar"), lines: service_like_this_container(home, &places) };
        }
        let named_home = options.home.as_deref().map(|path| PathFlag { key: "home", path });
        let mut lines = "  opencode-janitor schedule install".to_owned();
        for PathFlag { key, path } in named_home.iter().chain(&places) {
            lines += &format!(" --{key} {}", shell_word(&absolute(path).to_string_lossy()));
        }
        Self { sentence: tr!("init-next-schedule"), lines: lines + "\n" }
    }
}

fn is_mounted_into_container(home: &Home) -> bool {
    let has_mount = home.shared_folders().any(|folder| Stat::of(folder).is_ok_and(|stat| stat.is_mount));
    has_mount && sys::storage_of(Path::new("/")) == Storage::Container
}

/// The service for a home that is a folder of this machine, and not this user's own.
fn service_from_host(folder: &Path, places: &[PathFlag], janitor: &Janitor) -> String {
    let home = &janitor.home;
    let owner = owner_of(home);
    let mount_point = if owner.0 == 0 { "/root" } else { "/home/opencode" };
    let mut command = vec!["watch".to_owned()];
    // What lies outside the home is mounted at the path that it has here, which the policy may name.
    let mut folders = vec![without_detour(janitor.archive.folder())];
    for PathFlag { key, path } in places {
        let path = without_detour(&absolute(path));
        command.extend([format!("--{key}"), with_tilde(&path, home)]);
        let is_file = matches!(*key, "db" | "policy");
        folders.extend(path.ancestors().nth(is_file.into()).map(Path::to_owned));
    }
    folders.retain(|other| !other.starts_with(folder));
    folders.sort();
    folders.dedup();

    let home_mount = quoted(&format!("{}:{mount_point}", folder.display()));
    let mut mounts = format!("    volumes:\n      # {}\n      - {home_mount}\n", tr!("init-same-mount"));
    for other in folders {
        mounts += &format!("      - {}\n", quoted(&format!("{0}:{0}", other.display())));
    }
    service("janitor", &command, Some(Path::new(mount_point)), owner, &mounts)
}

/// The service for a home that is mounted into this container, whose paths on the host are not known here.
fn service_like_this_container(home: &Home, places: &[PathFlag]) -> String {
    let mut command = vec!["watch".to_owned()];
    for PathFlag { key, path } in places {
        command.extend([format!("--{key}"), absolute(path).to_string_lossy().into_owned()]);
    }
    let mounts = format!("    volumes_from: [opencode]  # {}\n", tr!("init-same-mounts"));
    // This container may be the service `janitor`, which OpenCode waits for and which therefore has to end.
    service("janitor-sidecar", &command, home.dir.as_deref(), owner_of(home), &mounts)
}

fn service(name: &str, command: &[String], home: Option<&Path>, (user, group): (u32, u32), mounts: &str) -> String {
    let words: Vec<String> = command.iter().map(|word| quoted(word)).collect();
    let mut lines = format!("services:\n  {name}:\n    image: opencode-janitor\n");
    lines += &format!("    command: [{}]\n", words.join(", "));
    if let Some(home) = home {
        // As a variable, the home also holds for `docker compose run janitor scan`.
        lines += &format!("    environment: {{ JANITOR_HOME: {} }}\n", quoted(&home.to_string_lossy()));
    }
    lines += &format!("    user: \"{user}:{group}\"\n");
    lines += "    restart: unless-stopped\n";
    lines + mounts
}

/// The user and the group of OpenCode's data or, before its first start, of the home.
fn owner_of(home: &Home) -> (u32, u32) {
    let mut folders = home.data.iter().chain(&home.dir);
    folders.find_map(|folder| Stat::of(&sys::resolved(folder)).ok()).map_or((0, 0), |stat| stat.owner)
}

/// A string in a compose file, which takes a single `$` for the start of a variable.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text.replace('$', "$$")).to_string()
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}
