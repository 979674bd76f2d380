//! Finding the files into which OpenCode spills long output of tools and shell commands.

use anyhow::Result;

use super::Install;
use super::facts::LeftoverKind;
use crate::model::units::{self, Age, HOUR, Millis};
use crate::model::{Area, Backlog, Expiry, FileRule, FileSet, Leftover, Place, clock};

const RULE: FileRule = FileRule::new(Area::Output, "output", &LeftoverKind::ToolOutput, Expiry::LikeOutput);
/// In a folder with more files than this, the expired ones are only counted, so that memory stays bounded.
const MOST_LISTED_PER_FOLDER: usize = 10_000;

/// Finds all spilled output. Files older than `max_age` may come back as a [`Backlog`] and not one by one.
pub fn spilled_output(install: &Install, max_age: Age) -> Result<FileSet> {
    let mut set = RULE.over(Vec::<Leftover>::new());
    let cutoff = || backlog_cutoff(install, max_age);
    add_folder(&mut set, install.data.join("tool-output"), is_tool_output, cutoff)?;
    for project in install.data.join("shell").folders()? {
        add_folder(&mut set, project.place, is_shell_output, cutoff)?;
    }
    Ok(set)
}

fn is_tool_output(name: &str) -> bool {
    name.starts_with("tool_")
}

fn is_shell_output(name: &str) -> bool {
    name.starts_with("sh_") && name.ends_with(".out")
}

/// Returns the time up to which a file is certain to have expired. This reads the databases.
fn backlog_cutoff(install: &Install, max_age: Age) -> Millis {
    let now = units::now();
    let ages_count_from = clock::silent_since(install.last_activity(), now).unwrap_or(now);
    // The plan goes by the time at which the survey began, and has to find all of a backlog expired. An hour is
    // allowed for the difference.
    ages_count_from.saturating_sub(max_age.0).saturating_sub(HOUR)
}

/// Adds the files of one folder to `set`. `cutoff` is called only if they are too many to list.
fn add_folder(set: &mut FileSet, folder: Place, is_named: fn(&str) -> bool, cutoff: impl Fn() -> Millis) -> Result<()> {
    let mut listing = Listing { listed: Vec::new(), backlog: None, newest_in_backlog: Millis::MIN };
    folder.each_file(is_named, |file| {
        listing.add(Leftover::from(file));
        if listing.backlog.is_none() && listing.listed.len() > MOST_LISTED_PER_FOLDER {
            listing.start_backlog(Backlog { folder: folder.clone(), is_named, newest: cutoff(), count: 0, bytes: 0 });
        }
    })?;

    let Listing { mut listed, backlog, newest_in_backlog } = listing;
    listed.sort_unstable_by(|a, b| a.place.relative().as_os_str().cmp(b.place.relative().as_os_str()));
    set.leftovers.append(&mut listed);
    if let Some(backlog) = backlog
        && backlog.count > 0
    {
        set.backlogs.push(Backlog { newest: newest_in_backlog, ..backlog });
    }
    Ok(())
}

/// The files that have been found in one folder so far.
struct Listing {
    listed: Vec<Leftover>,
    /// The expired files, once the folder has turned out to be too large. Until the whole folder has been read, its
    /// `newest` is the cutoff.
    backlog: Option<Backlog>,
    /// When the newest file that was counted in the backlog was written.
    newest_in_backlog: Millis,
}

impl Listing {
    /// Counts the file in the backlog if that covers it, and lists it otherwise.
    fn add(&mut self, file: Leftover) {
        if let Some(backlog) = &mut self.backlog
            && backlog.covers(&file)
        {
            backlog.count += 1;
            backlog.bytes += file.bytes;
            self.newest_in_backlog = self.newest_in_backlog.max(file.modified);
        } else {
            self.listed.push(file);
        }
    }

    /// Starts to count expired files, and moves those that are listed already into the count.
    fn start_backlog(&mut self, backlog: Backlog) {
        self.backlog = Some(backlog);
        for file in std::mem::take(&mut self.listed) {
            self.add(file);
        }
    }
}
