//! `export`: a session as a file, for the agent's own import or for people.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};

use super::reading::warnings;
use super::{Exit, Options, is_stdout};
use crate::engine::reading::find_session;
use crate::model::text::{inert_json, one_line};
use crate::model::{Place, usage};
use crate::sys;
use crate::ui::report;

#[derive(Args)]
pub struct Export {
    /// An id, a unique start of one, or an exact title; it may be trimmed or archived
    session: String,
    #[arg(long, value_enum, default_value_t = Format::Json)]
    format: Format,
    /// Write this file, whole or not at all, instead of stdout; a new one is for its owner only
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// For `opencode import` (1.x) or `opencode session import` (2.x)
    Json,
    /// For reading
    #[value(alias = "md")]
    Markdown,
}

impl Export {
    pub fn execute(mut self, options: &Options) -> Result<Exit> {
        self.output.take_if(|file| is_stdout(file));
        if self.output.as_ref().and_then(|file| file.symlink_metadata().ok()).is_some_and(|found| !found.is_file()) {
            return Err(usage(
                "--output names something other than a plain file; without it the export goes to stdout",
            ));
        }
        let janitor = options.janitor()?;
        if let Some(file) = &self.output {
            janitor.require_free_to_write(file)?;
        }
        let (agent, id) = find_session(&janitor, &self.session, report::say_notices)?;
        let (text, caveats) = if self.format == Format::Json {
            let mut json = Vec::new();
            let caveats = agent.export(&id, &mut json)?;
            (inert_json(&String::from_utf8_lossy(&json)).into_owned(), caveats)
        } else {
            let conversation = agent.read(&id)?;
            (report::markdown::conversation(&conversation), conversation.caveats())
        };
        let notices = warnings(caveats);
        match &self.output {
            Some(file) => {
                let name = file.to_string_lossy();
                sys::replace(&Place::of_file(file), text.as_bytes(), 0o600)
                    .with_context(|| format!("cannot write {name}"))?;
                if options.json {
                    report::print_json(serde_json::json!({ "session": id, "file": name, "notices": notices }))
                } else {
                    report::print(&format!("Wrote {}.\n", one_line(&name)))
                }
            }
            None if options.json && self.format == Format::Markdown => {
                report::print_json(serde_json::json!({ "session": id, "markdown": text, "notices": notices }))
            }
            None => report::print(&text),
        }?;
        report::say_notices(&notices);
        Ok(Exit::Done)
    }
}
