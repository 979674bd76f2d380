//! The names of the files from which removed content can be restored: the archive's volumes, and backups.

use super::units::from_stamp;

pub const VOLUME_SUFFIX: &str = ".jsonl.zst";
pub const CATALOGUE_SUFFIX: &str = ".json";
pub const BACKUP_SUFFIX: &str = ".backup";
pub const REPLACED_SUFFIX: &str = ".replaced";

/// The id of the run that wrote the volume with this name, or `None` if the name is not one of ours.
///
/// A name such as `20260301-093000-125.0001.5f3a9c1e` has the run, a number and a hexadecimal mark. In format 1 there
/// is no mark.
pub fn run_of_volume(name: &str) -> Option<&str> {
    let (run, rest) = name.split_once('.')?;
    let (number, mark) = rest.split_once('.').unwrap_or((rest, "0"));
    let is_ours = is_run_id(run) && number.parse::<u32>().is_ok() && u32::from_str_radix(mark, 16).is_ok();
    if is_ours { Some(run) } else { None }
}

/// The database's label and the id of the run, from a name such as `opencode.db.20260301-093000-125.backup`.
pub fn origin_of_backup(name: &str) -> Option<(&str, &str)> {
    let stem = name.strip_suffix(BACKUP_SUFFIX).or(name.strip_suffix(REPLACED_SUFFIX))?;
    let (label, run) = stem.rsplit_once('.')?;
    if is_run_id(run) { Some((label, run)) } else { None }
}

/// Whether this is the name of one of our volumes, catalogues or backups.
pub fn is_volume_or_backup(name: &str) -> bool {
    let stem = name.strip_suffix(VOLUME_SUFFIX).or(name.strip_suffix(CATALOGUE_SUFFIX));
    let is_volume = stem.and_then(run_of_volume).is_some();
    is_volume || origin_of_backup(name).is_some()
}

/// A run is named after the time at which it began.
fn is_run_id(text: &str) -> bool {
    from_stamp(text).is_some()
}
