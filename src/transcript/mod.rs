//! One model of a conversation, whichever agent, database, archive or export it comes from, and the code that
//! searches, measures and excerpts it.

mod accents;
mod conversation;
pub mod course;
pub mod excerpt;
pub mod facts;
pub mod figures;
pub mod json;
mod message;
pub mod overview;
pub mod query;
mod ranking;
mod reading;
pub mod search;
mod sieve;
pub mod stream;
pub mod summary;

pub use conversation::{Compaction, Conversation, Effect, Reported};
pub use message::{Attachment, Field, Message, Part, Role, Tokens, ToolCall};
pub use reading::Reading;
pub use sieve::Sieve;

/// Which conversations an agent is asked for.
#[derive(Clone, Copy)]
pub enum Which<'a> {
    /// The whole session with this id, or nothing if the agent has no such session.
    One(&'a str),
    /// Every session. To save time, the agent may leave out a session or a part whose JSON the sieve rejects,
    /// and the content of images. It never leaves out a message of a session that it returns, so the indexes of the
    /// messages stay right.
    All(&'a Sieve),
}
