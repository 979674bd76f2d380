//! Support for agents that keep each session in files of JSON lines, which are called transcripts.
//!
//! An agent implements [`Dialect`] to say where its transcripts are and what their lines mean. [`JsonlAgent`] wraps a
//! dialect, and does the archiving, trimming, deleting, restoring and reading in the same way for all of them.

mod agent;
mod dialect;
pub mod facts;
mod lines;
mod parser;
mod reader;
mod reading;
mod removal;
mod repeats;
mod restore;
mod session;
mod spending;
mod trim;
mod verification;
mod writing;

use crate::model::Place;
use crate::sys::Home;

pub use agent::JsonlAgent;
pub use dialect::{Catalog, Dialect, Purpose};
pub use lines::{Line, Splitter};
pub use parser::{
    ConversationBuilder, ToolResult, TranscriptParser, count, decoded_size, text_of, time_of, title_from,
};
pub use reader::{COMPRESSED_SUFFIX, Reader};
pub use repeats::Repeats;
pub use session::{ExaminedSession, SessionFiles};
pub use spending::Spending;
pub use trim::{LineRanges, Trim};
pub use writing::{is_unchanged, put_in_place, write_replacement};

/// The agent's folder: the one that the environment variable names, or else `default` in the home. If there is no home
/// either, this returns a path that does not exist, so the agent counts as absent.
pub fn agent_folder(home: &Home, variable: &str, default: &str) -> Place {
    match home.xdg(variable, default) {
        Some(folder) => Place::root(folder),
        None => Place::root(home.own.join("no-home").join(default)),
    }
}
