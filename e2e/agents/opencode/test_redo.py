"""2.x and Kilo cannot redo with snapshots off, so a pass leaves them on for a pending revert."""

import shutil
import unittest
from typing import Any, ClassVar

from e2e.agents.opencode.api import Api, ApiError
from e2e.agents.opencode.conversations import Conversation
from e2e.agents.opencode.home import Home
from e2e.releases import KILO_7_7, OPENCODE_2_2

FILE = "piers.txt"
TEXT = "North pier\nSouth pier\n"
MONTH_MILLIS = 30 * 24 * 60 * 60 * 1000


class Redo(unittest.TestCase):
    release = OPENCODE_2_2
    key = "snapshots"
    refusal = "DELETE .*/revert gave 5"
    home: ClassVar[Home]
    session: ClassVar[str]

    @classmethod
    def setUpClass(cls) -> None:
        cls.home = Home(cls.release)
        with cls.home.serving() as api:
            chat = Conversation.begin(api, "Undone")
            chat.write(FILE, TEXT)
            chat.undo_from(0)
        cls.session = chat.session
        cls.home.sandbox.save("undone")

    def setUp(self) -> None:
        self.home.sandbox.load("undone")
        self.file = self.home.sandbox.project / FILE
        self.assertFalse(self.file.exists())

    def clean(self) -> str:
        """Returns the notes of a default pass."""
        return str(self.home.janitor.json("clean")["notices"])

    def settings(self, api: Api) -> Any:
        return api.request("GET /api/config")[0]["info"]

    def redo(self, session: str | None = None) -> None:
        with self.home.serving() as api:
            # A prompt makes the server load its config.
            Conversation.begin(api, "Another").say("Good morning.")
            api.redo(session or self.session)

    def test_snapshots_stay_on_until_the_redo(self) -> None:
        notes = self.clean()
        self.redo()

        self.assertEqual(self.file.read_text(), TEXT)
        self.assertIn("pending revert", notes)

        self.assertNotIn("pending revert", self.clean())

        stored = self.home.snapshot_files()
        with self.home.serving() as api:
            self.assertIs(self.settings(api)[self.key], False)
            Conversation.begin(api, "After cleaning").write("harbour.txt", "Open all year.\n")
        self.assertEqual(self.home.snapshot_files() - stored, set())

    def test_an_undo_that_changed_no_file_does_not_keep_them_on(self) -> None:
        with self.home.serving() as api:
            api.redo(self.session)
            chat = Conversation.begin(api, "Only words")
            chat.say("Good evening.")
            chat.undo_from(0)

        self.assertIn("snapshots are now off", self.clean())

        self.redo(chat.session)
        self.assertEqual(self.file.read_text(), TEXT)

    def test_the_wait_ends_only_once_the_undone_work_is_gone_from_the_store(self) -> None:
        table = "session" if self.release == KILO_7_7 else "session_v2"
        with self.home.database.transaction() as connection:
            connection.execute(f"UPDATE {table} SET time_updated = time_updated - {MONTH_MILLIS}")
        self.assertIn("pending revert", self.clean())
        (store,) = self.home.snapshot_dir.iterdir()
        shutil.rmtree(store)

        self.assertIn("snapshots are now off", self.clean())

        self.redo()

    def test_control_redo_fails_with_snapshots_off(self) -> None:
        self.home.write_config({self.key: False}, "opencode.jsonc")

        with self.assertRaisesRegex(ApiError, self.refusal):
            self.redo()

        self.assertFalse(self.file.exists())


class KiloRedo(Redo):
    release = KILO_7_7
    key = "snapshot"
    refusal = "POST .*/unrevert gave 5"

    def settings(self, api: Api) -> Any:
        return api.request("GET /config")
