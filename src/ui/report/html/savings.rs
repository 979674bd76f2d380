//! The command for each saving, ready to paste, and what it costs.

use super::markup::{self, Markup, html, percent};
use crate::engine::scan::Scan;
use crate::model::units::Size;
use crate::model::{Policy, Step};
use crate::ui::report::commands::Commands;
use crate::ui::report::wording::{self, IS_CONVERSATION};

pub fn section(scan: &Scan, policy: &Policy, commands: &Commands) -> Markup {
    let base = scan.reclaimable_bytes();
    let most = scan.savings.iter().map(|saving| saving.bytes).fold(base, u64::max);
    let row = |sign: &str, bytes: u64, what: &str, cost: &str, added: &str| {
        let recovery = match cost {
            IS_CONVERSATION if policy.rules.recovery.no_archive => "; with --no-archive it cannot be undone",
            IS_CONVERSATION => "; archived first, so it can be undone",
            // The command has the scan's own rules too.
            _ if policy.removes_content() => "; this part cannot be undone",
            _ => "; removes no conversation, and cannot be undone",
        };
        html!(
            r#"<li><div><b>{sign}{size}</b><span class="bar"><i style="width:{share}"></i></span></div><span>{what} <small class="cost">{cost}{recovery}</small></span>{command}</li>
"#,
            sign = sign,
            size = Size(bytes),
            share = percent(bytes, most),
            what = what,
            cost = cost,
            recovery = recovery,
            command =
                markup::command(html!("{line} <mark>{added}</mark>", line = commands.clean(added), added = added))
        )
    };
    let cost = |flags: &str| match flags.starts_with("--agent") && policy.removes_content() {
        true => IS_CONVERSATION,
        false => wording::cost_of_flags(flags),
    };
    let further = scan.savings.iter().map(|it| row("+ ", it.bytes, &it.what, cost(&it.flags), &it.flags));
    let running = crate::ui::report::scan::running(scan)
        .map(|advice| html!(" <b>{advice}</b>", advice = advice.replace('`', "")));
    let lead = html!(
        "Estimates. Each option adds to the first line, and they overlap. Add <code>--dry-run</code> to see the list first.{running}",
        running = Markup::from_iter(running)
    );
    let first_cost = if scan.actions.iter().any(|action| action.step.is_archived()) {
        IS_CONVERSATION
    } else if scan.actions.iter().any(|action| matches!(action.step, Step::PurgeStore(_))) {
        wording::PURGE_SNAPSHOTS.cost
    } else if scan.actions.iter().any(|action| matches!(action.step, Step::DisableSnapshots(_) | Step::ExpireStore(_)))
    {
        wording::OF_TURNING_SNAPSHOTS_OFF
    } else {
        wording::OF_A_DEFAULT_PASS
    };
    let first = row("", base, "one cleaning pass", first_cost, "");
    let rows: Markup = [first].into_iter().chain(further).collect();
    markup::section("savings", "What you can free", lead, html!("<ul class=\"savings\">\n{rows}</ul>", rows = rows))
}
