"""Several OpenCodes come up behind `run` on one home, as when containers share a volume."""

import unittest
from contextlib import ExitStack
from pathlib import Path
from typing import ClassVar

from e2e.agents.opencode.api import PORTS
from e2e.agents.opencode.conversations import Conversation
from e2e.agents.opencode.growth import BACKLOG_AGE_LIMIT, MEGABYTE, add_old_sessions
from e2e.agents.opencode.home import Home
from e2e.harness.sandbox import Process
from e2e.harness.waiting import wait_until
from e2e.releases import OPENCODE_1_19, OPENCODE_2_2, Release

# Enough to hold the lock when OpenCode reaches its database. More would delay the lock past that.
BACKLOG_MEGABYTES = 150


class SharedHome(unittest.TestCase):
    release: ClassVar[Release]

    def test_three_start_behind_run(self) -> None:
        home = Home(self.release)
        with home.serving() as api:
            Conversation.begin(api, "Before the others").discuss("tides")
        add_old_sessions(home, BACKLOG_MEGABYTES)
        rule = ("--older-than", BACKLOG_AGE_LIMIT)
        # The first leaves the backlog, so the others find work while it boots.
        policies = (("--older-than", "1y"), rule, rule)

        with ExitStack() as running:
            servers = []
            for port, policy in zip(PORTS, policies, strict=True):
                api, server = running.enter_context(home.starting(home.janitor.hook(*policy), port))
                self.await_boot(server)
                servers.append((api, server))
            for api, server in servers:
                api.await_ready(server.require_running)
            sessions = {api.new_session("One of three") for api, _ in servers}

        # The work was only put off.
        self.assertGreater(home.database.size(), BACKLOG_MEGABYTES * MEGABYTE)
        home.janitor.run("clean", *rule)
        self.assertLess(home.database.size(), BACKLOG_MEGABYTES * MEGABYTE / 10)
        self.assertEqual(home.database.damage(), [])
        listed = home.janitor.json("sessions")["sessions"]
        self.assertLessEqual(sessions, {entry["id"] for entry in listed})

    def await_boot(self, server: Process) -> None:
        def has_become_opencode() -> bool:
            server.require_running()
            return Path(f"/proc/{server.child.pid}/exe").resolve() == self.release.executable

        wait_until(has_become_opencode, "`run` to start OpenCode")


class Release1_19(SharedHome):
    release = OPENCODE_1_19


class Release2_2(SharedHome):
    release = OPENCODE_2_2


# The base has no release of its own to run with.
del SharedHome
