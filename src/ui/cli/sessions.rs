//! `sessions`: lists sessions by name and size.

use anyhow::Result;
use clap::Args;

use super::project::Project;
use super::{Exit, Options};
use crate::engine::Janitor;
use crate::engine::doctor::damage_met;
use crate::model::units::{self, Age, Millis, Size};
use crate::model::{Depth, Level, Notice, Policy, Rules};
use crate::ui::report;
use crate::ui::report::sessions::{Listed, Order};
use crate::ui::wording::tr;

#[derive(Args)]
pub struct Sessions {
    /// Only sessions whose title, id or project contains this, in any case
    #[arg(value_name = "TEXT")]
    filter: Option<String>,
    /// List what has been removed instead, with its cost and tokens
    #[arg(long)]
    archived: bool,
    /// Only sessions that are archived inside OpenCode, which hides them and frees nothing
    #[arg(long, conflicts_with = "archived")]
    archived_in_agent: bool,
    /// Only sessions that are pinned inside the agent
    #[arg(long, conflicts_with = "archived")]
    pinned: bool,
    /// The order of the sessions, and of the subagents under each
    #[arg(long, value_enum, default_value_t = Order::Recent, value_name = "ORDER")]
    sort: Order,
    /// Only sessions whose project folder contains this; `.` is the project that you are in
    #[arg(long, value_name = "TEXT")]
    project: Option<Project>,
    /// Only sessions that have been quiet for this long
    #[arg(long, value_name = "AGE", allow_hyphen_values = true)]
    older_than: Option<Age>,
    /// Only sessions of at least this size
    #[arg(long, value_name = "SIZE", allow_hyphen_values = true)]
    min_size: Option<Size>,
    /// Show at most this many
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

impl Sessions {
    pub fn execute(self, options: &Options) -> Result<Exit> {
        let janitor = options.janitor()?;
        let mut notices = Vec::new();
        let mut list = if self.archived {
            self.archived_sessions(&janitor, &mut notices)?
        } else {
            self.live_sessions(&janitor, &mut notices)
        };
        // These go by all sessions, because an id that is shown must also differ from those that are filtered out.
        let has_several_sources = report::sessions::has_several_sources(&list);
        let id_length = report::sessions::id_length(&list);

        let now = units::now();
        list.retain(|session| self.passes_filters(session, now));
        if list.is_empty() && !self.archived {
            notices.extend(janitor.overlooked());
        }
        if let Some(limit) = self.limit {
            list.truncate(limit);
        }

        if options.json {
            report::print_json(serde_json::json!({ "sessions": list, "notices": notices }))?;
        } else if list.is_empty() {
            report::print(&(tr!("sessions-none") + "\n"))?;
        } else if self.archived {
            report::print(&report::sessions::archived_text(&list, id_length))?;
        } else {
            report::print(&report::sessions::live_text(&list, has_several_sources, id_length))?;
        }
        report::say_notices(&notices);
        Ok(Exit::of([], &notices))
    }

    fn archived_sessions(&self, janitor: &Janitor, notices: &mut Vec<Notice>) -> Result<Vec<Listed>> {
        let (entries, errors) = janitor.archive.standing()?;
        notices.extend(errors.iter().map(Notice::error));
        notices.extend(janitor.archives_out_of_reach());
        Ok(report::sessions::archived(&entries, self.sort))
    }

    fn live_sessions(&self, janitor: &Janitor, notices: &mut Vec<Notice>) -> Vec<Listed> {
        let mut policy = Policy::from(Rules::database_only());
        policy.mode.only_lists = true;
        let surveys = janitor.survey(&policy, Depth::Sessions);
        let list = report::sessions::live(&surveys, &janitor.home, self.sort);

        notices.extend(surveys.iter().flat_map(|survey| &survey.notices).cloned());
        notices.extend(damage_met(janitor));
        notices.extend(janitor.unread_databases());
        if self.pinned {
            // If the pins could not be read, an empty list must not be taken to mean that nothing is pinned.
            for doubt in surveys.iter().flat_map(|survey| &survey.doubts) {
                notices.push(Notice { level: Level::Error, problem: doubt.clone() });
            }
        }
        list
    }

    fn passes_filters(&self, session: &Listed, now: Millis) -> bool {
        self.filter.as_ref().is_none_or(|text| mentions(session, text))
            && self.project.as_ref().is_none_or(|project| project.has(&session.project))
            && self.older_than.is_none_or(|age| age.has_passed(session.last_active, now))
            && (session.pinned || !self.pinned)
            && (session.archived_in_agent || !self.archived_in_agent)
            && self.min_size.is_none_or(|size| session.bytes >= size.0)
    }
}

/// Whether the title, the id or the project of the session contains `text`, in any case.
fn mentions(session: &Listed, text: &str) -> bool {
    let text = text.to_lowercase();
    let fields = [&session.title, &session.id, &session.project];
    fields.iter().any(|field| field.to_lowercase().contains(&text))
}
