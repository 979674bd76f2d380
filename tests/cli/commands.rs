//! Finding the home, variables, `scan`, `run`, and two janitors at once.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use crate::database::{redundant_events, with_events};
use crate::support::system::{self, ECHO};
use crate::support::{BINARY, CONFIG, DATA, DB, Database, Generation, Sandbox, actions, spawn};

/// Kills the pass that it has started.
#[cfg(target_os = "linux")]
pub fn kill_child_of(parent: &Child) {
    let is_its_child = |pid: &i32| {
        fs::read_to_string(format!("/proc/{pid}/status"))
            .is_ok_and(|status| status.contains(&format!("PPid:\t{}\n", parent.id())))
    };
    let mut pids = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let child = rustix::process::Pid::from_raw(pids.find(is_its_child).unwrap()).unwrap();
    rustix::process::kill_process(child, system::Signal::KILL).unwrap();
}

/// Holds the janitor's lock, as another janitor would.
pub fn another_janitor(sandbox: &Sandbox) -> impl Sized + use<> {
    system::take_turn(&sandbox.home())
}

pub fn wait_until_it_waits(child: &mut Child) {
    let mut line = String::new();
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert!(line.ends_with("waiting for another opencode-janitor to finish\n"), "{line}");
}

#[test]
fn scan_shows_where_the_space_is_and_what_would_free_it() {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V1_19);
    database.session("ses_old", "Old", 100.0).turns(20);
    let session = database.session("ses_new", "New", 1.0);
    session.turns(40);
    session.compact(None);
    drop(database);
    sandbox.write_aged(format!("{DATA}/tool-output/tool_1"), "x".repeat(300_000), 9.0);
    sandbox.write(".npm/_cacache/a", "x".repeat(100_000));

    insta::assert_snapshot!(sandbox.run(&["scan"]).shown());

    let scan = sandbox.json(&["scan"]);
    let sum = |key: &str| {
        scan["categories"].as_array().unwrap().iter().map(|category| category[key].as_u64().unwrap()).sum::<u64>()
    };
    assert_eq!(
        (scan["version"].as_u64(), scan["total_bytes"].as_u64(), sum("files")),
        (Some(1), Some(sum("bytes")), 4)
    );
    let freed = sandbox.json(&["clean"])["freed_bytes"].as_u64().unwrap();
    assert!(scan["reclaimable_bytes"].as_u64().unwrap().abs_diff(freed) < freed / 10);
}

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
fn variables_stand_for_flags_and_an_empty_one_for_none() {
    let sandbox = with_events(10);
    sandbox.write(".npm/_cacache/a", "x");
    let planned = |variables: &[(&str, &str)], flags: &[&str]| {
        let mut command = sandbox.bare_command(BINARY);
        command.env("JANITOR_HOME", sandbox.home()).env("JANITOR_JSON", "yes").envs(variables.iter().copied());
        actions(&sandbox.output_of(command.args(["clean", "--dry-run"]).args(flags)).success().json())
    };

    assert_eq!(planned(&[("JANITOR_CACHES", "1"), ("JANITOR_EVENTS", "keep")], &[]), ["remove .npm/_cacache"]);
    assert_eq!(planned(&[("JANITOR_EVENTS", "keep"), ("JANITOR_CACHES", "false")], &["--events", "prune"]).len(), 1);
    assert_eq!(planned(&[("JANITOR_OLDER_THAN", ""), ("JANITOR_CACHES", ""), ("JANITOR_DB", "")], &[]).len(), 1);
    assert_eq!(planned(&[("JANITOR_SKIP", "caches, database"), ("JANITOR_CACHES", "true")], &[]).len(), 0);
}

#[test]
fn an_ambiguous_or_dangerous_value_is_a_usage_error_with_the_choices() {
    let sandbox = with_events(10);
    let cases = [
        ("--older-than", "6m", "6min or 6months"),
        ("--older-than", "-3d", "write 3d"),
        ("--older-than", "30", "30h, 30d or 30months"),
        ("--max-size", "500", "500B, 500MB or 500GB"),
        ("--max-size", "0GB", "would delete every session"),
    ];
    for (flag, value, choices) in cases {
        sandbox.run(&["clean", flag, value]).exits_with(2).says(choices);
    }
    assert!(redundant_events(&sandbox.database()) > 0);
}

#[test]
fn completions_name_the_flags() {
    Sandbox::new().run(&["completions", "bash"]).success().says("--trim-compacted");
}

#[test]
#[cfg(target_os = "linux")]
fn run_cleans_and_then_is_the_command() {
    let sandbox = with_events(10);
    let script =
        r#"read line; echo "$$ [$0] [$1] [$MINE] [$line]"; /bin/ls -l /proc/$$/fd | /bin/grep -c home; exit 7"#;
    let mut command = sandbox.command(&["run", "--", "/bin/sh", "-c", script, "--home", "a b"]);
    let mut child = spawn(command.env("MINE", "kept").stdin(Stdio::piped()));
    child.stdin.take().unwrap().write_all(b"typed\n").unwrap();
    let pid = child.id();

    let output = sandbox.finish(child).exits_with(7);

    assert_eq!(output.stdout, format!("{pid} [--home] [a b] [kept] [typed]\n0\n"));
    assert!(output.stderr.contains("Redundant event log"));
    assert_eq!(redundant_events(&sandbox.database()), 0);
}

#[test]
#[cfg(target_os = "linux")]
fn the_command_gets_the_signal_state_that_it_would_have_had() {
    let sandbox = with_events(10);
    sandbox.write(format!("{DATA}/log/opencode.log"), "x");
    let state = |wrapper: &str| {
        let script = format!("trap '' INT HUP; exec {wrapper} /bin/grep -E '^Sig(Blk|Ign)' /proc/self/status");
        sandbox
            .output_of(sandbox.bare_command("/bin/sh").args(["-c", &script, BINARY]))
            .success()
            .without_reserved_signal()
    };
    assert_eq!(state(r#""$0" run --home home --"#), state(""));
}

#[test]
fn run_starts_the_command_whatever_went_wrong() {
    let sandbox = Sandbox::new();
    sandbox.write(DB, "garbage ".repeat(1000));
    for (flags, complaint) in
        [(["--events", "prune"], "is corrupt"), (["--older-than", "6m"], "6months"), (["--db", "/"], "ERROR")]
    {
        let output = sandbox.run(&[&["run"], &flags[..], &["--", ECHO, "started"]].concat()).success().says(complaint);
        assert_eq!(output.stdout, "started\n");
    }
    sandbox.run(&["run", "--", "/no/such/program"]).exits_with(127);
    sandbox.run(&["run", "--", &sandbox.path(CONFIG).to_string_lossy()]).exits_with(126);
    sandbox.run(&["run"]).exits_with(2);
}

#[test]
#[cfg(target_os = "linux")]
fn run_starts_the_command_even_if_its_cleaning_is_killed() {
    let sandbox = Sandbox::new();
    let _lock = another_janitor(&sandbox);
    let mut run = spawn(&mut sandbox.command(&["run", "--", ECHO, "started"]));
    wait_until_it_waits(&mut run);
    kill_child_of(&run);

    assert_eq!(sandbox.finish(run).success().says("was killed by signal 9").stdout, "started\n");
}

#[test]
#[cfg(unix)]
fn run_waits_for_another_janitor_and_sigterm_ends_the_wait() {
    use std::os::unix::process::CommandExt;
    let sandbox = with_events(10);
    let lock = another_janitor(&sandbox);
    let mut runs = [(); 2].map(|()| spawn(sandbox.command(&["run", "--", ECHO, "started"]).process_group(0)));
    runs.iter_mut().for_each(wait_until_it_waits);
    let [stopped, patient] = runs;

    system::signal(&stopped, system::Signal::TERM);
    assert_eq!(sandbox.finish(stopped).exits_with(143).stdout, "");
    assert!(redundant_events(&sandbox.database()) > 0);

    drop(lock);
    assert_eq!(sandbox.finish(patient).success().stdout, "started\n");
    assert_eq!(redundant_events(&sandbox.database()), 0);
}

#[test]
fn the_dry_run_variable_holds_for_every_command_that_makes_a_pass() {
    let sandbox = with_events(10);
    let files = sandbox.files();
    for arguments in [&["clean"][..], &["run", "--", ECHO], &["delete", "--yes", "ses_a"]] {
        sandbox.output_of(sandbox.command(arguments).env("JANITOR_DRY_RUN", "1")).success().says("Would free");
    }
    assert!(sandbox.files() == files);

    let mut watch = spawn(sandbox.command(&["watch"]).env("JANITOR_DRY_RUN", "1"));
    let line = BufReader::new(watch.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    watch.kill().unwrap();
    sandbox.finish(watch);
    assert!(line.contains("Would free") && redundant_events(&sandbox.database()) > 0);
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

#[test]
fn an_output_file_never_replaces_the_database() {
    let sandbox = with_events(1);
    let (files, database) = (sandbox.files(), format!("home/{DB}"));

    sandbox.run(&["export", "ses_a", "-o", &database]).exits_with(2).says("is not overwritten");
    sandbox.run(&["scan", "--html", &database]).exits_with(2).says("is not overwritten");

    assert!(sandbox.files() == files);
}

#[test]
fn a_mistake_in_a_variable_is_laid_at_that_variable() {
    let sandbox = Sandbox::new();
    let with = |name, value, arguments: &[&str]| sandbox.output_of(sandbox.command(arguments).env(name, value));

    with("JANITOR_DRYRUN", "true", &["scan"]).success().says("did you mean JANITOR_DRY_RUN?");
    for (name, value) in
        [("JANITOR_SERVICE_HOST", "x"), ("JANITOR_PORT", "1"), ("JANITOR_CRON", ""), ("JANITOR_KEEP", "a")]
    {
        assert!(!with(name, value, &["scan"]).success().stderr.contains(name));
    }
    with("JANITOR_OLDER_THAN", "90", &["scan"]).exits_with(2).says("--older-than is set by JANITOR_OLDER_THAN");
    // The pattern's own error shows that the variable gave way.
    with("JANITOR_EVERY", "6h", &["watch", "--cron", "0 0 30 2 *"]).exits_with(2).says("never");
    sandbox.run(&["scan", "--older-than", "--json"]).exits_with(2).says("the value is missing");
    sandbox.run(&["scan", "--older-than", "0"]).exits_with(2).says("an age of zero");
    sandbox.run(&["scan", "--max-size", "0"]).exits_with(2).says("a budget of zero");
}

#[test]
fn a_failure_is_one_json_document_too() {
    let sandbox = Sandbox::new();
    for command in [&["delete", "--yes", "nope"][..], &["show", "nope"], &["restore", "nope"]] {
        let document = sandbox.run(&[command, &["--json"]].concat()).exits_with(1).json();
        assert!(document["ok"] == false && document["notices"][0]["message"].as_str().unwrap().contains("nope"));
    }
    assert!(sandbox.run(&["scan", "--json", "--html", "no/folder.html"]).exits_with(1).json()["total_bytes"].is_u64());
}
