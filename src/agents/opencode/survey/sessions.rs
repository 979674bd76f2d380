//! The survey of the sessions in one database: their sizes, and what protects them.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::cuts;
use crate::agents::opencode::events;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::legacy::Legacy;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::facts::Hold;
use crate::agents::opencode::schema::sessions;
use crate::archive::{packed_share, spread};
use crate::model::{Database, Request, RowOverhead, Session};
use crate::sqlite::Sweep;

/// Returns the sessions, and fills in what `database` says about them as a whole. The events that `redundant_events`
/// takes do not count towards the size of a session.
pub fn survey(
    install: &Install,
    db: &Db,
    database: &mut Database,
    redundant_events: Option<&Sweep>,
    request: Request,
    legacy: &Legacy,
) -> Result<Vec<Session>> {
    let mut sizes = sessions::sizes(db)?;
    for (aggregate, rows) in events::by_aggregate(db, redundant_events)? {
        if events::are_orphans(db, &aggregate)? {
            database.orphan_events.push((aggregate, rows));
        } else {
            *sizes.entry(aggregate).or_default() += rows;
        }
    }
    let tables = database.tables.iter().filter(|table| holds_conversations(db, &table.name));
    database.row_overhead = RowOverhead::of(tables.clone()).unwrap_or_default();
    let table_bytes: u64 = tables.map(|table| table.bytes).sum();
    database.conversation_bytes = table_bytes.saturating_sub(database.redundant_events.bytes);

    let source = Arc::<Path>::from(database.path.as_path());
    let mut holds = sessions::holds(db, None)?;
    let ids = sessions::ids(db)?;
    let shelved = sessions::shelved(db)?;
    let spoken_in = sessions::spoken_in(db)?;
    let mut found = Vec::with_capacity(ids.len());
    for id in ids {
        let Some(info) = sessions::info(db, &id)? else { continue };
        let size = sizes.remove(&id).unwrap_or_default();
        let hold = holds.remove(&id);
        found.push(Session {
            hold: hold.map(Hold::remark),
            is_shared: hold == Some(Hold::Shared),
            is_empty: !spoken_in.contains(&id),
            is_shelved: shelved.contains(&id),
            ..Session::new(info, source.clone(), size)
        });
    }
    cuts::measure_cuts(install, db, request, legacy, redundant_events, &mut found)?;

    let samples = spread(&found).filter_map(|session| sessions::sample(db, &session.info.id).ok());
    database.packs_to = packed_share(samples);
    Ok(found)
}

/// Whether the rows of this table go when their sessions do.
fn holds_conversations(db: &Db, table: &str) -> bool {
    sessions::OWNED_TABLES.contains(&table)
        || db.generations.iter().any(|generation| generation.sessions == table)
        || ["blob", "event", "event_sequence"].contains(&table)
}
