//! The words for the work on an agent's database.

use std::collections::BTreeMap;

use super::{listed, phrase, text};
use crate::model::{Fact, Phrase, Text};
use crate::sqlite::SqliteFact;

impl Fact for SqliteFact {
    fn text(&self) -> Text {
        match self {
            Self::Corrupt { path, cause } => text!("sqlite-corrupt", path, cause),
            Self::AdviceOnCorruption => text!("sqlite-advice-on-corruption"),
            Self::InterruptedTransaction => text!("sqlite-interrupted-transaction"),
            Self::MountedWithoutFolder { path } => text!("sqlite-mounted-without-folder", path),

            Self::AgentIsRunning { agent } => text!("sqlite-agent-is-running", agent),
            Self::AgentIsRunningOnUntrustedMount { agent, mount } => {
                text!("sqlite-agent-is-running-on-untrusted-mount", agent, mount)
            }
            Self::AgentIsStarting => text!("sqlite-agent-is-starting"),
            Self::OpenedByAnotherProcess => text!("sqlite-opened-by-another-process"),
            Self::OpenedDuringRebuild => text!("sqlite-opened-during-rebuild"),
            Self::OpenedDuringReplacement => text!("sqlite-opened-during-replacement"),
            Self::ChangedDuringRebuild => text!("sqlite-changed-during-rebuild"),
            Self::KeptBusy => text!("sqlite-kept-busy"),
            Self::TransactionTakesTooLong => text!("sqlite-transaction-takes-too-long"),
            Self::ReaderBlocksCheckpoint { wal } => text!("sqlite-reader-blocks-checkpoint", wal),
            Self::ReaderMayNeedFreePages => text!("sqlite-reader-may-need-free-pages"),

            Self::WriteWouldFillDisk { needed } => text!("sqlite-write-would-fill-disk", needed),
            Self::RebuildWouldFillDisk => text!("sqlite-rebuild-would-fill-disk"),
            Self::DiskTooFullBesideAgent => text!("sqlite-disk-too-full-beside-agent"),
            Self::TooLittleRoomToShrink { folder, needed, free, has_scratch_dir } => {
                text!("sqlite-too-little-room-to-shrink", needed, folder, free, has_scratch_dir)
            }

            Self::TablesAreGone { rows_by_table } => text!("sqlite-tables-are-gone", rows = list_rows(rows_by_table)),
            Self::RowsWereRewritten { rows } => text!("sqlite-rows-were-rewritten", rows),
            Self::ColumnsAreGone { columns } => {
                text!("sqlite-columns-are-gone", columns = Phrase::join(columns.iter().map(Phrase::from), ", "))
            }

            Self::CopyingWhatStays => text!("sqlite-copying-what-stays"),
            Self::WritingBack => text!("sqlite-writing-back"),
            Self::RemovingRows => text!("sqlite-removing-rows"),
            Self::GivingPagesBack => text!("sqlite-giving-pages-back"),
            Self::ReadingEveryPage => text!("sqlite-reading-every-page"),
        }
    }
}

/// Makes a list such as "2 rows of part and 1 row of todo".
fn list_rows(rows_by_table: &BTreeMap<String, u64>) -> Phrase {
    listed(rows_by_table.iter().map(|(table, rows)| phrase!("sqlite-rows-of-table", rows, table)))
}
