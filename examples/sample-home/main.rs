//! Writes the home of someone who has used OpenCode 1.19 for half a year and never cleaned it.
//!
//! One seed always gives the same conversations. Only the times differ, because they end at the present.

mod conversation;
mod database;
mod dice;
mod files;
mod topics;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use dice::Dice;

type Millis = i64;

const DAY: Millis = 86_400_000;
const DATA: &str = ".local/share/opencode";
/// Below this size texts get shorter, so that a small home still has many sessions.
const FULL_LENGTH_FROM: f64 = 100e6;

/// Generate an OpenCode home to try opencode-janitor on
#[derive(Parser)]
struct Arguments {
    /// A folder that is empty or does not exist yet
    dir: PathBuf,
    /// The size of the database, such as 500MB or 2GB
    #[arg(value_parser = |text: &str| parse_size::parse_size(text))]
    size: u64,
    /// Another seed gives other conversations
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    state: database::State,
}

fn main() -> Result<()> {
    let Arguments { dir, size, seed, state } = Arguments::parse();
    std::fs::create_dir_all(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
    ensure!(dir.read_dir()?.next().is_none(), "{} is not empty, so nothing was written", dir.display());
    std::fs::create_dir_all(dir.join(DATA))?;

    let now = jiff::Timestamp::now().as_millisecond();
    let mut dice = Dice::new(seed, (size as f64 / FULL_LENGTH_FROM).min(1.0));
    let sessions = database::write(&dir.join(DATA).join("opencode.db"), size, &state, now, &mut dice)?;
    files::write(&dir, size, now, &mut dice)?;
    println!("Wrote a home with {sessions} sessions to {}", dir.display());
    Ok(())
}
