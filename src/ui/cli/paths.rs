//! Every path on the command line, in a variable or in the policy file. No shell has expanded its `~`.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use clap::Arg;
use clap::builder::{PathBufValueParser, TypedValueParser};

use crate::sys::{own_home, variable};

/// The ids of the flags whose folder, if it is outside the homes, has a folder for each. Many homes must neither read
/// each other's archives nor rotate each other's backups.
pub const SHARED_FOLDERS: [&str; 3] = ["archive_dir", "backup_dir", "scratch_dir"];

/// What `~` stands for.
#[derive(Clone)]
pub enum Tilde {
    /// The agent's home, if one is known.
    Home(Option<PathBuf>),
    /// Each home in this folder in turn, for the process that only starts their passes.
    EachOf(PathBuf),
    /// The one of many homes whose turn it is.
    Member(PathBuf),
}

impl Tilde {
    /// The other paths are parsed in no order, so `--home` and `--homes` are looked up by hand.
    pub fn given() -> Self {
        let homes = typed("--homes").or(variable("JANITOR_HOMES").filter(|_| typed("--home").is_none()));
        homes.and_then(|homes| expanded(homes.into(), own_home()).ok()).map_or(Self::Home(one_home()), Self::EachOf)
    }

    pub fn path(&self) -> Option<PathBuf> {
        match self {
            Self::Home(home) => home.clone(),
            Self::EachOf(homes) => Some(any_home_in(homes)),
            Self::Member(home) => Some(home.clone()),
        }
    }
}

pub fn any_home_in(homes: &Path) -> PathBuf {
    homes.join("*")
}

pub fn takes_a_path(arg: &Arg) -> bool {
    arg.get_value_names().is_some_and(|names| ["DIR", "FILE", "PATH"].contains(&names[0].as_str()))
}

/// A flag's value for a command that starts in another folder. That one expands `~` itself, for each home.
pub fn from_anywhere(arg: &Arg, value: &std::ffi::OsStr) -> PathBuf {
    let is_relative = takes_a_path(arg) && !Path::new(value).starts_with("~");
    is_relative.then(|| std::path::absolute(value).ok()).flatten().unwrap_or_else(|| value.into())
}

/// Makes each folder's path absolute, and a leading `~` in any path the agent's home.
pub fn resolve(arg: Arg, tilde: &Tilde) -> Arg {
    if !takes_a_path(&arg) {
        return arg;
    }
    let is_folder = arg.get_value_names().is_some_and(|names| names[0] == "DIR");
    let home = home_for(arg.get_long().unwrap_or_default(), tilde);
    let is_member = matches!(tilde, Tilde::Member(_));
    let has_a_folder_each = is_member && SHARED_FOLDERS.contains(&arg.get_id().as_str());
    arg.value_parser(PathBufValueParser::new().try_map(move |path| {
        let path = expanded(path, home.clone())?;
        let path = if is_folder { std::path::absolute(path).map_err(|error| error.to_string())? } else { path };
        let name =
            home.as_ref().filter(|home| has_a_folder_each && !path.starts_with(home)).and_then(|home| home.file_name());
        Ok::<_, String>(name.map_or(path.clone(), |name| path.join(name)))
    }))
}

/// What `~` means in the value of this flag.
pub fn home_for(long: &str, tilde: &Tilde) -> Option<PathBuf> {
    match long {
        "home" | "homes" => own_home(),
        "policy" => one_home(),
        _ => tilde.path(),
    }
}

pub fn expanded(path: PathBuf, home: Option<PathBuf>) -> Result<PathBuf, String> {
    match (path.strip_prefix("~"), path.components().next()) {
        (Ok(below), _) => Ok(home.ok_or("~ means the home, and there is none; write the whole path")?.join(below)),
        (_, Some(Component::Normal(first))) if first.as_encoded_bytes().starts_with(b"~") && path != first => {
            Err("~ with a name is another user's home, which is not looked up; write the whole path".into())
        }
        _ => Ok(path),
    }
}

fn one_home() -> Option<PathBuf> {
    match typed("--home").or(variable("JANITOR_HOME")) {
        Some(given) => expanded(given.into(), own_home()).ok(),
        None => own_home(),
    }
}

fn typed(flag: &str) -> Option<OsString> {
    let arguments: Vec<OsString> = std::env::args_os().take_while(|argument| argument != "--").collect();
    let apart = arguments.windows(2).find(|pair| pair[0] == flag).map(|pair| pair[1].clone());
    apart.or(arguments.iter().find_map(|word| Some(word.to_str()?.strip_prefix(flag)?.strip_prefix('=')?.into())))
}
