//! The real binary on real files, each test in a scratch home with a cleared environment.

// Some tests are for some systems only: tests/not-run.txt says which, and why.
#![cfg_attr(not(linux), allow(dead_code, unused_imports))]

mod claude;
mod codex;
mod commands;
mod compose_example;
mod config;
mod copies;
mod database;
#[cfg(unix)]
mod dead_links;
mod doctor;
mod files;
mod growth;
mod keep;
mod layers;
mod leaks;
mod live;
mod logging;
mod other_agents;
#[cfg(unix)]
mod pick;
#[cfg(all(unix, not(linux)))]
mod plain_unix;
mod policy;
mod properties;
mod reading;
mod report_page;
mod retention;
mod scale;
#[cfg(target_os = "linux")]
mod schedule;
mod skills;
mod starts;
mod support;
mod truth;
mod usage;
mod way_back;
#[cfg(windows)]
mod windows;
