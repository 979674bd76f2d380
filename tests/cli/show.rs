//! `show`.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::conversations::{answer, export_of, home, request, save, summary, user};
use crate::support::{Generation, Output, Sandbox, set_age, spawn};

const MODES: [&[&str]; 12] = [
    &[],
    &["--brief"],
    &["--compactions"],
    &["--timeline"],
    &["--digest"],
    &["--show-summary", "1"],
    &["--summary-outline", "1"],
    &["--summary-grep", "1", "jobs"],
    &["--summary-diff", "1", "2"],
    &["--check-summary"],
    &["--dump", "--all"],
    &["--around", "1"],
];

/// Two compactions, the second of whose summaries gets an order and a flag wrong. `text` ends each text.
fn conversation(text: &str) -> Value {
    let say = |words: &str| format!("{words}{text}");
    let call = |status, key: &str| {
        let state = json!({ "status": status, "input": { "command": say("make test") }, key: say("2 tests failed") });
        json!({ "type": "tool", "tool": say("bash"), "state": state })
    };
    let file = json!({ "type": "file", "filename": say("plan.png"), "mime": "image/png", "url": "data:image/png;base64,AAAA" });
    let work = json!([{ "type": "reasoning", "text": say("Try it.") }, call("completed", "output"), call("error", "error"), file]);
    let step = json!({ "role": "assistant", "providerID": "local", "modelID": say("large"), "finish": "tool-calls", "cost": 2.0,
                       "tokens": { "input": 1200, "output": 30, "cache": { "read": 4 } } });
    let mut export = export_of(vec![
        user(&say("Add the export.")),
        (step, work),
        answer(&say("It is added.")),
        user(&say("Now sort it.")),
        request("m3"),
        summary("m4", &say("## Goal\nExport the jobs.\n## Next\nSort them.")),
        user(&say("Use the columns id, owner, state and run it with --jobs 8.")),
        request("m6"),
        summary("m7", &say("## Goal\nExport the jobs.\n## Done\nColumns: owner, id, state; --jobs 4 in `jobs.csv`.")),
        (json!({ "role": "assistant" }), json!([{ "type": say("hologram") }])),
    ]);
    (export["info"]["title"], export["info"]["cost"]) = (say("Export jobs").into(), 9.into());
    export
}

fn show(arguments: &[&str]) -> Output {
    let sandbox = Sandbox::empty();
    sandbox.run(&[&["show", save(&sandbox, "jobs.json", conversation("").to_string())], arguments].concat())
}

#[test]
fn the_overview_has_figures_rankings_and_warnings() {
    assert_snapshot!(show(&["--top", "2"]).shown(), @r#"
    exit 0
    --- stdout
    Title  Export jobs
    Session  ses_file
    Project  /work/app
    Agent  opencode
    Period  [TIME] to [TIME] UTC
    Messages  10, 5 user, 5 assistant
    Context  the agent reads from message 6 on
    Spent  $3.50, 1,234 tokens

    MODEL  REPLIES  COST  INPUT  OUTPUT  REASONING  CACHED
    local/large  1  $2.00  1,200  30  0  4
    local/mock  3  $1.50  0  0  0  0

    Tools: 2 calls, [SIZE] of output
      bash ×2
      completed ×1, error ×1

    Largest outputs
      #1  bash  [SIZE]

    Attachments: 1
      plan.png  image/png

    Costliest messages
      #1  $2.00
      #2  $0.50

    Commonest errors
      ×1  bash: 2 tests failed

    Repeated calls
      ×2  bash: command: make test

    COMPACTION  AT  TIME  REASON  EFFECT  SUMMARY
             1  #4  [TIME]  auto  keeps #3 on  ## Goal Export the jobs.…
             2  #7  [TIME]  auto  keeps #6 on  ## Goal Export the jobs.…

    Warnings
      1 part of the unknown type "hologram"
      the session reports a cost of $9.00, and its messages $3.50

    How it ends
      #0  user
        Add the export.
      #2  assistant
        It is added.
      #3  user
        Now sort it.
      #6  user
        Use the columns id, owner, state and run it with --jobs 8.

    `--around N` prints message N in full, and `--dump --all` every message.
    --- stderr
    "#);
    assert!(!show(&["--brief"]).success().says("COMPACTION").stdout.contains("MODEL"));
    let overview = show(&["--json"]).json();
    assert_eq!(
        overview["totals"],
        json!({ "messages": 5, "cost": 3.5, "input": 1200, "output": 30, "reasoning": 0, "cache_read": 4, "cache_write": 0 })
    );
    assert_eq!(overview["files"], json!([{ "filename": "plan.png", "mime": "image/png", "bytes": 3 }]));
}

#[test]
fn timeline_and_digest_tell_the_course() {
    assert_snapshot!(show(&["--timeline"]).shown(), @r"
    exit 0
    --- stdout
    #0 to #4  [TIME] to [TIME]  5 messages  $2.50
      First request: Add the export.
      Tools: bash ×2
      Ends in compaction 1 (auto); effect: keeps #3 on

    #5 to #7  [TIME] to [TIME]  3 messages  $0.50
      First request: Use the columns id, owner, state and run it with --jobs 8.
      Ends in compaction 2 (auto); effect: keeps #6 on

    #8 to #9  [TIME] to [TIME]  2 messages  $0.50
    --- stderr
    ");
    assert_snapshot!(show(&["--digest", "--limit", "1"]).shown(), @r"
    exit 0
    --- stdout
    What came before #6, where the context starts since compaction 2.

    Requests: 2, the first 1 shown; --limit shows more
      #0  Add the export.

    Answers that ended a turn: 1
      #2  It is added.
    --- stderr
    ");
}

#[test]
fn summaries_can_be_read_compared_and_checked() {
    let stdout = |arguments: &[&str]| show(arguments).success().stdout;
    assert_eq!(stdout(&["--show-summary", "1"]), "## Goal\nExport the jobs.\n## Next\nSort them.\n");
    assert_eq!(stdout(&["--summary-outline", "2"]), "   1  ## Goal\n   3  ## Done\n");
    assert_eq!(stdout(&["--summary-grep", "1", "^SORT", "--regex"]), "   4  Sort them.\n");
    assert_eq!(show(&["--summary-grep", "2", "--jobs", "--json"]).json()["matches"][0]["line"], 4);
    assert_snapshot!(stdout(&["--summary-diff", "1", "2"]), @r"
    --- summary 1
    +++ summary 2
    @@ -1,4 +1,4 @@
     ## Goal
     Export the jobs.
    -## Next
    -Sort them.
    +## Done
    +Columns: owner, id, state; --jobs 4 in `jobs.csv`.
    ");
    assert_snapshot!(stdout(&["--check-summary"]), @r"
    Summary 2 against the messages from #6 on: 2 conflicts in 1 list and 1 flag.

    Conflicts
      order: the summary has owner,id,state, and #6 has id,owner,state
      value: the summary has --jobs 4, and #6 has --jobs 8

    Only in the summary
      jobs.csv
    ");
    assert_eq!(show(&["--check-summary", "1", "--json"]).json()["warnings"], json!([]));
    for number in ["0", "3"] {
        show(&["--show-summary", number]).exits_with(1).says("it has 2 compactions, numbered from 1");
    }
}

#[test]
fn a_dump_takes_ranges_by_index_or_id() {
    let indexes = |arguments: &[&str]| -> Vec<u64> {
        let document = show(&[arguments, &["--json"]].concat()).success().json();
        document["messages"].as_array().unwrap().iter().map(|message| message["index"].as_u64().unwrap()).collect()
    };
    assert_eq!(indexes(&["--dump", "--count", "2"]), [0, 1]);
    assert_eq!(indexes(&["--dump", "--from-id", "m2", "--to-id", "#4"]), [2, 3, 4]);
    assert_eq!(indexes(&["--dump", "--from-index", "2", "--to-index", "8", "--count", "2"]), [2, 3]);
    assert_eq!(indexes(&["--dump", "--from-index", "8", "--all"]), [8, 9]);
    assert_eq!(indexes(&["--around", "0"]), [0, 1, 2]);
    assert_eq!(indexes(&["--around", "m9", "--window", "1"]), [8, 9]);

    assert_snapshot!(show(&["--around", "1", "--window", "0", "--only", "tool,file", "--max-chars", "15"]).shown(), @r"
    exit 0
    --- stdout
    #1  assistant  [TIME]  m1  local/large  [out of context]
      [tool]  bash  completed
        [input]
          command: make t
          [… 3 more characters; --max-chars 0 shows all]
        [output]
          2 tests failed
      [tool]  bash  error
        [input]
          command: make t
          [… 3 more characters; --max-chars 0 shows all]
        [error]
          2 tests failed
      [file]  plan.png  image/png  [SIZE]
    --- stderr
    ");
    assert_snapshot!(show(&["--dump", "--from-index", "5", "--count", "2", "--ids"]).shown(), @r"
    exit 0
    --- stdout
    #5  assistant  [TIME]  m5  local/mock  [summary]  [out of context]
    #6  user  [TIME]  m6
    --- stderr
    ");
    show(&["--dump", "--to-id", "m77"]).exits_with(1).says("no message has the id \"m77\"");
    show(&["--dump", "--from-index", "3", "--to-index", "2"]).exits_with(1).says("the range is empty");
    show(&["--around", "10"]).exits_with(1).says("it has 10 messages, numbered from 0");
}

#[test]
fn a_flag_of_another_mode_is_refused() {
    for arguments in [
        &["--dump"][..],
        &["--timeline", "--digest"],
        &["--timeline", "--count", "2"],
        &["--digest", "--window", "2"],
        &["--around", "1", "--limit", "2"],
        &["--brief", "--only", "text"],
        &["--compactions", "--regex"],
        &["--summary-grep", "jobs", "1"],
    ] {
        assert_eq!(show(arguments).exits_with(2).stdout, "");
    }
}

#[test]
fn every_mode_has_json_and_none_lets_a_control_character_through() {
    let sandbox = Sandbox::empty();
    let file = save(&sandbox, "jobs.json", conversation("\x1b[2J\r\x07\u{9b}\u{202e}").to_string());
    let searches = [vec!["search", "[2J", "--in", file, "--with-context", "1"]];
    for arguments in MODES.map(|mode| [&["show", file], mode].concat()).into_iter().chain(searches) {
        let (text, json) = (sandbox.run(&arguments).success(), sandbox.run(&[&arguments[..], &["--json"]].concat()));
        assert_eq!(json.json()["version"], 1, "{arguments:?}");
        for printed in [text.to_string(), json.to_string()] {
            assert!(!printed.contains(['\x1b', '\r', '\x07', '\u{9b}', '\u{202e}']), "{arguments:?}: {printed:?}");
        }
    }
    sandbox.run(&["show", file, "--around", "0"]).says(r"Add the export.\u{1b}[2J\r\u{7}\u{9b}\u{202e}");
}

#[test]
fn a_trimmed_session_shows_as_it_did_before() {
    for generation in [Generation::V1_19, Generation::V2] {
        let sandbox = home(generation);
        let shown = || {
            MODES[2..8].iter().chain(&MODES[9..]).map(|mode| sandbox.json(&[&["show", "ses_queue"], *mode].concat()))
        };
        let before: Vec<_> = shown().collect();
        sandbox.run(&["clean", "--trim-compacted"]).success();
        assert_eq!(shown().collect::<Vec<_>>(), before);
        sandbox.run(&["show", "ses_queue"]).success().says("3 from the archive");
    }
}

#[test]
fn parts_that_2x_stores_apart_are_the_messages_content() {
    let sandbox = home(Generation::V2);
    sandbox.database().execute(
        r#"INSERT INTO session_part VALUES ('msg_other_0001', 'ses_other', 10, 'text', NULL, 0, 0, '{"type":"text","text":"second"}'),
                                           ('msg_other_0001', 'ses_other', 9, 'text', NULL, 0, 0, '{"type":"text","text":"first"}')"#,
    );
    sandbox.run(&["show", "ses_other", "--around", "1"]).success().says("local/mock\n  first\n  second\n");
    let content = &sandbox.json(&["export", "ses_other"])["messages"][1]["content"];
    assert_eq!(content, &json!([{ "type": "text", "text": "first" }, { "type": "text", "text": "second" }]));
    assert_eq!(sandbox.json(&["search", "second"])["total"], 1);
}

#[test]
fn a_folder_lists_its_exports_newest_first() {
    let sandbox = Sandbox::empty();
    for (name, days) in [("a.json", 3.0), ("b.JSON", 1.0), ("notes.txt", 0.0), ("deep/c.json", 0.0)] {
        set_age(&sandbox.write(name, "{}"), days);
    }
    let listed = sandbox.json(&["show", "home"]);
    let files: Vec<_> = listed["exports"].as_array().unwrap().iter().map(|export| &export["file"]).collect();
    assert_eq!(json!(files), json!(["b.JSON", "a.json"].map(|name| std::path::Path::new("home").join(name))));
    sandbox.run(&["show", "home", "--timeline"]).exits_with(2).says("is a folder");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::empty();
    let file = save(&sandbox, "long.json", export_of(vec![user(&"long line\n".repeat(100_000))]).to_string());
    let mut child = spawn(&mut sandbox.command(&["show", file, "--dump", "--all", "--max-chars", "0"]));
    drop(child.stdout.take());
    assert_eq!(sandbox.finish(child).success().stderr, "");
}
