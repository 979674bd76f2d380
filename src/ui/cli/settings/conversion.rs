//! Checks the text of settings, and converts it to the types of their flags.
//!
//! Each flag declares its own value parser, which clap runs only as part of a command. So the values of a source are
//! handed to clap together, in the form `--key=value`.

use std::ffi::{OsStr, OsString};

use clap::builder::{BoolishValueParser, TypedValueParser};
use clap::error::ContextKind;
use clap::{Arg, ArgAction, Command};

use super::key_of;

/// A flag that takes the same values as `arg`, but has no variable, no default and no relation to other flags.
/// A switch becomes a flag that takes true or false, so that a source can turn it off.
pub fn value_flag(arg: &Arg) -> Arg {
    let mut flag = Arg::new(arg.get_id().clone())
        .long(key_of(arg).to_owned())
        .ignore_case(arg.is_ignore_case_set())
        .value_delimiter(arg.get_value_delimiter());
    if let Some([name, ..]) = arg.get_value_names() {
        flag = flag.value_name(name.clone());
    }
    match arg.get_action() {
        ArgAction::SetTrue => flag.value_parser(BoolishValueParser::new()),
        action => flag.value_parser(arg.get_value_parser().clone()).action(action.clone()),
    }
}

/// The word `--key=value`.
pub fn assignment(key: &str, value: &OsStr) -> OsString {
    let mut word = OsString::from(format!("--{key}="));
    word.push(value);
    word
}

/// The key of the flag that `error` is about, if it is about one.
pub fn key_named_in(error: &clap::Error) -> Option<String> {
    // Clap gives the flag as the help shows it, such as `--older-than <AGE>`.
    let flag = error.get(ContextKind::InvalidArg)?.to_string();
    let key = flag.strip_prefix("--")?.split(' ').next()?;
    Some(key.to_owned())
}

/// Reads `true`, `no`, `1` and the like. Returns `None` for a word that says neither.
pub fn parse_switch(value: &OsStr) -> Option<bool> {
    BoolishValueParser::new().parse_ref(&Command::new(""), None, value).ok()
}
