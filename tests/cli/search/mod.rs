//! `search`.

mod export_files;
mod phrases;
mod words;
