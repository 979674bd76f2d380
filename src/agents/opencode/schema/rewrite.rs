//! The SQL functions by which an edit splices the JSON of a row, and the SQL that calls them.

use anyhow::Result;
use rusqlite::Connection;
use rusqlite::functions::Context;

use super::splice::Splices;
use crate::sqlite;
use crate::transcript::json::{Index, Json};

/// An SQL function of a JSON text and one more argument. It returns the changed text as a blob, or NULL if it changes
/// nothing or cannot read the text.
#[derive(Clone, Copy)]
pub struct Rewrite {
    pub name: &'static str,
    pub splice: fn(Json, &Context, &mut Splices) -> rusqlite::Result<()>,
}

/// The place of the second argument in a function's [`Context`].
const ARGUMENT: usize = 1;

/// Its argument is a JSON array of keys that lead to a member, followed by the member's new value.
const SET_MEMBER: Rewrite = Rewrite {
    name: "splice_set",
    splice: |json, context, splices| {
        with_list(context, |list| {
            if let [path @ .., key, value] = list {
                splices.set(follow(json, path), &key.text().unwrap_or_default(), value.raw().into());
            }
        })
    },
};

/// Its argument is the key of a member of the outermost object.
const REMOVE_MEMBER: Rewrite = Rewrite {
    name: "splice_remove",
    splice: |json, context, splices| {
        splices.remove_members(json, &[&context.get::<String>(ARGUMENT)?]);
        Ok(())
    },
};

/// Its argument is a JSON array with a new value for each item, or null for one that stays.
const SET_ITEMS: Rewrite = Rewrite {
    name: "splice_items",
    splice: |json, context, splices| {
        with_list(context, |list| {
            for (item, new) in json.items().zip(list).filter(|(_, new)| new.exists()) {
                splices.replace(item, new.raw());
            }
        })
    },
};

/// Calls `visit` with the items of the function's argument, which is a JSON array.
fn with_list(context: &Context, visit: impl FnOnce(&[Json])) -> rusqlite::Result<()> {
    let argument: String = context.get(ARGUMENT)?;
    if let Ok(list) = Index::default().parse(argument.as_bytes()) {
        visit(&list.items().collect::<Vec<_>>());
    }
    Ok(())
}

fn follow<'a>(json: Json<'a>, keys: &[Json]) -> Json<'a> {
    keys.iter().fold(json, |object, key| object.get(&key.text().unwrap_or_default()))
}

/// Reads the function's argument as a number of bytes.
pub fn limit(context: &Context) -> rusqlite::Result<usize> {
    let bytes: i64 = context.get(ARGUMENT)?;
    Ok(usize::try_from(bytes).unwrap_or(usize::MAX))
}

impl Rewrite {
    /// Makes the function known to a connection that does not know it yet.
    pub fn define(self, connection: &Connection) -> Result<()> {
        sqlite::define_function(connection, self.name, move |context| self.call(context))
    }

    fn call(self, context: &Context) -> rusqlite::Result<Option<Vec<u8>>> {
        let text = context.get_raw(0).as_bytes().unwrap_or_default();
        let mut splices = Splices::default();
        if let Ok(json) = Index::default().parse(text) {
            (self.splice)(json, context, &mut splices)?;
        }
        Ok(if splices.is_empty() { None } else { Some(splices.apply(text)) })
    }

    /// SQL for the changed text of `column`. `argument` is SQL too.
    pub fn sql(self, column: &str, argument: &str) -> String {
        format!("CAST({}({column}, {argument}) AS TEXT)", self.name)
    }
}

/// Defines the functions that the SQL below calls.
pub fn define_common(connection: &Connection) -> Result<()> {
    [SET_MEMBER, REMOVE_MEMBER, SET_ITEMS].into_iter().try_for_each(|rewrite| rewrite.define(connection))
}

/// SQL for `column` with the JSON `value` at `path`, which is keys with dots between them.
///
/// SQLite reads JSON that is nested deeper than we do. Its function stands in there, so that no such row stays armed.
pub fn with_member(column: &str, path: &str, value: &str) -> String {
    let keys = path.replace('.', r#"",""#);
    let spliced = SET_MEMBER.sql(column, &format!(r#"'["{keys}",{value}]'"#));
    format!("coalesce({spliced}, json_set({column}, '$.{path}', json('{value}')))")
}

/// SQL for `column` without one of its members. SQLite's function stands in as for [`with_member`].
pub fn without_member(column: &str, key: &str) -> String {
    format!("coalesce({}, json_remove({column}, '$.{key}'))", REMOVE_MEMBER.sql(column, &format!("'{key}'")))
}

/// SQL for the array in `column` with some items replaced. `new_items` is SQL for an array with null for the others.
pub fn with_items(column: &str, new_items: &str) -> String {
    format!("coalesce({}, {column})", SET_ITEMS.sql(column, new_items))
}
