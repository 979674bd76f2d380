"""OpenCode comes up wherever its start falls in a pass of the sidecar."""

import time
import unittest
from collections.abc import Callable
from contextlib import ExitStack
from random import Random
from typing import ClassVar

from e2e.agents.opencode.conversations import Conversation
from e2e.agents.opencode.growth import BACKLOG_AGE_LIMIT, MEGABYTE, add_backlog
from e2e.agents.opencode.home import Home
from e2e.harness.waiting import wait_until
from e2e.releases import OPENCODE_1_19, OPENCODE_2_2, Release

STARTS_PER_KIND_OF_FILE = 10
BACKLOG_MEGABYTES = 100


def seconds_until(condition: Callable[[], bool], what: str) -> float:
    started = time.monotonic()
    wait_until(condition, what)
    return time.monotonic() - started


class StartsDuringPasses(unittest.TestCase):
    release: ClassVar[Release]
    home: ClassVar[Home]
    seconds_to_open: ClassVar[float]

    @classmethod
    def setUpClass(cls) -> None:
        cls.home = home = Home(cls.release)
        with home.serving() as api:
            Conversation.begin(api, "Before the sidecar").discuss("tides")
        add_backlog(home, BACKLOG_MEGABYTES)
        home.sandbox.save("grown")
        with home.starting():
            wal = home.database.path.with_suffix(".db-wal")
            cls.seconds_to_open = seconds_until(wal.exists, "OpenCode to open its database")

    def setUp(self) -> None:
        self.home.sandbox.load("grown")

    def test_while_the_file_gets_its_first_rebuild(self) -> None:
        self.start_at_random_moments()

    def test_while_the_file_shrinks_in_steps(self) -> None:
        with self.home.database.transaction() as connection:
            connection.executescript("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
        self.start_at_random_moments()

    def start_at_random_moments(self) -> None:
        """A trial pass gives the span, and each start is aimed to reach the database inside it."""
        self.home.sandbox.save("round")
        with self.home.janitor.watching("--older-than", BACKLOG_AGE_LIMIT):
            span = seconds_until(self.has_shrunk, "the sidecar to shrink the file")
        dice = Random(self.id())
        for _ in range(STARTS_PER_KIND_OF_FILE):
            moment = dice.uniform(0, span)
            with self.subTest(seconds_into_the_pass=round(moment, 2)):
                self.home.sandbox.load("round")
                self.start_both(sidecar_lead=moment - self.seconds_to_open)

    def start_both(self, sidecar_lead: float) -> None:
        watching = self.home.janitor.watching("--older-than", BACKLOG_AGE_LIMIT)
        with ExitStack() as running:
            if sidecar_lead > 0:
                sidecar = running.enter_context(watching)
                time.sleep(sidecar_lead)
                api, server = running.enter_context(self.home.starting())
            else:
                api, server = running.enter_context(self.home.starting())
                time.sleep(-sidecar_lead)
                sidecar = running.enter_context(watching)
            api.await_ready(server.require_running)
            session = api.new_session("During a pass")
            sidecar.require_running()
            self.assertEqual(sidecar.stop(), 0, sidecar.output())
        self.assertEqual(self.home.database.damage(), [])
        listed = self.home.janitor.json("sessions")["sessions"]
        self.assertIn(session, [entry["id"] for entry in listed])

    def has_shrunk(self) -> bool:
        return self.home.database.size() < BACKLOG_MEGABYTES * MEGABYTE / 4


class Release1_19(StartsDuringPasses):
    release = OPENCODE_1_19


class Release2_2(StartsDuringPasses):
    release = OPENCODE_2_2


# The base has no release of its own to run with.
del StartsDuringPasses
