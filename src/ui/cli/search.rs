//! `search`: finds what was said, also where the agent has forgotten it.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args};

use super::project::Project;
use super::reading::{MatchingFlags, ViewFlags};
use super::search_sources::{Found, Searcher};
use super::{Exit, Options};
use crate::engine::reading::{Export, Named};
use crate::model::text::counted;
use crate::model::units::Moment;
use crate::model::{Notice, Problem};
use crate::transcript::query::queries_in;
use crate::transcript::search::{self, Before, Hit, Origin, Page, Scope};
use crate::transcript::{Field, Role, excerpt};
use crate::ui::report;
use crate::ui::wording::usage;

// The headings in the help.
const SCOPE: &str = "Which messages";
const OUTPUT: &str = "Output";

#[derive(Args)]
#[command(group(ArgGroup::new("what").required(true)))]
pub struct Search {
    /// The text to find, in any case; put `--` before one that starts with a hyphen
    #[arg(group = "what")]
    query: Option<String>,
    /// With --words: more of them
    #[arg(requires = "words")]
    more: Vec<String>,
    /// Find the sessions that have all the words, in any order and also in the title; the best comes first
    #[arg(long, requires = "query", conflicts_with_all = ["regex", "before_tail", "before_compaction", "counts"])]
    words: bool,
    /// Several texts, each with its own hits
    #[arg(long, group = "what", value_name = "TEXT,…", value_delimiter = ',', num_args = 1.., conflicts_with = "regex")]
    queries: Vec<String>,
    /// A file with one query a line; blank lines and those that start with # are skipped
    #[arg(long, group = "what", value_name = "FILE")]
    queries_file: Option<PathBuf>,
    /// A session, `current`, an export file, or `-` for stdin [default: every session, archived ones too]
    #[arg(long = "in", value_name = "SOURCE")]
    source: Option<PathBuf>,
    /// Only sessions whose project folder contains this; `.` is the project that you are in
    #[arg(long, value_name = "TEXT", conflicts_with = "source")]
    project: Option<Project>,
    #[command(flatten)]
    matching: MatchingFlags,

    /// Only what the last compaction took out of the agent's context
    #[arg(long, help_heading = SCOPE)]
    before_tail: bool,
    /// Only what compaction N, counted from 1, took out of it
    #[arg(long, value_name = "N", conflicts_with = "before_tail", help_heading = SCOPE)]
    before_compaction: Option<usize>,
    /// From this message on, counted from 0
    #[arg(long, value_name = "N", help_heading = SCOPE)]
    from_index: Option<usize>,
    /// Up to and including this message
    #[arg(long, value_name = "N", help_heading = SCOPE)]
    to_index: Option<usize>,
    /// From this time on: 2026-03-01, 2026-03-01T09:30 (UTC unless it has an offset), or an age such as 3d
    #[arg(long, value_name = "TIME", help_heading = SCOPE)]
    since: Option<Moment>,
    /// Before this time
    #[arg(long, value_name = "TIME", help_heading = SCOPE)]
    until: Option<Moment>,
    /// Only messages with these roles
    #[arg(long, value_enum, value_delimiter = ',', value_name = "ROLE,…", ignore_case = true, help_heading = SCOPE)]
    roles: Vec<Role>,
    /// Only these kinds of text
    #[arg(long, value_enum, value_delimiter = ',', value_name = "FIELD,…", ignore_case = true, help_heading = SCOPE)]
    fields: Vec<Field>,

    /// Show at most this many hits of each query
    #[arg(long, value_name = "N", default_value_t = 20, help_heading = OUTPUT)]
    limit: usize,
    /// Skip this many first
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = OUTPUT)]
    offset: usize,
    /// The characters on each side of a match
    #[arg(long, value_name = "N", default_value_t = 80, help_heading = OUTPUT)]
    context: usize,
    /// Print only totals, by field
    #[arg(long, conflicts_with_all = ["limit", "offset", "context", "with_context"], help_heading = OUTPUT)]
    counts: bool,
    /// Print each hit's message in full, with N more on each side
    #[arg(long, value_name = "N", help_heading = OUTPUT)]
    with_context: Option<usize>,
    #[command(flatten, next_help_heading = OUTPUT)]
    view: ViewFlags,
}

/// What counts as a match.
#[derive(Clone, Copy)]
enum Method {
    /// Each query has to occur as it is written.
    Phrases,
    /// All words have to occur somewhere in a session.
    Words,
}

impl Search {
    pub fn execute(self, options: &Options) -> Result<Exit> {
        ensure!(
            self.with_context.is_some() || !self.view.are_given(),
            usage("--only and --max-chars go with --with-context; --fields chooses what is searched")
        );
        let source = self.source.as_deref().map(Named::by);
        let method = if self.words { Method::Words } else { Method::Phrases };
        let mut found = self.find(method, source.as_ref(), options)?;

        let has_no_hit = found.findings.tallies[0].total == 0;
        if has_no_hit && self.is_a_phrase() && source.as_ref().is_none_or(can_be_read_again) {
            found.notices.extend(self.suggest_words(source.as_ref(), options));
        }
        self.print(&found, source.as_ref(), options)?;
        report::say_notices(&found.notices);
        Ok(Exit::of([], &found.notices))
    }

    fn find(&self, method: Method, source: Option<&Named>, options: &Options) -> Result<Found> {
        let search = self.build(method)?;
        let searcher = Searcher { search: &search, project: self.project.as_ref(), with_context: self.with_context };
        match source {
            Some(source) => searcher.in_one(source, options),
            None => Ok(searcher.in_all(&options.janitor()?)),
        }
    }

    /// Whether the query has several words, and `--words` could be added to the same flags.
    fn is_a_phrase(&self) -> bool {
        if self.words || self.matching.regex || self.before().is_some() {
            return false;
        }
        self.query.as_ref().is_some_and(|query| query.split_whitespace().count() > 1)
    }

    /// A note, if `--words` would find something.
    fn suggest_words(&self, source: Option<&Named>, options: &Options) -> Option<Notice> {
        let found = self.find(Method::Words, source, options).ok()?;
        let sessions = found.findings.tallies[0].total;
        if sessions == 0 {
            return None;
        }
        let what = format!("{} with all of these words, in another order", counted(sessions, "session"));
        Some(Notice::note(Problem::new(what).hint("add --words")))
    }

    fn print(&self, found: &Found, source: Option<&Named>, options: &Options) -> Result<()> {
        let view = self.view.view();
        let messages_around = |origin: &Origin, hit: &Hit| {
            let conversation = found.conversations.get(&origin.id)?;
            Some(view.of(conversation, excerpt::around(hit.index, self.with_context?)))
        };
        if options.json {
            return report::print_json(report::search::document(&found.findings, &messages_around, &found.notices));
        }
        if self.counts {
            return report::print(&report::search::counts(&found.findings));
        }
        let export_name = match source {
            Some(Named::Export(_)) => self.source.as_deref().and_then(Path::to_str),
            _ => None,
        };
        report::print(&report::search::text(&found.findings, &messages_around, export_name, &options.locations()))
    }

    /// The search that the flags describe.
    fn build(&self, method: Method) -> Result<search::Search> {
        let texts = self.texts()?;
        let scope = self.scope()?;
        let limit = if self.counts { 0 } else { self.limit };
        let page = Page { offset: self.offset, limit, margin: self.context };
        let matching = self.matching.matching();
        match method {
            Method::Phrases => search::Search::new(texts, matching, scope, page),
            Method::Words => search::Search::for_words(&texts.join(" "), matching, scope, page),
        }
    }

    /// The texts to find, in whichever of the three ways they were given.
    fn texts(&self) -> Result<Vec<String>> {
        if let Some(query) = &self.query {
            let mut texts = vec![query.clone()];
            texts.extend_from_slice(&self.more);
            return Ok(texts);
        }
        if let Some(file) = &self.queries_file {
            return queries_in(file);
        }
        Ok(self.queries.iter().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()).collect())
    }

    fn scope(&self) -> Result<Scope> {
        let indexes = self.from_index.unwrap_or(0)..=self.to_index.unwrap_or(usize::MAX);
        ensure!(!indexes.is_empty(), usage("--from-index is after --to-index"));
        let since = self.since.map(|moment| moment.0);
        let until = self.until.map(|moment| moment.0);
        if let Some(since) = since
            && let Some(until) = until
        {
            ensure!(since < until, usage("--since is not before --until"));
        }
        Ok(Scope {
            roles: self.roles.clone(),
            fields: self.fields.clone(),
            indexes,
            since,
            until,
            before: self.before(),
        })
    }

    fn before(&self) -> Option<Before> {
        if let Some(number) = self.before_compaction {
            Some(Before::Compaction(number))
        } else if self.before_tail {
            Some(Before::Tail)
        } else {
            None
        }
    }
}

/// A pipe is empty after its first reading.
fn can_be_read_again(source: &Named) -> bool {
    match source {
        Named::Export(Export::Stdin) => false,
        Named::Export(Export::File(path)) => path.is_file(),
        Named::Session(_) | Named::Folder(_) => true,
    }
}
