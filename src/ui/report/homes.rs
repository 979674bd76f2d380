//! `scan --homes`: one table with a row for each home, the largest first.

use std::cmp::Reverse;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Table;
use super::commands::Commands;
use super::table::{Tone, clippable, right};
use crate::engine::scan::Scan;
use crate::model::Level;
use crate::model::text::shell_word;
use crate::model::units::Size;
use crate::ui::wording::tr;

/// What the table says of one home. The child that has scanned the home sends it to its parent.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Overview {
    bytes: u64,
    reclaimable_bytes: u64,
    database_bytes: u64,
    sessions: usize,
    is_running: bool,
    has_error: bool,
}

impl Overview {
    pub fn of(scan: &Scan) -> Self {
        let databases = scan.surveys.iter().flat_map(|survey| &survey.databases);
        let sessions = scan.surveys.iter().flat_map(|survey| &survey.sessions);
        Self {
            bytes: scan.footprint.total().bytes,
            reclaimable_bytes: scan.reclaimable_bytes(),
            database_bytes: databases.map(|database| database.pages.total_bytes() + database.wal_bytes).sum(),
            sessions: sessions.filter(|session| session.info.parent.is_none()).count(),
            is_running: !scan.running.is_empty(),
            has_error: scan.notices.iter().any(|notice| notice.level == Level::Error),
        }
    }
}

/// A home in the folder, by its name. One that could not be scanned has no overview.
pub struct HomeRow {
    pub name: String,
    pub overview: Option<Overview>,
}

/// The table, its sums, and the command that looks into the largest home.
pub fn text(mut rows: Vec<HomeRow>, folder: &Path, commands: &Commands) -> String {
    rows.sort_by_key(|row| Reverse(row.overview.map(|overview| overview.bytes)));
    let mut text = table(&rows).to_string();
    let Some(largest) = rows.first().filter(|row| row.overview.is_some()) else { return text };

    let overviews = || rows.iter().filter_map(|row| row.overview);
    let size = Size(overviews().map(|overview| overview.reclaimable_bytes).sum());
    let total = Size(overviews().map(|overview| overview.bytes).sum());
    text += &format!("\n{}\n", tr!("scan-report-would-free", size, total));
    let path_of = |row: &HomeRow| folder.join(&row.name).to_string_lossy().into_owned();
    text += &(tr!("homes-look-into-largest", command = commands.scan_of(&path_of(largest))) + "\n");
    // The hints of the errors name no home.
    if let Some(failed) = rows.iter().find(|row| row.overview.is_some_and(|overview| overview.has_error)) {
        let command = format!("opencode-janitor doctor --home {}", shell_word(&path_of(failed)));
        text += &(tr!("homes-look-into-error", command) + "\n");
    }
    text
}

fn table(rows: &[HomeRow]) -> Table {
    let mut table = Table::new([
        right(tr!("actions-column-size")),
        right(tr!("scan-report-column-frees")),
        right(tr!("homes-column-database")),
        right(tr!("homes-column-sessions")),
        clippable(tr!("homes-column-home")),
        tr!("homes-column-state"),
    ]);
    for HomeRow { name, overview } in rows {
        let Some(overview) = overview else {
            let unknown = || "?".to_owned();
            let cells = [unknown(), unknown(), unknown(), unknown(), name.clone(), tr!("homes-state-failed")];
            table.row_with_tone(Tone::Bad, cells);
            continue;
        };
        let (tone, state) = if overview.has_error {
            (Tone::Bad, tr!("homes-state-failed"))
        } else if overview.is_running {
            (Tone::Plain, tr!("homes-state-running"))
        } else {
            (Tone::Plain, String::new())
        };
        let [bytes, reclaimable, database] =
            [overview.bytes, overview.reclaimable_bytes, overview.database_bytes].map(size_or_dash);
        let sessions = tr!("words-number", count = overview.sessions);
        table.row_with_tone(tone, [bytes, reclaimable, database, sessions, name.clone(), state]);
    }
    table
}

fn size_or_dash(bytes: u64) -> String {
    if bytes == 0 { "-".into() } else { Size(bytes).to_string() }
}
