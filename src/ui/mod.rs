//! The only code that parses flags or prints.

mod cli;
mod pick;
mod report;

pub use cli::main;
