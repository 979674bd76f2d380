"""A session that the user pinned in the real terminal UI is neither deleted nor trimmed."""

import json
import time
import unittest

from e2e.agents.opencode.api import Api
from e2e.agents.opencode.conversations import Conversation
from e2e.agents.opencode.home import OFFLINE_ENVIRONMENT, Home
from e2e.releases import OPENCODE_1_19, OPENCODE_2_2

LIST_SESSIONS = "\x18l"  # Ctrl+X, L
TOGGLE_PIN = "\x06"  # Ctrl+F


def compacted_session(api: Api, title: str) -> str:
    chat = Conversation.begin(api, title)
    chat.discuss("tides", "moorings", "fog")
    chat.compact()
    chat.say("Which pier was it?")
    return chat.session


def pin(home: Home, api: Api, session: str) -> object:
    """Returns what OpenCode stored."""
    file = home.sandbox.home / ".local/state/opencode/session.json"
    connect = "attach" if home.release.number < (2,) else "--server"
    command = [str(home.release.executable), connect, api.url, "--session", session]
    with home.sandbox.terminal(command, OFFLINE_ENVIRONMENT) as terminal:
        terminal.await_words("Understood")
        terminal.press(LIST_SESSIONS)
        terminal.await_words("unpin", "Keepsake")
        terminal.press(TOGGLE_PIN)
        terminal.wait_until(lambda: file.exists() and session in file.read_text(), "the pin")
    return json.loads(file.read_text())


class Pins(unittest.TestCase):
    def test_on_1_19(self) -> None:
        self.assert_pin_protects(Home(OPENCODE_1_19))

    def test_on_2_2(self) -> None:
        home = Home(OPENCODE_2_2)
        # With tabs, which are the default, 2.x offers no pins.
        home.write_config({"tabs": {"mode": "off"}}, "cli.json")
        self.assert_pin_protects(home)

    def assert_pin_protects(self, home: Home) -> None:
        with home.serving() as api:
            pinned = compacted_session(api, "Keepsake")
            self.assertEqual(pin(home, api, pinned), {"pinned": [pinned]})
            compacted_session(api, "Not pinned")
            newest = compacted_session(api, "Newest")
        before = home.message_counts()
        time.sleep(1)

        home.janitor.run("clean", "--older-than", "1s", "--trim-compacted")

        after = home.message_counts()
        self.assertEqual(set(after), {pinned, newest})
        self.assertEqual(after[pinned], before[pinned])
        self.assertLess(after[newest], before[newest])
