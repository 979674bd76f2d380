//! `-v`, `-q`, `RUST_LOG`, and the lines of a container's log.

use crate::support::events::{redundant_events, with_events};
use crate::support::system::ECHO;
use crate::support::{DATA, Sandbox};

fn with_work() -> Sandbox {
    let sandbox = with_events(10);
    sandbox.write_aged(format!("{DATA}/log/2026-01-01T000000.log"), "old", 30.0);
    sandbox.write(format!("{DATA}/log/opencode.log"), "new");
    sandbox
}

#[test]
fn verbose_says_why_each_thing_stays_or_goes_and_why_the_agent_counts_as_running() {
    let sandbox = with_work();
    let _open = sandbox.database();

    let output = sandbox.run(&["clean", "-v", "--dry-run", "--older-than", "90d"]).success();

    for reason in [
        "opencode.db open in another process: Yes",
        "OpenCode counts as running",
        "stays: among the newest of its project",
        "opencode.log stays: it was written in the last day",
        "2026-01-01T000000.log: older than 14d",
        "that resume never reads; not now: OpenCode is running",
    ] {
        assert!(output.stderr.contains(reason), "{reason} is not in {}", output.stderr);
    }
}

#[test]
fn quiet_leaves_only_warnings_and_errors() {
    let sandbox = with_work();
    let output = sandbox.run(&["clean", "-q", "--warn-size", "1B"]).success();
    assert_eq!(output.stdout, "");
    assert!(output.stderr.starts_with("warning: ") && !output.stderr.contains("note: "), "{}", output.stderr);
    assert_eq!(redundant_events(&sandbox.database()), 0);
}

#[test]
fn rust_log_sets_the_level_unless_it_is_meant_for_another_program_or_a_flag_is_given() {
    let sandbox = with_work();
    let said = |value: &str, flags: &[&str]| {
        let arguments = [&["clean", "-n", "--warn-size", "1B"], flags].concat();
        let stderr = sandbox.output_of(sandbox.command(&arguments).env("RUST_LOG", value)).stderr;
        ["debug: ", "warning: "].map(|label| stderr.contains(label))
    };
    assert_eq!(said("debug", &[]), [true, true]);
    assert_eq!(said("error", &[]), [false, false]);
    assert_eq!(said("codex_core=trace", &[]), [false, true]);
    assert_eq!(said("debug", &["-q"]), [false, true]);
}

#[test]
fn each_line_before_a_start_has_a_time_and_a_level() {
    let line = regex::Regex::new(r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ (INFO |WARN |ERROR) ").unwrap();
    for flags in [["--warn-size", "1B"], ["--older-than", "soon"]] {
        let output = with_work().run(&["run", flags[0], flags[1], "--", ECHO]).success();
        assert!(output.stderr.contains("Z WARN  "), "{}", output.stderr);
        assert_eq!(output.stderr.lines().find(|text| !line.is_match(text)), None);
    }
}
