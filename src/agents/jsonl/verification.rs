//! Reads back whether the agent's files have what a session's archive entries hold.
//!
//! An entry gives the positions that its bytes had when it was archived. Undoing an earlier trim as well has moved
//! them, by the lines that it has put before them.

use std::ops::Range;

use anyhow::Result;

use super::Dialect;
use super::restore::{ExistingFile, is_transcript};
use crate::archive::{Archived, Record};
use crate::model::{Change, Place};

/// The lines that have come back into a transcript by undoing one trim.
struct Insertions {
    transcript: Place,
    /// Where each stretch of lines went in the trimmed transcript, in order.
    positions: Vec<u64>,
    /// For each stretch, how many bytes have come back up to its end.
    totals: Vec<u64>,
}

/// Tells for each entry of one session whether the agent has all of it. The entries come newest first.
pub fn read_back(dialect: &impl Dialect, entries: &[Archived]) -> Result<Vec<bool>> {
    let mut answers = Vec::new();
    // The trims that were undone after the entry at hand, oldest first.
    let mut undone_later: Vec<Insertions> = Vec::new();
    for entry in entries.iter().rev() {
        if entry.content.is_none() {
            answers.push(false);
            continue;
        }
        let mut found = find(dialect, entry, &undone_later)?;
        if found.is_none() && !undone_later.is_empty() {
            // The earlier trims had been undone before this entry was archived, although that is not on record.
            found = find(dialect, entry, &[])?;
            if found.is_some() {
                undone_later.clear();
            }
        }
        answers.push(found.is_some());
        if entry.change != Change::DeleteSession {
            undone_later.extend(found.into_iter().flatten());
        }
    }
    answers.reverse();
    Ok(answers)
}

/// Returns where the entry's lines are in each of its transcripts, or `None` if the agent lacks any of the entry.
fn find(dialect: &impl Dialect, entry: &Archived, undone_later: &[Insertions]) -> Result<Option<Vec<Insertions>>> {
    let mut has_all = true;
    let mut found: Vec<Insertions> = Vec::new();
    let mut transcript = None;
    let mut rows = Vec::new();
    entry.read(|record| {
        match record {
            Record::File(head) => {
                let existing = ExistingFile::find(dialect, &head)?;
                has_all &= existing.is_some();
                // Any other file that exists is the agent's newer version, and is not compared.
                transcript = existing.filter(|_| is_transcript(&head));
                found.extend(transcript.iter().map(|file| Insertions::empty(file.item.place.clone())));
            }
            Record::Bytes { offset, bytes } => {
                if has_all
                    && let Some(file) = &mut transcript
                    && let Some(insertions) = found.last_mut()
                {
                    has_all = has_moved_bytes(file, offset, &bytes, undone_later)?;
                    insertions.add(offset, bytes.len() as u64);
                }
            }
            Record::Row(row) => rows.push(row),
        }
        Ok(())
    })?;
    if has_all && let Some(catalog) = dialect.catalog() {
        has_all = catalog.has_rows(&rows)?;
    }
    Ok(has_all.then_some(found))
}

/// Whether the file has the bytes that were at `offset` before those trims were undone.
fn has_moved_bytes(file: &mut ExistingFile, offset: u64, bytes: &[u8], undone_later: &[Insertions]) -> Result<bool> {
    let whole = offset..offset.saturating_add(bytes.len() as u64);
    let mut pieces = vec![whole];
    for insertions in undone_later.iter().rev().filter(|insertions| insertions.transcript == file.item.place) {
        pieces = pieces.into_iter().flat_map(|piece| insertions.moved(piece)).collect();
    }
    let mut rest = bytes;
    for piece in pieces {
        let Some(expected) = rest.split_off(..(piece.end - piece.start) as usize) else { return Ok(false) };
        if !file.has_bytes_at(piece.start, expected)? {
            return Ok(false);
        }
    }
    Ok(true)
}

impl Insertions {
    fn empty(transcript: Place) -> Self {
        Self { transcript, positions: Vec::new(), totals: Vec::new() }
    }

    /// Adds the next archived bytes, which were at `offset` before the trim.
    fn add(&mut self, offset: u64, length: u64) {
        let so_far = self.totals.last().copied().unwrap_or(0);
        self.positions.push(offset.saturating_sub(so_far));
        self.totals.push(so_far + length);
    }

    /// Where a range of the trimmed transcript is now. It is in several pieces if lines have come back inside it.
    fn moved(&self, mut range: Range<u64>) -> Vec<Range<u64>> {
        let mut pieces = Vec::new();
        while !range.is_empty() {
            let stretches_before = self.positions.partition_point(|position| *position <= range.start);
            let shift = self.totals[..stretches_before].last().copied().unwrap_or(0);
            let end = self.positions.get(stretches_before).map_or(range.end, |next| range.end.min(*next));
            pieces.push(range.start.saturating_add(shift)..end.saturating_add(shift));
            range.start = end;
        }
        pieces
    }
}
