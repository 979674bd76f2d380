//! `export`: writes sessions as files, for the agent's own import or for people.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use serde_json::json;

use super::reading::warnings;
use super::{Exit, Options, is_stdout};
use crate::agents::Conversations;
use crate::engine::Janitor;
use crate::engine::doctor::damage_met;
use crate::engine::reading::{find_families, find_session};
use crate::model::text::{inert_json, one_line};
use crate::model::{Notice, Place};
use crate::sys::{self, AtomicFile, Saved};
use crate::transcript::Message;
use crate::ui::report::{self, markdown};
use crate::ui::wording::usage;

/// An export is written in pieces of this size. So one that fails before it has reached this size prints nothing.
const PIECE_BYTES: usize = 2_000_000;

/// Takes the text of an export, piece by piece.
type Sink<'a> = &'a mut dyn FnMut(&str) -> Result<()>;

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

impl Format {
    fn extension(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Markdown => "md",
        }
    }
}

/// A session that has been exported to a file.
struct WrittenFile {
    session: String,
    file: String,
}

impl Export {
    pub fn execute(self, options: &Options) -> Result<Exit> {
        if let Some(folder) = &self.output_dir {
            return self.export_to_folder(folder, options);
        }
        let [session] = &self.sessions[..] else { return Err(usage("several sessions need --output-dir DIR")) };
        self.export_one(session, options)
    }

    fn export_one(&self, session: &str, options: &Options) -> Result<Exit> {
        let output_file = self.output.as_deref().filter(|file| !is_stdout(file));
        if let Some(file) = output_file
            && file.symlink_metadata().is_ok_and(|metadata| !metadata.is_file())
        {
            return Err(usage(
                "--output names something other than a plain file; without it the export goes to stdout",
            ));
        }
        let janitor = options.janitor()?;
        if let Some(file) = output_file {
            janitor.require_free_to_write(file)?;
            janitor.require_lasting(Saved::Export, file)?;
        }
        let (agent, id) = find_session(&janitor, session, report::say_notices)?;

        let notices;
        if let Some(file) = output_file {
            let caveats = self.write_file(agent, &id, file)?;
            notices = notices_after(caveats, &janitor);
            let name = file.to_string_lossy();
            if options.json {
                report::print_json(json!({ "session": id, "file": name, "notices": notices }))?;
            } else {
                report::print(&format!("Wrote {}.\n", one_line(&name)))?;
            }
        } else if options.json && self.format == Format::Markdown {
            let mut markdown = String::new();
            let caveats = self.write(agent, &id, &mut |text| {
                markdown += text;
                Ok(())
            })?;
            notices = notices_after(caveats, &janitor);
            report::print_json(json!({ "session": id, "markdown": markdown, "notices": notices }))?;
        } else {
            let caveats = self.write(agent, &id, &mut report::print)?;
            notices = notices_after(caveats, &janitor);
        }
        report::say_notices(&notices);
        Ok(Exit::Done)
    }

    /// Exports the sessions and their subagents, in an order in which they can be imported. One that fails does not
    /// stop the others.
    fn export_to_folder(&self, folder: &Path, options: &Options) -> Result<Exit> {
        let janitor = options.janitor()?;
        janitor.require_lasting(Saved::Export, folder)?;
        let mut written = Vec::new();
        let mut notices = Vec::new();
        for (agent, id) in find_families(&janitor, &self.sessions, report::say_notices)? {
            let file = folder.join(format!("{}.{}", file_stem(&id), self.format.extension()));
            match prepare_to_write(&janitor, folder, &file).and_then(|()| self.write_file(agent, &id, &file)) {
                Ok(caveats) => {
                    notices.extend(warnings(caveats.iter().map(|caveat| format!("{id}: {caveat}"))));
                    written.push(WrittenFile { session: id, file: file.to_string_lossy().into_owned() });
                }
                Err(error) => notices.push(Notice::error(&error)),
            }
        }
        notices.extend(damage_met(&janitor));

        if options.json {
            let files: Vec<_> =
                written.iter().map(|entry| json!({ "session": entry.session, "file": entry.file })).collect();
            report::print_json(json!({ "files": files, "notices": notices }))?;
        } else {
            let text: String = written.iter().map(|entry| format!("Wrote {}.\n", one_line(&entry.file))).collect();
            report::print(&text)?;
        }
        report::say_notices(&notices);
        Ok(Exit::of([], &notices))
    }

    /// Writes the export to `file`, whole or not at all, and returns its caveats.
    fn write_file(&self, agent: &dyn Conversations, id: &str, file: &Path) -> Result<Vec<String>> {
        let cannot_write = || format!("cannot write {}", file.display());
        let mut output = AtomicFile::new(&Place::of_file(file), 0o600).with_context(cannot_write)?;
        let mut append = |text: &str| output.file.write_all(text.as_bytes()).with_context(cannot_write);
        let caveats = self.write(agent, id, &mut append)?;
        output.commit().with_context(cannot_write)?;
        Ok(caveats)
    }

    /// Hands the export to `sink`, and returns its caveats.
    fn write(&self, agent: &dyn Conversations, id: &str, sink: Sink) -> Result<Vec<String>> {
        let mut buffer = Buffer { sink, piece: String::new() };
        let caveats = match self.format {
            Format::Json => agent.export(id, &mut |json| buffer.push(&inert_json(&String::from_utf8_lossy(json))))?,
            Format::Markdown => write_markdown(agent, id, &mut buffer)?,
        };
        buffer.flush()?;
        Ok(caveats)
    }
}

/// Collects text into pieces of [`PIECE_BYTES`]. Unlike a `BufWriter`, it writes nothing when it is dropped.
struct Buffer<'a> {
    sink: Sink<'a>,
    piece: String,
}

impl Buffer<'_> {
    fn push(&mut self, text: &str) -> Result<()> {
        self.piece += text;
        if self.piece.len() >= PIECE_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        let piece = std::mem::take(&mut self.piece);
        (self.sink)(&piece)
    }
}

/// Writes the session as Markdown, and returns its caveats.
fn write_markdown(agent: &dyn Conversations, id: &str, buffer: &mut Buffer) -> Result<Vec<String>> {
    // The number of messages and the start of the context are known only at the end, so a first reading finds them.
    let outline = agent.read(id)?.each(|_, _| ())?;
    let context_start = outline.context_start();

    // A reading cannot be stopped midway, so the first error is kept until it has ended.
    let mut written = buffer.push(&markdown::heading(&outline));
    let mut write_message = |index, message: &Message| {
        // The session may have gone on since the first reading.
        if written.is_ok() && index < outline.message_count() {
            written = buffer.push(&markdown::message(index, message, context_start));
        }
    };
    if outline.streamed > 0 {
        // The first reading has not kept the messages.
        let second = agent.read(id)?.each(write_message)?;
        let is_whole = second.message_count() >= outline.message_count();
        ensure!(is_whole, "some of its messages were removed while it was being read");
    } else {
        for (index, message) in outline.numbered() {
            write_message(index, message);
        }
    }
    written?;
    Ok(outline.caveats())
}

/// The caveats of an export, and any damage that was met while it was read.
fn notices_after(caveats: Vec<String>, janitor: &Janitor) -> Vec<Notice> {
    let mut notices = warnings(caveats);
    notices.extend(damage_met(janitor));
    notices
}

fn prepare_to_write(janitor: &Janitor, folder: &Path, file: &Path) -> Result<()> {
    janitor.require_free_to_write(file)?;
    sys::create_dirs(folder, 0o700).with_context(|| format!("cannot create {}", folder.display()))?;
    Ok(())
}

/// The id as a file name. An id may hold any character, and must not lead out of the folder.
fn file_stem(id: &str) -> String {
    let mut stem = String::new();
    for byte in id.bytes() {
        if byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-' {
            stem.push(char::from(byte));
        } else {
            stem += &format!("%{byte:02x}");
        }
    }
    stem
}
