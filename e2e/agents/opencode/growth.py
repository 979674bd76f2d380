"""Makes a recorded database large in the ways that real ones get large."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from itertools import cycle
from random import Random

from e2e.agents.opencode.home import Home
from e2e.harness.database import Database

MEGABYTE = 1_000_000

# With this `--older-than` the janitor may remove what `add_backlog` adds, and nothing recorded.
BACKLOG_AGE_LIMIT = "30d"
BACKLOG_AGE_MILLISECONDS = 90 * 24 * 60 * 60 * 1000


def add_backlog(home: Home, megabytes: int) -> None:
    """Work for a live pass. 2.x keeps no event log, so there it is old sessions."""
    add = add_redundant_events if home.release.number < (2,) else add_old_2x_sessions
    add(home.database, megabytes)


def add_old_sessions(home: Home, megabytes: int) -> None:
    """Work for a content rule: sessions of twenty long prompts each, three months old."""
    add = add_old_1x_sessions if home.release.number < (2,) else add_old_2x_sessions
    add(home.database, megabytes)


def add_waste(home: Home, megabytes: int) -> None:
    """What the default policy reclaims: events where the release logs them, or else free pages."""
    add = add_redundant_events if home.release.number[:2] == (1, 19) else add_free_pages
    add(home.database, megabytes)


def add_redundant_events(database: Database, megabytes: int) -> None:
    """Logs recorded parts again and again, as the streaming of a long reply does."""
    with database.transaction() as connection:
        connection.row_factory = sqlite3.Row
        parts = connection.execute("SELECT * FROM part ORDER BY id").fetchall()
        for part, text in zip(cycle(parts), _texts(megabytes)):
            session = part["session_id"]
            (seq,) = connection.execute(
                "UPDATE event_sequence SET seq = seq + 1 WHERE aggregate_id = ? RETURNING seq",
                [session],
            ).fetchone()
            update = {"id": part["id"], "messageID": part["message_id"], "text": text}
            event = {
                "id": f"evt_{part['id']}_{seq}",
                "aggregate_id": session,
                "seq": seq,
                "type": "message.part.updated.1",
                "data": json.dumps({"sessionID": session, "part": update}),
            }
            _insert(connection, "event", event)


def add_old_1x_sessions(database: Database, megabytes: int) -> None:
    with database.transaction() as connection:
        connection.row_factory = sqlite3.Row
        pattern = connection.execute("SELECT * FROM session WHERE parent_id IS NULL").fetchone()
        first = connection.execute("SELECT * FROM message ORDER BY id").fetchone()
        then = pattern["time_created"] - BACKLOG_AGE_MILLISECONDS
        times = {"time_created": then, "time_updated": then}
        for number, text in enumerate(_texts(megabytes)):
            serial, seq = divmod(number, 20)
            session, message = f"ses_{serial:026}", f"msg_{number:026}"
            if seq == 0:
                _insert(connection, "session", {**pattern, **times, "id": session})
            _insert(connection, "message", {**first, **times, "id": message, "session_id": session})
            data = json.dumps({"type": "text", "text": text})
            part = {"id": f"prt_{number:026}", "message_id": message, "session_id": session}
            _insert(connection, "part", {**part, **times, "data": data})


def add_old_2x_sessions(database: Database, megabytes: int) -> None:
    with database.transaction() as connection:
        connection.row_factory = sqlite3.Row
        pattern = connection.execute("SELECT * FROM session_v2 WHERE parent_id IS NULL").fetchone()
        then = pattern["time_created"] - BACKLOG_AGE_MILLISECONDS
        times = {"time_created": then, "time_updated": then}
        for number, text in enumerate(_texts(megabytes)):
            serial, seq = divmod(number, 20)
            session = f"ses_{serial:026}"
            if seq == 0:
                idle = dict.fromkeys(("time_busy", "time_idle", "time_viewed"))
                _insert(connection, "session_v2", {**pattern, **times, **idle, "id": session})
            data = json.dumps({"time": {"created": then}, "text": text})
            prompt = {"id": f"msg_{number:026}", "session_id": session, "type": "user", "seq": seq}
            _insert(connection, "session_message", {**prompt, **times, "data": data})


def add_free_pages(database: Database, megabytes: int) -> None:
    """Leaves the file as OpenCode's own deletions do."""
    with database.transaction() as connection:
        connection.execute(f"CREATE TABLE filler AS SELECT zeroblob({megabytes * MEGABYTE})")
        connection.execute("DROP TABLE filler")


def _texts(megabytes: int) -> Iterator[str]:
    dice = Random(megabytes)
    remaining = megabytes * MEGABYTE
    while remaining > 0:
        text = dice.randbytes(dice.randint(200, 20_000)).hex(" ", 4)
        remaining -= len(text)
        yield text


def _insert(connection: sqlite3.Connection, table: str, row: Mapping[str, object]) -> None:
    slots = ", ".join(f":{column}" for column in row)
    connection.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({slots})", row)
