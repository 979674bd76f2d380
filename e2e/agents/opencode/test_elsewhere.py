"""A session that `restore --from` has brought in is in OpenCode's own list, and resumes."""

import json
import shutil
import unittest
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from e2e.agents.opencode.conversations import AGENTS_TEXT, Conversation
from e2e.agents.opencode.folders import GREETING, Kind, Sessions, begin, in_folder, make_folder
from e2e.agents.opencode.home import Home
from e2e.agents.opencode.recording import Recording
from e2e.harness.model import shared_model
from e2e.releases import OPENCODE_1_19, OPENCODE_2_2, Release


def leave_behind(home: Home) -> Path:
    """Moves the agent's data to an old machine's home, and returns that."""
    old_home = home.sandbox.root / "old-machine"
    old_data = old_home / home.data_dir.relative_to(home.sandbox.home)
    old_data.parent.mkdir(parents=True)
    home.data_dir.rename(old_data)
    return old_home


class EveryRelease(unittest.TestCase):
    release: ClassVar[Release]
    maxDiff = None

    def assert_listed_and_resumed(self, home: Home, sessions: Sessions) -> None:
        with home.serving() as api:
            for folder, session in sessions.items():
                with self.subTest(folder=folder.name):
                    client = in_folder(api, folder)
                    self.assertIn(session, client.listed())
                    sent = shared_model().during(partial(client.send, session, "What next?"))
                    self.assertIn(GREETING, str(sent))
        self.assertEqual(home.janitor.json("doctor")["findings"], [])

    def move_to_a_new_machine(self, old_release: Release) -> None:
        """The recipe of the docs, in each kind of folder."""
        home = Home(old_release)
        old, new = (home.sandbox.project.with_name(name) for name in ("old", "new"))
        folders = [make_folder(home, kind, old / kind.value) for kind in Kind]
        with home.serving() as api:
            sessions = begin(api, folders)
        old_home = leave_behind(home)
        old.rename(new)
        home.release = self.release
        with home.serving():
            pass

        home.janitor.run("restore", "--from", str(old_home), "--all")
        home.janitor.run("relocate", str(old), str(new), "--yes")

        self.assert_listed_and_resumed(home, {new / at.name: it for at, it in sessions.items()})
        again = home.janitor.json("restore", "--from", str(old_home), "--all")
        self.assertEqual(again["actions"], [])

    def test_a_move_to_a_new_machine(self) -> None:
        self.move_to_a_new_machine(self.release)

    def test_from_a_database_that_was_set_aside(self) -> None:
        home = Home(self.release)
        with home.serving() as api:
            sessions = begin(api, [make_folder(home, kind) for kind in Kind])
        aside = leave_behind(home) / home.database.path.relative_to(home.sandbox.home)
        with home.serving():
            pass

        home.janitor.run("restore", "--from", str(aside), *sessions.values())

        self.assert_listed_and_resumed(home, sessions)

    def test_every_conversation_resumes_as_it_would_have_there(self) -> None:
        recording = Recording(self.release)
        home = recording.reset()
        old_home = leave_behind(home)
        with home.serving():
            pass

        home.janitor.run("restore", "--from", str(old_home), "--all")

        self.assertEqual(home.database.damage(), [])
        home.sandbox.save("brought")
        sequel = recording.visit()
        self.assertEqual(sequel.differs_from(recording.untouched), [])
        self.assertEqual((sequel.undo_error, sequel.file_after_undo), (None, AGENTS_TEXT))
        home.sandbox.load("brought")
        with home.serving() as api:
            api.redo(recording.sessions["undone_write"])

    def test_a_second_version_and_a_continued_session_resume_as_they_would_have_there(self) -> None:
        home = Home(self.release)
        with home.serving() as api:
            apart, continued = (Conversation.begin(api, title) for title in ("Apart", "Continued"))
            apart.discuss("tides", "fog")
            apart.compact()
            continued.say(GREETING)
        home.sandbox.save("common")
        with home.serving():
            apart.say("Their way.")
            continued.say("Further.")
        there = home.sandbox.root / "there"
        shutil.copytree(home.data_dir, there)
        expected = self.resume(home, apart.session, continued.session)
        home.sandbox.load("common")
        with home.serving():
            apart.say("Our way.")

        actions = home.janitor.json("restore", "--from", str(there), "--all")["actions"]

        (second,) = {action["target"] for action in actions} - {continued.session}
        sent = json.dumps(self.resume(home, second, continued.session))
        self.assertEqual(json.loads(sent.replace(second, apart.session)), expected)
        with home.serving() as api:
            self.assertEqual(api.listed(), {apart.session, second, continued.session})

    def resume(self, home: Home, *sessions: str) -> list[Any]:
        with home.serving() as api:
            return [shared_model().during(partial(api.send, it, "What next?")) for it in sessions]


class Release1_19(EveryRelease):
    release = OPENCODE_1_19


class Release2_2(EveryRelease):
    release = OPENCODE_2_2

    def test_a_move_from_a_machine_that_has_1x(self) -> None:
        self.move_to_a_new_machine(OPENCODE_1_19)


del EveryRelease
