//! What the commands do, without their flags and their words. Only `apply`, `restore` and `doctor` write to an agent's files.

mod access;
mod apply;
pub mod backup;
mod caller;
pub mod doctor;
pub mod erase;
pub mod footprint;
mod full_disks;
mod janitor;
mod left_alone;
pub mod output_file;
mod pass;
pub mod reading;
pub mod relocate;
pub mod restore;
pub mod scan;
pub mod select;
pub mod skills;
pub mod wait;
mod warn_size;
pub mod watch;

pub use janitor::Janitor;
pub use pass::Pass;
