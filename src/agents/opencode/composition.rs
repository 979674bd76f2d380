//! What a database's conversations consist of, by month. It reads every message, so only `scan --html` asks.

use std::path::Path;

use anyhow::Result;

use super::database::Db;
use super::{sessions, v1, v2};
use crate::composition::{Composition, Material};
use crate::sqlite::{self, collect, lossy, unsigned};

// Each query gives a time, a type and a size. Damaged JSON has no type, and so counts as bookkeeping.

const V1_PARTS: &str =
    "SELECT time_created, iif(json_valid(data), data ->> 'type', NULL), octet_length(data) FROM part";
/// Only patches make a message row huge, and such a row is not loaded.
const V1_PATCHES: &str = "
    SELECT time_created, 'diffs', CASE WHEN octet_length(data) > 1000000 THEN octet_length(data)
        WHEN json_valid(data) THEN octet_length(nullif(data -> '$.summary.diffs', '[]')) END
    FROM message";
const V1_AS_OLD_COPIES: &str = "
    SELECT time_created, 'old', octet_length(data) FROM message
    UNION ALL SELECT time_created, 'old', octet_length(data) FROM part";
const V2_MESSAGES: &str = "
    SELECT time_created, type, octet_length(data) FROM session_message WHERE type IN ('user', 'compaction')
    UNION ALL SELECT time_created, iif(item.type = 'object', item.value ->> 'type', NULL), octet_length(item.value)
    FROM session_message message, json_each(iif(json_valid(data), data, '{}'), '$.content') item
    WHERE message.type = 'assistant'";
const V2_PARTS: &str = "SELECT time_created, type, octet_length(data) FROM session_part";
const V2_BLOBS: &str = "SELECT time_created, 'file', octet_length(data) FROM blob";

pub fn of(path: &Path) -> Result<Composition> {
    sqlite::read(path, |connection| {
        let mut composition = Composition::default();
        for rows in queries(&Db::recognise(connection)?)? {
            let sql = format!(
                "WITH piece(time, type, bytes) AS ({rows})
                 SELECT strftime('%Y-%m', time / 1000, 'unixepoch'), type, sum(bytes) FROM piece GROUP BY 1, 2"
            );
            let read = |row: &rusqlite::Row| Ok((lossy(row, 0)?, lossy(row, 1)?, unsigned(row, 2)?));
            for (month, kind, bytes) in collect::<_, Vec<_>>(connection, &sql, [], read)? {
                if let Some(material) = kind.as_deref().and_then(material) {
                    composition.add(&month.unwrap_or_default(), material, bytes);
                }
            }
        }
        Ok(composition)
    })
}

fn queries(db: &Db) -> Result<Vec<&'static str>> {
    let (has_v1, has_v2) = (db.has(&v1::GENERATION), db.has(&v2::GENERATION));
    let is_dated = |table| db.schema.has_columns(table, &["time_created", "data"]);
    let queries = [
        (V1_PARTS, !has_v2 && is_dated("part")?),
        (V1_PATCHES, !has_v2),
        (V1_AS_OLD_COPIES, has_v1 && has_v2 && is_dated("part")?),
        (V2_MESSAGES, has_v2),
        (V2_PARTS, db.schema.has_columns("session_part", &["time_created", "type", "data"])?),
        (V2_BLOBS, sessions::has_blobs(db)? && is_dated("blob")?),
    ];
    Ok(queries.into_iter().filter_map(|(sql, applies)| applies.then_some(sql)).collect())
}

fn material(kind: &str) -> Option<Material> {
    Some(match kind {
        "tool" => Material::Tools,
        "text" | "user" | "compaction" => Material::Text,
        "reasoning" => Material::Reasoning,
        "file" => Material::Attachments,
        "diffs" | "patch" => Material::Patches,
        "old" => Material::OldCopies,
        _ => return None,
    })
}
