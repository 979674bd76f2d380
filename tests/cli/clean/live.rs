//! `clean --live`: a pass beside a running OpenCode, which must never lose a write to it.

use std::fs;

use crate::support::events::{redundant_events, size, with_events, without_events};
use crate::support::old_sessions::with_old_sessions;
use crate::support::{ARCHIVE, DATA, DB, Generation, OWN, Sandbox, eventually, spawn, system};

fn wal_len(sandbox: &Sandbox) -> u64 {
    fs::metadata(sandbox.path(format!("{DB}-wal"))).unwrap().len()
}

#[test]
#[cfg(unix)]
fn live_the_events_go_and_the_log_says_that_the_length_stays() {
    let sandbox = with_events(60);
    let opencode = sandbox.database();
    let (tables, before) = (opencode.tables(), size(&sandbox));

    sandbox.list_each();
    insta::assert_snapshot!(sandbox.run(&["clean", "--live"]).shown());

    assert_eq!((redundant_events(&opencode), size(&sandbox)), (0, before));
    assert_eq!(without_events(opencode.tables()), without_events(tables));
}

#[test]
#[cfg(windows)]
fn live_the_events_go_and_their_space_waits_for_a_rebuild() {
    let sandbox = with_events(60);
    let opencode = sandbox.database();
    let tables = opencode.tables();

    sandbox.run(&["clean", "--live"]).exits_with(75).says("the file cannot shrink while OpenCode runs");

    assert_eq!(redundant_events(&opencode), 0);
    assert_eq!(without_events(opencode.tables()), without_events(tables));
}

#[test]
fn after_one_rebuild_the_file_shrinks_live_and_a_writer_loses_nothing() {
    let sandbox = with_events(30);
    sandbox.run(&["clean"]).success();
    let opencode = sandbox.database();
    opencode.session("ses_big", "", 2.0).turns(600);
    opencode.execute("PRAGMA wal_checkpoint(TRUNCATE); CREATE TABLE typed (line)");
    let before = size(&sandbox);

    let (mut janitor, mut typed) = (spawn(&mut sandbox.command(&["clean", "--live"])), 0);
    while janitor.try_wait().unwrap().is_none() {
        opencode.execute("INSERT INTO typed VALUES (1)");
        typed += 1;
        std::thread::sleep(std::time::Duration::from_millis(5));
    }

    sandbox.finish(janitor).success();
    opencode.execute("PRAGMA wal_checkpoint(TRUNCATE)");
    assert_eq!(opencode.tables()["typed"].len(), typed);
    assert!(size(&sandbox) < before / 2);
}

#[test]
fn live_only_sessions_that_have_been_quiet_for_a_day_change_and_no_store_is_purged() {
    let sandbox = Sandbox::new();
    let opencode = sandbox.create_database(Generation::V1_19);
    for (id, days) in [("ses_newest", 0.0), ("ses_today", 0.5), ("ses_quiet", 2.0)] {
        opencode.session(id, "", days).turns(1);
    }
    sandbox.write(format!("{DATA}/snapshot/app/HEAD"), "ref");

    sandbox
        .run(&["clean", "--live", "--older-than", "1h", "--snapshots", "purge"])
        .exits_with(75)
        .says("active in the last day");

    assert_eq!(opencode.session_ids(), ["ses_newest", "ses_today"]);
    assert!(sandbox.has(format!("{DATA}/snapshot/app")));
    sandbox.run(&["restore", "ses_quiet"]).exits_with(75).says("add --live");
    sandbox.run(&["restore", "ses_quiet", "--live"]).success();
    assert_eq!(opencode.session_ids().len(), 3);
}

#[test]
fn a_session_that_changes_between_its_archiving_and_its_deletion_stays() {
    let changes = [
        ("UPDATE session SET time_updated = time_updated + 1 WHERE id = 'ses_old'", "has been used since"),
        ("UPDATE part SET data = '{}' WHERE session_id = 'ses_old'", "changed while it was being archived"),
        ("UPDATE session SET share_url = 'x' WHERE id = 'ses_old'", "it is shared"),
        ("UPDATE session SET parent_id = 'ses_old' WHERE id = 'ses_new'", "a new subagent"),
    ];
    for (change, why) in changes {
        let sandbox = Sandbox::new();
        let opencode = sandbox.create_database(Generation::V1_3);
        opencode.session("ses_old", "", 50.0).turns(1);
        opencode.session("ses_new", "", 0.0).turns(1);
        opencode.execute(&format!("BEGIN IMMEDIATE; {change}"));
        let janitor = spawn(&mut sandbox.command(&["clean", "--live", "--older-than", "30d"]));
        eventually("the archive is written", || {
            sandbox.names(format!("{OWN}/archive")).iter().any(|name| name.ends_with(".zst"))
        });

        opencode.execute("COMMIT");

        sandbox.finish(janitor).success().says(why);
        assert_eq!(opencode.message_ids("ses_old").len(), 2);
        assert!(sandbox.names(format!("{OWN}/archive")).is_empty());
    }
}

#[test]
fn live_a_large_event_goes_on_its_own_and_a_giant_one_waits() {
    let sandbox = with_events(5);
    let opencode = sandbox.database();
    for (seq, bytes) in [(900, 3_000_000), (901, 129_000_000), (902, 3_000_000)] {
        opencode.execute(&format!(
            "INSERT INTO event VALUES ('evt_{seq}', 'ses_a', {seq}, 'message.updated.1', zeroblob({bytes}))"
        ));
    }

    sandbox.run(&["clean", "--live"]).exits_with(75).says("all but 1 event too large");

    assert_eq!(opencode.rows("SELECT id FROM event WHERE type LIKE '%updated%'"), ["evt_901"]);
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
