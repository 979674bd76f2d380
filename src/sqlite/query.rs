//! Short forms for running a query and reading its values.

use rusqlite::{Connection, Params, Result, Row};

/// Reads a column as text that can be shown. Bytes that are not UTF-8 are replaced, and NULL or a number is `None`.
pub fn lossy(row: &Row, index: usize) -> Result<Option<String>> {
    match row.get_ref(index)?.as_bytes_or_null() {
        Ok(Some(bytes)) => Ok(Some(String::from_utf8_lossy(bytes).into_owned())),
        Ok(None) | Err(_) => Ok(None),
    }
}

/// Reads a count or a size. SQLite's integers are signed, and the sum of no rows is NULL, which counts as 0.
pub fn unsigned(row: &Row, index: usize) -> Result<u64> {
    let value: Option<i64> = row.get(index)?;
    Ok(u64::try_from(value.unwrap_or(0)).unwrap_or(0))
}

/// Runs a query whose result is one count or size.
pub fn count(connection: &Connection, sql: &str, params: impl Params) -> Result<u64> {
    connection.prepare_cached(sql)?.query_row(params, |row| unsigned(row, 0))
}

/// Runs a query, and collects what `map` makes of each row.
pub fn collect<T, C: FromIterator<T>>(
    connection: &Connection,
    sql: &str,
    params: impl Params,
    map: impl FnMut(&Row) -> Result<T>,
) -> Result<C> {
    connection.prepare_cached(sql)?.query_map(params, map)?.collect()
}

/// Runs a query, and collects the first column of every row as text.
pub fn strings<C: FromIterator<String>>(connection: &Connection, sql: &str, params: impl Params) -> Result<C> {
    collect(connection, sql, params, |row| Ok(lossy(row, 0)?.unwrap_or_default()))
}
