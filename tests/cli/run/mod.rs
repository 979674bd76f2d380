//! `run` and `clean --best-effort`: the agent starts whatever happens to the pass.

mod changes;
mod idle;

use std::io::{Read, Write};
use std::process::Stdio;

use crate::support::events::{redundant_events, with_events};
use crate::support::janitors::{another_janitor, wait_until_it_waits};
use crate::support::old_sessions::with_old_sessions;
use crate::support::system::{self, ECHO};
use crate::support::{ARCHIVE, BINARY, CONFIG, DATA, DB, Sandbox, eventually, spawn};

const STARTED: [&str; 3] = ["--", ECHO, "started"];

fn run(sandbox: &Sandbox, flags: &[&str]) -> crate::support::Output {
    let output = sandbox.run(&[&["run"], flags, &STARTED].concat()).success();
    assert_eq!(output.stdout, "started\n");
    output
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

    crate::support::janitors::kill_child_of(&init);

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
    crate::support::janitors::kill_child_of(&run);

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
