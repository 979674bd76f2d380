//! A clock that is wrong. A static binary cannot be given another time, so everything in the home is dated back instead.

use std::fs;

use crate::support::clock::set_clock_ahead;
use crate::support::old_sessions::{OLDER, and, with_old};
use crate::support::transcripts::{Rollout, Transcript};
use crate::support::{ARCHIVE, DATA, Generation};

#[test]
fn a_clock_that_is_ahead_deletes_no_session_and_expires_nothing_in_any_pass() {
    for days in [366, 6 * 365] {
        let sandbox = with_old(Generation::V1_19, &["ses_gone", "ses_old"]);
        sandbox.run(&["delete", "--yes", "ses_gone"]).success();
        let mut files = sandbox.ending_in(ARCHIVE, ".zst");
        files.push(sandbox.write_aged(format!("{DATA}/tool-output/tool_1"), "recent", 1.0));
        for number in [1, 2] {
            files.extend([
                Rollout::new(number).write(&sandbox, 3.0),
                Transcript::new(number).turn("a").write(&sandbox, 3.0),
            ]);
        }
        set_clock_ahead(&sandbox, days);
        let limits = ["--agent=all", "--max-size=1kB", "--archive-max-age=30d", "--archive-max-size=1B"];

        for _ in 0..2 {
            sandbox.run(&and(&OLDER, &limits)).success().says("the clock is a year or more ahead");
        }

        assert_eq!(sandbox.database().session_ids(), ["ses_new", "ses_old"]);
        assert!(files.iter().all(|file| file.exists()));
    }
}

#[test]
fn a_session_written_under_the_wrong_clock_does_not_vouch_for_it() {
    let sandbox = with_old(Generation::V2, &["ses_gone", "ses_old"]);
    sandbox.run(&["delete", "--yes", "ses_gone"]).success();
    set_clock_ahead(&sandbox, 10 * 365);
    sandbox.database().session("ses_since", "", 0.0);
    sandbox.database().session("ses_future", "", -400.0);

    let pass = sandbox.run(&and(&OLDER, &["--archive-max-age=30d"])).success();

    pass.says("the clock is years ahead of the sessions").says("dated in the future");
    assert_eq!((sandbox.database().session_ids().len(), sandbox.ending_in(ARCHIVE, ".zst").len()), (4, 1));
}

#[test]
fn an_agent_that_is_in_use_vouches_for_the_clock_of_one_that_is_not() {
    let sandbox = with_old(Generation::V2, &[]);
    let [older, newer] = [(1, 600.0), (2, 500.0)].map(|(number, days)| Rollout::new(number).write(&sandbox, days));

    sandbox.run(&and(&OLDER, &["--agent=codex"])).success();

    assert!(!older.exists() && newer.exists());
}

#[test]
fn changes_are_undone_in_their_order_although_the_clock_was_set_back_between_them() {
    let sandbox = with_old(Generation::V1_15, &["ses_old"]);
    sandbox.database().resume("ses_old", 10).compact(None);
    let tables = sandbox.database().tables();
    let trim = sandbox.json(&["clean", "--trim-compacted"])["run"].as_str().unwrap().to_owned();
    let ahead = format!("2099{}", &trim[4..]);
    for file in sandbox.ending_in(ARCHIVE, "") {
        let bytes = fs::read(&file).unwrap();
        let bytes = String::from_utf8(bytes.clone()).map_or(bytes, |json| json.replace(&trim, &ahead).into());
        fs::write(file.to_str().unwrap().replace(&trim, &ahead), bytes).unwrap();
        fs::remove_file(file).unwrap();
    }

    let deletion = sandbox.json(&["delete", "--yes", "ses_old"]);
    sandbox.run(&["restore", "--run", &ahead]).success();

    assert!(deletion["run"].as_str().unwrap() > &*ahead);
    assert_eq!(sandbox.database().tables(), tables);
}
