//! Carries out the planned changes to the sessions of one database.
//!
//! It picks the [`Removal`] for each change, and checks that the session is still as the plan saw it.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, Result, bail, ensure};

use super::facts::ChangeSinceSurvey;
use super::imported::OldCopies;
use super::trim::{ANY_TIME, Trim};
use super::{Removal, SharedRow};
use crate::agents::opencode::events;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::legacy::{self, Legacy};
use crate::agents::opencode::projects::Projects;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::edit::Edit;
use crate::agents::opencode::schema::sessions;
use crate::agents::opencode::undo::bookmark::Bookmarks;
use crate::agents::opencode::undo::disarming;
use crate::agents::{Removable, Source};
use crate::archive::{Portion, Receipt, Sink};
use crate::model::units::{self, Millis};
use crate::model::{
    Action, Change, Content, Item, Policy, Problem, QUIET_FOR_LIVE_PASS, SessionInfo, Step, Work, outdated,
};

/// The number of components in a path like `storage/session_diff/ID.json`. A file that lies deeper is legacy JSON,
/// which has a folder for each session and each message.
const DEPTH_OF_FILE_IN_COMMON_FOLDER: usize = 3;

/// A database that is open for writing, as the source of the content that is archived and removed.
pub struct Tables<'a> {
    db: &'a Db<'a>,
    install: &'a Install,
    bookmarks: &'a Bookmarks,
    policy: &'a Policy,
    legacy: Legacy,
    /// For a move, the projects as they were before it.
    projects: Option<Projects>,
    /// Whether no other process has the database open.
    is_alone: bool,
    /// The template for the deletion of a session. If it could not be made, the other changes still work.
    whole_session: Result<Removal<'a>>,
    /// The rows that the sessions in the present transaction have shared with others.
    shared: RefCell<BTreeSet<SharedRow>>,
}

/// One change to a session, or to a session and its subagents.
struct SessionChange<'a> {
    tables: &'a Tables<'a>,
    content: Content,
    /// The time up to which a trim goes. It is kept, so that the recheck looks at the same cut.
    trim_reach: Millis,
    /// One for each session that loses something.
    portions: Vec<Portion>,
    /// One for each portion, in the same order.
    removals: Vec<Removal<'a>>,
}

impl Source for Tables<'_> {
    fn prepare(&self, action: &Action) -> Result<Vec<Result<Box<dyn Removable + '_>>>> {
        // Disarming is one action for the whole database, but it is carried out session by session.
        if let Step::Database(path, Work::DisarmUndo(turns)) = &action.step {
            let disarmings = disarming::disarmings(
                self.install,
                self.bookmarks,
                self.db,
                path,
                turns,
                self.policy.mode.precedes_start,
            )?;
            return Ok(disarmings.into_iter().map(Ok).collect());
        }
        match action.content() {
            Some(content) => Ok(vec![self.prepare_change(content.clone())]),
            None => Ok(Vec::new()),
        }
    }

    fn before_commit(&self) -> Result<()> {
        SharedRow::delete_unused(self.shared.take(), self.db, self.is_alone)
    }
}

impl Removable for SessionChange<'_> {
    fn portions(&self) -> Vec<Portion> {
        self.portions.clone()
    }

    fn read(&self, portion: usize, sink: &mut Sink) -> Result<()> {
        self.removals[portion].write(sink)
    }

    fn recheck(&mut self) -> Result<()> {
        self.tables.require_as_planned(&self.content)?;
        let mut removals = Vec::new();
        for portion in &self.portions {
            removals.push(self.tables.removal(self.content.change, &portion.session.id, self.trim_reach)?);
        }
        self.removals = removals;
        Ok(())
    }

    fn remove_rows(&self, receipt: &Receipt) -> Result<()> {
        for removal in &self.removals {
            let shared = removal.carry_out(receipt)?;
            self.tables.shared.borrow_mut().extend(shared);
        }
        Ok(())
    }

    /// The rows are gone by now, so a file that cannot be removed is only a warning.
    fn remove_files(&mut self, receipt: &mut Receipt) -> Result<()> {
        for file in self.removals.iter().flat_map(|removal| &removal.files) {
            // A file that has changed is not the one that was archived, so it stays.
            if is_unchanged(file) {
                match file.place.remove().with_context(|| format!("cannot remove {}", file.place)) {
                    Ok(bytes) => receipt.freed_bytes += bytes,
                    Err(error) => receipt.warnings.push(error),
                }
            }
            if file.place.relative().components().count() > DEPTH_OF_FILE_IN_COMMON_FOLDER {
                file.place.folder_above().remove_if_empty();
            }
        }
        Ok(())
    }
}

/// Whether the file is still there, with the size and the time that it had when it was listed.
fn is_unchanged(file: &Item) -> bool {
    let Ok(Some(now)) = file.place.item() else {
        return false;
    };
    now.stat.len == file.stat.len && now.stat.modified == file.stat.modified
}

impl<'a> Tables<'a> {
    pub fn new(
        db: &'a Db<'a>,
        install: &'a Install,
        bookmarks: &'a Bookmarks,
        policy: &'a Policy,
        is_alone: bool,
    ) -> Result<Self> {
        Ok(Self {
            db,
            install,
            bookmarks,
            policy,
            legacy: Legacy::list(&install.data)?,
            projects: policy.choice.relocation.as_ref().map(|_| Projects::read(install, db)).transpose()?,
            is_alone,
            whole_session: Removal::whole(db),
            shared: RefCell::default(),
        })
    }

    /// Works out what the change takes from each of its sessions. One that would lose nothing is left out.
    fn prepare_change(&'a self, content: Content) -> Result<Box<dyn Removable + 'a>> {
        let mut portions = Vec::new();
        let mut removals = Vec::new();
        let trim_reach = self.trim_reach(&content)?;
        for session in self.require_as_planned(&content)? {
            let removal = self.removal(content.change, &session.id, trim_reach)?;
            let bytes = removal.measure()?.bytes;
            // A move edits rows without having to make them smaller.
            let has_effect = bytes > 0 || (content.change == Change::Relocate && removal.has_edits()?);
            if has_effect {
                portions.push(self.portion(content.change, session, &removal, bytes)?);
                removals.push(removal);
            }
        }
        Ok(Box::new(SessionChange { tables: self, content, trim_reach, portions, removals }))
    }

    /// Describes for the archive what one session loses.
    fn portion(&self, change: Change, session: SessionInfo, removal: &Removal, bytes: u64) -> Result<Portion> {
        let mut usage = Vec::new();
        // The cost of an old copy is still on record in the new one, and must not be counted twice.
        if let Some(generation) = self.db.generation_of(&session.id)?
            && change != Change::DropImported
        {
            for layout in sessions::message_layouts(self.db, generation)? {
                usage.extend(removal.usage(layout)?);
            }
        }
        let mut pending_revert = false;
        if change == Change::DeleteSession {
            for generation in &self.db.generations {
                pending_revert |= self.db.has_pending_revert(generation, &session.id)?;
            }
        }
        Ok(Portion { session, layout: self.db.name(), bytes, usage, pending_revert })
    }

    /// Returns the action's sessions as they are now. Fails if they are no longer as the plan saw them.
    fn require_as_planned(&self, content: &Content) -> Result<Vec<SessionInfo>> {
        if content.change == Change::RemoveOrphanEvents {
            ensure!(events::are_orphans(self.db, &content.session.id)?, outdated(ChangeSinceSurvey::SessionIsBack));
            return Ok(vec![SessionInfo::clone(&content.session)]);
        }
        if content.change == Change::Relocate {
            return Ok(vec![SessionInfo::clone(&content.session)]);
        }
        let family: HashSet<&String> = content.family().map(|session| &session.id).collect();
        // Such a trim takes nothing recent, and the recheck works it out again from the rows as they are then.
        let may_be_in_use = content.change == Change::TrimSession && self.policy.mode.live;
        let mut current_sessions = Vec::new();
        for planned in content.family() {
            let Some(current) = sessions::info(self.db, &planned.id)? else {
                return Err(outdated(ChangeSinceSurvey::SessionIsGone));
            };
            let was_used = current.last_active > planned.last_active && !may_be_in_use;
            ensure!(!was_used && current.title == planned.title, outdated(ChangeSinceSurvey::SessionWasUsed));
            if content.change == Change::DeleteSession {
                self.require_deletable(&current.id, content, &family)?;
            }
            current_sessions.push(current);
        }
        Ok(current_sessions)
    }

    /// Fails if the session has got a subagent outside the planned `family`, or a hold that protects it.
    fn require_deletable(&self, id: &str, content: &Content, family: &HashSet<&String>) -> Result<()> {
        let children = sessions::children(self.db, id)?;
        ensure!(children.iter().all(|child| family.contains(child)), outdated(ChangeSinceSurvey::NewSubagent));

        // A hold protects a session from the rules, but not from a user who has chosen it.
        let holds = sessions::holds(self.db, Some(id))?;
        if let Some(hold) = holds.into_values().next()
            && !content.is_chosen
        {
            return Err(outdated(hold));
        }
        Ok(())
    }

    fn trim<'s>(&self, session: &'s str) -> Trim<'a, 's>
    where
        'a: 's,
    {
        Trim { db: self.db, session, generations: &self.db.generations, clears_output: true }
    }

    /// The time up to which a trim goes. A live pass leaves the last day alone, which Undo may still go back to.
    fn trim_reach(&self, content: &Content) -> Result<Millis> {
        if content.change != Change::TrimSession || !self.policy.mode.live {
            return Ok(ANY_TIME);
        }
        let a_day_ago = units::now() - QUIET_FOR_LIVE_PASS.0;
        if self.is_alone { Ok(a_day_ago) } else { self.trim(&content.session.id).reach_beside_agent(a_day_ago) }
    }

    /// Describes what a change takes from one session. `trim_reach` matters only to a trim.
    fn removal(&self, change: Change, session: &str, trim_reach: Millis) -> Result<Removal<'a>> {
        let db = self.db;
        let data = &self.install.data;
        match change {
            Change::RemoveOrphanEvents => Removal::orphan_events(db, session),
            Change::TrimSession => self.trim(session).up_to(trim_reach),
            Change::DropImported => Ok(OldCopies::of(db, data, &self.legacy, session)?.removal),
            Change::DisarmUndo => bail!("turns are disarmed for a whole database"),
            Change::RemoveMedia => bail!("OpenCode keeps no media"),
            Change::DeleteSession => {
                let template = self.whole_session.as_ref().map_err(Problem::from)?;
                template.for_session(session).with_files(data, &self.legacy)
            }
            Change::Relocate => {
                let relocation = self.policy.choice.relocation.as_ref().context("no folders are named")?;
                let projects = self.projects.as_ref().context("the projects have not been read")?;
                Removal::relocation(db, projects, session, relocation)
            }
            Change::StripAttachments => {
                let limit = self.policy.rules.max_attachment_size.context("no limit for attachments is set")?;
                Ok(Removal::of_edits(db, session, Edit::attachments_over(db, limit)?))
            }
            Change::StripDiffs => {
                let limit = self.policy.rules.max_diff_size.context("no limit for patches is set")?;
                let mut removal = Removal::of_edits(db, session, Edit::diffs_over(db, limit)?);
                if let Some(file) = legacy::diff_file(data, session)?
                    && file.stat.len > limit.0
                {
                    removal.files.push(file);
                }
                Ok(removal)
            }
        }
    }
}
