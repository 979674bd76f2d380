//! The real binary on real files, each test in a scratch home with a cleared environment.

// Some tests are for some systems only: tests/not-run.txt says which, and why.
#![cfg_attr(not(linux), allow(dead_code, unused_imports))]

mod agents;
mod archive;
mod backup;
mod clean;
mod completions;
mod delete;
mod docs;
mod doctor;
mod erase;
mod export;
mod history;
mod init;
mod keep;
mod language;
mod layers;
mod listed;
#[cfg(unix)]
mod pick;
mod platforms;
mod relocate;
mod restore;
mod run;
mod scan;
#[cfg(target_os = "linux")]
mod schedule;
mod search;
mod sessions;
mod settings;
mod show;
mod skills;
mod support;
mod tables;
mod watch;
