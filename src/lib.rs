//! Keeps an OpenCode home small, with a way back.
//!
//! Every command goes one way: `survey` reads, `plan` decides, `apply` writes and `report` tells.
//! The command line is the interface; the library offers only its entry point.

mod agents;
mod apply;
mod archive;
mod cli;
mod composition;
mod error;
mod footprint;
mod fs;
mod home;
mod janitor;
mod model;
mod output_file;
mod pass;
mod pick;
mod plan;
mod process;
mod progress;
mod report;
mod restore;
mod scan;
mod select;
mod sidecar;
mod skills;
mod sqlite;
mod survey;
mod text;
mod transcript;
mod units;
mod warn_size;

pub use cli::main;
