"""Homes with very many small things. Each function fills `home` with `count` that are old.

There is always one more session, because no rule takes the newest of a project.
"""

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from e2e.harness.paths import REPOSITORY

DATA = ".local/share/opencode"
NOW = int(time.time())
LONG_AGO = NOW - 200 * 86_400
TIME = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(LONG_AGO))
TEXT = "Rename the harbour module, and say what else has to change. " * 3
LIVING = "ses_today"


@contextmanager
def _database(home: Path, release: str) -> Iterator[sqlite3.Connection]:
    (home / DATA).mkdir(parents=True, exist_ok=True)
    schema = REPOSITORY / f"src/agents/opencode/salvage/schemas/{release}.sql"
    with closing(sqlite3.connect(home / DATA / "opencode.db")) as db, db:
        db.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {schema.read_text()}")
        columns = "id, worktree, sandboxes, time_created, time_updated"
        db.execute(f"INSERT INTO project ({columns}) VALUES ('app', '/work', '[]', 0, 0)")
        yield db


def _sessions(db: sqlite3.Connection, table: str, count: int) -> list[tuple[str, int]]:
    """Each one's id and time."""
    rows = [(LIVING, NOW * 1000), *((f"ses_{n:07}", LONG_AGO * 1000) for n in range(count))]
    columns = "id, project_id, slug, directory, title, version, time_created, time_updated"
    values = "?1, 'app', ?1, '/work', 'About ' || ?1, '1', ?2, ?2"
    db.executemany(f"INSERT INTO {table} ({columns}) VALUES ({values})", rows)
    return rows


def sessions(home: Path, count: int, messages: int = 1) -> None:
    """Of OpenCode 1.x."""
    part = json.dumps({"type": "text", "text": TEXT})
    with _database(home, "1.19") as db:
        for session, at in _sessions(db, "session", count):
            info = json.dumps({"role": "user", "time": {"created": at}})
            for number in range(1 if session == LIVING else messages):
                key = f"{session}_{number:07}"
                db.execute(
                    "INSERT INTO message VALUES ('msg_' || ?1, ?2, ?3, ?3, ?4)",
                    (key, session, at, info),
                )
                db.execute(
                    "INSERT INTO part VALUES ('prt_' || ?1, 'msg_' || ?1, ?2, ?3, ?3, ?4)",
                    (key, session, at, part),
                )


def sessions_of_2x(home: Path, count: int) -> None:
    """Each has an instruction of its own, and one that all share."""
    with _database(home, "2.2") as db:
        for session, at in _sessions(db, "session_v2", count):
            hashes = {name: hashlib.sha256(name.encode()).hexdigest() for name in ("all", session)}
            blobs = [(name, json.dumps(TEXT)) for name in hashes.values()]
            db.executemany("INSERT OR IGNORE INTO instruction_blob VALUES (?, ?)", blobs)
            db.execute(
                "INSERT INTO instruction_state VALUES (?1, 1, 1, ?2, ?2)",
                (session, json.dumps(hashes)),
            )
            db.execute(
                "INSERT INTO session_message VALUES ('msg_' || ?1, ?1, 'user', 1, ?2, ?2, ?3)",
                (session, at, json.dumps({"text": TEXT, "time": {"created": at}})),
            )


def spilled_outputs(home: Path, count: int) -> None:
    sessions(home, 0)
    folder = home / DATA / "tool-output"
    folder.mkdir()
    for number in range(count):
        # A file takes only so many names, and a name is quicker to make than a file.
        if number % 1000 == 0:
            file = _old_file(folder / f"tool_{number}")
        else:
            os.link(file, f"{folder}/tool_{number}")


def claude_sessions(home: Path, count: int) -> None:
    for session in _uuids(count):
        links = {"uuid": "first", "parentUuid": None, "sessionId": session}
        prompt = {"type": "user", "message": {"role": "user", "content": TEXT}}
        line = {**links, **prompt, "cwd": "/work", "timestamp": TIME}
        _old_file(home / f".claude/projects/-work/{session}.jsonl", line)


def codex_sessions(home: Path, count: int) -> None:
    for session in _uuids(count):
        payloads = {
            "session_meta": {"id": session, "timestamp": TIME, "cwd": "/work", "source": "cli"},
            "event_msg": {"type": "user_message", "message": TEXT},
        }
        lines = ({"timestamp": TIME, "type": kind, "payload": it} for kind, it in payloads.items())
        name = f"2026/01/05/rollout-2026-01-05T10-00-00-{session}.jsonl"
        _old_file(home / ".codex/sessions" / name, *lines)


def _uuids(count: int) -> Iterator[str]:
    return (f"019c0000-0000-7000-8000-{number:012}" for number in range(count + 1))


def _old_file(path: Path, *lines: object) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    os.utime(path, (LONG_AGO, LONG_AGO))
    return path
