//! `export`: sessions as files, for the agent's own import or for people.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};

use super::reading::warnings;
use super::{Exit, Options, is_stdout};
use crate::agents::Conversations;
use crate::engine::doctor::damage_met;
use crate::engine::reading::{find_families, find_session};
use crate::model::text::{inert_json, one_line};
use crate::model::{Notice, Place, usage};
use crate::sys::{self, AtomicFile, Saved};
use crate::transcript::Message;
use crate::ui::report::{self, markdown};

/// An export that fails before this size prints nothing.
const PIECE_BYTES: usize = 2_000_000;

#[derive(Args)]
pub struct Export {
    /// An id, a unique start of one, or an exact title; it may be trimmed or archived
    #[arg(required = true, value_name = "SESSION")]
    sessions: Vec<String>,
    #[arg(long, value_enum, default_value_t = Format::Json)]
    format: Format,
    /// Write this file, whole or not at all, instead of stdout; a new one is for its owner only
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write each session and each of its subagents to a file in this folder, named by its id
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    output_dir: Option<PathBuf>,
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
        if let Some(folder) = &self.output_dir {
            return self.write_families(folder, options);
        }
        let [session] = &self.sessions[..] else { return Err(usage("several sessions need --output-dir DIR")) };
        self.output.take_if(|file| is_stdout(file));
        if self.output.as_ref().and_then(|file| file.symlink_metadata().ok()).is_some_and(|found| !found.is_file()) {
            return Err(usage(
                "--output names something other than a plain file; without it the export goes to stdout",
            ));
        }
        let janitor = options.janitor()?;
        if let Some(file) = &self.output {
            janitor.require_free_to_write(file)?;
            janitor.require_lasting(Saved::Export, file)?;
        }
        let (agent, id) = find_session(&janitor, session, report::say_notices)?;
        let notices_of = |caveats| [warnings(caveats), damage_met(&janitor)].concat();
        let write = |sink: &mut dyn FnMut(&str) -> Result<()>| self.write(agent, &id, sink).map(notices_of);
        let notices;
        match &self.output {
            Some(file) => {
                let name = file.to_string_lossy();
                notices = notices_of(self.write_file(agent, &id, file)?);
                if options.json {
                    report::print_json(serde_json::json!({ "session": id, "file": name, "notices": notices }))?;
                } else {
                    report::print(&format!("Wrote {}.\n", one_line(&name)))?;
                }
            }
            None if options.json && self.format == Format::Markdown => {
                let mut whole = String::new();
                notices = write(&mut |text| {
                    whole += text;
                    Ok(())
                })?;
                report::print_json(serde_json::json!({ "session": id, "markdown": whole, "notices": notices }))?;
            }
            None => notices = write(&mut report::print)?,
        }
        report::say_notices(&notices);
        Ok(Exit::Done)
    }

    /// Hands `sink` the export in pieces, and returns its caveats.
    fn write(
        &self,
        agent: &dyn Conversations,
        id: &str,
        sink: &mut dyn FnMut(&str) -> Result<()>,
    ) -> Result<Vec<String>> {
        let mut piece = String::new();
        let mut add = |text: &str| {
            piece += text;
            if piece.len() < PIECE_BYTES { Ok(()) } else { sink(&std::mem::take(&mut piece)) }
        };
        let caveats = match self.format {
            Format::Json => agent.export(id, &mut |json| add(&inert_json(&String::from_utf8_lossy(json))))?,
            Format::Markdown => {
                // The number of messages and the start of the context are known only at the end.
                let outline = agent.read(id)?.each(|_, _| ())?;
                let (start, mut written) = (outline.context_start(), add(&markdown::heading(&outline)));
                let mut write = |index, message: &Message| {
                    if written.is_ok() && index < outline.message_count() {
                        written = add(&markdown::message(index, message, start));
                    }
                };
                if outline.streamed > 0 {
                    let is_whole = agent.read(id)?.each(write)?.message_count() >= outline.message_count();
                    anyhow::ensure!(is_whole, "some of its messages were removed while it was being read");
                } else {
                    outline.numbered().for_each(|(index, message)| write(index, message));
                }
                written.map(|()| outline.caveats())?
            }
        };
        sink(&piece).map(|()| caveats)
    }

    /// Whole or not at all.
    fn write_file(&self, agent: &dyn Conversations, id: &str, file: &Path) -> Result<Vec<String>> {
        let failed = || format!("cannot write {}", file.display());
        let mut draft = AtomicFile::new(&Place::of_file(file), 0o600).with_context(failed)?;
        let caveats = self.write(agent, id, &mut |text| draft.file.write_all(text.as_bytes()).with_context(failed))?;
        draft.commit().with_context(failed).map(|()| caveats)
    }

    /// In the order in which they can be imported. One that fails does not stop the others.
    fn write_families(&self, folder: &Path, options: &Options) -> Result<Exit> {
        let janitor = options.janitor()?;
        janitor.require_lasting(Saved::Export, folder)?;
        let (mut written, mut notices) = (Vec::new(), Vec::new());
        for (agent, id) in find_families(&janitor, &self.sessions, report::say_notices)? {
            let file =
                folder.join(format!("{}.{}", file_stem(&id), if self.format == Format::Json { "json" } else { "md" }));
            let write = || {
                janitor.require_free_to_write(&file)?;
                sys::create_dirs(folder, 0o700).with_context(|| format!("cannot create {}", folder.display()))?;
                self.write_file(agent, &id, &file)
            };
            match write() {
                Ok(caveats) => {
                    notices.extend(warnings(caveats.iter().map(|caveat| format!("{id}: {caveat}"))));
                    written.push((id, file.to_string_lossy().into_owned()));
                }
                Err(error) => notices.push(Notice::error(&error)),
            }
        }
        notices.extend(damage_met(&janitor));
        if options.json {
            let files = written.iter().map(|(id, file)| serde_json::json!({ "session": id, "file": file }));
            report::print_json(serde_json::json!({ "files": Vec::from_iter(files), "notices": notices }))?;
        } else {
            report::print(&written.iter().map(|(_, file)| format!("Wrote {}.\n", one_line(file))).collect::<String>())?;
        }
        report::say_notices(&notices);
        Ok(Exit::of([], &notices))
    }
}

/// An id may hold anything, and must not lead out of the folder.
fn file_stem(id: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    id.bytes().map(|byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02x}") }).collect()
}
