//! The ids of a second version of a session, which stands beside the first in one database.
//!
//! Each of its messages and parts has its original id with a tag at the end, such as `msg_2cd6…-5f3a9c01`. That keeps
//! their order, and shows on any later day, and in any home, which message it is a version of.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

const TAG_DIGITS: usize = 8;
/// How many characters OpenCode has after the prefix of an id.
const ID_DIGITS: usize = 26;

/// The id without its tag.
pub fn original(id: &str) -> &str {
    &id[..id.len() - tag_of(id).len()]
}

/// The id's tag with its dash, or an empty text if it has none. OpenCode's own ids have no dash.
pub fn tag_of(id: &str) -> &str {
    let Some(dash) = id.rfind('-') else { return "" };
    let digits = &id[dash + 1..];
    let is_tag = digits.len() == TAG_DIGITS && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    if is_tag { &id[dash..] } else { "" }
}

/// The id that a message gets when it is copied into another session than its own.
pub fn in_session(message: &str, session: &str) -> String {
    let hash = format!("{:016x}", xxh3_64(session.as_bytes()));
    format!("{}-{}", original(message), &hash[..TAG_DIGITS])
}

/// An id for a second version of the session. Each `attempt` gives another.
pub fn second_version(session: &str, attempt: u64) -> String {
    let hash = format!("{:032x}", xxh3_128(format!("{session} {attempt}").as_bytes()));
    format!("ses_{}", &hash[..ID_DIGITS])
}

/// Replaces each string in the JSON that is one of the ids, such as the `parentID` of a reply. An id that is only
/// mentioned in a text stays.
pub fn renamed_in_json(json: &[u8], new_ids: &HashMap<String, String>) -> Vec<u8> {
    static QUOTED_ID: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?-u)"((?:msg|prt|ses)_[\w-]+)""#).expect("the pattern is valid"));
    let rename = |found: &Captures| match new_ids.get(&*String::from_utf8_lossy(&found[1])) {
        Some(new_id) => format!("\"{new_id}\"").into_bytes(),
        None => found[0].to_vec(),
    };
    QUOTED_ID.replace_all(json, rename).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_of_a_version_has_one_tag() {
        let twice = in_session(&in_session("msg_1", "ses_a"), "ses_b");
        assert_eq!(twice, in_session("msg_1", "ses_b"));
        assert_eq!(original(&twice), "msg_1");
        assert_eq!(original("msg_not-a-tag"), "msg_not-a-tag");
    }

    #[test]
    fn an_id_inside_a_text_is_not_renamed() {
        let new_ids = HashMap::from([("msg_1".to_owned(), "msg_2".to_owned())]);
        let json = br#"{"parentID":"msg_1","other":"msg_10","text":"see \"msg_1\" and msg_1"}"#;
        let expected = br#"{"parentID":"msg_2","other":"msg_10","text":"see \"msg_1\" and msg_1"}"#;
        assert_eq!(renamed_in_json(json, &new_ids), expected);
    }
}
