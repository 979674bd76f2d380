"""Called from the real shell tool, `current` is the caller's session, also beside a newer one."""

import json
import unittest
from typing import ClassVar

from e2e.agents.opencode.conversations import Conversation
from e2e.agents.opencode.home import Home
from e2e.harness.model import shared_model
from e2e.harness.paths import BINARY
from e2e.releases import OPENCODE_1_19, OPENCODE_2_2, Release


class Current(unittest.TestCase):
    release: ClassVar[Release]

    def test_an_agent_searches_its_own_session_and_does_not_find_its_command(self) -> None:
        home = Home(self.release)
        (folder := home.sandbox.root / "bin").mkdir()
        (janitor := folder / "opencode-janitor").symlink_to(BINARY)
        with home.serving() as api:
            mine, other = (Conversation.begin(api, title) for title in ("Mine", "Other"))
            mine.say("The walrus sleeps on the north pier.")
            other.say("The walrus has left.")
            # So that the other one is the most recent while the command runs.
            newer = "UPDATE {} SET time_updated = time_updated + 60000 WHERE id = ?"
            with home.database.transaction() as connection:
                table = "session" if self.release.number < (2,) else "session_v2"
                connection.execute(newer.format(table), [other.session])

            search = api.shell_tool(f"{janitor} search walrus --in current --json")
            requests = shared_model().during(lambda: api.send(mine.session, "Look it up."), search)

        found = json.loads(requests[-1]["messages"][-1]["content"].splitlines()[0])
        hits = [(hit["session"], hit["snippet"]) for hit in found["hits"]]
        self.assertEqual(hits, [(mine.session, "The walrus sleeps on the north pier.")])


class Current1_19(Current):
    release = OPENCODE_1_19


class Current2_2(Current):
    release = OPENCODE_2_2


# The base has no release of its own to run with.
del Current
