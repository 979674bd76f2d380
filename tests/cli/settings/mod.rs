//! Flags, variables, the policy file, and the places that they name.

#[cfg(unix)]
mod dead_links;
mod flags;
mod help;
mod home;
mod homes;
mod logging;
mod paths;
mod policy_file;
