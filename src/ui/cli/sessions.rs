//! `sessions`: see them by name and size.

use anyhow::Result;
use clap::Args;

use super::{Exit, Options};
use crate::engine::doctor::damage_met;
use crate::model::units::{self, Age, Size};
use crate::model::{Depth, Level, Mode, Notice, Policy, Rules};
use crate::ui::report;
use crate::ui::report::sessions::{Listed, Order};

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
    project: Option<super::project::Project>,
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
        let (mut list, mut notices): (_, Vec<Notice>) = if self.archived {
            let (entries, errors) = janitor.archive.standing()?;
            (
                report::sessions::archived(&entries, self.sort),
                errors.iter().map(Notice::error).chain(janitor.archives_out_of_reach()).collect(),
            )
        } else {
            let policy = Policy { mode: Mode { only_lists: true, ..Mode::default() }, ..Rules::database_only().into() };
            let surveys = janitor.survey(&policy, Depth::Sessions);
            // Without them, no pinned session would pass for an answer.
            let doubts = surveys.iter().flat_map(|survey| &survey.doubts).filter(|_| self.pinned);
            let doubts: Vec<_> = doubts.map(|doubt| Notice { level: Level::Error, problem: doubt.clone() }).collect();
            (
                report::sessions::live(&surveys, &janitor.home, self.sort),
                surveys
                    .into_iter()
                    .flat_map(|survey| survey.notices)
                    .chain(damage_met(&janitor))
                    .chain(doubts)
                    .collect(),
            )
        };
        let now = units::now();
        let has_several_sources = report::sessions::has_several_sources(&list);
        let id_length = report::sessions::id_length(&list);
        list.retain(|listed| self.admits(listed, now));
        if list.is_empty() && !self.archived {
            notices.extend(janitor.overlooked());
        }
        list.truncate(self.limit.unwrap_or(usize::MAX));
        match (options.json, list.is_empty(), self.archived) {
            (true, ..) => report::print_json(serde_json::json!({ "sessions": list, "notices": notices })),
            (_, true, _) => report::print("No sessions.\n"),
            (.., true) => report::print(&report::sessions::archived_text(&list, id_length)),
            _ => report::print(&report::sessions::live_text(&list, has_several_sources, id_length)),
        }?;
        report::say_notices(&notices);
        Ok(Exit::of([], &notices))
    }

    fn admits(&self, listed: &Listed, now: units::Millis) -> bool {
        let contains = |field: &String, wanted: &String| field.to_lowercase().contains(&wanted.to_lowercase());
        self.filter.as_ref().is_none_or(|text| {
            [&listed.title, &listed.id, &listed.project].into_iter().any(|field| contains(field, text))
        }) && self.project.as_ref().is_none_or(|project| project.has(&listed.project))
            && self.older_than.is_none_or(|age| age.has_passed(listed.last_active, now))
            && (listed.pinned || !self.pinned)
            && (listed.archived_in_agent || !self.archived_in_agent)
            && self.min_size.is_none_or(|size| listed.bytes >= size.0)
    }
}
