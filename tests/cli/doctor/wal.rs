//! A damaged, cut or stale WAL, and a lost write: nothing makes the loss final, and a repair keeps the most.

use std::fs;

use insta::assert_snapshot;
use serde_json::json;

use crate::support::damage::{PAGE, REPAIR, image, kinds, six_sessions};
use crate::support::{DB, Database, Generation, OWN, Sandbox, Tables};

const HEADER: usize = 32;
const FRAME_HEADER: usize = 24;
const FRAME: usize = FRAME_HEADER + PAGE;
const NOTHING_LOST: &str = "No conversation has lost anything.";
const MAY_BE_MISSING: &str = "The latest changes to any session may be missing.";

/// The files that a killed OpenCode leaves, and what its database held.
#[derive(Clone)]
struct Killed {
    file: Vec<u8>,
    wal: Vec<u8>,
    index: Option<Vec<u8>>,
    tables: Tables,
}

impl Killed {
    /// `work` runs on six sessions, on a connection that makes no checkpoint unasked.
    fn after(work: impl FnOnce(&Database, &Sandbox)) -> Self {
        let sandbox = six_sessions(Generation::V1_15);
        let database = sandbox.database();
        database.execute("PRAGMA wal_autocheckpoint = 0; PRAGMA foreign_keys = ON");
        work(&database, &sandbox);
        let tables = database.tables();
        database.connection.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
        drop(database);
        let index = fs::read(sandbox.path(format!("{DB}-shm"))).unwrap();
        Self { file: image(&sandbox), wal: wal_of(&sandbox), index: Some(index), tables }
    }

    /// Four transactions that each add a session, and between them one that deletes `ses_0`.
    fn at_work(is_checkpointed: bool) -> Self {
        let killed = Self::after(|database, _| {
            add_sessions(database, 0..2);
            database.execute("DELETE FROM session WHERE id = 'ses_0'");
            add_sessions(database, 2..4);
            if is_checkpointed {
                database.rows("PRAGMA wal_checkpoint(PASSIVE)");
            }
        });
        Self { index: None, ..killed }
    }

    fn frames(&self) -> usize {
        (self.wal.len() - HEADER) / FRAME
    }

    fn with_wal(&self, change: impl FnOnce(&mut Vec<u8>)) -> Self {
        let mut changed = self.clone();
        change(&mut changed.wal);
        changed
    }

    fn home(&self) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.write(DB, &self.file);
        sandbox.write(format!("{DB}-wal"), &self.wal);
        if let Some(index) = &self.index {
            sandbox.write(format!("{DB}-shm"), index);
        }
        sandbox
    }
}

fn add_sessions(database: &Database, numbers: std::ops::Range<usize>) {
    for number in numbers {
        database.execute("BEGIN");
        database.session(&format!("ses_late{number}"), "Late", 0.0).turn(&format!("late {number} ").repeat(700));
        database.execute("COMMIT");
    }
}

fn wal_of(sandbox: &Sandbox) -> Vec<u8> {
    fs::read(sandbox.path(format!("{DB}-wal"))).unwrap()
}

fn start_of(frame: usize) -> usize {
    HEADER + frame * FRAME
}

/// The rows of conversations that `expected` has and `found` lacks.
fn missing<'a>(expected: &'a Tables, found: &Tables) -> Vec<&'a String> {
    let of_table = |table| expected[table].iter().filter(move |row| !found[table].contains(row));
    ["session", "message", "part"].into_iter().flat_map(of_table).collect()
}

#[test]
fn a_flipped_bit_in_any_field_of_a_header_costs_nothing() {
    for is_checkpointed in [false, true] {
        let killed = Killed::at_work(is_checkpointed);
        let in_header = (0..HEADER).step_by(4);
        let in_frames = [0, killed.frames() - 1].map(start_of).into_iter();
        let in_frame_headers = in_frames.flat_map(|start| (start..start + FRAME_HEADER).step_by(4));
        for field in in_header.chain(in_frame_headers) {
            let sandbox = killed.with_wal(|wal| wal[field + 1] ^= 2).home();

            // With no frame behind it, an error in the last checksum could as well be one in the page's last word.
            let is_ambiguous = field == killed.wal.len() - PAGE - 4;
            let repair = sandbox.run(&REPAIR).success().shown();

            assert!(repair.contains(if is_ambiguous { MAY_BE_MISSING } else { NOTHING_LOST }), "at {field}");
            assert_eq!(sandbox.database().tables(), killed.tables, "at {field}");
        }
    }
}

/// `JANITOR_TEST_ROUNDS=2000 cargo test any_damage` tries more.
#[test]
fn any_damage_to_a_frame_costs_nothing_or_is_reported() {
    let rounds = std::env::var("JANITOR_TEST_ROUNDS").map_or(24, |rounds| rounds.parse().unwrap());
    let states = [Killed::at_work(false), Killed::at_work(true)];
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let (is_checkpointed, kind) = (seed % 2 == 1, seed / 2 % 4);
        let killed = &states[usize::from(is_checkpointed)];
        // Without the index, nothing tells a last frame that is unrecognisable from one that was never written.
        let position = random.usize(..start_of(killed.frames() - 2));
        let length = random.usize(1..PAGE);
        let damaged = killed.with_wal(|wal| match kind {
            0 => wal[position] ^= 1 << random.u8(..8),
            1 => wal[position] ^= 0xff,
            2 => wal[position..position + length].fill(0),
            _ => random.fill(&mut wal[position..position + length]),
        });
        let sandbox = damaged.home();

        let repair = sandbox.run(&REPAIR).success();

        let (text, found) = (repair.shown(), sandbox.database().tables());
        let missing = missing(&killed.tables, &found);
        if is_checkpointed {
            assert!(missing.is_empty(), "seed {seed}: {text}");
        }
        if !text.contains(MAY_BE_MISSING) {
            assert!(found == killed.tables, "seed {seed}: {text}");
        }
        // Two frames hold the rows of two sessions at most, unless they hold the list of all sessions.
        assert!(found["session"].len() + 2 >= killed.tables["session"].len(), "seed {seed}: {text}");
    }
}

#[test]
fn no_command_writes_over_what_lies_behind_a_damaged_frame() {
    let killed = Killed::at_work(true).with_wal(|wal| wal[start_of(12) + 100] ^= 1);
    let sandbox = killed.home();
    let backups = sandbox.outside("backups");
    let diff = sandbox.write(".local/share/opencode/storage/session_diff/ses_late3.json", "[]");

    sandbox.run(&["clean"]).exits_with(1).says("its WAL has committed changes behind a damaged frame");
    sandbox.run(&["backup", backups.to_str().unwrap()]).exits_with(1);
    sandbox.run(&["delete", "--yes", "ses_1"]).exits_with(1);
    sandbox.run(&["relocate", "--yes", "/work/app", "/work/new"]).exits_with(1);
    sandbox.run(&["search", "late 3"]).success().says("ses_late3");

    assert_eq!(kinds(&sandbox), ["damaged-database"]);
    assert!(image(&sandbox) == killed.file && wal_of(&sandbox) == killed.wal && diff.exists());
    assert_snapshot!(sandbox.run(&REPAIR).success().shown());
}

#[test]
fn a_pass_before_a_start_saves_the_files_once_before_the_agent_gets_to_them() {
    let killed = Killed::at_work(false).with_wal(|wal| wal[start_of(12) + 100] ^= 1);
    let behind_run = ["run", "--", env!("CARGO_BIN_EXE_opencode-janitor"), "--version"];

    for command in [&behind_run[..], &["clean", "--best-effort"]] {
        let sandbox = killed.home();
        for _ in 0..2 {
            sandbox.run(command).success().says("both files are saved as");
        }

        let [saved] = &sandbox.ending_in(OWN, ".replaced")[..] else { panic!("not one copy") };
        assert!(fs::read(saved).unwrap() == killed.file);
        assert!(fs::read(&sandbox.ending_in(OWN, ".replaced-wal")[0]).unwrap() == killed.wal);
    }
}

#[test]
fn a_cut_wal_does_not_hide_what_the_file_has_already() {
    let killed = Killed::at_work(true);
    for frames in (1..killed.frames()).step_by(5) {
        let sandbox = killed.with_wal(|wal| wal.truncate(start_of(frames) + 100)).home();

        let text = sandbox.run(&REPAIR).success().shown();

        let found = sandbox.database().tables();
        assert!(missing(&killed.tables, &found).is_empty(), "{frames}: {text}");
        assert!(found == killed.tables || text.contains("ses_0  About 0\n    Kept, but may"), "{frames}: {text}");
    }
}

#[test]
fn a_stale_wal_takes_nothing_back_and_what_it_revives_is_named_and_disarmed() {
    let mut stale = Vec::new();
    let killed = Killed::after(|database, sandbox| {
        let patch = json!({ "type": "patch", "hash": "0", "files": ["/work/app/mine.txt"] });
        database.session("ses_gone", "Deleted", 0.0).message(json!({ "role": "assistant" }), &[patch], None);
        stale = wal_of(sandbox);
        add_sessions(database, 0..4);
        database.execute("UPDATE session SET title = 'Renamed', time_updated = time_updated + 1 WHERE id = 'ses_1'");
        database.execute("DELETE FROM session WHERE id = 'ses_gone'");
        database.rows("PRAGMA wal_checkpoint(TRUNCATE)");
    });
    let sandbox = killed.with_wal(|wal| *wal = stale).home();

    sandbox.run(&["clean"]).exits_with(1).says("its WAL is older than the file");
    assert_snapshot!(sandbox.run(&REPAIR).success().shown());

    assert_eq!(missing(&killed.tables, &sandbox.database().tables()), [""; 0]);
    assert_eq!(sandbox.database().rows("SELECT data -> 'files' FROM part WHERE session_id = 'ses_gone'"), ["[]"]);
}

#[test]
fn an_old_file_under_a_newer_wal_gets_the_rows_of_both() {
    let mut old_file = Vec::new();
    let killed = Killed::after(|database, sandbox| {
        // Closing a descriptor of the file would drop the connection's locks, which nobody else looks at here.
        old_file = image(sandbox);
        add_sessions(database, 0..2);
        database.rows("PRAGMA wal_checkpoint(TRUNCATE)");
        add_sessions(database, 2..3);
    });
    let sandbox = Killed { file: old_file, ..killed.clone() }.home();

    sandbox.run(&REPAIR).success().says(MAY_BE_MISSING);

    let found = sandbox.database().tables();
    let missing = missing(&killed.tables, &found);
    assert!(missing.iter().all(|row| row.contains("late0") || row.contains("late1")), "{missing:?}");
}

#[test]
fn what_the_agent_wrote_over_a_damaged_wal_is_kept_beside_what_it_dropped() {
    let killed = Killed::at_work(false);
    let in_second_transaction = start_of(killed.frames() / 3) + FRAME_HEADER;
    let damaged = killed.with_wal(|wal| wal[in_second_transaction..][..PAGE].fill(7));
    let sandbox = damaged.home();
    let agent = sandbox.database();
    agent.connection.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    agent.execute("BEGIN");
    agent.session("ses_after", "After the damage", 0.0).turn("goes on");
    agent.execute("COMMIT");
    let tables = agent.tables();
    drop(agent);

    // Its index shows that the agent has given up the frames behind its own.
    assert_eq!(kinds(&sandbox), [""; 0]);
    fs::remove_file(sandbox.path(format!("{DB}-shm"))).unwrap();
    sandbox.run(&REPAIR).success().says(MAY_BE_MISSING);

    assert_eq!(missing(&tables, &sandbox.database().tables()), [""; 0]);
    assert!(sandbox.database().session_ids().contains(&"ses_late3".into()));
}

#[test]
fn what_a_kill_or_a_shrinking_leaves_in_a_wal_is_no_damage() {
    let spill = "PRAGMA cache_size = 1; BEGIN; CREATE TABLE scrap AS SELECT zeroblob(200000); ROLLBACK";
    let restart = "CREATE TABLE scrap AS SELECT zeroblob(200000); PRAGMA wal_checkpoint(RESTART)";
    let vacuum = "DELETE FROM part; PRAGMA wal_checkpoint(TRUNCATE); VACUUM";
    let shrink = "PRAGMA auto_vacuum = 2; VACUUM; DELETE FROM part; PRAGMA wal_checkpoint(TRUNCATE)";
    for (number, sql) in [spill, restart, vacuum, shrink].into_iter().enumerate() {
        let killed = Killed::after(|database, _| {
            database.execute(sql);
            database.rows("PRAGMA incremental_vacuum");
            database.execute("UPDATE session SET title = 'Renamed'");
        });
        assert_eq!(kinds(&killed.home()), [""; 0], "{number}");
        assert_eq!(kinds(&Killed { index: None, ..killed }.home()), [""; 0], "{number}, without its index");
    }
    let torn = Killed::at_work(false).with_wal(|wal| wal.truncate(wal.len() - 100));
    assert_eq!(kinds(&torn.home()), [""; 0]);
}

#[test]
fn a_wal_that_has_lost_its_end_is_reported_if_its_index_tells() {
    let killed = Killed::after(|database, _| add_sessions(database, 0..2));

    killed.with_wal(|wal| wal.truncate(wal.len() - FRAME)).home().run(&["doctor"]).says("has lost its end");
}

#[test]
fn a_page_that_missed_its_checkpoint_comes_back_from_the_wal_that_has_started_over() {
    let mut lost_write = (0, Vec::new());
    let mut killed = Killed::after(|database, sandbox| {
        let page = database.number("SELECT rootpage - 1 FROM sqlite_schema WHERE name = 'session'") as usize * PAGE;
        lost_write = (page, image(sandbox)[page..page + PAGE].to_vec());
        add_sessions(database, 0..3);
        database.execute("PRAGMA wal_checkpoint(RESTART); UPDATE project SET name = 'App'");
    });
    let (page, old) = lost_write;
    killed.file[page..page + PAGE].copy_from_slice(&old);
    let sandbox = killed.home();

    sandbox.run(&REPAIR).success().says("ses_late2  Late\n    Back from an older page");

    assert_eq!(sandbox.database().tables(), killed.tables);
}

#[test]
fn a_deleted_session_that_a_lost_write_brings_back_is_named() {
    let sandbox = six_sessions(Generation::V1_15);
    let page = sandbox.database().number("SELECT rootpage - 1 FROM sqlite_schema WHERE name = 'session'") as usize;
    let old = image(&sandbox)[page * PAGE..][..PAGE].to_vec();
    sandbox.database().execute("PRAGMA foreign_keys = ON; DELETE FROM session WHERE id IN ('ses_1', 'ses_5')");
    let with_reused_rowid = sandbox.cloned();
    with_reused_rowid.database().session("ses_new", "New", 0.0).turn("new");
    for sandbox in [&sandbox, &with_reused_rowid] {
        sandbox.damage("session", 0, &old);
    }

    assert_snapshot!(sandbox.run(&REPAIR).success().shown());
    with_reused_rowid.run(&REPAIR).success().says("ses_5  About 5\n    Kept, but may").says("ses_new  Recovered");
}
