"""2.x and Kilo cannot redo with snapshots off, so a pass leaves them on for a pending revert."""

import unittest
from typing import Any, ClassVar

from e2e.agents.opencode.api import Api, ApiError
from e2e.agents.opencode.conversations import Conversation
from e2e.agents.opencode.home import Home
from e2e.releases import KILO_7_7, OPENCODE_2_2

FILE = "piers.txt"
TEXT = "North pier\nSouth pier\n"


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

    def redo(self) -> None:
        with self.home.serving() as api:
            # A prompt makes the server load its config.
            Conversation.begin(api, "Another").say("Good morning.")
            api.redo(self.session)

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
