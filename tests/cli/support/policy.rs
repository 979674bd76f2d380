//! The policy file, and sessions for its rules to act on.

use std::path::Path;

use crate::support::{Database, Generation};

pub const POLICY: &str = ".config/opencode-janitor/policy.toml";

pub fn add_sessions(database: &Path) {
    std::fs::create_dir_all(database.parent().unwrap()).unwrap();
    let database = Database::create(database, Generation::V1_19);
    for (id, title, days) in [("ses_a", "Taxes, 2025", 400.0), ("ses_b", "Tides", 200.0), ("ses_c", "Café", 100.0)] {
        database.session(id, title, days).turn("hello");
    }
    database.session("ses_new", "Today", 0.0).turn("hello");
}
