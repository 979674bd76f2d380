//! `clean --quit-agent`, beside a shell that stands in for the agent. `e2e/` has the same with real releases.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use serde_json::json;

use crate::support::events::{redundant_events, with_events};
use crate::support::{BINARY, DATA, DB, Database, Generation, Sandbox, now, spawn};

const QUIT: [&str; 2] = ["clean", "--quit-agent"];
/// Each of these opens some of the agent's files in a shell.
const DATABASE_AND_LOG: &str = r#"exec 3<>"$DB" 4>>"$LOG""#;
const LOG_ONLY: &str = r#"exec 4>>"$LOG""#;

/// A process that the test has started, which runs until it is signalled or dropped.
struct Program(Child);

impl Program {
    /// Runs `script` in a shell whose program has this name.
    fn start(sandbox: &Sandbox, name: &str, script: &str) -> Self {
        let program = sandbox.outside(name);
        if !program.exists() {
            std::os::unix::fs::symlink("/bin/sh", &program).unwrap();
        }
        let log = sandbox.path(format!("{DATA}/log/opencode.log"));
        std::fs::create_dir_all(log.parent().unwrap()).unwrap();
        let mut command = sandbox.bare_command(program.to_str().unwrap());
        command.args(["-c", &format!("{script}; echo ready; read never")]).stdin(Stdio::piped());
        command.env("DB", sandbox.path(DB)).env("LOG", log).env("HOME", sandbox.home()).env("CLEANER", BINARY);
        let mut child = spawn(&mut command);
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap() == "ready"));
        Self(child)
    }

    fn is_running(&mut self) -> bool {
        self.0.try_wait().unwrap().is_none()
    }

    fn ending_signal(&mut self) -> Option<i32> {
        self.0.wait().unwrap().signal()
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn it_asks_this_homes_client_and_then_its_server_and_nobody_else() {
    let (sandbox, other_home) = (with_events(5), with_events(1));
    let mut server = Program::start(&sandbox, "opencode", DATABASE_AND_LOG);
    let mut client = Program::start(&sandbox, ".opencode", LOG_ONLY);
    let mut log_reader = Program::start(&sandbox, "pager", r#"exec 4<"$LOG""#);
    let mut neighbour = Program::start(&other_home, "opencode", DATABASE_AND_LOG);

    sandbox.run(&["clean"]).exits_with(75).says("`opencode service stop`");
    let preview = sandbox.run(&[&QUIT[..], &["--dry-run"]].concat()).success();
    assert!(!preview.stdout.contains("left for later"), "{preview}");
    preview.says(&format!("would ask OpenCode (opencode, process {}) to quit", server.0.id()));
    sandbox.run(&[&QUIT[..], &["--only=logs"]].concat()).success();
    sandbox.run(&[&QUIT[..], &["--best-effort"]].concat()).success();
    assert!(server.is_running() && client.is_running());

    let pass = sandbox.run(&QUIT).success().says("OpenCode has quit");

    let asked: Vec<&str> = pass.stderr.lines().filter(|line| line.starts_with("Asking")).collect();
    let expected = [
        format!("Asking OpenCode (.opencode, process {}) to quit.", client.0.id()),
        format!("Asking OpenCode (opencode, process {}) to quit.", server.0.id()),
    ];
    assert_eq!(asked, expected);
    assert_eq!([client.ending_signal(), server.ending_signal()], [Some(libc::SIGTERM); 2]);
    assert!(log_reader.is_running() && neighbour.is_running());
    assert_eq!(redundant_events(&sandbox.database()), 0);
}

#[test]
fn it_asks_nobody_while_one_process_is_in_doubt() {
    let other_database = format!(r#"{LOG_ONLY} 5>>"$HOME/other.db-wal""#);
    let cases = [
        ("sqlite3", DATABASE_AND_LOG, "has the database open"),
        ("opencode-gui", DATABASE_AND_LOG, "has the database open"),
        ("opencode", other_database.as_str(), "may be working in another database"),
    ];
    for (name, script, cause) in cases {
        let sandbox = with_events(5);
        let mut server = Program::start(&sandbox, "opencode", DATABASE_AND_LOG);
        let mut doubtful = Program::start(&sandbox, name, script);

        sandbox.run(&QUIT).exits_with(75).says(&format!("{name} (process {}) {cause}", doubtful.0.id()));

        assert!(server.is_running() && doubtful.is_running());
    }
}

#[test]
fn it_never_kills_an_agent_that_ignores_the_request() {
    let sandbox = with_events(5);
    let mut agent = Program::start(&sandbox, "opencode", &format!("trap '' TERM; {DATABASE_AND_LOG}"));

    sandbox.run(&QUIT).exits_with(75).says("has not quit within");

    assert!(agent.is_running());
}

#[test]
fn it_leaves_no_request_for_a_suspended_agent() {
    let sandbox = with_events(5);
    let agent = Program::start(&sandbox, "opencode", DATABASE_AND_LOG);
    let id = Pid::from_child(&agent.0);
    kill_process(id, Signal::STOP).unwrap();
    waitpid(Some(id), WaitOptions::UNTRACED).unwrap();

    let pass = sandbox.run(&QUIT).exits_with(75).says("is suspended");

    assert!(!pass.stderr.contains("Asking"), "{pass}");
}

#[test]
fn it_does_not_ask_an_agent_whose_database_is_in_memory() {
    let sandbox = with_events(5);
    // Only what a process was started with can be seen, so the shell starts itself again.
    let script = format!(r#"{LOG_ONLY}; OPENCODE_DB=:memory: exec "$0" -c 'echo ready; read never'"#);
    let mut agent = Program::start(&sandbox, "opencode", &script);

    sandbox.run(&QUIT).says(&format!("opencode (process {}) may be working in another database", agent.0.id()));

    assert!(agent.is_running());
}

#[test]
fn it_does_not_ask_the_agent_that_has_started_it() {
    let sandbox = with_events(5);
    let call = r#"/bin/sh -c '"$CLEANER" clean --quit-agent; echo "exit $?"' >"$HOME/said" 2>&1 3>&- 4>&-"#;
    // The shell would close its own files for the time of the call, so a subshell makes it.
    let mut agent = Program::start(&sandbox, "opencode", &format!("{DATABASE_AND_LOG}; (exec {call})"));

    let said = sandbox.read("said");
    assert!(said.contains("this command runs inside it") && said.ends_with("exit 75\n"), "{said}");
    assert!(agent.is_running());
}

/// Each leaves `ses_busy` in a turn that has begun at the given time.
type Turn = fn(&Database, i64);

fn message(database: &Database, time: i64, data: &serde_json::Value) {
    database.execute(&format!("INSERT INTO message VALUES ('msg_busy', 'ses_busy', {time}, {time}, '{data}')"));
}

#[test]
fn it_refuses_during_a_turn_but_not_for_one_that_an_earlier_process_has_left() {
    let turns: [(Generation, Turn); 5] = [
        (Generation::V1_3, |database, time| message(database, time, &json!({ "role": "user" }))),
        (Generation::V1_19, |database, time| message(database, time, &json!({ "role": "assistant" }))),
        (Generation::V1_19, |database, time| {
            let step = json!({ "role": "assistant", "finish": "tool-calls", "time": { "completed": time } });
            message(database, time, &step);
        }),
        (Generation::V2, |database, time| {
            database.execute(&format!("UPDATE session_v2 SET time_busy = {time}, time_idle = {time} - 5"));
        }),
        (Generation::V2, |database, time| {
            database.execute(&format!(
                "INSERT INTO job (notification_id, id, session_id, kind, status, recovery, time_created, time_updated)
                 VALUES ('n', 'j', 'ses_busy', 'shell', 'running', '{{}}', {time}, {time})"
            ));
        }),
    ];
    for (generation, turn) in turns {
        for is_from_this_process in [true, false] {
            let sandbox = Sandbox::new();
            sandbox.create_database(generation).session("ses_busy", "", 1.0);
            let mut agent = Program::start(&sandbox, "opencode", DATABASE_AND_LOG);
            turn(&sandbox.database(), if is_from_this_process { now() } else { now() - 60_000 });

            let pass = sandbox.run(&QUIT);

            if is_from_this_process {
                pass.says("it is in the middle of a turn in ses_busy");
                assert!(agent.is_running());
            } else {
                pass.success().says("OpenCode has quit");
            }
        }
    }
}

#[test]
fn a_policy_file_cannot_ask_for_it() {
    let sandbox = with_events(1);
    sandbox.write(".config/opencode-janitor/policy.toml", "quit-agent = true\n");
    let mut agent = Program::start(&sandbox, "opencode", DATABASE_AND_LOG);

    sandbox.run(&["clean"]).says("quit-agent");

    assert!(agent.is_running());
}

#[test]
fn it_refuses_if_the_turns_cannot_be_read() {
    let sandbox = Sandbox::new();
    sandbox.write(DB, "no database");
    sandbox.write_aged(".npm/_cacache/index", "This has to wait for the agent.", 30.0);
    let mut agent = Program::start(&sandbox, "opencode", DATABASE_AND_LOG);

    sandbox.run(&[&QUIT[..], &["--caches"]].concat()).says("it is not known whether it is in the middle of a turn");

    assert!(agent.is_running());
}
