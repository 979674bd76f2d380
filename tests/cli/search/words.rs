//! `search --words` and `--project`, and the session `current`.

use serde_json::json;

use crate::support::conversations::{places, run_command};
use crate::support::{Generation, Sandbox};

fn home(generation: Generation) -> Sandbox {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(generation);
    let decision = database.session("ses_decision", "Storage for billing", 30.0);
    decision.turn("Postgres is what we know.");
    decision.turn("We go with SQLite rather than Postgres.");
    let apart = database.session("ses_apart", "Chores", 2.0);
    apart.turn("Upgrade sqlite");
    apart.turn("Back up postgres");
    let log = database.session("ses_log", "Packages", 1.0);
    run_command(&log, &log.turn("List them"), "apt list", "postgres sqlite");
    database.session("ses_title", "From Postgres to SQLite", 50.0).set("project_id", "site").turn("Go on");
    database.session("ses_one", "Only one", 0.0).turn("sqlite");
    sandbox
}

#[test]
fn each_session_with_all_the_words_comes_once_and_the_best_first() {
    for generation in Generation::ALL {
        let sandbox = home(generation);
        let best_first = ["ses_title#0 text", "ses_decision#2 text", "ses_log#2 tool-output", "ses_apart#0 text"];

        assert_eq!(places(&sandbox.json(&["search", "--words", "postgres", "SQLITE"])), best_first);
        assert_eq!(places(&sandbox.json(&["search", "--words", "postgres billing sqlite"])), [best_first[1]]);
        assert_eq!(
            places(&sandbox.json(&["search", "--words", "sqlite postgres", "--offset=1", "--limit=2"])),
            best_first[1..3]
        );
        assert!(places(&sandbox.json(&["search", "--words", "sqlite oracle"])).is_empty());
        assert_eq!(places(&sandbox.json(&["search", "--words", "sqlite postgres", "--since=10d"])), best_first[2..]);
        assert_eq!(sandbox.json(&["search", "--words", "sqlite postgres", "--limit=0"])["total"], 4);

        sandbox.run(&["delete", "--yes", "ses_title", "ses_decision"]).success();
        assert_eq!(places(&sandbox.json(&["search", "--words", "postgres sqlite"])), best_first);
    }
}

#[test]
fn a_phrase_without_hits_says_when_its_words_have_some() {
    let sandbox = home(Generation::V2);
    insta::assert_snapshot!(sandbox.run(&["search", "billing sqlite"]).success().shown());
    insta::assert_snapshot!("words", sandbox.run(&["search", "--words", "billing sqlite"]).success().shown());
    assert_eq!(sandbox.run(&["search", "billing oracle"]).success().stderr, "");
    sandbox.run(&["search", "billing", "sqlite"]).exits_with(2).says("--words");
}

#[test]
fn a_project_is_a_part_of_its_path_or_the_repository_that_one_is_in() {
    let sandbox = home(Generation::V1_19);
    assert_eq!(places(&sandbox.json(&["search", "--words", "sqlite", "--project", "SITE"])), ["ses_title#0 text"]);

    sandbox.write("code/.git/HEAD", "");
    let below = sandbox.write("code/src/main.rs", "");
    let folder = sandbox.path("code").display().to_string();
    let linked = sandbox.write("branch/.git", format!("gitdir: {folder}/.git/worktrees/branch\n"));
    sandbox.database().execute(&format!("UPDATE project SET worktree = '{folder}' WHERE id = 'site'"));
    for (command, file) in [(&["search", "go"][..], below), (&["sessions"], linked)] {
        let mut command = sandbox.command(&[command, &["--json", "--project", "."]].concat());
        let found = sandbox.output_of(command.current_dir(file.parent().unwrap())).success().says("ses_title").json();
        assert_eq!(found["sessions"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_search_does_not_find_the_searches_of_an_agent() {
    let sandbox = home(Generation::V1_19);
    let database = sandbox.database();
    run_command(&database.resume("ses_one", 10), "msg", "opencode-janitor --json search walrus", "No hits for walrus");

    assert_eq!(sandbox.json(&["search", "walrus"])["total"], 0);
    assert_eq!(sandbox.json(&["search", "opencode-janitor"])["total"], 1);
    run_command(&database.resume("ses_one", 20), "msg", "cd ~/opencode-janitor && grep search src", "a walrus");
    assert_eq!(sandbox.json(&["search", "walrus"])["total"], 1);
}

#[test]
fn current_is_the_callers_session_or_an_error() {
    let sandbox = home(Generation::V1_19);
    let show = |variable, value| sandbox.output_of(sandbox.command(&["show", "current"]).env(variable, value));
    sandbox.run(&["show", "current"]).exits_with(1).says("this is not OpenCode's shell tool");
    show("OPENCODE_SESSION_ID", "ses_apart").success().says("Chores");
    show("OPENCODE_PID", "1").exits_with(1).says("none has a running command");

    let state = json!({ "status": "running", "input": { "command": "cd app; opencode-janitor show current|head" } });
    let start_waiting = |id, title| {
        let (database, call) = (sandbox.database(), json!({ "type": "tool", "tool": "bash", "state": state }));
        database.session(id, title, 0.01).reply("msg", &[call], json!([]));
    };
    std::fs::create_dir(sandbox.outside("current")).unwrap();
    start_waiting("ses_caller", "The caller");
    show("OPENCODE_PID", "1").success().says("The caller");
    start_waiting("ses_rival", "A rival");
    show("OPENCODE_PID", "1").exits_with(1).says("several are running such a command");
}

#[test]
#[cfg(unix)]
fn a_phrase_without_hits_does_not_wait_for_a_pipe_to_be_filled_again() {
    let sandbox = home(Generation::V1_19);
    let (export, pipe) = (sandbox.run(&["export", "ses_one"]).success().stdout, sandbox.outside("pipe"));
    crate::support::system::make_fifo(&pipe);
    let mut search = crate::support::spawn(&mut sandbox.command(&["search", "two words", "--in", "pipe"]));

    std::fs::write(pipe, export).unwrap();

    crate::support::eventually("the search ends", || search.try_wait().unwrap().is_some());
    sandbox.finish(search).success().says("No hits");
}

#[test]
fn accents_do_not_count_in_the_words_or_in_the_text() {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V1_19);
    database.session("ses_composed", "", 1.0).turn("La migración de la sesión");
    database.session("ses_combining", "", 2.0).turn("La migracio\u{301}n de la sesio\u{301}n");
    database.session("ses_plain", "", 3.0).turn("LA MIGRACION DE LA SESION");
    database.session("ses_title", "Migración", 4.0).turn("sesion");

    for words in ["migracion sesion", "Sesión MIGRACIÓN", "migracio\u{301}n sesión"] {
        assert_eq!(places(&sandbox.json(&["search", "--words", words])).len(), 4, "{words}");
    }
    assert_eq!(places(&sandbox.json(&["search", "la sesión"])), ["ses_composed#0 text", "ses_composed#1 text"]);
}
