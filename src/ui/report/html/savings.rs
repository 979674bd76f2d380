//! The command for each saving, ready to paste, and what it costs.

use super::markup::{self, Markup, html, percent};
use crate::engine::scan::Scan;
use crate::model::Policy;
use crate::model::units::Size;
use crate::ui::report::commands::Commands;
use crate::ui::report::wording::{self, IS_CONVERSATION};

pub fn section(scan: &Scan, policy: &Policy, commands: &Commands) -> Markup {
    let base = scan.reclaimable_bytes();
    let most = scan.savings.iter().map(|saving| saving.bytes).fold(base, u64::max);
    let row = |sign: &str, bytes: u64, what: &str, cost: &str, added: &str| {
        let way_back = match cost {
            IS_CONVERSATION if policy.rules.way_back.no_archive => "; with --no-archive it cannot be undone",
            IS_CONVERSATION => "; archived first, so it can be undone",
            _ => "; removes no conversation, and cannot be undone",
        };
        html!(
            r#"<li><div><b>{sign}{size}</b><span class="bar"><i style="width:{share}"></i></span></div><span>{what} <small class="cost">{cost}{way_back}</small></span>{command}</li>
"#,
            sign = sign,
            size = Size(bytes),
            share = percent(bytes, most),
            what = what,
            cost = cost,
            way_back = way_back,
            command =
                markup::command(html!("{line} <mark>{added}</mark>", line = commands.clean(added), added = added))
        )
    };
    let further =
        scan.savings.iter().map(|it| row("+ ", it.bytes, &it.what, wording::cost_of_flags(&it.flags), &it.flags));
    let running = crate::ui::report::scan::running(scan)
        .map(|advice| html!(" <b>{advice}</b>", advice = advice.replace('`', "")));
    let lead = html!(
        "Estimates. Each option adds to the first line, and they overlap. Add <code>--dry-run</code> to see the list first.{running}",
        running = Markup::from_iter(running)
    );
    let takes_content = scan.actions.iter().any(|action| action.step.is_archived());
    let first = row(
        "",
        base,
        "one cleaning pass",
        if takes_content { IS_CONVERSATION } else { "loses old logs and output" },
        "",
    );
    let rows: Markup = [first].into_iter().chain(further).collect();
    markup::section("savings", "What you can free", lead, html!("<ul class=\"savings\">\n{rows}</ul>", rows = rows))
}
