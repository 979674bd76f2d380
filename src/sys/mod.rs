//! The only code that knows the operating system. File work follows no link, crosses no mount and keeps the owner.
//!
//! `unix` has what every Unix shares, and `linux` what another system would bring in a folder of its own.

mod atomic;
mod home;
mod place;
pub mod progress;
mod settings;
mod tree;

mod linux {
    pub mod locks;
    pub mod mount_table;
    pub mod mounts;
    pub mod page_cache;
}

mod unix {
    pub mod dir;
    pub mod janitor_lock;
    pub mod owner;
    pub mod process;
    pub mod signals;
}

pub use std::os::unix::fs::FileExt;

pub use self::linux::{locks::*, mount_table::require_known_mounts, mounts::*, page_cache::*};
pub use self::unix::{janitor_lock::*, owner::*, process, signals};
pub use self::{atomic::*, home::*, settings::*, tree::Meter, tree::Usage, tree::require_as_surveyed};

/// How a file is opened.
#[derive(Clone, Copy, Debug)]
pub enum Open {
    Read,
    Write,
    ReadWrite,
    Append,
    ReadAppend,
    /// For reading and writing, under a name that nothing has yet.
    New,
}
