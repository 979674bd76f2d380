//! Telling the database of a release channel from a copy that the user has given such a name.
//!
//! A build of any channel but the released ones works in `opencode-<channel>.db`. No release since 1.15 logs which
//! file it opens, so the evidence is in the databases themselves.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::Connection;

use crate::agents::opencode::schema::database::generations_in;
use crate::sqlite::{self, Schema};

/// Builds from source, from the development branch and from Nix. Such a name counts only for a file that has no
/// sessions to show, because users give these names to their copies too.
const KNOWN_CHANNELS: [&str; 3] = ["local", "dev", "stable"];
/// The tables in which OpenCode notes when it ran each migration, each with the column that has the time.
const MIGRATION_TIMES: [(&str, &str); 2] = [("migration", "time_completed"), ("__drizzle_migrations", "applied_at")];

/// A file in the data folder that is named like the database of `channel`.
pub struct Candidate {
    pub path: PathBuf,
    pub channel: String,
}

/// What a database says about where it comes from.
#[derive(Default)]
struct Origin {
    /// Those of its sessions that a build of the channel in its name has made.
    sessions_of_channel: HashSet<String>,
    /// The ids of its sessions.
    sessions: HashSet<String>,
    /// When its tables were made. A copy has the same, even after all its sessions have left the original.
    created: Option<String>,
}

impl Candidate {
    fn has_known_channel(&self) -> bool {
        KNOWN_CHANNELS.contains(&self.channel.as_str())
    }
}

impl Origin {
    /// `channel` is the one in the file's name, if it has one.
    fn of_file(path: &Path, channel: Option<&str>) -> Result<Self> {
        sqlite::read(path, |connection| Self::read(connection, channel))
    }

    fn read(connection: &Connection, channel: Option<&str>) -> Result<Self> {
        let schema = Schema::read(connection)?;
        let mut origin = Self::default();
        for generation in generations_in(&schema) {
            let table = generation.sessions;
            let version_column = schema.column_or_null(table, "version")?;
            let sql = format!("SELECT id, {version_column} FROM {table}");
            let mut statement = connection.prepare(&sql)?;
            let mut rows = statement.query([])?;
            while let Some(row) = rows.next()? {
                let Some(id) = sqlite::lossy(row, 0)? else { continue };
                let version = sqlite::lossy(row, 1)?.unwrap_or_default();
                if channel.is_some_and(|channel| is_version_of(&version, channel)) {
                    origin.sessions_of_channel.insert(id.clone());
                }
                origin.sessions.insert(id);
            }
        }
        for (table, column) in MIGRATION_TIMES {
            if origin.created.is_none() && schema.has_columns(table, &[column])? {
                let sql =
                    format!("SELECT CAST({column} AS TEXT) FROM {table} WHERE {column} > 0 ORDER BY {column} LIMIT 1");
                let mut times: Vec<String> = sqlite::strings(connection, &sql, [])?;
                origin.created = times.pop();
            }
        }
        Ok(origin)
    }

    /// Whether one of the two databases is a copy of the other, or both are copies of a third.
    fn is_related_to(&self, other: &Self) -> bool {
        let were_created_together = self.created.is_some() && self.created == other.created;
        were_created_together || !self.sessions.is_disjoint(&other.sessions)
    }
}

/// A preview build has the version `0.0.0-<channel>-<build>`, and one that runs from source has `local`.
fn is_version_of(version: &str, channel: &str) -> bool {
    let Some(preview) = version.strip_prefix("0.0.0-") else { return version == "local" && channel == "local" };
    let Some((name, _build)) = preview.rsplit_once('-') else { return false };
    // In the file's name, a dash stands for each character that is not safe there.
    let is_unsafe = |character: char| !character.is_ascii_alphanumeric() && !"._-".contains(character);
    name.replace(is_unsafe, "-") == channel
}

/// Returns those of `candidates` that a channel's build is shown to use. `usual` is the database of the released
/// builds, and is not among them.
pub fn in_use(candidates: &[Candidate], usual: &Path) -> Vec<PathBuf> {
    if candidates.is_empty() {
        return Vec::new();
    }
    let usual_origin =
        if usual.symlink_metadata().is_ok() { Origin::of_file(usual, None) } else { Ok(Origin::default()) };
    // If the usual database cannot be read, any candidate may be its backup, which is needed now more than ever.
    let Ok(usual_origin) = usual_origin else { return Vec::new() };

    let used = candidates.iter().filter(|candidate| is_in_use(candidate, &usual_origin));
    used.map(|candidate| candidate.path.clone()).collect()
}

fn is_in_use(candidate: &Candidate, usual: &Origin) -> bool {
    let origin = match Origin::of_file(&candidate.path, Some(&candidate.channel)) {
        Ok(origin) => origin,
        // Something that is not a file is nobody's copy either. Counting it gets it reported as what it is.
        Err(_) if !candidate.path.is_file() => return true,
        // A pass does not change a file that it cannot read, and has to report it. A locked file is different,
        // because it may be readable by then.
        Err(error) => {
            let is_locked = sqlite::has_code(&error, &[rusqlite::ErrorCode::DatabaseBusy]);
            return candidate.has_known_channel() && !is_locked;
        }
    };
    // A channel's database may have begun as a copy of the usual one, so only the sessions that are its own count.
    if origin.sessions_of_channel.iter().any(|session| !usual.sessions.contains(session)) {
        return true;
    }
    origin.sessions.is_empty() && candidate.has_known_channel() && !origin.is_related_to(usual)
}
