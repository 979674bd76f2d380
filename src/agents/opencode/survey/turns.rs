//! The survey of the armed and disarmed turns in one database.

use std::path::Path;

use anyhow::Result;

use super::facts::SurveyFact;
use crate::agents::opencode::OpenCode;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::snapshots::swept;
use crate::agents::opencode::undo::{self, rearming};
use crate::model::{Database, Notice, Problem, Request, SnapshotSetting, Snapshots, Undo};

impl OpenCode {
    /// What this pass has to know about Undo in one database. A failure is only a warning, because the rest of the pass
    /// can go on without this.
    pub(super) fn survey_undo(
        &self,
        db: &Db,
        path: &Path,
        request: Request,
        setting: SnapshotSetting,
        notices: &mut Vec<Notice>,
    ) -> Undo {
        let policy = request.policy;
        let found = match setting {
            SnapshotSetting::Off | SnapshotSetting::OffOnceEdited => undo::look_for_armed_turns(
                &self.install,
                &self.bookmarks,
                db,
                path,
                setting,
                policy.mode.precedes_start,
            ),
            SnapshotSetting::On | SnapshotSetting::OnOnceEdited if policy.rules.snapshots == Snapshots::Enable => {
                rearming::count_rearmable(&self.install, &self.archive, &self.bookmarks, db, path, setting, notices)
                    .map(|sessions| Undo::Rearmable { sessions })
            }
            _ => Ok(Undo::Unknown),
        };
        found.unwrap_or_else(|error| {
            let database = self.install.home.shown(path);
            let fact = SurveyFact::UndoIsLeftAlone { database, cause: Problem::from(&error) };
            notices.push(Notice::warning(Problem::of(fact)));
            Undo::Unknown
        })
    }

    /// Counts the sessions with armed turns whose snapshots OpenCode has removed, if a limit for the stores needs that.
    pub(super) fn survey_swept_turns(
        &self,
        db: &Db,
        database: &mut Database,
        request: Request,
        notices: &mut Vec<Notice>,
    ) -> Result<()> {
        let rules = &request.policy.rules;
        // Looking for them reads every part, which a start must not do where no turn is armed.
        let has_none_armed = matches!(&database.undo, Undo::Disarmed { spared_projects } if spared_projects.is_empty());
        if has_none_armed || !rules.purges_snapshots() || !rules.bounds_snapshots() {
            return Ok(());
        }
        let swept = swept::find(db, &self.install.data, None, |doubt| notices.push(Notice::note(doubt)))?;
        for (project, sessions) in swept {
            database.swept_sessions.insert(project, sessions.len() as u64);
        }
        Ok(())
    }
}
