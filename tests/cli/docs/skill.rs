//! The skill that teaches an agent to use the product.

use crate::support::conversations::home;
use crate::support::{BINARY, Generation, system};

const SKILL: &str = include_str!("../../../skills/opencode-janitor/SKILL.md");

#[test]
#[cfg(unix)]
fn every_command_in_the_skill_works_in_the_order_given() {
    let blocks = SKILL.split("```sh\n").skip(1).map(|block| block.split_once("```").unwrap().0);
    let commands: Vec<_> = blocks.flat_map(str::lines).collect();
    assert_eq!(commands.len(), SKILL.matches("\nopencode-janitor ").count());
    let folder = std::path::Path::new(BINARY).parent().unwrap();
    for generation in [Generation::V1_19, Generation::V2] {
        let sandbox = home(generation);
        let mut printed = String::new();
        for command in &commands {
            let mut shell = sandbox.bare_command("/bin/sh");
            shell
                .args(["-c", command])
                .env("PATH", folder)
                .env(system::HOME, sandbox.home())
                .envs(["SESSION", "OPENCODE_SESSION_ID"].map(|name| (name, "ses_queue")));
            let output = sandbox.output_of(&mut shell).success();
            assert!(!output.stdout.is_empty() && !output.stdout.contains("No hits"), "{command}\n{output}");
            printed += &output.stdout;
        }
        assert!(
            printed.contains("We use Postgres for the queue") && printed.contains("Restored 1 session"),
            "{printed}"
        );
    }
}
