//! What changes between the survey and an action's turn. A write lock on the database holds the pass up in between.

use std::fs;

use crate::support::old_sessions::{OLDER, and, with_old};
use crate::support::transcripts::{Rollout, outcomes};
use crate::support::{ARCHIVE, Generation, PINS, Sandbox, eventually, in_applications, set_age, spawn};

/// The outcomes of a live pass over every agent, with `meanwhile` done after the survey.
fn pass_with<T>(sandbox: &Sandbox, flags: &[&str], meanwhile: impl FnOnce() -> T) -> Vec<String> {
    let opencode = sandbox.database();
    opencode.execute("BEGIN IMMEDIATE");
    let janitor = spawn(&mut sandbox.command(&and(&and(&OLDER, &["--live", "--json", "--agent=all"]), flags)));
    eventually("the archive is written", || !sandbox.ending_in(ARCHIVE, ".zst").is_empty());
    let _held = meanwhile();
    opencode.execute("COMMIT");
    outcomes(&sandbox.finish(janitor).json())
}

#[test]
#[cfg(any(linux, windows))]
fn a_file_that_is_written_or_opened_stays_and_so_does_the_cache_of_an_editor_that_starts() {
    let sandbox = with_old(Generation::V1_3, &["ses_old"]);
    let [opened, written, _] =
        ["a", "b", "c"].map(|name| sandbox.write_aged(format!(".claude/debug/{name}"), "x", 30.0));
    sandbox.write(in_applications!("Cursor/Cache/data"), "x");
    let sign = sandbox.write(in_applications!("Cursor/Local Storage/leveldb/LOCK"), "");

    let outcomes = pass_with(&sandbox, &["--caches"], || {
        set_age(&written, 0.0);
        [&opened, &sign].map(|file| fs::File::options().append(true).open(file).unwrap())
    });

    let expected = [
        "deferred remove .claude/debug/a",
        "skipped remove .claude/debug/b",
        "done remove .claude/debug/c",
        &format!("deferred remove {}", in_applications!("Cursor/Cache")),
    ];
    assert!(outcomes.ends_with(&expected.map(String::from)), "{outcomes:?}");
    assert!(opened.exists() && written.exists() && sandbox.has(in_applications!("Cursor/Cache/data")));
}

#[test]
fn a_session_that_is_pinned_meanwhile_stays() {
    let sandbox = with_old(Generation::V1_3, &["ses_old"]);
    let channel = sandbox.path(crate::support::DATA).join("opencode-dev.db");
    let database = crate::support::Database::create(&channel, Generation::V2);
    for (id, days) in [("ses_later", 0.0), ("ses_pinned", 200.0)] {
        database.session(id, "", days).set("version", "0.0.0-dev-202601051200").turns(1);
    }
    let thread = Rollout::new(1).write(&sandbox, 200.0);
    Rollout::new(2).write(&sandbox, 0.0);

    let outcomes = pass_with(&sandbox, &[], || {
        sandbox.write(PINS, r#"{"pinned":["ses_pinned"]}"#);
        sandbox
            .write(".codex/.codex-global-state.json", format!(r#"{{"pinned-thread-ids":["{}"]}}"#, Rollout::new(1).id));
    });

    assert_eq!(outcomes.iter().filter(|line| line.starts_with("skipped delete-session")).count(), 2, "{outcomes:?}");
    assert!(database.session_ids().len() == 2 && thread.exists());
}

#[test]
fn a_session_stays_if_the_state_folder_goes_out_of_sight_meanwhile() {
    for (flags, outcome) in [(&[][..], "skipped"), (&["--no-pins"], "done")] {
        let sandbox = with_old(Generation::V1_3, &["ses_old"]);
        let second = crate::support::Database::create(&sandbox.outside("second.db"), Generation::V2);
        for (id, days) in [("ses_later", 0.0), ("ses_second", 200.0)] {
            second.session(id, "", days).turns(1);
        }
        let state = sandbox.outside("state");
        fs::create_dir(&state).unwrap();

        let flags = and(&["--db=second.db", "--state-dir=state"], flags);
        let outcomes = pass_with(&sandbox, &flags, || fs::remove_dir(&state).unwrap());

        assert!(outcomes.contains(&format!("{outcome} delete-session ses_second")), "{outcomes:?}");
    }
}
