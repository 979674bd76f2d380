//! `clean --wait`.

#[cfg(linux)]
mod quit;

use std::io::{BufRead, BufReader};

use crate::support::events::{redundant_events, with_events};
use crate::support::{DB, spawn};

#[test]
fn it_names_the_process_holds_up_no_other_janitor_and_cleans_when_that_has_ended() {
    let sandbox = with_events(60);
    let (opencode, before) = (sandbox.database(), sandbox.path(DB).metadata().unwrap().len());
    let events = redundant_events(&opencode);
    let mut janitor = spawn(&mut sandbox.command(&["clean", "--wait", "--live"]));

    let said = BufReader::new(janitor.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();

    // Only Linux names the holder of a lock.
    let end = if cfg!(linux) { format!(", process {}) to stop.", std::process::id()) } else { " to stop.".into() };
    assert!(said.starts_with("Waiting for OpenCode ") && said.ends_with(&end), "{said}");
    sandbox.run(&["clean"]).exits_with(75);
    assert_eq!(redundant_events(&opencode), events);
    drop(opencode);
    sandbox.finish(janitor).success();
    assert!(sandbox.path(DB).metadata().unwrap().len() < before / 2);
}

#[test]
fn it_does_not_wait_without_need_or_where_a_start_depends_on_it() {
    let sandbox = with_events(1);
    let _opencode = sandbox.database();
    for flag in ["--only=logs", "--dry-run", "--best-effort"] {
        assert!(!sandbox.run(&["clean", "--wait", flag]).success().stderr.contains("Waiting"));
    }
}
