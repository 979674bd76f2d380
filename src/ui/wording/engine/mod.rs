//! The words for `engine/facts.rs`.

mod archive;
mod doctor;
mod home;
mod pass;
mod scan;
mod select;
