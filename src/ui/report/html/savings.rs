//! The command for each saving, ready to paste.

use super::markup::{self, Markup, html, percent};
use crate::engine::scan::Scan;
use crate::model::text::shell_word;
use crate::model::units::Size;

pub struct Flag {
    pub name: String,
    pub value: Option<String>,
}

pub fn section(scan: &Scan, flags: &[Flag]) -> Markup {
    let base = scan.reclaimable_bytes();
    let most = scan.savings.iter().map(|saving| saving.bytes).fold(base, u64::max);
    let row = |sign: &str, bytes: u64, what: &str, added: &str| {
        html!(
            r#"<li><div><b>{sign}{size}</b><span class="bar"><i style="width:{share}"></i></span></div><span>{what}</span><div class="command"><code>{command} <mark>{added}</mark></code></div></li>
"#,
            sign = sign,
            size = Size(bytes),
            share = percent(bytes, most),
            what = what,
            command = command(flags, added),
            added = added
        )
    };
    let further = scan.savings.iter().map(|saving| row("+ ", saving.bytes, &saving.what, &saving.flags));
    let running = crate::ui::report::scan::running(scan)
        .map(|advice| html!(" <b>{advice}</b>", advice = advice.replace('`', "")));
    let lead = html!(
        "Estimates. Each option adds to the first line, and they overlap. Add <code>--dry-run</code> to see the list first.{running}",
        running = Markup::from_iter(running)
    );
    let rows: Markup = [row("", base, "one cleaning pass", "")].into_iter().chain(further).collect();
    markup::section("savings", "What you can free", lead, html!("<ul class=\"savings\">\n{rows}</ul>", rows = rows))
}

/// `clean` with the scan's own flags, but for those that `added` gives anew.
fn command(flags: &[Flag], added: &str) -> String {
    let kept = flags.iter().filter(|flag| !added.split(' ').any(|word| word == flag.name));
    kept.fold("opencode-janitor clean".into(), |line, Flag { name, value }| match value {
        Some(value) if value.starts_with('-') => format!("{line} {name}={}", shell_word(value)),
        Some(value) => format!("{line} {name} {}", shell_word(value)),
        None => format!("{line} {name}"),
    })
}
