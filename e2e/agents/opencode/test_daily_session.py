"""A live pass trims a session at an old compaction while the real OpenCode works in it."""

import unittest
from functools import partial
from typing import Any, ClassVar

from e2e.agents.opencode.api import Api
from e2e.agents.opencode.conversations import Conversation
from e2e.agents.opencode.home import Home
from e2e.harness.model import Decide, Say, UseTool, shared_model
from e2e.releases import OPENCODE_1_3, OPENCODE_1_19, OPENCODE_2_2, Release

TRIM = ("--live", "--trim-compacted", "--snapshots", "keep", "--events", "keep")
WEEK_MILLISECONDS = 7 * 24 * 3600 * 1000


class EveryRelease(unittest.TestCase):
    release: ClassVar[Release]

    def setUp(self) -> None:
        """A session with one compaction from last week, and one from today."""
        self.home = Home(self.release)
        self.messages = "message" if self.release.number < (2,) else "session_message"
        with self.home.serving() as api:
            chat = Conversation.begin(api, "Every day")
            chat.discuss("tides", "moorings")
            chat.compact()
            with self.home.database.transaction() as connection:
                backdate = f"UPDATE {self.messages} SET time_created = time_created - ?"
                connection.execute(backdate, [WEEK_MILLISECONDS])
            chat.discuss("crews", "rosters")
            chat.compact()
        self.session = chat.session

    def has_prompt(self, topic: str) -> bool:
        table = "part" if self.release.number < (2,) else self.messages
        query = f"SELECT count(*) FROM {table} WHERE data ->> 'text' GLOB ?"
        return bool(self.home.database.value(query, f"About {topic}.*"))

    def go_on(self, api: Api, trims: bool) -> list[Any]:
        """Takes two turns. The pass comes while OpenCode waits for the model in the first."""

        def reply(_request: Any) -> Say | UseTool:
            if trims:
                self.home.janitor.run("clean", *TRIM)
            return Say("Noted.")

        model = shared_model()
        requests = model.during(partial(api.send, self.session, "What next?"), Decide(reply))
        return requests + model.during(partial(api.send, self.session, "And then?"))

    def test_a_trim_in_the_middle_of_a_turn_changes_no_request(self) -> None:
        self.home.sandbox.save("whole")
        with self.home.serving() as api:
            untouched = self.go_on(api, trims=False)
        self.home.sandbox.load("whole")
        self.assertTrue(self.has_prompt("tides"))

        with self.home.serving() as api:
            self.assertEqual(self.go_on(api, trims=True), untouched)

        self.assertFalse(self.has_prompt("tides"))
        self.assertTrue(self.has_prompt("crews"), "today's compaction was used")
        self.assertEqual(self.home.database.damage(), [])
        self.home.janitor.run("restore", self.session)
        self.assertTrue(self.has_prompt("tides"))


class Daily1_3(EveryRelease):
    release = OPENCODE_1_3


class Daily1_19(EveryRelease):
    release = OPENCODE_1_19


class Daily2_2(EveryRelease):
    release = OPENCODE_2_2


# The base has no release of its own to run with.
del EveryRelease
