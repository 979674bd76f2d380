//! A home with sessions that `--older-than` would delete.

use crate::support::{Generation, Sandbox};

pub const OLDER: [&str; 3] = ["clean", "--older-than", "90d"];

pub fn with_old_sessions(count: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V1_15);
    database.session("ses_new", "", 0.0).turn("a");
    for number in 0..count {
        database.session(&format!("ses_{number}"), "A title that makes each row of the report long", 200.0).turn("a");
    }
    sandbox
}

/// `ses_new` from today, and these from 200 days ago, each titled with its id.
pub fn with_old(generation: Generation, ids: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(generation);
    database.session("ses_new", "New", 0.0).turns(1);
    for id in ids {
        database.session(id, &format!("About {id}"), 200.0).turns(1);
    }
    sandbox
}

pub fn and<'a>(first: &[&'a str], more: &[&'a str]) -> Vec<&'a str> {
    [first, more].concat()
}
