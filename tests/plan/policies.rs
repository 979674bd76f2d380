//! One survey under many policies. The library keeps the plan private, so `src/plan/mod.rs` includes this file.

use std::path::Path;
use std::sync::Arc;

use crate::model::units::{Age, DAY, Millis, Size};
use crate::model::*;
use crate::plan::{plan, reasons_to_stay};

const NOW: Millis = 2000 * DAY;
const MB: u64 = 1_000_000;
const DATABASE: &str = "/home/opencode.db";

/// Stands for a fact that an agent's survey would report.
#[derive(Debug)]
struct Words(&'static str);

impl Fact for Words {
    fn text(&self) -> Text {
        Text::new(self.0)
    }
}

fn session(id: &str, project: &str, days: i64) -> Session {
    let (id, title, project) = (id.into(), format!("About {id}"), project.to_owned());
    let info = SessionInfo { id, title, project, last_active: NOW - days * DAY, ..SessionInfo::default() };
    Session::new(info, Path::new(DATABASE).into(), Rows { count: 0, bytes: 10 * MB })
}

fn subagent(id: &str, parent: &str, days: i64) -> Session {
    let mut child = session(id, "app", days);
    Arc::make_mut(&mut child.info).parent = Some(parent.into());
    child
}

fn log(name: &str, kind: LogKind, days: i64, len: u64) -> Log {
    let (modified, id, owner) = (NOW - days * DAY, (0, 0), (0, 0));
    let stat = Stat { kind: Kind::File, len, disk: len, links: 1, modified, id, owner, mode: 0o600, is_mount: false };
    Log { item: Item { place: Place::root("/home").join(name), stat }, kind }
}

fn store(name: &str, days: i64, needed_by: StoreUse) -> SnapshotStore {
    let (place, last_used) = (Place::root("/home").join(name), NOW - days * DAY);
    SnapshotStore { folder: Leftover { place, bytes: MB, modified: last_used, doubt: None }, needed_by, last_used }
}

fn survey() -> Survey {
    let trimmable = Rows { count: 1, bytes: MB };
    let sessions = vec![
        Session { trimmable, ..session("today", "app", 0) },
        Session {
            trimmable,
            oversized_diffs: crate::model::Oversized { bytes: MB, after_trim: MB },
            ..session("month", "app", 40)
        },
        session("old", "app", 200),
        subagent("old-helper", "old", 201),
        session("revived", "app", 210),
        subagent("revived-helper", "revived", 5),
        Session { is_pinned: true, trimmable, ..session("pinned", "app", 220) },
        Session { hold: Some(&Words("it is shared")), trimmable, ..session("shared", "app", 230) },
        Session { restored: Some(NOW - DAY), ..session("restored", "app", 240) },
        session("last-of-site", "site", 250),
    ];
    let pages = Pages { size: 4000, total: 50_000, free: 0, is_incremental: false };
    let redundant_events = Rows { count: 1000, bytes: 100 * MB };
    let database = Database {
        path: DATABASE.into(),
        pages,
        redundant_events,
        conversation_bytes: 100 * MB,
        ..Database::default()
    };
    Survey {
        last_activity: Some(NOW),
        sessions,
        databases: vec![database],
        logs: vec![
            log("open.log", LogKind::Active { began: None }, 0, MB),
            log("recent.log", LogKind::Compressed, 3, MB),
            log("stale.log", LogKind::Closed, 20, MB),
        ],
        stores: vec![
            store("used", 90, StoreUse::Sessions),
            store("abandoned", 90, StoreUse::Nothing),
            store("fresh", 2, StoreUse::Nothing),
            store("reverting", 90, StoreUse::Held(Words("Redo needs it").into())),
            store("unknown", 90, StoreUse::CannotTell),
        ],
        ..Survey::default()
    }
}

/// What is done to the survey and to the default policy, and the actions that then follow.
type Case = (&'static str, fn(&mut Survey, &mut Policy), &'static str);

fn check(only: &[Area], shows: fn(&Action) -> bool, cases: &[Case]) {
    for (name, arrange, expected) in cases {
        let (mut survey, mut policy) = (survey(), Policy::from(Rules { only: only.into(), ..Rules::DEFAULT }));
        arrange(&mut survey, &mut policy);
        let describe = |action: &Action| {
            let file = action.step.path().file_name().unwrap().to_string_lossy().into_owned();
            let family = action.content().map(|it| it.family().map(|one| &*one.id).collect::<Vec<_>>().join("+"));
            format!(
                "{}{} {}",
                if action.is_planned() { "" } else { "later " },
                action.step.kind(),
                family.unwrap_or(file)
            )
        };
        let actions: Vec<_> = plan(&survey, &policy, NOW).actions.iter().filter(|it| shows(it)).map(describe).collect();
        assert_eq!(actions.join(", "), *expected, "{name}");
    }
}

fn days(count: i64) -> Option<Age> {
    Some(Age(count * DAY))
}

#[test]
#[rustfmt::skip]
fn content_rules() {
    check(&[Area::Database], |action| action.content().is_some(), &[
        ("no rule", |_, _| {}, ""),
        ("a family is as old as its youngest", |_, p| p.rules.older_than = days(90), "delete-session old-helper+old"),
        ("oldest first", |_, p| p.rules.older_than = days(30), "delete-session old-helper+old, delete-session month"),
        ("subagents alone", |_, p| p.rules.subagents_older_than = days(30), "delete-session old-helper"),
        ("--keep-last", |_, p| (p.rules.older_than, p.rules.keep_last) = (days(30), 3), "delete-session old-helper+old"),
        ("--keep-title", |_, p| (p.rules.older_than, p.rules.keep_title) = (days(30), vec!["* OLD".into()]), "delete-session month"),
        ("a kept subagent keeps its parent", |_, p| (p.rules.older_than, p.rules.keep) = (days(90), vec!["old-helper".into()]), ""),
        ("a pin bars a trim, sharing does not", |_, p| p.rules.trim_compacted = true, "trim-session shared, trim-session month, trim-session today"),
        ("live, only quiet sessions", |_, p| (p.rules.trim_compacted, p.mode.live) = (true, true), "trim-session shared, trim-session month, later trim-session today"),
        ("patches", |_, p| p.rules.max_diff_size = Some(Size(1)), "strip-diffs month"),
        ("what goes is not also cut", |_, p| (p.rules.max_diff_size, p.rules.older_than) = (Some(Size(1)), days(30)), "delete-session old-helper+old, delete-session month"),
        ("a budget stops when it is met", |_, p| p.rules.max_size = Some(Size(85 * MB)), "delete-session old-helper+old"),
        ("a budget takes no protected session", |_, p| p.rules.max_size = Some(Size(MB)), "delete-session old-helper+old, delete-session month, delete-session revived-helper+revived"),
        ("a budget stops at the window", |_, p| (p.rules.max_size, p.rules.keep_newer_than) = (Some(Size(MB)), days(60)), "delete-session old-helper+old"),
        ("a window deletes nothing by itself", |_, p| (p.rules.max_size, p.rules.keep_newer_than) = (Some(Size(500 * MB)), days(1)), ""),
        ("a window beats an age", |_, p| (p.rules.subagents_older_than, p.rules.keep_newer_than) = (days(1), days(10)), "delete-session old-helper"),
        ("a window bars no trim", |_, p| (p.rules.max_diff_size, p.rules.keep_newer_than) = (Some(Size(1)), days(60)), "strip-diffs month"),
        ("a choice beats a pin", |_, p| p.choice.delete = vec!["pinned".into()], "delete-session pinned"),
        ("a doubt", |s, p| (s.doubts, p.rules.older_than, p.rules.trim_compacted) = (vec![Problem::of(Words("?"))], days(1), true), ""),
        ("a clock far ahead", |s, p| (s.last_activity, p.rules.older_than) = (Some(NOW - 400 * DAY), days(1)), ""),
        ("a running agent", |s, p| { s.set_running(true); p.rules.older_than = days(90) }, "later delete-session old-helper+old"),
    ]);
}

#[test]
#[rustfmt::skip]
fn databases() {
    check(&[Area::Database], |action| action.content().is_none(), &[
        ("the default", |_, _| {}, "prune-events opencode.db"),
        ("--events keep", |_, p| p.rules.events = Events::Keep, ""),
        ("the backup comes first", |_, p| p.rules.recovery.backup_dir = Some("/b".into()), "backup opencode.db, prune-events opencode.db"),
        ("no backup without work", |_, p| (p.rules.recovery.backup_dir, p.rules.events) = (Some("/b".into()), Events::Keep), ""),
        ("a WAL left behind", |s, p| (s.databases[0].wal_bytes, p.rules.events) = (1, Events::Keep), "fold-wal opencode.db"),
        ("--events block", |s, p| (s.databases[0].event_block, p.rules.events) = (EventBlock::Off, Events::Block), "prune-events opencode.db, block-events opencode.db"),
        ("a block that a migration dropped", |s, _| s.databases[0].event_block = EventBlock::Lost, "prune-events opencode.db, block-events opencode.db"),
        ("sync ends a block", |s, _| (s.databases[0].event_block, s.databases[0].is_synced) = (EventBlock::On, true), "prune-events opencode.db, unblock-events opencode.db"),
        ("a running agent", |s, _| s.set_running(true), "later prune-events opencode.db"),
        ("live, without trusted locks", |s, p| (s.databases[0].untrusted_mount, p.mode.live) = (Some("NFS"), true), "later prune-events opencode.db"),
    ]);
}

#[test]
#[rustfmt::skip]
fn logs_and_stores() {
    check(&[Area::Logs, Area::Snapshots], |_| true, &[
        ("the default", |_, _| {}, "remove-store abandoned, remove stale.log"),
        ("a running agent", |s, _| s.set_running(true), "later remove-store abandoned, remove stale.log"),
        ("--skip", |_, p| p.rules.skip = vec![Area::Snapshots], "remove stale.log"),
        ("--log-keep", |_, p| (p.rules.log_keep, p.rules.snapshots) = (0, Snapshots::Keep), "remove recent.log, remove stale.log"),
        ("no cap takes a log of the last day", |s, p| (s.logs[1].item.stat.modified, p.rules.log_keep, p.rules.snapshots) = (NOW, 0, Snapshots::Keep), "remove stale.log"),
        ("unless its disk is nearly full", |s, p| (s.logs[1].item.stat.modified, s.nearly_full_folders, p.rules.log_keep, p.rules.snapshots) = (NOW, [Place::root("/home")].into(), 0, Snapshots::Keep), "remove recent.log, remove stale.log"),
        ("another full disk does not count", |s, p| (s.logs[1].item.stat.modified, s.nearly_full_folders, p.rules.log_keep, p.rules.snapshots) = (NOW, [Place::root("/other")].into(), 0, Snapshots::Keep), "remove stale.log"),
        ("an open log is cut in place", |_, p| (p.rules.log_max_size, p.rules.snapshots) = (Size(1000), Snapshots::Keep), "remove recent.log, remove stale.log, rotate-log open.log"),
        ("Undo is disarmed before a purge", |s, p| (s.logs, p.rules.snapshots) = (vec![], Snapshots::Purge), "remove-store abandoned, disarm-undo opencode.db, purge-store used"),
        ("--snapshot-max-age", |s, p| (s.logs, p.rules.snapshot_max_age) = (vec![], days(30)), "remove-store abandoned, disarm-undo opencode.db, purge-store used"),
        ("stores within --snapshot-max-size", |s, p| (s.logs, p.rules.snapshot_max_size) = (vec![], Some(Size(4 * MB))), "remove-store abandoned"),
        ("a clock far ahead", |s, _| s.last_activity = Some(NOW - 400 * DAY), "compress-log stale.log"),
        ("a clock far ahead ages no store", |s, p| (s.logs, s.last_activity, p.rules.snapshot_max_age) = (vec![], Some(NOW - 400 * DAY), days(30)), ""),
    ]);
}

#[test]
fn all_that_stays_has_a_reason() {
    let (mut survey, policy) = (survey(), Policy::from(Rules { older_than: days(90), ..Rules::DEFAULT }));
    survey.logs.push(log("idle.log", LogKind::Active { began: None }, 2, MB));
    let reasons = reasons_to_stay(&survey, &policy, &plan(&survey, &policy, NOW), NOW);
    let reasons = reasons.iter().map(Reason::to_string).collect::<Vec<_>>().join("\n");
    insta::assert_snapshot!(reasons.replace(std::path::MAIN_SEPARATOR, "/"), @r"
    today (About today) stays: among the newest of its project
    month (About month) stays: no rule reaches it
    revived (About revived) stays: no rule reaches it
    revived-helper (About revived-helper) stays: no rule reaches it
    pinned (About pinned) stays: it is pinned
    shared (About shared) stays: it is shared
    restored (About restored) stays: restored in the last 30d
    last-of-site (About last-of-site) stays: among the newest of its project
    /home/used stays: sessions need it for Undo
    /home/fresh stays: it has no session here, but was written recently
    /home/reverting stays: Redo needs it
    /home/unknown stays: it is not known whether a session needs it
    /home/open.log stays: it was written in the last day
    /home/recent.log stays: it is within the limits
    /home/idle.log stays: it may be open, and is within the limits
    ");
}
