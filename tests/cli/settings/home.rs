//! Finding the home and OpenCode's folders in it.

use crate::support::events::with_events;
use crate::support::{BINARY, CONFIG, DATA, DB, Database, Generation, Sandbox, actions, system};

#[test]
fn a_first_start_on_an_empty_volume_is_no_error_and_gets_its_config() {
    let sandbox = Sandbox::empty();

    sandbox.list_each();
    insta::assert_snapshot!(sandbox.run(&["clean"]).shown());

    assert!(sandbox.read(CONFIG).contains(r#""snapshot": false"#));
}

#[test]
fn a_wrong_mount_is_named_and_nothing_is_written() {
    let mistakes = [
        ("opencode.db", "name it with --data-dir"),
        ("opencode/opencode.db", "this is .local/share"),
        ("share/opencode/opencode.db", "this is .local:"),
        ("dev/.local/share/opencode/opencode.db", "the home is one level down"),
    ];
    for (file, hint) in mistakes {
        let sandbox = Sandbox::empty();
        sandbox.write(file, "");
        sandbox.run(&["clean"]).exits_with(1).says("found no OpenCode data in").says(hint);
        sandbox.run(&["search", "anything"]).exits_with(1).says(hint);
        assert_eq!(sandbox.files().len(), 1);
    }
    let sandbox = Sandbox::empty();
    sandbox
        .output_of(sandbox.bare_command(BINARY).arg("clean"))
        .exits_with(1)
        .says(&format!("{} is not set", system::HOME));
    sandbox
        .output_of(sandbox.bare_command(BINARY).args(["clean", "--home", "nowhere"]))
        .exits_with(1)
        .says("is not a folder");
}

#[test]
fn the_xdg_variables_count_without_home_and_not_with_it() {
    let sandbox = with_events(10);
    Database::create(&sandbox.outside("xdg/opencode/opencode.db"), Generation::V1_19)
        .session("ses_x", "", 1.0)
        .turns(10);
    let planned = |arguments: &[&str]| {
        let mut command = sandbox.bare_command(BINARY);
        command
            .env(system::HOME, sandbox.home())
            .env("XDG_DATA_HOME", sandbox.outside("xdg"))
            .env("XDG_CONFIG_HOME", "");
        actions(&sandbox.output_of(command.args(["clean", "-n", "--json"]).args(arguments)).success().json())
    };

    assert_eq!(planned(&[]), [format!("prune-events {}", sandbox.outside("xdg/opencode/opencode.db").display())]);
    assert_eq!(planned(&["--home", "home"]), [format!("prune-events {DB}")]);
}

#[test]
fn with_only_the_data_folder_mounted_our_files_go_inside_it() {
    let sandbox = with_events(10);
    let partial = |arguments: &[&str]| {
        sandbox.output_of(
            sandbox
                .bare_command(BINARY)
                .env(system::HOME, "/")
                .env("JANITOR_DATA_DIR", sandbox.path(DATA))
                .args(arguments),
        )
    };

    partial(&["delete", "--yes", "ses_a"]).success();

    assert_eq!(sandbox.names(".local/share"), ["opencode"]);
    sandbox.run(&["restore", "ses_a"]).success();
    assert_eq!(sandbox.database().session_ids(), ["ses_a"]);
}

#[test]
fn a_database_that_opencode_is_pointed_to_keeps_its_stores_even_with_home() {
    let sandbox = with_events(1);
    for (path, project) in [(sandbox.outside("work.db"), "outside"), (sandbox.path(DATA).join("work.sqlite"), "inside")]
    {
        Database::create(&path, Generation::V1_3).session("ses_w", "", 1.0).set("project_id", project);
        sandbox.write(format!("{DATA}/snapshot/{project}/HEAD"), "ref");
    }

    sandbox.age(format!("{DATA}/snapshot"), 40.0);
    sandbox.output_of(sandbox.command(&["clean"]).env("OPENCODE_DB", sandbox.outside("work.db"))).success();

    assert_eq!(sandbox.names(format!("{DATA}/snapshot")), ["inside", "outside"]);
}
