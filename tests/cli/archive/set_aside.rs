//! The archive's limits also hold for replaced databases, and for what a killed backup has left.

use std::path::{Path, PathBuf};

use crate::support::damage::zero_leaf;
use crate::support::{ARCHIVE, DAY, DB, Generation, OWN, Sandbox, now};

const MONTH: [&str; 3] = ["clean", "--archive-max-age", "30d"];

fn in_use() -> Sandbox {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V1_19);
    database.session("ses_old", "", 100.0).turn("Long ago");
    database.session("ses_new", "", 0.0).turn("Today");
    drop(database);
    sandbox
}

/// Writes a file of this size as a run would have named it so many days ago.
fn saved(sandbox: &Sandbox, folder: impl AsRef<Path>, ending: &str, days: i64, bytes: usize) -> PathBuf {
    let day = jiff::Timestamp::from_millisecond(now() - days * DAY).unwrap().strftime("%Y%m%d");
    let name = format!("opencode.db.{day}-000000-000.{ending}");
    sandbox.write_aged(folder.as_ref().join(name), vec![1; bytes], days as f64)
}

#[test]
fn a_replaced_database_stays_until_a_limit_takes_it_with_its_wal() {
    let sandbox = in_use();
    let old = ["replaced", "replaced-wal"].map(|ending| saved(&sandbox, OWN, ending, 200, 10));
    let wal_of_a_killed_repair = saved(&sandbox, OWN, "replaced-wal", 100, 10);
    let staying = [("replaced", 20), ("backup", 200), ("replaced.mine", 200)];
    let staying = staying.map(|(ending, days)| saved(&sandbox, OWN, ending, days, 10));

    sandbox.run(&["clean"]).success();
    sandbox.run(&[&MONTH[..], &["--dry-run"]].concat()).success();
    assert!(old.iter().all(|file| file.exists()));
    sandbox.run(&MONTH).success();

    assert!(!old.iter().any(|file| file.exists()) && !wal_of_a_killed_repair.exists());
    assert!(staying.iter().all(|file| file.exists()));
}

#[test]
fn one_that_does_not_fit_goes_and_pushes_no_volume_out() {
    let sandbox = in_use();
    sandbox.run(&["clean", "--older-than", "90d"]).success();
    sandbox.age(ARCHIVE, 10.0);
    let fitting = saved(&sandbox, OWN, "replaced", 5, 100_000);
    let too_large = saved(&sandbox, OWN, "replaced", 3, 2_000_000);
    let from_today = saved(&sandbox, OWN, "replaced", 0, 2_000_000);

    sandbox.run(&["clean", "--archive-max-size", "1MB"]).success().says("--archive-max-size");

    assert_eq!([fitting, too_large, from_today].map(|file| file.exists()), [true, false, true]);
    sandbox.run(&["restore", "ses_old"]).success();
}

#[test]
fn one_stays_while_the_database_is_damaged_missing_or_new() {
    let harms: [fn(&Sandbox); 4] = [
        |sandbox| zero_leaf(sandbox, "part", "Today"),
        |sandbox| std::fs::remove_file(sandbox.path(DB)).unwrap(),
        |sandbox| sandbox.database().execute("DELETE FROM session"),
        |sandbox| {
            std::fs::remove_file(sandbox.path(DB)).unwrap();
            sandbox.create_database(Generation::V1_19).session("ses_first", "", 0.0).turn("Where is my work?");
        },
    ];
    for harm in harms {
        let sandbox = in_use();
        let copy = saved(&sandbox, OWN, "replaced", 3, 0);
        sandbox.write_aged(&copy, std::fs::read(sandbox.path(DB)).unwrap(), 3.0);
        harm(&sandbox);

        for mode in [&["--dry-run"][..], &[]] {
            sandbox.run(&[&["clean", "--archive-max-size=1kB"], mode].concat()).says("may be the only good copy");
        }

        assert!(copy.exists());
    }
}

#[test]
fn one_that_the_user_has_open_stays() {
    let sandbox = in_use();
    let copy = saved(&sandbox, OWN, "replaced", 200, 10);
    let reader = std::fs::File::open(&copy).unwrap();
    #[cfg(unix)]
    crate::support::system::lock_byte(&reader, 0, true);

    sandbox.run(&MONTH).exits_with(75);

    assert!(copy.exists());
    drop(reader);
}

#[test]
fn in_a_backup_folder_only_this_homes_copy_and_the_remains_of_a_backup_go() {
    let sandbox = in_use();
    let folder = sandbox.outside("backups");
    sandbox.damage("session", 0, &[0xff; 8]);
    sandbox.run(&["doctor", "--repair", "--backup-dir", folder.to_str().unwrap()]);
    let [ours] = &sandbox.ending_in(&folder, ".replaced")[..] else { panic!("the repair has saved no copy") };
    let of_another_home = saved(&sandbox, &folder, "replaced", 200, 10);
    let unfinished = sandbox.write_aged(folder.join(".janitor-draft-0123456789abcdef"), "half", 2.0);

    sandbox.run(&MONTH).success();
    assert!(ours.exists() && !unfinished.exists());

    // On a system that cannot tell whether a file is open, one that was written today has to wait.
    sandbox.age(ours, 2.0);
    std::thread::sleep(std::time::Duration::from_millis(1100));
    sandbox.run(&["clean", "--archive-max-age", "1s"]).success();
    assert!(!ours.exists() && of_another_home.exists());
}

#[cfg(unix)]
#[test]
fn so_do_the_remains_of_a_first_repair_that_was_cut_off_while_it_saved_the_database() {
    let sandbox = in_use();
    let folder = sandbox.outside("backups");
    // The free pages make the saved copy larger than the shell allows below, and leave the working copy small.
    sandbox.database().execute("CREATE TABLE padding AS SELECT zeroblob(8000000); DROP TABLE padding");
    sandbox.damage("session", 0, &[0xff; 8]);
    let mut repair = sandbox.bare_command("/bin/sh");
    repair.args(["-c", r#"ulimit -c 0; ulimit -f 4000; "$@""#, "sh", crate::support::BINARY, "doctor", "--repair"]);
    sandbox.output_of(repair.arg("--home").arg(sandbox.home()).arg("--backup-dir").arg(&folder));
    assert!(folder.is_dir() && sandbox.ending_in(&folder, ".replaced").is_empty());
    let unfinished = sandbox.write_aged(folder.join(".janitor-draft-0123456789abcdef"), "half", 2.0);

    sandbox.run(&MONTH);

    assert!(!unfinished.exists());
}
