//! Lets a sentence stand for a fact in the modules that still word their own.

use crate::model::{Fact, Text};

impl Fact for String {
    fn text(&self) -> Text {
        Text::new(self)
    }
}

impl Fact for &'static str {
    fn text(&self) -> Text {
        Text::new(*self)
    }
}
