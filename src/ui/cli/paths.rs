//! Every path on the command line or in a variable. No shell has expanded the `~` in a compose file's.

use std::ffi::OsString;
use std::path::{Component, PathBuf};

use clap::Arg;
use clap::builder::{PathBufValueParser, TypedValueParser};

use crate::sys::variable;

/// Makes each folder's path absolute, and a leading `~` in any path the agent's home.
pub fn resolve(arg: Arg) -> Arg {
    let kind = arg.get_value_names().and_then(|names| names.first()).map(|name| name.to_string());
    let Some(kind) = kind.filter(|kind| ["DIR", "FILE", "PATH"].contains(&kind.as_str())) else { return arg };
    let is_home = arg.get_long() == Some("home");
    arg.value_parser(PathBufValueParser::new().try_map(move |path| {
        let path = expanded(path, || if is_home { own_home() } else { agents_home() })?;
        if kind == "DIR" { std::path::absolute(path).map_err(|error| error.to_string()) } else { Ok(path) }
    }))
}

fn expanded(path: PathBuf, home: impl FnOnce() -> Option<PathBuf>) -> Result<PathBuf, String> {
    match (path.strip_prefix("~"), path.components().next()) {
        (Ok(below), _) => Ok(home().ok_or("~ means the home, and there is none; write the whole path")?.join(below)),
        (_, Some(Component::Normal(first))) if first.as_encoded_bytes().starts_with(b"~") && path != first => {
            Err("~ with a name is another user's home, which is not looked up; write the whole path".into())
        }
        _ => Ok(path),
    }
}

/// Docker sets HOME to `/` for a user without a passwd entry.
fn own_home() -> Option<PathBuf> {
    variable("HOME").map(PathBuf::from).filter(|home| home.parent().is_some())
}

/// The other paths are parsed in no order, so `--home` is looked up by hand.
fn agents_home() -> Option<PathBuf> {
    let arguments: Vec<OsString> = std::env::args_os().take_while(|argument| argument != "--").collect();
    let apart = arguments.windows(2).find(|pair| pair[0] == "--home").map(|pair| pair[1].clone());
    let joined = arguments.iter().find_map(|argument| Some(argument.to_str()?.strip_prefix("--home=")?.into()));
    match apart.or(joined).or(variable("JANITOR_HOME")) {
        Some(given) => expanded(given.into(), own_home).ok(),
        None => own_home(),
    }
}
