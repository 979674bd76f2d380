//! Resolves the paths on the command line, in variables and in the policy file.
//!
//! A shell may never have seen them, so a leading `~` is expanded here. It stands for the agent's home.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use clap::Arg;
use clap::builder::{PathBufValueParser, TypedValueParser};

use super::settings::key_of;
use crate::sys::own_home;

/// With `--homes`, each home gets a subfolder in these folders if they are outside it. Homes must neither read each
/// other's archives nor rotate each other's backups.
const FOLDERS_SHARED_BY_HOMES: [&str; 3] = ["archive-dir", "backup-dir", "scratch-dir"];

/// What `~` stands for.
#[derive(Clone)]
pub enum Tilde {
    /// The agent's home, if one is known.
    Home(Option<PathBuf>),
    /// Each home in this folder. This is for the parent process of `--homes`, which only starts their passes.
    EachOf(PathBuf),
    /// The home that this child process of `--homes` works on.
    Member(PathBuf),
}

impl Tilde {
    /// The path that replaces `~`.
    pub fn path(&self) -> Option<PathBuf> {
        match self {
            Self::Home(home) => home.clone(),
            Self::EachOf(homes) => Some(any_home_in(homes)),
            Self::Member(home) => Some(home.clone()),
        }
    }

    /// The home that this process works on itself, if there is one.
    pub fn single_home(&self) -> Option<&Path> {
        match self {
            Self::Home(home) => home.as_deref(),
            Self::EachOf(_) => None,
            Self::Member(home) => Some(home),
        }
    }
}

/// A placeholder for the homes in a folder. It shows which paths were written with `~`, and is never opened.
pub fn any_home_in(homes: &Path) -> PathBuf {
    homes.join("*")
}

/// The word that stands for the flag's value in the help.
fn value_name(arg: &Arg) -> Option<&str> {
    Some(arg.get_value_names()?.first()?.as_str())
}

pub fn takes_a_path(arg: &Arg) -> bool {
    matches!(value_name(arg), Some("DIR" | "FILE" | "PATH"))
}

/// A flag's value for a command that starts in another folder. A `~` stays, because that command expands it for each
/// home.
pub fn from_anywhere(arg: &Arg, value: &OsStr) -> PathBuf {
    if takes_a_path(arg)
        && !Path::new(value).starts_with("~")
        && let Ok(absolute) = std::path::absolute(value)
    {
        return absolute;
    }
    value.into()
}

/// If `arg` takes a path, gives it a value parser that expands `~` and makes the path of a folder absolute.
pub fn resolving(arg: Arg, tilde: &Tilde) -> Arg {
    if !takes_a_path(&arg) {
        return arg;
    }
    let key = key_of(&arg);
    let resolver = Resolver {
        home: home_for(key, tilde),
        is_folder: value_name(&arg) == Some("DIR"),
        has_subfolder_for_home: matches!(tilde, Tilde::Member(_)) && FOLDERS_SHARED_BY_HOMES.contains(&key),
    };
    arg.value_parser(PathBufValueParser::new().try_map(move |path| resolver.resolve(path)))
}

/// Resolves the values of one flag.
#[derive(Clone)]
struct Resolver {
    home: Option<PathBuf>,
    is_folder: bool,
    has_subfolder_for_home: bool,
}

impl Resolver {
    fn resolve(&self, path: PathBuf) -> Result<PathBuf, String> {
        let mut path = expand_tilde(path, self.home.clone())?;
        if self.is_folder {
            path = std::path::absolute(path).map_err(|error| error.to_string())?;
        }
        if self.has_subfolder_for_home
            && let Some(home) = &self.home
            && !path.starts_with(home)
            && let Some(name) = home.file_name()
        {
            path.push(name);
        }
        Ok(path)
    }
}

/// What `~` means in the value of the flag `key`. In the flags that name the agent's home, it is this user's home.
pub fn home_for(key: &str, tilde: &Tilde) -> Option<PathBuf> {
    match key {
        "home" | "homes" => own_home(),
        _ => tilde.path(),
    }
}

/// Replaces a leading `~` by `home`. The error says why that cannot be done.
pub fn expand_tilde(path: PathBuf, home: Option<PathBuf>) -> Result<PathBuf, String> {
    if let Ok(below_home) = path.strip_prefix("~") {
        let home = home.ok_or("~ means the home, and there is none; write the whole path")?;
        return Ok(home.join(below_home));
    }
    // A name such as `~notes` with nothing after it is an ordinary file.
    if let Some(Component::Normal(first)) = path.components().next()
        && first.as_encoded_bytes().starts_with(b"~")
        && path != first
    {
        return Err("~ with a name is another user's home, which is not looked up; write the whole path".into());
    }
    Ok(path)
}
