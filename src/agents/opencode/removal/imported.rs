//! Proves for `--drop-imported` that the newer copy of a session holds all that an older copy does.
//!
//! The importers change the shape of a message, and skip rows that they find invalid. So the proof is by content:
//! every text, tool input and output, and attachment of the old copy must be in the same message of the new one.

use std::io::Read;

use anyhow::Result;

use super::Removal;
use super::facts::ImportDoubt;
use crate::agents::opencode::install::legacy::{LARGEST_FILE, Legacy, LegacySession, id_of};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::{Generation, v1, v2};
use crate::model::{Item, OldCopy, Place};
use crate::sqlite::{self, collect, lossy};

/// Lists the content of the part whose JSON is `?1`, a string to a row. The first column is false if the part is of an
/// unknown type, and the second is the string.
const CONTENT_OF_PART: &str = "
    WITH given(part) AS (SELECT iif(json_valid(?1), ?1, NULL)),
         urls(url) AS (SELECT part ->> 'url' FROM given
                       UNION ALL SELECT atom FROM given, json_tree(part, '$.state.attachments') WHERE key = 'url')
    SELECT part ->> 'type' IN ('text', 'reasoning', 'tool', 'file', 'step-start', 'step-finish', 'snapshot', 'patch', 'agent', 'compaction', 'retry'),
           coalesce(part ->> 'text', part ->> '$.state.output', part ->> '$.state.error') FROM given
    UNION ALL SELECT true, part ->> 'callID' FROM given
    UNION ALL SELECT true, atom FROM given, json_tree(part, '$.state.input') WHERE type = 'text'
    UNION ALL SELECT true, iif(url GLOB 'data:*', substr(url, instr(url, ',') + 1), NULL) FROM urls";

/// What can go of the session's old copies, and why the rest cannot.
pub struct OldCopies<'a> {
    pub removal: Removal<'a>,
    /// The generation whose rows go.
    pub dropped: Option<&'static Generation>,
    doubt: Option<ImportDoubt>,
}

impl<'a> OldCopies<'a> {
    /// Compares the session's 1.x rows and its legacy JSON files with the newer copies.
    pub fn of(db: &'a Db<'a>, data: &Place, legacy: &Legacy, session: &str) -> Result<Self> {
        let mut copies = Self { removal: Removal::of_edits(db, session, Vec::new()), dropped: None, doubt: None };
        if db.holds_in(&v1::GENERATION, session)? && db.holds_in(&v2::GENERATION, session)? {
            copies.doubt = doubt_about_rows(db, session)?;
            if copies.doubt.is_none() {
                copies.removal = Removal::old_rows(db, session, &v1::GENERATION)?;
                copies.dropped = Some(&v1::GENERATION);
            }
        } else if db.has(&v2::GENERATION) && db.holds_in(&v1::GENERATION, session)? {
            copies.doubt = Some(ImportDoubt::NotImported);
        }
        if let Some(mut files) = legacy.session(data, session)? {
            match doubt_about_files(db, session, &files)? {
                Some(doubt) => copies.doubt = Some(doubt),
                None => {
                    // A to-do list is not compared, so it stays.
                    files.todo = None;
                    copies.removal.files = files.into_files();
                }
            }
        }
        Ok(copies)
    }

    /// Returns how much can go or, if nothing can, why not. Returns `None` if the session has no old copy.
    pub fn verdict(&self) -> Result<Option<OldCopy>> {
        let size = self.removal.measure()?;
        if size.bytes > 0 {
            return Ok(Some(OldCopy::Redundant(size)));
        }
        Ok(self.doubt.clone().map(|doubt| OldCopy::MayBeOnlyCopy(doubt.into())))
    }
}

/// Returns why the session's 1.x rows have to stay, or `None` if the 2.x tables hold all their content.
fn doubt_about_rows(db: &Db, session: &str) -> Result<Option<ImportDoubt>> {
    let parts_without_message =
        "SELECT 1 FROM part WHERE session_id = ?1 AND message_id NOT IN (SELECT id FROM message WHERE session_id = ?1)";
    if db.exists(parts_without_message, session)? {
        return Ok(Some(ImportDoubt::PartsWithoutMessage));
    }
    for message_id in strings(db, "SELECT id FROM message WHERE session_id = ?1", session)? {
        let message = strings(db, "SELECT data FROM message WHERE id = ?1", &message_id)?.concat();
        let parts = strings(db, "SELECT data FROM part WHERE message_id = ?1", &message_id)?;
        let new_texts = texts_in_v2(db, session, &message_id, &message)?;
        if !is_all_content_in(db, &message, &parts, &new_texts)? {
            return Ok(Some(ImportDoubt::NewTablesLackContent { message_id }));
        }
    }
    Ok(None)
}

/// Returns why the session's legacy JSON files have to stay, or `None` if the database holds all their content.
fn doubt_about_files(db: &Db, session: &str, files: &LegacySession) -> Result<Option<ImportDoubt>> {
    for (message_file, part_files) in &files.messages {
        let message_id = id_of(message_file);
        let message = text_of(message_file)?;
        let parts: Vec<String> = part_files.iter().map(text_of).collect::<Result<_>>()?;

        let mut new_texts = Vec::new();
        if db.has(&v2::GENERATION) {
            new_texts = texts_in_v2(db, session, &message_id, &message)?;
        }
        if db.has(&v1::GENERATION) && db.exists("SELECT 1 FROM message WHERE id = ?1", &message_id)? {
            new_texts.extend(texts_in_v1(db, &message_id)?);
        }
        if !is_all_content_in(db, &message, &parts, &new_texts)? {
            return Ok(Some(ImportDoubt::DatabaseLacksContent { message_id }));
        }
    }
    Ok(None)
}

/// Reads a legacy file. One that is too large reads as empty, which is no valid JSON and so proves nothing.
fn text_of(file: &Item) -> Result<String> {
    let mut bytes = Vec::new();
    if file.stat.len <= LARGEST_FILE {
        file.place.open()?.read_to_end(&mut bytes)?;
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Runs a query with one parameter and one column.
fn strings(db: &Db, sql: &str, parameter: &str) -> Result<Vec<String>> {
    Ok(sqlite::strings(db.connection, sql, [parameter])?)
}

/// Lists every string in the 1.x parts of a message.
fn texts_in_v1(db: &Db, message_id: &str) -> Result<Vec<String>> {
    let sql = "SELECT atom FROM part, json_tree(iif(json_valid(data), data, NULL)) WHERE message_id = ?1 AND atom IS NOT NULL";
    strings(db, sql, message_id)
}

/// Lists every string in the 2.x rows that the import has made of an old message, whose JSON is `message`.
///
/// The import puts a summary into the row of its request, and gives synthetic text a row of its own with the same time.
fn texts_in_v2(db: &Db, session: &str, message_id: &str, message: &str) -> Result<Vec<String>> {
    let sql = "SELECT atom FROM session_message row, json_tree(iif(json_valid(row.data), row.data, NULL))
               WHERE session_id = ?1 AND atom IS NOT NULL AND time_created IN (
                   SELECT time_created FROM session_message
                   WHERE id IN (?2, iif(json_valid(?3), iif(?3 ->> 'summary' IS 1, ?3 ->> 'parentID', NULL), NULL)) AND +session_id = ?1)";
    Ok(sqlite::strings(db.connection, sql, [session, message_id, message])?)
}

/// Whether all content of an old message and its parts, which are given as JSON, is found in `new_texts`.
///
/// A message that the newer copy lacks has no new texts. It passes only if it has no content, like a failed compaction.
fn is_all_content_in(db: &Db, message: &str, parts: &[String], new_texts: &[String]) -> Result<bool> {
    let is_valid_json = sqlite::count(db.connection, "SELECT json_valid(?1)", [message])? != 0;
    if !is_valid_json {
        return Ok(false);
    }
    for part in parts {
        let results: Vec<bool> = collect(db.connection, CONTENT_OF_PART, [part], |row| is_found(row, new_texts))?;
        if results.contains(&false) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether the content in one row of [`CONTENT_OF_PART`] is found in `new_texts`.
fn is_found(row: &rusqlite::Row, new_texts: &[String]) -> rusqlite::Result<bool> {
    let is_of_known_type = sqlite::unsigned(row, 0)? == 1;
    if !is_of_known_type {
        return Ok(false);
    }
    let content = lossy(row, 1)?.unwrap_or_default();
    Ok(content.is_empty() || new_texts.iter().any(|text| text.contains(&content)))
}
