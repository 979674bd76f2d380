//! What the commands do, without their flags and their words.
//!
//! A command that writes holds a [`run::Run`], and goes through survey, plan, apply, verify and report.

mod access;
mod apply;
pub mod backup;
pub mod budget;
mod caller;
pub mod doctor;
pub mod erase;
pub mod facts;
pub mod footprint;
mod full_disks;
mod idle;
mod janitor;
mod left_alone;
pub mod output_file;
mod pass;
pub mod reading;
pub mod relocate;
pub mod restore;
mod run;
pub mod scan;
pub mod select;
pub mod skills;
mod survey;
pub mod wait;
mod warn_size;
pub mod watch;

pub use janitor::Janitor;
pub use pass::Pass;
