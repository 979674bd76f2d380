//! The default pass on the database: what goes, what stays, and what is refused.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::symlink;

use rusqlite::config::DbConfig;
use serde_json::json;

use crate::support::events::{redundant_events, with_events, without_events};
use crate::support::{BINARY, DATA, DB, Generation, Sandbox, actions, system};

#[test]
fn the_file_shrinks_in_place_and_every_other_table_is_identical() {
    let sandbox = with_events(60);
    let (tables, file) = (sandbox.database().tables(), fs::metadata(sandbox.path(DB)).unwrap());

    let number = system::file_number(&sandbox.path(DB));

    sandbox.list_each();
    insta::assert_snapshot!(sandbox.run(&["clean"]).shown());

    let after = fs::metadata(sandbox.path(DB)).unwrap();
    assert!(after.len() < file.len() / 2);
    assert_eq!((system::file_number(&sandbox.path(DB)), after.permissions()), (number, file.permissions()));
    assert_eq!(sandbox.names(DATA), ["opencode.db"]);
    let database = sandbox.database();
    assert_eq!(database.rows("SELECT type FROM event"), ["session.created.1"]);
    assert_eq!(without_events(database.tables()), without_events(tables));
    assert_eq!(database.rows("SELECT * FROM pragma_journal_mode, pragma_auto_vacuum"), ["wal|2"]);
}

#[test]
fn looking_and_a_second_pass_change_no_byte_in_any_generation() {
    for generation in Generation::ALL {
        let sandbox = Sandbox::new();
        sandbox.create_database(generation).session("ses_a", "Refactor", 3.0).turns(30);
        let tables = sandbox.database().tables();
        let files = sandbox.files();
        let preview = sandbox.json(&["clean", "--dry-run"]);
        sandbox.run(&["scan"]).success();
        sandbox.run(&["sessions"]).success();
        assert!(sandbox.files() == files, "{generation:?}");

        assert_eq!(actions(&sandbox.json(&["clean"])), actions(&preview));
        assert_eq!(without_events(sandbox.database().tables()), without_events(tables));
        let files = sandbox.files();
        sandbox.run(&["clean"]).success().says("Nothing to clean.");
        assert!(sandbox.files() == files, "{generation:?}");
    }
}

#[test]
fn events_that_may_be_needed_or_be_the_only_copy_stay() {
    // Once by a rebuild, and once by deleting in place.
    for turns in [60, 1] {
        let sandbox = with_events(turns);
        let database = sandbox.database();
        // Before, between and after the redundant types in the index.
        for kind in ["", "message.part.updated.10", "message.updated.2", "session.next.step.1", "todo.added.1"] {
            database.resume("ses_a", 900).event(kind, &json!({}));
        }
        database.session("ses_workspace", "", 1.0).set("workspace_id", "wrk").turns(1);
        for id in ["ses_owned", "ses_emptied", "ses_gone"] {
            database.session(id, "", 1.0).turns(1);
        }
        database.execute(
            "UPDATE event_sequence SET owner_id = 'x' WHERE aggregate_id = 'ses_owned';
             DELETE FROM message WHERE session_id = 'ses_emptied'; DELETE FROM session WHERE id = 'ses_gone'",
        );
        let staying = database
            .rows("SELECT rowid, * FROM event WHERE aggregate_id <> 'ses_a' OR type NOT LIKE '%.updated.1' ORDER BY 1");
        drop(database);

        sandbox.run(&["clean"]).success();

        assert_eq!(sandbox.database().rows("SELECT rowid, * FROM event ORDER BY 1"), staying);
        assert_eq!(
            sandbox.database().number("PRAGMA auto_vacuum") == 2,
            turns == 60,
            "only a real gain is worth a rebuild"
        );
    }
}

#[test]
fn what_it_does_not_know_comes_through_a_rebuild_unchanged() {
    let sandbox = with_events(100);
    sandbox.database().execute(
        r#"PRAGMA user_version = -7; PRAGMA application_id = 1234;
           CREATE TABLE "odd ""name""; --" (a, b); INSERT INTO "odd ""name""; --" (rowid, a, b) VALUES (5, x'00ff', 1.5), (90, CAST(x'ff' AS TEXT), NULL);
           CREATE TABLE counted (id INTEGER PRIMARY KEY AUTOINCREMENT, v); INSERT INTO counted VALUES (41, 1), (77, 2); DELETE FROM counted WHERE id = 77;
           CREATE TABLE keyed (k PRIMARY KEY, v CHECK (v > 0)) WITHOUT ROWID;
           PRAGMA ignore_check_constraints = ON; INSERT INTO keyed VALUES ('k', 1);
           CREATE TABLE derived (a INTEGER UNIQUE, twice AS (a * 2), kept AS (a + 1) STORED); INSERT INTO derived (rowid, a) VALUES (9, 4);
           CREATE TABLE shadowed (rowid TEXT, oid); INSERT INTO shadowed (_rowid_, rowid) VALUES (12, 'mine');
           CREATE TABLE emptied (id TEXT PRIMARY KEY); INSERT INTO emptied (rowid, id) VALUES (33, 'x');
           CREATE INDEX partial ON part (lower(id)) WHERE time_created > 0;
           CREATE VIEW titles AS SELECT title FROM session;
           CREATE TRIGGER noisy AFTER INSERT ON session BEGIN INSERT INTO counted (v) VALUES (0); END;
           CREATE VIRTUAL TABLE words USING fts5(body); INSERT INTO words VALUES ('warm cache');
           ANALYZE"#,
    );
    let state = || {
        let database = sandbox.database();
        let queries = [
            "SELECT type, name, tbl_name, sql FROM sqlite_schema ORDER BY name",
            "SELECT * FROM pragma_user_version, pragma_application_id, pragma_page_size, pragma_encoding",
            r#"SELECT rowid FROM "odd ""name""; --" UNION ALL SELECT rowid FROM derived UNION ALL SELECT _rowid_ FROM shadowed UNION ALL SELECT rowid FROM emptied"#,
            "SELECT * FROM titles, words('cache')",
        ];
        (without_events(database.tables()), queries.map(|sql| database.rows(sql)))
    };
    let before = state();

    sandbox.run(&["clean"]).success();

    assert_eq!(state(), before);
    assert_eq!(sandbox.database().number("PRAGMA auto_vacuum"), 2);
}

#[test]
fn free_pages_go_back_to_the_disk() {
    let sandbox = Sandbox::new();
    sandbox
        .create_database(Generation::Upgraded)
        .execute("CREATE TABLE gone AS SELECT zeroblob(3000000); DROP TABLE gone");

    let pass = sandbox.json(&["clean"]);

    assert_eq!(actions(&pass), [format!("shrink {DB}")]);
    assert!(pass["freed_bytes"].as_u64().unwrap() > 2_900_000);
    assert_eq!(sandbox.database().number("PRAGMA freelist_count"), 0);
}

#[test]
fn the_wal_of_a_killed_opencode_is_read_by_scan_and_folded_in_by_clean() {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V2);
    database.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    database.session("ses_a", "Only in the WAL", 0.0).turns(3);
    let tables = database.tables();
    drop(database);
    let files = sandbox.files();

    sandbox.run(&["sessions"]).success().says("Only in the WAL");
    assert!(sandbox.files() == files);

    assert_eq!(actions(&sandbox.json(&["clean"])), [format!("fold-wal {DB}")]);
    assert_eq!(fs::metadata(sandbox.path(format!("{DB}-wal"))).unwrap().len(), 0);
    assert_eq!(sandbox.database().tables(), tables);
}

#[test]
fn a_database_that_cannot_be_trusted_is_left_untouched_and_the_message_says_why() {
    let file = |sandbox: &Sandbox| fs::File::options().write(true).open(sandbox.path(DB)).unwrap();
    let damage_table = |sandbox: &Sandbox, table: &str| {
        let page = sandbox
            .database()
            .number(&format!("SELECT max(pageno) FROM dbstat WHERE name = '{table}' AND pagetype = 'leaf'"));
        system::write_at(&sandbox.path(DB), &[0xAA; 4096], (page as u64 - 1) * 4096);
    };
    type Harm<'a> = &'a dyn Fn(&Sandbox);
    let cases: [(Harm, &str); 7] = [
        (&|sandbox| damage_table(sandbox, "part"), "is corrupt"),
        (&|sandbox| damage_table(sandbox, "event"), "is corrupt"),
        (&|sandbox| file(sandbox).set_len(300_000).unwrap(), "is corrupt"),
        (&|sandbox| system::write_at(&sandbox.path(DB), b"not a database at all", 0), "is corrupt"),
        (
            &|sandbox| sandbox.database().execute("ALTER TABLE part RENAME data TO body"),
            "schema is not one that this release knows",
        ),
        (
            &|sandbox| sandbox.database().execute("ALTER TABLE session RENAME TO thread"),
            "schema is not one that this release knows",
        ),
        (
            &|sandbox| sandbox.database().execute("CREATE TABLE session_v2 AS SELECT * FROM session"),
            "has not finished importing",
        ),
    ];
    for (harm, message) in cases {
        let sandbox = with_events(60);
        harm(&sandbox);
        let (bytes, stale) =
            (fs::read(sandbox.path(DB)).unwrap(), sandbox.write_aged(format!("{DATA}/tool-output/tool_1"), "x", 30.0));
        sandbox.write(format!("{DATA}/snapshot/other/HEAD"), "x");
        sandbox.age(format!("{DATA}/snapshot"), 40.0);

        sandbox.run(&["clean", "--only", "database,output"]).exits_with(1).says(message);

        assert!(fs::read(sandbox.path(DB)).unwrap() == bytes, "{message}");
        assert!(!stale.exists(), "one bad item must not stop the others");
    }
}

#[test]
fn an_empty_file_is_named_and_left() {
    let sandbox = Sandbox::new();
    sandbox.write(DB, "");
    sandbox.write(format!("{DATA}/snapshot/app/HEAD"), "x");

    sandbox.run(&["clean"]).success().says("is empty (zero bytes)");

    assert_eq!(sandbox.names(DATA), ["opencode.db", "snapshot"]);
    assert!(sandbox.has(format!("{DATA}/snapshot/app")));
}

#[test]
fn every_database_is_found_once() {
    let sandbox = with_events(20);
    let named = sandbox.outside(if cfg!(windows) { "else where#%.db" } else { "else where?#%.db" });
    for path in ["opencode-copy.db", "custom.db", "opencode-wal-1.db", "notes.db"]
        .map(|name| sandbox.path(DATA).join(name))
        .iter()
        .chain([&named])
    {
        fs::copy(sandbox.path(DB), path).unwrap();
    }
    let channel = sandbox.path(DATA).join("opencode-dev.db");
    crate::support::Database::create(&channel, Generation::V1_19)
        .session("ses_dev", "Dev", 1.0)
        .set("version", "0.0.0-dev-202601051200")
        .turns(1);
    #[cfg(unix)]
    symlink("opencode.db", sandbox.path(DATA).join("opencode-alias.db")).unwrap();
    let mut command = sandbox.bare_command(BINARY);
    command
        .env(system::HOME, sandbox.home())
        .env("OPENCODE_DB", "custom.db")
        .args(["clean", "--json", "--db"])
        .arg(&named);

    let pass = sandbox.output_of(&mut command).success().json();

    let expected =
        [DB.into(), format!("{DATA}/opencode-dev.db"), format!("{DATA}/custom.db"), named.display().to_string()];
    assert_eq!(actions(&pass), expected.map(|path| format!("prune-events {path}")));
}

#[test]
fn beside_a_live_opencode_only_the_files_are_cleaned_and_the_status_is_75() {
    let sandbox = with_events(30);
    sandbox.write_aged(format!("{DATA}/tool-output/tool_1"), "old", 30.0);
    sandbox.write(format!("{DATA}/snapshot/other/HEAD"), "x");
    sandbox.age(format!("{DATA}/snapshot"), 40.0);
    let opencode = sandbox.database();
    let tables = opencode.tables();

    sandbox.list_each();
    insta::assert_snapshot!(sandbox.run(&["clean"]).shown());

    assert_eq!(opencode.tables(), tables);
    sandbox.run(&["clean", "--best-effort"]).success();
    sandbox.run(&["scan"]).success().says("OpenCode is running");
}

#[test]
#[cfg(any(linux, windows))]
fn an_opencode_that_has_only_its_log_open_counts_as_live() {
    let sandbox = with_events(30);
    let log = sandbox.write(format!("{DATA}/log/2026-01-01T000000.log"), "started\n");
    let _open = fs::File::options().append(true).open(log).unwrap();

    sandbox.run(&["clean"]).exits_with(75);

    assert!(redundant_events(&sandbox.database()) > 0);
}

#[test]
fn events_keep_keeps_them() {
    let sandbox = with_events(30);
    sandbox.run(&["clean", "--events", "keep"]).success().says("Nothing to clean.");
}

#[test]
fn an_interrupted_transaction_outside_wal_mode_is_named_and_then_rolled_back() {
    let sandbox = with_events(60);
    let (tables, journal) = (sandbox.database().tables(), format!("{DB}-journal"));
    let killed = rusqlite::Connection::open(sandbox.path(DB)).unwrap();
    killed.execute_batch("PRAGMA journal_mode = DELETE; PRAGMA cache_size = 1; BEGIN; DELETE FROM part").unwrap();
    let left = [DB, &journal].map(|name| (name, fs::read(sandbox.path(name)).unwrap()));
    drop(killed);
    assert!(fs::read(sandbox.path(DB)).unwrap() != left[0].1);
    left.iter().for_each(|(name, bytes)| drop(sandbox.write(name, bytes)));

    sandbox.run(&["sessions"]).exits_with(1).says("a transaction was interrupted");
    sandbox.run(&["clean"]).success();

    assert!(!sandbox.has(&journal));
    assert_eq!(without_events(sandbox.database().tables()), without_events(tables));
}

/// So many events are only estimated, and here as too few for a rebuild. That then follows their deletion in place.
#[test]
fn a_rebuild_after_our_own_deletions_does_not_take_them_for_an_agents_writes() {
    let sandbox = with_events(1);
    sandbox.database().execute(
        "CREATE TABLE ballast AS
         WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 70)
         SELECT zeroblob(1000000) AS data FROM counter;
         WITH RECURSIVE counter(n) AS (SELECT 1000 UNION ALL SELECT n + 1 FROM counter WHERE n < 12000)
         INSERT INTO event SELECT 'evt_' || n, aggregate_id, n, type, data || printf('%700s', '')
         FROM counter, (SELECT * FROM event WHERE type = 'message.updated.1' LIMIT 1)",
    );

    let output = sandbox.run(&["clean"]).success();

    assert_eq!(sandbox.database().number("PRAGMA freelist_count"), 0, "{output}");
    assert_eq!(redundant_events(&sandbox.database()), 0);
}
