//! The `index.lock` of a killed git stops all snapshots of a project, so a pass removes it.

use super::*;

/// Snapshots stay on, and the store has a lock of this age in each of its two layouts.
fn with_locks(days: f64) -> (Sandbox, [String; 2]) {
    let sandbox = with_a_turn(Generation::V1_19, 3.0);
    sandbox.write(CONFIG, r#"{"snapshot": true}"#);
    let locks = [format!("{}/{TREE}/index.lock", store("app")), store("app") + "/index.lock"];
    for lock in &locks {
        sandbox.write_aged(lock, "", days);
        sandbox.write_aged(lock.replace(".lock", ""), "DIRC", 3.0);
    }
    (sandbox, locks)
}

#[test]
fn a_stale_lock_goes_and_its_index_stays() {
    let (sandbox, locks) = with_locks(3.0);

    let pass = sandbox.json(&["clean", "--skip=database"]);

    assert_eq!(actions(&pass), locks.clone().map(|lock| format!("remove {lock}")));
    for lock in locks {
        assert!(!sandbox.has(&lock));
        assert_eq!(sandbox.read(lock.replace(".lock", "")), "DIRC");
    }
}

#[test]
fn a_lock_stays_while_git_may_still_hold_it() {
    let (sandbox, locks) = with_locks(0.03);
    sandbox.run(&["clean"]).success();
    assert!(locks.iter().all(|lock| sandbox.has(lock)));

    let (sandbox, locks) = with_locks(3.0);
    let agent = sandbox.database();
    agent.session("ses_now", "", 0.0);
    sandbox.run(&["clean"]).exits_with(75);
    assert!(locks.iter().all(|lock| sandbox.has(lock)));
}

#[test]
fn a_lock_does_not_prolong_a_store_whose_snapshots_are_off() {
    let sandbox = with_a_turn(Generation::V1_19, 3.0);
    let lock = store("app") + "/index.lock";
    sandbox.write_aged(&lock, "", 3.0);

    sandbox.run(&["clean"]).success();
    assert!(sandbox.has(&lock));

    sandbox.run(&ENABLE).success();
    assert!(!sandbox.has(&lock));
}
