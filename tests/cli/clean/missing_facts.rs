//! Random homes from a fixed seed, each cleaned with full knowledge and then once with each input of the survey spoiled.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use fastrand::Rng;
use rusqlite::Connection;
use serde_json::json;

use crate::support::clock::set_clock_ahead;
use crate::support::transcripts::{Rollout, uuid};
use crate::support::{ARCHIVE, DATA, Database, Generation, OWN, PINS, Sandbox};

const HOMES: u64 = 6;
const SECOND: &str = ".local/share/opencode/opencode-dev.db";
const STATE: &str = ".codex/state_5.sqlite";
const PASS: [&str; 6] =
    ["clean", "--json", "--agent=opencode,codex", "--older-than=90d", "--trim-compacted", "--archive-max-age=60d"];

/// For each input, things that stay only because of what it says, and things that go.
fn home(dice: &mut Rng) -> Sandbox {
    let sandbox = Sandbox::new();
    let generation = dice.choice([Generation::V1_15, Generation::V1_19, Generation::V2]).unwrap();
    let database = sandbox.create_database(generation);
    let (mut pins, mut restored, mut subagents) = (Vec::new(), vec!["restore".to_owned()], Vec::new());
    database.session("ses_new", "", 0.0).turns(1);
    for number in 0..dice.usize(6..10) {
        let id = format!("ses_{number}");
        let days = if number < 4 || dice.bool() { dice.u32(100..300) } else { dice.u32(2..80) };
        let session = database.session(&id, "", days.into());
        session.turns(2);
        session.compact(None);
        match if number < 4 { number } else { dice.usize(..6) } {
            0 => pins.push(id),
            1 => restored.push(id),
            2 => {
                subagents.push(format!("{id}sub"));
                database.session(&format!("{id}sub"), "", 10.0).set("parent_id", &id).turns(1);
            }
            _ => {}
        }
    }
    drop(database);
    sandbox.write(PINS, json!({ "pinned": pins }).to_string());
    for ids in [&restored[1..], &subagents] {
        sandbox.output_of(sandbox.command(&["delete", "--yes"]).args(ids)).success();
    }
    sandbox.output_of(sandbox.command(&[]).args(restored)).success();
    Database::create(&sandbox.path(SECOND), generation)
        .session("ses_second", "", 1.0)
        .set("version", "0.0.0-dev-202601051200")
        .set("project_id", "second");
    for (project, session) in [("app", "ses_new"), ("second", "ses_second"), ("nobody", "ses_nobody")] {
        sandbox.write(format!("{DATA}/snapshot/{project}/HEAD"), "ref");
        sandbox.write_aged(format!("{DATA}/storage/session_diff/{session}.json"), "[]", 100.0);
        sandbox.write_aged(format!("{DATA}/tool-output/tool_{project}"), "x", dice.choice([1.0, 30.0]).unwrap());
    }
    sandbox.age(format!("{DATA}/snapshot"), 100.0);
    sandbox.write(".codex/installation_id", "1");
    let state = Connection::open(sandbox.path(STATE)).unwrap();
    state.execute_batch("CREATE TABLE threads (id TEXT PRIMARY KEY, is_pinned)").unwrap();
    for (number, days) in [0.0, 200.0, 200.0, dice.u32(1..200).into()].into_iter().enumerate() {
        Rollout::new(number as u32).write(&sandbox, days);
        state.execute("INSERT INTO threads VALUES (?1, ?2)", (uuid(number as u32), number == 1)).unwrap();
    }
    sandbox
}

/// Cuts the file short, fills it with noise, or puts a link to nowhere in its place.
fn spoil(file: &Path, dice: &mut Rng) {
    let bytes = fs::read(file).unwrap();
    match dice.u8(..3) {
        0 => fs::write(file, &bytes[..dice.usize(..bytes.len().min(90))]).unwrap(),
        #[cfg(unix)]
        1 => fs::remove_file(file).and_then(|()| std::os::unix::fs::symlink("/not/mounted", file)).unwrap(),
        _ => fs::write(file, Vec::from_iter(bytes.iter().map(|_| dice.u8(..)))).unwrap(),
    }
}

fn spoil_or_remove(file: &Path, dice: &mut Rng) {
    if dice.bool() { spoil(file, dice) } else { fs::remove_file(file).unwrap() }
}

type Spoiler = fn(&Sandbox, &mut Rng);

const INPUTS: [(&str, Spoiler); 7] = [
    ("pins", |home, dice| spoil(&home.path(PINS), dice)),
    ("state database", |home, dice| spoil_or_remove(&home.path(STATE), dice)),
    ("memory", |home, dice| spoil_or_remove(&home.path(OWN).join("memory.json"), dice)),
    ("catalogue", |home, dice| home.ending_in(ARCHIVE, ".json").iter().for_each(|file| spoil_or_remove(file, dice))),
    ("index page", |home, dice| {
        let sql = "SELECT name FROM sqlite_schema WHERE type = 'index' AND tbl_name IN ('session', 'session_v2', 'message', 'session_message')";
        let index = dice.choice(home.database().rows(sql)).unwrap();
        home.damage(&index, 3, &[0, dice.u8(..2)]);
    }),
    ("second database", |home, dice| spoil(&home.path(SECOND), dice)),
    ("clock", |home, dice| set_clock_ahead(home, dice.i64(365..4000))),
];

/// The sessions that a pass changed, and the files that it removed as they are seen on the disk.
fn removed_by_a_pass(home: &Sandbox) -> BTreeSet<String> {
    let files = home.files();
    let mut removed = BTreeSet::new();
    // What the first pass does must not mislead the second.
    for _ in 0..2 {
        let pass = home.run(&PASS).json();
        for action in pass["actions"].as_array().unwrap().iter().filter(|action| action["outcome"] == "done") {
            let target = action["target"].as_str().unwrap();
            removed.extend(action["title"].is_string().then(|| format!("changed {target}")));
            removed.extend((action["kind"] == "delete-session").then(|| format!("deleted {target}")));
        }
    }
    removed.extend(files.keys().filter(|file| !home.has(file)).map(|file| file.display().to_string()));
    removed
}

#[test]
fn without_a_fact_a_pass_removes_nothing_that_it_would_keep_with_it() {
    let mut removed_without = [0; INPUTS.len()];
    for seed in 0..HOMES {
        let dice = &mut Rng::with_seed(seed);
        let template = home(dice);
        let with_full_knowledge = removed_by_a_pass(&template.cloned());
        assert!(with_full_knowledge.contains("deleted ses_3"), "seed {seed}: {with_full_knowledge:?}");
        for ((input, spoil), count) in INPUTS.iter().zip(&mut removed_without) {
            let home = template.cloned();
            spoil(&home, dice);

            let removed = removed_by_a_pass(&home);

            let lost = Vec::from_iter(removed.difference(&with_full_knowledge));
            assert!(lost.is_empty(), "seed {seed}: without the {input} it also removed {lost:?}");
            *count += removed.len();
        }
    }
    assert!(!removed_without.contains(&0), "one doubt must not stop all cleaning: {removed_without:?}");
}
