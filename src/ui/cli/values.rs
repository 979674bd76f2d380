//! The words that the command line has for the variants of enums from the lower layers, which do not know clap.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::model::{Area, Events, Snapshots};
use crate::transcript::excerpt::PartKind;
use crate::transcript::{Field, Role};

/// Implements `ValueEnum` for each enum. A variant is written as `Variant = "word"`, or `Variant = "word": "help"`.
/// One that is not listed cannot be given on the command line.
macro_rules! words {
    ($($name:ident { $($variant:ident = $word:literal $(: $help:literal)?),+ })+) => {$(
        impl ValueEnum for $name {
            fn value_variants<'a>() -> &'a [Self] {
                &[$(Self::$variant),+]
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                $(
                    if *self == Self::$variant {
                        return Some(PossibleValue::new($word)$(.help($help))?);
                    }
                )+
                None
            }
        }
    )+};
}

words! {
    Area {
        Logs = "logs", Config = "config", Snapshots = "snapshots", Output = "output", Database = "database",
        Caches = "caches", Media = "media"
    }
    Events { Prune = "prune", Block = "block", Keep = "keep" }
    Snapshots { Disable = "disable", Purge = "purge", Keep = "keep", Enable = "enable" }
    Role { User = "user", Assistant = "assistant", System = "system": "Whatever the agent itself put into the conversation" }
    Field {
        Text = "text", Reasoning = "reasoning", ToolTitle = "tool-title", ToolInput = "tool-input",
        ToolOutput = "tool-output", ToolError = "tool-error", File = "file", Summary = "summary"
    }
    PartKind {
        Text = "text", Reasoning = "reasoning", Tool = "tool", File = "file",
        Compaction = "compaction": "Markers and summaries"
    }
}
