//! Looks messages up in the Fluent files of `en/` and `es/`.
//!
//! The id of a message starts with the name of its file, and a file is parsed only when one of its messages is needed.
//! `tests/cli/language/catalogues.rs` checks every id and argument in the code against both languages.

use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource, FluentValue};
use include_dir::{Dir, include_dir};

use super::Language;
use super::argument::Argument;
use crate::model::text::number;
use crate::model::{Phrase, Text};

/// A message with its `.hint`, if it has one: `text!("codex-is-fork", base, file = path)`.
macro_rules! text {
    ($($message:tt)*) => { $crate::ui::wording::message!($($message)*).text() };
}

/// A message in English and in the user's language, as a [`Phrase`].
macro_rules! phrase {
    ($($message:tt)*) => { $crate::ui::wording::message!($($message)*).phrase() };
}

/// A message in the user's language, as a `String`. It is only for words that never get into JSON or a log.
macro_rules! tr {
    ($($message:tt)*) => { $crate::ui::wording::message!($($message)*).local() };
}

macro_rules! message {
    ($id:literal $(, $name:ident $(= $value:expr)?)* $(,)?) => {
        $crate::ui::wording::Message {
            id: $id,
            arguments: &[$((stringify!($name), &$crate::ui::wording::message!(@value $name $($value)?))),*],
        }
    };
    (@value $name:ident) => { $name };
    (@value $name:ident $value:expr) => { $value };
}

pub(crate) use {message, phrase, text, tr};

static ENGLISH_FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/ui/wording/en");
static SPANISH_FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/ui/wording/es");
static ENGLISH: LazyLock<Vec<Catalogue>> = LazyLock::new(|| catalogues_in(&ENGLISH_FILES));
static SPANISH: LazyLock<Vec<Catalogue>> = LazyLock::new(|| catalogues_in(&SPANISH_FILES));

/// The id of a message, and the values for its placeholders.
pub struct Message<'a> {
    pub id: &'static str,
    pub arguments: &'a [(&'static str, &'a dyn Argument)],
}

#[derive(Clone, Copy)]
enum Part {
    Message,
    Hint,
}

impl Message<'_> {
    pub fn text(&self) -> Text {
        Text { message: self.phrase(), hint: self.in_both_languages(Part::Hint) }
    }

    pub fn phrase(&self) -> Phrase {
        self.in_both_languages(Part::Message).unwrap_or_else(|| self.id.into())
    }

    pub fn local(&self) -> String {
        self.format(Part::Message, Language::current()).unwrap_or_else(|| self.id.into())
    }

    fn in_both_languages(&self, part: Part) -> Option<Phrase> {
        let english = self.format(part, Language::English)?;
        match Language::current() {
            Language::English => Some(english.into()),
            other => Some(Phrase::translated(english, self.format(part, other)?)),
        }
    }

    fn format(&self, part: Part, language: Language) -> Option<String> {
        let catalogues = match language {
            Language::English => &ENGLISH,
            Language::Spanish => &SPANISH,
        };
        let catalogue = catalogues.iter().find(|catalogue| self.id.starts_with(catalogue.name))?;
        let bundle = catalogue.bundle.get_or_init(|| parse(catalogue.source, language));
        let message = bundle.get_message(self.id)?;
        let pattern = match part {
            Part::Message => message.value()?,
            Part::Hint => message.get_attribute("hint")?.value(),
        };
        let arguments: FluentArgs = self.arguments.iter().map(|(name, value)| (*name, value.value(language))).collect();
        // After an error, Fluent shows the name of the placeholder, which is the best that can be done.
        Some(bundle.format_pattern(pattern, Some(&arguments), &mut Vec::new()).into_owned())
    }
}

/// One Fluent file.
struct Catalogue {
    name: &'static str,
    source: &'static [u8],
    bundle: OnceLock<FluentBundle<FluentResource>>,
}

/// The longest name comes first, so that `pick-review-title` is looked for in `pick-review.ftl` and not in `pick.ftl`.
fn catalogues_in(folder: &'static Dir) -> Vec<Catalogue> {
    let mut catalogues = Vec::new();
    for file in folder.files() {
        if let Some(name) = file.path().to_str().and_then(|name| name.strip_suffix(".ftl")) {
            catalogues.push(Catalogue { name, source: file.contents(), bundle: OnceLock::new() });
        }
    }
    catalogues.sort_by_key(|catalogue| std::cmp::Reverse(catalogue.name.len()));
    catalogues
}

fn parse(source: &[u8], language: Language) -> FluentBundle<FluentResource> {
    let code = match language {
        Language::English => "en",
        Language::Spanish => "es",
    };
    let mut bundle = FluentBundle::new_concurrent(vec![code.parse().unwrap_or_default()]);
    // Fluent would put invisible marks around each value, which would then be copied with a path or a command.
    bundle.set_use_isolating(false);
    bundle.set_transform(Some(join_lines));
    bundle.set_formatter(Some(match language {
        Language::English => |value, _| count_in(value).map(number),
        Language::Spanish => |value, _| count_in(value).map(spanish_number),
    }));
    let source = String::from_utf8_lossy(source).into_owned();
    let resource = FluentResource::try_new(source).unwrap_or_else(|(sound_part, _)| sound_part);
    bundle.add_resource_overriding(resource);
    bundle
}

/// Lets a long message take several lines of its file. Values are not changed by this.
fn join_lines(text: &str) -> Cow<'_, str> {
    if text.contains('\n') { text.replace('\n', " ").into() } else { text.into() }
}

fn count_in(value: &FluentValue) -> Option<u64> {
    match value {
        FluentValue::Number(count) => Some(count.value as u64),
        _ => None,
    }
}

/// Spanish-speaking countries differ on points and commas. All understand a space, which is used from five digits on.
fn spanish_number(count: u64) -> String {
    if count < 10_000 { count.to_string() } else { number(count).replace(',', "\u{a0}") }
}
