//! Follows foreign keys, to find every row that a deletion would cascade to.
//!
//! Our connections have cascades turned off. Each of these rows is archived and then deleted explicitly.

use anyhow::{Result, bail};

use super::Selection;
use crate::model::Failure;
use crate::sqlite::{Schema, quoted};

/// Some rows, together with all rows that the schema's cascading foreign keys tie to them.
#[derive(Debug, Default)]
pub struct Closure {
    /// One selection for each table, with parents before their children.
    pub members: Vec<Selection>,
    /// The rows that refer to a member by a key that was not followed, because it does not cascade or forms a cycle.
    other_referrers: Vec<Selection>,
}

impl Closure {
    /// Follows cascades from `roots`, also into tables that we do not know. A root whose table is missing is skipped.
    pub fn of(schema: &Schema, roots: impl IntoIterator<Item = Selection>) -> Result<Self> {
        let mut closure = Self::default();
        for root in roots {
            if schema.has_table(&root.table) {
                closure.follow(schema, root, &mut Vec::new())?;
            }
        }
        Ok(closure)
    }

    /// Adds `rows` and their children. `ancestors` has the tables on the way from the root, so that a cycle ends.
    fn follow(&mut self, schema: &Schema, rows: Selection, ancestors: &mut Vec<String>) -> Result<()> {
        self.add_member(&rows);
        ancestors.push(rows.table.clone());
        for key in schema.references()? {
            if key.parent != rows.table {
                continue;
            }
            let parents = format!("SELECT {} FROM {} WHERE {}", key.to, quoted(&rows.table), rows.condition);
            let children = Selection::new(&key.child, format!("({}) IN ({parents})", key.from));
            if key.cascades && !ancestors.contains(&key.child) {
                self.follow(schema, children, ancestors)?;
            } else {
                self.other_referrers.push(children);
            }
        }
        ancestors.pop();
        Ok(())
    }

    /// Adds the rows to their table's selection. That selection moves to the end, to stay behind all its parents.
    fn add_member(&mut self, rows: &Selection) {
        let mut member = rows.clone();
        if let Some(index) = self.members.iter().position(|member| member.table == rows.table) {
            let earlier = self.members.remove(index);
            member.condition = format!("({}) OR ({})", earlier.condition, rows.condition);
        }
        self.members.push(member);
    }

    /// Fails if deleting the members would leave any other row pointing at nothing.
    pub fn require_self_contained(&self, schema: &Schema, values: &[&str]) -> Result<()> {
        for referrers in &self.other_referrers {
            let mut left_behind = referrers.clone();
            // A row that is a member itself goes too, and so does no harm.
            if let Some(member) = self.members.iter().find(|member| member.table == referrers.table) {
                left_behind.condition = format!("{} AND ({}) IS NOT TRUE", referrers.condition, member.condition);
            }
            if left_behind.exists(schema, values)? {
                bail!(Failure::RowsReferToIt(referrers.table.to_string()));
            }
        }
        Ok(())
    }

    /// Deletes all members. Children go first, because their conditions select them through their parents.
    pub fn delete(&self, schema: &Schema, values: &[&str]) -> Result<()> {
        for member in self.members.iter().rev() {
            member.delete(schema, values)?;
        }
        Ok(())
    }
}
