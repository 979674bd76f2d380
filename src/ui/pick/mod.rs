//! `pick`: a screen on which to see the survey and choose from the plan.
//!
//! `app` is a state machine that does no I/O. It takes keys from `terminal` and answers from `work`, and `view`
//! draws it. The home is touched on one thread of its own, so the screen answers whatever that is doing.

mod app;
mod choice;
mod chores;
mod inventory;
mod keys;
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

pub use self::work::Finished;

enum Event {
    Input(Input),
    Reply(Reply),
    Signal(i32),
    /// The panic hook has restored the terminal and said what happened.
    Crash,
}

/// How the visit ended.
pub struct Visit {
    pub results: Vec<Finished>,
    /// The signal that ended it; Ctrl-C counts as SIGINT.
    pub signal: Option<i32>,
    pub was_writing: bool,
}

pub fn run(janitor: &Janitor, policy: Policy) -> Result<Visit> {
    let (sender, events) = mpsc::channel();
    // A line of reasons would tear the screen.
    log::set_max_level(log::max_level().min(log::LevelFilter::Info));
    let mut screen = Screen::open(&sender)?;
    let jobs = work::start(janitor, sender);
    let mut app = App::new(janitor.home.clone(), policy);
    while !app.has_ended {
        screen.draw(|frame| view::draw(frame, &mut app))?;
        app.take_jobs().into_iter().try_for_each(|job| jobs.send(job).or_else(|_| bail!("the work has stopped")))?;
        // Everything that has queued up is handled before the next frame, so a held key never runs ahead.
        for event in [events.recv()?].into_iter().chain(events.try_iter()) {
            match event {
                Event::Input(input) => app.on_input(&input),
                Event::Reply(answer) => app.on_answer(answer),
                Event::Signal(signal) => app.stop(signal),
                Event::Crash => bail!("`pick` crashed"),
            }
        }
    }
    Ok(app.into_visit())
}
