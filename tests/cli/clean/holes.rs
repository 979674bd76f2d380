//! A live pass on a file without auto-vacuum.

use std::fs;

use crate::support::events::{with_events, without_events};
use crate::support::{DB, Database, Sandbox, actions, spawn, system};

const LIVE: [&str; 2] = ["clean", "--live"];

fn on_disk(sandbox: &Sandbox) -> u64 {
    system::bytes_on_disk(&sandbox.path(DB))
}

/// A running OpenCode that has deleted 20 MB.
fn with_free_pages() -> (Sandbox, Database) {
    let sandbox = with_events(0);
    let opencode = sandbox.database();
    opencode.resume("ses_a", 0).turns(3);
    opencode.execute("DELETE FROM event; CREATE TABLE filler AS SELECT randomblob(2e7)");
    opencode.execute("PRAGMA wal_checkpoint(TRUNCATE)");
    (sandbox, opencode)
}

fn free(opencode: &Database) {
    opencode.execute("PRAGMA secure_delete = OFF; DROP TABLE filler; PRAGMA wal_checkpoint(TRUNCATE)");
}

#[test]
fn the_disk_gets_what_scan_promised_once_and_a_rebuild_later_shortens_the_file() {
    let sandbox = with_events(1500);
    let opencode = sandbox.database();
    let (tables, before) = (opencode.tables(), on_disk(&sandbox));
    let promised = sandbox.json(&["scan"])["reclaimable_live_bytes"].as_f64().unwrap();

    let pass = sandbox.json(&LIVE);

    let gained = (before - on_disk(&sandbox)) as f64;
    let reported = pass["freed_bytes"].as_f64().unwrap();
    assert!(gained > before as f64 / 2.0, "{gained} of {before}");
    assert!(
        [promised, reported].iter().all(|said| (said / gained - 1.0).abs() < 0.1),
        "{promised} {reported} {gained}"
    );
    assert!(pass["notices"].to_string().contains("`ls` shows the old length"), "{pass}");
    assert_eq!(without_events(opencode.tables()), without_events(tables));
    assert!(actions(&sandbox.json(&LIVE)).is_empty());

    drop(opencode);
    assert!(sandbox.json(&["scan"])["reclaimable_bytes"].as_f64().unwrap() < gained / 10.0);
    sandbox.run(&["clean"]).success();
    assert!(fs::metadata(sandbox.path(DB)).unwrap().len() < before / 2);
}

#[test]
fn a_writer_that_takes_free_pages_meanwhile_loses_nothing() {
    let sandbox = with_events(1500);
    let opencode = sandbox.database();
    opencode.execute("CREATE TABLE typed (line)");
    let (before, mut typed) = (on_disk(&sandbox), 0);

    let mut janitor = spawn(&mut sandbox.command(&LIVE));
    while janitor.try_wait().unwrap().is_none() {
        opencode.execute("INSERT INTO typed VALUES (printf('%.9000c', 'x')); PRAGMA wal_checkpoint(PASSIVE)");
        typed += 1;
        std::thread::sleep(std::time::Duration::from_millis(10));
    }

    sandbox.finish(janitor).success();
    opencode.execute("PRAGMA wal_checkpoint(TRUNCATE)");
    assert_eq!(sandbox.database().tables()["typed"], vec!["x".repeat(9000); typed]);
    assert!(on_disk(&sandbox) < before / 2 + typed as u64 * 13_000);
}

#[test]
fn a_reader_from_before_the_pages_were_free_still_reads_them() {
    let (sandbox, opencode) = with_free_pages();
    let (reader, sample) = (sandbox.database(), "SELECT hex(substr(\"randomblob(2e7)\", 1e7, 64)) FROM filler");
    let expected = opencode.rows(sample);
    reader.execute("BEGIN; SELECT count(*) FROM session");
    opencode.execute("PRAGMA secure_delete = OFF; DROP TABLE filler");

    sandbox.run(&LIVE).exits_with(75).says("a reader may still need the free pages");

    assert_eq!(reader.rows(sample), expected);
    reader.execute("COMMIT");
    sandbox.run(&LIVE).success();
    assert!(on_disk(&sandbox) < 2_000_000);
}

#[test]
fn a_free_list_that_names_a_page_in_use_gets_no_hole() {
    let (sandbox, opencode) = with_free_pages();
    free(&opencode);
    let in_use = opencode.number("SELECT rootpage FROM sqlite_schema WHERE name = 'session'") as u32;
    drop(opencode);
    let mut file = fs::read(sandbox.path(DB)).unwrap();
    let first_leaf = (u32::from_be_bytes(file[32..36].try_into().unwrap()) as usize - 1) * 4096 + 8;
    file[first_leaf..first_leaf + 4].copy_from_slice(&in_use.to_be_bytes());
    sandbox.write(DB, &file);
    let opencode = sandbox.database();

    sandbox.run(&LIVE).exits_with(1).says("is corrupt");

    assert_eq!(opencode.session_ids(), ["ses_a"]);
    assert!(fs::read(sandbox.path(DB)).unwrap() == file);
}
