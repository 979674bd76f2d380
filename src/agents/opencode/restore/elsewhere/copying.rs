//! Copies the rows of a session between two databases of one generation, a row at a time.
//!
//! Measuring, writing and reading back all go through the same rows, so a session that reads back as lacking nothing
//! has all that was planned for it.

use std::collections::BTreeSet;

use anyhow::Result;
use rusqlite::types::ValueRef;

use super::facts::ElsewhereFact;
use super::placing::Placement;
use super::succession::{self, State, Succession};
use super::{ids, refilling, source};
use crate::agents::opencode::events::{self, event_block};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::GENERATIONS;
use crate::agents::opencode::schema::raw::{Raw, amended, string, verbatim};
use crate::agents::opencode::schema::sessions;
use crate::agents::opencode::schema::undo_rows::UndoRows;
use crate::model::units::Millis;
use crate::model::{Problem, Rows, outdated};
use crate::sqlite::quoted;
use crate::sqlite::rows::{Columns, Misfits, Selection, Twin, insert_missing, value_of};
use crate::transcript::json::Index;

const COUNTER: &str = "event_sequence";
/// After an upgrade, these tables hold only the old copy of a session.
const TABLES_OF_1X: [&str; 6] = ["message", "part", "todo", "session_share", "session_input", "session_context_epoch"];
/// The state that a second version gets. A share, a schedule or a waiting prompt stays with the one session it is for.
const STATE_OF_SECOND_VERSION: [&str; 5] =
    ["todo", "session_context_epoch", "instruction_entry", "instruction_state", COUNTER];
/// The columns of a session that is here already, which say where and how the user keeps it. They stay as they are.
const OUR_COLUMNS: [&str; 9] = [
    "project_id",
    "directory",
    "path",
    "workspace_id",
    "parent_id",
    "title",
    "share_url",
    "permission",
    "time_archived",
];

/// One session on its way from one database to another.
pub struct Copying<'a> {
    pub from: &'a Db<'a>,
    pub to: &'a Db<'a>,
    /// Its id in the source.
    pub id: &'a str,
    pub placement: &'a Placement,
    /// The title and the parent that it gets if it is not here yet.
    pub title: &'a str,
    pub parent: Option<&'a str>,
    /// Whether a row of the source may replace an older one here. A placeholder in a salvaged source must not.
    pub may_update: bool,
}

/// What has to be done with a row of the source.
#[derive(PartialEq, Eq)]
enum Need {
    Insert,
    Update,
    /// A pass has taken something out of our row, which gets this JSON back.
    Refill(Vec<u8>),
    /// The two sides differ in it, and ours must not change. So the session needs a second version.
    KeepBoth,
}

/// A row as it is to be here.
struct Arriving<'r> {
    table: &'r str,
    columns: &'r Columns<'r>,
    need: Need,
    was_armed: bool,
}

/// The rows that this database lacks in whole or in part, and those of which it has an older state.
#[derive(Default)]
pub struct Lack {
    pub missing: Rows,
    pub outdated: Rows,
}

impl Copying<'_> {
    pub fn measure(&self) -> Result<Lack> {
        let mut lack = Lack::default();
        self.each_needed_row(&mut |row| {
            let bytes = row.columns.iter().map(|(_, value)| value.as_bytes().map_or(0, <[u8]>::len) as u64).sum();
            let total = if row.need == Need::Update { &mut lack.outdated } else { &mut lack.missing };
            *total += Rows { count: 1, bytes };
            Ok(())
        })?;
        Ok(lack)
    }

    /// Whether one of its messages or parts has gone its own way on each side.
    pub fn has_diverged(&self) -> Result<bool> {
        let mut has_diverged = false;
        self.each_needed_row(&mut |row| {
            has_diverged |= row.need == Need::KeepBoth;
            Ok(())
        })?;
        Ok(has_diverged)
    }

    /// Writes inside the caller's transaction. Returns warnings.
    pub fn write(&self) -> Result<Vec<Problem>> {
        let mut misfits = Misfits::default();
        let mut has_disarmed = false;
        self.each_needed_row(&mut |row| {
            has_disarmed |= row.was_armed && !matches!(row.need, Need::Refill(_));
            let schema = &self.to.schema;
            let mut insert = || insert_missing(schema, row.table, None, row.columns, &mut misfits);
            match &row.need {
                // The janitor may have blocked new events, which would keep this one out too.
                Need::Insert if row.table == events::TABLE => event_block::lifted(self.to, insert),
                Need::Insert => insert(),
                Need::Update => self.update(row.table, row.columns),
                Need::Refill(data) => {
                    Twin::of(row.table, schema.table(row.table)?, row.columns).set(schema, "data", ValueRef::Text(data))
                }
                Need::KeepBoth => Err(outdated(ElsewhereFact::OursHasChanged)),
            }
        })?;

        let mut warnings = Vec::new();
        let columns = misfits.into_missing_columns()?;
        if !columns.is_empty() {
            warnings.push(Problem::of(ElsewhereFact::ColumnsAreMissing { columns }));
        }
        if has_disarmed {
            warnings.push(Problem::of(ElsewhereFact::UndoIsDisarmed));
        }
        for table in self.tables_without_place()? {
            warnings.push(Problem::of(ElsewhereFact::TableIsMissing { table }));
        }
        Ok(warnings)
    }

    fn is_renamed(&self) -> bool {
        self.placement.session != self.id
    }

    /// The tables with rows of a session, apart from its own row, its counter and its events.
    fn owned_tables(&self) -> Result<Vec<&str>> {
        let generation = self.to.current();
        let is_1x = generation == GENERATIONS[0];
        let mut tables = Vec::new();
        for table in self.from.schema.tables() {
            // Before 1.19 had its `/api` routes, that table held only notes, which its migration has dropped.
            let is_dropped =
                is_1x && table == sessions::API.messages && !sessions::has_api_messages(self.from, generation)?;
            let is_old_copy = !is_1x && TABLES_OF_1X.contains(&table);
            if !is_dropped && !is_old_copy && self.from.schema.has_columns(table, &["session_id"])? {
                tables.push(table);
            }
        }
        Ok(tables)
    }

    /// The column that ties each row of the table to a message. A table without one holds state, such as a to-do list.
    fn message_column(&self, table: &str) -> Result<Option<&'static str>> {
        if GENERATIONS.iter().any(|generation| generation.messages == table) {
            return Ok(Some("id"));
        }
        Ok(self.from.schema.has_columns(table, &["message_id"])?.then_some("message_id"))
    }

    /// The tables of state in which the session has rows, and which this release of OpenCode does not have.
    fn tables_without_place(&self) -> Result<BTreeSet<String>> {
        let mut tables = BTreeSet::new();
        for table in self.owned_tables()?.into_iter().filter(|table| !self.to.schema.has_table(table)) {
            if Selection::new(table, "session_id = ?1").exists(&self.from.schema, &[self.id])? {
                tables.insert(table.to_owned());
            }
        }
        Ok(tables)
    }

    fn each_needed_row(&self, visit: &mut dyn FnMut(Arriving) -> Result<()>) -> Result<()> {
        let mut state = vec![Selection::new(self.to.current().sessions, "id = ?1")];
        for table in self.owned_tables()? {
            let rows = Selection::new(table, "session_id = ?1");
            match self.message_column(table)? {
                Some(column) => self.each_of(&rows, Some(column), visit)?,
                None => state.push(rows),
            }
        }
        if !self.placement.is_theirs_ahead {
            return Ok(());
        }
        state.push(Selection::new(COUNTER, "aggregate_id = ?1"));
        state.push(Selection::new(events::TABLE, format!("aggregate_id = ?1 AND {}", source::is_needed_event())));
        for rows in &state {
            let table = rows.table.as_str();
            let goes_along =
                !self.is_renamed() || table == self.to.current().sessions || STATE_OF_SECOND_VERSION.contains(&table);
            if goes_along && self.from.schema.has_table(table) && self.to.schema.has_table(table) {
                self.each_of(rows, None, visit)?;
            }
        }
        Ok(())
    }

    fn each_of(
        &self,
        rows: &Selection,
        message_column: Option<&str>,
        visit: &mut dyn FnMut(Arriving) -> Result<()>,
    ) -> Result<()> {
        let table = rows.table.as_str();
        let undo_rows = UndoRows::of_table(table);
        let is_armed = undo_rows.map_or_else(|| "NULL".to_owned(), UndoRows::is_armed);
        rows.each(&self.from.schema, &[self.id], &is_armed, |_, original, is_armed| {
            let mut message_here = None;
            if let Some(column) = message_column {
                message_here = self.placement.messages.get(text_of(original, column));
                if message_here.is_none() {
                    return Ok(());
                }
            }
            let mut row = Adapted { original, changes: Vec::new() };
            // The snapshots of the turn are not here, and without them Undo would delete the user's files.
            let was_armed = is_armed == ValueRef::Integer(1);
            if was_armed && let Some((disarmed, _)) = undo_rows.and_then(|undo| undo.disarm(row.bytes("data"))) {
                row.set("data", Some(disarmed));
            }
            self.adapt(table, message_column.zip(message_here), &mut row);

            let columns = row.columns();
            if let Some(need) = self.need_of(table, &columns, message_here)? {
                visit(Arriving { table, columns: &columns, need, was_armed })?;
            }
            self.each_shared_row(table, &columns, visit)
        })
    }

    /// Gives the row the ids that it has here, and cuts its ties to what stays behind.
    fn adapt(&self, table: &str, message: Option<(&str, &String)>, row: &mut Adapted) {
        let session = self.placement.session.as_bytes();
        row.set("session_id", Some(session.into()));
        if let Some((column, message_here)) = message {
            if self.is_renamed() && table == GENERATIONS[0].parts {
                row.set("id", Some(part_id(text_of(row.original, "id"), message_here).into()));
            }
            if self.is_renamed() {
                row.set("data", Some(ids::renamed_in_json(row.bytes("data"), &self.placement.messages)));
            }
            row.set(column, Some(message_here.as_bytes().into()));
        } else if table == COUNTER {
            row.set("aggregate_id", Some(session.into()));
            row.set("owner_id", None);
        } else if table == self.to.current().sessions {
            row.set("id", Some(session.into()));
            row.set("parent_id", self.parent.map(Vec::from));
            row.set("workspace_id", None);
            if let Some(revert) = self.adapted_revert(row.bytes("revert")) {
                row.set("revert", Some(revert));
            }
            if self.is_renamed() {
                row.set("title", Some(self.title.into()));
                row.set("share_url", None);
                row.set("time_suspended", None);
            }
        }
    }

    /// A pending revert comes without its snapshot, so that Redo brings the messages back and leaves the files alone.
    fn adapted_revert(&self, revert: &[u8]) -> Option<Raw> {
        let mut index = Index::default();
        let revert = index.parse(revert).ok().filter(|revert| revert.is_object())?;
        let mut changes = vec![("snapshot", Raw::new())];
        if self.is_renamed()
            && let Some(message_here) = self.placement.messages.get(&*revert.get("messageID").text()?)
        {
            changes.push(("messageID", string(message_here)));
            changes.extend(revert.get("partID").text().map(|part| ("partID", string(&part_id(&part, message_here)))));
        }
        Some(amended(revert, changes, verbatim))
    }

    /// Visits the rows that the row refers to and that other sessions may use too, if they are missing here.
    fn each_shared_row(&self, table: &str, row: &Columns, visit: &mut dyn FnMut(Arriving) -> Result<()>) -> Result<()> {
        let in_json = "hash IN (SELECT value FROM json_each(iif(json_valid(?1), ?1, NULL)))";
        let (shared, condition, columns): (_, _, &[&str]) = match table {
            "blob_ref" => ("blob", "hash = ?1", &["hash"]),
            "instruction_state" => ("instruction_blob", in_json, &["initial_values", "current_values"]),
            _ => return Ok(()),
        };
        for column in columns {
            let rows = Selection::new(shared, condition);
            rows.each(&self.from.schema, &[text_of(row, column)], "NULL", |_, columns, _| {
                if self.twin_value(shared, columns, "1")?.is_none() {
                    visit(Arriving { table: shared, columns, need: Need::Insert, was_armed: false })?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// `message` is the id here of the message that the row is or belongs to, if it has one.
    fn need_of(&self, table: &str, row: &Columns, message: Option<&String>) -> Result<Option<Need>> {
        if table == events::TABLE {
            // Our own events may have taken its number, such as that of a new title.
            let sql = "SELECT 1 FROM event WHERE id = ?1 OR (aggregate_id = ?2 AND seq = ?3)";
            let key = ["id", "aggregate_id", "seq"].map(|column| value_of(row, column).unwrap_or(ValueRef::Null));
            let is_taken = self.to.connection.prepare_cached(sql)?.exists(rusqlite::params_from_iter(key))?;
            return Ok((!is_taken).then_some(Need::Insert));
        }
        let age_column = if table == COUNTER { "seq" } else { "time_updated" };
        let their_age = value_of(row, age_column).and_then(|value| value.as_i64().ok());
        let has_age = their_age.is_some() && self.to.schema.has_columns(table, &[age_column])?;
        let Some(our_age) = self.twin_value(table, row, if has_age { age_column } else { "0" })? else {
            // The user may have deleted or undone a piece of a message, and the conversation has gone on without it.
            let would_change_the_past = self.placement.has_ours_gone_on
                && message.is_some_and(|message| self.placement.our_messages.contains(message));
            return Ok(Some(if would_change_the_past { Need::KeepBoth } else { Need::Insert }));
        };
        if message.is_some()
            && has_age
            && let Some(their_age) = their_age
        {
            return self.need_of_content(table, row, our_age, their_age);
        }
        // State without a time, such as the instructions, is theirs because they are ahead.
        let is_newer = if has_age { their_age > Some(our_age) } else { message.is_none() };
        // The counter has to cover the new messages in any case.
        let may_update = table == COUNTER || (self.may_update && !self.placement.has_ours_gone_on);
        Ok((is_newer && may_update).then_some(Need::Update))
    }

    /// What has to be done with a message or part that both sides have.
    fn need_of_content(&self, table: &str, row: &Columns, our_age: Millis, their_age: Millis) -> Result<Option<Need>> {
        let their_creation = value_of(row, "time_created").and_then(|value| value.as_i64().ok());
        let mut our_creation = None;
        if self.to.schema.has_columns(table, &["time_created"])? {
            our_creation = self.twin_value(table, row, "time_created")?;
        }
        let ours = State { data: &self.twin_data(table, row)?, created: our_creation, updated: our_age };
        let theirs = State { data: bytes_of(row, "data"), created: their_creation, updated: their_age };
        if refilling::is_stand_in(&ours, &theirs) && self.may_update {
            return Ok(Some(Need::Update));
        }
        if refilling::is_stand_in(&theirs, &ours) {
            return Ok(None);
        }
        // What differs in a salvaged source may be damage, and is no edit.
        if our_age != their_age && self.may_update {
            match succession::between(table, &ours, &theirs) {
                Succession::TheirsFollows if !self.placement.has_ours_gone_on => return Ok(Some(Need::Update)),
                Succession::Diverged => return Ok(Some(Need::KeepBoth)),
                Succession::TheirsFollows | Succession::OursStays => {}
            }
        }
        if self.placement.cut_into_archive.contains(text_of(row, "id")) {
            return Ok(None);
        }
        Ok(refilling::fuller_data(table, &ours, &theirs).map(Need::Refill))
    }

    /// The JSON of our row with the same key. It is empty if the table has none.
    fn twin_data(&self, table: &str, row: &Columns) -> Result<Vec<u8>> {
        let schema = &self.to.schema;
        let column = if schema.has_columns(table, &["data"])? { "data" } else { "NULL" };
        let to_bytes = |value: ValueRef| value.as_bytes().unwrap_or_default().to_vec();
        Ok(Twin::of(table, schema.table(table)?, row).get(schema, column, to_bytes)?.unwrap_or_default())
    }

    /// The integer that `expression` gives for our row with the same key, if there is such a row.
    fn twin_value(&self, table: &str, row: &Columns, expression: &str) -> Result<Option<i64>> {
        let schema = &self.to.schema;
        if !schema.has_table(table) {
            return Ok(None);
        }
        Twin::of(table, schema.table(table)?, row).get(schema, expression, |value| value.as_i64().unwrap_or(i64::MAX))
    }

    fn update(&self, table: &str, row: &Columns) -> Result<()> {
        let schema = &self.to.schema;
        let ours = schema.table(table)?;
        let twin = Twin::of(table, ours, row);
        let is_session = table == self.to.current().sessions;
        for column in ours.columns.iter().filter(|column| !column.is_key) {
            let name = column.name.as_str();
            let mut stays = (is_session && OUR_COLUMNS.contains(&name)) || (table == COUNTER && name != "seq");
            if is_session && name == "title" {
                // OpenCode titles a session only after its first prompt.
                let is_untitled =
                    |title: ValueRef| title.as_str().map_or(true, |text| text.starts_with("New session - "));
                stays = twin.get(schema, &quoted(name), is_untitled)? != Some(true);
            }
            if table == GENERATIONS[0].parts && name == "data" {
                let data = succession::with_output_from(bytes_of(row, name), &self.twin_data(table, row)?);
                twin.set(schema, name, ValueRef::Text(&data))?;
            } else if !stays && let Some(value) = value_of(row, name) {
                twin.set(schema, name, value)?;
            }
        }
        Ok(())
    }
}

/// Copies the row of the session's project, unless this database has that project.
pub fn copy_project(from: &Db, to: &Db, project: &str) -> Result<()> {
    if !from.schema.has_table("project") {
        return Ok(());
    }
    // What another release has no column for, such as the colour of an icon, is not worth a warning.
    let mut misfits = Misfits::default();
    Selection::new("project", "id = ?1").each(&from.schema, &[project], "NULL", |_, row, _| {
        insert_missing(&to.schema, "project", None, row, &mut misfits)
    })
}

/// A part has the tag that its message has.
fn part_id(part: &str, message_here: &str) -> String {
    [ids::original(part), ids::tag_of(message_here)].concat()
}

/// A row of the source, with some of its values replaced.
struct Adapted<'r> {
    original: &'r Columns<'r>,
    /// The new text of each changed column. `None` stands for NULL.
    changes: Vec<(&'r str, Option<Vec<u8>>)>,
}

impl Adapted<'_> {
    /// Changes a column, if the row has it.
    fn set(&mut self, column: &str, text: Option<Vec<u8>>) {
        if let Some((name, _)) = self.original.iter().find(|(name, _)| *name == column) {
            self.changes.retain(|(changed, _)| changed != name);
            self.changes.push((name, text));
        }
    }

    fn value(&self, column: &str) -> ValueRef<'_> {
        match self.changes.iter().find(|(changed, _)| *changed == column) {
            Some((_, text)) => text.as_deref().map_or(ValueRef::Null, ValueRef::Text),
            None => value_of(self.original, column).unwrap_or(ValueRef::Null),
        }
    }

    fn bytes(&self, column: &str) -> &[u8] {
        self.value(column).as_bytes().unwrap_or_default()
    }

    fn columns(&self) -> Vec<(&str, ValueRef<'_>)> {
        self.original.iter().map(|(name, _)| (*name, self.value(name))).collect()
    }
}

fn bytes_of<'r>(row: &Columns<'r>, column: &str) -> &'r [u8] {
    value_of(row, column).and_then(|value| value.as_bytes().ok()).unwrap_or_default()
}

fn text_of<'r>(row: &Columns<'r>, column: &str) -> &'r str {
    str::from_utf8(bytes_of(row, column)).unwrap_or_default()
}
