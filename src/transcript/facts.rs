//! What the user may be told about a conversation, a search or an exported file. The words are in `ui/wording/`.

/// Why a message or a compaction cannot be looked up.
#[derive(Debug)]
pub enum LookupFact {
    NoEffectiveCompaction,
    NoSuchCompaction {
        number: usize,
        compactions: usize,
    },
    CompactionWithoutEffect {
        number: usize,
    },
    /// The compaction names `tail_id` as the first message that it keeps, and no earlier message has that id.
    TailMissing {
        number: usize,
        tail_id: String,
        marker_index: usize,
    },
    EmptySummary {
        number: usize,
    },
    NoMessageWithId {
        id: String,
    },
    NoMessageAtIndex {
        index: usize,
        messages: usize,
    },
}

/// Something that looks wrong in a conversation, which can be read nevertheless.
#[derive(Debug)]
pub enum ConversationWarning {
    /// The tail of the latest effective compaction is missing, so all messages are shown as part of the context.
    ContextStartUnknown {
        compaction: usize,
        tail_id: String,
    },
    NoMessages,
    UnknownPartType {
        kind: String,
        parts: usize,
    },
    UnfinishedToolCalls {
        status: String,
        calls: usize,
    },
    UnknownToolStatus {
        status: String,
        calls: usize,
    },
    TimeGoesBackwards {
        index: usize,
    },
    MessageWithoutTime {
        index: usize,
    },
    CompactionWithoutSummary {
        number: usize,
    },
    CostDiffersFromSteps {
        index: usize,
    },
    SessionCostDiffers {
        reported: f64,
        summed: f64,
    },
    SessionTokensDiffer {
        reported: u64,
        summed: u64,
    },
}

/// Why a search cannot be started.
#[derive(Debug)]
pub enum QueryFact {
    NoQuery,
    EmptyQuery,
    TooManyQueries {
        limit: usize,
    },
    TooManyWords {
        limit: usize,
    },
    InvalidPattern {
        query: String,
        error: regex::Error,
    },
    /// The file that lists the queries is in an encoding that cannot be read.
    FileNotUnicode,
}

/// Why the bytes of an exported file cannot be read as text.
#[derive(Debug)]
pub enum EncodingFact {
    NotText,
    LineNotUtf8 { line: usize },
}
