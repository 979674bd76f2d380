//! `show`: prints one conversation, from its figures down to each message.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args};
use serde::Serialize;
use serde_json::json;

use super::reading::{MatchingFlags, ViewFlags, warnings};
use super::{Exit, Options};
use crate::engine::Janitor;
use crate::engine::doctor::damage_met;
use crate::engine::reading::{Named, exports_in, find_session};
use crate::model::text::lines;
use crate::model::{Notice, Problem};
use crate::transcript::figures::Figures;
use crate::transcript::overview::Overview;
use crate::transcript::query::Query;
use crate::transcript::{Conversation, Message, Reading, Sieve, course, excerpt, summary};
use crate::ui::report::{self, show};
use crate::ui::wording::usage;

// The headings in the help.
const MODE: &str = "Instead of the overview";
const MESSAGES: &str = "With --dump or --around";

const DEFAULT_RANKING_LENGTH: usize = 5;
const DEFAULT_DIGEST_LINES: usize = 20;
const DEFAULT_WINDOW: usize = 2;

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

/// Prints a result as text, or as a JSON document that includes the notices.
struct Printer {
    is_json: bool,
    notices: Vec<Notice>,
}

impl Show {
    pub fn execute(self, options: &Options) -> Result<Exit> {
        self.check_flags()?;
        let mut printer = Printer { is_json: options.json, notices: Vec::new() };
        let mut figures = Figures::new(self.ranking_length());
        let conversation = match Named::by(&self.source) {
            // Picking out messages takes a second reading, which a pipe does not allow.
            Named::Export(export) if self.prints_messages() => export.read(&Sieve::open()).whole()?,
            Named::Export(export) => self.read(export.read(&Sieve::open()), &mut figures)?,
            Named::Session(name) => {
                let janitor = options.janitor()?;
                let conversation = self.read_session(&janitor, name, &mut figures)?;
                printer.notices = damage_met(&janitor);
                conversation
            }
            Named::Folder(folder) => return self.list_exports(folder, &printer),
        };
        printer.notices.extend(warnings(conversation.caveats()));
        let printed = self.print(&conversation, &figures, &mut printer);
        // The notices may explain a failure, so they are said in either case.
        report::say_notices(&printer.notices);
        printed?;
        Ok(Exit::Done)
    }

    /// Fails on a flag that the chosen mode would ignore. Clap cannot check this, because it waives a requirement
    /// that conflicts with another mode.
    fn check_flags(&self) -> Result<()> {
        if self.limit.is_some() {
            ensure!(self.digest, usage("--limit goes with --digest"));
        }
        if self.window.is_some() {
            ensure!(self.around.is_some(), usage("--window goes with --around"));
        }
        if self.span.has_start() || self.span.has_end() {
            ensure!(self.dump, usage("a range of messages goes with --dump"));
        }
        if self.dump {
            ensure!(self.span.has_end(), usage("--dump needs --count, --to-index, --to-id or --all"));
        }
        if self.ids || self.view.are_given() {
            ensure!(self.prints_messages(), usage("--ids, --only and --max-chars go with --dump or --around"));
        }
        if self.matching.are_given() {
            ensure!(!self.summary_grep.is_empty(), usage("--case, --regex and --exclude-paths go with --summary-grep"));
        }
        Ok(())
    }

    /// Whether anything other than the full overview is asked for.
    fn has_mode(&self) -> bool {
        self.brief
            || self.compactions
            || self.timeline
            || self.digest
            || self.show_summary.is_some()
            || self.summary_outline.is_some()
            || !self.summary_grep.is_empty()
            || !self.summary_diff.is_empty()
            || self.check_summary.is_some()
            || self.prints_messages()
    }

    fn prints_messages(&self) -> bool {
        self.dump || self.around.is_some()
    }

    fn ranking_length(&self) -> usize {
        self.top.unwrap_or(DEFAULT_RANKING_LENGTH)
    }

    fn list_exports(&self, folder: &Path, printer: &Printer) -> Result<Exit> {
        ensure!(!self.has_mode(), usage(format!("{} is a folder; name one export in it", folder.display())));
        let exports = exports_in(folder)?;
        printer.print(json!({ "exports": exports }), || show::exports(&exports))?;
        Ok(Exit::Done)
    }

    /// Reads a session. Which messages are to be printed is known only after a first reading, so they may take a second.
    fn read_session(&self, janitor: &Janitor, name: &str, figures: &mut Figures) -> Result<Conversation> {
        let (agent, id) = find_session(janitor, name, report::say_notices)?;
        let first = self.read(agent.read(&id)?, figures)?;
        let has_all_messages = first.streamed == 0;
        if !self.prints_messages() || has_all_messages {
            return Ok(first);
        }
        // A range that is wrong is reported when the messages are printed.
        let Ok(shown) = self.shown_indexes(&first) else { return Ok(first) };
        agent.read(&id)?.keeping(|index, message| {
            // The session may have gone on since the first reading.
            let is_new = index >= first.streamed;
            shown.contains(&index) || is_new || self.names_by_id(message)
        })
    }

    /// Reads a conversation, and keeps no more of its messages in memory than the mode needs.
    fn read(&self, reading: Reading, figures: &mut Figures) -> Result<Conversation> {
        if self.timeline || self.digest || self.check_summary.is_some() {
            reading.whole()
        } else if self.brief || !self.has_mode() {
            reading.each(|index, message| figures.add(index, message))
        } else {
            reading.keeping(|_, message| self.names_by_id(message))
        }
    }

    /// Whether a flag has the id of this message.
    fn names_by_id(&self, message: &Message) -> bool {
        let id = Some(&message.id);
        self.around.as_ref() == id || self.span.from_id.as_ref() == id || self.span.to_id.as_ref() == id
    }

    /// Prints what the mode asks for.
    fn print(&self, conversation: &Conversation, figures: &Figures, printer: &mut Printer) -> Result<()> {
        if self.compactions {
            let events = course::events(conversation);
            printer.print(json!({ "compactions": events }), || show::compactions(&events))
        } else if self.timeline {
            let windows = course::timeline(conversation);
            printer.print(json!({ "windows": windows }), || show::timeline(&windows))
        } else if self.digest {
            let digest = course::digest(conversation, self.limit.unwrap_or(DEFAULT_DIGEST_LINES))?;
            printer.print(&digest, || show::digest(&digest))
        } else if let Some(number) = self.show_summary {
            print_summary(conversation, number, printer)
        } else if let Some(number) = self.summary_outline {
            print_outline(conversation, number, printer)
        } else if let [number, term] = &self.summary_grep[..] {
            self.print_matching_lines(conversation, number, term, printer)
        } else if let [old, new] = self.summary_diff[..] {
            let diff = summary::diff(&conversation.summary(old)?, &conversation.summary(new)?);
            printer.print(json!({ "a": old, "b": new, "diff": diff }), || show::diff(old, new, &diff))
        } else if let Some(number) = self.check_summary {
            print_check(conversation, number, printer)
        } else if self.prints_messages() {
            self.print_messages(conversation, printer)
        } else {
            let overview = Overview::of(conversation, figures);
            printer.print(&overview, || show::overview(&overview, self.brief, self.ranking_length()))
        }
    }

    fn print_matching_lines(
        &self,
        conversation: &Conversation,
        number: &str,
        term: &str,
        printer: &Printer,
    ) -> Result<()> {
        let Ok(number) = number.parse() else {
            return Err(usage("--summary-grep takes the summary's number, then the term"));
        };
        let text = conversation.summary(number)?;
        let query = Query::new(term, self.matching.matching())?;
        let matches = summary::grep(&text, &query);
        let document = json!({ "summary": number, "query": term, "matches": matches });
        printer.print(document, || show::numbered(&matches, "No line matches."))
    }

    fn print_messages(&self, conversation: &Conversation, printer: &Printer) -> Result<()> {
        let mut view = self.view.view();
        if self.ids {
            view.kinds.clear();
        }
        let messages = view.of(conversation, self.shown_indexes(conversation)?);
        printer.print(json!({ "messages": messages }), || report::messages::text(&messages))
    }

    /// The messages that `--dump` or `--around` prints.
    fn shown_indexes(&self, conversation: &Conversation) -> Result<Range<usize>> {
        let Some(around) = &self.around else { return self.span.indexes(conversation) };
        let index = conversation.index_of(around)?;
        conversation.require_message(index)?;
        Ok(excerpt::around(index, self.window.unwrap_or(DEFAULT_WINDOW)))
    }
}

fn print_summary(conversation: &Conversation, number: usize, printer: &mut Printer) -> Result<()> {
    let text = conversation.summary(number)?;
    if text.is_empty() {
        printer.notices.push(Notice::note(Problem::new(format!("summary {number} is empty"))));
    }
    let document = json!({ "summary": number, "chars": text.chars().count(), "text": text });
    printer.print(document, || report::messages::indented("", &lines(&text)))
}

fn print_outline(conversation: &Conversation, number: usize, printer: &Printer) -> Result<()> {
    let text = conversation.summary(number)?;
    let outline = summary::outline(&text);
    printer.print(json!({ "summary": number, "outline": outline }), || show::numbered(&outline, "No headings."))
}

/// Prints where later messages contradict a summary. Without a number, that is the summary in force.
fn print_check(conversation: &Conversation, number: Option<usize>, printer: &Printer) -> Result<()> {
    let number = match number {
        Some(number) => number,
        None => conversation.ruling_number()?,
    };
    let check = summary::check(conversation, number)?;
    printer.print(&check, || show::check(&check))
}

impl Span {
    fn has_start(&self) -> bool {
        self.from_index.is_some() || self.from_id.is_some()
    }

    fn has_end(&self) -> bool {
        self.all || self.count.is_some() || self.to_index.is_some() || self.to_id.is_some()
    }

    /// The messages that the flags select. If they give several ends, the earliest counts.
    fn indexes(&self, conversation: &Conversation) -> Result<Range<usize>> {
        let start = match &self.from_id {
            Some(id) => conversation.index_of(id)?,
            None => self.from_index.unwrap_or(0),
        };
        conversation.require_message(start)?;

        let mut end = usize::MAX;
        if let Some(id) = &self.to_id {
            end = end.min(conversation.index_of(id)?.saturating_add(1));
        }
        if let Some(last) = self.to_index {
            end = end.min(last.saturating_add(1));
        }
        if let Some(count) = self.count {
            end = end.min(start.saturating_add(count));
        }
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
