//! The edits that put a note in the place of each large attachment that a row holds inline.

use anyhow::Result;

use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::edit::Edit;
use crate::agents::opencode::schema::raw::{Raw, object, string};
use crate::agents::opencode::schema::rewrite::{self, Rewrite};
use crate::agents::opencode::schema::splice::Splices;
use crate::model::units::Size;
use crate::transcript::json::Json;

/// How each such note ends. A restore recognises the notes by this text.
pub const ATTACHMENT_NOTE: &str = "was too large, and opencode-janitor has removed it.]";

/// An attachment up to this length always stays, because its note could be the longer of the two.
const LONGEST_ALWAYS_KEPT: u64 = 1000;
/// A note has at most this many characters of the file's name.
const LONGEST_NAME: usize = 200;

/// In 1.x, a part is either a file itself, or a tool call with a list of attachments.
const OF_V1_PART: Rewrite = Rewrite {
    name: "without_attachments_v1",
    splice: |part, context, splices| {
        let limit = Limit(rewrite::limit(context)?);
        if part.get("type").is("file") {
            limit.replace_with_note(part, splices);
        } else if part.get("type").is("tool") {
            limit.move_notes_to_text(part.get("state"), "attachments", "output", splices);
        }
        Ok(())
    },
};

/// In 2.x, a prompt has a list of files, and a reply has tool calls among its content. A call may also be a row of
/// its own.
const OF_V2_ROW: Rewrite = Rewrite {
    name: "without_attachments_v2",
    splice: |row, context, splices| {
        let limit = Limit(rewrite::limit(context)?);
        limit.move_notes_to_text(row, "files", "text", splices);
        for call in row.get("content").items().chain([row]) {
            for result in call.get("state").get("content").items() {
                limit.replace_with_note(result, splices);
            }
        }
        Ok(())
    },
};

impl Edit {
    /// Lists the edits that replace the attachments over the limit, both the user's and those that tools have returned.
    pub fn attachments_over(db: &Db, limit: Size) -> Result<Vec<Self>> {
        // Attachments are stored in base64, which takes four characters for three bytes.
        let encoded_limit = limit.0.div_ceil(3).saturating_mul(4).max(LONGEST_ALWAYS_KEPT);
        let mut edits = Vec::new();
        for (table, rewrite) in [("part", OF_V1_PART), ("session_message", OF_V2_ROW), ("session_part", OF_V2_ROW)] {
            edits.extend(Self::of_rewrite(db, table, rewrite, encoded_limit)?);
        }
        Ok(edits)
    }
}

/// The length in base64 above which an attachment is replaced.
#[derive(Clone, Copy)]
struct Limit(usize);

impl Limit {
    /// A link to a file is short, so only inline data can be over the limit.
    fn is_exceeded_by(self, file: Json) -> bool {
        let inline = file.get("url").or(file.get("uri")).or(file.get("data"));
        inline.text().is_some_and(|text| text.len() > self.0)
    }

    /// Puts a piece of text in the place of the attachment, if that is too large.
    fn replace_with_note(self, file: Json, splices: &mut Splices) {
        if self.is_exceeded_by(file) {
            let text_piece: Raw = object([("type", string("text")), ("text", string(&note(file)))]);
            splices.replace(file, text_piece);
        }
    }

    /// Takes the large attachments out of the member `list` of `owner`, and adds their notes to its member `text`.
    fn move_notes_to_text(self, owner: Json, list: &str, text: &str, splices: &mut Splices) {
        let files = owner.get(list);
        let notes: Vec<String> = files.items().filter(|file| self.is_exceeded_by(*file)).map(note).collect();
        if !notes.is_empty() {
            splices.remove_items(files, |file| self.is_exceeded_by(file));
            splices.add_lines(owner, text, &notes.join("\n"));
        }
    }
}

/// The note that the model reads in the place of the attachment.
fn note(file: Json) -> String {
    let name = file.get("filename").or(file.get("name")).or(file.get("mime")).text();
    let name: String = name.as_deref().unwrap_or("here").chars().take(LONGEST_NAME).collect();
    format!("[The attachment {name} {ATTACHMENT_NOTE}")
}
