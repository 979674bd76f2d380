//! Which key runs which command, and which keys the bottom line of the screen names.

use ratatui::crossterm::event::KeyCode::{
    self, BackTab, Backspace, Char, Delete, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab as TabKey,
    Up,
};
use ratatui::crossterm::event::{Event as Input, KeyEvent, KeyModifiers};

use super::app::{App, Focus, Tab};
use super::choice::Mark;
use super::sheets;
use crate::ui::wording::tr;

/// A key with a word on what it does, for the bottom line of the screen.
pub struct Hint {
    pub key: &'static str,
    pub action: String,
}

fn hint(key: &'static str, action: String) -> Hint {
    Hint { key, action }
}

/// The hints for the bottom line.
pub struct Hints {
    /// The most needed hint comes first, because a narrow screen drops them from the end.
    pub optional: Vec<Hint>,
    /// These follow the optional hints, and stay however narrow the screen is.
    pub essential: Vec<Hint>,
}

/// The keys that are of use in the current state of the screen.
pub fn hints(app: &App) -> Hints {
    let hints = match app.focus {
        Focus::Browsing => {
            return Hints {
                optional: list_hints(app.tab),
                essential: vec![hint("?", tr!("pick-keys-help")), hint("q", tr!("pick-keys-quit"))],
            };
        }
        Focus::Filtering => vec![
            hint("enter", tr!("pick-keys-keep-filter")),
            hint("esc", tr!("pick-keys-clear-filter")),
            hint("↑↓", tr!("pick-keys-move")),
        ],
        Focus::Reading(_) | Focus::Previewing => {
            vec![hint("esc", tr!("pick-keys-back")), hint("↑↓", tr!("pick-keys-scroll"))]
        }
        Focus::Confirming(..) => {
            vec![hint("y", tr!("pick-keys-yes")), hint("n", tr!("pick-keys-no")), hint("↑↓", tr!("pick-keys-scroll"))]
        }
        Focus::Quitting => vec![hint("q", tr!("pick-keys-quit-unchanged")), hint("esc", tr!("pick-keys-stay"))],
        Focus::Surveying => vec![hint("q", tr!("pick-keys-quit"))],
        Focus::Writing { .. } => vec![hint("ctrl-c", tr!("pick-keys-stop"))],
    };
    Hints { optional: hints, essential: Vec::new() }
}

fn list_hints(tab: Tab) -> Vec<Hint> {
    match tab {
        Tab::Sessions => vec![
            hint("d", tr!("pick-keys-delete")),
            hint("t", tr!("pick-keys-trim")),
            hint("c", tr!("pick-keys-clean")),
            hint("/", tr!("pick-keys-filter")),
            hint("s", tr!("pick-keys-sort")),
            hint("p", tr!("pick-keys-preview")),
            hint("P", tr!("pick-keys-protect")),
            hint("z", tr!("pick-keys-projects")),
            hint("tab", tr!("pick-keys-next-tab")),
        ],
        Tab::Other => vec![
            hint("space", tr!("pick-keys-tick")),
            hint("c", tr!("pick-keys-clean")),
            hint("tab", tr!("pick-keys-next-tab")),
        ],
        Tab::Archive => vec![
            hint("space", tr!("pick-keys-mark")),
            hint("r", tr!("pick-keys-restore")),
            hint("/", tr!("pick-keys-filter")),
            hint("s", tr!("pick-keys-sort")),
        ],
    }
}

/// How many rows a key moves down in a list or a sheet. Up is negative, and any other key gives `None`.
fn movement(key: KeyEvent, page_height: usize) -> Option<isize> {
    // Half a page has to be at least one row.
    let page = page_height.cast_signed().max(2);
    let has_control = key.modifiers.contains(KeyModifiers::CONTROL);
    match key.code {
        PageUp => Some(-page),
        PageDown => Some(page),
        Char('p') if has_control => Some(-1),
        Char('n') if has_control => Some(1),
        Char('b') if has_control => Some(-page),
        Char('f') if has_control => Some(page),
        Char('u') if has_control => Some(-page / 2),
        Char('d') if has_control => Some(page / 2),
        Up | Char('k') if !has_control => Some(-1),
        Down | Char('j') if !has_control => Some(1),
        Home | Char('g') if !has_control => Some(isize::MIN),
        End | Char('G') if !has_control => Some(isize::MAX),
        _ => None,
    }
}

/// Whether the key was pressed alone or with Shift, and so not with Ctrl or Alt.
fn is_plain(key: KeyEvent) -> bool {
    key.modifiers.difference(KeyModifiers::SHIFT).is_empty()
}

impl App {
    pub fn on_input(&mut self, input: &Input) {
        match input {
            // Windows also reports the release of each key, which must not count as a second press.
            Input::Key(key) if !key.is_release() => self.on_key(*key),
            Input::Paste(text) if matches!(self.focus, Focus::Filtering) => {
                self.edit_filter(|filter| filter.push_str(text.trim()));
            }
            _ => {}
        }
    }

    fn on_key(&mut self, key: KeyEvent) {
        self.remark = None;
        if key.code == Char('c') && key.modifiers.contains(KeyModifiers::CONTROL) {
            self.stop(crate::sys::signals::INTERRUPT);
        } else if matches!(self.focus, Focus::Filtering) {
            self.on_filter_key(key);
        } else if let Some(rows) = movement(key, self.page_height) {
            self.move_by(rows);
        } else if is_plain(key) {
            self.on_command_key(key.code);
        }
    }

    fn on_command_key(&mut self, code: KeyCode) {
        match (&self.focus, code) {
            (Focus::Browsing, _) => self.on_list_key(code),
            // A `y` that was typed before the list appeared cannot be an answer to it.
            (Focus::Confirming(list, _), Char('y' | 'Y')) if list.has_been_shown() => self.confirm(),
            (Focus::Confirming(..), Esc | Char('n' | 'N' | 'q')) => self.focus = Focus::Browsing,
            (Focus::Surveying, Char('q')) => self.has_ended = true,
            (Focus::Quitting, Char('q' | 'y')) => self.has_ended = true,
            (Focus::Quitting, _) => self.focus = Focus::Browsing,
            (Focus::Reading(_) | Focus::Previewing, Esc | Enter | Left | Char('q' | 'h' | 'p' | '?' | '!')) => {
                self.focus = Focus::Browsing;
            }
            _ => {}
        }
    }

    /// Moves the cursor of a list, or scrolls a sheet.
    fn move_by(&mut self, rows: isize) {
        match &mut self.focus {
            Focus::Browsing | Focus::Filtering => self.move_cursor(rows),
            Focus::Reading(sheet) | Focus::Confirming(sheet, _) => sheet.scroll(rows),
            Focus::Previewing => {
                if let Some(sheet) = self.preview_sheet() {
                    sheet.scroll(rows);
                }
            }
            Focus::Quitting | Focus::Surveying | Focus::Writing { .. } => {}
        }
    }

    fn on_list_key(&mut self, code: KeyCode) {
        let is_on_session = self.tree().current_session().is_some();
        match (self.tab, code) {
            (_, Char('q')) => self.quit(),
            (_, Char('?')) => self.focus = Focus::Reading(sheets::help::keys()),
            (_, Char('!')) => self.focus = Focus::Reading(sheets::notices(&self.notices)),
            (_, Char('R')) => self.survey(),
            (_, Char('c')) => self.review_cleaning(),
            (_, Char('1')) | (Tab::Archive, TabKey) | (Tab::Other, BackTab) => self.tab = Tab::Sessions,
            (_, Char('2')) | (Tab::Sessions, TabKey) | (Tab::Archive, BackTab) => self.tab = Tab::Other,
            (_, Char('3')) | (Tab::Other, TabKey) | (Tab::Sessions, BackTab) => self.tab = Tab::Archive,
            (Tab::Other, Char(' ' | 'x') | Enter) => self.toggle_tick(),
            // The remaining keys act on a tree of sessions, which this tab does not have.
            (Tab::Other, _) => {}
            (Tab::Sessions, Char('d' | ' ') | Delete) => self.mark_row(Mark::Delete),
            (Tab::Sessions, Char('t')) => self.mark_row(Mark::Trim),
            (Tab::Sessions, Char('P')) => self.toggle_protection(),
            (Tab::Sessions, Char('D')) => self.mark_matches(None, Mark::Delete),
            (Tab::Sessions, Char('T')) => self.mark_matches(None, Mark::Trim),
            (Tab::Sessions, Char('p') | Enter) if is_on_session => self.focus = Focus::Previewing,
            (Tab::Archive, Char(' ')) => self.mark_row(Mark::Restore),
            (Tab::Archive, Char('r')) => self.review_restoring(),
            (_, Char('u')) => self.unmark_all(),
            (_, Char('/')) => self.focus = Focus::Filtering,
            (_, Esc) if !self.tree().filter.is_empty() => self.edit_filter(String::clear),
            (_, Char('s')) => self.tree_mut().next_order(),
            (_, Char('z')) => self.tree_mut().toggle_all_projects(),
            (_, Right | Char('l')) => self.tree_mut().expand(),
            (_, Left | Char('h')) => self.tree_mut().collapse(),
            (_, Enter) => self.tree_mut().toggle_row(),
            _ => {}
        }
    }

    fn on_filter_key(&mut self, key: KeyEvent) {
        match key.code {
            Char(typed) if is_plain(key) => self.edit_filter(|filter| filter.push(typed)),
            // Letters get this far only with a modifier. Ctrl-U, Ctrl-W and Ctrl-H erase, as they do in a shell.
            Char('u' | 'w') => self.edit_filter(String::clear),
            Backspace | Char('h') => self.edit_filter(|filter| {
                filter.pop();
            }),
            Enter => self.focus = Focus::Browsing,
            Esc => {
                self.edit_filter(String::clear);
                self.focus = Focus::Browsing;
            }
            _ => {
                if let Some(rows) = movement(key, self.page_height) {
                    self.move_by(rows);
                }
            }
        }
    }

    fn edit_filter(&mut self, edit: impl FnOnce(&mut String)) {
        let mut filter = self.tree().filter.clone();
        edit(&mut filter);
        self.tree_mut().set_filter(filter);
    }
}
