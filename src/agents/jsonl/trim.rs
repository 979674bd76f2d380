//! Describes which lines `--trim-compacted` would remove from a transcript.

use std::ops::Range;

use crate::archive::Spend;
use crate::model::Remark;

/// What `--trim-compacted` can do to a session's last transcript.
#[derive(Debug, Default)]
pub enum Trim {
    /// No line can be removed.
    #[default]
    Nothing,
    Cut(Cut),
    /// The transcript has been compacted, but has to stay whole for this reason.
    Unsafe(Remark),
}

/// The lines that a trim removes. All positions count uncompressed bytes.
#[derive(Debug)]
pub struct Cut {
    /// The removed lines, in the order of the file.
    pub(super) dropped: Vec<Range<u64>>,
    /// The end of the line that records the compaction.
    pub(super) compaction_end: u64,
    pub(super) transcript_length: u64,
    /// The token usage that only the removed lines record.
    pub(super) spent: Vec<Spend>,
}

impl Trim {
    /// A trim that removes the lines in `dropped`, if there are any. The arguments are the fields of [`Cut`].
    pub fn of(dropped: LineRanges, compaction_end: u64, transcript_length: u64, spent: Vec<Spend>) -> Self {
        if dropped.is_empty() {
            return Self::Nothing;
        }
        Self::Cut(Cut { dropped: dropped.0, compaction_end, transcript_length, spent })
    }
}

impl Cut {
    /// The total length of the removed lines.
    pub(super) fn bytes(&self) -> u64 {
        self.dropped.iter().map(|lines| lines.end - lines.start).sum()
    }
}

/// The byte ranges of whole lines, in the order of the file. Adjacent lines share one range.
#[derive(Debug, Default)]
pub struct LineRanges(Vec<Range<u64>>);

impl LineRanges {
    /// Adds a line that comes after all that were added before.
    pub fn push(&mut self, line: Range<u64>) {
        match self.0.last_mut() {
            Some(last) if last.end == line.start => last.end = line.end,
            _ => self.0.push(line),
        }
    }

    /// Keeps only the ranges that end at or before `end`.
    pub fn before(mut self, end: u64) -> Self {
        self.0.retain(|range| range.end <= end);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
