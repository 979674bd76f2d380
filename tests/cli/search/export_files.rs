//! Exports as people really have them.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::conversations::{answer, export_of, places, request, save, summary, user};
use crate::support::{Output, Sandbox};

const HITS: [&str; 3] = ["ses_file#0 text <", "ses_file#1 text", "ses_file#3 summary"];

fn sample() -> Value {
    export_of(vec![user("Größe 😀/1 first"), answer("größe 😀/1"), request("m1"), summary("m2", "GRÖẞE 😀/1")])
}

fn search(contents: impl AsRef<[u8]>, more: &[&str]) -> Output {
    let sandbox = Sandbox::empty();
    sandbox.run(&[&["--json", "search", "größe 😀/1", "--in", save(&sandbox, "saved.json", contents)], more].concat())
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn an_export_saved_again_gives_the_same_hits() {
    let pretty = format!("{:#}", sample());
    let escaped = pretty.replace('ö', r"\u00f6").replace('😀', r"\uD83D\uDE00").replace('/', r"\/");
    let windows = format!("\u{feff}{}\r\n", pretty.replace('\n', "\r\n"));
    let info_last = format!(r#"{{"messages":{},"more":[1],"info":{}}}"#, sample()["messages"], sample()["info"]);
    let expected = search(sample().to_string(), &[]).success().json();
    assert_eq!(places(&expected), HITS);
    for (name, bytes) in [
        ("tabs", pretty.replace("  ", "\t").into_bytes()),
        ("escapes", escaped.into_bytes()),
        ("BOM and CRLF", windows.clone().into_bytes()),
        ("UTF-16 LE", utf16(&windows, u16::to_le_bytes)),
        ("UTF-16 BE", utf16(&windows, u16::to_be_bytes)),
        ("banner", format!("Exporting session: ses_file{pretty}\nDone.\n").into_bytes()),
        ("info last", info_last.into_bytes()),
    ] {
        assert_eq!(search(bytes, &[]).success().json(), expected, "{name}");
    }
}

#[test]
fn stdin_needs_no_home() {
    let sandbox = Sandbox::empty();
    let input = File::open(sandbox.outside(save(&sandbox, "saved.json", sample().to_string()))).unwrap();
    let mut command = sandbox.bare_command(crate::support::BINARY);
    command.args(["--json", "search", "größe", "--in", "-"]).stdin(input);
    assert_eq!(places(&sandbox.output_of(&mut command).success().json()), HITS);
}

#[test]
fn messages_across_many_buffers_keep_their_places() {
    let mut messages: Vec<_> = (0..400).map(|index| user(&"é\\\"".repeat(index * 7))).collect();
    messages.extend([user(&format!("{} größe 😀/1", "x".repeat(3_000_000))), user("größe 😀/1")]);
    let text = format!("{:#}", export_of(messages));
    assert_eq!(places(&search(&text, &[]).success().json()), ["ses_file#400 text", "ses_file#401 text"]);
    let line = text.lines().count() - 1;
    search(text.replace("\n  ]\n}", "\n  ;\n}"), &[]).exits_with(1).says(&format!("expected a comma at line {line}"));
}

#[test]
fn a_cut_export_gives_its_complete_messages_and_a_warning() {
    let text = sample().to_string();
    let cut = format!("{}\r\n", &text[..text.find("true").unwrap() + 2]);
    let found = search(cut, &[]).success().says("the export is cut off after 2 complete messages");
    assert_eq!(places(&found.json()), ["ses_file#0 text", "ses_file#1 text"]);
    search(text.repeat(2), &[]).success().says("more JSON follows the end of the export");
}

#[test]
fn a_compaction_without_its_marks_is_believed_with_a_warning_but_a_failed_one_is_not() {
    let mut export = sample();
    export["messages"][3]["info"].as_object_mut().unwrap().retain(|key, _| key != "summary" && key != "parentID");
    let found = search(export.to_string(), &["--before-tail"]).success().says("it is read as completed");
    assert_eq!(places(&found.json()), HITS[..1]);

    export["messages"][3]["info"]["error"] = json!({ "name": "MessageAbortedError" });
    search(export.to_string(), &["--before-tail"]).exits_with(1).says("no compaction has taken effect");

    let mut later_tail = sample();
    later_tail["messages"][2]["parts"][0]["tail_start_id"] = "m3".into();
    search(later_tail.to_string(), &["--before-tail"]).exits_with(1).says("not among the messages before it");
}

#[test]
fn a_sanitized_export_is_recognised() {
    let sandbox = Sandbox::empty();
    let file = save(&sandbox, "saved.json", export_of(vec![user("[redacted:text:prt_1]")]).to_string());
    sandbox.run(&["show", file]).success().says("its wording is redacted");
}

#[test]
fn what_is_no_export_is_refused_with_the_cause() {
    let text = sample().to_string();
    let with =
        |value: String| format!(r#"{{"info":{{"id":"s"}},"messages":[{{"type":"user","x":{value}}}]}}"#).into_bytes();
    for (bytes, cause) in [
        (Vec::new(), "it is empty"),
        (b"just words".to_vec(), "it is not JSON"),
        (br#"{"name": "a package"}"#.to_vec(), "it is not an OpenCode export"),
        (br#"{"messages": [{"role": "user"}]}"#.to_vec(), "message 0 has neither"),
        (br#"{"info": {"id": "#.to_vec(), "cut off before its first message"),
        (with("[1,\n]".into()), "expected a value at line 2"),
        (utf16(&text, u16::to_le_bytes), "UTF-16 without a byte order mark"),
        (text.chars().map(|c| c as u8 | if c.is_ascii() { 0 } else { 0x80 }).collect(), "line 1 is not UTF-8"),
        (with("[".repeat(1_000_000)), "nested more than 200 deep"),
        (with(format!("[{}0]", "0,".repeat(5_000_000))), "more than 5,000,000 values"),
    ] {
        assert_eq!(search(bytes, &[]).exits_with(1).says(cause).json()["ok"], false);
    }
    Sandbox::empty().run(&["show", "missing.json"]).exits_with(1).says("cannot read missing.json: ").says("os error 2");
}

#[test]
fn a_file_or_a_message_past_the_limit_is_refused() {
    let sandbox = Sandbox::empty();
    let name = save(&sandbox, "sparse.json", r#"{"info": {"id": "s"}, "messages": [{"text": ""#);
    let file = File::options().write(true).open(sandbox.outside(name)).unwrap();
    for (length, cause) in [(300_000_000, "at line 1 is larger than 256 MB"), (4_000_000_001, "it is larger than 4 GB")]
    {
        file.set_len(length).unwrap();
        sandbox.run(&["show", name]).exits_with(1).says(cause);
    }
}
