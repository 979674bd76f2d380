"""With snapshots on and bounded, a recent turn can be undone, and an old one harms no file."""

import os
import time
import unittest
from typing import ClassVar

from e2e.agents.opencode.conversations import AGENTS_TEXT, USERS_FILE, USERS_TEXT, Conversation
from e2e.agents.opencode.home import Home
from e2e.harness.waiting import wait_until
from e2e.releases import OPENCODE_1_19, OPENCODE_2_2, Release

BOUNDED = ("clean", "--snapshots", "enable", "--snapshot-max-age", "14d")
DAY_SECONDS = 24 * 60 * 60


class EveryGeneration(unittest.TestCase):
    release: ClassVar[Release]

    def setUp(self) -> None:
        """A month ago, a turn rewrote the user's uncommitted file."""
        self.home = Home(self.release)
        self.file = self.home.sandbox.project / USERS_FILE
        with self.home.serving() as api:
            chat = Conversation.begin(api, "Long ago")
            read = api.file_tool("read", USERS_FILE)
            chat.say("Rename.", read, api.file_tool("write", USERS_FILE, content=AGENTS_TEXT))
        self.old_session = chat.session
        self.let_days_pass(30)

    def let_days_pass(self, days: int) -> None:
        with self.home.database.transaction() as connection:
            query = """SELECT tables.name, columns.name FROM sqlite_schema AS tables,
                       pragma_table_info(tables.name) AS columns WHERE columns.name GLOB 'time_*'"""
            for table, column in connection.execute(query).fetchall():
                earlier = f"{column} - {days * DAY_SECONDS * 1000}"
                connection.execute(f'UPDATE "{table}" SET {column} = {earlier}')
        then = time.time() - days * DAY_SECONDS
        for path in self.home.snapshot_dir.rglob("*"):
            os.utime(path, (then, then))

    def file_after_undo_of_the_old_turn(self) -> str | None:
        with self.home.serving() as api:
            Conversation(api, self.old_session).undo_from(0)
        return self.file.read_text() if self.file.exists() else None

    def assert_a_recent_turn_is_undone_and_redone(self) -> None:
        piers = self.home.sandbox.project / "piers.txt"
        with self.home.serving() as api:
            chat = Conversation.begin(api, "Today")
            chat.write(piers.name, "North pier\n")
        self.home.janitor.run(*BOUNDED)
        with self.home.serving() as api:
            Conversation(api, chat.session).undo_from(0)
            self.assertFalse(piers.exists())
            api.redo(chat.session)
        self.assertEqual(piers.read_text(), "North pier\n")

    def test_a_quiet_project_loses_its_store_and_gets_a_new_one(self) -> None:
        self.home.janitor.run("clean", "--only", "config")

        self.home.janitor.run(*BOUNDED)

        self.assertEqual(self.home.snapshot_files(), set())
        self.assert_a_recent_turn_is_undone_and_redone()
        self.assertEqual(self.file_after_undo_of_the_old_turn(), AGENTS_TEXT)

    def test_an_active_project_keeps_the_undo_of_its_old_turns(self) -> None:
        self.assert_a_recent_turn_is_undone_and_redone()
        self.assertEqual(self.file_after_undo_of_the_old_turn(), USERS_TEXT)


class Release1_19(EveryGeneration):
    release = OPENCODE_1_19

    def test_a_turn_that_opencodes_own_sweep_took_is_disarmed(self) -> None:
        tree = self.home.database.value(
            "SELECT data ->> 'hash' FROM part WHERE data ->> 'type' = 'patch'"
        )
        (stored,) = self.home.snapshot_dir.rglob(tree[2:])
        with self.home.serving() as api:
            Conversation.begin(api, "Back again").write("harbour.txt", "Open all year.\n")
            wait_until(lambda: not stored.exists(), "the sweep, a minute after the start")
        self.home.sandbox.save("swept")
        self.assertIsNone(self.file_after_undo_of_the_old_turn(), "OpenCode is mended")
        self.home.sandbox.load("swept")

        self.assert_a_recent_turn_is_undone_and_redone()

        self.assertEqual(self.file_after_undo_of_the_old_turn(), AGENTS_TEXT)


class Release2_2(EveryGeneration):
    release = OPENCODE_2_2


# The base has no release of its own to run with.
del EveryGeneration
