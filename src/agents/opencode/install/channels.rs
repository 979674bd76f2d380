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
/// The tables in which OpenCode notes when it ran each migration, and that column.
const MIGRATION_TIMES: [(&str, &str); 2] = [("migration", "time_completed"), ("__drizzle_migrations", "applied_at")];

/// A file in the data folder that is named like the database of `channel`.
pub struct Candidate {
    pub path: PathBuf,
    pub channel: String,
}

/// What a database says about where it comes from.
#[derive(Default)]
struct Origin {
    /// Of the builds that made its sessions.
    versions: BTreeSet<String>,
    sessions: HashSet<String>,
    /// When its tables were made. A copy has the same, even after all its sessions have left the original.
    created: Option<String>,
}

impl Origin {
    fn read(connection: &Connection) -> Result<Self> {
        let schema = Schema::read(connection)?;
        let mut origin = Self::default();
        for table in generations_in(&schema).iter().map(|generation| generation.sessions) {
            let version = schema.column_or_null(table, "version")?;
            let values = |column| sqlite::strings::<Vec<_>>(connection, &format!("SELECT {column} FROM {table}"), []);
            origin.versions.extend(values(version)?);
            origin.sessions.extend(values("id")?);
        }
        for (table, column) in MIGRATION_TIMES {
            if origin.created.is_none() && schema.has_columns(table, &[column])? {
                let sql =
                    format!("SELECT CAST({column} AS TEXT) FROM {table} WHERE {column} > 0 ORDER BY {column} LIMIT 1");
                origin.created = sqlite::strings::<Vec<_>>(connection, &sql, [])?.pop();
            }
        }
        Ok(origin)
    }

    /// A preview build has the version `0.0.0-<channel>-<build>`, and one that runs from source has `local`.
    fn was_written_by(&self, channel: &str) -> bool {
        let of_channel = |version: &str| {
            let Some(preview) = version.strip_prefix("0.0.0-") else { return version == "local" && channel == "local" };
            // In the file's name, a dash stands for each character that is not safe there.
            let is_safe = |character: char| character.is_ascii_alphanumeric() || "._-".contains(character);
            preview.rsplit_once('-').is_some_and(|(name, _)| name.replace(|it| !is_safe(it), "-") == channel)
        };
        self.versions.iter().any(|version| of_channel(version))
    }

    fn is_related_to(&self, other: &Self) -> bool {
        (self.created.is_some() && self.created == other.created) || !self.sessions.is_disjoint(&other.sessions)
    }
}

/// Those of `candidates` that a channel's build is shown to use. `usual` is the database of the released builds, and
/// is not among them.
pub fn in_use(candidates: &[Candidate], usual: &Path) -> Vec<PathBuf> {
    if candidates.is_empty() {
        return Vec::new();
    }
    let origin_of = |path: &Path| sqlite::read(path, Origin::read);
    let usual = if usual.symlink_metadata().is_ok() { origin_of(usual) } else { Ok(Origin::default()) };
    // Any of them may be its backup, which is needed now more than ever.
    let Ok(usual) = usual else { return Vec::new() };
    let origins: Vec<Result<Origin>> = candidates.iter().map(|candidate| origin_of(&candidate.path)).collect();
    let mut used = Vec::new();
    for (position, Candidate { path, channel }) in candidates.iter().enumerate() {
        let is_known = KNOWN_CHANNELS.contains(&channel.as_str());
        let is_used = match &origins[position] {
            // What is no file is nobody's copy either, and is reported as what it is.
            Err(_) if !path.is_file() => true,
            // A pass does not change a file that it cannot read, and has to report it.
            Err(error) => is_known && !sqlite::has_code(error, &[rusqlite::ErrorCode::DatabaseBusy]),
            Ok(origin) if origin.is_related_to(&usual) => false,
            Ok(origin) if origin.was_written_by(channel) => true,
            Ok(origin) => {
                let has_known_twin = candidates.iter().zip(&origins).any(|(other, its_origin)| {
                    let is_twin = its_origin.as_ref().is_ok_and(|its_origin| {
                        let may_be_original = KNOWN_CHANNELS.contains(&other.channel.as_str())
                            || its_origin.was_written_by(&other.channel);
                        may_be_original && its_origin.is_related_to(origin)
                    });
                    other.path != *path && is_twin
                });
                is_known && !has_known_twin
            }
        };
        if is_used {
            used.push(path.clone());
        }
    }
    used
}
