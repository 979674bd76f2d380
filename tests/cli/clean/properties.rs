//! Random session trees, compactions and policies, from a fixed seed.

use std::cell::RefCell;

use proptest::option;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestCaseResult, TestRunner};
use serde_json::json;

use crate::support::events::without_events;
use crate::support::{Database, Generation, Sandbox, actions};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Guard {
    None,
    Shared,
    Workspace,
    Kept,
    Titled,
}

#[derive(Clone, Debug)]
struct Shape {
    parent: Option<usize>,
    project: bool,
    days: u32,
    guard: Guard,
    has_revert: bool,
    /// Each compaction: whether it keeps a tail, and whether it completed.
    compactions: Vec<(bool, bool)>,
}

fn shape() -> impl Strategy<Value = Shape> {
    let guard = prop_oneof![8 => Just(Guard::None), 1 => Just(Guard::Shared), 1 => Just(Guard::Workspace), 1 => Just(Guard::Kept), 1 => Just(Guard::Titled)];
    let compactions = prop::collection::vec((any::<bool>(), prop::bool::weighted(0.7)), 0..3);
    (option::weighted(0.4, 0..10usize), any::<bool>(), 0..100u32, guard, prop::bool::weighted(0.15), compactions)
        .prop_map(|(parent, project, days, guard, has_revert, compactions)| Shape {
            parent,
            project,
            days,
            guard,
            has_revert,
            compactions,
        })
}

fn flags() -> impl Strategy<Value = Vec<String>> {
    let age = |flag: &'static str| option::of((1..80u32).prop_map(move |days| format!("{flag}={days}d")));
    let switch = |flag: &'static str| option::of(Just(flag.to_owned()));
    let rules =
        [switch("--trim-compacted"), switch("--max-diff-size=1kB"), switch("--drop-imported"), switch("--events=keep")];
    (
        age("--older-than"),
        age("--subagents-older-than"),
        option::weighted(0.25, Just("--max-size=1kB".to_owned())),
        rules,
    )
        .prop_map(|(old, subagents, budget, rules)| {
            [old, subagents, budget].into_iter().chain(rules).flatten().collect()
        })
}

fn id(index: usize) -> String {
    format!("ses_{index}")
}

/// Builds the home, and returns for each session the first message that resume reads, if it does not read all.
fn build(sandbox: &Sandbox, generation: Generation, shapes: &[Shape]) -> Vec<Option<String>> {
    let database = sandbox.create_database(generation);
    let build_one = |(index, shape): (usize, &Shape)| {
        let session = database.session(
            &id(index),
            if shape.guard == Guard::Titled { "Precious" } else { "Plain" },
            f64::from(shape.days) + 0.5 + index as f64 / 100.0,
        );
        session.set("project_id", if shape.project { "app" } else { "site" });
        // Parents may be missing, and may form cycles.
        shape.parent.map(|parent| session.set("parent_id", &id(parent)));
        (shape.guard == Guard::Shared).then(|| session.set("share_url", "x"));
        (shape.guard == Guard::Workspace).then(|| session.set("workspace_id", "x"));
        shape.has_revert.then(|| session.set("revert", "{}"));
        let mut start = None;
        for &(has_tail, is_completed) in &shape.compactions {
            session.message(json!({ "role": "user", "summary": { "diffs": ["x".repeat(2000)] } }), &[], None);
            let tail = session.turns(2).pop().filter(|_| has_tail);
            if is_completed {
                let marker = session.compact(tail.as_deref());
                start = tail.or(Some(marker));
            } else {
                session.compaction(tail.as_deref(), json!({ "error": {} }), json!({ "status": "failed" }));
            }
        }
        session.turns(1);
        start.filter(|_| !shape.has_revert)
    };
    shapes.iter().enumerate().map(build_one).collect()
}

/// How many sessions the passes have deleted, or taken each of these from, by the database and not by their reports.
#[derive(Debug, Default)]
struct Removed {
    sessions: usize,
    histories: usize,
    diffs: usize,
    events: usize,
}

/// How many stored patches and how many events the session has.
fn diffs_and_events(database: &Database, session: &str) -> (i64, i64) {
    let count = |table: &str, condition: String| {
        if !database.connection.table_exists(Some("main"), table).unwrap() {
            return 0;
        }
        database.number(&format!("SELECT count(*) FROM {table} WHERE {condition}"))
    };
    (
        count("message", format!("session_id = '{session}' AND data LIKE '%xxxxx%'")),
        count("event", format!("aggregate_id = '{session}'")),
    )
}

#[test]
fn a_pass_spares_the_protected_equals_its_dry_run_is_final_and_can_be_undone() {
    let config = ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..ProptestConfig::default()
    };
    let cases = (prop::sample::select(Generation::ALL.to_vec()), prop::collection::vec(shape(), 1..9), flags());
    let removed = RefCell::new(Removed::default());

    let result = TestRunner::new(config)
        .run(&cases, |(generation, shapes, flags)| check_pass(generation, &shapes, flags, &mut removed.borrow_mut()));

    result.unwrap_or_else(|failure| panic!("{failure}"));
    // Passes that removed nothing would have every property.
    let removed = removed.into_inner();
    let counts = [removed.sessions, removed.histories, removed.diffs, removed.events];
    assert!(counts.iter().all(|&count| count >= 5), "too little was removed: {removed:?}");
}

fn check_pass(
    generation: Generation,
    shapes: &[Shape],
    mut flags: Vec<String>,
    removed: &mut Removed,
) -> TestCaseResult {
    let sandbox = Sandbox::new();
    let starts = build(&sandbox, generation, shapes);
    flags.extend(
        (0..shapes.len())
            .filter(|&index| shapes[index].guard == Guard::Kept)
            .map(|index| format!("--keep={}", id(index))),
    );
    let clean: Vec<&str> =
        ["clean", "--keep-title=prec*"].into_iter().chain(flags.iter().map(String::as_str)).collect();
    let tables = sandbox.database().tables();
    let messages: Vec<_> = (0..shapes.len()).map(|index| sandbox.database().message_ids(&id(index))).collect();
    let counts: Vec<_> = (0..shapes.len()).map(|index| diffs_and_events(&sandbox.database(), &id(index))).collect();

    let preview = sandbox.json(&[&clean[..], &["--dry-run"]].concat());
    let pass = sandbox.json(&clean);

    prop_assert_eq!(actions(&pass), actions(&preview));
    prop_assert!(pass["actions"].as_array().unwrap().iter().all(|action| action["outcome"] == "done"));
    let database = sandbox.database();
    database.tables();
    let left = database.session_ids();
    for (index, shape) in shapes.iter().enumerate() {
        if !left.contains(&id(index)) {
            prop_assert_eq!(shape.guard, Guard::None);
            prop_assert!(
                !(0..shapes.len()).any(|child| shapes[child].parent == Some(index) && left.contains(&id(child)))
            );
            removed.sessions += 1;
            continue;
        }
        let deletion = format!("delete-session {}", id(index));
        prop_assert!(!actions(&pass).contains(&deletion));
        let (now, whole) = (database.message_ids(&id(index)), &messages[index]);
        let read: Vec<_> =
            whole.iter().skip_while(|id| starts[index].as_ref().is_some_and(|start| start != *id)).cloned().collect();
        let may_be_trimmed =
            clean.contains(&"--trim-compacted") && ![Guard::Kept, Guard::Titled].contains(&shape.guard);
        prop_assert!(now == *whole || (may_be_trimmed && now == read));
        if now == *whole {
            let ((diffs, events), (diffs_before, events_before)) =
                (diffs_and_events(&database, &id(index)), counts[index]);
            removed.diffs += usize::from(diffs < diffs_before);
            removed.events += usize::from(events < events_before);
        } else {
            removed.histories += 1;
        }
    }
    for project in [true, false] {
        let mut roots = (0..shapes.len())
            .filter(|&index| shapes[index].project == project && shapes[index].parent.is_none())
            .peekable();
        prop_assert!(roots.peek().is_none() || roots.any(|index| left.contains(&id(index))));
    }
    drop(database);

    prop_assert_eq!(actions(&sandbox.json(&clean)), [""; 0]);

    if pass["archived_bytes"] != 0 {
        sandbox.run(&["restore", "--run", pass["run"].as_str().unwrap()]).success();
    }
    prop_assert_eq!(without_events(sandbox.database().tables()), without_events(tables));
    Ok(())
}
