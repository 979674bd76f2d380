//! The tables and rows of OpenCode's database in each generation, and the JSON that they hold.

pub mod anchor;
pub mod boundary;
pub mod database;
pub mod decode;
pub mod documents;
pub mod edit;
pub mod facts;
pub mod file_copies;
pub mod generations;
mod holds;
pub mod raw;
pub mod rewrite;
pub mod rows;
pub mod sessions;
pub mod splice;
pub mod turns;
pub mod undo_rows;
