//! One installation of OpenCode or of a fork: where its files are, which of them are left over, and whether it runs.

mod channels;
pub mod editions;
mod layout;
pub mod leftovers;
pub mod legacy;
pub mod logs;
pub mod output;
pub mod pins;
pub mod presence;
mod starts;

use std::cell::RefCell;
use std::path::PathBuf;

use self::editions::Edition;
use crate::model::Place;
use crate::sys::Home;

/// The paths of one edition in one home.
pub struct Install {
    pub edition: &'static Edition,
    /// With this edition's folders.
    pub home: Home,
    /// With OpenCode's, by which backups are named.
    pub janitors_home: Home,
    /// The data folder. Where only a database is mounted, a place at which nothing is.
    pub data: Place,
    /// The databases of other release channels, once they have been told from copies. Each survey looks again.
    channels: RefCell<Option<Vec<PathBuf>>>,
}

impl Install {
    pub fn new(edition: &'static Edition, home: &Home) -> Self {
        let janitors_home = home.clone();
        let home = if edition.is_fork() { home.of_fork(edition.id.name) } else { home.clone() };
        let data = Place::root(home.data.clone().unwrap_or_else(|| home.own.join("no-data-folder")));
        Self { edition, home, janitors_home, data, channels: RefCell::default() }
    }

    pub fn title(&self) -> &'static str {
        self.edition.id.title
    }

    pub fn is_present(&self) -> bool {
        let has_desktop_app = || self.desktop_app().is_some_and(|app| app.is_present());
        self.data.path().is_dir() || !self.home.databases.is_empty() || has_desktop_app()
    }

    /// Makes the next question about the databases look for those of other release channels again.
    pub fn forget_channels(&self) {
        self.channels.take();
    }
}
