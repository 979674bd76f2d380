//! All that differs between the generations of OpenCode. A new one is a file here, and a name in [`GENERATIONS`].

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
use crate::transcript::Message;
use crate::transcript::json::Json;

pub use self::v2::{IMPORT_IS_DONE, IMPORT_KEY};

/// Oldest first.
pub static GENERATIONS: &[&Generation] = &[&v1::GENERATION, &v2::GENERATION];

/// SQL for a time, a type and a size of each piece of content, and whether it applies to the database.
type Contents = Vec<(&'static str, bool)>;
type ExportMessage = fn(&SessionRows, &Stored, bool) -> Result<Raw>;

#[derive(Debug)]
pub struct Generation {
    pub name: &'static str,
    /// What a database is called that also has the tables of an older one.
    pub name_after_upgrade: &'static str,
    pub sessions: &'static str,
    pub messages: &'static str,
    pub parts: &'static str,
    /// The order of a session's messages, as SQL.
    pub order: &'static str,
    /// SQL for an assistant message's `provider/model`.
    pub model: &'static str,
    /// The columns that we rely on, by table.
    pub needs: &'static [(&'static str, &'static [&'static str])],
    /// The column that orders the parts of a message.
    pub part_key: &'static str,
    /// Whether a message's own row holds its content, where no parts stand in for that.
    pub has_content_in_messages: bool,
    /// Whether attachments may be stored apart, and shared.
    pub has_blobs: bool,
    /// Whether the event log only repeats its tables.
    pub is_repeated_in_events: bool,
    pub reads_config_json: bool,
    pub redo_needs_snapshots: bool,
    pub undo_rows: UndoRows,
    /// Clears the tool output that resume no longer reads.
    pub compacted_output: Option<fn() -> Edit>,
    /// Clears the patches beside a turn that have more bytes than this.
    pub patches_over: Option<fn(u64) -> Edit>,
    /// Fails while it is still importing an older generation's sessions.
    pub require_imported: fn(&Db) -> Result<()>,
    /// A session's messages in order, each with what it means for a compaction.
    pub outline: fn(&Connection, &str) -> Result<Outline>,
    pub contents: fn(&Db) -> Result<Contents>,
    /// Takes a message's id, its type and its JSON. Each of its parts then goes through `decode_part`.
    pub decode_message: fn(&mut Decoder, String, &str, Json) -> Message,
    pub decode_part: fn(&mut Decoder, &mut Message, Json),
    /// The members of an export's `info` that only this generation has.
    pub export_info: fn(&SessionRows) -> Vec<(&'static str, Raw)>,
    /// The last argument says whether to leave Undo disarmed.
    pub export_message: ExportMessage,
    /// A message of an export, if it has this generation's shape.
    pub decode_exported: fn(&mut Decoder, Json) -> Option<Message>,
}

impl Generation {
    /// The column that orders a session's messages. Their ids decide a tie.
    pub fn position(&self) -> &'static str {
        self.order.split_once(',').map_or(self.order, |(first, _)| first)
    }
}

impl PartialEq for Generation {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}
