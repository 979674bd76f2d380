//! The agent always starts, and a live pass never costs it a write.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use crate::commands::{another_janitor, wait_until_it_waits};
use crate::database::{redundant_events, with_events};
use crate::support::system::{self, ECHO};
use crate::support::{ARCHIVE, BINARY, DB, Generation, Sandbox, eventually, spawn};

const STARTED: [&str; 3] = ["--", ECHO, "started"];

fn run(sandbox: &Sandbox, flags: &[&str]) -> crate::support::Output {
    let output = sandbox.run(&[&["run"], flags, &STARTED].concat()).success();
    assert_eq!(output.stdout, "started\n");
    output
}

fn with_old_sessions(count: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V1_15);
    database.session("ses_new", "", 0.0).turn("a");
    for number in 0..count {
        database.session(&format!("ses_{number}"), "A title that makes each row of the report long", 200.0).turn("a");
    }
    sandbox
}

#[test]
#[cfg(unix)]
fn run_does_not_wait_for_a_live_pass_even_a_frozen_one() {
    let sandbox = with_old_sessions(1);
    let opencode = sandbox.database();
    opencode.execute("BEGIN IMMEDIATE");
    let mut sidecar = spawn(&mut sandbox.command(&["clean", "--live", "--older-than=90d"]));
    eventually("its archive is written", || !sandbox.ending_in(ARCHIVE, ".zst").is_empty());
    system::signal(&sidecar, system::Signal::STOP);

    run(&sandbox, &[]).says("a live pass is at work in this home");

    assert_eq!(sandbox.json(&["history"])["runs"][0]["outcome"], "running");
    sidecar.kill().unwrap();
    sidecar.wait().unwrap();
    assert_eq!(sandbox.json(&["history"])["runs"][0]["outcome"], "interrupted");
}

#[test]
#[cfg(unix)]
fn what_shows_no_progress_is_given_up_on_and_put_on_record() {
    let (locked, hanging) = (with_events(1), with_events(1));
    let _lock = another_janitor(&locked);
    system::make_fifo(&hanging.path(format!("{DB}-journal")));
    let hook = ["run", "--", ECHO, "started"];
    let waiting = [(&locked, &hook[..]), (&hanging, &hook), (&locked, &["clean", "--best-effort"])];

    for (sandbox, child) in waiting.map(|(sandbox, arguments)| (sandbox, spawn(&mut sandbox.command(arguments)))) {
        sandbox.finish(child).success().says("was stopped after 20s without progress");
    }

    locked.run(&["health"]).exits_with(1).says("without progress");
    assert_eq!(locked.json(&["history"])["runs"][0]["outcome"], "failed");
}

#[test]
fn a_timeout_bounds_the_wait() {
    let sandbox = with_events(1);
    let _lock = another_janitor(&sandbox);
    run(&sandbox, &["--timeout=1s"]).says("was stopped after 1s; the command starts");
}

#[test]
#[cfg(unix)]
fn a_log_that_nobody_reads_holds_nothing_up_and_is_not_filled() {
    let sandbox = with_old_sessions(600);
    for is_full in [false, true] {
        let (mut log, writer) = std::io::pipe().unwrap();
        rustix::fs::fcntl_setfl(&writer, rustix::fs::OFlags::NONBLOCK).unwrap();
        while is_full && rustix::io::write(&writer, &[b'x'; 4096]).is_ok() {}
        rustix::fs::fcntl_setfl(&writer, rustix::fs::OFlags::empty()).unwrap();
        let flag = if is_full { "--older-than=6m" } else { "--older-than=90d" };

        let output = sandbox.output_of(sandbox.command(&["run", flag]).args(STARTED).stderr(writer));

        assert_eq!(output.success().stdout, "started\n");
        let mut text = String::new();
        log.read_to_string(&mut text).unwrap();
        assert!(is_full || (text.contains("600 removals") && text.len() < 2000), "{text}");
    }
}

#[test]
fn a_bad_variable_keeps_neither_the_init_service_nor_the_command_down() {
    for (name, value) in [("JANITOR_OLDER_THAN", "6m"), ("JANITOR_AGENT", "nobody"), ("JANITOR_CACHES", "perhaps")] {
        let sandbox = with_events(1);
        let with = |arguments: &[&str]| sandbox.output_of(sandbox.command(arguments).env(name, value));

        with(&["clean", "--best-effort"]).success().says(name).says("nothing was cleaned");
        assert_eq!(with(&["run", "--events", "keep", ECHO, "-x", "--", "up"]).success().stdout, "-x -- up\n");

        with(&["clean"]).exits_with(2);
        sandbox.run(&["health"]).exits_with(1).says(value);
        assert!(redundant_events(&sandbox.database()) > 0);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn best_effort_outlives_a_pass_that_is_killed() {
    let sandbox = with_events(1);
    let _lock = another_janitor(&sandbox);
    let mut init = spawn(&mut sandbox.command(&["clean", "--best-effort", "--json"]));
    wait_until_it_waits(&mut init);

    crate::commands::kill_child_of(&init);

    assert_eq!(sandbox.finish(init).success().says("perhaps for lack of memory").json()["ok"], false);
}

#[test]
fn no_janitor_locks_the_database_while_a_started_command_may_be_booting() {
    for first in ["--events=keep", "--older-than=6m"] {
        let sandbox = with_events(10);
        let waiting =
            if cfg!(windows) { ["cmd", "/c", "echo.& set /p stop="] } else { ["/bin/sh", "-c", "echo; read stop"] };
        let mut command = sandbox.command(&[&["run", first, "--"], &waiting[..]].concat());
        let mut booting = spawn(command.stdin(Stdio::piped()));
        booting.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();

        run(&sandbox, &[]).says("has to wait");
        sandbox.run(&["clean"]).exits_with(75);
        sandbox.run(&["delete", "--yes", "ses_a"]).exits_with(75);
        assert!(redundant_events(&sandbox.database()) > 0);

        sandbox.finish(booting);
        sandbox.run(&["clean"]).success();
        assert_eq!(redundant_events(&sandbox.database()), 0);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_command_inherits_no_setting_of_ours() {
    let sandbox = with_events(1);
    let look = "/bin/grep -E '^(THP|Sig[BI]|Umask|NoNew)' /proc/self/status; /usr/bin/env; /bin/ls /proc/self/fd; /bin/cat /proc/$$/task/$$/children | /usr/bin/wc -w";
    for traps in ["", "trap '' PIPE;"] {
        let state = |wrapper: &str| {
            let script = format!("{traps} exec {wrapper} /bin/sh -c \"$1\"");
            let seen = sandbox.output_of(sandbox.bare_command("/bin/sh").args(["-c", &script, BINARY, look])).success();
            // The shell's own children come and go.
            seen.without_reserved_signal()
                .lines()
                .filter(|line| line.len() > 1 || *line > "2")
                .collect::<Vec<_>>()
                .join("\n")
        };
        assert_eq!(state(r#""$0" run --home home --"#), state(""));
    }
}

fn wal_len(sandbox: &Sandbox) -> u64 {
    fs::metadata(sandbox.path(format!("{DB}-wal"))).unwrap().len()
}

#[test]
fn a_live_pass_stops_while_a_reader_pins_the_wal_and_folds_it_in_afterwards() {
    let sandbox = with_events(10);
    let (reader, opencode) = (sandbox.database(), sandbox.database());
    reader.execute("BEGIN; SELECT count(*) FROM session");
    opencode.execute("CREATE TABLE ballast AS SELECT zeroblob(17000000)");
    let pinned = wal_len(&sandbox);

    sandbox.run(&["clean", "--live"]).exits_with(75).says("a reader keeps");
    sandbox.run(&["clean", "--live", "--events=keep"]).exits_with(75).says("Free space in the database");
    assert_eq!(wal_len(&sandbox), pinned);

    reader.execute("COMMIT");
    sandbox.run(&["clean", "--live", "--events=keep"]).success();
    assert_eq!(wal_len(&sandbox), 0);
}

#[test]
fn a_long_transaction_gives_way_to_an_opencode_that_arrives_in_the_middle() {
    let sandbox = with_old_sessions(1);
    // This deletion would never end by itself.
    sandbox.database().execute(
        "CREATE VIEW numbers AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n;
         CREATE TRIGGER endless AFTER DELETE ON part BEGIN SELECT max(i) FROM numbers; END",
    );
    let janitor = spawn(&mut sandbox.command(&["clean", "--live", "--older-than=90d"]));
    eventually("its archive is written", || !sandbox.ending_in(ARCHIVE, ".zst").is_empty());

    let opencode = sandbox.database();

    sandbox.finish(janitor).exits_with(75).says("too long for one transaction");
    assert_eq!(opencode.message_ids("ses_0").len(), 2);
}

#[test]
fn a_live_pass_does_not_commit_during_the_owners_checkpoint() {
    let sandbox = with_old_sessions(1);
    let opencode = sandbox.database();
    // The lock that SQLite holds for a checkpoint, on a descriptor that stays open as long as the connection.
    let index = fs::File::options().write(true).open(sandbox.path(format!("{DB}-shm"))).unwrap();
    system::lock_byte(&index, 121, false);

    sandbox.run(&["clean", "--live", "--older-than=90d"]).exits_with(75).says("keeps the database busy");

    assert_eq!(opencode.session_ids().len(), 2);
}
