//! Seeded property tests of the parser, the sieve and the export reader, against serde_json.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::read_export;
use crate::transcript::json::{Fault, Index, Json};
use crate::transcript::query::{Matching, Query};
use crate::transcript::{Conversation, Message, Sieve};

/// Short texts of the characters that JSON, case folding and the outline each treat specially.
const TEXT: &str = "[a-cA-CkKsS\u{212a}ſ \"\\\\/:\n\r\t\x1b\u{7f}{}\\[\\],uéÉσςΣ日😀]{0,12}";

fn seeded() -> Config {
    Config { cases: 500, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() }
}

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
    let text = if style & 1 == 0 { value.to_string() } else { format!("{value:#}").replace('\n', "\r\n") };
    let spell = |c: char| match c {
        '/' if style & 2 != 0 => r"\/".into(),
        _ if (style & 4 != 0 && !c.is_ascii()) || (style & 8 != 0 && "ck".contains(c)) => {
            c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04X}")).collect()
        }
        _ => c.to_string(),
    };
    text.chars().map(spell).collect::<String>().into_bytes()
}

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

fn damaged(mut bytes: Vec<u8>, edits: Vec<(prop::sample::Index, u8)>) -> Vec<u8> {
    for (place, byte) in edits {
        *place.get_mut(&mut bytes) = byte;
    }
    bytes
}

fn edits() -> impl Strategy<Value = Vec<(prop::sample::Index, u8)>> {
    let byte = prop_oneof![any::<u8>(), prop::sample::select(&b"{}[],:\"\\ 1-e."[..])];
    prop::collection::vec((any::<prop::sample::Index>(), byte), 1..4)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_spelling_parses_to_the_same_value_and_every_start_of_it_is_cut_off(value in value(), style: u8) {
        let (value, mut index) = (json!([value]), Index::default());
        let text = spelled(&value, style);
        prop_assert_eq!(rebuilt(index.parse(&text).unwrap()), value);
        for length in 0..text.len() {
            prop_assert_eq!(index.parse(&text[..length]).err(), Some(Fault::CutOff));
        }
    }

    #[test]
    fn damaged_json_is_read_as_serde_reads_it(value in value(), edits in edits()) {
        let (text, mut index) = (damaged(spelled(&json!([value]), 0), edits), Index::default());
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
        let [plain, other] = [0, style].map(|style| read(&spelled(&export, style), &Sieve::open()).unwrap());
        prop_assert_eq!((plain.messages.len(), plain.context_start()), (5, 4));
        prop_assert_eq!((plain.messages, plain.compactions), (other.messages, other.compactions));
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
        let mut end = cut.index(bytes.len());
        end = end.max(bytes.windows(10).position(|word| word == b"\"messages\"").unwrap());
        let (whole, start) = (read(&bytes, &Sieve::open()).unwrap(), read(&bytes[..end], &Sieve::open()).unwrap());
        prop_assert!(whole.messages.starts_with(&start.messages));
        prop_assert!(start.warnings[0].starts_with("the export is cut off"));
    }

    #[test]
    fn a_damaged_export_is_read_or_refused_and_never_points_past_its_messages(export in export(), edits in edits()) {
        if let Ok(conversation) = read(&damaged(spelled(&export, 0), edits), &Sieve::open()) {
            let places = conversation.compactions.iter().flat_map(|compaction| [Some(compaction.index), compaction.summary]);
            prop_assert!(places.flatten().all(|index| index < conversation.messages.len()));
            let mut figures = crate::transcript::figures::Figures::new(5);
            conversation.numbered().for_each(|(index, message)| figures.add(index, message));
            prop_assert_eq!(crate::transcript::overview::Overview::of(&conversation, &figures).messages.total, conversation.messages.len());
        }
    }
}
