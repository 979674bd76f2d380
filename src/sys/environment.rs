//! Reading the environment variables of this process.

use std::ffi::OsString;
use std::path::PathBuf;

use super::{SYSTEM, System};

/// The variable from which Node and Bun take the home. On Windows, Git Bash also sets `HOME`, but no agent reads it.
pub(super) const HOME_VARIABLE: &str = match SYSTEM {
    System::Windows => "USERPROFILE",
    System::Linux | System::MacOs => "HOME",
};

/// The home of the user who runs this process.
pub fn own_home() -> Option<PathBuf> {
    let home = PathBuf::from(variable(HOME_VARIABLE)?);
    // Docker sets `HOME` to `/` for a user without a passwd entry, and that is no home.
    let is_root_folder = home.parent().is_none();
    if is_root_folder { None } else { Some(home) }
}

/// The value of an environment variable. An empty one counts as not set.
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}
