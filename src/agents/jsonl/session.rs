//! One session's files, and what reading them has shown.

use std::path::Path;
use std::sync::Arc;

use super::facts::JsonlFact;
use super::trim::Cut;
use super::{Trim, is_unchanged};
use crate::archive::Spend;
use crate::model::units::Millis;
use crate::model::{Item, Notice, Place, Problem, Reason, Remark, Rows, Rules, Session, SessionInfo};

/// The files of one session.
#[derive(Clone, Debug, Default)]
pub struct SessionFiles {
    pub id: String,
    /// The transcripts, oldest first. The agent appends to the last one.
    pub transcripts: Vec<Item>,
    /// The session's other files. They are removed only when the whole session is deleted.
    pub companions: Vec<Item>,
    /// The session's own folders. They are removed once they are empty.
    pub folders: Vec<Place>,
}

impl SessionFiles {
    /// All files of the session, with the transcripts last.
    pub(super) fn all(&self) -> impl DoubleEndedIterator<Item = &Item> {
        self.companions.iter().chain(&self.transcripts)
    }

    pub(super) fn bytes(&self) -> u64 {
        self.all().map(|file| file.stat.len).sum()
    }

    /// When a transcript was last written. The other files do not count, because the agent's housekeeping may write to
    /// them long after the session was used.
    pub fn last_active(&self) -> Millis {
        self.transcripts.iter().map(|transcript| transcript.stat.modified).max().unwrap_or_default()
    }
}

/// A session whose transcripts have been read from start to end.
#[derive(Debug, Default)]
pub struct ExaminedSession {
    pub info: SessionInfo,
    pub files: SessionFiles,
    /// The name under which the archive records the format of the transcripts.
    pub layout: &'static str,
    pub trim: Trim,
    /// The token usage of the whole session.
    pub spent: Vec<Spend>,
    /// What is broken or unknown in a transcript. No rule touches such a session.
    pub flaw: Option<Reason>,
    /// Why the agent still needs the session.
    pub hold: Option<Remark>,
    /// Why any change to the session has to wait.
    pub in_use: Option<Remark>,
    /// Whether the agent can only open the session through its parent.
    pub needs_parent: bool,
    /// Whether nothing was said in the session.
    pub is_empty: bool,
}

impl ExaminedSession {
    /// The transcript that a trim would change and the lines that it would remove, if the session can be trimmed.
    pub(super) fn cut(&self) -> Option<(&Item, &Cut)> {
        if self.flaw.is_some() {
            return None;
        }
        let Trim::Cut(cut) = &self.trim else { return None };
        let transcript = self.files.transcripts.last()?;
        Some((transcript, cut))
    }

    /// Whether all files are still as they were when the session was listed.
    pub(super) fn is_unchanged(&self) -> bool {
        self.files.all().all(is_unchanged)
    }

    /// Describes the session for the survey. `source` is the agent's folder.
    pub(super) fn to_session(&self, source: Arc<Path>) -> Session {
        let hold = if self.flaw.is_some() { Some(&JsonlFact::TranscriptHasFlaw as Remark) } else { self.hold };
        let size = Rows { count: self.info.messages, bytes: self.files.bytes() };
        Session {
            trimmable: Rows { count: 0, bytes: self.trimmable_bytes() },
            hold,
            in_use: self.in_use,
            needs_parent: self.needs_parent,
            is_empty: self.is_empty,
            ..Session::new(self.info.clone(), source, size)
        }
    }

    /// How much smaller a trim would make the file. A compressed transcript shrinks by about the same share as its
    /// uncompressed lines do.
    fn trimmable_bytes(&self) -> u64 {
        let Some((transcript, cut)) = self.cut() else { return 0 };
        let bytes = cut.bytes() as f64 * transcript.stat.len as f64 / cut.transcript_length as f64;
        bytes.ceil() as u64
    }

    /// Tells the user if a rule that they have asked for cannot be applied to this session.
    pub(super) fn notice(&self, rules: &Rules) -> Option<Notice> {
        let SessionInfo { id, title, .. } = &self.info;
        if let Some(flaw) = &self.flaw
            && rules.has_content_rule()
        {
            let fact = JsonlFact::SessionSkipped { id: id.clone(), title: title.clone(), flaw: flaw.clone() };
            return Some(Notice::warning(Problem::of(fact)));
        }
        if let Trim::Unsafe(obstacle) = self.trim
            && rules.trim_compacted
        {
            let fact = JsonlFact::SessionNotTrimmed { id: id.clone(), title: title.clone(), obstacle };
            return Some(Notice::note(Problem::of(fact)));
        }
        None
    }
}
