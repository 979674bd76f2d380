//! Reading everything that the plan needs, and nothing that it does not.

mod cuts;
mod databases;

use std::collections::HashSet;

use anyhow::{Result, anyhow};

use super::database::Db;
use super::legacy::{self, Legacy};
use super::snapshots::{self, Needs};
use super::{OpenCode, logs, v1};
use crate::agents::AgentId;
use crate::fs::Item;
use crate::plan::Area;
use crate::sqlite::{self};
use crate::survey::{Depth, Expiry, Leftover, Notice, Pile, Request, SnapshotStore, StoreUse, Survey};
use crate::units::{self, Age, HOUR};

/// git writes to a pack all the time while it makes it.
const PACK_IS_ABANDONED: Age = Age(HOUR);
/// Files that may belong to no session. Each database strikes off what it has.
struct Suspects {
    stores: Needs,
    diffs: HashSet<String>,
    legacy_sessions: HashSet<String>,
    /// False once a database could not be read, or if there is none: then nothing is an orphan.
    is_conclusive: bool,
}

impl Suspects {
    fn consult(&mut self, db: &Db, request: Request, pin: Option<&'static str>) -> Result<()> {
        self.stores.consult(db, request.wants(request.policy.purges_snapshots(), Depth::Everything), pin)?;
        for ids in [&mut self.diffs, &mut self.legacy_sessions] {
            for id in ids.clone() {
                if db.generation_of(&id)?.is_some() {
                    ids.remove(&id);
                }
            }
        }
        Ok(())
    }
}

impl OpenCode {
    /// By its locks on a database, or by a log that it has open.
    pub(super) fn is_running(&self) -> bool {
        self.databases().iter().any(|path| sqlite::is_locked(path).unwrap_or(false))
            || logs::survey(&self.data).is_ok_and(|(_, has_writer)| has_writer)
    }

    pub(super) fn take_survey(&self, request: Request) -> Survey {
        let (policy, mut survey) = (request.policy, Survey::new(AgentId::Opencode));
        let (absence, is_its_home) =
            self.absence(policy.precedes_start).map_or((None, true), |(notice, is_home)| (Some(notice), is_home));
        survey.notices.extend(absence);
        for missing in self.home.databases.iter().filter(|path| !path.exists() && !policy.precedes_start) {
            survey.notices.push(Notice::error(&anyhow!("--db {} does not exist", missing.display())));
        }
        let found = logs::survey(&self.data);
        (survey.logs, survey.is_running) =
            if policy.covers(Area::Logs) { survey.or_report(found) } else { found.unwrap_or_default() };

        // Files are listed before the databases are read, so that a session that starts meanwhile is seen.
        let stores = if policy.covers(Area::Snapshots) { survey.or_report(self.stores()) } else { Vec::new() };
        let legacy = Legacy::list(&self.data).map_err(anyhow::Error::from);
        let diffs = policy.covers(Area::Output).then(|| Ok(legacy::diffs_folder(&self.data).names()?));
        let diffs = survey.or_report(diffs.unwrap_or(Ok(Vec::new())));
        let is_conclusive = legacy.is_ok();
        let legacy = survey.or_report(legacy);
        let mut suspects = Suspects {
            stores: Needs::of(&stores),
            diffs: diffs
                .iter()
                .filter_map(|name| name.strip_suffix(".json"))
                .filter(|id| id.starts_with("ses_") && !legacy.0.contains_key(*id))
                .map(str::to_owned)
                .collect(),
            legacy_sessions: legacy.0.keys().cloned().collect(),
            is_conclusive,
        };
        self.survey_databases(request, &legacy, &mut suspects, &mut survey);
        self.survey_stores(request, stores, &legacy, &mut suspects, &mut survey);
        self.survey_leftovers(request, &suspects, &mut survey);

        if policy.covers(Area::Config) && is_its_home {
            let is_v2 = survey.databases.iter().any(|database| database.generation != v1::GENERATION.name);
            let (file, notices) = survey.or_report(self.snapshot_setting(is_v2));
            survey.snapshots_on_in = file;
            survey.notices.extend(notices);
        }
        survey
    }

    fn survey_stores(
        &self,
        request: Request,
        stores: Vec<Item>,
        legacy: &Legacy,
        suspects: &mut Suspects,
        survey: &mut Survey,
    ) {
        let consulted = self.consult_files(
            &mut suspects.stores,
            legacy,
            &suspects.legacy_sessions,
            request.wants(request.policy.purges_snapshots(), Depth::Everything),
        );
        if consulted.is_err() || !suspects.is_conclusive {
            suspects.stores.pin_all("it is not known which sessions need it");
        }
        survey.or_report(consulted);
        let pile = |what, expiry, leftovers| Pile {
            area: Area::Snapshots,
            category: "snapshots",
            what,
            expiry,
            needs_idle_agent: false,
            leftovers,
        };
        let mut packs = Vec::new();
        for Item { place, .. } in stores {
            let needed_by = suspects.stores.0[&*place.name()];
            let mut own_packs = survey.or_report(snapshots::temporary_packs(&place));
            let may_go = needed_by == StoreUse::Nothing
                || (needed_by == StoreUse::Sessions
                    && request.wants(request.policy.purges_snapshots(), Depth::Everything));
            let abandoned = own_packs
                .iter()
                .filter(|pack| PACK_IS_ABANDONED.has_passed(pack.modified, units::now()))
                .map(|pack| pack.bytes)
                .sum();
            let bytes = if may_go { place.usage().freeable.saturating_sub(abandoned) } else { 0 };
            survey.stores.push(SnapshotStore { place, bytes, needed_by });
            packs.append(&mut own_packs);
        }
        survey.piles.push(pile("abandoned git pack", Expiry::After(PACK_IS_ABANDONED), packs));
        let trash =
            self.data.join("snapshot").list_named(|name| name.starts_with(snapshots::TRASH_PREFIX)).unwrap_or_default();
        survey.piles.push(pile(
            "rest of a removed store",
            Expiry::Now,
            trash.into_iter().map(Leftover::from).collect(),
        ));
    }

    fn survey_leftovers(&self, request: Request, suspects: &Suspects, survey: &mut Survey) {
        if request.policy.covers(Area::Output) {
            let piles = survey.or_report(self.spilled_output());
            survey.piles.extend(piles);
            let orphans = suspects
                .diffs
                .iter()
                .filter(|_| suspects.is_conclusive)
                .filter_map(|id| legacy::diff_file(&self.data, id).ok()?);
            let mut leftovers: Vec<_> = orphans.map(Leftover::from).collect();
            leftovers.sort_by(|a, b| a.place.cmp(&b.place));
            survey.piles.push(Pile {
                area: Area::Output,
                category: "storage",
                what: "diff of a session that is gone",
                expiry: Expiry::Now,
                needs_idle_agent: false,
                leftovers,
            });
        }
        if request.wants(request.policy.covers(Area::Caches), Depth::Everything) {
            let piles = survey.or_report(self.caches(survey.is_running));
            survey.piles.extend(piles);
        }
    }
}
