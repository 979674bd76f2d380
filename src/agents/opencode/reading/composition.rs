//! Measures what a database's conversations consist of, by month.
//!
//! That reads every message, so only `scan --html` asks for it.

use std::path::Path;

use anyhow::Result;

use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::sessions;
use crate::model::{Composition, Material};
use crate::sqlite::{self, collect, lossy, unsigned};

/// The bytes of one type of content in one month.
struct Total {
    month: Option<String>,
    content_type: Option<String>,
    bytes: u64,
}

/// Measures the database at `path`.
pub fn of(path: &Path) -> Result<Composition> {
    sqlite::read(path, |connection| {
        let db = Db::recognise(connection)?;
        let mut composition = Composition::default();
        for generation in &db.generations {
            for layout in sessions::message_layouts(&db, generation)? {
                for (query, applies) in (layout.contents)(&db)? {
                    if applies {
                        add_contents(&mut composition, &db, query)?;
                    }
                }
            }
        }
        Ok(composition)
    })
}

/// Adds up the rows of a `query` that gives the time, the type and the size of each piece of content.
fn add_contents(composition: &mut Composition, db: &Db, query: &str) -> Result<()> {
    let sql = format!(
        "WITH piece(time, type, bytes) AS ({query})
         SELECT strftime('%Y-%m', time / 1000, 'unixepoch'), type, sum(bytes) FROM piece GROUP BY 1, 2"
    );
    let totals: Vec<Total> = collect(db.connection, &sql, [], |row| {
        Ok(Total { month: lossy(row, 0)?, content_type: lossy(row, 1)?, bytes: unsigned(row, 2)? })
    })?;
    for total in totals {
        if let Some(material) = total.content_type.as_deref().and_then(material_of) {
            composition.add(&total.month.unwrap_or_default(), material, total.bytes);
        }
    }
    Ok(())
}

fn material_of(content_type: &str) -> Option<Material> {
    match content_type {
        "tool" => Some(Material::Tools),
        "text" | "user" | "compaction" => Some(Material::Text),
        "reasoning" => Some(Material::Reasoning),
        "file" => Some(Material::Attachments),
        "diffs" | "patch" => Some(Material::Patches),
        "old" => Some(Material::OldCopies),
        _ => None,
    }
}
