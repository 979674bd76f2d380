//! Files that hold no conversation, and the rules by which they are removed.

use super::units::{Age, DAY, Millis};
use super::{Area, Item, Place, Remark, names};

/// Files or folders that one rule covers, and that hold no conversation. Only those of [`Area::Media`] are archived.
#[derive(Debug)]
pub struct FileSet {
    pub rule: FileRule,
    pub leftovers: Vec<Leftover>,
    /// The title of a running program, other than the agent, that the removal has to wait for.
    pub in_use_by: Option<&'static str>,
    pub backlogs: Vec<Backlog>,
}

/// The old files of one kind in a folder, where they are too many to list.
///
/// They are only counted, so that memory stays bounded. The removal reads the folder again to find them.
#[derive(Clone, Debug)]
pub struct Backlog {
    pub folder: Place,
    /// Whether a file's name is of this kind.
    pub is_named: fn(&str) -> bool,
    /// When the newest of the files was written. Any file that was written later is not part of the backlog.
    pub newest: Millis,
    pub count: u64,
    pub bytes: u64,
}

impl Backlog {
    /// Whether a file in the folder, with a name of this kind, belongs to the backlog.
    pub fn covers(&self, file: &Leftover) -> bool {
        file.modified <= self.newest && file.doubt.is_none()
    }
}

/// Which kind of files is removed, and when.
#[derive(Clone, Copy, Debug)]
pub struct FileRule {
    /// The part of the home by which `--only` and `--skip` select the rule.
    pub area: Area,
    /// The category of `scan` that the files count under.
    pub category: &'static str,
    /// What the files are, such as "abandoned git pack".
    pub what: Remark,
    pub expiry: Expiry,
    pub waits_for: WaitsFor,
}

impl FileRule {
    pub const fn new(area: Area, category: &'static str, what: Remark, expiry: Expiry) -> Self {
        Self { area, category, what, expiry, waits_for: WaitsFor::Writers }
    }

    pub const fn waiting_for(self, waits_for: WaitsFor) -> Self {
        Self { waits_for, ..self }
    }

    /// The set of files that this rule applies to.
    pub fn over(self, found: impl IntoIterator<Item = impl Into<Leftover>>) -> FileSet {
        FileSet {
            rule: self,
            leftovers: found.into_iter().map(Into::into).collect(),
            backlogs: Vec::new(),
            in_use_by: None,
        }
    }
}

/// Who has to be done with a leftover before it goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitsFor {
    /// Whoever is writing to it.
    Writers,
    /// Whoever is writing to it, and the agent, which may turn to it at any moment.
    Agent,
    /// Whoever has any file in it open, or runs one as a program.
    Readers,
}

/// When the files of a rule are removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expiry {
    Now,
    After(Age),
    /// When `--output-max-age` or `--output-max-size` says so.
    LikeOutput,
}

impl Expiry {
    /// When recordings and images expire.
    pub const OF_MEDIA: Self = Self::After(Age(7 * DAY));
}

/// A file or folder that a rule may remove.
#[derive(Clone, Debug)]
pub struct Leftover {
    pub place: Place,
    /// What removing it gives back.
    pub bytes: u64,
    /// When it was last written. For a folder, this is the time of the newest thing in it.
    pub modified: Millis,
    /// Why it stays whatever the rule says.
    pub doubt: Option<Remark>,
}

impl Leftover {
    /// A single file as a leftover. The janitor's own archive files and backups are marked to stay, because the user
    /// may have put them in a folder that a rule cleans.
    pub fn of_file(Item { place, stat }: Item) -> Self {
        let doubt: Option<Remark> =
            if names::is_volume_or_backup(&place.name()) { Some(&LeftoverDoubt::IsVolumeOrBackup) } else { None };
        Self { place, bytes: stat.freeable(), modified: stat.modified, doubt }
    }
}

/// Why a file stays whichever agent's rule has found it.
#[derive(Debug)]
pub enum LeftoverDoubt {
    IsVolumeOrBackup,
}
