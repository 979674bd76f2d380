//! The words for every fact that a lower layer reports, a file for each part of the program.

mod agents;
mod archive;
mod backups;
mod claude;
mod codex;
mod engine;
mod errors;
mod jsonl;
mod opencode_config;
mod opencode_install;
mod opencode_schema;
mod plan_notices;
mod plan_reasons;
mod safeguards;
mod skills;
mod sqlite;
mod system;
mod timer;
mod transcript;
mod units;
mod wait;
mod words_as_they_are;
