//! Checking a whole database for damage, also beside its owner.

use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};
use rusqlite::Connection;

use super::writer::CHECK_WHOLE_UP_TO;
use super::{Schema, check, collect, corrupt, is_corruption, quoted, read};
use crate::model::{Pages, Place};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// A large file is read a table at a time, so that no read holds up a checkpoint for long.
    Pages,
    /// Also that each index agrees with its table, and that no page has two owners or none.
    Indexes,
}

/// Fails with corruption if it finds any.
pub fn examine(path: &Path, depth: Depth) -> Result<()> {
    let mut header = Vec::new();
    Place::of_file(&crate::sys::real_path(path)?).open()?.take(19).read_to_end(&mut header)?;
    // SQLite would read such a file, and refuse every write.
    ensure!(header.get(18).is_none_or(|version| *version <= 2), corrupt("the header is not SQLite's"));
    let unchecked = read(path, |connection| {
        enter_each_index(connection)?;
        if depth == Depth::Indexes || Pages::read(connection)?.total_bytes() <= CHECK_WHOLE_UP_TO {
            return check(connection, "integrity_check", None).map(|()| Vec::new());
        }
        Ok(Schema::read(connection)?.tables().map(str::to_owned).collect())
    })?;
    unchecked.iter().try_for_each(|table| read(path, |connection| check(connection, "quick_check", Some(table))))
}

/// SQLite's checks pass an empty index whose page is a table's, and the first write to it then fails.
fn enter_each_index(connection: &Connection) -> Result<()> {
    let sql =
        "SELECT tbl_name, name, iif(instr(upper(sql), ') WHERE '), substr(sql, instr(upper(sql), ') WHERE ') + 1), '')
               FROM sqlite_schema WHERE type = 'index'";
    let indexes: Vec<[String; 3]> = collect(connection, sql, [], |row| Ok([row.get(0)?, row.get(1)?, row.get(2)?]))?;
    for [table, index, condition] in indexes {
        let sql = format!("SELECT 1 FROM {} INDEXED BY {} {condition}", quoted(&table), quoted(&index));
        let entered = connection.prepare(&sql).and_then(|mut first| first.exists([]));
        // An index that no such query can use is no damage.
        entered.map_err(anyhow::Error::from).err().filter(is_corruption).map_or(Ok(()), Err)?;
    }
    Ok(())
}
