//! Turning snapshots off in the user's config.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::symlink;

use crate::support::{BINARY, CONFIG, Generation, Sandbox, actions, system};

fn with_config(contents: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, contents);
    sandbox
}

#[test]
fn every_other_byte_stays_and_the_consequence_is_said_once() {
    let config = b"\xef\xbb\xbf{\r\n\t// caf\xe9 {\r\n\t\"port\": {env:PORT}, /* \"snapshot\": true */\r\n\t\"list\": [1,],\r\n}";
    let sandbox = with_config(config);
    system::set_mode(&sandbox.path(CONFIG), 0o640);

    sandbox.list_each();
    insta::assert_snapshot!(sandbox.run(&["clean"]).shown());

    assert_eq!(
        fs::read(sandbox.path(CONFIG)).unwrap(),
        [&config[..4], b"\r\n\t\"snapshot\": false,", &config[4..]].concat()
    );
    assert!(system::has_mode(&sandbox.path(CONFIG), 0o640));
    assert_eq!(sandbox.run(&["clean"]).success().stderr, "");
}

#[test]
fn the_file_that_wins_is_the_one_that_is_edited() {
    let sandbox = with_config("{}");
    sandbox.write(".config/opencode/config.json", "{}");
    sandbox.write(".config/opencode/opencode.jsonc", "");

    sandbox.run(&["clean"]).success();

    assert!(sandbox.read(".config/opencode/opencode.jsonc").contains(r#""snapshot": false"#));
    assert_eq!([sandbox.read(CONFIG), sandbox.read(".config/opencode/config.json")], ["{}", "{}"]);
}

#[test]
fn config_json_counts_until_the_home_has_a_release_that_ignores_it() {
    let sandbox = Sandbox::new();
    fs::remove_file(sandbox.path(CONFIG)).unwrap();
    sandbox.write(".config/opencode/config.json", "{}");
    drop(sandbox.create_database(Generation::V1_15));

    sandbox.run(&["clean"]).success();
    assert_eq!(sandbox.names(".config/opencode"), ["config.json"]);

    fs::remove_file(sandbox.path(crate::support::DB)).unwrap();

    drop(sandbox.create_database(Generation::V2));
    sandbox.run(&["clean"]).success();
    assert!(sandbox.read(CONFIG).contains(r#""snapshot": false"#));
}

#[test]
fn what_the_user_has_set_is_respected_and_reported() {
    for setting in [r#""snapshot": true"#, r#""snapshots": true"#, r#""snapshot": {env:SNAP}"#] {
        let sandbox = with_config(format!("{{{setting}}}"));
        sandbox.write(".config/opencode/opencode.jsonc", "{}");
        let files = sandbox.files();

        sandbox.run(&["clean"]).success().says(&format!("opencode.json sets {setting}, which is respected"));

        assert!(sandbox.files() == files);
    }
}

#[test]
fn a_layer_that_overrides_ours_is_reported_and_left() {
    let sandbox = with_config("{}");
    sandbox.write(".opencode/opencode.jsonc", r#"{"snapshot": true}"#);

    sandbox.run(&["clean"]).success().says(r#".opencode/opencode.jsonc sets "snapshot": true, which overrides"#);

    assert_eq!(sandbox.read(".opencode/opencode.jsonc"), r#"{"snapshot": true}"#);
}

#[test]
fn a_config_that_cannot_be_understood_is_left_alone_with_line_and_cause() {
    let utf16: Vec<u8> = "\u{feff}{}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(&[u8], &str); 7] = [
        (b"{\n  'a': 1\n}", "line 2, column 3"),
        (b"{\n  \"a\": 1\n  \"b\": 2\n}", "Expected comma"),
        (b"// nothing else\n", "holds no JSON object"),
        (b"[]", "holds no JSON object"),
        (&utf16, "UTF-16"),
        (&[b'['; 100_000], "nesting"),
        (&vec![b' '; 16_000_001], "larger than 16 MB"),
    ];
    for (config, cause) in cases {
        let sandbox = with_config(config);

        sandbox.run(&["clean"]).exits_with(1).says("opencode.json is left alone").says(cause);

        assert!(fs::read(sandbox.path(CONFIG)).unwrap() == config);
    }
}

#[test]
fn a_read_only_config_is_left_alone() {
    let sandbox = with_config("{}");
    system::set_mode(&sandbox.path(CONFIG), 0o444);

    sandbox.run(&["clean"]).exits_with(1).says("it is read-only");

    assert_eq!(sandbox.read(CONFIG), "{}");
    sandbox.run(&["clean", "--snapshots", "keep"]).success();
}

#[test]
fn a_linked_config_stays_linked() {
    let links = [
        #[cfg(unix)]
        symlink,
        fs::hard_link::<_, _>,
    ];
    for link in links {
        let sandbox = Sandbox::new();
        let real = sandbox.write("dotfiles/opencode.json", "{}");
        fs::remove_file(sandbox.path(CONFIG)).unwrap();
        link(real.clone(), sandbox.path(CONFIG)).unwrap();

        sandbox.run(&["clean"]).success();

        assert_eq!(fs::read_to_string(&real).unwrap(), r#"{"snapshot": false}"#);
        assert_eq!(system::file_number(&sandbox.path(CONFIG)), system::file_number(&real));
    }
}

#[test]
fn snapshots_are_called_off_only_in_a_file_that_this_opencode_reads() {
    for (generation, edited) in [(Generation::V1_19, CONFIG), (Generation::V2, "elsewhere/opencode.json")] {
        let sandbox = Sandbox::empty();
        sandbox.create_database(generation);
        let mut command = sandbox.bare_command(BINARY);
        command.args(["clean", "--only=config"]).env(system::HOME, sandbox.home());

        sandbox.output_of(command.env("OPENCODE_CONFIG_DIR", sandbox.path("elsewhere"))).success().says("are now off");

        assert_eq!(
            sandbox.files().into_keys().filter(|file| file.ends_with("opencode.json")).collect::<Vec<_>>(),
            [std::path::Path::new(edited)]
        );
    }
    let overridden = Sandbox::empty();
    overridden.write(".opencode/opencode.json", r#"{"snapshot": true}"#);
    let output = overridden.run(&["clean"]).success().says("overrides the global config");
    assert!(!output.stderr.contains("now off"));

    let apart = Sandbox::empty();
    crate::support::Database::create(&apart.outside("volume/opencode.db"), Generation::V2);
    let pass = apart.run(&["clean", "--data-dir=volume", "--json"]).success().says("its config folder is not shared");
    assert!(actions(&pass.json()).is_empty() && !apart.has(CONFIG));
}

#[test]
#[cfg(unix)]
fn a_new_config_follows_the_umask() {
    for (umask, mode) in [("077", 0o600), ("022", 0o644)] {
        let sandbox = Sandbox::empty();
        let mut shell = sandbox.bare_command("/bin/sh");
        shell.args(["-c", &format!("umask {umask}; exec \"$@\""), "sh", BINARY, "clean", "--home"]);

        sandbox.output_of(shell.arg(sandbox.home())).success();

        assert!(system::has_mode(&sandbox.path(CONFIG), mode), "{umask}");
    }
}
