//! Putting a note in the place of each large attachment that a row holds inline.

use anyhow::Result;

use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::edit::Edit;
use crate::model::units::Size;

/// How each such note ends.
pub const ATTACHMENT_NOTE: &str = "was too large, and opencode-janitor has removed it.]";

/// SQL about the attachments that are over a limit. Each `file` is SQL for the JSON object of one.
struct Large {
    /// The limit, as the length of base64.
    encoded: u64,
}

impl Large {
    /// Never NULL. A link to a file is short, so only inline data can be over the limit.
    fn is(&self, file: &str) -> String {
        let inline = format!("coalesce({file} ->> 'url', {file} ->> 'uri', {file} ->> 'data', '')");
        // Below that, the note would be the longer of the two.
        format!("octet_length({inline}) > {}", self.encoded.max(1000))
    }

    /// For a row of `json_each`, which may be anything.
    fn is_item(&self, item: &str) -> String {
        format!("CASE WHEN {item}.type = 'object' THEN {} ELSE false END", self.is(&format!("{item}.value")))
    }

    fn note(file: &str) -> String {
        let name = format!("coalesce({file} ->> 'filename', {file} ->> 'name', {file} ->> 'mime', 'here')");
        format!("'[The attachment ' || substr({name}, 1, 200) || ' {ATTACHMENT_NOTE}'")
    }

    fn is_among(&self, json: &str, list: &str) -> String {
        format!("EXISTS (SELECT 1 FROM json_each({json}, '{list}') file WHERE {})", self.is_item("file"))
    }

    /// The row without the large ones of `list`, and with their notes at the end of `text`.
    fn moved_to_text(&self, list: &str, text: &str) -> String {
        let (files, is_large) = (format!("json_each(data, '{list}') file"), self.is_item("file"));
        format!(
            "json_set(data,
                 '{text}', concat_ws(char(10), nullif(data ->> '{text}', ''),
                                     (SELECT group_concat({}, char(10)) FROM {files} WHERE {is_large})),
                 '{list}', json((SELECT json_group_array(json(data -> file.fullkey)) FROM {files} WHERE NOT {is_large})))",
            Self::note("file.value")
        )
    }

    /// A 2.x tool call with text in the place of the large files of its result.
    fn replaced_in_call(&self, call: &str) -> String {
        format!(
            "json_set({call}, '$.state.content', json((
                 SELECT json_group_array(json(iif({}, json_object('type', 'text', 'text', {}), {call} -> file.fullkey)))
                 FROM json_each({call}, '$.state.content') file)))",
            self.is_item("file"),
            Self::note("file.value")
        )
    }
}

impl Edit {
    /// What the user has attached, and what tools have returned.
    pub fn attachments_over(db: &Db, limit: Size) -> Result<Vec<Self>> {
        let large = Large { encoded: limit.0.div_ceil(3).saturating_mul(4).min(u32::MAX.into()) };
        let gate = format!("octet_length(data) > {}", large.encoded);
        let of_part = format!(
            "CASE data ->> 'type' WHEN 'file' THEN {} WHEN 'tool' THEN {} END",
            large.is("data"),
            large.is_among("data", "$.state.attachments")
        );
        let part = format!(
            "iif(data ->> 'type' = 'file', json_object('type', 'text', 'text', {}), {})",
            Large::note("data"),
            large.moved_to_text("$.state.attachments", "$.state.output")
        );
        let in_call =
            format!("CASE WHEN item.type = 'object' THEN {} END", large.is_among("item.value", "$.state.content"));
        let in_files = large.is_among("data", "$.files");
        let of_message =
            format!("({in_files} OR EXISTS (SELECT 1 FROM json_each(data, '$.content') item WHERE {in_call}))");
        let message = format!(
            "iif({in_files}, {}, json_set(data, '$.content', json((
                 SELECT json_group_array(json(iif({in_call}, {}, data -> item.fullkey)))
                 FROM json_each(data, '$.content') item))))",
            large.moved_to_text("$.files", "$.text"),
            large.replaced_in_call("item.value")
        );
        let all = [
            ("part", of_part, part),
            ("session_message", of_message, message),
            ("session_part", large.is_among("data", "$.state.content"), large.replaced_in_call("data")),
        ];
        let mut edits = Vec::new();
        for (table, test, replacement) in all {
            if db.schema.has_columns(table, &["session_id", "data"])? {
                edits.push(Self::of_json(table, &gate, &test, &replacement));
            }
        }
        Ok(edits)
    }
}
