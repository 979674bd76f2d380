//! Reads the sessions that are not being erased, so that an erasure leaves alone what is theirs too.
//!
//! A mark need not be a secret. The name of a file and the hash of a commit look like keys, and a fork has all the
//! text of its original. Overwriting such a mark would harm another session, and hide nothing.

use std::collections::HashSet;

use anyhow::Result;

use super::facts::EraseFact;
use super::marks::{MarkId, Marks};
use super::output::{named_files, stem_of};
use crate::agents::Agent;
use crate::model::{Item, Notice, Problem};
use crate::transcript::{Message, Part, Reading, Sieve, Which};

/// What one agent's other sessions have in common with the erased ones.
#[derive(Default)]
pub struct Kept {
    session_ids: HashSet<String>,
    /// The names of the files that have the rest of their tools' output.
    output_files: HashSet<String>,
    marks: HashSet<MarkId>,
    /// Whether some session could not be read, so that anything may be theirs.
    is_in_doubt: bool,
}

impl Kept {
    /// Reads every session of the agent but the `erased` ones, also those in the archive.
    pub fn read(agent: &dyn Agent, erased: &[String], marks: &Marks, notices: &mut Vec<Notice>) -> Self {
        let mut kept = Self::default();
        let Some(conversations) = agent.conversations() else { return kept };
        let erased: HashSet<&str> = erased.iter().map(String::as_str).collect();
        conversations.offer(Which::All(&Sieve::open()), &mut |reading| {
            let added = reading.and_then(|reading| kept.add_session(reading, &erased, marks));
            if let Err(error) = added
                && !kept.is_in_doubt
            {
                kept.is_in_doubt = true;
                notices
                    .push(Notice::warning(Problem::of(EraseFact::OthersAreUnknown { cause: Problem::from(&error) })));
            }
        });
        kept
    }

    fn add_session(&mut self, reading: Reading, erased: &HashSet<&str>, marks: &Marks) -> Result<()> {
        // Which session it is shows only after its last message.
        let mut found = Self::default();
        let session = reading.each(|_, message| found.add_message(message, marks))?.session;
        if !erased.contains(session.id.as_str()) {
            self.marks.extend(marks.ids_in(&session.title));
            self.marks.extend(found.marks);
            self.output_files.extend(found.output_files);
            self.session_ids.insert(session.id);
        }
        Ok(())
    }

    fn add_message(&mut self, message: &Message, marks: &Marks) {
        for part in &message.parts {
            match part {
                Part::Text(text) | Part::Reasoning(text) | Part::Summary(text) => self.marks.extend(marks.ids_in(text)),
                Part::Tool(call) => {
                    self.marks.extend(marks.ids_in(&call.input));
                    self.marks.extend(marks.ids_in(&call.output));
                    self.output_files.extend(named_files(&call.output).map(String::from));
                }
                _ => {}
            }
        }
    }

    /// Whether the file of output or of diffs is known to belong to one of the sessions.
    pub fn owns(&self, file: &Item) -> bool {
        let name = file.place.name();
        self.output_files.contains(&*name) || self.session_ids.contains(stem_of(&name))
    }

    pub fn may_own(&self, file: &Item) -> bool {
        self.is_in_doubt || self.owns(file)
    }

    /// Those of the marks that none of the sessions has.
    pub fn unshared(&self, marks: &Marks) -> Marks {
        marks.without_text(|id| self.is_in_doubt || self.marks.contains(&id))
    }
}
