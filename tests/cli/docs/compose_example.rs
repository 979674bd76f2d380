//! `docker-compose.example.yml` as text. `e2e/containers` runs it.

use std::collections::BTreeSet;

use regex::Regex;

use crate::support::Sandbox;

const EXAMPLE: &str = include_str!("../../../docker-compose.example.yml");

fn variables_in(text: &str) -> BTreeSet<&str> {
    Regex::new("JANITOR_[A-Z_]+").unwrap().find_iter(text).map(|name| name.as_str()).collect()
}

/// A `.env` often has the passwords of other services, so the agent's container must not get all of it.
#[test]
fn the_hook_gets_each_variable_of_run_by_name_and_no_env_file() {
    let (_, from_hook) = EXAMPLE.split_once("\n  opencode-hooked:").unwrap();
    let (hook, _) = from_hook.split_once("\n  opencode:").unwrap();
    let help = Sandbox::empty().run(&["run", "--help"]).success().stdout;
    let mut of_run = variables_in(&help);
    // The hook goes by the agent's own HOME.
    assert!(of_run.remove("JANITOR_HOME"));

    assert_eq!(variables_in(hook), of_run, "list each variable of `run` under opencode-hooked");
    assert!(!hook.contains("env_file"));
}
