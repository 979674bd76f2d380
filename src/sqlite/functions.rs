//! Giving a connection SQL functions of our own.

use anyhow::Result;
use memchr::memmem;
use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::{Connection, ToSql};

/// Makes a function of two arguments known to a connection that does not know it yet.
pub fn define_function<T: ToSql + 'static>(
    connection: &Connection,
    name: &str,
    function: impl Fn(&Context) -> rusqlite::Result<T> + Send + 'static,
) -> Result<()> {
    // SQLite refuses to define a function again while a query is under way.
    if connection.prepare_cached(&format!("SELECT {name}(NULL, NULL)")).is_ok() {
        return Ok(());
    }
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC | FunctionFlags::SQLITE_DIRECTONLY;
    connection.create_scalar_function(name, 2, flags, move |context| function(context))?;
    Ok(())
}

/// Defines `contains(text, piece)`. On long rows it is many times quicker than `GLOB` and `instr`.
pub fn define_contains(connection: &Connection) -> Result<()> {
    define_function(connection, "contains", |context| {
        let text = context.get_raw(0).as_bytes().unwrap_or_default();
        let piece = context.get_raw(1).as_bytes().unwrap_or_default();
        Ok(memmem::find(text, piece).is_some())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn contains_finds_a_piece_in_every_encoding() {
        for encoding in ["UTF-8", "UTF-16le", "UTF-16be"] {
            let connection = Connection::open_in_memory().unwrap();
            connection.pragma_update(None, "encoding", encoding).unwrap();
            let rows = "CREATE TABLE part (data); INSERT INTO part VALUES ('año patch'), ('Patch'), (NULL), (1)";
            connection.execute_batch(rows).unwrap();
            define_contains(&connection).unwrap();

            let sql = "SELECT data FROM part WHERE contains(data, 'patch')";
            let found: Vec<String> = crate::sqlite::strings(&connection, sql, []).unwrap();
            assert_eq!(found, ["año patch"], "{encoding}");
        }
    }
}
