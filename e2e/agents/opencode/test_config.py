"""Turning snapshots off takes effect, and changes nothing else in how a config is understood."""

import shutil
import unittest

from e2e.agents.opencode.api import MODEL, PROVIDER
from e2e.agents.opencode.conversations import Conversation
from e2e.agents.opencode.home import Home
from e2e.harness.model import shared_model
from e2e.harness.waiting import wait_until
from e2e.releases import KILO_7_7, OPENCODE_1_19, OPENCODE_2_2


def settings_in_2x_keys() -> dict[str, object]:
    provider = {
        "models": {MODEL: {}},
        "package": "aisdk:@ai-sdk/openai-compatible",
        "settings": {"apiKey": "unused", "baseURL": shared_model().url},
    }
    return {"agents": {"pilot": {"system": "You steer."}}, "providers": {PROVIDER: provider}}


class Config(unittest.TestCase):
    def test_2x_keys_on_2_2(self) -> None:
        home = Home(OPENCODE_2_2)
        home.write_config(settings_in_2x_keys())
        with home.serving() as api:
            before = api.request("GET /api/config")[0]["info"]

        home.janitor.run("clean")

        with home.serving() as api:
            after = api.request("GET /api/config")[0]["info"]
        self.assertEqual(after, {**before, "snapshots": False})

    def test_2x_keys_on_1_19(self) -> None:
        """Its /api routes ignore every 2.x key of a file that has one 1.x key, `snapshot` too."""
        home = Home(OPENCODE_1_19)
        home.write_config(settings_in_2x_keys())

        home.janitor.run("clean")

        with home.serving() as api:
            self.assertIs(api.request("GET /config")["snapshot"], False)
            wait_until(
                lambda: "pilot" in {agent["id"] for agent in api.request("GET /api/agent")["data"]},
                "the user's agent to be listed",
                seconds=20,
            )

    def test_lone_config_json_on_2_2(self) -> None:
        """2.x does not read that file, so beside a 2.x database the setting goes into another."""
        home = Home(OPENCODE_2_2)
        (home.config_dir / "opencode.json").rename(home.sandbox.project / "opencode.json")
        home.write_config({"username": "skipper"}, "config.json")
        with home.serving():
            pass

        home.janitor.run("clean")

        with home.serving() as api:
            Conversation.begin(api, "After cleaning").write("harbour.txt", "Open all year.\n")
        self.assertEqual(home.snapshot_files(), set())


class KiloConfig(unittest.TestCase):
    def test_a_config_of_ours_does_not_let_the_model_run_every_command(self) -> None:
        home = Home(KILO_7_7)

        def settings() -> tuple[object, object]:
            with home.serving() as api:
                config = api.request("GET /config")
            return config["snapshot"], config.get("permission", {}).get("bash")

        shutil.rmtree(home.config_dir)
        home.write_config({"snapshot": False})
        self.assertEqual(settings(), (False, "allow"), "the control")

        shutil.rmtree(home.config_dir)
        home.janitor.run("clean")
        self.assertEqual(settings(), (False, None))
