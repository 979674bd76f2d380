//! The edits that put a note in the place of each large attachment that a row holds inline.
//!
//! The functions here build SQL expressions. An argument named `file` is SQL for the JSON object of one attachment.

use anyhow::Result;

use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::edit::Edit;
use crate::model::units::Size;

/// How each such note ends. A restore recognises the notes by this text.
pub const ATTACHMENT_NOTE: &str = "was too large, and opencode-janitor has removed it.]";

/// An attachment up to this length always stays, because its note could be the longer of the two.
const LONGEST_ALWAYS_KEPT: u64 = 1000;

impl Edit {
    /// Lists the edits that replace the attachments over the limit, both the user's and those that tools have returned.
    pub fn attachments_over(db: &Db, limit: Size) -> Result<Vec<Self>> {
        let limit = Limit::new(limit);
        let mut edits = Vec::new();
        for edit in [limit.edit_of_v1_parts(), limit.edit_of_v2_messages(), limit.edit_of_v2_parts()] {
            if db.schema.has_columns(edit.table, &["session_id", "data"])? {
                edits.push(edit);
            }
        }
        Ok(edits)
    }
}

/// The size above which an attachment is replaced.
struct Limit {
    /// The length of that many bytes in base64, which is how attachments are stored.
    encoded: u64,
}

impl Limit {
    fn new(size: Size) -> Self {
        let encoded = size.0.div_ceil(3).saturating_mul(4);
        Self { encoded: encoded.min(u32::MAX.into()) }
    }

    /// In 1.x, a part is either a file itself, or a tool call with a list of attachments.
    fn edit_of_v1_parts(&self) -> Edit {
        let condition = format!(
            "CASE data ->> 'type' WHEN 'file' THEN {} WHEN 'tool' THEN {} END",
            self.is_large("data"),
            self.has_large("data", "$.state.attachments")
        );
        let replacement = format!(
            "iif(data ->> 'type' = 'file', json_object('type', 'text', 'text', {}), {})",
            note("data"),
            self.with_notes_in_text("$.state.attachments", "$.state.output")
        );
        self.edit("part", &condition, &replacement)
    }

    /// In 2.x, a prompt has a list of files, and a reply has tool calls among its content.
    fn edit_of_v2_messages(&self) -> Edit {
        let in_call =
            format!("CASE WHEN item.type = 'object' THEN {} END", self.has_large("item.value", "$.state.content"));
        let in_files = self.has_large("data", "$.files");
        let condition =
            format!("({in_files} OR EXISTS (SELECT 1 FROM json_each(data, '$.content') item WHERE {in_call}))");
        let replacement = format!(
            "iif({in_files}, {}, json_set(data, '$.content', json((
                 SELECT json_group_array(json(iif({in_call}, {}, data -> item.fullkey)))
                 FROM json_each(data, '$.content') item))))",
            self.with_notes_in_text("$.files", "$.text"),
            self.with_notes_in_call("item.value")
        );
        self.edit("session_message", &condition, &replacement)
    }

    /// 2.x may also store a tool call in a row of its own.
    fn edit_of_v2_parts(&self) -> Edit {
        let condition = self.has_large("data", "$.state.content");
        self.edit("session_part", &condition, &self.with_notes_in_call("data"))
    }

    fn edit(&self, table: &'static str, condition: &str, replacement: &str) -> Edit {
        // This cheap test spares SQLite from parsing the JSON of short rows.
        let is_row_long = format!("octet_length(data) > {}", self.encoded);
        Edit::of_json(table, &is_row_long, condition, replacement)
    }

    /// SQL for whether the attachment is over the limit, which is never NULL. A link to a file is short, so only inline
    /// data can be.
    fn is_large(&self, file: &str) -> String {
        let inline = format!("coalesce({file} ->> 'url', {file} ->> 'uri', {file} ->> 'data', '')");
        format!("octet_length({inline}) > {}", self.encoded.max(LONGEST_ALWAYS_KEPT))
    }

    /// SQL for whether a row of `json_each`, which may hold any JSON value, is an attachment over the limit.
    fn is_large_item(&self, item: &str) -> String {
        let is_large = self.is_large(&format!("{item}.value"));
        format!("CASE WHEN {item}.type = 'object' THEN {is_large} ELSE false END")
    }

    /// SQL for whether the array at the path `list` in `json` has an attachment over the limit.
    fn has_large(&self, json: &str, list: &str) -> String {
        format!("EXISTS (SELECT 1 FROM json_each({json}, '{list}') file WHERE {})", self.is_large_item("file"))
    }

    /// SQL for the row's `data` without the large attachments of the array at the path `list`, and with their notes at
    /// the end of the string at the path `text`.
    fn with_notes_in_text(&self, list: &str, text: &str) -> String {
        let files = format!("json_each(data, '{list}') file");
        let is_large = self.is_large_item("file");
        format!(
            "json_set(data,
                 '{text}', concat_ws(char(10), nullif(data ->> '{text}', ''),
                                     (SELECT group_concat({}, char(10)) FROM {files} WHERE {is_large})),
                 '{list}', json((SELECT json_group_array(json(data -> file.fullkey)) FROM {files} WHERE NOT {is_large})))",
            note("file.value")
        )
    }

    /// SQL for a 2.x tool call with a note in the place of each large file of its result.
    fn with_notes_in_call(&self, call: &str) -> String {
        format!(
            "json_set({call}, '$.state.content', json((
                 SELECT json_group_array(json(iif({}, json_object('type', 'text', 'text', {}), {call} -> file.fullkey)))
                 FROM json_each({call}, '$.state.content') file)))",
            self.is_large_item("file"),
            note("file.value")
        )
    }
}

/// SQL for the note that the model reads in the place of the attachment.
fn note(file: &str) -> String {
    let name = format!("coalesce({file} ->> 'filename', {file} ->> 'name', {file} ->> 'mime', 'here')");
    format!("'[The attachment ' || substr({name}, 1, 200) || ' {ATTACHMENT_NOTE}'")
}
