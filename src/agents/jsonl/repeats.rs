//! Codex writes every pasted image again at each compaction, too far apart for zstd's usual window.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};
use xxhash_rust::xxh3::xxh3_64;

use super::file::{Reader, is_packed};
use crate::archive::Window;
use crate::model::Item;

/// Shorter strings are not worth the memory of a wide window.
const LONG: u64 = 16 * 1024;
/// A window is worth this many bytes of memory for each that it saves.
const MEMORY_PER_BYTE: u64 = 64;
/// A string is known by its length and this much of its end. A mistake costs only memory, or a poorer estimate.
const END_BYTES: usize = 64;

/// The long strings that a transcript has more than once, and that are worth seeing again.
#[derive(Clone, Copy, Debug, Default)]
pub struct Repeats {
    pub bytes: u64,
    /// The narrowest that sees them all.
    pub window: Window,
}

impl Repeats {
    pub fn in_file(transcript: &Item) -> Result<Self> {
        let (mut repeats, mut by_window) = (Self::default(), BTreeMap::<Window, u64>::new());
        if !is_packed(&transcript.place) && transcript.stat.len < 8 * LONG {
            return Ok(repeats);
        }
        let (mut last_seen, mut position, mut string_start, mut text) = (HashMap::new(), 0, 0, Vec::new());
        let look = |piece: &[u8]| {
            text.drain(..text.len().saturating_sub(END_BYTES));
            let carried = text.len();
            text.extend_from_slice(piece);
            for quote in memchr::memchr_iter(b'"', piece) {
                let (end, at) = (position + quote as u64, carried + quote);
                let length = end - std::mem::replace(&mut string_start, end);
                if length >= LONG
                    && let Some(earlier) = last_seen.insert((length, xxh3_64(&text[at - END_BYTES..at])), end)
                    && let Some(window) = Window::spanning(end - earlier)
                {
                    *by_window.entry(window).or_default() += length;
                }
            }
            position += piece.len() as u64;
            Ok(())
        };
        let read = Reader::open(&transcript.place)?.pour(u64::MAX, look);
        read.with_context(|| format!("cannot read {}", transcript.place))?;
        let mut bytes = 0;
        for (window, more) in by_window {
            bytes += more;
            if (bytes - repeats.bytes) * MEMORY_PER_BYTE >= window.bytes() {
                repeats = Self { bytes, window };
            }
        }
        Ok(repeats)
    }
}
