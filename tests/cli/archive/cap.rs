//! `--archive-max-size` costs little more of the archive than it has to.

use crate::support::{ARCHIVE, Generation, Sandbox};

/// Sessions of these sizes, from the newest on and all older than 100 days. Their text compresses only to a half.
fn with_sessions(kilobytes: &[u64]) -> Sandbox {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V2);
    database.session("ses_new", "", 0.0).turn("Today");
    for (number, size) in (0..).zip(kilobytes) {
        let words = (0..size * 1000 / 16).map(|word| xxhash_rust::xxh3::xxh3_64_with_seed(&word.to_le_bytes(), number));
        let text: String = words.map(|word| format!("{word:016x}")).collect();
        database.session(&format!("ses_{number:02}"), "", 100.0 + number as f64).turn(&text);
    }
    sandbox
}

#[test]
fn of_a_pass_that_overfills_it_the_newest_sessions_stay() {
    let sandbox = with_sessions(&[200; 20]);
    sandbox.run(&["clean", "--older-than=90d", "--archive-max-size=1MB"]).success();
    sandbox.age(ARCHIVE, 2.0);

    sandbox.run(&["clean", "--archive-max-size=1MB"]).success().says("Old archives");

    sandbox.run(&["restore", "ses_00", "ses_03"]).success();
    sandbox.run(&["restore", "ses_19"]).exits_with(1).says("it has expired");
}

#[test]
fn a_session_that_is_larger_than_it_takes_no_older_volume_along() {
    let sandbox = with_sessions(&[1000, 20]);
    for session in ["ses_01", "ses_00"] {
        sandbox.run(&["delete", "--yes", session]).success();
    }
    sandbox.age(ARCHIVE, 2.0);

    sandbox.run(&["clean", "--archive-max-size=300kB"]).success().says("Old archives");

    sandbox.run(&["restore", "ses_01"]).success();
    sandbox.run(&["restore", "ses_00"]).exits_with(1).says("it has expired");
}
