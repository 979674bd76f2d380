//! Codex's rollouts: repeated images, reasons for leaving one as it is, and a damaged list of them.

use serde_json::json;

use crate::support::folders::{bytes_below, noise};
use crate::support::transcripts::Rollout;
use crate::support::{ARCHIVE, Sandbox};

const SESSIONS: &str = ".codex/sessions";
const IMAGE_BYTES: usize = 1_200_000;

/// Two images, which each of three compactions repeats beyond zstd's usual window.
fn with_images() -> Rollout {
    let history = [1, 2].map(|seed| json!({ "type": "input_image", "image_url": noise(seed, IMAGE_BYTES) }));
    let step = |rollout: Rollout, name| {
        rollout.turn(name).turn("more").line("compacted", json!({ "message": "", "replacement_history": history }))
    };
    ["one", "two", "three"].into_iter().fold(Rollout::new(1), step).turn("last")
}

#[test]
fn an_image_is_stored_once_when_compressed_trimmed_archived_and_restored() {
    let (sandbox, rollout) = (Sandbox::empty(), with_images());
    rollout.write(&sandbox, 10.0);
    let pass = |arguments: &[&str]| sandbox.json(&[arguments, &["--agent=codex"]].concat());
    let has_each_once = |folder| bytes_below(&sandbox, folder) < 2 * IMAGE_BYTES as u64;

    let [estimate, freed] =
        [&["clean", "--dry-run"][..], &["clean"]].map(|it| pass(it)["freed_bytes"].as_f64().unwrap());
    assert!(has_each_once(SESSIONS) && (estimate / freed - 1.0).abs() < 0.1, "{estimate} for {freed}");

    assert!(pass(&["clean", "--trim-compacted"])["archived_bytes"].as_u64() > Some(0));
    assert!(has_each_once(SESSIONS));

    pass(&["delete", "--yes", &rollout.id]);
    assert!(has_each_once(ARCHIVE) && bytes_below(&sandbox, SESSIONS) == 0);

    pass(&["restore", &rollout.id]);
    assert!(has_each_once(SESSIONS));
    let packed = std::fs::read(sandbox.path(rollout.name() + ".zst")).unwrap();
    assert!(zstd::decode_all(&packed[..]).unwrap() == rollout.text.as_bytes());
}

#[test]
fn the_window_is_only_as_wide_as_the_repeats_need() {
    let image = |rollout: Rollout, length| rollout.line("response_item", json!({ "image_url": noise(1, length) }));
    let small_repeat = [20_000, 5_000_000, 20_000].into_iter().fold(Rollout::new(1), image);
    for (rollout, window_log) in [(with_images(), 22), (small_repeat, 21)] {
        let sandbox = Sandbox::empty();
        rollout.write(&sandbox, 10.0);
        sandbox.run(&["clean", "--agent=codex"]).success();

        // The sixth byte of a frame has the exponent in its upper five bits.
        assert_eq!(std::fs::read(sandbox.path(rollout.name() + ".zst")).unwrap()[5] / 8 + 10, window_log);
    }
}

#[test]
fn a_rollout_that_is_not_compressed_gets_its_reason() {
    for (meta, why) in [
        (json!({ "cli_version": "0.120.0" }), "Codex 0.120.0 began a thread in the last 30 days of use"),
        (json!({ "cli_version": null }), "it is not known which Codex works in this home"),
        (json!({ "history_mode": "novel" }), "history"),
    ] {
        let (sandbox, rollout) = (Sandbox::empty(), Rollout::with(1, meta).turn("one"));
        rollout.write(&sandbox, 10.0);
        for command in ["scan", "clean"] {
            sandbox.run(&[command, "--agent=codex"]).success().says("not compressing 1 cold rollout").says(why);
        }
        assert_eq!(sandbox.read(rollout.name()), rollout.text);
    }
}

#[test]
fn a_damaged_state_database_hides_no_rollout_and_holds_back_the_rules() {
    let (sandbox, rollout) = (Sandbox::empty(), Rollout::new(1).turn("the walrus plan"));
    rollout.write(&sandbox, 5.0);
    Rollout::new(2).turn("newest").write(&sandbox, 1.0);
    sandbox.write(".codex/state_5.sqlite", noise(1, 8192));
    let codex = |arguments: &[&str]| sandbox.run(&[arguments, &["--agent=codex"]].concat());

    for command in [
        &["sessions"][..],
        &["search", "walrus"],
        &["show", &rollout.id],
        &["export", "--format=markdown", &rollout.id],
    ] {
        codex(command).success().says("the walrus plan");
    }
    for command in [&["sessions"][..], &["scan"], &["clean", "--older-than=2d"], &["delete", "--yes", &rollout.id]] {
        codex(command).says("state_5.sqlite").says("move that file away");
    }
    assert_eq!(sandbox.read(rollout.name()), rollout.text);
}
