//! The help that `?` shows.

use super::Sheet;
use crate::ui::pick::view::style::PLAIN;
use crate::ui::wording::tr;

/// A sheet that lists all keys.
pub fn keys() -> Sheet {
    let mut sheet = Sheet::new(tr!("pick-help-title"));
    sheet.key("↑ ↓  j k", tr!("pick-help-move"));
    sheet.key("← →  h l", tr!("pick-help-fold"));
    sheet.key("z", tr!("pick-help-fold-all"));
    sheet.key("tab  1 2 3", tr!("pick-help-switch"));
    sheet.key("/", tr!("pick-help-filter"));
    sheet.key("s", tr!("pick-help-sort"));
    sheet.key("p  enter", tr!("pick-help-preview"));
    sheet.key("d  space", tr!("pick-help-delete"));
    sheet.key("t", tr!("pick-help-trim"));
    sheet.key("D  T", tr!("pick-help-mark-all"));
    sheet.key("P", tr!("pick-help-protect"));
    sheet.key("u", tr!("pick-help-unmark"));
    sheet.key("c", tr!("pick-help-clean"));
    sheet.key("r", tr!("pick-help-restore"));
    sheet.key("!  R", tr!("pick-help-notices"));
    sheet.key("q  ctrl-c", tr!("pick-help-quit"));
    sheet.gap();
    sheet.text(2, tr!("pick-help-nothing-until-confirmed"), PLAIN);
    sheet.text(2, tr!("pick-help-on-a-project"), PLAIN);
    sheet
}
