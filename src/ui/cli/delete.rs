//! `delete`: sessions by name, after showing what goes.

use anyhow::Result;
use clap::Args;
use clap::builder::BoolishValueParser;

use super::{DryRun, Exit, Options, clean, confirmation};
use crate::engine::{Pass, select};
use crate::model::text::counted;
use crate::model::units::{self, Size};
use crate::model::{Approval, Depth, Events, Policy, Rules, Survey};
use crate::plan::{self, Families};
use crate::ui::report::{self, Table};

#[derive(Args)]
pub struct Delete {
    /// An id, a unique start of one, or an exact title
    #[arg(required = true, value_name = "SESSION")]
    sessions: Vec<String>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    preview: DryRun,
    /// Work beside a running OpenCode, on sessions that have been quiet for a day
    #[arg(long, env = "JANITOR_LIVE", value_parser = BoolishValueParser::new())]
    live: bool,
    #[command(flatten)]
    recovery: super::rules::RecoveryFlags,
}

impl Delete {
    pub fn execute(self, options: &Options) -> Result<Exit> {
        let janitor = options.janitor()?;
        options.require_usable_file()?;
        let mut policy =
            Policy::from(Rules { recovery: self.recovery.into(), events: Events::Untouched, ..Rules::database_only() });
        (policy.mode.live, policy.choice.spares_transcripts) = (self.live, true);
        policy.hold_back_for(&options.from_file.doubts);
        let surveys = janitor.survey(&policy, Depth::Sessions);
        for name in &self.sessions {
            let all = surveys.iter().flat_map(|survey| &survey.sessions).map(|session| &session.info);
            let found = select::session(name, all, "sessions").inspect_err(|_| {
                report::say_notices(&Vec::from_iter(select::in_archive(&janitor, name)));
                surveys.iter().for_each(|survey| report::say_notices(&survey.notices));
                report::say_notices(&janitor.overlooked());
            });
            policy.choice.delete.push(found?.id.clone());
        }
        if self.preview.dry_run {
            return clean::present(&Pass::preview(&janitor, &policy), &janitor.home, options, true, None);
        }
        let warnings: Vec<_> =
            surveys.iter().filter_map(|survey| plan::lost_share_keys(survey, &policy.choice, &policy.rules)).collect();
        report::say_notices(&warnings);
        if !self.yes && !is_confirmed(&surveys, &policy)? {
            return Ok(Exit::Done);
        }
        if !self.yes {
            let shown: Vec<_> =
                surveys.iter().flat_map(|survey| plan::plan(survey, &policy, units::now()).actions).collect();
            policy.choice.approval = Some(Approval::of(&shown));
        }
        let mut pass = Pass::carry_out(&janitor, &policy, "delete")?;
        // They have been said, but a script reads only the document.
        if !options.json {
            pass.notices.retain(|notice| !warnings.contains(notice));
        }
        clean::present(&pass, &janitor.home, options, true, None)
    }
}

fn is_confirmed(surveys: &[Survey], policy: &Policy) -> Result<bool> {
    let (mut table, mut count) = (Table::new(["TITLE…", "ID", ">SIZE", "NOTE"]), 0);
    for sessions in surveys.iter().map(|survey| &survey.sessions) {
        let families = Families::of(sessions);
        let (protections, mut goes) =
            (plan::protections(sessions, &families, &policy.rules, units::now()), vec![false; sessions.len()]);
        for &at in families.top_down() {
            let (info, is_subagent) = (&sessions[at].info, families.parent(at).is_some_and(|parent| goes[parent]));
            goes[at] = is_subagent || policy.choice.delete.contains(&info.id);
            if goes[at] {
                let note = protections[at]
                    .as_ref()
                    .map_or(if is_subagent { "a subagent" } else { "" }, |protection| &protection.why);
                table.row([
                    info.title.clone(),
                    info.id.chars().take(report::sessions::SHORTEST_ID).collect(),
                    Size(sessions[at].size.bytes).to_string(),
                    note.into(),
                ]);
                count += 1;
            }
        }
    }
    let recovery = if policy.rules.recovery.no_archive {
        "for good, with no archive"
    } else {
        "into the archive, from which `restore` brings them back"
    };
    confirmation::is_given(&table, &format!("Delete {} {recovery}?", counted(count, "session")), "deleted")
}
