//! Mistakes on the command line. Like the help, they are worded beside the flags that they are about.

use crate::model::{Fact, Phrase, Refusal, Text};

#[derive(Debug)]
struct Mistake(Phrase);

impl Fact for Mistake {
    fn text(&self) -> Text {
        Text::new(self.0.clone())
    }
}

/// The error for a command line that cannot be meant. It makes the exit status 2.
pub fn usage(message: impl Into<Phrase>) -> anyhow::Error {
    usage_refusal(message).into()
}

/// The same mistake in a form that can be added to another error as its context.
pub fn usage_refusal(message: impl Into<Phrase>) -> Refusal {
    Refusal::Usage(Mistake(message.into()).into())
}
