//! The places outside its sessions in which an agent leaves what was said in them. `erase` cleans these.

use std::path::PathBuf;

use crate::model::Place;

/// A place that may have text of a session, by how it can be cleaned. Most need not exist.
pub enum Trace {
    /// A folder of logs. Whatever it has of the session can be overwritten.
    Logs(Place),
    /// A folder of files that each have one pasted text, of any session.
    Pastes(Place),
    /// A folder of files that each have the output of one command, of any session.
    Output(Place),
    /// A file with a line of JSON for each prompt that the user has typed.
    History(Place),
    /// A file that the agent needs, and that may have titles and pasted text.
    State(Place),
    /// A database that keeps deleted rows in its free space.
    Database {
        path: PathBuf,
        /// A table of log lines, of which any can be deleted.
        log_table: Option<&'static str>,
    },
    /// A file or folder that exists, and that only the erased sessions have used.
    Leftover(Place),
    /// A git store with copies of the project's files. It is packed, and so can be neither searched nor cleaned.
    Snapshots(Place),
}
