//! Seeded property tests of the parser, the sieve and the export reader, against serde_json.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::read_export;
use crate::transcript::figures::Figures;
use crate::transcript::json::{Fault, Index, Json};
use crate::transcript::overview::Overview;
use crate::transcript::query::{Matching, Query};
use crate::transcript::{Conversation, Message, Sieve};

/// Short texts of the characters that JSON, case folding and the outline each treat specially.
const TEXT: &str = "[a-cA-CkKsS\u{212a}ſ \"\\\\/:\n\r\t\x1b\u{7f}{}\\[\\],uéÉσςΣ日😀]{0,12}";

// The bits of a style, each of which is one way in which another program may spell the same JSON.
const PRETTY_WITH_CRLF: u8 = 1;
const ESCAPES_SLASHES: u8 = 2;
const ESCAPES_NON_ASCII: u8 = 4;
const ESCAPES_SOME_LETTERS: u8 = 8;

fn seeded() -> Config {
    Config { cases: 500, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() }
}

/// Any JSON value, nested a few levels deep.
fn value() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i32>().prop_map(|number| Value::from(f64::from(number) / 8.0)),
        TEXT.prop_map(Value::from),
    ];
    scalar.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((TEXT, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

/// The same JSON as another program might save it: `style` picks the layout and which characters are escaped.
fn spelled(value: &Value, style: u8) -> Vec<u8> {
    let is_pretty = style & PRETTY_WITH_CRLF != 0;
    let text = if is_pretty { format!("{value:#}").replace('\n', "\r\n") } else { value.to_string() };
    let respelled: String = text.chars().map(|character| spelled_character(character, style)).collect();
    respelled.into_bytes()
}

fn spelled_character(character: char, style: u8) -> String {
    if character == '/' && style & ESCAPES_SLASHES != 0 {
        return r"\/".into();
    }
    let is_escaped_non_ascii = style & ESCAPES_NON_ASCII != 0 && !character.is_ascii();
    // These two letters occur only inside strings, and never in `true`, `null` or an escape.
    let is_escaped_letter = style & ESCAPES_SOME_LETTERS != 0 && "ck".contains(character);
    if is_escaped_non_ascii || is_escaped_letter {
        return character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04X}")).collect();
    }
    character.to_string()
}

/// Turns what our parser has read into a value of serde_json, so that the two can be compared.
fn rebuilt(json: Json) -> Value {
    match json.raw()[0] {
        b'{' => json.members().map(|(key, value)| (key.string().unwrap(), rebuilt(value))).collect(),
        b'[' => json.items().map(rebuilt).collect(),
        b'"' => json.string().into(),
        b't' | b'f' => json.is_true().into(),
        _ => json.number().into(),
    }
}

/// An export of both generations, with a compaction of each.
fn export() -> impl Strategy<Value = Value> {
    (TEXT, value(), value()).prop_map(|(text, input, odd)| {
        let state = json!({ "status": "completed", "input": input, "output": text, "error": odd });
        json!({ "info": { "id": "ses_1", "title": text, "tokens": odd }, "messages": [
            { "info": { "id": "m0", "role": "user", "summary": odd }, "parts": [{ "type": "text", "text": text }, odd] },
            { "info": { "id": "m1", "role": "user" }, "parts": [{ "type": "compaction", "tail_start_id": "m1" }] },
            { "info": { "id": "m2", "role": "assistant", "summary": true, "finish": "stop", "parentID": "m1" },
              "parts": [{ "type": "text", "text": text }, { "type": "tool", "state": state }] },
            { "id": "m3", "type": "assistant", "time": odd, "content": [{ "type": "tool", "state": state }] },
            { "id": "m4", "type": "compaction", "status": "completed", "summary": text },
        ] })
    })
}

fn read(bytes: &[u8], sieve: &Sieve) -> anyhow::Result<Conversation> {
    let mut messages = Vec::new();
    let conversation = read_export(bytes, sieve, |message| messages.push(message))?;
    Ok(Conversation { messages, ..conversation })
}

fn texts(message: &Message) -> impl Iterator<Item = &str> {
    message.parts.iter().flat_map(|part| part.fields()).map(|(_, text)| text)
}

/// Overwrites one byte for each of the `edits`.
fn damaged(mut bytes: Vec<u8>, edits: Vec<(prop::sample::Index, u8)>) -> Vec<u8> {
    for (place, byte) in edits {
        *place.get_mut(&mut bytes) = byte;
    }
    bytes
}

/// A few places, each with a byte that is often part of JSON's syntax.
fn edits() -> impl Strategy<Value = Vec<(prop::sample::Index, u8)>> {
    let byte = prop_oneof![any::<u8>(), prop::sample::select(&b"{}[],:\"\\ 1-e."[..])];
    prop::collection::vec((any::<prop::sample::Index>(), byte), 1..4)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_spelling_parses_to_the_same_value_and_every_start_of_it_is_cut_off(value in value(), style: u8) {
        let value = json!([value]);
        let mut index = Index::default();
        let text = spelled(&value, style);
        prop_assert_eq!(rebuilt(index.parse(&text).unwrap()), value);
        for length in 0..text.len() {
            prop_assert_eq!(index.parse(&text[..length]).err(), Some(Fault::CutOff));
        }
    }

    #[test]
    fn damaged_json_is_read_as_serde_reads_it(value in value(), edits in edits()) {
        let text = damaged(spelled(&json!([value]), 0), edits);
        let mut index = Index::default();
        let ours = index.parse(&text).ok();
        if let Ok(expected @ Value::Array(_)) = serde_json::from_slice::<Value>(&text) {
            prop_assert_eq!(ours.map(|json| json.items().count()), expected.as_array().map(Vec::len));
        }
        // Only the inside of strings is taken as it comes, so with those emptied the rest has to be valid.
        if let Some(json) = ours {
            let strings = regex::bytes::Regex::new(r#"(?s-u)"([^"\\]|\\.)*""#).unwrap();
            let skeleton = strings.replace_all(json.raw(), &b"\"\""[..]);
            prop_assert!(serde_json::from_slice::<serde::de::IgnoredAny>(&skeleton).is_ok());
        }
    }

    #[test]
    fn an_export_reads_the_same_however_it_is_spelled(export in export(), style: u8) {
        let plain = read(&spelled(&export, 0), &Sieve::open()).unwrap();
        let other = read(&spelled(&export, style), &Sieve::open()).unwrap();
        prop_assert_eq!(plain.messages.len(), 5);
        prop_assert_eq!(plain.context_start(), 4);
        prop_assert_eq!(plain.messages, other.messages);
        prop_assert_eq!(plain.compactions, other.compactions);
    }

    #[test]
    fn the_sieve_never_loses_a_hit(export in export(), style: u8, picks: [prop::sample::Index; 3], is_exact: bool) {
        let bytes = spelled(&export, style);
        let whole = read(&bytes, &Sieve::open()).unwrap();
        let all: Vec<_> = whole.messages.iter().flat_map(texts).filter(|text| !text.is_empty()).chain(["a"]).collect();
        let chars: Vec<char> = picks[0].get(&all).chars().collect();
        let phrase: String = chars.iter().skip(picks[1].index(chars.len())).take(1 + picks[2].index(8)).collect();
        let phrase = if is_exact { phrase } else { phrase.to_uppercase() };
        if let Ok(query) = Query::new(&phrase, Matching { is_case_sensitive: is_exact, ..Matching::default() }) {
            let hits = |conversation: &Conversation| -> Vec<bool> {
                conversation.messages.iter().map(|message| texts(message).any(|text| query.find(text).is_some())).collect()
            };
            prop_assert_eq!(hits(&read(&bytes, &Sieve::for_literals(&[phrase], is_exact)).unwrap()), hits(&whole));
        }
    }

    #[test]
    fn a_cut_export_gives_its_first_messages_and_says_so(export in export(), style: u8, cut: prop::sample::Index) {
        let bytes = spelled(&export, style);
        let messages_start = memchr::memmem::find(&bytes, b"\"messages\"").unwrap();
        let end = cut.index(bytes.len()).max(messages_start);
        let whole = read(&bytes, &Sieve::open()).unwrap();
        let start = read(&bytes[..end], &Sieve::open()).unwrap();
        prop_assert!(whole.messages.starts_with(&start.messages));
        prop_assert!(start.warnings[0].starts_with("the export is cut off"));
    }

    #[test]
    fn a_damaged_export_is_read_or_refused_and_never_points_past_its_messages(export in export(), edits in edits()) {
        if let Ok(conversation) = read(&damaged(spelled(&export, 0), edits), &Sieve::open()) {
            let places = conversation.compactions.iter().flat_map(|compaction| [Some(compaction.index), compaction.summary]);
            prop_assert!(places.flatten().all(|index| index < conversation.messages.len()));
            let mut figures = Figures::new(5);
            for (index, message) in conversation.numbered() {
                figures.add(index, message);
            }
            prop_assert_eq!(Overview::of(&conversation, &figures).messages.total, conversation.messages.len());
        }
    }
}
