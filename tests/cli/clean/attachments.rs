//! `--max-attachment-size` takes the large attachments of a conversation, and nothing else of it.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::damage::{each, six_sessions};
use crate::support::{Generation, Sandbox};

const STRIP: [&str; 3] = ["clean", "--max-attachment-size", "30kB"];

/// Both the user and a tool bring a large file and a small one.
fn with_attachments(generation: Generation) -> Sandbox {
    let sandbox = six_sessions(generation);
    let database = sandbox.database();
    let files = [("big \"one\".pdf", "QklH".repeat(10_001)), ("small.png", "U01M".repeat(9000))];
    let url = |data| format!("data:application/pdf;base64,{data}");
    let parts = files.each_ref().map(|(name, data)| json!({ "type": "file", "filename": name, "url": url(data) }));
    let inline = files.each_ref().map(|(name, data)| json!({ "name": name, "data": data }));
    let results = files.each_ref().map(|(name, data)| json!({ "type": "file", "name": name, "uri": url(data) }));
    let session = database.resume("ses_1", 10);
    let prompt =
        session.message(json!({ "role": "user" }), &parts, Some(("user", json!({ "text": "Read", "files": inline }))));
    let call = json!({ "type": "tool", "state": { "status": "completed", "output": "read", "attachments": parts } });
    session.reply(
        &prompt,
        &[call],
        json!([{ "type": "tool", "state": { "status": "completed", "content": results } }]),
    );
    drop(database);
    sandbox.run(&["clean"]).success();
    sandbox
}

#[test]
fn a_note_takes_the_place_of_each_large_one_until_the_restore() {
    for generation in Generation::ALL {
        let sandbox = with_attachments(generation);
        let (before, export) = (sandbox.database().tables(), sandbox.run(&["export", "ses_1"]).success().stdout);

        sandbox.run(&STRIP).success();

        let count = |text| format!("{:?}", sandbox.database().tables()).matches(text).count();
        let each_twice = if generation == Generation::Upgraded { 4 } else { 2 };
        let counts = ["QklH", ".pdf was too large", "small.png"].map(count);
        assert_eq!(counts, [0, each_twice, each_twice], "{generation:?}");
        sandbox.run(&STRIP).success().says("Nothing to clean");
        assert_eq!(sandbox.run(&["export", "ses_1"]).success().stdout, export);
        sandbox.run(&["restore", "ses_1"]).success();
        assert_eq!(sandbox.database().tables(), before);
    }
}

#[test]
fn it_says_that_the_model_is_sent_something_else_and_spares_what_is_protected() {
    let sandbox = with_attachments(Generation::V2);

    sandbox.run(&[&STRIP[..], &["--keep", "ses_1"]].concat()).success().says("Nothing to clean");
    sandbox.list_each();
    assert_snapshot!(sandbox.run(&[&STRIP[..], &["--dry-run"]].concat()).success().shown());
}

#[test]
fn one_whose_row_opencode_has_written_since_stays_on_offer() {
    let sandbox = with_attachments(Generation::V1_19);
    sandbox.run(&STRIP).success();
    let pruned = "UPDATE part SET data = json_set(data, '$.state.time.compacted', 1) WHERE data ->> 'type' = 'tool'";
    sandbox.database().execute(pruned);

    sandbox.run(&["restore", "ses_1"]).exits_with(1).says("1 row changed since");

    assert_eq!(each(&sandbox.json(&["sessions", "--archived"])["sessions"], "id"), ["ses_1"]);
}
