//! Everything beside the database: the config, logs, spilled output and snapshot stores.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use jiff::Timestamp;

use crate::dice::Dice;
use crate::topics::PROJECTS;
use crate::{DATA, DAY, Millis};

const CONFIG: &str = r#"// Shared by all my projects.
{
  "$schema": "https://opencode.ai/config.json",
  "model": "sample/coder-large", // the small one for titles only
  "small_model": "sample/coder-small",
  /* Ask before anything runs. */
  "permission": { "bash": "ask" },
}
"#;
const LOG_MESSAGES: [&str; 5] = ["stream", "tracking", "evaluated", "loop", "formatting"];
/// The files grow with the database up to this size of it, where the log is past its default cap.
const GROW_UP_TO: u64 = 500_000_000;

pub fn write(home: &Path, database_size: u64, now: Millis, dice: &mut Dice) -> Result<()> {
    let (data, unit) = (home.join(DATA), database_size.min(GROW_UP_TO) as usize / 100);
    save(&home.join(".config/opencode/opencode.jsonc"), CONFIG.as_bytes(), now - 90 * DAY)?;

    save(&data.join("log/opencode.log"), log(12 * unit, now - 20 * DAY, now, dice)?.as_bytes(), now)?;
    // Releases up to 1.15 wrote one log for each start.
    for start in [2, 5, 40, 170].map(|days| now - days * DAY) {
        let name = format!("log/{}.log", Timestamp::from_millisecond(start)?.strftime("%Y-%m-%dT%H%M%S"));
        save(&data.join(name), log(unit, start, start + DAY, dice)?.as_bytes(), start + DAY)?;
    }

    for time in [0, 1, 4, 9, 16, 30].map(|days| now - days * DAY) {
        save(&data.join("tool-output").join(dice.id("tool", time)), dice.code(800_000.0).as_bytes(), time)?;
    }

    let forgotten_project = dice.hash();
    for project in PROJECTS.iter().map(|project| project.id).chain([forgotten_project.as_str()]) {
        snapshot_store(&data.join("snapshot").join(project).join(dice.hash()), unit, now - 30 * DAY, dice)?;
    }
    Ok(())
}

fn log(bytes: usize, from: Millis, to: Millis, dice: &mut Dice) -> Result<String> {
    let mut text = String::new();
    while text.len() < bytes {
        let time =
            Timestamp::from_millisecond(from + ((to - from) as f64 * text.len() as f64 / bytes as f64) as Millis)?;
        let (message, project) = (dice.common(&LOG_MESSAGES), dice.common(&PROJECTS).directory);
        let duration = dice.around(200.0);
        text += &format!("timestamp={time:.3} level=INFO message={message} directory={project} duration={duration}\n");
    }
    Ok(text)
}

/// Has the shape and weight of a git folder. Its packs are noise.
fn snapshot_store(git_dir: &Path, pack_bytes: usize, time: Millis, dice: &mut Dice) -> Result<()> {
    save(&git_dir.join("HEAD"), b"ref: refs/heads/main\n", time)?;
    let mut pack = vec![0; pack_bytes];
    for name in [format!("pack-{}.pack", dice.hash()), format!("tmp_pack_{}", &dice.hash()[..6])] {
        dice.rng.fill(&mut pack);
        save(&git_dir.join("objects/pack").join(name), &pack, time)?;
    }
    Ok(())
}

/// The folders above it get its time too, as far as they are new.
fn save(path: &Path, contents: &[u8], modified: Millis) -> Result<()> {
    let new: Vec<&Path> = path.ancestors().take_while(|path| !path.exists()).collect();
    std::fs::create_dir_all(path.with_file_name(""))?;
    File::create(path)?.write_all(contents)?;
    for path in new {
        File::open(path)?.set_modified(UNIX_EPOCH + Duration::from_millis(modified.try_into()?))?;
    }
    Ok(())
}
