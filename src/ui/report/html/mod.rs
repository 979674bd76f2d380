//! `scan --html`: one page that needs nothing but itself. It holds titles, and no conversation text.

mod contents;
mod markup;
mod passes;
mod savings;
mod sessions;
mod treemap;

use self::markup::{Markup, html, percent, section};
use crate::archive::journal;
use crate::engine::scan::{Details, Scan};
use crate::model::text::{counted, number};
use crate::model::units::{self, Size};
use crate::model::{Level, Notice, Policy};
use crate::sys::Home;

use super::commands::Commands;

pub fn page(home: &Home, scan: &Scan, details: Details, policy: &Policy, commands: &Commands) -> String {
    let (contents, Details { runs, notices, insides, restorable, .. }) =
        (contents::Contents::of(scan, &details), details);
    // On the wrong mount, even a note is what the reader needs first.
    let has_found_nothing = scan.surveys.iter().all(|survey| survey.databases.is_empty() && survey.sessions.is_empty());
    let (problems, notices): (Vec<_>, Vec<_>) =
        notices.into_iter().partition(|notice| notice.level == Level::Error || has_found_nothing);
    let sections = [
        notes("problems", "First of all", "The figures below may be incomplete.", &problems),
        figures(scan, &runs),
        treemap::section(scan, &insides),
        savings::section(scan, policy, commands),
        contents.databases(home),
        contents.growth(),
        sessions::section(scan, policy, commands),
        passes::section(&runs, &restorable, commands),
        notes("notices", "Notices", "What the scan came across.", &notices),
    ];
    let place = home.dir.as_ref().or(home.data.as_ref()).map(|path| path.display().to_string());
    let page = html!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<title>Where the space is: {place}</title>
<style>
{style}</style>
</head>
<body>
<main>
<header><h1>Where the space is</h1><p class="lead"><code>{place}</code> on {time} UTC</p></header>
{sections}<footer>Written by opencode-janitor {version}. The scan changed nothing, and this page holds titles but no other conversation text.</footer>
</main>
<script>
{script}</script>
</body>
</html>
"#,
        place = place.unwrap_or_default(),
        time = units::minute(units::now()),
        version = env!("CARGO_PKG_VERSION"),
        style = Markup(include_str!("page.css").into()),
        script = Markup(include_str!("page.js").into()),
        sections = Markup::from_iter(sections),
    );
    page.0
}

fn figures(scan: &Scan, runs: &[journal::PastRun]) -> Markup {
    let (total, reclaimable) = (scan.footprint.total(), scan.reclaimable_bytes());
    let sessions = || scan.surveys.iter().flat_map(|survey| &survey.sessions);
    let subagents = sessions().filter(|session| session.info.parent.is_some()).count();
    let freed = runs.iter().map(|run| run.freed_bytes).fold(0, u64::saturating_add);
    html!(
        r#"<dl class="figures">
<div><dt>On disk</dt><dd>{total}</dd><dd>in {files}</dd></div>
<div class="{tone}"><dt><code>clean</code> would free</dt><dd>{reclaimable}</dd><dd><span class="bar"><i style="width:{share}"></i></span></dd></div>
<div><dt>Sessions</dt><dd>{sessions}</dd><dd>and {subagents}</dd></div>
<div><dt>Freed so far</dt><dd>{freed}</dd><dd>in {runs} on record</dd></div>
</dl>
"#,
        total = Size(total.bytes),
        files = counted(total.files, "file"),
        tone = if reclaimable > 0 { "good" } else { "" },
        reclaimable = Size(reclaimable),
        share = percent(reclaimable, total.bytes),
        sessions = number((sessions().count() - subagents) as u64),
        subagents = counted(subagents, "subagent"),
        freed = Size(freed),
        runs = counted(runs.len(), "run"),
    )
}

fn notes(id: &str, title: &str, lead: &str, notices: &[Notice]) -> Markup {
    let note = |Notice { level, problem }: &Notice| {
        html!(
            "<p class=\"notice {class}\"><b>{class}</b> {message} <small>{hint}</small></p>\n",
            class = match level {
                Level::Note => "note",
                Level::Warning => "warning",
                Level::Error => "error",
            },
            message = problem.message,
            hint = problem.hint.as_deref().unwrap_or_default()
        )
    };
    section(id, title, lead, notices.iter().map(note).collect())
}
