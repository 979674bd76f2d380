//! Plain data that every layer shares.

mod action;
mod agent;
mod answer;
mod approval;
pub mod clock;
mod composition;
mod database;
mod error;
mod fact;
mod failure;
mod file;
mod finding;
mod leftover;
pub mod names;
mod phrase;
mod pins;
mod policy;
mod presence;
mod request;
mod session;
mod survey;
pub mod text;
mod undo;
pub mod units;
mod wait;

pub use self::{
    action::*, agent::*, answer::*, approval::*, composition::*, database::*, error::*, fact::*, failure::*, file::*,
    finding::*, leftover::*, phrase::*, pins::*, policy::*, presence::*, request::*, session::*, survey::*, undo::*,
    wait::*,
};
