//! Everything that differs between the generations of OpenCode, 1.x and 2.x. To add a generation, give it a file here
//! and list it in [`GENERATIONS`].

pub mod v1;
pub mod v2;

use anyhow::Result;
use rusqlite::Connection;

use super::boundary::Outline;
use super::database::Db;
use super::decode::Decoder;
use super::edit::Edit;
use super::raw::Raw;
use super::rows::{SessionRows, Stored};
use super::undo_rows::UndoRows;
use crate::model::units::Millis;
use crate::transcript::Message;
use crate::transcript::json::Json;

pub use self::v2::{IMPORT_IS_DONE, IMPORT_KEY};

/// All known generations, oldest first.
pub static GENERATIONS: &[&Generation] = &[&v1::GENERATION, &v2::GENERATION];

/// Queries that yield the time, the type and the size of each piece of content. Each comes with whether it applies to
/// the database.
type Contents = Vec<(&'static str, bool)>;
type ExportMessage = fn(&SessionRows, &Stored, bool) -> Result<Raw>;

/// The tables and the behaviour of one generation of OpenCode.
#[derive(Debug)]
pub struct Generation {
    pub name: &'static str,
    /// What a database is called that also has the tables of an older one.
    pub name_after_upgrade: &'static str,
    /// The table of sessions.
    pub sessions: &'static str,
    /// The table of messages.
    pub messages: &'static str,
    /// The table of the parts of messages.
    pub parts: &'static str,
    /// The order of a session's messages, as SQL.
    pub order: &'static str,
    /// SQL for an assistant message's `provider/model`.
    pub model: &'static str,
    /// The columns that we rely on, by table.
    pub needs: &'static [(&'static str, &'static [&'static str])],
    /// The column that orders the parts of a message.
    pub part_key: &'static str,
    /// Whether the row of a message holds the content itself, if the message has no rows in the table of parts.
    pub has_content_in_messages: bool,
    /// Whether attachments may be stored in a table of their own, and shared between sessions.
    pub has_blobs: bool,
    /// Whether the event log only repeats what the tables have.
    pub is_repeated_in_events: bool,
    /// Whether it reads the global config file `config.json`.
    pub reads_config_json: bool,
    /// Whether Redo fails while snapshots are turned off.
    pub redo_needs_snapshots: bool,
    pub undo_rows: UndoRows,
    /// Returns the edit that clears the tool output that resume has not read since the given time.
    pub compacted_output: Option<fn(Millis) -> Edit>,
    /// Returns the edit that clears the patches beside a turn, if they have more than the given number of bytes.
    pub patches_over: Option<fn(u64) -> Edit>,
    /// Fails while this generation is still importing the sessions of an older one.
    pub require_imported: fn(&Db) -> Result<()>,
    /// Lists a session's messages in order, each with what it means for a compaction.
    pub outline: fn(&Connection, &str) -> Result<Outline>,
    /// Returns the queries that measure what kinds of content the database has.
    pub contents: fn(&Db) -> Result<Contents>,
    /// Decodes a message from its id, its type and its JSON. Each of its parts then goes through `decode_part`.
    pub decode_message: fn(&mut Decoder, String, &str, Json) -> Message,
    pub decode_part: fn(&mut Decoder, &mut Message, Json),
    /// Returns the members of an export's `info` that only this generation has.
    pub export_info: fn(&SessionRows) -> Vec<(&'static str, Raw)>,
    /// Writes a message as an export has it. The last argument says whether to leave Undo disarmed.
    pub export_message: ExportMessage,
    /// Decodes a message of an export, if it has this generation's shape.
    pub decode_exported: fn(&mut Decoder, Json) -> Option<Message>,
}

impl Generation {
    /// Whether this is its table of sessions, of messages or of parts.
    pub fn has_table(&self, table: &str) -> bool {
        [self.sessions, self.messages, self.parts].contains(&table)
    }

    /// The column that orders a session's messages. Their ids decide a tie.
    pub fn position(&self) -> &'static str {
        match self.order.split_once(',') {
            Some((first_column, _)) => first_column,
            None => self.order,
        }
    }
}

impl PartialEq for Generation {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}
