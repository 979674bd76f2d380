"""What `doctor` finds does stop the real OpenCode, and the command that it gives mends that."""

import sqlite3
import time
import unittest
from contextlib import closing
from http.client import HTTPException
from shlex import split

from e2e.agents.opencode.api import ApiError
from e2e.agents.opencode.conversations import Conversation
from e2e.agents.opencode.home import Home
from e2e.harness.waiting import wait_until
from e2e.releases import OPENCODE_1_3, OPENCODE_1_19, OPENCODE_2_2

FAILING_IMPORT = """CREATE TRIGGER failing BEFORE INSERT ON session_v2 WHEN new.id = '{}'
                    BEGIN SELECT raise(ABORT, 'too much'); END"""


class Findings(unittest.TestCase):
    def kinds(self, home: Home) -> list[str]:
        return [finding["kind"] for finding in home.janitor.json("doctor")["findings"]]

    def test_a_wrong_migration_journal(self) -> None:
        home = Home(OPENCODE_1_3)
        with home.serving() as api:
            session = api.new_session("Early")
        self.assertEqual(self.kinds(home), [])
        with home.database.transaction() as connection:
            last = "SELECT max(name) FROM __drizzle_migrations"
            connection.execute(f"UPDATE __drizzle_migrations SET name = ({last})")
        home.release = OPENCODE_1_19
        listing = [str(home.release.executable), "session", "list"]
        home.sandbox.run(listing, home.environment, status=1)
        self.assertEqual(self.kinds(home), ["wrong-migration-journal"])

        home.janitor.run("doctor", "--repair")

        with home.serving() as api:
            self.assertIn(session, api.listed())
        self.assertEqual(self.kinds(home), [])

    def test_an_import_that_fails_at_one_session(self) -> None:
        home = Home(OPENCODE_1_19)
        with home.serving() as api:
            chats = [Conversation.begin(api, title) for title in ("One", "Two", "Three")]
            for chat in chats:
                chat.say("Hello.")
        sessions = sorted(chat.session for chat in chats)
        home.release = OPENCODE_2_2
        with home.serving():
            pass
        # Back to the middle of the import, 20 days ago.
        then = int((time.time() - 20 * 86_400) * 1000)
        record = f'{{"phase":"sessions","cursor":"{sessions[2]}"}}'
        with home.database.transaction() as connection:
            connection.execute("DELETE FROM session_message WHERE session_id < ?", [sessions[2]])
            connection.execute("DELETE FROM session_v2 WHERE id < ?", [sessions[2]])
            connection.execute(
                "UPDATE kv SET value = ?, time_updated = ? WHERE key = 'migration.v1-v2'",
                [record, then],
            )
            connection.execute(FAILING_IMPORT.format(sessions[1]))
        with home.starting() as (api, _):

            def has_failed() -> bool:
                try:
                    route = "GET /api/experimental/migration/v1"
                    return bool(api.request(route, timeout=2)["status"] == "error")
                except (OSError, HTTPException, ApiError):
                    return False

            wait_until(has_failed, "the import to fail")

        (finding,) = home.janitor.json("doctor")["findings"]
        self.assertEqual([session["id"] for session in finding["sessions"]], [sessions[1]])
        program, database, statement = split(finding["command"])
        self.assertEqual(program, "sqlite3")
        with closing(sqlite3.connect(database)) as connection:
            connection.executescript(statement)
        with home.serving() as api:
            self.assertEqual(api.listed(), {sessions[0], sessions[2]})
        with home.database.transaction() as connection:
            connection.execute("DROP TRIGGER failing")
        self.assertEqual(self.kinds(home), ["only-in-1x-tables"])
        home.janitor.run("restore", sessions[1])

        with home.serving() as api:
            self.assertEqual(api.listed(), set(sessions))
