//! Compares a session from elsewhere with what this home has of it, and decides where its messages go.
//!
//! "Theirs" is the session in the source, and "ours" a version of it here. A side has gone on if it has messages that
//! the other lacks, from their first common message on. Earlier ones are no sign of that, because a trim takes those.
//! Both have gone on, too, if each has edited the same row.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;

use super::ids;
use crate::agents::ArrivalKind;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::facts::Hold;
use crate::agents::opencode::schema::generations::{GENERATIONS, Generation};
use crate::agents::opencode::schema::sessions;
use crate::archive::{Archive, Archived, Record};
use crate::model::units::Millis;
use crate::model::{AgentId, Change};
use crate::sqlite::{self, lossy};

/// One message of a conversation, without its content.
pub struct Line {
    pub id: String,
    pub time: Millis,
    /// Its number, if it has one that a copy has to keep.
    pub seq: Option<i64>,
    /// Whether it is more than a note that OpenCode has made, such as of a change of model.
    pub is_spoken: bool,
}

pub fn is_spoken(kind: &str) -> bool {
    ["user", "assistant", "shell", "compaction"].contains(&kind)
}

/// Lists the messages that a database has of the session, oldest first.
pub fn lines_of(db: &Db, generation: &'static Generation, session: &str) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    for layout in sessions::message_layouts(db, generation)? {
        let table = layout.messages;
        let sql = format!(
            "SELECT id, CAST(time_created AS INTEGER), {}, {} FROM {table} WHERE session_id = ?1 ORDER BY {}",
            db.schema.column_or_null(table, "seq")?,
            db.schema.column_or_null(table, "type")?,
            layout.order
        );
        let found: Vec<Line> = sqlite::collect(db.connection, &sql, [session], |row| {
            Ok(Line {
                id: lossy(row, 0)?.unwrap_or_default(),
                time: row.get::<_, Option<Millis>>(1)?.unwrap_or(0),
                seq: row.get(2)?,
                is_spoken: lossy(row, 3)?.is_none_or(|kind| is_spoken(&kind)),
            })
        })?;
        lines.extend(found);
    }
    Ok(lines)
}

/// Where a session goes.
pub struct Placement {
    pub kind: ArrivalKind,
    /// The session here that gets its rows.
    pub session: String,
    /// The id here of each of their messages that this session has or is to get.
    pub messages: HashMap<String, String>,
    /// Whether theirs has gone on and ours has not, so that their to-do list, totals and the like are the later ones.
    pub is_theirs_ahead: bool,
    pub has_ours_gone_on: bool,
    /// The ids of the messages that our session has already.
    pub our_messages: HashSet<String>,
    /// The ids of our rows from which a pass has taken something that the archive still offers.
    pub cut_into_archive: HashSet<String>,
}

impl Placement {
    /// The whole of their session goes into a session that is not here yet.
    fn whole(kind: ArrivalKind, theirs: &Theirs, session: String) -> Self {
        let messages = theirs.lines.iter().map(|line| (line.id.clone(), theirs.id_in(line, &session))).collect();
        Self {
            kind,
            session,
            messages,
            is_theirs_ahead: true,
            has_ours_gone_on: false,
            our_messages: HashSet::new(),
            cut_into_archive: HashSet::new(),
        }
    }

    /// Whether the session is not here yet.
    pub fn is_whole(&self) -> bool {
        matches!(self.kind, ArrivalKind::New | ArrivalKind::SecondVersion)
    }
}

pub struct Theirs<'a> {
    pub id: &'a str,
    pub lines: &'a [Line],
    pub is_converted: bool,
    /// Whether a row that would go to this place has been edited both there and here.
    pub has_diverged: &'a dyn Fn(&Placement) -> Result<bool>,
}

impl Theirs<'_> {
    fn id_in(&self, line: &Line, session: &str) -> String {
        if session == self.id { line.id.clone() } else { ids::in_session(&line.id, session) }
    }
}

/// What this home's archive has taken out of its sessions. It is read when it is first needed.
pub struct Removed<'a> {
    archive: &'a Archive,
    agent: AgentId,
    by_session: OnceCell<HashMap<String, Vec<Archived>>>,
}

impl<'a> Removed<'a> {
    pub fn in_archive(archive: &'a Archive, agent: AgentId) -> Self {
        Self { archive, agent, by_session: OnceCell::new() }
    }

    /// What cannot be read is not on offer, and so counts as missing here.
    fn of(&self, session: &str) -> &[Archived] {
        let by_session = self.by_session.get_or_init(|| {
            let mut by_session: HashMap<String, Vec<Archived>> = HashMap::new();
            for entry in self.archive.removed().map(|(entries, _)| entries).unwrap_or_default() {
                let has_content = matches!(
                    entry.change,
                    Change::DeleteSession | Change::TrimSession | Change::StripDiffs | Change::StripAttachments
                );
                if has_content && entry.agent == self.agent.name && entry.stranger.is_none() {
                    by_session.entry(entry.session.id.clone()).or_default().push(entry);
                }
            }
            by_session
        });
        by_session.get(session).map_or(&[], Vec::as_slice)
    }

    fn lines_of(&self, session: &str) -> Vec<Line> {
        self.of(session).iter().flat_map(|entry| lines_in_entry(entry).unwrap_or_default()).collect()
    }

    fn edited_rows_of(&self, session: &str) -> HashSet<String> {
        self.of(session).iter().flat_map(|entry| edited_rows_in_entry(entry).unwrap_or_default()).collect()
    }
}

fn edited_rows_in_entry(entry: &Archived) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    entry.read(|record| {
        if let Record::Row(row) = record
            && row.note.changed.is_some()
        {
            ids.extend(row.text("id").map(str::to_owned));
        }
        Ok(())
    })?;
    Ok(ids)
}

fn lines_in_entry(entry: &Archived) -> Result<Vec<Line>> {
    let is_1x = entry.layout == GENERATIONS[0].name;
    let mut lines = Vec::new();
    entry.read(|record| {
        let Record::Row(row) = record else { return Ok(()) };
        // After an upgrade the rows of 1.x are only an old copy.
        let is_message = row.table == GENERATIONS[1].messages || (is_1x && row.table == GENERATIONS[0].messages);
        if is_message && row.note.changed.is_none() {
            lines.push(Line {
                id: row.text("id").unwrap_or_default().to_owned(),
                time: row.integer("time_created").unwrap_or(0),
                seq: None,
                is_spoken: row.text("type").is_none_or(is_spoken),
            });
        }
        Ok(())
    })?;
    Ok(lines)
}

/// Decides where their session goes: into a version here that has all of it or that it continues, or else into a
/// session of its own.
pub fn place(db: &Db, removed: &Removed, theirs: &Theirs) -> Result<Placement> {
    let is_here = db.holds_in(db.current(), theirs.id)?;
    let mut continued = None;
    if is_here {
        match compare(db, removed, theirs, theirs.id)? {
            Some(placement) if placement.kind == ArrivalKind::AlreadyHere => return Ok(placement),
            placement => continued = placement,
        }
    }
    for version in other_versions(db, theirs)? {
        match compare(db, removed, theirs, &version)? {
            Some(placement) if placement.kind == ArrivalKind::AlreadyHere => return Ok(placement),
            placement => continued = continued.or(placement),
        }
    }
    if let Some(placement) = continued {
        return Ok(placement);
    }
    if !is_here && let Some(kind) = kind_under_own_id(db, removed, theirs)? {
        return Ok(Placement::whole(kind, theirs, theirs.id.to_owned()));
    }
    Ok(Placement::whole(ArrivalKind::SecondVersion, theirs, free_id(db, removed, theirs.id)?))
}

/// How a session that is not here can come in under its own id, if it can.
///
/// If the archive had a version that has gone on, a later restore would mix the two.
fn kind_under_own_id(db: &Db, removed: &Removed, theirs: &Theirs) -> Result<Option<ArrivalKind>> {
    let sql = format!("SELECT 1 FROM {} WHERE id = ?1 AND session_id <> ?2", db.current().messages);
    for line in theirs.lines {
        if db.connection.prepare_cached(&sql)?.exists([&line.id, theirs.id])? {
            return Ok(None);
        }
    }
    let archived = removed.lines_of(theirs.id);
    let is_deleted = removed.of(theirs.id).iter().any(|entry| entry.change == Change::DeleteSession);
    if !is_deleted || !has_gone_on(&archived, theirs.lines) {
        return Ok(Some(ArrivalKind::New));
    }
    let archived_ids = original_ids(&archived);
    let has_all = theirs.lines.iter().all(|line| !line.is_spoken || archived_ids.contains(ids::original(&line.id)));
    Ok(has_all.then_some(ArrivalKind::NewerInArchive))
}

/// The other sessions here that have a version of any of their messages.
fn other_versions(db: &Db, theirs: &Theirs) -> Result<BTreeSet<String>> {
    let mut versions = BTreeSet::new();
    for layout in sessions::message_layouts(db, db.current())? {
        // A tag starts with a dash, which sorts just before a full stop.
        let sql = format!(
            "SELECT session_id FROM {} message WHERE id >= ?1 AND id < ?1 || '.'
             AND EXISTS (SELECT 1 FROM {} own WHERE own.id = message.session_id)",
            layout.messages,
            db.current().sessions
        );
        for line in theirs.lines {
            let found: Vec<String> = sqlite::strings(db.connection, &sql, [ids::original(&line.id)])?;
            versions.extend(found);
        }
    }
    versions.remove(theirs.id);
    Ok(versions)
}

fn free_id(db: &Db, removed: &Removed, session: &str) -> Result<String> {
    let mut attempt = 0;
    loop {
        let id = ids::second_version(session, attempt);
        if db.generation_of(&id)?.is_none() && removed.of(&id).is_empty() {
            return Ok(id);
        }
        attempt += 1;
    }
}

/// Places their messages in our `session`. Returns `None` if they do not fit there, because both sides have gone on.
fn compare(db: &Db, removed: &Removed, theirs: &Theirs, session: &str) -> Result<Option<Placement>> {
    let Some(placement) = compare_lines(db, removed, theirs, session)? else { return Ok(None) };
    Ok((!(theirs.has_diverged)(&placement)?).then_some(placement))
}

/// Goes only by which messages each side has, and not by what is in them.
fn compare_lines(db: &Db, removed: &Removed, theirs: &Theirs, session: &str) -> Result<Option<Placement>> {
    let ours = lines_of(db, db.current(), session)?;
    let ours_by_id: HashMap<&str, &Line> = ours.iter().map(|line| (ids::original(&line.id), line)).collect();
    let twin_of = |line: &Line| ours_by_id.get(ids::original(&line.id));

    let mut messages = HashMap::new();
    let mut missing = Vec::new();
    for (index, line) in theirs.lines.iter().enumerate() {
        match twin_of(line) {
            Some(twin) => drop(messages.insert(line.id.clone(), twin.id.clone())),
            None => missing.push((index, line)),
        }
    }
    if !missing.is_empty() {
        let archived = removed.lines_of(session);
        let archived_ids = original_ids(&archived);
        missing.retain(|(_, line)| !archived_ids.contains(ids::original(&line.id)));
    }
    let has_ours_gone_on = has_gone_on(&ours, theirs.lines);
    let mut placement = Placement {
        kind: ArrivalKind::AlreadyHere,
        session: session.to_owned(),
        messages,
        is_theirs_ahead: false,
        has_ours_gone_on,
        our_messages: ours.iter().map(|line| line.id.clone()).collect(),
        cut_into_archive: removed.edited_rows_of(session),
    };
    if !missing.iter().any(|(_, line)| line.is_spoken) {
        return Ok(Some(placement));
    }

    let first_common = theirs.lines.iter().filter(|line| twin_of(line).is_some()).map(|line| line.time).min();
    placement.is_theirs_ahead =
        missing.iter().any(|(_, line)| line.is_spoken && first_common.is_none_or(|time| line.time >= time));
    if placement.is_theirs_ahead && (has_ours_gone_on || is_in_mid_work(db, &placement.session)?) {
        return Ok(None);
    }
    let is_numbered_alike = |line: &Line| line.seq.is_none() || twin_of(line).is_none_or(|twin| twin.seq == line.seq);
    if !theirs.lines.iter().all(is_numbered_alike) {
        return Ok(None);
    }

    let taken_numbers: HashSet<i64> = ours.iter().filter_map(|line| line.seq).collect();
    let mut last_added = None;
    for (index, line) in missing {
        let is_number_taken = line.seq.is_some_and(|seq| taken_numbers.contains(&seq));
        if line.is_spoken && is_number_taken {
            return Ok(None);
        }
        // A conversion makes up the id of a note, so we may have it under another. It comes only with its message.
        let is_stray_note = theirs.is_converted && last_added.is_none_or(|last| last + 1 != index);
        if line.is_spoken || !(is_number_taken || is_stray_note) {
            placement.messages.insert(line.id.clone(), theirs.id_in(line, &placement.session));
            last_added = Some(index);
        }
    }
    placement.kind = ArrivalKind::Completed;
    Ok(Some(placement))
}

/// Whether the user has undone turns of our session, or it has work ahead. New messages would get in the way of that.
fn is_in_mid_work(db: &Db, session: &str) -> Result<bool> {
    let has_work_ahead = sessions::holds(db, Some(session))?.into_values().any(|hold| hold == Hold::WorkAhead);
    Ok(has_work_ahead || db.has_pending_revert(db.current(), session)?)
}

fn has_gone_on(side: &[Line], other: &[Line]) -> bool {
    let other_ids = original_ids(other);
    let is_common = |line: &Line| other_ids.contains(ids::original(&line.id));
    let first_common = side.iter().filter(|line| is_common(line)).map(|line| line.time).min();
    side.iter().any(|line| line.is_spoken && !is_common(line) && first_common.is_none_or(|time| line.time >= time))
}

fn original_ids(lines: &[Line]) -> HashSet<&str> {
    lines.iter().map(|line| ids::original(&line.id)).collect()
}
