//! Plain data that every layer shares.

mod answer;
pub mod clock;
pub mod names;

pub use answer::Answer;
