//! `--drop-imported`: proving that a newer store holds what an older one does.
//!
//! The importers change the shape of a message, and skip rows that they find invalid. So the proof is by content:
//! every text, tool input and output, and attachment of the old copy has to be found in the same message of the new one.

use std::io::Read;

use anyhow::Result;

use super::Removal;
use crate::agents::opencode::install::legacy::{LARGEST_FILE, Legacy, LegacySession, id_of};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::{Generation, v1, v2};
use crate::model::{Item, OldCopy, Place, Rows};
use crate::sqlite::{self, collect, lossy};

/// For a part's JSON in `?1`: the strings that are its content, and first whether we know its type.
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
    pub doubt: Option<String>,
}

impl<'a> OldCopies<'a> {
    pub fn of(db: &'a Db<'a>, data: &Place, legacy: &Legacy, session: &str) -> Result<Self> {
        let mut copies = Self { removal: Removal::of_edits(db, session, Vec::new()), dropped: None, doubt: None };
        if db.holds_in(&v1::GENERATION, session)? && db.holds_in(&v2::GENERATION, session)? {
            copies.doubt = doubt_about_rows(db, session)?;
            if copies.doubt.is_none() {
                (copies.removal, copies.dropped) =
                    (Removal::old_rows(db, session, &v1::GENERATION)?, Some(&v1::GENERATION));
            }
        } else if db.has(&v2::GENERATION) && db.holds_in(&v1::GENERATION, session)? {
            copies.doubt = Some("OpenCode 2 has not imported it".into());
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

    pub fn verdict(&self) -> Result<Option<OldCopy>> {
        Ok(match self.removal.measure()? {
            Rows { bytes: 0, .. } => self.doubt.clone().map(|why| OldCopy::MayBeOnlyCopy(why.into())),
            size => Some(OldCopy::Redundant(size)),
        })
    }
}

fn doubt_about_rows(db: &Db, session: &str) -> Result<Option<String>> {
    let stray =
        "SELECT 1 FROM part WHERE session_id = ?1 AND message_id NOT IN (SELECT id FROM message WHERE session_id = ?1)";
    if db.exists(stray, session)? {
        return Ok(Some("it has parts without a message, which the import skips".into()));
    }
    for id in sqlite::strings::<Vec<_>>(db.connection, "SELECT id FROM message WHERE session_id = ?1", [session])? {
        let rows = |sql| sqlite::strings::<Vec<_>>(db.connection, sql, [&id]);
        let (message, parts) = (
            rows("SELECT data FROM message WHERE id = ?1")?.concat(),
            rows("SELECT data FROM part WHERE message_id = ?1")?,
        );
        if !is_held(db, &message, &parts, &texts_in_v2(db, session, &id, &message)?)? {
            return Ok(Some(format!("the 2.x tables lack some of message {id}")));
        }
    }
    Ok(None)
}

fn doubt_about_files(db: &Db, session: &str, files: &LegacySession) -> Result<Option<String>> {
    for (file, part_files) in &files.messages {
        let (id, message) = (id_of(file), text_of(file)?);
        let parts: Vec<_> = part_files.iter().map(text_of).collect::<Result<_>>()?;
        let mut texts = if db.has(&v2::GENERATION) { texts_in_v2(db, session, &id, &message)? } else { None };
        if db.has(&v1::GENERATION) && db.exists("SELECT 1 FROM message WHERE id = ?1", &id)? {
            let sql = "SELECT atom FROM part, json_tree(iif(json_valid(data), data, NULL)) WHERE message_id = ?1 AND atom IS NOT NULL";
            texts.get_or_insert_default().extend(sqlite::strings::<Vec<_>>(db.connection, sql, [&id])?);
        }
        if !is_held(db, &message, &parts, &texts)? {
            return Ok(Some(format!("the database lacks some of message {id}")));
        }
    }
    Ok(None)
}

fn text_of(file: &Item) -> Result<String> {
    let mut bytes = Vec::new();
    if file.stat.len <= LARGEST_FILE {
        file.place.open()?.read_to_end(&mut bytes)?;
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Every string in the 2.x rows that the message became, if it became any. A summary joins the row of its
/// request, and synthetic text gets a row of its own with the same time.
fn texts_in_v2(db: &Db, session: &str, id: &str, message: &str) -> Result<Option<Vec<String>>> {
    let sql = "SELECT atom FROM session_message row, json_tree(iif(json_valid(row.data), row.data, NULL))
               WHERE session_id = ?1 AND atom IS NOT NULL AND time_created IN (
                   SELECT time_created FROM session_message
                   WHERE id IN (?2, iif(json_valid(?3), iif(?3 ->> 'summary' IS 1, ?3 ->> 'parentID', NULL), NULL)) AND +session_id = ?1)";
    let texts: Vec<String> = sqlite::strings(db.connection, sql, [session, id, message])?;
    Ok(Some(texts).filter(|texts| !texts.is_empty()))
}

/// A message that the newer store lacks is held only if it has no content, like a compaction that failed.
fn is_held(db: &Db, message: &str, parts: &[String], texts: &Option<Vec<String>>) -> Result<bool> {
    if sqlite::count(db.connection, "SELECT json_valid(?1)", [message])? == 0 {
        return Ok(false);
    }
    let is_found = |content: &String| content.is_empty() || texts.iter().flatten().any(|text| text.contains(content));
    for part in parts {
        let read = |row: &rusqlite::Row| Ok(sqlite::unsigned(row, 0)? == 1 && lossy(row, 1)?.iter().all(is_found));
        if collect::<_, Vec<bool>>(db.connection, CONTENT_OF_PART, [part], read)?.contains(&false) {
            return Ok(false);
        }
    }
    Ok(true)
}
