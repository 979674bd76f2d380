//! What a database's conversations consist of, by month. It reads every message, so only `scan --html` asks.

use std::path::Path;

use anyhow::Result;

use crate::agents::opencode::schema::database::Db;
use crate::model::{Composition, Material};
use crate::sqlite::{self, collect, lossy, unsigned};

pub fn of(path: &Path) -> Result<Composition> {
    sqlite::read(path, |connection| {
        let mut composition = Composition::default();
        let db = Db::recognise(connection)?;
        let queries = db.generations.iter().map(|generation| (generation.contents)(&db)).collect::<Result<Vec<_>>>()?;
        for rows in queries.into_iter().flatten().filter_map(|(sql, applies)| applies.then_some(sql)) {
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
