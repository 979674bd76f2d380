//! A home that looks as one does after months of use.

use crate::support::{DATA, Generation, Sandbox};

/// Ids as long as OpenCode's, long titles, and some of each kind of waste.
pub fn grown() -> Sandbox {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V1_19);
    let titles =
        ["Move the billing service from Postgres to SQLite, and keep the old reports", "Fix the login", "Tides"];
    for (title, days) in titles.into_iter().zip([200, 100, 0]) {
        let session = database.session(&format!("ses_{days:07}f2a9cXk3LmQ8vTzR1b"), title, days.into());
        session.set("project_id", if days == 100 { "site" } else { "app" }).turns(60);
    }
    for number in 0..12 {
        sandbox.write_aged(format!("{DATA}/tool-output/tool_{number}"), "x".repeat(5000), 30.0);
    }
    sandbox.write_aged(format!("{DATA}/log/2020-01-01T000000.log.zst"), "x", 99.0);
    sandbox
}
