//! What the work on a database has to tell the user. The words are in `ui/wording/sqlite.rs`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::model::Problem;
use crate::model::units::Size;

/// Something to report about a database. An `agent` field holds the agent's title.
#[derive(Debug)]
pub enum SqliteFact {
    // Why a database cannot be used.
    Corrupt {
        path: PathBuf,
        cause: Problem,
    },
    /// What to do about a corrupt database. Other facts use it as their hint.
    AdviceOnCorruption,
    InterruptedTransaction,
    MountedWithoutFolder {
        path: PathBuf,
    },

    // Why the work has to wait for the agent.
    AgentIsRunning {
        agent: &'static str,
    },
    AgentIsRunningOnUntrustedMount {
        agent: &'static str,
        mount: &'static str,
    },
    AgentIsStarting,
    OpenedByAnotherProcess,
    OpenedDuringRebuild,
    OpenedDuringReplacement,
    ChangedDuringRebuild,
    KeptBusy,
    TransactionTakesTooLong,
    ReaderBlocksCheckpoint {
        wal: Size,
    },
    ReaderMayNeedFreePages,

    // Why the disk is too full for the work.
    WriteWouldFillDisk {
        needed: Size,
    },
    RebuildWouldFillDisk,
    DiskTooFullBesideAgent,
    TooLittleRoomToShrink {
        folder: PathBuf,
        needed: Size,
        free: Size,
        has_scratch_dir: bool,
    },

    // What could not be put back, because the database has changed since the rows were archived.
    TablesAreGone {
        rows_by_table: BTreeMap<String, u64>,
    },
    RowsWereRewritten {
        rows: u64,
    },
    /// Each column is named as `table.column`.
    ColumnsAreGone {
        columns: BTreeSet<String>,
    },

    // The labels of progress bars.
    CopyingWhatStays,
    WritingBack,
    RemovingRows,
    GivingPagesBack,
    ReadingEveryPage,
}
