//! `show`: one conversation, from its figures down to each message.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args};
use serde::Serialize;
use serde_json::json;

use super::reading::{MatchingFlags, ViewFlags, warnings};
use super::{Exit, Options};
use crate::engine::doctor::damage_met;
use crate::engine::reading::{Named, exports_in, find_session};
use crate::model::text::lines;
use crate::model::{Notice, Problem, usage};
use crate::transcript::figures::Figures;
use crate::transcript::overview::Overview;
use crate::transcript::query::Query;
use crate::transcript::{Conversation, Message, Reading, Sieve, course, excerpt, summary};
use crate::ui::report::{self, show};

const MODE: &str = "Instead of the overview";
const MESSAGES: &str = "With --dump or --around";

#[derive(Args)]
#[command(group(ArgGroup::new("mode")))]
pub struct Show {
    /// A session, an export file, `-` for stdin, or a folder whose exports are listed
    source: PathBuf,
    /// The length of the overview's rankings [default: 5]
    #[arg(long, value_name = "N", conflicts_with = "mode")]
    top: Option<usize>,

    /// The overview without models, tools and rankings
    #[arg(long, group = "mode", help_heading = MODE)]
    brief: bool,
    /// Each compaction, and what it did
    #[arg(long, group = "mode", help_heading = MODE)]
    compactions: bool,
    /// The stretches between compactions
    #[arg(long, group = "mode", help_heading = MODE)]
    timeline: bool,
    /// The requests and final answers that the agent no longer sees
    #[arg(long, group = "mode", help_heading = MODE)]
    digest: bool,
    /// The summary of compaction N, counted from 1
    #[arg(long, group = "mode", value_name = "N", help_heading = MODE)]
    show_summary: Option<usize>,
    /// Its headings
    #[arg(long, group = "mode", value_name = "N", help_heading = MODE)]
    summary_outline: Option<usize>,
    /// Its lines with TERM
    #[arg(long, group = "mode", num_args = 2, value_names = ["N", "TERM"], allow_hyphen_values = true, action = clap::ArgAction::Set, help_heading = MODE)]
    summary_grep: Vec<String>,
    /// What changed from summary A to summary B
    #[arg(long, group = "mode", num_args = 2, value_names = ["A", "B"], action = clap::ArgAction::Set, help_heading = MODE)]
    summary_diff: Vec<usize>,
    /// Where later messages contradict summary N [default: the one in force]
    #[arg(long, group = "mode", value_name = "N", help_heading = MODE)]
    check_summary: Option<Option<usize>>,
    /// Messages in full; needs --count, an end, or --all
    #[arg(long, group = "mode", help_heading = MODE)]
    dump: bool,
    /// Message N, counted from 0, and its neighbours
    #[arg(long, group = "mode", value_name = "N", help_heading = MODE)]
    around: Option<String>,

    /// The most lines in each list [default: 20]
    #[arg(long, value_name = "N", help_heading = "With --digest")]
    limit: Option<usize>,
    #[command(flatten, next_help_heading = "With --summary-grep")]
    matching: MatchingFlags,
    #[command(flatten, next_help_heading = "With --dump")]
    span: Span,
    /// The neighbours on each side [default: 2]
    #[arg(long, value_name = "W", help_heading = "With --around")]
    window: Option<usize>,
    /// Print only each message's heading
    #[arg(long, conflicts_with = "only", help_heading = MESSAGES)]
    ids: bool,
    #[command(flatten, next_help_heading = MESSAGES)]
    view: ViewFlags,
}

#[derive(Args)]
struct Span {
    /// Start at this message [default: 0]
    #[arg(long, value_name = "N")]
    from_index: Option<usize>,
    /// Start at the message with this id
    #[arg(long, value_name = "ID", conflicts_with = "from_index")]
    from_id: Option<String>,
    /// End with this message
    #[arg(long, value_name = "N")]
    to_index: Option<usize>,
    /// End with the message with this id
    #[arg(long, value_name = "ID")]
    to_id: Option<String>,
    /// End after this many
    #[arg(long, value_name = "N")]
    count: Option<usize>,
    /// Go on to the last one
    #[arg(long)]
    all: bool,
}

/// Prints a result in the form that was asked for.
struct Printer {
    is_json: bool,
    notices: Vec<Notice>,
}

impl Show {
    pub fn execute(self, options: &Options) -> Result<Exit> {
        self.check_flags()?;
        let mut printer = Printer { is_json: options.json, notices: Vec::new() };
        let mut figures = Figures::new(self.top());
        let conversation = match Named::by(&self.source) {
            // A pipe cannot be read twice.
            Named::Export(export) if self.prints_messages() => export.read(&Sieve::open()).whole()?,
            Named::Export(export) => self.read(export.read(&Sieve::open()), &mut figures)?,
            Named::Session(name) => {
                let janitor = options.janitor()?;
                let (agent, id) = find_session(&janitor, name, report::say_notices)?;
                let first = self.read(agent.read(&id)?, &mut figures)?;
                let read = match self.prints_messages().then(|| self.indexes(&first)) {
                    Some(Ok(shown)) if first.streamed > 0 => {
                        // The session may have gone on since the first reading.
                        let is_shown = |index| shown.contains(&index) || index >= first.streamed;
                        agent.read(&id)?.keeping(|index, message| is_shown(index) || self.names(message))?
                    }
                    _ => first,
                };
                printer.notices = damage_met(&janitor);
                read
            }
            Named::Folder(folder) => {
                ensure!(!self.has_mode(), usage(format!("{} is a folder; name one export in it", folder.display())));
                let exports = exports_in(folder)?;
                return printer.print(json!({ "exports": exports }), || show::exports(&exports)).map(|()| Exit::Done);
            }
        };
        printer.notices.extend(warnings(conversation.caveats()));
        let printed = self.print(&conversation, &figures, &mut printer);
        report::say_notices(&printer.notices);
        printed.map(|()| Exit::Done)
    }

    /// Holds no more of it than the mode needs. Which messages a dump has is known only afterwards.
    fn read(&self, reading: Reading, figures: &mut Figures) -> Result<Conversation> {
        if self.timeline || self.digest || self.check_summary.is_some() {
            reading.whole()
        } else if self.brief || !self.has_mode() {
            reading.each(|index, message| figures.add(index, message))
        } else {
            reading.keeping(|_, message| self.names(message))
        }
    }

    fn names(&self, message: &Message) -> bool {
        [&self.around, &self.span.from_id, &self.span.to_id].into_iter().flatten().any(|id| *id == message.id)
    }

    fn top(&self) -> usize {
        self.top.unwrap_or(5)
    }

    fn has_mode(&self) -> bool {
        let numbered = self.show_summary.or(self.summary_outline).is_some() || self.check_summary.is_some();
        let listed = !self.summary_grep.is_empty() || !self.summary_diff.is_empty();
        numbered || listed || self.brief || self.compactions || self.timeline || self.digest || self.prints_messages()
    }

    fn prints_messages(&self) -> bool {
        self.dump || self.around.is_some()
    }

    /// clap waives a requirement that conflicts with another mode, so a flag would be ignored in silence.
    fn check_flags(&self) -> Result<()> {
        let has_span = self.span.has_end() || self.span.from_index.is_some() || self.span.from_id.is_some();
        let rules = [
            (self.limit.is_some(), self.digest, "--limit goes with --digest"),
            (self.window.is_some(), self.around.is_some(), "--window goes with --around"),
            (has_span, self.dump, "a range of messages goes with --dump"),
            (self.dump, self.span.has_end(), "--dump needs --count, --to-index, --to-id or --all"),
            (
                self.ids || self.view.are_given(),
                self.prints_messages(),
                "--ids, --only and --max-chars go with --dump or --around",
            ),
            (
                self.matching.are_given(),
                !self.summary_grep.is_empty(),
                "--case, --regex and --exclude-paths go with --summary-grep",
            ),
        ];
        let broken = rules.into_iter().find(|(is_given, is_open_elsewhere, _)| *is_given && !is_open_elsewhere);
        broken.map_or(Ok(()), |(.., rule)| Err(usage(rule)))
    }

    fn print(&self, conversation: &Conversation, figures: &Figures, out: &mut Printer) -> Result<()> {
        if self.compactions {
            let events = course::events(conversation);
            out.print(json!({ "compactions": events }), || show::compactions(&events))
        } else if self.timeline {
            let windows = course::timeline(conversation);
            out.print(json!({ "windows": windows }), || show::timeline(&windows))
        } else if self.digest {
            let digest = course::digest(conversation, self.limit.unwrap_or(20))?;
            out.print(&digest, || show::digest(&digest))
        } else if let Some(number) = self.show_summary {
            let text = conversation.summary(number)?;
            out.notices
                .extend(text.is_empty().then(|| Notice::note(Problem::new(format!("summary {number} is empty")))));
            let document = json!({ "summary": number, "chars": text.chars().count(), "text": text });
            out.print(document, || report::messages::indented("", &lines(&text)))
        } else if let Some(number) = self.summary_outline {
            let text = conversation.summary(number)?;
            let outline = summary::outline(&text);
            out.print(json!({ "summary": number, "outline": outline }), || show::numbered(&outline, "No headings."))
        } else if let [number, term] = &self.summary_grep[..] {
            let number =
                number.parse().map_err(|_| usage("--summary-grep takes the summary's number, then the term"))?;
            let (text, query) = (conversation.summary(number)?, Query::new(term, self.matching.matching())?);
            let matches = summary::grep(&text, &query);
            let document = json!({ "summary": number, "query": term, "matches": matches });
            out.print(document, || show::numbered(&matches, "No line matches."))
        } else if let [a, b] = self.summary_diff[..] {
            let diff = summary::diff(&conversation.summary(a)?, &conversation.summary(b)?);
            out.print(json!({ "a": a, "b": b, "diff": diff }), || show::diff(a, b, &diff))
        } else if let Some(number) = self.check_summary {
            let check = summary::check(conversation, number.map_or_else(|| conversation.ruling_number(), Ok)?)?;
            out.print(&check, || show::check(&check))
        } else if self.prints_messages() {
            let mut view = self.view.view();
            view.kinds.retain(|_| !self.ids);
            let messages = view.of(conversation, self.indexes(conversation)?);
            out.print(json!({ "messages": messages }), || report::messages::text(&messages))
        } else {
            let overview = Overview::of(conversation, figures);
            out.print(&overview, || show::overview(&overview, self.brief, self.top()))
        }
    }

    fn indexes(&self, conversation: &Conversation) -> Result<Range<usize>> {
        let Some(around) = &self.around else { return self.span.indexes(conversation) };
        let index = conversation.index_of(around)?;
        conversation.require_message(index)?;
        Ok(excerpt::around(index, self.window.unwrap_or(2)))
    }
}

impl Span {
    fn has_end(&self) -> bool {
        self.all || self.count.is_some() || self.to_index.is_some() || self.to_id.is_some()
    }

    /// The first end that is reached ends it.
    fn indexes(&self, conversation: &Conversation) -> Result<Range<usize>> {
        let index_of = |id: &Option<String>| id.as_deref().map(|id| conversation.index_of(id)).transpose();
        let start = index_of(&self.from_id)?.or(self.from_index).unwrap_or(0);
        conversation.require_message(start)?;
        let after_last =
            [index_of(&self.to_id)?, self.to_index].into_iter().flatten().map(|last| last.saturating_add(1));
        let end = after_last.chain(self.count.map(|count| start.saturating_add(count))).min().unwrap_or(usize::MAX);
        ensure!(start < end, "the range is empty: it ends before message {start}");
        Ok(start..end)
    }
}

impl Printer {
    fn print(&self, body: impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        #[derive(Serialize)]
        struct Document<'a, T> {
            #[serde(flatten)]
            body: T,
            notices: &'a [Notice],
        }
        if self.is_json {
            report::print_json(Document { body, notices: &self.notices })
        } else {
            report::print(&text())
        }
    }
}
