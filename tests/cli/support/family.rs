//! A session with a subagent and two namesakes, to delete and restore.

use std::path::PathBuf;

use crate::support::{DATA, Generation, OWN, Sandbox};

pub fn family(generation: Generation) -> Sandbox {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(generation);
    let parent = database.session("ses_parent", "Größe 日本語 \"quoted\"; DROP TABLE session", 40.0);
    parent.turns(3);
    parent.compact(None);
    database.session("ses_child", "Look around", 41.0).set("parent_id", "ses_parent").turns(1);
    database.session("ses_twin1", "Twin", 50.0).turns(2);
    database.session("ses_twin2", "Twin", 1.0).set("project_id", "site").turns(1);
    sandbox.write(format!("{DATA}/storage/session_diff/ses_parent.json"), b"[\xff]");
    sandbox
}

pub fn volumes(sandbox: &Sandbox) -> Vec<PathBuf> {
    let names = sandbox.names(format!("{OWN}/archive")).into_iter().filter(|name| name.ends_with(".zst"));
    names.map(|name| sandbox.path(format!("{OWN}/archive/{name}"))).collect()
}

pub fn listed(sandbox: &Sandbox, flags: &[&str]) -> Vec<String> {
    let document = sandbox.json(&[&["sessions"], flags].concat());
    document["sessions"].as_array().unwrap().iter().map(|session| session["id"].as_str().unwrap().into()).collect()
}
