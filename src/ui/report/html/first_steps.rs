//! The section that a home without any data gets in the place of figures: what to do next.

use maud::{Markup, html};

use super::parts;
use crate::ui::report::commands::Commands;

pub fn section(commands: &Commands) -> Markup {
    let steps = html! {
        h3 { "If you have used OpenCode, this is not its home" }
        p { "Scan the folder that has " code { ".local/share/opencode" } " in it. In Docker, mount that folder first." }
        (parts::command("opencode-janitor scan --html report.html --home FOLDER")) "\n"
        h3 { "If you have not used it here yet, there is nothing to clean" }
        p { "Set a budget now, and the home will stay within it." }
        (parts::command(commands.other("init")))
    };
    parts::section("first-steps", "What to do next", "The scan found no database and no session here.", steps)
}
