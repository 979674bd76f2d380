//! `delete`: archives and deletes the sessions that the user names, after showing what will go.

use anyhow::Result;
use clap::Args;
use clap::builder::BoolishValueParser;

use super::clean::Listing;
use super::{DryRun, Exit, Options, clean, confirmation};
use crate::engine::facts::ListedBy;
use crate::engine::{Janitor, Pass, select};
use crate::model::units::{self, Size};
use crate::model::{Action, Approval, Depth, Events, Notice, Policy, Rules, Session, Survey};
use crate::plan::{self, Families};
use crate::ui::report::{self, Table, clippable, right};
use crate::ui::wording::{phrase, tr};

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
        let rules = Rules { recovery: self.recovery.into(), events: Events::Untouched, ..Rules::database_only() };
        let mut policy = Policy::from(rules);
        policy.mode.live = self.live;
        policy.choice.spares_transcripts = true;
        policy.hold_back_for(&options.file_problems.doubts);

        let surveys = janitor.survey(&policy, Depth::Sessions);
        for name in &self.sessions {
            policy.choice.delete.push(find_session_id(name, &surveys, &janitor)?);
        }
        if self.preview.dry_run {
            let pass = Pass::preview(&janitor, &policy);
            return clean::present(&pass, &janitor.home, options, Listing::EachAction, None);
        }

        let warnings: Vec<Notice> =
            surveys.iter().filter_map(|survey| plan::lost_share_keys(survey, &policy.choice, &policy.rules)).collect();
        report::say_notices(&warnings);
        if !self.yes {
            let plans = surveys.iter().map(|survey| plan::plan(survey, &policy, units::now()));
            let shown: Vec<Action> = plans.flat_map(|plan| plan.actions).collect();
            // If all has to wait, there is nothing to ask about, and the pass says why.
            if shown.iter().any(Action::is_planned) && !is_confirmed(&surveys, &policy)? {
                return Ok(Exit::Done);
            }
            // The home may have changed while the user was reading. Nothing goes that they have not seen.
            policy.choice.approval = Some(Approval::of(&shown));
        }

        let mut pass = Pass::carry_out(&janitor, &policy, "delete")?;
        // The warnings are on stderr already. They stay in the document, because a script reads only that.
        if !options.json {
            pass.notices.retain(|notice| !warnings.contains(notice));
        }
        clean::present(&pass, &janitor.home, options, Listing::EachAction, None)
    }
}

/// The id of the session that the user means. If there is none, this first says whatever may explain that.
fn find_session_id(name: &str, surveys: &[Survey], janitor: &Janitor) -> Result<String> {
    let sessions = surveys.iter().flat_map(|survey| &survey.sessions).map(|session| &*session.info);
    match select::session(name, sessions, ListedBy::Sessions) {
        Ok(session) => Ok(session.id.clone()),
        Err(error) => {
            report::say_notices(select::in_archive(janitor, name).as_slice());
            for survey in surveys {
                report::say_notices(&survey.notices);
            }
            report::say_notices(&janitor.overlooked());
            Err(error)
        }
    }
}

/// Lists the sessions that would go, and asks.
fn is_confirmed(surveys: &[Survey], policy: &Policy) -> Result<bool> {
    let affected: Vec<Affected> = surveys.iter().flat_map(|survey| affected(&survey.sessions, policy)).collect();
    let mut table = Table::new([
        clippable(tr!("sessions-column-title")),
        "ID".into(),
        right(tr!("actions-column-size")),
        tr!("delete-column-note"),
    ]);
    for Affected { session, note } in &affected {
        let short_id = session.info.id.chars().take(report::sessions::SHORTEST_ID).collect();
        table.row([session.info.title.clone(), short_id, Size(session.size.bytes).to_string(), note.clone()]);
    }
    let question = tr!("delete-question", count = affected.len(), no_archive = policy.rules.recovery.no_archive);
    confirmation::is_given(&table, &question, phrase!("delete-nothing-done"))
}

/// A session that would be deleted.
struct Affected<'a> {
    session: &'a Session,
    /// What protects it against the rules, or else that it goes only because its parent does.
    note: String,
}

/// The chosen sessions and their subagents, each after its parent.
fn affected<'a>(sessions: &'a [Session], policy: &Policy) -> Vec<Affected<'a>> {
    let families = Families::of(sessions);
    let protections = plan::protections(sessions, &families, &policy.rules, units::now());
    let mut is_deleted = vec![false; sessions.len()];
    let mut affected = Vec::new();
    for &index in families.top_down() {
        let session = &sessions[index];
        let goes_with_parent = families.parent(index).is_some_and(|parent| is_deleted[parent]);
        if !goes_with_parent && !policy.choice.delete.contains(&session.info.id) {
            continue;
        }
        is_deleted[index] = true;
        let note = match &protections[index] {
            Some(protection) => protection.why.text().message.local().to_owned(),
            None if goes_with_parent => tr!("delete-subagent"),
            None => String::new(),
        };
        affected.push(Affected { session, note });
    }
    affected
}
