//! The words for `engine/facts.rs`.

mod archive;
mod home;
mod pass;
mod scan;
mod select;
