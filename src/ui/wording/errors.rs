//! What is said about errors of any origin.

use crate::model::{ErrorFact, Fact, SystemAdvice, Text};

impl Fact for ErrorFact {
    fn text(&self) -> Text {
        match self {
            Self::HeldOpenByAnotherProgram => Text::new("another program has it open"),
            Self::ContentRulesHeldBack { doubt } => {
                Text { message: format!("the content rules are held back: {doubt}"), hint: doubt.hint.clone() }
            }
        }
    }
}

impl Fact for SystemAdvice {
    fn text(&self) -> Text {
        Text::new(match self {
            Self::RunAsOwner => "run as the owner of that file",
            Self::MountWritable => "mount the home without `:ro`",
            Self::FreeSomeSpace => "free some space on that disk, and run again",
        })
    }
}
