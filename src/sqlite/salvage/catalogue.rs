//! The schema of a damaged file: what its own catalogue still says, and for the rest the closest known one.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use rusqlite::Connection;
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;

use super::btree::{each_record, each_stray_leaf, walk};
use super::pages::RawPages;
use super::shape::Shape;
use crate::sqlite::collect;

const VIRTUAL_TABLE: &str = "CREATE VIRTUAL TABLE";

pub struct Object {
    kind: String,
    pub name: String,
    table: String,
    sql: String,
}

#[derive(Default)]
pub struct Catalogue {
    /// The first page of each table and index, where that is known.
    pub roots: HashMap<String, u32>,
    /// Its own pages.
    pub pages: HashSet<u32>,
    /// Triggers, views and virtual tables, which are to be made after the rows.
    pub without_pages: Vec<Object>,
    /// The tables that were defined from a known schema.
    pub borrowed: Vec<String>,
    /// The tables that are listed, and whose definition nothing could replace.
    pub undefined: Vec<String>,
    /// The known schema that has exactly the same tables and columns.
    pub same_as: Option<usize>,
    objects: Vec<Object>,
}

impl Catalogue {
    /// Creates the tables and indexes in `into`.
    pub fn recover(pages: &RawPages, free: &HashSet<u32>, known: &[&str], into: &Connection) -> Result<Self> {
        let mut catalogue = Self::default();
        let mut is_whole = walk(pages, 1, true, |number, leaf| {
            let mut are_objects = true;
            let is_read = each_record(pages, leaf, |_, values| {
                are_objects &= catalogue.add(values).is_some();
                Ok(())
            })?;
            catalogue.pages.extend(are_objects.then_some(number));
            Ok(is_read && are_objects)
        })?;
        if !is_whole {
            each_stray_leaf(
                pages,
                |number| free.contains(&number),
                |leaf| {
                    each_record(pages, leaf, |_, values| {
                        catalogue.add(values);
                        Ok(())
                    })
                    .map(drop)
                },
            )?;
        }
        let mut objects = std::mem::take(&mut catalogue.objects);
        objects.sort_by_key(|object| object.kind != "table");
        objects.retain(|object| !object.name.starts_with("sqlite_"));
        // An index whose table is lost is tried again, once that has been borrowed.
        objects.retain(|object| !object.create(into));
        is_whole &= objects.is_empty();

        let known: Vec<Connection> = known.iter().map(|sql| in_memory(sql)).collect::<Result<_>>()?;
        if let Some(closest) = if is_whole { None } else { closest(&known, into, pages, free)? } {
            let sql =
                "SELECT type, name, tbl_name, sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY type = 'index'";
            let theirs: Vec<Object> = collect(closest, sql, [], |row| {
                Ok(Object { kind: row.get(0)?, name: row.get(1)?, table: row.get(2)?, sql: row.get(3)? })
            })?;
            let (tables, indexes): (Vec<_>, Vec<_>) = theirs.into_iter().partition(|object| object.kind == "table");
            catalogue.borrowed = tables.into_iter().filter(|table| table.create(into)).map(|it| it.name).collect();
            objects.iter().chain(&indexes).for_each(|object| _ = object.create(into));
        }
        objects.retain(|object| object.kind == "table" && !catalogue.borrowed.contains(&object.name));
        catalogue.undefined = objects.into_iter().map(|table| table.name).collect();
        let own = columns(into)?;
        catalogue.same_as = known.iter().position(|known| columns(known).is_ok_and(|theirs| theirs == own));
        Ok(catalogue)
    }

    /// `None` if it is no row of a catalogue.
    fn add(&mut self, values: &[ValueRef]) -> Option<()> {
        let [kind, name, table, ValueRef::Integer(root), sql] = values else { return None };
        let [kind, name, table] = [kind, name, table].map(|text| text.as_str().ok().map(str::to_owned));
        let (kind, name, table, root) = (kind?, name?, table?, u32::try_from(*root).ok()?);
        let sql = sql.as_str_or_null().ok()?;
        let is_known = ["table", "index", "view", "trigger"].contains(&&*kind);
        if !is_known || sql.is_some_and(|sql| !sql.starts_with("CREATE ")) {
            return None;
        }
        if let (None, Some(sql)) = (self.roots.get(&name), sql) {
            let has_no_pages = ["view", "trigger"].contains(&&*kind) || sql.starts_with(VIRTUAL_TABLE);
            let list = if has_no_pages { &mut self.without_pages } else { &mut self.objects };
            list.push(Object { kind, name: name.clone(), table, sql: sql.into() });
        }
        self.roots.entry(name).or_insert(root);
        Some(())
    }
}

impl Object {
    /// Says whether it could be made. A virtual table is copied as text, so no module is needed.
    pub fn create(&self, into: &Connection) -> bool {
        if !self.sql.starts_with(VIRTUAL_TABLE) {
            return into.execute(&self.sql, []).is_ok();
        }
        let values = [&self.kind, &self.name, &self.table, &self.sql];
        into.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true).is_ok()
            && into.execute("INSERT INTO sqlite_schema VALUES (?1, ?2, ?3, 0, ?4)", values).is_ok()
    }
}

fn in_memory(schema: &str) -> Result<Connection> {
    let connection = Connection::open_in_memory()?;
    connection.execute_batch(schema)?;
    Ok(connection)
}

/// Each table with each of its columns.
fn columns(connection: &Connection) -> Result<HashSet<(String, String)>> {
    let of = |shape: &Shape| Vec::from_iter(shape.column_names().map(|name| (shape.table.clone(), name.to_owned())));
    Ok(Shape::of_all(connection)?.iter().flat_map(of).collect())
}

/// The schema that differs least from the tables that are left, then the one that most leaves fit, then the smallest.
/// None that no leaf fits.
fn closest<'a>(
    known: &'a [Connection],
    left: &Connection,
    pages: &RawPages,
    free: &HashSet<u32>,
) -> Result<Option<&'a Connection>> {
    let shapes: Vec<_> = known.iter().map(Shape::of_all).collect::<Result<_>>()?;
    let mut fitting = vec![0_u64; known.len()];
    each_stray_leaf(
        pages,
        |number| free.contains(&number),
        |leaf| {
            let count = |_, values: &[ValueRef]| {
                for (count, shapes) in fitting.iter_mut().zip(&shapes) {
                    *count += u64::from(shapes.iter().any(|shape| shape.fits_exactly(values)));
                }
                Ok(())
            };
            each_record(pages, leaf, count).map(drop)
        },
    )?;
    let (own, mut ranks) = (columns(left)?, Vec::new());
    let tables: HashSet<_> = own.iter().map(|(table, _)| table).collect();
    for (index, schema) in known.iter().enumerate().filter(|(index, _)| fitting[*index] > 0 || !own.is_empty()) {
        let theirs = columns(schema)?;
        let differences = theirs.symmetric_difference(&own).filter(|(table, _)| tables.contains(table)).count();
        ranks.push((differences, std::cmp::Reverse(fitting[index]), theirs.len(), index));
    }
    Ok(ranks.into_iter().min().map(|(.., index)| &known[index]))
}
