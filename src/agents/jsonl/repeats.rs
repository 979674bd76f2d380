//! Codex writes every pasted image again at each compaction, too far apart for zstd's usual window.

use std::collections::HashMap;

use anyhow::{Context, Result};
use xxhash_rust::xxh3::xxh3_64;

use super::file::{Reader, is_packed};
use crate::archive::Window;
use crate::model::Item;

/// Shorter strings are not worth the memory of a wide window.
const LONG: u64 = 16 * 1024;
/// A string is known by its length and this much of its end. A mistake costs only memory, or a poorer estimate.
const END_BYTES: usize = 64;

/// The long strings that a transcript has more than once, and that a window can see again.
#[derive(Clone, Copy, Debug, Default)]
pub struct Repeats {
    pub bytes: u64,
    /// The narrowest that sees them all.
    pub window: Window,
}

impl Repeats {
    pub fn in_file(transcript: &Item) -> Result<Self> {
        let mut repeats = Self::default();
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
                    repeats = Self { bytes: repeats.bytes + length, window: repeats.window.max(window) };
                }
            }
            position += piece.len() as u64;
            Ok(())
        };
        let read = Reader::open(&transcript.place)?.pour(u64::MAX, look);
        read.with_context(|| format!("cannot read {}", transcript.place))?;
        Ok(repeats)
    }
}
