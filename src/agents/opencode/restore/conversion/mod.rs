//! Converts a 1.x conversation into the messages of 2.x. OpenCode does that only once, at the first start of 2.x,
//! so a restore has to convert what was in the archive at that time.
//!
//! The model gets to see the same as after OpenCode's import. Snapshots are left out, so that Undo leaves the files
//! alone. The sentences in this folder are stored in the conversation, and are meant for the model.

mod compaction;
mod old_message;
mod prompt;
mod reply;

use self::old_message::{OldMessage, or_default};
use crate::agents::opencode::schema::raw::{Raw, object};
use crate::agents::opencode::schema::rows::{Origin, Stored};
use crate::model::units::Millis;
use crate::transcript::json::{Index, Json};

/// Keeps the model from imitating the tool calls that it finds in the old messages.
const TOOLS_HAVE_CHANGED: &str = "This conversation began in OpenCode 1.x, whose tools had other names and arguments. \
                                  Call only the tools that you have now, in the way that they describe.";

/// How much of a session is brought into 2.x.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// 2.x does not have the session.
    WholeSession,
    /// 2.x has imported the session, but without what had been archived.
    EarlierMessages,
}

/// A row of `session_message`.
pub struct Converted {
    pub id: String,
    pub kind: &'static str,
    pub time: Millis,
    pub data: Raw,
    pub origin: Origin,
}

/// A converted conversation.
#[derive(Default)]
pub struct Conversion {
    pub messages: Vec<Converted>,
    /// The number of rows that were left out because their JSON cannot be read.
    pub unreadable: usize,
    /// The agent of the last prompt.
    pub agent: Option<String>,
    /// The model of the last prompt.
    pub model: Raw,
}

/// Converts the messages, which have to be in OpenCode's order.
pub fn convert(stored: &[Stored], extent: Extent) -> Conversion {
    let mut conversion = Conversion::default();
    // Parsed JSON borrows its index, so each row needs one of its own.
    let row_count = stored.iter().map(|message| 1 + message.parts.len()).sum();
    let mut indexes = Vec::new();
    indexes.resize_with(row_count, Index::default);
    let mut parser = Parser { indexes: indexes.iter_mut(), unreadable: 0 };
    let messages: Vec<OldMessage> = stored.iter().filter_map(|message| parser.message(message)).collect();
    conversion.unreadable = parser.unreadable;

    // 2.x has a summary in the row of its request, so these replies get no row.
    let mut summary_ids = Vec::new();
    for (position, message) in messages.iter().enumerate() {
        let (earlier, from_here) = messages.split_at(position);
        if !message.is_prompt() {
            if !summary_ids.contains(&message.id) && !reply::only_runs_a_command(message, earlier) {
                conversion.messages.push(reply::convert(message));
            }
        } else if let Some(request) = message.parts_of_type("compaction").next() {
            // A compaction without a summary never finished, so it has nothing to put in place of the earlier messages.
            let Some(summary) = from_here.iter().find(|reply| reply.is_summary_for(message)) else {
                continue;
            };
            summary_ids.push(summary.id);
            if let Some(converted) = compaction::convert(message, request, summary, earlier) {
                conversion.messages.push(converted);
            }
        } else {
            let model = message.info.get("model");
            conversion.agent = message.info.get("agent").string();
            conversion.model = model_of(model, model.get("variant"));
            conversion.messages.extend(prompt::convert(message));
        }
    }

    // The note belongs at the end of the conversation, and earlier messages are followed by those that 2.x has already.
    if extent == Extent::WholeSession
        && has_tool_call_since_compaction(&messages)
        && let Some(last) = messages.last()
    {
        conversion.messages.push(last.extra_row("system", TOOLS_HAVE_CHANGED));
    }
    conversion
}

/// Parses rows, and counts those that hold no JSON object.
struct Parser<'a> {
    indexes: std::slice::IterMut<'a, Index>,
    unreadable: usize,
}

impl<'a> Parser<'a> {
    fn message(&mut self, stored: &'a Stored) -> Option<OldMessage<'a>> {
        let mut parts = Vec::new();
        for part in &stored.parts {
            if let Some(json) = self.object(part.data.bytes()) {
                parts.push(json);
            }
        }
        let info = self.object(stored.row.data.bytes())?;
        Some(OldMessage { id: &stored.id, info, parts, origin: stored.row.origin })
    }

    fn object(&mut self, text: &'a [u8]) -> Option<Json<'a>> {
        let index = self.indexes.next()?;
        match index.parse(text) {
            Ok(json) if json.is_object() => Some(json),
            _ => {
                self.unreadable += 1;
                None
            }
        }
    }
}

/// Whether there is a tool call after the last compaction, where the model will still see it.
fn has_tool_call_since_compaction(messages: &[OldMessage]) -> bool {
    let mut since_compaction = messages.iter().rev().take_while(|message| !message.has_part_of_type("compaction"));
    since_compaction.any(|message| message.has_part_of_type("tool"))
}

/// Builds the `model` of 2.x from a 1.x object with `modelID` and `providerID`. A prompt has that object under `model`,
/// while a reply has the fields at its top level.
fn model_of(model: Json, variant: Json) -> Raw {
    object([
        ("id", or_default(model.get("modelID"), "\"unknown\"")),
        ("providerID", or_default(model.get("providerID"), "\"unknown\"")),
        ("variant", or_default(variant, "\"default\"")),
    ])
}
