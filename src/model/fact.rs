//! How the lower layers tell the user something without wording it.
//!
//! A module that has something to say declares an enum, with a variant for each thing and the names and numbers as its
//! fields. `ui/wording/` implements [`Fact`] for that enum, so all sentences stand in that one folder.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::{Phrase, Problem};

/// Something that the user may be told. Only `ui/wording/` implements this.
pub trait Fact: Any + fmt::Debug + Send + Sync {
    fn text(&self) -> Text;
}

/// A fact in words, with the next thing to try if there is one.
pub struct Text {
    pub message: Phrase,
    pub hint: Option<Phrase>,
}

impl Text {
    pub fn new(message: impl Into<Phrase>) -> Self {
        Self { message: message.into(), hint: None }
    }

    pub fn hint(self, hint: impl Into<Phrase>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Takes over the hint of the problem that is behind this one, if that has a hint.
    pub fn hint_of(self, cause: &Problem) -> Self {
        Self { hint: cause.hint.clone().or(self.hint), ..self }
    }
}

/// A fact without fields, which can stand in a constant and be copied, such as `&CodexFact::ThreadIsOpen`.
pub type Remark = &'static dyn Fact;

impl Fact for Remark {
    fn text(&self) -> Text {
        (**self).text()
    }
}

impl fmt::Display for dyn Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.text().message, f)
    }
}

/// A fact of any type, such as why an action is planned or why it has to wait. It is displayed as its message.
#[derive(Clone, Debug)]
pub struct Reason(Arc<dyn Fact>);

impl Reason {
    /// The fact itself, if it is of that type. Code decides by this, and never by the words.
    pub fn fact<F: Fact>(&self) -> Option<&F> {
        let fact: &dyn Any = &*self.0;
        match fact.downcast_ref::<Remark>() {
            Some(remark) => (*remark as &dyn Any).downcast_ref(),
            None => fact.downcast_ref(),
        }
    }

    pub fn text(&self) -> Text {
        self.0.text()
    }
}

impl<F: Fact> From<F> for Reason {
    fn from(fact: F) -> Self {
        Self(Arc::new(fact))
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.text().message, f)
    }
}

/// Two reasons are the same to the user if they read the same.
impl PartialEq for Reason {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

impl Eq for Reason {}

impl PartialOrd for Reason {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Reason {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.to_string().cmp(&other.to_string())
    }
}

/// JSON and the journal have the message.
impl serde::Serialize for Reason {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
