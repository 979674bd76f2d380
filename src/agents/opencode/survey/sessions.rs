//! The survey of the sessions in one database: their sizes, and what protects them.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::cuts;
use super::facts::SurveyFact;
use crate::agents::opencode::events;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::legacy::Legacy;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::facts::Hold;
use crate::agents::opencode::schema::sessions;
use crate::archive::{packed_share, spread};
use crate::model::{Database, Request, RowOverhead, Rows, Session, SessionInfo};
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
    let mut found = describe_all(db, &database.path)?;
    sessions::measure(db, |id, rows| add_to_size(&mut found, id, rows))?;
    for (aggregate, rows) in events::by_aggregate(db, redundant_events)? {
        if events::are_orphans(db, &aggregate)? {
            database.orphan_events.push((aggregate, rows));
        } else {
            add_to_size(&mut found, &aggregate, rows);
        }
    }
    let tables = database.tables.iter().filter(|table| holds_conversations(db, &table.name));
    database.row_overhead = RowOverhead::of(tables.clone()).unwrap_or_default();
    let table_bytes: u64 = tables.map(|table| table.bytes).sum();
    database.conversation_bytes = table_bytes.saturating_sub(database.redundant_events.bytes);

    cuts::measure_cuts(install, db, request, legacy, redundant_events, &mut found)?;

    let samples = spread(&found).filter_map(|session| sessions::sample(db, &session.info.id).ok());
    database.packs_to = packed_share(samples);
    Ok(found)
}

/// Every session with what protects it, sorted by id. Its size is still zero.
fn describe_all(db: &Db, path: &Path) -> Result<Vec<Session>> {
    let source = Arc::<Path>::from(path);
    let mut holds = sessions::holds(db, None)?;
    let shelved = sessions::shelved(db)?;
    let without_speech = sessions::without_speech(db)?;
    let mut ids = sessions::ids(db)?;
    // SQLite's order is another one if the database is in UTF-16.
    ids.sort();
    let mut found = Vec::with_capacity(ids.len());
    for id in ids {
        let Some(info) = sessions::info(db, &id)? else { continue };
        let hold = holds.remove(&id);
        found.push(Session {
            hold: hold.map(Hold::remark),
            is_shared: hold == Some(Hold::Shared),
            is_empty: without_speech.contains(&id),
            is_shelved: shelved.contains(&id),
            ..Session::new(info, source.clone(), Rows::default())
        });
    }
    Ok(found)
}

/// `sessions` are sorted by id. Rows whose session is not among them do not count.
fn add_to_size(sessions: &mut [Session], id: &str, rows: Rows) {
    if let Ok(index) = sessions.binary_search_by(|session| session.info.id.as_str().cmp(id)) {
        sessions[index].size += rows;
    }
}

/// Returns the `changed` sessions with what the rules would take out of them, and those that decide what protects them.
///
/// It finds out nothing that only a deletion needs, and so holds every session against one.
pub fn survey_changed(
    install: &Install,
    db: &Db,
    database: &mut Database,
    changed: BTreeSet<String>,
    request: Request,
    legacy: &Legacy,
) -> Result<Vec<Session>> {
    database.has_only_changes = true;
    let source = Arc::<Path>::from(database.path.as_path());
    let held = |info: SessionInfo| Session {
        hold: Some(&SurveyFact::OnlyChangesWereSurveyed),
        ..Session::new(info, source.clone(), Rows::default())
    };
    let mut found = Vec::new();
    for id in &changed {
        found.extend(sessions::info(db, id)?.map(held));
    }
    cuts::measure_cuts_of_few(install, db, request, legacy, &mut found)?;

    // A parent passes its protection on, and a name or pattern of the user's has to be looked for among all sessions.
    let rules = &request.policy.rules;
    let mut others: Vec<String> = found.iter().filter_map(|session| session.info.parent.clone()).collect();
    if !rules.keep.is_empty() || !rules.keep_title.is_empty() {
        others = sessions::ids(db)?;
    }
    let mut seen = changed;
    while let Some(id) = others.pop() {
        if seen.insert(id.clone())
            && let Some(info) = sessions::info(db, &id)?
        {
            others.extend(info.parent.clone());
            found.push(held(info));
        }
    }
    Ok(found)
}

/// Whether the rows of this table go when their sessions do.
fn holds_conversations(db: &Db, table: &str) -> bool {
    sessions::OWNED_TABLES.contains(&table)
        || db.generations.iter().any(|generation| generation.sessions == table)
        || ["blob", "event", "event_sequence"].contains(&table)
}
