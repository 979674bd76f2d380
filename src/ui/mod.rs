//! The only code that parses flags or prints.

mod cli;
mod pick;
mod report;
mod wording;

pub use cli::main;
