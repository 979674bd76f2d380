//! The section on what can be freed: a command for each saving, ready to paste, and what it costs.

use maud::{Markup, html};

use super::parts;
use crate::engine::facts::Offered;
use crate::engine::scan::Scan;
use crate::model::units::Size;
use crate::model::{Fact, Policy, Step, Work};
use crate::ui::report::commands::Commands;
use crate::ui::report::scan::running;
use crate::ui::report::wording::{self, Cost};

/// One line of the list.
struct Offer<'a> {
    /// A plus sign if the saving comes on top of the first line.
    sign: &'static str,
    bytes: u64,
    description: String,
    cost: Cost,
    /// Whether the command ends Undo of files, although `cost` does not say so.
    also_ends_undo: bool,
    /// The flags to add to `clean`.
    flags: &'a str,
}

pub fn section(scan: &Scan, policy: &Policy, commands: &Commands) -> Markup {
    let offers = offers(scan, policy);
    let largest_bytes = offers.iter().map(|offer| offer.bytes).max().unwrap_or(0);
    let introduction = html! {
        "Estimates. Each option adds to the first line, and they overlap. "
        "Add " code { "--dry-run" } " to see the list first."
        @if let Some(advice) = running(scan) { " " b { (advice.replace('`', "")) } }
    };
    let list = html! {
        ul class="savings" { "\n"
            @for offer in &offers {
                li {
                    div {
                        b { (offer.sign) (Size(offer.bytes)) }
                        (parts::bar(offer.bytes, largest_bytes, None))
                    }
                    span {
                        (offer.description) " "
                        small class="cost" { (offer.cost.text()) "; " (reversibility(offer.cost, policy)) }
                        @if offer.also_ends_undo { " " small { "It also ends Undo of files." } }
                    }
                    (parts::command(html! { (commands.clean(offer.flags)) " " mark { (offer.flags) } }))
                } "\n"
            }
        }
    };
    parts::section("savings", "What you can free", introduction, list)
}

/// A pass with the scan's own flags, followed by each further saving.
fn offers<'a>(scan: &'a Scan, policy: &Policy) -> Vec<Offer<'a>> {
    let cost = cost_of_pass(scan);
    let mut offers = vec![Offer {
        sign: "",
        bytes: scan.reclaimable_bytes(),
        description: "one cleaning pass".into(),
        cost,
        also_ends_undo: cost == Cost::Conversation && ends_undo(scan),
        flags: "",
    }];
    for saving in &scan.savings {
        // A pass over another agent applies the scan's content rules to that agent too.
        let is_for_another_agent =
            matches!(saving.what, Offered::PassOver(_) | Offered::CachesOf { .. } | Offered::MediaOf { .. });
        let cost = if is_for_another_agent && policy.removes_content() {
            Cost::Conversation
        } else {
            wording::cost_of_offer(saving.what)
        };
        let description = saving.what.text().message.into();
        offers.push(Offer {
            sign: "+ ",
            bytes: saving.bytes,
            description,
            cost,
            also_ends_undo: false,
            flags: &saving.flags,
        });
    }
    offers
}

/// The highest cost among the actions of a pass with the scan's own flags.
fn cost_of_pass(scan: &Scan) -> Cost {
    let steps = || scan.actions.iter().map(|action| &action.step);
    if steps().any(Step::is_archived) {
        Cost::Conversation
    } else if steps().any(|step| matches!(step, Step::PurgeStore(_))) {
        Cost::Undo
    } else if ends_undo(scan) {
        Cost::LogsOutputAndUndo
    } else {
        Cost::LogsAndOutput
    }
}

fn ends_undo(scan: &Scan) -> bool {
    scan.actions.iter().any(|action| {
        matches!(
            action.step,
            Step::DisableSnapshots(_)
                | Step::ExpireStore(_)
                | Step::PurgeStore(_)
                | Step::Database(_, Work::DisarmUndo(_))
        )
    })
}

/// Says whether work with this cost can be undone.
fn reversibility(cost: Cost, policy: &Policy) -> &'static str {
    if cost == Cost::Conversation && policy.rules.recovery.no_archive {
        "with --no-archive it cannot be undone"
    } else if cost == Cost::Conversation {
        "archived first, so it can be undone"
    } else if policy.removes_content() {
        // The command repeats the scan's own rules, and those do remove conversations.
        "this part cannot be undone"
    } else {
        "removes no conversation, and cannot be undone"
    }
}
