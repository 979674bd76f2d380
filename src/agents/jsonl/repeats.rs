//! Finds the long strings that a transcript repeats, in order to choose a compression window.
//!
//! Codex writes every pasted image again at each compaction. The copies are too far apart for zstd's usual window, and
//! a wider window costs memory, so it is only chosen where it pays.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};
use xxhash_rust::xxh3::xxh3_64;

use super::reader::{Reader, is_compressed};
use crate::archive::Window;
use crate::model::{Failure, Item};

/// Shorter strings are not worth the memory of a wide window.
const LONG_STRING: u64 = 16 * 1024;
/// A plain transcript that is shorter than this is not searched.
const WORTH_SEARCHING: u64 = 8 * LONG_STRING;
/// A window may take this many bytes of memory for each byte that it saves.
const MEMORY_PER_BYTE: u64 = 64;
/// A string is identified by its length and by this many bytes at its end. Mistaking one string for another only costs
/// memory, or makes an estimate poorer.
const END_BYTES: usize = 64;

/// The long strings that a transcript repeats, as far as a wider window pays for them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Repeats {
    /// The total length of the repetitions.
    pub bytes: u64,
    /// The narrowest window that reaches from each repetition back to the previous copy.
    pub window: Window,
}

impl Repeats {
    pub fn in_file(transcript: &Item) -> Result<Self> {
        if !is_compressed(&transcript.place) && transcript.stat.len < WORTH_SEARCHING {
            return Ok(Self::default());
        }
        let mut search = Search::default();
        let mut reader = Reader::open(&transcript.place)?;
        let read = reader.read_chunks(u64::MAX, |chunk| {
            search.scan(chunk);
            Ok(())
        });
        read.with_context(|| Failure::to_read(&transcript.place))?;
        Ok(search.choose_window())
    }
}

/// Identifies a long string without keeping it in memory.
#[derive(PartialEq, Eq, Hash)]
struct Fingerprint {
    length: u64,
    hash_of_end: u64,
}

/// The state of a search through one transcript. Any text between two quotes counts as a string.
#[derive(Default)]
struct Search {
    /// The position of the next chunk in the transcript.
    position: u64,
    previous_quote: u64,
    /// The current chunk, after the last [`END_BYTES`] that came before it.
    buffer: Vec<u8>,
    /// The position at which each long string last ended.
    last_seen: HashMap<Fingerprint, u64>,
    /// The length of the repetitions, by the narrowest window that finds them.
    bytes_by_window: BTreeMap<Window, u64>,
}

impl Search {
    fn scan(&mut self, chunk: &[u8]) {
        self.buffer.drain(..self.buffer.len().saturating_sub(END_BYTES));
        let chunk_start = self.buffer.len();
        self.buffer.extend_from_slice(chunk);

        for offset in memchr::memchr_iter(b'"', chunk) {
            let quote = self.position + offset as u64;
            let length = quote - self.previous_quote;
            self.previous_quote = quote;
            if length >= LONG_STRING {
                let end_in_buffer = chunk_start + offset;
                let hash_of_end = xxh3_64(&self.buffer[end_in_buffer - END_BYTES..end_in_buffer]);
                self.record(Fingerprint { length, hash_of_end }, quote);
            }
        }
        self.position += chunk.len() as u64;
    }

    /// Records a long string that ends at the position `end`, and counts it if it has been seen before.
    fn record(&mut self, string: Fingerprint, end: u64) {
        let length = string.length;
        let Some(previous_end) = self.last_seen.insert(string, end) else { return };
        if let Some(window) = Window::spanning(end - previous_end) {
            *self.bytes_by_window.entry(window).or_default() += length;
        }
    }

    /// Tries the windows from the narrowest up, and widens the choice whenever the extra saving pays for the memory.
    fn choose_window(self) -> Repeats {
        let mut chosen = Repeats::default();
        let mut bytes = 0;
        for (window, bytes_of_window) in self.bytes_by_window {
            bytes += bytes_of_window;
            let extra_saving = bytes - chosen.bytes;
            if extra_saving * MEMORY_PER_BYTE >= window.bytes() {
                chosen = Repeats { bytes, window };
            }
        }
        chosen
    }
}
