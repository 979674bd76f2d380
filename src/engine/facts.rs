//! What the engine has to tell the user. `ui/wording/engine/` has the words.

use std::path::PathBuf;

use crate::model::units::{Millis, Size};
use crate::model::{AgentId, Change, Problem, Reason, Remark, SessionInfo};

/// About the home as a whole, and what is or is not in it.
#[derive(Debug)]
pub enum HomeFact {
    MountsAreUnknown,
    LivePassIsAtWork,
    /// An archived entry names an agent that this release does not have.
    UnknownAgent {
        name: String,
    },
    /// The agent has files here, and `--agent` does not select it.
    AgentLeftOut(AgentId),
    ArchiveOutOfReach {
        folder: PathBuf,
    },
    /// `folder` is where its data was looked for.
    NoData {
        agent: AgentId,
        folder: Option<PathBuf>,
    },
    /// Only parts of OpenCode's home were named, so another agent's data cannot be located.
    NoDataWithoutHome(AgentId),
    SubagentTimesUnknown {
        cause: Problem,
    },
    RestoreRecordDamaged {
        until: Millis,
    },
    /// The user has named this file for output, and it belongs to an agent or to the archive.
    FileIsTaken {
        file: PathBuf,
    },
    StdinIsTerminal,
}

/// About a pass and the actions in it.
#[derive(Debug)]
pub enum PassFact {
    /// `reason` is that of the first of them.
    ActionsHadToWait {
        count: usize,
        reason: Reason,
        agent: AgentId,
        next_step: NextStep,
    },
    SnapshotsAreNowOff(AgentId),
    SnapshotsWillBeOff,
    /// `largest` is the text of [`PassFact::LargestSessions`], which is cached between passes.
    DatabaseIsLarge {
        name: String,
        size: Size,
        limit: Size,
        largest: String,
    },
    LargestSessions(Vec<(SessionInfo, Size)>),
    /// `--backup-keep` does not count backups that this home has not made.
    BackupsOfOthers {
        count: usize,
    },
    HolesKeepTheLength {
        name: String,
    },
    FileSystemHasNoHoles,
    EventsTooLargeForLive {
        count: u64,
    },
    ChangeTooLargeForLive {
        limit: Size,
        agent: AgentId,
    },
    MayBePinnedNow,
    ChangedWhileArchived,
    LogIsGone,
    LogWasReopened,
    LogWasReplaced,
    LogHasNewLines,
    RemovingFiles,
    ArchivingAndRemoving,
    /// The reason of a relocation.
    Moved {
        old: String,
        new: String,
    },
    NothingMovedWhileRunning(AgentId),
    /// The process that `--wait` waits for.
    AgentProcess {
        agent: AgentId,
        name: String,
        id: i32,
    },
}

/// How work that had to wait gets done.
#[derive(Clone, Copy, Debug)]
pub enum NextStep {
    /// A later pass does it, once the session has been quiet for a day.
    WaitForQuietDay,
    /// A program other than the agent has to stop.
    StopOtherProgram,
    /// A later start under `run` does it.
    NextStart,
    CleanWithoutLive,
    StopAgentOrGoLive,
    /// The user has chosen the work, so no later pass does it, and the command has to be given again.
    RepeatWithoutLive,
    StopAgent,
}

/// About what `scan` finds and offers.
#[derive(Debug)]
pub enum ScanFact {
    NoContentRuleOffered {
        agent: AgentId,
        doubt: Problem,
    },
    /// The reason to leave a part alone, where its agent gives no better one.
    NotKnownToBeSafe,
    MuchInCaches {
        agent: &'static str,
        bytes: Size,
    },
    MuchIsLeftAlone {
        agent: &'static str,
        left_alone: Size,
        total: Size,
        largest: Vec<PartLeftAlone>,
    },
    TempFolderUnseen {
        agent: AgentId,
        contents: Remark,
    },
}

#[derive(Debug)]
pub struct PartLeftAlone {
    /// Its path as reports show it.
    pub name: String,
    pub bytes: Size,
    pub reason: Remark,
}

/// What an option that `scan` offers would take.
#[derive(Clone, Copy, Debug)]
pub enum Offered {
    Caches,
    Media,
    QuietSnapshots,
    AllSnapshots,
    OldCopies,
    CompactedHistory,
    LargePatches,
    OldSubagents,
    SessionsQuietFor {
        days: i64,
    },
    /// The same pass over an agent that is not selected.
    PassOver(AgentId),
    /// That agent's caches. With `on_top_of_pass`, a plain pass over it frees something too.
    CachesOf {
        agent: AgentId,
        on_top_of_pass: bool,
    },
    MediaOf {
        agent: AgentId,
        on_top_of_pass: bool,
    },
}

/// About finding the session that the user means.
#[derive(Debug)]
pub enum SelectFact {
    NoSuchSession {
        wanted: String,
        similar: Vec<SessionInfo>,
        listed_by: ListedBy,
    },
    Ambiguous {
        wanted: String,
        count: usize,
        first: Vec<SessionInfo>,
    },
    MayBeArchived {
        similar: Vec<SessionInfo>,
    },
    /// What was wanted is not found, and may be in something that cannot be read.
    NotFoundButUnreadable {
        not_found: Problem,
        unreadable: Problem,
    },
    NotCalledByOpenCode,
    SeveralCallers,
    NoCaller,
}

/// The command that lists the sessions among which one was looked for.
#[derive(Clone, Copy, Debug)]
pub enum ListedBy {
    Sessions,
    Archived,
    Both,
    /// `restore --from`, in a dry run.
    Elsewhere,
}

/// About `restore` and `erase`.
#[derive(Debug)]
pub enum ArchiveFact {
    SecondArchive {
        folder: PathBuf,
    },
    NoSuchRun {
        run: String,
        archive: PathBuf,
    },
    AmbiguousRun {
        run: String,
        count: usize,
    },
    /// The reason of a restore.
    UndoesRuns(Vec<String>),
    /// The reason for taking in a session that is only in a store which the agent no longer reads.
    LeftBehindBy(AgentId),
    ContentIsGone {
        change: Change,
        session: String,
        run: String,
    },
    /// The agent lacks something of what these runs have taken from the session.
    NotAllIsBack {
        runs: Vec<String>,
    },
    StillLeftBehind,
    WasUndoneBefore {
        session: String,
        run: String,
    },
    CannotReadBack {
        cause: Problem,
    },
    StillInArchive {
        sessions: usize,
    },
    /// The reason for putting a backup back.
    BackupWasNamed,
    /// The reason of an erasure.
    Chosen,
    ArchivedByAnotherHome {
        session: String,
    },
    BackupsOutOfSight {
        folder: PathBuf,
    },
}

/// About `backup` and `doctor --repair`.
#[derive(Debug)]
pub enum CopyFact {
    NoDatabaseToBackUp,
    /// The reason of a backup.
    CopiedTo {
        file: PathBuf,
    },
    NoRoomForBackup {
        needed: Size,
        folder: PathBuf,
        room: Size,
    },
    NoRoomForSavedCopy(Shortage),
    NoRoomForRepaired(Shortage),
    NoRoomForWorkingCopy {
        folder: PathBuf,
    },
    RepairedOnSharedFolder {
        mount: &'static str,
    },
    /// What the journal keeps of a repair. `sessions` are those that have lost rows.
    Repaired {
        saved: PathBuf,
        lost_rows: u64,
        sessions: Vec<String>,
    },
}

#[derive(Debug)]
pub struct Shortage {
    pub folder: PathBuf,
    pub needed: Size,
    pub free: Size,
}
