//! Keeping Undo within bounds, and turning it back on.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::support::{CONFIG, DATA, Database, Generation, Sandbox, actions, spawn};

fn store(project: &str) -> String {
    format!("{DATA}/snapshot/{project}")
}

fn patch(database: &Database, session: &str, project: &str, days: f64, tree: &str) {
    let patch = json!({ "type": "patch", "hash": tree, "files": ["/work/notes.txt"] });
    database.session(session, "Fix the tides", days).set("project_id", project).reply("", &[patch], json!([]));
}

/// Projects that were last used so many days ago, each with a store of 1 MB.
fn with_projects() -> Sandbox {
    let sandbox = Sandbox::with_snapshots_on();
    let database = sandbox.create_database(Generation::V1_19);
    for (project, days) in [("today", 0.1), ("week", 6.0), ("month", 30.0), ("year", 300.0)] {
        patch(&database, &format!("ses_{project}"), project, days, &"a".repeat(40));
        sandbox.write(store(project) + "/index", vec![1; 1_000_000]);
        sandbox.age(store(project), days);
    }
    sandbox
}

fn armed(sandbox: &Sandbox) -> Vec<String> {
    sandbox.database().rows("SELECT session_id FROM part WHERE json_array_length(data, '$.files') ORDER BY 1")
}

#[test]
fn the_quietest_stores_go_with_their_undo_and_an_active_one_never() {
    let limits: [(&[&str], &[&str]); 6] = [
        (&["--snapshot-max-age=14d"], &["today", "week"]),
        (&["--snapshot-max-age=14d", "--snapshots=keep"], &["today", "week"]),
        (&["--snapshot-max-age=1min"], &["today"]),
        (&["--snapshot-max-size=3.5MB"], &["month", "today", "week"]),
        (&["--snapshot-max-size=1kB"], &["today"]),
        (&["--snapshot-max-age=1d", "--skip=snapshots"], &["month", "today", "week", "year"]),
    ];
    for (flags, left) in limits {
        let sandbox = with_projects();

        sandbox.run(&[&["clean"], flags].concat()).success();

        assert_eq!(sandbox.names(store("")), left, "{flags:?}");
        assert_eq!(armed(&sandbox), Vec::from_iter(left.iter().map(|project| format!("ses_{project}"))));
    }
}

#[test]
fn no_store_goes_to_make_room_for_one_that_has_no_session_here() {
    let sandbox = with_projects();
    sandbox.write_aged(store("stranger") + "/index", vec![1; 9_000_000], 3.0);
    sandbox.run(&["clean", "--snapshot-max-size=5MB"]).success();
    assert_eq!(sandbox.names(store("")).len(), 5);
}

#[test]
fn a_new_session_or_a_new_snapshot_makes_a_project_active() {
    let sandbox = with_projects();
    sandbox.database().session("ses_back", "", 0.0).set("project_id", "year");
    sandbox.write(store("month") + "/objects/ab/cd", "tree");

    sandbox.run(&["clean", "--snapshot-max-size=1kB"]).success().says("more than --snapshot-max-size");

    assert_eq!(sandbox.names(store("")), ["month", "today", "year"]);
}

#[test]
fn a_held_store_names_its_session_and_none_goes_beside_opencode() {
    let sandbox = with_projects();
    let opencode = sandbox.database();
    opencode
        .resume("ses_year", 0)
        .set("revert", &json!({ "messageID": "msg_1", "snapshot": "a".repeat(40) }).to_string());
    sandbox.run(&["clean", "--live", "--snapshot-max-age=14d"]).exits_with(75);
    assert_eq!((sandbox.names(store("")).len(), armed(&sandbox).len()), (4, 4));
    drop(opencode);

    sandbox.list_each();
    insta::assert_snapshot!(sandbox.run(&["clean", "--only=snapshots", "--snapshot-max-age=14d"]).shown());

    assert_eq!(sandbox.names(store("")), ["today", "week", "year"]);
}

/// Runs git on the store of `app`.
fn git(sandbox: &Sandbox, arguments: &[&str], input: &str) -> String {
    let mut git = sandbox.bare_command("/usr/bin/git");
    let mut child = spawn(git.env("GIT_DIR", sandbox.path(store("app"))).args(arguments).stdin(Stdio::piped()));
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    sandbox.finish(child).success().stdout.trim().into()
}

#[test]
#[cfg(unix)]
fn only_the_turns_whose_snapshot_git_has_taken_are_disarmed_and_no_restore_arms_them() {
    let sandbox = Sandbox::with_snapshots_on();
    std::fs::create_dir_all(sandbox.path(store("app"))).unwrap();
    git(&sandbox, &["init"], "");
    let blob = git(&sandbox, &["hash-object", "-w", "--stdin"], "text");
    let tree = |name: &str| git(&sandbox, &["mktree"], &format!("100644 blob {blob}\t{name}\n"));
    let database = sandbox.create_database(Generation::V1_19);
    patch(&database, "ses_packed", "app", 20.0, &tree("packed"));
    patch(&database, "ses_swept", "app", 20.0, &tree("swept"));
    let pack = sandbox.path(store("app")).join("objects/pack/pack");
    git(&sandbox, &["pack-objects", pack.to_str().unwrap()], &format!("{blob}\n{}\n", tree("packed")));
    git(&sandbox, &["prune", "--expire=now"], "");
    patch(&database, "ses_loose", "app", 20.0, &tree("loose"));
    patch(&database, "ses_today", "app", 0.0, &"b".repeat(40));
    drop(database);
    let bounded = ["clean", "--only=snapshots", "--snapshot-max-age=90d"];

    sandbox.run(&["delete", "--yes", "ses_swept"]).success();
    sandbox.run(&["restore", "ses_swept"]).success();
    sandbox.write(store("app") + "/objects/info/alternates", "/not/mounted/.git/objects\n");
    sandbox.run(&bounded).success().says("borrows from /not/mounted/.git/objects, which is out of sight");
    assert_eq!(armed(&sandbox).len(), 4);
    sandbox.write(store("app") + "/objects/info/alternates", sandbox.outside("tmp").to_str().unwrap());

    let pass = sandbox.json(&bounded);

    assert_eq!(armed(&sandbox), ["ses_loose", "ses_packed", "ses_today"]);
    assert!(actions(&sandbox.json(&bounded)).is_empty());
    sandbox.run(&["restore", "--run", pass["run"].as_str().unwrap()]);
    sandbox.run(&["clean", "--snapshots=enable"]).success();
    assert_eq!(armed(&sandbox).len(), 3);
}

#[test]
fn no_turn_is_disarmed_on_the_word_of_a_store_that_cannot_be_read() {
    let sandbox = with_projects();
    sandbox.write(store("month") + "/objects/pack/pack-1.idx", "cut short");

    sandbox.run(&["clean", "--snapshot-max-age=1y"]).success().says("it is not known which old turns");

    assert_eq!(armed(&sandbox).len(), 4);
}

#[test]
fn enable_takes_the_edit_back_and_later_passes_leave_it() {
    let configs = [
        ("{\n  // Mine.\n  \"model\": \"a/b\"\n}\n", "{\n  \"snapshot\": true,\n  // Mine.\n  \"model\": \"a/b\"\n}\n"),
        ("\u{feff}{\r\n\t\"snapshots\": false\r\n}", "\u{feff}{\r\n\t\"snapshots\": true\r\n}"),
    ];
    for (before, after) in configs {
        let sandbox = Sandbox::new();
        sandbox.write(CONFIG, before);
        sandbox.run(&["clean"]).success();

        sandbox.run(&["clean", "--snapshots=enable"]).success();
        sandbox.run(&["clean"]).success();

        assert_eq!(sandbox.read(CONFIG), after);
    }
}

#[test]
fn scan_and_the_dry_run_say_what_turning_snapshots_off_costs() {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, "{}");
    patch(&sandbox.create_database(Generation::V1_19), "ses_a", "app", 1.0, &"a".repeat(40));

    let [scan, dry_run] = [&["scan"][..], &["clean", "--dry-run"]].map(|command| sandbox.run(command).success());

    assert_eq!(scan.stderr, dry_run.stderr);
    insta::assert_snapshot!(scan.stderr);
}

#[test]
fn a_database_of_any_name_holds_its_stores_and_is_named() {
    for name in ["before-the-upgrade", "storage/opencode.sqlite"] {
        let sandbox = with_projects();
        patch(&Database::create(&sandbox.path(DATA).join(name), Generation::V1_19), "ses_x", "other", 90.0, "");
        sandbox.write(store("other") + "/HEAD", "ref");
        sandbox.age(store("other"), 90.0);

        sandbox.run(&["clean", "--snapshot-max-age=14d"]).success().says(&format!("{name} is an OpenCode database"));

        assert_eq!(sandbox.names(store("")), ["other", "today", "week"]);
    }
}
