//! Reads the archive's files as docs/formats.md describes them, without the janitor's code.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use super::opencode::{Marks, marks_in};
use crate::support::{ARCHIVE, OWN, Sandbox};

/// The content of the archive.
#[derive(Default)]
pub struct Offers {
    /// All of it, also what has been restored.
    pub archived: Marks,
    pub on_offer: Marks,
    /// What it has with the whole of its message, unlike an attachment that was taken out of one.
    pub in_whole_messages: Marks,
    /// The sessions that it has with their own row.
    pub deleted: BTreeSet<String>,
}

pub fn state(sandbox: &Sandbox) -> Value {
    match fs::read(sandbox.path(format!("{OWN}/memory.json"))) {
        Ok(bytes) => serde_json::from_slice(&bytes).unwrap(),
        Err(_) => Value::Null,
    }
}

pub fn read(sandbox: &Sandbox) -> Offers {
    let state = state(sandbox);
    let mut offers = Offers::default();
    for catalogue in sandbox.ending_in(ARCHIVE, ".json") {
        let name = catalogue.file_stem().unwrap().to_str().unwrap();
        let content = fs::read(catalogue.with_extension("jsonl.zst")).unwrap();
        let volume: Value = serde_json::from_slice(&fs::read(&catalogue).unwrap()).unwrap();
        for (position, entry) in volume["entries"].as_array().unwrap().iter().enumerate() {
            let [offset, length] = ["offset", "length"].map(|key| entry["frame"][key].as_u64().unwrap() as usize);
            let lines = String::from_utf8(zstd::decode_all(&content[offset..offset + length]).unwrap()).unwrap();
            let session = entry["session"]["id"].as_str().unwrap();
            let marks: Marks = marks_in(&lines).into_iter().map(|mark| (mark, session.to_owned())).collect();
            let status = state["statuses"][name].get(position.to_string()).unwrap_or(&entry["status"]);
            if status == "removed" {
                offers.on_offer.extend(marks.clone());
            }
            if entry["change"] != "strip-attachments" {
                offers.in_whole_messages.extend(marks.clone());
            }
            if entry["change"] == "delete-session" {
                offers.deleted.insert(session.to_owned());
            }
            offers.archived.extend(marks);
        }
    }
    offers
}
