"""A home that two kernels see. FUSE stands in for Docker Desktop: no lock crosses it."""

import json
import signal
import subprocess
import unittest
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

from e2e.agents.opencode.api import Api
from e2e.agents.opencode.conversations import Conversation
from e2e.agents.opencode.growth import add_waste
from e2e.agents.opencode.home import Home
from e2e.harness.janitor import AGENT_IS_RUNNING
from e2e.harness.paths import BINARY
from e2e.releases import OPENCODE_1_3, OPENCODE_1_19, OPENCODE_2_2, Release


class SharedFolder(unittest.TestCase):
    release: ClassVar[Release]

    def setUp(self) -> None:
        self.home = Home(self.release)
        self.host = self.home.sandbox.home
        self.container = self.home.sandbox.root / "container"
        self.container.mkdir()
        # With cached names, a `-wal` file that the host has just removed cannot be made again.
        uncached = "attr_timeout=0,entry_timeout=0"
        subprocess.run(["bindfs", "-o", uncached, self.host, self.container], check=True)

    def tearDown(self) -> None:
        subprocess.run(["umount", "--lazy", self.container], check=True)

    @contextmanager
    def serving_in_container(self) -> Iterator[Api]:
        with self.home.starting(["env", f"HOME={self.container}"]) as (api, server):
            api.await_ready(server.require_running)
            yield api

    def janitor(self, side: Path, verb: str, *words: str | Path, status: int = 0) -> str:
        done = self.home.sandbox.run([BINARY, verb, "--home", side, *words], status=status)
        return done.stdout + done.stderr

    def database_files(self) -> list[bytes]:
        return [file.read_bytes() for file in sorted(self.home.data_dir.glob("opencode.db*"))]

    def test_no_command_writes_beside_an_opencode_on_the_host(self) -> None:
        with self.home.serving() as api:
            archived = Conversation.begin(api, "Archived")
            archived.say("Hello")
            chat = Conversation.begin(api, "On the host")
            chat.say("Hello")
        backups = self.home.sandbox.root / "backups"
        self.janitor(self.host, "backup", backups)
        self.janitor(self.host, "delete", "--yes", archived.session)
        add_waste(self.home, 2)
        project = str(self.home.sandbox.project)
        commands: list[list[str | Path]] = [
            ["clean"],
            ["clean", "--live"],
            ["clean", "--events", "block", "--trim-compacted", "--snapshots", "purge"],
            ["delete", "--yes", chat.session],
            ["restore", archived.session],
            ["restore", "--live", archived.session],
            ["restore", "--backup", next(backups.iterdir())],
            ["relocate", "--yes", project, "/elsewhere"],
            ["backup", backups],
        ]
        with self.home.starting() as (api, server):
            api.await_ready(server.require_running)
            chat = Conversation(api, chat.session)
            chat.discuss("tides")
            # 1.x goes on writing after a turn, and a change has to be the janitor's.
            server.child.send_signal(signal.SIGSTOP)
            try:
                self.try_each(commands)
            finally:
                server.child.send_signal(signal.SIGCONT)
            chat.discuss("ferries", "piers")
            self.assertEqual(len(api.prompts(chat.session)), 4)
        self.assertEqual(self.home.database.damage(), [])

        self.janitor(self.container, "restore", "--assume-stopped", archived.session)
        self.assertIn(archived.session, self.home.message_counts())

    def try_each(self, commands: list[list[str | Path]]) -> None:
        before = self.database_files()
        for verb, *words in commands:
            with self.subTest(command=[verb, *words]):
                said = self.janitor(self.container, str(verb), *words, status=AGENT_IS_RUNNING)
                self.assertIn("--assume-stopped", said)
        self.assertIn("--assume-stopped", self.janitor(self.container, "run", "--", "true"))
        self.assertTrue(before == self.database_files(), "the database has changed")

    def test_the_host_leaves_the_database_of_a_container_alone(self) -> None:
        with self.serving_in_container() as api:
            chat = Conversation.begin(api, "In the container")
            chat.discuss("tides")
            for side in (self.host, self.container):
                self.janitor(side, "clean", "--assume-stopped", status=AGENT_IS_RUNNING)
            chat.discuss("ferries")
        self.assertEqual(self.home.database.damage(), [])

    def test_the_hook_cleans_after_each_stop_although_the_logs_were_rotated(self) -> None:
        for _ in range(2):
            with self.serving_in_container() as api:
                chat = Conversation.begin(api, "In the container")
                chat.discuss("tides")
                rotation = ["--only", "logs", "--log-max-size", "100B", "--log-keep", "0"]
                self.janitor(self.container, "clean", *rotation)
                chat.discuss("ferries")
            report = json.loads(self.home.sandbox.run(self.hook()).stdout)
            outcomes = {action["outcome"] for action in report["actions"]}
            self.assertLessEqual(outcomes, {"done"}, report)
            self.assertEqual(list(self.home.data_dir.glob("opencode.db-*")), [])

    def hook(self) -> list[str | Path]:
        return [BINARY, "run", "--json", "--home", self.container, "--", "true"]


class Release1_3(SharedFolder):
    release = OPENCODE_1_3


class Release1_19(SharedFolder):
    release = OPENCODE_1_19


class Release2_2(SharedFolder):
    release = OPENCODE_2_2


# The base has no release of its own to run with.
del SharedFolder
