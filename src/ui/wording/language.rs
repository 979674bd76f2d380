//! The language in which this process speaks to its user.

use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    #[value(name = "en")]
    English,
    #[value(name = "es")]
    Spanish,
}

static IS_SPANISH: AtomicBool = AtomicBool::new(false);

impl Language {
    /// The language of the user. It is English until [`Self::speak`] is called.
    pub fn current() -> Self {
        if IS_SPANISH.load(Ordering::Relaxed) { Self::Spanish } else { Self::English }
    }

    pub fn speak(self) {
        IS_SPANISH.store(self == Self::Spanish, Ordering::Relaxed);
    }

    /// The language of the first locale variable that is set and not empty.
    pub fn of_environment() -> Self {
        let mut locales = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().filter_map(std::env::var_os);
        match locales.find(|locale| !locale.is_empty()) {
            Some(locale) => Self::of_locale(&locale.to_string_lossy()),
            None => Self::English,
        }
    }

    /// The language of a locale such as `es_MX.UTF-8`. One without a translation gets English.
    fn of_locale(locale: &str) -> Self {
        let language = locale.split(['_', '-', '.', '@']).next().unwrap_or_default();
        if language.eq_ignore_ascii_case("es") { Self::Spanish } else { Self::English }
    }
}
