//! The words by which the command line names the variants of enums from the layers below.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::model::{Area, Events, Snapshots};
use crate::transcript::excerpt::PartKind;
use crate::transcript::{Field, Role};

macro_rules! words {
    ($($name:ident { $($variant:ident = $word:literal $(: $help:literal)?),+ })+) => {$(
        impl ValueEnum for $name {
            fn value_variants<'a>() -> &'a [Self] {
                &[$(Self::$variant),+]
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                let words = [$((Self::$variant, PossibleValue::new($word)$(.help($help))?)),+];
                words.into_iter().find(|(variant, _)| variant == self).map(|(_, word)| word)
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
