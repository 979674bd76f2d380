//! Which key does what.

use ratatui::crossterm::event::KeyCode::{
    self, BackTab, Backspace, Char, Delete, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab as TabKey,
    Up,
};
use ratatui::crossterm::event::{Event as Input, KeyEvent, KeyModifiers};

use super::app::{App, Focus, Tab};
use super::choice::Mark;
use super::sheets;

/// The keys for the line at the bottom, most needed first.
pub fn hints(app: &App) -> &'static [(&'static str, &'static str)] {
    match (&app.mode, app.tab) {
        (Focus::Browsing, Tab::Sessions) => &[
            ("d", "delete"),
            ("t", "trim"),
            ("c", "clean…"),
            ("/", "filter"),
            ("s", "sort"),
            ("p", "preview"),
            ("P", "protect"),
            ("z", "projects"),
            ("tab", "next tab"),
            ("?", "help"),
            ("q", "quit"),
        ],
        (Focus::Browsing, Tab::Other) => {
            &[("space", "tick"), ("c", "clean…"), ("tab", "next tab"), ("?", "help"), ("q", "quit")]
        }
        (Focus::Browsing, Tab::Archive) => {
            &[("space", "mark"), ("r", "restore…"), ("/", "filter"), ("s", "sort"), ("?", "help"), ("q", "quit")]
        }
        (Focus::Filtering, _) => &[("enter", "keep the filter"), ("esc", "clear it"), ("↑↓", "move")],
        (Focus::Reading(_) | Focus::Previewing, _) => &[("esc", "back"), ("↑↓", "scroll")],
        (Focus::Confirming(..), _) => &[("y", "yes, do it"), ("n", "no, go back"), ("↑↓", "scroll")],
        (Focus::Quitting, _) => &[("q", "quit, and change nothing"), ("esc", "stay")],
        (Focus::Surveying, _) => &[("q", "quit")],
        (Focus::Writing { .. }, _) => &[("ctrl-c", "stop; nothing is lost")],
    }
}

/// How far a key moves in a list or a sheet.
fn movement(key: KeyEvent, page: usize) -> Option<isize> {
    let page = page.cast_signed().max(2);
    Some(match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
        (Up | Char('k'), false) | (Char('p'), true) => -1,
        (Down | Char('j'), false) | (Char('n'), true) => 1,
        (PageUp, _) | (Char('b'), true) => -page,
        (PageDown, _) | (Char('f'), true) => page,
        (Char('u'), true) => -page / 2,
        (Char('d'), true) => page / 2,
        (Home | Char('g'), false) => isize::MIN,
        (End | Char('G'), false) => isize::MAX,
        _ => return None,
    })
}

impl App {
    pub fn on_input(&mut self, input: &Input) {
        match input {
            // Windows also tells of each release.
            Input::Key(key) if !key.is_release() => self.on_key(*key),
            Input::Paste(text) if matches!(self.mode, Focus::Filtering) => {
                self.edit_filter(|filter| filter.push_str(text.trim()));
            }
            _ => {}
        }
    }

    fn on_key(&mut self, key: KeyEvent) {
        self.remark = None;
        let is_plain = key.modifiers.difference(KeyModifiers::SHIFT).is_empty();
        if key.code == Char('c') && key.modifiers.contains(KeyModifiers::CONTROL) {
            return self.stop(crate::sys::signals::INTERRUPT);
        }
        if matches!(self.mode, Focus::Filtering) {
            return self.on_filter_key(key, is_plain);
        }
        if let Some(by) = movement(key, self.page) {
            return self.move_by(by);
        }
        match (&self.mode, key.code) {
            _ if !is_plain => {}
            (Focus::Browsing, code) => self.on_list_key(code),
            // A key that was typed ahead of the list is no answer to it.
            (Focus::Confirming(list, _), Char('y' | 'Y')) if list.has_been_shown() => self.confirm(),
            (Focus::Surveying, Char('q')) | (Focus::Quitting, Char('q' | 'y')) => self.has_ended = true,
            (Focus::Quitting, _)
            | (Focus::Confirming(..), Esc | Char('n' | 'N' | 'q'))
            | (Focus::Reading(_) | Focus::Previewing, Esc | Enter | Left | Char('q' | 'h' | 'p' | '?' | '!')) => {
                self.mode = Focus::Browsing;
            }
            _ => {}
        }
    }

    fn move_by(&mut self, by: isize) {
        match &mut self.mode {
            Focus::Browsing | Focus::Filtering => self.move_cursor(by),
            Focus::Reading(sheet) | Focus::Confirming(sheet, _) => sheet.scroll(by),
            Focus::Previewing => self.preview_sheet().into_iter().for_each(|sheet| sheet.scroll(by)),
            Focus::Quitting | Focus::Surveying | Focus::Writing { .. } => {}
        }
    }

    fn on_list_key(&mut self, code: KeyCode) {
        let is_on_session = self.tree().current_session().is_some();
        match (self.tab, code) {
            (_, Char('q')) => self.quit(),
            (_, Char('?')) => self.mode = Focus::Reading(sheets::help()),
            (_, Char('!')) => self.mode = Focus::Reading(sheets::notices(&self.notices)),
            (_, Char('R')) => self.survey(),
            (_, Char('c')) => self.review_cleaning(),
            (_, Char('1')) | (Tab::Archive, TabKey) | (Tab::Other, BackTab) => self.tab = Tab::Sessions,
            (_, Char('2')) | (Tab::Sessions, TabKey) | (Tab::Archive, BackTab) => self.tab = Tab::Other,
            (_, Char('3')) | (Tab::Other, TabKey) | (Tab::Sessions, BackTab) => self.tab = Tab::Archive,
            (Tab::Other, Char(' ' | 'x') | Enter) => self.tick(),
            (Tab::Other, _) => {}
            (Tab::Sessions, Char('d' | ' ') | Delete) => self.mark_row(Mark::Delete),
            (Tab::Sessions, Char('t')) => self.mark_row(Mark::Trim),
            (Tab::Sessions, Char('P')) => self.protect(),
            (Tab::Sessions, Char('D')) => self.mark_matches(None, Mark::Delete),
            (Tab::Sessions, Char('T')) => self.mark_matches(None, Mark::Trim),
            (Tab::Sessions, Char('p') | Enter) if is_on_session => self.mode = Focus::Previewing,
            (Tab::Archive, Char(' ')) => self.mark_row(Mark::Restore),
            (Tab::Archive, Char('r')) => self.review_restoring(),
            (_, Char('u')) => self.unmark_all(),
            (_, Char('/')) => self.mode = Focus::Filtering,
            (_, Esc) if !self.tree().filter.is_empty() => self.edit_filter(String::clear),
            (_, Char('s')) => self.tree_mut().next_order(),
            (_, Char('z')) => self.tree_mut().fold_projects(),
            (_, Right | Char('l')) => self.tree_mut().fold(true),
            (_, Left | Char('h')) => self.tree_mut().fold(false),
            (_, Enter) => {
                let tree = self.tree_mut();
                tree.fold(tree.current().and_then(|row| tree.is_open(row)) != Some(true));
            }
            _ => {}
        }
    }

    fn on_filter_key(&mut self, key: KeyEvent, is_plain: bool) {
        match key.code {
            Char(typed) if is_plain => self.edit_filter(|filter| filter.push(typed)),
            Char('u' | 'w') => self.edit_filter(String::clear),
            Backspace | Char('h') => self.edit_filter(|filter| _ = filter.pop()),
            Enter => self.mode = Focus::Browsing,
            Esc => {
                self.edit_filter(String::clear);
                self.mode = Focus::Browsing;
            }
            _ => movement(key, self.page).into_iter().for_each(|by| self.move_by(by)),
        }
    }

    fn edit_filter(&mut self, edit: impl FnOnce(&mut String)) {
        let mut filter = self.tree().filter.clone();
        edit(&mut filter);
        self.tree_mut().set_filter(filter);
    }
}
