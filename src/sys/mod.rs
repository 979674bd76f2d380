//! The only code that knows the operating system.
//!
//! File operations here follow no link, cross no mount point, and never let more users read a file than before.
//!
//! The files in this folder are built for every system. They rely on the module `native`, which is either `unix/` or
//! `windows/`. Both of those provide the same names.

mod atomic;
mod dead_link;
mod disks;
mod environment;
pub mod facts;
mod fingerprint;
mod home;
mod home_lock;
mod leftover;
mod lifetime;
mod links;
mod memory;
mod open_files;
mod permissions;
mod place;
pub mod progress;
mod settings;
mod sides;
pub mod timer;
mod tree;
mod usage;

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod native;

pub use self::atomic::*;
pub use self::dead_link::*;
pub use self::disks::*;
pub use self::environment::*;
pub use self::fingerprint::*;
pub use self::home::*;
pub use self::home_lock::*;
pub use self::leftover::*;
pub use self::lifetime::*;
pub use self::links::*;
pub use self::memory::*;
pub use self::native::*;
pub use self::open_files::*;
pub use self::permissions::*;
pub use self::settings::*;
pub use self::sides::*;
pub use self::usage::*;

/// An operating system. Code matches on [`SYSTEM`] where the systems differ only in data, such as folder names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(dead_code, reason = "each build is for only one of them")]
pub enum System {
    Linux,
    MacOs,
    Windows,
}

/// The operating system that this build is for.
pub const SYSTEM: System = cfg_select! {
    windows => System::Windows,
    target_os = "macos" => System::MacOs,
    _ => System::Linux,
};

/// What to do with a stop signal that was set to be ignored when this process started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IgnoredSignals {
    /// It stays ignored, so that the command that `run` becomes inherits that setting.
    KeepIgnoring,
    /// It stops the process like any other.
    Handle,
}

/// How a file is opened.
#[derive(Clone, Copy, Debug)]
pub enum Open {
    Read,
    Write,
    ReadWrite,
    Append,
    ReadAppend,
}
