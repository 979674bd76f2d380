//! What the commands do, without their flags and their words. Only `apply` and `restore` write to an agent's files.

mod apply;
pub mod footprint;
mod janitor;
pub mod output_file;
mod pass;
pub mod reading;
pub mod restore;
pub mod scan;
pub mod select;
pub mod skills;
pub mod wait;
mod warn_size;
pub mod watch;

pub use janitor::Janitor;
pub use pass::Pass;
