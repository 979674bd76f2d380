"""Sessions that 1.19 makes through its `/api` routes, with their messages in another table."""

import json
import unittest
from functools import partial
from typing import Any

from e2e.agents.opencode.api import MODEL, PROVIDER, Api
from e2e.agents.opencode.conversations import GREY_DOT
from e2e.agents.opencode.home import Home
from e2e.agents.opencode.test_reading import our_export, transfer
from e2e.harness.model import Reply, UseTool, shared_model
from e2e.harness.waiting import wait_until
from e2e.releases import OPENCODE_1_19, OPENCODE_2_2

SAID = ("This is the buoy.", "ticket 3", "Understood.")


def prompt(api: Api, session: str, text: str, *replies: Reply, png_uri: str = "") -> list[Any]:
    """The requests to the model that the turn causes."""

    def finished_turns() -> int:
        messages = api.request(f"GET /api/session/{session}/message")["data"]
        return sum(message.get("finish") == "stop" for message in messages)

    def send() -> None:
        before = finished_turns()
        body = {"text": text, "files": [{"uri": png_uri}] if png_uri else []}
        api.request(f"POST /api/session/{session}/prompt", {"prompt": body})
        # 1.19 has no route that waits for the end of a turn.
        wait_until(lambda: finished_turns() > before, "the turn to end")

    return shared_model().during(send, *replies)


class Release1_19(unittest.TestCase):
    def setUp(self) -> None:
        self.home = Home(OPENCODE_1_19)
        self.janitor = self.home.janitor
        with self.home.serving() as api:
            body = {
                "location": {"directory": str(api.project)},
                "model": {"id": MODEL, "providerID": PROVIDER},
            }
            self.session = api.request("POST /api/session", body)["data"]["id"]
            tickets = UseTool("bash", {"command": "seq --format='ticket %g' 3"})
            prompt(api, self.session, SAID[0], tickets, png_uri=GREY_DOT)
        self.assertEqual(self.home.database.count("message"), 0)
        self.home.sandbox.save("recorded")

    def resume(self) -> list[Any]:
        with self.home.serving() as api:
            return prompt(api, self.session, "What next?")

    def assert_goes_on_as_an_ordinary_session(self) -> None:
        with self.home.serving() as api:
            sent = json.dumps(shared_model().during(partial(api.send, self.session, "What next?")))
        for text in SAID:
            self.assertIn(text, sent)

    def test_they_are_read_and_resume_unchanged_after_a_pass_and_a_restore(self) -> None:
        untouched = self.resume()
        self.home.sandbox.load("recorded")

        (listed,) = self.janitor.json("sessions")["sessions"]
        self.assertEqual(listed["messages"], 3)
        self.assertEqual(self.janitor.json("doctor")["findings"], [])
        self.janitor.run("clean", "--trim-compacted")
        self.janitor.run("delete", "--yes", self.session)
        for text in SAID:
            self.assertIn(text, self.janitor.run("search", text))
            self.assertIn(text, self.janitor.run("export", self.session, "--format", "markdown"))
        self.janitor.run("restore", self.session)

        self.assertEqual(self.resume(), untouched)

    def test_their_export_is_imported_and_they_outlive_the_upgrade_in_the_archive(self) -> None:
        export = our_export(self.home, self.session)
        self.janitor.run("delete", "--yes", self.session)
        self.home.sandbox.save("archived")
        transfer(self.home, "import", export)
        self.assert_goes_on_as_an_ordinary_session()

        self.home.sandbox.load("archived")
        self.home.release = OPENCODE_2_2
        with self.home.serving():
            pass
        self.janitor.run("restore", self.session)
        self.assert_goes_on_as_an_ordinary_session()
