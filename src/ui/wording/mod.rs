//! The words for every fact that a lower layer reports, a file for each part of the program.
//!
//! These files choose a message and give it its values. The sentences are in the Fluent files of `en/` and `es/`.

mod agents;
mod archive;
mod argument;
mod backups;
mod budget;
mod catalogue;
mod claude;
mod codex;
mod command_line;
mod elsewhere;
mod engine;
mod errors;
mod failures;
mod jsonl;
mod language;
mod opencode_config;
mod opencode_doctor;
mod opencode_events;
mod opencode_install;
mod opencode_projects;
mod opencode_reading;
mod opencode_removal;
mod opencode_restore;
mod opencode_salvage;
mod opencode_schema;
mod opencode_snapshots;
mod opencode_survey;
mod opencode_undo;
mod plan_notices;
mod plan_reasons;
mod relocate;
mod safeguards;
mod skills;
mod sqlite;
mod system;
mod timer;
mod transcript;
mod units;
mod wait;
mod words;

pub use self::catalogue::Message;
pub(crate) use self::catalogue::{message, phrase, text, tr};
pub use self::command_line::{usage, usage_refusal};
pub use self::language::Language;
pub use self::words::{listed, roughly};
