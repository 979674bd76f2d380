//! Making a salvaged copy into a database that OpenCode works with, and keeping count of what the user loses.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, bail};
use rusqlite::Connection;

use super::casualties::{Casualties, Casualty, Fate, KEYS};
use super::facts::SalvageFact;
use super::migrations::MIGRATIONS;
use super::{replay, stand_ins, unparsable};
use crate::agents::opencode::events;
use crate::agents::opencode::schema::database::{Db, generations_in};
use crate::agents::opencode::schema::documents::Row;
use crate::agents::opencode::schema::sessions;
use crate::agents::opencode::schema::undo_rows::UndoRows;
use crate::model::{Losses, Notice, Problem, SessionLoss};
use crate::sqlite::rows::{Misfits, Selection, insert_missing};
use crate::sqlite::salvage::{Hints, Salvage, Traces};
use crate::sqlite::{self, Schema};

/// The tables of one release of OpenCode.
struct KnownSchema {
    sql: &'static str,
    /// How many of [`MIGRATIONS`] lead to this schema. It is 0 for the oldest releases, which list theirs in another way.
    migrations: usize,
}

const KNOWN_SCHEMAS: [KnownSchema; 5] = [
    KnownSchema { sql: include_str!("schemas/1.3.sql"), migrations: 0 },
    KnownSchema { sql: include_str!("schemas/1.15.sql"), migrations: 0 },
    KnownSchema { sql: LAST_1X_SCHEMA, migrations: 38 },
    KnownSchema { sql: include_str!("schemas/2.2.sql"), migrations: 59 },
    KnownSchema { sql: include_str!("schemas/upgraded.sql"), migrations: 59 },
];
pub const LAST_1X_SCHEMA: &str = include_str!("schemas/1.19.sql");
/// The tables in which newer and older releases list the migrations that have run.
const MIGRATION_TABLES: [&str; 2] = ["migration", "__drizzle_migrations"];

/// Whether a salvage takes the event log along.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EventLog {
    Copy,
    /// This is quicker, but no lost row comes back from its events.
    LeaveOut,
}

/// A salvaged copy while it is being mended, with the record of what it lacks.
pub struct Mending<'a> {
    pub db: Db<'a>,
    pub casualties: Casualties,
    /// The tables that may have lost rows.
    pub damaged: BTreeSet<String>,
    /// The tables that may have lost more rows than `casualties` has.
    pub uncounted: BTreeSet<String>,
    /// The migrations that must have run, if the schema is a known one.
    pub migrations: Vec<&'static str>,
}

/// Fills the empty database `into` with all that can be had from `database`.
pub fn salvage(database: &Path, into: &Connection, event_log: EventLog) -> Result<Losses> {
    let schemas = KNOWN_SCHEMAS.map(|schema| schema.sql);
    let hints = Hints {
        schemas: &schemas,
        bulk: events::TABLE,
        copies_bulk: event_log == EventLog::Copy,
        schema_records: &MIGRATION_TABLES,
        keys: &KEYS,
        clock: "time_updated",
    };
    let (mut salvage, reserve) = Salvage::of(database, into, &hints)?;
    let migrations_run = salvage.same_as.map_or(0, |index| KNOWN_SCHEMAS[index].migrations);
    let mut mending = Mending {
        db: recognise_leniently(into)?,
        casualties: Casualties::default(),
        damaged: salvage.damaged.clone(),
        uncounted: salvage.uncounted.clone(),
        migrations: MIGRATIONS.lines().take(migrations_run).collect(),
    };
    for (table, traces) in salvage.lost.drain(..) {
        mending.lose(&table, traces);
    }
    for (table, traces) in salvage.unlisted.drain(..) {
        mending.disarm(&table, &traces)?;
        mending.casualties.doubt(&table, traces);
    }

    let transaction = into.unchecked_transaction()?;
    unparsable::take_out(&mut mending)?;
    replay::bring_back(&mut mending)?;
    mending.adopt(reserve.draw_on(into, &hints)?)?;
    let differing_rows = replay::mend_faults(&mut mending)?;
    stand_ins::add(&mut mending)?;
    transaction.commit()?;

    let mut losses = mending.losses()?;
    losses.may_lack_recent_changes = salvage.wal.lost_frames > 0 || salvage.wal.does_not_fit;
    if salvage.wal.mended_frames > 0 {
        let fact = SalvageFact::WalWasMended { frames: salvage.wal.mended_frames };
        losses.notices.push(Notice::note(Problem::of(fact)));
    }
    if salvage.damaged.contains(events::TABLE) {
        losses.notices.push(Notice::note(Problem::of(SalvageFact::EventsMayBeLost)));
    }
    let mut warnings = warnings(&salvage, &mending, differing_rows);
    for name in salvage.finish(into) {
        warnings.push(SalvageFact::TriggerOrViewIsDamaged { name });
    }
    losses.notices.extend(warnings.into_iter().map(|fact| Notice::warning(Problem::of(fact))));
    Ok(losses)
}

/// What the user should know about the copy besides the counts of lost rows.
fn warnings(salvage: &Salvage, mending: &Mending, differing_rows: u64) -> Vec<SalvageFact> {
    let mut warnings = Vec::new();
    if salvage.wal.does_not_fit {
        warnings.push(SalvageFact::WalDoesNotFit);
    } else if salvage.wal.lost_frames > 0 {
        warnings.push(SalvageFact::WalHasLostFrames { frames: salvage.wal.lost_frames });
    }
    if differing_rows > 0 {
        warnings.push(SalvageFact::RowsDifferedFromEvents { rows: differing_rows });
    }
    if !salvage.borrowed.is_empty() {
        warnings.push(SalvageFact::DefinitionsWereBorrowed { tables: salvage.borrowed.clone() });
    }
    for table in &salvage.undefined {
        warnings.push(SalvageFact::DefinitionIsDamaged { table: table.clone() });
    }
    if salvage.unconfirmed > 0 {
        warnings.push(SalvageFact::RowsAreUnconfirmed { rows: salvage.unconfirmed });
    }
    if salvage.homeless > 0 {
        warnings.push(SalvageFact::RowsFitSeveralTables { rows: salvage.homeless });
    }
    if MIGRATION_TABLES.iter().any(|table| mending.uncounted.contains(*table)) {
        warnings.push(SalvageFact::MigrationsAreDamaged);
    }
    warnings
}

/// Recognises OpenCode's tables. Unlike [`Db::recognise`], it accepts a database that is in the middle of an import, or
/// that has lost the record of one.
pub fn recognise_leniently(connection: &Connection) -> Result<Db<'_>> {
    let schema = Schema::read(connection)?;
    let generations = generations_in(&schema);
    let mut needs = generations.iter().flat_map(|generation| generation.needs);
    let has_needed_columns = needs.all(|(table, columns)| schema.has_columns(table, columns).unwrap_or(false));
    if generations.is_empty() || !has_needed_columns {
        bail!(Problem::of(SalvageFact::NoKnownTables));
    }
    Db::of(schema, generations)
}

impl<'a> Mending<'a> {
    /// Starts on a database of which nothing is known to be lost.
    pub fn of(db: Db<'a>) -> Self {
        Self {
            db,
            casualties: Casualties::default(),
            damaged: BTreeSet::new(),
            uncounted: BTreeSet::new(),
            migrations: Vec::new(),
        }
    }

    /// Records that a row is lost.
    pub fn lose(&mut self, table: &str, traces: Traces) {
        self.damaged.insert(table.into());
        self.casualties.lose(table, traces);
    }

    /// Inserts a row in the place of a lost one, unless the table has it already, and records its fate.
    pub fn put(&mut self, table: &str, row: &Row, fate: Fate) -> Result<()> {
        insert_missing(&self.db.schema, table, None, &row.columns(), &mut Misfits::default())?;
        let mut traces = Traces::new();
        for column in KEYS {
            let value = row.text(column);
            if !value.is_empty() {
                traces.insert(column.into(), value.into());
            }
        }
        self.casualties.replace(table, traces, fate);
        Ok(())
    }

    /// Records the rows that were taken from other states of the database, and makes them safe to use.
    fn adopt(&mut self, rows: Vec<(String, Traces)>) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        for (table, traces) in rows {
            self.disarm(&table, &traces)?;
            self.casualties.find_elsewhere(&table, traces);
        }
        // The rows that they refer to may be in neither state, and then need stand-ins.
        for generation in &self.db.generations {
            self.damaged.extend([generation.messages, generation.sessions, "project"].map(String::from));
        }
        unparsable::take_out(self)
    }

    /// Makes Undo leave files alone for a row that may be outdated. It may have been disarmed since, because its
    /// snapshots are gone.
    fn disarm(&self, table: &str, traces: &Traces) -> Result<()> {
        let (Some(rows), Some(id)) = (UndoRows::of_table(table), traces.get("id")) else { return Ok(()) };
        if self.db.schema.has_columns(table, rows.columns)? {
            let edit = rows.edit();
            let row = Selection::new(table, format!("id = ?1 AND {}", rows.is_armed()));
            row.update(&self.db.schema, &[id], edit.column, &edit.replacement)?;
        }
        Ok(())
    }

    /// The session that a lost row belonged to, if that can be told.
    pub fn session_of(&self, casualty: &Casualty) -> Result<Option<String>> {
        let generations = &self.db.generations;
        let is_session = generations.iter().any(|generation| generation.sessions == casualty.table);
        let session_column = if is_session { "id" } else { "session_id" };
        if let Some(id) = casualty.trace(session_column) {
            return Ok(Some(id.into()));
        }
        // A part may still be traced through its message.
        let Some(generation) = generations.iter().find(|generation| generation.parts == casualty.table) else {
            return Ok(None);
        };
        let Some(message) = casualty.trace("message_id") else { return Ok(None) };
        let sql = format!("SELECT session_id FROM {} WHERE id = ?1", generation.messages);
        let mut sessions: Vec<String> = sqlite::strings(self.db.connection, &sql, [message])?;
        Ok(sessions.pop())
    }

    /// Counts the casualties that cost the user something, by session and table.
    fn losses(&self) -> Result<Losses> {
        let mut by_session: BTreeMap<String, SessionLoss> = BTreeMap::new();
        for casualty in self.casualties.iter() {
            if casualty.fate == Fate::Derived || casualty.table == "event_sequence" {
                continue;
            }
            let session = self.session_of(casualty)?.unwrap_or_default();
            let loss = by_session.entry(session).or_default();
            let counts = match casualty.fate {
                Fate::Recovered => &mut loss.recovered,
                Fate::Earlier => &mut loss.earlier,
                Fate::Doubtful => &mut loss.doubtful,
                Fate::StandIn => &mut loss.placeholders,
                Fate::Lost | Fate::Derived => &mut loss.lost,
            };
            *counts.entry(casualty.table.clone()).or_default() += 1;
        }
        let mut sessions = Vec::new();
        for (id, loss) in by_session {
            let title = sessions::title(&self.db, &id)?;
            sessions.push(SessionLoss { id, title, ..loss });
        }
        // This leaves out both `event` and `event_sequence`, which hold nothing that the user would miss.
        let uncounted = self.uncounted.iter().filter(|table| !table.starts_with(events::TABLE)).cloned().collect();
        Ok(Losses { sessions, uncounted, ..Losses::default() })
    }
}
