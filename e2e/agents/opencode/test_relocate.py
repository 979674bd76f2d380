"""After its project has moved, the real OpenCode lists the sessions, and Undo harms no file."""

import shutil
import unittest
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import ClassVar

from e2e.agents.opencode.api import ApiError
from e2e.agents.opencode.conversations import AGENTS_TEXT, USERS_FILE, USERS_TEXT, Conversation
from e2e.agents.opencode.recording import Recording
from e2e.harness.database import changes
from e2e.harness.model import shared_model
from e2e.releases import OPENCODE_1_19, OPENCODE_2_2, Release


class EveryRelease(unittest.TestCase):
    release: ClassVar[Release]
    recording: ClassVar[Recording]

    @classmethod
    def setUpClass(cls) -> None:
        cls.recording = Recording(cls.release)

    def setUp(self) -> None:
        self.home = self.recording.reset()
        self.old = self.home.sandbox.project
        self.new = self.old.with_name("harbour")
        self.addCleanup(self.work_in, self.old)

    def work_in(self, folder: Path) -> None:
        self.home.sandbox.project = folder

    def relocate(self) -> str:
        return str(self.home.janitor.json("relocate", str(self.old), str(self.new), "--yes")["run"])

    def undo_the_rewrite(self) -> None:
        """2.x refuses where it has no snapshot."""
        with self.home.serving() as api, suppress(ApiError):
            Conversation(api, self.recording.sessions["rewritten_file"]).undo_from(0)

    def test_a_renamed_project_lists_its_sessions_and_takes_prompts(self) -> None:
        self.old.rename(self.new)
        self.work_in(self.new)
        sessions = self.recording.sessions
        with self.home.serving() as api:
            Conversation.begin(api, "Where are my sessions?").say("Hello.")
            (finding,) = self.home.janitor.json("doctor")["findings"]
        self.assertIn(f"relocate {self.old} {self.new}", finding["command"])

        self.relocate()

        self.assertEqual(self.home.janitor.json("doctor")["findings"], [])
        with self.home.serving() as api:
            self.assertLessEqual(set(sessions.values()), api.listed())
            for scene, session in sessions.items():
                sent = shared_model().during(partial(api.send, session, "What next?"))
                self.assertTrue(sent, scene)
            chat = Conversation(api, sessions["rewritten_file"])
            chat.write("buoys.txt", "red\n")
            self.assertTrue((self.new / "buoys.txt").exists())
            chat.undo_from(-1)
            self.assertFalse((self.new / "buoys.txt").exists())
            with suppress(ApiError):
                chat.undo_from(0)
        self.assertIn((self.new / USERS_FILE).read_text(), (USERS_TEXT, AGENTS_TEXT))
        self.assertFalse(self.old.exists())

    def test_undo_harms_neither_copy_of_a_project_that_has_two_paths(self) -> None:
        shutil.copytree(self.old, self.new)
        self.work_in(self.new)
        self.relocate()

        self.undo_the_rewrite()

        self.assertEqual((self.old / USERS_FILE).read_text(), AGENTS_TEXT)
        self.assertIn((self.new / USERS_FILE).read_text(), (USERS_TEXT, AGENTS_TEXT))

    def test_a_second_clone_out_of_sight_has_not_moved(self) -> None:
        shutil.copytree(self.old, self.new)
        self.work_in(self.new)
        with self.home.serving() as api:
            Conversation.begin(api, "In the clone").say("Hello.")
        self.work_in(self.old)
        shutil.rmtree(self.new)

        self.assertEqual(self.home.janitor.json("doctor")["findings"], [])

    def test_restore_takes_the_move_back_with_undo(self) -> None:
        before = self.home.database.tables()

        run = self.relocate()
        self.assertNotEqual(changes(before, self.home.database.tables()), {})
        self.home.janitor.run("restore", "--run", run)

        self.assertEqual(changes(before, self.home.database.tables()), {})
        sequel = self.recording.visit()
        self.assertEqual(sequel.differs_from(self.recording.untouched), [])
        self.assertEqual(sequel.file_after_undo, USERS_TEXT)


class Relocate1_19(EveryRelease):
    release = OPENCODE_1_19

    def test_control_a_move_by_hand_lets_undo_delete_a_file(self) -> None:
        shutil.copytree(self.old, self.new)
        self.work_in(self.new)
        with self.home.database.transaction() as connection:
            connection.execute("UPDATE session SET directory = ?", [str(self.new)])

        self.undo_the_rewrite()

        self.assertFalse((self.old / USERS_FILE).exists())


class Relocate2_2(EveryRelease):
    release = OPENCODE_2_2


# The base has no release of its own to run with.
del EveryRelease
