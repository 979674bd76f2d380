//! `export`.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::conversations::{home, run_command};
use crate::support::{DATA, DB, Generation, Sandbox, system};

#[test]
fn an_export_is_the_same_after_trimming_and_after_deletion() {
    for generation in Generation::ALL {
        let sandbox = home(generation);
        let export = || sandbox.run(&["export", "Pick a queue"]).success().stdout;
        let before = export();
        sandbox.run(&["clean", "--trim-compacted"]).success();
        assert_eq!(export(), before, "{generation:?}");
        sandbox.run(&["delete", "--yes", "ses_queue"]).success();
        assert_eq!(export(), before, "{generation:?}");
    }
}

#[test]
fn several_sessions_go_to_a_folder_with_their_subagents_parents_first() {
    let sandbox = home(Generation::V2);
    let database = sandbox.database();
    database.session("ses_a/../../child", "Child", 1.0).set("parent_id", "ses_queue").turn("look around");
    database.session("ses_aa", "Grandchild", 1.0).set("parent_id", "ses_a/../../child").turn("look closer");
    drop(database);
    sandbox.run(&["delete", "--yes", "ses_aa"]).success();
    sandbox.run(&["export", "ses_queue", "ses_other"]).exits_with(2).says("several sessions need --output-dir");
    sandbox.run(&["export", "ses_queue", "no such", "--output-dir", "out"]).exits_with(1);
    assert!(!sandbox.outside("out").exists());

    let written = sandbox.json(&["export", "Grandchild", "ses_queue", "ses_other", "--output-dir", "out"]);

    let ids: Vec<_> = written["files"].as_array().unwrap().iter().map(|it| it["session"].as_str().unwrap()).collect();
    assert_eq!(ids, ["ses_queue", "ses_other", "ses_a/../../child", "ses_aa"]);
    let names = sandbox.names(sandbox.outside("out"));
    assert_eq!(names, ["ses_a%2f%2e%2e%2f%2e%2e%2fchild.json", "ses_aa.json", "ses_other.json", "ses_queue.json"]);
    let file = sandbox.outside("out/ses_aa.json");
    assert_eq!(sandbox.read(&file), sandbox.run(&["export", "ses_aa"]).stdout);
    assert!(system::has_mode(&file, 0o600));
}

#[test]
fn each_generation_gets_its_own_shape() {
    let v1 = home(Generation::V1_19).json(&["export", "ses_other"]);
    assert_eq!(
        (&v1["info"]["directory"], &v1["messages"][0]["info"]["sessionID"]),
        (&json!("/work/app"), &json!("ses_other"))
    );
    let part = json!({ "id": "prt_other_0000_0", "sessionID": "ses_other", "messageID": "msg_other_0000",
                       "type": "text", "text": "Is postgres slow?" });
    assert_eq!(v1["messages"][0]["parts"], json!([part]));

    let v2 = home(Generation::Upgraded).json(&["export", "ses_other"]);
    assert_eq!(v2["info"]["location"], json!({ "directory": "/work/app" }));
    assert_eq!(
        ["id", "type", "text"].map(|key| &v2["messages"][0][key]),
        ["msg_other_0000", "user", "Is postgres slow?"]
    );
}

#[test]
fn stripped_patches_and_half_emojis_come_out_as_they_were_stored() {
    let sandbox = home(Generation::V1_19);
    let diffs = json!({ "role": "user", "summary": { "diffs": [{ "patch": "+HALF\n".repeat(500) }] } });
    let database = sandbox.database();
    database.session("ses_diff", "Patch", 50.0).message(diffs, &[], None);
    database.execute(r"UPDATE message SET data = replace(data, 'HALF', '\ud83d')");
    drop(database);

    sandbox.run(&["clean", "--max-diff-size", "1KB"]).success();
    assert_eq!(sandbox.database().number("SELECT count(*) FROM message WHERE data LIKE '%ud83d%'"), 0);
    sandbox.run(&["export", "ses_diff"]).success().says(&r"+\ud83d\n".repeat(500));
}

#[test]
fn an_archived_session_whose_snapshots_are_gone_cannot_arm_undo() {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V1_19);
    let session = database.session("ses_edit", "Edit", 50.0);
    session.reply(
        &session.turn("Edit it."),
        &[json!({ "type": "patch", "hash": "1", "files": ["/work/app/a"] })],
        json!([]),
    );
    drop(database);
    sandbox.write_aged(format!("{DATA}/snapshot/app/1/HEAD"), "ref: refs/heads/main\n", 50.0);
    let files = || sandbox.json(&["export", "ses_edit"])["messages"][2]["parts"][0]["files"].clone();

    sandbox.run(&["delete", "--yes", "ses_edit"]).success();
    assert_eq!(files(), json!(["/work/app/a"]));
    sandbox.run(&["clean", "--snapshots", "purge"]).success();
    assert!(!sandbox.has(format!("{DATA}/snapshot/app")));
    assert_eq!(files(), json!([]));
}

#[test]
fn a_file_is_for_its_owner_only_and_never_written_through_a_link() {
    let sandbox = home(Generation::V2);
    sandbox.run(&["export", "ses_other", "-o", "out.json"]).success().says("Wrote out.json.");
    let file = sandbox.outside("out.json");
    assert!(system::has_mode(&file, 0o600));
    assert_eq!(std::fs::read_to_string(&file).unwrap(), sandbox.run(&["export", "ses_other"]).stdout);
    assert_eq!(std::fs::read_to_string(&file).unwrap(), sandbox.run(&["export", "ses_other", "-o", "-"]).stdout);

    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&file, sandbox.outside("link.json")).unwrap();
        sandbox.run(&["export", "ses_queue", "-o", "link.json"]).exits_with(2).says("other than a plain file");
    }
    sandbox.run(&["export", "ses_none", "-o", "none.json"]).exits_with(1).says("no session has the id or title");
    assert!(!sandbox.outside("none.json").exists());
}

#[test]
fn markdown_keeps_each_text_in_its_place() {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V1_19);
    let session = database.session("ses_md", "A <b>bold</b> *title*", 1.0);
    let prompt = session.turn("# Heading\n\n```\nleft open");
    run_command(&session, &prompt, "cat README.md", "```sh\nmake\n```\x1b[0m");
    session.compact(Some(&session.turn("<script>alert(1)</script>")));
    assert_snapshot!(sandbox.run(&["export", "ses_md", "--format", "markdown"]).shown(), @r"
    exit 0
    --- stdout
    # A \<b\>bold\</b\> \*title\*

    ses\_md in /work/app: 7 messages. Times are UTC.

    ## 0. user, [TIME]

    > # Heading
    >
    > ```
    > left open

    ## 1. assistant, local/mock, [TIME]

    > Done: # Heading
    >
    > ```
    > left open

    ## 2. assistant, local/mock, [TIME]

    **Tool** bash (completed)

    ```
    command: cat README.md
    ```

    ````
    ```sh
    make
    ```\u{1b}[0m
    ````

    ---

    *The agent's context starts here.*

    ## 3. user, [TIME]

    ```
    <script>alert(1)</script>
    ```

    ## 4. assistant, local/mock, [TIME]

    ```
    Done: <script>alert(1)</script>
    ```

    ## 5. user, [TIME]

    **Compaction**

    ## 6. assistant, [TIME]

    **Summary**

    > ## Goal
    > - Keep the cache warm.
    --- stderr
    ");
    assert!(sandbox.json(&["export", "ses_md", "--format", "md"])["markdown"].as_str().unwrap().starts_with("# A "));
}

#[test]
fn a_restore_into_an_earlier_generation_says_what_works_instead() {
    let sandbox = home(Generation::V2);
    sandbox.run(&["delete", "--yes", "ses_other"]).success();
    std::fs::remove_file(sandbox.path(DB)).unwrap();
    sandbox.create_database(Generation::V1_19);
    assert_snapshot!(sandbox.run(&["restore", "ses_other"]).exits_with(1).stderr, @r"
    error: it was archived from a 2.x database, and this one is 1.x, which would not read its rows
      hint: restore it into a home of that generation; `show`, `search` and `export` still read it
    ");
    assert_eq!(sandbox.json(&["export", "ses_other"])["messages"][0]["type"], "user");
}
