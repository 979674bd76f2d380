//! A parsed 1.x message, and the pieces from which its 2.x rows are built.
//!
//! JSON is built as text ([`Raw`]). An empty text is a value that is left out of its object.

use xxhash_rust::xxh3::xxh3_64;

use super::Converted;
use crate::agents::opencode::schema::decode::text;
use crate::agents::opencode::schema::raw::{Raw, list, object, string, verbatim};
use crate::agents::opencode::schema::rows::Origin;
use crate::model::units::Millis;
use crate::transcript::json::Json;

/// How many characters at the start of a message's id are its prefix and its time. Ids sort by them.
const ID_TIME_CHARS: usize = 14;

/// A 1.x message with its parts.
pub struct OldMessage<'a> {
    pub id: &'a str,
    /// The JSON in the message's own row.
    pub info: Json<'a>,
    pub parts: Vec<Json<'a>>,
    pub origin: Origin,
}

impl<'a> OldMessage<'a> {
    pub fn parts_of_type(&self, part_type: &'a str) -> impl Iterator<Item = Json<'a>> {
        self.parts.iter().copied().filter(move |part| part.get("type").is(part_type))
    }

    pub fn has_part_of_type(&self, part_type: &str) -> bool {
        self.parts.iter().any(|part| part.get("type").is(part_type))
    }

    pub fn is_prompt(&self) -> bool {
        self.info.get("role").is("user")
    }

    pub fn answers(&self, prompt: &OldMessage) -> bool {
        self.info.get("parentID").is(prompt.id)
    }

    /// Whether this is the summary that a prompt with a compaction part has asked for.
    pub fn is_summary_for(&self, prompt: &OldMessage) -> bool {
        self.info.get("summary").is_true() && self.answers(prompt)
    }

    pub fn created(&self) -> Millis {
        self.info.get("time").get("created").number().unwrap_or(0.0) as Millis
    }

    /// Builds the 2.x row that takes this message's place. Its JSON has the `members`, and the message's times.
    pub fn row(&self, kind: &'static str, mut members: Vec<(&str, Raw)>) -> Converted {
        let completed = verbatim(self.info.get("time").get("completed"));
        let time = object([("created", self.created().to_string().into()), ("completed", completed)]);
        members.push(("time", time));
        Converted { id: self.id.into(), kind, time: self.created(), data: object(members), origin: self.origin }
    }

    /// Builds a further row that holds only a text. Its id has the usual length, and sorts beside this message's.
    pub fn extra_row(&self, kind: &'static str, text: &str) -> Converted {
        let id_start: String = self.id.chars().take(ID_TIME_CHARS).collect();
        let hash = xxh3_64(format!("{kind} {}", self.id).as_bytes());
        let time = object([("created", self.created().to_string().into())]);
        let data = object([("text", string(text)), ("time", time)]);
        Converted { id: format!("{id_start}{hash:016x}"), kind, time: self.created(), data, origin: self.origin }
    }
}

/// Whether 1.x keeps this part from the model.
pub fn is_ignored(part: Json) -> bool {
    part.get("ignored").is_true()
}

pub fn text_of(part: Json) -> String {
    text(part.get("text"))
}

pub fn paragraphs(texts: &[String]) -> String {
    texts.join("\n\n")
}

/// Copies a value that 2.x requires. If it is missing, the JSON text `default` takes its place.
pub fn or_default(value: Json, default: &str) -> Raw {
    if value.exists() { verbatim(value) } else { default.into() }
}

/// Copies a string that 2.x requires. If it is missing, the empty string takes its place.
pub fn or_empty(value: Json) -> Raw {
    or_default(value, "\"\"")
}

/// Builds an array, which is left out if it has no items.
pub fn list_if_any(items: Vec<Raw>) -> Raw {
    if items.is_empty() { Raw::new() } else { list(items) }
}
