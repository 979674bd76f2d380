//! Reads conversations for `search` and `show`. Archived lines are put back into the transcripts, in memory only.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::facts::JsonlFact;
use super::restore::{interleave, is_transcript};
use super::{COMPRESSED_SUFFIX, Dialect, JsonlAgent, Reader, Splitter, TranscriptParser};
use crate::agents::{Conversations, Pieces};
use crate::archive::{Archived, FileHead, Record};
use crate::model::{Change, Failure, Item, Notice, Place, Problem, Reason, SessionInfo};
use crate::transcript::{Conversation, Reading, Which};

/// Makes the splitter for one transcript, and so decides what is left out of long lines.
type NewSplitter = fn() -> Splitter;

impl<D: Dialect> Conversations for JsonlAgent<D> {
    fn list(&self, notices: &mut Vec<Notice>) -> Vec<SessionInfo> {
        let mut doubts = Vec::new();
        let examined = self.dialect.list().and_then(|listed| self.dialect.examine(listed, &mut doubts));
        notices.extend(doubts.into_iter().map(Notice::warning));

        let mut sessions = Vec::new();
        match examined {
            Ok(examined) => {
                for session in examined {
                    match session {
                        Ok(session) => sessions.push(session.info),
                        Err(error) => notices.push(Notice::error(&error)),
                    }
                }
            }
            Err(error) => notices.push(Notice::error(&error)),
        }

        let archived = self.archive_entries(|error| notices.push(Notice::error(&error)));
        sessions.extend(archived.values().map(|entries| entries[0].session.clone()));
        sessions
    }

    fn offer<'a>(&self, which: Which<'a>, offer: &mut dyn FnMut(Result<Reading<'a>>)) {
        let result = self.offer_conversations(which, &mut |conversation| offer(conversation.map(Reading::from)));
        if let Err(error) = result {
            offer(Err(error));
        }
    }

    fn of_entry(&self, entry: &Archived) -> Result<Reading<'static>> {
        let entries = std::slice::from_ref(entry);
        read_conversation::<D>(entry.session.clone(), &[], entries, Splitter::default).map(Reading::from)
    }

    fn export(&self, _session: &str, _out: Pieces) -> Result<Vec<String>> {
        bail!(Problem::of(JsonlFact::NoImport { agent: D::ID }))
    }
}

impl<D: Dialect> JsonlAgent<D> {
    /// The agent's archive entries by session id, newest first. No session's list is empty. What cannot be read is
    /// passed to `report`.
    fn archive_entries(&self, mut report: impl FnMut(anyhow::Error)) -> BTreeMap<String, Vec<Archived>> {
        let mut by_session = BTreeMap::<String, Vec<Archived>>::new();
        let (entries, errors) = match self.archive.standing() {
            Ok(found) => found,
            Err(error) => {
                report(error);
                return by_session;
            }
        };
        for error in errors {
            report(error);
        }
        for entry in entries.into_iter().rev() {
            if entry.agent == D::ID.name {
                by_session.entry(entry.session.id.clone()).or_default().push(entry);
            }
        }
        by_session
    }

    /// Offers first the sessions that the agent still has, and then those that only the archive has.
    fn offer_conversations(&self, which: Which, offer: &mut dyn FnMut(Result<Conversation>)) -> Result<()> {
        let mut listed = self.dialect.list()?;
        listed.retain(|files| is_selected(which, &files.id));
        let mut archived = self.archive_entries(|error| offer(Err(error)));
        let new_splitter: NewSplitter = match which {
            Which::One(_) => Splitter::default,
            Which::All(_) => Splitter::without_images,
        };

        // Doubts hold the cleaning rules back, but are no reason not to read.
        let mut ignored_doubts = Vec::new();
        for session in self.dialect.examine(listed, &mut ignored_doubts)? {
            let session = match session {
                Ok(session) => session,
                Err(error) => {
                    offer(Err(error));
                    continue;
                }
            };
            let mut entries = archived.remove(&session.info.id).unwrap_or_default();
            // A cloned home has sessions with the same ids, but they have developed separately from ours.
            entries.retain(|entry| entry.stranger.is_none());
            offer(read_conversation::<D>(session.info, &session.files.transcripts, &entries, new_splitter));
        }

        for (id, entries) in archived {
            let newest = &entries[0];
            // A session whose content has expired only gives an error, so it is offered only if it was asked for by id.
            let is_worth_reading = newest.content.is_some() || matches!(which, Which::One(_));
            if is_selected(which, &id) && is_worth_reading {
                offer(read_conversation::<D>(newest.session.clone(), &[], &entries, new_splitter));
            }
        }
        Ok(())
    }
}

fn is_selected(which: Which, id: &str) -> bool {
    match which {
        Which::One(wanted) => wanted == id,
        _ => true,
    }
}

/// One transcript of a session.
enum Transcript {
    OnDisk(Place),
    /// A transcript that has archived lines in it. `file` is its path in the agent's folder.
    InMemory {
        file: String,
        bytes: Vec<u8>,
    },
}

impl Transcript {
    /// A name that stays the same when the transcript is moved or compressed.
    fn name(&self) -> String {
        match self {
            Self::OnDisk(place) => plain_name(place.relative()),
            Self::InMemory { file, .. } => plain_name(Path::new(file)),
        }
    }

    fn into_reader(self) -> Result<Reader> {
        match self {
            Self::OnDisk(place) => Reader::open(&place),
            Self::InMemory { bytes, .. } => Ok(Reader::in_memory(bytes)),
        }
    }

    fn reader(&self) -> Result<Reader> {
        match self {
            Self::OnDisk(place) => Reader::open(place),
            Self::InMemory { bytes, .. } => Ok(Reader::in_memory(bytes.clone())),
        }
    }

    /// Whether this transcript has the name of the trimmed file, and still begins with what that trim left.
    fn is_result_of_trim(&self, trimmed: &FileHead) -> bool {
        if self.name() != plain_name(Path::new(&trimmed.file)) {
            return false;
        }
        let Some(rest) = &trimmed.rest else { return false };
        let Ok(reader) = self.reader() else { return false };
        reader.beginning(rest.size).is_ok_and(|beginning| beginning == *rest)
    }
}

/// The file's name without the suffix of compression.
fn plain_name(file: &Path) -> String {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.trim_end_matches(COMPRESSED_SUFFIX).into()
}

/// Reads a whole session from its transcripts and from its archive entries, which come newest first.
fn read_conversation<D: Dialect>(
    session: SessionInfo,
    files: &[Item],
    entries: &[Archived],
    new_splitter: NewSplitter,
) -> Result<Conversation> {
    let conversation =
        parse_with_archive::<D>(files, entries, new_splitter).with_context(|| Failure::to_read(&session.id))?;
    Ok(Conversation { agent: D::ID.name, session, ..conversation })
}

fn parse_with_archive<D: Dialect>(
    files: &[Item],
    entries: &[Archived],
    new_splitter: NewSplitter,
) -> Result<Conversation> {
    // The files are first parsed by themselves, in order to count how many messages only the archive has.
    let unarchived = parse::<D>(on_disk(files), new_splitter)?;
    if entries.is_empty() {
        return Ok(unarchived);
    }

    let mut transcripts = on_disk(files);
    let mut warnings = Vec::new();
    for entry in entries {
        if let Err(error) = undo_in_memory(entry, &mut transcripts) {
            if transcripts.is_empty() {
                return Err(error);
            }
            let warning = Reason::from(JsonlFact::ArchivedPartMissing { cause: Problem::from(&error) });
            warnings.push(warning.to_string());
        }
    }
    let mut whole = parse::<D>(transcripts, new_splitter)?;
    whole.warnings.extend(warnings);
    whole.archived_messages = whole.messages.len().saturating_sub(unarchived.messages.len());
    Ok(whole)
}

fn on_disk(files: &[Item]) -> Vec<Transcript> {
    files.iter().map(|file| Transcript::OnDisk(file.place.clone())).collect()
}

/// Parses the transcripts in order as one conversation. The first bad line of each becomes a warning.
fn parse<D: Dialect>(transcripts: Vec<Transcript>, new_splitter: NewSplitter) -> Result<Conversation> {
    let mut parser = D::transcript_parser();
    let mut warnings = Vec::new();
    for transcript in transcripts {
        let file = transcript.name();
        let mut reader = transcript.into_reader()?;
        let flaw = reader.lines(new_splitter(), |line| parser.parse_line(line.json))?;
        if let Some(flaw) = flaw {
            let warning = Reason::from(JsonlFact::FlawInFile { file, flaw: flaw.into() });
            warnings.push(warning.to_string());
        }
    }
    let mut conversation = parser.finish();
    conversation.warnings.extend(warnings);
    Ok(conversation)
}

/// Changes `transcripts` to what they were before the deletion or the trim that the entry records.
fn undo_in_memory(entry: &Archived, transcripts: &mut Vec<Transcript>) -> Result<()> {
    if entry.change == Change::DeleteSession {
        let mut deleted = archived_transcripts(entry)?;
        deleted.retain(|archived| transcripts.iter().all(|present| present.name() != archived.name()));
        transcripts.extend(deleted);
        return Ok(());
    }

    let head = entry.first_file()?;
    match transcripts.iter_mut().find(|transcript| transcript.is_result_of_trim(&head)) {
        Some(trimmed) => {
            let mut bytes = Vec::new();
            interleave(trimmed.reader()?, entry, &mut bytes)?;
            *trimmed = Transcript::InMemory { file: head.file, bytes };
        }
        None => {
            // What the trim left is gone or has been rewritten, so the archived lines are read first, by themselves.
            let archived_lines = archived_transcripts(entry)?;
            transcripts.splice(..0, archived_lines);
        }
    }
    Ok(())
}

/// Reads the transcripts in an archive entry. A session's folder may hold other files of JSON lines. They are left
/// out, because only a transcript has the session's id in its name.
fn archived_transcripts(entry: &Archived) -> Result<Vec<Transcript>> {
    let mut transcripts = Vec::new();
    let mut is_in_transcript = false;
    entry.read(|record| {
        match record {
            Record::File(head) => {
                let has_session_id = plain_name(Path::new(&head.file)).contains(&entry.session.id);
                is_in_transcript = is_transcript(&head) && has_session_id;
                if is_in_transcript {
                    transcripts.push(Transcript::InMemory { file: head.file, bytes: Vec::new() });
                }
            }
            Record::Bytes { bytes: chunk, .. } => {
                if is_in_transcript && let Some(Transcript::InMemory { bytes, .. }) = transcripts.last_mut() {
                    bytes.extend(chunk);
                }
            }
            Record::Row(_) => {}
        }
        Ok(())
    })?;
    Ok(transcripts)
}
