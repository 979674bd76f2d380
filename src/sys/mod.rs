//! The only code that knows the operating system. File work follows no link, crosses no mount and keeps a file's readers.
//!
//! The files here are for every system. `unix` and `windows` each give them the same names to work with.

mod atomic;
mod dead_link;
mod disks;
mod home;
mod home_lock;
mod lifetime;
mod links;
mod open_files;
mod permissions;
mod place;
pub mod progress;
mod settings;
mod sides;
pub mod timer;
mod tree;

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod native;

pub use self::{
    atomic::*, dead_link::*, disks::*, home::*, home_lock::*, native::*, open_files::*, settings::*, sides::*,
};
pub use self::{lifetime::*, links::*, permissions::*};
pub use self::{tree::Meter, tree::Usage, tree::require_as_surveyed};

/// For what differs between systems in data alone, such as the names of folders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(dead_code, reason = "a build is for one of them")]
pub enum System {
    Linux,
    MacOs,
    Windows,
}

pub const SYSTEM: System = cfg_select! {
    windows => System::Windows,
    target_os = "macos" => System::MacOs,
    _ => System::Linux,
};

/// How a file is opened.
#[derive(Clone, Copy, Debug)]
pub enum Open {
    Read,
    Write,
    ReadWrite,
    Append,
    ReadAppend,
}
