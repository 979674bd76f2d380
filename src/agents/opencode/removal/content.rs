//! What each change takes from a session in a database, and whether that is still what the plan saw.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, Result, bail, ensure};

use super::imported::OldCopies;
use super::{Removal, SharedRow};
use crate::agents::opencode::events;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::legacy::{self, Legacy};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::edit::Edit;
use crate::agents::opencode::schema::sessions;
use crate::agents::opencode::undo::bookmark::UnsavedBookmarks;
use crate::agents::opencode::undo::disarming;
use crate::agents::{Removable, Source};
use crate::archive::{Portion, Receipt, Sink};
use crate::model::{Action, Change, Content, Place, Policy, Problem, SessionInfo, Step, Work, outdated};

pub struct Tables<'a> {
    db: &'a Db<'a>,
    install: &'a Install,
    unsaved_bookmarks: &'a UnsavedBookmarks,
    data: &'a Place,
    policy: &'a Policy,
    legacy: Legacy,
    is_alone: bool,
    /// The pattern for each deletion. Other changes can do without it.
    whole: Result<Removal<'a>>,
    /// What the sessions in the present transaction shared with others.
    shared: RefCell<BTreeSet<SharedRow>>,
}

/// One change to a session, or to a family.
struct Rows<'a> {
    tables: &'a Tables<'a>,
    content: Content,
    portions: Vec<Portion>,
    removals: Vec<Removal<'a>>,
}

impl Source for Tables<'_> {
    fn prepare(&self, action: &Action) -> Result<Vec<Result<Box<dyn Removable + '_>>>> {
        // One action for the whole database, carried out session by session.
        if let Step::Database(path, Work::DisarmUndo(turns)) = &action.step {
            let disarmings = disarming::disarmings(
                self.install,
                self.unsaved_bookmarks,
                self.db,
                path,
                turns,
                self.policy.mode.precedes_start,
            )?;
            return Ok(disarmings.into_iter().map(Ok).collect());
        }
        Ok(action.content().into_iter().map(|content| Ok(Box::new(self.rows(content.clone())?) as _)).collect())
    }

    fn before_commit(&self) -> Result<()> {
        SharedRow::delete_unused(self.shared.take(), self.db, self.is_alone)
    }
}

impl Removable for Rows<'_> {
    fn portions(&self) -> Vec<Portion> {
        self.portions.clone()
    }

    fn read(&self, portion: usize, sink: &mut Sink) -> Result<()> {
        self.removals[portion].write(sink)
    }

    fn recheck(&mut self) -> Result<()> {
        self.tables.check(&self.content)?;
        let anew = |portion: &Portion| self.tables.removal(self.content.change, &portion.session.id);
        self.removals = self.portions.iter().map(anew).collect::<Result<_>>()?;
        Ok(())
    }

    fn remove_rows(&self, receipt: &Receipt) -> Result<()> {
        for removal in &self.removals {
            self.tables.shared.borrow_mut().extend(removal.carry_out(receipt)?);
        }
        Ok(())
    }

    /// The rows are gone by now, so a file that stays is only a warning. One that has changed is not ours to take.
    fn remove_files(&mut self, receipt: &mut Receipt) -> Result<()> {
        for file in self.removals.iter().flat_map(|removal| &removal.files) {
            let now = file.place.item().ok().flatten();
            if now.is_some_and(|now| (now.stat.len, now.stat.modified) == (file.stat.len, file.stat.modified)) {
                match file.place.remove().with_context(|| format!("cannot remove {}", file.place)) {
                    Ok(bytes) => receipt.freed_bytes += bytes,
                    Err(error) => receipt.warnings.push(error),
                }
            }
            // Only legacy JSON has a folder for each session and message.
            if file.place.relative().components().count() > 3 {
                file.place.folder_above().remove_if_empty();
            }
        }
        Ok(())
    }
}

impl<'a> Tables<'a> {
    pub fn new(
        db: &'a Db<'a>,
        install: &'a Install,
        unsaved_bookmarks: &'a UnsavedBookmarks,
        policy: &'a Policy,
        is_alone: bool,
    ) -> Result<Self> {
        let data = &install.data;
        Ok(Self {
            db,
            install,
            unsaved_bookmarks,
            data,
            policy,
            legacy: Legacy::list(data)?,
            is_alone,
            whole: Removal::whole(db),
            shared: RefCell::default(),
        })
    }

    fn rows(&'a self, content: Content) -> Result<Rows<'a>> {
        let (mut portions, mut removals) = (Vec::new(), Vec::new());
        for session in self.check(&content)? {
            let removal = self.removal(content.change, &session.id)?;
            let bytes = removal.measure()?.bytes;
            if bytes == 0 && !(content.change == Change::Relocate && removal.has_edits()?) {
                continue;
            }
            // The cost of an old copy is still on record in the new one.
            let counted_in = self.db.generation_of(&session.id)?.filter(|_| content.change != Change::DropImported);
            let usage = counted_in.map(|generation| removal.usage(generation)).transpose()?.unwrap_or_default();
            let mut pending_revert = false;
            for generation in self.db.generations.iter().filter(|_| content.change == Change::DeleteSession) {
                pending_revert |= self.db.has_pending_revert(generation, &session.id)?;
            }
            portions.push(Portion { session, layout: self.db.name(), bytes, usage, pending_revert });
            removals.push(removal);
        }
        Ok(Rows { tables: self, content, portions, removals })
    }

    /// The action's sessions as they are now, if that is still what the plan saw.
    fn check(&self, content: &Content) -> Result<Vec<SessionInfo>> {
        if content.change == Change::RemoveOrphanEvents {
            ensure!(events::are_orphans(self.db, &content.session.id)?, outdated("its session is back"));
            return Ok(vec![content.session.clone()]);
        }
        if content.change == Change::Relocate {
            return Ok(vec![content.session.clone()]);
        }
        let family: HashSet<&String> = content.family().map(|session| &session.id).collect();
        let check_one = |planned: &SessionInfo| {
            let now = sessions::info(self.db, &planned.id)?.ok_or_else(|| outdated("it is gone already"))?;
            ensure!(
                now.last_active <= planned.last_active && now.title == planned.title,
                outdated("it has been used since the survey")
            );
            if content.change == Change::DeleteSession {
                ensure!(
                    sessions::children(self.db, &now.id)?.iter().all(|child| family.contains(child)),
                    outdated("it has a new subagent")
                );
                if let Some(why) = sessions::holds(self.db, Some(&now.id))?.into_values().find(|_| !content.is_chosen) {
                    return Err(outdated(why));
                }
            }
            Ok(now)
        };
        content.family().map(check_one).collect()
    }

    fn removal(&self, change: Change, session: &str) -> Result<Removal<'a>> {
        let (db, data) = (self.db, self.data);
        Ok(match change {
            Change::RemoveOrphanEvents => Removal::orphan_events(db, session)?,
            Change::TrimSession => Removal::trim(db, session, &db.generations, true)?,
            Change::DropImported => OldCopies::of(db, data, &self.legacy, session)?.removal,
            Change::DisarmUndo => bail!("turns are disarmed for a whole database"),
            Change::RemoveMedia => anyhow::bail!("OpenCode keeps no media"),
            Change::DeleteSession => {
                let mut removal = self.whole.as_ref().map_err(Problem::from)?.for_session(session);
                removal.files.extend(legacy::diff_file(data, session)?);
                removal.files.extend(self.legacy.session(data, session)?.unwrap_or_default().into_files());
                removal
            }
            Change::Relocate => Removal::relocation(
                db,
                session,
                self.policy.choice.relocation.as_ref().context("no folders are named")?,
            )?,
            Change::StripAttachments => {
                let limit = self.policy.rules.max_attachment_size.context("no limit for attachments is set")?;
                Removal::of_edits(db, session, Edit::attachments_over(db, limit)?)
            }
            Change::StripDiffs => {
                let limit = self.policy.rules.max_diff_size.context("no limit for patches is set")?;
                let mut removal = Removal::of_edits(db, session, Edit::diffs_over(db, limit)?);
                removal.files.extend(legacy::diff_file(data, session)?.filter(|file| file.stat.len > limit.0));
                removal
            }
        })
    }
}
