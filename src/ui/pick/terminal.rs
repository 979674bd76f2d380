//! Taking the terminal, and giving it back whatever happens.

use std::io::stdout;
use std::mem::ManuallyDrop;
use std::sync::mpsc::Sender;
use std::thread;

use anyhow::{Context, Result};
use ratatui::buffer::Cell;
use ratatui::crossterm::cursor::Show;
use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste};
use ratatui::crossterm::execute;
use ratatui::crossterm::terminal::{BeginSynchronizedUpdate, EndSynchronizedUpdate, is_raw_mode_enabled};
use ratatui::style::Color;
use ratatui::{DefaultTerminal, Frame};

use super::Event;
use crate::sys::signals;

pub struct Screen {
    /// Its own drop panics if the terminal has hung up.
    terminal: ManuallyDrop<DefaultTerminal>,
    has_colour: bool,
}

impl Screen {
    /// Sends keys and stop signals to `events` from now on.
    pub fn open(events: &Sender<Event>) -> Result<Self> {
        let (for_signals, for_keys) = (events.clone(), events.clone());
        signals::on_stop(move |signal| for_signals.send(Event::Signal(signal)).ok())?;
        // This also installs a panic hook, which leaves the screen before the message is printed.
        let terminal = ManuallyDrop::new(ratatui::try_init().context("cannot take over the terminal")?);
        let screen = Self { terminal, has_colour: std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()) };
        // Pasted text must not be taken for keys, which could mark and confirm.
        // An old Windows console has no such mode.
        execute!(stdout(), EnableBracketedPaste).or_else(|error| match error.kind() {
            std::io::ErrorKind::Unsupported => Ok(()),
            _ => Err(error),
        })?;
        thread::spawn(move || {
            while event::read().is_ok_and(|input| for_keys.send(Event::Input(input)).is_ok()) {}
            let _ = for_keys.send(Event::Signal(signals::HANGUP));
        });
        Ok(screen)
    }

    pub fn draw(&mut self, render: impl FnOnce(&mut Frame)) -> Result<()> {
        execute!(stdout(), BeginSynchronizedUpdate)?;
        let drawn = self.terminal.draw(|frame| {
            render(frame);
            frame.buffer_mut().content.iter_mut().for_each(simplify_emoji);
            if !self.has_colour {
                frame
                    .buffer_mut()
                    .content
                    .iter_mut()
                    .for_each(|cell| (cell.fg, cell.bg) = (Color::Reset, Color::Reset));
            }
        });
        drawn.and(execute!(stdout(), EndSynchronizedUpdate)).context("cannot draw on the terminal")
    }
}

/// Terminals disagree on how wide a composed emoji is, which would shift the rest of its row. On its first
/// character they agree.
fn simplify_emoji(cell: &mut Cell) {
    let composes = |c| matches!(c, '\u{200d}' | '\u{fe0f}' | '\u{1f3fb}'..='\u{1f3ff}');
    if let Some(first) = cell.symbol().chars().next().filter(|first| !first.is_alphabetic() && !composes(*first))
        && cell.symbol().contains(composes)
    {
        cell.set_char(first);
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // A terminal that has gone away needs no restoring.
        let _ = execute!(stdout(), EndSynchronizedUpdate, DisableBracketedPaste, Show);
        // After a panic the hook has left the screen, and leaving it again would put the cursor above the message.
        if is_raw_mode_enabled().unwrap_or(true) {
            let _ = ratatui::try_restore();
        }
    }
}
