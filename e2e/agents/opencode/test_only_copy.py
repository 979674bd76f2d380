"""No session that the real OpenCode has written is held back, and one that has lost rows is."""

import unittest
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, ClassVar

from e2e.agents.opencode.conversations import Conversation
from e2e.agents.opencode.home import Home
from e2e.agents.opencode.recording import Recording
from e2e.harness.model import shared_model
from e2e.harness.waiting import wait_until
from e2e.releases import OPENCODE_1_19

PRUNE = ("--only", "database")


def held_back(report: Any) -> list[str]:
    return [it["message"] for it in report["notices"] if "the only copy" in it["message"]]


class Release1_19(unittest.TestCase):
    recording: ClassVar[Recording]

    @classmethod
    def setUpClass(cls) -> None:
        cls.recording = Recording(OPENCODE_1_19)

    def setUp(self) -> None:
        self.home = self.recording.reset()

    def assert_all_is_pruned(self, home: Home) -> None:
        self.assertTrue(home.redundant_events())
        self.assertEqual(home.janitor.json("doctor")["findings"], [])
        self.assertEqual(held_back(home.janitor.json("clean", *PRUNE)), [])
        self.assertEqual(home.redundant_events(), {})

    def test_compactions_forks_subagents_and_reverts_hold_nothing_back(self) -> None:
        # The next prompt in a session with a pending revert removes messages.
        self.recording.visit()
        self.assertIn("message.removed.1", self.home.database.column("SELECT type FROM event"))

        self.assert_all_is_pruned(self.home)

        self.recording.visit()
        self.assert_all_is_pruned(self.home)

    def test_nor_do_trims_strips_and_disarmed_turns(self) -> None:
        before = self.home.message_counts().total()
        rules = ("--trim-compacted", "--max-diff-size=10B", "--snapshots=purge", "--no-archive")
        self.home.janitor.run("clean", "--events=keep", *rules)
        self.assertLess(self.home.message_counts().total(), before)

        self.assert_all_is_pruned(self.home)

    def test_nor_does_a_turn_that_is_running_or_aborted_or_a_deleted_part(self) -> None:
        running = "SELECT id FROM part WHERE data ->> '$.state.status' = 'running'"
        with self.home.serving() as api, ThreadPoolExecutor() as pool:
            session = Conversation.begin(api, "Aborted").session
            body = {"parts": [{"type": "text", "text": "Wait."}]}
            send = partial(api.request, f"POST /session/{session}/message", body)
            turn = pool.submit(shared_model().during, send, api.shell_tool("sleep 600"))
            wait_until(lambda: bool(self.home.database.column(running)), "the tool to run")
            preview = self.home.janitor.json("clean", *PRUNE, "--live", "--dry-run")
            api.request(f"POST /session/{session}/abort", {})
            turn.result()
            part = api.request(f"GET /session/{session}/message")[0]["parts"][0]
            api.request(f"DELETE /session/{session}/message/{part['messageID']}/part/{part['id']}")

        self.assertEqual(held_back(preview), [])
        self.assertIn("message.part.removed.1", self.home.database.column("SELECT type FROM event"))
        self.assert_all_is_pruned(self.home)

    def test_lost_messages_outlive_a_pass_and_resume_after_the_repair(self) -> None:
        session, _ = self.home.message_counts().most_common(1)[0]
        last = f"SELECT id FROM message WHERE session_id = '{session}' ORDER BY id DESC LIMIT 2"
        self.home.database.column(f"DELETE FROM part WHERE message_id IN ({last})")
        self.home.database.column(f"DELETE FROM message WHERE id IN ({last})")

        (warning,) = held_back(self.home.janitor.json("clean", *PRUNE))

        self.assertIn(session, warning)
        self.assertEqual(set(self.home.redundant_events()), {session})
        self.home.janitor.run("doctor", "--repair")
        self.assert_all_is_pruned(self.home)
        self.assertEqual(self.recording.visit().differs_from(self.recording.untouched), [])
