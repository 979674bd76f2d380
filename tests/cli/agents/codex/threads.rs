//! Codex's rollouts, databases and releases. That the real Codex resumes them is tested in `e2e/`.

use std::fs::{self, File};
#[cfg(unix)]
use std::os::unix::fs::symlink;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::transcripts::{Rollout, append, outcomes, uuid};
use crate::support::{Output, Sandbox, spawn, system};

const INDEX: &str = ".codex/thread_history_1.sqlite";
const STATE: &str = ".codex/state_5.sqlite";
const TRIM: [&str; 2] = ["clean", "--trim-compacted"];

fn codex(sandbox: &Sandbox, arguments: &[&str]) -> Output {
    sandbox.run(&[&["--agent", "codex"], arguments].concat())
}

fn pass(sandbox: &Sandbox, arguments: &[&str]) -> Value {
    sandbox.json(&[&["--agent", "codex"], arguments].concat())
}

fn open(sandbox: &Sandbox, name: &str) -> Connection {
    let connection = Connection::open(sandbox.path(name)).unwrap();
    connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL").unwrap();
    connection
}

fn column(sandbox: &Sandbox, name: &str, sql: &str) -> Vec<String> {
    open(sandbox, name).prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

fn unpacked(sandbox: &Sandbox, rollout: &Rollout) -> String {
    let packed = fs::read(sandbox.path(format!("{}.zst", rollout.name()))).unwrap();
    String::from_utf8(zstd::decode_all(&packed[..]).unwrap()).unwrap()
}

#[test]
fn whoever_looks_for_a_thread_without_naming_codex_is_told_to() {
    let (sandbox, rollout) = (Sandbox::new(), Rollout::new(1).turn("a rare phrase"));
    rollout.write(&sandbox, 1.0);
    let id = rollout.id.as_str();
    for command in [&["sessions"][..], &["search", "rare phrase"], &["show", id], &["delete", id, "--dry-run"]] {
        sandbox.run(command).says("add --agent codex");
        assert!(!codex(&sandbox, command).success().stderr.contains("add --agent codex"));
    }
}

#[test]
fn a_trim_leaves_the_skeleton_and_clears_only_that_rollouts_index() {
    let (sandbox, rollout) = (Sandbox::empty(), Rollout::new(1).compacted().turn("three"));
    let path = rollout.write(&sandbox, 1.0);
    let tables = ["thread_items", "thread_turns", "thread_history_projection_state"];
    for table in tables {
        let sql = format!("CREATE TABLE {table} (thread_id); INSERT INTO {table} VALUES ('{}'), ('other')", rollout.id);
        open(&sandbox, INDEX).execute_batch(&sql).unwrap();
    }

    let trimmed = codex(&sandbox, &TRIM).success();

    insta::assert_snapshot!(trimmed.shown());
    let is_flesh = |ordinal: &usize| [3, 5, 6, 7, 9].contains(ordinal);
    let kept = rollout.text.split_inclusive('\n').enumerate().filter(|(ordinal, _)| !is_flesh(ordinal));
    assert_eq!(fs::read_to_string(path).unwrap(), kept.map(|(_, line)| line).collect::<String>());
    for table in tables {
        assert_eq!(column(&sandbox, INDEX, &format!("SELECT thread_id FROM {table}")), ["other"]);
    }
    assert_eq!(outcomes(&pass(&sandbox, &TRIM)), [""; 0]);
}

#[test]
fn what_resume_may_still_read_is_not_trimmed_and_the_reason_is_given() {
    let sandbox = Sandbox::empty();
    let forked = Rollout::new(1).compacted();
    let fork = forked.fork(2);
    let archived_fork = format!(".codex/archived_sessions/{}.zst", fork.name().rsplit('/').next().unwrap());
    sandbox.write(archived_fork, zstd::encode_all(fork.text.as_bytes(), 3).unwrap());
    let mut broken = Rollout::new(6).turn("zero");
    broken.text += "{\"cut\": \"off\n";
    let mut headless = Rollout::new(7).compacted();
    headless.text = headless.text.split_once('\n').unwrap().1.into();
    let rollouts = [
        forked,
        Rollout::new(3).compacted().line("event_msg", json!({ "type": "thread_rolled_back", "num_turns": 1 })),
        Rollout::new(4).turn("one").turn("two").line("compacted", json!({ "message": "Only a summary" })),
        Rollout::with(5, json!({ "history_mode": "of a later release" })).compacted(),
        broken.compacted(),
        headless,
        Rollout::with(8, json!({ "parent_thread_id": uuid(1), "subagent_history_start_ordinal": 3 })).compacted(),
    ];
    for rollout in rollouts {
        rollout.write(&sandbox, 1.0);
    }
    let before = sandbox.files();

    insta::assert_snapshot!(codex(&sandbox, &TRIM).success().shown());
    assert_eq!(sandbox.files(), before);
}

#[test]
fn without_an_index_that_it_can_clear_nothing_is_trimmed() {
    for (file, text, status, reason) in [
        (".codex/config.toml", "sqlite_home = '/elsewhere' # moved\n", 1, "a folder that is not found here"),
        (".codex/installation_id", "1", 1, "a folder that is not found here"),
        (".codex/thread_history_2.sqlite", "", 0, "an index that this release does not know"),
    ] {
        let (sandbox, rollout) = (Sandbox::empty(), Rollout::new(1).compacted());
        rollout.write(&sandbox, 1.0);
        sandbox.write(file, text);
        codex(&sandbox, &TRIM).exits_with(status).says(reason);
        assert_eq!(sandbox.read(rollout.name()), rollout.text);
    }
}

#[test]
fn an_indexed_rollout_is_not_trimmed_for_a_codex_that_may_refuse_gaps_in_its_ordinals() {
    let (sandbox, rollout) = (Sandbox::empty(), Rollout::with(1, json!({ "cli_version": "0.150.0" })).compacted());
    rollout.write(&sandbox, 1.0);
    codex(&sandbox, &TRIM).success().says("a Codex before 0.177 works in this home");
    assert_eq!(sandbox.read(rollout.name()), rollout.text);
}

#[test]
fn cold_rollouts_are_compressed_with_their_mode_and_time() {
    let (sandbox, cold, warm) = (Sandbox::empty(), Rollout::new(1).compacted(), Rollout::new(2).compacted());
    let path = cold.write(&sandbox, 8.0);
    warm.write(&sandbox, 6.0);
    system::set_mode(&path, 0o640);
    let before = path.metadata().unwrap();
    // What an interrupted compression leaves, after the thread has gone on.
    let packed =
        sandbox.write(format!("{}.zst", cold.name()), zstd::encode_all(&cold.text.as_bytes()[..500], 3).unwrap());

    assert_eq!(outcomes(&pass(&sandbox, &["clean"])), [format!("done compress-transcript {}", cold.name())]);

    let after = packed.metadata().unwrap();
    assert_eq!((unpacked(&sandbox, &cold), path.exists()), (cold.text, false));
    assert_eq!((after.permissions(), after.modified().unwrap()), (before.permissions(), before.modified().unwrap()));
    assert_eq!(outcomes(&pass(&sandbox, &["clean"])), [""; 0]);
}

#[test]
fn nothing_is_compressed_while_an_older_codex_may_share_the_home() {
    for (began, compressions) in [("2026-02-20T00:00:00Z", 0), ("2026-01-20T00:00:00Z", 2)] {
        let sandbox = Sandbox::empty();
        Rollout::with(1, json!({ "cli_version": "0.135.0", "timestamp": began })).turn("one").write(&sandbox, 9.0);
        Rollout::with(2, json!({ "cli_version": "0.140.0-alpha.2" })).turn("one").write(&sandbox, 9.0);
        assert_eq!(outcomes(&pass(&sandbox, &["clean"])).len(), compressions, "{began}");
    }
}

#[test]
fn a_rollout_that_was_trimmed_twice_compressed_and_moved_comes_back_whole() {
    let (sandbox, first) = (Sandbox::empty(), Rollout::new(1).compacted());
    let (path, whole) = (first.write(&sandbox, 1.0), first.clone().turn("three").turn("four").compaction());
    pass(&sandbox, &TRIM);
    append(&path, &whole.text[first.text.len()..], 9.0);
    pass(&sandbox, &TRIM);
    assert!(!unpacked(&sandbox, &whole).contains("output of three"));
    let moved = format!(".codex/archived_sessions/{}", path.file_name().unwrap().display());
    fs::create_dir(sandbox.path(".codex/archived_sessions")).unwrap();
    fs::rename(sandbox.path(format!("{}.zst", whole.name())), sandbox.path(format!("{moved}.zst"))).unwrap();

    let found = pass(&sandbox, &["search", "output of"]);
    let hits: Vec<_> = found["hits"].as_array().unwrap().iter().map(|hit| hit["index"].as_u64().unwrap()).collect();
    assert_eq!(hits, [1, 4, 8, 11]);
    sandbox.run(&["restore", &whole.id]).success();

    assert_eq!(sandbox.read(&moved), whole.text);
    assert!(!sandbox.has(format!("{moved}.zst")));
}

#[test]
fn a_compressed_rollout_is_trimmed_deleted_and_restored_as_such() {
    let (sandbox, rollout) = (Sandbox::empty(), Rollout::new(1).compacted());
    rollout.write(&sandbox, 9.0);
    pass(&sandbox, &["clean"]);
    pass(&sandbox, &TRIM);
    assert!(!unpacked(&sandbox, &rollout).contains("output of one"));
    pass(&sandbox, &["delete", "--yes", &rollout.id]);
    assert_eq!(pass(&sandbox, &["search", "output of"])["total"], 2);

    sandbox.run(&["restore", &rollout.id]).success();

    assert_eq!(unpacked(&sandbox, &rollout), rollout.text);
}

#[test]
#[cfg(any(linux, windows))]
fn a_thread_that_codex_has_locked_or_open_is_left_for_later() {
    let sandbox = Sandbox::empty();
    let [locked, opened, idle] = [1, 2, 3].map(|number| Rollout::new(number).compacted());
    for rollout in [&locked, &opened, &idle] {
        rollout.write(&sandbox, 9.0);
    }
    let lock = File::open(sandbox.write(format!(".codex/thread-writer-locks/{}.lock", locked.id), "")).unwrap();
    lock.lock().unwrap();
    let _writer = File::options().append(true).open(sandbox.path(opened.name())).unwrap();
    // What a killed Codex leaves.
    sandbox.write(format!(".codex/thread-writer-locks/{}.lock", idle.id), "");

    sandbox.list_each();
    insta::assert_snapshot!(codex(&sandbox, &TRIM).exits_with(75).shown());

    assert_eq!([sandbox.read(locked.name()), sandbox.read(opened.name())], [locked.text, opened.text]);
    assert_eq!(
        sandbox.names(".codex/thread-writer-locks"),
        [".coordination.lock".into(), format!("{}.lock", locked.id)]
    );
}

#[test]
fn a_restore_waits_for_the_writers_lock() {
    let (sandbox, rollout) = (Sandbox::empty(), Rollout::new(1).compacted());
    rollout.write(&sandbox, 1.0);
    pass(&sandbox, &TRIM);
    let lock = File::open(sandbox.write(format!(".codex/thread-writer-locks/{}.lock", rollout.id), "")).unwrap();
    lock.lock().unwrap();
    sandbox.run(&["restore", &rollout.id]).exits_with(75).says("Codex has it open");

    drop(lock);
    sandbox.run(&["restore", &rollout.id]).success();
    assert_eq!(sandbox.read(rollout.name()), rollout.text);
}

#[test]
fn age_rules_take_rollouts_and_rows_but_not_what_is_pinned_named_or_forked() {
    let sandbox = Sandbox::empty();
    let [old, pinned, named, forked] = [1, 2, 3, 4].map(|number| Rollout::new(number).turn("one"));
    let spawn = json!({ "source": { "subagent": { "thread_spawn": { "parent_thread_id": old.id } } } });
    let subagent = Rollout::with(5, spawn).turn("one");
    for rollout in [&old, &pinned, &named, &forked, &subagent] {
        rollout.write(&sandbox, 5.0);
    }
    forked.fork(6).write(&sandbox, 1.0);
    sandbox.write(".codex/session_index.jsonl", json!({ "id": named.id, "thread_name": "Precious" }).to_string());
    let rows = format!(
        "CREATE TABLE threads (id TEXT PRIMARY KEY, title TEXT, is_pinned INTEGER);
         CREATE TABLE later (thread_id TEXT REFERENCES threads(id) ON DELETE CASCADE);
         INSERT INTO threads VALUES ('{0}', 'old', 0), ('{1}', 'pinned', 1); INSERT INTO later VALUES ('{0}')",
        old.id, pinned.id
    );
    open(&sandbox, STATE).execute_batch(&rows).unwrap();
    let rows = || column(&sandbox, STATE, "SELECT title FROM threads UNION ALL SELECT 'later' FROM later");

    let deleted = pass(&sandbox, &["clean", "--older-than", "3d", "--keep-title", "prec*"]);

    assert_eq!(outcomes(&deleted), [format!("done delete-session {}", old.id)]);
    assert!(!sandbox.has(old.name()) && !sandbox.has(subagent.name()));
    assert_eq!(rows(), ["pinned"]);
    codex(&sandbox, &["sessions", "--archived"]).success().says("200  $0.00  gpt");
    sandbox.run(&["restore", &old.id]).success();
    assert_eq!([sandbox.read(old.name()), sandbox.read(subagent.name())], [old.text, subagent.text]);
    assert_eq!(rows(), ["old", "pinned", "later"]);
}

#[test]
fn a_fork_and_what_it_points_into_never_get_out_of_step() {
    let (sandbox, parent) = (Sandbox::empty(), Rollout::new(1).compacted());
    let fork = parent.fork(2).turn("three");
    for rollout in [&parent, &fork] {
        rollout.write(&sandbox, 1.0);
    }

    codex(&sandbox, &["delete", "--yes", &parent.id]).exits_with(1).says("points into its rollout");
    pass(&sandbox, &["delete", "--yes", &fork.id]);
    pass(&sandbox, &TRIM);
    sandbox.run(&["restore", &fork.id]).exits_with(1).says("restore that thread first");
    assert!(!sandbox.has(fork.name()));
    sandbox.run(&["restore", &fork.id, &parent.id]).success();

    assert_eq!([sandbox.read(parent.name()), sandbox.read(fork.name())], [parent.text, fork.text]);
}

#[test]
fn the_log_database_shrinks_and_keeps_its_rows() {
    let sandbox = Sandbox::empty();
    let path = sandbox.write(".codex/logs_2.sqlite", "");
    let codex_itself = open(&sandbox, ".codex/logs_2.sqlite");
    let grow = "CREATE TABLE logs (body); INSERT INTO logs VALUES ('kept'), (zeroblob(3000000)); DELETE FROM logs WHERE rowid = 2";
    codex_itself.execute_batch(grow).unwrap();
    codex(&sandbox, &["clean"]).exits_with(75);

    codex(&sandbox, &["clean", "--live"]).success();

    assert!(
        path.metadata().unwrap().len() + sandbox.path(".codex/logs_2.sqlite-wal").metadata().unwrap().len() < 100_000
    );
    assert_eq!(codex_itself.query_row("SELECT body FROM logs", [], |row| row.get::<_, String>(0)).unwrap(), "kept");
}

#[test]
#[cfg(linux)]
fn only_releases_that_are_neither_current_nor_running_go() {
    let (sandbox, releases) = (Sandbox::empty(), ".codex/packages/standalone/releases");
    for version in ["0.98.0-musl", "0.150.0-musl", "0.160.0-musl", "0.177.3-musl", "notes"] {
        let program = sandbox.write(format!("{releases}/{version}/bin/cat"), fs::read("/bin/cat").unwrap());
        system::set_mode(&program, 0o755);
    }
    assert_eq!(outcomes(&pass(&sandbox, &["clean"])), [""; 0], "without the link, any may be the current one");
    symlink(
        format!("/home/in-a-container/{releases}/0.160.0-musl"),
        sandbox.path(".codex/packages/standalone/current"),
    )
    .unwrap();
    let program = sandbox.path(format!("{releases}/0.150.0-musl/bin/cat"));
    let running = spawn(sandbox.bare_command(program.to_str().unwrap()).stdin(std::process::Stdio::piped()));

    pass(&sandbox, &["clean"]);

    sandbox.finish(running).success();
    assert_eq!(sandbox.names(releases), ["0.150.0-musl", "0.160.0-musl", "0.177.3-musl", "notes"]);
}

#[test]
fn codex_home_is_followed_and_old_clipboard_images_need_media() {
    let (sandbox, rollout) = (Sandbox::empty(), Rollout::new(1).compacted());
    let path = sandbox.write_aged(rollout.name().replace(".codex", "moved"), &rollout.text, 1.0);
    let image = sandbox.write_aged("../tmp/codex-clipboard-abc.png", "png", 9.0);
    let clean = |option| {
        let mut command = sandbox.bare_command(crate::support::BINARY);
        command.env(system::HOME, sandbox.home()).env("CODEX_HOME", sandbox.path("moved"));
        sandbox
            .output_of(command.args(["clean", "--agent", "codex", option, "--tmp-dir"]).arg(sandbox.outside("tmp")))
            .success();
    };

    clean("--trim-compacted");
    assert!(image.exists() && !fs::read_to_string(path).unwrap().contains("output of one"));
    clean("--media");
    assert!(!image.exists());
    sandbox
        .run(&["restore", "--tmp-dir", "tmp", sandbox.outside("tmp/codex-clipboard-abc.png").to_str().unwrap()])
        .success();
    assert_eq!(fs::read(image).unwrap(), b"png");
}

#[test]
#[cfg(unix)]
fn a_fork_behind_a_link_keeps_its_parent_whole() {
    for levels_up in [0, 1] {
        let (sandbox, parent) = (Sandbox::empty(), Rollout::new(1).compacted());
        parent.write(&sandbox, 1.0);
        let fork = parent.fork(2);
        let name = std::path::PathBuf::from(fork.name()).file_name().unwrap().to_owned();
        let real = sandbox.write(std::path::Path::new("../elsewhere").join(&name), &fork.text);
        let folder = sandbox.path(".codex/sessions/2020/01");
        fs::create_dir_all(&folder).unwrap();
        symlink(real.ancestors().nth(levels_up).unwrap(), folder.join(if levels_up == 0 { name } else { "01".into() }))
            .unwrap();

        codex(&sandbox, &TRIM).exits_with(1);

        assert_eq!(sandbox.read(parent.name()), parent.text);
    }
}

#[test]
fn a_thread_with_a_stale_compressed_twin_comes_back_with_both_files() {
    let (sandbox, rollout) = (Sandbox::empty(), Rollout::new(1).turn("one"));
    sandbox.write_aged(format!("{}.zst", rollout.name()), zstd::encode_all(rollout.text.as_bytes(), 0).unwrap(), 3.0);
    let (stale, rollout) = (rollout.text.clone(), rollout.turn("two"));
    rollout.write(&sandbox, 2.0);
    pass(&sandbox, &["delete", "--yes", &rollout.id]);

    sandbox.run(&["restore", &rollout.id]).success();

    assert_eq!([unpacked(&sandbox, &rollout), sandbox.read(rollout.name())], [stale, rollout.text]);
}
