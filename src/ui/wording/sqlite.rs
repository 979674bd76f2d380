//! The words for the work on an agent's database.

use std::collections::BTreeMap;

use crate::model::text::counted;
use crate::model::{Fact, Text};
use crate::sqlite::SqliteFact;

const ADVICE_ON_CORRUPTION: &str = "`doctor` says what it touches; `doctor --repair` saves the rest";

impl Fact for SqliteFact {
    fn text(&self) -> Text {
        match self {
            Self::Corrupt { path, cause } => {
                Text::new(format!("{} is corrupt, and is left untouched: {cause}", path.display()))
                    .hint(ADVICE_ON_CORRUPTION)
            }
            Self::AdviceOnCorruption => Text::new(ADVICE_ON_CORRUPTION),
            Self::InterruptedTransaction => {
                Text::new("a transaction was interrupted, and its -journal file has the way back")
                    .hint("keep that file; `clean`, or the agent's next start, rolls the transaction back")
            }
            Self::MountedWithoutFolder { path } => {
                let path = path.display();
                Text::new(format!(
                    "{path} is mounted without its folder, so its WAL cannot be seen and it is left alone"
                ))
                .hint("mount the folder, or clean with `run` in the agent's own container")
            }

            Self::AgentIsRunning { agent } => Text::new(format!("{agent} is running; stop it first")),
            Self::AgentIsRunningOnUntrustedMount { agent, mount } => {
                Text::new(format!("{agent} is running, and locks cannot be trusted on {mount}; stop it"))
            }
            Self::AgentIsStarting => Text::new("`run` has just started the agent"),
            Self::OpenedByAnotherProcess => Text::new("another process has opened the database"),
            Self::OpenedDuringRebuild => {
                Text::new("another process opened the database, so the rebuild was rolled back")
            }
            Self::OpenedDuringReplacement => Text::new("the agent has opened the database meanwhile"),
            Self::ChangedDuringRebuild => Text::new("the database changed during the rebuild"),
            Self::KeptBusy => Text::new("another process keeps the database busy"),
            Self::TransactionTakesTooLong => Text::new("it takes too long for one transaction beside the agent"),
            Self::ReaderBlocksCheckpoint { wal } => {
                Text::new(format!("a reader keeps {wal} of WAL from being folded in"))
            }
            Self::ReaderMayNeedFreePages => Text::new("a reader may still need the free pages"),

            Self::WriteWouldFillDisk { needed } => Text::new(format!("up to {needed} would nearly fill the disk")),
            Self::RebuildWouldFillDisk => Text::new("a rebuild would nearly fill the disk"),
            Self::DiskTooFullBesideAgent => Text::new("the disk is too full to write beside the agent"),
            Self::TooLittleRoomToShrink { folder, needed, free, has_scratch_dir } => {
                let text =
                    Text::new(format!("shrinking needs {needed} free in {}, which has {free}", folder.display()));
                if *has_scratch_dir {
                    text.hint("free that much")
                } else {
                    text.hint("free that much, or put the working copy on another disk with --scratch-dir")
                }
            }

            Self::TablesAreGone { rows_by_table } => {
                let rows = list_rows(rows_by_table);
                Text::new(format!("it is back without {rows}, for which the database has no table"))
                    .hint("the archive keeps them, and the session stays listed there")
            }
            Self::RowsWereRewritten { rows } => {
                Text::new(format!("{} changed since, and cannot take back what was removed", counted(*rows, "row")))
                    .hint("the archive keeps it, and the session stays listed there")
            }
            Self::ColumnsAreGone { columns } => {
                let columns: Vec<&str> = columns.iter().map(String::as_str).collect();
                let columns = columns.join(", ");
                Text::new(format!("the database no longer has {columns}, so only the archive has those values"))
            }

            Self::CopyingWhatStays => Text::new("copying what stays"),
            Self::WritingBack => Text::new("writing it back"),
            Self::RemovingRows => Text::new("removing rows"),
            Self::GivingPagesBack => Text::new("giving pages back"),
            Self::ReadingEveryPage => Text::new("reading every page"),
        }
    }
}

/// Makes a list such as "2 rows of part and 1 row of todo".
fn list_rows(rows_by_table: &BTreeMap<String, u64>) -> String {
    let mut items = Vec::new();
    for (table, rows) in rows_by_table {
        items.push(format!("{} of {table}", counted(*rows, "row")));
    }
    items.join(" and ")
}
