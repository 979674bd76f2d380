//! Where the settings come from, and which source wins.
//!
//! A setting is a flag that also has a `JANITOR_*` variable. Its long name is its key, also in the policy file. So a new
//! flag needs nothing here: giving it a variable makes it a setting.
//!
//! 1. Each of the four sources is read once into [`Settings`]: the command line and the variables by [`Invocation`], and
//!    the file that `--policy` names and the home's own file by `files.rs`.
//! 2. [`merge::merge`] makes one `Settings` of them. It holds every rule of precedence.
//! 3. The merged values are stored in the typed fields of the command's struct, which is all that a command sees.

mod conversion;
mod files;
mod invocation;
mod merge;
mod policy_file;
mod short_help;
pub mod variables;

use std::collections::BTreeMap;
use std::ffi::OsString;

use clap::{Arg, Command};

pub use self::conversion::{key_named_in, parse_switch};
pub use self::files::{FileProblems, NamedPolicy, file_in_effect, with_files};
pub use self::invocation::{GivenFlag, Invocation, definition, map_args};

/// What one source says. Every setting is optional, and has a list of values because some can be repeated.
///
/// The values stay text until they are merged, because a `~` in one source can stand for a home that another names.
#[derive(Default)]
struct Settings {
    values_by_key: BTreeMap<String, Vec<OsString>>,
}

impl Settings {
    fn get(&self, key: &str) -> Option<&[OsString]> {
        self.values_by_key.get(key).map(Vec::as_slice)
    }

    fn has(&self, key: &str) -> bool {
        self.values_by_key.contains_key(key)
    }

    /// An empty list leaves the setting unset.
    fn set(&mut self, key: &str, values: Vec<OsString>) {
        if !values.is_empty() {
            self.values_by_key.insert(key.to_owned(), values);
        }
    }

    fn is_empty(&self) -> bool {
        self.values_by_key.is_empty()
    }
}

/// The long name of a flag, or the name of the field for a positional argument.
pub fn key_of(arg: &Arg) -> &str {
    arg.get_long().unwrap_or(arg.get_id().as_str())
}

/// Whether a variable and the policy file can set this flag.
fn is_setting(arg: &Arg) -> bool {
    arg.get_env().is_some()
}

/// The global flags, and then the arguments of every subcommand. A flag of several subcommands comes several times.
pub fn all_args(definition: &Command) -> impl Iterator<Item = &Arg> {
    let of_subcommands = definition.get_subcommands().flat_map(Command::get_arguments);
    definition.get_arguments().chain(of_subcommands)
}

/// The known name that `name` is probably a misspelling of.
fn closest_name<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    // A lower bound would take for a misspelling the `JANITOR_PORT` that Kubernetes sets for a service called janitor.
    const MIN_SIMILARITY: f32 = 0.7;
    similar::get_close_matches(name, known, 1, MIN_SIMILARITY).pop()
}
