//! The `JANITOR_*` variables.

use std::ffi::{OsStr, OsString};

use clap::Arg;

use super::{Invocation, Settings, all_args, closest_name, key_of};
use crate::model::{Notice, Problem};
use crate::ui::wording::phrase;

const PREFIX: &str = "JANITOR_";

/// What the variables of these flags say.
pub(super) fn read<'a>(args: impl Iterator<Item = &'a Arg>) -> Settings {
    let mut settings = Settings::default();
    for arg in args {
        if let Some(value) = value_of(arg) {
            settings.set(key_of(arg), split_list(value, arg));
        }
    }
    settings
}

/// The value of the flag's variable. A blank one counts as unset, because that is what compose makes of `${UNSET}`.
pub fn value_of(arg: &Arg) -> Option<OsString> {
    let value = std::env::var_os(arg.get_env()?)?;
    let is_blank = value.as_encoded_bytes().trim_ascii().is_empty();
    if is_blank { None } else { Some(value) }
}

/// Splits the value into its items, if the flag takes a list.
fn split_list(value: OsString, arg: &Arg) -> Vec<OsString> {
    if let Some(delimiter) = arg.get_value_delimiter()
        && let Some(text) = value.to_str()
    {
        return text.split(delimiter).map(OsString::from).collect();
    }
    vec![value]
}

/// A warning for each variable whose name is nearly one of ours.
pub fn misspelled(invocation: &Invocation) -> Vec<Notice> {
    // This spares most starts the whole definition.
    if std::env::vars_os().all(|(variable, _)| without_prefix(&variable).is_none()) {
        return Vec::new();
    }
    let definition = invocation.definition();
    let known: Vec<&str> = all_args(definition).filter_map(Arg::get_env).filter_map(without_prefix).collect();
    let mut warnings = Vec::new();
    for (variable, _) in std::env::vars_os() {
        if let Some(name) = without_prefix(&variable)
            && let Some(meant) = closest_name(name, &known)
            && meant != name
        {
            let problem = Problem::new(phrase!("policy-unknown-variable", variable));
            warnings.push(Notice::warning(
                problem.hint(phrase!("policy-did-you-mean-variable", meant = format!("{PREFIX}{meant}"))),
            ));
        }
    }
    warnings
}

fn without_prefix(variable: &OsStr) -> Option<&str> {
    variable.to_str()?.strip_prefix(PREFIX)
}
