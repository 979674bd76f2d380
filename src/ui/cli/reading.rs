//! What the commands that read conversations have in common: `search`, `show` and `export`.

use clap::{Args, ValueEnum};

use crate::model::{Notice, Problem};
use crate::transcript::excerpt::{PartKind, View};
use crate::transcript::query::Matching;

const DEFAULT_MAX_CHARS: usize = 3000;

#[derive(Args)]
pub struct MatchingFlags {
    /// Tell upper from lower case
    #[arg(long)]
    case: bool,
    /// Read what is searched for as a regular expression
    #[arg(long)]
    pub regex: bool,
    /// Pass over matches that lie inside a file's path
    #[arg(long)]
    exclude_paths: bool,
}

impl MatchingFlags {
    pub fn matching(&self) -> Matching {
        Matching { is_regex: self.regex, is_case_sensitive: self.case, excludes_paths: self.exclude_paths }
    }

    /// Whether any of these flags is on the command line.
    pub fn are_given(&self) -> bool {
        self.case || self.regex || self.exclude_paths
    }
}

#[derive(Args)]
pub struct ViewFlags {
    /// Of each message, print only these parts
    #[arg(long, value_enum, value_delimiter = ',', value_name = "PART,…", ignore_case = true)]
    only: Vec<PartKind>,
    /// Cut each text, input and output after this many characters; 0 for none [default: 3000]
    #[arg(long, value_name = "N")]
    max_chars: Option<usize>,
}

impl ViewFlags {
    pub fn view(&self) -> View {
        let kinds = if self.only.is_empty() { PartKind::value_variants() } else { &self.only };
        let max_chars = match self.max_chars {
            None => DEFAULT_MAX_CHARS,
            Some(0) => usize::MAX,
            Some(max_chars) => max_chars,
        };
        View { kinds: kinds.into(), max_chars }
    }

    /// Whether any of these flags is on the command line.
    pub fn are_given(&self) -> bool {
        !self.only.is_empty() || self.max_chars.is_some()
    }
}

pub fn warnings(texts: impl IntoIterator<Item = String>) -> Vec<Notice> {
    texts.into_iter().map(|text| Notice::warning(Problem::new(text))).collect()
}
