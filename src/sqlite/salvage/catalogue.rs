//! Recovers the schema of a damaged file from its catalogue, the table `sqlite_schema`. Definitions that are lost there
//! are taken from the closest known schema.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use rusqlite::Connection;
use rusqlite::config::DbConfig;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};

use super::btree::TreeKind;
use super::known_schemas::KnownSchemas;
use super::pages::{FIRST_PAGE, RawPages};
use super::walk::{each_record, each_table_leaf, walk_tree};
use crate::sqlite::collect;

/// What was recovered of a damaged file's schema.
#[derive(Default)]
pub struct Catalogue {
    /// The root page of each table and index by name, as far as it is known.
    pub roots: HashMap<String, u32>,
    /// The pages that hold the catalogue itself.
    pub pages: HashSet<u32>,
    /// Triggers, views and virtual tables. They have no pages, and are to be created after the rows are copied.
    pub deferred_objects: Vec<SchemaObject>,
    /// The tables whose definition was taken from a known schema.
    pub borrowed: Vec<String>,
    /// The tables that the catalogue lists with a damaged definition, and that no known schema defines.
    pub undefined: Vec<String>,
    /// The position of the known schema that has exactly the same tables and columns.
    pub same_as: Option<usize>,
    /// The tables and indexes that the catalogue defines, and that have not been created yet.
    pending_objects: Vec<SchemaObject>,
}

/// The definition of a table, index, view or trigger.
pub struct SchemaObject {
    kind: ObjectKind,
    pub name: String,
    /// The table that the object belongs to.
    table: String,
    sql: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ObjectKind {
    Table,
    Index,
    View,
    Trigger,
}

/// One row of the catalogue.
struct CatalogueRow<'a> {
    kind: ObjectKind,
    name: &'a str,
    table: &'a str,
    root: u32,
    /// An index that SQLite made for a constraint has no SQL.
    sql: Option<&'a str>,
}

impl Catalogue {
    /// Reads the catalogue, and creates its tables and indexes in `into`. `known_schemas` are SQL scripts.
    pub fn recover(
        pages: &RawPages,
        free_pages: &HashSet<u32>,
        known_schemas: &[&str],
        into: &Connection,
    ) -> Result<Self> {
        let mut catalogue = Self::default();
        let is_tree_intact = catalogue.read_tree(pages)?;
        if !is_tree_intact {
            catalogue.search_all_leaves(pages, free_pages)?;
        }
        let failed = catalogue.create_tables_and_indexes(into);

        let known_schemas = KnownSchemas::load(known_schemas)?;
        let may_lack_definitions = !is_tree_intact || !failed.is_empty();
        if may_lack_definitions && let Some(closest) = known_schemas.closest(into, pages, free_pages)? {
            catalogue.borrow_from(closest, &failed, into)?;
        }
        for object in failed {
            if object.kind == ObjectKind::Table && !catalogue.borrowed.contains(&object.name) {
                catalogue.undefined.push(object.name);
            }
        }
        catalogue.same_as = known_schemas.position_of_same(into)?;
        Ok(catalogue)
    }

    /// Reads the rows that can be reached from the catalogue's root. Returns whether it showed no damage.
    fn read_tree(&mut self, pages: &RawPages) -> Result<bool> {
        walk_tree(pages, FIRST_PAGE, TreeKind::Table, |number, leaf| {
            let mut has_foreign_row = false;
            let are_all_readable = each_record(pages, leaf, |_, values| {
                match CatalogueRow::parse(values) {
                    Some(row) => self.add(row),
                    None => has_foreign_row = true,
                }
                Ok(())
            })?;
            // A page with other rows may be another table's, so it stays a possible orphan.
            if !has_foreign_row {
                self.pages.insert(number);
            }
            Ok(are_all_readable && !has_foreign_row)
        })
    }

    /// Searches the whole file for rows of the catalogue that its damaged tree no longer leads to.
    fn search_all_leaves(&mut self, pages: &RawPages, free_pages: &HashSet<u32>) -> Result<()> {
        each_table_leaf(pages, free_pages, |leaf| {
            each_record(pages, leaf, |_, values| {
                if let Some(row) = CatalogueRow::parse(values) {
                    self.add(row);
                }
                Ok(())
            })?;
            Ok(())
        })
    }

    /// Records a row of the catalogue. Of several rows with one name, the first counts.
    fn add(&mut self, row: CatalogueRow) {
        if self.roots.contains_key(row.name) {
            return;
        }
        self.roots.insert(row.name.to_owned(), row.root);
        let Some(sql) = row.sql else { return };
        let object = SchemaObject {
            kind: row.kind,
            name: row.name.to_owned(),
            table: row.table.to_owned(),
            sql: sql.to_owned(),
        };
        if matches!(object.kind, ObjectKind::View | ObjectKind::Trigger) || object.is_virtual_table() {
            self.deferred_objects.push(object);
        } else {
            self.pending_objects.push(object);
        }
    }

    /// Creates the tables and then the indexes, and returns those that could not be created.
    fn create_tables_and_indexes(&mut self, into: &Connection) -> Vec<SchemaObject> {
        self.pending_objects.sort_by_key(|object| object.kind != ObjectKind::Table);
        let mut failed = Vec::new();
        for object in self.pending_objects.drain(..) {
            // SQLite creates its internal tables itself, and refuses such names from anyone else.
            let is_internal = object.name.starts_with("sqlite_");
            if !is_internal && !object.try_create(into) {
                failed.push(object);
            }
        }
        failed
    }

    /// Creates whatever `known_schema` defines and `into` lacks. Creating an object that exists simply fails.
    fn borrow_from(&mut self, known_schema: &Connection, failed: &[SchemaObject], into: &Connection) -> Result<()> {
        let sql = "SELECT type, name, tbl_name, sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY type = 'index'";
        let known_objects: Vec<SchemaObject> = collect(known_schema, sql, [], |row| {
            Ok(SchemaObject { kind: row.get(0)?, name: row.get(1)?, table: row.get(2)?, sql: row.get(3)? })
        })?;
        for object in &known_objects {
            if object.kind == ObjectKind::Table && object.try_create(into) {
                self.borrowed.push(object.name.clone());
            }
        }
        // An index of the damaged file may have failed only because its table was lost, so it is tried again.
        for object in failed {
            object.try_create(into);
        }
        for object in &known_objects {
            if object.kind != ObjectKind::Table {
                object.try_create(into);
            }
        }
        Ok(())
    }
}

impl<'a> CatalogueRow<'a> {
    /// Returns `None` if these values are not those of a row of the catalogue.
    fn parse(values: &'a [ValueRef]) -> Option<Self> {
        let [kind, name, table, ValueRef::Integer(root), sql] = values else { return None };
        let sql = sql.as_str_or_null().ok()?;
        if sql.is_some_and(|sql| !sql.starts_with("CREATE ")) {
            return None;
        }
        Some(Self {
            kind: ObjectKind::column_result(*kind).ok()?,
            name: name.as_str().ok()?,
            table: table.as_str().ok()?,
            root: u32::try_from(*root).ok()?,
            sql,
        })
    }
}

impl SchemaObject {
    fn is_virtual_table(&self) -> bool {
        self.sql.starts_with("CREATE VIRTUAL TABLE")
    }

    /// Creates the object in `into`, and returns whether that worked.
    pub fn try_create(&self, into: &Connection) -> bool {
        if self.is_virtual_table() {
            self.insert_into_catalogue(into).is_ok()
        } else {
            into.execute(&self.sql, []).is_ok()
        }
    }

    /// Writes the definition without running it, so that the module behind a virtual table need not be loaded.
    fn insert_into_catalogue(&self, into: &Connection) -> rusqlite::Result<()> {
        into.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
        let values = [self.kind.name(), &self.name, &self.table, &self.sql];
        into.execute("INSERT INTO sqlite_schema VALUES (?1, ?2, ?3, 0, ?4)", values)?;
        Ok(())
    }
}

impl ObjectKind {
    const ALL: [Self; 4] = [Self::Table, Self::Index, Self::View, Self::Trigger];

    /// The name in the catalogue's column `type`.
    fn name(self) -> &'static str {
        match self {
            Self::Table => "table",
            Self::Index => "index",
            Self::View => "view",
            Self::Trigger => "trigger",
        }
    }
}

impl FromSql for ObjectKind {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let name = value.as_str()?;
        Self::ALL.into_iter().find(|kind| kind.name() == name).ok_or(FromSqlError::InvalidType)
    }
}
