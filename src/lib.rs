//! Keeps an OpenCode home small, with a way back.
//!
//! Every command goes one way: the survey reads, the plan decides, the engine writes and the report tells. A folder
//! imports only from those below it; docs/development.md has the picture.
//! The command line is the interface; the library offers only its entry point.

mod agents;
mod archive;
mod engine;
mod model;
mod plan;
mod sqlite;
mod sys;
mod transcript;
mod ui;

pub use ui::main;
