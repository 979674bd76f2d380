//! The words for the notices of `skills`.

use crate::engine::skills::facts::SkillFact;
use crate::model::{Fact, Text};

impl Fact for SkillFact {
    fn text(&self) -> Text {
        match self {
            Self::BrokenLink { link, target } => {
                Text::new(format!("{} links to {}, which is not there", link.display(), target.display()))
                    .hint("if it works for the agent, mount the home at the path that the agent sees")
            }
            Self::LeftOut { folder } => Text::new(format!("the skill {} is left out", folder.display())),
        }
    }
}
