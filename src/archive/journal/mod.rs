//! The journal is the record of every run, in two files of JSON lines.
//!
//! A run writes one line before each action starts, one with the action's outcome, and a last one with its verdict.
//! So a run that was killed shows what it was doing.

mod erasure;
mod reading;
mod record;
mod writing;

use serde::{Deserialize, Serialize};

use crate::model::units::Millis;

pub use self::erasure::erase;
pub use self::reading::{PastRun, read};
pub(super) use self::reading::{is_complete, last_run, read_lines_with};
pub use self::record::{ActionRecord, Verdict};
pub use self::writing::Journal;

const CURRENT_FILE: &str = "journal.jsonl";
const PREVIOUS_FILE: &str = "journal.1.jsonl";

/// One line of the journal. It has either an action or a verdict.
#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    run: String,
    time: Millis,
    command: String,
    /// The identity of the janitor's folder when the line was written. A copy of the home has another, so this tells
    /// a run of this home from one that was inherited with a copy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    home: Option<String>,
    /// The number of the action within its run. The line with an action's outcome repeats the number of its start.
    number: usize,
    /// What the disk had gained from the whole run when the line was written.
    #[serde(default)]
    freed_bytes: u64,
    #[serde(flatten)]
    action: Option<ActionRecord>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    verdict: Option<Verdict>,
}
