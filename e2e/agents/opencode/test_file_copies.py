"""Without the file copies in its tool calls, a session resumes unchanged and is still shown."""

import json
import unittest
from functools import partial
from typing import Any, ClassVar

from e2e.agents.opencode.api import Api
from e2e.agents.opencode.conversations import Conversation
from e2e.agents.opencode.home import OFFLINE_ENVIRONMENT, Home
from e2e.harness.database import changes
from e2e.harness.model import ACKNOWLEDGEMENT, shared_model
from e2e.releases import OPENCODE_1_3, OPENCODE_1_15, OPENCODE_1_19, OPENCODE_2_2, Release

STRIP = ("--max-diff-size", "100B", "--snapshots", "keep")
FILE = "harbour.txt"
LINES = [f"berth {number} is free" for number in range(60)]
# A patch has the lines around a change, which are in neither the input nor the result of the edit.
LINE_OF_CONTEXT = f" {LINES[31]}\\n"


def edit_a_file(home: Home, api: Api) -> str:
    (home.sandbox.project / FILE).write_text("\n".join(LINES))
    chat = Conversation.begin(api, "Berths")
    chat.say(
        "Take a berth.",
        api.shell_tool("seq --separator=, 300"),
        api.file_tool("read", FILE),
        api.file_tool("edit", FILE, oldString=LINES[30], newString="berth 30 is taken"),
    )
    return chat.session


class EveryRelease(unittest.TestCase):
    releases: ClassVar[tuple[Release, ...]]
    """The first one holds the conversation, and the last one resumes it."""
    words_of_the_edit: ClassVar[tuple[str, ...]] = ("Edit", FILE)

    def setUp(self) -> None:
        self.home = Home(self.releases[0])
        with self.home.serving() as api:
            self.session = edit_a_file(self.home, api)

    def upgrade(self) -> None:
        for release in self.releases[1:]:
            self.home.release = release
            with self.home.serving():
                pass

    def has_patch(self) -> bool:
        table = "part" if self.home.release.number < (2,) else "session_message"
        rows = self.home.database.column(f"SELECT data FROM {table}")
        return any(f"\\n{LINE_OF_CONTEXT}" in row for row in rows)

    def resume(self, api: Api) -> list[Any]:
        return shared_model().during(partial(api.send, self.session, "What next?"))

    def assert_terminal_shows_the_edit(self, api: Api) -> None:
        connect = "attach" if self.home.release.number < (2,) else "--server"
        command = [str(self.home.release.executable), connect, api.url, "--session", self.session]
        with self.home.sandbox.terminal(command, OFFLINE_ENVIRONMENT) as terminal:
            terminal.await_words(*self.words_of_the_edit, ACKNOWLEDGEMENT.text)

    def test_it_resumes_unchanged_and_is_shown_and_the_copies_come_back(self) -> None:
        self.upgrade()
        home = self.home
        before = home.database.tables(but={"event"})
        home.sandbox.save("whole")
        with home.serving() as api:
            untouched = self.resume(api)
        home.sandbox.load("whole")
        self.assertTrue(self.has_patch())

        home.janitor.run("clean", *STRIP)

        self.assertFalse(self.has_patch())
        home.sandbox.save("stripped")
        with home.serving() as api:
            self.assert_terminal_shows_the_edit(api)
            self.assertEqual(self.resume(api), untouched)
        self.assertIn(LINES[31], json.dumps(untouched))
        home.sandbox.load("stripped")
        home.janitor.run("restore", self.session)
        self.assertEqual(changes(before, home.database.tables(but={"event"})), {})


class Copies1_3(EveryRelease):
    releases = (OPENCODE_1_3,)


class Copies1_15(EveryRelease):
    releases = (OPENCODE_1_15,)


class Copies1_19(EveryRelease):
    releases = (OPENCODE_1_19,)


class Copies2_2(EveryRelease):
    releases = (OPENCODE_2_2,)


class CopiesUpgraded(EveryRelease):
    releases = (OPENCODE_1_19, OPENCODE_2_2)
    # 2.x looks for the file and its patch in other places than 1.x has stored them.
    words_of_the_edit = ("Preparing edit",)

    def test_what_was_stripped_before_the_upgrade_comes_back_after_it(self) -> None:
        self.home.janitor.run("clean", *STRIP)
        self.upgrade()
        self.assertFalse(self.has_patch())

        self.home.janitor.run("restore", self.session)

        self.assertTrue(self.has_patch())
        with self.home.serving() as api:
            self.assert_terminal_shows_the_edit(api)


# The base has no release of its own to run with.
del EveryRelease
