//! Switches the terminal to full-screen mode, and restores it however the program ends.

use std::io::{ErrorKind, stdout};
use std::mem::ManuallyDrop;
use std::ops::RangeInclusive;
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
use crate::ui::wording::phrase;

const ZERO_WIDTH_JOINER: char = '\u{200d}';
const EMOJI_VARIATION_SELECTOR: char = '\u{fe0f}';
const SKIN_TONES: RangeInclusive<char> = '\u{1f3fb}'..='\u{1f3ff}';

/// The terminal in full-screen mode. Dropping this restores it.
pub struct Screen {
    /// This is never dropped, because ratatui's destructor panics if the terminal has hung up.
    terminal: ManuallyDrop<DefaultTerminal>,
    has_colour: bool,
}

impl Screen {
    /// Takes over the terminal, and sends keys and stop signals to `events` from now on.
    pub fn open(events: &Sender<Event>) -> Result<Self> {
        let signal_events = events.clone();
        signals::on_stop(move |signal| signal_events.send(Event::Signal(signal)).ok())?;

        // This also installs a panic hook, which leaves full-screen mode before the message is printed.
        let terminal = ratatui::try_init().with_context(|| phrase!("pick-screen-no-terminal"))?;
        let has_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let screen = Self { terminal: ManuallyDrop::new(terminal), has_colour };

        // Pasted text must not be taken for keys, which could mark sessions and confirm their deletion.
        // An old Windows console has no such mode, and is used without it.
        if let Err(error) = execute!(stdout(), EnableBracketedPaste)
            && error.kind() != ErrorKind::Unsupported
        {
            return Err(error.into());
        }

        let input_events = events.clone();
        thread::spawn(move || forward_input(&input_events));
        Ok(screen)
    }

    /// Draws one frame. The terminal is told to show it all at once, which avoids flicker.
    pub fn draw(&mut self, render: impl FnOnce(&mut Frame)) -> Result<()> {
        execute!(stdout(), BeginSynchronizedUpdate)?;
        let drawn = self.terminal.draw(|frame| {
            render(frame);
            for cell in &mut frame.buffer_mut().content {
                simplify_emoji(cell);
                if !self.has_colour {
                    cell.fg = Color::Reset;
                    cell.bg = Color::Reset;
                }
            }
        });
        // The update is ended even if drawing failed, so that the terminal does not keep waiting for it.
        let ended = execute!(stdout(), EndSynchronizedUpdate);
        drawn.and(ended).with_context(|| phrase!("pick-screen-cannot-draw"))
    }
}

/// Sends all input to `events`. A terminal that can no longer be read is reported as a hangup.
fn forward_input(events: &Sender<Event>) {
    while let Ok(input) = event::read() {
        if events.send(Event::Input(input)).is_err() {
            return;
        }
    }
    let _ = events.send(Event::Signal(signals::HANGUP));
}

/// Replaces an emoji that is composed of several characters by its first character.
///
/// Terminals disagree on how wide a composed emoji is, which would shift the rest of its row.
fn simplify_emoji(cell: &mut Cell) {
    let Some(first) = cell.symbol().chars().next() else { return };
    // Some scripts use the joiner between letters, and those have to stay as they are.
    let may_be_emoji = !first.is_alphabetic() && !composes_emoji(first);
    if may_be_emoji && cell.symbol().contains(composes_emoji) {
        cell.set_char(first);
    }
}

fn composes_emoji(character: char) -> bool {
    character == ZERO_WIDTH_JOINER || character == EMOJI_VARIATION_SELECTOR || SKIN_TONES.contains(&character)
}

impl Drop for Screen {
    fn drop(&mut self) {
        // A terminal that has gone away needs no restoring.
        let _ = execute!(stdout(), EndSynchronizedUpdate, DisableBracketedPaste, Show);
        // After a panic, the hook has already left full-screen mode. Leaving it again would put the cursor above
        // the panic message.
        if is_raw_mode_enabled().unwrap_or(true) {
            let _ = ratatui::try_restore();
        }
    }
}
