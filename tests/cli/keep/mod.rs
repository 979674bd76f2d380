//! When in doubt, a pass keeps: one file for each kind of fact that it may lack.

mod clock;
mod last_day;
mod missing_facts;
mod paths;
mod pins;
mod protections;
mod rechecks;
mod shared_archive;
mod undo;

use crate::support::{Generation, Sandbox};

const OLDER: [&str; 3] = ["clean", "--older-than", "90d"];

/// `ses_new` from today, and these from 200 days ago, each titled with its id.
fn with_old(generation: Generation, ids: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(generation);
    database.session("ses_new", "New", 0.0).turns(1);
    for id in ids {
        database.session(id, &format!("About {id}"), 200.0).turns(1);
    }
    sandbox
}

fn and<'a>(first: &[&'a str], more: &[&'a str]) -> Vec<&'a str> {
    [first, more].concat()
}
