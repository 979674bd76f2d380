//! Claude Code's files, and with them what all transcripts share. That it resumes them is tested in `e2e/`.

use std::collections::BTreeMap;
use std::fs;
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, chown, symlink};
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::transcripts::{Transcript, append, long_output, outcomes, uuid};
use crate::support::{OWN, Output, Sandbox, eventually, set_age, spawn, system};

const TRIM: [&str; 2] = ["clean", "--trim-compacted"];

fn claude(sandbox: &Sandbox, arguments: &[&str]) -> Output {
    sandbox.run(&[&["--agent", "claude-code"], arguments].concat())
}

fn pass(sandbox: &Sandbox, arguments: &[&str]) -> Value {
    sandbox.json(&[&["--agent", "claude"], arguments].concat())
}

fn compacted(number: u32) -> Transcript {
    Transcript::new(number).turn("one").compaction("first", json!({})).turn("two")
}

/// Each line's uuid, else its hash or its type.
fn labels(sandbox: &Sandbox, transcript: &Transcript) -> String {
    let label = |line: &str| {
        let record: Value = serde_json::from_str(line).unwrap();
        ["uuid", "hash", "type"].iter().find_map(|key| record[key].as_str()).unwrap().to_owned()
    };
    sandbox.read(transcript.name()).lines().map(label).collect::<Vec<_>>().join(" ")
}

fn claudes_files(sandbox: &Sandbox) -> BTreeMap<PathBuf, Vec<u8>> {
    sandbox.files().into_iter().filter(|(path, _)| path.starts_with(".claude")).collect()
}

fn register(sandbox: &Sandbox, session: &Transcript, days: f64) {
    sandbox.write_aged(".claude/sessions/1.json", json!({ "pid": 1, "sessionId": session.id }).to_string(), days);
}

/// What a kill just before the catalogue was written leaves.
fn lose_catalogues(sandbox: &Sandbox) {
    for name in sandbox.names(format!("{OWN}/archive")).iter().filter(|name| name.ends_with(".json")) {
        fs::remove_file(sandbox.path(format!("{OWN}/archive/{name}"))).unwrap();
    }
}

#[test]
fn a_trim_keeps_preserved_messages_cited_blobs_other_records_and_the_files_owner_mode_and_time() {
    let sandbox = Sandbox::empty();
    let transcript = Transcript::new(1)
        .turn("one")
        .record(json!({ "type": "custom-title", "customTitle": "Named" }))
        .compaction("first", json!({}))
        .record(json!({ "type": "api-request-blob", "hash": "uncited" }))
        .record(json!({ "type": "api-request-blob", "hash": "cited" }))
        .record(json!({ "type": "api-request", "id": "old", "tail": ["uncited", "cited"] }))
        .record(json!({ "type": "of-a-later-release", "message": 7 }))
        .turn("two")
        .compaction(
            "second",
            json!({ "preservedMessages": { "uuids": ["two-call"], "allUuids": ["two-result", "unwritten"] } }),
        )
        .record(json!({ "type": "api-request", "id": "new", "tail": ["cited"] }))
        .record(json!({ "type": "summary", "summary": "A title, and no boundary" }));
    let path = transcript.write(&sandbox, 2.0);
    system::set_mode(&path, 0o640);
    // Only root can give it away, and only root could take it.
    #[cfg(unix)]
    let _ = chown(&path, Some(1234), Some(1234));
    let identity = || {
        let file = path.metadata().unwrap();
        let owner = cfg_select! { unix => (file.uid(), file.gid()), _ => () };
        (owner, file.permissions(), file.modified().unwrap())
    };
    let before = identity();

    sandbox.list_each();
    insta::assert_snapshot!(claude(&sandbox, &TRIM).success().shown());

    let kept =
        "custom-title cited of-a-later-release two-call two-result second-boundary second-summary api-request summary";
    assert_eq!((labels(&sandbox, &transcript), identity()), (kept.into(), before.clone()));
    claude(&sandbox, &["sessions", "--archived"]).success().says("100  $0.00  opus");
    assert_eq!(outcomes(&pass(&sandbox, &TRIM)), [""; 0]);
    sandbox.run(&["restore", "Named"]).success();
    assert_eq!((sandbox.read(transcript.name()), identity()), (transcript.text, before));
}

#[test]
fn a_segment_without_a_list_is_kept_from_its_head_to_its_tail() {
    let (sandbox, segment) = (Sandbox::empty(), json!({ "headUuid": "one-result", "tailUuid": "two-call" }));
    let transcript =
        Transcript::new(1).turn("one").turn("two").compaction("first", json!({ "preservedSegment": segment }));
    transcript.write(&sandbox, 2.0);
    pass(&sandbox, &TRIM);
    assert_eq!(labels(&sandbox, &transcript), "one-result two-prompt two-call first-boundary first-summary");
}

#[test]
fn what_resume_may_still_read_is_not_trimmed_and_the_reason_is_given() {
    let sandbox = Sandbox::empty();
    let mut broken = Transcript::new(5).turn("zero");
    broken.text += "\0\0\0\n";
    let transcripts = [
        Transcript { leaf: Some("one-result".into()), ..compacted(1) }.turn("of another process"),
        compacted(2).record(json!({ "type": "last-prompt", "leafUuid": "one-call" })),
        Transcript::new(3).turn("one").compaction("first", json!({ "preservedMessages": { "uuids": ["lost"] } })),
        Transcript::new(4).turn("one").boundary("unfinished", json!({})),
        broken.compaction("first", json!({})),
    ];
    for transcript in transcripts {
        transcript.write(&sandbox, 2.0);
    }
    let before = sandbox.files();

    insta::assert_snapshot!(claude(&sandbox, &TRIM).success().shown());
    assert_eq!(sandbox.files(), before);
}

#[test]
fn crlf_bad_bytes_a_huge_line_and_a_torn_end_all_come_back() {
    let sandbox = Sandbox::empty();
    let image = json!({ "type": "user", "message": { "content": long_output("huge").repeat(150) } });
    let transcript = Transcript::new(1).turn("HALF BAD").message("huge", image).compaction("first", json!({}));
    let text = transcript.text.replace('\n', "\r\n").replace("HALF", r"\ud83d") + "\n{\"type\":\"us";
    let bytes = text.split("BAD").map(str::as_bytes).collect::<Vec<_>>().join(&0xff);
    let path = sandbox.write_aged(transcript.name(), &bytes, 2.0);

    pass(&sandbox, &TRIM);
    assert_eq!(fs::read_to_string(&path).unwrap().lines().count(), 4);
    sandbox.run(&["restore", &transcript.id]).success();

    assert!(fs::read(path).unwrap() == bytes);
}

#[test]
fn trims_are_undone_one_by_one_or_together_after_the_conversation_has_gone_on() {
    let (sandbox, first) = (Sandbox::empty(), compacted(1));
    let second = first.clone().compaction("second", json!({ "preservedMessages": { "uuids": ["two-call"] } }));
    let third = second.clone().turn("three").compaction("third", json!({}));
    let whole = third.clone().turn("four");
    let path = first.write(&sandbox, 2.0);
    let mut runs = Vec::new();
    for (from, to) in [(&first, &second), (&second, &third), (&third, &whole)] {
        runs.push(pass(&sandbox, &TRIM)["run"].as_str().unwrap().to_owned());
        append(&path, &to.text[from.text.len()..], 2.0);
    }
    let found = pass(&sandbox, &["search", "output of"]);
    let hits =
        found["hits"].as_array().unwrap().iter().map(|hit| (hit["id"].as_str().unwrap(), hit["before_tail"] == true));
    assert_eq!(
        hits.collect::<Vec<_>>(),
        [("one-call", true), ("two-call", true), ("three-call", true), ("four-call", false)]
    );

    sandbox.run(&["restore", "--run", &runs[2]]).success();
    assert!(labels(&sandbox, &whole).starts_with("two-call second-boundary"));
    sandbox.run(&["restore", &whole.id]).success();
    assert_eq!(sandbox.read(whole.name()), whole.text);
}

#[test]
fn a_restore_overwrites_nothing_that_it_does_not_recognise() {
    for removal in [&TRIM[..], &["delete", "--yes", "one"]] {
        let (sandbox, transcript) = (Sandbox::empty(), compacted(1));
        transcript.write(&sandbox, 2.0);
        pass(&sandbox, removal);
        let other = Transcript::new(1).turn("another");
        other.write(&sandbox, 2.0);

        sandbox.run(&["restore", &transcript.id]).exits_with(1).says("reads what the archive has");

        assert_eq!(sandbox.read(other.name()), other.text);
        if removal == TRIM {
            assert_eq!(pass(&sandbox, &["search", "output of one"])["total"], 1);
        }
    }
}

#[test]
#[cfg(linux)]
fn a_recent_or_registered_session_waits_but_not_for_a_process_killed_long_ago() {
    let sandbox = Sandbox::empty();
    let [recent, open] = [1, 2].map(compacted);
    recent.write(&sandbox, 0.9);
    open.write(&sandbox, 9.0);
    register(&sandbox, &open, 6.0);
    let before = sandbox.files();

    sandbox.list_each();
    insta::assert_snapshot!(claude(&sandbox, &TRIM).exits_with(75).shown());
    claude(&sandbox, &["delete", "--yes", &recent.id, &open.id]).exits_with(75);
    assert_eq!(sandbox.files(), before);

    let stat = fs::read_to_string("/proc/self/stat").unwrap();
    let alive = json!({ "pid": std::process::id(), "procStart": stat.split(' ').nth(21), "sessionId": open.id });
    sandbox.write_aged(".claude/sessions/1.json", alive.to_string(), 8.0);
    claude(&sandbox, &TRIM).exits_with(75).says("Nothing was changed");

    register(&sandbox, &open, 8.0);
    claude(&sandbox, &TRIM).exits_with(75).says("Freed").says("once the session has been quiet for a day");
    register(&sandbox, &open, 0.0);
    sandbox.run(&["restore", &open.id]).exits_with(75);
    sandbox.run(&["restore", "--live", &open.id]).success();
    assert_eq!(sandbox.read(open.name()), open.text);
}

#[test]
fn a_session_goes_and_returns_with_its_folder_subagents_and_file_history() {
    let (sandbox, old, newest) = (Sandbox::empty(), compacted(1), compacted(2));
    let folder = old.name().replace(".jsonl", "");
    for (transcript, days) in [(&old, 9.0), (&newest, 8.0)] {
        transcript.write(&sandbox, days);
    }
    for name in [".claude/projects/-work/memory/MEMORY.md", ".claude/projects/-work/notes.jsonl"] {
        sandbox.write_aged(name, "the user's", 99.0);
    }
    let before_its_folders = claudes_files(&sandbox);
    sandbox.write_aged(format!("{folder}/subagents/agent-a1.jsonl"), Transcript::new(3).turn("task").text, 9.0);
    sandbox.write(format!("{folder}/subagents/agent-a1.meta.json"), r#"{"description": "A subtask"}"#);
    sandbox.write(format!("{folder}/tool-results/1.bin"), [0xff, 0, 0xfe]);
    sandbox.write(format!("{folder}/tool-results/empty.jsonl"), "");
    sandbox.write(format!(".claude/file-history/{}/a@v1", old.id), "an earlier version");
    let before = claudes_files(&sandbox);
    insta::assert_snapshot!(claude(&sandbox, &["sessions"]).success().shown());

    pass(&sandbox, &["clean", "--subagents-older-than", "3d"]);
    assert_eq!(sandbox.names(format!("{folder}/subagents")), [""; 0]);
    pass(&sandbox, &["clean", "--older-than", "3d"]);

    let left = before_its_folders.into_iter().filter(|(path, _)| !path.ends_with(old.name()));
    assert_eq!(claudes_files(&sandbox), left.collect());
    assert!(!sandbox.has(&folder) && sandbox.names(".claude/file-history").is_empty());
    assert_eq!(pass(&sandbox, &["search", "output of task"])["hits"][0]["session"], "agent-a1");
    sandbox.run(&["restore", &old.id]).success();
    assert_eq!(claudes_files(&sandbox), before);
}

#[test]
fn a_session_returns_with_its_time_unless_claude_code_would_then_delete_it() {
    for (settings, expected_days) in [("{}", 0), (r#"{"cleanupPeriodDays": 90}"#, 40)] {
        let (sandbox, transcript) = (Sandbox::empty(), compacted(1));
        let path = transcript.write(&sandbox, 40.5);
        sandbox.write(".claude/settings.json", settings);
        pass(&sandbox, &["delete", "--yes", &transcript.id]);
        sandbox.run(&["restore", &transcript.id]).success();
        assert_eq!(path.metadata().unwrap().modified().unwrap().elapsed().unwrap().as_secs() / 86_400, expected_days);
    }
}

#[test]
#[cfg(linux)]
fn the_default_pass_takes_old_leftovers_and_superseded_releases_only() {
    let sandbox = Sandbox::empty();
    compacted(1).write(&sandbox, 20.0);
    for folder in ["debug", "shell-snapshots", "paste-cache", "image-cache/session", "plans", "tasks", "backups"] {
        sandbox.write_aged(format!(".claude/{folder}/old"), "text", 20.0);
        set_age(&sandbox.path(format!(".claude/{folder}")), 20.0);
    }
    for folder in ["debug", "shell-snapshots", "paste-cache"] {
        sandbox.write_aged(format!(".claude/{folder}/new"), "text", 1.0);
    }
    for version in ["2.1.99", "2.1.358"] {
        sandbox.write(format!(".local/share/claude/versions/{version}"), "program");
    }
    fs::create_dir(sandbox.path(".local/bin")).unwrap();
    symlink("/home/in-a-container/.local/share/claude/versions/2.1.358", sandbox.path(".local/bin/claude")).unwrap();
    let before = sandbox.files();
    sandbox.run(&["clean"]);
    assert!(before.keys().all(|file| sandbox.has(file)), "it was not named");

    sandbox.list_each();
    insta::assert_snapshot!(claude(&sandbox, &["clean"]).success().shown());
}

#[test]
fn keep_warns_once_and_only_of_an_id_that_no_agent_has() {
    let (sandbox, kept) = (Sandbox::new(), compacted(1));
    kept.write(&sandbox, 2.0);

    let pass =
        sandbox.json(&["clean", "--agent", "all", "--trim-compacted", "--keep", &format!("{},{}", kept.id, uuid(9))]);

    let warnings = pass["notices"].as_array().unwrap().iter().filter(|notice| notice["level"] == "warning");
    assert_eq!(
        warnings.map(|notice| &notice["message"]).collect::<Vec<_>>(),
        [&json!(format!("--keep {} names no session", uuid(9)))]
    );
    assert_eq!(sandbox.read(kept.name()), kept.text);
}

#[test]
fn with_no_place_for_the_archive_nothing_is_removed() {
    let (sandbox, transcript) = (Sandbox::empty(), compacted(1));
    transcript.write(&sandbox, 2.0);
    let (not_a_folder, before) = (sandbox.write("file", ""), claudes_files(&sandbox));
    for removal in [&TRIM[..], &["delete", "--yes", "one"]] {
        claude(&sandbox, &[removal, &["--archive-dir", not_a_folder.to_str().unwrap()]].concat()).exits_with(1);
        assert_eq!(claudes_files(&sandbox), before);
    }
}

#[test]
#[cfg(any(linux, windows))]
fn the_next_run_finds_out_how_far_a_killed_trim_or_restore_got() {
    let (sandbox, transcript) = (Sandbox::empty(), compacted(1));
    transcript.write(&sandbox, 2.0);
    pass(&sandbox, &TRIM);
    // Killed before the rename.
    lose_catalogues(&sandbox);
    transcript.write(&sandbox, 2.0);
    let draft = sandbox.write(".claude/projects/-work/.janitor-draft-0123456789abcdef", "half");
    pass(&sandbox, &["clean"]);
    assert!(sandbox.names(format!("{OWN}/archive")).is_empty() && !draft.exists());

    // Killed after it.
    pass(&sandbox, &TRIM);
    lose_catalogues(&sandbox);
    pass(&sandbox, &["delete", "--yes", &transcript.id]);
    assert_eq!(pass(&sandbox, &["search", "output of one"])["total"], 1);

    // A restore that was killed before it could note that both were undone.
    transcript.write(&sandbox, 2.0);
    sandbox.run(&["restore", &transcript.id]).success();
    assert_eq!(sandbox.read(transcript.name()), transcript.text);
}

#[test]
fn killed_at_any_stage_of_a_pass_it_loses_nothing() {
    let policy = ["--agent", "claude", "clean", "--trim-compacted", "--older-than", "5d"];
    let transcripts: Vec<_> = (1..=8).map(compacted).collect();
    // The journal and the archive are a stage each, and so is every transcript that is trimmed or gone.
    let stage_of = |sandbox: &Sandbox| {
        let length = |name: String| sandbox.path(name).metadata().map_or(0, |file| file.len() as usize);
        let has_journal = length(format!("{OWN}/journal.jsonl")) > 0;
        let has_archive = !sandbox.names(format!("{OWN}/archive")).is_empty();
        let changed = transcripts.iter().filter(|transcript| length(transcript.name()) != transcript.text.len());
        usize::from(has_journal) + usize::from(has_archive) + changed.count()
    };
    let is_interrupted_at = |stage: usize| {
        let sandbox = Sandbox::empty();
        for (days, transcript) in (2u32..).zip(&transcripts) {
            transcript.write(&sandbox, f64::from(days));
            sandbox.write(transcript.name().replace(".jsonl", "/tool-results/1.txt"), "spilled");
        }
        let (before, mut janitor) = (claudes_files(&sandbox), spawn(&mut sandbox.command(&policy)));
        while stage_of(&sandbox) < stage && janitor.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(50));
        }
        janitor.kill().unwrap();
        janitor.wait().unwrap();
        assert!(stage_of(&sandbox) >= stage, "the pass ended before stage {stage}");
        let is_interrupted = sandbox.json(&["history"])["runs"][0]["outcome"] == "interrupted";

        sandbox.run(&policy).success();
        let archived = pass(&sandbox, &["sessions", "--archived"]);
        let ids = archived["sessions"].as_array().unwrap().iter().map(|session| session["id"].as_str().unwrap());
        sandbox.run(&["restore"].into_iter().chain(ids).collect::<Vec<_>>()).success();
        assert!(claudes_files(&sandbox) == before, "killed at stage {stage}");
        is_interrupted
    };
    // A kill that comes when the pass is over shows nothing, so that stage is tried again.
    for stage in 1..transcripts.len() + 2 {
        eventually(&format!("a kill at stage {stage} interrupts the pass"), || is_interrupted_at(stage));
    }
}

#[test]
fn no_rule_deletes_a_session_that_two_projects_have_or_a_subagent_of_one_in_use() {
    let (sandbox, copied, working) = (Sandbox::empty(), compacted(1), compacted(2));
    copied.write(&sandbox, 20.0);
    sandbox.write_aged(copied.name().replace("/-work/", "/-other/"), &copied.text, 30.0);
    working.write(&sandbox, 0.0);
    sandbox.write_aged(
        working.name().replace(".jsonl", "/subagents/agent-a1.jsonl"),
        Transcript::new(3).turn("task").text,
        9.0,
    );
    let before = claudes_files(&sandbox);

    claude(&sandbox, &["clean", "--older-than", "3d", "--subagents-older-than", "3d"])
        .exits_with(75)
        .says("its parent is in use");

    assert_eq!(claudes_files(&sandbox), before);
}

#[test]
fn a_trimmed_transcript_that_is_gone_comes_back_as_far_as_an_earlier_deletion_has_it() {
    let earlier = compacted(1);
    let gone_on = compacted(1).compaction("second", json!({})).turn("three").compaction("third", json!({}));
    for (trimmed, is_all_there) in [(&earlier, true), (&gone_on, false)] {
        let sandbox = Sandbox::empty();
        earlier.write(&sandbox, 40.0);
        claude(&sandbox, &["delete", "--yes", &earlier.id]).success();
        claude(&sandbox, &["restore", &earlier.id]).success();
        sandbox.forget_recent_restores();
        let file = trimmed.write(&sandbox, 40.0);
        claude(&sandbox, &TRIM).success();
        fs::remove_file(file).unwrap();

        let restored = claude(&sandbox, &["restore", &earlier.id]);

        assert_eq!(sandbox.read(earlier.name()), earlier.text);
        restored.exits_with(if is_all_there { 0 } else { 1 });
        let on_offer = pass(&sandbox, &["sessions", "--archived"])["sessions"].as_array().unwrap().len();
        assert_eq!(on_offer, usize::from(!is_all_there));
    }
}
