//! `clean` on OpenCode's home: what each rule takes, and what holds it back.

mod attachments;
mod caches;
mod clock;
mod daily;
mod database;
mod database_copies;
mod estimates;
mod event_block;
mod file_copies;
mod files;
mod groups;
#[cfg(unix)]
mod holes;
mod last_day;
mod live;
mod missing_facts;
mod pins;
mod properties;
mod protections;
mod rechecks;
mod retention;
mod undo;
mod wait;
