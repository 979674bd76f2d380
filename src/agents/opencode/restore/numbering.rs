//! Finds a place for messages that come back into a 2.x conversation, where each has a number of its own.
//!
//! An archived message usually gets its old number back. But a session that went on from a backup has given those
//! numbers to other messages, and one from 1.x never had any.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use crate::agents::opencode::schema::database::Db;
use crate::archive::{Archived, Record, StoredRow};
use crate::model::units::Millis;
use crate::sqlite::{self, lossy};

/// The table whose rows are numbered, in its column `seq`.
const TABLE: &str = "session_message";
/// Each of its rows repeats the number of its message. Undo goes by that, so with a wrong one it would delete the image
/// of a message that stays.
const IMAGES_TABLE: &str = "blob_ref";

/// The number to give to each returning message, by its id.
pub type Numbers = HashMap<String, i64>;

/// A message that is to be in the conversation.
pub struct Arrival {
    pub id: String,
    pub time: Millis,
}

/// A message with the number that it has, or had.
struct Numbered {
    id: String,
    time: Millis,
    seq: i64,
}

/// The number that a returning row gets from its message, if that is not the one that it had.
pub fn number_for(numbers: &Numbers, row: &StoredRow) -> Option<i64> {
    let message = match &*row.table {
        TABLE => row.text("id")?,
        IMAGES_TABLE => row.text("message_id")?,
        _ => return None,
    };
    numbers.get(message).copied()
}

/// Makes room for the entry's messages if their old numbers no longer fit. Otherwise the result is empty.
pub fn make_room_for_entry(db: &Db, entry: &Archived) -> Result<Numbers> {
    if !db.schema.has_columns(TABLE, &["seq"])? {
        return Ok(Numbers::new());
    }
    let present = present_messages(db, &entry.session.id)?;
    // 1.x has the table too, but seldom uses it.
    if present.is_empty() && db.current().messages != TABLE {
        return Ok(Numbers::new());
    }
    let archived = archived_messages(entry)?;
    if have_free_places(&archived, &present) {
        // The counter of a backup has not reached the messages that were written after it.
        if let Some(last) = archived.last()
            && present.last().is_none_or(|latest| latest.seq < last.seq)
        {
            raise_counter(db, &entry.session.id, last.seq)?;
        }
        return Ok(Numbers::new());
    }
    let arrivals: Vec<Arrival> = archived.into_iter().map(|old| Arrival { id: old.id, time: old.time }).collect();
    make_room(db, &entry.session.id, &arrivals)
}

/// Numbers those of the `arrivals` that the conversation lacks. They come in order, and the others show where they go.
///
/// Earlier messages move down to make room, so that the latest, which the agent goes on from, keep their numbers.
pub fn make_room(db: &Db, session: &str, arrivals: &[Arrival]) -> Result<Numbers> {
    let present = present_messages(db, session)?;
    let mut placed = places_among(&present, arrivals);
    let mut numbers = Numbers::new();

    let after_all = placed.split_off(placed.partition_point(|(place, _)| *place < present.len()));
    let mut highest = present.last().map_or(-1, |last| last.seq);
    let mut lowest_given = highest.saturating_add(1);
    for (_, id) in after_all {
        highest = highest.saturating_add(1);
        numbers.insert(id.to_owned(), highest);
    }

    let mut moves = Vec::new();
    for (index, message) in present.iter().enumerate().rev() {
        lowest_given = message.seq.min(lowest_given.saturating_sub(1));
        if lowest_given != message.seq {
            moves.push((&message.id, lowest_given));
        }
        while let Some((_, id)) = placed.pop_if(|(place, _)| *place == index) {
            lowest_given = lowest_given.saturating_sub(1);
            numbers.insert(id.to_owned(), lowest_given);
        }
    }
    // The first message moves first, so that each finds its new number free.
    let has_images = db.schema.has_columns(IMAGES_TABLE, &["session_id", "message_id", "seq"])?;
    for (id, seq) in moves.into_iter().rev() {
        db.connection.prepare_cached("UPDATE session_message SET seq = ?2 WHERE id = ?1")?.execute((id, seq))?;
        if has_images {
            let sql = "UPDATE blob_ref SET seq = ?3 WHERE session_id = ?1 AND message_id = ?2";
            db.connection.prepare_cached(sql)?.execute((session, id, seq))?;
        }
    }
    raise_counter(db, session, highest)?;
    Ok(numbers)
}

/// Makes sure that OpenCode gives the session's next message or event a number above `seq`.
pub fn raise_counter(db: &Db, session: &str, seq: i64) -> Result<()> {
    let sql =
        "INSERT INTO event_sequence (aggregate_id, seq) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET seq = max(seq, ?2)";
    db.connection.prepare_cached(sql)?.execute((session, seq))?;
    Ok(())
}

/// For each arrival that is not present, the index of the present message that it goes before, and its id.
///
/// It stays between the arrivals around it that are present. Among any other messages there, its time decides.
fn places_among<'a>(present: &[Numbered], arrivals: &'a [Arrival]) -> Vec<(usize, &'a str)> {
    let index_by_id: HashMap<&str, usize> =
        present.iter().enumerate().map(|(index, message)| (message.id.as_str(), index)).collect();
    let mut later_indexes = arrivals.iter().filter_map(|arrival| index_by_id.get(arrival.id.as_str())).peekable();
    let mut places = Vec::new();
    let mut place = 0;
    for arrival in arrivals {
        if let Some(index) = index_by_id.get(arrival.id.as_str()) {
            later_indexes.next();
            place = place.max(index + 1);
            continue;
        }
        let latest_place = later_indexes.peek().map_or(present.len(), |index| **index);
        while place < latest_place && present[place].time < arrival.time {
            place += 1;
        }
        places.push((place, arrival.id.as_str()));
    }
    places
}

/// Whether the old numbers are free, and would not mix the archived messages into those of another course that the
/// conversation has taken.
fn have_free_places(archived: &[Numbered], present: &[Numbered]) -> bool {
    let present_ids: HashSet<&str> = present.iter().map(|message| message.id.as_str()).collect();
    let is_present = |message: &Numbered| present_ids.contains(message.id.as_str());
    let mut merged: Vec<&Numbered> = archived.iter().filter(|message| !is_present(message)).collect();
    let Some(last_seq) = merged.last().map(|message| message.seq) else { return true };
    // A prompt that had to wait is older than the replies before it, so what follows is compared only with the first.
    let next = present.iter().find(|message| message.seq > last_seq);
    if next.is_some_and(|next| next.time < merged[0].time) {
        return false;
    }
    merged.extend(present.iter().filter(|message| message.seq <= last_seq));
    merged.sort_by_key(|message| message.seq);
    merged.array_windows().all(|[first, second]| {
        let is_seam = is_present(first) != is_present(second);
        !is_seam || (first.seq < second.seq && first.time <= second.time)
    })
}

fn present_messages(db: &Db, session: &str) -> Result<Vec<Numbered>> {
    let sql = "SELECT id, CAST(time_created AS INTEGER), seq FROM session_message WHERE session_id = ?1 ORDER BY seq";
    Ok(sqlite::collect(db.connection, sql, [session], |row| {
        Ok(Numbered { id: lossy(row, 0)?.unwrap_or_default(), time: row.get(1)?, seq: row.get(2)? })
    })?)
}

/// The messages that the entry has taken out, in their old order.
fn archived_messages(entry: &Archived) -> Result<Vec<Numbered>> {
    let mut messages = Vec::new();
    entry.read(|record| {
        if let Record::Row(row) = record
            && row.table == TABLE
            && row.note.changed.is_none()
            && let Some(id) = row.text("id")
            && let Some(seq) = row.integer("seq")
        {
            messages.push(Numbered { id: id.to_owned(), time: row.integer("time_created").unwrap_or(0), seq });
        }
        Ok(())
    })?;
    messages.sort_by_key(|message| message.seq);
    Ok(messages)
}
