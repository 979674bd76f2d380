//! `search` for a phrase, in databases, the archive and export files.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::conversations::{COMMAND, add_sessions, home, places, run_command, save};
use crate::support::{DB, Generation, OWN, Sandbox};

#[test]
fn hits_come_by_session_with_what_the_agent_has_lost_marked() {
    let sandbox = home(Generation::V1_19);
    assert_snapshot!(sandbox.run(&["search", "POSTGRES", "--limit", "4", "--context", "12"]).shown(), @r#"
    exit 0
    --- stdout
    ses_other  Tune the cache
      #0  user  text  [TIME]  msg_other_0000
        Is postgres slow?
      #1  assistant  text  [TIME]  msg_other_0001
        Done: Is postgres slow?

    ses_queue  Pick a queue
      #0  user  text  [TIME]  msg_queue_0000  [out of context]
        We use Postgres for the que…
      #1  assistant  text  [TIME]  msg_queue_0001  [out of context]
        …one: We use Postgres for the que…

    7 hits for "POSTGRES" in 2 sessions, 4 shown; 3 out of the agent's context.
    Read on with: opencode-janitor show ses_other --around 0 --home [ROOT]/home
    For the next page add: --offset 4
    --- stderr
    "#);
    assert_snapshot!(sandbox.run(&["search", "--queries", "postgres, retries,kafka", "--counts"]).shown(), @r"
    exit 0
    --- stdout
    QUERY  HITS  OUT OF CONTEXT  FIELDS
    postgres  7  3  text 6, tool-output 1
    retries  2  0  text 2
    kafka  0  0
    --- stderr
    ");
    assert_snapshot!(sandbox.run(&["search", "pgdata", "--with-context", "1", "--max-chars", "20"]).shown(), @r#"
    exit 0
    --- stdout
    ses_queue  Pick a queue
      #2  assistant  tool-output  [TIME]  msg_queue_0002  [out of context]
        postgres 17 is ready in /var/lib/pgdata
        | #1  assistant  [TIME]  msg_queue_0001  local/mock  [out of context]
        |  Done: We use Postgre
        |  [… 26 more characters; --max-chars 0 shows all]

        | #2  assistant  [TIME]  msg_queue_0002  local/mock  [out of context]
        |  [tool]  bash  completed
        |  [input]
        |  command: psql -c "se
        |  [… 17 more characters; --max-chars 0 shows all]
        |  [output]
        |  postgres 17 is ready
        |  [… 19 more characters; --max-chars 0 shows all]

        | #3  user  [TIME]  msg_queue_0003
        |  Now add retries.

    1 hit for "pgdata" in 1 session; 1 out of the agent's context.
    Read on with: opencode-janitor show ses_queue --around 2 --home [ROOT]/home
    --- stderr
    "#);
    sandbox.run(&["search", "kafka"]).success().says("No hits for \"kafka\".");
}

#[test]
fn the_same_hits_come_from_database_export_and_archive_in_every_generation() {
    for generation in Generation::ALL {
        let sandbox = home(generation);
        let file = save(&sandbox, "queue.json", sandbox.run(&["export", "ses_q"]).success().stdout);
        let search = |source: &[&str]| sandbox.json(&[&["search", "postgres"], source].concat());
        let (expected, everywhere) = (search(&["--in", file]), search(&[])["hits"].clone());
        assert_eq!(places(&expected)[..3], ["ses_queue#0 text <", "ses_queue#1 text <", "ses_queue#2 tool-output <"]);
        assert_eq!(expected["total"], 5);

        let count = sandbox.database().message_ids("ses_queue").len();
        for (step, left) in [
            (&["scan"][..], count),
            (&["clean", "--trim-compacted"], count - 3),
            (&["delete", "--yes", "ses_queue"], 0),
        ] {
            sandbox.run(step).success();
            assert_eq!(sandbox.database().message_ids("ses_queue").len(), left);
            assert_eq!(search(&["--in", "Pick a queue"])["hits"], expected["hits"], "{generation:?} after {step:?}");
            assert_eq!(search(&[])["hits"], everywhere, "{generation:?} after {step:?}");
        }
        assert_eq!(search(&[])["sessions"][1]["archived"], true);
    }
}

#[test]
fn each_filter_narrows_the_hits() {
    let sandbox = home(Generation::V2);
    let indexes = |arguments: &[&str]| -> Vec<u64> {
        let found = sandbox.json(&[&["search", "--in", "ses_queue"], arguments].concat());
        found["hits"].as_array().unwrap().iter().map(|hit| hit["index"].as_u64().unwrap()).collect()
    };
    assert_eq!(indexes(&["postgres"]), [0, 1, 2, 6, 7]);
    assert_eq!(indexes(&["Postgres", "--case"]), [0, 1]);
    assert_eq!(indexes(&["пРИВЕТ"]), [0]);
    assert_eq!(indexes(&["^why p.*\\?$", "--regex"]), [6]);
    assert_eq!(indexes(&["postgres", "--before-tail"]), [0, 1, 2]);
    assert_eq!(indexes(&["postgres", "--before-compaction", "1", "--offset", "2"]), [2]);
    assert_eq!(indexes(&["postgres", "--from-index", "2", "--to-index", "6"]), [2, 6]);
    assert_eq!(indexes(&["postgres", "--roles", "user"]), [0, 6]);
    assert_eq!(indexes(&["postgres", "--fields", "tool-output,summary"]), [2]);
    assert_eq!(indexes(&["keep the cache", "--fields", "summary"]), [5]);
    assert_eq!(indexes(&["pgdata"]), [2]);
    assert_eq!(indexes(&["pgdata", "--exclude-paths"]), [0; 0]);

    let recent = |flag| places(&sandbox.json(&["search", "postgres", "--roles", "user", flag, "30d"]));
    assert_eq!(recent("--since"), ["ses_other#0 text"]);
    assert_eq!(recent("--until"), ["ses_queue#0 text <", "ses_queue#6 text"]);
}

#[test]
fn a_phrase_with_quotes_and_line_breaks_is_found_in_tool_input() {
    for generation in [Generation::V1_19, Generation::V2] {
        let sandbox = home(generation);
        for phrase in [COMMAND, "\"select 1\"\r\necho", "command: psql"] {
            assert_eq!(places(&sandbox.json(&["search", phrase])), ["ses_queue#2 tool-input <"], "{phrase}");
        }
    }
}

#[test]
fn pages_join_up_and_the_total_stays_exact() {
    let sandbox = home(Generation::V1_19);
    let page = |offset: &str| sandbox.json(&["search", "postgres", "--limit", "3", "--offset", offset]);
    let pages = ["0", "3", "6", "9"].map(page);
    assert_eq!(pages.iter().flat_map(places).collect::<Vec<_>>(), places(&sandbox.json(&["search", "postgres"])));
    assert_eq!(pages.each_ref().map(|page| page["total"].clone()), [7; 4]);
    assert_eq!(pages.map(|page| page["next_offset"].as_u64()), [Some(3), Some(6), None, None]);
    assert!(sandbox.json(&["search", "postgres", "--limit", "0"])["next_offset"].is_null());
}

#[test]
fn a_file_of_queries_is_read_as_people_save_it() {
    let sandbox = home(Generation::V1_19);
    let text = "\u{feff}# decisions\r\n привет \r\n\r\nqueue, not\r\nпривет\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        let found = sandbox.json(&["search", "--queries-file", save(&sandbox, "queries.txt", bytes)]);
        let totals: Vec<_> =
            found["queries"].as_array().unwrap().iter().map(|q| json!([q["query"], q["total"]])).collect();
        assert_eq!(totals, [json!(["привет", 1]), json!(["queue, not", 2])]);
    }
    let refused = |bytes: &[u8]| sandbox.run(&["search", "--queries-file", save(&sandbox, "queries.txt", bytes)]);
    refused(b"caf\xe9").exits_with(1).says("save it as UTF-8");
    refused(&[b'a'; 1_000_001]).exits_with(1).says("larger than 1 MB");
    refused(b"# nothing\n").exits_with(2).says("no query");
}

#[test]
fn only_a_compaction_that_counts_moves_the_boundary_and_a_lost_tail_is_never_guessed() {
    for generation in [Generation::V1_19, Generation::V2] {
        let sandbox = Sandbox::new();
        let database = sandbox.create_database(generation);
        let failed = database.session("ses_failed", "Failed", 1.0);
        failed.turn("needle");
        let error = json!({ "finish": "error", "error": { "name": "APIError" } });
        failed.compaction(Some(&failed.turn("tail")), error, json!({ "status": "failed" }));
        let lost = database.session("ses_lost", "Lost", 2.0);
        lost.turn("needle");
        lost.compact(Some("msg_gone"));

        let search = |more: &[&str]| sandbox.run(&[&["--json", "search", "needle", "--roles", "user"], more].concat());
        let plain = search(&[]).success().says("ses_lost: compaction 1 keeps the context from \\\"msg_gone");
        assert_eq!(places(&plain.json()), ["ses_failed#0 text", "ses_lost#0 text"]);
        search(&["--before-tail"]).exits_with(1).says("left out ses_lost");
        search(&["--before-tail", "--in", "ses_lost"]).exits_with(1).says("`--to-index 2`");
        search(&["--before-tail", "--in", "ses_failed"]).exits_with(1).says("no compaction has taken effect");
        search(&["--before-compaction", "1", "--in", "ses_failed"]).exits_with(1).says("had no effect");
    }
}

#[test]
fn output_that_a_trim_emptied_is_found_in_the_archive() {
    let sandbox = Sandbox::new();
    let state = json!({ "status": "completed", "output": "exit code 137", "time": { "compacted": 5 } });
    let part = json!({ "type": "tool", "tool": "bash", "state": state });
    let database = sandbox.create_database(Generation::V1_19);
    let session = database.session("ses_1", "Crash", 9.0);
    session.reply(&session.turn("Run it."), &[part], json!([]));
    drop(database);

    sandbox.run(&["clean", "--trim-compacted"]).success();
    assert_eq!(sandbox.database().number("SELECT count(*) FROM part WHERE data LIKE '%code 137%'"), 0);
    let found = sandbox.json(&["search", "code 137"]);
    assert_eq!((places(&found), &found["hits"][0]["cleared"]), (vec!["ses_1#2 tool-output".into()], &json!(true)));
}

#[test]
fn what_was_trimmed_before_an_upgrade_still_comes_first() {
    let sandbox = home(Generation::V1_19);
    sandbox.run(&["clean", "--trim-compacted"]).success();
    std::fs::remove_file(sandbox.path(DB)).unwrap();
    let upgraded = sandbox.create_database(Generation::V2);
    add_sessions(&upgraded);
    upgraded.execute("DELETE FROM session_message WHERE session_id = 'ses_queue' AND seq < 3");

    let found = sandbox.json(&["search", "postgres", "--in", "ses_queue", "--roles", "user"]);
    assert_eq!(places(&found), ["ses_queue#0 text <", "ses_queue#6 text"]);
    sandbox.run(&["export", "ses_queue"]).success().says("left out 3 messages trimmed before the upgrade");
}

#[test]
fn what_the_archive_has_lost_is_named_and_the_rest_is_read() {
    let sandbox = home(Generation::V1_19);
    sandbox.run(&["clean", "--trim-compacted"]).success();
    sandbox.run(&["delete", "--yes", "ses_other"]).success();
    let archive = format!("{OWN}/archive");
    for name in sandbox.names(&archive).iter().filter(|name| name.ends_with(".zst")) {
        std::fs::remove_file(sandbox.path(&archive).join(name)).unwrap();
    }
    let found = sandbox.run(&["--json", "search", "postgres"]).success().says("indexes count only what is left");
    assert_eq!(places(&found.json()), ["ses_queue#4 text", "ses_queue#5 text"]);
    sandbox.run(&["show", "ses_other"]).exits_with(1).says("it has expired");
}

#[test]
fn odd_rows_cost_nothing_but_themselves_and_reading_changes_no_file() {
    let sandbox = home(Generation::V1_19);
    let database = sandbox.database();
    run_command(&database.resume("ses_other", 50), "msg_other_0000", "ls", "half an emoji: HALF");
    database.execute(
        r"UPDATE part SET data = replace(data, 'HALF', '\ud83d');
          UPDATE message SET data = 'not json' WHERE id = 'msg_other_0000'",
    );
    drop(database);
    let before = sandbox.files();

    let found = sandbox.run(&["--json", "search", "half an emoji"]).success().says("the JSON of 1 row cannot be read");
    assert_eq!(places(&found.json()), ["ses_other#2 tool-output"]);
    assert_eq!(sandbox.files(), before);
}

#[test]
fn a_row_that_is_not_utf8_is_still_found_in_the_archive() {
    let sandbox = home(Generation::V1_19);
    sandbox.database().execute("UPDATE part SET data = replace(data, 'Is postgres', 'caf' || x'e9' || ' au lait')");
    sandbox.run(&["delete", "--yes", "ses_other"]).success();
    assert_eq!(places(&sandbox.json(&["search", "au lait"])), ["ses_other#0 text", "ses_other#1 text"]);
}

#[test]
fn uncommitted_work_of_a_running_agent_is_not_waited_for() {
    let sandbox = home(Generation::V1_19);
    let agent = sandbox.database();
    agent.resume("ses_other", 10).turn("committed just now");
    agent.execute("BEGIN IMMEDIATE");
    agent.resume("ses_other", 20).turn("not committed just now");
    assert_eq!(places(&sandbox.json(&["search", "just now", "--roles", "user"])), ["ses_other#2 text"]);
}

#[test]
fn what_cannot_be_meant_is_a_usage_error() {
    let sandbox = home(Generation::V1_19);
    for (arguments, cause) in [
        (&[" "][..], "the query is empty"),
        (&["(a", "--regex"], "unclosed group"),
        (&["a", "--since", "yesterday"], "write it like 2026-03-01"),
        (&["a", "--since", "1d", "--until", "2d"], "--since is not before --until"),
        (&["a", "--from-index", "2", "--to-index", "1"], "--from-index is after"),
        (&["a", "--only", "text"], "--fields chooses"),
    ] {
        sandbox.run(&[&["search"], arguments].concat()).exits_with(2).says(cause);
    }
    sandbox.run(&["search", "a", "--in", "ses_"]).exits_with(1).says("could mean 2 sessions");
    Sandbox::empty().run(&["search", "a"]).success().says("found no sessions to search");
}
