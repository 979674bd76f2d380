//! What the archive stores, and what happens when it cannot be written or found.

use std::fs;

use serde_json::{Value, json};

use crate::support::events::with_events;
use crate::support::family::{family, listed, volumes};
use crate::support::{ARCHIVE, DB, Generation, OWN, set_age, system};

#[test]
fn the_archive_is_private_and_is_plain_json_lines_in_zstd() {
    let sandbox = family(Generation::V1_15);
    let parts = sandbox.database().rows("SELECT data FROM part WHERE session_id = 'ses_twin1'");
    sandbox.run(&["delete", "--yes", "ses_twin1"]).success();

    let text = String::from_utf8(zstd::decode_all(fs::File::open(&volumes(&sandbox)[0]).unwrap()).unwrap()).unwrap();
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();

    assert_eq!((&lines[0]["format"], &lines[0]["version"]), (&json!("opencode-janitor-archive"), &json!(2)));
    assert_eq!(
        lines
            .iter()
            .filter(|line| line["table"] == "part")
            .map(|line| line["row"]["data"].as_str().unwrap())
            .collect::<Vec<_>>(),
        parts
    );
    for path in sandbox.files().keys().filter(|path| path.starts_with(OWN)) {
        assert!(system::has_mode(&sandbox.path(path), 0o600), "{path:?}");
    }
}

#[test]
fn an_archive_file_alone_is_enough_and_one_whose_removal_never_happened_is_tidied_away() {
    let sandbox = family(Generation::V1_15);
    let (tables, database) = (sandbox.database().tables(), fs::read(sandbox.path(DB)).unwrap());
    let forget =
        || fs::remove_file(volumes(&sandbox).pop().unwrap().to_string_lossy().replace(".jsonl.zst", ".json")).unwrap();
    sandbox.run(&["delete", "--yes", "ses_twin1"]).success();
    forget();
    sandbox.run(&["restore", "ses_twin1"]).success();
    assert_eq!(sandbox.database().tables(), tables);

    sandbox.run(&["delete", "--yes", "ses_twin2"]).success();
    forget();
    fs::write(sandbox.path(DB), database).unwrap();
    sandbox.run(&["clean"]).success();
    assert_eq!((volumes(&sandbox).len(), listed(&sandbox, &["--archived"]).len()), (1, 0));
}

#[test]
fn content_stays_if_it_cannot_be_archived() {
    let sandbox = family(Generation::V2);
    let tables = sandbox.database().tables();
    sandbox.write("../in-the-way", "");

    sandbox
        .run(&["delete", "--yes", "ses_twin1", "--archive-dir", "in-the-way"])
        .exits_with(1)
        .says("could not be archived");

    assert_eq!(sandbox.database().tables(), tables);
}

#[test]
fn cost_and_tokens_stay_on_record_without_an_archive_and_after_it_expires() {
    let sandbox = family(Generation::Upgraded);
    sandbox.run(&["delete", "--yes", "ses_twin1", "--no-archive"]).success();
    assert!(volumes(&sandbox).is_empty());
    sandbox.run(&["delete", "--yes", "ses_twin2", "--archive-max-size", "1B"]).success();
    set_age(&volumes(&sandbox)[0], 10.0);
    sandbox.run(&["clean", "--archive-max-age", "11d"]).success().says("Nothing to clean.");
    sandbox.run(&["clean", "--archive-max-age", "9d"]).success().says("Old archives");

    let archived = sandbox.json(&["sessions", "--archived"]);

    let summary = |session: &Value| {
        json!([session["cost"], session["tokens"], session["usage"][0]["model"], session["restorable"]])
    };
    let summaries: Vec<_> = archived["sessions"].as_array().unwrap().iter().map(summary).collect();
    assert_eq!(summaries, [json!([0.25, 125, "local/mock", false]), json!([0.5, 250, "local/mock", false])]);
    sandbox.run(&["restore", "ses_twin1"]).exits_with(1).says("not in the archive");
}

#[test]
fn an_archive_that_an_earlier_pass_put_elsewhere_is_found_or_named() {
    let sandbox = with_events(1);
    sandbox.database().session("ses_old", "", 9.0).turn("the walrus plan");
    sandbox.run(&["delete", "--yes", "ses_old", "--archive-dir=vault"]).success().says("can be undone");

    sandbox.run(&["search", "walrus"]).success().says("ses_old");
    fs::rename(sandbox.outside("vault"), sandbox.outside("unmounted")).unwrap();
    for command in
        [&["search", "walrus"][..], &["sessions", "--archived"], &["show", "ses_old"], &["restore", "ses_old"]]
    {
        sandbox.run(command).says("/vault, which cannot be read here");
    }

    sandbox.run(&["restore", "ses_old", "--archive-dir=unmounted"]).success();
}

#[test]
fn a_damaged_catalogue_or_memory_is_rebuilt() {
    let sandbox = with_events(1);
    sandbox.database().session("ses_old", "", 200.0).turns(1);
    sandbox.database().session("ses_back", "", 200.0).turns(1);
    sandbox.run(&["clean", "--older-than=90d"]).success();
    sandbox.run(&["restore", "ses_back"]).success();
    let files = [sandbox.ending_in(ARCHIVE, ".json").remove(0), sandbox.path(OWN).join("memory.json")];
    files.iter().for_each(|file| fs::write(file, "{").unwrap());

    sandbox.run(&["clean", "--older-than=90d"]).success().says("rebuilt from the journal");

    assert!(files.iter().all(|file| serde_json::from_slice::<serde_json::Value>(&fs::read(file).unwrap()).is_ok()));
    sandbox.run(&["restore", "ses_old"]).success();
    assert_eq!(sandbox.database().session_ids(), ["ses_a", "ses_back", "ses_old"]);
}
