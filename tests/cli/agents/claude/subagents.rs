//! Claude Code's sessions that have no parent any more, or no prompt to be named by.

use serde_json::json;

use crate::support::Sandbox;
use crate::support::transcripts::{Transcript, uuid};

/// Two subagents of a session that has been swept, with its output and its file history.
fn swept(sandbox: &Sandbox) -> (String, String) {
    let (folder, history) =
        (format!(".claude/projects/-work/{}", uuid(9)), format!(".claude/file-history/{}", uuid(9)));
    for (name, prompt, days) in [("a1", "the walrus plan", 90.0), ("a2", "the seal plan", 50.0)] {
        let text = Transcript::new(9).turn(prompt).text;
        sandbox.write_aged(format!("{folder}/subagents/agent-{name}.jsonl"), text, days);
    }
    sandbox.write_aged(format!("{folder}/tool-results/a.txt"), "output", 50.0);
    sandbox.write_aged(format!("{history}/abc@v1"), "a file", 50.0);
    sandbox.write_aged(format!(".claude/projects/-else/{}.jsonl", uuid(1)), Transcript::new(1).turn("new").text, 2.0);
    (folder, history)
}

#[test]
fn they_are_listed_searched_and_expire_with_the_file_history() {
    for rule in ["--older-than", "--subagents-older-than"] {
        let sandbox = Sandbox::empty();
        let (folder, history) = swept(&sandbox);
        let claude = |arguments: &[&str]| sandbox.run(&[arguments, &["--agent=claude"]].concat()).success();
        let before = sandbox.files();
        claude(&["sessions"]).says("the walrus plan").says("the seal plan");
        claude(&["search", "walrus"]).says("the walrus plan");

        claude(&["clean", rule, "60d"]);
        assert!(sandbox.has(&history) && sandbox.names(format!("{folder}/subagents")) == ["agent-a2.jsonl"]);
        claude(&["clean", rule, "30d"]);
        assert!(!sandbox.has(&history) && !sandbox.has(&folder));

        claude(&["restore", "agent-a1", "agent-a2"]);
        let after = sandbox.files();
        assert!(before.iter().all(|(path, bytes)| after.get(path) == Some(bytes)));
    }
}

#[test]
fn a_parent_that_lives_in_another_project_keeps_its_file_history() {
    let sandbox = Sandbox::empty();
    let (_, history) = swept(&sandbox);
    sandbox.write_aged(format!(".claude/projects/-moved/{}.jsonl", uuid(9)), Transcript::new(9).turn("on").text, 2.0);

    sandbox.run(&["clean", "--agent=claude", "--subagents-older-than=30d"]).success();

    assert!(sandbox.has(format!("{history}/abc@v1")));
}

#[test]
#[cfg(unix)]
fn so_does_one_behind_a_link() {
    let sandbox = Sandbox::empty();
    let (folder, history) = swept(&sandbox);
    let transcript = sandbox.write(sandbox.outside("elsewhere.jsonl"), Transcript::new(9).turn("on").text);
    std::os::unix::fs::symlink(transcript, sandbox.path(format!("{folder}.jsonl"))).unwrap();

    sandbox.run(&["clean", "--agent=claude", "--older-than=30d"]).success();

    assert!(sandbox.has(format!("{history}/abc@v1")) && sandbox.has(format!("{folder}/tool-results/a.txt")));
}

#[test]
fn what_protected_the_parent_protects_them() {
    for is_picked in [true, false] {
        let sandbox = Sandbox::empty();
        let (folder, _) = swept(&sandbox);
        let keep = format!("--keep={}", uuid(if is_picked { 1 } else { 9 }));
        if is_picked {
            let list = json!({ "version": 2, "sessions": [uuid(9)] });
            sandbox.write(format!("{}/protected.json", crate::support::OWN), list.to_string());
        }

        sandbox.run(&["clean", "--agent=claude", "--older-than=30d", &keep]).success();

        assert_eq!(sandbox.names(format!("{folder}/subagents")).len(), 2);
    }
}

#[test]
fn a_session_that_starts_with_a_slash_command_has_a_title() {
    let command = "<command-message>review</command-message>\n<command-name>/review</command-name>\n\
        <command-args>12</command-args>";
    let prompt = |text| json!({ "type": "user", "message": { "content": text } });
    let start = Transcript::new(1).message("a", prompt("<command-name>/clear</command-name>"));
    let reviewing = start.clone().message("b", prompt(command));
    for (transcript, title) in [(start, "/clear"), (reviewing.clone(), "/review 12"), (reviewing.turn("Why"), "Why")] {
        let sandbox = Sandbox::empty();
        transcript.write(&sandbox, 1.0);
        assert_eq!(sandbox.json(&["sessions", "--agent=claude"])["sessions"][0]["title"], title);
    }
}
