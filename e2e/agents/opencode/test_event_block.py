"""With its redundant events dropped on arrival, the real OpenCode works and upgrades as ever."""

import unittest
from itertools import takewhile
from typing import ClassVar

from e2e.agents.opencode.conversations import USERS_TEXT, Conversation, hold_all
from e2e.agents.opencode.home import Home
from e2e.agents.opencode.recording import Recording
from e2e.harness.model import Say
from e2e.releases import OPENCODE_1_15, OPENCODE_1_19, OPENCODE_2_2

ONLY_EVENTS = ("--only", "database", "--events")


def block(home: Home) -> None:
    """A first start makes the database."""
    with home.serving():
        pass
    home.janitor.run("clean", *ONLY_EVENTS, "block")


def is_blocked(home: Home) -> bool:
    return bool(home.janitor.json("scan")["databases"][0]["events_blocked"])


class BlockedRecording(Recording):
    def prepare(self) -> None:
        block(self.home)
        self.home.sandbox.save("empty")


class Release1_19(unittest.TestCase):
    recording: ClassVar[Recording]

    @classmethod
    def setUpClass(cls) -> None:
        cls.recording = BlockedRecording(OPENCODE_1_19)

    def setUp(self) -> None:
        self.home = self.recording.reset()

    def test_every_conversation_resumes_and_undoes_as_without_the_block(self) -> None:
        self.assertEqual(self.home.redundant_events(), {})
        self.assertEqual(self.recording.untouched.file_after_undo, USERS_TEXT)

        self.home.janitor.run("clean", *ONLY_EVENTS, "keep")

        self.assertEqual(self.recording.visit().differs_from(self.recording.untouched), [])
        self.assertTrue(self.home.redundant_events())

    def test_it_stores_the_same_conversations_as_without_the_block(self) -> None:
        def shapes() -> list[str]:
            return self.home.database.column(
                """SELECT title || (message.data ->> 'role') || (part.data ->> 'type')
                   FROM part JOIN message ON message.id = message_id
                   JOIN session ON session.id = message.session_id ORDER BY part.id"""
            )

        blocked = shapes()
        self.home.sandbox.load("empty")
        self.home.janitor.run("clean", *ONLY_EVENTS, "keep")
        with self.home.serving() as api:
            hold_all(api)

        self.assertGreater(len(blocked), 100)
        self.assertEqual(blocked, shapes())

    def test_a_client_gets_its_live_updates(self) -> None:
        with self.home.serving() as api, api.updates("GET /event") as updates:
            Conversation.begin(api, "Watched").say("Any news?", Say("The fog has lifted."))
            turn = list(takewhile(lambda event: event["type"] != "session.idle", updates))

        parts = [event["properties"]["part"] for event in turn if "part" in event["properties"]]
        self.assertIn("The fog has lifted.", [part.get("text") for part in parts])
        self.assertLessEqual({"session.updated", "message.updated"}, {it["type"] for it in turn})
        self.assertEqual(self.home.redundant_events(), {})

    def test_a_session_in_a_workspace_keeps_its_events_and_the_block_then_goes(self) -> None:
        self.home.environment["OPENCODE_EXPERIMENTAL_WORKSPACES"] = "true"
        self.addCleanup(self.home.environment.pop, "OPENCODE_EXPERIMENTAL_WORKSPACES")
        with self.home.serving() as api:
            Conversation.begin(api, "At home").say("Good morning.")
            wish = {"type": "worktree", "branch": None, "extra": None}
            workspace = api.request("POST /experimental/workspace", wish)["id"]
            wish = {"title": "Away", "workspaceID": workspace}
            session = api.request(f"POST /session?workspace={workspace}", wish)["id"]
            Conversation(api, session).say("Good morning.")
        events = self.home.redundant_events()
        self.assertEqual(list(events), [session])

        notices = self.home.janitor.json("clean", *ONLY_EVENTS, "block")["notices"]

        self.assertIn("warning", [it["level"] for it in notices if "workspace" in it["message"]])
        self.assertFalse(is_blocked(self.home))
        self.assertEqual(self.home.redundant_events(), events)


class Upgrades(unittest.TestCase):
    def test_from_1_15_over_1_19_to_2_2_each_starts_and_resumes_unchanged(self) -> None:
        recording = BlockedRecording(OPENCODE_1_15)
        home = recording.reset()
        home.sandbox.save("blocked")
        home.janitor.run("clean", *ONLY_EVENTS, "keep")
        home.sandbox.save("unblocked")

        for home.release in (OPENCODE_1_19, OPENCODE_2_2):
            sequels = []
            for state in ("blocked", "unblocked"):
                home.sandbox.load(state)
                with home.serving():
                    pass
                home.sandbox.save(state)
                self.assertEqual(is_blocked(home), state == "blocked")
                self.assertEqual(home.database.damage(), [])
                sequels.append(recording.visit())
            self.assertEqual(sequels[0].differs_from(sequels[1]), [], home.release.version)
