//! Keeping the archive's offers true while a database is replaced, by a backup or by a repair.
//!
//! The new database may lack what was once restored, and may have what was removed.

use std::collections::BTreeSet;

use anyhow::Result;

use super::plan::group_by_source;
use super::{set_status, verify};
use crate::archive::{Archived, Status};
use crate::engine::Janitor;
use crate::engine::facts::ArchiveFact;
use crate::model::{AgentId, Change, Notice, Problem, Refusal};

/// Runs the `repair` of one of the agent's databases, and then offers whatever the archive has and the result lacks.
pub fn offering_losses<T>(
    janitor: &Janitor,
    agent: AgentId,
    notices: &mut Vec<Notice>,
    repair: impl FnOnce() -> Result<T>,
) -> Result<T> {
    // A state that cannot be written must not hold up the repair, so that is tried again afterwards.
    let offers = OpenOffers::open(janitor, agent);
    let repaired = repair();
    match &repaired {
        Ok(_) => match offers.or_else(|_| OpenOffers::open(janitor, agent)).and_then(OpenOffers::settle) {
            Ok(comparison) => notices.extend(comparison.notice()),
            Err(error) => notices.push(Notice::error(&error)),
        },
        Err(error) => {
            if let Ok(offers) = offers {
                offers.close_after(error);
            }
        }
    }
    repaired
}

/// The entries of one agent, while it is not known which of them its databases have.
#[must_use]
pub(super) struct OpenOffers<'a> {
    janitor: &'a Janitor,
    /// Oldest first, each with the status that it had before.
    entries: Vec<Archived>,
}

/// What a database has of the archive's entries.
#[derive(Default)]
pub(super) struct Comparison {
    /// The sessions that have something again which had been removed, or that may have.
    pub returned: BTreeSet<String>,
    /// The sessions of which the archive has more than the database.
    on_offer: BTreeSet<String>,
}

impl<'a> OpenOffers<'a> {
    /// Offers again all that was restored. Call it before the replacement, so that a kill cannot hide any content.
    pub fn open(janitor: &'a Janitor, agent: AgentId) -> Result<Self> {
        let (mut entries, _) = janitor.archive.entries()?;
        entries.retain(|entry| entry.agent == agent.name && may_be_in_database(entry));
        // The others are recorded too. That shows that no restore has undone them, if their sessions come back now.
        if !entries.is_empty() {
            set_status(janitor, &entries, Status::Removed)?;
        }
        Ok(Self { janitor, entries })
    }

    /// Ends a replacement that has failed with this error.
    pub fn close_after(self, error: &anyhow::Error) {
        // If this fails too, the entries only stay on offer, and restoring them again changes nothing.
        if Refusal::behind(error).is_none() {
            // The failure may have come after the new database took its place.
            let _ = self.settle();
        } else if !self.entries.is_empty() {
            let once_restored = self.entries.iter().filter(|entry| entry.status == Status::Restored);
            let _ = set_status(self.janitor, once_restored, Status::Restored);
        }
    }

    /// Reads back which entries the databases have, and records them as restored. The others stay on offer.
    pub fn settle(self) -> Result<Comparison> {
        let mut comparison = Comparison::default();
        let sources = group_by_source(self.entries);
        let mut back = Vec::new();
        for source in &sources {
            for (entries, answers) in source.sessions.iter().zip(verify::read_back(self.janitor, source)) {
                // What cannot be read back stays on offer.
                let mut answers = answers.unwrap_or_default().into_iter();
                for entry in entries {
                    let is_back = answers.next() == Some(true);
                    comparison.add(entry, is_back);
                    if is_back {
                        back.push(entry);
                    }
                }
            }
        }
        if !back.is_empty() {
            set_status(self.janitor, back, Status::Restored)?;
        }
        Ok(comparison)
    }
}

/// Whether a replacement can change the entry's status. A move is undone only on request, and Undo is armed again only
/// together with snapshots.
fn may_be_in_database(entry: &Archived) -> bool {
    let is_restored = entry.status == Status::Restored;
    match entry.change {
        Change::RemoveMedia | Change::DisarmUndo => false,
        Change::Relocate => is_restored && entry.content.is_some(),
        _ => !is_restored || entry.content.is_some(),
    }
}

impl Comparison {
    fn add(&mut self, entry: &Archived, is_back: bool) {
        if entry.change == Change::Relocate {
            return;
        }
        // A deleted session may be back without its files.
        if is_back || entry.change == Change::DeleteSession {
            self.returned.insert(entry.session.id.clone());
        }
        if !is_back && entry.content.is_some() {
            self.on_offer.insert(entry.session.id.clone());
        }
    }

    /// A note if the archive has more than the database.
    pub fn notice(&self) -> Option<Notice> {
        let sessions = self.on_offer.len();
        (sessions > 0).then(|| Notice::note(Problem::of(ArchiveFact::StillInArchive { sessions })))
    }
}
