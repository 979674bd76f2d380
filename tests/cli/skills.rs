//! `skills`: what is listed, and what counts as a copy.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::Sandbox;

fn manifest(name: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: For tests\n---\n{body}\n")
}

fn add(sandbox: &Sandbox, folder: &str, manifest: impl AsRef<[u8]>) {
    sandbox.write(format!("{folder}/SKILL.md"), manifest);
}

#[cfg(unix)]
fn link(sandbox: &Sandbox, at: &str, to: impl AsRef<Path>) {
    fs::create_dir_all(sandbox.path(at).parent().unwrap()).unwrap();
    symlink(to, sandbox.path(at)).unwrap();
}

fn paths(skills: &Value) -> Vec<&str> {
    skills.as_array().unwrap().iter().map(|skill| skill["path"].as_str().unwrap()).collect()
}

#[test]
#[cfg(unix)]
fn copies_links_and_namesakes_are_told_apart_and_nothing_changes() {
    let sandbox = Sandbox::new();
    for folder in [".agents/skills/pdf", ".config/opencode/skill/office/pdf-copy"] {
        add(&sandbox, folder, manifest("pdf", "Fill in forms."));
    }
    add(&sandbox, ".cursor/skills/pdf", manifest("pdf", "Split pages."));
    link(&sandbox, ".kiro/skills/pdf", "../../.agents/skills/pdf");
    add(&sandbox, ".gemini/antigravity/skills/notes", "No front matter.\n");
    sandbox.write(".agents/skills/drafts/README.md", "Not a skill.");
    let before = sandbox.files();

    insta::assert_snapshot!(sandbox.run(&["skills"]).shown());
    let found = sandbox.json(&["skills"]);
    let copies = [".agents/skills/pdf", ".config/opencode/skill/office/pdf-copy"];
    let size = manifest("pdf", "Fill in forms.").len();
    assert_eq!(found["duplicates"], json!([{"name": "pdf", "paths": copies, "identical": true, "spare_bytes": size}]));
    assert_eq!(found["conflicts"], json!([{"name": "pdf", "versions": [copies, [".cursor/skills/pdf"]]}]));
    assert_eq!(found["skills"][1]["links"], json!([{"agent": "kiro", "path": ".kiro/skills/pdf"}]));
    assert_eq!(sandbox.files(), before);
}

#[test]
fn every_agents_folder_is_read() {
    let sandbox = Sandbox::empty();
    let folders = [
        (".agents/skills", "shared"),
        (".config/opencode/skill", "opencode"),
        (".config/opencode/skills", "opencode"),
        (".codex/skills", "codex"),
        (".claude/skills", "claude"),
        (".gemini/skills", "antigravity"),
        (".gemini/antigravity-cli/skills", "antigravity"),
        (".antigravity/skills", "antigravity"),
        (".cursor/skills", "cursor"),
        (".copilot/skills", "copilot"),
        (".codeium/windsurf/skills", "windsurf"),
        (".kiro/skills", "kiro"),
        (".trae/skills", "trae"),
        (".zcode/skills", "zcode"),
        (".commandcode/skills", "command-code"),
    ];
    sandbox.run(&["skills"]).success().says("No skills.");
    for (number, (folder, _)) in folders.iter().enumerate() {
        add(&sandbox, &format!("{folder}/{number:02}"), folder);
    }
    let found = sandbox.json(&["skills"]);
    let agents: Vec<_> = found["skills"].as_array().unwrap().iter().map(|skill| &skill["agent"]).collect();
    assert_eq!(agents, folders.map(|(_, agent)| agent));
}

#[test]
fn a_skill_saved_on_windows_or_a_mac_is_still_a_copy() {
    let sandbox = Sandbox::new();
    let text = manifest("pdf", "Füllen.");
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    add(&sandbox, ".agents/skills/plain", &text);
    add(&sandbox, ".agents/skills/crlf", text.replace('\n', "\r\n"));
    add(&sandbox, ".agents/skills/bom", format!("\u{feff}{text}"));
    add(&sandbox, ".agents/skills/utf16", utf16);
    sandbox.write(".agents/skills/plain/.DS_Store", "clutter");
    sandbox.write(".agents/skills/plain/.git/HEAD", "clutter");

    let found = sandbox.json(&["skills"]);
    assert_eq!(found["duplicates"][0]["paths"].as_array().unwrap().len(), 4);
    assert_eq!(found["duplicates"][0]["identical"], false);
    assert_eq!(found["conflicts"], json!([]));
    sandbox.run(&["skills"]).says("pdf: 4 copies, the same but for line endings or byte order marks");
}

#[test]
fn any_other_file_makes_a_different_skill() {
    let sandbox = Sandbox::new();
    let extras: [(&str, &[u8]); 5] =
        [("run.sh", b"a"), ("run.sh", b"b"), ("other.sh", b"a"), ("logo.png", b"\0\r\n"), ("logo.png", b"\0\n")];
    for (number, (name, bytes)) in extras.iter().enumerate() {
        add(&sandbox, &format!(".agents/skills/{number}"), manifest("pdf", "Same."));
        sandbox.write(format!(".agents/skills/{number}/assets/{name}"), bytes);
    }
    let found = sandbox.json(&["skills"]);
    assert_eq!(found["duplicates"], json!([]));
    assert_eq!(found["conflicts"][0]["versions"].as_array().unwrap().len(), extras.len());
}

#[test]
#[cfg(unix)]
fn no_kind_of_link_is_a_copy_and_the_real_folder_stands_for_the_skill() {
    let sandbox = Sandbox::new();
    add(&sandbox, ".trae/skills/pdf", manifest("pdf", "Once."));
    let real = sandbox.path(".trae/skills");
    link(&sandbox, ".agents/skills", &real);
    link(&sandbox, ".cursor/skills/pdf", real.join("pdf"));
    link(&sandbox, ".kiro/skills/pdf/SKILL.md", real.join("pdf/SKILL.md"));
    link(&sandbox, ".cursor/skills/again", ".");

    let found = sandbox.json(&["skills"]);
    assert_eq!(paths(&found["skills"]), [".trae/skills/pdf"]);
    assert_eq!(paths(&found["skills"][0]["links"]), [".agents/skills/pdf", ".cursor/skills/pdf", ".kiro/skills/pdf"]);
    assert_eq!(found["duplicates"], json!([]));
}

#[test]
#[cfg(unix)]
fn a_broken_link_or_an_oversized_skill_does_not_hide_the_others() {
    let sandbox = Sandbox::new();
    add(&sandbox, ".agents/skills/odd", manifest("a\x1b[2Jb", "Fine."));
    link(&sandbox, ".cursor/skills/gone", "../../moved/gone");
    add(&sandbox, ".agents/skills/huge", manifest("huge", "Too large."));
    fs::File::create(sandbox.path(".agents/skills/huge/weights")).unwrap().set_len(1 << 33).unwrap();
    insta::assert_snapshot!(sandbox.run(&["skills"]).exits_with(1).shown());
}
