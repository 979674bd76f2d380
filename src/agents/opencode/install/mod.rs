//! One installation of OpenCode or of a fork: where its files are, which of them are left over, and whether it runs.

mod absence;
mod channels;
mod databases;
pub mod editions;
pub mod facts;
mod layout;
pub mod leftovers;
pub mod legacy;
pub mod logs;
pub mod notebook;
pub mod output;
mod packages;
pub mod pins;
pub mod presence;
mod quitting;
mod starts;

use std::cell::RefCell;
use std::path::PathBuf;

use self::editions::Edition;
use crate::model::Place;
use crate::sys::Home;

/// The paths of one edition in one home.
pub struct Install {
    pub edition: &'static Edition,
    /// The home, with the folders of this edition.
    pub home: Home,
    /// The same home with the folders of OpenCode itself. Backups are named by these.
    pub janitors_home: Home,
    /// The data folder. If only a database is mounted, this is a path that does not exist, so listings find nothing.
    pub data: Place,
    /// The databases of other release channels. Telling them from copies reads them, so the answer is kept until
    /// [`Self::forget_channels`], which each survey calls.
    channels: RefCell<Option<Vec<PathBuf>>>,
}

impl Install {
    pub fn new(edition: &'static Edition, home: &Home) -> Self {
        let janitors_home = home.clone();
        let home = if edition.is_fork() { home.of_fork(edition.id.name) } else { home.clone() };
        let data_folder = home.data.clone().unwrap_or_else(|| home.own.join("no-data-folder"));
        let data = Place::root(data_folder);
        Self { edition, home, janitors_home, data, channels: RefCell::default() }
    }

    pub fn title(&self) -> &'static str {
        self.edition.id.title
    }

    /// Whether this edition has files in the home, or the user has named a database for it.
    pub fn is_present(&self) -> bool {
        if self.data.path().is_dir() || !self.home.databases.is_empty() {
            return true;
        }
        self.desktop_app().is_some_and(|app| app.is_present())
    }

    /// Makes the next question about the databases look for those of other release channels again.
    pub fn forget_channels(&self) {
        self.channels.take();
    }
}
