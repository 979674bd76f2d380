//! The words for `engine/facts.rs`.

mod archive;
mod doctor;
mod erase;
mod home;
mod pass;
mod scan;
mod select;
