//! What has to be known about a running OpenCode before it is asked to quit.

use std::path::PathBuf;

use anyhow::{Context, Result};
use rusqlite::OptionalExtension;
use serde::Deserialize;

use super::{Install, logs};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::{v1, v2};
use crate::model::units::{self, Millis};
use crate::model::{Failure, Place, Process, Quittable, Stat};
use crate::sqlite;

/// 1.x records nothing between a prompt or a tool's result and the next reply. That pause is taken to last this long
/// at most, because a turn can also end there, as it does when the user denies a permission.
const LONGEST_PAUSE_IN_TURN: Millis = 120_000;

/// What follows the edition's name in the name of its program: in a release, in the preview of 2.x, beside the desktop
/// app, and in a package of Nix.
const PROGRAM_ENDINGS: [&str; 4] = ["", "2", "-cli", "-wrapped"];

/// The file in the state folder by which clients find the background service of 2.x.
const REGISTRATION_FILE: &str = "service.json";

#[derive(Deserialize)]
struct Registration {
    pid: u32,
}

impl Quittable for Install {
    fn is_own_program(&self, name: &str) -> bool {
        // The installers of npm and Nix hide the real program behind a dot.
        let stem = name.trim_start_matches('.').trim_end_matches(".exe");
        stem.strip_prefix(self.edition.id.name).is_some_and(|ending| PROGRAM_ENDINGS.contains(&ending))
    }

    fn databases_it_opens(&self) -> Vec<PathBuf> {
        self.readable_databases()
    }

    fn logs_it_opens(&self) -> Result<Vec<PathBuf>> {
        let [folder, _traces] = logs::folders(&self.data);
        let logs = folder.place.files(|name| name.ends_with(".log"))?;
        Ok(logs.iter().map(|log| log.place.path()).collect())
    }

    fn in_memory_setting(&self) -> String {
        format!("{}=:memory:", self.edition.variable("DB"))
    }

    fn session_in_turn(&self, since: Millis) -> Result<Option<String>> {
        for path in self.readable_databases() {
            // An idle 1.3 may not have filled its database yet.
            if Stat::of(&path).is_ok_and(|file| file.len == 0) && sqlite::wal_len(&path) == 0 {
                continue;
            }
            let found = sqlite::read(&path, |connection| session_in_turn(&Db::recognise(connection)?, since));
            if let Some(session) = found.with_context(|| Failure::to_read(path.display()))? {
                return Ok(Some(session));
            }
        }
        Ok(None)
    }

    /// The background service shuts itself down within seconds when it finds its registration gone.
    fn dismiss(&self, process: &Process) -> Result<bool> {
        let Some(state) = self.state_folder() else { return Ok(false) };
        let file = Place::root(state).join(REGISTRATION_FILE);
        let Ok(opened) = file.open() else { return Ok(false) };
        let registration = serde_json::from_reader::<_, Registration>(std::io::BufReader::new(opened));
        if !registration.is_ok_and(|service| service.pid == process.id) {
            return Ok(false);
        }
        file.remove().with_context(|| Failure::to_remove(&file))?;
        Ok(true)
    }
}

/// Returns the id of a session that has an unfinished turn. A turn from before `since` does not count, because a
/// process that is killed leaves its turn unfinished for ever.
fn session_in_turn(db: &Db, since: Millis) -> Result<Option<String>> {
    let pause_begins = since.max(units::now() - LONGEST_PAUSE_IN_TURN);
    // Each query comes with whether it applies to this database, and with the time from which its rows count.
    let queries = [
        (UNFINISHED_REPLY_1X, db.has(&v1::GENERATION), since),
        (PAUSE_IN_TURN_1X, db.has(&v1::GENERATION), pause_begins),
        (UNFINISHED_REPLY_2X, db.schema.has_columns("session_message", &["type", "seq"])?, since),
        (BUSY_SESSION_2X, db.has(&v2::GENERATION), since),
        (UNFINISHED_JOB_2X, db.schema.has_table("job"), since),
    ];
    for (sql, applies, from) in queries {
        if applies && let Some(session) = db.connection.query_row(sql, [from], |row| row.get(0)).optional()? {
            return Ok(Some(session));
        }
    }
    Ok(None)
}

/// The newest reply of a session is still being written, or waits for a tool or for the user's permission.
const UNFINISHED_REPLY_1X: &str = "
    SELECT session_id FROM message own
    WHERE time_created >= ?1 AND data ->> 'role' = 'assistant' AND data ->> '$.time.completed' IS NULL
      AND NOT EXISTS (SELECT 1 FROM message WHERE session_id = own.session_id AND time_created > own.time_created
                                              AND data ->> 'role' = 'assistant')";

/// The newest message of a session is one that a reply has to follow.
const PAUSE_IN_TURN_1X: &str = "
    SELECT session_id FROM message own
    WHERE time_updated >= ?1 AND (data ->> 'role' = 'user' OR data ->> 'finish' = 'tool-calls')
      AND NOT EXISTS (SELECT 1 FROM message
                      WHERE session_id = own.session_id AND (time_created, id) > (own.time_created, own.id))";

/// 1.19 fills this table too, for its experimental API.
const UNFINISHED_REPLY_2X: &str = "
    SELECT session_id FROM session_message own
    WHERE time_created >= ?1 AND type = 'assistant' AND data ->> '$.time.completed' IS NULL
      AND NOT EXISTS (SELECT 1 FROM session_message
                      WHERE session_id = own.session_id AND seq > own.seq AND type = 'assistant')";

const BUSY_SESSION_2X: &str = "SELECT id FROM session_v2 WHERE time_busy >= ?1 AND time_busy > coalesce(time_idle, 0)";

/// A command or a subagent that a turn has left working in the background.
const UNFINISHED_JOB_2X: &str =
    "SELECT session_id FROM job WHERE time_updated >= ?1 AND status NOT IN ('completed', 'error', 'cancelled')";
