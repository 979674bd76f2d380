//! What is said about errors of any origin.

use super::text;
use crate::model::{ErrorFact, Fact, SystemAdvice, Text};

impl Fact for ErrorFact {
    fn text(&self) -> Text {
        match self {
            Self::HeldOpenByAnotherProgram => text!("errors-held-open"),
            Self::ContentRulesHeldBack { doubt } => text!("errors-content-rules-held-back", doubt).hint_of(doubt),
        }
    }
}

impl Fact for SystemAdvice {
    fn text(&self) -> Text {
        match self {
            Self::RunAsOwner => text!("errors-run-as-owner"),
            Self::MountWritable => text!("errors-mount-writable"),
            Self::FreeSomeSpace => text!("errors-free-some-space"),
        }
    }
}
