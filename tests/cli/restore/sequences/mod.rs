//! Random sequences of work, cleaning, backups, damage, upgrades and restores.
//!
//! After each step, all that was ever written is in the database, is on offer in the archive, or has been reported as
//! lost. `SEQUENCE_SEEDS` says how many sequences to play, and `SEQUENCE_FIRST_SEED` where to start.

mod offers;
mod opencode;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde_json::json;

use self::opencode::{Marks, OpenCode, is_2x, marks_in, marks_of};
use crate::support::damage::{PAGE, each};
use crate::support::family::listed;
use crate::support::{DB, Database, Generation, OWN, Output, Sandbox, system};

const STEPS: usize = 20;
const SESSIONS: [&str; 2] = ["ses_a", "ses_b"];
const GENERATIONS: [Generation; 4] = [Generation::V1_3, Generation::V1_19, Generation::V1_19, Generation::V2];

/// How often each kind of step has had an effect.
type Tally = BTreeMap<&'static str, usize>;

fn number_from(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |text| text.parse().expect("a number"))
}

#[test]
fn no_sequence_hides_content() {
    let first_seed = number_from("SEQUENCE_FIRST_SEED", 0);
    let count = number_from("SEQUENCE_SEEDS", 8);
    let mut tally = Tally::new();
    let mut failed = Vec::new();

    for seed in first_seed..first_seed + count {
        let mut sequence = Sequence::new(seed, &mut tally);
        if catch_unwind(AssertUnwindSafe(|| sequence.play())).is_err() {
            println!("seed {seed} failed after:\n  {}", sequence.log.join("\n  "));
            failed.push(seed);
        }
    }

    println!("{count} sequences, {} failed; steps with an effect: {tally:?}", failed.len());
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    // Sequences in which nothing is removed or lost would pass too.
    let kinds = ["trim", "strip", "delete", "restore", "restore --backup", "repair", "upgrade"];
    assert!(count < 8 || kinds.iter().all(|kind| tally.contains_key(kind)), "too little has happened: {tally:?}");
}

/// Damage takes a prompt's text from the 1.x tables after 2.x has imported it, and then its image is restored.
#[test]
fn a_damaged_old_copy_does_not_replace_an_imported_message() {
    Sequence::new(18, &mut Tally::new()).play();
}

/// A backup of 1.x is damaged and upgraded, and 2.x then has emptier messages than the archive.
#[test]
fn a_message_that_was_imported_from_damaged_rows_gives_way_to_the_archived_one() {
    Sequence::new(106, &mut Tally::new()).play();
}

/// A backup has a prompt as two earlier passes left it, and a third pass has archived it since.
#[test]
fn attachments_come_back_into_a_backup_from_between_their_removals() {
    Sequence::new(134, &mut Tally::new()).play();
}

/// A backup of 1.x is upgraded again, and only the entry from before the first upgrade fits its prompt.
#[test]
fn a_row_that_an_older_entry_mends_is_not_reported_as_changed() {
    Sequence::new(214, &mut Tally::new()).play();
}

/// A session is trimmed after an upgrade, is deleted from a backup of 1.x, and comes back converted after a second one.
#[test]
fn trimmed_old_copies_come_back_with_a_session_to_belong_to() {
    Sequence::new(420, &mut Tally::new()).play();
}

struct Sequence<'a> {
    sandbox: Sandbox,
    random: Rng,
    opencode: OpenCode,
    /// All that was written, and has not been reported as lost.
    expected: Marks,
    backups: Vec<PathBuf>,
    log: Vec<String>,
    tally: &'a mut Tally,
}

impl<'a> Sequence<'a> {
    fn new(seed: u64, tally: &'a mut Tally) -> Self {
        let (sandbox, random, opencode) = (Sandbox::new(), Rng::with_seed(seed), OpenCode::new());
        Self { sandbox, random, opencode, expected: Marks::new(), backups: Vec::new(), log: Vec::new(), tally }
    }

    fn play(&mut self) {
        let generation = self.random.choice(GENERATIONS).unwrap();
        self.log.push(format!("{generation:?}"));
        self.sandbox.create_database(generation);
        for session in SESSIONS {
            self.work(session);
        }
        for _ in 0..STEPS {
            let before = self.live();
            let kind = self.step();
            self.check();
            if self.live() != before || kind == "upgrade" {
                *self.tally.entry(kind).or_default() += 1;
            }
        }
        // What is on offer has to come back. A database of 2.x can take all of it.
        self.upgrade();
        for session in listed(&self.sandbox, &["--archived"]) {
            self.restore_session(&session);
            self.check();
        }
    }

    fn step(&mut self) -> &'static str {
        let session = self.random.choice(SESSIONS).unwrap();
        match self.random.u32(..25) {
            0..6 => self.work(session),
            6..9 => self.clean("trim", "--trim-compacted"),
            9 => self.clean("strip", "--max-attachment-size=5kB"),
            10 => self.clean("strip", "--max-attachment-size=1kB"),
            11..14 => self.delete(session),
            14..16 => self.back_up(),
            16..18 => self.restore_backup(),
            18..20 => self.damage(),
            20 => self.upgrade(),
            21 => self.restore_run(),
            _ => self.restore_session(session),
        }
    }

    fn run(&mut self, arguments: &[&str]) -> Output {
        let output = self.sandbox.run(&[&["--json"], arguments].concat());
        self.log.push(format!("{} (exit {})", arguments.join(" "), output.status));
        output
    }

    fn live(&self) -> Marks {
        marks_of(&self.sandbox.database())
    }

    /// Whether the mark was reported as lost from the tables of 2.x, and is in those of 1.x. An entry of 2.x has that
    /// old copy too, and puts it back where it was.
    fn is_left_in_old_copy(&self, mark: u32) -> bool {
        let database = self.sandbox.database();
        let has_old_tables = database.connection.table_exists(Some("main"), "part").unwrap();
        let sql = format!("SELECT count(*) FROM part WHERE data LIKE '%MARK{mark}END%'");
        !self.expected.contains_key(&mark) && has_old_tables && database.number(&sql) > 0
    }

    fn check(&self) {
        let database = self.sandbox.database();
        assert_eq!(database.rows("PRAGMA quick_check"), ["ok"]);
        assert_eq!(database.rows("PRAGMA foreign_key_check"), [""; 0]);
        let live = marks_of(&database);
        let offers = offers::read(&self.sandbox);
        // What the archive has is never lost, whatever a repair has reported.
        for (mark, session) in self.expected.iter().chain(&offers.archived) {
            let is_there =
                live.contains_key(mark) || offers.on_offer.contains_key(mark) || self.is_left_in_old_copy(*mark);
            assert!(is_there, "{mark} of {session} is hidden");
        }
        if is_2x(&database) {
            let texts = "data ->> 'text', data ->> 'files', data ->> 'content'";
            for session in SESSIONS {
                let sql = format!("SELECT {texts} FROM session_message WHERE session_id = '{session}' ORDER BY seq");
                let marks = marks_in(&database.rows(&sql).concat());
                assert!(marks.is_sorted_by(|a, b| a < b), "{session} is out of order or has doubles: {marks:?}");
            }
        }
    }

    fn work(&mut self, session: &str) -> &'static str {
        let before = self.live();
        let database = self.sandbox.database();
        self.opencode.open(&database, session);
        let images: &[usize] = if self.random.bool() { &[9000, 2000] } else { &[] };
        self.opencode.turn(&database, session, images);
        if self.random.bool() {
            self.opencode.compact(&database, session);
            self.opencode.turn(&database, session, &[]);
        }
        let mut written = marks_of(&database);
        written.retain(|mark, _| !before.contains_key(mark));
        self.log.push(format!("work in {session}: {:?}", written.keys()));
        self.expected.extend(written);
        "work"
    }

    fn clean(&mut self, kind: &'static str, rule: &str) -> &'static str {
        self.sandbox.forget_recent_restores();
        self.run(&["clean", rule]).success();
        kind
    }

    fn delete(&mut self, session: &str) -> &'static str {
        if self.sandbox.database().session_ids().iter().any(|id| id == session) {
            self.run(&["delete", "--yes", session]).success();
        }
        "delete"
    }

    fn back_up(&mut self) -> &'static str {
        let folder = format!("backups{}", self.backups.len());
        let made = self.run(&["backup", &folder]).success().json();
        self.backups.push(self.sandbox.outside(each(&made["backups"], "file")[0]));
        "backup"
    }

    fn restore_backup(&mut self) -> &'static str {
        let Some(backup) = self.random.choice(self.backups.clone()) else { return self.back_up() };
        let before = self.live();
        let replaced = self.run(&["restore", "--backup", backup.to_str().unwrap()]).success().json();
        // The report names the file that has the work since the backup.
        let saved = marks_of(&Database::open(Path::new(replaced["replaced_copy"].as_str().unwrap())));
        assert_eq!(saved, before);
        self.write_off(&before, |_| true);
        "restore --backup"
    }

    /// Zeroes a page that has conversations, and then repairs the database or puts a backup in its place.
    fn damage(&mut self) -> &'static str {
        let before = self.live();
        let tables = "'session', 'message', 'part', 'session_v2', 'session_message'";
        let sql =
            format!("SELECT name, pageno FROM dbstat WHERE name IN ({tables}) AND pagetype = 'leaf' AND ncell > 0");
        let Some(page) = self.random.choice(self.sandbox.database().rows(&sql)) else { return "nothing" };
        self.log.push(format!("damage {page}"));
        let number: u64 = page.split_once('|').unwrap().1.parse().unwrap();
        system::write_at(&self.sandbox.path(DB), &[0; PAGE], (number - 1) * PAGE as u64);

        if self.random.u32(..4) == 0
            && let Some(backup) = self.random.choice(self.backups.clone())
        {
            let replaced = self.run(&["restore", "--backup", backup.to_str().unwrap()]).success().json();
            assert!(Path::new(replaced["replaced_copy"].as_str().unwrap()).exists());
            self.write_off(&before, |_| true);
            return "restore --backup";
        }
        let output = self.run(&["doctor", "--repair"]);
        let report = output.json();
        let repair = report["repairs"].get(0).unwrap_or_else(|| panic!("nothing was repaired: {output}"));
        let losses = repair["sessions"].as_array().unwrap().iter().filter(|session| session["lost"] != json!({}));
        // Rows whose session is not known are listed under an empty id.
        let with_losses: Vec<&str> = losses.map(|session| session["id"].as_str().unwrap()).collect();
        let is_open_ended = repair["uncounted"] != json!([]) || with_losses.contains(&"");
        self.write_off(&before, |session| is_open_ended || with_losses.contains(&session));
        "repair"
    }

    /// No longer expects what the database had `before` and has now lost, in the sessions that were reported.
    fn write_off(&mut self, before: &Marks, was_reported: impl Fn(&str) -> bool) {
        let live = self.live();
        for (mark, session) in before {
            if !live.contains_key(mark) && was_reported(session) {
                self.expected.remove(mark);
            }
        }
    }

    fn upgrade(&mut self) -> &'static str {
        if is_2x(&self.sandbox.database()) {
            return "nothing";
        }
        self.log.push("upgrade".into());
        opencode::upgrade(&self.sandbox);
        "upgrade"
    }

    /// A run may build on an earlier one that stays as it is, so its restore may fail.
    fn restore_run(&mut self) -> &'static str {
        let volumes = self.sandbox.names(format!("{OWN}/archive"));
        if let Some(volume) = self.random.choice(&volumes) {
            let output = self.run(&["restore", "--run", volume.split('.').next().unwrap()]);
            assert!([0, 1].contains(&output.status), "{output}");
        }
        "restore --run"
    }

    fn restore_session(&mut self, session: &str) -> &'static str {
        let offers = offers::read(&self.sandbox);
        let mut offered = offers.on_offer;
        offered.retain(|_, owner| owner == session);
        if offered.is_empty() {
            return "nothing";
        }
        let output = self.run(&["restore", session]);
        let live = self.live();
        let is_back = |mark: &u32| live.contains_key(mark) || self.is_left_in_old_copy(*mark);
        let missing: Vec<&u32> = offered.keys().filter(|mark| !is_back(mark)).collect();
        if output.status == 0 {
            assert!(missing.is_empty(), "it is reported as restored without {missing:?}");
            assert!(!listed(&self.sandbox, &["--archived"]).contains(&session.to_owned()), "it is still on offer");
            return "restore";
        }
        // Only what has no place in this database may stay behind: rows of 2.x in a backup of 1.x, or pieces of a
        // session or a message that was lost and never archived.
        let output = output.exits_with(1);
        let is_of_later_generation = !is_2x(&self.sandbox.database()) && output.stdout.contains("would not read");
        let is_session_lost =
            output.stdout.contains("the rest of the session is no longer") && !offers.deleted.contains(session);
        let is_message_lost = output.stdout.contains("not all is back")
            && missing.iter().all(|mark| !offers.in_whole_messages.contains_key(mark));
        assert!(
            is_of_later_generation || is_session_lost || is_message_lost,
            "{missing:?} did not come back: {output}"
        );
        "failed restore"
    }
}
