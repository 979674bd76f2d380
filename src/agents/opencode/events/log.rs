//! What a session's events say that its tables should hold.

use std::collections::BTreeMap;

use anyhow::Result;
use rusqlite::blob::Blob;

use super::TABLE;
use crate::agents::opencode::schema::database::Db;
use crate::sqlite::{self, collect};
use crate::transcript::json::{Index, Json};

/// OpenCode writes an event's ids first, and they fit into this many bytes.
const HEAD_BYTES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    SessionWritten,
    SessionDeleted,
    MessageWritten,
    MessageRemoved,
    PartWritten,
    PartRemoved,
    Other,
}

impl Kind {
    fn of(event_type: &[u8]) -> Self {
        match event_type {
            b"session.created.1" | b"session.updated.1" => Self::SessionWritten,
            b"session.deleted.1" => Self::SessionDeleted,
            b"message.updated.1" => Self::MessageWritten,
            b"message.removed.1" => Self::MessageRemoved,
            b"message.part.updated.1" => Self::PartWritten,
            b"message.part.removed.1" => Self::PartRemoved,
            _ => Self::Other,
        }
    }
}

/// What the index knows of an event.
#[derive(Clone, Copy)]
pub struct Entry {
    rowid: i64,
    seq: i64,
    kind: Kind,
}

impl Entry {
    /// Reads an entry from a row whose first columns are `rowid, seq, type`.
    pub fn of(row: &rusqlite::Row) -> rusqlite::Result<Self> {
        Ok(Self {
            rowid: row.get(0)?,
            seq: row.get_ref(1)?.as_i64().unwrap_or(0),
            kind: Kind::of(row.get_ref(2)?.as_bytes().unwrap_or_default()),
        })
    }
}

/// The newest event about one row.
#[derive(Clone, Copy)]
pub struct Newest {
    pub rowid: i64,
    /// No later event of the session has been pruned or blocked, so the row should be just as this one has it.
    pub is_final: bool,
    pub bytes: usize,
}

pub struct LoggedPart {
    pub message: String,
    pub event: Newest,
}

/// Each row that the log has and that no later event has removed.
#[derive(Default)]
pub struct Log {
    pub session: Option<Newest>,
    pub messages: BTreeMap<String, Newest>,
    pub parts: BTreeMap<String, LoggedPart>,
    /// Whether the session has fewer events than numbers were handed out for.
    pub is_pruned: bool,
}

/// How much of each event is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// Only the start of each event, which leaves the overflow pages unread. The rest of it may be damaged.
    Heads,
    /// Each event whole. One that is not valid JSON is left out.
    Whole,
}

impl Log {
    /// Reads all events of a session whole.
    pub fn of(db: &Db, session: &str) -> Result<Self> {
        let seq = db.schema.column_or_null(TABLE, "seq")?;
        let sql = format!("SELECT rowid, {seq}, type FROM main.event WHERE aggregate_id = ?1");
        let entries: Vec<Entry> = collect(db.connection, &sql, [session], Entry::of)?;
        Self::replay(db, session, entries, Reading::Whole)
    }

    /// Applies the events of a session in their order, to learn which rows it should have.
    pub fn replay(db: &Db, session: &str, mut entries: Vec<Entry>, reading: Reading) -> Result<Self> {
        entries.sort_by_key(|entry| (entry.seq, entry.rowid));
        let unbroken_from = start_of_unbroken_tail(db, session, &entries)?;
        let mut is_pruned = unbroken_from > 0;
        if reading == Reading::Heads {
            // Each of these has the whole of the session's row, so only the last one matters.
            let last = entries.iter().rfind(|entry| entry.kind == Kind::SessionWritten).map(|entry| entry.rowid);
            entries.retain(|entry| entry.kind != Kind::SessionWritten || Some(entry.rowid) == last);
        }
        let mut reader = Reader { db, blob: None };
        let mut log = Self::default();
        for entry in entries.iter().filter(|entry| entry.kind != Kind::Other) {
            let subject = match reading {
                Reading::Heads => reader.skim(entry)?,
                Reading::Whole => reader.read(entry)?,
            };
            let Some(Subject { id, message, bytes }) = subject else {
                is_pruned = true;
                continue;
            };
            let event = Newest { rowid: entry.rowid, is_final: entry.seq >= unbroken_from, bytes };
            match entry.kind {
                Kind::SessionWritten if id == session => log.session = Some(event),
                Kind::SessionDeleted => log = Self::default(),
                Kind::MessageWritten if !id.is_empty() => {
                    log.messages.insert(id, event);
                }
                Kind::PartWritten if !id.is_empty() => {
                    log.parts.insert(id, LoggedPart { message, event });
                }
                Kind::PartRemoved => {
                    log.parts.remove(&id);
                }
                Kind::MessageRemoved => {
                    log.messages.remove(&message);
                    log.parts.retain(|_, part| part.message != message);
                }
                _ => {}
            }
        }
        Ok(Self { is_pruned, ..log })
    }
}

/// The lowest number from which the log has every event up to the last one handed out. Numbers start at 0.
fn start_of_unbroken_tail(db: &Db, session: &str, entries: &[Entry]) -> Result<i64> {
    let seq = db.schema.column_or_null("event_sequence", "seq")?;
    let sql = format!("SELECT CAST({seq} AS INTEGER) FROM main.event_sequence WHERE aggregate_id = ?1");
    let counted: Vec<Option<i64>> = collect(db.connection, &sql, [session], |row| row.get(0))?;
    let last_counted = counted.into_iter().flatten().max();
    let last_logged = entries.last().map(|entry| entry.seq);
    let last = last_counted.max(last_logged).unwrap_or(0);
    let mut start = last.saturating_add(1);
    for entry in entries.iter().rev() {
        if entry.seq < start.saturating_sub(1) {
            break;
        }
        start = entry.seq;
    }
    Ok(start)
}

/// The JSON of the event with this rowid.
pub fn payload(db: &Db, event: i64) -> Result<Vec<u8>> {
    let read = |row: &rusqlite::Row| Ok(row.get_ref(0)?.as_bytes().unwrap_or_default().to_vec());
    Ok(db.connection.prepare_cached("SELECT data FROM main.event WHERE rowid = ?1")?.query_row([event], read)?)
}

/// Whether a row can be made from the event.
pub fn is_whole(db: &Db, event: i64) -> Result<bool> {
    Ok(parse_strictly(&mut Index::default(), &payload(db, event)?).is_some())
}

/// Parses JSON that serde accepts too. The index alone would pass over zeros inside a string.
fn parse_strictly<'a>(index: &'a mut Index, data: &'a [u8]) -> Option<Json<'a>> {
    serde_json::from_slice::<serde::de::IgnoredAny>(data).ok()?;
    index.parse(data).ok()
}

/// Which row an event is about. An id that it does not have is empty.
#[derive(Debug, Default, PartialEq, Eq)]
struct Subject {
    id: String,
    message: String,
    /// The size of the whole event.
    bytes: usize,
}

/// Finds out which row each event is about.
struct Reader<'a> {
    db: &'a Db<'a>,
    /// Moving one handle from row to row is several times quicker than opening one for each.
    blob: Option<Blob<'a>>,
}

impl Reader<'_> {
    /// Parses the whole event. Returns `None` if it is not valid JSON.
    fn read(&self, entry: &Entry) -> Result<Option<Subject>> {
        let data = payload(self.db, entry.rowid)?;
        let mut index = Index::default();
        let Some(event) = parse_strictly(&mut index, &data) else { return Ok(None) };
        let part = event.get("part");
        let id = event.get("info").get("id").or(part.get("id")).or(event.get("partID"));
        let message = part.get("messageID").or(event.get("messageID"));
        Ok(Some(Subject {
            id: id.string().unwrap_or_default(),
            message: message.string().unwrap_or_default(),
            bytes: data.len(),
        }))
    }

    /// Reads only the event's head where that is enough. An event on a damaged page is left out, because nothing can
    /// come back from it.
    fn skim(&mut self, entry: &Entry) -> Result<Option<Subject>> {
        match self.try_to_skim(entry) {
            Err(error) if sqlite::is_corruption(&error) => Ok(None),
            other => other,
        }
    }

    fn try_to_skim(&mut self, entry: &Entry) -> Result<Option<Subject>> {
        let key: &[u8] = match entry.kind {
            Kind::PartWritten => b"part",
            Kind::MessageWritten | Kind::SessionWritten => b"info",
            _ => return self.read(entry),
        };
        let mut head = [0; HEAD_BYTES];
        // A value that is no text has no handle, and any other failure shows again when it is read whole.
        let Ok(blob) = self.open(entry.rowid) else { return self.read(entry) };
        let length = blob.read_at(&mut head, 0)?;
        let Some(subject) = subject_in_head(&head[..length], key, blob.len()) else { return Ok(None) };
        let lacks_message = entry.kind == Kind::PartWritten && subject.message.is_empty();
        if subject.id.is_empty() || lacks_message {
            return self.read(entry);
        }
        Ok(Some(subject))
    }

    fn open(&mut self, rowid: i64) -> rusqlite::Result<&Blob<'_>> {
        let blob = match self.blob.take() {
            Some(mut blob) => {
                blob.reopen(rowid)?;
                blob
            }
            None => self.db.connection.blob_open("main", TABLE, "data", rowid, true)?,
        };
        Ok(self.blob.insert(blob))
    }
}

/// Finds the ids among the strings that the object under `key` starts with. Returns `None` if the head has no such key.
fn subject_in_head(head: &[u8], key: &[u8], bytes: usize) -> Option<Subject> {
    // Ids have no quotes in them, so these pieces alternate between punctuation and the text of a string.
    let mut pieces = head.split(|byte| *byte == b'"');
    pieces.find(|piece| *piece == key)?;
    let mut subject = Subject { bytes, ..Subject::default() };
    if !matches!(pieces.next(), Some(b":{" | b": {")) {
        return Some(subject);
    }
    while let Some(name) = pieces.next()
        && let Some(b":" | b": ") = pieces.next()
        && let Some(value) = pieces.next()
        && let Some(after) = pieces.next()
    {
        if value.contains(&b'\\') {
            break;
        }
        match name {
            b"id" => subject.id = String::from_utf8_lossy(value).into_owned(),
            b"messageID" => subject.message = String::from_utf8_lossy(value).into_owned(),
            _ => {}
        }
        if !matches!(after, b"," | b", ") {
            break;
        }
    }
    Some(subject)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(head: &str) -> Option<[String; 2]> {
        subject_in_head(head.as_bytes(), b"part", 0).map(|subject| [subject.id, subject.message])
    }

    #[test]
    fn only_whole_ids_of_the_part_itself_are_taken_from_a_head() {
        let head = r#"{"sessionID":"ses_1","part":{"id":"prt_1","sessionID":"ses_1","messageID":"msg_1","type":"te"#;
        assert_eq!(ids(head).unwrap(), ["prt_1", "msg_1"]);
        assert_eq!(ids(r#"{"part": {"id": "prt_1", "messageID": "msg_"#).unwrap(), ["prt_1", ""]);
        assert_eq!(ids(r#"{"part":{"state":{"id":"inner"},"id":"prt_1"}}"#).unwrap(), ["", ""]);
        assert_eq!(ids(r#"{"part":{"text":"\",","id":"prt_1"}}"#).unwrap(), ["", ""]);
        assert_eq!(ids(r#"{"other":"text"}"#), None);
    }
}
