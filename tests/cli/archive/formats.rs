//! What earlier releases stored still opens.

use std::fs;
use std::path::PathBuf;

use crate::support::events::without_events;
use crate::support::{DATA, DB, OWN, Sandbox};

/// The fixture has the backup and the janitor's folder that a format wrote for a trim and a deletion in a [`family`].
fn restores_whole(format: &str, before_restoring: impl FnOnce(&Sandbox)) {
    let fixture = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(format);
    let sandbox = Sandbox::new();
    let backup = fs::read_dir(&fixture)
        .unwrap()
        .map(|file| file.unwrap().path())
        .find(|file| file.to_string_lossy().ends_with(".backup.zst"))
        .unwrap();
    let unpacked = sandbox.write(
        format!("../{}", backup.file_stem().unwrap().display()),
        zstd::decode_all(fs::File::open(backup).unwrap()).unwrap(),
    );
    for folder in ["", "archive"] {
        for file in fs::read_dir(fixture.join("own").join(folder))
            .unwrap()
            .map(Result::unwrap)
            .filter(|file| file.path().is_file())
        {
            sandbox.write(PathBuf::from(OWN).join(folder).join(file.file_name()), fs::read(file.path()).unwrap());
        }
    }
    sandbox.run(&["history"]).success().says("Delete sessions").says("Trim sessions");
    fs::copy(&unpacked, sandbox.path(DB)).unwrap();
    let original = without_events(sandbox.database().tables());
    sandbox.database().execute("DELETE FROM session; DELETE FROM event_sequence");
    before_restoring(&sandbox);

    sandbox.run(&["restore", "ses_parent", "ses_twin1", "ses_twin2"]).success();

    assert_eq!(without_events(sandbox.database().tables()), original);
    assert_eq!(fs::read(sandbox.path(format!("{DATA}/storage/session_diff/ses_parent.json"))).unwrap(), b"[\xff]");
    sandbox.run(&["restore", "--backup", &unpacked.to_string_lossy()]).success();
    assert_eq!(without_events(sandbox.database().tables()), original);
}

#[test]
fn what_format_1_stored_still_opens_whole() {
    restores_whole("format-1", |_| {});
}

#[test]
fn what_format_2_stored_still_opens_whole() {
    restores_whole("format-2", |sandbox| {
        // Only the memory file says that this run's deletion has been undone.
        sandbox.run(&["restore", "--run", "20261226-212040-696"]).exits_with(1).says("holds nothing to restore");
        sandbox.run(&["history", "20261226-212040-696"]).success().says("Delete sessions");
    });
}
