//! A session is filed under the project that OpenCode takes its folder for, or it would be missing from the list.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::damage::{each, kinds, six_sessions};
use crate::support::{DATA, DAY, Generation, Sandbox, now};

/// The SHA-1 of `directory:/work/app`, of `directory:/work/new`, and of `git-remote:example.com/a/b`.
const ID_OF_APP: &str = "a7b142aad7c0f2d2bb7eceb22d91b8e95299505c";
const ID_OF_NEW: &str = "fa175f90117fea63230ad917ce068775405e60b3";
const ID_OF_REMOTE: &str = "040ceb89ec73905500f1df19cfe83b6a592d796a";

const ARMED: &str = "SELECT count(*) FROM part WHERE json_array_length(data, '$.files') > 0";

fn sessions_table(generation: Generation) -> &'static str {
    if matches!(generation, Generation::V2 | Generation::Upgraded) { "session_v2" } else { "session" }
}

fn project_of(sandbox: &Sandbox, generation: Generation, session: &str) -> String {
    let table = sessions_table(generation);
    sandbox.database().rows(&format!("SELECT project_id FROM {table} WHERE id = '{session}'")).remove(0)
}

/// Adds a project that OpenCode first and last opened `days` ago.
fn add_project(sandbox: &Sandbox, id: &str, folder: &str, days: i64) {
    let time = now() - days * DAY;
    sandbox.database().execute(&format!(
        "INSERT INTO project (id, worktree, sandboxes, time_created, time_updated)
         VALUES ('{id}', '{folder}', '[]', {time}, {time})"
    ));
}

/// The project `former` has the one session `ses_old`, from 100 days ago.
fn home_with(generation: Generation, former: &str, folder: &str) -> Sandbox {
    let sandbox = Sandbox::with_snapshots_on();
    let database = sandbox.create_database(generation);
    let session = database.session("ses_old", "Ferry times", 100.0);
    let prompt = session.turn("Hello.");
    let patch = json!({ "type": "patch", "hash": "a".repeat(40), "files": ["/work/app/mine.txt"] });
    session.reply(&prompt, &[patch], json!([]));
    add_project(&sandbox, former, folder, 100);
    session.set("project_id", former).set("directory", folder);
    database.execute("DELETE FROM project WHERE id = 'app'");
    drop(database);
    sandbox.write(format!("{DATA}/snapshot/{former}/HEAD"), "ref: refs/heads/main\n");
    sandbox
}

#[test]
fn a_restored_session_gets_the_project_of_today_with_undo_harmless() {
    for generation in Generation::ALL {
        let sandbox = home_with(generation, "former", "/work/app");
        sandbox.run(&["delete", "--yes", "ses_old"]).success();
        sandbox.database().execute("DELETE FROM project");
        add_project(&sandbox, "present", "/work/app", 1);

        sandbox.run(&["restore", "ses_old"]).success().says("/work/app has another project id now");

        assert_eq!(project_of(&sandbox, generation, "ses_old"), "present", "{generation:?}");
        assert!(generation == Generation::V2 || sandbox.database().number(ARMED) == 0);
        // The old copy in an upgraded database still names the former project.
        let has_former = sandbox.database().number("SELECT count(*) FROM project WHERE id = 'former'") == 1;
        assert_eq!(has_former, generation == Generation::Upgraded);
        assert_eq!(kinds(&sandbox), [""; 0]);
    }
}

#[test]
fn repositories_that_take_turns_in_one_folder_keep_their_sessions() {
    let sandbox = home_with(Generation::V1_19, "first", "/workspace");
    add_project(&sandbox, "second", "/workspace", 50);
    sandbox.database().execute(&format!("UPDATE project SET time_updated = iif(id = 'first', {} - 1000, {0})", now()));
    assert_eq!(kinds(&sandbox), [""; 0]);

    sandbox.run(&["delete", "--yes", "ses_old"]).success();
    sandbox.run(&["restore", "ses_old"]).success();

    assert_eq!(project_of(&sandbox, Generation::V1_19, "ses_old"), "first");
}

#[test]
fn a_repository_inside_another_keeps_its_sessions() {
    let sandbox = home_with(Generation::V1_19, "inner", "/work/app");
    add_project(&sandbox, "outer", "/work", 1);

    assert_eq!(kinds(&sandbox), [""; 0]);
}

#[test]
fn a_restored_session_with_a_relative_folder_gets_that_of_its_project() {
    let sandbox = six_sessions(Generation::V2);
    sandbox.database().resume("ses_0", 0).set("directory", ".");
    sandbox.run(&["delete", "--yes", "ses_0"]).success();

    sandbox.run(&["restore", "ses_0"]).success().says("had the relative folder");

    assert_eq!(sandbox.database().rows("SELECT DISTINCT directory FROM session_v2"), ["/work/app"]);
}

#[test]
fn doctor_names_hidden_sessions_and_its_command_can_be_undone() {
    for generation in Generation::ALL {
        let sandbox = home_with(generation, "former", "/work/app");
        add_project(&sandbox, "present", "/work/app", 1);
        assert_snapshot!("hidden", sandbox.run(&["doctor"]).success().shown());

        let moved = sandbox.json(&["relocate", "/work/app", "/work/app", "--yes"]);

        assert_eq!(project_of(&sandbox, generation, "ses_old"), "present", "{generation:?}");
        assert!(generation == Generation::V2 || sandbox.database().number(ARMED) == 0);
        assert_eq!(kinds(&sandbox), [""; 0]);
        sandbox.run(&["restore", "--run", moved["run"].as_str().unwrap()]).success();
        assert_eq!(project_of(&sandbox, generation, "ses_old"), "former");
    }
}

#[test]
fn outside_git_2x_gets_the_project_of_the_new_folder_with_its_name() {
    let sandbox = home_with(Generation::V2, ID_OF_APP, "/work/app");
    sandbox.database().execute("UPDATE project SET name = 'Notes'; UPDATE session_v2 SET path = ''");

    sandbox.run(&["relocate", "/work/app", "/work/new", "--yes"]).success();

    let sql = "SELECT project_id, worktree, name, path FROM session_v2 JOIN project ON project.id = project_id";
    assert_eq!(sandbox.database().rows(sql), [format!("{ID_OF_NEW}|/work/new|Notes|")]);
    assert_eq!(kinds(&sandbox), [""; 0]);
}

#[test]
fn outside_git_1x_gets_the_path_of_the_new_folder() {
    let sandbox = home_with(Generation::V1_19, "global", "/work/app");
    sandbox.database().execute("UPDATE project SET worktree = '/'; UPDATE session SET path = 'work/app'");

    sandbox.run(&["relocate", "/work", "/srv/code", "--yes"]).success();

    assert_eq!(sandbox.database().rows("SELECT project_id, path FROM session"), ["global|srv/code/app"]);
}

#[test]
fn a_fresh_clone_has_the_id_of_its_remote_unless_git_may_rewrite_that() {
    for (users_config, expected) in [("", ID_OF_REMOTE), ("[url \"x\"]\ninsteadOf = y\n", "former")] {
        let sandbox = home_with(Generation::V1_19, "former", "/work/app");
        sandbox.write("clone/.git/config", "[remote \"origin\"]\n\turl = git@example.com:a/b.git\n");
        sandbox.write(".gitconfig", users_config);

        sandbox.run(&["relocate", "/work/app", &sandbox.path("clone").to_string_lossy(), "--yes"]).success();

        assert_eq!(project_of(&sandbox, Generation::V1_19, "ses_old"), expected);
    }
}

#[test]
fn a_relative_folder_is_refused() {
    let sandbox = six_sessions(Generation::V2);
    for new in ["new", r"\new", "1:/new", "C:new", "~/new", ""] {
        sandbox.run(&["relocate", "/work/app", new, "--yes"]).exits_with(2);
    }
}

#[test]
fn a_move_that_the_database_does_not_keep_fails_and_says_what_has_moved() {
    let sandbox = six_sessions(Generation::V1_19);
    let kilo = sandbox.path(".local/share/kilo/kilo.db");
    let database = crate::support::Database::create(&kilo, Generation::V1_19);
    database.session("ses_kilo", "Stays", 3.0).turn("Hello.");
    database.execute(
        "CREATE TRIGGER stay AFTER UPDATE OF directory ON session
         BEGIN UPDATE session SET directory = old.directory WHERE id = old.id; END",
    );
    drop(database);

    let output = sandbox.run(&["relocate", "/work/app", "/srv/app", "--yes", "--agent", "all"]).exits_with(1);

    output.says("OpenCode: everything was moved.").says("Kilo: 1 of 2 was not moved.").says("Moved 6 sessions");
}

#[test]
fn moved_sessions_that_stay_hidden_are_an_error() {
    let sandbox = home_with(Generation::V1_19, "former", "/work/app");
    add_project(&sandbox, "present", "/work/app", 1);

    let output = sandbox.run(&["relocate", "/work/app", "/work/new", "--yes"]).exits_with(1);

    output.says("will not list 1 moved session").says("relocate /work/new /work/new");
    sandbox.run(&["relocate", "/work/new", "/work/new", "--yes"]).success();
    assert_eq!(each(&sandbox.json(&["doctor"])["findings"], "kind"), [""; 0]);
}
