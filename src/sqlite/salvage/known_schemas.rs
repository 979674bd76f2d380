//! Works out which of the schemas that the caller knows a damaged database had.

use std::cmp::Reverse;
use std::collections::HashSet;

use anyhow::Result;
use rusqlite::Connection;

use super::pages::RawPages;
use super::shape::Shape;
use super::walk::{each_record, each_table_leaf};

/// Each known schema as an empty database in memory.
pub struct KnownSchemas(Vec<Connection>);

#[derive(PartialEq, Eq, Hash)]
struct TableColumn {
    table: String,
    column: String,
}

/// How far a known schema is from the damaged database. Distances are compared field by field, so the first field
/// matters most.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Distance {
    /// How many columns of the recovered tables only one of the two has.
    differing_columns: usize,
    /// How many records of the file fit a table of the schema exactly. More is closer.
    fitting_records: Reverse<u64>,
    /// Of otherwise equal schemas the smallest is taken.
    columns: usize,
    /// The schema's position in the list settles a tie.
    position: usize,
}

impl KnownSchemas {
    /// Runs each SQL script in a database of its own.
    pub fn load(scripts: &[&str]) -> Result<Self> {
        let mut schemas = Vec::new();
        for script in scripts {
            let connection = Connection::open_in_memory()?;
            connection.execute_batch(script)?;
            schemas.push(connection);
        }
        Ok(Self(schemas))
    }

    /// The position of the first schema that has exactly the tables and columns of `database`.
    pub fn position_of_same(&self, database: &Connection) -> Result<Option<usize>> {
        let wanted = columns_of(database)?;
        Ok(self.0.iter().position(|schema| columns_of(schema).is_ok_and(|columns| columns == wanted)))
    }

    /// The schema that is closest to the tables that are defined in `recovered`, and to the records in the file.
    /// Returns `None` if nothing speaks for any schema: no table was recovered, and no record fits.
    pub fn closest(
        &self,
        recovered: &Connection,
        pages: &RawPages,
        free_pages: &HashSet<u32>,
    ) -> Result<Option<&Connection>> {
        let fitting_records = self.count_fitting_records(pages, free_pages)?;
        let recovered_columns = columns_of(recovered)?;
        let recovered_tables: HashSet<_> = recovered_columns.iter().map(|column| &column.table).collect();

        let mut distances = Vec::new();
        for (position, schema) in self.0.iter().enumerate() {
            if fitting_records[position] == 0 && recovered_columns.is_empty() {
                continue;
            }
            let columns = columns_of(schema)?;
            let differences = columns.symmetric_difference(&recovered_columns);
            distances.push(Distance {
                differing_columns: differences.filter(|column| recovered_tables.contains(&column.table)).count(),
                fitting_records: Reverse(fitting_records[position]),
                columns: columns.len(),
                position,
            });
        }
        Ok(distances.into_iter().min().map(|closest| &self.0[closest.position]))
    }

    /// For each schema, how many records of the file fit one of its tables exactly.
    fn count_fitting_records(&self, pages: &RawPages, free_pages: &HashSet<u32>) -> Result<Vec<u64>> {
        let shapes_by_schema: Vec<Vec<Shape>> = self.0.iter().map(Shape::of_all).collect::<Result<_>>()?;
        let mut counts = vec![0; self.0.len()];
        each_table_leaf(pages, free_pages, |leaf| {
            each_record(pages, leaf, |_, values| {
                for (count, shapes) in counts.iter_mut().zip(&shapes_by_schema) {
                    if shapes.iter().any(|shape| shape.fits_exactly(values)) {
                        *count += 1;
                    }
                }
                Ok(())
            })?;
            Ok(())
        })?;
        Ok(counts)
    }
}

/// The stored columns of all tables of a database.
fn columns_of(database: &Connection) -> Result<HashSet<TableColumn>> {
    let mut columns = HashSet::new();
    for shape in Shape::of_all(database)? {
        for column in shape.column_names() {
            columns.insert(TableColumn { table: shape.table.clone(), column: column.to_owned() });
        }
    }
    Ok(columns)
}
