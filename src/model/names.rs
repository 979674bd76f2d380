//! The names of the files that hold the way back.

use super::units::from_stamp;

pub const VOLUME_SUFFIX: &str = ".jsonl.zst";
pub const CATALOGUE_SUFFIX: &str = ".json";
pub const BACKUP_SUFFIX: &str = ".backup";
pub const REPLACED_SUFFIX: &str = ".replaced";

/// The run of the volume `20260301-093000-125.0001.5f3a9c1e`. Format 1 has no last part. Other names are not ours.
pub fn run_of_volume(name: &str) -> Option<&str> {
    let (run, rest) = name.split_once('.')?;
    let (number, mark) = rest.split_once('.').unwrap_or((rest, "0"));
    (from_stamp(run).is_some() && number.parse::<u32>().is_ok() && u32::from_str_radix(mark, 16).is_ok()).then_some(run)
}

/// `opencode.db.20260301-093000-125.backup` gives the database's label and the run.
pub fn origin_of_backup(name: &str) -> Option<(&str, &str)> {
    let stem = name.strip_suffix(BACKUP_SUFFIX).or(name.strip_suffix(REPLACED_SUFFIX))?;
    stem.rsplit_once('.').filter(|(_, run)| from_stamp(run).is_some())
}

pub fn is_volume_or_backup(name: &str) -> bool {
    let volume = name.strip_suffix(VOLUME_SUFFIX).or(name.strip_suffix(CATALOGUE_SUFFIX));
    volume.and_then(run_of_volume).is_some() || origin_of_backup(name).is_some()
}
