"""The `.env` of docs/docker.md, beside docker-compose.example.yml."""

import json
import os
import tempfile
import unittest
from pathlib import Path

from e2e.containers.compose import NAME, Project, documented
from e2e.containers.deployment import EXAMPLE, OWNER
from e2e.containers.images import build_janitor
from e2e.harness.waiting import wait_until

(DOTENV,) = documented("docs/docker.md", "Choose a deployment", "dotenv")


class Variables(unittest.TestCase):
    def setUp(self) -> None:
        self.project = Project(Path(tempfile.mkdtemp()))
        self.project.add(EXAMPLE.read_text())
        self.dotenv = self.project.folder / ".env"

    def test_each_service_that_runs_the_janitor_gets_them(self) -> None:
        self.dotenv.write_text(DOTENV)
        config = json.loads(self.project.compose("--profile=*", "config", "--format=json").stdout)
        expected = {("JANITOR_OLDER_THAN", "90d"), ("TZ", "Europe/Berlin")}
        reached = {
            name
            for name, service in config["services"].items()
            if expected <= service["environment"].items()
        }
        self.assertEqual(reached, {"janitor", "janitor-init", "janitor-sidecar", "opencode-hooked"})

    def test_the_agent_gets_no_other_variable_of_that_file(self) -> None:
        self.dotenv.write_text(f"{DOTENV}POSTGRES_PASSWORD=walrus\n")
        config = json.loads(self.project.compose("--profile=*", "config", "--format=json").stdout)
        for name in ("opencode", "opencode-hooked"):
            self.assertNotIn("POSTGRES_PASSWORD", config["services"][name]["environment"])

    def test_sidecar_follows_the_cron_pattern_in_its_time_zone(self) -> None:
        home = self.project.folder / "home"
        home.mkdir()
        os.chown(home, *OWNER)
        self.dotenv.write_text(
            f"{DOTENV}OPENCODE_USER={OWNER[0]}:{OWNER[1]}\n"
            f"OPENCODE_JANITOR_IMAGE={build_janitor(f'{NAME}-janitor')}\n"
        )
        self.addCleanup(self.project.down)

        self.project.compose("up", "--detach", "janitor-sidecar")

        wait_until(lambda: "Next pass at" in self.project.logs("janitor-sidecar"), "the first pass")
        # The log is in UTC, where 03:30 in Berlin is 01:30 in summer and 02:30 in winter.
        self.assertRegex(self.project.logs("janitor-sidecar"), r"Next pass at .*[ T]0[12]:30")
