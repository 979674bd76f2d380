//! Telling the database of a release channel from a copy that the user has given such a name.
//!
//! A build of any channel but the released ones works in `opencode-<channel>.db`. No release since 1.15 logs which
//! file it opens, so the evidence is in the databases themselves.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::Connection;

use crate::agents::opencode::schema::database::generations_in;
use crate::sqlite::{self, Schema};

/// Builds from source, from the development branch and from Nix. Their sessions may carry a release's version.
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
    /// The versions of the builds that made its sessions.
    versions: BTreeSet<String>,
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
    fn of_file(path: &Path) -> Result<Self> {
        sqlite::read(path, Self::read)
    }

    fn read(connection: &Connection) -> Result<Self> {
        let schema = Schema::read(connection)?;
        let mut origin = Self::default();
        for generation in generations_in(&schema) {
            let table = generation.sessions;
            let version_column = schema.column_or_null(table, "version")?;
            origin.versions.extend(column_values(connection, table, version_column)?);
            origin.sessions.extend(column_values(connection, table, "id")?);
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

    /// Whether a build of that channel made any of its sessions.
    fn was_written_by(&self, channel: &str) -> bool {
        self.versions.iter().any(|version| is_version_of(version, channel))
    }

    /// Whether one of the two databases is a copy of the other, or both are copies of a third.
    fn is_related_to(&self, other: &Self) -> bool {
        let were_created_together = self.created.is_some() && self.created == other.created;
        were_created_together || !self.sessions.is_disjoint(&other.sessions)
    }
}

fn column_values(connection: &Connection, table: &str, column: &str) -> Result<Vec<String>> {
    Ok(sqlite::strings(connection, &format!("SELECT {column} FROM {table}"), [])?)
}

/// A preview build has the version `0.0.0-<channel>-<build>`, and one that runs from source has `local`.
fn is_version_of(version: &str, channel: &str) -> bool {
    let Some(preview) = version.strip_prefix("0.0.0-") else { return version == "local" && channel == "local" };
    let Some((name, _build)) = preview.rsplit_once('-') else { return false };
    // In the file's name, a dash stands for each character that is not safe there.
    let is_unsafe = |character: char| !character.is_ascii_alphanumeric() && !"._-".contains(character);
    name.replace(is_unsafe, "-") == channel
}

/// A candidate with its origin, or with the reason why that cannot be read.
struct Examined<'a> {
    candidate: &'a Candidate,
    origin: Result<Origin>,
}

/// Returns those of `candidates` that a channel's build is shown to use. `usual` is the database of the released
/// builds, and is not among them.
pub fn in_use(candidates: &[Candidate], usual: &Path) -> Vec<PathBuf> {
    if candidates.is_empty() {
        return Vec::new();
    }
    let usual_origin = if usual.symlink_metadata().is_ok() { Origin::of_file(usual) } else { Ok(Origin::default()) };
    // If the usual database cannot be read, any candidate may be its backup, which is needed now more than ever.
    let Ok(usual_origin) = usual_origin else { return Vec::new() };

    let all: Vec<Examined> =
        candidates.iter().map(|candidate| Examined { candidate, origin: Origin::of_file(&candidate.path) }).collect();
    let used = all.iter().filter(|examined| is_in_use(examined, &all, &usual_origin));
    used.map(|examined| examined.candidate.path.clone()).collect()
}

fn is_in_use(examined: &Examined, all: &[Examined], usual: &Origin) -> bool {
    let candidate = examined.candidate;
    let origin = match &examined.origin {
        Ok(origin) => origin,
        // Something that is not a file is nobody's copy either. Counting it gets it reported as what it is.
        Err(_) if !candidate.path.is_file() => return true,
        // A pass does not change a file that it cannot read, and has to report it. A locked file is different,
        // because it may be readable by then.
        Err(error) => {
            let is_locked = sqlite::has_code(error, &[rusqlite::ErrorCode::DatabaseBusy]);
            return candidate.has_known_channel() && !is_locked;
        }
    };
    if origin.is_related_to(usual) {
        return false;
    }
    if origin.was_written_by(&candidate.channel) {
        return true;
    }
    // Only its name speaks for it, which is not enough if it may be a copy of another channel's database.
    let may_be_a_copy =
        all.iter().any(|other| other.candidate.path != candidate.path && may_be_original(other, origin));
    candidate.has_known_channel() && !may_be_a_copy
}

/// Whether `other` may be a channel's database from which one with the origin `copy` was made.
fn may_be_original(other: &Examined, copy: &Origin) -> bool {
    let Ok(origin) = &other.origin else { return false };
    let may_be_in_use = other.candidate.has_known_channel() || origin.was_written_by(&other.candidate.channel);
    may_be_in_use && origin.is_related_to(copy)
}
