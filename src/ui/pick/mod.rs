//! `pick`: a full-screen view in which the user sees what the home holds, and chooses what to clean or restore.
//!
//! `app` is a state machine that does no I/O. It takes keys from `terminal` and replies from `work`, and `view`
//! draws it. The home is read and written on a separate thread, so the screen responds while that thread is busy.

mod app;
mod choice;
mod chores;
mod inventory;
mod keys;
mod marking;
mod sheets;
mod terminal;
mod tree;
mod view;
mod work;

use std::sync::mpsc;

use anyhow::{Result, bail};
use ratatui::crossterm::event::Event as Input;

use self::app::App;
use self::terminal::Screen;
use self::work::Reply;
use crate::engine::Janitor;
use crate::model::Policy;
use crate::ui::wording::phrase;

pub use self::work::Finished;

/// Anything that wakes the main loop.
enum Event {
    Input(Input),
    Reply(Box<Reply>),
    Signal(i32),
    /// The worker thread panicked. The panic hook has already restored the terminal and printed the message.
    Crash,
}

/// What happened between opening and closing the screen.
pub struct Visit {
    /// The result of each job that the user confirmed.
    pub results: Vec<Finished>,
    /// The signal that closed the screen, if one did. Ctrl-C counts as SIGINT.
    pub signal: Option<i32>,
    /// Whether a job was still changing the home when the screen closed.
    pub was_writing: bool,
}

/// Shows the screen until the user quits or a signal arrives.
pub fn run(janitor: &Janitor, policy: Policy) -> Result<Visit> {
    // The debug lines of `-v` go to stderr, where they would be printed across the screen.
    log::set_max_level(log::max_level().min(log::LevelFilter::Info));

    let (sender, events) = mpsc::channel();
    let mut screen = Screen::open(&sender)?;
    let worker = work::start(janitor, sender);
    let mut app = App::new(janitor.home.clone(), policy);
    while !app.has_ended {
        screen.draw(|frame| view::draw(frame, &mut app))?;
        for job in app.take_jobs() {
            if worker.send(job).is_err() {
                bail!(phrase!("pick-screen-work-stopped"));
            }
        }
        handle(&mut app, events.recv()?)?;
        // All waiting events are handled before the next frame, so the screen never lags behind a held key.
        for event in events.try_iter() {
            handle(&mut app, event)?;
        }
    }
    Ok(app.into_visit())
}

fn handle(app: &mut App, event: Event) -> Result<()> {
    match event {
        Event::Input(input) => app.on_input(&input),
        Event::Reply(reply) => app.on_reply(*reply),
        Event::Signal(signal) => app.stop(signal),
        Event::Crash => bail!(phrase!("pick-screen-crashed")),
    }
    Ok(())
}
