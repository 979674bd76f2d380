//! Names the databases in the data folder that no command reads, such as one that the user has set aside.

use std::path::Path;

use super::facts::ElsewhereFact;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::generations_in;
use crate::model::units::Size;
use crate::model::{Notice, Place, Problem, names};
use crate::sqlite::{self, Schema};

/// A note for each. The janitor's own backups are left out, because the user knows of those.
pub fn unread_databases(install: &Install) -> Vec<Notice> {
    let mut notices = Vec::new();
    for path in install.possible_databases(&install.readable_databases()).unwrap_or_default() {
        if !names::is_volume_or_backup(&Place::of_file(&path).name()) && may_have_sessions(&path) {
            let (shown, size) = (install.home.shown(&path), Size(sqlite::files_on_disk(&path)));
            let fact = ElsewhereFact::UnreadDatabase { path, shown, size, agent: install.edition.id };
            notices.push(Notice::note(Problem::of(fact)));
        }
    }
    notices
}

/// A file that cannot be read may have some. Damage is the usual reason for setting one aside.
fn may_have_sessions(path: &Path) -> bool {
    let has_tables = sqlite::read(path, |connection| Ok(!generations_in(&Schema::read(connection)?).is_empty()));
    path.is_file() && has_tables.unwrap_or(true)
}
