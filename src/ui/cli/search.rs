//! `search`: find what was said, also where the agent has forgotten it.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgGroup, Args};

use super::project::Project;
use super::reading::{MatchingFlags, ViewFlags, warnings};
use super::{Exit, Options};
use crate::engine::Janitor;
use crate::engine::doctor::damage_met;
use crate::engine::reading::{Export, Named, find_session};
use crate::model::text::counted;
use crate::model::units::Moment;
use crate::model::{Depth, Level, Notice, Problem, Rules, usage};
use crate::transcript::query::queries_in;
use crate::transcript::search::{self, Before, Findings, Hit, Origin, Page, Scope};
use crate::transcript::{Conversation, Field, Reading, Role, Sieve, Which, excerpt};
use crate::ui::report;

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

/// The outcome, with the conversations that `--with-context` prints from, by id.
struct Found {
    findings: Findings,
    conversations: HashMap<String, Conversation>,
    notices: Vec<Notice>,
}

impl Search {
    pub fn execute(self, options: &Options) -> Result<Exit> {
        ensure!(
            self.with_context.is_some() || !self.view.are_given(),
            usage("--only and --max-chars go with --with-context; --fields chooses what is searched")
        );
        let source = self.source.as_deref().map(Named::by);
        let find = |by_words| match (&source, self.search(by_words)?) {
            (Some(source), search) => self.in_one(&search, source, options),
            (None, search) => Ok(self.in_all(&search, &options.janitor()?)),
        };
        let Found { findings, conversations, mut notices } = find(self.words)?;
        let can_be_read_again = match &source {
            Some(Named::Export(Export::Stdin)) => false,
            Some(Named::Export(Export::File(path))) => path.is_file(),
            _ => true,
        };
        if findings.tallies[0].total == 0 && self.is_a_phrase() && can_be_read_again {
            let sessions = find(true).map_or(0, |found| found.findings.tallies[0].total);
            let elsewhere =
                Problem::new(format!("{} with all of these words, in another order", counted(sessions, "session")));
            notices.extend((sessions > 0).then(|| Notice::note(elsewhere.hint("add --words"))));
        }
        let view = self.view.view();
        let around = |origin: &Origin, hit: &Hit| {
            Some(view.of(conversations.get(&origin.id)?, excerpt::around(hit.index, self.with_context?)))
        };
        let export = self.source.as_ref().filter(|_| matches!(source, Some(Named::Export(_))));
        match (options.json, self.counts) {
            (true, _) => report::print_json(report::search::document(&findings, &around, &notices)),
            (_, true) => report::print(&report::search::counts(&findings)),
            _ => report::print(&report::search::text(
                &findings,
                &around,
                export.and_then(|name| name.to_str()),
                &options.locations(),
            )),
        }?;
        report::say_notices(&notices);
        Ok(Exit::of([], &notices))
    }

    fn is_a_phrase(&self) -> bool {
        let could_be_words =
            !(self.words || self.matching.regex || self.before_tail || self.before_compaction.is_some());
        could_be_words && self.query.as_ref().is_some_and(|query| query.split_whitespace().count() > 1)
    }

    fn search(&self, by_words: bool) -> Result<search::Search> {
        let texts = match (&self.query, &self.queries_file) {
            (Some(query), _) => [std::slice::from_ref(query), &self.more].concat(),
            (_, Some(file)) => queries_in(file)?,
            _ => self.queries.iter().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()).collect(),
        };
        let scope = Scope {
            roles: self.roles.clone(),
            fields: self.fields.clone(),
            indexes: self.from_index.unwrap_or(0)..=self.to_index.unwrap_or(usize::MAX),
            since: self.since.map(|moment| moment.0),
            until: self.until.map(|moment| moment.0),
            before: self.before_compaction.map(Before::Compaction).or(self.before_tail.then_some(Before::Tail)),
        };
        ensure!(!scope.indexes.is_empty(), usage("--from-index is after --to-index"));
        ensure!(
            scope.since.zip(scope.until).is_none_or(|(since, until)| since < until),
            usage("--since is not before --until")
        );
        let page = Page { offset: self.offset, limit: if self.counts { 0 } else { self.limit }, margin: self.context };
        match by_words {
            true => search::Search::for_words(&texts.join(" "), self.matching.matching(), scope, page),
            false => search::Search::new(texts, self.matching.matching(), scope, page),
        }
    }

    fn in_one(&self, search: &search::Search, source: &Named, options: &Options) -> Result<Found> {
        let (mut scan, mut session) = (search.start(), None);
        let (janitor, open) = (std::cell::OnceCell::new(), Sieve::open());
        let reading = match source {
            Named::Export(export) if self.with_context.is_none() => export.read(&search.sieve),
            // A pipe cannot be read again for the messages around the hits.
            Named::Export(export) => export.read(&open).whole()?.into(),
            Named::Session(name) => {
                let found = options.janitor()?;
                let janitor = janitor.get_or_init(|| found);
                let (agent, id) = session.insert(find_session(janitor, name, report::say_notices)?);
                agent.read(id)?
            }
            Named::Folder(folder) => bail!(
                Problem::new(format!("{} is a folder", folder.display()))
                    .hint("name one export; `show FOLDER` lists them")
            ),
        };
        let mut conversation = reading.each(|index, message| scan.see(index, message))?;
        let damage = janitor.get().map(damage_met).unwrap_or_default();
        let (mut findings, notices) = (search.findings(), [warnings(conversation.caveats()), damage].concat());
        findings
            .add(scan, &conversation)
            .inspect_err(|_| report::say_notices(&warnings(conversation.warnings.clone())))?;
        if let Some((agent, id)) = session.filter(|_| self.with_context.is_some() && conversation.streamed > 0) {
            conversation = self.around_hits(&findings, &id, agent.read(&id)?)?;
        }
        Ok(Found { findings, conversations: [(conversation.session.id.clone(), conversation)].into(), notices })
    }

    /// The conversation `id`, with the messages that `--with-context` prints.
    fn around_hits(&self, findings: &Findings, id: &str, reading: Reading) -> Result<Conversation> {
        let hits: BTreeSet<_> =
            findings.all_hits().filter(|(origin, _)| origin.id == id).map(|(_, hit)| hit.index).collect();
        let width = self.with_context.unwrap_or(0);
        reading.keeping(|index, _| hits.range(excerpt::around(index, width)).next().is_some())
    }

    fn in_all(&self, search: &search::Search, janitor: &Janitor) -> Found {
        let mut found = Found { findings: search.findings(), conversations: HashMap::new(), notices: Vec::new() };
        let mut has_seen_any = false;
        for agent in janitor.agents.iter().filter_map(|agent| agent.conversations()) {
            let mut offered = BTreeSet::new();
            let mut take = |reading: Result<Reading>, offered: &mut BTreeSet<_>| {
                has_seen_any = true;
                match reading.and_then(|reading| found.add(search, reading, self.project.as_ref())) {
                    Ok(id) => offered.extend(search.is_for_words().then_some(id)),
                    Err(error) => found.notices.push(Notice::error(&error)),
                }
            };
            agent.offer(Which::All(&search.sieve), &mut |reading| take(reading, &mut offered));
            // The sieve looks only at messages. Those that it has left out rank alike, but for their age.
            let mut titled = if search.is_for_words() { agent.list(&mut Vec::new()) } else { Vec::new() };
            titled.retain(|session| {
                search.is_met_by_title(&session.title)
                    && self.project.as_ref().is_none_or(|project| project.has(&session.project))
                    && offered.insert(session.id.clone())
            });
            titled.sort_by_key(|session| std::cmp::Reverse(session.last_active));
            let (read, counted) = titled.split_at(titled.len().min(search.page.end()));
            read.iter().for_each(|session| take(agent.read(&session.id), &mut offered));
            found.findings.count_titles(counted.len());
        }
        // No hits must not be mistaken for an answer where the wrong folder is mounted.
        if !has_seen_any && janitor.agents.iter().all(|agent| !agent.is_present()) {
            let problem =
                Problem::new("found no sessions to search").hint("`scan` says where it looks, and what to mount");
            let surveys = janitor.survey(&Rules::database_only().into(), Depth::Pass);
            let mistake = surveys.into_iter().flat_map(|survey| survey.notices).find(|said| said.level == Level::Error);
            found.notices.push(mistake.unwrap_or(Notice::warning(problem)));
        }
        if found.findings.tallies.iter().all(|tally| tally.total == 0) {
            found.notices.extend(janitor.overlooked());
        }
        for origin in found.findings.origins().into_iter().filter(|_| self.with_context.is_some()) {
            let reading = janitor.conversation(origin.agent, &origin.id);
            match reading.and_then(|reading| self.around_hits(&found.findings, &origin.id, reading)) {
                Ok(around) => _ = found.conversations.insert(origin.id.clone(), around),
                Err(error) => found.notices.push(Notice::error(&error)),
            }
        }
        found.notices.extend(damage_met(janitor));
        found
    }
}

impl Found {
    /// One of many conversations. One without hits, or without the compaction that is asked for, is passed over.
    /// Returns its id.
    fn add(&mut self, search: &search::Search, reading: Reading, project: Option<&Project>) -> Result<String> {
        let mut scan = search.start_among_others(reading.last_active, &self.findings);
        let conversation = &reading.each(|index, message| scan.see(index, message))?;
        let id = &conversation.session.id;
        let is_elsewhere = project.is_some_and(|project| !project.has(&conversation.session.project));
        if is_elsewhere || scan.is_empty(&conversation.session.title) || !search.scope.applies_to(conversation) {
            return Ok(id.clone());
        }
        self.findings.add(scan, conversation).with_context(|| format!("left out {id}"))?;
        self.notices.extend(warnings(conversation.caveats().iter().map(|caveat| format!("{id}: {caveat}"))));
        Ok(id.clone())
    }
}
