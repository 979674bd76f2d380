//! Runs a search over its source: one export, one session, or all sessions of the agents.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result, bail};

use super::Options;
use super::project::Project;
use super::reading::warnings;
use crate::agents::Conversations;
use crate::engine::Janitor;
use crate::engine::doctor::damage_met;
use crate::engine::reading::{Export, Named, find_session};
use crate::model::{Depth, Level, Notice, Problem, Rules, SessionInfo};
use crate::transcript::search::{Findings, Search};
use crate::transcript::{Conversation, Reading, Sieve, Which, excerpt};
use crate::ui::report;

pub struct Searcher<'a> {
    pub search: &'a Search,
    /// The value of `--project`.
    pub project: Option<&'a Project>,
    /// The value of `--with-context`: how many messages are printed on each side of a hit.
    pub with_context: Option<usize>,
}

/// The result of a search.
pub struct Found {
    pub findings: Findings,
    /// The conversations that `--with-context` prints from, by their ids.
    pub conversations: HashMap<String, Conversation>,
    pub notices: Vec<Notice>,
}

impl Searcher<'_> {
    fn nothing_found(&self) -> Found {
        Found { findings: self.search.findings(), conversations: HashMap::new(), notices: Vec::new() }
    }

    /// Searches what `--in` names.
    pub fn in_one(&self, source: &Named, options: &Options) -> Result<Found> {
        match source {
            Named::Export(export) => self.in_export(export),
            Named::Session(name) => self.in_session(&options.janitor()?, name),
            Named::Folder(folder) => {
                let problem = Problem::new(format!("{} is a folder", folder.display()));
                bail!(problem.hint("name one export; `show FOLDER` lists them"))
            }
        }
    }

    fn in_export(&self, export: &Export) -> Result<Found> {
        let reading = if self.with_context.is_some() {
            // A pipe cannot be read again for the messages around the hits, so all of them are kept.
            Reading::from(export.read(&Sieve::open()).whole()?)
        } else {
            export.read(&self.search.sieve)
        };
        let mut found = self.nothing_found();
        let conversation = self.search_only_conversation(reading, &mut found)?;
        found.conversations.insert(conversation.session.id.clone(), conversation);
        Ok(found)
    }

    fn in_session(&self, janitor: &Janitor, name: &str) -> Result<Found> {
        let (agent, id) = find_session(janitor, name, report::say_notices)?;
        let mut found = self.nothing_found();
        let mut conversation = self.search_only_conversation(agent.read(&id)?, &mut found)?;
        found.notices.extend(damage_met(janitor));

        let has_all_messages = conversation.streamed == 0;
        if self.with_context.is_some() && !has_all_messages {
            conversation = self.read_around_hits(&found.findings, &id, agent.read(&id)?)?;
        }
        found.conversations.insert(conversation.session.id.clone(), conversation);
        Ok(found)
    }

    /// Searches the one conversation that the user has named, and returns it.
    fn search_only_conversation(&self, reading: Reading, found: &mut Found) -> Result<Conversation> {
        let mut scan = self.search.start();
        let conversation = reading.each(|index, message| scan.see(index, message))?;
        found.notices.extend(warnings(conversation.caveats()));
        if let Err(error) = found.findings.add(scan, &conversation) {
            // What could not be read may explain the error, such as a compaction that seems to be missing.
            report::say_notices(&warnings(conversation.warnings.clone()));
            return Err(error);
        }
        Ok(conversation)
    }

    /// Reads the conversation `id` again, and keeps the messages that `--with-context` prints.
    fn read_around_hits(&self, findings: &Findings, id: &str, reading: Reading) -> Result<Conversation> {
        let hits: BTreeSet<usize> =
            findings.all_hits().filter(|(origin, _)| origin.id == id).map(|(_, hit)| hit.index).collect();
        let width = self.with_context.unwrap_or(0);
        reading.keeping(|index, _| hits.range(excerpt::around(index, width)).next().is_some())
    }

    /// Searches every session, archived ones too. One that cannot be read is reported, and stops no other.
    pub fn in_all(&self, janitor: &Janitor) -> Found {
        let mut found = self.nothing_found();
        let mut session_count = 0;
        for agent in janitor.agents.iter().filter_map(|agent| agent.conversations()) {
            session_count += self.search_agent(agent, &mut found);
        }

        // Where the wrong folder is mounted, "no hits" must not be taken for an answer.
        if session_count == 0 && janitor.agents.iter().all(|agent| !agent.is_present()) {
            found.notices.push(explain_missing_sessions(janitor));
        }
        if found.findings.tallies.iter().all(|tally| tally.total == 0) {
            found.notices.extend(janitor.overlooked());
        }
        if self.with_context.is_some() {
            self.read_contexts(janitor, &mut found);
        }
        found.notices.extend(damage_met(janitor));
        found.notices.extend(janitor.unread_databases());
        found
    }

    /// Searches the sessions of one agent, and returns how many it has tried to read.
    fn search_agent(&self, agent: &dyn Conversations, found: &mut Found) -> usize {
        let mut session_count = 0;
        let mut searched_ids = BTreeSet::new();
        agent.offer(Which::All(&self.search.sieve), &mut |reading| {
            session_count += 1;
            match reading.and_then(|reading| self.search_one_of_many(reading, found)) {
                Ok(id) if self.search.is_for_words() => {
                    searched_ids.insert(id);
                }
                Ok(_) => {}
                Err(error) => found.notices.push(Notice::error(&error)),
            }
        });
        if !self.search.is_for_words() {
            return session_count;
        }

        // The sieve looks only at messages, so it has left out the sessions that have the words only in their title.
        // They rank alike but for their age, so only the newest can be on the page. The others are just counted.
        let by_title = self.matching_titles(agent, searched_ids);
        let (to_read, to_count) = by_title.split_at(by_title.len().min(self.search.page.end()));
        for session in to_read {
            if let Err(error) = agent.read(&session.id).and_then(|reading| self.search_one_of_many(reading, found)) {
                found.notices.push(Notice::error(&error));
            }
        }
        found.findings.count_titles(to_count.len());
        session_count + to_read.len()
    }

    /// The sessions whose title has all the words, apart from those in `seen_ids`. The newest comes first.
    fn matching_titles(&self, agent: &dyn Conversations, mut seen_ids: BTreeSet<String>) -> Vec<SessionInfo> {
        let mut matching = Vec::new();
        for session in agent.list(&mut Vec::new()) {
            if !self.search.is_met_by_title(&session.title) || !self.is_in_project(&session) {
                continue;
            }
            let is_new = seen_ids.insert(session.id.clone());
            if is_new {
                matching.push(session);
            }
        }
        matching.sort_by_key(|session| Reverse(session.last_active));
        matching
    }

    fn is_in_project(&self, session: &SessionInfo) -> bool {
        self.project.is_none_or(|project| project.has(&session.project))
    }

    /// Searches one of many conversations, and returns its id. It is passed over if it has no hits, or does not have
    /// the compaction that is asked for.
    fn search_one_of_many(&self, reading: Reading, found: &mut Found) -> Result<String> {
        let mut scan = self.search.start_among_others(reading.last_active, &found.findings);
        let conversation = reading.each(|index, message| scan.see(index, message))?;
        let session = &conversation.session;
        let id = session.id.clone();
        if self.is_in_project(session) && !scan.is_empty(&session.title) && self.search.scope.applies_to(&conversation)
        {
            found.findings.add(scan, &conversation).with_context(|| format!("left out {id}"))?;
            found.notices.extend(warnings(conversation.caveats().iter().map(|caveat| format!("{id}: {caveat}"))));
        }
        Ok(id)
    }

    /// Reads the messages around the hits, from each conversation that has any.
    fn read_contexts(&self, janitor: &Janitor, found: &mut Found) {
        for origin in found.findings.origins() {
            let reading = janitor.conversation(origin.agent, &origin.id);
            match reading.and_then(|reading| self.read_around_hits(&found.findings, &origin.id, reading)) {
                Ok(conversation) => {
                    found.conversations.insert(origin.id.clone(), conversation);
                }
                Err(error) => found.notices.push(Notice::error(&error)),
            }
        }
    }
}

/// Says why there is no session at all. A survey may know the cause, such as a folder that is mounted wrongly.
fn explain_missing_sessions(janitor: &Janitor) -> Notice {
    let surveys = janitor.survey(&Rules::database_only().into(), Depth::Pass);
    let mut notices = surveys.into_iter().flat_map(|survey| survey.notices);
    if let Some(error) = notices.find(|notice| notice.level == Level::Error) {
        return error;
    }
    Notice::warning(Problem::new("found no sessions to search").hint("`scan` says where it looks, and what to mount"))
}
