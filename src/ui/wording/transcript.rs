//! The words for conversations, searches and exported files.

use std::fmt;

use crate::model::text::{clipped, counted, number};
use crate::model::{Fact, Text};
use crate::transcript::facts::{ConversationWarning, EncodingFact, LookupFact, QueryFact};
use crate::transcript::summary::ConflictKind;

/// How much of a query an error message repeats.
const QUERY_COLUMNS: usize = 80;

impl Fact for LookupFact {
    fn text(&self) -> Text {
        match self {
            Self::NoEffectiveCompaction => {
                Text::new("no compaction has taken effect, so the agent still reads all of it")
            }
            Self::NoSuchCompaction { number, compactions } => {
                let compactions = counted(*compactions, "compaction");
                Text::new(format!("there is no compaction {number}: it has {compactions}, numbered from 1"))
            }
            Self::CompactionWithoutEffect { number } => {
                Text::new(format!("compaction {number} had no effect: it failed, is unfinished, or serves one model"))
            }
            Self::TailMissing { number, tail_id, marker_index } => {
                let message = format!(
                    "compaction {number} keeps the context from \"{tail_id}\" on, which is not among the messages \
                     before it"
                );
                Text::new(message).hint(format!(
                    "the compaction itself is message {marker_index}; `--to-index {marker_index}` ends a search or a \
                     dump there"
                ))
            }
            Self::EmptySummary { number } => {
                Text::new(format!("summary {number} is empty, so there is nothing to check"))
            }
            Self::NoMessageWithId { id } => {
                Text::new(format!("no message has the id \"{id}\"")).hint("`--dump --all --ids` lists them")
            }
            Self::NoMessageAtIndex { index, messages } => {
                let messages = counted(*messages, "message");
                Text::new(format!("there is no message {index}: it has {messages}, numbered from 0"))
            }
        }
    }
}

impl Fact for ConversationWarning {
    fn text(&self) -> Text {
        let message = match self {
            Self::ContextStartUnknown { compaction, tail_id } => format!(
                "compaction {compaction} keeps the context from \"{tail_id}\" on, which is not among the messages \
                 before it, so nothing is marked as out of it"
            ),
            Self::NoMessages => "it has no messages".to_owned(),
            Self::UnknownPartType { kind, parts } => {
                format!("{} of the unknown type \"{kind}\"", counted(*parts, "part"))
            }
            Self::UnfinishedToolCalls { status, calls } => format!("{} still {status}", counted(*calls, "tool call")),
            Self::UnknownToolStatus { status, calls } => {
                format!("{} with the unknown status \"{status}\"", counted(*calls, "tool call"))
            }
            Self::TimeGoesBackwards { index } => format!("time goes backwards at message {index}"),
            Self::MessageWithoutTime { index } => format!("message {index} has no valid time"),
            Self::CompactionWithoutSummary { number } => format!("compaction {number} has no summary"),
            Self::CostDiffersFromSteps { index } => format!("the cost of message {index} is not that of its steps"),
            Self::SessionCostDiffers { reported, summed } => {
                format!("the session reports a cost of ${reported:.2}, and its messages ${summed:.2}")
            }
            Self::SessionTokensDiffer { reported, summed } => {
                format!("the session reports {} tokens, and its messages {}", number(*reported), number(*summed))
            }
        };
        Text::new(message)
    }
}

impl Fact for QueryFact {
    fn text(&self) -> Text {
        match self {
            Self::NoQuery => Text::new("there is no query to search for"),
            Self::EmptyQuery => Text::new("the query is empty"),
            Self::TooManyQueries { limit } => Text::new(format!("one search takes at most {limit} queries")),
            Self::TooManyWords { limit } => Text::new(format!("--words takes at most {limit} words")),
            Self::InvalidPattern { query, error } => {
                // The library draws the pattern over several lines, and names the cause in the last one.
                let explanation = error.to_string();
                let last_line = explanation.lines().last().unwrap_or_default();
                let cause = last_line.trim_start_matches("error: ");
                Text::new(format!("cannot search for \"{}\": {cause}", clipped(query, QUERY_COLUMNS)))
            }
            Self::FileNotUnicode => {
                Text::new("it is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8")
            }
        }
    }
}

impl Fact for EncodingFact {
    fn text(&self) -> Text {
        match self {
            Self::NotText => Text::new("it is not text, or is UTF-16 without a byte order mark")
                .hint("unpack it, or save it as UTF-8"),
            Self::LineNotUtf8 { line } => {
                Text::new(format!("line {line} is not UTF-8, as when a shell saves in its own code page"))
                    .hint("export it again from a UTF-8 shell, or convert it with iconv")
            }
        }
    }
}

impl fmt::Display for ConflictKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Order => f.write_str("order"),
            Self::Value => f.write_str("value"),
        }
    }
}
