//! Plain data that every layer shares.

mod action;
mod answer;
mod approval;
pub mod clock;
mod composition;
mod database;
mod error;
mod fact;
mod file;
mod finding;
pub mod names;
mod pins;
mod policy;
mod presence;
mod survey;
pub mod text;
mod undo;
pub mod units;
mod wait;

pub use self::{
    action::*, answer::*, approval::*, composition::*, database::*, error::*, fact::*, file::*, finding::*, pins::*,
    policy::*, presence::*, survey::*, undo::*, wait::*,
};
