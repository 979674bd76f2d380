//! Exactly what each change takes from a session. Measuring, archiving and removing all go by this one description.

mod attachments;
pub mod content;
pub mod imported;
mod relocation;
mod shared;

pub use attachments::ATTACHMENT_NOTE;
pub use shared::SharedRow;

use std::rc::Rc;

use anyhow::Result;
use rusqlite::params_from_iter;

use crate::agents::opencode::events;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::edit::{Edit, going_messages};
use crate::agents::opencode::schema::generations::Generation;
use crate::agents::opencode::schema::sessions;
use crate::archive::{Changed, Receipt, RowNote, Sink, Spend};
use crate::model::{Item, Rows};
use crate::sqlite::rows::{Closure, Selection};
use crate::sqlite::{self, lossy, quoted, unsigned};

pub struct Removal<'a> {
    db: &'a Db<'a>,
    /// `?1` is the session. `?2` lists by table the messages that go in a trim, or has the two folders of a move.
    values: [String; 2],
    /// Rows that others may use too. They are archived, so that a restore finds all that it needs.
    shared: Vec<Selection>,
    rows: Rc<Closure>,
    edits: Vec<Edit>,
    pub files: Vec<Item>,
}

impl<'a> Removal<'a> {
    pub fn of_edits(db: &'a Db<'a>, session: &str, edits: Vec<Edit>) -> Self {
        Self {
            db,
            values: [session.into(), "{}".into()],
            shared: Vec::new(),
            rows: Rc::default(),
            edits,
            files: Vec::new(),
        }
    }

    fn of_rows(db: &'a Db<'a>, session: &str, roots: Vec<Selection>) -> Result<Self> {
        let mut removal =
            Self { rows: Closure::of(&db.schema, roots)?.into(), ..Self::of_edits(db, session, Vec::new()) };
        if let Some(references) = removal.member("blob_ref").filter(|_| db.schema.has_table("blob")) {
            let blobs =
                Selection::new("blob", format!("hash IN (SELECT hash FROM blob_ref WHERE {})", references.condition));
            removal.shared.push(blobs);
        }
        Ok(removal)
    }

    /// Every row of a session, in every generation. [`Self::for_session`] says of which.
    pub fn whole(db: &'a Db<'a>) -> Result<Self> {
        let mut roots: Vec<_> = db.generations.iter().map(|one| Selection::new(one.sessions, "id = ?1")).collect();
        let others = [("job", "child_session_id"), ("event_sequence", "aggregate_id"), (events::TABLE, "aggregate_id")];
        for (table, column) in sessions::OWNED_TABLES.map(|table| (table, "session_id")).into_iter().chain(others) {
            if db.schema.has_columns(table, &[column])? {
                roots.push(Selection::new(table, format!("{column} = ?1")));
            }
        }
        let mut removal = Self::of_rows(db, "", roots)?;
        if db.schema.has_columns("project", &["id"])? {
            let projects: Vec<_> = db
                .generations
                .iter()
                .map(|generation| format!("SELECT project_id FROM {} WHERE id = ?1", generation.sessions))
                .collect();
            removal.shared.push(Selection::new("project", format!("id IN ({})", projects.join(" UNION "))));
        }
        if has_instructions(db)? {
            let hashes = |column| {
                format!(
                    "SELECT value FROM instruction_state, json_each(iif(json_valid({column}), {column}, NULL)) WHERE session_id = ?1"
                )
            };
            removal.shared.push(Selection::new(
                "instruction_blob",
                format!("hash IN ({} UNION {})", hashes("initial_values"), hashes("current_values")),
            ));
        }
        Ok(removal)
    }

    /// These rows of that session, without following the foreign keys again.
    pub fn for_session(&self, session: &str) -> Self {
        Self { shared: self.shared.clone(), rows: self.rows.clone(), ..Self::of_edits(self.db, session, Vec::new()) }
    }

    pub fn orphan_events(db: &'a Db<'a>, session: &str) -> Result<Self> {
        Self::of_rows(
            db,
            session,
            ["event_sequence", events::TABLE].map(|table| Selection::new(table, "aggregate_id = ?1")).into(),
        )
    }

    /// The messages that resume no longer reads in `generations`, and with `clears_output` the tool output that
    /// it no longer reads in the others.
    pub fn trim(db: &'a Db<'a>, session: &str, generations: &[&Generation], clears_output: bool) -> Result<Self> {
        let (mut roots, mut lists, mut edits) = (Vec::new(), serde_json::Map::new(), Vec::new());
        for &generation in generations {
            if db.has_pending_revert(generation, session)? {
                continue;
            }
            edits.extend(generation.compacted_output.filter(|_| clears_output).map(|edit| edit()));
            let outline = (generation.outline)(db.connection, session)?;
            let unread: Vec<&str> = outline.unread().collect();
            if unread.is_empty() {
                continue;
            }
            let ids = going_messages(generation.messages);
            lists.insert(generation.messages.into(), unread.into());
            roots.push(Selection::new(generation.messages, format!("id IN ({ids})")));
            roots.push(Selection::new(generation.parts, format!("message_id IN ({ids})")));
            if generation.has_blobs && sessions::has_blobs(db)? {
                roots.push(Selection::new("blob_ref", format!("session_id = ?1 AND message_id IN ({ids})")));
            }
        }
        Ok(Self {
            values: [session.into(), serde_json::to_string(&lists)?],
            edits,
            ..Self::of_rows(db, session, roots)?
        })
    }

    /// The rows of a session that a later generation has imported. Its own row stays while anything else hangs from
    /// it, such as a to-do list, which the import leaves behind.
    pub fn old_rows(db: &'a Db<'a>, session: &str, old: &Generation) -> Result<Self> {
        let conversation = || [old.messages, old.parts].map(|table| Selection::new(table, "session_id = ?1"));
        let own = Selection::new(old.sessions, "id = ?1");
        let with_row = Self::of_rows(db, session, [own].into_iter().chain(conversation()).collect())?;
        for member in &with_row.rows.members {
            let is_other = ![old.sessions, old.messages, old.parts].contains(&member.table.as_str());
            if is_other && member.exists(&db.schema, &with_row.values())? {
                return Self::of_rows(db, session, conversation().into());
            }
        }
        Ok(with_row)
    }

    /// These edits, on what is left after this removal.
    pub fn then_edit(self, edits: Vec<Edit>) -> Self {
        Self { values: self.values, ..Self::of_edits(self.db, "", edits) }
    }

    fn values(&self) -> [&str; 2] {
        self.values.each_ref().map(String::as_str)
    }

    fn member(&self, table: &str) -> Option<&Selection> {
        self.rows.members.iter().find(|member| member.table == table)
    }

    fn query<T>(&self, sql: &str, read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>) -> Result<Vec<T>> {
        let used = self.db.connection.prepare_cached(sql)?.parameter_count();
        Ok(sqlite::collect(self.db.connection, sql, params_from_iter(&self.values[..used]), read)?)
    }

    pub fn measure(&self) -> Result<Rows> {
        let mut total = Rows { count: 0, bytes: self.files.iter().map(|file| file.stat.len).sum() };
        for member in &self.rows.members {
            let (count, bytes) = member.measure(&self.db.schema, &self.values())?;
            total += Rows { count, bytes };
        }
        for edit in &self.edits {
            let sql = format!(
                "SELECT octet_length({}) - octet_length({}) FROM {} WHERE {}",
                edit.column,
                edit.replacement,
                edit.table,
                edit.selection().condition
            );
            total.bytes += self.query(&sql, |row| unsigned(row, 0))?.iter().sum::<u64>();
        }
        Ok(total)
    }

    /// Whether it edits any row, which may leave that no smaller.
    pub fn has_edits(&self) -> Result<bool> {
        let mut found = self.edits.iter().map(|edit| edit.selection().exists(&self.db.schema, &self.values()));
        found.find(|found| !matches!(found, Ok(false))).unwrap_or(Ok(false))
    }

    /// What the messages that go have cost, by model and day.
    pub fn usage(&self, generation: &Generation) -> Result<Vec<Spend>> {
        let Some(messages) = self.member(generation.messages) else { return Ok(Vec::new()) };
        let tokens = ["input", "output", "reasoning", "cache.read", "cache.write"]
            .map(|kind| format!("CAST(total(data ->> '$.tokens.{kind}') AS INTEGER)"));
        let sql = format!(
            "SELECT {}, date(time_created / 1000, 'unixepoch'), total(data ->> 'cost'), {} FROM {}
             WHERE ({}) AND iif(json_valid(data), json_type(data, '$.tokens'), NULL) = 'object' GROUP BY 2, 1",
            generation.model,
            tokens.join(", "),
            quoted(&messages.table),
            messages.condition
        );
        self.query(&sql, |row| {
            Ok(Spend {
                model: lossy(row, 0)?.unwrap_or_default(),
                day: lossy(row, 1)?.unwrap_or_default(),
                cost: row.get::<_, Option<f64>>(2)?.filter(|cost| cost.is_finite()).unwrap_or(0.0),
                input: unsigned(row, 3)?,
                output: unsigned(row, 4)?,
                reasoning: unsigned(row, 5)?,
                cache_read: unsigned(row, 6)?,
                cache_write: unsigned(row, 7)?,
            })
        })
    }

    /// Every row and file as it is now, parents before children.
    pub fn write(&self, sink: &mut Sink) -> Result<()> {
        let (schema, values) = (&self.db.schema, &self.values());
        self.rows.require_self_contained(schema, values)?;
        for (selections, shared) in [(&self.shared, true), (&self.rows.members, false)] {
            let note = RowNote { shared, changed: None };
            for rows in selections {
                rows.each(schema, values, "NULL", |rowid, columns, _| sink.row(&rows.table, rowid, columns, &note))?;
            }
        }
        for edit in &self.edits {
            let is_key = schema.table(edit.table)?.columns.iter().any(|it| it.is_key && it.name == edit.column);
            edit.selection().each(schema, values, &edit.replacement, |rowid, columns, replacement| {
                let key = replacement.as_str().ok().filter(|_| is_key).map(str::to_owned);
                let changed = Some(Changed { key, ..Changed::new(edit.column, replacement) });
                sink.row(edit.table, rowid, columns, &RowNote { shared: false, changed })
            })?;
        }
        self.files.iter().try_for_each(|file| sink.whole_file(file))
    }

    /// Changes the rows, inside the caller's transaction, and returns the shared rows that may now be unused.
    pub fn carry_out(&self, _archived: &Receipt) -> Result<Vec<SharedRow>> {
        let (schema, values) = (&self.db.schema, &self.values());
        let mut shared = Vec::new();
        for rows in self.shared.iter().filter(|rows| rows.table != "project") {
            let sql = format!("SELECT hash FROM {} WHERE {}", rows.table, rows.condition);
            shared.extend(self.query(&sql, |row| {
                Ok(SharedRow {
                    is_instruction: rows.table == "instruction_blob",
                    hash: lossy(row, 0)?.unwrap_or_default(),
                })
            })?);
        }
        self.edit()?;
        self.rows.delete(schema, values)?;
        Ok(shared)
    }

    fn edit(&self) -> Result<()> {
        let update =
            |edit: &Edit| edit.selection().update(&self.db.schema, &self.values(), edit.column, &edit.replacement);
        self.edits.iter().try_for_each(update)
    }
}

fn has_instructions(db: &Db) -> Result<bool> {
    Ok(db.schema.has_columns("instruction_blob", &["hash"])?
        && db.schema.has_columns("instruction_state", &["session_id", "initial_values", "current_values"])?)
}
