"""The Windows build beside the real Windows OpenCode, both under Wine."""

import json
import unittest
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, ClassVar

from e2e.agents.opencode import conversations
from e2e.agents.opencode.conversations import Conversation
from e2e.agents.opencode.growth import BACKLOG_AGE_LIMIT, add_old_sessions
from e2e.agents.opencode.home import Home
from e2e.harness.database import changes
from e2e.harness.janitor import AGENT_IS_RUNNING
from e2e.harness.model import shared_model
from e2e.platforms.wine import Windows
from e2e.releases import OPENCODE_2_2_WINDOWS

# The others need git or a shell of Unix.
SCENES = (
    conversations.rewritten_file,
    conversations.compacted_again,
    conversations.refused_compaction,
    conversations.subagent,
)


class WindowsOpenCode(unittest.TestCase):
    windows: ClassVar[Windows]
    home: ClassVar[Home]
    sessions: ClassVar[dict[str, str]]
    untouched: ClassVar[dict[str, list[Any]]]

    @classmethod
    def setUpClass(cls) -> None:
        cls.windows = Windows()
        cls.addClassCleanup(cls.windows.shut_down)
        cls.home = Home(OPENCODE_2_2_WINDOWS, cls.windows)
        with cls.home.serving() as api:
            cls.sessions = conversations.hold(api, SCENES)
        cls.windows.save("recorded")
        cls.untouched = cls.resume()

    @classmethod
    def resume(cls) -> dict[str, list[Any]]:
        with cls.home.serving() as api:
            return {
                scene: shared_model().during(partial(api.send, session, "What next?"))
                for scene, session in cls.sessions.items()
            }

    def setUp(self) -> None:
        self.windows.load("recorded")
        self.database = self.home.database

    def assert_resumes_unchanged(self) -> None:
        self.assertEqual(self.database.damage(), [])
        self.assertTrue(all(self.untouched.values()))
        self.assertEqual(self.resume(), self.untouched)

    def test_clean_waits_for_it_and_a_live_pass_loses_no_message(self) -> None:
        recorded = self.home.message_counts()
        # Without holes, only a file that has been rebuilt once can shrink live.
        with self.database.transaction() as connection:
            connection.executescript("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
        add_old_sessions(self.home, 20)
        grown = self.database.size()
        rule = ("--older-than", BACKLOG_AGE_LIMIT)

        with self.home.serving() as api, ThreadPoolExecutor() as pool:
            listed = self.windows.janitor("sessions", "--json")
            self.windows.janitor("clean", *rule, status=AGENT_IS_RUNNING)
            self.assertEqual(self.windows.janitor("sessions", "--json"), listed)

            chat = Conversation.begin(api, "During the pass")
            # The first prompt of a start can take longer than the whole pass.
            chat.say("Before it")
            live = pool.submit(self.windows.janitor, "clean", "--live", "--json", *rule)
            prompts = 0
            while not live.done():
                chat.say(f"Prompt {prompts}")
                prompts += 1
            self.assertGreater(prompts, 1)
            self.assertTrue(json.loads(live.result())["ok"])

        left = self.home.message_counts()
        self.assertGreaterEqual(left.pop(chat.session), 2 * (prompts + 1))
        self.assertEqual(left, recorded)
        self.assertLess(self.database.size(), grown)
        self.assertEqual(self.database.damage(), [])
        with self.home.serving() as api:
            self.assertEqual(len(api.prompts(chat.session)), prompts + 1)

    def test_conversations_resume_unchanged_after_a_trim(self) -> None:
        before = self.home.message_counts()

        self.windows.janitor("clean", "--trim-compacted")

        trimmed = before - self.home.message_counts()
        self.assertEqual(list(trimmed), [self.sessions["compacted_again"]])
        self.assert_resumes_unchanged()

    def test_conversations_resume_unchanged_after_a_delete_and_a_restore(self) -> None:
        before = self.database.tables(but={"event"})

        self.windows.janitor("delete", "--yes", *self.sessions.values())
        self.assertEqual(self.home.message_counts(), {})
        self.windows.janitor("restore", *self.sessions.values())

        self.assertEqual(changes(before, self.database.tables(but={"event"})), {})
        self.assert_resumes_unchanged()
