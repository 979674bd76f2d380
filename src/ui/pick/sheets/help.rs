//! The help that `?` shows.

use super::Sheet;
use crate::ui::pick::view::style::PLAIN;

/// A sheet that lists all keys.
pub fn keys() -> Sheet {
    let mut sheet = Sheet::new("Keys");
    sheet.key("↑ ↓  j k", "move; also PgUp PgDn, ctrl-u ctrl-d, and g G for the ends");
    sheet.key("← →  h l", "fold and unfold a project, or a session's subagents");
    sheet.key("z", "fold or unfold every project");
    sheet.key("tab  1 2 3", "switch between sessions, other data and the archive");
    sheet.key("/", "filter by words of the title, project or id; esc clears it");
    sheet.key("s", "sort by size, oldest, newest or name");
    sheet.key("p  enter", "preview the conversation and its last summary");
    sheet.key("d  space", "mark ✗ to delete, with its subagents");
    sheet.key("t", "mark ✂ to trim the history that resume no longer reads");
    sheet.key("D  T", "the same for all that the filter shows");
    sheet.key("P", "protect ◆ a session from every rule, or take that back");
    sheet.key("u", "take off all marks");
    sheet.key("c", "clean: list what would go, then confirm with y");
    sheet.key("r", "in the archive: restore the marked ↺ sessions");
    sheet.key("!  R", "show the notices; read the home again");
    sheet.key("q  ctrl-c", "quit");
    sheet.gap();
    sheet.text(2, "Nothing is removed until you confirm.", PLAIN);
    sheet.text(2, "On a project, d and t mark its sessions, but for the protected ◆ ones.", PLAIN);
    sheet
}
