//! The survey of the armed and disarmed turns in one database.

use std::path::Path;

use super::facts::SurveyFact;
use crate::agents::opencode::OpenCode;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::undo::{self, rearming};
use crate::model::{Notice, Problem, Request, SnapshotSetting, Snapshots, Undo};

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
                &self.unsaved_bookmarks,
                db,
                path,
                setting,
                policy.mode.precedes_start,
            ),
            SnapshotSetting::On | SnapshotSetting::OnOnceEdited if policy.rules.snapshots == Snapshots::Enable => {
                rearming::count_rearmable(
                    &self.install,
                    &self.archive,
                    &self.unsaved_bookmarks,
                    db,
                    path,
                    setting,
                    notices,
                )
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
}
