//! `search`.

mod api_sessions;
mod export_files;
mod phrases;
mod words;
