//! What can fill a placeholder of a message.

use std::borrow::Cow;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use fluent_bundle::FluentValue;

use super::Language;
use crate::model::units::{Age, Size};
use crate::model::{AgentId, Phrase, Place, Problem, Reason, Remark, words_of_error};
use crate::plan::facts::SessionName;

pub trait Argument {
    fn value(&self, language: Language) -> FluentValue<'_>;
}

impl<T: Argument + ?Sized> Argument for &T {
    fn value(&self, language: Language) -> FluentValue<'_> {
        (**self).value(language)
    }
}

/// Implements [`Argument`] for types whose value is the same in every language.
macro_rules! same_in_every_language {
    ($($type:ty),* => |$this:ident| $value:expr) => {$(
        impl Argument for $type {
            fn value(&self, _: Language) -> FluentValue<'_> {
                let $this = self;
                $value.into()
            }
        }
    )*};
}

// These are counts: they choose a plural, and their digits are grouped. Pass a line number as a string.
same_in_every_language!(u64, usize => |count| *count);
// These are the ids of users, processes and signals.
same_in_every_language!(u32, i32 => |id| id.to_string());
// A message chooses by `[yes]` and `*[no]`.
same_in_every_language!(bool => |is_so| if *is_so { "yes" } else { "no" });
same_in_every_language!(str, String, Cow<'_, str> => |text| AsRef::<str>::as_ref(text));
same_in_every_language!(Path, PathBuf, OsString => |path| path.to_string_lossy());
same_in_every_language!(Size, Age, Place, SessionName => |shown| shown.to_string());
same_in_every_language!(AgentId => |agent| agent.title);

impl Argument for Phrase {
    fn value(&self, language: Language) -> FluentValue<'_> {
        if language == Language::English { (**self).into() } else { self.local().into() }
    }
}

impl Argument for Problem {
    fn value(&self, language: Language) -> FluentValue<'_> {
        self.message.value(language)
    }
}

impl Argument for Reason {
    fn value(&self, language: Language) -> FluentValue<'_> {
        self.text().message.value(language).into_owned()
    }
}

impl Argument for io::Error {
    fn value(&self, language: Language) -> FluentValue<'_> {
        words_of_error(self).value(language).into_owned()
    }
}

impl Argument for Remark {
    fn value(&self, language: Language) -> FluentValue<'_> {
        (**self).text().message.value(language).into_owned()
    }
}
