//! Making a salvaged copy into a database that OpenCode works with, and keeping count of what that costs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, bail};
use rusqlite::Connection;

use super::casualties::{Casualties, Casualty, Fate, KEYS};
use super::{replay, stand_ins, unparsable};
use crate::agents::opencode::events;
use crate::agents::opencode::schema::database::{Db, generations_in};
use crate::agents::opencode::schema::documents::Row;
use crate::agents::opencode::schema::sessions;
use crate::model::text::counted;
use crate::model::{Losses, Notice, Problem, SessionLoss};
use crate::sqlite::rows::{Misfits, insert_missing};
use crate::sqlite::salvage::{Hints, Salvage, Traces};
use crate::sqlite::{self, Schema};

/// Each known schema, with the number of `MIGRATIONS` that lead to it. The oldest list theirs in another way.
const SCHEMAS: [(&str, usize); 5] = [
    (include_str!("schemas/1.3.sql"), 0),
    (include_str!("schemas/1.15.sql"), 0),
    (LAST_1X_SCHEMA, 38),
    (include_str!("schemas/2.2.sql"), 59),
    (include_str!("schemas/upgraded.sql"), 59),
];
pub const LAST_1X_SCHEMA: &str = include_str!("schemas/1.19.sql");
const MIGRATIONS: &str = include_str!("schemas/migrations.txt");

pub struct Mending<'a> {
    pub db: Db<'a>,
    pub casualties: Casualties,
    /// The tables that may have lost rows.
    pub damaged: BTreeSet<String>,
    /// Those that may have lost more than the casualties.
    pub uncounted: BTreeSet<String>,
    /// The migrations that the schema shows to have run, if it is a known one.
    pub migrations: Vec<&'static str>,
}

/// Fills the empty database `into` with all that can be had from `database`. Without events that is quicker, and
/// nothing comes back from them.
pub fn salvage(database: &Path, into: &Connection, with_events: bool) -> Result<Losses> {
    let hints = Hints { schemas: &SCHEMAS.map(|(sql, _)| sql), bulk: events::TABLE, copies_bulk: with_events };
    let mut salvage = Salvage::of(database, into, &hints)?;
    let mut mending = Mending {
        db: placed(into)?,
        casualties: Casualties::default(),
        damaged: salvage.damaged.clone(),
        uncounted: salvage.uncounted.clone(),
        migrations: MIGRATIONS.lines().take(salvage.same_as.map_or(0, |index| SCHEMAS[index].1)).collect(),
    };
    salvage.lost.drain(..).for_each(|(table, traces)| mending.lose(&table, traces));
    let transaction = into.unchecked_transaction()?;
    unparsable::take_out(&mut mending)?;
    replay::bring_back(&mut mending)?;
    let settled = replay::mend_faults(&mut mending)?;
    stand_ins::add(&mut mending)?;
    transaction.commit()?;
    let mut losses = mending.losses()?;
    if salvage.damaged.contains(events::TABLE) {
        let what = "some of the event log may be lost; only workspace sync reads it";
        losses.notices.push(Notice::note(Problem::new(what)));
    }
    let mut warn = |what: String| losses.notices.push(Notice::warning(Problem::new(what)));
    if settled > 0 {
        warn(format!(
            "the event log had other text for {}; only text that was plainly damaged was replaced, and the \
             saved file has both",
            counted(settled, "row")
        ));
    }
    if !salvage.borrowed.is_empty() {
        let tables = salvage.borrowed.join(", ");
        warn(format!(
            "the definitions of these tables were lost, and are those of the closest known release: {tables}"
        ));
    }
    for table in &salvage.undefined {
        warn(format!("the definition of the table {table} is damaged, so only the saved file has its rows"));
    }
    if salvage.unconfirmed > 0 {
        let rows = counted(salvage.unconfirmed, "row");
        warn(format!("{rows} came from pages that no index vouches for, and may have been deleted before"));
    }
    if salvage.homeless > 0 {
        warn(format!("{} can be read but fit several tables, and are left out", counted(salvage.homeless, "row")));
    }
    if mending.uncounted.iter().any(|table| table == "migration" || table == "__drizzle_migrations") {
        warn(
            "the list of OpenCode's migrations is damaged, so it may not start; `export` still reads the sessions"
                .into(),
        );
    }
    for name in salvage.finish(into) {
        warn(format!("the trigger or view {name} is damaged, and is left out"));
    }
    Ok(losses)
}

/// Unlike [`Db::recognise`], it takes a database in the middle of an import, or without the record of one.
pub fn placed(connection: &Connection) -> Result<Db<'_>> {
    let schema = Schema::read(connection)?;
    let generations = generations_in(&schema);
    let mut needs = generations.iter().flat_map(|generation| generation.needs);
    if generations.is_empty() || !needs.all(|(table, columns)| schema.has_columns(table, columns).unwrap_or(false)) {
        bail!(Problem::new("nothing in it can be read as OpenCode's tables").hint(
            "`restore --backup` puts a backup in its place; OpenCode starts afresh if you move it and its -wal away"
        ));
    }
    Ok(Db { connection, schema, generations })
}

impl<'a> Mending<'a> {
    pub fn of(db: Db<'a>) -> Self {
        Self {
            db,
            casualties: Casualties::default(),
            damaged: BTreeSet::new(),
            uncounted: BTreeSet::new(),
            migrations: Vec::new(),
        }
    }

    pub fn lose(&mut self, table: &str, traces: Traces) {
        self.damaged.insert(table.into());
        self.casualties.lose(table, traces);
    }

    /// Inserts a row in the place of a lost one.
    pub fn put(&mut self, table: &str, row: &Row, fate: Fate) -> Result<()> {
        insert_missing(&self.db.schema, table, None, &row.columns(), &mut Misfits::default())?;
        let own = KEYS.into_iter().map(|key| (key.to_owned(), row.text(key).to_owned()));
        self.casualties.replace(table, own.filter(|(_, value)| !value.is_empty()).collect(), fate);
        Ok(())
    }

    pub fn session_of(&self, casualty: &Casualty) -> Result<Option<String>> {
        let is_session = self.db.generations.iter().any(|generation| generation.sessions == casualty.table);
        if let Some(id) = casualty.trace(if is_session { "id" } else { "session_id" }) {
            return Ok(Some(id.into()));
        }
        let of_parts = self.db.generations.iter().find(|generation| generation.parts == casualty.table);
        let Some((generation, message)) = of_parts.zip(casualty.trace("message_id")) else { return Ok(None) };
        let sql = format!("SELECT session_id FROM {} WHERE id = ?1", generation.messages);
        Ok(sqlite::strings::<Vec<_>>(self.db.connection, &sql, [message])?.pop())
    }

    fn losses(&self) -> Result<Losses> {
        let mut sessions: BTreeMap<String, SessionLoss> = BTreeMap::new();
        let costs = |casualty: &&Casualty| casualty.fate != Fate::Derived && casualty.table != "event_sequence";
        for casualty in self.casualties.iter().filter(costs) {
            let loss = sessions.entry(self.session_of(casualty)?.unwrap_or_default()).or_default();
            let counts = match casualty.fate {
                Fate::Recovered => &mut loss.recovered,
                Fate::StandIn => &mut loss.placeholders,
                _ => &mut loss.lost,
            };
            *counts.entry(casualty.table.clone()).or_default() += 1;
        }
        let named = |(id, loss): (String, _)| Ok(SessionLoss { title: sessions::title(&self.db, &id)?, id, ..loss });
        let uncounted = self.uncounted.iter().filter(|table| !table.starts_with(events::TABLE)).cloned().collect();
        Ok(Losses { sessions: sessions.into_iter().map(named).collect::<Result<_>>()?, uncounted, notices: Vec::new() })
    }
}
