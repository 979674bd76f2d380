//! Mistakes on the command line. Like the help, they are worded beside the flags that they are about.

use crate::model::{Fact, Refusal, Text};

#[derive(Debug)]
struct Mistake(String);

impl Fact for Mistake {
    fn text(&self) -> Text {
        Text::new(&self.0)
    }
}

/// The error for a command line that cannot be meant. It makes the exit status 2.
pub fn usage(message: impl Into<String>) -> anyhow::Error {
    usage_refusal(message).into()
}

/// The same mistake in a form that can be added to another error as its context.
pub fn usage_refusal(message: impl Into<String>) -> Refusal {
    Refusal::Usage(Mistake(message.into()).into())
}
