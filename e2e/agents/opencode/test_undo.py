"""With snapshots turned off by a pass, Undo and Redo of an earlier turn work and harm no file."""

import os
import time
import unittest
from typing import ClassVar

from e2e.agents.opencode.api import Api, ApiError
from e2e.agents.opencode.conversations import (
    AGENTS_TEXT,
    USERS_FILE,
    USERS_TEXT,
    Conversation,
    rewritten_file,
)
from e2e.agents.opencode.home import Home
from e2e.harness.janitor import AGENT_IS_RUNNING
from e2e.releases import KILO_7_7, OPENCODE_1_3, OPENCODE_1_19, OPENCODE_2_2, Release

LATER_TEXT = AGENTS_TEXT + "added by the user, later\n"
DAY_SECONDS = 24 * 60 * 60


class EveryRelease(unittest.TestCase):
    releases: ClassVar[tuple[Release, ...]]
    """The turn is taken with the first, and undone with the last."""
    home: ClassVar[Home]
    session: ClassVar[str]

    @classmethod
    def setUpClass(cls) -> None:
        cls.home = Home(cls.releases[0])
        with cls.home.serving() as api:
            chat = Conversation.begin(api, "Earlier")
            rewritten_file(chat)
        cls.session = chat.session
        for upgrade in cls.releases[1:]:
            cls.home.release = upgrade
            with cls.home.serving():
                pass
        (cls.home.sandbox.project / USERS_FILE).write_text(LATER_TEXT)
        cls.home.sandbox.save("edited")

    def setUp(self) -> None:
        self.home.sandbox.load("edited")
        self.file = self.home.sandbox.project / USERS_FILE

    def undo(self, api: Api, session: str | None = None) -> None:
        # A prompt makes the server load its config.
        Conversation.begin(api, "Another").say("Good morning.")
        Conversation(api, session or self.session).undo_from(0)

    def assert_undo_and_redo_leave_the_file(self, session: str | None = None) -> None:
        with self.home.serving() as api:
            self.undo(api, session)
            self.assertEqual(self.file.read_text(), LATER_TEXT)
            api.redo(session or self.session)
            self.look_at_the_changes(api)
        self.assertEqual(self.file.read_text(), LATER_TEXT)

    def look_at_the_changes(self, api: Api) -> None:
        """Fails if the view of a turn's changes does."""
        prefix = "/api" if self.home.release.number >= (2,) else ""
        api.request(f"GET {prefix}/session/{self.session}/diff")

    def test_after_a_default_pass(self) -> None:
        self.home.janitor.run("clean")

        self.assertTrue(self.home.snapshot_files())
        self.assert_undo_and_redo_leave_the_file()

    def test_once_the_store_has_expired(self) -> None:
        then = time.time() - 8 * DAY_SECONDS
        for path in self.home.snapshot_dir.rglob("*"):
            os.utime(path, (then, then))

        self.home.janitor.run("clean")

        self.assertEqual(list(self.home.snapshot_dir.iterdir()), [])
        self.assert_undo_and_redo_leave_the_file()

    def test_control_the_config_alone_loses_the_edit_or_fails(self) -> None:
        self.home.write_config({"snapshot": False}, f"{self.home.release.name}.jsonc")

        if self.home.release.number >= (2,) or self.home.release == KILO_7_7:
            with self.assertRaisesRegex(ApiError, "revert.* gave 5"):
                self.assert_undo_and_redo_leave_the_file()
        else:
            with self.home.serving() as api:
                self.undo(api)
                api.redo(self.session)
            self.assertEqual(self.file.read_text(), USERS_TEXT)


class NotUpgraded(EveryRelease):
    def test_enable_gives_undo_back(self) -> None:
        self.home.janitor.run("clean")
        self.home.janitor.run("clean", "--snapshots", "enable")

        with self.home.serving() as api:
            self.undo(api)
            self.assertEqual(self.file.read_text(), USERS_TEXT)
            api.redo(self.session)
        self.assertEqual(self.file.read_text(), LATER_TEXT)

    def test_beside_a_running_agent(self) -> None:
        """It may go on taking snapshots until it is restarted."""
        with self.home.serving() as api:
            Conversation.begin(api, "Another").say("Good morning.")
            self.home.janitor.run("clean", status=AGENT_IS_RUNNING)
            self.assertIn("snapshots are now off", str(self.home.janitor.json("clean", "--live")))
            chat = Conversation.begin(api, "Meanwhile")
            chat.say("Again.", api.shell_tool(f"echo again >> {USERS_FILE}"))
            self.home.janitor.run("clean", "--live")
        self.file.write_text(LATER_TEXT)

        self.assert_undo_and_redo_leave_the_file(chat.session)


class Undo1_3(NotUpgraded):
    releases = (OPENCODE_1_3,)


class Undo1_19(NotUpgraded):
    releases = (OPENCODE_1_19,)

    def test_a_pending_revert_keeps_its_redo_and_its_store(self) -> None:
        with self.home.serving() as api:
            self.undo(api)
        self.assertEqual(self.file.read_text(), USERS_TEXT)
        then = time.time() - 8 * DAY_SECONDS
        for path in self.home.snapshot_dir.rglob("*"):
            os.utime(path, (then, then))

        self.assertIn("snapshots are now off", str(self.home.janitor.json("clean")))

        with self.home.serving() as api:
            api.redo(self.session)
        self.assertEqual(self.file.read_text(), LATER_TEXT)


class Undo2_2(NotUpgraded):
    releases = (OPENCODE_2_2,)

    def test_after_a_purge_with_snapshots_on(self) -> None:
        self.home.janitor.run("clean", "--snapshots", "purge", "--skip", "config")

        self.assertEqual(self.home.snapshot_files(), set())
        self.assert_undo_and_redo_leave_the_file()


class UndoUpgraded(EveryRelease):
    releases = (OPENCODE_1_19, OPENCODE_2_2)


class UndoKilo(NotUpgraded):
    releases = (KILO_7_7,)


# The bases have no release of their own to run with.
del EveryRelease, NotUpgraded
