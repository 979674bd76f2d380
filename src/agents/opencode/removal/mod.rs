//! Describes exactly what each change takes from a session.
//!
//! Measuring, archiving and removing all go by this one description, so nothing is removed that was not archived.

mod attachments;
pub mod content;
pub mod facts;
pub mod imported;
mod relocation;
mod shared;
mod trial;
pub mod trim;

pub use attachments::ATTACHMENT_NOTE;
pub use shared::SharedRow;

use std::rc::Rc;

use anyhow::Result;
use rusqlite::params_from_iter;

use self::relocation::NewProject;
use crate::agents::opencode::events;
use crate::agents::opencode::install::legacy::{self, Legacy};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::edit::Edit;
use crate::agents::opencode::schema::generations::Generation;
use crate::agents::opencode::schema::sessions;
use crate::archive::{Changed, Receipt, RowNote, Sink, Spend};
use crate::model::{Item, Place, Rows};
use crate::sqlite::rows::{Closure, Selection};
use crate::sqlite::{self, lossy, quoted, unsigned};

/// The rows that a change deletes, the rows that it edits, and the files that it removes.
pub struct Removal<'a> {
    db: &'a Db<'a>,
    /// The session's id, which is `?1` in the SQL of the rows and edits.
    session: String,
    /// A JSON object, which is `?2` in that SQL. In a trim it lists by table the messages that go, and in a move it has
    /// the two folders, and the session's new project and path.
    details: String,
    /// Rows that other sessions may use too. They are archived as well, so that a restore finds all that it needs.
    shared: Vec<Selection>,
    /// The rows to delete, with all that depend on them through foreign keys.
    rows: Rc<Closure>,
    edits: Vec<Edit>,
    /// In a move, the project that the session gets.
    new_project: Option<NewProject>,
    pub files: Vec<Item>,
}

impl<'a> Removal<'a> {
    /// Describes a change that only edits rows.
    pub fn of_edits(db: &'a Db<'a>, session: &str, edits: Vec<Edit>) -> Self {
        Self {
            db,
            session: session.into(),
            details: "{}".into(),
            shared: Vec::new(),
            rows: Rc::default(),
            edits,
            new_project: None,
            files: Vec::new(),
        }
    }

    /// Describes the deletion of the `roots`, and of the rows that depend on them.
    fn of_rows(db: &'a Db<'a>, session: &str, roots: Vec<Selection>) -> Result<Self> {
        let mut removal = Self::of_edits(db, session, Vec::new());
        removal.rows = Rc::new(Closure::of(&db.schema, roots)?);
        if let Some(references) = removal.rows_in("blob_ref")
            && db.schema.has_table("blob")
        {
            let condition = format!("hash IN (SELECT hash FROM blob_ref WHERE {})", references.condition);
            removal.shared.push(Selection::new("blob", condition));
        }
        Ok(removal)
    }

    /// Describes the deletion of every row of a session, in every generation.
    ///
    /// The result is a template that names no session yet. [`Self::for_session`] fills that in.
    pub fn whole(db: &'a Db<'a>) -> Result<Self> {
        let mut removal = Self::of_rows(db, "", roots_of_session(db)?)?;
        if db.schema.has_columns("project", &["id"])? {
            removal.shared.push(project_of_session(db));
        }
        if has_instructions(db)? {
            removal.shared.push(instructions_of_session());
        }
        Ok(removal)
    }

    /// Applies this template to a session. That is quicker than following the foreign keys again.
    pub fn for_session(&self, session: &str) -> Self {
        Self { shared: self.shared.clone(), rows: self.rows.clone(), ..Self::of_edits(self.db, session, Vec::new()) }
    }

    /// Adds the files that go when the session is deleted. `data` is OpenCode's data folder.
    pub fn with_files(mut self, data: &Place, legacy: &Legacy) -> Result<Self> {
        self.files.extend(legacy::diff_file(data, &self.session)?);
        if let Some(legacy_session) = legacy.session(data, &self.session)? {
            self.files.extend(legacy_session.into_files());
        }
        Ok(self)
    }

    /// Describes the deletion of the events of a session that no longer exists.
    pub fn orphan_events(db: &'a Db<'a>, session: &str) -> Result<Self> {
        let sequence = Selection::new("event_sequence", "aggregate_id = ?1");
        let events = Selection::new(events::TABLE, "aggregate_id = ?1");
        Self::of_rows(db, session, vec![sequence, events])
    }

    /// Describes the deletion of the `old` rows of a session that a later generation has imported.
    ///
    /// The session's own row stays while anything else depends on it, such as a to-do list, which is not imported.
    pub fn old_rows(db: &'a Db<'a>, session: &str, old: &Generation) -> Result<Self> {
        let session_row = Selection::new(old.sessions, "id = ?1");
        let messages = Selection::new(old.messages, "session_id = ?1");
        let parts = Selection::new(old.parts, "session_id = ?1");
        let with_session_row = Self::of_rows(db, session, vec![session_row, messages.clone(), parts.clone()])?;
        for rows in &with_session_row.rows.members {
            let is_imported = [old.sessions, old.messages, old.parts].contains(&rows.table.as_str());
            if !is_imported && rows.exists(&db.schema, &with_session_row.parameters())? {
                return Self::of_rows(db, session, vec![messages, parts]);
            }
        }
        Ok(with_session_row)
    }

    /// Describes this strip, made on what is left after `trim`.
    pub fn after(self, trim: &Removal) -> Self {
        Self { details: trim.details.clone(), ..self }
    }

    /// The values of `?1` and `?2`.
    fn parameters(&self) -> [&str; 2] {
        [&self.session, &self.details]
    }

    /// The rows that are deleted from this table, if any can be.
    fn rows_in(&self, table: &str) -> Option<&Selection> {
        self.rows.members.iter().find(|rows| rows.table == table)
    }

    /// Runs a query with as many of [`Self::parameters`] as it uses.
    fn query<T>(&self, sql: &str, read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>) -> Result<Vec<T>> {
        let used = self.db.connection.prepare_cached(sql)?.parameter_count();
        let parameters = self.parameters();
        Ok(sqlite::collect(self.db.connection, sql, params_from_iter(&parameters[..used]), read)?)
    }

    /// Counts the rows that are deleted, and the bytes that rows, edits and files free together.
    pub fn measure(&self) -> Result<Rows> {
        let mut total = Rows { count: 0, bytes: self.length_of_files() };
        for rows in &self.rows.members {
            let (count, bytes) = rows.measure(&self.db.schema, &self.parameters())?;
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
            let savings = self.query(&sql, |row| unsigned(row, 0))?;
            total.bytes += savings.iter().sum::<u64>();
        }
        Ok(total)
    }

    /// Whether any row is edited. [`Self::measure`] cannot tell, because an edit need not make a row smaller.
    pub fn has_edits(&self) -> Result<bool> {
        for edit in &self.edits {
            if edit.selection().exists(&self.db.schema, &self.parameters())? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Adds up what the messages that are deleted have cost, by model and day.
    pub fn usage(&self, generation: &Generation) -> Result<Vec<Spend>> {
        let Some(messages) = self.rows_in(generation.messages) else {
            return Ok(Vec::new());
        };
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

    /// Writes every row and file, as it is now, to the archive. A row comes before those that depend on it.
    pub fn write(&self, sink: &mut Sink) -> Result<()> {
        self.rows.require_self_contained(&self.db.schema, &self.parameters())?;
        for rows in &self.shared {
            self.write_rows(rows, &RowNote { shared: true, changed: None }, sink)?;
        }
        for rows in &self.rows.members {
            self.write_rows(rows, &RowNote { shared: false, changed: None }, sink)?;
        }
        for edit in &self.edits {
            self.write_edited_rows(edit, sink)?;
        }
        for file in &self.files {
            sink.whole_file(file)?;
        }
        Ok(())
    }

    fn write_rows(&self, rows: &Selection, note: &RowNote, sink: &mut Sink) -> Result<()> {
        rows.each(&self.db.schema, &self.parameters(), "NULL", |rowid, columns, _| {
            sink.row(&rows.table, rowid, columns, note)
        })
    }

    /// Writes the rows as they are before the edit, each with a note by which a restore recognises the edited row.
    fn write_edited_rows(&self, edit: &Edit, sink: &mut Sink) -> Result<()> {
        let schema = &self.db.schema;
        let table = schema.table(edit.table)?;
        let edits_key = table.columns.iter().any(|column| column.is_key && column.name == edit.column);
        edit.selection().each(schema, &self.parameters(), &edit.replacement, |rowid, columns, replacement| {
            let mut changed = Changed::new(edit.column, replacement);
            // A restore has to find the row under its new key.
            if edits_key {
                changed.key = replacement.as_str().ok().map(str::to_owned);
            }
            sink.row(edit.table, rowid, columns, &RowNote { shared: false, changed: Some(changed) })
        })
    }

    /// Edits and deletes the rows, inside the caller's transaction. Returns the shared rows that may now be unused.
    ///
    /// It takes the archive's receipt so that it cannot be called before the rows are archived.
    pub fn carry_out(&self, _archived: &Receipt) -> Result<Vec<SharedRow>> {
        let schema = &self.db.schema;
        let parameters = self.parameters();
        let shared = self.shared_blobs()?;
        if let Some(project) = &self.new_project {
            project.add(self.db)?;
        }
        for edit in &self.edits {
            edit.selection().update(schema, &parameters, edit.column, &edit.replacement)?;
        }
        self.rows.delete(schema, &parameters)?;
        Ok(shared)
    }

    /// Lists the images and instructions that the rows refer to. The project is shared too, but it is never deleted.
    fn shared_blobs(&self) -> Result<Vec<SharedRow>> {
        let mut blobs = Vec::new();
        for rows in self.shared.iter().filter(|rows| rows.table != "project") {
            let is_instruction = rows.table == "instruction_blob";
            let sql = format!("SELECT hash FROM {} WHERE {}", rows.table, rows.condition);
            for hash in self.query(&sql, |row| lossy(row, 0))? {
                blobs.push(SharedRow { is_instruction, hash: hash.unwrap_or_default() });
            }
        }
        Ok(blobs)
    }
}

/// Selects the rows that name the session `?1` directly, whether or not they do so with a foreign key.
fn roots_of_session(db: &Db) -> Result<Vec<Selection>> {
    let mut roots = Vec::new();
    for generation in &db.generations {
        roots.push(Selection::new(generation.sessions, "id = ?1"));
    }
    let mut references: Vec<_> = sessions::OWNED_TABLES.iter().map(|&table| (table, "session_id")).collect();
    references.push(("job", "child_session_id"));
    references.push(("event_sequence", "aggregate_id"));
    references.push((events::TABLE, "aggregate_id"));
    for (table, column) in references {
        if db.schema.has_columns(table, &[column])? {
            roots.push(Selection::new(table, format!("{column} = ?1")));
        }
    }
    Ok(roots)
}

/// Selects the project of the session `?1`.
fn project_of_session(db: &Db) -> Selection {
    let mut queries = Vec::new();
    for generation in &db.generations {
        queries.push(format!("SELECT project_id FROM {} WHERE id = ?1", generation.sessions));
    }
    Selection::new("project", format!("id IN ({})", queries.join(" UNION ")))
}

/// Selects the instructions that the session `?1` began with or has now.
fn instructions_of_session() -> Selection {
    let initial = instruction_hashes("initial_values");
    let current = instruction_hashes("current_values");
    Selection::new("instruction_blob", format!("hash IN ({initial} UNION {current})"))
}

fn instruction_hashes(column: &str) -> String {
    format!(
        "SELECT value FROM instruction_state, json_each(iif(json_valid({column}), {column}, NULL)) WHERE session_id = ?1"
    )
}

fn has_instructions(db: &Db) -> Result<bool> {
    Ok(db.schema.has_columns("instruction_blob", &["hash"])?
        && db.schema.has_columns("instruction_state", &["session_id", "initial_values", "current_values"])?)
}
