//! The flags that `search` and `show` share.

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
        View {
            kinds: if self.only.is_empty() { PartKind::value_variants() } else { &self.only }.into(),
            max_chars: Some(self.max_chars.unwrap_or(DEFAULT_MAX_CHARS)).filter(|max| *max > 0).unwrap_or(usize::MAX),
        }
    }

    pub fn are_given(&self) -> bool {
        !self.only.is_empty() || self.max_chars.is_some()
    }
}

pub fn warnings(texts: impl IntoIterator<Item = String>) -> Vec<Notice> {
    texts.into_iter().map(|text| Notice::warning(Problem::new(text))).collect()
}
